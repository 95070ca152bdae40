// Package trade changes several open profiles together, and guarantees that all sides keep the trade or none does.
//
// Where the back end has transactions, a trade is one commit of all its keys, and takes one round trip.
//
// Roblox writes one key at a time, so there it takes three. It creates a trade record, which says "open". Each
// profile then stores its new data with a journal, which names the record and says how to undo the change. Last,
// the record is changed to "done", and that one write commits the trade. This relies on whoever takes a key
// with a journal to call [Decide] first, and to undo the change unless the trade committed.
package trade

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// maxParties is the most profiles that one trade may have.
const maxParties = 256

// Participant is one profile in a trade, whatever the type of its data.
type Participant interface {
	Location() (ops.Client, services.Key)
	Session() wire.Session
	// Applied reports whether an id is stored in the profile.
	Applied(ctx context.Context, id string) (bool, error)
	// Begin freezes the profile and stages a copy of its data. If another call has used the id
	// meanwhile, it reports that instead.
	Begin(ctx context.Context, id string) (idUsed bool, err error)
	// Encode checks and encodes the staged data, and completes the journal.
	Encode(journal wire.Journal, pause func()) error
	// Unfreeze lets the profile go on at once, before anything is written. Any task may call it, and End still follows.
	Unfreeze()
	// Write stores the staged data with its journal. For a transaction it only begins the write.
	Write() *task.Future
	// Begun returns that write, once Write's future is resolved.
	Begun() Write
	// End lets the profile go on. The future is resolved when its journal is gone from its record.
	End(committed bool) *task.Future
}

// Run calls change, which works on the staged copies, and stores all of them or none. The id, if
// any, takes effect once on each participant's key.
func Run(ctx context.Context, parties []Participant, id string, change func() error) error {
	t, err := newCoordinator(parties)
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
	if repeated, err := t.stage(ctx, id, change); repeated || err != nil {
		return err
	}
	if err := t.prepare(t.NewOp(ctx, ops.PrioritySave)); err != nil {
		// Only this task could commit the trade, so whatever is still in flight will be undone.
		return fmt.Errorf("aborted: %w", err)
	}
	// The profiles stay frozen until the outcome is known, so the commit must outlive the caller.
	committing = true
	decided := new(task.Future)
	t.Background(func() {
		// To give up on a refused read would leave the outcome unknown, which ends the sessions.
		op := t.NewOp(t.Life, ops.PrioritySave).RetryingRefusals()
		err := t.commit(op.Reporting("trade", t.keys[0]))
		t.end(err == nil)
		decided.Resolve(err)
	})
	resolved, err := decided.Wait(ctx, t.Runtime)
	if !resolved {
		return fmt.Errorf("%w while committing; %w", err, errs.ErrUnknownOutcome)
	}
	return err
}

// coordinator is the state of one trade.
type coordinator struct {
	ops.Client
	parties []Participant
	keys    []services.Key // of the parties, in the same order
	key     services.Key   // of the trade record

	unlocks []func()
	begun   int              // how many of the parties may be frozen
	created bool             // the trade record may exist
	version services.Version // of the trade record, once it is known to exist
}

