package sim

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
	"github.com/keepblox-go/keepblox/sim/sched"
)

// Options describe a world.
type Options struct {
	Seed uint64
	// Model defaults to [Database].
	Model Model
	// Trace, if set, receives a timeline of calls, faults and logs.
	Trace io.Writer
}

// World is one simulation: a clock, the services and any number of servers.
// After a panic, a livelock, or a task that blocks or never ends, it runs nothing
// more, and [World.Err] says why.
type World struct {
	seed      uint64
	model     Model
	trace     io.Writer
	scheduler *sched.Scheduler
	cloud     *sched.Process // the services' timers and wall clock
	chance    *rand.Rand     // latencies and faults
	random    *rand.Rand     // the user's
	storage   *services.Backend
	actors    *pooledSystem // nil until a server needs it

	rules         []*Rule
	delayed       int // calls that a fault holds back, and that will still land
	subscriptions []*subscription
	servers       []*Server             // all that were ever started
	lockOwners    map[string]*Server    // by the name in its beats
	keepalives    map[string]*keepalive // likewise
	standbyOutage *standbyOutage        // nil unless the standby is lost
	quotas        quotas
	usage         Usage
	ledger        ledger

	err    error
	onFail func(error)
	closed bool
	// abandoned is set if a task has blocked, and closed if its step ever ends.
	abandoned <-chan struct{}
}

// New returns a world at time zero. Close it when done. In a test, use [Test].
func New(o Options) *World {
	if o.Model == (Model{}) {
		o.Model = Database()
	}
	w := &World{
		seed:       o.Seed,
		model:      o.Model,
		trace:      o.Trace,
		scheduler:  sched.New(o.Seed),
		chance:     rand.New(rand.NewPCG(o.Seed, 0xC4A9CE)),
		random:     rand.New(rand.NewPCG(o.Seed, 0x05E12)),
		lockOwners: map[string]*Server{},
		keepalives: map[string]*keepalive{},
		quotas:     quotas{written: map[services.Key][]write{}, items: map[string]item{}},
		ledger:     ledger{acknowledged: map[services.Key]counters{}},
	}
	w.cloud = w.scheduler.NewProcess("the world")
	w.storage = memory.NewWithClock(w.cloud.Now)
	w.storage.Traits = o.Model.Traits
	return w
}

// Model is the model that the world runs on.
func (w *World) Model() Model { return w.model }

// Now is the true time since the start.
func (w *World) Now() time.Duration { return w.scheduler.Now() }

// Rand is a generator for the test's own choices. It follows from the seed.
func (w *World) Rand() *rand.Rand { return w.random }

// Hash sums up all that has happened. If two runs of one seed differ in it, the
// code under test takes time, order or chance from outside the simulator.
func (w *World) Hash() uint64 { return w.scheduler.Hash() }

// Usage is what all servers have spent, crashed ones included.
func (w *World) Usage() Usage { return w.usage }

// Run lets d pass. It must not be called from a task.
func (w *World) Run(d time.Duration) { w.RunUntil(d, func() bool { return false }) }

// RunUntil runs until done reports true, which it asks after every step, and
// reports whether that happened within limit. done must not block.
func (w *World) RunUntil(limit time.Duration, done func() bool) bool {
	if w.err != nil {
		return false
	}
	var err error
	w.watch(func(dog *watchdog) {
		err = w.scheduler.RunUntil(limit, func() bool { return !dog.stepped() || done() })
	})
	if w.abandoned != nil {
		return false
	}
	w.fail(w.scheduler.Err())
	return err == nil
}

// After calls fn, which must not block, once d has passed.
func (w *World) After(d time.Duration, fn func()) { w.cloud.After(d, fn) }

// SetLatency changes the round trip of later calls.
func (w *World) SetLatency(latency Span) {
	w.model.Latency = latency
	w.Logf("latency is now %v to %v", latency.Min, latency.Max)
}

// StepClock moves the services' wall clock, by which ages are measured.
func (w *World) StepClock(d time.Duration) {
	w.cloud.StepClock(d)
	w.Logf("the services' clock steps by %v", d)
}

func (w *World) fail(err error) {
	if err == nil || w.err != nil {
		return
	}
	w.err = err
	if w.abandoned == nil { // or else the clock is the blocked task's
		w.Logf("STOPPED: %v", err)
	}
	if w.onFail != nil {
		w.onFail(err)
	}
}

// Stopped reports whether a panic, a livelock, or a task that blocks or never
// ends has stopped the world.
func (w *World) Stopped() bool { return w.err != nil }

// Err joins what stopped the world, if anything did, and the ledger's violations.
func (w *World) Err() error {
	all := []error{w.err}
	for _, v := range w.ledger.violations {
		all = append(all, v)
	}
	if err := errors.Join(all...); err != nil {
		return fmt.Errorf("seed %d: %w", w.seed, err)
	}
	return nil
}

// Close ends every task, leaves no goroutine, and returns [World.Err]. After
// [ErrBlocked] the tasks stay for as long as the blocked one does.
func (w *World) Close() error {
	switch {
	case w.closed:
	case w.abandoned != nil:
		w.closed = true
		go func() {
			<-w.abandoned
			w.trace = nil
			w.scheduler.Close()
		}()
	default:
		w.closed, w.trace = true, nil
		w.watch(func(*watchdog) { w.scheduler.Close() }) // a deferred call may block
		w.releaseActorSystem()
	}
	return w.Err()
}
