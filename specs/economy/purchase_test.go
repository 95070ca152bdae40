package economy

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
	"github.com/keepblox-go/keepblox/sim"
)

var pastReceipts = flag.Int("receipts", 10_000, "how many receipts come between a receipt and its replay")

func TestAPurchaseIsStoredWithItsReceiptBeforeItIsReported(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		ada := a.load("ada")
		g.OnCommit(func(c sim.Commit) {
			equal(g, "mentions of the grant and the receipt", strings.Count(c.After.Raw, `"order"`), 2)
		})
		writes := a.Usage().Writes
		g.done(a.buy(ada, "order"), a.buy(ada, "order"))
		g.list("stored", g.stored(players, "ada").Effects, "order")
		g.done(a.buy(ada, "order"))
		equal(g, "writes", a.Usage().Writes, writes+1)
	})
}

func TestAPurchaseThatIsNotStoredIsNotReportedAndItsRetryGrantsNothingMore(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		ada := a.load("ada")
		outage := a.unsavable()
		g.unknown(a.buy(ada, "order").Wait())
		g.unknown(a.buy(ada, "order").Wait())
		outage.Clear()
		g.done(a.buy(ada, "order"))
		g.list("stored", g.stored(players, "ada").Effects, "order")
	})
}

func TestACrashBeforeTheWriteLosesTheGrantWithItsReceipt(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		g.Inject(sim.Fault{Server: "A", Op: sim.Put, Effect: sim.Crash})
		equal(g, "the result", a.buy(ada, "order").Wait(), sim.ErrCrashed)
		ada = b.load("ada")
		g.list("after the crash", b.data(ada).Effects)
		g.done(b.buy(ada, "order"))
		g.list("stored", g.stored(players, "ada").Effects, "order")
	})
}

func TestAPurchaseGrantedIntoASnapshotIsNotGrantedAgain(t *testing.T) {
	play(t, func(g *game) {
		for i, padding := range []int{0, 20_000} { // a whole snapshot, and edits
			g.tune = func(o *options) { o.Template.Note = strings.Repeat("x", padding) }
			a, b, key := g.start(fmt.Sprint("A", i)), g.start(fmt.Sprint("B", i)), fmt.Sprint("player", i)
			p := a.load(key)
			a.unsavable()
			a.buy(p, key)
			a.snapshotted(key, key)
			a.Crash()
			p = b.load(key)
			g.list("recovered", b.data(p).Effects, key)
			g.done(b.buy(p, key))
		}
		g.audit()
	})
}

func TestAGrantThatFailsHalfwayIsUndoneAndCanBeRetried(t *testing.T) {
	play(t, func(g *game) {
		g.own(players, "ada", "owl")
		a := g.start("A")
		ada := a.load("ada")
		a.change(ada, func(d *bag) { d.Coins = 7 })
		for _, s := range spoilers {
			g.refused(a.Do(func(ctx context.Context) error { return ada.Purchase(ctx, "order", s.spoil) }), s.want)
		}
		g.done(a.buy(ada, "order"))
		equal(g, "unsaved coins", g.stored(players, "ada").Coins, 7)
		g.audit()
	})
}

func TestAPurchaseIsNotGrantedIntoDataThatCannotBeStored(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		ada := a.load("ada")
		a.change(ada, func(d *bag) { d.Coins = -1 })
		g.refused(a.buy(ada, "order").Wait(), keepblox.ErrSchema)
		g.list("live", a.data(ada).Effects)
		a.change(ada, func(d *bag) { d.Coins, d.Note = 0, "bad \xff text is only repaired" })
		g.done(a.buy(ada, "order"))
		g.list("stored", g.stored(players, "ada").Effects, "order")
	})
}

func TestAnAcknowledgedPurchaseOutlivesDataThatTurnsBad(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		ada := a.load("ada")
		a.change(ada, func(d *bag) { d.Coins = 1 })
		g.Run(2 * g.beat) // the last good snapshot is older than the purchase
		g.done(a.buy(ada, "order"))
		a.change(ada, func(d *bag) { d.Coins = -1 })
		g.refused(a.Do(ada.Release), keepblox.ErrSchema)
		g.done(a.buy(a.load("ada"), "order"))
		g.audit()
	})
}

func coin(d *bag) error {
	d.Coins++
	return nil
}

func TestAReceiptIsNeverGrantedTwiceHoweverOldAndTheRecordStaysSmall(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		buy := func(n *node, p *profile, from, to, step int) {
			for ; from < to; from += 100 * step {
				var batch []*sim.Task
				for i := from; i < min(to, from+100*step); i += step {
					batch = append(batch, n.Go(func(ctx context.Context) error {
						return p.Purchase(ctx, fmt.Sprint("order-", i), coin)
					}))
				}
				g.done(batch...)
			}
		}
		buy(a, ada, 0, *pastReceipts, 1)
		buy(a, ada, 0, *pastReceipts, 97)
		g.Run(20 * g.beat)
		a.must(ada.Release)
		if size := len(g.Stored(players, "ada").Raw); size > 8000 {
			g.t.Errorf("the record has grown to %d bytes", size)
		}
		g.done(
			b.edit("ada", "by edit", keepblox.AsReceipt("order-1")),
			b.send("ada", "by mail", keepblox.AsReceipt("order-2")),
		)
		g.done(b.send("ada", "new", keepblox.AsReceipt("order-new")))
		ada = b.load("ada")
		buy(b, ada, 0, *pastReceipts, 13)
		g.Run(g.soon)
		equal(g, "grants", b.data(ada).Coins, int64(*pastReceipts))
		g.list("other grants", b.data(ada).Effects, "new")
	})
}

