package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Handle is the game's hold on a session. Its methods run on the caller's
// goroutine, in the actor's turn.
type Handle[T any] struct {
	facts  Facts
	public Public

	done   chan struct{}
	reason atomic.Pointer[error]
	frozen *codec.Value[T] // the data when a newer handle took over

	// Last, to lie next to the profile's first fields.
	careful bool // always look for a call from inside a callback
	p       *Profile[T]
}

// Public is the root package's Profile, whose type this package cannot name.
type Public interface{ Key() string }

// Public is the same value for the whole life of the handle.
func (h *Handle[T]) Public() Public { return h.public }

var errInTrade = fmt.Errorf("%w: the profile is in a trade; try again next frame", errs.ErrBusy)

// Facts are what the load found. The times are Unix seconds.
type Facts struct{ Count, Created, LastSaved int64 }

// Facts never change.
func (h *Handle[T]) Facts() Facts { return h.facts }

// Key is the profile's key.
func (h *Handle[T]) Key() services.Key { return h.p.key }

// Client is the services of the profile's store.
func (h *Handle[T]) Client() ops.Client { return h.p.store.Client }

// Done is closed when the handle ends.
func (h *Handle[T]) Done() <-chan struct{} { return h.done }

// Err is why the handle ended, or nil.
func (h *Handle[T]) Err() error {
	if reason := h.reason.Load(); reason != nil {
		return *reason
	}
	return nil
}

func (h *Handle[T]) end(reason error) {
	h.reason.Store(&reason)
	close(h.done)
}

// enter takes the turn of an open profile.
func (h *Handle[T]) enter(ctx context.Context) error {
	if err := task.Outside(); err != nil {
		return err
	}
	if err := h.p.mailbox.EnterWithin(ctx); err != nil {
		return fmt.Errorf("%w while a callback had the profile", err)
	}
	return h.checkCurrent()
}

// enterFast is enter without the search for a callback if the profile is idle, as
// only a wait can deadlock.
func (h *Handle[T]) enterFast() error {
	if h.careful || !h.p.mailbox.TryEnter() {
		return h.enter(context.Background())
	}
	return h.checkCurrent()
}

func (h *Handle[T]) checkCurrent() error {
	if h.p.handle != h {
		h.p.mailbox.Leave()
		return h.Err()
	}
	return nil
}

// Mutate changes the data in place.
func (h *Handle[T]) Mutate(change func(*T)) error {
	if err := h.enterFast(); err != nil {
		return err
	}
	p, whole := h.p, false
	defer func() {
		if !whole {
			p.abortOnPanic()
		}
		p.mailbox.Leave()
	}()
	if p.trade != nil {
		whole = true
		return errInTrade
	}
	task.Callback(func() { change(p.live.Data) })
	p.changed()
	whole = true
	return nil
}

// View reads the data in place.
func (h *Handle[T]) View(read func(*T)) error {
	if err := h.enterFast(); err != nil {
		return err
	}
	defer h.p.mailbox.Leave()
	task.Callback(func() { read(h.p.live.Data) })
	return nil
}

// Update changes the data, or leaves no trace.
func (h *Handle[T]) Update(change func(*T) error) error {
	if err := h.enter(context.Background()); err != nil {
		return err
	}
	defer h.p.mailbox.Leave()
	if h.p.trade != nil {
		return errInTrade
	}
	return h.p.transact(func() error {
		if err := run(&h.p.live, nil, change); err != nil {
			return err
		}
		return h.p.store.Codec.Valid(h.p.live.Data)
	})
}

// Data returns a deep copy of the data, before or after the end.
func (h *Handle[T]) Data() (data *T, err error) {
	err = h.Inspect(func(wire.SessionState) {
		data = h.p.store.Codec.Clone(*cmp.Or(h.frozen, &h.p.live.Value))
	})
	return data, err
}

