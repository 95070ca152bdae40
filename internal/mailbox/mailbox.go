// Package mailbox is a protoactor mailbox that other goroutines can also lock.
//
// The right to touch an actor's state is called its turn. The actor's own goroutine takes the turn
// to handle messages. A caller may take it too, with Enter, so that a game's callback runs on the
// game's goroutine. A change to an idle profile then costs two atomic operations, and its panic
// unwinds the game's own stack.
//
// The package guarantees that one task at most has the turn, that messages and callers get it in
// their order of arrival, and that a message which is never handled is told so, if it is a [Droppable].
// The queue has no limit of its own. It relies on each task, timer and waiting caller adding a fixed
// number of entries, and on handlers that are quick enough to keep up with other servers' notices.
package mailbox

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// Mailbox is one actor's queue and turn. Open must come first, and then Props.
type Mailbox struct {
	turn atomic.Int32

	rt      services.Runtime
	wake    services.Waiter // of the actor's goroutine
	invoker actor.MessageInvoker
	onPanic func(error)

	mu     sync.Mutex
	queue  task.Queue[envelope]
	closed bool // set with both the turn and the mutex, so either is enough to read it
	// These are about the task that has the turn now.
	ticked  time.Duration // how long the watchdog will have seen it there at its next tick
	refusal error         // why callers need not wait for it
}

// The values of Mailbox.turn.
const (
	idle int32 = iota
	taken
	contended // taken, and the queue might have entries
)

// envelope holds either a message or a caller.
type envelope struct {
	message any // nil for a caller
	system  bool
	caller  *caller
}

// caller waits for the turn. The mailbox's mutex guards its flags.
type caller struct {
	services.Waiter
	patient      bool // it is never turned away
	served, gone bool
	refusal      error
}

// Droppable is a message that someone waits on.
type Droppable interface {
	// Dropped is called instead of the handler if the actor has stopped.
	Dropped()
}

// Open readies the mailbox. If a handler panics, onPanic is called while the turn is still held.
func (m *Mailbox) Open(rt services.Runtime, onPanic func(error)) {
	m.rt, m.wake, m.onPanic = rt, rt.NewWaiter(), onPanic
	m.turn.Store(taken) // until the actor is spawned
}

// Discard replaces the spawn, when that has failed. The turn can be taken, and messages are dropped.
func (m *Mailbox) Discard() {
	m.close()
	m.Leave()
}

// TryEnter takes the turn if the actor is idle.
func (m *Mailbox) TryEnter() bool { return m.turn.CompareAndSwap(idle, taken) }

// Enter waits for the turn. It still works once the actor has stopped.
func (m *Mailbox) Enter() { _ = m.enter(context.Background(), true) }

// EnterWithin is Enter, but returns an error and no turn if ctx ends while it waits, or after TurnAway.
func (m *Mailbox) EnterWithin(ctx context.Context) error { return m.enter(ctx, false) }

func (m *Mailbox) enter(ctx context.Context, patient bool) error {
	if m.TryEnter() {
		return nil
	}
	c := &caller{Waiter: m.rt.NewWaiter(), patient: patient}
	m.push(envelope{caller: c})
	_ = c.Wait(ctx) // the flags say what happened
	m.mu.Lock()
	defer m.mu.Unlock()
	c.gone = !c.served
	switch {
	case c.served:
		return nil
	case c.refusal != nil:
		return c.refusal
	}
	return fmt.Errorf("%w while a callback had the profile", task.Cause(ctx))
}

// Tick returns for how long, at least, one task has had the turn. gap is the time to the next tick.
func (m *Mailbox) Tick(gap time.Duration) (held time.Duration) {
	if m.turn.Load() == idle {
		return 0
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// A contended turn is given up through passOn, which starts the count again.
	if !m.turn.CompareAndSwap(taken, contended) && m.turn.Load() != contended {
		return 0
	}
	held = m.ticked
	m.ticked += gap
	return held
}

// NoteProgress starts the count of Tick again. The caller has the turn for many short pieces of work.
func (m *Mailbox) NoteProgress() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ticked, m.refusal = 0, nil
}

// TurnAway fails all calls of EnterWithin, for as long as the task that Tick last saw keeps the turn.
func (m *Mailbox) TurnAway(refusal error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ticked == 0 || m.refusal != nil {
		return
	}
	m.refusal = refusal
	for range m.queue.Len() {
		if e := m.queue.Pop(); !m.turnsAway(e.caller) {
			m.queue.Push(e)
		}
	}
}

