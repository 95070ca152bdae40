// Package batch turns concurrent calls into group commits. There is no timer:
// a worker takes whatever is queued, so one caller waits for nobody and a
// thousand share the cost of each commit.
package batch

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
)

// ErrClosed answers calls that Close cut short. They may have been committed.
var ErrClosed = errors.New("the back end is closed")

// Config describes a queue. Commit and all four numbers are required.
type Config[In, Out any] struct {
	Workers int // batches in flight at once
	Items   int // the most calls in a batch
	Bytes   int // the most bytes in a batch, unless it has only one call
	Queue   int // calls that may be queued; further callers wait for room

	// Size measures a call against Bytes. Without it, calls have no size.
	Size func(In) int

	// Commit stores a batch and sets each call's Out or Err. It may reorder
	// calls. If it returns an error, every call gets that instead. Its context
	// ends when all of the callers have given up, or at Close.
	Commit func(ctx context.Context, calls []*Call[In, Out]) error
	// Divisible, if set, reports that an error from Commit may be the fault of
	// one call and that nothing was stored. The batch is then tried in halves.
	Divisible func(error) bool
}

// Call is one caller's part of a batch.
type Call[In, Out any] struct {
	In  In
	Out Out
	Err error

	done chan struct{}
	// group is nil while the call is queued. A worker sets it to the call's batch, and a caller
	// that gives up sets it to Queue.abandoned. Whichever comes first decides whether the call is
	// committed.
	group atomic.Pointer[group]
}

// group counts the callers that still wait for a batch.
type group struct {
	waiting atomic.Int64
	cancel  context.CancelFunc
}

// leave takes one caller off the count, and cancels the commit once nobody waits for it.
func (g *group) leave() {
	if g.waiting.Add(-1) == 0 {
		g.cancel()
	}
}

// Queue feeds calls to workers in order of arrival. With several workers, batches may commit in any
// order. It relies on Config.Commit to return once its context ends.
type Queue[In, Out any] struct {
	config    Config[In, Out]
	calls     chan *Call[In, Out]
	abandoned group
	life      context.Context
	stop      context.CancelFunc
	workers   sync.WaitGroup
}

// New starts a queue's workers. Close stops them.
func New[In, Out any](config Config[In, Out]) *Queue[In, Out] {
	q := &Queue[In, Out]{config: config, calls: make(chan *Call[In, Out], config.Queue)}
	q.life, q.stop = context.WithCancel(context.Background())
	for range config.Workers {
		q.workers.Go(q.work)
	}
	return q
}

// Close fails the calls that are waiting and returns once no Commit is running.
func (q *Queue[In, Out]) Close() {
	q.stop()
	q.workers.Wait()
}

// Do returns the outcome of one call. If ctx ends while the call is queued, it
// is never committed; once it is in a batch, it may be.
func (q *Queue[In, Out]) Do(ctx context.Context, in In) (Out, error) {
	var none Out
	if err := ctx.Err(); err != nil {
		return none, err
	}
	call := &Call[In, Out]{In: in, done: make(chan struct{})}
	if err := q.enqueue(ctx, call); err != nil {
		return none, err
	}
	select {
	case <-call.done:
		return call.Out, call.Err
	case <-ctx.Done():
		if g := call.group.Swap(&q.abandoned); g != nil {
			g.leave()
		}
		return none, ctx.Err()
	case <-q.life.Done():
		return none, ErrClosed
	}
}

func (q *Queue[In, Out]) enqueue(ctx context.Context, call *Call[In, Out]) error {
	select {
	case q.calls <- call: // there is nearly always room, and this locks only the one channel
		return nil
	default:
	}
	select {
	case q.calls <- call:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-q.life.Done():
		return ErrClosed
	}
}

// worker holds what one worker reuses from batch to batch.
type worker[In, Out any] struct {
	*Queue[In, Out]
	batch []*Call[In, Out]
	later *Call[In, Out] // taken from the queue, and first in the next batch
	bytes int
	full  bool
}

func (q *Queue[In, Out]) work() {
	w := worker[In, Out]{Queue: q}
	for q.life.Err() == nil {
		if w.later == nil {
			select {
			case w.later = <-q.calls:
			case <-q.life.Done():
				return
			}
		}
		// The callers of the last batch have just been woken, and may be about to call again. Any
		// that missed the next batch would wait for a whole commit, so yield to them first. After a
		// batch of one there is nobody else to wait for, and after a full one the queue is long
		// enough.
		if len(w.batch) > 1 && !w.full {
			runtime.Gosched()
		}
		ctx, cancel := context.WithCancel(q.life)
		g := &group{cancel: cancel}
		// The worker counts as a caller while it gathers. Otherwise the first caller to give up
		// could bring the count to zero, and cancel the commit for those still to join.
		g.waiting.Store(1)
		w.gather(g)
		g.leave()
		if len(w.batch) > 0 {
			q.commit(ctx, w.batch)
		}
		cancel()
		clear(w.batch)
	}
}

// gather starts a new batch with w.later, and adds queued calls until it is full or none is left.
func (w *worker[In, Out]) gather(g *group) {
	first := w.later
	w.batch, w.later, w.bytes, w.full = w.batch[:0], nil, 0, false
	w.offer(first, g)
	for !w.full {
		select {
		case call := <-w.calls:
			w.offer(call, g)
		default:
			return
		}
	}
}

// offer adds a call to the batch. It skips one whose caller has given up, and keeps one that does
// not fit for the next batch.
func (w *worker[In, Out]) offer(call *Call[In, Out], g *group) {
	var size int
	if w.config.Size != nil {
		size = w.config.Size(call.In)
	}
	if len(w.batch) > 0 && w.bytes+size > w.config.Bytes {
		w.later, w.full = call, true
		return
	}
	g.waiting.Add(1)
	if !call.group.CompareAndSwap(nil, g) {
		g.leave()
		return
	}
	w.batch, w.bytes = append(w.batch, call), w.bytes+size
	w.full = len(w.batch) == w.config.Items
}

// commit runs a batch and answers its callers. If one call may have failed the whole batch, it
// commits each half by itself, so that in the end only that call fails.
func (q *Queue[In, Out]) commit(ctx context.Context, calls []*Call[In, Out]) {
	if err := q.config.Commit(ctx, calls); err != nil {
		var none Out
		if len(calls) > 1 && q.config.Divisible != nil && q.config.Divisible(err) {
			for _, call := range calls {
				call.Out, call.Err = none, nil
			}
			q.commit(ctx, calls[:len(calls)/2])
			q.commit(ctx, calls[len(calls)/2:])
			return
		}
		if q.life.Err() != nil {
			err = ErrClosed
		}
		for _, call := range calls {
			call.Out, call.Err = none, err
		}
	}
	for _, call := range calls {
		close(call.done)
	}
}
