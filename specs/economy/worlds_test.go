package economy

import (
	"flag"
	"fmt"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

var storySeeds = flag.Uint64("story-seeds", 1, "how many seeds each story runs on, on each model")

// modelsEach, if not zero, limits each story to that many models.
var modelsEach int

// These say which models a story is about.
func anyModel(sim.Model) bool        { return true }
func isDatabase(m sim.Model) bool    { return !m.Rationed }
func isRoblox(m sim.Model) bool      { return m.Rationed }
func hasBeatsApart(m sim.Model) bool { return m.Traits.BeatsApart }
func hasStandby(m sim.Model) bool    { return m.Traits.EarlyReads }

func modelsWhere(suits func(sim.Model) bool) []sim.Model {
	return slices.DeleteFunc(sim.Models(), func(m sim.Model) bool { return !suits(m) })
}

// withJournals takes transactions from the models that have them, so that trades are made as on Roblox.
func withJournals(models ...sim.Model) []sim.Model {
	for i, m := range models {
		if m.Transactions {
			models[i].Name, models[i].Transactions = m.Name+"+journals", false
		}
	}
	return models
}

// tradeModels are for stories that hold however a trade is made.
var tradeModels = append(sim.Models(), withJournals(sim.Postgres())...)

// eachWorld runs a subtest for each seed on each model that suits the story.
func eachWorld(t *testing.T, suits func(sim.Model) bool, run func(t *testing.T, o sim.Options)) {
	eachOf(t, modelsWhere(suits), run)
}

func eachOf(t *testing.T, models []sim.Model, run func(t *testing.T, o sim.Options)) {
	if len(models) == 0 {
		t.Fatal("no model suits the story")
	}
	if modelsEach > 0 {
		// The test's name picks the first, so that the stories together cover every model.
		first := int(crc32.ChecksumIEEE([]byte(t.Name()))) % len(models)
		models = slices.Concat(models[first:], models[:first])[:min(modelsEach, len(models))]
	}
	for _, model := range models {
		for seed := *firstSeed; seed < *firstSeed+*storySeeds; seed++ {
			o := sim.Options{Seed: seed, Model: model}
			t.Run(fmt.Sprint(model.Name, "/", seed), func(t *testing.T) { run(t, o) })
		}
	}
}

func newGame(t *testing.T, o sim.Options) *game { return gameIn(t, sim.Test(t, o)) }

// play tells a story on every model.
func play(t *testing.T, story func(g *game)) { playWhere(t, anyModel, story) }

func playWhere(t *testing.T, suits func(sim.Model) bool, story func(g *game)) {
	t.Parallel()
	eachWorld(t, suits, func(t *testing.T, o sim.Options) { story(newGame(t, o)) })
}

func playTrade(t *testing.T, story func(g *game)) {
	t.Parallel()
	eachOf(t, tradeModels, func(t *testing.T, o sim.Options) { story(newGame(t, o)) })
}

// playJournals is for stories about the journals and the record of a trade.
func playJournals(t *testing.T, suits func(sim.Model) bool, rescue bool, story func(g *game)) {
	t.Parallel()
	eachOf(t, withJournals(modelsWhere(suits)...), func(t *testing.T, o sim.Options) {
		if !rescue {
			o.Model.Traits.RescueEvery = 0
		}
		story(newGame(t, o))
	})
}

// withoutRescue leaves a dead server's keys to whoever comes for them.
func withoutRescue(t *testing.T, story func(g *game)) {
	t.Parallel()
	eachWorld(t, anyModel, func(t *testing.T, o sim.Options) {
		o.Model.Traits.RescueEvery = 0
		story(newGame(t, o))
	})
}

// playWithoutLocks is for stories of frozen servers, which a held lock would show to be alive.
func playWithoutLocks(t *testing.T, rescue bool, story func(g *game)) {
	t.Parallel()
	eachWorld(t, anyModel, func(t *testing.T, o sim.Options) {
		o.Model.CrashLock = services.LockUnknown
		if !rescue {
			o.Model.Traits.RescueEvery = 0
		}
		story(newGame(t, o))
	})
}

func onSQLite(t *testing.T) *game {
	return newGame(t, sim.Options{Seed: *firstSeed, Model: sim.SQLite()})
}
