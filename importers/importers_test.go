package importers_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/importers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
	"github.com/keepblox-go/keepblox/services/opencloud"
	"github.com/keepblox-go/keepblox/services/opencloud/opencloudtest"
	"github.com/keepblox-go/keepblox/sim"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type Player struct {
	Coins int `json:"coins"`
	Level int `json:"level"`
}

type options = importers.Options

var (
	template = Player{Level: 1}
	inOld    = options{Store: "Old"}
)

// format is one library's way of storing the player 7 under the name Old.
type format struct {
	source   string
	importer func(options) keepblox.Importer
	// value gives the stored value. lockedAt is a Unix time, or 0 for no lock.
	value   func(coins int, lockedAt int64) string
	lockAge time.Duration
	backups bool // DataStore2's ordered backups
}

func pick(lockedAt int64, locked, free string) string {
	if lockedAt != 0 {
		return locked
	}
	return free
}

func bare(coins int, _ int64) string { return fmt.Sprintf(`{"coins":%d}`, coins) }

var (
	documentService = format{
		source:   "DocumentService",
		importer: importers.DocumentService,
		lockAge:  10 * time.Minute,
		value: func(coins int, at int64) string {
			return fmt.Sprintf(`{"documentServiceSchemaVersion":0,"dataSchemaVersion":0,"sessionLockId":"x",`+
				`"lockTimestamp":%d,"isLocked":%t,"data":{"coins":%d}}`, at, at != 0, coins)
		},
	}
	lapis = format{
		source:   "Lapis",
		importer: importers.Lapis,
		lockAge:  30 * time.Minute,
		value: func(coins int, at int64) string {
			return fmt.Sprintf(`{"migrationVersion":0,"lastCompatibleVersion":0,%s"data":{"coins":%d}}`,
				pick(at, `"lockId":"x",`, ""), coins)
		},
	}
	dataKeep = format{
		source:   "DataKeep",
		importer: importers.DataKeep,
		lockAge:  10 * time.Minute,
		value: func(coins int, at int64) string {
			return fmt.Sprintf(`{"Data":{"coins":%d},"Metadata":{%s"LastUpdate":%d,"LoadCount":4},`+
				`"GlobalUpdates":{"Id":0,"Updates":[]},"UserIds":[7]}`,
				coins, pick(at, `"ActiveSession":{"PlaceId":1,"JobId":"x"},`, ""), at)
		},
	}
	plain = format{source: "Plain", importer: importers.Plain, value: bare}
	suphi = format{
		source:   "Suphi",
		importer: func(o options) keepblox.Importer { return importers.Suphi(o, nil) },
		value:    bare,
	}
	standard = format{source: "DataStore2", importer: importers.DataStore2Standard, value: bare}
	backups  = format{source: "DataStore2", importer: importers.DataStore2, value: bare, backups: true}

	locking = []format{documentService, lapis, dataKeep}
	inPlace = append(slices.Clip(locking), plain, suphi)
	formats = append(slices.Clip(inPlace), standard, backups)
)

type game struct {
	*sim.World
	t       *testing.T
	server  *sim.Server
	players *keepblox.Store[Player]
}

