package economy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// online runs a call during a session of ada's, with a partner's profile open too.
func online(call func(ctx context.Context, n *node, ada, bo *profile, o keepblox.Option) error) idCall {
	return func(n *node, o keepblox.Option) error {
		ada, bo := n.load("ada"), n.load("bo")
		err := n.Do(func(ctx context.Context) error { return call(ctx, n, ada, bo, o) })
		n.g.Run(n.g.soon)
		n.must(ada.Release)
		n.must(bo.Release)
		return err
	}
}

// idCall pays ada once, under the id in the option.
type idCall func(n *node, o keepblox.Option) error

func payFirst(ada, _ *bag) error  { return effect("paid")(ada) }
func paySecond(_, ada *bag) error { return effect("paid")(ada) }

var idCalls = map[string]idCall{
	"Edit": online(func(ctx context.Context, _ *node, ada, _ *profile, o keepblox.Option) error {
		return ada.Edit(ctx, effect("paid"), o)
	}),
	"Purchase": online(func(ctx context.Context, n *node, ada, _ *profile, o keepblox.Option) error {
		return ada.Purchase(ctx, "order of "+n.Name(), effect("paid"), o)
	}),
	"Transfer": online(func(ctx context.Context, _ *node, ada, _ *profile, o keepblox.Option) error {
		return ada.Transfer(ctx, func(d *bag, _ keepblox.Outbox) error { return effect("paid")(d) }, o)
	}),
	"Trade as the first": online(func(ctx context.Context, _ *node, ada, bo *profile, o keepblox.Option) error {
		return keepblox.Trade(ctx, ada, bo, payFirst, o)
	}),
	"Trade as the second": online(func(ctx context.Context, _ *node, ada, bo *profile, o keepblox.Option) error {
		return keepblox.Trade(ctx, bo, ada, paySecond, o)
	}),
	"online Store.Edit": online(func(ctx context.Context, n *node, _, _ *profile, o keepblox.Option) error {
		return n.players.Edit(ctx, "ada", effect("paid"), o)
	}),
	"online Send": online(func(ctx context.Context, n *node, _, _ *profile, o keepblox.Option) error {
		return n.players.Send(ctx, "ada", gift{Name: "paid"}, o)
	}),
	"offline Store.Edit": func(n *node, o keepblox.Option) error {
		return n.Do(func(ctx context.Context) error { return n.players.Edit(ctx, "ada", effect("paid"), o) })
	},
	"offline Send": func(n *node, o keepblox.Option) error {
		return n.Do(func(ctx context.Context) error { return n.players.Send(ctx, "ada", gift{Name: "paid"}, o) })
	},
	"offline Send as a receipt": func(n *node, o keepblox.Option) error {
		receipt := keepblox.AsReceipt("order of " + n.Name())
		return n.Do(func(ctx context.Context) error {
			return n.players.Send(ctx, "ada", gift{Name: "paid"}, o, receipt)
		})
	},
}

// payments is how often ada has been paid, once all of her mail is handled.
func (g *game) payments() int {
	z := g.start("Z")
	return strings.Count(strings.Join(z.data(z.load("ada")).Effects, " "), "paid")
}

// buryIDs pushes the ids that ada's record lists into the archive.
func (n *node) buryIDs() {
	ada := n.load("ada")
	n.must(func(ctx context.Context) (err error) {
		for i := 0; i < 130 && err == nil; i++ {
			err = n.players.Send(ctx, "ada", gift{}, keepblox.WithID(fmt.Sprint("filler ", i)))
		}
		return err
	})
	n.g.Run(n.g.soon)
	n.must(ada.Release)
	n.g.holds(players, "ada", `"#call:x"`, false)
}

