package actors

import (
	"cmp"
	"errors"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/notice"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/wire"
)

// Every change of a session's phase is in this file, except for those of a session that is stuck.
//
//	Loading ─ open ─▶ Open ─ end, endTorn, panicked ─▶ Releasing ─ released, rescued ─▶ Ended
//	   │               └────────────── lost, abandon ──────┴──────────────────────────────▲
//	   └──────────────────────────────── loadFailed ──────────────────────────────────────┘

// lifecycle is how far a session has come.
type lifecycle struct {
	phase    atomic.Int32 // a registry.Phase
	reason   error        // why the session is ending
	listed   atomic.Bool  // the server's beats list the key for this session
	panicked bool         // a handler has panicked, so the actor's state cannot be trusted

	// endWanted, unless nil, is why the session will end at its engine's next pull.
	endWanted atomic.Pointer[error]
	unpulled  error // set if it has ended without that pull

	opened, finished task.Future
}

// open starts the session.
func (p *profile[T]) open(m *claimLanded[T]) {
	p.self.Count = m.stored.Meta.Count
	p.live.open(m.live, m.stored.SessionState())
	p.writer.open(m.image, p.store.Backend.Traits.Edits)
	p.inbox.resume(m.search)
	p.schedule.open(p.store.Client)
	p.planIdleCheck()
	p.snapshots.noteStored(p.store.Runtime.Elapsed())
	p.newHandle(Facts{m.stored.Meta.Count, m.stored.Meta.Created, m.lastSaved})
	p.lifecycle.phase.Store(int32(registry.Open))
	p.lifecycle.opened.Resolve(nil)
	p.store.Supervisor.List(p.key, nil)
	p.lifecycle.listed.Store(true)
	p.adopt(&m.stored)
	p.takeMailAtLoad()
}

// loadFailed ends a session that did not open.
func (p *profile[T]) loadFailed() {
	p.mailbox.Enter()
	defer p.mailbox.Leave()
	p.lifecycle.phase.Store(int32(registry.Ended))
	p.scores.Close(true)
	p.stop(nil)
}

// end begins a release. If an engine may have newer play, that waits for the visit which pulls it.
func (p *profile[T]) end(reason error) {
	if p.mustPullLast() {
		p.lifecycle.endWanted.CompareAndSwap(nil, &reason)
		return
	}
	p.endNow(reason)
}

// isEnding reports whether an open session is certain to begin its release. It needs no turn.
func (p *profile[T]) isEnding() bool {
	return p.lifecycle.endWanted.Load() != nil || p.idleness.isExpired()
}

// endNow runs OnSaving for the last time and freezes the data. The last write follows when nothing else is in flight.
func (p *profile[T]) endNow(reason error) {
	switch p.Phase() {
	case registry.Loading:
		p.load.cancel(errs.ErrClosing)
	case registry.Open:
		defer p.freeze(reason) // deferred, because the hook may end this goroutine
		p.lifecycle.reason = reason
		if p.trade == nil { // otherwise tradeDecided runs the hook
			p.runOnSaving(true)
		}
	}
}

// endTorn begins a release that stores the last state that passed its checks, and not the live data.
func (p *profile[T]) endTorn() {
	last := p.storedRecord()
	if good := p.snapshots.last; good != nil {
		last, _ = last.Recovered(*good, wire.MaxData, nil) // after an error it is the stored record
	} else if side := p.writer.journaled; side != nil {
		last, _ = last.Settled(side.committed, wire.MaxData, nil)
	}
	p.live.replaceTorn(p.store.Codec, last)
	p.freeze(errs.ErrTorn)
}

// storedRecord returns the record with its data, for what the game is shown of a torn session.
func (p *profile[T]) storedRecord() wire.Record {
	record, _ := withData(p.writer.record.Record, p.writer.image.Text, nil) // without data, it shows the template
	return record
}

// freeze ends the game's handle, so that the data changes no more.
func (p *profile[T]) freeze(reason error) {
	if p.Phase() != registry.Open {
		return
	}
	p.lifecycle.phase.Store(int32(registry.Releasing))
	p.lifecycle.reason = reason
	p.handle.end(reason)
	p.handle = nil
	p.detach(reason)
	if p.snapshots.tooLarge {
		p.live.markDirty() // a releasing session's snapshot may take more room, so the next may fit
	}
}

