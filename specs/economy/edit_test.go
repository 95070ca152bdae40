package economy

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

func TestAnOfflineEditIsOneWriteThatRaisesTheLoadCountAndLeavesTheKeyFree(t *testing.T) {
	play(t, func(g *game) {
		g.own(players, "ada", "owl")
		a := g.start("A")
		g.done(a.edit("ada", "refund"))
		stored := g.Stored(players, "ada")
		equal(g, "load count", stored.LoadCount, 2)
		equal(g, "holder", stored.Holder, "")
		equal(g, "writes", a.Usage().Writes, 1)
		g.audit()
	})
}

func TestAnEditOfAPlayerHereKeepsTheirPlayAndTheirSession(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		ada := a.load("ada")
		a.change(ada, func(d *bag) { d.Coins = 7 })
		g.done(a.edit("ada", "refund"))
		g.list("stored", g.stored(players, "ada").Effects, "refund")
		g.list("live", a.data(ada).Effects, "refund")
		equal(g, "coins", g.stored(players, "ada").Coins, 7)
		g.ok(ada.Err())
	})
}

func TestOnRobloxAnEditNeverKicksAPlayerOnAnotherServer(t *testing.T) {
	playWhere(t, isRoblox, func(g *game) {
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		g.refused(b.edit("ada", "refund").Wait(), keepblox.ErrInUse)
		g.refused(b.edit("ada", "refund", keepblox.Create()).Wait(), keepblox.ErrInUse)
		g.Run(3 * g.beat)
		equal(g, "B's writes", b.Usage().Writes, 0)
		a.change(ada, func(d *bag) { d.Coins++ })
		a.must(ada.Save)
		g.audit()
	})
}

func TestAnEditNeverKicksAPlayerWhoseServersBeatsHang(t *testing.T) {
	playWhere(t, hasBeatsApart, func(g *game) {
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		g.Run(2 * g.beat)
		g.Inject(sim.Fault{Server: "A", Op: sim.BeatStore, Effect: sim.Hang})
		g.Inject(sim.Fault{Op: sim.Publish, Effect: sim.Fail})
		for range 6 {
			edit := b.edit("ada", "refund")
			g.After(30*time.Second, edit.Cancel)
			g.refused(edit.Wait(), keepblox.ErrInUse)
			g.Run(20 * time.Second)
		}
		a.change(ada, func(d *bag) { d.Coins++ })
		a.must(ada.Save)
	})
}

func TestAnEditCreatesAKeyOnlyWhenAsked(t *testing.T) {
	play(t, func(g *game) {
		g.tune = func(o *options) { o.Template.Coins = 100 }
		a := g.start("A")
		g.refused(a.edit("ada", "missing").Wait(), keepblox.ErrNotFound)
		g.list("keys", g.keys(players))
		g.done(a.send("ada", "mail"))
		g.refused(a.edit("ada", "only mail").Wait(), keepblox.ErrNotFound)
		g.done(a.edit("ada", "created", keepblox.Create()))
		equal(g, "coins", g.stored(players, "ada").Coins, 100)
		g.audit()
	})
}

func TestConcurrentEditsFromManyServersAllApply(t *testing.T) {
	play(t, func(g *game) {
		var edits []*sim.Task
		for server := range 4 {
			n := g.start(fmt.Sprint("S", server))
			for i := range 8 {
				edits = append(edits, n.edit("ada", fmt.Sprint(server, "-", i), keepblox.Create()))
			}
			edits = append(edits, n.edit("ada", "shared id", keepblox.Create(), once))
		}
		g.done(edits...)
		g.audit()
	})
}

func TestAnEditRacingALoadOrAReleaseHereAppliesOnce(t *testing.T) {
	play(t, func(g *game) {
		g.own(players, "ada", "owl")
		a := g.start("A")
		for i := range 12 {
			lead := time.Duration(i) * g.soon / 100
			edit := a.edit("ada", fmt.Sprint("at the load ", i))
			g.Run(lead)
			ada := a.load("ada")
			g.done(edit)
			release := a.Go(ada.Release)
			g.Run(lead)
			g.done(a.edit("ada", fmt.Sprint("at the release ", i)), release)
		}
		g.audit()
	})
}

