package economy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

const trades = players + "__trades"

// traders are ada with an owl and bo with an axe, open on one server.
func (g *game) traders() (a *node, ada, bo *profile) {
	g.own(players, "ada", "owl")
	g.own(players, "bo", "axe")
	a = g.start("A")
	return a, a.load("ada"), a.load("bo")
}

// journalWrites come before the commit of a trade between two that is not a transaction: its record and the journals.
const journalWrites = 3

// commit matches the write that decides the next trade between two.
func (g *game) commit() sim.Fault {
	write := sim.Fault{Op: sim.Put, Cause: "trade", Times: 1}
	if !g.Model().Transactions {
		write.Skip = journalWrites
	}
	return write
}

// atCommit injects a fault at that write. The story fails unless the fault fires.
func (g *game) atCommit(effect sim.Effect, adjust ...func(*sim.Fault)) *sim.Rule {
	fault := g.commit()
	fault.Effect, fault.Delay = effect, 3*g.beat
	for _, change := range adjust {
		change(&fault)
	}
	rule := g.Inject(fault)
	g.t.Cleanup(func() {
		if rule.Fired() == 0 {
			g.t.Errorf("no call met %v", rule)
		}
	})
	return rule
}

func (g *game) tidied() {
	g.t.Helper()
	g.until("the trade records were deleted", func() bool { return len(g.keys(trades)) == 0 })
	g.holds(players, "ada", `"trade"`, false)
	g.holds(players, "bo", `"trade"`, false)
}

func (g *game) rescued(keys ...string) {
	g.t.Helper()
	for _, key := range keys {
		g.until(key+" was rescued", func() bool { return g.Stored(players, key).Holder == "" })
	}
}

func TestATradeIsStoredWhenItReturnsAndThenLeavesNothingBehind(t *testing.T) {
	playTrade(t, func(g *game) {
		a, ada, bo := g.traders()
		g.done(a.trade(ada, bo, "swap"))
		g.list("ada's items", a.data(ada).Items, "axe")
		g.list("bo's items", a.data(bo).Items, "owl")
		g.list("ada's stored items", g.stored(players, "ada").Items, "axe")
		g.list("bo's stored items", g.stored(players, "bo").Items, "owl")
		g.Run(g.soon)
		g.list("trade records", g.keys(trades))
		g.tidied()
	})
}

func TestATradeTakesOneRoundTripOrWithJournalsThreeWhateverItsSize(t *testing.T) {
	t.Parallel()
	eachOf(t, tradeModels, func(t *testing.T, o sim.Options) {
		const trip = 10 * time.Millisecond
		for _, size := range []int{2, 20} {
			o.Model.Latency = sim.Span{Min: trip, Max: trip}
			g := newGame(t, o)
			a := g.start("A")
			var all []*profile
			for i := range size {
				all = append(all, a.load(fmt.Sprint("p", i)))
			}
			task := a.try("swap", size, func(ctx context.Context) error {
				return keepblox.TradeAll(ctx, all, rotate("swap"), once)
			})
			g.done(task)
			trips := 3
			if o.Model.Transactions {
				trips = 1
			}
			equal(g, "round trips", int(task.Took().Round(trip)/trip), trips)
			g.audit()
		}
	})
}

func TestATradeJoinsStoresOfDifferentTypesAndKeepsTheCallersOrder(t *testing.T) {
	type zoo struct{ Pets map[string]bool }
	play(t, func(g *game) {
		a, ada, bo := g.traders()
		zoos, err := keepblox.NewStore(a.KeepBlox(), "Zoos", keepblox.StoreOptions[zoo]{})
		g.ok(err)
		city, err := sim.Load(a.Server, zoos, "ada")
		g.ok(err)
		a.must(func(ctx context.Context) error {
			return errors.Join(keepblox.Trade(ctx, city, ada, func(z *zoo, d *bag) error {
				z.Pets, d.Items = map[string]bool{d.Items[0]: true}, nil
				return nil
			}), keepblox.TradeAll(ctx, []*profile{bo, ada}, func(all []*bag) error {
				all[0].Note, all[1].Note = "first", "second"
				return nil
			}))
		})
		equal(g, "the zoo", g.Stored("Zoos", "ada").Data, `{"Pets":{"owl":true}}`)
		g.list("ada's items", g.stored(players, "ada").Items)
		equal(g, "bo's place", g.stored(players, "bo").Note, "first")
	})
}

