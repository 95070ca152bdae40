package importers_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/importers"
	"github.com/keepblox-go/keepblox/sim"
)

// versionFields names the field in which a library counts the migrations that it has run.
var versionFields = map[string]string{"Lapis": "migrationVersion", "DocumentService": "dataSchemaVersion"}

// atVersion gives an unlocked value whose version is the given JSON, or is missing if that is empty.
func (f format) atVersion(version string, coins int) string {
	field := fmt.Sprintf("%q:", versionFields[f.source])
	replacement := field + version + ","
	if version == "" {
		replacement = ""
	}
	return strings.Replace(f.value(coins, 0), field+"0,", replacement, 1)
}

// eachVersioned runs a test for the libraries that store a version, on an old store and on the profile's own key.
func eachVersioned(t *testing.T, test func(t *testing.T, f format, o options, store string)) {
	each(t, []format{lapis, documentService}, func(t *testing.T, f format) {
		test(t, f, inOld, "Old")
		test(t, f, options{}, "Players")
	})
}

func changeCoins(change func(coins int64) int64) func(keepblox.Fields) error {
	return func(d keepblox.Fields) error {
		coins, _ := d.Int("coins")
		d["coins"] = change(coins)
		return nil
	}
}

var (
	toCents  = keepblox.Migration{Up: changeCoins(func(coins int64) int64 { return coins * 100 })}
	addBonus = keepblox.Migration{
		Up:   changeCoins(func(coins int64) int64 { return coins + 5 }),
		Down: changeCoins(func(coins int64) int64 { return coins - 5 }),
	}
)

func migrating(t *testing.T, importer keepblox.Importer, migrations ...keepblox.Migration) game {
	t.Helper()
	w := sim.Test(t, sim.Options{Seed: 1, Model: sim.Roblox()})
	return start(t, w, keepblox.StoreOptions[Player]{Import: importer, Migrations: migrations})
}

func (g game) addCoinOffline() *sim.Task {
	return g.server.Go(func(ctx context.Context) error {
		return g.players.Edit(ctx, "7", func(p *Player) error {
			p.Coins++
			return nil
		})
	})
}

// failsAtOnce requires a call to give an error without waiting and without a write to any key.
func (g game) failsAtOnce(call func() *sim.Task, want error, mentions ...string) {
	g.t.Helper()
	g.OnCommit(func(c sim.Commit) { g.t.Errorf("%s was written", c.Key) })
	task := call()
	err := task.Wait()
	if !errors.Is(err, want) {
		g.t.Fatalf("got %v; want %v", err, want)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			g.t.Errorf("%q does not mention %q", err, text)
		}
	}
	if task.Took() > 5*time.Second {
		g.t.Errorf("it kept trying for %v", task.Took())
	}
	g.Run(time.Minute)
}

func (g game) load() *sim.Task { return g.visit(new(Player), new([]int64)) }

func answering(version int) keepblox.Importer {
	return func(context.Context, keepblox.ImportRequest) (keepblox.Imported, error) {
		return keepblox.Imported{Source: "SQL", Data: []byte(`{"coins":700}`), Version: version}, nil
	}
}

func TestAnImportRunsOnlyTheMigrationsThatItHasNotHad(t *testing.T) {
	players := []struct {
		version string
		coins   int
	}{{"0", 7}, {"1", 700}, {"2", 705}, {"1.0", 700}, {"2e0", 705}}
	eachVersioned(t, func(t *testing.T, f format, o options, store string) {
		for _, old := range players {
			g := migrating(t, f.importer(o), toCents, addBonus)
			g.plant(f, store, f.atVersion(old.version, old.coins))
			g.loads(Player{705, 1})
			g.loads(Player{705, 1})
		}
	})
}

func TestAnOfflineEditImportsAtTheOldVersion(t *testing.T) {
	g := migrating(t, importers.Lapis(inOld), toCents, addBonus)
	g.plant(lapis, "Old", lapis.atVersion("1", 700))
	if err := g.addCoinOffline().Wait(); err != nil {
		t.Fatal(err)
	}
	g.loads(Player{706, 1})
}

func TestAFaultAtAnyCallOfAnImportMigratesOnce(t *testing.T) {
	o := keepblox.StoreOptions[Player]{
		Import:     importers.Lapis(options{}),
		Migrations: []keepblox.Migration{toCents, addBonus},
	}
	sim.Sweep(t, sim.Options{}, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
		g := start(t, w, o)
		g.plant(lapis, "Players", lapis.atVersion("1", 700))
		rule := arm(sim.Fault{Op: sim.DataStore})
		err := g.load().Wait()
		if err != nil && !errors.Is(err, sim.ErrCrashed) {
			t.Error(err)
		}
		rule.Clear()
		w.Settle()
		start(t, w, o).loads(Player{705, 1})
	})
}

// Each fixture's lastCompatibleVersion is 0, so the old library itself would open it.
func TestAVersionAboveTheMigrationsIsRefused(t *testing.T) {
	eachVersioned(t, func(t *testing.T, f format, o options, store string) {
		g := migrating(t, f.importer(o), toCents)
		g.plant(f, store, f.atVersion("2", 705))
		g.failsAtOnce(g.load, keepblox.ErrNewerSchema, f.source, "version 2", "Migrations", "ConvertVersioned")
	})
}

