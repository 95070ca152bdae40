package transact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/trade"
	"github.com/keepblox-go/keepblox/wire"
)

// attempt is one run of the callback, and the commit of its results. Once a commit with sessions has begun, it
// belongs to that commit's task.
type attempt struct {
	*transaction
	parts  []*part // by key
	sides  []*part // those that are open here
	others []*part // the rest

	unlocks []func()
	// listsOnly says that the change has taken effect under one of the ids, so that only the others are left to store.
	listsOnly bool
	record    *trade.Record // nil unless the sides store journals
	// recordMayExist is set while there is a record to remove.
	recordMayExist bool
	// abandoned is set if the sides can never learn the outcome.
	abandoned bool
	ended     bool
}

// part is a member in one attempt. It has either a side or a stored record.
type part struct {
	*member
	side   Side
	begun  bool // the side may be frozen
	stored *stored
	listed bool // the attempt keeps the key in the server's beats
}

func (p *part) staged() Staged {
	if p.side != nil {
		return p.side
	}
	return p.stored.copy
}

// attempt returns errStale if another should follow.
func (t *transaction) attempt() error {
	a := &attempt{transaction: t}
	var err error
	committing := false
	defer func() { // deferred, because the game's code may end this goroutine
		if !committing {
			a.end(false)
		}
		if !errors.Is(err, errStale) {
			a.awaitPlayers()
		}
	}()
	err = a.prepare()
	if errors.Is(err, errRepeat) {
		return nil
	}
	if err != nil {
		return err
	}
	committing = true
	err = a.commit()
	return err
}

