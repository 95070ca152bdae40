package economy

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// operation opens what it needs on a server, and returns the start of its call.
type operation struct {
	name string
	// repeatable calls have an id, and are repeated on another server.
	repeatable bool
	// suits, if set, says on which models the call can be made.
	suits func(sim.Model) bool
	// onB is what the other server opens first.
	onB   []string
	setUp func(g *game)
	open  func(n *node) func() *sim.Task
}

var once = keepblox.WithID("call")

var operations = []operation{
	{name: "mail to a new player", open: func(n *node) func() *sim.Task {
		return func() *sim.Task { return n.send("new", "call") }
	}},
	{name: "mail to a player here", repeatable: true, open: func(n *node) func() *sim.Task {
		n.load("ada")
		return func() *sim.Task { return n.send("ada", "call", once) }
	}},
	{name: "offline edit", open: func(n *node) func() *sim.Task {
		return func() *sim.Task { return n.edit("ada", "call") }
	}},
	{name: "edit of a player here", repeatable: true, open: func(n *node) func() *sim.Task {
		n.load("ada")
		return func() *sim.Task { return n.edit("ada", "call", once) }
	}},
	{name: "purchase", repeatable: true, open: func(n *node) func() *sim.Task {
		ada := n.load("ada")
		return func() *sim.Task { return n.buy(ada, "call") }
	}},
	{name: "trade", open: openTrade()},
	{name: "trade between stores, compressed and at an older version", repeatable: true,
		setUp: func(g *game) {
			g.own(stalls, "shop", "hat")
			g.tune = func(o *options) {
				o.CompressAbove, o.Template.Note = 1, strings.Repeat("padding ", 50)
				o.Migrations, o.WriteVersion = []keepblox.Migration{renameItems, renameItems}, new(1)
			}
		},
		open: func(n *node) func() *sim.Task {
			shop, ada := n.loadIn(n.stalls, "shop"), n.load("ada")
			return func() *sim.Task { return n.trade(shop, ada, "call", once) }
		}},
	{name: "trade among three", open: func(n *node) func() *sim.Task {
		all := []*profile{n.load("bo"), n.load("cy"), n.load("ada")}
		return func() *sim.Task {
			return n.try("call", 3, func(ctx context.Context) error {
				return keepblox.TradeAll(ctx, all, rotate("call"))
			})
		}
	}},
	{name: "transfer", repeatable: true, open: openTransfer(players, "bo")},
	{
		name:  "transfer that comes back",
		setUp: func(g *game) { g.Plant(stalls, "junk", foreign) },
		open: func(n *node) func() *sim.Task {
			ada := n.load("ada")
			return func() *sim.Task {
				return n.try("call", 1, func(ctx context.Context) error {
					return ada.Transfer(ctx, postAll("call", stalls, "junk"))
				})
			}
		},
	},
	{name: "deposit", repeatable: true, open: openTransfer(guilds, "owls")},
	{name: "withdrawal", setUp: func(g *game) { g.own(guilds, "owls", "gem") }, open: func(n *node) func() *sim.Task {
		return func() *sim.Task { return n.withdraw("owls", "call", "ada") }
	}},
	{name: "update of a document", open: func(n *node) func() *sim.Task {
		return func() *sim.Task { return n.update("owls", "call") }
	}},
	{name: "edit of a player elsewhere", suits: isDatabase, onB: []string{"bo"}, open: func(n *node) func() *sim.Task {
		return func() *sim.Task { return n.edit("bo", "call") }
	}},
	{name: "transaction of one player here", open: openTransaction([]string{"ada"})},
	{name: "transaction with a player elsewhere", suits: isDatabase, onB: []string{"bo"},
		open: openTransaction([]string{"ada", "bo"})},
	{name: "transaction of every kind of party", suits: isDatabase, onB: []string{"bo"}, repeatable: true,
		setUp: func(g *game) {
			g.own(players, "cy", "cup")
			g.own(guilds, "owls", "gem")
		},
		open: openTransaction([]string{"ada", "bo", "cy", "#owls"}, once)},
	{name: "transaction with no player here, that sends mail", suits: isDatabase, onB: []string{"bo"},
		open: func(n *node) func() *sim.Task {
			return func() *sim.Task {
				all := n.parties("ada", "bo")
				return n.try("call", 3, func(ctx context.Context) error {
					return transact(ctx, all, func(d []*bag) error {
						return errors.Join(giveAll("call", players, "cy")(d[0], all[0].Outbox()), effect("call")(d[1]))
					})
				})
			}
		}},
	{name: "transfer that is bounced", setUp: answering, open: func(n *node) func() *sim.Task {
		ada := n.load("ada")
		n.load("bo")
		return func() *sim.Task { return n.postNoted(ada, "call", "bounce", players, "bo") }
	}},
	{name: "transfer that a document sends on", setUp: answering, open: func(n *node) func() *sim.Task {
		ada := n.load("ada")
		return func() *sim.Task { return n.postNoted(ada, "call", "bo", guilds, "owls") }
	}},
}

func openTrade() func(*node) func() *sim.Task {
	return func(n *node) func() *sim.Task {
		ada, bo := n.load("ada"), n.load("bo")
		return func() *sim.Task { return n.trade(ada, bo, "call") }
	}
}

// openTransaction opens the first of some keys.
func openTransaction(keys []string, o ...keepblox.Option) func(*node) func() *sim.Task {
	return func(n *node) func() *sim.Task {
		n.load(keys[0])
		return func() *sim.Task { return n.rotate("call", keys, o...) }
	}
}

