package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// maxParties is the most profiles that one trade may have.
const maxParties = 256

// Participant is one profile in a trade, whatever its type.
type Participant interface {
	Location() (Client, services.Key)
	// Applied reports whether an id is stored in the profile.
	Applied(ctx context.Context, id string) (bool, error)
	// Begin freezes the profile and stages a copy of its data, unless it has just taken the id.
	Begin(ctx context.Context, id string) (taken bool, err error)
	// Encode checks and encodes the staged data.
	Encode(journal wire.Journal) error
	// Write stores the staged data with its journal.
	Write() *task.Future
	// End thaws the profile. The future is resolved when its journal is gone.
	End(committed bool) *task.Future
	Session() wire.Session
}

// Trade runs change on staged copies and stores all of them or none, in three
// round trips: the trade record, the journals, the commit.
func Trade(ctx context.Context, parties []Participant, id string, change func() error) error {
	t, err := newTrade(parties)
	if err != nil {
		return err
	}
	if err := task.Outside(); err != nil {
		return err
	}
	ctx, cancel := task.Within(ctx, t.Runtime, t.WriteTimeout())
	defer cancel()
	committing := false
	defer func() {
		if !committing {
			t.end(false)
		}
	}()
	if repeated, err := t.stage(ctx, parties[0], id, change); repeated || err != nil {
		return err
	}
	if err := t.prepare(t.NewOp(ctx, PrioritySave)); err != nil {
		// Only this task could commit it, so whatever is still in flight will be undone.
		return fmt.Errorf("aborted: %w", err)
	}
	committing = true
	decided := new(task.Future)
	t.Background(func() {
		err := t.commit(t.NewOp(t.Life, PrioritySave).Reporting("trade", t.keys[0]))
		t.end(err == nil)
		decided.Resolve(err)
	})
	resolved, err := decided.Wait(ctx, t.Runtime)
	if !resolved {
		return fmt.Errorf("%w while committing; %w", err, errs.ErrUnknownOutcome)
	}
	return err
}

type trade struct {
	Client
	parties []Participant
	keys    []services.Key
	key     services.Key

	reserved []func()
	begun    int
	created  bool
	version  services.Version
}

func newTrade(parties []Participant) (*trade, error) {
	if len(parties) < 2 || len(parties) > maxParties {
		return nil, fmt.Errorf("%w: a trade takes 2 to %d profiles, not %d", errs.ErrInvalid, maxParties, len(parties))
	}
	// One order for all trades, so that overlapping ones cannot deadlock.
	t := &trade{parties: slices.SortedFunc(slices.Values(parties), func(a, b Participant) int {
		_, ka := a.Location()
		_, kb := b.Location()
		return cmp.Or(cmp.Compare(ka.Store, kb.Store), cmp.Compare(ka.Name, kb.Name))
	})}
	t.Client, _ = t.parties[0].Location()
	for _, party := range t.parties {
		client, key := party.Location()
		if client.Env != t.Env {
			return nil, fmt.Errorf("%w: %s is open on another server; use a transfer", errs.ErrInvalid, key)
		}
		if slices.Contains(t.keys, key) {
			return nil, fmt.Errorf("%w: %s cannot trade with itself", errs.ErrInvalid, key)
		}
		t.keys = append(t.keys, key)
	}
	t.key = t.Beside(t.keys[0].Store, names.TradesSuffix, names.TradePrefix(t.Server)+task.NewID(t.Runtime))
	return t, nil
}

func (t *trade) stage(ctx context.Context, caller Participant, id string, change func() error) (repeated bool, err error) {
	for _, key := range t.keys {
		done, err := t.traders.Lock(ctx, t.Runtime, key)
		if err != nil {
			return false, fmt.Errorf("%w while waiting for another trade of %s", err, key)
		}
		t.reserved = append(t.reserved, done)
	}
	ids := slices.Repeat([]string{wire.Trade{Parties: t.addresses()}.PartnerID(id)}, len(t.parties))
	repeated, err = t.repeats(ctx, caller, id, ids[0])
	if repeated || err != nil {
		return repeated, err
	}
	ids[slices.Index(t.parties, caller)] = id
	for i, party := range t.parties {
		if taken, err := party.Begin(ctx, ids[i]); taken {
			return false, fmt.Errorf("%w: another call of %s has just used the id; try again", errs.ErrBusy, t.keys[i])
		} else if err != nil {
			return false, fmt.Errorf("%s: %w", t.keys[i], err)
		}
		t.begun++
	}
	if err := task.Guard(change); err != nil {
		return false, err
	}
	for i, party := range t.parties {
		if err := party.Encode(wire.Journal{ID: t.key.Name, Store: t.keys[0].Store, Receipt: ids[i]}); err != nil {
			return false, fmt.Errorf("%s: %w", t.keys[i], err)
		}
	}
	return false, nil
}

