package scenario_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"maps"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox/sim"
	"github.com/keepblox-go/keepblox/sim/scenario"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var seeds = flag.Uint64("seeds", 0, "run each scenario on seeds 1 to this, in place of its usual few")

func named(t *testing.T, name string) scenario.Scenario {
	t.Helper()
	s, err := scenario.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// clean runs a scenario and requires that no invariant broke.
func clean(t *testing.T, name string, last uint64) scenario.Result {
	t.Helper()
	result, err := named(t, name).Run(t.Context(), 1, max(last, *seeds))
	if err != nil {
		t.Fatal(err)
	}
	for _, failure := range result.Failures {
		t.Error(failure)
	}
	return result
}

func atMost[T int | float64 | scenario.Seconds](t *testing.T, what string, got, limit T) {
	t.Helper()
	if got > limit {
		t.Errorf("%s is %v, over %v", what, got, limit)
	}
}

func seconds(s float64) scenario.Seconds { return scenario.Seconds(s * float64(time.Second)) }

func TestScenariosMeetTheirTargets(t *testing.T) {
	// For the first nine, the times are the original's worst of 50 seeds.
	for _, target := range []struct {
		name        string
		seeds       uint64
		opens, lost int
		slowestOpen float64
	}{
		{"rejoin", 10, 2, 0, 1.2},
		{"handoff", 10, 2, 0, 2.9},
		{"crash", 5, 2, 5, 9.3},
		{"partitioned", 5, 2, 0, 4.7},
		{"thirdRequester", 10, 3, 0, 5.4},
		{"shutdown", 1, 50, 0, 0.5},
		{"outage", 5, 3, 0, 0.5},
		{"poison", 3, 2, 0, 0.5},
		{"soup", 2, 50, 5, 9.3},
		{"crashThenRejoin", 5, 2, 5, 1.5},
		{"lateReturn", 3, 2, 5, 1.5},
		{"blackout", 10, 2, 0, 120},
	} {
		t.Run(target.name, func(t *testing.T) {
			r := clean(t, target.name, target.seeds)
			atMost(t, "steps lost", r.StepsLost, target.lost)
			atMost(t, "steps lost at the end", r.StepsLostAtEnd, target.lost)
			atMost(t, "the slowest open", r.SlowestOpen, seconds(target.slowestOpen))
			atMost(t, "failed opens", r.FailedOpens, 0)
			atMost(t, "missing opens", target.opens-r.FewestOpens, 0)
			atMost(t, "stale ownership", r.StaleOwner, 0)
			atMost(t, "the time to close", r.Shutdown, seconds(25))
		})
	}
}

func TestKeyOpensAfterACrashWithoutBeats(t *testing.T) {
	r := clean(t, "crashWithoutBeats", 3)
	atMost(t, "missing opens", 2-r.FewestOpens, 0)
}

func TestPlayerHourIsCheap(t *testing.T) {
	r := clean(t, "playerHour", 1)
	atMost(t, "missing opens", 20-r.FewestOpens, 0)
	atMost(t, "requests", r.RequestsPerPlayerHour, 15)
	atMost(t, "units", r.UnitsPerPlayerHour, 50)
}

func TestOverloadLandsMostLoadsAndAnswersAll(t *testing.T) {
	r := clean(t, "overload", 1)
	atMost(t, "the shortfall from 850 opens", 850-r.FewestOpens, 0)
	atMost(t, "the slowest answer", r.SlowestAnswer, seconds(120))
}

var mixedSeeds uint64 = 200

func TestMixedFaultsBreakNoInvariant(t *testing.T) {
	r := clean(t, "mixed", mixedSeeds)
	atMost(t, "the slowest answer", r.SlowestAnswer, seconds(126.4)) // 120 s on a clock that is 5% slow
	if r.Opens < 10*r.Seeds {
		t.Errorf("only %d opens in %d seeds", r.Opens, r.Seeds)
	}
}

func TestSameSeedGivesTheSameTrace(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	mixed := named(t, "mixed")
	for seed := range uint64(6) {
		traces := map[string]bool{}
		for _, procs := range []int{1, 2} {
			runtime.GOMAXPROCS(procs)
			trace := sha256.New()
			if mixed.RunSeed(seed, trace).Hash != mixed.RunSeed(seed, nil).Hash {
				t.Errorf("tracing changed seed %d", seed)
			}
			traces[string(trace.Sum(nil))] = true
		}
		if len(traces) != 1 {
			t.Errorf("seed %d gave two traces", seed)
		}
	}
}

// noStorage is a library that locks nothing and stores nothing.
type noStorage struct{ data scenario.Data }

func (*noStorage) Load(context.Context, string) (scenario.Session, error) {
	return &noStorage{scenario.Data{Steps: map[string]int{}}}, nil
}
func (a *noStorage) Data() scenario.Data          { return scenario.Data{Steps: maps.Clone(a.data.Steps)} }
func (a *noStorage) Step(tag string) error        { a.data.Steps[tag]++; return nil }
func (*noStorage) Active() bool                   { return true }
func (*noStorage) SetNote(string) error           { return nil }
func (*noStorage) Save(context.Context) error     { return nil }
func (*noStorage) Release(context.Context) error  { return nil }
func (*noStorage) Shutdown(context.Context) error { return nil }

// lockedOut is a library that never opens a key.
type lockedOut struct{ noStorage }

func (*lockedOut) Load(context.Context, string) (scenario.Session, error) {
	return nil, errors.New("locked")
}

func handoffWith(t *testing.T, library scenario.Instance) scenario.Result {
	s := named(t, "handoff")
	s.Library = func(*sim.Server, func(string, scenario.Data)) (scenario.Instance, error) { return library, nil }
	return s.RunSeed(1, nil)
}

func TestUnsafeLibraryIsMeasuredAndCaught(t *testing.T) {
	r := handoffWith(t, &noStorage{})
	if r.StepsLost != 78 || r.StaleOwner < seconds(10) || len(r.Failures) != 1 {
		t.Fatalf("%+v", r)
	}
	text := r.Failures[0].Error()
	if !strings.Contains(text, "ack-lost") ||
		!strings.HasSuffix(text, "keepblox sim --scenario handoff --seeds 1-1 --trace") {
		t.Error(text)
	}
}

func TestKeyThatNeverLoadsIsCaught(t *testing.T) {
	r := handoffWith(t, &lockedOut{})
	var violation sim.Violation
	if r.FailedOpens != 2 || len(r.Failures) != 1 || !errors.As(r.Failures[0], &violation) ||
		violation.Invariant != scenario.NeverLoads {
		t.Errorf("%+v", r)
	}
}

func TestCommandPrintsOneJSONLinePerStandardScenario(t *testing.T) {
	var out strings.Builder
	if err := (scenario.Command{Seeds: "1", JSON: true}).Run(t.Context(), &out, nil); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if len(lines) != 11 {
		t.Fatal(out.String())
	}
	var line struct {
		Scenario    string  `json:"scenario"`
		StepsLost   *int    `json:"stepsLost"`
		Violations  *int    `json:"violations"`
		FailedOpens *int    `json:"failedOpens"`
		SlowestOpen float64 `json:"slowestOpen"`
	}
	err := json.Unmarshal([]byte(lines[2]), &line)
	if err != nil || line.Scenario != "crash" || line.SlowestOpen < 1 || line.SlowestOpen > 10 ||
		line.StepsLost == nil || line.Violations == nil || line.FailedOpens == nil {
		t.Error(lines[2], err)
	}
}

func TestCommandPrintsATimeline(t *testing.T) {
	var out strings.Builder
	if err := (scenario.Command{Scenario: "crash", Seeds: "2-2", Trace: true}).Run(t.Context(), &out, nil); err != nil {
		t.Fatal(err)
	}
	parts := []string{"170.0000  A    CRASHES", "B    u_1 OPENS", "put Profiles/u_1 (claim)", "slowest open"}
	for _, want := range parts {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the output lacks %q", want)
		}
	}
}