func start(t *testing.T, w *sim.World, o keepblox.StoreOptions[Player]) game {
	t.Helper()
	g := game{World: w, t: t, server: w.Start("A", sim.ServerOptions{Players: 10})}
	o.Template = template
	var err error
	g.players, err = keepblox.NewStore(g.server.KeepBlox(), "Players", o)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func importing(t *testing.T, importer keepblox.Importer) game {
	t.Helper()
	return start(t, sim.Test(t, sim.Options{Seed: 1, Model: sim.Roblox()}),
		keepblox.StoreOptions[Player]{Import: importer})
}

func each(t *testing.T, list []format, test func(*testing.T, format)) {
	for _, f := range list {
		t.Run(f.source, func(t *testing.T) { test(t, f) })
	}
}

// plant stores an old value with the user id 7, and returns its key.
func (g game) plant(f format, store, value string) services.Key {
	g.t.Helper()
	key, direct := services.Key{Store: store, Name: "7"}, g.Direct()
	var err error
	if f.backups {
		key = services.Key{Store: store + "/7", Name: "10"}
		g.Plant(key.Store, "9", `{"coins":-1}`) // the later name as text, and the earlier save
		err = errors.Join(
			direct.Ordered.SetScore(g.t.Context(), key, 10),
			direct.Ordered.SetScore(g.t.Context(), services.Key{Store: key.Store, Name: "9"}, 9),
		)
	}
	_, unstored := direct.Data.Put(g.t.Context(), services.Write{
		Key:     key,
		If:      g.version(key),
		Value:   []byte(value),
		UserIDs: []int64{7},
	})
	err = errors.Join(err, unstored)
	if err != nil {
		g.t.Fatal(err)
	}
	return key
}

func (g game) version(key services.Key) services.Version {
	entry, err := g.Direct().Data.Get(g.t.Context(), key)
	if err != nil {
		g.t.Fatal(err)
	}
	return entry.Version
}

func (g game) unix() int64 { return g.server.Runtime().Now().Unix() }

// visit loads and releases the player.
func (g game) visit(data *Player, userIDs *[]int64) *sim.Task {
	return g.server.Go(func(ctx context.Context) error {
		p, err := g.players.Load(ctx, "7")
		if err != nil {
			return err
		}
		*data, *userIDs = p.Data(), p.UserIDs()
		return p.Release(ctx)
	})
}

func (g game) loads(want Player) (userIDs []int64) {
	g.t.Helper()
	var got Player
	if err := g.visit(&got, &userIDs).Wait(); err != nil || got != want {
		g.t.Fatalf("loaded %+v, %v; want %+v", got, err, want)
	}
	return userIDs
}

// refuses requires a load to fail and to leave the profile's key as it was.
func (g game) refuses(want error, mentions string) *sim.Task {
	g.t.Helper()
	key := services.Key{Store: "Players", Name: "7"}
	before, task := g.version(key), g.visit(new(Player), new([]int64))
	if err := task.Wait(); !errors.Is(err, want) || !strings.Contains(err.Error(), mentions) {
		g.t.Fatalf("the load gave %v; want %v, with %q", err, want, mentions)
	}
	g.Run(time.Minute)
	if g.version(key) != before {
		g.t.Errorf("the failed load wrote %s", g.Stored(key.Store, key.Name).Raw)
	}
	return task
}

func TestOldDataIsImportedOnceAndItsStoreIsNeverWritten(t *testing.T) {
	each(t, formats, func(t *testing.T, f format) {
		g := importing(t, f.importer(inOld))
		old := g.plant(f, "Old", f.value(70, 0))
		before := g.version(old)
		g.loads(Player{70, 1})
		raw := g.Stored("Players", "7").Raw
		if g.version(old) != before || !strings.Contains(raw, `"importedFrom":"`+f.source+`"`) {
			t.Errorf("the old value is %s and the profile %s", g.Stored(old.Store, old.Name).Raw, raw)
		}
		g.plant(f, "Old", f.value(999, 0))
		reads := g.Inject(sim.Fault{Key: old.String(), Effect: sim.Watch})
		g.loads(Player{70, 1})
		if reads.Fired() > 0 {
			t.Error("the old store was read for a key that has a profile")
		}
	})
}

func TestAPlayerWhomTheOldLibraryNeverSawIsNew(t *testing.T) {
	each(t, formats, func(t *testing.T, f format) {
		g := importing(t, f.importer(inOld))
		if !f.backups {
			g.refuses(keepblox.ErrInvalid, "holds no key") // as when its name is mistyped
			importing(t, f.importer(options{Store: "Old", AllowEmpty: true})).loads(template)
			g.Plant("Old", "8", f.value(70, 0))
		}
		g.loads(template)
		if strings.Contains(g.Stored("Players", "7").Raw, "importedFrom") {
			t.Error("a new player is marked as imported")
		}
	})
}

func TestDataAtVersionZeroRunsEveryMigrationAndKeepsItsUserIDs(t *testing.T) {
	times := func(factor int64) keepblox.Migration {
		return keepblox.Migration{Up: func(d keepblox.Fields) error {
			coins, _ := d.Int("coins")
			d["coins"] = coins * factor
			return nil
		}}
	}
	each(t, formats, func(t *testing.T, f format) {
		g := start(t, sim.Test(t, sim.Options{}), keepblox.StoreOptions[Player]{
			Import:     f.importer(inOld),
			Migrations: []keepblox.Migration{times(2), times(5)},
		})
		g.plant(f, "Old", f.value(3, 0))
		for range 2 {
			if ids := g.loads(Player{30, 1}); !slices.Equal(ids, []int64{7}) {
				t.Errorf("the user ids are %v", ids)
			}
		}
	})
	g := importing(t, importers.DataKeep(inOld))
	g.plant(dataKeep, "Old", `{"Data":[],"Metadata":[],"UserIds":[7.654321098e9]}`)
	if ids := g.loads(template); !slices.Equal(ids, []int64{7654321098, 7}) {
		t.Errorf("the user ids of the keep and its key are %v", ids)
	}
}

func TestDataKeepsWaitingUpdatesAreDroppedOnlyOnRequest(t *testing.T) {
	waiting := strings.Replace(dataKeep.value(70, 0), `"Updates":[]`,
		`"Updates":[{"Id":1,"Locked":false,"Data":{"gift":5}}]`, 1)
	g := importing(t, importers.DataKeep(inOld))
	g.plant(dataKeep, "Old", waiting)
	g.refuses(keepblox.ErrForeign, "DropUpdates")
	g = importing(t, importers.DataKeep(options{Store: "Old", DropUpdates: true}))
	g.plant(dataKeep, "Old", waiting)
	g.loads(Player{70, 1})
}

func TestAnOldValueAtTheSameKeyIsReplacedByTheClaim(t *testing.T) {
	each(t, inPlace, func(t *testing.T, f format) {
		g := importing(t, f.importer(options{}))
		g.plant(f, "Players", f.value(12, 0))
		var causes []string
		g.OnCommit(func(c sim.Commit) { causes = append(causes, c.Cause) })
		g.loads(Player{12, 1})
		if !slices.Equal(causes, []string{"claim", "release"}) {
			t.Errorf("the writes were %v", causes)
		}
	})
}

// wherever runs a test on an old store, and on the profile's own key.
func wherever(t *testing.T, test func(t *testing.T, f format, o options, store string)) {
	each(t, locking, func(t *testing.T, f format) {
		test(t, f, inOld, "Old")
		test(t, f, options{}, "Players")
	})
}

func TestAnOldLockIsWaitedForAndItsLastSaveIsTaken(t *testing.T) {
	wherever(t, func(t *testing.T, f format, o options, store string) {
		g := importing(t, f.importer(o))
		old := g.plant(f, store, f.value(1, g.unix()))
		before := g.version(old)
		var got Player
		visit := g.visit(&got, new([]int64))
		g.Run(time.Minute)
		if visit.Done() || g.version(old) != before {
			t.Fatal("the load did not wait for the lock")
		}
		g.plant(f, store, f.value(9, 0))
		if err := visit.Wait(); err != nil || got.Coins != 9 {
			t.Errorf("loaded %+v, %v", got, err)
		}
	})
}

func TestAnOldLockThatNeverGoesFailsTheLoadAndNothingIsWritten(t *testing.T) {
	wherever(t, func(t *testing.T, f format, o options, store string) {
		g := importing(t, f.importer(o))
		g.plant(f, store, f.value(1, g.unix()))
		g.OnCommit(func(c sim.Commit) { t.Errorf("%s was written", c.Key) })
		if load := g.refuses(keepblox.ErrTimeout, ""); load.Took() > 121*time.Second {
			t.Errorf("the load ran %v past its deadline", load.Took()-120*time.Second)
		}
	})
}

func TestALoadThatTimesOutOnAnOldLockSaysSo(t *testing.T) {
	for seed := range uint64(60) {
		g := start(t, sim.Test(t, sim.Options{Seed: seed, Model: sim.Roblox()}),
			keepblox.StoreOptions[Player]{Import: importers.Lapis(inOld)})
		g.plant(lapis, "Old", lapis.value(1, 1))
		g.refuses(keepblox.ErrInUse, "Lapis still has it locked")
	}
}

func TestAnOldLockIsAbandonedAtItsAge(t *testing.T) {
	each(t, locking, func(t *testing.T, f format) {
		for option, age := range map[time.Duration]time.Duration{0: f.lockAge, time.Hour: time.Hour} {
			g := importing(t, f.importer(options{Store: "Old", LockAge: option}))
			g.plant(f, "Old", f.value(6, g.unix()))
			g.Run(age - 30*time.Second)
			var got Player
			visit := g.visit(&got, new([]int64))
			g.Run(25 * time.Second)
			if visit.Done() {
				t.Fatalf("a lock was passed over before it was %v old", age)
			}
			if err := visit.Wait(); err != nil || got.Coins != 6 {
				t.Errorf("loaded %+v, %v", got, err)
			}
		}
	})
}

func TestAFailedReadOfTheOldStoreIsRetriedAndNeverANewPlayer(t *testing.T) {
	each(t, formats, func(t *testing.T, f format) {
		g := importing(t, f.importer(inOld))
		old := g.plant(f, "Old", f.value(50, 0))
		faults := []sim.Fault{{Op: sim.Get, Key: old.String()}}
		if f.backups {
			faults = append(faults, sim.Fault{Op: sim.Rank})
		}
		for _, fault := range faults {
			outage := g.Inject(fault)
			g.refuses(keepblox.ErrTimeout, sim.ErrInjected.Error())
			outage.Clear()
		}
		faults[0].Times = 4
		blip := g.Inject(faults[0])
		g.loads(Player{50, 1})
		if blip.Fired() != 4 {
			t.Errorf("%d reads failed", blip.Fired())
		}
	})
}

func TestAFaultAtAnyCallOfAnImportLosesNothing(t *testing.T) {
	for store, f := range map[string]format{"Old": backups, "Players": dataKeep} {
		o := keepblox.StoreOptions[Player]{Import: f.importer(options{Store: strings.TrimPrefix(store, "Players")})}
		sim.Sweep(t, sim.Options{}, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
			g := start(t, w, o)
			g.plant(f, store, f.value(70, 0))
			rule := arm(sim.Fault{Op: sim.DataStore | sim.OrderedStore})
			if err := g.visit(new(Player), new([]int64)).Wait(); err != nil && !errors.Is(err, sim.ErrCrashed) {
				t.Error(err)
			}
			rule.Clear()
			w.Settle()
			start(t, w, o).loads(Player{70, 1})
		})
	}
}

