package data

import (
	"errors"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// writingOlder stores the field Coins as Gold, for the release before.
func writingOlder[T any]() *options[T] {
	rename := func(from, to string) func(keepblox.Fields) error {
		return func(d keepblox.Fields) error {
			d.Rename(from, to)
			return nil
		}
	}
	return &options[T]{
		WriteVersion: new(0),
		Migrations:   []keepblox.Migration{{Up: rename("Gold", "Coins"), Down: rename("Coins", "Gold")}},
	}
}

func TestPatchInTheOlderFormNeedNotBeSpelledAsTheTypeWouldWriteIt(t *testing.T) {
	type stack struct {
		ID    string
		Count int `json:",omitempty"`
	}
	type player struct {
		Coins int
		Bag   []stack
	}
	w := newWorld(t, sim.Database())
	w.plant(ana, `{"Gold":5,"Bag":[{"ID":"dart","Count":3}]}`)
	p := start(w, writingOlder[player]()).load(ana)

	w.ok(w.patch(`[{"op":"replace","path":"/Bag/0/Count","value":0}]`))
	w.check(w.patch(`[{"op":"add","path":"/Coins","value":9}]`) != nil, "a patch that the migration undoes was taken")
	w.same(p.reloaded(), player{Coins: 5, Bag: []stack{{ID: "dart"}}})
}

func TestKindOfAnUntypedValueSurvivesInTheOlderForm(t *testing.T) {
	type player struct {
		Coins         int
		Motto         string
		Number, Table any
	}
	bothEndings(t, func(w *world) {
		p := start(w, writingOlder[player]()).load(ana)
		// The motto makes the profile large enough for a snapshot to hold edits.
		p.mutate(func(d *player) { d.Motto, d.Number, d.Table = strings.Repeat("x", 999), int64(2), []any{} })
		p.save()
		p.mutate(func(d *player) { d.Number, d.Table = 2.0, map[string]any{} })

		d := p.reloaded()
		_, isFloat := d.Number.(float64)
		_, isMap := d.Table.(map[string]any)
		w.check(isFloat && isMap, "the values came back as %T and %T", d.Number, d.Table)
	})
}

func TestCallsSendEditsOfTheOlderFormAndAreRefusedWhatDownLoses(t *testing.T) {
	type player struct {
		Coins int
		Motto string
	}
	bothEndings(t, func(w *world) {
		o := writingOlder[player]()
		o.Template.Motto = strings.Repeat("x", 30_000)
		o.Migrations = append(o.Migrations, keepblox.Migration{
			Up: func(keepblox.Fields) error { return nil },
			Down: func(d keepblox.Fields) error {
				coins, _ := d.Int("Coins")
				d["Coins"] = min(coins, 100)
				return nil
			},
		})
		s := start(w, o)
		p, partner := s.load(ana), s.load(bob)
		partner.save()
		var sent traffic
		if s.Backend().Traits.Edits { // other back ends take only whole values
			sent.watch(s.Server)
		}
		pay := func(coins int) func(a, b *player) error {
			return func(a, b *player) error { a.Coins, b.Coins = a.Coins+coins, b.Coins-coins; return nil }
		}

		p.mutate(func(d *player) { d.Coins = 1 })
		p.save()
		w.ok(p.edit(func(d *player) { d.Coins += 2 }))
		w.ok(tradeTwo(p, partner, pay(4)))
		for _, err := range []error{p.edit(func(d *player) { d.Coins += 100 }), tradeTwo(p, partner, pay(100))} {
			w.check(errors.Is(err, keepblox.ErrMigration), "a call that Down would damage gave %v", err)
		}
		w.ok(p.edit(func(d *player) { d.Coins += 8 }))
		w.check(sent.wholes == 0 && sent.bytes < 5000, "the calls sent %+v", sent)

		var stored struct{ Gold int }
		w.ok(w.Stored(players, ana).Decode(&stored))
		w.same(stored.Gold, 15)
		p.mutate(func(d *player) { d.Coins += 16 })
		w.same(p.reloaded().Coins, 31)
	})
}
