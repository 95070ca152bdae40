package supervisor

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// maxInFlight is how many calls may be in flight for one of each priority to start. The lower
// priorities stop earlier, which leaves room for saves however many loads are waiting.
var maxInFlight = [ops.Priorities]int{ops.PrioritySave: 4096, ops.PriorityCaller: 1024, ops.PriorityBackground: 512}

const (
	maxQueued    = 1 << 18                // of one priority and cost; the open profiles bound the saves
	maxFree      = 1 << 14                // calls in flight that cost no budget, such as beats and notices
	budgetPeriod = 100 * time.Millisecond // how often to look at a budget that is spent
)

type queued struct {
	*ops.Call
	at time.Duration
}

// calls holds the service calls that wait for room or budget, and counts those in flight.
type calls struct {
	queues   [ops.Priorities][services.Costs]task.Queue[queued]
	waiting  int // in all queues
	inFlight int // calls that cost budget
	free     int // calls in flight that cost none
	// The back end charges its budget only when a call reaches it. starting counts the calls that are
	// on their way there, so that the same budget is not spent twice. Their own tasks lower it.
	starting    [services.Costs]atomic.Int64
	budgetTimer services.Timer

	breaker circuitBreaker
}

// running is a call that has started.
type running struct {
	*ops.Call
	cancel   context.CancelFunc
	deadline services.Timer
	over     bool
}

// callEnded is the message that a call has returned or has passed its deadline. Only the first counts.
type callEnded struct {
	*running
	err error
}

// Dropped answers a call that outlived the supervisor.
func (m *callEnded) Dropped() {
	if m.finish() {
		m.Done(m.err)
	}
}

func (r *running) finish() (first bool) {
	if r.over {
		return false
	}
	r.over = true
	r.deadline.Stop()
	r.cancel()
	return true
}

// Submit queues a service call.
func (s *supervisor) Submit(call *ops.Call) { s.mailbox.RunOrPost(call) }

// submit starts, queues or refuses a call. Until the server stops, a call of PrioritySave is never
// refused. A call that costs no budget is never queued.
func (s *supervisor) submit(call *ops.Call) {
	c := &s.calls
	switch {
	case s.stopping:
		call.Dropped()
	case call.Cost == services.Free && (c.free < maxFree || call.Priority == ops.PrioritySave):
		s.startCall(call)
	case call.Cost == services.Free || call.Priority != ops.PrioritySave && s.queueFull(call):
		if call.Take() {
			call.Done(ops.ErrQueueFull)
		}
	case call.Retry && c.breaker.tripped():
		c.breaker.held[call.Priority].Push(call)
		s.probe()
	default:
		s.enqueue(call)
		s.startQueued()
	}
}

func (s *supervisor) queueFull(call *ops.Call) bool {
	return s.calls.queues[call.Priority][call.Cost].Len()+s.calls.breaker.held[call.Priority].Len() >= maxQueued
}

func (s *supervisor) enqueue(call *ops.Call) {
	entry := queued{Call: call}
	if s.client.Backend.Budget != nil {
		entry.at = s.rt.Elapsed()
	}
	s.calls.queues[call.Priority][call.Cost].Push(entry)
	s.calls.waiting++
}

// startQueued starts queued calls, highest priority first, while there is room and budget.
func (s *supervisor) startQueued() {
	c := &s.calls
	for priority := ops.PrioritySave; priority < ops.Priorities && c.waiting > 0; priority++ {
		for cost := range c.queues[priority] {
			queue := &c.queues[priority][cost]
			for queue.Len() > 0 && s.mayLeaveQueue(queue.Peek(), priority) {
				c.waiting--
				s.startCall(queue.Pop().Call)
			}
		}
	}
}

// mayLeaveQueue reports whether a call can start, or has been withdrawn by its caller.
func (s *supervisor) mayLeaveQueue(call queued, priority ops.Priority) bool {
	return call.Taken() || s.calls.inFlight < maxInFlight[priority] && s.withinBudget(call)
}

// withinBudget reports whether the budget allows a call now. If not, it plans to look again.
func (s *supervisor) withinBudget(call queued) bool {
	c, budget := &s.calls, s.client.Backend.Budget
	if budget == nil {
		return true
	}
	if budget.Available(call.Cost)-int(c.starting[call.Cost].Load()) > call.Priority.Reserve() {
		if waited := s.rt.Elapsed() - call.at; waited >= budgetPeriod/2 {
			s.client.Emit(ops.Event{Kind: ops.Rationed, Took: waited})
		}
		return true
	}
	if c.budgetTimer == nil {
		c.budgetTimer = s.after(budgetPeriod, func() {
			c.budgetTimer = nil
			s.startQueued()
		})
	}
	return false
}

// startCall runs a call on a task of its own, unless its caller has withdrawn it.
func (s *supervisor) startCall(call *ops.Call) {
	c := &s.calls
	if !call.Take() {
		s.probeEnded(call, false)
		return
	}
	if call.Cost == services.Free {
		c.free++
	} else {
		c.inFlight++
	}
	ctx, cancel := context.WithCancel(s.client.Life)
	r := &running{Call: call, cancel: cancel}
	r.deadline = s.rt.After(call.Timeout, func() {
		err := fmt.Errorf("%w: the back end did not answer within %v", errs.ErrTimeout, call.Timeout)
		s.mailbox.Post(&callEnded{r, err})
	})
	c.starting[call.Cost].Add(1)
	s.client.Go(func() {
		c.starting[call.Cost].Add(-1)
		result := &callEnded{running: r}
		if panicked := task.Catch(func() { result.err = call.Do(ctx) }); panicked != nil {
			result.err = panicked
		}
		s.mailbox.RunOrPost(result)
	})
}

func (s *supervisor) callEnded(m *callEnded) {
	if !m.finish() {
		return
	}
	m.Done(m.err)
	if m.Cost == services.Free {
		s.calls.free--
		return
	}
	s.calls.inFlight--
	s.noteResult(m.Call, ops.Healthy(m.err))
	s.startQueued()
}

// refuseQueued answers every call that has not started.
func (s *supervisor) refuseQueued() {
	c := &s.calls
	stop(c.budgetTimer)
	stop(c.breaker.timer)
	s.resetBreaker()
	for priority := range c.queues {
		for cost := range c.queues[priority] {
			for queue := &c.queues[priority][cost]; queue.Len() > 0; {
				queue.Pop().Dropped()
			}
		}
	}
	c.waiting = 0
}
