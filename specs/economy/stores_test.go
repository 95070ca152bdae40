package economy

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

const catalogStore = "keepblox__stores"

// remove deletes a key behind the library's back.
func (g *game) remove(store, name string) {
	key, data := services.Key{Store: store, Name: name}, g.Direct().Data
	if entry, _ := data.Get(context.Background(), key); entry.Version != "" {
		g.ok(data.Delete(context.Background(), key, entry.Version))
	}
}

func TestAStoreOfDocumentsCannotBeUsedForProfiles(t *testing.T) {
	for name, recorded := range map[string]bool{"recorded": true, "older than the catalog": false} {
		t.Run(name, func(t *testing.T) {
			play(t, func(g *game) {
				a := g.start("A")
				g.done(a.update("owls", "first"))
				g.Run(g.soon)
				if !recorded {
					g.remove(catalogStore, guilds)
				}
				before := g.Stored(guilds, "owls").Raw
				wrong := g.Start("B", sim.ServerOptions{Players: 10})
				asProfiles, err := keepblox.NewStore(wrong.KeepBlox(), guilds, options{})
				g.ok(err)
				for _, key := range []string{"owls", "missing"} {
					_, err = sim.Load(wrong, asProfiles, key)
					g.refused(err, keepblox.ErrInvalid)
					equal(g, "whether it says why", strings.Contains(err.Error(), "holds shared documents"), true)
					g.refused(wrong.Do(func(ctx context.Context) error {
						return asProfiles.Edit(ctx, key, effect("edit"), keepblox.Create())
					}), keepblox.ErrInvalid)
				}
				equal(g, "the document", g.Stored(guilds, "owls").Raw, before)
				g.list("the keys", g.keys(guilds), "owls")
				g.done(g.start("C").update("larks", "second"))
			})
		})
	}
}

func TestAStoreOfProfilesCannotBeUsedForDocuments(t *testing.T) {
	play(t, func(g *game) {
		a := g.start("A")
		g.done(a.send("ada", "paid"))
		g.Run(g.soon)
		wrong := g.Start("B", sim.ServerOptions{Players: 10})
		o := keepblox.SharedOptions[bag]{OnMessage: receive}
		asDocuments, err := keepblox.NewShared(wrong.KeepBlox(), players, o)
		g.ok(err)
		update := func(ctx context.Context) error { return asDocuments.Update(ctx, "ada", effect("update")) }
		g.refused(wrong.Do(update), keepblox.ErrInvalid)
		g.list("the effects", a.data(a.load("ada")).Effects, "paid")
	})
}

func TestATransferToAStoreThatDoesNotExistIsRefused(t *testing.T) {
	play(t, func(g *game) {
		g.own(players, "ada", "sword")
		g.own(guilds, "owls", "banner")
		a := g.start("A")
		ada := a.load("ada")
		g.refused(a.give(ada, "gift", "Guidls", "owls", keepblox.WithID("x")).Wait(), keepblox.ErrInvalid)
		g.refused(a.Do(func(ctx context.Context) error {
			return a.guilds.Transfer(ctx, "owls", giveAll("withdrawal", "Plyers", "ada"))
		}), keepblox.ErrInvalid)
		g.list("the keys", append(g.keys("Guidls"), g.keys("Plyers")...))
		g.done(a.give(ada, "gift", guilds, "owls", keepblox.WithID("x"))) // the refusal has not used up the id
		g.audit()
	})
}

func TestATransferReachesAStoreThatIsRecordedOrHoldsAKey(t *testing.T) {
	play(t, func(g *game) {
		g.Plant("Older", "someone", record("{}"))
		other := g.Start("B", sim.ServerOptions{Players: 10})
		_, err := keepblox.NewStore(other.KeepBlox(), "Empty", options{})
		g.ok(err)
		g.ok(other.Do(other.KeepBlox().Shutdown))
		a := g.start("A")
		ada := a.load("ada")
		for _, store := range []string{"Older", "Empty"} {
			g.done(a.give(ada, "to "+store, store, "bo"))
			g.holds(store, "bo", "to "+store, true)
		}
		g.list("the effects", a.data(ada).Effects, "to Older", "to Empty")
	})
}

func TestOnlyNewKeysWaitForAStoreToBeRecorded(t *testing.T) {
	play(t, func(g *game) {
		g.Plant(players, "ada", record("{}"))
		down := g.Inject(sim.Fault{Key: catalogStore + "/" + players})
		a := g.start("A")
		a.load("ada")
		first := a.Go(func(ctx context.Context) error { _, err := a.players.Load(ctx, "bo"); return err })
		g.Run(10 * time.Second)
		equal(g, "whether the new player got in", first.Done(), false)
		down.Clear()
		g.done(first)
	})
}

func TestAGameRunsOnABackEndThatRefusesItTheCatalog(t *testing.T) {
	play(t, func(g *game) {
		g.Inject(sim.Fault{Key: catalogStore + "/" + players, Err: services.ErrRefused})
		a := g.start("A")
		a.load("ada")
		equal(g, "the reports", a.reports("catalog"), 1)
	})
}

func TestPeekShowsAnImportedProfileDuringItsFirstLoad(t *testing.T) {
	g := onSQLite(t)
	g.Plant(players, "ada", `{"Data":{"Coins":900},"MetaData":{"SessionLoadCount":0},"GlobalUpdates":[0,[]]}`)
	a := g.start("A")
	equal(g, "the coins", a.peek("ada").Coins, 900)
	g.Inject(sim.Fault{Server: "A", Op: sim.Put, Key: "ada", Effect: sim.HoldAfter, Delay: time.Second, Times: 1})
	load := a.Go(func(ctx context.Context) error { _, err := a.players.Load(ctx, "ada"); return err })
	g.Run(500 * time.Millisecond)
	equal(g, "the coins", a.peek("ada").Coins, 900)
	g.done(load)
}

func TestAnOlderStoresKindIsFoundPastKeysThatHoldOnlyMail(t *testing.T) {
	g := onSQLite(t)
	old := g.start("Old")
	g.done(old.update("owls", "founded"))
	g.ok(old.Do(old.KeepBlox().Shutdown))
	g.remove(catalogStore, guilds) // as the release before left it
	for i := range 8 {             // mail that reached keys without a document
		g.Plant(guilds, fmt.Sprint("a", i), `{"GlobalUpdates":[1,[[1,{"Coins":1}]]]}`)
	}
	wrong := g.Start("Wrong", sim.ServerOptions{Players: 10})
	asProfiles, err := keepblox.NewStore(wrong.KeepBlox(), guilds, options{})
	g.ok(err)
	_ = wrong.Do(func(ctx context.Context) error {
		p, err := asProfiles.Load(ctx, "owls")
		if err != nil {
			return err
		}
		return p.Release(ctx)
	})
	a := g.start("A")
	if err := a.update("larks", "founded").Wait(); err != nil {
		t.Errorf("a new guild: %v", err)
	}
	a.read("owls")
}

func TestAKindThatTheKeysContradictIsCorrected(t *testing.T) {
	g := onSQLite(t)
	g.done(g.start("A").update("owls", "founded"))
	g.Plant(catalogStore, guilds, `{"kind":"profiles"}`)
	g.done(g.start("B").update("larks", "founded"))
}
