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
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

// On a database, a trade is one transaction of its parties' keys. ada's key is the first of them, and bo's the second.

// playTransactions runs a story on the two databases, which differ in whether a failover can undo a write.
func playTransactions(t *testing.T, story func(g *game)) {
	t.Parallel()
	for _, model := range []sim.Model{sim.SQLite(), sim.Postgres()} {
		for seed := *firstSeed; seed < *firstSeed+*storySeeds; seed++ {
			o := sim.Options{Seed: seed, Model: model}
			t.Run(fmt.Sprint(model.Name, "/", seed), func(t *testing.T) { story(newGame(t, o)) })
		}
	}
}

// swapped requires both records to show the swap, or both not to.
func (g *game) swapped(want bool) {
	g.t.Helper()
	adas, bos := "owl", "axe"
	if want {
		adas, bos = bos, adas
	}
	g.list("ada's stored items", g.stored(players, "ada").Items, adas)
	g.list("bo's stored items", g.stored(players, "bo").Items, bos)
}

// inStep requires that a session's next edit fits its record. It would not if the session were wrong about a trade.
func (n *node) inStep(p *profile) {
	n.g.t.Helper()
	n.change(p, func(d *bag) { d.Coins++ })
	n.must(p.Save)
	equal(n.g, p.Key()+"'s stored data", fmt.Sprint(n.g.stored(players, p.Key())), fmt.Sprint(n.data(p)))
}

func TestATransactionIsOneCallAndLeavesNoJournalOrRecord(t *testing.T) {
	playTransactions(t, func(g *game) {
		a, ada, bo := g.traders()
		a.change(ada, func(d *bag) { d.Coins = 7 })
		g.Run(2 * g.beat)
		var written []string
		g.OnCommit(func(c sim.Commit) { written = append(written, c.Key.String()) })
		calls := g.Inject(sim.Fault{Op: sim.DataStore, Effect: sim.Watch})
		g.done(a.trade(ada, bo, "swap", once))
		g.tidied()
		g.Run(4 * g.beat)
		equal(g, "the calls", calls.Fired(), 1)
		g.list("the keys written", written, "Players/ada", "Players/bo")
		equal(g, "ada's earlier play", g.stored(players, "ada").Coins, 7)
		equal(g, "the exposure", a.KeepBlox().Health().Exposure, 0)
		a.must(ada.Save)
		equal(g, "the calls after a save of the same data", calls.Fired(), 1)
	})
}

var commitFaults = []sim.Effect{
	sim.Fail, sim.LoseAnswer, sim.LandLate, sim.Hang, sim.HangAfter, sim.Hold, sim.HoldAfter, sim.Undo,
}

// meddlings are what another server does to a party's key.
var meddlings = []struct {
	name   string
	meddle func(b *node, key string) *sim.Task
}{
	{"mail", func(b *node, key string) *sim.Task { return b.send(key, "mail to "+key) }},
	{"takeover", (*node).steal},
}

func TestATransactionThatMeetsAFaultAndAnotherWriterIsWholeAndTellsTheTruth(t *testing.T) {
	for _, m := range meddlings {
		for _, keys := range [][]string{{"ada"}, {"bo"}, {"ada", "bo"}} {
			t.Run(fmt.Sprint(m.name, keys), func(t *testing.T) {
				t.Parallel()
				for _, effect := range commitFaults {
					t.Run(effect.String(), func(t *testing.T) {
						eachOf(t, []sim.Model{sim.SQLite(), sim.Postgres()}, func(t *testing.T, o sim.Options) {
							meetAtCommit(newGame(t, o), effect, keys, m.meddle)
						})
					})
				}
			})
		}
	}
}

