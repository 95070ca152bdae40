package ops

import (
	"context"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/visit"
	"github.com/keepblox-go/keepblox/services"
)

// Supervisor is what profiles and operations ask of the per-server actor. No method waits for a service.
type Supervisor interface {
	// Submit queues a service call.
	Submit(*Call)
	// Spawn starts a child actor.
	Spawn(props *actor.Props, name string) error
	// Rescue stores the last snapshot of a session that cannot go on, and frees its key.
	Rescue(*registry.Failure)

	// List puts a key in the server's beats, so that a rescuer finds it. The key stays there until
	// Unlist has been called as often. If landed is not nil, a beat is sent soon, and landed is
	// resolved once a rescuer is sure to find the key. If the beat is full, the key is left out.
	List(key services.Key, landed *task.Future)
	Unlist(key services.Key)
	// Offer replaces what the beats carry for a listed key. If the beat has no room for it, the
	// supervisor calls the session's SnapshotRejected.
	Offer(key services.Key, body []byte, from registry.Session)

	// BeatNow sends a beat without waiting for its time.
	BeatNow()
	// FirstBeat is resolved when the server's first beat has landed or failed.
	FirstBeat() *task.Future
	// LastBeatAt is when the last beat that landed was sent.
	LastBeatAt() time.Duration
	// BeatsLanding reports whether this server's beats are landing.
	BeatsLanding() bool
	// BeatsReliable reports whether others may take this server's silence for its death.
	BeatsReliable() bool
	// BeatsVolatile reports whether the beat store could lose this server's snapshots in a restart.
	BeatsVolatile() bool
	// ObserverHealth is how far this server can trust what it sees of other servers' beats.
	ObserverHealth() liveness.ObserverHealth
}

// Env is what everything on one server shares. It is safe for concurrent use.
type Env struct {
	Server     string // the server's id, which no other process ever has
	Backend    *services.Backend
	Runtime    services.Runtime
	Supervisor Supervisor
	// Life ends when the server stops. Work that must outlive its caller runs on it.
	Life context.Context
	// Passive is set for a client that sends no beats, such as an operator's.
	Passive bool
	// Report takes a background problem, and Emit an event for the metrics. Neither blocks.
	Report func(activity string, key services.Key, err error)
	Emit   func(Event)
	// Trace, which only a simulation sets, is told of each message that a profile handles.
	Trace func(key services.Key, message string)

	KnownStores KnownStores
	Watchdog    task.Watchdog // the game's code that runs apart from any session's turn and checks
	Sessions    registry.Registry
	Workers     task.WorkerPool
	Threads     visit.Threads // of the attached engines

	// A shutdown waits for these, and then runs the cleanups.
	Ops      task.WaitGroup // operations under way
	Chores   task.WaitGroup // work that saves no play, such as notices, for which it waits only briefly
	Hooks    task.WaitGroup // the game's hooks that are queued or running
	Cleanups Cleanups

	// Operations work on raw JSON. These let a store that knows the game's type follow them up, by
	// applying a document's new mail and by scoring a rescued profile.
	OnMail, OnRescue StoreCallbacks

	// Two writers of one key on one server would only conflict, so once.Commit locks
	// the key in Writers.
	Writers task.KeyedMutex
	// A transaction first locks in Readers its keys that are not open here, and then in Traders those that are.
	// A loan to another server's transaction holds its key's lock in Traders too.
	Readers, Traders task.KeyedMutex
	Loans            Loans
}

// StoreCallbacks holds one callback for each of some stores.
type StoreCallbacks struct{ byStore sync.Map }

// Set replaces a store's callback.
func (s *StoreCallbacks) Set(store string, callback func(context.Context, services.Key)) {
	s.byStore.Store(store, callback)
}

// Call runs the callback of a key's store, and reports whether it has one.
func (s *StoreCallbacks) Call(ctx context.Context, key services.Key) bool {
	callback, found := s.byStore.Load(key.Store)
	if found {
		callback.(func(context.Context, services.Key))(ctx, key)
	}
	return found
}

// Event is something that metrics count.
type Event struct {
	Kind  EventKind
	Store string
	Took  time.Duration
	Err   error
}

// EventKind says what happened.
type EventKind uint8

// The kinds of event.
const (
	Loaded EventKind = iota
	Saved
	HandedOver
	TookOver
	Rescued
	Repaired
	Stalled  // the game's code ran for too long
	Rationed // a call waited for budget
	Visited  // a profile used an engine's thread
)

// Unix is the time that records are labelled with.
func (e *Env) Unix() int64 { return e.Runtime.Now().Unix() }

// Go starts a short task.
func (e *Env) Go(fn func()) { e.Workers.Go(e.Runtime, fn) }

// Waiting makes one of the game's calls that may wait for an engine, perhaps on that engine's own thread.
func (e *Env) Waiting(call func() error) error { return e.Threads.Lend(e.Runtime, call) }

// Pausing returns the pause function for long work that has a stopwatch.
func (e *Env) Pausing(progress func()) func() {
	return func() {
		progress()
		e.Runtime.Yield()
	}
}

// Background starts a task that a shutdown waits for.
func (e *Env) Background(fn func()) {
	e.Ops.Add()
	e.Go(func() {
		defer e.Ops.Done()
		fn()
	})
}

// Beside names a key in one of the stores that the library keeps beside a store.
func (e *Env) Beside(store, suffix, name string) services.Key {
	return services.Key{Store: names.Beside(store, suffix, e.Backend.Traits.KeyBytes), Name: name}
}

// LowOn reports whether a call of this cost would have to wait for budget.
func (e *Env) LowOn(cost services.Cost, priority Priority) bool {
	return e.Backend.Budget != nil && e.Backend.Budget.Available(cost) <= priority.Reserve()
}
