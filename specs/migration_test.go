package specs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// cents is a migration that shows if it runs twice, or not at all.
var cents = keepblox.Migration{
	Up:   func(f keepblox.Fields) error { n, _ := f.Int("coins"); f["coins"] = n * 100; return nil },
	Down: func(f keepblox.Fields) error { n, _ := f.Int("coins"); f["coins"] = n / 100; return nil },
}

// logged is a migration that adds a letter to the name.
func logged(letter string) keepblox.Migration {
	return keepblox.Migration{
		Up: func(f keepblox.Fields) error { name, _ := f["name"].(string); f["name"] = name + letter; return nil },
		Down: func(f keepblox.Fields) error {
			name, found := strings.CutSuffix(f["name"].(string), letter)
			f["name"] = name
			return refuseIf(!found)
		},
	}
}

func migrating(o options, steps ...keepblox.Migration) options {
	o.Migrations = steps
	return o
}

// rollbackSafe is the release that has cents, and stores what the one before it reads.
func rollbackSafe(o options) options {
	o.Migrations, o.WriteVersion = []keepblox.Migration{cents}, new(0)
	return o
}

func TestMigrationsRunInOrderFromTheStoredVersion(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A", migrating(options{Template: Player{Name: "abc"}}, logged("a"), logged("b"), logged("c")))
		for version, want := range []string{"abc", "bc", "c", ""} {
			w.Plant(players, ana, record(`{"name":""}`, version))
			equal(w, "the name", a.load(ana).release().data().Name, want)
			equal(w, "the stored version", w.own().Version, 3)
			equal(w, "the name at the next load", a.load(ana).release().data().Name, want)
		}
	}, databases...)
}

func TestNewPlayerStartsAtTheCurrentVersion(t *testing.T) {
	spec(t, func(w *world) {
		o := migrating(options{Template: Player{Coins: 500}}, cents)
		p := w.start("A", o).load(ana).has(500)
		equal(w, "the stored version", w.own().Version, 1)
		p.crash(o).has(500)
	})
}

func TestEveryWriteStoresTheVersionWithItsData(t *testing.T) {
	writes := map[string]func(p *session){
		"none":     func(*session) {},
		"save":     func(p *session) { p.save() },
		"release":  func(p *session) { p.release() },
		"snapshot": func(p *session) { p.set(500) },
		"renewal":  func(p *session) { p.s.w.Run(20 * time.Second) },
		"refusal":  func(p *session) { p.s.w.is(p.set(-1).tryRelease(), keepblox.ErrSchema) },
	}
	for name, write := range writes {
		t.Run(name, func(t *testing.T) {
			for _, size := range []int{0, 2000} {
				specOver(t, 1, func(w *world) {
					w.plant(ana, fmt.Sprintf(`{"coins":5,"name":%q}`, strings.Repeat("n", size)))
					o := migrating(noDebt, cents)
					o.Config.Renew = 10 * time.Second
					p := w.start("A", o).load(ana).has(500)
					write(p)
					p.crash(o).has(500)
				})
			}
		})
	}
}

func TestMigrationThatChangesNothingStillStoresItsVersion(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, asStored(0, "null"))
		w.start("A", migrating(options{}, cents)).load(ana).save()
		equal(w, "the stored version", w.own().Version, 1)
	}, databases...)
}

func TestNewerDataIsRefusedUntouched(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, `{"coins":5}`)
		newer, older := w.start("New", migrating(options{}, cents)), w.start("Old")
		p := newer.load(ana).save()
		w.is(older.try(ana), keepblox.ErrNewerSchema)
		w.beats(2)
		w.ok(p.Err())
		p.release()
		w.is(older.try(ana, keepblox.Steal()), keepblox.ErrNewerSchema)
		equal(w, "the older server's writes", older.Usage().Writes, 0)
		newer.load(ana).has(500)
	}, everyModel...)
}

func TestNewerSnapshotIsLeftForAReleaseThatCanReadIt(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, `{"coins":5}`)
		o := migrating(options{}, cents)
		a := w.start("A", o)
		a.load(ana).set(501)
		w.beats(1)
		a.Crash()
		w.is(w.start("Old").try(ana), keepblox.ErrNewerSchema)
		w.start("New", o).load(ana).has(501)
	})
}