func TestAValueInAnotherFormatFailsTheLoad(t *testing.T) {
	const damaged = `{"Data":{"coins":1},"MetaData":{"SessionLoadCount":"x"},"GlobalUpdates":[0,[]]}`
	each(t, formats, func(t *testing.T, f format) {
		values := []string{`true`, `"text"`, damaged}
		if f.lockAge != 0 {
			values = append(values, `[]`, `{"coins":1}`, `{"data":{"coins":1}}`,
				strings.Replace(f.value(1, 0), `{"coins":1}`, `5`, 1))
		}
		for _, value := range values {
			g := importing(t, f.importer(inOld))
			g.plant(f, "Old", value)
			g.refuses(keepblox.ErrForeign, f.source)
		}
	})
	g := importing(t, importers.Plain(options{}))
	g.plant(plain, "Players", damaged)
	g.refuses(keepblox.ErrForeign, "profile's record")

	g = importing(t, importers.DataStore2(inOld))
	save := g.plant(backups, "Old", `{}`)
	g.Plant(save.Store, save.Name, "")
	g.refuses(keepblox.ErrForeign, "listed but missing")
}

func TestKeysAreMappedAndDataConverted(t *testing.T) {
	o := options{
		Store: "Old",
		Key:   func(key string) (string, bool) { return "Player_" + key, true },
		Convert: func(old []byte) ([]byte, error) {
			if string(old) == "0" {
				return nil, errors.New("no coins")
			}
			return fmt.Appendf(nil, `{"coins":%s}`, old), nil
		},
	}
	g := importing(t, importers.Plain(o))
	g.Plant("Old", "Player_7", `0`)
	g.refuses(keepblox.ErrForeign, "no coins")
	g.Plant("Old", "Player_7", `500`)
	g.loads(Player{500, 1})

	o.Key = func(key string) (string, bool) { return key, false }
	g = importing(t, importers.Plain(o))
	g.Plant("Old", "7", `500`)
	g.loads(template)
}