// veteran makes ada a profile that archives its oldest receipts at the next one.
func (g *game) veteran() {
	receipts := make([]string, 128)
	for i := range receipts {
		receipts[i] = fmt.Sprintf(`"old-%d"`, i)
	}
	g.Plant(players, "ada", strings.Replace(record("{}"), `"SessionLoadCount":1`,
		fmt.Sprintf(`"SessionLoadCount":1,"KeepBlox":{"receipts":[%s]}`, strings.Join(receipts, ",")), 1))
}

func TestNoReceiptIsForgottenThroughAFaultWhileOldOnesAreArchived(t *testing.T) {
	t.Parallel()
	eachWorld(t, anyModel, func(t *testing.T, o sim.Options) {
		for _, online := range []bool{true, false} {
			sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
				g := gameIn(t, w)
				g.veteran()
				a, b := g.start("A"), g.start("B")
				rule := arm(sim.Fault{Server: "A", Op: sim.Put})
				a.Go(func(ctx context.Context) error {
					if online {
						_, _ = a.players.Load(ctx, "ada") // the edit finds out
					}
					a.Sleep(g.soon)
					return a.players.Edit(ctx, "ada", coin)
				})
				g.Run(3 * g.soon)
				rule.Clear()
				if !a.Crashed() && rule.Fired() == 0 {
					g.holds(players, "ada", `"old-0"`, false)
				}
				a.Crash()
				ada := b.load("ada")
				for i := range 30 {
					g.done(b.buy(ada, fmt.Sprint("old-", i)))
				}
				g.list("grants", b.data(ada).Effects)
			}, sim.Crash, sim.Fail)
		}
	})
}

func TestAnOldReceiptIsNotGrantedWhileTheArchiveCannotBeRead(t *testing.T) {
	play(t, func(g *game) {
		g.veteran()
		a, b := g.start("A"), g.start("B")
		g.done(a.edit("ada", "archives"))
		g.done(b.send("ada", "old-1", keepblox.AsReceipt("old-1")))
		var outage *sim.Rule
		g.Inject(sim.Fault{Op: sim.Put, Cause: "claim", Effect: sim.Watch, Times: 1, Then: func() {
			outage = g.Inject(sim.Fault{Server: "A", Op: sim.Get})
		}})
		ada := a.load("ada")
		g.refused(a.buy(ada, "old-0").Wait(), keepblox.ErrTimeout)
		outage.Clear()
		g.done(a.buy(ada, "old-0"))
		g.until("the mail left", func() bool { return !strings.Contains(g.Stored(players, "ada").Raw, `"Name"`) })
		g.list("grants", a.data(ada).Effects, "archives")
	})
}

func TestAReceiptThatArrivesByEveryRouteIsGrantedOnce(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		routes := []func(string) *sim.Task{
			func(receipt string) *sim.Task { return a.buy(ada, receipt) },
			func(receipt string) *sim.Task { return b.send("ada", receipt, keepblox.AsReceipt(receipt)) },
			func(receipt string) *sim.Task { return a.edit("ada", receipt, keepblox.AsReceipt(receipt)) },
		}
		for i, first := range routes {
			for j, second := range routes {
				together, apart := fmt.Sprint("#together", i, j), fmt.Sprint("apart", i, j)
				g.done(first(together), second(together), first(apart))
				g.Run(g.soon)
				g.done(second(apart))
			}
		}
		g.Run(g.soon)
		g.holds(players, "ada", `"Name"`, false) // a granted receipt's message does not stay
		g.audit()
	})
}

func TestAWebhooksRepeatsDoNotFillTheQueue(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		for range 3 {
			g.done(a.send("ada", "order", keepblox.AsReceipt("order")))
		}
		equal(g, "writes", a.Usage().Writes, 1)
		g.done(a.send("ada", "order", keepblox.AsReceipt("order"), once))
		g.audit()
	})
}

func TestAReceiptGrantedByMailIsReportedOnlyOnceItIsStored(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		a.unsavable()
		g.done(b.send("ada", "order", keepblox.AsReceipt("order")))
		a.snapshotted("ada", "order")
		g.unknown(a.buy(ada, "order").Wait())
		g.audit()
	})
}

func TestReceiptsAndCallIDsNeverCollide(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		ada := a.load("ada")
		g.done(a.edit("ada", "edit", keepblox.WithID("x")))
		for _, receipt := range []string{"x", "#x", "##x", "#call:x", "##call:x"} {
			g.done(a.buy(ada, receipt))
		}
		g.audit()
	})
}

