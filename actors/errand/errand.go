package errand

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Errand is a run of service calls by one task, with one deadline and one backoff.
type Errand struct {
	Desk
	ctx      context.Context
	priority Priority
	backoff  task.Backoff
	failure  error // of the last call, if it failed
	failures int
	stubborn bool
	obstacle error // what the errand is waiting out, for its error if time runs out
	// failing, if set, hears of the first failure.
	failing func(error)
}

// Errand starts a run of calls that goes on until ctx ends.
func (d Desk) Errand(ctx context.Context, priority Priority) *Errand {
	return &Errand{Desk: d, ctx: ctx, priority: priority, backoff: task.Backoff{Least: d.Config.BackoffMin, Most: d.Config.BackoffMax}}
}

// fork returns an errand for another task.
func (e *Errand) fork() *Errand { return e.Errand(e.ctx, e.priority) }

// Context ends when the errand does.
func (e *Errand) Context() context.Context { return e.ctx }

// Stubborn makes the errand repeat a call that was refused, too.
func (e *Errand) Stubborn() *Errand {
	e.stubborn = true
	return e
}

// Reporting makes the errand report its first failure.
func (e *Errand) Reporting(op string, key services.Key) *Errand {
	e.failing = func(err error) { e.Report(op, key, fmt.Errorf("%w; trying again", err)) }
	return e
}

// Try makes one call.
func Try[R any](e *Errand, cost services.Cost, do func(context.Context) (R, error)) (R, error) {
	var none R
	if e.ctx.Err() != nil {
		return none, Unsent{e.ended()}
	}
	// A call that timed out may still write its result, so only success reads it.
	var reply struct {
		result R
		err    error
	}
	answer := e.Runtime.NewWaiter()
	call := &Call{Cost: cost, Priority: e.priority, Retry: e.failure != nil, Timeout: e.Config.CallTimeout}
	if call.Retry && call.Priority == Asking {
		call.Priority = Spare
	}
	call.Do = func(ctx context.Context) (err error) {
		reply.result, err = do(ctx)
		return err
	}
	call.Done = func(err error) {
		reply.err = err
		answer.Wake()
	}
	e.Supervisor.Submit(call)
	patience := e.ctx
	if patience == e.Life {
		patience = context.Background() // a server that stops answers every call, and thousands would contend for its channel
	}
	if answer.Wait(patience) != nil {
		if call.Claim() {
			return none, Unsent{e.ended()}
		}
		return none, e.ended()
	}
	if reply.err != nil {
		return none, reply.err
	}
	e.failure = nil
	return reply.result, nil
}

// Insist repeats a call until the service answers or the errand ends.
func Insist[R any](e *Errand, cost services.Cost, do func(context.Context) (R, error)) (R, error) {
	for {
		result, err := Try(e, cost, do)
		if err == nil || Answered(err) && !e.stubborn {
			return result, err
		}
		if err = e.Rest(err); err != nil {
			return result, err
		}
	}
}

// Must is Insist for a call without a result.
func (e *Errand) Must(cost services.Cost, do func(context.Context) error) error {
	_, err := Insist(e, cost, func(ctx context.Context) (struct{}, error) { return struct{}{}, do(ctx) })
	return err
}

// Rest backs off after a failed call. It returns an error if the errand is over.
func (e *Errand) Rest(failure error) error {
	if e.Life.Err() != nil {
		return wire.ErrClosing
	}
	if errors.Is(failure, ErrQueueFull) && e.priority != Saving {
		return failure
	}
	if e.ctx.Err() == nil {
		if e.failure = failure; e.failures == 0 && e.failing != nil {
			e.failing(failure)
		}
		e.failures++
		if e.backoff.Wait(e.ctx, e.Runtime) == nil {
			return nil
		}
	}
	return e.ended()
}

func (e *Errand) ended() error {
	if e.failure != nil {
		return fmt.Errorf("%w; the back end's last answer: %w", task.Cause(e.ctx), e.failure)
	}
	return task.Cause(e.ctx)
}

// Parallel runs fn for 0 to n-1 on at most width tasks, each call with an errand
// of its own, and returns the first error by index.
func (e *Errand) Parallel(n, width int, fn func(e *Errand, i int) error) error {
	return task.Each(e.Runtime, n, width, func(i int) error { return fn(e.fork(), i) })
}

// Pause waits for d, or returns why the errand ended.
func (e *Errand) Pause(d time.Duration) error {
	return task.Sleep(e.ctx, e.Runtime, e.Runtime.NewWaiter(), d)
}

// WaitOut backs off from an obstacle. Its result makes the errand read and decide again.
func (e *Errand) WaitOut(obstacle error) error {
	e.obstacle = obstacle
	return cmp.Or(e.backoff.Wait(e.ctx, e.Runtime), errAgain)
}