func newCoordinator(parties []Participant) (*coordinator, error) {
	if len(parties) < 2 || len(parties) > maxParties {
		return nil, fmt.Errorf("%w: a trade takes 2 to %d profiles, not %d", errs.ErrInvalid, maxParties, len(parties))
	}
	// All trades lock their parties in one order, so overlapping ones cannot deadlock.
	t := &coordinator{parties: slices.SortedFunc(slices.Values(parties), func(a, b Participant) int {
		_, keyA := a.Location()
		_, keyB := b.Location()
		return cmp.Or(cmp.Compare(keyA.Store, keyB.Store), cmp.Compare(keyA.Name, keyB.Name))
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

// stage freezes the parties, runs the callback and encodes its results. It writes nothing.
func (t *coordinator) stage(ctx context.Context, id string, change func() error) (repeated bool, err error) {
	for _, key := range t.keys {
		unlock, err := t.Traders.Lock(ctx, t.Runtime, key)
		if err != nil {
			return false, fmt.Errorf("%w while waiting for another trade of %s", err, key)
		}
		t.unlocks = append(t.unlocks, sync.OnceFunc(unlock))
	}
	journal := wire.Journal{ID: t.key.Name, Store: t.keys[0].Store, Receipt: id}
	if id != "" {
		journal.Among = t.record(wire.TradeOpen).AmongID(id)
	}
	repeated, err = t.isRepeat(ctx, journal)
	if repeated || err != nil {
		return repeated, err
	}
	for i, party := range t.parties {
		t.begun++
		err := t.unlessStalled(func() error {
			idUsed, err := party.Begin(ctx, id)
			if idUsed {
				return fmt.Errorf("%w: another call has just used the id; try again", errs.ErrBusy)
			}
			return err
		})
		if err != nil {
			return false, fmt.Errorf("%s: %w", t.keys[i], err)
		}
	}
	if err := t.watched(t.keys[0], func(func()) error { return task.Guard(change) }); err != nil {
		return false, err
	}
	for i, party := range t.parties {
		if err := t.watched(t.keys[i], func(pause func()) error { return party.Encode(journal, pause) }); err != nil {
			return false, fmt.Errorf("%s: %w", t.keys[i], err)
		}
	}
	return false, nil
}

// isRepeat reports whether these parties have had the trade. If only some of them have had its id, to
// go on would pay those again, and to return nil would pass the others over. So that is an error.
func (t *coordinator) isRepeat(ctx context.Context, journal wire.Journal) (bool, error) {
	if journal.Receipt == "" {
		return false, nil
	}
	ids, n := [...]string{journal.Among, journal.Receipt}, len(t.parties)
	used := make([]bool, len(ids)*n)
	err := task.Each(t.Runtime, len(used), ops.FanOut, func(i int) (err error) {
		used[i], err = t.parties[i%n].Applied(ctx, ids[i/n])
		return err
	})
	switch first := slices.Index(used, true); {
	case first >= 0 && first < n:
		return true, nil
	case err != nil || first < 0:
		return false, err
	default:
		return false, fmt.Errorf("%w: the id has taken effect on %s, but not in a trade among these same profiles; "+
			"repeat the first call as it was, or give this trade an id of its own", errs.ErrInvalid, t.keys[first-n])
	}
}

func (t *coordinator) record(state wire.TradeState) wire.Trade {
	record := wire.Trade{State: state, At: t.Unix()}
	for _, key := range t.keys {
		record.Parties = append(record.Parties, wire.Address{Store: key.Store, Key: key.Name})
	}
	return record
}

// prepare has each party store its journal, or begin its part of the transaction.
func (t *coordinator) prepare(op *ops.Op) error {
	if !t.Backend.HasPutAll() {
		if err := t.createRecord(op); err != nil {
			return err
		}
	}
	written := make([]*task.Future, len(t.parties))
	for i, party := range t.parties {
		written[i] = party.Write()
	}
	for i, write := range written {
		if _, err := write.Wait(op.Context(), t.Runtime); err != nil {
			return fmt.Errorf("%s: %w", t.keys[i], err)
		}
	}
	return nil
}

var errAborted = fmt.Errorf("aborted: %w", errs.ErrLost)

// commit makes the one write that decides the trade.
func (t *coordinator) commit(op *ops.Op) error {
	if !t.Backend.HasPutAll() {
		return t.commitByRecord(op)
	}
	return t.commitTogether(op)
}

// abandon ends the parties' sessions after a commit whose outcome is unknown. They cannot tell which data is
// theirs, so none may write again. The next load finds the outcome in the record or by its journal.
func (t *coordinator) abandon(err error) error {
	t.begun, t.created = 0, false
	for i, party := range t.parties {
		if session := t.Sessions.FindByID(t.keys[i], party.Session().ID); session != nil {
			session.Abandon(errs.ErrLost)
		}
	}
	return fmt.Errorf("%w; %w", err, errs.ErrUnknownOutcome)
}

// end lets the parties go on, and deletes the trade record once no journal needs it.
func (t *coordinator) end(committed bool) {
	cleared := make([]*task.Future, t.begun)
	for i, party := range t.parties[:t.begun] {
		cleared[i] = party.End(committed)
	}
	for _, unlock := range t.unlocks {
		unlock()
	}
	if !t.created {
		return
	}
	t.Background(func() {
		journalsGone := committed
		for _, journal := range cleared {
			if committed {
				_, err := journal.Wait(t.Life, t.Runtime)
				journalsGone = journalsGone && err == nil
			}
		}
		t.GoOp(func(op *ops.Op) { _ = clean(op, t.key, journalsGone) }) // a record left behind does no harm
	})
}
