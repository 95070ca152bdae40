package data

import (
	"context"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

type step = func(keepblox.Fields) error

func renaming(from, to string) step {
	return func(d keepblox.Fields) error {
		d.Rename(from, to)
		return nil
	}
}

func inObject(name, from, to string) step {
	return func(d keepblox.Fields) error {
		d.Object(name).Rename(from, to)
		return nil
	}
}

func inEach(name, from, to string) step {
	return func(d keepblox.Fields) error {
		return d.Each(name, func(item keepblox.Fields) { item.Rename(from, to) })
	}
}

type miner struct {
	Gold   int
	Record record
	Bag    []weapon          `json:",omitempty"`
	Stash  map[string]weapon `json:",omitempty"`
	Ores   map[string]int    `json:",omitempty"`
}

func miners(steps ...step) *options[miner] {
	o := &options[miner]{Template: miner{Gold: 100}}
	for _, up := range steps {
		o.Migrations = append(o.Migrations, keepblox.Migration{Up: up})
	}
	return o
}

func (m *miner) dig() { m.Gold++ }

func TestMisspeltRenameFailsAndNothingIsWritten(t *testing.T) {
	const (
		coins     = `{"Coins":9000}`
		victories = `{"Record":{"Victories":3}}`
		inBag     = `{"Bag":[{"Kind":"axe"}]}`
		inStash   = `{"Stash":{"left":{"Kind":"axe"}}}`
	)
	nothing := func(keepblox.Fields) error { return nil }
	for _, c := range []struct {
		name, data string
		o          *options[miner]
		misspelt   string
	}{
		{"source", coins, miners(renaming("coins", "Gold")), "coins"},
		{"source in an earlier step", coins, miners(renaming("coins", "Gold"), nothing), "coins"},
		{"source in an object", victories, miners(inObject("Record", "victories", "Wins")), "victories"},
		{"source in a list", inBag, miners(inEach("Bag", "kind", "Name")), "kind"},
		{"source in a map", inStash, miners(inEach("Stash", "kind", "Name")), "kind"},
		{"target", coins, miners(renaming("Coins", "Glod")), "Glod"},
		{"target in an earlier step", coins, miners(renaming("Coins", "Glod"), nothing), "Glod"},
		{"target in an object", victories, miners(inObject("Record", "Victories", "Wnis")), "Wnis"},
		{"target in a list", inBag, miners(inEach("Bag", "Kind", "Naem")), "Naem"},
		{"target in a map", inStash, miners(inEach("Stash", "Kind", "Naem")), "Naem"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, sim.Database())
			_, err := keepblox.Migrate(*c.o, []byte(c.data), 0)
			w.refused(err, keepblox.ErrMigration, c.misspelt)

			w.plant(ana, c.data)
			before := w.Stored(players, ana).Raw
			s := start(w, c.o)
			w.refused(s.tryLoad(ana), keepblox.ErrMigration, c.misspelt)
			w.refused(s.Do(func(ctx context.Context) error {
				_, err := s.store.Peek(ctx, ana)
				return err
			}), keepblox.ErrMigration, c.misspelt)
			for _, call := range recordCalls {
				err := newCaller(w, call, c.o).try(succeeding((*miner).dig))
				w.refused(err, keepblox.ErrMigration, c.misspelt)
			}
			equal(w, "the record", w.Stored(players, ana).Raw, before)
		})
	}
}

func TestMisspeltRenameCostsNoPlayOnceItIsMended(t *testing.T) {
	type olderMiner struct{ Coins int }
	bothEndings(t, func(w *world) {
		p := start(w, &options[olderMiner]{}).load(ana)
		p.mutate(func(d *olderMiner) { d.Coins = 9000 })
		p.s.end()
		w.refused(start(w, miners(renaming("coins", "Gold"))).tryLoad(ana), keepblox.ErrMigration)
		w.refused(start(w, miners(renaming("Coins", "Glod"))).tryLoad(ana), keepblox.ErrMigration)
		equal(w, "the gold", start(w, miners(renaming("Coins", "Gold"))).load(ana).data().Gold, 9000)
	})
}

func TestRenameThatLosesNothingStillLoads(t *testing.T) {
	eitherSpelling := func(d keepblox.Fields) error {
		d.Rename("coins", "Gold")
		d.Rename("Coins", "Gold")
		return nil
	}
	byHand := func(d keepblox.Fields) error {
		d.Rename("Coins", "Gold")
		d["ForTheNextRelease"] = true
		return nil
	}
	pennies := func(d keepblox.Fields) error {
		d["Gold"], _ = d.Int("Pennies")
		delete(d, "Pennies")
		return nil
	}
	const coins = `{"Coins":9000}`
	migrated, fresh := miner{Gold: 9000}, miner{Gold: 100}
	for _, c := range []struct {
		name, data string
		o          *options[miner]
		want       miner
	}{
		{"spelt right", coins, miners(renaming("Coins", "Gold")), migrated},
		{"no source in any spelling", `{}`, miners(renaming("Coins", "Gold")), fresh},
		{"the other spelling is the target", `{"Gold":9000}`, miners(renaming("gold", "Gold")), migrated},
		{"the step renames either spelling", coins, miners(eitherSpelling), migrated},
		{"an unknown field is set by hand", coins, miners(byHand), migrated},
		{"a later step renames it", coins, miners(renaming("Coins", "Cash"), renaming("Cash", "Gold")), migrated},
		{"a later step removes it", coins, miners(renaming("Coins", "Pennies"), pennies), migrated},
		{
			"a later step renames it in a list", `{"Bag":[{"Kind":"axe"}]}`,
			miners(inEach("Bag", "Kind", "Sort"), inEach("Bag", "Sort", "Name")),
			miner{Gold: 100, Bag: []weapon{{Name: "axe"}}},
		},
		{
			"the target is a key of a map", `{"Ores":{"tin":2}}`,
			miners(inObject("Ores", "tin", "zinc")),
			miner{Gold: 100, Ores: map[string]int{"zinc": 2}},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			bothEndings(t, func(w *world) {
				got, err := keepblox.Migrate(*c.o, []byte(c.data), 0)
				w.ok(err)
				w.same(got, c.want)

				w.plant(ana, c.data)
				p := start(w, c.o).load(ana)
				p.mutate((*miner).dig)
				want := c.want
				want.dig()
				w.same(p.reloaded(), want)
			})
		})
	}
}