func TestTradedProfilesShareNoMemory(t *testing.T) {
	play(t, func(g *game) {
		a, ada, bo := g.traders()
		a.must(func(ctx context.Context) error {
			return keepblox.Trade(ctx, ada, bo, func(a, b *bag) error {
				pool := append(a.Items, b.Items...)
				a.Items, b.Items = pool[:1], pool[1:]
				return nil
			})
		})
		a.change(ada, func(d *bag) { d.Items = append(d.Items, "new") })
		g.list("bo's items", a.data(bo).Items, "axe")
	})
}

func TestDuringATradeFramesAreBusyAndEverythingElseWaits(t *testing.T) {
	playTrade(t, func(g *game) {
		a, ada, bo := g.traders()
		b, cy := g.start("B"), a.load("cy")
		held := g.atCommit(sim.Hold)
		trade := a.trade(ada, bo, "swap")
		g.reach(held)
		for _, p := range []*profile{ada, bo} {
			frame := a.Go(func(context.Context) error { return p.Mutate(func(d *bag) { d.Items = nil }) })
			g.refused(frame.Wait(), keepblox.ErrBusy)
			equal(g, "the frame's wait", frame.Took(), 0)
			g.refused(a.Do(func(context.Context) error { return p.Update(effect("update")) }), keepblox.ErrBusy)
		}
		waiting := []*sim.Task{
			a.Go(ada.Save), a.buy(ada, "order"), a.edit("bo", "edit"),
			a.give(bo, "gift", players, "dee"), a.trade(cy, ada, "next"),
		}
		g.done(b.send("ada", "mail"))
		g.Run(g.beat)
		g.list("live items", a.data(ada).Items, "owl")
		g.list("live effects", a.data(ada).Effects)
		g.list("what a peek shows", b.peek("ada").Items, "owl")
		for i, task := range waiting {
			equal(g, fmt.Sprint("call ", i, " has returned"), task.Done(), false)
		}
		g.done(append(waiting, trade)...)
		a.change(ada, func(d *bag) { d.Coins++ })
		g.audit()
	})
}

func TestAReleaseOrHandOverWaitsForTheTradesOutcome(t *testing.T) {
	playTrade(t, func(g *game) {
		a, ada, bo := g.traders()
		b := g.start("B")
		held := g.atCommit(sim.Hold)
		trade := a.trade(ada, bo, "swap")
		g.reach(held)
		release := a.Go(bo.Release)
		g.list("the items handed over", b.data(b.load("ada")).Items, "axe")
		g.done(trade, release)
		g.tidied()
		g.audit()
	})
}

func TestATradeThatFailsHalfwayUndoesNothingButItself(t *testing.T) {
	play(t, func(g *game) {
		a, ada, bo := g.traders()
		a.change(ada, func(d *bag) { d.Coins = 7 })
		writes := a.Usage().Writes
		for _, s := range spoilers {
			for _, pair := range [][2]*profile{{ada, bo}, {bo, ada}} {
				g.refused(a.Do(func(ctx context.Context) error {
					return keepblox.Trade(ctx, pair[0], pair[1], func(a, b *bag) error {
						a.Items = nil
						return s.spoil(b)
					}, once)
				}), s.want)
			}
		}
		equal(g, "writes", a.Usage().Writes, writes)
		g.done(a.trade(ada, bo, "swap", once))
		equal(g, "unsaved coins", g.stored(players, "ada").Coins, 7)
		g.audit()
	})
}