// turnsAway refuses a caller, which may be nil, if TurnAway says so. The mutex must be held.
func (m *Mailbox) turnsAway(c *caller) bool {
	if m.refusal == nil || c == nil || c.patient {
		return false
	}
	c.refusal = m.refusal
	c.Wake()
	return true
}

// Leave gives up the turn.
func (m *Mailbox) Leave() {
	if m.turn.CompareAndSwap(taken, idle) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.passOn() {
		m.wake.Wake()
	}
}

// Post queues a message for the actor's own goroutine.
func (m *Mailbox) Post(message any) { m.push(envelope{message: message}) }

// PostNext makes a message the first thing to get the turn after the caller, who must have it. The actor's
// own goroutine handles it, so a hook that it runs cannot hold the caller up.
func (m *Mailbox) PostNext(message any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queue.PushFront(envelope{message: message})
	m.turn.Store(contended)
}

// RunInTurn has the actor handle a message on this goroutine. The caller must have the turn.
func (m *Mailbox) RunInTurn(message any) {
	if m.closed {
		Drop(message)
		return
	}
	m.invoke(envelope{message: message})
}

// RunOrPost handles a message on this goroutine if the actor is idle, and otherwise posts it.
func (m *Mailbox) RunOrPost(message any) {
	if m.rt.Simulated() {
		m.rt.Yield()
	}
	if !m.TryEnter() {
		m.Post(message)
		return
	}
	defer m.Leave()
	m.RunInTurn(message)
}

// Escalate sends a failure to the actor's parent, through protoactor. The caller must have the turn.
func (m *Mailbox) Escalate(reason error) { m.invoker.EscalateFailure(reason, nil) }

// Drop tells a message that it will not be handled.
func Drop(message any) {
	if awaited, ok := message.(Droppable); ok {
		awaited.Dropped()
	}
}

// close has later messages dropped, and the goroutine end after its next drain. The caller has the turn.
func (m *Mailbox) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
}

func (m *Mailbox) push(e envelope) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.turnsAway(e.caller) {
		return
	}
	m.queue.Push(e)
	if m.turn.Swap(contended) == idle && m.passOn() {
		m.wake.Wake()
	}
}

// passOn gives the turn to the next caller, or to nobody if the queue is empty. If a message is
// next, it keeps the turn and reports true. The caller has the turn and the mutex.
func (m *Mailbox) passOn() (messageIsNext bool) {
	m.ticked, m.refusal = 0, nil
	for m.queue.Len() > 0 {
		if m.queue.Peek().caller == nil && !m.closed {
			return true
		}
		next := m.queue.Pop()
		if c := next.caller; c != nil && !c.gone {
			c.served = true
			c.Wake()
			return false
		}
		Drop(next.message)
	}
	m.turn.Store(idle)
	return false
}

// run is the actor's goroutine. Whoever wakes it has given it the turn.
func (m *Mailbox) run() {
	for {
		_ = m.wake.Wait(context.Background()) // cannot be cancelled
		if closed := m.drain(); closed {
			return
		}
	}
}

// drain handles messages until it has passed the turn on.
func (m *Mailbox) drain() (closed bool) {
	for {
		m.mu.Lock()
		if !m.passOn() {
			defer m.mu.Unlock()
			return m.closed
		}
		e := m.queue.Pop()
		m.mu.Unlock()
		m.invokeOrRestart(e)
		if m.rt.Simulated() {
			m.rt.Yield()
		}
	}
}

// invokeOrRestart starts a new goroutine if a game's hook ends this one, as t.Fatal does.
func (m *Mailbox) invokeOrRestart(e envelope) {
	returned := false
	defer func() {
		if !returned {
			m.wake.Wake()
			m.rt.Go(m.run)
		}
	}()
	m.invoke(e)
	returned = true
}

func (m *Mailbox) invoke(e envelope) {
	defer func() {
		if cause := recover(); cause != nil {
			m.onPanic(fmt.Errorf("internal error while handling %T: %v\n%s", e.message, cause, debug.Stack()))
		}
	}()
	if e.system {
		m.invoker.InvokeSystemMessage(e.message)
	} else {
		m.invoker.InvokeUserMessage(e.message)
	}
}
