package errand

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Amendment is a change to a profile that nobody is playing.
type Amendment struct {
	Cause string
	ID    string // as listed among the receipts; makes a repeat harmless
	// Change gets the record with all unsaved play in it. It may run several times.
	Change func(wire.Record) (wire.Record, error)

	// If set, leave a profile alone unless this server holds it. Any other key is
	// rewritten as it is, which fences a write that the server left in flight.
	only *Vigil
}

var (
	// ErrOpenHere means that a session on this server holds the key.
	ErrOpenHere = fmt.Errorf("%w: this server has it open through another Store", wire.ErrInUse)
	// ErrNotNeeded is how a decision says that there is nothing to write.
	ErrNotNeeded = errors.New("nothing to do")
)

// Amend claims, changes and releases a key in one write. It takes the key from
// a holder only if that can kick no live player, and else returns ErrInUse.
func (e *Errand) Amend(key services.Key, a Amendment) (wire.Record, error) {
	var w watch
	var recovered recovery
	record, err := e.WriteOnce(Once{
		Key: key, Cause: a.Cause, Keep: true, Shelf: wire.ReceiptShelf, ID: a.ID, Repeatable: a.only != nil,
		Decide: func(found Found) (next wire.Record, err error) {
			if holder, _ := found.Holder(); a.only != nil && holder.Server != a.only.Server && found.Exists() && !found.Document() {
				// A rescuer goes on to deliver this record's mail and to discard the dead server's snapshots.
				return next, cmp.Or(e.confirm(key, found.Version), ErrNotNeeded)
			}
			if err = e.vacant(key, found, &w, a.only); err != nil {
				return next, err
			}
			if recovered, err = e.seize(key, found, &w); err != nil {
				return next, err
			}
			// The id may be in the play that was just recovered, which must then be stored as it is.
			if next = recovered.Record; !next.Books().Receipts.Has(a.ID) {
				if next, err = a.Change(next); err != nil {
					return next, err
				}
			}
			next = next.WithReceipts(next.Books().Receipts.With(a.ID))
			if found.Document() || !next.Exists() {
				return next, nil // there is no session to fence
			}
			return next.Taken(e.Server, task.NewID(e.Runtime), false, e.Unix()).Freed(), nil
		},
	})
	if err == nil {
		e.landed(recovered)
		if a.only == nil {
			e.FlushSoon(key, record.Meta.Own.Outbox)
		}
	}
	return record, err
}

func (e *Errand) vacant(key services.Key, found Found, w *watch, vigil *Vigil) error {
	holder, held := found.Holder()
	switch {
	case !held || e.abandoned(key, found.Record):
		return nil
	case holder.Server == e.Server:
		return ErrOpenHere
	}
	if w.see(e, found) && vigil != nil {
		w.beatKnown, w.seq, w.seqAt = true, vigil.Seq, vigil.Since
	}
	verdict, wait := w.judge(e, key, found, true, 0)
	switch {
	case verdict == wire.Alive || vigil != nil && !w.beatKnown: // a rescue can wait for the snapshot
		return inUse(found.Record)
	case verdict == wire.Dead:
		return nil
	}
	if err := task.Sleep(e.ctx, e.Runtime, e.Runtime.NewWaiter(), min(wait, max(time.Second, w.interval))); err != nil {
		return fmt.Errorf("%w: %w", err, inUse(found.Record))
	}
	return errAgain
}
