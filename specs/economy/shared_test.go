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

func TestAMissingDocumentReadsAsTheTemplateAndAReadWritesNothing(t *testing.T) {
	play(t, func(g *game) {
		g.tune = func(o *options) { o.Template.Items = []string{"banner"} }
		a := g.start("A")
		a.read("owls").Items[0] = "changed"
		g.list("items", a.read("owls").Items, "banner")
		equal(g, "writes", a.Usage().Writes, 0)
	})
}

func TestConcurrentUpdatesOfADocumentAllApplyOnceAndTakeNoLock(t *testing.T) {
	play(t, func(g *game) {
		g.OnCommit(func(c sim.Commit) { equal(g, "holder", c.After.Holder, "") })
		g.Inject(sim.Fault{Op: sim.Put, Effect: sim.LoseAnswer, Chance: 0.2})
		var updates []*sim.Task
		for server := range 4 {
			n := g.start(fmt.Sprint("S", server))
			for i := range 6 {
				updates = append(updates, n.update("owls", fmt.Sprint(server, "-", i)))
			}
			updates = append(updates, n.update("owls", "shared id", once))
		}
		g.done(updates...)
		g.audit()
	})
}

func TestADocumentRemembersAnIDForEver(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		for round := range 2 {
			for i := range 140 {
				g.done(a.update("owls", fmt.Sprint(i), keepblox.AsReceipt(fmt.Sprint("receipt-", i))))
			}
			equal(g, fmt.Sprint("updates after round ", round), len(a.read("owls").Effects), 140)
		}
		g.holds(guilds, "owls", `"receipt-0"`, false)
		a.must(func(ctx context.Context) error {
			return a.guilds.Send(ctx, "owls", gift{Name: "0"}, keepblox.AsReceipt("receipt-0"))
		})
		g.audit()
	})
}

func TestAnUpdateWhoseRetryIsRefusedNeverLandsLater(t *testing.T) {
	play(t, func(g *game) {
		g.own(guilds, "owls", "gem")
		a := g.start("A")
		for _, key := range []string{"owls", "new"} {
			g.Inject(sim.Fault{Op: sim.Put, Effect: sim.LandLate, Times: 1})
			g.refused(a.try(key, 1, func(ctx context.Context) error {
				return a.guilds.Update(ctx, key, firstTimeOnly(effect(key)))
			}).Wait(), errNo)
		}
		g.audit()
	})
}

func TestAnUpdateThatFailsHalfwayStoresNothing(t *testing.T) {
	play(t, func(g *game) {
		g.own(guilds, "owls", "gem")
		a := g.start("A")
		for _, s := range spoilers {
			g.refused(a.Do(func(ctx context.Context) error {
				return a.guilds.Update(ctx, "owls", s.spoil, once)
			}), s.want)
		}
		equal(g, "writes", a.Usage().Writes, 0)
		g.done(a.update("owls", "good", once))
		g.audit()
	})
}

func TestADocumentIsNeverAPlayersProfileOrAForeignValue(t *testing.T) {
	play(t, func(g *game) {
		g.Plant(guilds, "player", record("{}"))
		g.Plant(guilds, "junk", foreign)
		a := g.start("A")
		for key, want := range map[string]error{
			"player": keepblox.ErrInUse, "junk": keepblox.ErrForeign, "": keepblox.ErrInvalid,
		} {
			g.refused(a.update(key, "bad").Wait(), want)
			g.refused(a.Do(func(ctx context.Context) error { _, err := a.guilds.Read(ctx, key); return err }), want)
		}
		equal(g, "writes", a.Usage().Writes, 0)
	})
}

func TestADocumentMigratesOnceAndCompresses(t *testing.T) {
	play(t, func(g *game) {
		old := g.start("Old")
		old.must(func(ctx context.Context) error { return old.guilds.Update(ctx, "owls", gift{Coins: 3}.apply) })
		g.tune = func(o *options) { o.Migrations, o.CompressAbove = []keepblox.Migration{toCents}, 1000 }
		a := g.start("A")
		for range 2 {
			a.must(func(ctx context.Context) error {
				return a.guilds.Update(ctx, "owls", func(d *bag) error {
					d.Note += strings.Repeat("x", 5000)
					return nil
				})
			})
		}
		equal(g, "coins", a.read("owls").Coins, 300)
		g.holds(guilds, "owls", "zstd1", true)
		g.refused(old.update("owls", "old").Wait(), keepblox.ErrNewerSchema)
	})
}

func TestADepositFromAServerThatHasNotOpenedTheDocumentsShowsAtOnce(t *testing.T) {
	play(t, func(g *game) {
		a, bare := g.start("A"), g.Start("Bare")
		store, err := keepblox.NewStore(bare.KeepBlox(), players, options{})
		g.ok(err)
		g.own(players, "ada", "owl")
		ada, err := sim.Load(bare, store, "ada")
		g.ok(err)
		var seen []string
		_, err = a.watch("owls", func(d bag) { seen = d.Items })
		g.ok(err)
		g.Run(g.soon)
		g.ok(bare.Do(func(ctx context.Context) error {
			return g.ledger.Try("deposit", 1, func() error {
				return ada.Transfer(ctx, postAll("deposit", guilds, "owls"))
			})
		}))
		g.list("the bank", a.read("owls").Items, "owl")
		g.Run(g.soon)
		g.list("what the watcher saw", seen, "owl")
		g.done(a.withdraw("owls", "withdrawal", "bo"))
		g.list("bo's items", a.data(a.load("bo")).Items, "owl")
		g.audit()
	})
}

