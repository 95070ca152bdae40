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

// hang blocks the game's code for as long as on is true.
func hang(n *node, on *bool) {
	for *on {
		n.Sleep(100 * time.Millisecond)
	}
}

// opensElsewhere requires that another server gets a key within half a minute.
func (g *game) opensElsewhere(key string) {
	g.t.Helper()
	b := g.start("B")
	err := b.within(30*time.Second, func(ctx context.Context) error {
		_, err := b.players.Load(ctx, key)
		return err
	})
	if err != nil {
		g.t.Errorf("%s is locked out: %v", key, err)
	}
}

func TestAStuckOnSavingInATradeCostsThePartnerNothing(t *testing.T) {
	g := onSQLite(t)
	var a *node
	stuck := false
	g.tune = func(o *options) {
		o.OnSaving = func(key string, _ *bag, _ error) {
			if key == "bo" {
				hang(a, &stuck)
			}
		}
	}
	a = g.start("A")
	g.tune = func(*options) {}
	ada, bo := a.load("ada"), a.load("bo")
	trade := a.Go(func(ctx context.Context) error {
		stuck = true
		return keepblox.Trade(ctx, ada, bo, swap("trade"))
	})
	g.Run(4 * time.Second)
	g.done(a.trade(ada, a.load("cy"), "another"))
	g.opensElsewhere("ada")
	stuck = false
	g.refused(trade.Wait(), keepblox.ErrBusy)
	g.list("bo's effects", a.data(bo).Effects)
}

func TestAHookThatSticksAsATradeEndsCostsThePartnerNothing(t *testing.T) {
	// Each cause comes during the commit, and so runs its hook as soon as the trade has ended.
	for name, cause := range map[string]func(a *node, ada *profile){
		"OnSaving": func(a *node, ada *profile) { a.Go(ada.Release) },
		"OnMessage": func(a *node, _ *profile) {
			a.Go(func(ctx context.Context) error { return a.players.Send(ctx, "ada", "hello") })
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := onSQLite(t)
			var a *node
			stuck := false
			g.tune = func(o *options) {
				o.OnSaving = func(key string, _ *bag, _ error) {
					if key == "ada" {
						hang(a, &stuck)
					}
				}
				o.OnMessage = func(*bag, keepblox.Message) error { hang(a, &stuck); return nil }
			}
			a, ada, bo := g.traders()
			commit := g.atCommit(sim.HoldAfter)
			trade := a.trade(ada, bo, "swap")
			g.reach(commit)
			stuck = true
			cause(a, ada)
			g.done(trade)
			g.Run(5 * time.Second)
			equal(g, "the stuck callbacks", a.KeepBlox().Health().Stuck, 1)
			a.inStep(bo)
			g.swapped(true)
			stuck = false
			g.Run(time.Second)
		})
	}
}

func TestAStuckViewInATradeCostsThePartnerNothing(t *testing.T) {
	g := onSQLite(t)
	a := g.start("A")
	ada, bo := a.load("ada"), a.load("bo")
	stuck := true
	trade := a.Go(func(ctx context.Context) error {
		return keepblox.Trade(ctx, ada, bo, func(_, _ *bag) error { a.Sleep(10 * time.Millisecond); return nil })
	})
	a.Go(func(context.Context) error {
		a.Sleep(5 * time.Millisecond)
		return ada.View(func(*bag) { hang(a, &stuck) })
	})
	g.Run(5 * time.Minute)
	if !trade.Done() {
		t.Error("Trade is minutes past its deadline")
	}
	g.opensElsewhere("bo")
	stuck = false
	g.Run(time.Second)
}

func TestATradeDoesNotHideAStuckValidate(t *testing.T) {
	g := onSQLite(t)
	var a *node
	armed, stuck := false, true
	g.tune = func(o *options) {
		o.Validate = func(*bag) error {
			if armed {
				armed = false
				hang(a, &stuck)
			}
			return nil
		}
	}
	a = g.start("A")
	g.tune = func(*options) {}
	ada, bo := a.load("ada"), a.load("bo")
	armed = true
	a.change(ada, func(d *bag) { d.Coins = 1 })
	g.Run(5 * time.Second)
	equal(g, "the stuck callbacks", a.KeepBlox().Health().Stuck, 1)
	_ = a.within(time.Second, func(ctx context.Context) error { return keepblox.Trade(ctx, ada, bo, swap("trade")) })
	g.Run(5 * time.Second)
	if a.KeepBlox().Health().Stuck == 0 {
		t.Error("Health no longer shows the Validate that is still stuck")
	}
	g.opensElsewhere("ada")
	stuck = false
	g.Run(time.Second)
}

func TestAStuckScoreDuringALoadIsReportedAndHoldsNoKey(t *testing.T) {
	g := onSQLite(t)
	var a *node
	stuck := true
	g.tune = func(o *options) {
		score := func(*bag, int64) (int64, bool) { hang(a, &stuck); return 0, false }
		o.Leaderboards = []keepblox.Leaderboard[bag]{{Name: "top", Score: score}}
	}
	a = g.start("A")
	g.tune = func(*options) {}
	a.Go(func(ctx context.Context) error { _, err := a.players.Load(ctx, "ada"); return err })
	g.Run(5 * time.Minute)
	if a.reports("stuck") == 0 {
		t.Errorf("nothing is reported, and Health is %+v", a.KeepBlox().Health())
	}
	g.opensElsewhere("ada")
	stuck = false
	g.Run(time.Second)
}

