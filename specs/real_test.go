package specs

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/asynkron/protoactor-go/actor"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
)

// The specs here need real goroutines: the race detector, Goexit, or a host's actors.

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type live struct {
	*keepblox.Store[Player]
	server *keepblox.Server
}

func startLive(t *testing.T, backend *services.Backend, so keepblox.ServerOptions, o options) live {
	t.Helper()
	if so.Logger == nil {
		so.Logger = slog.New(slog.DiscardHandler)
	}
	server, err := keepblox.NewServer(backend, so)
	must(t, err)
	t.Cleanup(func() { must(t, backend.Close()) })
	store, err := keepblox.NewStore(server, players, o)
	must(t, err)
	return live{store, server}
}

func (l live) load(t *testing.T, key string) *keepblox.Profile[Player] {
	t.Helper()
	p, err := l.Load(t.Context(), key)
	must(t, err)
	return p
}

func (l live) wantCoins(t *testing.T, want int64) {
	t.Helper()
	d, err := l.Peek(t.Context(), ana)
	if err != nil || d.Coins != want {
		t.Fatalf("%d coins are stored (%v), want %d", d.Coins, err, want)
	}
}

// apart runs fn on a goroutine that it may end.
func apart(fn func()) {
	var done sync.WaitGroup
	done.Go(fn)
	done.Wait()
}

func TestEveryStoredCopyIsOfOneInstant(t *testing.T) {
	const total = 1000
	balanced := func(d *Player) error { return refuseIf(d.Stats["purse"]+d.Stats["bank"] != total) }
	var reports []error
	s := startLive(t, memory.New(), keepblox.ServerOptions{
		Config:  keepblox.Config{Heartbeat: 2 * time.Millisecond},
		OnError: func(err error) { reports = append(reports, err) },
	}, options{Template: Player{Stats: map[string]int64{"purse": total}, Items: items(1000)}, Validate: balanced})
	p := s.load(t, ana)
	move := func(d *Player) { d.Stats["purse"]--; d.Stats["bank"]++; d.Coins++ }
	var game sync.WaitGroup
	var moves [2]int64
	for i, step := range []func() error{
		func() error { return p.Mutate(move) },
		func() error { return p.Update(func(d *Player) error { move(d); return nil }) },
	} {
		game.Go(func() {
			for ; step() == nil; runtime.Gosched() {
				moves[i]++
			}
		})
	}
	for range 200 {
		must(t, p.Save(t.Context()))
		kept := p.Data()
		must(t, balanced(&kept))
		kept.Stats["bank"] = -1
	}
	must(t, p.Release(t.Context()))
	game.Wait()
	s.wantCoins(t, moves[0]+moves[1])
	must(t, s.server.Shutdown(t.Context()))
	for _, err := range reports {
		if errors.Is(err, keepblox.ErrSchema) {
			t.Errorf("a torn copy was checked: %v", err)
		}
	}
}

func TestCallbackThatEndsItsGoroutineIsRolledBack(t *testing.T) {
	s := startLive(t, memory.New(), keepblox.ServerOptions{}, options{})
	p := s.load(t, ana)
	must(t, p.Mutate(func(d *Player) { d.Coins = 1 }))
	apart(func() { _ = p.Update(func(d *Player) error { d.Coins = 1000; runtime.Goexit(); return nil }) })
	must(t, p.Update(func(d *Player) error { d.Coins++; return nil }))
	must(t, p.Save(t.Context()))
	apart(func() { _ = p.Mutate(func(d *Player) { d.Coins = 1000; runtime.Goexit() }) })
	if err := p.Release(t.Context()); !errors.Is(err, keepblox.ErrTorn) {
		t.Fatalf("Release gave %v, want ErrTorn", err)
	}
	s.wantCoins(t, 2)
}

func TestHookThatEndsItsGoroutineStopsNoRelease(t *testing.T) {
	exitAt := func(coins int64) {
		if coins == 1 {
			runtime.Goexit()
		}
	}
	for name, o := range map[string]options{
		"OnSaving": {OnSaving: func(_ string, d *Player, _ error) { exitAt(d.Coins) }},
		"OnSaved":  {OnSaved: func(_ string, d Player) { exitAt(d.Coins) }},
		"Validate": {Validate: func(d *Player) error { exitAt(d.Coins); return nil }},
	} {
		t.Run(name, func(t *testing.T) {
			// These bound a failing run only.
			config := keepblox.Config{
				CallTimeout: time.Second, LoadTimeout: 5 * time.Second, ShutdownDeadline: time.Second,
			}
			s := startLive(t, memory.New(), keepblox.ServerOptions{Config: config}, o)
			p := s.load(t, ana)
			must(t, p.Mutate(func(d *Player) { d.Coins = 1 }))
			apart(func() { _ = p.Save(t.Context()) })
			must(t, p.Mutate(func(d *Player) { d.Coins = 2 }))
			must(t, p.Release(t.Context()))
			s.wantCoins(t, 2)
		})
	}
}

