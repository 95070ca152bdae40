package economy

import (
	"flag"
	"testing"

	"github.com/keepblox-go/keepblox/sim/scenario"
)

var (
	firstSeed = flag.Uint64("first-seed", 1, "the first seed of mixed play and of each story")
	seeds     = flag.Uint64("seeds", 40, "how many seeds of mixed play to run")
)

func TestMixedPlayUnderEveryTroubleConservesEveryItem(t *testing.T) {
	t.Parallel()
	economy, err := scenario.Named("economy")
	check(t, err)
	r, err := economy.Run(t.Context(), *firstSeed, *firstSeed+*seeds-1)
	check(t, err)
	for _, failure := range r.Failures {
		t.Error(failure)
	}
	t.Logf("%d seeds: %d loads, %d acknowledged calls, %d violations", r.Seeds, r.Opens, r.Acknowledged, r.Violations)
	if r.Acknowledged < 10*r.Seeds {
		t.Error("too few calls succeeded for the run to show anything")
	}
}

func TestMixedPlayReplaysFromItsSeed(t *testing.T) {
	t.Parallel()
	economy, err := scenario.Named("economy")
	check(t, err)
	for seed := uint64(4); seed <= 5; seed++ { // PostgreSQL with Redis, and Roblox
		if first, again := economy.RunSeed(seed, nil), economy.RunSeed(seed, nil); first.Hash != again.Hash {
			t.Errorf("seed %d ran two ways", seed)
		}
	}
}