func TestAProfileLostToAnotherServerAbortsTheTrade(t *testing.T) {
	playTrade(t, func(g *game) {
		a, ada, bo := g.traders()
		b := g.start("B")
		a.change(ada, func(d *bag) { d.Coins = 7 })
		a.Partition(sim.Messaging | sim.BeatStore)
		b.load("bo", keepblox.Steal())
		g.refused(a.trade(ada, bo, "swap").Wait(), keepblox.ErrLost)
		g.refused(bo.Err(), keepblox.ErrLost)
		g.list("ada's items", a.data(ada).Items, "owl")
		g.list("bo's frozen items", a.data(bo).Items, "axe")
		g.tidied()
		if g.Model().Transactions {
			g.Run(6 * time.Second) // the trade wrote nothing, and no beat lands, so RenewFallback applies
		}
		equal(g, "ada's earlier play", g.stored(players, "ada").Coins, 7)
		g.list("ada's stored items", g.stored(players, "ada").Items, "owl")
		g.ok(ada.Err())
		g.audit()
	})
}

func TestALateCommitCannotLandAfterTheTradeWasUndone(t *testing.T) {
	playTrade(t, func(g *game) {
		a, ada, bo := g.traders()
		b := g.start("B")
		held := g.atCommit(sim.Hold, func(f *sim.Fault) { f.Delay = time.Minute })
		a.trade(ada, bo, "swap")
		g.reach(held)
		a.Crash()
		g.list("ada's items", b.data(b.load("ada")).Items, "owl")
		g.Settle()
		g.list("bo's items", b.data(b.load("bo")).Items, "axe")
		g.tidied()
	})
}

func TestARescueSettlesAndTidiesATradeWhereverItsServerDied(t *testing.T) {
	t.Parallel()
	eachOf(t, tradeModels, func(t *testing.T, o sim.Options) {
		sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
			g := gameIn(t, w)
			a, ada, bo := g.traders()
			g.start("B")
			g.Run(g.beat)
			rule := arm(sim.Fault{Server: "A", Op: sim.DataStore})
			_ = a.trade(ada, bo, "swap").Wait() // the ledger has the result
			g.Run(g.soon)
			rule.Clear()
			a.Crash()
			g.rescued("ada", "bo")
			g.tidied()
			g.audit()
		}, sim.Crash, sim.CrashAfter)
	})
}

func TestAnItemExistsOnceWhenOnlyItsReceiverIsSavedBeforeTheCrash(t *testing.T) {
	t.Parallel()
	eachOf(t, tradeModels, func(t *testing.T, o sim.Options) {
		for _, byMail := range []bool{false, true} {
			sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
				g := gameIn(t, w)
				a, ada, bo := g.traders()
				arm(sim.Fault{Server: "A", Op: sim.DataStore})
				if byMail {
					_ = a.give(ada, "gift", players, "bo").Wait() // the ledger has the result
				} else {
					_ = a.trade(ada, bo, "swap").Wait()
				}
				_ = a.Do(bo.Release) // it may crash
				a.Crash()
				g.audit()
			}, sim.CrashAfter)
		}
	})
}

func TestATradeWhoseCommitIsInDoubtStaysBusyUntilItIsKnown(t *testing.T) {
	playTrade(t, func(g *game) {
		a, ada, bo := g.traders()
		var outage *sim.Rule
		g.atCommit(sim.LoseAnswer, func(f *sim.Fault) { f.Then = func() { outage = g.Outage(sim.DataStore) } })
		g.unknown(a.trade(ada, bo, "swap", once).Wait())
		g.refused(a.Do(func(context.Context) error { return ada.Update(effect("update")) }), keepblox.ErrBusy)
		retry := a.trade(bo, ada, "swap", once)
		outage.Clear()
		g.done(retry)
		g.list("ada's items", a.data(ada).Items, "axe")
		g.tidied()
		g.audit()
	})
}

func TestACoordinatorThatSleptThroughItsRescueNeverDeniesACommit(t *testing.T) {
	t.Parallel()
	eachOf(t, tradeModels, func(t *testing.T, o sim.Options) {
		o.Model.CrashLock = services.LockUnknown // a held lock would show the frozen server to be alive
		g := newGame(t, o)
		a, ada, bo := g.traders()
		g.start("B")
		g.Run(g.beat)
		lost := g.atCommit(sim.LoseAnswer)
		trade := a.trade(ada, bo, "swap")
		g.reach(lost)
		a.Pause()
		g.rescued("ada", "bo")
		g.tidied()
		a.Resume()
		g.unknown(trade.Wait())
		g.until("the sessions ended", func() bool { return ada.Err() != nil && bo.Err() != nil })
		g.list("ada's items", g.stored(players, "ada").Items, "axe")
		g.audit()
	})
}

