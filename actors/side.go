package actors

import (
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
	// Staged is the copy for the trade's callback.
	Staged *T

	h       *Handle[T]
	before  codec.Value[T]
	limit   int
	image   *codec.Image[T]
	journal wire.Journal

	wanted    bool // the journal's write has yet to start
	committed bool

	written, decided, cleared task.Outcome
}

// Side returns the handle's part in a new trade.
func (h *Handle[T]) Side() *Side[T] { return &Side[T]{h: h} }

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
	p.trade, s.before, s.Staged = s, p.live, p.copyLive().Data
	s.limit = p.store.DataLimit(p.stored.Record, p.books)
	return false, nil
}

func (s *Side[T]) Seal(journal wire.Journal) (err error) {
	store := s.h.p.store
	// The callback may have left the sides sharing memory.
	s.Staged = store.Codec.Clone(s.Staged)
	after := codec.Value[T]{Data: store.Codec.Clone(s.Staged), Kept: s.before.Kept}
	if s.image, err = store.Codec.Seal(after, s.limit, store.Runtime.Yield); err != nil {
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
		p.live.Data = s.Staged
	}
	p.step(func() {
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
