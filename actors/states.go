package actors

import (
	"errors"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/wire"
)

// Every change of a session's phase is in this file.
//
//	Loading ─ open ─▶ Open ─ end, tear ─▶ Releasing ─ released ─▶ Ended
//	   │               └───────── lost, Abandon ─┴──────────────────▲
//	   └────────────────────────── fail ────────────────────────────┘

// open follows the claim.
func (p *Profile[T]) open(stored ops.Stored, image *codec.Image[T], searches map[string]search, lastSaved int64) (*Handle[T], error) {
	s := p.store
	live := s.Codec.Live(image.Value)
	image.Value = s.Codec.Copy(image.Value, codec.Value[T]{})
	p.mailbox.Enter()
	defer p.mailbox.Leave()
	if s.Sessions.Closed() || s.closed.Load() {
		return nil, errs.ErrClosing
	}
	if p.load.ctx.Err() != nil {
		return nil, task.Cause(p.load.ctx)
	}
	p.self.Count, p.live, p.image, p.state = stored.Meta.Count, live, image, stored.SessionState()
	h := p.newHandle(Facts{stored.Meta.Count, stored.Meta.Created, lastSaved})
	p.phase.Store(int32(ops.Open))
	p.opened.Resolve(nil)
	s.Supervisor.List(p.key, nil)
	p.schedule.start(s.Client)
	p.inbox.searches = searches
	p.adopt(stored)
	for p.mailWaits() {
		p.takeLetter()
	}
	p.advance()
	return h, nil
}

// fail follows a load that did not open.
func (p *Profile[T]) fail() {
	p.mailbox.Enter()
	defer p.mailbox.Leave()
	p.phase.Store(int32(ops.Ended))
	p.scores.close(true)
	p.leave(nil)
}

// end gives the game its last word and freezes the data. The last write follows
// when nothing else is in flight.
func (p *Profile[T]) end(reason error) {
	switch p.Phase() {
	case ops.Loading:
		p.load.cancel(errs.ErrClosing)
	case ops.Open:
		defer p.freeze(reason)
		p.reason = reason
		if p.trade == nil { // or else when the trade is decided
			p.saving(true)
		}
	}
}

// abortOnPanic ends the session on its last state that passed the checks.
func (p *Profile[T]) abortOnPanic() {
	p.writes.torn = errs.ErrTorn
	last := p.stored.Record
	if good := p.snapshots.good; good != nil {
		last, _ = last.Recovered(*good, wire.MaxData, nil) // on an error it is the stored record
	} else if participant := p.writes.journaled; participant != nil {
		last, _ = last.Settled(participant.committed, wire.MaxData, nil)
	}
	p.show(last)
	p.freeze(errs.ErrTorn)
	p.advance()
}

func (p *Profile[T]) freeze(reason error) {
	if p.Phase() != ops.Open {
		return
	}
	p.phase.Store(int32(ops.Releasing))
	p.handle.end(reason)
	p.reason, p.handle = reason, nil
	if p.snapshots.uncovered {
		p.dirty.Store(true) // a last snapshot may take more room
	}
}

// finish ends the session. unsaved is nil if its last state is stored.
func (p *Profile[T]) finish(reason, unsaved error) {
	p.freeze(reason)
	p.phase.Store(int32(ops.Ended))
	p.schedule.stop()
	p.writes.fail(unsaved)
	p.snapshots.answer()
	resolve(p.snapshots.checked, nil)
	p.scores.close(unsaved != nil && errors.Is(reason, errs.ErrLost))
	if p.trade != nil {
		p.trade.written.Resolve(reason)
		p.trade.decided.Resolve(nil)
	}
	if errors.Is(reason, errs.ErrHandedOver) {
		p.store.Observe(ops.Event{Kind: ops.HandedOver, Store: p.key.Store})
	}
	p.announceEnd(p.current.Load(), reason)
	p.leave(unsaved)
}

// leave leaves the registry and stops the actor.
func (p *Profile[T]) leave(unsaved error) {
	p.notices.End()
	p.store.Sessions.Remove(p.key)
	p.opened.Resolve(nil)
	p.finished.Resolve(unsaved)
	p.spare, p.image, p.snapshots.good = codec.Value[T]{}, nil, nil
	if p.context != nil {
		p.context.Stop(p.context.Self())
	}
}

// released follows the write that freed the key.
func (p *Profile[T]) released(unsaved error) {
	p.store.TellFreed(p.key, p.self, p.waiting)
	if outbox := p.stored.Meta.Own.Outbox; len(outbox) > 0 {
		p.store.Supervisor.Offer(p.key, wire.Listed, p)
		p.store.FlushSoon(p.key, outbox)
	}
	p.store.Supervisor.Unlist(p.key)
	if p.writes.torn != nil {
		p.show(p.stored.Record) // a write that was in flight may have been newer
	}
	p.finish(p.reason, unsaved)
}

// lost follows the sight of a record that another session holds.
func (p *Profile[T]) lost() {
	if len(p.state.Outbox) > 0 {
		p.store.Supervisor.Offer(p.key, wire.Listed, p)
		p.store.FlushTaken(p.key)
	}
	p.store.Supervisor.Unlist(p.key)
	p.store.Report("save", p.key, errs.ErrLost)
	p.finish(errs.ErrLost, errs.ErrLost)
}