func TestAGamesOwnImporterGivesAVersion(t *testing.T) {
	migrating(t, answering(1), toCents, addBonus).loads(Player{705, 1})

	for version, want := range map[int]error{-1: keepblox.ErrInvalid, 3: keepblox.ErrNewerSchema} {
		g := migrating(t, answering(version), toCents, addBonus)
		mentions := []string{"SQL", fmt.Sprint("version ", version)}
		g.failsAtOnce(g.load, want, mentions...)
		g.failsAtOnce(g.addCoinOffline, want, mentions...)
	}
}

func TestABadVersionIsNeverGuessed(t *testing.T) {
	eachVersioned(t, func(t *testing.T, f format, o options, store string) {
		for _, version := range []string{"", "null", "0.5", "1.5", "-1", "1e30", `"1"`, "true"} {
			g := migrating(t, f.importer(o), toCents, addBonus)
			g.plant(f, store, f.atVersion(version, 700))
			g.refuses(keepblox.ErrForeign, versionFields[f.source])
		}
	})
}

func TestConvertIsRefusedDataThatHasBeenMigrated(t *testing.T) {
	eachVersioned(t, func(t *testing.T, f format, o options, store string) {
		o.Convert = func([]byte) ([]byte, error) { return []byte(`{"coins":8}`), nil }
		g := migrating(t, f.importer(o), toCents)
		g.plant(f, store, f.atVersion("0", 7))
		g.loads(Player{800, 1})

		g = migrating(t, f.importer(o), toCents)
		g.plant(f, store, f.atVersion("1", 700))
		g.failsAtOnce(g.load, keepblox.ErrInvalid, "version 1", "ConvertVersioned")
	})
}

func TestConvertVersionedMapsTheOldVersionToTheStores(t *testing.T) {
	eachVersioned(t, func(t *testing.T, f format, o options, store string) {
		// The store's version 0 is in cents, which the old library reached at its version 3.
		o.ConvertVersioned = func(old []byte, version int) ([]byte, int, error) {
			switch version {
			case 0:
				return nil, 0, errors.New("too old")
			case 2:
				return []byte(strings.Replace(string(old), "}", "00}", 1)), 0, nil
			}
			return old, version - 3, nil
		}
		planted := func(version string, coins int) game {
			g := migrating(t, f.importer(o), addBonus)
			g.plant(f, store, f.atVersion(version, coins))
			return g
		}
		planted("2", 7).loads(Player{705, 1})
		planted("3", 700).loads(Player{705, 1})
		planted("4", 705).loads(Player{705, 1})
		planted("0", 7).refuses(keepblox.ErrForeign, "ConvertVersioned: too old")
		planted("1", 7).refuses(keepblox.ErrInvalid, "version -2")
		planted("5", 705).refuses(keepblox.ErrNewerSchema, "version 2")
	})
}

func TestConvertVersionedGivesAVersionToALibraryWithoutOne(t *testing.T) {
	o := inOld
	o.ConvertVersioned = func(old []byte, version int) ([]byte, int, error) { return old, version + 1, nil }
	each(t, []format{dataKeep, plain, suphi, standard, backups}, func(t *testing.T, f format) {
		g := migrating(t, f.importer(o), toCents, addBonus)
		g.plant(f, "Old", f.value(700, 0))
		g.loads(Player{705, 1})
	})
}

func TestConvertAndConvertVersionedAreRefusedTogether(t *testing.T) {
	g := importing(t, importers.Plain(options{
		Convert:          func(old []byte) ([]byte, error) { return old, nil },
		ConvertVersioned: func(old []byte, version int) ([]byte, int, error) { return old, version, nil },
	}))
	g.failsAtOnce(g.load, keepblox.ErrInvalid, "both set")
}

func TestAnImportIsNeverStoredAboveWriteVersion(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1})
	g := start(t, w, keepblox.StoreOptions[Player]{
		Import:       importers.Lapis(inOld),
		Migrations:   []keepblox.Migration{toCents, addBonus},
		WriteVersion: new(1),
	})
	g.plant(lapis, "Old", lapis.atVersion("2", 705))
	load := g.server.Go(func(ctx context.Context) error {
		p, err := g.players.Load(ctx, "7")
		if err == nil && p.Data().Coins != 705 {
			t.Errorf("loaded %+v", p.Data())
		}
		return err
	})
	if err := load.Wait(); err != nil {
		t.Fatal(err)
	}
	if raw := g.Stored("Players", "7").Raw; !strings.Contains(raw, `"importedFrom":"Lapis"`) {
		t.Errorf("the profile is %s", raw)
	}
	// The crash leaves the record as the claim wrote it, for the release before to read.
	g.server.Crash()
	start(t, w, keepblox.StoreOptions[Player]{Migrations: []keepblox.Migration{toCents}}).loads(Player{700, 1})
}
