package actors

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/transact"
	"github.com/keepblox-go/keepblox/internal/typed"
	"github.com/keepblox-go/keepblox/wire"
)

// side is a profile's [transact.Side]. Its methods run on the trade's task. The trade works on a
// staged copy while the live data stays frozen, so an abort has nothing to undo in memory.
//
// For another server's transaction it only freezes the data, and loan.go does the rest.
type side[T any] struct {
	h         *Handle[T]
	p         *profile[T]
	view      *typed.View[T]
	journaled bool
	loan      *lending[T] // nil for a transaction on this server

	// The trade's task sets these before it asks for the write.
	staged  *codec.Staged[T]
	before  codec.Value[T] // a copy of the live data, unless it is unlikely to be needed
	limit   int
	image   *codec.Image[T] // the staged data, encoded
	data    []byte          // as in a write
	record  wire.Record     // this and state are as they were when the data was staged
	state   wire.SessionState
	effects transact.Effects
	journal wire.Journal

	// These need the actor's turn.
	tradeWriteWanted bool      // the write has yet to start
	write            *write[T] // the write that was left to the trade's transaction, if any
	committed        bool

	checked task.Future // no check of the data is under way
	written task.Future // the journal is stored, or the write is left to the trade
	decided task.Future // the trade has committed or been aborted
	cleared task.Future // a later write has removed the journal
}

func (s *side[T]) Live() codec.Party        { return &s.staged.Live }
func (s *side[T]) State() wire.SessionState { return s.state }
func (s *side[T]) Session() wire.Session    { return s.p.self }

func (s *side[T]) Applied(ctx context.Context, id string) (bool, error) { return s.h.Applied(ctx, id) }

func (s *side[T]) AwaitPush(ctx context.Context) { s.h.awaitPush(ctx) }

func (s *side[T]) CheckUntouched() error {
	if !s.staged.MayReachLive() {
		return nil
	}
	if err := s.p.mailbox.EnterWithin(context.Background()); err != nil {
		return err
	}
	defer s.p.mailbox.Leave()
	if s.p.trade != s {
		return nil // the trade has stalled and is aborted, and the game has played on
	}
	return s.p.live.CheckUntouched(s.staged, s.before)
}

var errNoHold = fmt.Errorf("%w: the profile's engine has no Hold, so it cannot trade", errs.ErrInvalid)

func (s *side[T]) Begin(ctx context.Context, ids []string) (idUsed bool, err error) {
	var checking bool
	pullErr := s.h.afterPull(ctx, true, func() { checking, idUsed, err = s.freeze(ids) })
	if pullErr != nil {
		return false, pullErr
	}
	if checking {
		err = s.awaitGoodValues(ctx)
	}
	return idUsed, err
}

// checkFreezable returns why the session cannot take part in a transaction now, or nil.
func (p *profile[T]) checkFreezable() error {
	if p.trade != nil {
		return errInTrade // a stuck callback has kept an earlier trade from ending here
	}
	if reason := p.lifecycle.endWanted.Load(); reason != nil {
		return *reason // one trade after another could keep the session from ending
	}
	if p.engine != nil && p.engine.Hold == nil {
		return errNoHold
	}
	return nil
}

// freeze stages the data, and reports whether a check of it is under way.
func (s *side[T]) freeze(ids []string) (checking, idUsed bool, err error) {
	p := s.p
	if err := p.checkFreezable(); err != nil {
		return false, false, err
	}
	if slices.ContainsFunc(ids, p.live.state.Receipts.Has) {
		return false, true, nil
	}
	p.runOnSaving(false)
	s.staged, err = p.live.Stage()
	if err != nil {
		return false, false, err
	}
	s.record, s.state = p.writer.record.Record, p.live.state
	s.view.Show(s.staged.Data, true)
	if s.journaled || s.staged.MayReachLive() {
		s.before = p.copyData(false)
	}
	s.limit = p.store.DataLimit(p.writer.record.Record, p.live.state)
	p.trade = s
	return p.checking(), false, nil
}

// awaitGoodValues waits until the check that is under way has ended. That check may hold the good value
// for one that has turned bad since. No other can start before the journal's.
func (s *side[T]) awaitGoodValues(ctx context.Context) error {
	p := s.p
	if _, err := s.checked.Wait(ctx, p.store.Runtime); err != nil {
		return err
	}
	if err := p.mailbox.EnterWithin(ctx); err != nil {
		return err
	}
	defer p.mailbox.Leave()
	s.before.Good, s.staged.Good = p.live.Good, p.live.Good
	return nil
}

