package ops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// Op is a run of service calls with one deadline and one backoff. Only one task may use it.
type Op struct {
	Client
	// OnFailure, if set, hears of each failed call that the operation is about to try again.
	OnFailure func(err error)
	// Obstacle is what the operation is waiting out, such as a key's holder. If time runs out, it
	// explains the timeout.
	Obstacle error

	ctx             context.Context
	priority        Priority
	backoff         task.Backoff
	lastFailure     error // nil if the last call succeeded
	failures        int
	retriesRefusals bool
}

// NewOp starts an operation that goes on until ctx ends.
func (c Client) NewOp(ctx context.Context, priority Priority) *Op {
	backoff := task.Backoff{Least: c.Config.BackoffMin, Most: c.Config.BackoffMax}
	return &Op{Client: c, ctx: ctx, priority: priority, backoff: backoff}
}

// Sibling returns an operation with the same deadline and priority, and a backoff of its own.
func (op *Op) Sibling() *Op { return op.NewOp(op.ctx, op.priority) }

// Context ends when the operation does.
func (op *Op) Context() context.Context { return op.ctx }

// Failures counts the failed calls that the operation has backed off from.
func (op *Op) Failures() int { return op.failures }

// RetryingRefusals makes [Retry] repeat a call that the service refused, too.
func (op *Op) RetryingRefusals() *Op {
	op.retriesRefusals = true
	return op
}

// Reporting makes the operation report its first failure as a background problem.
func (op *Op) Reporting(activity string, key services.Key) *Op {
	op.OnFailure = func(err error) { op.ReportFirst(activity, key, err) }
	return op
}

// ReportFirst reports a failure unless the operation has had one before.
func (op *Op) ReportFirst(activity string, key services.Key, err error) {
	if op.failures == 0 {
		op.Report(activity, key, fmt.Errorf("%w; trying again", err))
	}
}

// Try makes one call and waits for its answer.
func Try[R any](op *Op, cost services.Cost, do func(context.Context) (R, error)) (R, error) {
	var none R
	if op.ctx.Err() != nil {
		return none, Unsent{op.whyEnded()}
	}
	// A call that has timed out may still write its result, so the result is read only after a success.
	var reply struct {
		result R
		err    error
	}
	answered := op.Runtime.NewWaiter()
	call := &Call{Cost: cost, Priority: op.priority, Retry: op.lastFailure != nil, Timeout: op.Config.CallTimeout}
	if call.Retry && call.Priority == PriorityCaller {
		call.Priority = PriorityBackground // so that retries in an outage leave budget for first tries
	}
	call.Do = func(ctx context.Context) (err error) {
		reply.result, err = do(ctx)
		return err
	}
	call.Done = func(err error) {
		reply.err = err
		answered.Wake()
	}
	op.Supervisor.Submit(call)
	waitCtx := op.ctx
	if waitCtx == op.Life {
		// A server that stops answers every call, so there is no need to watch its context too.
		// Thousands of saves would contend for that one channel.
		waitCtx = context.Background()
	}
	if answered.Wait(waitCtx) != nil {
		if call.Take() {
			return none, Unsent{op.whyEnded()}
		}
		return none, op.whyEnded()
	}
	if reply.err != nil {
		return none, reply.err
	}
	op.lastFailure = nil
	return reply.result, nil
}

// Retry repeats a call until the service answers or the operation ends.
func Retry[R any](op *Op, cost services.Cost, do func(context.Context) (R, error)) (R, error) {
	for {
		result, err := Try(op, cost, do)
		if err == nil || errors.Is(err, services.ErrConflict) || Rejected(err) && !op.retriesRefusals {
			return result, err
		}
		if err := op.Backoff(err); err != nil {
			return result, err
		}
	}
}

// RetryErr is Retry for a call without a result.
func (op *Op) RetryErr(cost services.Cost, do func(context.Context) error) error {
	_, err := Retry(op, cost, func(ctx context.Context) (struct{}, error) { return struct{}{}, do(ctx) })
	return err
}

// Backoff waits after a failed call. It returns an error if the call should not be tried again.
func (op *Op) Backoff(failure error) error {
	if op.Life.Err() != nil {
		return errs.ErrClosing
	}
	if errors.Is(failure, ErrQueueFull) && op.priority != PrioritySave {
		return failure
	}
	if op.ctx.Err() != nil {
		return op.whyEnded()
	}
	if op.OnFailure != nil {
		op.OnFailure(failure)
	}
	op.lastFailure = failure
	op.failures++
	if op.backoff.Wait(op.ctx, op.Runtime) != nil {
		return op.whyEnded()
	}
	return nil
}

// WaitOut backs off from an obstacle. It returns an error if the operation ends meanwhile.
func (op *Op) WaitOut(obstacle error) error {
	op.Obstacle = obstacle
	return op.backoff.Wait(op.ctx, op.Runtime)
}

func (op *Op) whyEnded() error {
	if op.lastFailure != nil {
		return fmt.Errorf("%w; the back end's last answer: %w", task.Cause(op.ctx), op.lastFailure)
	}
	return task.Cause(op.ctx)
}

// FanOut is how many calls one operation usually has in flight at most.
const FanOut = 32

// Parallel runs fn for 0 to n-1 on at most width tasks, each time with a sibling of the operation.
// It returns the first error by index.
func (op *Op) Parallel(n, width int, fn func(op *Op, i int) error) error {
	return task.Each(op.Runtime, n, width, func(i int) error { return fn(op.Sibling(), i) })
}

// Pause waits for d, or returns why the operation ended.
func (op *Op) Pause(d time.Duration) error {
	return task.Sleep(op.ctx, op.Runtime, op.Runtime.NewWaiter(), d)
}
