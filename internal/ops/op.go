package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// Op is a run of service calls by one task, with one deadline and one backoff.
type Op struct {
	Client
	ctx             context.Context
	priority        Priority
	backoff         task.Backoff
	failure         error // of the last call, if it failed
	failures        int
	retriesRefusals bool
	obstacle        error // what the operation is waiting out, for its error if time runs out
	// failing, if set, hears of the first failure.
	failing func(error)
}

// NewOp starts a run of calls that goes on until ctx ends.
func (client Client) NewOp(ctx context.Context, priority Priority) *Op {
	return &Op{Client: client, ctx: ctx, priority: priority, backoff: task.Backoff{Least: client.Config.BackoffMin, Most: client.Config.BackoffMax}}
}

// fork returns an operation for another task.
func (op *Op) fork() *Op { return op.NewOp(op.ctx, op.priority) }

// Context ends when the operation does.
func (op *Op) Context() context.Context { return op.ctx }

// RetryingRefusals makes the operation repeat a call that was refused, too.
func (op *Op) RetryingRefusals() *Op {
	op.retriesRefusals = true
	return op
}

// Reporting makes the operation report its first failure.
func (op *Op) Reporting(activity string, key services.Key) *Op {
	op.failing = func(err error) { op.Report(activity, key, fmt.Errorf("%w; trying again", err)) }
	return op
}

// Try makes one call.
func Try[R any](op *Op, cost services.Cost, do func(context.Context) (R, error)) (R, error) {
	var none R
	if op.ctx.Err() != nil {
		return none, Unsent{op.ended()}
	}
	// A call that timed out may still write its result, so only success reads it.
	var reply struct {
		result R
		err    error
	}
	answer := op.Runtime.NewWaiter()
	call := &Call{Cost: cost, Priority: op.priority, Retry: op.failure != nil, Timeout: op.Config.CallTimeout}
	if call.Retry && call.Priority == PriorityRequest {
		call.Priority = PriorityBackground
	}
	call.Do = func(ctx context.Context) (err error) {
		reply.result, err = do(ctx)
		return err
	}
	call.Done = func(err error) {
		reply.err = err
		answer.Wake()
	}
	op.Supervisor.Submit(call)
	waitCtx := op.ctx
	if waitCtx == op.Life {
		waitCtx = context.Background() // a server that stops answers every call, and thousands would contend for its channel
	}
	if answer.Wait(waitCtx) != nil {
		if call.Claim() {
			return none, Unsent{op.ended()}
		}
		return none, op.ended()
	}
	if reply.err != nil {
		return none, reply.err
	}
	op.failure = nil
	return reply.result, nil
}

// Retry repeats a call until the service answers or the operation ends.
func Retry[R any](op *Op, cost services.Cost, do func(context.Context) (R, error)) (R, error) {
	for {
		result, err := Try(op, cost, do)
		if err == nil || Answered(err) && !op.retriesRefusals {
			return result, err
		}
		err = op.Backoff(err)
		if err != nil {
			return result, err
		}
	}
}

// RetryErr is Retry for a call without a result.
func (op *Op) RetryErr(cost services.Cost, do func(context.Context) error) error {
	_, err := Retry(op, cost, func(ctx context.Context) (struct{}, error) { return struct{}{}, do(ctx) })
	return err
}

// Backoff waits after a failed call. It returns an error if the operation is over.
func (op *Op) Backoff(failure error) error {
	if op.Life.Err() != nil {
		return errs.ErrClosing
	}
	if errors.Is(failure, ErrQueueFull) && op.priority != PrioritySave {
		return failure
	}
	if op.ctx.Err() == nil {
		op.failure = failure
		if op.failures == 0 && op.failing != nil {
			op.failing(failure)
		}
		op.failures++
		if op.backoff.Wait(op.ctx, op.Runtime) == nil {
			return nil
		}
	}
	return op.ended()
}

func (op *Op) ended() error {
	if op.failure != nil {
		return fmt.Errorf("%w; the back end's last answer: %w", task.Cause(op.ctx), op.failure)
	}
	return task.Cause(op.ctx)
}

// Parallel runs fn for 0 to n-1 on at most width tasks, each call with an operation
// of its own, and returns the first error by index.
func (op *Op) Parallel(n, width int, fn func(op *Op, i int) error) error {
	return task.Each(op.Runtime, n, width, func(i int) error { return fn(op.fork(), i) })
}

// Pause waits for d, or returns why the operation ended.
func (op *Op) Pause(d time.Duration) error {
	return task.Sleep(op.ctx, op.Runtime, op.Runtime.NewWaiter(), d)
}

// WaitOut backs off from an obstacle. Its result makes the operation read and decide again.
func (op *Op) WaitOut(obstacle error) error {
	op.obstacle = obstacle
	return cmp.Or(op.backoff.Wait(op.ctx, op.Runtime), errAgain)
}