func TestAnEditThatFailsHalfwayStoresNothing(t *testing.T) {
	play(t, func(g *game) {
		g.own(players, "ada", "owl")
		g.own(players, "bo", "axe")
		a := g.start("A")
		a.load("bo")
		writes := a.Usage().Writes
		for _, s := range spoilers {
			for _, key := range []string{"ada", "bo", "new"} {
				edit := func(ctx context.Context) error {
					return a.players.Edit(ctx, key, s.spoil, once, keepblox.Create())
				}
				g.refused(a.Do(edit), s.want)
			}
		}
		equal(g, "writes", a.Usage().Writes, writes)
		g.done(a.edit("ada", "the id is still free", once), a.edit("bo", "here too", once))
		g.audit()
	})
}

func TestAnEditWhoseRetryIsRefusedNeverLandsLater(t *testing.T) {
	play(t, func(g *game) {
		g.own(players, "ada", "owl")
		a, b := g.start("A"), g.start("B")
		for _, key := range []string{"ada", "new"} {
			overtake := func() { b.edit(key, "before "+key, keepblox.Create()) }
			g.Inject(sim.Fault{Server: "A", Op: sim.Put, Effect: sim.LandLate, Times: 1, Then: overtake})
			outage := g.Inject(sim.Fault{Server: "A", Op: sim.Put, Effect: sim.Fail})
			g.After(2*g.soon, outage.Clear)
			g.refused(a.try(key, 1, func(ctx context.Context) error {
				return a.players.Edit(ctx, key, firstTimeOnly(effect(key)), keepblox.Create())
			}).Wait(), errNo)
		}
		g.audit()
	})
}

func firstTimeOnly(change func(*bag) error) func(*bag) error {
	runs := 0
	return func(d *bag) error {
		runs++
		if runs > 1 {
			return errNo
		}
		return change(d)
	}
}

// dies crashes a server, and waits until that is beyond doubt.
func (n *node) dies() {
	n.Crash()
	if n.g.Model().CrashLock != services.LockDead {
		n.g.Run(90 * time.Second)
	}
}

func TestAnEditKeepsADeadServersUnsavedPlay(t *testing.T) {
	withoutRescue(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		a.change(a.load("ada"), func(d *bag) { d.Coins = 7 })
		g.Run(2 * g.beat)
		a.dies()
		g.done(b.edit("ada", "refund"))
		equal(g, "coins", g.stored(players, "ada").Coins, 7)
		g.audit()
	})
}

func TestAnEditKnowsTheIDsInADeadServersSnapshot(t *testing.T) {
	withoutRescue(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		a.unsavable()
		a.buy(ada, "order")
		a.snapshotted("ada", "order")
		a.dies()
		g.done(b.edit("ada", "order", keepblox.AsReceipt("order")))
		g.list("stored", g.stored(players, "ada").Effects, "order")
	})
}

func TestAnEditMigratesOnceAndRefusesWhatItCannotRead(t *testing.T) {
	play(t, func(g *game) {
		g.Plant(players, "ada", record(`{"Coins":3}`))
		g.Plant(players, "junk", foreign)
		old := g.start("Old")
		g.tune = func(o *options) { o.Migrations = []keepblox.Migration{toCents} }
		a := g.start("A")
		g.done(a.edit("ada", "first"))
		g.done(a.edit("ada", "second"))
		equal(g, "coins", a.peek("ada").Coins, 300)
		g.refused(old.edit("ada", "old").Wait(), keepblox.ErrNewerSchema)
		g.refused(a.edit("junk", "junk", keepblox.Create()).Wait(), keepblox.ErrForeign)
		g.refused(a.edit("", "nameless", keepblox.Create()).Wait(), keepblox.ErrInvalid)
		equal(g, "the foreign value", g.Stored(players, "junk").Raw, foreign)
		g.audit()
	})
}

var toCents = keepblox.Migration{
	Up:   func(d keepblox.Fields) error { n, _ := d.Int("Coins"); d["Coins"] = n * 100; return nil },
	Down: func(d keepblox.Fields) error { n, _ := d.Int("Coins"); d["Coins"] = n / 100; return nil },
}
