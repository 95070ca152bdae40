// Package scenario holds the workloads behind "keepblox sim": scripts of players,
// servers and faults that run in the simulator against any session library.
package scenario

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/keepblox-go/keepblox/sim"
)

// Scenario is one workload.
type Scenario struct {
	Name string
	// Standard scenarios are those that run when none is named.
	Standard bool
	// Library is the library under test. It defaults to [KeepBlox].
	Library Library
	// Model, if set, replaces the model that the scenario would choose.
	Model sim.Model

	script func(*game)
	model  func(seed uint64) sim.Model // nil for Roblox
}

// All lists every scenario, the original's nine first.
func All() []Scenario {
	return []Scenario{
		{Name: "rejoin", Standard: true, script: rejoin},
		{Name: "handoff", Standard: true, script: handoff},
		{Name: "crash", Standard: true, script: crash},
		{Name: "partitioned", Standard: true, script: partitioned},
		{Name: "thirdRequester", Standard: true, script: thirdRequester},
		{Name: "shutdown", Standard: true, script: shutdown},
		{Name: "outage", Standard: true, script: outage},
		{Name: "poison", Standard: true, script: poison},
		{Name: "soup", Standard: true, script: soup},
		{Name: "crashThenRejoin", Standard: true, script: crashThenRejoin},
		{Name: "lateReturn", Standard: true, script: lateReturn},
		{Name: "crashWithoutBeats", script: crashWithoutBeats},
		{Name: "blackout", script: blackout},
		{Name: "playerHour", script: playerHour},
		{Name: "overload", script: overload},
		{Name: "mixed", script: mixed, model: mixedModel},
		{Name: "economy", script: economy, model: mixedModel},
		{Name: "engines", script: engines, model: mixedModel},
	}
}

// Named finds a scenario.
func Named(name string) (Scenario, error) {
	var names []string
	for _, s := range All() {
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return Scenario{}, fmt.Errorf("there is no scenario %q; choose from %s", name, strings.Join(names, ", "))
}

func (s Scenario) modelFor(seed uint64) sim.Model {
	switch {
	case s.Model != sim.Model{}:
		return s.Model
	case s.model != nil:
		return s.model(seed)
	}
	return sim.Roblox()
}

// RunSeed plays the scenario once, then checks that every key still loads. The
// timeline goes to trace, unless that is nil.
func (s Scenario) RunSeed(seed uint64, trace io.Writer) Result {
	model := s.modelFor(seed)
	g := &game{
		World:   sim.New(sim.Options{Seed: seed, Model: model, Trace: trace}),
		library: s.Library,
		dice:    newDice(seed),
		played:  map[string]map[string]int{},
		opened:  map[string]int{},
		result:  Result{Scenario: s.Name, Seeds: 1},
	}
	if g.library == nil {
		g.library = KeepBlox
	}
	g.Logf("scenario %s, seed %d, model %s", s.Name, seed, model.Name)
	s.script(g)
	g.audit()
	g.Settle()

	result := g.result
	result.FewestOpens, result.Violations, result.Hash = result.Opens, len(g.Violations()), g.Hash()
	if g.Stopped() {
		result.Violations++
	}
	if err := g.Close(); err != nil {
		result.Failures = []Failure{{Scenario: s.Name, Seed: seed, Err: err, Model: s.Model.Name}}
	}
	return result
}

// Run plays every seed from first to last, in parallel, and merges the results.
// Its only errors are a backward range and the end of ctx.
func (s Scenario) Run(ctx context.Context, first, last uint64) (Result, error) {
	if first > last {
		return Result{}, fmt.Errorf("the seeds %d-%d run backwards", first, last)
	}
	var (
		total   Result
		mu      sync.Mutex
		workers errgroup.Group
	)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for seed := first; ctx.Err() == nil; seed++ {
		workers.Go(func() error {
			result := s.RunSeed(seed, nil)
			mu.Lock()
			defer mu.Unlock()
			total.merge(result)
			return nil
		})
		if seed == last {
			break
		}
	}
	err := errors.Join(workers.Wait(), ctx.Err())
	return total, err
}