func TestCallOnTheSameProfileInsideMutateFailsInEveryBuild(t *testing.T) {
	p := startLive(t, memory.New(), keepblox.ServerOptions{}, options{}).load(t, ana)
	var inner [2]error
	must(t, p.Mutate(func(*Player) { inner = [2]error{p.Mutate(func(*Player) {}), p.View(func(*Player) {})} }))
	for _, err := range inner {
		if !errors.Is(err, keepblox.ErrReentrant) {
			t.Errorf("the inner call gave %v, want ErrReentrant", err)
		}
	}
}

func TestServersLiveInTheGamesActorSystemAndLeaveItRunning(t *testing.T) {
	system := actor.NewActorSystem(
		actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }),
		actor.WithDeadLetterThrottleInterval(time.Millisecond))
	backend, embedded := memory.New(), keepblox.ServerOptions{Name: "game", ActorSystem: system}
	a, b := startLive(t, backend, embedded, options{}), startLive(t, backend, embedded, options{})
	game := system.Root.Spawn(actor.PropsFromFunc(func(c actor.Context) {
		if s, ok := c.Message().(live); ok {
			p, err := s.Load(context.Background(), ana)
			if err == nil {
				err = p.Mutate(func(d *Player) { d.Coins++ })
			}
			c.Respond([]error{err})
		}
	}))
	join := func(s live) error {
		answer, err := system.Root.RequestFuture(game, s, time.Minute).Result()
		must(t, err)
		return answer.([]error)[0]
	}
	must(t, join(a))
	if _, there := system.ProcessRegistry.GetLocal("keepblox-" + a.server.ID()); !there {
		t.Error("the server is not in the game's system")
	}
	must(t, a.server.Shutdown(t.Context()))
	if err := join(a); !errors.Is(err, keepblox.ErrClosing) {
		t.Errorf("a load after the shutdown gave %v", err)
	}
	must(t, join(b))
	must(t, b.Close(t.Context()))
	startLive(t, backend, embedded, options{}).wantCoins(t, 2)
	if system.IsStopped() {
		t.Error("the game's system was stopped")
	}
	must(t, system.Root.StopFuture(game).Wait())
}

func TestActorSystemWithMetricsDoesNotKeepReleasedProfiles(t *testing.T) {
	system := actor.NewActorSystem(
		actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }),
		actor.WithDeadLetterThrottleInterval(time.Millisecond), actor.WithMetricProviders(sdkmetric.NewMeterProvider()))
	p := startLive(t, memory.New(), keepblox.ServerOptions{ActorSystem: system}, options{}).load(t, ana)
	var data weak.Pointer[Player]
	must(t, p.View(func(d *Player) { data = weak.Make(d) }))
	must(t, p.Release(t.Context()))
	for tries := 0; data.Value() != nil; tries++ {
		runtime.GC()
		if tries == 1000 {
			t.Fatal("the released profile is still in memory")
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func TestBackgroundProblemGoesToTheLogAndOnErrorOnce(t *testing.T) {
	var log bytes.Buffer
	calls := 0
	s := startLive(t, memory.New(), keepblox.ServerOptions{
		Logger:  slog.New(slog.NewTextHandler(&log, nil)),
		OnError: func(error) { calls++; panic("in OnError") },
	}, options{})
	for _, key := range []string{ana, bob} {
		p := s.load(t, key)
		must(t, p.Mutate(func(d *Player) { d.Name = "private\xff" }))
		must(t, p.Save(t.Context()))
		must(t, p.Mutate(func(d *Player) { d.Coins++ }))
	}
	must(t, s.server.Shutdown(t.Context()))
	text := log.String()
	if calls != 2 || strings.Count(text, "Data.name") != 2 ||
		!strings.Contains(text, "store=Players key=bob") || strings.Contains(text, "private") {
		t.Errorf("OnError ran %d times, and the log is:\n%s", calls, text)
	}
}
