package actors

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// Mailbox is a protoactor mailbox whose turn can also be taken by a caller.
// Whoever has the turn owns the actor's state. Messages run on the actor's own
// goroutine; a game's callback runs on the game's, so a change to an idle
// profile costs two atomic operations and its panic unwinds the right stack.
// Turns go in order of arrival.
//
// The queue is bounded by its senders: each operation, timer and blocked caller
// has one entry at most.
type Mailbox struct {
	turn atomic.Int32

	rt      services.Runtime
	wake    services.Waiter
	invoker actor.MessageInvoker
	failed  func(error)

	mu     sync.Mutex
	queue  task.Queue[envelope]
	closed bool // set with both the turn and the mutex, so either is enough to read it
}

const (
	idle int32 = iota
	taken
	contended // taken, and the queue may not be empty
)

type envelope struct {
	message any // protoactor's type for one
	system  bool
	caller  *caller
}

// caller waits for the turn. The mailbox's mutex guards its flags.
type caller struct {
	services.Waiter
	served, gone bool
}

// Open readies the mailbox. It reports a handler's panic to failed and carries
// on: letting protoactor restart the actor would throw away a player's data.
func (m *Mailbox) Open(rt services.Runtime, failed func(error)) {
	m.rt, m.wake, m.failed = rt, rt.NewWaiter(), failed
	m.turn.Store(taken) // until Start
}

// TryEnter takes the turn if the actor is idle.
func (m *Mailbox) TryEnter() bool { return m.turn.CompareAndSwap(idle, taken) }

// Enter waits for the turn. It still works once the actor has stopped.
func (m *Mailbox) Enter() { _ = m.EnterWithin(context.Background()) }

// EnterWithin is Enter, but returns without the turn if ctx ends while it waits.
func (m *Mailbox) EnterWithin(ctx context.Context) error {
	if m.TryEnter() {
		return nil
	}
	c := &caller{Waiter: m.rt.NewWaiter()}
	m.push(envelope{caller: c})
	if c.Wait(ctx) == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	c.gone = !c.served
	if c.gone {
		return task.Cause(ctx)
	}
	return nil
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

// Deliver handles a message here and now if the actor is idle, and else queues it.
func (m *Mailbox) Deliver(message any) {
	if m.rt.Simulated() {
		m.rt.Yield()
	}
	if !m.TryEnter() {
		m.Post(message)
		return
	}
	defer m.Leave()
	if m.closed {
		drop(message)
		return
	}
	m.invoke(envelope{message: message})
}

// drop answers a message that nobody will handle, if someone waits for it.
func drop(message any) {
	if awaited, ok := message.(interface{ Dropped() }); ok {
		awaited.Dropped()
	}
}

// Post queues a message for the actor's goroutine.
func (m *Mailbox) Post(message any) { m.push(envelope{message: message}) }

// close drops all later messages and ends the goroutine.
func (m *Mailbox) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
}

func (m *Mailbox) push(e envelope) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queue.Push(e)
	if m.turn.Swap(contended) == idle && m.passOn() {
		m.wake.Wake()
	}
}

// passOn hands the turn to the next caller or to nobody. It reports true
// instead if a message is next. The caller holds the turn and the mutex.
func (m *Mailbox) passOn() (message bool) {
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
		drop(next.message)
	}
	m.turn.Store(idle)
	return false
}

func (m *Mailbox) run() {
	for {
		_ = m.wake.Wait(context.Background()) // cannot be cancelled
		if closed := m.drain(); closed {
			return
		}
	}
}

func (m *Mailbox) drain() (closed bool) {
	for {
		m.mu.Lock()
		if !m.passOn() {
			defer m.mu.Unlock()
			return m.closed
		}
		e := m.queue.Pop()
		m.mu.Unlock()
		m.invokeOrRevive(e)
		if m.rt.Simulated() {
			m.rt.Yield()
		}
	}
}

// invokeOrRevive survives a hook that calls runtime.Goexit, as t.Fatal does.
func (m *Mailbox) invokeOrRevive(e envelope) {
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
			m.failed(fmt.Errorf("internal error while handling %T: %v\n%s", e.message, cause, debug.Stack()))
		}
	}()
	if e.system {
		m.invoker.InvokeSystemMessage(e.message)
	} else {
		m.invoker.InvokeUserMessage(e.message)
	}
}
