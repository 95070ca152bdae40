package economy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/sim"
)

// These are about keys that a transaction has deleted or an operator has erased.

// operate runs an operator's client on a machine of its own.
func (g *game) operate(do func(context.Context, *admin.Client) error) error {
	machine := g.Start("Operator")
	o := machine.Options()
	operator, err := admin.New(machine.Backend(), admin.Options{
		Runtime: o.Runtime, ActorSystem: o.ActorSystem, Logger: o.Logger,
	})
	g.ok(err)
	return machine.Do(func(ctx context.Context) error { return errors.Join(do(ctx, operator), operator.Close(ctx)) })
}

func (g *game) erase(store, key string) {
	g.ok(g.operate(func(ctx context.Context, c *admin.Client) error {
		_, err := c.Erase(ctx, store, key)
		return err
	}))
}

func (g *game) exportLot() []byte {
	var file bytes.Buffer
	g.ok(g.operate(func(ctx context.Context, c *admin.Client) error {
		_, err := c.Export(ctx, guilds, &file, admin.ExportOptions{Prefix: "lot"})
		return err
	}))
	return file.Bytes()
}

// importLot reports whether the key was replaced.
func (g *game) importLot(file []byte, force bool) (done bool) {
	g.ok(g.operate(func(ctx context.Context, c *admin.Client) error {
		tally, err := c.Import(ctx, guilds, bytes.NewReader(file), admin.ImportOptions{Overwrite: true, Force: force})
		done = tally.Done == 1
		return err
	}))
	return done
}

func (n *node) listLot() {
	sword := gift{Name: "list", Items: []string{"sword"}}
	n.must(func(ctx context.Context) error { return n.guilds.Update(ctx, "lot", sword.apply) })
}

func (n *node) buyLot(buyer string, o ...keepblox.Option) *sim.Task {
	all := n.parties(buyer, "#lot")
	return n.transact(all, func(d []*bag) error {
		if !all[1].Exists() {
			return errNo
		}
		d[0].Items = append(d[0].Items, d[1].Items...)
		all[1].Delete()
		return nil
	}, o...)
}

func TestAnImportRevivesADeletedDocumentOnlyByForce(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		a := g.fair().a
		a.listLot()
		listed := g.exportLot()
		g.done(a.buyLot("ada"))
		equal(g, "imported", g.importLot(listed, false), false)
		g.list("the lot", a.read("lot").Items)
		equal(g, "imported by force", g.importLot(listed, true), true)
		g.list("the lot", a.read("lot").Items, "sword")
	})
}

func TestAForcedImportCarriesADeletion(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		a := g.fair().a
		a.listLot()
		listed := g.exportLot()
		g.done(a.buyLot("ada"))
		sold := g.exportLot()
		g.importLot(listed, true)
		equal(g, "imported", g.importLot(sold, false), false)
		equal(g, "imported by force", g.importLot(sold, true), true)
		g.refused(a.buyLot("ada").Wait(), errNo)
	})
}

func TestARestoreOfADeletedDocumentKeepsItsIDs(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		a := g.fair().a
		a.listLot()
		g.done(a.buyLot("ada", once))
		g.ok(g.operate(func(ctx context.Context, c *admin.Client) error {
			history, err := c.History(ctx, guilds, "lot", admin.Query{})
			if err == nil {
				_, err = c.Restore(ctx, guilds, "lot", history.Items[1].Version, admin.Force())
			}
			return err
		}))
		a.must(func(ctx context.Context) error {
			return a.guilds.Update(ctx, "lot", func(*bag) error { return errNo }, once)
		})
		g.list("the lot", a.read("lot").Items, "sword")
	})
}

func TestABounceDoesNotReviveADeletedDocument(t *testing.T) {
	playWhere(t, isDatabase, func(g *game) {
		answering(g)
		m := g.fair()
		m.a.listLot()
		g.done(m.a.buyLot("cy"))
		g.done(m.a.postNoted(m.ada, "bid", "bounce", guilds, "lot"))
		g.until("it came back", func() bool { return len(m.a.data(m.ada).Returned) > 0 })
		g.refused(m.a.buyLot("cy").Wait(), errNo)
	})
}

func TestATransactionWhoseAnswerIsLostIsNotRepeatedAfterAnErase(t *testing.T) {
	for _, c := range []struct {
		store, erased string
		keys          []string
	}{
		{guilds, "owls", []string{"#owls", "cy"}},
		{guilds, "owls", []string{"#owls", "ada"}},
		{players, "al", []string{"al", "bo"}},
	} {
		t.Run(fmt.Sprint(c.keys), func(t *testing.T) {
			playWhere(t, isDatabase, func(g *game) {
				a := g.fair().a
				g.own(players, "al", "awl")
				lost := g.Inject(sim.Fault{Server: "A", Op: sim.Put, Cause: "trade", Effect: sim.LoseAnswer, Times: 1})
				call := a.transact(a.parties(c.keys...), func(d []*bag) error {
					d[1].Coins += 10
					return nil
				})
				g.reach(lost)
				outage := g.Inject(sim.Fault{Server: "A", Op: sim.DataStore})
				g.Run(g.soon)
				g.erase(c.store, c.erased)
				outage.Clear()
				g.done(call)
				g.Run(5 * time.Second)
				equal(g, "the coins", g.stored(players, c.keys[1]).Coins, 10)
			})
		})
	}
}

// The sender dies before it has noted the delivery, and so delivers again.
func TestATransferThatWasPassedOnDoesNotArriveAgainAfterAnErase(t *testing.T) {
	for note, owner := range map[string]string{"bounce": "ada", "cy": "cy"} {
		t.Run(note, func(t *testing.T) {
			g := newGame(t, sim.Options{Seed: *firstSeed, Model: sim.Postgres()})
			answering(g)
			m := g.fair()
			m.b.must(m.bo.Release)
			g.Inject(sim.Fault{Server: "A", Op: sim.Put, Key: "bo", Effect: sim.CrashAfter})
			m.a.postNoted(m.ada, "gift", note, players, "bo")
			g.Run(g.soon)
			bo := m.b.load("bo")
			g.Run(g.beat)
			m.b.must(bo.Release)
			g.erase(players, "bo")
			open := map[string]*profile{"ada": m.b.load("ada"), "cy": m.b.load("cy")}
			g.Run(time.Second)
			equal(g, "what the erased key holds", g.Stored(players, "bo").Raw, "")
			items := m.b.data(open[owner]).Items
			equal(g, "the owner's last item", items[len(items)-1], "owl")
		})
	}
}
