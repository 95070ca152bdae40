package economy

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// sweepCalls tells a story with each kind of fault at each of its calls in turn. Its servers stay alive.
func sweepCalls(t *testing.T, story func(g *game, arm func(sim.Fault) *sim.Rule)) {
	for _, model := range []sim.Model{sim.Postgres(), sim.Roblox()} {
		t.Run(model.Name, func(t *testing.T) {
			tell := func(w *sim.World, arm func(sim.Fault) *sim.Rule) { story(gameIn(t, w), arm) }
			sim.Sweep(t, sim.Options{Seed: *firstSeed, Model: model}, tell,
				sim.Fail, sim.Hang, sim.HangAfter, sim.LoseAnswer, sim.LandLate)
		})
	}
}

func TestAStoreIsRecordedThroughAFaultAtAnyCall(t *testing.T) {
	sweepCalls(t, func(g *game, arm func(sim.Fault) *sim.Rule) {
		arm(sim.Fault{Key: catalogStore + "/" + guilds})
		a := g.start("A")
		g.done(a.update("owls", "founded"))
		g.Run(time.Minute)
		g.Settle()
		g.holds(catalogStore, guilds, `"shared documents"`, true)
		equal(g, "the reports", a.reports("catalog"), 0)
	})
}

func TestAFailedFirstLoadIsUndoneThroughAFaultAtAnyCall(t *testing.T) {
	sweepCalls(t, func(g *game, arm func(sim.Fault) *sim.Rule) {
		a := g.start("A")
		g.Inject(sim.Fault{Op: sim.Put, Cause: "claim", Effect: sim.HangAfter, Times: 1})
		load := a.Go(func(ctx context.Context) error { _, err := a.players.Load(ctx, "ada"); return err })
		g.until("the claim has landed", func() bool { return g.Stored(players, "ada").Holder != "" })
		fault := arm(sim.Fault{Key: "ada"})
		load.Cancel()
		g.refused(load.Wait(), context.Canceled)
		g.Run(time.Minute)
		fault.Clear()
		g.Settle()
		equal(g, "the data", g.Stored(players, "ada").Data, "")
		equal(g, "the load count", a.load("ada").Info().LoadCount, 1)
	})
}

func TestAStuckSessionIsRescuedThroughAFaultAtAnyCall(t *testing.T) {
	sweepCalls(t, func(g *game, arm func(sim.Fault) *sim.Rule) {
		a, b := g.start("A"), g.start("B")
		ada, stuck := a.load("ada"), true
		a.change(ada, func(d *bag) { d.Coins = 7 })
		g.Run(2 * g.beat)
		a.Go(func(context.Context) error { return ada.Mutate(func(d *bag) { d.Coins = 99; hang(a, &stuck) }) })
		fault := arm(sim.Fault{Server: "A", Key: "ada"})
		elsewhere := b.load("ada")
		fault.Clear()
		stuck = false
		g.Settle()
		g.Run(g.soon)
		b.must(elsewhere.Release)
		equal(g, "the coins", g.stored(players, "ada").Coins, 7)
	})
}

// Each of these calls reads something before it decides. A read that fails must never pass for an answer.
func TestAFailedReadIsNeverTakenForAnAnswer(t *testing.T) {
	calls := map[string]func(ctx context.Context, n *node, ada *profile) error{
		"looking for a store": func(ctx context.Context, _ *node, ada *profile) error {
			return ada.Transfer(ctx, giveAll("paid", "Bank", "vault"))
		},
		"looking for earlier mail": func(ctx context.Context, n *node, _ *profile) error {
			return n.players.Edit(ctx, "ada", effect("paid"))
		},
		"Granted": func(ctx context.Context, n *node, _ *profile) error {
			granted, err := n.players.Granted(ctx, "ada", "order")
			if err == nil && !granted {
				return errors.New("the receipt was not found")
			}
			return err
		},
	}
	for name, call := range calls {
		for _, effect := range []sim.Effect{sim.Fail, sim.Hang} {
			t.Run(name+"/"+effect.String(), func(t *testing.T) {
				g := onSQLite(t)
				g.Plant("Bank", "vault", record("{}"))
				a := g.start("A")
				ada := a.load("ada")
				g.done(a.buy(ada, "order"))
				try := func(ctx context.Context) error { return call(ctx, a, ada) }
				outage := g.Inject(sim.Fault{Op: sim.Get | sim.List, Effect: effect})
				g.refused(a.Do(try), keepblox.ErrTimeout)
				equal(g, "the effects", strings.Join(a.data(ada).Effects, " "), "order")
				outage.Clear()
				a.must(try)
			})
		}
	}
}
