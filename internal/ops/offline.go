package ops

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// OfflineUpdate is a change to a profile that nobody is playing.
type OfflineUpdate struct {
	Cause string
	ID    string // as listed among the receipts; makes a repeat harmless
	// Change gets the record with all unsaved play in it. It may run several times.
	Change func(wire.Record) (wire.Record, error)

	// If set, leave a profile alone unless this server holds it. Any other key is
	// rewritten as it is, which fences a write that the server left in flight.
	only *Suspect
}

var (
	// ErrOpenHere means that a session on this server holds the key.
	ErrOpenHere = fmt.Errorf("%w: this server has it open through another Store", errs.ErrInUse)
	// ErrNotNeeded is how a decision says that there is nothing to write.
	ErrNotNeeded = errors.New("nothing to do")
)

// UpdateOffline claims, changes and releases a key in one write. It takes the key from
// a holder only if that can kick no live player, and else returns ErrInUse.
func (op *Op) UpdateOffline(key services.Key, a OfflineUpdate) (wire.Record, error) {
	var w failureDetector
	var recovered recovery
	record, err := op.WriteOnce(IdempotentWrite{
		Key: key, Cause: a.Cause, Keep: true, IDKind: wire.ReceiptIDs, ID: a.ID, Repeatable: a.only != nil,
		Decide: func(found Found) (next wire.Record, err error) {
			if holder, _ := found.Holder(); a.only != nil && holder.Server != a.only.Server && found.Exists() && !found.Document() {
				// A rescuer goes on to deliver this record's mail and to discard the dead server's snapshots.
				return next, cmp.Or(op.confirm(key, found.Version), ErrNotNeeded)
			}
			err = op.vacant(key, found, &w, a.only)
			if err != nil {
				return next, err
			}
			recovered, err = op.seize(key, found, &w)
			if err != nil {
				return next, err
			}
			// The id may be in the play that was just recovered, which must then be stored as it is.
			next = recovered.Record
			if !next.SessionState().Receipts.Has(a.ID) {
				next, err = a.Change(next)
				if err != nil {
					return next, err
				}
			}
			next = next.WithReceipts(next.SessionState().Receipts.With(a.ID))
			if found.Document() || !next.Exists() {
				return next, nil // there is no session to fence
			}
			return next.Taken(op.Server, task.NewID(op.Runtime), false, op.Unix()).Freed(), nil
		},
	})
	if err == nil {
		op.landed(recovered)
		if a.only == nil {
			op.FlushSoon(key, record.Meta.Own.Outbox)
		}
	}
	return record, err
}

func (op *Op) vacant(key services.Key, found Found, w *failureDetector, suspect *Suspect) error {
	holder, held := found.Holder()
	switch {
	case !held || op.abandoned(key, found.Record):
		return nil
	case holder.Server == op.Server:
		return ErrOpenHere
	}
	if w.see(op, found) && suspect != nil {
		w.beatKnown, w.seq, w.seqAt = true, suspect.Seq, suspect.Since
	}
	verdict, wait := w.judge(op, key, found, true, 0)
	switch {
	case verdict == liveness.Alive || suspect != nil && !w.beatKnown: // a rescue can wait for the snapshot
		return inUse(found.Record)
	case verdict == liveness.Dead:
		return nil
	}
	if err := task.Sleep(op.ctx, op.Runtime, op.Runtime.NewWaiter(), min(wait, max(time.Second, w.interval))); err != nil {
		return fmt.Errorf("%w: %w", err, inUse(found.Record))
	}
	return errAgain
}
