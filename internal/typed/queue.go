package typed

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

const (
	// maxWaiting is how many updates of one document may wait for a group on one server.
	maxWaiting = 10_000
	// maxGroup is how many updates one commit takes.
	maxGroup = 256
	// maxRationedIDs is how many of them may have ids where calls are rationed. The next commit cannot
	// land until it has archived as many ids, which must not take more budget than its callers can wait for.
	maxRationedIDs = 16
)

// updateQueues holds a queue for each document that has callers. The zero value is ready.
type updateQueues[T any] struct {
	mu     sync.Mutex
	byName map[string]*updateQueue[T]
}

// enter returns a document's queue, and whether it has no other caller. The caller must exit it.
func (qs *updateQueues[T]) enter(d *Documents[T], key services.Key) (q *updateQueue[T], alone bool) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if qs.byName == nil {
		qs.byName = map[string]*updateQueue[T]{}
	}
	q = qs.byName[key.Name]
	if q == nil {
		q = &updateQueue[T]{store: d, key: key}
		qs.byName[key.Name] = q
	}
	q.callers++
	return q, q.callers == 1
}

func (qs *updateQueues[T]) exit(q *updateQueue[T]) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q.callers--
	if q.callers == 0 {
		delete(qs.byName, q.key.Name)
	}
}

// updateQueue is where this server's updates of one document wait for a [group] to take them.
//
// A group commits on a task of its own, so that it depends on none of its callers. But each callback runs
// on its caller's goroutine, in a turn that the group gives it. So a callback cannot outlive its call, and
// if it hangs or ends its goroutine, that goroutine is nobody else's.
type updateQueue[T any] struct {
	store   *Documents[T]
	key     services.Key
	callers int // guarded by the lock of updateQueues

	mu      sync.Mutex
	waiting []*update[T] // oldest first
	next    *group[T]    // the group that will take the oldest; nil if none waits
	failure error        // the back end's last answer to a group, if that was a failure
}

// update is one call. The queue's lock guards the fields after wake.
type update[T any] struct {
	Mutation[T]
	wake services.Waiter

	group  *group[T] // nil before a group takes the update, and once it has left that group
	turn   *turn     // a turn that the caller has yet to take
	answer *answer
	// tooSlow says that the group has gone on without the update.
	tooSlow bool
	// sent says that the update is in a write that may have landed.
	sent bool
	// unproven says that it was in a write whose outcome only its ids can still show.
	unproven bool
}

// answer is what a caller is told.
type answer struct {
	err     error
	flushed *task.Future // if not nil, this is resolved once the document's parcels are delivered
}

// turn is a caller's time with its group's copy of the document.
type turn struct {
	apply func() error
	ended services.Waiter
	// The queue's lock guards these.
	over bool
	err  error
}

// submit has a mutation committed. A caller that is alone makes the commit itself, which is quicker.
func (q *updateQueue[T]) submit(op *ops.Op, mutation Mutation[T], alone bool) answer {
	if !alone {
		if answer := q.wait(op.Context(), mutation); answer != nil {
			return *answer
		}
	}
	u := &update[T]{Mutation: mutation}
	u.group = &group[T]{queue: q, op: op, members: []*update[T]{u}, onCaller: true}
	u.group.commit()
	return *u.answer
}

// wait queues a mutation, and takes its turns until it has an answer. It returns nil if the callback
// was too slow for its group, which then has stored nothing of it.
func (q *updateQueue[T]) wait(ctx context.Context, mutation Mutation[T]) *answer {
	u := &update[T]{Mutation: mutation, wake: q.store.Runtime.NewWaiter()}
	if err := q.add(u); err != nil {
		return &answer{err: err}
	}
	defer q.leave(u, errs.ErrPanicked) // the callback may end this goroutine
	for {
		if u.wake.Wait(ctx) != nil || ctx.Err() != nil {
			return q.leave(u, task.Cause(ctx))
		}
		q.mu.Lock()
		turn, answer, tooSlow := u.turn, u.answer, u.tooSlow
		u.turn = nil
		q.mu.Unlock()
		if answer != nil || tooSlow {
			return answer
		}
		if turn != nil {
			q.take(turn)
		}
	}
}

func (q *updateQueue[T]) take(t *turn) {
	err := errs.ErrPanicked // unless apply returns
	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		t.end(err)
	}()
	err = t.apply()
}

// end needs the queue's lock.
func (t *turn) end(err error) {
	t.over, t.err = true, err
	t.ended.Wake()
}

func (q *updateQueue[T]) add(u *update[T]) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) >= maxWaiting {
		return fmt.Errorf("%w: %d updates of the document are waiting on this server; try again later",
			errs.ErrBusy, len(q.waiting))
	}
	q.waiting = append(q.waiting, u)
	if q.next == nil {
		q.startGroup()
	}
	return nil
}

// startGroup needs the queue's lock. The group has no deadline, and stops once all its callers have left.
func (q *updateQueue[T]) startGroup() {
	ctx, stop := context.WithCancel(q.store.Life)
	g := &group[T]{queue: q, op: q.store.NewOp(ctx, ops.PriorityCaller), stop: stop}
	g.op.OnFailure = q.noteFailure
	q.next = g
	q.store.Background(func() {
		defer stop()
		g.commit()
	})
}

func (q *updateQueue[T]) noteFailure(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.failure = err
}

// fill gives the oldest updates to a group, unless it has had its share. It reports whether it did.
func (q *updateQueue[T]) fill(g *group[T]) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.next != g {
		return false
	}
	withIDs := 0
	for _, u := range q.waiting {
		if len(u.IDs) > 0 {
			withIDs++
		}
		if len(g.members) == maxGroup || q.store.Backend.Budget != nil && withIDs > maxRationedIDs {
			break
		}
		u.group = g
		g.members = append(g.members, u)
	}
	q.waiting, q.next = slices.Delete(q.waiting, 0, len(g.members)), nil
	if len(q.waiting) > 0 {
		q.startGroup()
	}
	return true
}

// leave ends a caller's wait for the given reason, unless it already has an answer.
func (q *updateQueue[T]) leave(u *update[T], why error) *answer {
	q.mu.Lock()
	defer q.mu.Unlock()
	if u.answer != nil {
		return u.answer
	}
	if q.failure != nil {
		why = fmt.Errorf("%w; the back end's last answer: %w", why, q.failure)
	}
	if u.turn != nil {
		u.turn.end(why)
	}
	if u.sent || u.unproven {
		why = unknownOutcome(why)
	}
	u.answer = &answer{err: why}
	if u.group != nil {
		u.group.drop(u)
		return u.answer
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(other *update[T]) bool { return other == u })
	if len(q.waiting) == 0 && q.next != nil {
		q.next.stop()
		q.next = nil
	}
	return u.answer
}

func unknownOutcome(why error) error { return fmt.Errorf("%w; %w", why, errs.ErrUnknownOutcome) }
