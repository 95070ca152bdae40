package sim

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/keepblox-go/keepblox"
)

// forgetIdleSystems makes the next world start with a new actor system.
func forgetIdleSystems() {
	for len(idleSystems) > 0 {
		<-idleSystems
	}
}

// abandonActors leaves the actors of a crashed server and of a running one in the world's system.
func abandonActors(w *World) error {
	type wallet struct{ Coins int }
	servers := []*Server{w.Start("A"), w.Start("B")}
	for _, s := range servers {
		store, err := keepblox.NewStore(s.KeepBlox(), "Wallets", keepblox.StoreOptions[wallet]{})
		if err != nil {
			return err
		}
		if _, err := Load(s, store, "player of "+s.Name()); err != nil {
			return err
		}
	}
	servers[0].Crash()
	w.Run(time.Second)
	return nil
}

// registered counts a system's processes, whoever recorded them. The registry has no method that lists them.
func registered(system *actor.ActorSystem) (n int) {
	for _, shard := range system.ProcessRegistry.LocalPIDs.LocalPIDs {
		n += shard.Count()
	}
	return n
}

func TestClosedWorldLeavesNoActorsToTheNext(t *testing.T) {
	forgetIdleSystems()
	w := Test(t, Options{Seed: 1})
	system := w.actorSystem()
	empty := registered(system)
	if err := abandonActors(w); err != nil {
		t.Fatal(err)
	}
	if n := registered(system) - empty; n != 4 {
		t.Fatalf("the world has %d actors, want two supervisors and two profiles", n)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if n := registered(system) - empty; n != 0 {
		t.Errorf("%d actors outlived their world", n)
	}
	_ = w.Close()
	if len(idleSystems) != 1 {
		t.Errorf("a world that was closed twice gave back %d systems", len(idleSystems))
	}
	if Test(t, Options{Seed: 1}).actorSystem() != system {
		t.Error("the next world did not reuse the system")
	}
}

func TestSeedReplaysOnAUsedSystemAndInParallel(t *testing.T) {
	run := func() uint64 {
		w := New(Options{Seed: 1})
		if err := errors.Join(abandonActors(w), w.Close()); err != nil {
			t.Error(err)
		}
		return w.Hash()
	}
	forgetIdleSystems()
	want := run()
	var workers sync.WaitGroup
	for range cap(idleSystems) + 2 {
		workers.Go(func() {
			for range 10 {
				if got := run(); got != want {
					t.Errorf("the hash is %x, and was %x on a new system", got, want)
				}
			}
		})
	}
	workers.Wait()
}

func TestOpenWorldsNeverShareASystem(t *testing.T) {
	owners := map[*actor.ActorSystem]bool{}
	for range cap(idleSystems) + 2 { // so that closing them overfills the list
		w := Test(t, Options{Seed: 1})
		if err := abandonActors(w); err != nil {
			t.Fatal(err)
		}
		if owners[w.actorSystem()] {
			t.Fatal("two open worlds have one system")
		}
		owners[w.actorSystem()] = true
	}
}

func TestSystemThatTheTestHasUsedIsNotReused(t *testing.T) {
	for name, use := range map[string]func(*actor.ActorSystem){
		"an actor":     func(s *actor.ActorSystem) { s.Root.Spawn(actor.PropsFromFunc(func(actor.Context) {})) },
		"a subscriber": func(s *actor.ActorSystem) { s.EventStream.Subscribe(func(any) {}) },
		"a shutdown":   (*actor.ActorSystem).Shutdown,
	} {
		forgetIdleSystems()
		w := New(Options{})
		use(w.Start("A").Options().ActorSystem)
		if err := w.Close(); err != nil || len(idleSystems) > 0 {
			t.Errorf("after %s: %d systems were given back, with the error %v", name, len(idleSystems), err)
		}
	}
}

func TestWorldThatBlocksWhileClosingKeepsItsSystem(t *testing.T) {
	forgetIdleSystems()
	w := New(Options{})
	s := w.Start("A")
	s.KeepBlox()
	unblock := make(chan struct{})
	defer close(unblock)
	s.Go(func(context.Context) error {
		defer func() { <-unblock }()
		s.Sleep(time.Hour)
		return nil
	})
	w.Run(time.Second)
	if err := w.Close(); !errors.Is(err, ErrBlocked) || len(idleSystems) > 0 {
		t.Errorf("%d systems were given back, with the error %v", len(idleSystems), err)
	}
}
