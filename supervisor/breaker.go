package supervisor

import (
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// circuitBreaker keeps a server from hammering a service that is down. After two failures
// in a row, retries wait while one probe at a time goes ahead; any success lets
// them all go. First tries are never held, so one bad key slows no other.
type circuitBreaker struct {
	failures int
	held     [ops.Priorities]task.Queue[*ops.Call]
	probe    *ops.Call
	turn     ops.Priority
	timer    services.Timer // the rest after a failed probe
}

func (g *circuitBreaker) tripped() bool { return g.failures >= 2 }

func (s *supervisor) learn(call *ops.Call, healthy bool) {
	g := &s.calls.breaker
	if !healthy {
		g.failures++
	} else if g.failures > 0 {
		s.resetBreaker()
	}
	s.probed(call, !healthy)
}

func (s *supervisor) resetBreaker() {
	g := &s.calls.breaker
	g.failures = 0
	for priority := range g.held {
		for g.held[priority].Len() > 0 {
			s.enqueue(g.held[priority].Pop())
		}
	}
}

// probed lets the next probe go, if this call was one.
func (s *supervisor) probed(call *ops.Call, failed bool) {
	g := &s.calls.breaker
	if g.probe != call {
		return
	}
	rest := s.client.Config.BackoffMin
	g.probe = nil
	if !failed {
		rest = 0
	}
	g.timer = s.after(rest, func() {
		g.timer = nil
		s.probe()
	})
}

func (s *supervisor) probe() {
	g := &s.calls.breaker
	for range g.held {
		if g.probe != nil || g.timer != nil {
			return
		}
		// The priorities take turns, or keys whose saves always fail would take every probe.
		held := &g.held[g.turn]
		for g.turn = (g.turn + 1) % ops.Priorities; held.Len() > 0 && g.probe == nil; {
			if call := held.Pop(); !call.Claimed() {
				// A retry's reserve would keep a server that is short of budget from ever probing.
				call.Priority = min(call.Priority, ops.PriorityRequest)
				g.probe = call
				s.enqueue(call)
			}
		}
		s.pump()
	}
}
