package ops

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/services"
)

// Priority orders calls that wait for budget or for room.
type Priority uint8

// The priorities, highest first. Saves go before loads because a save is what
// frees a key that a load is waiting for.
const (
	PrioritySave Priority = iota
	PriorityCaller
	PriorityBackground
	Priorities
)

// Reserve is how much budget a call of this priority leaves to the others.
func (p Priority) Reserve() int {
	if p == PriorityBackground {
		return 10
	}
	return 0
}

// Call is one request to a service. The supervisor decides when it starts, and
// answers it by its timeout whatever the service does.
type Call struct {
	Cost     services.Cost
	Priority Priority
	Retry    bool // the operation's last call failed
	Timeout  time.Duration
	Do       func(context.Context) error
	// Done gets the result. It runs in the supervisor's turn and must not block.
	Done func(error)

	taken atomic.Bool
}

// Take is won once: by the supervisor, which then starts the call, or by a
// caller that has given up, who then knows that it will never be sent.
func (c *Call) Take() bool { return c.taken.CompareAndSwap(false, true) }

// Taken reports whether a queued call has been withdrawn.
func (c *Call) Taken() bool { return c.taken.Load() }

// Dropped answers a call that came after the supervisor stopped.
func (c *Call) Dropped() {
	if c.Take() {
		c.Done(Unsent{errs.ErrClosing})
	}
}

// Unsent marks the error of a call that never reached the service.
type Unsent struct{ error }

func (u Unsent) Unwrap() error { return u.error }

// ErrQueueFull is the answer to a call that the supervisor has no room to queue.
var ErrQueueFull = Unsent{fmt.Errorf("%w: too many calls are waiting for the back end; try again later", errs.ErrBusy)}

// MayLand reports whether a failed write may have taken effect, or may yet.
func MayLand(err error) bool {
	return err != nil && !Rejected(err) && !errors.As(err, new(Unsent))
}

// Rejected reports whether an error is the service's answer that it did not take the call.
func Rejected(err error) bool {
	return errors.Is(err, services.ErrConflict) ||
		errors.Is(err, services.ErrRefused) ||
		errors.Is(err, services.ErrDenied) ||
		errors.Is(err, errors.ErrUnsupported)
}

// Healthy reports whether a call's result shows a working service.
func Healthy(err error) bool { return err == nil || Rejected(err) }