func TestAShutdownInTheMiddleOfATradeKeepsBothSidesOrNeither(t *testing.T) {
	t.Parallel()
	eachOf(t, tradeModels, func(t *testing.T, o sim.Options) {
		sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
			g := gameIn(t, w)
			a, ada, bo := g.traders()
			var closing *sim.Task
			arm(sim.Fault{Op: sim.Put, Cause: "trade", Then: func() { closing = a.Go(a.KeepBlox().Shutdown) }})
			_ = a.trade(ada, bo, "swap").Wait() // the ledger has the result
			if closing != nil {
				_ = closing.Wait() // it may miss its deadline
			}
			a.Crash()
			g.audit()
		}, sim.Watch, sim.Hold, sim.HangAfter)
	})
}

func TestATradesWriteCarriesTheReceiptsAndMailInItsData(t *testing.T) {
	t.Parallel()
	eachOf(t, tradeModels, func(t *testing.T, o sim.Options) {
		sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
			g := gameIn(t, w)
			a, ada, bo := g.traders()
			a.change(ada, func(d *bag) { d.Coins++ })
			slow := g.Inject(sim.Fault{Op: sim.Put, Cause: "save", Effect: sim.Hold, Delay: g.beat, Times: 1})
			a.Go(ada.Save)
			g.reach(slow)
			g.done(a.send("ada", "mail")) // the held save meets it, and the next write is the trade's
			a.buy(ada, "order")
			g.Run(time.Millisecond)
			arm(sim.Fault{Server: "A", Op: sim.Put, Cause: "trade"})
			_ = a.trade(ada, bo, "swap").Wait() // the ledger has the result
			a.Crash()
			b := g.start("B")
			g.done(b.buy(b.load("ada"), "order"))
			g.audit()
		}, sim.CrashAfter)
	})
}

func TestOverlappingTradesAllFinishAndConserveEverything(t *testing.T) {
	playTrade(t, func(g *game) {
		a, ada, bo := g.traders()
		g.own(players, "cy", "cap")
		cy := a.load("cy")
		var tasks []*sim.Task
		for i, pair := range [][2]*profile{{ada, bo}, {bo, ada}, {bo, cy}, {cy, ada}, {ada, cy}, {cy, bo}} {
			name := fmt.Sprint("swap", i)
			tasks = append(tasks, a.try(name, 2, func(ctx context.Context) error {
				refuse := func(a, _ *bag) error { a.Items = nil; return errNo }
				if err := keepblox.Trade(ctx, pair[0], pair[1], refuse); !errors.Is(err, errNo) {
					return fmt.Errorf("the abort gave %w", err)
				}
				return keepblox.Trade(ctx, pair[0], pair[1], swap(name))
			}))
		}
		g.done(append(tasks, a.try("all", 3, func(ctx context.Context) error {
			return keepblox.TradeAll(ctx, []*profile{cy, bo, ada}, rotate("all"))
		}))...)
		g.tidied()
		g.audit()
	})
}

func TestBackToBackTradesSurviveACrashAtAnyCall(t *testing.T) {
	t.Parallel()
	eachOf(t, tradeModels, func(t *testing.T, o sim.Options) {
		sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
			g := gameIn(t, w)
			a, ada, bo := g.traders()
			cy := a.load("cy")
			rule := arm(sim.Fault{Server: "A", Op: sim.DataStore, Delay: g.beat})
			for i, pair := range [][2]*profile{{ada, bo}, {bo, cy}, {cy, ada}} {
				_ = a.trade(pair[0], pair[1], fmt.Sprint("swap", i)).Wait() // the ledger has the result
			}
			rule.Clear()
			a.Crash()
			g.audit()
		}, sim.CrashAfter, sim.Hold)
	})
}