func TestAnIDTakesEffectOnceByAnyTwoCalls(t *testing.T) {
	names := slices.Sorted(maps.Keys(idCalls))
	for i, first := range names {
		for j, second := range names {
			t.Run(first+" then "+second, func(t *testing.T) {
				t.Parallel()
				g := newGame(t, sim.Options{Seed: *firstSeed, Model: sim.Models()[(i+j)%len(sim.Models())]})
				g.Plant(players, "ada", record("{}"))
				a := g.start("A")
				g.ok(idCalls[first](a, keepblox.WithID("x")))
				if buried := (i+j)%7 == 0; buried && !g.Model().Rationed {
					a.buryIDs()
				}
				err := idCalls[second](g.start("B"), keepblox.WithID("x"))
				if strings.HasPrefix(second, "Trade") && !strings.HasPrefix(first, "Trade") {
					g.refused(err, keepblox.ErrInvalid) // nil would say that bo had had the trade too
				} else {
					g.ok(err)
				}
				equal(g, "the payments", g.payments(), 1)
			})
		}
	}
}

func TestAnIDTakesEffectOnceOnADocumentByAnyTwoCalls(t *testing.T) {
	x := keepblox.WithID("x")
	calls := map[string]func(ctx context.Context, n *node) error{
		"Update": func(ctx context.Context, n *node) error { return n.guilds.Update(ctx, "owls", effect("paid"), x) },
		"Send":   func(ctx context.Context, n *node) error { return n.guilds.Send(ctx, "owls", gift{Name: "paid"}, x) },
		"Transfer": func(ctx context.Context, n *node) error {
			return n.guilds.Transfer(ctx, "owls", func(d *bag, _ keepblox.Outbox) error { return effect("paid")(d) }, x)
		},
	}
	for firstName, first := range calls {
		for secondName, second := range calls {
			t.Run(firstName+" then "+secondName, func(t *testing.T) {
				g := newGame(t, sim.Options{Seed: *firstSeed})
				a, b := g.start("A"), g.start("B")
				a.must(func(ctx context.Context) error { return first(ctx, a) })
				b.must(func(ctx context.Context) error { return second(ctx, b) })
				g.list("the effects", b.read("owls").Effects, "paid")
			})
		}
	}
}

func TestAReceiptAndAnIDOfTheSameTextAreApart(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		g.done(a.send("ada", "mail", keepblox.WithID("x")))
		g.done(a.buy(a.load("ada"), "x"))
		g.list("the effects", a.peek("ada").Effects, "mail", "x")
	})
}

func TestARepeatUnderOneOfTwoIDsUsesUpTheOther(t *testing.T) {
	x, order := keepblox.WithID("x"), keepblox.AsReceipt("order")
	for _, name := range []string{"Edit", "offline Store.Edit", "offline Send"} {
		for _, ids := range [][2]keepblox.Option{{x, order}, {order, x}} {
			g := newGame(t, sim.Options{Seed: *firstSeed})
			g.Plant(players, "ada", record("{}"))
			a := g.start("A")
			g.ok(idCalls["Edit"](a, ids[0]))
			switch name {
			case "Edit":
				ada := a.load("ada")
				a.must(func(ctx context.Context) error { return ada.Edit(ctx, effect("paid"), x, order) })
				a.must(ada.Release)
			case "offline Store.Edit":
				a.must(func(ctx context.Context) error { return a.players.Edit(ctx, "ada", effect("paid"), x, order) })
			default:
				a.must(func(ctx context.Context) error {
					return a.players.Send(ctx, "ada", gift{Name: "paid"}, x, order)
				})
			}
			g.ok(idCalls["Edit"](a, ids[1]))
			equal(g, name+": the payments", g.payments(), 1)
		}
	}
}

// The records here are as a release wrote them that kept the ids of mail apart from those of other calls.
func TestIDsThatAnOlderReleaseStoredKeepCounting(t *testing.T) {
	play(t, func(g *game) {
		g.Plant(players, "ada", `{"Data":{},"MetaData":{"SessionLoadCount":1,"KeepBlox":{"receipts":["#call:both"]}},`+
			`"GlobalUpdates":[2,[[2,{"id":"both"},{"Name":"queued"}]],[],[],`+
			`{"writes":2,"ids":{"recent":["#call:handled","#call:both"]}}]}`)
		a := g.start("A")
		again := func(ctx context.Context) error {
			return a.players.Edit(ctx, "ada", effect("again"), keepblox.WithID("handled"))
		}
		a.must(again)
		ada := a.load("ada")
		a.must(again)
		g.list("the effects", a.data(ada).Effects, "queued")
	})
}

