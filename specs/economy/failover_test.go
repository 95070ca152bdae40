package economy

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// While a database is without its standby, a write returns an error and yet can be read. A failover
// then undoes it. In these stories someone reads such a write, and must not act on it.

// untilTold is longer than any story, so the story itself decides when the database fails over.
const untilTold = time.Hour

// undone loses the standby at the next write that matches.
func (g *game) undone(write sim.Fault) *sim.Rule {
	write.Op, write.Effect, write.Times, write.Delay = sim.Put, sim.Undo, 1, untilTold
	return g.Inject(write)
}

// shown runs the world until a rule has hit a write, and that has landed.
func (g *game) shown(rule *sim.Rule) {
	g.t.Helper()
	g.reach(rule)
	g.Run(g.soon)
}

// slowRead holds back the answer to a server's next read of a key, for one beat.
func (n *node) slowRead(key string) *sim.Rule {
	return n.g.Inject(sim.Fault{
		Server: n.Name(), Op: sim.Get, Key: key, Effect: sim.HoldAfter, Delay: n.g.beat, Times: 1,
	})
}

// held delays the next call that matches.
func (g *game) held(call sim.Fault, delay time.Duration) *sim.Rule {
	call.Effect, call.Times, call.Delay = sim.Hold, 1, delay
	return g.Inject(call)
}

// playWithStandby has no rescuers, so that only the story's own servers read the write.
func playWithStandby(t *testing.T, story func(g *game)) {
	t.Parallel()
	eachWorld(t, hasStandby, func(t *testing.T, o sim.Options) {
		o.Model.Traits.RescueEvery = 0
		story(newGame(t, o))
	})
}

func TestASendIsNotAcknowledgedWhileAFailoverCanUndoIt(t *testing.T) {
	playWithStandby(t, func(g *game) {
		a := g.start("A")
		write := g.undone(sim.Fault{Cause: "mail"})
		send := a.send("ada", "gift")
		g.shown(write)
		g.Run(4 * g.beat)
		g.holds(players, "ada", "gift", true)
		equal(g, "the send has returned", send.Done(), false)
		g.Failover()
		g.holds(players, "ada", "gift", false)
		g.done(send)
		g.audit()
	})
}

func TestASendThatTheStandbyCatchesUpWithIsNotMadeAgain(t *testing.T) {
	playWithStandby(t, func(g *game) {
		a := g.start("A")
		g.LoseStandby(4 * g.beat)
		g.done(a.send("ada", "gift"))
		g.Failover()
		g.audit()
	})
}

func TestARepeatIsNotAcknowledgedOnTheWordOfAWriteThatIsUndone(t *testing.T) {
	playWithStandby(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		write := g.undone(sim.Fault{Cause: "update"})
		a.update("owls", "donation", once)
		g.shown(write)
		a.Crash()
		repeat := b.update("owls", "donation", once)
		g.Run(4 * g.beat)
		equal(g, "the repeat has returned", repeat.Done(), false)
		g.Failover()
		g.done(repeat)
		g.audit()
	})
}

func TestARepeatIsNotAcknowledgedOnTheWordOfTwoWritesThatAreUndoneInTurn(t *testing.T) {
	playWithStandby(t, func(g *game) {
		g.own(guilds, "owls", "gem")
		a, b, c := g.start("A"), g.start("B"), g.start("C")
		first := g.undone(sim.Fault{Server: "A"})
		a.update("owls", "donation", once)
		g.shown(first)
		a.Crash()
		repeat := b.update("owls", "donation", once)
		g.Run(g.soon)
		reread := g.held(sim.Fault{Server: "B", Op: sim.Get}, g.beat)
		g.Failover()
		g.reach(reread)
		second := g.undone(sim.Fault{Server: "C"})
		c.update("owls", "donation", once)
		g.shown(second)
		c.Crash()
		g.Run(2 * g.beat)
		g.Failover()
		g.done(repeat)
		g.audit()
	})
}

func TestARepeatIsAcknowledgedThoughOthersNeverStopWriting(t *testing.T) {
	playWithStandby(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		g.done(a.update("owls", "donation", once))
		// Someone else writes whenever A has waited for the standby and is about to read again.
		others := 0
		g.Inject(sim.Fault{Server: "A", Op: sim.Delete, Effect: sim.HoldAfter, Delay: g.soon, Then: func() {
			others++
			b.update("owls", fmt.Sprint("other ", others))
		}})
		g.done(a.update("owls", "donation", once))
		equal(g, "someone else wrote", others > 0, true)
		g.audit()
	})
}