func TestMailToADocumentDoesNotPileUp(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		a.must(func(ctx context.Context) error { return a.guilds.Send(ctx, "owls", gift{Name: "dues"}) })
		g.list("stored", g.stored(guilds, "owls").Effects, "dues")
		g.holds(guilds, "owls", `"Name"`, false)
	})
}

func TestRacingWithdrawalsGiveAnItemToOnePlayer(t *testing.T) {
	play(t, func(g *game) {
		g.own(guilds, "owls", "gem")
		var withdrawals []*sim.Task
		for i := range 5 {
			n := g.start(fmt.Sprint("S", i))
			withdrawals = append(withdrawals, n.withdraw("owls", fmt.Sprint("w", i), fmt.Sprint("p", i)))
		}
		g.done(withdrawals...)
		g.audit()
	})
}

func TestAWithdrawalThatCannotBeDeliveredComesBackToTheDocument(t *testing.T) {
	play(t, func(g *game) {
		g.own(guilds, "owls", "gem")
		g.Plant(players, "junk", foreign)
		a := g.start("A")
		g.done(a.try("gift", 1, func(ctx context.Context) error {
			return a.guilds.Transfer(ctx, "owls", postAll("gift", players, "junk"))
		}))
		g.list("returned", a.read("owls").Returned, "gift")
		g.audit()
	})
}

func TestAWithdrawalThatLandsAfterItsServerGaveUpIsNotStranded(t *testing.T) {
	for _, exists := range []bool{true, false} {
		for _, crash := range []bool{true, false} {
			t.Run(fmt.Sprint("exists ", exists, " crash ", crash), func(t *testing.T) {
				play(t, func(g *game) {
					a, b := g.start("A"), g.start("B")
					if exists {
						g.done(b.update("owls", "founded"))
					}
					held := g.Inject(sim.Fault{
						Server: "A", Op: sim.Put, Effect: sim.Hold, Delay: 70 * g.beat, Times: 1,
					})
					withdrawal := a.withdraw("owls", "gift", "bo")
					g.reach(held)
					withdrawal.Cancel()
					if crash {
						a.Crash()
					}
					g.Settle()
					if strings.Contains(g.Stored(guilds, "owls").Data, "gift") {
						g.arrives("bo", "gift")
					}
					g.audit()
				})
			})
		}
	}
}

func TestAWatcherSeesChangesFromAnyServerUntilItStops(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		var seen []string
		key := strings.Repeat("k", 50)
		stop, err := a.watch(key, func(d bag) { seen = append(seen, strings.Join(d.Effects, "+")) })
		g.ok(err)
		for _, step := range []func(){
			func() {},
			func() { g.done(b.update(key, "far")) },
			func() { g.done(b.update("other", "elsewhere")) },
			func() { g.done(a.update(key, "near")) },
			stop,
			stop,
			func() { g.done(b.update(key, "unseen")) },
		} {
			step()
			g.Run(g.soon)
		}
		g.list("seen", seen, "far", "far+near")
		_, err = a.guilds.Watch("", func(bag) {})
		g.refused(err, keepblox.ErrInvalid)
	})
}

func TestAWatcherSeesAChangeWhoseNoticeIsLost(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		g.done(b.update("owls", "before"))
		g.Run(g.soon)
		var seen []string
		_, err := a.watch("owls", func(d bag) { seen = append(seen, fmt.Sprint(d.Effects)) })
		g.ok(err)
		g.Outage(sim.Publish)
		g.done(b.update("owls", "after"))
		g.Run(21 * g.beat)
		g.list("what it saw", seen, "[before after]")
		g.Run(60 * g.beat)
		g.list("what it saw", seen, "[before after]")
	})
}

func TestASlowWatcherEndsOnTheLatestStateAndAPanicDoesNotStopIt(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		var calls, latest int
		_, err := a.watch("owls", func(d bag) {
			calls++
			if calls == 1 {
				a.Sleep(20 * time.Second)
				panic("boom")
			}
			latest = len(d.Effects)
		})
		g.ok(err)
		g.Run(g.soon)
		for i := range 10 {
			g.done(b.update("owls", fmt.Sprint(i)))
		}
		g.Run(25 * time.Second)
		equal(g, "calls", calls, 2)
		equal(g, "updates seen", latest, 10)
		equal(g, "reports", a.reports("hook"), 1)
	})
}

func TestClearingDeliveredMailKeepsAnotherServersWithdrawal(t *testing.T) {
	play(t, func(g *game) {
		g.own(guilds, "owls", "gem")
		a, b := g.start("A"), g.start("B")
		slow := g.Inject(sim.Fault{
			Server: "A", Op: sim.Put, Key: "ada", Effect: sim.HoldAfter, Delay: 2 * g.beat, Times: 1,
		})
		g.Inject(sim.Fault{Server: "B", Op: sim.Put, Key: "bo", Effect: sim.Hang})
		first := a.withdraw("owls", "first", "ada")
		g.reach(slow)
		b.withdraw("owls", "second", "bo")
		g.done(first)
		b.Crash()
		g.arrives("bo", "second")
		g.audit()
	})
}

func TestADocumentIsGrantedAReceiptOnceByMailOrByUpdate(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		for _, id := range []string{"first try", "second try"} {
			g.done(a.try("order", 1, func(ctx context.Context) error {
				return a.guilds.Send(ctx, "owls", gift{Name: "order"}, keepblox.AsReceipt("order"), keepblox.WithID(id))
			}))
		}
		g.done(a.update("owls", "order", keepblox.AsReceipt("order")))
		g.audit()
	})
}

// watch runs in a task, as Watch waits until it is listening.
func (n *node) watch(key string, changed func(bag)) (stop func(), err error) {
	n.must(func(context.Context) error {
		stop, err = n.guilds.Watch(key, changed)
		return nil
	})
	return stop, err
}
