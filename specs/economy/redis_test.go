package economy

import (
	"testing"

	"github.com/keepblox-go/keepblox/sim"
)

func hasRedis(m sim.Model) bool { return m.Traits.Keepalives }

func TestATransferArrivesThoughRedisDiesWithItsServer(t *testing.T) {
	t.Parallel()
	eachWorld(t, hasRedis, func(t *testing.T, o sim.Options) {
		for _, from := range []string{players, guilds} {
			sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
				g := gameIn(t, w)
				g.own(from, "giver", "owl")
				a := g.start("A")
				g.start("B")
				start := func() *sim.Task { return a.withdraw("giver", "gift", "bo") }
				if from == players {
					giver := a.load("giver")
					g.Run(2 * g.beat) // Redis lists the key already, and that is not enough
					start = func() *sim.Task { return a.give(giver, "gift", players, "bo") }
				}
				rule := arm(sim.Fault{Server: "A", Op: sim.DataStore})
				_ = start().Wait() // the ledger has the result
				rule.Clear()
				a.Crash()
				g.EmptyBeats()
				if len(g.stored(from, "giver").Items) == 0 {
					g.arrives("bo", "gift")
				}
				g.audit()
			})
		}
	})
}

func TestATransferWaitsUntilTheDatabaseListsItsSender(t *testing.T) {
	playWhere(t, hasRedis, func(g *game) {
		a, ada, _ := g.traders()
		g.Run(2 * g.beat)
		cutOff := a.Partition(sim.DataStore)
		transfer := a.give(ada, "gift", players, "cy")
		g.Run(4 * g.beat)
		if len(a.data(ada).Items) == 0 {
			g.t.Fatal("the item was taken while only Redis listed its sender")
		}
		cutOff.Clear()
		g.done(transfer)
		g.audit()
	})
}

func TestATransferGoesAheadWhileRedisIsAwayAndSurvivesACrash(t *testing.T) {
	playWhere(t, hasRedis, func(g *game) {
		a, ada, _ := g.traders()
		g.start("B")
		outage := g.Outage(sim.BeatStore | sim.Messaging)
		g.Run(4 * g.beat)
		delivery := g.Inject(sim.Fault{Server: "A", Op: sim.Put, Key: "cy", Effect: sim.Crash})
		a.give(ada, "gift", players, "cy")
		g.reach(delivery)
		g.EmptyBeats()
		outage.Clear()
		g.arrives("cy", "gift")
		g.audit()
	})
}
