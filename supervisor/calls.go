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

// Lower priorities stop being started earlier, which leaves room for saves
// however many loads are waiting.
var maxInFlight = [ops.Priorities]int{ops.PrioritySave: 4096, ops.PriorityRequest: 1024, ops.PriorityBackground: 512}

const (
	maxQueued    = 1 << 18 // of one priority and cost; saves are bounded by the open profiles
	maxFree      = 1 << 14 // beats and messages in flight
	budgetPeriod = 100 * time.Millisecond
)

type queued struct {
	*ops.Call
	at time.Duration
}

type calls struct {
	queues         [ops.Priorities][services.Costs]task.Queue[queued]
	waiting        int
	inFlight, free int
	// starting counts calls that the budget does not show yet. Their tasks lower it.
	starting [services.Costs]atomic.Int64
	rationed services.Timer

	breaker circuitBreaker
}

// flight is a call that has started.
type flight struct {
	*ops.Call
	cancel   context.CancelFunc
	deadline services.Timer
	over     bool
}

// landing ends a flight: its result, or its deadline, whichever is first.
type landing struct {
	*flight
	err error
}

// Dropped answers a call that outlived the supervisor.
func (l *landing) Dropped() {
	if l.finish() {
		l.Done(l.err)
	}
}

func (f *flight) finish() (first bool) {
	if f.over {
		return false
	}
	f.over = true
	f.deadline.Stop()
	f.cancel()
	return true
}

// Submit queues a service call.
func (s *supervisor) Submit(call *ops.Call) { s.mailbox.Deliver(call) }

func (s *supervisor) submit(call *ops.Call) {
	c := &s.calls
	switch {
	case s.stopping:
		call.Dropped()
	case call.Cost == services.Free && (c.free < maxFree || call.Priority == ops.PrioritySave):
		s.launch(call)
	case call.Cost == services.Free || call.Priority != ops.PrioritySave && s.crowded(call):
		if call.Claim() {
			call.Done(ops.ErrQueueFull)
		}
	case call.Retry && c.breaker.tripped():
		c.breaker.held[call.Priority].Push(call)
		s.probe()
	default:
		s.enqueue(call)
		s.pump()
	}
}

func (s *supervisor) crowded(call *ops.Call) bool {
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

// pump starts queued calls, highest priority first, while there is room and budget.
func (s *supervisor) pump() {
	c := &s.calls
	for priority := ops.PrioritySave; priority < ops.Priorities && c.waiting > 0; priority++ {
		for cost := range c.queues[priority] {
			queue := &c.queues[priority][cost]
			for queue.Len() > 0 && (queue.Peek().Claimed() || c.inFlight < maxInFlight[priority] && s.affordable(queue.Peek())) {
				c.waiting--
				s.launch(queue.Pop().Call)
			}
		}
	}
}

func (s *supervisor) affordable(call queued) bool {
	c, budget := &s.calls, s.client.Backend.Budget
	if budget == nil {
		return true
	}
	if budget.Available(call.Cost)-int(c.starting[call.Cost].Load()) > call.Priority.Reserve() {
		if waited := s.rt.Elapsed() - call.at; waited >= budgetPeriod/2 {
			s.client.Observe(ops.Event{Kind: ops.Rationed, Took: waited})
		}
		return true
	}
	if c.rationed == nil {
		c.rationed = s.after(budgetPeriod, func() {
			c.rationed = nil
			s.pump()
		})
	}
	return false
}

func (s *supervisor) launch(call *ops.Call) {
	c := &s.calls
	if !call.Claim() {
		s.probed(call, false)
		return
	}
	if call.Cost == services.Free {
		c.free++
	} else {
		c.inFlight++
	}
	ctx, cancel := context.WithCancel(s.client.Life)
	f := &flight{Call: call, cancel: cancel}
	f.deadline = s.rt.After(call.Timeout, func() {
		s.mailbox.Post(&landing{f, fmt.Errorf("%w: the back end did not answer within %v", errs.ErrTimeout, call.Timeout)})
	})
	c.starting[call.Cost].Add(1)
	s.client.Go(func() {
		c.starting[call.Cost].Add(-1)
		result := &landing{flight: f}
		if panicked := task.Catch(func() { result.err = call.Do(ctx) }); panicked != nil {
			result.err = panicked
		}
		s.mailbox.Deliver(result)
	})
}

func (s *supervisor) land(l *landing) {
	if !l.finish() {
		return
	}
	l.Done(l.err)
	if l.Cost == services.Free {
		s.calls.free--
		return
	}
	s.calls.inFlight--
	s.learn(l.Call, ops.Healthy(l.err))
	s.pump()
}

// refuseQueued answers every call that has not started.
func (s *supervisor) refuseQueued() {
	c := &s.calls
	stop(c.rationed)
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
