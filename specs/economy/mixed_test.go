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

func TestMixedPlayUnderEveryTroubleConservesEveryItem(t *testing.T) { conserves(t, "economy", *seeds) }

func TestMixedPlayInEnginesConservesEveryItem(t *testing.T) {
	conserves(t, "engines", max(1, *seeds/4))
}

func conserves(t *testing.T, name string, seeds uint64) {
	t.Parallel()
	economy, err := scenario.Named(name)
	check(t, err)
	r, err := economy.Run(t.Context(), *firstSeed, *firstSeed+seeds-1)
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
	for name, seeds := range map[string][]uint64{
		"economy": {4, 5}, // PostgreSQL with Redis, and Roblox
		"engines": {2},
	} {
		mixed, err := scenario.Named(name)
		check(t, err)
		for _, seed := range seeds {
			if first, again := mixed.RunSeed(seed, nil), mixed.RunSeed(seed, nil); first.Hash != again.Hash {
				t.Errorf("seed %d of %s ran two ways", seed, name)
			}
		}
	}
}
