package ops

import (
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// IdempotentWrite is a write by someone who holds no lock. It takes effect at most once,
// however often its answer is lost.
type IdempotentWrite struct {
	Key   services.Key
	Cause string
	Keep  bool // keep the replaced version in the history
	// If ID is already among the ids of this kind, the write has been made before.
	IDKind wire.IDKind
	ID     string
	// Repeatable writes need no mark to tell whether they landed.
	Repeatable bool
	// Decide gives the next record. It may run several times.
	Decide func(Found) (wire.Record, error)
}

// doubt is a write whose answer was lost.
type doubt struct {
	on     Found
	number int64
	fenced bool // it can no longer land, and is durable if it has
}

// WriteOnce returns a record that shows the write.
func (op *Op) WriteOnce(o IdempotentWrite) (wire.Record, error) {
	// Writers on one server would only conflict with each other.
	done, err := op.writers.Lock(op.ctx, op.Runtime, o.Key)
	if err != nil {
		return wire.Record{}, err
	}
	defer done()
	w := onceWriter{Op: op, IdempotentWrite: o, token: task.NewID(op.Runtime)[24:]}
	for {
		record, err := w.step()
		switch {
		case errors.Is(err, errAgain):
		case err != nil && w.doubt != nil:
			return record, fmt.Errorf("%w; %w", err, errs.ErrUnknownOutcome)
		case err != nil && op.ctx.Err() != nil && op.obstacle != nil:
			return record, fmt.Errorf("%w: %w", err, op.obstacle)
		default:
			return record, err
		}
	}
}

type onceWriter struct {
	*Op
	IdempotentWrite
	token     string
	doubt     *doubt
	conflicts int
	overtaken bool // another write came between a read and its confirmation
}

func (w *onceWriter) step() (wire.Record, error) {
	found, err := w.Read(w.Key)
	if err != nil {
		return wire.Record{}, err
	}
	landed, err := w.landedEarlier(found)
	if landed || err != nil {
		return found.Record, err
	}
	known, err := w.HasID(w.Key, w.IDKind, found.IDs(w.IDKind), w.ID)
	if err != nil {
		return found.Record, err
	}
	if known {
		return found.Record, w.confirmRepeat(found)
	}
	next, err := w.Decide(found)
	if err != nil {
		return found.Record, w.decline(err)
	}
	// Only what the read showed is known to be stored, and so may be archived.
	if old := found.IDs(w.IDKind).Overflow(); old != nil {
		if err := w.archiveFrom(w.Key, found, w.IDKind, old); err != nil {
			return next, err
		}
		next = next.WithIDs(w.IDKind, next.IDs(w.IDKind).WithoutArchived(old))
	}
	if !w.Repeatable {
		next.Mail.Seen = next.Mail.Seen.Marked(w.token, w.Unix())
	}
	_, err = w.TryPut(w.Key, Stored{next, found.Version}, w.Cause, w.Keep)
	if MayLand(err) && !w.Repeatable {
		w.doubt = &doubt{on: found, number: next.Mail.Seen.Writes}
	}
	if errors.Is(err, services.ErrConflict) {
		return next, w.yield()
	}
	return next, w.again(err)
}

// landedEarlier reports whether a try whose answer was lost has landed. It forgets the doubt once
// that try can never land.
func (w *onceWriter) landedEarlier(found Found) (bool, error) {
	d := w.doubt
	if d == nil || d.on.Version == found.Version {
		return false, nil
	}
	if w.Backend.Traits.EarlyReads && !d.fenced {
		// A failover may bring back the version that the try was made on. That would undo the try if
		// it has landed, and let it land if it has not. An answer to a write on that version rules out both.
		if err := w.fence(w.Key, d.on); err != nil && !errors.Is(err, services.ErrConflict) {
			return false, err
		}
		d.fenced = true
		return false, errAgain
	}
	landed, known := found.Mail.Seen.Landed(d.number, w.token)
	if landed {
		return true, nil
	}
	if !known && w.ID == "" {
		return false, errors.New("too many other writes have landed since its answer was lost")
	}
	w.doubt = nil
	return false, nil
}

// confirmRepeat returns nil once a record that already has the write's id is durable.
func (w *onceWriter) confirmRepeat(found Found) error {
	if !w.overtaken {
		err := w.confirm(w.Key, found.Version)
		w.overtaken = errors.Is(err, errAgain)
		return err
	}
	// A busy key may never keep one version for two reads. Storing the record again as it is proves
	// it durable too, and competes with the other writers on equal terms.
	_, err := w.TryPut(w.Key, Stored{found.Aged(found.leaseAge()), found.Version}, "fence", false)
	if errors.Is(err, services.ErrConflict) {
		return w.yield()
	}
	return w.again(err)
}

// decline makes sure that "not applied" stays true: an earlier try may be in flight.
func (w *onceWriter) decline(why error) error {
	if w.doubt == nil || errors.Is(why, errAgain) {
		return why
	}
	if err := w.fence(w.Key, w.doubt.on); err != nil {
		return w.again(err)
	}
	w.doubt = nil
	return why
}

// yield spreads out servers that keep colliding on one key.
func (w *onceWriter) yield() error {
	w.conflicts++
	if w.conflicts > 2 {
		pause := task.Fraction(w.Runtime) * float64(w.Backend.Traits.Poll) * float64(min(w.conflicts, 16)) / 16
		if err := task.Sleep(w.ctx, w.Runtime, w.Runtime.NewWaiter(), time.Duration(pause)); err != nil {
			return err
		}
	}
	return errAgain
}
