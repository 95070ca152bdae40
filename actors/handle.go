package actors

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/typed"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Handle is the game's reference to a session. Its methods run on the caller's goroutine, in the
// actor's turn. Once the handle has ended, those that would change anything return the reason.
type Handle[T any] struct {
	facts  Facts
	public Public

	done   chan struct{}
	frozen *codec.Value[T] // the data as it was when a newer handle replaced this one

	// endedHook is set once OnEnded has been queued.
	endedHook atomic.Bool

	engine atomic.Pointer[attachment[T]] // nil unless one has been attached

	// These come last, to lie next to the profile's first fields.
	reason atomic.Pointer[error]
	p      *profile[T]
}

// Public is the root package's Profile, whose type this package cannot name.
type Public interface{ Key() string }

// Facts are what the load found. The times are Unix seconds.
type Facts struct{ Count, Created, LastSaved int64 }

var errInTrade = fmt.Errorf("%w: the profile is in a trade; try again next frame", errs.ErrBusy)

// Public is the same value for the whole life of the handle.
func (h *Handle[T]) Public() Public { return h.public }

// Facts never change.
func (h *Handle[T]) Facts() Facts { return h.facts }

// Key is the profile's key.
func (h *Handle[T]) Key() services.Key { return h.p.key }

// Store is the profile's store.
func (h *Handle[T]) Store() *typed.Store[T] { return &h.p.store.Store }

// Done is closed when the handle ends.
func (h *Handle[T]) Done() <-chan struct{} { return h.done }

// Err is why the handle ended, or nil.
func (h *Handle[T]) Err() error {
	if reason := h.reason.Load(); reason != nil {
		return *reason
	}
	return nil
}

// end needs no turn, and the first reason stands.
func (h *Handle[T]) end(reason error) {
	if !h.reason.CompareAndSwap(nil, &reason) {
		return
	}
	close(h.done)
	if a := h.engine.Load(); a != nil {
		a.sessionEnded()
	}
}

// enter takes the turn, unless the handle has ended.
func (h *Handle[T]) enter(ctx context.Context) error {
	if err := task.Outside(); err != nil {
		return err
	}
	h.p.idleness.use() // if it is too late, the handle has ended by the time that this has the turn
	if !h.p.mailbox.TryEnter() {
		if err := h.p.mailbox.EnterWithin(ctx); err != nil {
			return cmp.Or(h.Err(), err)
		}
	}
	err := h.Err()
	if err != nil {
		h.p.mailbox.Leave()
	}
	return err
}

// enterToChange takes the turn, unless the handle has ended or a transaction has frozen the data.
func (h *Handle[T]) enterToChange() error {
	for {
		if err := h.enter(context.Background()); err != nil || h.p.trade == nil {
			return err
		}
		tryAgain := h.p.leaveAndAwaitEdit()
		if !tryAgain {
			return errInTrade
		}
	}
}

// inTurn runs body in the turn, unless the handle has ended.
func (h *Handle[T]) inTurn(ctx context.Context, body func()) error {
	if err := h.enter(ctx); err != nil {
		return err
	}
	defer h.p.mailbox.Leave()
	body()
	return nil
}

// handleAndLeave handles a message on the goroutine that has the turn, and then gives the turn up.
func (p *profile[T]) handleAndLeave(message any) {
	defer p.mailbox.Leave()
	p.mailbox.RunInTurn(message)
}

// Mutate changes the data in place. It keeps no copy to roll back to, so a panic ends the session.
func (h *Handle[T]) Mutate(change func(*T)) error {
	if err := h.enterToChange(); err != nil {
		return err
	}
	p := h.p
	returned := false
	defer func() {
		if returned {
			p.mailbox.Leave()
		} else {
			p.handleAndLeave(mutatePanicked{})
		}
	}()
	task.Callback(func() { change(p.live.Data) })
	p.live.changed()
	returned = true
	return h.Err() // the session may have been given up while the callback was stuck
}

// View reads the data in place.
func (h *Handle[T]) View(read func(*T)) error {
	if err := h.enter(context.Background()); err != nil {
		return err
	}
	defer h.p.mailbox.Leave()
	task.Callback(func() { read(h.p.live.Data) })
	return nil
}

// Update changes the data, or leaves no trace.
func (h *Handle[T]) Update(change func(*T) error) error {
	if err := h.enterToChange(); err != nil {
		return err
	}
	p := h.p
	defer p.mailbox.Leave()
	err := p.atomically(func() error {
		// An update has no id and sends no mail, so it has no use for the session state.
		if _, _, err := (typed.Mutation[T]{Change: change}).Apply(&p.live.Live, wire.SessionState{}); err != nil {
			return err
		}
		return p.store.Codec.Valid(p.live.Data)
	})
	return cmp.Or(err, h.Err()) // the session may have been given up while the callback was stuck
}

// Data returns a deep copy of the data, before or after the end.
func (h *Handle[T]) Data() (data *T, err error) {
	if err := task.Outside(); err != nil {
		return nil, err
	}
	p, c := h.p, h.p.store.Codec
	p.idleness.use()
	if safe := p.enterOrLastSafe(); safe != nil {
		return lastSafeData(c, *safe).Data, nil
	}
	defer p.mailbox.Leave()
	task.Callback(func() { data = c.Clone(*cmp.Or(h.frozen, &p.live.Value)) })
	return data, nil
}

// Inspect reads the session state, before or after the end.
func (h *Handle[T]) Inspect(read func(wire.SessionState)) error {
	if err := task.Outside(); err != nil {
		return err
	}
	if safe := h.p.enterOrLastSafe(); safe != nil {
		read(safe.SessionState())
		return nil
	}
	defer h.p.mailbox.Leave()
	read(h.p.live.state)
	return nil
}

// Tag changes the user ids or the attributes. Tags that were already over a limit may stay so.
func (h *Handle[T]) Tag(change func(wire.SessionState) wire.SessionState) error {
	if err := h.enter(context.Background()); err != nil {
		return err
	}
	defer h.p.mailbox.Leave()
	old, limits := h.p.live.state, h.p.store.Backend.Traits
	next := change(old)
	if len(next.UserIDs) > max(limits.UserIDs, len(old.UserIDs)) {
		return fmt.Errorf("%w: this back end takes %d user ids for a key", errs.ErrTooLarge, limits.UserIDs)
	}
	if len(next.Attributes) > max(limits.AttributeBytes, len(old.Attributes)) {
		return fmt.Errorf("%w: the metadata is %d bytes, over this back end's limit of %d",
			errs.ErrTooLarge, len(next.Attributes), limits.AttributeBytes)
	}
	h.p.live.setState(next)
	return nil
}