// meetAtCommit has other writers reach the keys after a fault has hit the commit, and before the trade goes on.
func meetAtCommit(g *game, effect sim.Effect, keys []string, meddle func(*node, string) *sim.Task) {
	a, ada, bo := g.traders()
	b := g.start("B")
	fault := g.atCommit(effect)
	trade := a.trade(ada, bo, "swap", once)
	g.reach(fault)
	a.Pause()
	for _, key := range keys {
		g.done(meddle(b, key))
	}
	a.Resume()
	err := trade.Wait()
	g.Settle()
	g.Run(30 * time.Second) // a call that hangs has timed out by then

	var kept []*profile
	for _, p := range []*profile{ada, bo} {
		if _, taken := b.players.Profile(p.Key()); taken {
			g.refused(p.Err(), keepblox.ErrLost)
		} else {
			kept = append(kept, p)
		}
	}
	switch {
	case len(kept) == 2:
		g.ok(err)
	case len(kept) == 0 && effect != sim.Hold && effect != sim.HoldAfter: // the answer is lost, and so are both marks
		g.unknown(err)
	case err != nil:
		g.refused(err, keepblox.ErrLost)
	}
	for _, p := range kept {
		a.inStep(p)
	}

	// Whatever happened, a repeat elsewhere leaves the trade made once.
	g.done(b.trade(b.load("ada", keepblox.Reuse()), b.load("bo", keepblox.Reuse()), "swap", once))
	g.swapped(true)
	g.audit()
}

// A lost answer is followed by reads, fences and confirmations, and each of those can fail too.
func TestATransactionInDoubtSurvivesASecondFaultAtAnyCall(t *testing.T) {
	for _, first := range []sim.Effect{sim.LoseAnswer, sim.LandLate} {
		for _, taken := range []string{"", "ada", "bo"} {
			t.Run(fmt.Sprint(first, "/", taken), func(t *testing.T) {
				t.Parallel()
				sim.Sweep(t, sim.Options{Seed: *firstSeed, Model: sim.Postgres()},
					func(w *sim.World, arm func(sim.Fault) *sim.Rule) { doubtTwice(gameIn(t, w), first, taken, arm) },
					sim.CrashAfter, sim.LoseAnswer, sim.Undo)
			})
		}
	}
}

func doubtTwice(g *game, first sim.Effect, taken string, arm func(sim.Fault) *sim.Rule) {
	a, ada, bo := g.traders()
	fault := g.atCommit(first)
	trade := a.trade(ada, bo, "swap")
	g.reach(fault)
	if taken != "" {
		a.Pause()
		g.done(g.start("B").steal(taken))
		a.Resume()
	}
	second := arm(sim.Fault{Server: "A", Op: sim.DataStore, Delay: 3 * g.beat})
	err := trade.Wait()
	second.Clear()
	if !a.Crashed() {
		equal(g, "the outcome is unknown", errors.Is(err, keepblox.ErrUnknownOutcome), false)
		g.Settle()
		g.swapped(err == nil)
	}
	g.audit()
}

// The first key is read first. A late transaction that lands between the two reads shows in the second alone.
func TestATransactionThatLandsBetweenTheReadsOfItsKeysIsMadeOnce(t *testing.T) {
	playTransactions(t, func(g *game) {
		a, ada, bo := g.traders()
		g.atCommit(sim.LandLate, func(f *sim.Fault) { f.Delay = 5 * time.Second })
		g.Inject(sim.Fault{Op: sim.Put, Cause: "trade", Err: services.ErrConflict, Times: 1})
		read := g.held(sim.Fault{Op: sim.Get, Key: "bo"}, 6*time.Second)
		g.done(a.trade(ada, bo, "swap"))
		equal(g, "held reads", read.Fired(), 1)
		a.inStep(ada)
		a.inStep(bo)
		equal(g, "reports of lost writes", a.reports("save"), 0)
		g.audit()
	})
}

func TestATransactionOutlivesATakeoverOfItsSecondKeyThatIsUndone(t *testing.T) {
	playWithStandby(t, func(g *game) {
		a, ada, bo := g.traders()
		b := g.start("B")
		held := g.atCommit(sim.Hold)
		trade := a.trade(ada, bo, "swap")
		g.reach(held)
		g.done(b.send("ada", "mail")) // the commit conflicts, so A reads both keys
		read := g.held(sim.Fault{Server: "A", Op: sim.Get, Key: "bo"}, g.beat)
		g.reach(read)
		claim := g.undone(sim.Fault{Server: "B", Cause: "claim"})
		b.steal("bo")
		g.shown(claim)
		b.Crash()
		// A sees the takeover. The failover comes before the call by which A confirms its reads.
		confirmation := g.held(sim.Fault{Server: "A", Op: sim.Delete}, g.beat)
		g.reach(confirmation)
		g.Failover()
		g.done(trade)
		a.inStep(bo)
		g.audit()
	})
}

