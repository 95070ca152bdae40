package economy

import (
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/sim"
)

// undoLetter has B queue a letter for ada while the given read is held. The read then shows the
// letter, a failover undoes it, and B sends it again once ada's server has had time to store it.
func (g *game) undoLetter(b *node, read *sim.Rule) {
	g.reach(read)
	write := g.undone(sim.Fault{Server: "B", Cause: "mail"})
	send := b.send("ada", "undone")
	g.shown(write)
	b.Pause()
	g.Run(2 * g.beat)
	g.Failover()
	g.Run(10 * g.beat)
	b.Resume()
	g.done(send)
}

func (g *game) holdOwnersRead() *sim.Rule {
	return g.held(sim.Fault{Server: "A", Op: sim.Get, Key: "ada"}, g.beat)
}

func TestASessionThatChecksForMailTakesNoLetterThatIsUndone(t *testing.T) {
	playWithStandby(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		a.load("ada")
		read := g.holdOwnersRead()
		g.done(b.send("ada", "first"))
		g.undoLetter(b, read)
		g.audit()
	})
}

func TestASaveWhoseAnswerWasLostTakesNoLetterThatIsUndone(t *testing.T) {
	playWithStandby(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		read := g.holdOwnersRead()
		g.Inject(sim.Fault{Server: "A", Op: sim.Put, Effect: sim.LoseAnswer, Times: 1})
		purchase := a.buy(ada, "order")
		g.undoLetter(b, read)
		g.done(purchase)
		g.audit()
	})
}

func TestASessionOutlivesATakeoverThatIsUndone(t *testing.T) {
	playWithStandby(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		a.change(ada, func(d *bag) { d.Coins = 7 })
		read := g.holdOwnersRead()
		g.done(b.send("ada", "first"))
		g.reach(read)
		claim := g.undone(sim.Fault{Server: "B", Cause: "claim"})
		b.steal("ada")
		g.shown(claim)
		b.Crash()
		g.Run(2 * g.beat)
		g.Failover()
		g.Run(10 * g.beat)
		a.must(ada.Release)
		equal(g, "coins", g.stored(players, "ada").Coins, 7)
		g.audit()
	})
}

// A session proves that a letter is durable with a delete that changes nothing.
func TestALetterIsTakenOnceWhateverHappensToTheCallThatConfirmsIt(t *testing.T) {
	for _, effect := range []sim.Effect{sim.Fail, sim.LoseAnswer, sim.LandLate, sim.Hang, sim.HangAfter, sim.Hold} {
		t.Run(effect.String(), func(t *testing.T) {
			playWithStandby(t, func(g *game) {
				a, b := g.start("A"), g.start("B")
				a.load("ada")
				fault := g.Inject(sim.Fault{Server: "A", Op: sim.Delete, Key: "ada", Effect: effect, Times: 1})
				g.done(b.send("ada", "gift"))
				g.reach(fault)
				g.Run(2 * time.Minute)
				g.audit()
			})
		})
	}
}