func TestTheSeedPicksFailoversOnlyWhereThereIsAStandby(t *testing.T) {
	for model, want := range map[string]bool{"postgres": true, "sqlite": false} {
		var out strings.Builder
		command := scenario.Command{Scenario: "mixed", Model: model, Seeds: "1-3", Trace: true}
		if err := command.Run(t.Context(), &out, nil); err != nil {
			t.Fatal(err)
		}
		for _, line := range []string{"the standby is lost", "the database fails over"} {
			if got := strings.Contains(out.String(), line); got != want {
				t.Errorf("on %s, the trace having %q is %v", model, line, got)
			}
		}
	}
}

func TestAFailureOnAChosenModelReplaysOnIt(t *testing.T) {
	s := named(t, "handoff")
	s.Model = sim.SQLite()
	s.Library = func(*sim.Server, func(string, scenario.Data)) (scenario.Instance, error) { return &noStorage{}, nil }
	failures := s.RunSeed(1, nil).Failures
	if len(failures) != 1 || !strings.Contains(failures[0].Error(), "--scenario handoff --model sqlite --seeds 1-1") {
		t.Error(failures)
	}
}

func TestCommandRefusesBadFlags(t *testing.T) {
	for want, c := range map[string]scenario.Command{
		`"nope"; choose from rejoin`:     {Scenario: "nope"},
		`"oracle"; choose from database`: {Model: "oracle"},
		`"5-1" is neither`:               {Seeds: "5-1"},
		`"-3" is neither`:                {Seeds: "-3"},
		"more than 1000000 seeds":        {Seeds: "0-18446744073709551615"},
	} {
		if err := c.Run(t.Context(), nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