// released follows the write that freed the key. saveErr is why it lacks the last data, if it does.
func (p *profile[T]) released(saveErr error) {
	record := p.writer.record
	notice.Freed(p.store.Client, p.key, p.self, p.handover.waiting)
	if len(record.Meta.Own.Outbox) > 0 {
		p.dropSnapshot()
		mail.FlushAfter(p.store.Client, p.key, commit.Result{Found: commit.Found{Stored: record}}, nil)
	}
	p.unlist()
	if p.live.torn {
		p.live.replaceTorn(p.store.Codec, p.storedRecord()) // a write that was in flight may have been newer
	}
	p.finish(p.lifecycle.reason, cmp.Or(saveErr, p.lifecycle.unpulled))
}

// lost follows the sight of a record that this session does not hold.
func (p *profile[T]) lost() {
	// Whoever took the key may have stored this session's parcels, and need not live to deliver them.
	if len(p.live.state.Outbox) > 0 {
		p.dropSnapshot()
		mail.FlushAfter(p.store.Client, p.key, commit.Result{}, errs.ErrLost)
	}
	p.unlist()
	p.store.Report("save", p.key, errs.ErrLost)
	p.finish(errs.ErrLost, errs.ErrLost)
}

// abandon ends the session at once. The key stays listed, so that whoever takes it finds the last snapshot.
func (p *profile[T]) abandon(reason error) {
	if p.Phase() == registry.Loading {
		p.load.cancel(errs.ErrClosing)
	} else if !p.lifecycle.finished.Resolved() {
		p.finish(reason, errors.Join(reason, p.writer.lastFailure()))
	}
}

// panicked is called, with the turn, when the handling of a message has panicked. The actor may have
// been left in any state, so it starts nothing more. It gives its supervisor what a crash would have
// left behind, and the supervisor rescues the key as it would a dead server's.
func (p *profile[T]) panicked(err error) {
	failure := &registry.Failure{Err: err, Key: p.key, Snapshot: p.snapshots.encodeLast()}
	failure.Rescued = func(wire.Record) { p.mailbox.Post(rescued{errs.ErrFailed}) }
	if p.Phase() == registry.Loading {
		p.load.cancel(errs.ErrFailed)
	} else if !p.lifecycle.panicked {
		failure.SessionID = p.self.ID
	}
	p.lifecycle.panicked = true
	p.freeze(errs.ErrFailed)
	p.mailbox.Escalate(failure)
}

// unlist takes the key out of the server's beats.
func (p *profile[T]) unlist() {
	if p.lifecycle.listed.Swap(false) {
		p.store.Supervisor.Unlist(p.key)
	}
}

// finish ends the session and answers all who wait on it. saveErr is nil if its last state is stored.
// It is safe to run again after it was cut short by a panic.
func (p *profile[T]) finish(reason, saveErr error) {
	p.freeze(reason)
	p.lifecycle.phase.Store(int32(registry.Ended))
	p.schedule.stop()
	p.writer.close(saveErr)
	p.snapshots.decline()
	p.scores.Close(saveErr != nil && (errors.Is(reason, errs.ErrLost) || p.lifecycle.panicked))
	if p.trade != nil {
		p.trade.checked.Resolve(nil)
		p.trade.written.Resolve(reason)
		p.trade.decided.Resolve(nil)
	}
	if errors.Is(reason, errs.ErrHandedOver) {
		p.store.Emit(ops.Event{Kind: ops.HandedOver, Store: p.key.Store})
	}
	p.queueOnEnded(p.newest.Load(), reason)
	p.stop(saveErr)
}

// deregister leaves the registry, and answers those who wait for that. It needs no turn.
func (p *profile[T]) deregister(saveErr error) {
	p.load.subscription.End()
	p.store.Sessions.Remove(p)
	p.lifecycle.opened.Resolve(nil)
	p.lifecycle.finished.Resolve(saveErr)
}

// stop leaves the registry and stops the actor. The game may keep the handle, so the copies of the
// data are freed here.
func (p *profile[T]) stop(saveErr error) {
	p.deregister(saveErr)
	p.live.freeSpare()
	p.writer.freeImage()
	p.snapshots.forget()
	if p.context != nil {
		p.context.Stop(p.context.Self())
	}
}