func TestATradeRepeatedAmongOthersIsRefused(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		ada, bo, cy, di := a.load("ada"), a.load("bo"), a.load("cy"), a.load("di")
		payAll := func(among ...*profile) error {
			return a.Do(func(ctx context.Context) error {
				return keepblox.TradeAll(ctx, among, func(all []*bag) error {
					for _, d := range all {
						d.Coins++
					}
					return nil
				}, keepblox.WithID("match"))
			})
		}
		g.ok(payAll(ada, bo, cy))
		g.ok(payAll(cy, ada, bo))
		for _, others := range [][]*profile{{bo, cy}, {ada, bo}, {di, cy}, {ada, bo, cy, di}} {
			err := payAll(others...)
			g.refused(err, keepblox.ErrInvalid)
			equal(g, "whether it says why", strings.Contains(err.Error(), "among these same keys"), true)
		}
		coins := [...]int64{a.data(ada).Coins, a.data(bo).Coins, a.data(cy).Coins, a.data(di).Coins}
		equal(g, "the coins", coins, [...]int64{1, 1, 1, 0})
	})
}

func TestAnOptionCountsOrIsRefused(t *testing.T) {
	g := newGame(t, sim.Options{Seed: *firstSeed})
	g.Plant(players, "ada", record("{}"))
	a := g.start("A")
	for _, name := range slices.Sorted(maps.Keys(idCalls)) {
		if !strings.Contains(name, "Store.Edit") {
			g.refused(idCalls[name](a, keepblox.Create()), keepblox.ErrInvalid)
		}
	}
	ada, bo := a.load("ada"), a.load("bo")
	x, y, order := keepblox.WithID("x"), keepblox.WithID("y"), keepblox.AsReceipt("order")
	for _, call := range []func(context.Context) error{
		func(ctx context.Context) error {
			return a.guilds.Update(ctx, "owls", effect("paid"), keepblox.Create())
		},
		func(ctx context.Context) error { return ada.Edit(ctx, effect("paid"), x, y) },
		func(ctx context.Context) error { return ada.Purchase(ctx, "another", effect("paid"), order) },
		func(ctx context.Context) error { return keepblox.Trade(ctx, ada, bo, payFirst, x, order) },
	} {
		g.refused(a.Do(call), keepblox.ErrInvalid)
	}
	equal(g, "the payments", g.payments(), 0)
}

func TestARefundNeverOvertakesItsPurchase(t *testing.T) {
	for _, isOnline := range []bool{false, true} {
		t.Run(fmt.Sprint("online=", isOnline), func(t *testing.T) {
			play(t, func(g *game) {
				g.Plant(players, "ada", record("{}"))
				a, shop := g.start("A"), g.start("Shop")
				if isOnline {
					a.load("ada")
					g.Outage(sim.Messaging | sim.Notify)
				}
				shop.must(func(ctx context.Context) error {
					return shop.players.Send(ctx, "ada", gift{Coins: 500}, keepblox.AsReceipt("order"))
				})
				a.must(func(ctx context.Context) error { return a.players.Edit(ctx, "ada", refundToZero) })
				g.Heal()
				equal(g, "the coins", shop.data(shop.load("ada")).Coins, 0)
			})
		})
	}
}