func TestFailingMigrationRefusesTheLoadAndLeavesTheData(t *testing.T) {
	for name, up := range map[string]func(keepblox.Fields) error{
		"error": func(f keepblox.Fields) error { clear(f); return errGame },
		"panic": func(f keepblox.Fields) error { clear(f); panic(errGame) },
		//nolint:unparam // the type of Up
		"unstorable": func(f keepblox.Fields) error { f["coins"] = func() {}; return nil },
	} {
		t.Run(name, func(t *testing.T) {
			specOver(t, 1, func(w *world) {
				w.plant(ana, `{"coins":5}`)
				before := w.record(ana)
				a := w.start("A", migrating(options{}, cents, keepblox.Migration{Up: up}))
				err := a.try(ana)
				w.is(err, keepblox.ErrMigration)
				w.check(name == "unstorable" || errors.Is(err, errGame), "the cause is lost: %v", err)
				w.ok(a.shutdown())
				equal(w, "the record", w.record(ana), before)
			}, everyModel...)
		})
	}
}

func TestReleaseWithWriteVersionCanBeRolledBackAndForward(t *testing.T) {
	spec(t, func(w *world) {
		newer, older := w.start("New", rollbackSafe(options{Template: Player{Coins: 300}})), w.start("Old")
		p := newer.load(ana).has(300)
		equal(w, "a new player's stored coins", w.stored(ana).Coins, 3)
		w.ok(p.set(700).trySave())
		equal(w, "the stored version", w.own().Version, 0)
		p.set(800)
		older.load(ana).has(8).set(9)
		newer.load(ana).has(900)
		final := w.start("Final", migrating(options{}, cents))
		w.ok(final.load(ana).has(900).tryRelease())
		equal(w, "the final version", w.own().Version, 1)

		// Data of the final release comes down again when this one writes it.
		w.ok(newer.load(ana).has(900).tryRelease())
		older.load(ana).has(9)
	}, everyModel...)
}

func TestSnapshotOfANewerReleaseIsTakenOverByTheOneBefore(t *testing.T) {
	sized(t, func(w *world, o options) {
		w.start("New", rollbackSafe(o)).load(ana).set(700).crash(o).has(7).set(8).crash(rollbackSafe(o)).has(800)
	})
}

func TestDownThatFailsRefusesTheWrite(t *testing.T) {
	spec(t, func(w *world) {
		o := options{Template: Player{Name: "a"}, Migrations: []keepblox.Migration{logged("a")}, WriteVersion: new(0)}
		p := w.start("A", o).load(ana)
		w.is(p.change(func(d *Player) { d.Coins, d.Name = 1, "b" }).tryRelease(), keepblox.ErrMigration, errGame)
		w.freeWith(ana, 0)
	}, everyModel...)
}

func TestWriteVersionAndMigrationsAreCheckedWhenTheStoreOpens(t *testing.T) {
	specOver(t, 1, func(w *world) {
		lossy := keepblox.Migration{Up: cents.Up, Down: func(keepblox.Fields) error { return nil }}
		for _, c := range []struct {
			steps   []keepblox.Migration
			write   *int
			want    error
			mention string
		}{
			{[]keepblox.Migration{cents}, new(2), keepblox.ErrInvalid, "WriteVersion is 2"},
			{[]keepblox.Migration{cents}, new(-1), keepblox.ErrInvalid, "WriteVersion is -1"},
			{[]keepblox.Migration{cents, {}}, nil, keepblox.ErrInvalid, "migration 2 has no Up"},
			{[]keepblox.Migration{{Up: cents.Up}, cents}, new(0), keepblox.ErrInvalid, "migration 1 needs a Down"},
			{
				[]keepblox.Migration{lossy, cents}, new(0),
				keepblox.ErrMigration, "migration 1: a migration failed: Data.coins: a Down does not undo its Up",
			},
		} {
			o := options{Template: Player{Coins: 10_000}, Migrations: c.steps, WriteVersion: c.write}
			_, err := keepblox.NewStore(w.Start("A").KeepBlox(), players, o)
			w.is(err, c.want)
			w.mentions(err, c.mention)
		}
		w.start("B", options{Migrations: []keepblox.Migration{{Up: cents.Up}, cents}, WriteVersion: new(1)})
	}, databases...)
}