// prepare does all that comes before the commit. After an error the attempt can never land.
func (a *attempt) prepare() error {
	steps := [...]func() error{
		a.findSessions,
		a.readOthers,
		a.findStoredRepeat,
		a.openOthers,
		a.lockSessions,
		a.borrowAll,
		a.checkIDs,
		a.freezeSides,
		a.runCallback,
		a.encodeAll,
		a.listSenders,
		a.beginWrites,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) findSessions() (err error) {
	if len(a.members) > 1 && !a.op.Backend.HasPutAll() {
		a.record = trade.NewRecord(a.op.Client, a.keys())
	}
	for _, m := range a.members {
		p := &part{member: m}
		p.side, err = m.Side(a.op.Context(), a.record != nil)
		if err == nil && p.side == nil && a.record != nil {
			err = fmt.Errorf("%w: this back end writes one key at a time, so several parties must all be "+
				"profiles that are open on this server; load them, or use a transfer", errors.ErrUnsupported)
		}
		if err != nil {
			return a.about(m, err)
		}
		a.parts = append(a.parts, p)
		if p.side != nil {
			a.sides = append(a.sides, p)
		} else {
			p.stored = &stored{member: m, op: m.client.NewOp(a.op.Context(), ops.PriorityCaller)}
			a.others = append(a.others, p)
		}
	}
	return nil
}

// eachOther runs a step for all keys that are not open here, several at a time.
func (a *attempt) eachOther(step func(*stored) error) error {
	return task.Each(a.op.Runtime, len(a.others), ops.FanOut, func(i int) error {
		return a.about(a.others[i].member, step(a.others[i].stored))
	})
}

// readOthers reads the keys that are not open here, once it is this transaction's turn with them.
func (a *attempt) readOthers() error {
	op := a.op
	for _, p := range a.others {
		unlock, err := op.Readers.LockOrPass(op.Context(), op.Runtime, p.key, op.Config.CallTimeout)
		if err != nil {
			return fmt.Errorf("%w while waiting for another transaction of %s", err, p.key)
		}
		a.unlocks = append(a.unlocks, sync.OnceFunc(unlock))
	}
	if err := a.eachOther((*stored).read); err != nil {
		return err
	}
	mustReserve := a.retries > eagerRetries && op.Backend.HasPutAll()
	for _, p := range a.others {
		if err := p.stored.passReservation(mustReserve); err != nil {
			return a.about(p.member, err)
		}
	}
	return nil
}

// openOthers decodes the records that no live session holds.
func (a *attempt) openOthers() error {
	for _, p := range a.others {
		err := p.stored.classify(a.Kind == Edit)
		if err == nil && p.stored.loan == nil {
			err = a.open(p.stored)
		}
		if err != nil {
			return a.about(p.member, err)
		}
	}
	return nil
}

func (a *attempt) open(s *stored) (err error) {
	how := Opening{Lent: s.loan != nil, IsEdit: a.Kind == Edit, Mail: s.lastLetter, IDs: a.IDs}
	s.copy, err = s.Open(s.op, s.record(), how)
	return err
}

// lockSessions takes the lock of each session, here or elsewhere. Play goes on meanwhile.
func (a *attempt) lockSessions() error {
	isFree := func(p *part) bool { return p.side == nil && p.stored.loan == nil }
	held := slices.DeleteFunc(slices.Clone(a.parts), isFree)
	for i, p := range held {
		if p.side != nil {
			unlock, err := a.op.Traders.Lock(a.op.Context(), a.op.Runtime, p.key)
			if err != nil {
				return fmt.Errorf("%w while waiting for another trade of %s", err, p.key)
			}
			a.unlocks = append(a.unlocks, sync.OnceFunc(unlock))
			continue
		}
		// A request for the loan takes the lock too. That spares a round trip, if no other wait can follow it.
		if onlyLoanAndLast := i == len(a.sides) && i == len(held)-1; onlyLoanAndLast {
			break
		}
		if err := p.stored.await(wire.WantLock, len(a.parts) > 1); err != nil {
			return a.about(p.member, err)
		}
	}
	return nil
}

// borrowAll has the sessions elsewhere lend their keys, and decodes what is not decoded yet.
func (a *attempt) borrowAll() error {
	for _, p := range a.others {
		if p.stored.loan != nil {
			p.stored.loan.Ask(wire.WantLoan)
		}
	}
	err := a.eachOther(func(s *stored) error { return s.await(wire.WantLoan, len(a.parts) > 1) })
	for _, p := range a.others {
		if err == nil && p.stored.copy == nil {
			err = a.about(p.member, a.unlessStalled(func() error { return a.open(p.stored) }))
		}
	}
	return err
}

func (a *attempt) freezeSides() error {
	for _, p := range a.sides {
		p.begun = true
		err := a.unlessStalled(func() error {
			idUsed, err := p.side.Begin(a.op.Context(), a.IDs)
			if idUsed {
				return fmt.Errorf("%w: another call has just used the id; try again", errs.ErrBusy)
			}
			return err
		})
		if err != nil {
			return a.about(p.member, err)
		}
	}
	return nil
}

func (a *attempt) runCallback() error {
	live := make([]codec.Party, len(a.parts))
	for i, p := range a.parts {
		live[i] = p.staged().Live()
		p.Outbox().Empty()
	}
	if a.listsOnly {
		return nil
	}
	err := a.watched(a.parts[0].key, func(func()) error {
		err := task.Guard(func() error { return codec.Run(a.Change, a.parcels, live...) })
		for _, p := range a.sides {
			err = cmp.Or(err, p.side.CheckUntouched())
		}
		return err
	})
	if err != nil {
		return a.refusal(err)
	}
	return a.checkOutboxes()
}

func (a *attempt) parcels() (all []wire.Parcel) {
	for _, p := range a.parts {
		all = append(all, p.Outbox().Parcels()...)
	}
	return all
}

func (a *attempt) checkOutboxes() error {
	for _, p := range a.parts {
		err := p.Outbox().Check(p.staged().State().Outbox)
		if errors.Is(err, mail.ErrUnknownStore) {
			a.letGo()
			err = cmp.Or(p.Outbox().FindStores(a.op), errStale)
		}
		if errors.Is(err, mail.ErrNoRoom) && p.stored != nil && p.stored.hasAnswered() {
			return &mailFirst{p.member}
		}
		if err != nil {
			return a.about(p.member, err)
		}
	}
	if a.record != nil && len(a.parcels()) > 0 {
		return fmt.Errorf("%w: this back end writes one key at a time, so a transaction with several parties "+
			"cannot send mail; use a transfer", errors.ErrUnsupported)
	}
	return nil
}

// refusal returns an error that rests on the parties' data, if they ever had that data at one moment. The keys
// without a session were read before the others were held, so they are read again.
func (a *attempt) refusal(err error) error {
	if len(a.parts) == 1 || errors.Is(err, errStalled) {
		return err
	}
	a.letGo()
	return cmp.Or(a.eachOther((*stored).checkCurrent), err)
}

func (a *attempt) encodeAll() error {
	var journal wire.Journal
	effects := Effects{IDs: a.IDs}
	if len(a.parts) > 1 {
		effects.IDs, effects.Exchange = slices.Concat(a.IDs, a.proof), task.NewID(a.op.Runtime)
	}
	if a.record != nil {
		journal = a.record.Journal()
		journal.Receipt, journal.Among = cmp.Or(a.IDs...), cmp.Or(a.proof...)
		effects.Exchange = journal.ID
	}
	for _, p := range a.parts {
		effects.Parcels = p.Outbox().Parcels()
		err := a.watched(p.key, func(pause func()) error {
			if p.side != nil {
				return p.side.Encode(effects, journal, pause)
			}
			return p.stored.encode(effects)
		})
		if err != nil {
			return a.refusal(a.about(p.member, err))
		}
	}
	return a.eachOther((*stored).trimIDs)
}

// listSenders puts the keys that get parcels in this server's beats, so that a rescuer would deliver them.
func (a *attempt) listSenders() error {
	for _, p := range a.parts {
		switch s := p.stored; {
		case len(p.Outbox().Parcels()) > 0:
			if err := a.list(p); err != nil {
				return a.about(p.member, err)
			}
		case s != nil && s.next.SessionState().SendsMoreThan(s.found.SessionState()):
			mail.ListBriefly(a.op.Context(), p.client, p.key)
			p.listed = true
		}
	}
	return nil
}

func (a *attempt) list(p *part) error {
	ctx := a.op.Context()
	if len(a.parts) > 1 { // other players are frozen meanwhile
		var cancel context.CancelFunc
		ctx, cancel = task.Within(ctx, a.op.Runtime, maxStep)
		defer cancel()
	}
	err := mail.AwaitListing(ctx, p.client, p.key)
	p.listed = err == nil
	return err
}

// beginWrites has each side store its journal, or begin its part of the commit.
func (a *attempt) beginWrites() error {
	if a.record != nil {
		a.recordMayExist = true
		if err := a.record.Create(a.op.NewOp(a.op.Context(), ops.PrioritySave)); err != nil {
			return fmt.Errorf("aborted: %w", err)
		}
	}
	written := make([]*task.Future, len(a.sides))
	for i, p := range a.sides {
		written[i] = p.side.Write()
	}
	for i, write := range written {
		// Only this task could commit, so after an error whatever is still in flight will be undone.
		if _, err := write.Wait(a.op.Context(), a.op.Runtime); err != nil {
			return fmt.Errorf("aborted: %w", a.about(a.sides[i].member, err))
		}
	}
	return nil
}
