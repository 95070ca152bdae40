package actors

import (
	"time"

	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/wire"
)

// Exposure needs no turn.
func (p *profile[T]) Exposure(now, sinceBeat time.Duration) time.Duration {
	// Beats do not wait for a stalled session, so it has missed all of those since it stalled.
	stalled := p.stall.duration()
	a := p.attached()
	exposure := p.snapshots.exposure(now, sinceBeat+stalled, p.live.dirty.Load() || stalled > 0 || a != nil)
	if a != nil {
		exposure = max(exposure, a.exposure(now))
	}
	return max(exposure, p.schedule.volatileExposure(p.store.Client, now))
}

// NeedsSnapshot needs no turn. OnSaving and an engine may change the data, so an open session with one always does.
// A stalled session could not answer, and would only collect requests.
func (p *profile[T]) NeedsSnapshot() bool {
	if p.stall.duration() > 0 {
		return false
	}
	return p.live.dirty.Load() || p.store.Hooks.Saving != nil && p.Phase() == registry.Open || p.attached() != nil
}

// Snapshot is called by the beat's task. If the actor is idle, that task does the whole capture itself:
// it takes the turn to copy the data, makes the snapshot without the turn, and takes it again to offer
// the result. Waking each changed profile's goroutine instead makes a beat cost a quarter more.
func (p *profile[T]) Snapshot(done func()) {
	m := &snapshotWanted[T]{done: done, inline: p.mailbox.TryEnter()}
	if !m.inline {
		p.mailbox.Post(m)
		return
	}
	p.handleAndLeave(m)
	if m.draft != nil {
		p.runDraft(m.draft, p.mailbox.RunOrPost)
	}
}

// snapshotWanted notes the beat's request. Unless its sender will make the draft, advance starts it.
func (p *profile[T]) snapshotWanted(m *snapshotWanted[T]) {
	if p.mustPull() {
		p.live.stageAhead()
	}
	p.engine.wantPull()
	if !p.active() || p.snapshots.isWanted() {
		m.done()
		return
	}
	p.snapshots.want(m.done)
	if m.inline && p.canSnapshot() {
		m.draft = p.startSnapshot()
	}
}

// startSnapshot copies the data and the session state at one instant. It returns nil if this beat
// needs no snapshot of the session.
func (p *profile[T]) startSnapshot() *draft[T] {
	if p.live.changes == p.writer.changes && p.snapshots.last == nil && p.store.Hooks.Saving == nil {
		p.live.markClean() // the record has everything
		p.snapshots.decline()
		return nil
	}
	// Whoever recovers a snapshot drops the record's journal, so none is made while a trade is undecided.
	if p.trade != nil || p.live.torn || p.savingOften() {
		p.snapshots.decline()
		return nil
	}
	p.runOnSaving(false)
	p.live.markClean()
	record, version := &p.writer.record.Record, int64(p.store.Codec.WriteVersion)
	d := &draft[T]{
		Snapshot:     wire.Snapshot{Session: p.self.ID, Count: p.self.Count, SchemaVersion: version},
		value:        p.capture(),
		changes:      p.live.changes,
		stateAt:      p.live.stateAt,
		stateChanged: p.live.stateAt > p.writer.changes,
		needsRewrite: record.Meta.Own.Journal != nil || record.Meta.Own.SchemaVersion != version,
		limit:        p.store.DataLimit(*record, p.live.state),
		storedImage:  p.writer.image,
		room:         p.store.Config.SnapshotBytes,
		err:          errExited, // stays if prepare never returns
	}
	d.Number, d.done = p.snapshots.begin()
	if d.stateChanged {
		d.Snapshot = d.WithState(p.live.state, record.SessionState())
	}
	named := p.store.Backend.Traits.Edits // otherwise the draft fingerprints the data
	if named {
		d.storedName = record.DataName()
	}
	if w := p.writer.storingWrite(); w != nil {
		d.pending, d.Pending = w.image, &wire.PendingDelta{Stamp: w.stamp}
		if named {
			d.pendingName = wire.DataName(w.stamp, w.snapshotNumber)
		}
	}
	if p.Phase() == registry.Releasing {
		d.room = max(d.room, p.store.Backend.Traits.BeatBytes) // this may be the play's last chance
	}
	return d
}

// savingOften reports whether the profile is being saved many times in each beat. Its writes then
// keep it safer than a snapshot would. Where calls are rationed, the next write may be long delayed.
func (p *profile[T]) savingOften() bool {
	s := p.store
	if p.writer.inFlight == nil || p.writer.copiedAt == 0 || s.Backend.Budget != nil || p.Phase() != registry.Open {
		return false
	}
	return s.Runtime.Elapsed()-p.writer.copiedAt < s.Config.Heartbeat/3
}

// runDraft makes the snapshot, without the actor's turn, and sends it to the actor.
func (p *profile[T]) runDraft(d *draft[T], send func(message any)) {
	defer send(snapshotDrafted[T]{d}) // deferred, because a game's Validate may end this goroutine
	p.checkWatched(func(pause func()) {
		d.err = d.prepare(p.store.Codec, pause)
		if d.err == nil {
			p.scores.Offer(d.value.Data, false)
		}
	})
}

// snapshotDrafted offers the snapshot to the beat, if it passed the checks and fits.
func (p *profile[T]) snapshotDrafted(d *draft[T]) {
	defer d.done()
	p.snapshots.end()
	p.recycle(d.value)
	p.noteCheck(d.err)
	if d.err != nil {
		return
	}
	p.live.setGoodValues(p.live.Good.Checked(d.goodValues, d.changes))
	p.reportRepairs(d.repairs)
	if d.addsNothing(&p.snapshots) {
		return
	}
	p.snapshots.keep(new(d.Snapshot), d.stateAt)
	if d.Size() > d.room {
		p.snapshots.noteTooLarge(p.store.Runtime.Elapsed())
		p.saveSoonIfExposed()
		return
	}
	p.snapshots.cover()
	p.store.Supervisor.Offer(p.key, d.Encode(), p)
	if p.store.Backend.Traits.Edits && p.snapshots.noteOffered(d.Size(), d.storedImage.Text.StoredSize()) {
		p.schedule.autosaveBy(p.store.Runtime.Elapsed())
	}
}

// dropSnapshot makes the beats list the key and carry nothing for it.
func (p *profile[T]) dropSnapshot() { p.store.Supervisor.Offer(p.key, wire.Listed, p) }