func TestAnOfflineEditThatFailsLeavesTheMailQueued(t *testing.T) {
	play(t, func(g *game) {
		g.Plant(players, "ada", record("{}", `{"Name":"paid"}`, `{"Name":"in debt","Coins":-1}`))
		a := g.start("A")
		refuse := func(*bag) error { return errNo }
		g.refused(a.Do(func(ctx context.Context) error { return a.players.Edit(ctx, "ada", refuse) }), errNo)
		g.list("the effects", a.peek("ada").Effects)
		g.done(a.edit("ada", "edit"))
		g.list("the effects", a.peek("ada").Effects, "paid", "edit")
		g.holds(players, "ada", "in debt", true)
		equal(g, "the payments", g.payments(), 1)
	})
}

func TestAnOfflineEditFiresOnSavedUnlessItIsARepeat(t *testing.T) {
	play(t, func(g *game) {
		var saved []string
		g.tune = func(o *options) {
			o.OnSaved = func(key string, d bag) { saved = append(saved, fmt.Sprint(key, d.Effects)) }
		}
		a := g.start("A")
		for range 2 {
			g.done(a.edit("ada", "edit", keepblox.Create(), keepblox.WithID("x")))
			g.Run(g.soon)
		}
		err := a.Do(func(ctx context.Context) error { return a.players.Edit(ctx, "ada", spoilers[0].spoil) })
		equal(g, "whether a failed edit failed", errors.Is(err, errNo), true)
		g.Run(g.soon)
		g.list("what OnSaved got", saved, "ada[edit]")
	})
}

func refundToZero(d *bag) error { d.Coins = max(0, d.Coins-500); return nil }

func TestARefundIsRefusedWhileAPurchaseWaitsThatItsServerCannotHandle(t *testing.T) {
	newer := []keepblox.Migration{{
		Up: func(keepblox.Fields) error { return nil }, Down: func(keepblox.Fields) error { return nil },
	}}
	cases := map[string]struct{ game, refunder func(*options) }{
		"a shop without OnMessage": {func(*options) {}, func(o *options) { o.OnMessage = nil }},
		"a handler that refuses it": {func(*options) {}, func(o *options) {
			o.OnMessage = func(*bag, keepblox.Message) error { return errNo }
		}},
		"a rolling restart": {func(o *options) { o.Migrations, o.WriteVersion = newer, new(0) }, func(*options) {}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			g := onSQLite(t)
			g.Plant(players, "ada", record("{}"))
			g.tune = c.game
			a := g.start("A")
			g.tune = c.refunder
			shop := g.start("Shop")
			a.must(func(ctx context.Context) error {
				return a.players.Send(ctx, "ada", gift{Coins: 500}, keepblox.AsReceipt("order"))
			})
			err := shop.Do(func(ctx context.Context) error {
				if granted, err := shop.players.Granted(ctx, "ada", "order"); !granted {
					return fmt.Errorf("not granted: %w", err)
				}
				return shop.players.Edit(ctx, "ada", refundToZero, keepblox.WithID("refund"))
			})
			g.refused(err, keepblox.ErrInUse)
			online := shop.load("ada")
			refund := func(ctx context.Context) error { return shop.players.Edit(ctx, "ada", refundToZero) }
			g.refused(shop.Do(refund), keepblox.ErrInUse)
			shop.must(online.Release)
			shop.must(func(ctx context.Context) error {
				return shop.players.Send(ctx, "ada", gift{Coins: -500}, keepblox.WithID("refund"))
			})
			equal(g, "the coins", a.data(a.load("ada")).Coins, 0)
		})
	}
}

func TestARepeatedSendUsesUpItsReceiptToo(t *testing.T) {
	g := onSQLite(t)
	a := g.start("A")
	ada, x := a.load("ada"), keepblox.WithID("x")
	a.must(func(ctx context.Context) error {
		return errors.Join(
			a.players.Send(ctx, "ada", gift{Name: "paid"}, x),
			a.players.Send(ctx, "ada", gift{Name: "paid"}, x, keepblox.AsReceipt("order")))
	})
	g.Run(time.Second)
	a.must(func(ctx context.Context) error { return ada.Purchase(ctx, "order", effect("paid")) })
	g.list("the effects", a.data(ada).Effects, "paid")
}
