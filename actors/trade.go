package actors

import (
	"cmp"
	"context"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Participant is one profile's [ops.Party] in a trade. The trade works on a staged
// copy and the live data stays frozen, so an abort has nothing to undo in memory.
type Participant[T any] struct {
	h       *Handle[T]
	staged  *codec.Staged[T]
	before  codec.Value[T] // a copy of the live data
	limit   int
	image   *codec.Image[T]
	journal wire.Journal

	wanted    bool // the journal's write has yet to start
	committed bool

	written, decided, cleared task.Future
}

// AnyParticipant is a [Side] of any type.
type AnyParticipant interface {
	ops.Participant
	party() codec.Party
	checkUntouched() error
}

// Trade runs change on the sides' staged data, and stores all of it or none.
func Trade(ctx context.Context, participants []AnyParticipant, id string, change func() error) error {
	parties := make([]ops.Participant, len(participants))
	for i, participant := range participants {
		parties[i] = participant
	}
	return ops.Trade(ctx, parties, id, func() error {
		staged := make([]codec.Party, len(participants))
		for i, participant := range participants {
			staged[i] = participant.party()
		}
		err := task.Guard(func() error { return codec.Run(change, nil, staged...) })
		for _, participant := range participants {
			err = cmp.Or(err, participant.checkUntouched())
		}
		return err
	})
}

// Participant returns the handle's part in a new trade.
func (h *Handle[T]) Participant() *Participant[T] { return &Participant[T]{h: h} }

// Staged is the copy for the trade's callback.
func (s *Participant[T]) Staged() *T { return s.staged.Data }

func (s *Participant[T]) party() codec.Party { return &s.staged.Live }

// checkUntouched undoes and refuses a change that the callback made to the live data.
func (s *Participant[T]) checkUntouched() error {
	if !s.staged.MayReachLive() {
		return nil
	}
	p := s.h.p
	p.mailbox.Enter()
	defer p.mailbox.Leave()
	return p.live.CheckUntouched(s.staged, s.before)
}

func (s *Participant[T]) Location() (ops.Client, services.Key) { return s.h.p.store.Client, s.h.p.key }
func (s *Participant[T]) Session() wire.Session                { return s.h.p.self }

func (s *Participant[T]) Applied(ctx context.Context, id string) (bool, error) {
	return s.h.Applied(ctx, id)
}

func (s *Participant[T]) Begin(ctx context.Context, id string) (taken bool, err error) {
	if err := s.h.enter(ctx); err != nil {
		return false, err
	}
	p := s.h.p
	defer p.mailbox.Leave()
	if p.state.Receipts.Has(id) {
		return true, nil
	}
	p.saving(false)
	s.before = p.copyLive()
	s.staged, err = p.live.Stage()
	if err != nil {
		return false, err
	}
	s.limit = p.store.DataLimit(p.stored.Record, p.state)
	p.trade = s
	if p.snapshots.preparing {
		s.awaitLastGood(ctx)
	}
	return false, nil
}

// awaitLastGood gives up the turn until the check that is under way has ended.
// That check may hold the last good state of a value that has turned bad since.
// No other check can start during a trade.
func (s *Participant[T]) awaitLastGood(ctx context.Context) {
	p := s.h.p
	p.snapshots.checked = new(task.Future)
	checked := p.snapshots.checked
	p.mailbox.Leave()
	_, _ = checked.Wait(ctx, p.store.Runtime) // if ctx has ended, so does the trade
	p.mailbox.Enter()
	s.before.Good, s.staged.Good = p.live.Good, p.live.Good
}

func (s *Participant[T]) Encode(journal wire.Journal) (err error) {
	store := s.h.p.store
	s.image, err = store.Codec.EncodeChange(s.before, s.staged.Freeze(), s.limit, store.Runtime.Yield)
	if err != nil {
		return err
	}
	undo, err := store.Codec.Edits(s.image, s.before, s.limit, store.Runtime.Yield)
	s.journal = journal
	s.journal.Count, s.journal.Undo = s.h.p.self.Count, undo.JSON
	return err
}

func (s *Participant[T]) Write() *task.Future {
	s.h.p.mailbox.Deliver(result(func() { s.wanted = true }))
	return &s.written
}

func (s *Participant[T]) End(committed bool) *task.Future {
	p := s.h.p
	p.mailbox.Enter()
	defer p.mailbox.Leave()
	p.trade, s.committed = nil, committed
	s.decided.Resolve(nil)
	if committed {
		p.live.Commit(s.staged, s.image)
	}
	s.staged.Release()
	p.step(func() {
		p.recycle(s.before)
		if p.Phase() == ops.Releasing {
			defer p.saving(true)
		}
		started := p.writes.journaled == s || p.writes.current != nil && p.writes.current.participant == s
		if !started {
			return
		}
		sessionState := p.state
		if committed {
			sessionState = sessionState.WithReceipt(s.journal.Receipt)
		}
		p.changeState(sessionState)
		p.writes.urgent = true
	})
	return &s.cleared
}

// journalsWritten tells trades what a landed write did to their journals.
func (p *Profile[T]) journalsWritten(w *write[T]) {
	if old := p.writes.journaled; old != nil && w.image != nil {
		p.writes.journaled = nil
		old.cleared.Resolve(nil)
	}
	if w.participant != nil {
		if w.image != nil {
			p.writes.journaled = w.participant
		}
		w.participant.written.Resolve(w.refusal)
	}
}