func TestALoadDoesNotOpenOnAClaimThatAFailoverCanUndo(t *testing.T) {
	playWithStandby(t, func(g *game) {
		g.own(players, "ada", "owl")
		a := g.start("A")
		claim := g.undone(sim.Fault{Cause: "claim"})
		load := a.Go(func(ctx context.Context) error { _, err := a.players.Load(ctx, "ada"); return err })
		g.shown(claim)
		g.Run(4 * g.beat)
		equal(g, "the load count that readers see", g.Stored(players, "ada").LoadCount, 2)
		equal(g, "the load has returned", load.Done(), false)
		g.Failover()
		equal(g, "the load count after the failover", g.Stored(players, "ada").LoadCount, 1)
		g.done(load)
		equal(g, "the load count in the end", g.Stored(players, "ada").LoadCount, 2)
		g.audit()
	})
}

func TestALateWriteIsStillExpectedAfterAWriteThatIsUndoneReplacedItsVersion(t *testing.T) {
	playWithStandby(t, func(g *game) {
		g.own(guilds, "owls", "gem")
		a, b := g.start("A"), g.start("B")
		late := g.Inject(sim.Fault{Server: "A", Op: sim.Put, Effect: sim.LandLate, Delay: 4 * g.beat, Times: 1})
		update := a.try("late", 1, func(ctx context.Context) error {
			return a.guilds.Update(ctx, "owls", firstTimeOnly(effect("late")))
		})
		g.reach(late)
		a.Pause()
		other := g.undone(sim.Fault{Server: "B"})
		b.update("owls", "other")
		g.shown(other)
		b.Crash()
		a.Resume()
		g.Run(g.beat)
		g.Failover()
		_ = update.Wait() // the ledger has the result
		g.audit()
	})
}

func TestATakeoverDoesNotKeepOneSideOfATradeWhoseCommitIsUndone(t *testing.T) {
	playJournals(t, hasStandby, false, func(g *game) {
		a, ada, bo := g.traders()
		b := g.start("B")
		write := g.undone(g.commit())
		a.trade(ada, bo, "swap")
		g.shown(write)
		a.Crash()
		record := g.keys(trades)[0]
		g.holds(trades, record, `"done"`, true)
		read := b.slowRead(record)
		load := b.steal("ada")
		g.shown(read)
		g.Failover()
		g.done(load)
		g.list("ada's items", g.stored(players, "ada").Items, "owl")
		g.audit()
	})
}

func (n *node) steal(key string) *sim.Task {
	return n.Go(func(ctx context.Context) error {
		_, err := n.players.Load(ctx, key, keepblox.Steal())
		return err
	})
}

func TestATakeoverDoesNotKeepOneSideOfATradeWhoseCommitIsUndoneTwice(t *testing.T) {
	playJournals(t, hasStandby, false, func(g *game) {
		a, ada, bo := g.traders()
		b := g.start("B")
		first := g.undone(g.commit())
		a.trade(ada, bo, "swap")
		g.shown(first)
		a.Pause()
		record := g.keys(trades)[0]
		load := b.steal("ada")
		g.Run(g.soon)
		reread := g.held(sim.Fault{Server: "B", Op: sim.Get, Key: record}, 4*g.beat)
		g.Failover()
		g.reach(reread)
		second := g.undone(sim.Fault{Server: "A", Key: record})
		a.Resume()
		g.shown(second)
		a.Crash()
		g.held(sim.Fault{Server: "B", Op: sim.Put, Cause: "claim"}, 8*g.beat)
		g.Run(6 * g.beat)
		g.Failover()
		g.done(load)
		g.list("ada's items", g.stored(players, "ada").Items, "owl")
		g.audit()
	})
}

func TestATradesRecordOutlivesAJournalWhoseRemovalIsUndone(t *testing.T) {
	playJournals(t, hasStandby, false, func(g *game) {
		a, ada, bo := g.traders()
		b, c := g.start("B"), g.start("C")
		g.atCommit(sim.CrashAfter)
		equal(g, "the result", a.trade(ada, bo, "swap").Wait(), sim.ErrCrashed)
		// B takes ada, and then looks whether bo's journal has gone too.
		look := g.held(sim.Fault{Server: "B", Op: sim.Get, Key: "bo"}, g.beat)
		b.load("ada")
		g.reach(look)
		claim := g.undone(sim.Fault{Server: "C", Cause: "claim"})
		c.steal("bo")
		g.shown(claim)
		c.Crash()
		g.Run(2 * g.beat)
		g.Failover()
		g.Run(4 * g.beat)
		g.audit()
		g.list("bo's items", g.stored(players, "bo").Items, "owl")
	})
}

func TestARescueThatIsUndoneIsMadeAgainBeforeItsServerIsForgotten(t *testing.T) {
	playWhere(t, hasStandby, func(g *game) {
		a, ada, _ := g.traders()
		g.start("B")
		a.unsavable()
		a.give(ada, "gift", players, "cy")
		g.Run(g.beat)
		a.snapshotted("ada", "gift")
		rescue := g.undone(sim.Fault{Key: "ada", Cause: "rescue"})
		a.Crash()
		g.until("the rescue began", func() bool { return rescue.Fired() > 0 })
		g.Run(4 * g.beat)
		g.Failover()
		g.arrives("cy", "gift")
		g.Run(10 * g.beat)
		g.audit()
	})
}

