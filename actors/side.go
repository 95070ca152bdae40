package actors

import (
	"cmp"
	"context"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
	"github.com/keepblox-go/keepblox/wire/codec"
)

// Side is one profile's [errand.Party] in a trade. The trade works on a staged
// copy and the live data stays frozen, so an abort has nothing to undo in memory.
type Side[T any] struct {
	h       *Handle[T]
	staged  *codec.Staged[T]
	before  codec.Value[T] // a copy of the live data
	limit   int
	image   *codec.Image[T]
	journal wire.Journal

	wanted    bool // the journal's write has yet to start
	committed bool

	written, decided, cleared task.Outcome
}

// AnySide is a [Side] of any type.
type AnySide interface {
	errand.Party
	party() codec.Party
	checkUntouched() error
}

// Trade runs change on the sides' staged data, and stores all of it or none.
func Trade(ctx context.Context, sides []AnySide, id string, change func() error) error {
	parties := make([]errand.Party, len(sides))
	for i, side := range sides {
		parties[i] = side
	}
	return errand.Trade(ctx, parties, id, func() error {
		staged := make([]codec.Party, len(sides))
		for i, side := range sides {
			staged[i] = side.party()
		}
		err := task.Guard(func() error { return codec.Run(change, nil, staged...) })
		for _, side := range sides {
			err = cmp.Or(err, side.checkUntouched())
		}
		return err
	})
}

// Side returns the handle's part in a new trade.
func (h *Handle[T]) Side() *Side[T] { return &Side[T]{h: h} }

// Staged is the copy for the trade's callback.
func (s *Side[T]) Staged() *T { return s.staged.Data }

func (s *Side[T]) party() codec.Party { return &s.staged.Live }

// checkUntouched undoes and refuses a change that the callback made to the live data.
func (s *Side[T]) checkUntouched() error {
	if !s.staged.MayReachLive() {
		return nil
	}
	p := s.h.p
	p.mailbox.Enter()
	defer p.mailbox.Leave()
	return p.live.CheckUntouched(s.staged, s.before)
}

func (s *Side[T]) Seat() (errand.Desk, services.Key) { return s.h.p.store.Desk, s.h.p.key }
func (s *Side[T]) Session() wire.Session             { return s.h.p.self }

func (s *Side[T]) Applied(ctx context.Context, id string) (bool, error) { return s.h.Applied(ctx, id) }

func (s *Side[T]) Begin(ctx context.Context, id string) (taken bool, err error) {
	if err := s.h.enter(ctx); err != nil {
		return false, err
	}
	p := s.h.p
	defer p.mailbox.Leave()
	if p.books.Receipts.Has(id) {
		return true, nil
	}
	p.saving(false)
	s.before = p.copyLive()
	s.staged, err = p.live.Stage()
	if err != nil {
		return false, err
	}
	s.limit = p.store.DataLimit(p.stored.Record, p.books)
	p.trade = s
	if p.snapshots.preparing {
		s.awaitLastGood(ctx)
	}
	return false, nil
}

// awaitLastGood gives up the turn until the check that is under way has ended.
// That check may hold the last good state of a value that has turned bad since.
// No other check can start during a trade.
func (s *Side[T]) awaitLastGood(ctx context.Context) {
	p := s.h.p
	p.snapshots.checked = new(task.Outcome)
	checked := p.snapshots.checked
	p.mailbox.Leave()
	_, _ = checked.Wait(ctx, p.store.Runtime) // if ctx has ended, so does the trade
	p.mailbox.Enter()
	s.before.Good, s.staged.Good = p.live.Good, p.live.Good
}

func (s *Side[T]) Seal(journal wire.Journal) (err error) {
	store := s.h.p.store
	s.image, err = store.Codec.SealChange(s.before, s.staged.Freeze(), s.limit, store.Runtime.Yield)
	if err != nil {
		return err
	}
	undo, err := store.Codec.Edits(s.image, s.before, s.limit, store.Runtime.Yield)
	s.journal = journal
	s.journal.Count, s.journal.Undo = s.h.p.self.Count, undo.JSON
	return err
}

func (s *Side[T]) Write() *task.Outcome {
	s.h.p.mailbox.Deliver(result(func() { s.wanted = true }))
	return &s.written
}

func (s *Side[T]) End(committed bool) *task.Outcome {
	p := s.h.p
	p.mailbox.Enter()
	defer p.mailbox.Leave()
	p.trade, s.committed = nil, committed
	s.decided.Settle(nil)
	if committed {
		p.live.Commit(s.staged, s.image)
	}
	s.staged.Release()
	p.step(func() {
		p.recycle(s.before)
		if p.Phase() == errand.Releasing {
			defer p.saving(true)
		}
		started := p.writes.journaled == s || p.writes.current != nil && p.writes.current.side == s
		if !started {
			return
		}
		books := p.books
		if committed {
			books = books.Granting(s.journal.Receipt)
		}
		p.changeBooks(books)
		p.writes.urgent = true
	})
	return &s.cleared
}

// journalsWritten tells trades what a landed write did to their journals.
func (p *Profile[T]) journalsWritten(w *write[T]) {
	if old := p.writes.journaled; old != nil && w.image != nil {
		p.writes.journaled = nil
		old.cleared.Settle(nil)
	}
	if w.side != nil {
		if w.image != nil {
			p.writes.journaled = w.side
		}
		w.side.written.Settle(w.refusal)
	}
}
