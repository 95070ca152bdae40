package sim_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

func TestEffectsOnAWrite(t *testing.T) {
	timeout := context.DeadlineExceeded
	for effect, want := range map[sim.Effect]struct {
		err           error
		atOnce, later bool
	}{
		sim.Fail:       {sim.ErrInjected, false, false},
		sim.LoseAnswer: {sim.ErrInjected, true, true},
		sim.LandLate:   {sim.ErrInjected, false, true},
		sim.Hang:       {timeout, false, false},
		sim.HangAfter:  {timeout, true, true},
		sim.Hold:       {timeout, false, true},
		sim.HoldAfter:  {timeout, true, true},
		sim.Crash:      {sim.ErrCrashed, false, false},
		sim.CrashAfter: {sim.ErrCrashed, true, true},
		sim.Drop:       {sim.ErrInjected, false, false},
		sim.Watch:      {nil, true, true},
	} {
		t.Run(effect.String(), func(t *testing.T) {
			w := roblox(t)
			a := w.Start("A")
			w.Inject(sim.Fault{Op: sim.Put, Effect: effect})
			is(t, a.Do(func(ctx context.Context) error {
				ctx, cancel := a.WithTimeout(ctx, 20*time.Second)
				defer cancel()
				return overwrite(a, "1")(ctx)
			}), want.err)
			equal(t, "landed at once", w.Stored("S", "k").Raw != "", want.atOnce)
			a.Crash()
			w.Run(time.Minute)
			equal(t, "landed later", w.Stored("S", "k").Raw != "", want.later)
		})
	}
}

func TestRulesMatch(t *testing.T) {
	w := roblox(t)
	a := w.Start("A")
	rules := map[*sim.Rule]int{}
	watch := func(want int, f sim.Fault) {
		f.Effect = sim.Watch
		rules[w.Inject(f)] = want
	}
	watch(6, sim.Fault{})
	watch(3, sim.Fault{Op: sim.Get | sim.Beat})
	watch(6, sim.Fault{Key: "k", Server: "A"})
	watch(6, sim.Fault{Key: "S/k"})
	watch(0, sim.Fault{Key: "T/k"})
	watch(0, sim.Fault{Server: "B"})
	watch(3, sim.Fault{Cause: "save"})
	watch(2, sim.Fault{Skip: 4})
	watch(2, sim.Fault{Skip: 1, Times: 2})
	for range 3 {
		must(t, a.Do(overwrite(a, "1")))
	}
	for rule, want := range rules {
		equal(t, rule.String(), rule.Fired(), want)
	}
}

func TestMessageFaults(t *testing.T) {
	for name, c := range map[string]struct {
		fault sim.Fault
		want  []string
	}{
		"none":             {sim.Fault{Effect: sim.Watch}, []string{"{}"}},
		"sender cut off":   {sim.Fault{Server: "A", Effect: sim.Drop}, nil},
		"receiver cut off": {sim.Fault{Server: "B", Effect: sim.Drop}, []string{""}},
		"sent twice":       {sim.Fault{Op: sim.Publish, Effect: sim.Double}, []string{"{}", "{}"}},
		"delivered twice":  {sim.Fault{Op: sim.Deliver, Effect: sim.Double}, []string{"{}", "{}"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := sim.Test(t, sim.Options{})
			a, b := w.Start("A"), w.Start("B")
			var heard []string
			must(t, b.Do(func(ctx context.Context) error {
				_, err := b.Backend().Messaging.Subscribe(ctx, "t", func(p []byte) { heard = append(heard, string(p)) })
				return err
			}))
			w.Inject(c.fault)
			must(t, a.Do(func(ctx context.Context) error {
				return a.Backend().Messaging.Publish(ctx, "t", []byte("{}"))
			}))
			w.Run(time.Second)
			w.Heal()
			w.Run(time.Second)
			if !slices.Equal(heard, c.want) {
				t.Errorf("heard %q, want %q", heard, c.want)
			}
		})
	}
}

func TestEmptiedBeatStoreAsksForEverything(t *testing.T) {
	w := roblox(t)
	a := w.Start("A")
	must(t, beat(a, services.Beat{Server: "a", Seq: 1}))
	w.EmptyBeats()
	is(t, beat(a, services.Beat{Server: "a", Seq: 2, Base: 1}), services.ErrBeatsLost)
}

// recorder is a test that is expected to fail.
type recorder struct {
	*testing.T
	failed bool
	log    strings.Builder
}

func (r *recorder) Failed() bool                    { return r.failed }
func (r *recorder) Logf(format string, args ...any) { fmt.Fprintf(&r.log, format+"\n", args...) }

func (r *recorder) Errorf(format string, args ...any) {
	r.failed = true
	r.Logf(format, args...)
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	runtime.Goexit()
}

func failureOf(t *testing.T, test func(sim.TB)) string {
	r, done := &recorder{T: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	equal(t, "failed", r.failed, true)
	return r.log.String()
}

func TestSweepHitsEveryCall(t *testing.T) {
	var outcomes []string
	sim.Sweep(t, sim.Options{}, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
		a := w.Start("A")
		arm(sim.Fault{})
		err := a.Do(overwrite(a, "1"))
		outcomes = append(outcomes, fmt.Sprint(err == nil, " ", w.Stored("S", "k").Raw))
	}, sim.Fail, sim.CrashAfter)
	equal(t, "outcomes", strings.Join(outcomes, ","), "false ,false ,true 1,false ,false 1,true 1")
}

func TestSweepFailsWhenNoFaultFires(t *testing.T) {
	log := failureOf(t, func(t sim.TB) {
		sim.Sweep(t, sim.Options{}, func(_ *sim.World, arm func(sim.Fault) *sim.Rule) { arm(sim.Fault{}) })
	})
	equal(t, log, strings.Contains(log, "never fired"), true)
}

func TestSweepNamesTheCallThatBrokeAnInvariant(t *testing.T) {
	log := failureOf(t, func(t sim.TB) {
		sim.Sweep(t, sim.Options{}, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
			a := w.Start("A")
			w.Plant("S", "k", record(1, "B", 1))
			arm(sim.Fault{Op: sim.Put})
			_ = a.Do(overwrite(a, record(2, "B", 1)))
		}, sim.LandLate)
	})
	equal(t, log, strings.Contains(log, "foreign-write") && strings.Contains(log, "land-late on call 1"), true)
}
