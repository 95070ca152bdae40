package compat

import (
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/sim"
	"github.com/keepblox-go/keepblox/sim/scenario"
)

func runPeer(t *testing.T, name string, first, last uint64) (worst scenario.Result) {
	s, err := scenario.Named(name)
	must(t, err)
	for seed := first; seed <= last; seed++ {
		vm := freshVM(t)
		s.Library = func(server *sim.Server, saved func(string, data)) (scenario.Instance, error) {
			return vm.boot(server, profileStore, saved), nil
		}
		r := s.RunSeed(seed, nil)
		for _, failure := range r.Failures {
			t.Errorf("seed %d: %v", seed, failure.Err)
		}
		worst.StepsLost, worst.SlowestOpen = max(worst.StepsLost, r.StepsLost), max(worst.SlowestOpen, r.SlowestOpen)
		worst.StaleOwner, worst.Shutdown = max(worst.StaleOwner, r.StaleOwner), max(worst.Shutdown, r.Shutdown)
		worst.FailedOpens, worst.Opens, worst.Hash = worst.FailedOpens+r.FailedOpens, worst.Opens+r.Opens, r.Hash
	}
	return worst
}

// The original KeepBlox publishes ProfileStore's worst case over seeds 1-20 on its
// own model of Roblox. Coming near it checks ours. Our UpdateAsync takes two round
// trips where that model's takes one, so opens are a little slower.
func TestTheRealProfileStoreComesNearItsPublishedFigures(t *testing.T) {
	for _, published := range []struct {
		scenario  string
		worstSeed uint64 // the one seed to run by default
		stepsLost int
		open      float64
	}{
		{"rejoin", 6, 0, 5.4}, {"handoff", 1, 0, 5.4}, {"crash", 9, 287, 46.6},
		{"partitioned", 13, 149, 46.5}, {"thirdRequester", 1, 0, 5.4}, {"shutdown", 1, 0, 0.2},
		{"outage", 1, 0, 0.2}, {"poison", 9, 258, 46.5}, {"soup", 1, 230, 46.6},
	} {
		t.Run(published.scenario, func(t *testing.T) {
			first, last := published.worstSeed, published.worstSeed
			if *seeds > 0 {
				first, last = 1, min(*seeds, 20)
			}
			r := runPeer(t, published.scenario, first, last)
			t.Logf("seeds %d-%d: steps lost %d, slowest open %v s, "+
				"failed opens %d of %d, stale owner %v s, shutdown %v s",
				first, last, r.StepsLost, r.SlowestOpen, r.FailedOpens, r.FailedOpens+r.Opens, r.StaleOwner, r.Shutdown)
			// Each seed of soup plays out differently there, so only the autosave period bounds it.
			least, most := published.stepsLost*95/100, published.stepsLost*105/100
			if published.scenario == "soup" {
				least, most = 30, 450
			}
			if r.StepsLost < least || r.StepsLost > most {
				t.Errorf("it lost %d steps; the published figure is %d", r.StepsLost, published.stepsLost)
			}
			if open := time.Duration(r.SlowestOpen).Seconds(); open < published.open || open > 1.06*published.open+1 {
				t.Errorf("its slowest open took %.1f s; the published figure is %.1f s", open, published.open)
			}
		})
	}
}

func TestARunWithThePeerRepeatsExactly(t *testing.T) {
	if first, second := runPeer(t, "handoff", 3, 3), runPeer(t, "handoff", 3, 3); first.Hash != second.Hash {
		t.Fatalf("one seed gave the hashes %x and %x", first.Hash, second.Hash)
	}
}