func TestMailThatMakesProgressIsNotStuck(t *testing.T) {
	g := onSQLite(t)
	g.Plant(players, "ada", queueOf("{}", 1000, plainGift))
	var a *node
	g.tune = func(o *options) {
		o.OnMessage = func(d *bag, m keepblox.Message) error { a.Sleep(5 * time.Millisecond); return receive(d, m) }
	}
	a = g.start("A")
	dead := 0
	for range 60 { // a server that answers one request of the player's each second
		a.Go(func(ctx context.Context) error {
			p, err := a.players.Load(ctx, "ada", keepblox.Reuse())
			if err == nil && p.Err() != nil {
				dead++
			}
			return err
		})
		g.Run(time.Second)
	}
	if coins := a.peek("ada").Coins; coins != 1000 || dead > 0 {
		t.Errorf("after a minute ada has %d of 1000 coins, and %d loads gave nil with an ended profile", coins, dead)
	}
	g.Run(20 * time.Second)
}

func TestASessionIsKeptOnceItsCallbackHasReturned(t *testing.T) {
	g := onSQLite(t)
	a := g.start("A")
	ada := a.load("ada")
	var again *profile
	a.must(func(ctx context.Context) (err error) {
		if err := ada.Mutate(func(d *bag) { a.Sleep(4200 * time.Millisecond); d.Coins = 7 }); err != nil {
			return err
		}
		again, err = a.players.Load(ctx, "ada", keepblox.Reuse())
		return err
	})
	equal(g, "the coins of a Mutate that returned nil", a.data(again).Coins, 7)
}

func TestDataDoesNotHangOnAStuckProfile(t *testing.T) {
	g := onSQLite(t)
	a := g.start("A")
	ada, stuck := a.load("ada"), true
	a.Go(func(context.Context) error { return ada.Mutate(func(*bag) { hang(a, &stuck) }) })
	g.Run(5 * time.Second)
	loop := a.Go(func(context.Context) error { ada.Data(); return nil })
	g.opensElsewhere("ada")
	g.Run(time.Minute)
	if !loop.Done() {
		t.Errorf("Data still waits, a minute after the session ended with: %v", ada.Err())
	}
	stuck = false
	g.Run(time.Second)
}

func TestAStuckCallbackAfterASlowOneIsReported(t *testing.T) {
	g := onSQLite(t)
	a := g.start("A")
	ada, stuck := a.load("ada"), true
	a.change(ada, func(*bag) { a.Sleep(2 * time.Second) })
	g.Run(10 * time.Second)
	a.Go(func(context.Context) error { return ada.Mutate(func(*bag) { hang(a, &stuck) }) })
	g.Run(10 * time.Minute)
	if !strings.Contains(fmt.Sprint(a.Errors()), "economy.hang") {
		t.Errorf("none of the %d reports has the stuck callback's stack", a.reports("stuck"))
	}
	stuck = false
	g.Run(time.Second)
}

func TestAStuckDocumentHandlerHoldsUpNoOtherTransfer(t *testing.T) {
	g := onSQLite(t)
	var a *node
	stuck := true
	g.tune = func(o *options) {
		o.OnMessage = func(d *bag, m keepblox.Message) error {
			if m.Key == "owls" {
				hang(a, &stuck)
			}
			return receive(d, m)
		}
	}
	a = g.start("A")
	ada, bo := a.load("ada"), a.load("bo")
	a.must(func(ctx context.Context) error { return ada.Transfer(ctx, giveAll("dues", guilds, "owls")) })
	a.must(func(ctx context.Context) error { return ada.Transfer(ctx, giveAll("gift", players, "bo")) })
	g.Run(10 * time.Minute)
	got := a.data(bo).Effects
	stuck = false
	g.Run(time.Second)
	g.list("what bo has received after ten minutes", got, "gift")
}

func (n *node) within(d time.Duration, call func(context.Context) error) error {
	return n.Do(func(ctx context.Context) error {
		ctx, cancel := n.WithTimeout(ctx, d)
		defer cancel()
		return call(ctx)
	})
}

func TestASlowBackEndIsNotBlamedOnAWatcher(t *testing.T) {
	g := onSQLite(t)
	a, b := g.start("A"), g.start("B")
	a.must(func(context.Context) error { _, err := a.guilds.Watch("owls", func(bag) {}); return err })
	g.Inject(sim.Fault{Server: "A", Op: sim.Get, Key: "owls", Effect: sim.Hold, Delay: 3 * time.Second, Times: 1})
	g.done(b.update("owls", "founded"))
	g.Run(15 * time.Second)
	equal(g, "the reports of stuck game code", a.reports("stuck"), 0)
}

func TestAStuckTradeCallbackIsReportedAndItsPlayersGoOn(t *testing.T) {
	g := onSQLite(t)
	a := g.start("A")
	ada, bo, stuck := a.load("ada"), a.load("bo"), true
	trade := a.Go(func(ctx context.Context) error {
		return keepblox.Trade(ctx, ada, bo, func(x, y *bag) error { hang(a, &stuck); return swap("late")(x, y) })
	})
	g.Run(4 * time.Second)
	equal(g, "the reports", a.reports("stuck"), 1)
	g.done(a.trade(ada, bo, "another"))
	stuck = false
	g.refused(trade.Wait(), keepblox.ErrBusy)
	a.must(ada.Release)
	g.list("the effects", a.peek("ada").Effects, "another")
}
