package main

import (
	"slices"
)

const never, always = "false", "true"

var slips = slices.Concat(lockSlips, deathSlips, writeSlips, snapshotSlips, dataSlips, supervisorSlips, economySlips)

var lockSlips = []slip{
	{name: "any session of the server passes the fence", file: "wire/lock.go", at: "return held && «holder == s»", condition: "holder.Server == s.Server"},
	{name: "a claim does not raise the load count", file: "wire/lock.go", at: "«r.Meta.Count++»"},
	{name: "a release keeps the lock", file: "wire/lock.go", at: "«r.Meta.Holder = nil»"},
	{name: "a renewal does not move the lease", file: "wire/lock.go", at: "«r.Meta.Own.Lease++»"},
	{name: "a takeover passes for a release", file: "wire/lock.go", at: `own.Session != "" && «!seized»`, condition: always},
	{name: "a lost session writes on", file: "actors/commit.go", at: "case «!held»:", condition: never},
	{name: "a recheck overlooks a takeover", file: "actors/notices.go", at: "case «!found.HeldBy(p.self)»:", condition: never},
	{name: "a request ends any session of the key", file: "actors/notices.go", at: "n.Freed || «n.Count != p.self.Count»", condition: never},
	{name: "a request in the record is ignored", file: "actors/notices.go", at: "if «s.AskedByAnother(p.store.Server)» {", condition: never},
	{name: "a failed load keeps its claim", file: "internal/ops/giveback.go", at: "if «c.tried == nil && !c.requested» {", condition: always},
	{name: "a late claim is not fenced", file: "internal/ops/giveback.go", at: "if «c.tried != nil» {", condition: never},
	{name: "a load does not know its own claim", file: "internal/ops/claim.go", at: "\n\tif «holder.ID == c.ID» {", condition: never},
	{name: "a later requester does not win", file: "internal/ops/asking.go", at: "«c.asked && found.AskedByAnother(c.Server)»:", condition: never},
	{name: "a foreign value is overwritten", file: "actors/importer.go", at: "case «foreign != nil» &&", condition: never},
	{name: "an ended handle still changes the data", file: "actors/handle.go", at: "if «h.p.handle != h» {", condition: never},
	{name: "a callback may call the library", file: "internal/task/callback.go", at: "if «slices.Contains(frames[:n], callbackFrame)» {", condition: never},
}

var deathSlips = []slip{
	{name: "the judge does not watch for itself", file: "internal/liveness/verdict.go", at: "chance := f.Break + missed - f.Sound\n\tif «!b.Found || strict» {", condition: never},
	{name: "a rescue takes a frozen server's keys", file: "internal/liveness/verdict.go", at: "if «b.Locked» ||", condition: never},
	{name: "a withdrawn beat still proves death", file: "internal/liveness/verdict.go", at: "|| «c.Record.Meta.Own.BeatsReliable» {", condition: always},
	{name: "a young lease counts as dead", file: "internal/liveness/verdict.go", at: "if «c.LeaseAge < rules.Death» {", condition: never},
	{name: "the lease's age is forgotten between loads", file: "wire/lock.go", at: "; «quiet[0] == r.Meta.Own.Lease» {", condition: never},
	{name: "a break in the judge's beats is forgotten", file: "supervisor/health.go", at: "«t.lastBreak = min(gap, s.client.Config.CallTimeout)»"},
	{name: "an owner whose beats fail does not say so", file: "actors/write.go", at: "|| «p.stored.Meta.Own.BeatsReliable != p.store.Supervisor.BeatsReliable()»:", condition: never},
	{name: "keys are not reread after a gap", file: "supervisor/beats.go", at: "«s.audit()»"},
	{name: "a rescue drops a snapshot that it cannot read", file: "internal/ops/offline.go", at: "|| «suspect != nil && !w.beatKnown»:", condition: never},
	{name: "an edit kicks a live player", file: "internal/ops/offline.go", at: "case «!held» ||", condition: always},
}

var writeSlips = []slip{
	{name: "a save skips a live snapshot", file: "actors/write.go", at: "p.storedAt && «w.good == nil» &&", condition: always},
	{name: "a save skips changed books", file: "actors/write.go", at: "w.same = «p.stateAt <= p.storedAt» &&", condition: always},
	{name: "a change is not counted", file: "actors/change.go", at: "«p.changes++»"},
	{name: "a write does not record its snapshot number", file: "actors/commit.go", at: "«r.Meta.Own.Snap = w.snap»"},
	{name: "any earlier write passes for this one", file: "actors/commit.go", at: "case «stamp >= w.stamp» &&", condition: "stamp > 0"},
	{name: "a refused save is reported as stored", file: "actors/write.go", at: "«resolve(w.waiters, w.refusal)»", statements: "resolve(w.waiters, nil)"},
	{name: "the last good state is not stored", file: "actors/commit.go", at: "if «w.refusal != nil && w.good != nil» {", condition: never},
	{name: "a failed update is not rolled back", file: "internal/codec/live.go", at: "«saved.Restore()»"},
	{name: "torn data is stored", file: "actors/states.go", at: "«p.writes.torn = errs.ErrTorn»"},
	{name: "the schema version is not written", file: "wire/state.go", at: "«own.Version, own.Journal = int64(version), nil»", statements: "own.Journal = nil"},
	{name: "tags on the key are wiped", file: "wire/record.go", at: "«r.UserIDs = with(r.UserIDs, id)»"},
	{name: "a write that the back end lost stays lost", file: "actors/commit.go", at: "«found.Record = known.Replayed(found.Record)»"},
}