func TestSuphiDecodesWithTheKeysMetadata(t *testing.T) {
	g := importing(t, importers.Suphi(inOld, func(value, metadata []byte) ([]byte, error) {
		if string(metadata) != `{"Compress":1}` {
			return nil, errors.New("not compressed")
		}
		return fmt.Appendf(nil, `{"coins":%d}`, len(value)), nil
	}))
	old := g.plant(suphi, "Old", `"abc"`)
	g.refuses(keepblox.ErrForeign, "not compressed")
	_, err := g.Direct().Data.Put(t.Context(), services.Write{
		Key:        old,
		If:         g.version(old),
		Value:      []byte(`"abc"`),
		Attributes: []byte(`{"Compress":1}`),
	})
	if err != nil {
		t.Fatal(err)
	}
	g.loads(Player{5, 1})
}

func TestWrongOptionsFailTheFirstLoadAtOnce(t *testing.T) {
	named := func(key string) (string, bool) { return "user_" + key, true }
	for want, importer := range map[string]keepblox.Importer{
		"Options.Store":  importers.Lapis(options{Key: named}),
		"must name":      importers.DataStore2(options{}),
		"has no scopes":  importers.Lapis(options{Store: "Old", Scope: "v2"}),
		"uses no scope":  importers.DataStore2(options{Store: "Old", Scope: "v2"}),
		"not a user id":  importers.DataStore2Standard(options{Store: "Old", Key: named}),
		"second or more": importers.Lapis(options{LockAge: 600}),
	} {
		if load := importing(t, importer).refuses(keepblox.ErrInvalid, want); load.Took() > 5*time.Second {
			t.Errorf("%s: the load kept trying for %v", want, load.Took())
		}
	}
}

