package economy

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

// Without transactions, each side of a trade stores its result with a journal, and a record of the trade decides it.

func TestACommittedTradesRecordOutlivesEveryJournal(t *testing.T) {
	playJournals(t, anyModel, false, func(g *game) {
		a, ada, bo := g.traders()
		b := g.start("B")
		g.Inject(sim.Fault{Server: "A", Op: sim.Put, Key: "bo", Cause: "save"})
		g.Inject(sim.Fault{Server: "A", Op: sim.Beat})
		g.done(a.trade(ada, bo, "swap"))
		a.must(ada.Release)
		g.Run(g.soon)
		a.Crash()
		b.load("ada")
		g.Run(g.soon)
		equal(g, "trade records", len(g.keys(trades)), 1)
		g.list("what a peek shows", b.peek("bo").Items, "owl")
		b.load("bo")
		g.tidied()
		g.audit()
	})
}

func TestTheFirstLoadAfterACommitKeepsTheRecordForTheOtherSide(t *testing.T) {
	playJournals(t, anyModel, false, func(g *game) {
		a, ada, bo := g.traders()
		b := g.start("B")
		g.atCommit(sim.CrashAfter)
		equal(g, "the result", a.trade(ada, bo, "swap").Wait(), sim.ErrCrashed)
		a.dies()
		g.list("ada's items", b.data(b.load("ada")).Items, "axe")
		g.Run(2 * g.soon)
		g.done(b.edit("bo", "edit"))
		g.list("bo's items", g.stored(players, "bo").Items, "owl")
		g.tidied()
	})
}

func TestATradeAbortedByAnOutageSaysSoAndFreesBothSides(t *testing.T) {
	playJournals(t, anyModel, true, func(g *game) {
		a, ada, bo := g.traders()
		outage := g.Inject(sim.Fault{Op: sim.Put, Key: "bo"})
		g.refused(a.trade(ada, bo, "swap").Wait(), keepblox.ErrTimeout)
		a.change(ada, func(d *bag) { d.Coins = 7 })
		a.change(bo, func(d *bag) { d.Coins = 8 })
		g.Run(2 * g.beat)
		outage.Clear()
		// The aborted journal lands after all.
		g.Inject(sim.Fault{Op: sim.Put, Key: "bo", Effect: sim.CrashAfter, Times: 1})
		g.until("A crashed", a.Crashed)
		b := g.start("B")
		equal(g, "ada's play", b.data(b.load("ada")).Coins, 7)
		equal(g, "bo's play", b.data(b.load("bo")).Coins, 8)
		g.audit()
	})
}

func TestAJournalDoesNotDoubleTheRecordAndStaysCompressed(t *testing.T) {
	playJournals(t, anyModel, true, func(g *game) {
		for _, c := range []struct{ above, limit int }{{0, 52_000}, {1000, 2000}} {
			g.tune = func(o *options) { o.CompressAbove, o.Template.Note = c.above, strings.Repeat("x", 50_000) }
			a, keys := g.start(fmt.Sprint("A", c.above)), [2]string{fmt.Sprint("a", c.above), fmt.Sprint("b", c.above)}
			first, second := a.load(keys[0]), a.load(keys[1])
			g.done(a.trade(first, second, keys[0]))
			g.holds(players, keys[0], `"trade"`, true)
			if size := len(g.Stored(players, keys[0]).Raw); size > c.limit {
				g.t.Errorf("the record with its journal is %d bytes, over %d", size, c.limit)
			}
		}
	})
}

func TestAJournalThatProfileStorePlayedPastIsReportedAndNeverReverted(t *testing.T) {
	playJournals(t, anyModel, false, func(g *game) {
		a, ada, bo := g.traders()
		g.atCommit(sim.Crash)
		equal(g, "the result", a.trade(ada, bo, "swap").Wait(), sim.ErrCrashed)
		stored := g.Stored(players, "ada")
		lock := regexp.MustCompile(`"ActiveSession":\[.*?\],`).FindString(stored.Raw)
		g.Plant(players, "ada", strings.NewReplacer(
			lock, "", `"SessionLoadCount":2`, `"SessionLoadCount":3`, `"Coins":0`, `"Coins":9`,
		).Replace(stored.Raw))
		b := g.start("B")
		d := b.data(b.load("ada"))
		g.list("ada's items", d.Items, "axe")
		equal(g, "ada's coins", d.Coins, 9)
		g.Run(g.soon)
		equal(g, "reports", b.reports("trade"), 1)
	})
}

