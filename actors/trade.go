package actors

import (
	"cmp"
	"context"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/trade"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Participant is one profile's part in one call of [Trade].
type Participant[T any] struct{ side side[T] }

// AnyParticipant is a [Participant] of any type.
type AnyParticipant interface{ anySide() anySide }

type anySide interface {
	trade.Participant
	stagedData() codec.Party
	checkUntouched() error
	watched(run func())
}

// Participant returns the handle's part in a new trade.
func (h *Handle[T]) Participant() *Participant[T] { return &Participant[T]{side[T]{h: h, p: h.p}} }

// Staged is the copy for the trade's callback to change.
func (p *Participant[T]) Staged() *T { return p.side.staged.Data }

func (p *Participant[T]) anySide() anySide { return &p.side }

// Trade runs change on the participants' staged data, and stores all of it or none.
func Trade(ctx context.Context, participants []AnyParticipant, id string, change func() error) error {
	sides := make([]trade.Participant, len(participants))
	for i, participant := range participants {
		sides[i] = participant.anySide()
	}
	return trade.Run(ctx, sides, id, func() error {
		staged := make([]codec.Party, len(participants))
		for i, participant := range participants {
			staged[i] = participant.anySide().stagedData()
		}
		var err error
		whileWatched(participants, func() {
			err = task.Guard(func() error { return codec.Run(change, nil, staged...) })
		})
		for _, participant := range participants {
			err = cmp.Or(err, participant.anySide().checkUntouched())
		}
		return err
	})
}

// whileWatched runs a trade's callback. It keeps every participant frozen, so if it stalls, they all do.
func whileWatched(participants []AnyParticipant, run func()) {
	if len(participants) == 0 {
		run()
		return
	}
	participants[0].anySide().watched(func() { whileWatched(participants[1:], run) })
}

// side is a profile's [trade.Participant]. Its methods run on the trade's task. The trade works on a
// staged copy while the live data stays frozen, so an abort has nothing to undo in memory.
type side[T any] struct {
	h *Handle[T]
	p *profile[T]

	// The trade's task sets these before it asks for the journal to be written.
	staged  *codec.Staged[T]
	before  codec.Value[T] // a copy of the live data
	limit   int
	image   *codec.Image[T] // the staged data, encoded
	journal wire.Journal

	// These need the actor's turn.
	journalWanted bool // the journal's write has yet to start
	committed     bool

	checked task.Future // no check of the data is under way
	written task.Future // the journal is stored
	decided task.Future // the trade has committed or been aborted
	cleared task.Future // a later write has removed the journal
}

func (s *side[T]) stagedData() codec.Party              { return &s.staged.Live }
func (s *side[T]) Location() (ops.Client, services.Key) { return s.p.store.Client, s.p.key }
func (s *side[T]) Session() wire.Session                { return s.p.self }

func (s *side[T]) Applied(ctx context.Context, id string) (bool, error) { return s.h.Applied(ctx, id) }

func (s *side[T]) watched(run func()) { s.p.stall.check.Run(func(func()) { run() }) }

// checkUntouched undoes and refuses a change that the callback made to the live data.
func (s *side[T]) checkUntouched() error {
	if !s.staged.MayReachLive() {
		return nil
	}
	s.p.mailbox.Enter()
	defer s.p.mailbox.Leave()
	return s.p.live.CheckUntouched(s.staged, s.before)
}

func (s *side[T]) Begin(ctx context.Context, id string) (idUsed bool, err error) {
	if err := s.h.enter(ctx); err != nil {
		return false, err
	}
	p := s.p
	defer p.mailbox.Leave()
	if p.live.state.Receipts.Has(id) {
		return true, nil
	}
	p.runOnSaving(false)
	s.before = p.copyData(false)
	s.staged, err = p.live.Stage()
	if err != nil {
		return false, err
	}
	s.limit = p.store.DataLimit(p.writer.record.Record, p.live.state)
	p.trade = s
	if p.checking() {
		s.awaitGoodValues(ctx)
	}
	return false, nil
}

// awaitGoodValues gives up the turn until the check that is under way has ended. That check may hold
// the good value for one that has turned bad since. No other can start before the journal's.
func (s *side[T]) awaitGoodValues(ctx context.Context) {
	p := s.p
	p.mailbox.Leave()
	_, _ = s.checked.Wait(ctx, p.store.Runtime) // if ctx has ended, so does the trade
	p.mailbox.Enter()
	s.before.Good, s.staged.Good = p.live.Good, p.live.Good
}

func (s *side[T]) Encode(journal wire.Journal) (err error) {
	s.p.checkWatched(func(pause func()) { err = s.encode(journal, pause) })
	return err
}

func (s *side[T]) encode(journal wire.Journal, pause func()) (err error) {
	store := s.p.store
	s.image, err = store.Codec.EncodeChange(s.before, s.staged.Freeze(), s.limit, pause)
	if err != nil {
		return err
	}
	undo, err := store.Codec.Edits(s.image, s.before, s.limit, pause)
	s.journal = journal
	s.journal.Count, s.journal.Undo = s.p.self.Count, undo.JSON
	return err
}

func (s *side[T]) Write() *task.Future {
	s.p.mailbox.Post(journalWanted[T]{s})
	return &s.written
}

// End changes the live data itself rather than by a message, because the game must see a committed
// trade in the data even if the session has ended meanwhile.
func (s *side[T]) End(committed bool) *task.Future {
	p := s.p
	p.mailbox.Enter()
	defer p.mailbox.Leave()
	p.trade, s.committed = nil, committed
	s.decided.Resolve(nil)
	if committed {
		p.live.AdoptStaged(s.staged, s.image)
	}
	s.staged.Release()
	p.mailbox.RunInTurn(tradeDecided[T]{s})
	return &s.cleared
}

// tradeDecided asks for the write that replaces a trade's journal with its outcome.
func (p *profile[T]) tradeDecided(s *side[T]) {
	p.live.recycle(s.before)
	if w := p.writer.inFlight; p.writer.journaled == s || w != nil && w.side == s {
		state := p.live.state
		if s.committed {
			state = state.WithTrade(&s.journal)
		}
		p.live.setState(state)
		p.writer.wantSave()
	}
	if p.Phase() == registry.Releasing {
		p.runOnSaving(true) // end left this out, because the trade had frozen the data
	}
}
