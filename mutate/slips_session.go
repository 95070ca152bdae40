package main

var lockSlips = []slip{
	{
		name: "any session of the server passes the fence", file: "wire/lock.go",
		at: "return held && «holder == s»", condition: "holder.Server == s.Server",
	},
	{
		name: "a claim does not raise the load count", file: "wire/lock.go",
		at: "«r.Meta.Count++»",
	},
	{
		name: "a release keeps the lock", file: "wire/lock.go",
		at: "«r.Meta.Holder = nil»",
	},
	{
		name: "a renewal does not move the lease", file: "wire/lock.go",
		at: "«r.Meta.Own.Lease++»",
	},
	{
		name: "a takeover passes for a release", file: "wire/lock.go",
		at: "own.Session != \"\" && «!tookOver»", condition: always,
	},
	{
		name: "a lost session writes on", file: "actors/write.go",
		at: "if «!found.HeldBy(p.self)» {", condition: never,
	},
	{
		name: "a reread overlooks a takeover", file: "actors/save.go",
		at: "case «!found.HeldBy(p.self)»:", condition: never,
	},
	{
		name: "a request ends any session of the key", file: "actors/handover.go",
		at: "!loading && «n.Count != p.self.Count»", condition: never,
	},
	{
		name: "a request in the record is ignored", file: "actors/save.go",
		at: "; «asker != nil» &&", condition: never,
	},
	{
		name: "a failed load keeps its claim", file: "internal/lease/giveback.go",
		at: "if «!c.touched» {", condition: always,
	},
	{
		name: "a late claim is not fenced", file: "internal/commit/commit.go",
		at: "if «r.doubt == nil» {", condition: always,
	},
	{
		name: "a load does not know its own claim", file: "internal/commit/outcome.go",
		at: "case «mark.Session.ID == \"\"»:", condition: "mark.Stamp == 0",
	},
	{
		name: "a later requester does not win", file: "internal/lease/handover.go",
		at: "«c.waiting.asked && found.AskedByAnother(c.Op.Server)»:", condition: never,
	},
	{
		name: "a foreign value is overwritten", file: "internal/typed/importer.go",
		at: "case «found.Foreign != nil» &&", condition: never,
	},
	{
		name: "an ended handle still changes the data", file: "actors/handle.go",
		at:         "err := h.Err()\n\tif err != nil {\n\t\th.p.mailbox.Leave()\n\t}\n\t«return err»",
		statements: "if err != nil { h.p.mailbox.Enter() }; return nil",
	},
	{
		name: "a callback may call the library", file: "internal/task/callback.go",
		at: "if «isInCallback(goid.Get())» {", condition: never,
	},
}

var deathSlips = []slip{
	{
		name: "the observer does not watch for itself", file: "internal/liveness/verdict.go",
		at: "if «!b.Found || strict» {", condition: never,
	},
	{
		name: "a rescue takes a frozen server's keys", file: "internal/liveness/verdict.go",
		at: "if «b.Locked» ||", condition: never,
	},
	{
		name: "a withdrawn beat still proves death", file: "internal/liveness/verdict.go",
		at: "|| «c.Record.Meta.Own.BeatsReliable» {", condition: always,
	},
	{
		name: "a young lease counts as dead", file: "internal/liveness/verdict.go",
		at: "if «c.LeaseAge < rules.Death» {", condition: never,
	},
	{
		name: "the lease's age is forgotten between loads", file: "wire/lock.go",
		at: "; «quiet[0] == r.Meta.Own.Lease» {", condition: never,
	},
	{
		name: "a break in the observer's beats is forgotten", file: "supervisor/health.go",
		at: "«h.lastBreak = min(gap, s.client.Config.CallTimeout)»",
	},
	{
		name: "an owner whose beats fail does not say so", file: "actors/save.go",
		at: "«p.writer.record.Meta.Own.BeatsReliable != p.store.Supervisor.BeatsReliable()»,", condition: never,
	},
	{
		name: "keys are not reread after a gap", file: "supervisor/beats.go",
		at: "«s.recheckKeys()»",
	},
	{
		name: "a rescue drops a snapshot that it cannot read", file: "internal/lease/detector.go",
		at: "|| «snapshotUnread»:", condition: never,
	},
	{
		name: "an edit kicks a live player", file: "internal/lease/detector.go",
		at: "case «!held» ||", condition: always,
	},
}

