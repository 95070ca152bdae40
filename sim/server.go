package sim

import (
	"context"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim/sched"
)

// ServerOptions describe a server.
type ServerOptions struct {
	// Players sizes its budget and the experience's, on a rationed model. Loads
	// do not change it.
	Players int
	// EmptyBudget starts it without the burst that a new server gets.
	EmptyBudget bool
	// Config is for the library that [Server.KeepBlox] starts.
	Config keepblox.Config
}

// Server is one lifetime of a game server's process.
type Server struct {
	world   *World
	options ServerOptions
	process *sched.Process
	backend *services.Backend
	budget  *budget // nil unless the model is rationed
	usage   Usage
	lock    processLock
	anchors map[services.Key]bool // what its beats have anchored, whether or not the database has heard
	// doubtsUntil is two keepalives after the last one that failed.
	doubtsUntil time.Duration
	batcher     batcher
	library     *keepblox.Server
	errors      []error
	callers     []services.Waiter // the tasks that are in Call
}

// Start starts a server, with at most one set of options.
func (w *World) Start(name string, options ...ServerOptions) *Server {
	s := &Server{world: w, process: w.scheduler.NewProcess(name)}
	if len(options) > 1 {
		panic("sim: Start takes at most one ServerOptions")
	}
	for _, o := range options {
		s.options = o
	}
	s.lock.watchingSince = w.Now()
	s.batcher.freeAt = make([]time.Duration, max(0, w.model.BatchWorkers))
	w.servers = append(w.servers, s)
	s.backend = &services.Backend{
		Data:      dataStore{s},
		History:   dataStore{s},
		Beats:     beatStore{s},
		Messaging: messaging{s},
		Ordered:   orderedStore{s},
		Traits:    w.model.Traits,
	}
	if w.model.Transactions {
		s.backend.PutAll = dataStore{s}.putAll
	}
	if w.model.Rationed {
		s.budget = newBudget(s)
		s.backend.Budget = s.budget
		w.quotas.users += s.options.Players
	}
	s.Logf("starts")
	return s
}

// Name is the name given to Start.
func (s *Server) Name() string { return s.process.Name() }

// Backend is the services as this server reaches them: charged, slow and faulty.
func (s *Server) Backend() *services.Backend { return s.backend }

// Runtime is the server's clocks, timers and tasks.
func (s *Server) Runtime() services.Runtime { return s.process }

// Usage is what this server has spent.
func (s *Server) Usage() Usage { return s.usage }

// Sleep blocks the calling task for d.
func (s *Server) Sleep(d time.Duration) { _ = s.process.Sleep(context.Background(), d) }

// WithTimeout is context.WithTimeout in virtual time.
func (s *Server) WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return s.process.WithTimeout(ctx, d)
}

// Crash kills the server where it stands. Its calls that are still on their way
// never land, unless a fault is holding them. In one of the server's own tasks,
// Crash does not return.
func (s *Server) Crash() {
	if !s.Crashed() {
		s.Logf("CRASHES")
	}
	s.lock.lose(s.world.Now())
	for _, caller := range s.callers {
		caller.Wake()
	}
	s.process.Crash()
}

// Crashed reports whether the server has crashed.
func (s *Server) Crashed() bool { return s.process.Crashed() }

// Restart crashes the server, if it still runs, and starts another with the same
// name and options.
func (s *Server) Restart() *Server {
	s.Crash()
	return s.world.Start(s.Name(), s.options)
}

// Pause freezes the server, as SIGSTOP does. Calls that it has sent still land.
func (s *Server) Pause() {
	s.Logf("PAUSES")
	s.process.Pause()
}

// Resume ends a pause.
func (s *Server) Resume() {
	s.Logf("resumes")
	s.process.Resume()
}

// Partition cuts the server off from some services until the rule is cleared.
// Its messages vanish in both directions, and its other calls fail. Where a crash
// gives LockFreed, so does a partition from the database, until the first beat
// after it. The database is the beat store, or with Traits.BeatsApart the data store.
func (s *Server) Partition(from Op) *Rule {
	rule := s.world.Inject(Fault{Server: s.Name(), Op: from, Effect: Drop})
	if s.world.model.cutsDatabase(rule.fault.Op) {
		s.lock.partitions = append(s.lock.partitions, rule)
		s.disconnect()
	}
	return rule
}

// StepClock moves the server's wall clock, forwards or back.
func (s *Server) StepClock(d time.Duration) {
	s.Logf("its clock steps by %v", d)
	s.process.StepClock(d)
}

// SetDrift makes the server's clocks and timers run at 1+drift times true speed.
// It panics unless drift is within ±0.5.
func (s *Server) SetDrift(drift float64) {
	s.Logf("its clock drifts by %+.2f%%", 100*drift)
	s.process.SetDrift(drift)
}