func TestASessionThatWasLostDeliversNoTransferWhoseDebitIsUndone(t *testing.T) {
	playWithStandby(t, func(g *game) {
		a, ada, _ := g.traders()
		b := g.start("B")
		// A loses ada while it has outgoing mail, so it will deliver whatever the record holds.
		stuck := g.Inject(sim.Fault{Server: "A", Op: sim.Get, Key: "cy"})
		a.try("note", 1, func(ctx context.Context) error {
			return ada.Transfer(ctx, func(_ *bag, out keepblox.Outbox) error {
				out.Send(a.players, "cy", gift{Name: "note"})
				return nil
			})
		})
		g.reach(stuck)
		a.Pause()
		taken := b.load("ada", keepblox.Steal())
		g.Run(2 * g.beat)
		// The first read tells A that it has lost the key, and the second is for the mail.
		a.Resume()
		equal(g, "the session ended", g.RunUntil(time.Minute, func() bool { return ada.Err() != nil }), true)
		a.Pause()
		g.Inject(sim.Fault{Server: "B", Op: sim.Beat, Skip: 1})
		debit := g.undone(sim.Fault{Server: "B", Key: "ada"})
		b.give(taken, "gift", players, "dee")
		g.shown(debit)
		b.Crash()
		a.Resume()
		g.Run(2 * g.beat)
		g.Failover()
		stuck.Clear()
		g.Run(4 * g.beat)
		g.audit()
	})
}

func TestAnIDIsNotArchivedOnTheWordOfWritesThatAreUndone(t *testing.T) {
	playWithStandby(t, func(g *game) {
		a := g.start("A")
		g.LoseStandby(untilTold)
		for i := range 128 { // the next write archives the oldest of them
			name := fmt.Sprint("m", i)
			send := a.send("ada", name, keepblox.WithID(name))
			g.Run(g.soon)
			send.Cancel()
			g.unknown(send.Wait())
		}
		last := a.send("ada", "last")
		g.Run(g.beat)
		g.Failover()
		g.done(last)
		for i := range 128 {
			g.done(a.send("ada", fmt.Sprint("later", i), keepblox.WithID(fmt.Sprint("later", i))))
		}
		g.done(a.send("ada", "m0", keepblox.WithID("m0")))
		g.audit()
	})
}

func TestALoadArchivesNoReceiptWhoseGrantIsUndone(t *testing.T) {
	playWithStandby(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		g.Inject(sim.Fault{Server: "A", Op: sim.Beat})
		// The purchases queue behind a slow write, so the next write has all of them.
		slow := g.held(sim.Fault{Server: "A", Op: sim.Put}, g.soon)
		a.buy(ada, "stored")
		g.reach(slow)
		grants := g.undone(sim.Fault{Server: "A", Key: "ada"})
		for i := range 160 {
			a.buy(ada, fmt.Sprint("order-", i))
		}
		g.shown(grants)
		a.Crash()
		load := b.steal("ada")
		g.Run(g.beat)
		g.Failover()
		g.done(load)
		ada, _ = b.players.Profile("ada")
		for i := range 160 { // the archive is searched only once the profile has archived something
			g.done(b.buy(ada, fmt.Sprint("later-", i)))
		}
		for i := range 160 {
			g.done(b.buy(ada, fmt.Sprint("order-", i)))
		}
		g.audit()
	})
}

func TestATransferDoesNotComeBackOnTheWordOfARefusalThatIsUndone(t *testing.T) {
	playWithStandby(t, func(g *game) {
		a, ada, _ := g.traders()
		b, c := g.start("B"), g.start("C")
		g.stuff("cy")
		refusal := g.held(sim.Fault{Server: "A", Op: sim.Put, Cause: "archive"}, 2*g.beat)
		a.post(ada, "gift", "cy")
		g.reach(refusal)
		a.Crash()
		// B takes the delivery over. It stalls until A's refusal has landed without the standby.
		stall := g.held(sim.Fault{Server: "B", Op: sim.Get, Key: "cy"}, 3*g.beat)
		b.load("ada", keepblox.Steal())
		g.reach(stall)
		g.LoseStandby(untilTold)
		fence := g.held(sim.Fault{Server: "B", Op: sim.Put}, g.beat)
		g.reach(fence)
		g.Failover()
		// B sends the gift back, and dies before it has cleared ada's outbox.
		g.Inject(sim.Fault{Server: "B", Op: sim.Put, Key: "ada", Cause: "mail", Effect: sim.CrashAfter})
		g.until("the gift came back", b.Crashed)
		c.must(c.load("cy").Release) // now there is room
		g.audit()
		equal(g, "cy has the owl", strings.Contains(g.Stored(players, "cy").Raw, "owl"), false)
	})
}
