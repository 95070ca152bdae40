package sim

import (
	"io"
	"os"
)

// TB is the part of testing.TB that this package uses.
type TB interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
	Logf(format string, args ...any)
	Failed() bool
	Output() io.Writer
}

// Test returns a world that belongs to a test. Whatever stops the world fails the
// test at once, and a violation fails it at its end.
// With KEEPBLOX_TRACE=1 in the environment, the trace goes to the test's output.
func Test(t TB, o Options) *World {
	w := worldFor(t, o)
	t.Cleanup(func() { w.finish(t) })
	return w
}

func worldFor(t TB, o Options) *World {
	if o.Trace == nil && os.Getenv("KEEPBLOX_TRACE") == "1" {
		o.Trace = t.Output()
	}
	w := New(o)
	w.onFail = func(err error) { t.Fatalf("seed %d: %v", o.Seed, err) }
	return w
}

func (w *World) finish(t TB) {
	_ = w.Close() // onFail has reported all but the violations
	for _, v := range w.ledger.violations {
		t.Errorf("seed %d: %v", w.seed, v)
	}
}

// Sweep tells one story again and again, each time in a new world: with a fault
// at its first call, then at its second, and so on until it has no such call. It
// does so for each effect, by default Crash, CrashAfter, Fail, LoseAnswer and
// LandLate, and Undo too on a model with Traits.EarlyReads. It stops at the first
// failure, and fails if no fault ever fired.
//
// The story calls arm once, just before the operation under test, with a Fault
// that says which calls count. It may clear the rule once the operation is over.
func Sweep(t TB, o Options, story func(w *World, arm func(Fault) *Rule), effects ...Effect) {
	t.Helper()
	if len(effects) == 0 {
		effects = []Effect{Crash, CrashAfter, Fail, LoseAnswer, LandLate}
		if o.Model.Traits.EarlyReads {
			effects = append(effects, Undo)
		}
	}
	for _, effect := range effects {
		calls := 0
		for sweepOnce(t, o, story, effect, calls) && !t.Failed() {
			calls++
		}
		if t.Failed() {
			return
		}
		if calls == 0 {
			t.Fatalf("the sweep never fired %v: the story armed no fault, or made no call that matches it", effect)
		}
	}
}

// sweepOnce reports whether the fault fired.
func sweepOnce(t TB, o Options, story func(*World, func(Fault) *Rule), effect Effect, skip int) bool {
	t.Helper()
	w := worldFor(t, o)
	defer func() {
		w.finish(t)
		if t.Failed() {
			t.Logf("the sweep was at %v on call %d, with seed %d", effect, skip+1, o.Seed)
		}
	}()
	var rule *Rule
	story(w, func(f Fault) *Rule {
		if rule != nil {
			panic("sim: a Sweep's story called arm twice")
		}
		f.Effect, f.Skip, f.Times = effect, skip, 1
		rule = w.Inject(f)
		return rule
	})
	w.Settle() // the ledger must see what is still on its way
	return rule != nil && rule.fired > 0
}
