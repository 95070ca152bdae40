package sim_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/conformance"
	"github.com/keepblox-go/keepblox/sim"
	"github.com/keepblox-go/keepblox/sim/sched"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var key = services.Key{Store: "S", Name: "k"}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got error %v, want %v", err, want)
	}
}

func roblox(t testing.TB) *sim.World { return sim.Test(t, sim.Options{Seed: 1, Model: sim.Roblox()}) }

func withLocks(lock services.Lock) sim.Model {
	model := sim.Database()
	model.CrashLock = lock
	return model
}

func read(s *sim.Server) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := s.Backend().Data.Get(ctx, key)
		return err
	}
}

// overwrite is an unsafe library: it stores a value whatever is there.
func overwrite(s *sim.Server, value string) func(context.Context) error {
	return func(ctx context.Context) error {
		entry, err := s.Backend().Data.Get(ctx, key)
		if err == nil {
			write := services.Write{Key: key, If: entry.Version, Value: []byte(value), Writer: s.Name(), Cause: "save"}
			_, err = s.Backend().Data.Put(ctx, write)
		}
		return err
	}
}

func beat(s *sim.Server, b services.Beat) error {
	return s.Do(func(ctx context.Context) error {
		_, err := s.Backend().Beats.Beat(ctx, b)
		return err
	})
}

func look(t testing.TB, s *sim.Server) (pulse services.Pulse) {
	t.Helper()
	must(t, s.Do(func(ctx context.Context) (err error) {
		pulse, _, err = s.Backend().Beats.Look(ctx, "a", key)
		return err
	}))
	return pulse
}

func TestModelsConform(t *testing.T) {
	models := map[string]sim.Model{
		"file locks":  withLocks(services.LockDead),
		"connections": withLocks(services.LockFreed),
	}
	for _, model := range append(sim.Models(), sim.OpenCloud()) {
		models[model.Name] = model
	}
	for name, model := range models {
		for _, check := range conformance.Checks() {
			t.Run(name+"/"+check.Name, func(t *testing.T) {
				w := sim.Test(t, sim.Options{Seed: 1, Model: model})
				a, b := w.Start("A", sim.ServerOptions{Players: 50}), w.Start("B", sim.ServerOptions{Players: 50})
				task := a.Go(func(ctx context.Context) error {
					env := conformance.Env{A: a.Backend(), B: b.Backend(), Prefix: "t", Runtime: a.Runtime()}
					return check.Run(ctx, env)
				})
				w.RunUntil(60*24*time.Hour, task.Done) // history is kept for 30 days
				err := task.Wait()
				if errors.Is(err, errors.ErrUnsupported) {
					t.Skip(err)
				}
				must(t, err)
			})
		}
	}
}

func TestTaskReportsCrashAndCancellation(t *testing.T) {
	w := roblox(t)
	a := w.Start("A")
	w.Inject(sim.Fault{Effect: sim.Hang})
	cancelled, crashed := a.Go(read(a)), a.Go(read(a))
	w.After(time.Minute, cancelled.Cancel)
	w.After(time.Hour, a.Crash)
	is(t, cancelled.Wait(), context.Canceled)
	is(t, crashed.Wait(), sim.ErrCrashed)
	equal(t, "time until the cancellation", cancelled.Took(), time.Minute)

	w.Heal()
	again := a.Restart()
	must(t, again.Do(read(again)))
}

func TestTaskThatNeverEndsStopsTheWorld(t *testing.T) {
	w := sim.New(sim.Options{Seed: 7})
	a := w.Start("A")
	w.Inject(sim.Fault{Effect: sim.Hang})
	is(t, a.Do(read(a)), sched.ErrUnfinished)
	if err := w.Close(); !strings.Contains(fmt.Sprint(err), "seed 7: a task on A") {
		t.Error(err)
	}
}

func TestCallInFlightLandsThroughAPauseAndNotThroughACrash(t *testing.T) {
	for want, stop := range map[string]func(*sim.Server){"1": (*sim.Server).Pause, "": (*sim.Server).Crash} {
		w := roblox(t)
		a := w.Start("A")
		w.Inject(sim.Fault{Op: sim.Put, Effect: sim.Watch, Then: func() { w.After(1, func() { stop(a) }) }})
		a.Go(overwrite(a, "1"))
		w.Run(time.Minute)
		equal(t, "stored", w.Stored("S", "k").Raw, want)
	}
}

func TestLockEvidence(t *testing.T) {
	for lock, cutOff := range map[services.Lock]services.Lock{
		services.LockDead:  services.LockHeld,
		services.LockFreed: services.LockFreed,
	} {
		w := sim.Test(t, sim.Options{Model: withLocks(lock)})
		a, b := w.Start("A"), w.Start("B")
		must(t, beat(a, services.Beat{Server: "a", Seq: 1}))
		rule := a.Partition(sim.Everything)
		equal(t, "in a partition", look(t, b).Lock, cutOff)
		rule.Clear()
		must(t, a.Do(func(ctx context.Context) error {
			echo, err := a.Backend().Beats.Beat(ctx, services.Beat{Server: "a", Seq: 2})
			equal(t, "interrupted", echo.Interrupted, cutOff == services.LockFreed)
			return err
		}))
		a.Pause()
		equal(t, "paused", look(t, b).Lock, services.LockHeld)
		a.Crash()
		equal(t, "crashed", look(t, b).Lock, lock)
	}
}

func TestServiceClockMeasuresAge(t *testing.T) {
	w := sim.Test(t, sim.Options{})
	a := w.Start("A")
	must(t, beat(a, services.Beat{Server: "a", Seq: 1}))
	a.StepClock(time.Hour)
	w.StepClock(time.Minute)
	equal(t, "age", look(t, a).Age.Round(time.Second), time.Minute)
}

func TestTraceTellsTheStory(t *testing.T) {
	var trace strings.Builder
	model := sim.Database()
	model.Latency = sim.Span{Min: time.Second}
	w := sim.Test(t, sim.Options{Model: model, Trace: &trace})
	a := w.Start("A")
	w.Inject(sim.Fault{Op: sim.Put, Times: 1, Effect: sim.CrashAfter})
	is(t, a.Do(overwrite(a, "12")), sim.ErrCrashed)
	w.Logf("key %s", "\x1b[2J")
	equal(t, "trace", trace.String(), `    0.0000  A    starts
    0.0000  -    FAULT begins: crash-after put x1
    0.5000  A      get S/k arrives
    1.0000  A      put S/k (save) 2 B meets a FAULT: crash-after
    1.5000  A      put S/k (save) 2 B arrives
    1.5000  A    CRASHES
    1.5000  -    key  [2J
`)
}
