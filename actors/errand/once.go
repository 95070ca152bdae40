package errand

import (
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Once is a write by someone who holds no lock. It takes effect at most once,
// however often its answer is lost.
type Once struct {
	Key   services.Key
	Cause string
	Keep  bool // keep the replaced version in the history
	// If ID is already on this shelf, the write has been made before.
	Shelf wire.Shelf
	ID    string
	// Repeatable writes need no mark to tell whether they landed.
	Repeatable bool
	// Decide gives the next record. It may run several times.
	Decide func(Found) (wire.Record, error)
}

// doubt is a write whose answer was lost.
type doubt struct {
	on     Found
	number int64
}

// WriteOnce returns a record that shows the write.
func (e *Errand) WriteOnce(o Once) (wire.Record, error) {
	// Writers on one server would only conflict with each other.
	done, err := e.writers.Take(e.ctx, e.Runtime, o.Key)
	if err != nil {
		return wire.Record{}, err
	}
	defer done()
	e.confirmed = false
	w := onceWriter{Errand: e, Once: o, token: task.NewID(e.Runtime)[24:]}
	for {
		record, err := w.step()
		switch {
		case errors.Is(err, errAgain):
		case err != nil && w.doubt != nil:
			return record, fmt.Errorf("%w; %w", err, wire.ErrUnknownOutcome)
		case err != nil && e.ctx.Err() != nil && e.obstacle != nil:
			return record, fmt.Errorf("%w: %w", err, e.obstacle)
		default:
			return record, err
		}
	}
}

type onceWriter struct {
	*Errand
	Once
	token     string
	doubt     *doubt
	conflicts int
}

func (w *onceWriter) step() (wire.Record, error) {
	found, err := w.Read(w.Key)
	if err != nil {
		return wire.Record{}, err
	}
	if made, err := w.made(found); err != nil {
		return found.Record, err
	} else if made {
		return found.Record, w.confirm(w.Key)
	}
	next, err := w.Decide(found)
	if err != nil {
		return found.Record, w.decline(err)
	}
	// Only what the read showed is known to be stored, and so may be archived.
	if old := found.Shelved(w.Shelf).Overflow(); old != nil {
		if err := w.Archive(w.Key, w.Shelf, old); err != nil {
			return next, err
		}
		next = next.Reshelved(w.Shelf, next.Shelved(w.Shelf).Shed(old))
	}
	if !w.Repeatable {
		next.Mail.Seen = next.Mail.Seen.Marked(w.token, w.Unix())
	}
	_, err = w.TryPut(w.Key, Stored{next, found.Version}, w.Cause, w.Keep)
	if MayLand(err) && !w.Repeatable {
		w.doubt = &doubt{found, next.Mail.Seen.Writes}
	}
	if errors.Is(err, services.ErrConflict) {
		return next, w.yield()
	}
	return next, w.again(err)
}

// made reports whether the write has landed: just now, or under its id before.
func (w *onceWriter) made(found Found) (bool, error) {
	if d := w.doubt; d != nil && d.on.Version != found.Version {
		landed, known := found.Mail.Seen.Landed(d.number, w.token)
		if landed {
			return true, nil
		}
		if !known && w.ID == "" {
			return false, errors.New("too many other writes have landed since its answer was lost")
		}
		w.doubt = nil
	}
	return w.Knows(w.Key, w.Shelf, found.Shelved(w.Shelf), w.ID)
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
	if w.conflicts++; w.conflicts > 2 {
		pause := task.Fraction(w.Runtime) * float64(w.Backend.Traits.Poll) * float64(min(w.conflicts, 16)) / 16
		if err := task.Sleep(w.ctx, w.Runtime, w.Runtime.NewWaiter(), time.Duration(pause)); err != nil {
			return err
		}
	}
	return errAgain
}
