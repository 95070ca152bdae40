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
	setUp      func(g *game)
	open       func(n *node) func() *sim.Task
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
}

func openTrade() func(*node) func() *sim.Task {
	return func(n *node) func() *sim.Task {
		ada, bo := n.load("ada"), n.load("bo")
		return func() *sim.Task { return n.trade(ada, bo, "call") }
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

func TestAFaultAtAnyCallMakesAndLosesNothing(t *testing.T) {
	for _, op := range operations {
		t.Run(op.name, func(t *testing.T) {
			t.Parallel()
			models := sim.Models()
			if strings.HasPrefix(op.name, "trade") {
				models = tradeModels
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
			return open || b.KeepBlox().Health().Profiles == 0
		})
		if p, open := b.players.Profile("ada"); open {
			b.must(p.Release)
		}
		g.done(op.open(b)())
	}
	g.audit()
}
