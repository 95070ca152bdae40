package task

import (
	"context"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/services"
)

// Cause says why a context ended. A caller's own deadline matches ErrTimeout too. A cause that the
// caller gave may be another call's error, which the library must not mistake for this call's. So
// such a cause is quoted and not wrapped.
//
//nolint:errorlint // only the bare errors are the library's and the context's own
func Cause(ctx context.Context) error {
	err, why := ctx.Err(), context.Cause(ctx)
	if why == errs.ErrTimeout || why == errs.ErrClosing {
		return why
	}
	bare := err == why
	if err == context.DeadlineExceeded || why == context.DeadlineExceeded {
		err = callerDeadline{}
	}
	if bare {
		return err
	}
	return fmt.Errorf("%w (%v)", err, why)
}

type callerDeadline struct{}

func (callerDeadline) Error() string   { return context.DeadlineExceeded.Error() }
func (callerDeadline) Unwrap() []error { return []error{context.DeadlineExceeded, errs.ErrTimeout} }

// Within ends a context with ErrTimeout after d, on the runtime's clock.
func Within(ctx context.Context, rt services.Runtime, d time.Duration) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := rt.After(d, func() { cancel(errs.ErrTimeout) })
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

// Sleep waits for d, or until w is woken or ctx ends.
func Sleep(ctx context.Context, rt services.Runtime, w services.Waiter, d time.Duration) error {
	defer rt.After(d, w.Wake).Stop()
	if w.Wait(ctx) != nil || ctx.Err() != nil {
		return Cause(ctx)
	}
	return nil
}
