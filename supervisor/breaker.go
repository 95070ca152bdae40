package supervisor

import (
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// circuitBreaker keeps a server from hammering a service that is down. After two failures in a row
// it holds all retries back, and lets one at a time go ahead as a probe. Any success lets them all
// go. First tries are never held, so one key whose calls always fail slows no other.
type circuitBreaker struct {
	failures     int // in a row
	held         [ops.Priorities]task.Queue[*ops.Call]
	probe        *ops.Call
	nextPriority ops.Priority   // of the next probe
	timer        services.Timer // set during the pause after a probe
}

func (b *circuitBreaker) tripped() bool { return b.failures >= 2 }

func (s *supervisor) noteResult(call *ops.Call, healthy bool) {
	b := &s.calls.breaker
	if !healthy {
		b.failures++
	} else if b.failures > 0 {
		s.resetBreaker()
	}
	s.probeEnded(call, !healthy)
}

func (s *supervisor) resetBreaker() {
	b := &s.calls.breaker
	b.failures = 0
	for priority := range b.held {
		for b.held[priority].Len() > 0 {
			s.enqueue(b.held[priority].Pop())
		}
	}
}

// probeEnded lets the next probe go, if this call was one.
func (s *supervisor) probeEnded(call *ops.Call, failed bool) {
	b := &s.calls.breaker
	if b.probe != call {
		return
	}
	pause := s.client.Config.BackoffMin
	b.probe = nil
	if !failed {
		pause = 0
	}
	b.timer = s.after(pause, func() {
		b.timer = nil
		s.probe()
	})
}

// probe starts the next probe, if it is time for one.
func (s *supervisor) probe() {
	b := &s.calls.breaker
	for range b.held {
		if b.probe != nil || b.timer != nil {
			return
		}
		// Keys whose saves always fail would take every probe, so the priorities take turns.
		held := &b.held[b.nextPriority]
		for b.nextPriority = (b.nextPriority + 1) % ops.Priorities; held.Len() > 0 && b.probe == nil; {
			if call := held.Pop(); !call.Taken() {
				// A background call leaves some budget to others, so on a server that is short of
				// budget it might never start. A probe must.
				call.Priority = min(call.Priority, ops.PriorityCaller)
				b.probe = call
				s.enqueue(call)
			}
		}
		s.startQueued()
	}
}
