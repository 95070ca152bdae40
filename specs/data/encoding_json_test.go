package data

import (
	"context"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

type record struct{ Wins int }

// veteran has no tags, and encoding/json would read its names in any letter case.
type veteran struct {
	Coins, Level int
	Record       record
	Bag          []weapon
	Stash        map[string]*weapon
}

func veterans() *options[veteran] {
	return &options[veteran]{Template: veteran{Coins: 100, Level: 1}}
}

const lowerCaseVeteran = `{"coins":98000,"level":57,"RECORD":{"wins":3},"bag":[{"name":"axe","wear":2}],` +
	`"stash":{"left":{"NAME":"bow"},"Left":{"name":"cap"}}}`

// newVeteran is lowerCaseVeteran as a Go value. The keys of a map are data, and keep their case.
func newVeteran() veteran {
	return veteran{
		Coins:  98000,
		Level:  57,
		Record: record{Wins: 3},
		Bag:    []weapon{{"axe", 2}},
		Stash:  map[string]*weapon{"left": {Name: "bow"}, "Left": {Name: "cap"}},
	}
}

func (v *veteran) play() {
	v.Coins -= 500
	v.Record.Wins++
}

func TestNamesInAnotherLetterCaseLoad(t *testing.T) {
	everyCall(t, allCalls, veterans(), lowerCaseVeteran, func(w *world, c *caller[veteran]) {
		want := newVeteran()
		w.same(c.data(), want)
		c.apply((*veteran).play)
		want.play()
		w.same(c.reloaded(), want)
	})
}

func TestImportedNamesInAnotherLetterCaseLoad(t *testing.T) {
	bothEndings(t, func(w *world) {
		o := veterans()
		o.Import = func(context.Context, keepblox.ImportRequest) (keepblox.Imported, error) {
			return keepblox.Imported{Source: "files", Data: []byte(lowerCaseVeteran)}, nil
		}
		p := start(w, o).load(ana)
		want := newVeteran()
		w.same(p.data(), want)
		p.mutate((*veteran).play)
		want.play()
		w.same(p.reloaded(), want)
	})
}

func TestMigrateReadsNamesInAnotherLetterCase(t *testing.T) {
	w := newWorld(t, sim.Database())
	got, err := keepblox.Migrate(*veterans(), []byte(lowerCaseVeteran), 0)
	w.ok(err)
	w.same(got, newVeteran())
}

func TestExactNameWinsAndTheOtherSpellingIsKept(t *testing.T) {
	for name, data := range map[string]string{
		"exact name first": `{"Coins":900,"coins":7}`,
		"exact name last":  `{"coins":7,"Coins":900}`,
	} {
		t.Run(name, func(t *testing.T) {
			everyCall(t, allCalls, veterans(), data, func(w *world, c *caller[veteran]) {
				c.apply((*veteran).play)
				equal(w, "the coins", c.reloaded().Coins, 400)
				w.mentions(w.stored(), `"coins":7`, `"Coins":400`)
			})
		})
	}
}

func TestAmbiguousSpellingFailsTheLoadAndNamesBoth(t *testing.T) {
	for _, c := range []struct {
		name          string
		model         sim.Model
		data          string
		first, second string
	}{
		{"two other spellings", sim.Database(), `{"coins":1,"COINS":2}`, "coins", "COINS"},
		{"two in a nested struct", sim.Database(), `{"Record":{"wins":1,"WINS":2}}`, "wins", "WINS"},
		{"two in a list item", sim.Database(), `{"Bag":[{"wear":1,"WEAR":2}]}`, "wear", "WEAR"},
		// Luau tells the two apart, and would go on using its own.
		{"one where Luau shares the record", sim.Roblox(), `{"coins":1}`, "coins", "Coins"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c.model)
			w.plant(ana, c.data)
			before := w.Stored(players, ana).Raw
			s := start(w, veterans())
			w.refused(s.tryLoad(ana), keepblox.ErrSchema, c.first, c.second)
			err := s.Do(func(ctx context.Context) error { return s.store.Edit(ctx, ana, succeeding((*veteran).play)) })
			w.refused(err, keepblox.ErrSchema, c.first, c.second)
			equal(w, "the record", w.Stored(players, ana).Raw, before)
		})
	}
}

func TestNamedStructTaggedInlineLoadsNestedAndFlattened(t *testing.T) {
	type stats struct {
		Wins int `json:"wins"`
	}
	type fighter struct {
		Stats stats `json:"stats,inline"`
	}
	o := &options[fighter]{Template: fighter{stats{Wins: 1}}}
	for name, data := range map[string]string{
		"nested, as encoding/json writes it":     `{"stats":{"wins":57}}`,
		"flattened, as the option would have it": `{"wins":57}`,
	} {
		t.Run(name, func(t *testing.T) {
			everyCall(t, allCalls, o, data, func(w *world, c *caller[fighter]) {
				equal(w, "the wins", c.data().Stats.Wins, 57)
				c.apply(func(d *fighter) { d.Stats.Wins++ })
				equal(w, "the wins after one more", c.reloaded().Stats.Wins, 58)
			})
		})
	}
}

func refusesTagOption[T any](t *testing.T, option string) {
	t.Run(option, func(t *testing.T) {
		w := newWorld(t, sim.Database())
		srv := w.startProcess().KeepBlox()
		_, err := keepblox.NewStore(srv, players, options[T]{})
		w.check(err != nil, "NewStore took the option")
		w.mentions(err.Error(), option)
		_, err = keepblox.NewShared(srv, "Guilds", keepblox.SharedOptions[T]{})
		w.check(err != nil, "NewShared took the option")
	})
}

//nolint:staticcheck // the tags are wrong on purpose
func TestTagOptionThatHasNoEffectIsRefused(t *testing.T) {
	type formatted struct {
		Avatar []byte `json:"avatar,format:hex"`
	}
	type anyCase struct {
		Coins int `json:"coins,case:ignore"`
	}
	type misspelt struct {
		Coins int `json:"coins,omitemtpy"`
	}
	type inAList struct {
		Items []struct {
			Count int `json:"count,required"`
		}
	}
	refusesTagOption[formatted](t, "format")
	refusesTagOption[anyCase](t, "case")
	refusesTagOption[misspelt](t, "omitemtpy")
	refusesTagOption[inAList](t, "required")
}

func TestCaughtMemberThatOnlyLooksLikeAnOmittedFieldStaysCaught(t *testing.T) {
	type waypoint struct {
		N     int            `json:",omitempty"`
		Extra map[string]any `json:",embed"`
	}
	type player struct{ Route []waypoint }
	bothEndings(t, func(w *world) {
		w.plant(ana, `{"Route":[{"n":"north"}]}`)
		p := start(w, new(options[player])).load(ana)
		p.mutate(func(d *player) { d.Route = append(d.Route, waypoint{N: 2}) })
		route := p.reloaded().Route
		w.check(route[0].Extra["n"] == "north" && route[0].N == 0 && route[1].N == 2, "the route is %v", route)
	})
}