var writeSlips = []slip{
	{
		name: "a save skips a live snapshot", file: "actors/save.go",
		at: "&& «w.lastSnapshot == nil» &&", condition: always,
	},
	{
		name: "a save skips a changed session state", file: "actors/save.go",
		at: "w.sameState = «p.live.stateAt <= p.writer.changes» &&", condition: always,
	},
	{
		name: "a change is not counted", file: "actors/live.go",
		at: "«l.changes++»",
	},
	{
		name: "a write does not record its snapshot number", file: "actors/write.go",
		at: "«r.Meta.Own.Snap = w.snapshotNumber»",
	},
	{
		name: "any earlier write passes for this one", file: "internal/commit/outcome.go",
		at: "(«now.Stamp(mark.Session) == mark.Stamp», true)", condition: always,
	},
	{
		name: "a refused save is reported as stored", file: "actors/save.go",
		at: "«defer w.answer(refusal)»", statements: "defer w.answer(nil)",
	},
	{
		name: "the last good state is not stored", file: "actors/write.go",
		at: "if «w.lastSnapshot == nil» {", condition: always,
	},
	{
		name: "a failed update is not rolled back", file: "internal/codec/live.go",
		at: "case err != nil:\n\t\t\t«r.saved.Restore()»",
	},
	{
		name: "torn data is stored", file: "actors/live.go",
		at: "«l.torn = true»\n\tdata := lastSafeData",
	},
	{
		name: "the schema version is not written", file: "wire/state.go",
		at: "«own.SchemaVersion, own.Journal = int64(version), nil»", statements: "own.Journal = nil",
	},
	{
		name: "tags on the key are wiped", file: "wire/record.go",
		at: "«r.UserIDs = with(r.UserIDs, id)»",
	},
	{
		name: "a write that the back end lost stays lost", file: "actors/write.go",
		at: "«found.Record = w.record.Replayed(found.Record, w.removedMail)»",
	},
}

var snapshotSlips = []slip{
	{
		name: "a trade may change the live data", file: "actors/trade.go",
		at: "if «!s.staged.MayReachLive()» {", condition: always,
	},
	{
		name: "a snapshot is not a last good state", file: "actors/beat.go",
		at: "«p.live.setGoodValues(p.live.Good.Checked(d.goodValues, d.changes))»",
	},
	{
		name: "a save is not a last good state", file: "actors/save.go",
		at: "«p.live.setGoodValues(p.live.Good.Checked(w.image.Good, w.changes))»",
	},
	{
		name: "a waiting purchase is not a last good state", file: "actors/profile.go",
		at: "«p.keepGoodCopy()»",
	},
	{
		name: "a trade does not wait for the last good state", file: "actors/trade.go",
		at: "«err = s.awaitGoodValues(ctx)»",
	},
	{
		name: "an import is stored above WriteVersion", file: "internal/typed/importer.go",
		at: "if «old.Version <= s.Codec.WriteVersion» {", condition: always,
	},
	{
		name: "a change is not snapshotted", file: "actors/live.go",
		at: "«l.dirty.Store(true)»",
	},
	{
		name: "a snapshot older than the record is used", file: "wire/snapshot.go",
		at: "&& «s.Number > origin.Snap»", condition: "s.Number > 0",
	},
	{
		name: "another session's snapshot is used", file: "wire/snapshot.go",
		at: "unsaved && «sameSession» &&", condition: always,
	},
	{
		name: "edits apply to any data", file: "wire/snapshot.go",
		at: "if «patch.Base != base» {", condition: never,
	},
	{
		name: "a snapshot ignores the write in flight", file: "actors/beat.go",
		at: "storingWrite(); «w != nil» {", condition: never,
	},
	{
		name: "edits skip what the load filled in", file: "internal/codec/image.go",
		at: "if err == nil && «!bytes.Equal(encoded.JSON, plain)» {", condition: never,
	},
	{
		name: "a snapshot leaves out the session state", file: "actors/beat.go",
		at: "«d.Snapshot = d.WithState(p.live.state, record.SessionState())»",
	},
	{
		name: "an uncovered profile waits for its renewal", file: "actors/save.go",
		at: "|| «p.snapshots.tooLarge» {", condition: never,
	},
	{
		name: "an emptied beat store is not refilled", file: "supervisor/beats.go",
		at: "«b.listings.startOver()»\n\t\ts.noteBeatsLost()",
	},
	{
		name: "a change during a beat is never sent", file: "supervisor/listings.go",
		at: "if «l.changed > seq» {", condition: never,
	},
	{
		name: "Peek ignores snapshots", file: "internal/offline/peek.go",
		at: "if «!unsaved» && found", condition: always,
	},
}

var supervisorSlips = []slip{
	{
		name: "the budget is ignored", file: "supervisor/calls.go",
		at: "if «budget == nil» {", condition: always,
	},
	{
		name: "retries are not held in an outage", file: "supervisor/breaker.go",
		at: "return «b.failures >= 2»", condition: never,
	},
	{
		name: "loads go on during a shutdown", file: "supervisor/shutdown.go",
		at: "«s.client.Sessions.Close()»",
	},
	{
		name: "a shutdown discards its last beat", file: "supervisor/shutdown.go",
		at: "err == nil && «!needsRescue» {", condition: always,
	},
	{
		name: "a shutdown does not wait for operations", file: "supervisor/shutdown.go",
		at: "«c.Ops.Wait(ctx, s.rt)»",
	},
	{
		name: "a panicked session loses its last snapshot", file: "actors/snapshots.go",
		at: "sharedLast.Load(); «last != nil» {", condition: never,
	},
	{
		name: "an actor goes on after a panic", file: "actors/profile.go",
		at: "if «p.lifecycle.panicked» ||", condition: never,
	},
}