// repeats reports whether the caller's side has the trade under one of its ids.
func (t *trade) repeats(ctx context.Context, caller Participant, ids ...string) (bool, error) {
	if ids[0] == "" {
		return false, nil
	}
	known := make([]bool, len(ids))
	err := task.Each(t.Runtime, len(ids), FanOut, func(i int) (err error) {
		known[i], err = caller.Applied(ctx, ids[i])
		return err
	})
	if slices.Contains(known, true) {
		return true, nil
	}
	return false, err
}

func (t *trade) addresses() (parties []wire.Address) {
	for _, key := range t.keys {
		parties = append(parties, wire.Address{Store: key.Store, Key: key.Name})
	}
	return parties
}

func (t *trade) record(state wire.TradeState) services.Write {
	record := wire.Trade{State: state, At: t.Unix(), Parties: t.addresses()}
	return services.Write{Key: t.key, If: t.version, Value: record.Encode(), Cause: "trade"}
}

// prepare creates the record before any journal names it. A journal whose
// record is missing can then only mean an abort.
func (t *trade) prepare(op *Op) (err error) {
	t.created = true
	for t.version == "" {
		t.version, err = op.putValue(t.record(wire.TradeOpen))
		if errors.Is(err, services.ErrConflict) {
			var entry services.Entry // an earlier try landed
			entry, err = op.Get(t.key)
			t.version = entry.Version
		}
		err = op.again(err)
		if err != nil && !errors.Is(err, errAgain) {
			return err
		}
	}
	written := make([]*task.Future, len(t.parties))
	for i, party := range t.parties {
		written[i] = party.Write()
	}
	for i, outcome := range written {
		if _, err := outcome.Wait(op.ctx, t.Runtime); err != nil {
			return fmt.Errorf("%s: %w", t.keys[i], err)
		}
	}
	return nil
}

var errTakenInTrade = fmt.Errorf("aborted: %w", errs.ErrLost)

func (t *trade) commit(op *Op) error {
	doubt := false
	for {
		_, err := op.putValue(t.record(wire.TradeDone))
		doubt = doubt || MayLand(err)
		switch {
		case err == nil:
			return nil
		case Answered(err) && !doubt:
			return errTakenInTrade
		case Answered(err):
			err = t.learn(op)
		default:
			err = op.Backoff(err)
			if err == nil {
				continue
			}
		}
		if err != nil && !errors.Is(err, errTakenInTrade) {
			// Nothing may be written over the journals: they decide, at the next load.
			t.begun, t.created = 0, false
			t.abandon()
			return fmt.Errorf("%w; %w", err, errs.ErrUnknownOutcome)
		}
		return err
	}
}

// learn finds out what became of a commit whose answer was lost.
func (t *trade) learn(op *Op) error {
	if stands, err := op.tradeStands(t.key, true); stands || err != nil {
		return err
	}
	// A committed record outlives every journal, and a session that we still hold has its journal.
	for i, party := range t.parties {
		found, err := op.Read(t.keys[i])
		if err != nil && !errors.Is(err, errs.ErrForeign) {
			return err
		}
		if found.HeldBy(party.Session()) {
			return errTakenInTrade
		}
	}
	return errs.ErrLost
}

func (t *trade) abandon() {
	for i, party := range t.parties {
		if existing := t.Sessions.Find(t.keys[i]); existing != nil && existing.ID() == party.Session().ID {
			existing.Post(Abandon{Reason: errs.ErrLost})
		}
	}
}

func (t *trade) end(committed bool) {
	cleared := make([]*task.Future, t.begun)
	for i, party := range t.parties[:t.begun] {
		cleared[i] = party.End(committed)
	}
	for _, done := range t.reserved {
		done()
	}
	if !t.created {
		return
	}
	t.Background(func() {
		allClear := committed
		for _, outcome := range cleared {
			if committed {
				_, err := outcome.Wait(t.Life, t.Runtime)
				allClear = allClear && err == nil
			}
		}
		t.GoOp(func(op *Op) { _ = op.tidy(t.key, allClear) }) // a record left behind is only litter
	})
}