func TestMigrationsRunOnAFixture(t *testing.T) {
	w := newWorld(t, database, sim.Test(t, sim.Options{}))
	o := migrating(noDebt, cents, logged("b"))
	o.Template = Player{Name: "b", Items: []string{"filled"}}
	d, err := keepblox.Migrate(o, []byte(`{"coins":5,"name":"a"}`), 0)
	w.ok(err)
	same(w, d, Player{Coins: 500, Name: "ab", Items: []string{"filled"}})
	for version, want := range []string{`"coins":5,`, `"name":"a"`, `"name":"ab"`} {
		down, err := keepblox.MigrateDown(o, d, version)
		w.ok(err)
		w.check(strings.Contains(string(down), want), "version %d is %s, want %s in it", version, down, want)
	}
	_, err = keepblox.Migrate(o, []byte(`{"coins":-5}`), 0)
	w.is(err, keepblox.ErrSchema)
	_, err = keepblox.Migrate(o, []byte(`{}`), 3)
	w.is(err, keepblox.ErrNewerSchema)
	_, err = keepblox.MigrateDown(o, d, 3)
	w.is(err, keepblox.ErrInvalid)
}

func TestMigrationReadsFieldsAsTheyWereStored(t *testing.T) {
	w := newWorld(t, database, sim.Test(t, sim.Options{}))
	up := func(f keepblox.Fields) error {
		gold, exact := f.Int("gold")
		big, _ := f.Int("big")
		_, whole := f.Int("half")
		half, _ := f.Float("half")
		f.Rename("nick", "name")
		f.Rename("absent", "coins")
		f.Object("stats")["gold"], f.Object("extra")["sum"] = gold, fmt.Sprint(big, half)
		return refuseIf(!exact || whole || f.Object("half") != nil)
	}
	fixture := `{"coins":1,"gold":9007199254740993,"big":1e+17,"half":0.5,"nick":"Ana","stats":[]}`
	d, err := keepblox.Migrate(migrating(options{}, keepblox.Migration{Up: up}), []byte(fixture), 0)
	w.ok(err)
	same(w, d, Player{
		Coins: 1, Name: "Ana",
		Stats: map[string]int64{"gold": 1<<53 + 1}, Extra: map[string]any{"sum": "100000000000000000 0.5"},
	})
}

// forgetful has a Down that works on the template, and wipes any item.
var forgetful = options{WriteVersion: new(0), Migrations: []keepblox.Migration{{
	Up: func(keepblox.Fields) error { return nil },
	Down: func(f keepblox.Fields) error {
		list, _ := f["items"].([]any)
		for i := range list {
			list[i] = ""
		}
		return nil
	},
}}}

func TestDownThatWouldDestroyStoredDataFailsTheLoadAndTheEdit(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, `{"items":["private sword"]}`)
		a := w.start("A", forgetful)
		edit := a.Do(func(ctx context.Context) error {
			return a.store.Edit(ctx, ana, func(*Player) error { return nil })
		})
		for _, err := range []error{a.try(ana), edit} {
			w.is(err, keepblox.ErrMigration)
			w.mentions(err, "Data.items[0]")
			w.check(!strings.Contains(err.Error(), "private"), "the error shows the player's data: %v", err)
		}
		equal(w, "the writes", a.Usage().Writes, 0)
	}, databases...)
}

func TestWhatDownLosesIsNeverSoldAndCostsNoOtherPlay(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A", forgetful)
		p := a.load(ana)
		sword := func(d *Player) error { d.Items = append(d.Items, "sword"); return nil }
		w.is(a.Do(func(ctx context.Context) error { return p.Purchase(ctx, "order-1", sword) }), keepblox.ErrMigration)
		equal(w, "the items", len(p.data().Items), 0)
		p.change(func(d *Player) { d.Items = []string{"stick"} }).set(7).save().release()
		w.freeWith(ana, 7)
		a.reported("repair", "Data.items[0]", "Down")
	}, databases...)
}