func TestATradeAfterAMigratingLoadStoresItsSchemaVersion(t *testing.T) {
	t.Parallel()
	eachOf(t, tradeModels, func(t *testing.T, o sim.Options) {
		for _, version := range []int{0, 1} {
			sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
				g := gameIn(t, w)
				g.Plant(players, "ada", record(`{"Coins":3}`))
				reader := g.start("Old")
				g.tune = func(o *options) { o.Migrations, o.WriteVersion = []keepblox.Migration{toCents}, &version }
				a, scale := g.start("A"), int64(1)
				if version == 1 {
					reader, scale = g.start("B"), 100
				}
				ada, bo := a.load("ada"), a.load("bo")
				arm(sim.Fault{Server: "A", Op: sim.Put})
				_ = a.try("pay", 2, func(ctx context.Context) error { // the ledger has the result
					return keepblox.Trade(ctx, ada, bo, func(a, b *bag) error {
						a.Coins, b.Coins = a.Coins-100, b.Coins+100
						return swap("pay")(a, b)
					})
				}).Wait()
				a.Crash()
				payer, payee := reader.data(reader.load("ada")), reader.data(reader.load("bo"))
				equal(g, "the payee's coins", payee.Coins, int64(len(payee.Effects))*scale)
				equal(g, "all coins", payer.Coins+payee.Coins, 3*scale)
				g.audit()
			}, sim.CrashAfter)
		}
	})
}

func TestBadTradesAreRefusedAndChangeNothing(t *testing.T) {
	play(t, func(g *game) {
		a, ada, bo := g.traders()
		far, gone := g.start("B").load("far"), a.load("gone")
		a.must(gone.Release)
		writes := a.Usage().Writes
		for _, other := range []*profile{ada, nil, far} {
			g.refused(a.trade(ada, other, "bad").Wait(), keepblox.ErrInvalid)
		}
		for _, all := range [][]*profile{nil, {ada}, {ada, bo, ada}, {ada, nil}} {
			g.refused(a.Do(func(ctx context.Context) error {
				return keepblox.TradeAll(ctx, all, rotate("bad"))
			}), keepblox.ErrInvalid)
		}
		g.refused(a.trade(ada, bo, "bad", keepblox.WithID("")).Wait(), keepblox.ErrInvalid)
		g.refused(a.trade(ada, gone, "bad").Wait(), keepblox.ErrEnded)
		g.refused(a.Do(func(ctx context.Context) error {
			return keepblox.Trade(ctx, ada, bo, func(_, _ *bag) error { return ada.Save(ctx) })
		}), keepblox.ErrReentrant)
		equal(g, "writes", a.Usage().Writes, writes)
		g.done(a.trade(ada, bo, "good"))
		g.audit()
	})
}

func TestNoSnapshotOfTheStateBeforeATradeCanUndoOneSide(t *testing.T) {
	playTrade(t, func(g *game) {
		g.tune = func(o *options) { o.OnSaving = func(_ string, d *bag, _ error) { d.Coins++ } }
		a, ada, bo := g.traders()
		a.change(ada, func(d *bag) { d.Note = "unsaved" })
		hung := g.atCommit(sim.HangAfter)
		a.trade(ada, bo, "swap")
		g.reach(hung)
		g.Run(3 * g.beat)
		equal(g, "OnSaving has had its word", g.stored(players, "bo").Coins > 0, true)
		a.Crash()
		g.audit()
		g.list("ada's items", g.stored(players, "ada").Items, "axe")
	})
}

func TestACommitInDoubtThatATakeoverAbortedIsADefiniteFailure(t *testing.T) {
	playTrade(t, func(g *game) {
		a, ada, bo := g.traders()
		b := g.start("B")
		late := g.atCommit(sim.LandLate)
		trade := a.trade(ada, bo, "swap")
		g.reach(late)
		a.Pause()
		b.load("ada", keepblox.Steal())
		a.Resume()
		g.refused(trade.Wait(), keepblox.ErrLost)
		g.done(a.buy(bo, "bo plays on"))
		g.audit()
	})
}

