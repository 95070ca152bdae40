package supervisor

import (
	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
)

// gate keeps a server from hammering a service that is down. After two failures
// in a row, retries wait while one probe at a time goes ahead; any success lets
// them all go. First tries are never held, so one bad key slows no other.
type gate struct {
	failures int
	held     [errand.Priorities]task.Queue[*errand.Call]
	probe    *errand.Call
	turn     errand.Priority
	timer    services.Timer // the rest after a failed probe
}

func (g *gate) closed() bool { return g.failures >= 2 }

func (s *Supervisor) learn(call *errand.Call, healthy bool) {
	g := &s.calls.gate
	if !healthy {
		g.failures++
	} else if g.failures > 0 {
		s.openGate()
	}
	s.probed(call, !healthy)
}

func (s *Supervisor) openGate() {
	g := &s.calls.gate
	g.failures = 0
	for priority := range g.held {
		for g.held[priority].Len() > 0 {
			s.enqueue(g.held[priority].Pop())
		}
	}
}

// probed lets the next probe go, if this call was one.
func (s *Supervisor) probed(call *errand.Call, failed bool) {
	g := &s.calls.gate
	if g.probe != call {
		return
	}
	rest := s.desk.Config.BackoffMin
	if g.probe = nil; !failed {
		rest = 0
	}
	g.timer = s.after(rest, func() {
		g.timer = nil
		s.probe()
	})
}

func (s *Supervisor) probe() {
	g := &s.calls.gate
	for range g.held {
		if g.probe != nil || g.timer != nil {
			return
		}
		// The priorities take turns, or keys whose saves always fail would take every probe.
		held := &g.held[g.turn]
		for g.turn = (g.turn + 1) % errand.Priorities; held.Len() > 0 && g.probe == nil; {
			if call := held.Pop(); !call.Claimed() {
				// A retry's reserve would keep a server that is short of budget from ever probing.
				call.Priority = min(call.Priority, errand.Asking)
				g.probe = call
				s.enqueue(call)
			}
		}
		s.pump()
	}
}