func (s *side[T]) Encode(effects transact.Effects, journal wire.Journal, pause func()) (err error) {
	if err := s.view.CheckKept(); err != nil {
		return err
	}
	store := s.p.store
	s.effects, s.journal = effects, journal
	if len(effects.Parcels) > 0 {
		s.limit = min(s.limit, store.DataLimit(s.record, effects.AddTo(s.state)))
	}
	s.staged.Freeze()
	if !s.journaled && store.Backend.Traits.Edits {
		s.image, err = s.editedImage()
		if s.image != nil || err != nil {
			return cmp.Or(err, store.Codec.Valid(s.staged.Data))
		}
	}
	staged := store.Codec.Copy(s.staged.Value, codec.Value[T]{})
	s.image, err = store.Codec.EncodeChange(s.liveCopy, staged, s.limit, pause)
	if err != nil {
		return err
	}
	s.data = store.takeData(s.image, !s.journaled, pause)
	if !s.journaled {
		return nil
	}
	undo, err := store.Codec.Edits(s.image, s.before, s.limit, pause)
	s.journal.Count, s.journal.Undo = s.p.self.Count, undo.JSON
	return err
}

// editedImage returns the staged data as edits of the stored data, or nil if it must be written whole. No other
// write starts during a trade, so unless one is still in flight, the stored data stays as it is.
func (s *side[T]) editedImage() (image *codec.Image[T], err error) {
	p, c := s.p, s.p.store.Codec
	if err := p.mailbox.EnterWithin(context.Background()); err != nil {
		return nil, err
	}
	defer p.mailbox.Leave()
	stored := p.writer.image
	if p.trade != s || !p.active() || p.writer.inFlight != nil || p.checking() || !c.Comparable(stored) {
		return nil, nil
	}
	task.Callback(func() {
		value, tracked := s.staged.Track(stored, p.scores != nil)
		if !tracked {
			value = c.Copy(s.staged.Value, codec.Value[T]{})
		}
		image = c.Edited(stored, value, s.limit, editRoom(p.writer.record, stored), nil)
	})
	return image, nil
}

// liveCopy is the side's [codec.Before].
func (s *side[T]) liveCopy() (codec.Value[T], error) {
	if s.before.Data != nil {
		return s.before, nil
	}
	if err := s.p.mailbox.EnterWithin(context.Background()); err != nil {
		return codec.Value[T]{}, err
	}
	defer s.p.mailbox.Leave()
	return s.p.copyData(false), nil
}

func (s *side[T]) Unfreeze() { s.p.mailbox.Post(tradeStalled[T]{s}) }

func (s *side[T]) Write() *task.Future {
	s.p.mailbox.RunOrPost(tradeWriteWanted[T]{s})
	return &s.written
}

// End changes the live data itself rather than by a message, because the game must see a committed
// trade in the data even if the session has ended meanwhile.
func (s *side[T]) End(committed bool) *task.Future {
	p := s.p
	switch {
	case s.staged == nil: // it was never frozen
	case p.mailbox.EnterWithin(context.Background()) == nil:
		s.endAndLeave(committed)
		// If a lost key has aborted the trade, its caller must find that session ended.
		if !committed && p.mailbox.EnterWithin(context.Background()) == nil {
			p.mailbox.Leave()
		}
	default: // a callback is stuck in this profile, and the other sides must not wait for it
		p.store.Runtime.Go(func() {
			p.mailbox.Enter()
			s.endAndLeave(committed)
		})
	}
	return &s.cleared
}

func (s *side[T]) endAndLeave(committed bool) {
	p := s.p
	defer p.mailbox.Leave()
	defer s.staged.Release()
	if p.trade != s {
		return // it has been unfrozen
	}
	p.trade, s.committed = nil, committed
	s.decided.Resolve(nil)
	if committed {
		_ = p.changeForGame(func() error {
			p.live.AdoptStaged(s.staged, s.image)
			return nil
		})
	}
	p.mailbox.PostNext(tradeDecided[T]{s}) // the game's hooks may follow, and the other sides must not wait for them
}

// tradeStalled lets the profile go on without a trade that has written nothing and will be aborted. The
// trade's task may still be using the copies, so they are left to it.
func (p *profile[T]) tradeStalled(s *side[T]) {
	s.checked.Resolve(nil)
	if p.trade != s {
		return
	}
	p.trade = nil
	s.decided.Resolve(nil)
	if p.Phase() == registry.Releasing {
		p.runOnSaving(true) // end left this out, because the trade had frozen the data
	}
}

// tradeDecided ends the side's write, or asks for the one that replaces its journal with the outcome.
func (p *profile[T]) tradeDecided(s *side[T]) {
	p.recycle(s.before)
	changesBefore := p.live.changes
	w := p.writer.inFlight
	journaled := p.writer.journaled == s || w != nil && w.side == s
	if s.committed {
		p.live.setState(s.effects.AddTo(p.live.state))
	} else if journaled {
		p.live.setState(p.live.state)
	}
	// A save shows at once whether OnSaving overwrites the trade, and writes nothing if the hook changes nothing.
	if journaled || p.hooks.protected != nil {
		p.writer.wantSave()
	}
	if p.Phase() == registry.Releasing {
		p.runOnSaving(true) // end left this out, because the trade had frozen the data
	}
	if s.write != nil {
		p.endTradeWrite(s, changesBefore)
	}
}
