package ops

import (
	"context"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// Supervisor is what actors and operations ask of the per-server actor.
type Supervisor interface {
	// Submit queues a service call.
	Submit(*Call)
	// Spawn starts a child actor.
	Spawn(props *actor.Props, name string) error

	// List puts a key in the server's beats until Unlist has been called as often,
	// so that a rescuer finds the key. If landed is not nil, a beat is sent soon
	// and landed is resolved once one has listed the key.
	List(key services.Key, landed *task.Future)
	Unlist(key services.Key)
	// Offer replaces what the beats carry for a listed key. If it does not fit,
	// the session gets an Uncovered message.
	Offer(key services.Key, body []byte, from Session)

	// BeatNow sends a beat without waiting for its time.
	BeatNow()

	// BeatsLanding reports whether this server's beats are landing.
	BeatsLanding() bool
	// BeatsReliable reports whether others may take this server's silence for its death.
	BeatsReliable() bool
	// FirstBeat is resolved when the first beat has landed or failed.
	FirstBeat() *task.Future
	LastBeat() time.Duration
	ObserverHealth() liveness.ObserverHealth
}

// Env is what everything on one server shares.
type Env struct {
	Server     string
	Backend    *services.Backend
	Runtime    services.Runtime
	Supervisor Supervisor
	// Life ends when the server stops. Work that must outlive its caller runs on it.
	Life context.Context
	// Passive is set for a client that sends no beats.
	Passive bool
	// Report takes a background problem, and Observe an event. Neither blocks.
	Report  func(op string, key services.Key, err error)
	Observe func(Event)

	Sessions Registry
	Ops      task.WaitGroup // what a shutdown waits for
	Hints    task.WaitGroup // notices on their way to other servers
	Hooks    task.WaitGroup // the game's hooks that are queued or running

	Watches Watches
	Workers task.WorkerPool

	// What only a store that knows the type can do: take in a document's mail, and rank a rescued profile.
	OnMail, OnRescue StoreCallbacks

	writers, traders task.KeyedMutex
}

// StoreCallbacks holds a function of a key for each of some stores.
type StoreCallbacks struct{ byStore sync.Map }

// Set replaces a store's function.
func (f *StoreCallbacks) Set(store string, follow func(context.Context, services.Key)) {
	f.byStore.Store(store, follow)
}

func (f *StoreCallbacks) call(ctx context.Context, key services.Key) (followed bool) {
	follow, followed := f.byStore.Load(key.Store)
	if followed {
		follow.(func(context.Context, services.Key))(ctx, key)
	}
	return followed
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
	Rationed // a call waited for budget
)

// Unix is the time that records are labelled with.
func (e *Env) Unix() int64 { return e.Runtime.Now().Unix() }

// Go starts a short task.
func (e *Env) Go(fn func()) { e.Workers.Go(e.Runtime, fn) }

// Background starts an operation that a shutdown waits for.
func (e *Env) Background(fn func()) {
	e.Ops.Add()
	e.Go(func() {
		defer e.Ops.Done()
		fn()
	})
}

// Beside names a key in one of the stores that stand beside a store.
func (e *Env) Beside(store, suffix, name string) services.Key {
	return services.Key{Store: names.Beside(store, suffix, e.Backend.Traits.KeyBytes), Name: name}
}

// LowOn reports whether a call of this cost would have to wait for budget.
func (e *Env) LowOn(cost services.Cost, priority Priority) bool {
	return e.Backend.Budget != nil && e.Backend.Budget.Available(cost) <= priority.Reserve()
}