func TestAnOutageFreezesATransactionsPartiesUntilItLands(t *testing.T) {
	playTransactions(t, func(g *game) {
		a, ada, bo := g.traders()
		outage := g.Inject(sim.Fault{Op: sim.Put, Key: "bo"})
		g.unknown(a.trade(ada, bo, "swap").Wait())
		g.refused(a.Do(func(context.Context) error { return ada.Update(effect("update")) }), keepblox.ErrBusy)
		g.list("ada's live items", a.data(ada).Items, "owl")
		g.swapped(false)
		outage.Clear()
		a.must(ada.Save)
		g.swapped(true)
		a.inStep(ada)
		a.inStep(bo)
		g.audit()
	})
}

func TestATransactionThatIsNeverMadeLeavesNoTraceInLaterWrites(t *testing.T) {
	for name, c := range map[string]struct {
		obstruct func(a *node, bo *profile)
		want     error
	}{
		"the back end refuses it": {
			func(a *node, _ *profile) { a.g.atCommit(sim.Fail, func(f *sim.Fault) { f.Err = services.ErrRefused }) },
			services.ErrRefused,
		},
		"one side's earlier write never ends": {
			func(a *node, bo *profile) {
				outage := a.g.Inject(sim.Fault{Op: sim.Put, Key: "bo"})
				a.buy(bo, "order")
				a.g.reach(outage)
			},
			keepblox.ErrTimeout,
		},
	} {
		t.Run(name, func(t *testing.T) {
			playTransactions(t, func(g *game) {
				a, ada, bo := g.traders()
				a.inStep(ada)
				a.change(ada, func(d *bag) { d.Note = "unsaved" })
				c.obstruct(a, bo)
				g.refused(a.trade(ada, bo, "swap", once).Wait(), c.want)
				g.Heal()
				g.Run(2 * g.beat)
				equal(g, "the play that a beat holds", a.peek("ada").Note, "unsaved")
				a.inStep(ada)
				a.inStep(bo)
				g.swapped(false)
				g.done(a.trade(ada, bo, "swap", once))
				g.swapped(true)
				g.audit()
			})
		})
	}
}

func TestRefusalsAfterALostCommitEndNoSession(t *testing.T) {
	play(t, func(g *game) {
		a, ada, bo := g.traders()
		a.change(ada, func(d *bag) { d.Note = "unsaved" })
		var refusals *sim.Rule
		refuse := func() { refusals = g.Inject(sim.Fault{Op: sim.Get | sim.Put | sim.Delete, Err: services.ErrDenied}) }
		commit := g.atCommit(sim.Fail, func(f *sim.Fault) { f.Then = refuse })
		trade := a.trade(ada, bo, "swap")
		g.reach(commit)
		g.Run(5 * time.Second)
		refusals.Clear()
		_ = trade.Wait() // either outcome is right
		a.must(ada.Save)
		a.must(bo.Save)
		equal(g, "the play from before the trade", g.stored(players, "ada").Note, "unsaved")
		g.audit()
	})
}

func TestPlayAroundATransactionSurvivesACrash(t *testing.T) {
	playTransactions(t, func(g *game) {
		a, ada, bo := g.traders()
		a.change(ada, func(d *bag) { d.Note = "before" })
		a.change(bo, func(d *bag) { d.Note = "before" })
		g.Run(2 * g.beat)
		g.done(a.trade(ada, bo, "swap"))
		a.change(bo, func(d *bag) { d.Coins = 7 })
		g.Run(2 * g.beat)
		a.Crash()
		b := g.start("B")
		equal(g, "ada", fmt.Sprint(b.data(b.load("ada"))), "{[axe] [swap] [] 0 before}")
		equal(g, "bo", fmt.Sprint(b.data(b.load("bo"))), "{[owl] [swap] [] 7 before}")
		g.Run(g.soon)
		equal(g, "the reports", len(b.Errors()), 0)
	})
}