var snapshotSlips = []slip{
	{name: "a trade may change the live data", file: "actors/trade.go", at: "if «!s.staged.MayReachLive()» {", condition: always},
	{name: "a snapshot is not a last good state", file: "actors/snapshot.go", at: "«p.live.Good = p.live.Good.Checked(d.good, d.changes)»"},
	{name: "a save is not a last good state", file: "actors/commit.go", at: "«p.live.Good = p.live.Good.Checked(w.image.Good, w.changes)»"},
	{name: "a waiting purchase is not a last good state", file: "actors/profile.go", at: "«p.keepAdmitted()»"},
	{name: "a trade does not wait for the last good state", file: "actors/trade.go", at: "«s.awaitLastGood(ctx)»"},
	{name: "an import is stored above WriteVersion", file: "actors/importer.go", at: "if «old.Version <= s.Codec.WriteVersion» {", condition: always},
	{name: "a change is not snapshotted", file: "actors/change.go", at: "«p.dirty.Store(true)»"},
	{name: "a snapshot older than the record is used", file: "wire/snapshot.go", at: "&& «s.Number > origin.Snap»", condition: "s.Number > 0"},
	{name: "another session's snapshot is used", file: "wire/snapshot.go", at: "unsaved && «sameSession» &&", condition: always},
	{name: "edits apply to any data", file: "wire/snapshot.go", at: "if «patch.Base != base» {", condition: never},
	{name: "a snapshot ignores the write in flight", file: "actors/snapshot.go", at: "; w != nil && «w.pending» &&", condition: never},
	{name: "edits skip what the load filled in", file: "internal/codec/image.go", at: "if err == nil && «!bytes.Equal(encoded.JSON, i.Plain)» {", condition: never},
	{name: "a snapshot leaves out the books", file: "actors/snapshot.go", at: "«d.Snapshot = d.WithState(sessionState, stored.SessionState())»"},
	{name: "an uncovered profile waits for its renewal", file: "actors/schedule.go", at: "BeatsLanding() && «!p.snapshots.uncovered» {", condition: always},
	{name: "an emptied beat store is not refilled", file: "supervisor/beats.go", at: "«b.listings.startOver()»\n\t\ts.beatHealth.interrupt()"},
	{name: "a change during a beat is never sent", file: "supervisor/listings.go", at: "if «l.changed > seq» {", condition: never},
	{name: "Peek ignores snapshots", file: "internal/ops/peek.go", at: "if «!unsaved» && found", condition: always},
}

var supervisorSlips = []slip{
	{name: "the budget is ignored", file: "supervisor/calls.go", at: "if «budget == nil» {", condition: always},
	{name: "retries are not gated in an outage", file: "supervisor/breaker.go", at: "return «g.failures >= 2»", condition: never},
	{name: "loads go on during a shutdown", file: "supervisor/shutdown.go", at: "«s.client.Sessions.Close()»"},
	{name: "a shutdown discards its last beat", file: "supervisor/shutdown.go", at: "err == nil && «!holding» {", condition: always},
	{name: "a shutdown does not wait for operations", file: "supervisor/shutdown.go", at: "«d.Ops.Wait(ctx, s.rt)»"},
}