func TestAStaleOwnerNeverReportsAPurchase(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		stale := a.load("ada")
		a.Partition(sim.Messaging | sim.BeatStore)
		ada := b.load("ada", keepblox.Steal())
		if err := a.buy(stale, "order").Wait(); err == nil {
			g.t.Fatal("the stale owner reported the purchase")
		}
		g.refused(a.buy(stale, "order").Wait(), keepblox.ErrLost)
		g.done(b.buy(ada, "order"))
		g.audit()
	})
}

func TestBadPurchasesAreRefusedAndChangeNothing(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		ada := a.load("ada")
		for _, receipt := range badNames {
			g.refused(a.buy(ada, receipt).Wait(), keepblox.ErrInvalid)
		}
		cancelled := a.buy(ada, "cancelled")
		cancelled.Cancel()
		g.refused(cancelled.Wait(), context.Canceled)
		g.refused(a.Do(func(ctx context.Context) error {
			return ada.Update(func(*bag) error { return ada.Purchase(ctx, "nested", effect("nested")) })
		}), keepblox.ErrReentrant)
		a.must(ada.Release)
		g.refused(a.buy(ada, "late").Wait(), keepblox.ErrReleased)
		g.audit()
	})
}

func TestAReceiptIsArchivedOnlyOnceItsGrantIsStored(t *testing.T) {
	play(t, func(g *game) {
		a, b := g.start("A"), g.start("B")
		ada := a.load("ada")
		g.Inject(sim.Fault{Server: "A", Op: sim.Beat})
		first := g.Inject(sim.Fault{Server: "A", Op: sim.Put, Key: "ada", Effect: sim.Hold, Delay: g.soon, Times: 1})
		g.Inject(sim.Fault{Server: "A", Op: sim.Put, Key: "ada"})
		a.buy(ada, "stored")
		g.reach(first)
		for i := range 140 {
			a.buy(ada, fmt.Sprint("unstored-", i))
		}
		g.Run(3 * g.soon)
		equal(g, "archived receipts", len(g.keys(players+"__receipts")), 1)
		a.Crash()
		g.done(b.buy(b.load("ada"), "unstored-0"))
		g.audit()
	})
}

func TestReceiptsStayInTheRecordWhileTheArchiveCannotBeWritten(t *testing.T) {
	play(t, func(g *game) {
		g.veteran()
		g.Inject(sim.Fault{Op: sim.Put, Cause: "archive", Err: services.ErrRefused})
		a := g.start("A")
		ada := a.load("ada")
		for _, receipt := range []string{"first", "second", "old-0"} {
			g.done(a.buy(ada, receipt))
			g.Run(g.soon)
		}
		g.list("grants", a.data(ada).Effects, "first", "second")
	})
}

func TestAReceiptArchivedDuringASlowSearchForItIsNotGrantedAgain(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		g.veteran()
		a := g.start("A")
		ada := a.load("ada")
		g.Run(g.soon)
		search := g.Inject(sim.Fault{Op: sim.Get, Effect: sim.HoldAfter, Delay: 10 * time.Second, Times: 1})
		slow := a.buy(ada, "order")
		g.reach(search)
		g.Run(g.soon)
		g.done(a.buy(ada, "order"))
		for i := range 160 {
			g.done(a.buy(ada, fmt.Sprint("order-", i)))
		}
		equal(g, "mentions, with the receipt archived", strings.Count(g.Stored(players, "ada").Raw, `"order"`), 1)
		equal(g, "the slow call has returned", slow.Done(), false)
		g.done(slow)
		g.audit()
	})
}

// The simulator's tasks cannot end their goroutine, so this runs on real ones.
func TestAGrantOrTradeThatEndsItsGoroutineIsUndone(t *testing.T) {
	t.Parallel()
	ctx, backend := t.Context(), memory.New()
	defer backend.Close()
	server, err := keepblox.NewServer(backend, keepblox.ServerOptions{})
	check(t, err)
	store, err := keepblox.NewStore(server, players, options{Template: bag{Coins: 7}})
	check(t, err)
	ada, err := store.Load(ctx, "ada")
	check(t, err)
	bo, err := store.Load(ctx, "bo")
	check(t, err)
	quit := func(d *bag) error { d.Coins = 0; runtime.Goexit(); return nil }
	var callers sync.WaitGroup
	callers.Go(func() { t.Error("returned", ada.Purchase(ctx, "order", quit)) })
	callers.Go(func() { t.Error("returned", keepblox.Trade(ctx, ada, bo, func(a, _ *bag) error { return quit(a) })) })
	callers.Wait()
	check(t, keepblox.Trade(ctx, ada, bo, swap("swap")))
	check(t, ada.Purchase(ctx, "order", effect("order")))
	if d := ada.Data(); d.Coins != 7 || len(d.Effects) != 2 {
		t.Errorf("ada has %+v", d)
	}
}