func TestHooksAndScoresSeeATransactionOnlyOnceItHasLanded(t *testing.T) {
	playTransactions(t, func(g *game) {
		var saved []string
		g.tune = func(o *options) {
			o.Leaderboards = []leaderboard{richest}
			o.OnSaved = func(key string, d bag) { saved = append(saved, fmt.Sprint(key, d.Items)) }
		}
		a, ada, bo := g.traders()
		pay := func(ctx context.Context) error {
			return keepblox.Trade(ctx, ada, bo, func(a, b *bag) error {
				a.Items, b.Items, a.Coins = b.Items, a.Items, 5
				return nil
			})
		}
		g.atCommit(sim.Fail, func(f *sim.Fault) { f.Err = services.ErrRefused })
		g.refused(a.Do(pay), services.ErrRefused)
		held := g.atCommit(sim.Hold)
		trade := a.Go(pay)
		g.shown(held)
		g.list("what OnSaved has seen", saved)
		equal(g, "the board", g.board("rich"), "[]")
		g.done(trade)
		g.Run(g.soon)
		g.list("what OnSaved has seen", slices.Sorted(slices.Values(saved)), "ada[axe]", "bo[owl]")
		g.until("the trade was scored", func() bool { return g.board("rich") == "[{ada 5}]" })
	})
}

func TestTheLastOnSavingOfAReleaseDuringATransactionIsStored(t *testing.T) {
	playTransactions(t, func(g *game) {
		g.tune = func(o *options) {
			o.OnSaving = func(_ string, d *bag, ending error) {
				if ending != nil {
					d.Note += "left with " + d.Items[0]
				}
			}
		}
		a, ada, bo := g.traders()
		held := g.atCommit(sim.Hold)
		trade := a.trade(ada, bo, "swap")
		g.reach(held)
		g.done(a.Go(ada.Release), trade)
		equal(g, "ada's note", g.stored(players, "ada").Note, "left with axe")
		g.swapped(true)
	})
}

func TestAPatchDuringATransactionAppliesToItsResult(t *testing.T) {
	playTransactions(t, func(g *game) {
		a, ada, bo := g.traders()
		held := g.atCommit(sim.Hold)
		trade := a.trade(ada, bo, "swap")
		g.reach(held)
		g.ok(g.operate(func(ctx context.Context, operator *admin.Client) error {
			patch := []byte(`[{"op":"copy","from":"/Items/0","path":"/Note"}]`)
			_, err := operator.Edit(ctx, players, "bo", patch, admin.EditOptions{})
			return err
		}))
		g.done(trade)
		equal(g, "bo's note", g.stored(players, "bo").Note, "owl")
		a.inStep(bo)
		g.audit()
	})
}

func TestACallbackThatSticksDuringATransactionCostsThePartnerNothing(t *testing.T) {
	for _, lands := range []bool{true, false} {
		t.Run(fmt.Sprint("lands ", lands), func(t *testing.T) {
			playTransactions(t, func(g *game) {
				a, ada, bo := g.traders()
				held := g.atCommit(sim.Hold, func(f *sim.Fault) {
					if !lands {
						f.Delay = 15 * time.Second // ada has been given up by then
					}
				})
				trade, stuck := a.trade(ada, bo, "swap"), true
				g.reach(held)
				a.Go(func(context.Context) error { return ada.View(func(*bag) { hang(a, &stuck) }) })
				g.opensElsewhere("ada")
				equal(g, "the trade succeeded", trade.Wait() == nil, lands)
				a.inStep(bo)
				stuck = false
				g.Run(time.Second)
				g.swapped(lands)
				equal(g, "ada's holder is B", strings.HasPrefix(g.Stored(players, "ada").Holder, "B"), true)
				g.audit()
			})
		})
	}
}