func TestFieldsEachChangesEveryObjectOfAListOrMap(t *testing.T) {
	type item struct{ Kind string }
	type bags struct {
		List []item
		Map  map[string]item
	}
	rename := func(item keepblox.Fields) { item.Rename("Name", "Kind") }
	o := keepblox.StoreOptions[bags]{Migrations: []keepblox.Migration{{Up: func(f keepblox.Fields) error {
		return errors.Join(f.Each("List", rename), f.Each("Map", rename), f.Each("Absent", rename))
	}}}}
	got, err := keepblox.Migrate(o, []byte(`{"List":[{"Name":"a"},[],null,{"Name":"b"}],"Map":{"x":{"Name":"c"}}}`), 0)
	if want := "{[{a} {} {} {b}] map[x:{c}]}"; err != nil || fmt.Sprint(got) != want {
		t.Errorf("got %v (%v), want %s", got, err, want)
	}
	for _, fixture := range []string{`{"List":7}`, `{"List":[7]}`, `{"Map":{"x":[1]}}`} {
		if _, err := keepblox.Migrate(o, []byte(fixture), 0); !errors.Is(err, keepblox.ErrMigration) {
			t.Errorf("%s gave %v, want ErrMigration", fixture, err)
		}
	}
}

func TestSnapshotUnderWriteVersionIsValidated(t *testing.T) {
	spec(t, func(w *world) {
		o := rollbackSafe(noDebt)
		o.Template.Items = items(2000)
		p := w.start("A", o).load(ana).set(500)
		w.beats(1)
		p.set(-100).crash(o).has(500)
	})
}

// joined stores the name as "first last" and splits it again. It cannot take a third word back.
var joined = keepblox.Migration{
	Up: func(f keepblox.Fields) error {
		name, _ := f["name"].(string)
		f["name"] = strings.ReplaceAll(name, " ", "/")
		return refuseIf(strings.Count(name, " ") > 1)
	},
	Down: func(f keepblox.Fields) error {
		name, _ := f["name"].(string)
		f["name"] = strings.ReplaceAll(name, "/", " ")
		return nil
	},
}

func TestSnapshotNeverHoldsWhatDownMakesUnloadable(t *testing.T) {
	for _, end := range []string{"release", "crash"} {
		t.Run(end, func(t *testing.T) {
			specOver(t, 1, func(w *world) {
				o := options{
					Template: Player{Items: items(2000)}, WriteVersion: new(0),
					Migrations: []keepblox.Migration{joined},
				}
				a := w.start("A", o)
				p := a.load(ana).set(7).save()
				p.change(func(d *Player) { d.Name = "Mary Ann/Lee" })
				w.beats(2)
				if end == "crash" {
					a.Crash()
				} else {
					w.is(p.tryRelease(), keepblox.ErrMigration)
				}
				w.ok(w.start("B", o).try(ana))
			}, databases...)
		})
	}
}

func TestWhatDownLosesStillPassesValidate(t *testing.T) {
	specOver(t, 1, func(w *world) {
		o := forgetful
		o.Validate = func(d *Player) error { return refuseIf(slices.Contains(d.Items, "")) }
		p := w.start("A", o).load(ana).change(func(d *Player) { d.Items = []string{"stick"} })
		w.is(p.tryRelease(), keepblox.ErrMigration)
		w.ok(w.start("B", o).try(ana))
	}, databases...)
}

func TestWayBackIsCheckedOnWhatIsStored(t *testing.T) {
	specOver(t, 1, func(w *world) {
		o := options{WriteVersion: new(0), Migrations: []keepblox.Migration{{
			Up: func(f keepblox.Fields) error {
				purse, _ := f["purse"].(keepblox.Fields) // a load gives map[string]any
				f["coins"] = purse["gold"]
				delete(f, "purse")
				return nil
			},
			Down: func(f keepblox.Fields) error {
				f["purse"] = keepblox.Fields{"gold": f["coins"]}
				delete(f, "coins")
				return nil
			},
		}}}
		w.Plant(players, ana, record(`{"coins":600}`, 1))
		w.is(w.start("B", o).try(ana), keepblox.ErrMigration)
	}, databases...)
}