func TestATradesIDTakesEffectOnEverySideWhateverTheKeys(t *testing.T) {
	for _, keys := range [][2]string{{"ada", "bo"}, {"bo", "ada"}} {
		t.Run(keys[0], func(t *testing.T) {
			play(t, func(g *game) {
				n, once := g.start("A"), keepblox.WithID("request-1")
				applied := func(p *profile) (yes bool) {
					n.must(func(ctx context.Context) (err error) { yes, err = p.Applied(ctx, "request-1"); return err })
					return yes
				}
				seller, buyer := n.load(keys[0]), n.load(keys[1])
				equal(g, "applied before", applied(seller), false)
				g.done(n.trade(seller, buyer, "sale", once))
				n.Crash()

				n = g.start("B")
				seller, buyer = n.load(keys[0]), n.load(keys[1])
				equal(g, "applied after", applied(seller) && applied(buyer), true)
				g.done(n.trade(seller, buyer, "sale", once), n.trade(buyer, seller, "sale", once))
				n.must(func(ctx context.Context) error {
					return seller.Transfer(ctx, giveAll("again", players, "cy"), once)
				})
				g.refused(n.trade(buyer, n.load("cy"), "the buyer's own", once).Wait(), keepblox.ErrInvalid)
				g.list("the seller's effects", n.data(seller).Effects, "sale")
				g.list("the buyer's effects", n.data(buyer).Effects, "sale")

				n.must(seller.Release)
				g.done(n.trade(seller, buyer, "sale", once)) // the side that is still here remembers it
				g.refused(n.trade(seller, buyer, "another", keepblox.WithID("2")).Wait(), keepblox.ErrReleased)
			})
		})
	}
}

func TestProfileEditWaitsOutATradeAndIsStoredOnce(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		ada, bo := a.load("ada"), a.load("bo")
		journals := g.Inject(sim.Fault{Op: sim.Put, Key: "ada", Effect: sim.Watch})
		trading := a.trade(ada, bo, "swap")
		g.reach(journals)
		for range 2 {
			a.must(func(ctx context.Context) error {
				return ada.Edit(ctx, effect("potion"), keepblox.WithID("potion"))
			})
			g.list("the stored effects", g.stored(players, "ada").Effects, "swap", "potion")
		}
		g.done(trading)
		a.must(ada.Release)
		g.refused(a.Do(func(ctx context.Context) error { return ada.Edit(ctx, effect("late")) }), keepblox.ErrReleased)
	})
}

func TestAnArchiveThatCannotBeReadNeverMakesAnOldTradeLookNew(t *testing.T) {
	play(t, func(g *game) {
		a, once := g.start("A"), keepblox.WithID("sale")
		ada, bo := a.load("ada"), a.load("bo")
		g.done(a.trade(ada, bo, "sale", once))
		for i := range 160 {
			g.done(a.buy(ada, fmt.Sprint("order-", i)), a.buy(bo, fmt.Sprint("bo's order-", i)))
		}
		g.until("the id was archived", func() bool {
			return !strings.Contains(g.Stored(players, "ada").Raw+g.Stored(players, "bo").Raw, "#call:sale")
		})
		// A session remembers what it has archived itself, so only new ones must ask the archive.
		a.must(ada.Release)
		a.must(bo.Release)
		ada, bo = a.load("ada"), a.load("bo")
		repeat := func(ctx context.Context) error { return keepblox.Trade(ctx, ada, bo, swap("again"), once) }
		for _, effect := range []sim.Effect{sim.Fail, sim.Hang} {
			outage := g.Inject(sim.Fault{Op: sim.Get, Effect: effect})
			g.refused(a.Do(func(ctx context.Context) error {
				_, err := ada.Applied(ctx, "sale")
				return err
			}), keepblox.ErrTimeout)
			g.refused(a.Do(repeat), keepblox.ErrTimeout)
			outage.Clear()
		}
		a.must(repeat)
		equal(g, "whether it was made again", slices.Contains(a.data(bo).Effects, "again"), false)
	})
}