// Inspect reads the session state, before or after the end.
func (h *Handle[T]) Inspect(read func(wire.SessionState)) error {
	if err := task.Outside(); err != nil {
		return err
	}
	h.p.mailbox.Enter()
	defer h.p.mailbox.Leave()
	read(h.p.state)
	return nil
}

// Tag changes the user ids or the attributes.
func (h *Handle[T]) Tag(change func(wire.SessionState) wire.SessionState) error {
	if err := h.enter(context.Background()); err != nil {
		return err
	}
	defer h.p.mailbox.Leave()
	old, limits := h.p.state, h.p.store.Backend.Traits
	sessionState := change(old)
	if len(sessionState.UserIDs) > max(limits.UserIDs, len(old.UserIDs)) {
		return fmt.Errorf("%w: this back end takes %d user ids for a key", errs.ErrTooLarge, limits.UserIDs)
	}
	if len(sessionState.Attributes) > max(limits.AttributeBytes, len(old.Attributes)) {
		return fmt.Errorf("%w: the metadata is %d bytes, over this back end's limit of %d", errs.ErrTooLarge, len(sessionState.Attributes), limits.AttributeBytes)
	}
	h.p.changeState(sessionState)
	return nil
}

// Save returns nil once the data of this moment is stored.
func (h *Handle[T]) Save(ctx context.Context) error {
	ctx, cancel := task.Within(ctx, h.p.store.Runtime, h.p.store.WriteTimeout())
	defer cancel()
	if err := h.enter(ctx); err != nil {
		return err
	}
	return h.p.outcome(ctx, h.p.leaveForWrite())
}

// leaveForWrite joins the next write and gives up the turn.
func (p *Profile[T]) leaveForWrite() *task.Future {
	defer p.mailbox.Leave()
	if p.writes.waiters == nil {
		p.writes.waiters = new(task.Future)
	}
	written := p.writes.waiters
	p.advance()
	return written
}

func (p *Profile[T]) outcome(ctx context.Context, o *task.Future) error {
	resolved, err := o.Wait(ctx, p.store.Runtime)
	switch failure := p.writes.failure(); {
	case !resolved && failure != nil:
		return fmt.Errorf("%w; the back end's last answer: %w; the data is held and the write goes on: %w", err, failure, errs.ErrUnknownOutcome)
	case !resolved:
		return fmt.Errorf("%w; the data is held and the write goes on: %w", err, errs.ErrUnknownOutcome)
	case errors.Is(err, errs.ErrEnded):
		return doubtful(err) // a beat may have carried it
	}
	return err
}

func doubtful(err error) error {
	if err == nil || errors.Is(err, errs.ErrUnknownOutcome) {
		return err
	}
	return fmt.Errorf("%w; %w", err, errs.ErrUnknownOutcome)
}

// Release ends the session and waits for its last write.
func (h *Handle[T]) Release(ctx context.Context) error {
	p := h.p
	ctx, cancel := task.Within(ctx, p.store.Runtime, p.store.Config.LoadTimeout)
	defer cancel()
	release := result(func() {
		if p.handle == h {
			p.end(errs.ErrReleased)
		}
	})
	err := h.enter(ctx)
	if err != nil && ctx.Err() != nil {
		// A turn is usually over in an instant, and the caller expects an ended profile.
		instant, cancel := task.Within(context.Background(), p.store.Runtime, 100*time.Millisecond)
		defer cancel()
		err = h.enter(instant)
	}
	switch {
	case errors.Is(err, errs.ErrReentrant):
		return err
	case errors.Is(h.Err(), errs.ErrReplaced):
		return nil
	case err == nil:
		func() {
			defer p.mailbox.Leave()
			p.step(release)
		}()
	case h.Err() == nil:
		// The wait is over, but not the release. No later change may get in before it.
		p.mailbox.Post(release)
	}
	err = p.outcome(ctx, &p.finished)
	if err == nil {
		p.scores.await(ctx)
	}
	return err
}
