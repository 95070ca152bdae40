package supervisor

import (
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/services"
)

// sweep asks the sessions that have changed for their snapshots.
//
// A few tasks share the sessions, and each makes the snapshots of those that it takes. That is far
// cheaper than a task for each session. But a snapshot runs the game's code, which may sleep or never
// return. So the sweep checks its pace, and doubles its tasks whenever they seem to be waiting.
type sweep struct {
	rt       services.Runtime
	sessions []registry.Session // not empty
	patience time.Duration      // for this long, tasks that make steady progress get no help
	finish   func()             // called once every session has answered

	taken    atomic.Int64 // how many of the sessions a task has taken
	answered atomic.Int64

	// Only start, and then each checkPace in turn, uses these.
	tasks      int
	lastLeft   int
	lastHelped time.Duration
}

const (
	sessionsPerTask = 4096
	maxSweepTasks   = 4096
	paceGap         = 5 * time.Millisecond
	// A task that needs longer than this for each session is taken to be waiting.
	slowSnapshot = time.Millisecond
)

func (s *sweep) start() {
	s.lastLeft = len(s.sessions)
	s.addTasks(1 + len(s.sessions)/sessionsPerTask)
	if len(s.sessions) > s.tasks {
		s.rt.After(paceGap, s.checkPace)
	}
}

// left is how many sessions no task has taken yet.
func (s *sweep) left() int { return max(0, len(s.sessions)-int(s.taken.Load())) }

func (s *sweep) finished() bool { return int(s.answered.Load()) == len(s.sessions) }

func (s *sweep) addTasks(n int) {
	s.tasks += n
	s.lastHelped = s.rt.Elapsed()
	for range n {
		s.rt.Go(s.work)
	}
}

func (s *sweep) work() {
	answer := s.answer
	for {
		i := int(s.taken.Add(1)) - 1
		switch {
		case i >= len(s.sessions):
			return
		case s.sessions[i].NeedsSnapshot():
			s.sessions[i].Snapshot(answer)
		default:
			answer()
		}
	}
}

func (s *sweep) answer() {
	if int(s.answered.Add(1)) == len(s.sessions) {
		s.finish()
	}
}

func (s *sweep) checkPace() {
	left := s.left()
	if left == 0 {
		return
	}
	waiting := s.lastLeft-left < s.tasks*int(paceGap/slowSnapshot)
	if waiting || s.rt.Elapsed()-s.lastHelped > s.patience {
		s.addTasks(min(s.tasks, left, maxSweepTasks-s.tasks))
	}
	s.lastLeft = left
	s.rt.After(paceGap, s.checkPace)
}