func openTransfer(store, key string) func(*node) func() *sim.Task {
	return func(n *node) func() *sim.Task {
		ada := n.load("ada")
		return func() *sim.Task { return n.give(ada, "call", store, key, once) }
	}
}

// postAll is giveAll with no effect on the sender, who may get the gift back.
func postAll(name, store, key string) func(*bag, keepblox.Outbox) error {
	return func(d *bag, out keepblox.Outbox) error {
		out.Send(keepblox.StoreName(store), key, gift{Name: name, Items: d.Items})
		d.Items = nil
		return nil
	}
}

func rotate(name string) func([]*bag) error {
	return func(all []*bag) (err error) {
		carried := all[len(all)-1].Items
		for _, d := range all {
			d.Items, carried = carried, d.Items
			err = errors.Join(err, effect(name)(d))
		}
		return err
	}
}

// renameItems is its own inverse, so that one run too many or too few shows.
var renameItems = keepblox.Migration{Up: flipItems, Down: flipItems}

func flipItems(d keepblox.Fields) error {
	if _, ok := d["Items"]; ok {
		d.Rename("Items", "Things")
	} else {
		d.Rename("Things", "Items")
	}
	return nil
}

// twist is what else happens around the fault.
type twist struct {
	name    string
	effects []sim.Effect
	// atFault runs as the fault strikes, and after once the call has returned.
	atFault func(call *sim.Task, b *node)
	after   func(a *node)
}

var uncertain = []sim.Effect{sim.Fail, sim.LoseAnswer, sim.LandLate, sim.Undo}

func playOn(a *node) { a.g.Run(a.g.soon) }

var twists = []twist{
	{name: "play goes on", after: playOn},
	{name: "the server dies as the call returns", effects: uncertain, after: func(a *node) { a.Crash() }},
	{
		name: "the caller gives up", effects: uncertain, after: playOn,
		atFault: func(call *sim.Task, _ *node) { call.Cancel() },
	},
	{name: "another server takes the key", after: playOn,
		effects: []sim.Effect{sim.Hold, sim.HoldAfter, sim.HangAfter, sim.Undo},
		atFault: func(_ *sim.Task, b *node) {
			b.Go(func(ctx context.Context) error {
				_, err := b.players.Load(ctx, "ada", keepblox.Steal())
				return err
			})
		}},
}

// The sweep below strikes the server that makes the call. This one strikes the server that lends a key to it.
func TestAFaultAtAnyCallOfALenderMakesAndLosesNothing(t *testing.T) {
	t.Parallel()
	eachWorld(t, isDatabase, func(t *testing.T, o sim.Options) {
		sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
			g := gameIn(t, w)
			g.own(players, "ada", "owl")
			g.own(players, "bo", "axe")
			g.own(players, "cy", "cup")
			a, b := g.start("A"), g.start("B")
			bo := b.load("bo")
			b.load("cy")
			b.change(bo, func(d *bag) { d.Coins = 7 })
			rule := arm(sim.Fault{Server: "B", Op: sim.DataStore | sim.Publish | sim.Deliver, Delay: 9 * g.beat})
			g.done(a.rotate("call", []string{"ada", "bo", "cy"}))
			g.Run(g.soon)
			rule.Clear()
			if !b.Crashed() {
				b.must(bo.Save)
				equal(g, "the play before", g.stored(players, "bo").Coins, 7)
				g.list("what the player sees", b.data(bo).Items, "owl")
			}
			g.audit()
		})
	})
}

func TestAFaultAtAnyCallMakesAndLosesNothing(t *testing.T) {
	for _, op := range operations {
		t.Run(op.name, func(t *testing.T) {
			t.Parallel()
			models := sim.Models()
			if strings.HasPrefix(op.name, "trade") {
				models = tradeModels
			} else if op.suits != nil {
				models = modelsWhere(op.suits)
			}
			for _, twist := range twists {
				t.Run(twist.name, func(t *testing.T) {
					eachOf(t, models, func(t *testing.T, o sim.Options) {
						effects := slices.Clone(twist.effects)
						if !hasStandby(o.Model) { // there Undo is the same as Fail
							effects = slices.DeleteFunc(effects, func(e sim.Effect) bool { return e == sim.Undo })
						}
						sim.Sweep(t, o, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
							sweep(gameIn(t, w), op, twist, arm)
						}, effects...)
					})
				})
			}
		})
	}
}

func sweep(g *game, op operation, twist twist, arm func(sim.Fault) *sim.Rule) {
	g.own(players, "ada", "owl")
	g.own(players, "bo", "axe")
	if op.setUp != nil {
		op.setUp(g)
	}
	a, b := g.start("A"), g.start("B")
	for _, key := range op.onB {
		b.change(b.load(key), func(d *bag) { d.Coins = 7 })
	}
	begin := op.open(a)
	var call *sim.Task
	fault := sim.Fault{Server: "A", Op: sim.DataStore | sim.Publish, Delay: 3 * g.beat}
	if twist.atFault != nil {
		fault.Then = func() { twist.atFault(call, b) }
	} else {
		fault.Op |= sim.Beat
	}
	rule := arm(fault)
	call = begin()
	if err := call.Wait(); twist.atFault == nil && !a.Crashed() {
		g.ok(err) // one fault alone is no reason to fail
	}
	twist.after(a)
	rule.Clear()
	if op.repeatable {
		g.until("B's load ended", func() bool {
			_, open := b.players.Profile("ada")
			return open || b.KeepBlox().Health().Profiles <= len(op.onB)
		})
		if p, open := b.players.Profile("ada"); open {
			b.must(p.Release)
		}
		g.done(op.open(b)())
	}
	g.audit()
}