func TestAnOldStoreOnRobloxIsImportedFromItsScopeAndPastEmptyPages(t *testing.T) {
	cloud := opencloudtest.New(t, opencloudtest.Variants{EmptyPages: true, Exponents: true})
	roblox := cloud.Open()
	cloud.Plant("Old", "7", lapis.value(-1, 0))
	cloud.Plant("DATA/7", "2", bare(8, 0))
	_, err := cloud.Open(opencloud.Scope("v2")).Data.Put(t.Context(), services.Write{
		Key:   services.Key{Store: "Old", Name: "7"},
		Value: []byte(lapis.value(8, 0)),
	})
	err = errors.Join(err, roblox.Ordered.SetScore(t.Context(), services.Key{Store: "DATA/7", Name: "2"}, 2))
	if err != nil {
		t.Fatal(err)
	}
	planted := len(cloud.Requests())
	for _, importer := range []keepblox.Importer{
		importers.Lapis(options{Backend: roblox, Store: "Old", Scope: "v2"}),
		importers.DataStore2(options{Backend: roblox, Store: "DATA"}),
	} {
		if got, err := firstLoad(t.Context(), memory.New(), importer, "7"); err != nil || got != (Player{8, 1}) {
			t.Errorf("loaded %+v, %v", got, err)
		}
	}
	for _, r := range cloud.Requests()[planted:] {
		if r.Method != "GET" {
			t.Errorf("the old store got %+v", r)
		}
	}
}