func TestTheOriginalsJournalIsSettledByItsTradeRecord(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		for _, c := range []struct {
			key, state string
			count      int
			want       string
		}{
			{"done", "done", 3, "after"}, {"open", "open", 3, "before"}, {"aborted", "aborted", 3, "before"},
			{"missing", "", 3, "before"}, {"played past", "aborted", 4, "after"},
		} {
			if c.state != "" {
				g.Plant(trades, c.key, fmt.Sprintf(`{"state":%q,"a":%q,"b":"other","at":1800000500}`, c.state, c.key))
			}
			g.Plant(players, c.key, fmt.Sprintf(`{"Data":{"Note":"after"},"GlobalUpdates":[0,[]],`+
				`"MetaData":{"SessionLoadCount":%d,`+
				`"KeepBlox":{"lease":1,"fence":[3,9],"trade":{"id":%q,"before":{"Note":"before"}}}}}`, c.count, c.key))
			equal(g, c.key+", peeked", a.peek(c.key).Note, c.want)
			p := a.load(c.key)
			equal(g, c.key, a.data(p).Note, c.want)
			a.must(p.Release)
			g.holds(players, c.key, `"trade"`, false)
		}
		g.Run(g.soon)
		g.holds(trades, "open", `"open"`, false) // it can no longer commit
		g.holds(trades, "done", `"done"`, true)  // the other side may still need it
	})
}

func TestALoadThatCannotLearnATradesOutcomeFailsAndGuessesNothing(t *testing.T) {
	playJournals(t, anyModel, false, func(g *game) {
		a, ada, bo := g.traders()
		g.atCommit(sim.CrashAfter)
		equal(g, "the result", a.trade(ada, bo, "swap").Wait(), sim.ErrCrashed)
		b := g.start("B")
		g.Inject(sim.Fault{Op: sim.Get, Key: g.keys(trades)[0]})
		_, err := sim.Load(b.Server, b.players, "ada")
		g.refused(err, keepblox.ErrTimeout)
		g.audit()
		g.list("ada's items", g.stored(players, "ada").Items, "axe")
	})
}

func TestACommittedTradeStandsThoughOneSideIsNeverSavedAgain(t *testing.T) {
	for _, torn := range []bool{false, true} {
		t.Run(fmt.Sprint("torn ", torn), func(t *testing.T) {
			playJournals(t, anyModel, true, func(g *game) {
				a, ada, bo := g.traders()
				g.Inject(sim.Fault{Op: sim.Put, Key: "bo", Cause: "save", Err: services.ErrRefused, Times: 1})
				g.done(a.trade(ada, bo, "swap"))
				a.must(func(context.Context) error {
					defer func() { _ = recover() }()
					return bo.Mutate(func(d *bag) {
						d.Items, d.Coins = nil, -1
						if torn {
							panic("boom")
						}
					})
				})
				equal(g, "the release fails", a.Do(bo.Release) != nil, true)
				g.Run(2 * g.soon)
				g.holds(players, "bo", `"trade"`, true)
				g.audit()
			})
		})
	}
}

func TestAPeekNeverUndoesATradeWhoseRecordWasJustDeleted(t *testing.T) {
	playJournals(t, anyModel, true, func(g *game) {
		a, ada, bo := g.traders()
		b := g.start("B")
		g.Inject(sim.Fault{Op: sim.Put, Key: "bo", Cause: "save", Effect: sim.Hold, Delay: g.soon / 2, Times: 1})
		g.done(a.trade(ada, bo, "swap"))
		slow := g.Inject(sim.Fault{
			Server: "B", Op: sim.Get, Key: g.keys(trades)[0], Effect: sim.Hold, Delay: 2 * g.soon, Times: 1,
		})
		g.list("bo's items", b.peek("bo").Items, "owl")
		equal(g, "held reads", slow.Fired(), 1)
	})
}

func TestADatabaseWithTransactionsSettlesTheJournalsThatItHolds(t *testing.T) {
	for effect, adas := range map[sim.Effect]string{sim.Crash: "owl", sim.CrashAfter: "axe"} {
		t.Run(effect.String(), func(t *testing.T) {
			playWhere(t, isDatabase, func(g *game) {
				g.own(players, "ada", "owl")
				g.own(players, "bo", "axe")
				old := g.Start("A")
				old.Backend().PutAll = nil
				a := g.nodeOn(old)
				ada, bo := a.load("ada"), a.load("bo")
				g.Run(2 * g.beat) // a beat lists both for a rescuer
				g.atCommit(effect, func(f *sim.Fault) { f.Skip = journalWrites })
				equal(g, "the result", a.trade(ada, bo, "swap").Wait(), sim.ErrCrashed)
				g.holds(players, "ada", `"trade"`, true)
				b := g.start("B")
				g.list("ada's items", b.data(b.load("ada")).Items, adas)
				g.rescued("bo")
				g.tidied()
				g.audit()
			})
		})
	}
}