var economySlips = []slip{
	{name: "handled mail stays queued", file: "wire/state.go", at: "«r.Mail = r.Mail.Without(b.Handled)»"},
	{name: "a full queue takes more", file: "wire/mail.go", at: "(«len(q.Letters) >= MaxLetters» ||", condition: never},
	{name: "a send with a lost answer is repeated", file: "internal/ops/idempotent.go", at: "if «landed» {", condition: never},
	{name: "a declined write may still land", file: "internal/ops/idempotent.go", at: "if «w.doubt == nil» ||", condition: always},
	{name: "a mailed receipt is granted again", file: "actors/inbox.go", at: "case «granted»:", condition: never},
	{name: "a purchase does not search the archive", file: "actors/mutation.go", at: "|| «receipts.Archived == searched»)", condition: always},
	{name: "a repeated purchase does not wait for its write", file: "actors/mutation.go", at: "&& «!p.stored.SessionState().Receipts.Has(mutation.ID)»", condition: never},
	{name: "a sender does not search the archive", file: "internal/ops/archive.go", at: "|| «ids.Archived == 0» {", condition: always},
	{name: "an edit overlooks an id in recovered play", file: "internal/ops/offline.go", at: "if «!next.SessionState().Receipts.Has(a.ID)» {", condition: always},
	{name: "a trade writes no journal", file: "actors/commit.go", at: "«r.Meta.Own.Journal = &w.participant.journal»"},
	{name: "a takeover leaves an open trade to commit", file: "internal/ops/journal.go", at: "|| «!abort» {", condition: always},
	{name: "an aborted trade is not undone", file: "wire/trade.go", at: "case «journal.Undo != nil»:", condition: never},
	{name: "a trade's record goes before its journals", file: "internal/ops/journal.go", at: "&& «!knownClear» {", condition: never},
	{name: "a journal is undone after ProfileStore played on", file: "wire/trade.go", at: "&& «written != r.Meta.Count»", condition: never},
	{name: "a profile in a trade is snapshotted", file: "actors/snapshot.go", at: "if «p.trade != nil» ||", condition: never},
	{name: "a profile in a trade can be updated", file: "actors/handle.go", at: "if «h.p.trade != nil» {", condition: never},
	{name: "a trade is repeated", file: "internal/ops/trade.go", at: "if «slices.Contains(known, true)» {", condition: never},
	{name: "a rescue leaves the score behind", file: "internal/ops/rescue.go", at: "«op.OnRescue.call(op.ctx, key)»"},
	{name: "traded profiles share memory", file: "internal/shape/fork.go", at: "«f.moves.cover(f.final.blocks)»"},
	{name: "a transfer does not wait to be listed", file: "actors/mutation.go", at: "if «mutation.Outbox != nil» {\n\t\tif err := p.store.AwaitListing", condition: never},
	{name: "a returned parcel is delivered late", file: "internal/ops/transfer.go", at: "if «refused» || err != nil {", condition: never},
	{name: "a release strands outgoing mail", file: "actors/states.go", at: "; «len(outbox) > 0» {", condition: never},
	{name: "a shared update takes a player's profile", file: "actors/documents.go", at: "else if «!r.Document()» {", condition: never},
	{name: "the score at release is not waited for", file: "actors/handle.go", at: "«p.scores.await(ctx)»"},
	{
		name: "no read is confirmed", file: "internal/ops/durable.go",
		at: "if «!op.Backend.Traits.EarlyReads» {", condition: always,
	},
	{
		name: "a read is confirmed by another version", file: "internal/ops/durable.go",
		at: "&& «entry.Version != version» {", condition: never,
	},
	{
		name: "a load opens on an unconfirmed claim", file: "internal/ops/claim.go",
		at: "«if err := c.confirm(c.Key, found.Version); err != nil {\n\t\t\treturn Stored{}, err\n\t\t}»",
	},
	{
		name: "a lost answer is judged without a fence", file: "internal/ops/idempotent.go",
		at: "&& «!d.fenced» {", condition: never,
	},
	{
		name: "a repeat is believed at once", file: "internal/ops/idempotent.go",
		at: "«return found.Record, w.confirmRepeat(found)»", statements: "return found.Record, nil",
	},
	{
		name: "a repeat on a busy key never ends", file: "internal/ops/idempotent.go",
		at: "if «!w.overtaken» {", condition: always,
	},
	{
		name: "a trade's outcome is believed at once", file: "internal/ops/journal.go",
		at: "«err = op.confirm(key, version)»",
	},
	{
		name: "a rescuer believes an unconfirmed takeover", file: "internal/ops/offline.go",
		at:         "«return next, cmp.Or(op.confirm(key, found.Version), ErrNotNeeded)»",
		statements: "return next, ErrNotNeeded",
	},
	{
		name: "unconfirmed ids are archived", file: "internal/ops/archive.go",
		at: "«if err := op.confirm(key, found.Version); err != nil {\n\t\treturn err\n\t}»",
	},
	{
		name: "an unconfirmed refusal is final", file: "internal/ops/transfer.go",
		at: "if «archived» &&", condition: never,
	},
	{
		name: "an outbox whose clearing is undone stays full", file: "internal/ops/records.go",
		at: "case «unanswered»:", condition: never,
	},
	{
		name: "a durable read is a plain one", file: "internal/ops/durable.go",
		at: "if «err == nil» {\n\t\t\treturn found, readErr", condition: always,
	},
	{
		name: "a save's last read is not confirmed", file: "actors/commit.go",
		at: "if «ends» &&", condition: never,
	},
}
