package sim

import (
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// idleSystems holds the actor systems that closed worlds have given back. Making a system takes milliseconds,
// which is longer than most worlds live, so they are reused. Each takes a few megabytes, so few are kept.
var idleSystems = make(chan *pooledSystem, 8)

// libraryPrefix starts the name of every actor that the library spawns.
const libraryPrefix = "keepblox-"

// pooledSystem is an actor system that serves one world at a time. Worlds with the same seed give their actors the
// same names, and the actors of a crashed server never stop. So it records each actor that a world spawns, and
// removes them all before the next world comes.
type pooledSystem struct {
	*actor.ActorSystem
	ownSubscribers int32 // how many subscribers protoactor itself has on the event stream

	mu      sync.Mutex
	spawned []*actor.PID
	foreign bool // an actor that is not the library's was spawned
}

// actorSystem returns the system that the world's servers share.
func (w *World) actorSystem() *actor.ActorSystem {
	if w.actors == nil {
		select {
		case w.actors = <-idleSystems:
		default:
			w.actors = newPooledSystem()
		}
	}
	return w.actors.ActorSystem
}

// releaseActorSystem offers the world's system to later worlds, once the scheduler has ended every task.
// A task that is blocked may still use the system, so a world that has one keeps it.
func (w *World) releaseActorSystem() {
	if w.actors == nil || w.abandoned != nil || !w.actors.reset() {
		return
	}
	select {
	case idleSystems <- w.actors:
	default:
	}
	w.actors = nil
}

func newPooledSystem() *pooledSystem {
	system := actor.NewActorSystem(
		actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }),
		// A dead letter leaves a goroutine behind for this long.
		actor.WithDeadLetterThrottleInterval(time.Millisecond))
	p := &pooledSystem{ActorSystem: system, ownSubscribers: system.EventStream.Length()}
	system.Root = system.Root.WithSpawnMiddleware(p.record)
	return p
}

// record is the spawn middleware that notes each actor. It passes itself on to the library's actors,
// and so notes their children too.
func (p *pooledSystem) record(next actor.SpawnFunc) actor.SpawnFunc {
	return func(s *actor.ActorSystem, name string, props *actor.Props, by actor.SpawnerContext) (*actor.PID, error) {
		ours := strings.HasPrefix(name, libraryPrefix)
		if ours {
			props.Configure(actor.WithSpawnMiddleware(p.record))
		}
		p.mu.Lock()
		p.spawned = append(p.spawned, s.NewLocalPID(name))
		p.foreign = p.foreign || !ours
		p.mu.Unlock()
		return next(s, name, props, by)
	}
}

// reset removes the library's actors, and reports whether the system is then as good as new. It is not if the
// test has used it too: the test's own actors and subscribers run outside the simulator, and may outlive the world.
func (p *pooledSystem) reset() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.foreign || p.IsStopped() || p.EventStream.Length() != p.ownSubscribers {
		return false
	}
	for _, pid := range p.spawned {
		p.ProcessRegistry.Remove(pid)
	}
	p.spawned = nil
	return true
}
