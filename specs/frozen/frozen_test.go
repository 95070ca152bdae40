package frozen

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/connect"
)

// thaw returns the URL of a copy of a fixture. So that today's date does not matter,
// the crash is put over a year back, and the history's 30 days start now.
func thaw(t *testing.T, fixture string) string {
	content := must(os.ReadFile(fixture))
	if filepath.Ext(fixture) == ".sql" {
		url := testservers.Database(t)
		check(testservers.SQL(url, string(content)))
		var schema int
		check(testservers.SQL(url, "SELECT max(version) FROM keepblox.migrations", &schema))
		history, keys := "history_versions", "keys"
		if schema < 4 {
			history, keys = "history", "records"
		}
		check(testservers.SQL(url, fmt.Sprintf(`UPDATE keepblox.%s SET replaced = now();
			UPDATE keepblox.%s SET written = '2020-01-01'; UPDATE keepblox.servers SET beaten = '2020-01-01'`,
			history, keys)))
		return url
	}
	path := filepath.Join(t.TempDir(), "game.db")
	check(os.WriteFile(path, content, 0o600))
	const schemaAt = 60 // where the file's header has it
	redate := `UPDATE history_versions SET replaced = %d;
		UPDATE bases SET written = %[2]d; UPDATE heads SET written = %[2]d; UPDATE pulses SET beaten = %[2]d`
	if binary.BigEndian.Uint32(content[schemaAt:]) < 4 {
		redate = `UPDATE history SET replaced = %d;
			UPDATE records SET written = %[2]d; UPDATE servers SET beaten = %[2]d`
	}
	onSQLite(path, fmt.Sprintf(redate, time.Now().UnixMicro(), time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()))
	return "sqlite:" + path
}

type thawed struct {
	*testing.T
	backend *services.Backend
}

func eachFixture(t *testing.T, run func(f thawed)) {
	t.Parallel()
	fixtures := must(filepath.Glob("testdata/*.sql*"))
	if len(fixtures) < 2 {
		t.Fatal("the fixtures are missing")
	}
	for _, fixture := range fixtures {
		t.Run(filepath.Base(fixture), func(t *testing.T) {
			backend := must(connect.Open(ctx, thaw(t, fixture), connect.MustExist()))
			defer func() { check(backend.Close()) }()
			run(thawed{t, backend})
		})
	}
}

func (f thawed) start() game {
	return newGame(f.backend, "later", func(err error) {
		if problem, _ := errors.AsType[*keepblox.Error](err); problem.Key != "foreign" && problem.Op != "rescue" {
			f.Error(err)
		}
	})
}

func same[V any](f thawed, what string, got, want V) {
	f.Helper()
	if !reflect.DeepEqual(got, want) {
		f.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func (f thawed) contains(what string, text []byte, part string) {
	f.Helper()
	if !strings.Contains(string(text), part) {
		f.Errorf("%s lacks %s: %s", what, part, text)
	}
}

func (f thawed) eventually(what string, done func() bool) {
	f.Helper()
	for giveUp := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			f.Fatal("waited in vain until", what)
		}
	}
}

// TestFixturesHoldEveryForm keeps the other tests from passing on a fixture that lacks what they are for.
func TestFixturesHoldEveryForm(t *testing.T) {
	eachFixture(t, func(f thawed) {
		for key, form := range map[string]string{
			"plain": `"schemaVersion":1`, "packed": `"zstd1"`, "buyer": `"archived"`, "mailed": `"wrapped"`,
			"payer": `"outbox"`, "traded-a": `"undo"`, "traded-b": `"undo"`, "undone-a": `"undo"`, "undone-b": `"undo"`,
		} {
			f.contains(key, must(f.backend.Data.Get(ctx, services.Key{Store: players, Name: key})).Value, form)
		}
		crashed := must(f.backend.Beats.Servers(ctx))
		if len(crashed) != 1 {
			f.Fatalf("the servers are %v", crashed)
		}
		for key, form := range map[string]string{"whole": `"d":`, "edits": `"p":`} {
			_, snapshot, err := f.backend.Beats.Look(ctx, crashed[0].Server, services.Key{Store: players, Name: key})
			check(err)
			f.contains("the snapshot of "+key, snapshot, form)
		}
	})
}

var interrupted = map[string]Player{
	"whole": {Coins: 11}, "edits": {Coins: 12, Items: items(101)}, "payer": {Coins: -9},
	"traded-a": {Coins: -4}, "traded-b": {Coins: 4}, "undone-a": {}, "undone-b": {},
}

func TestLoadsFinishWhatTheCrashInterrupted(t *testing.T) {
	eachFixture(t, func(f thawed) {
		f.backend.Traits.RescueEvery = 0
		g := f.start()
		for key, want := range interrupted {
			same(f, "a peek at "+key, must(g.Peek(ctx, key)), want)
			same(f, key, g.load(key).Data(), want)
		}
		payee := g.load("payee")
		f.eventually("the transfer arrives", func() bool { return payee.Data().Coins == 9 })
	})
}

func TestRescueFinishesWhatTheCrashInterrupted(t *testing.T) {
	eachFixture(t, func(f thawed) {
		g := f.start()
		f.eventually("the crashed server is gone", func() bool {
			servers := must(f.backend.Beats.Servers(ctx))
			return len(servers) == 1 && servers[0].Server == g.srv.ID()
		})
		for key, want := range interrupted {
			same(f, key, g.load(key).Data(), want)
		}
		same(f, "the payee's coins", g.load("payee").Data().Coins, 9)
	})
}

func TestRecordsLoadWholeAndRememberTheirIDs(t *testing.T) {
	eachFixture(t, func(f thawed) {
		g := f.start()
		same(f, "the board", must(g.Top(ctx, "rich", 10)), []keepblox.Score{{Key: "plain", Value: 40}})
		plain := g.load("plain")
		same(f, "plain", plain.Data(), Player{
			Coins: 40, Big: math.MaxUint64, Items: []string{"nul\x00 😀"}, Icon: []byte{0, 255},
		})
		same(f, "its load count", plain.Info().LoadCount, 3)
		same(f, "its users", plain.UserIDs(), []int64{77})
		same(f, "its metadata", plain.Metadata(), keepblox.Fields{"Region": "eu"})
		same(f, "packed", g.load("packed").Data(), Player{Items: items(500)})

		old := g.load("profilestore")
		same(f, "ProfileStore's coins, migrated, and its mail", old.Data().Coins, 302)
		check(old.Release(ctx))
		key := services.Key{Store: players, Name: old.Key()}
		f.contains("its record", must(f.backend.Data.Get(ctx, key)).Value, `"Pet":"cat"`)

		buyer := g.load("buyer")
		for i := range receipts {
			check(buyer.Purchase(ctx, fmt.Sprint("order-", i), earn(1000)))
		}
		check(errors.Join(
			g.Send(ctx, "mailed", gift{1000}, keepblox.WithID("letter")),
			g.load("mailed").Purchase(ctx, "order", earn(1000)),
			g.Edit(ctx, "edited", earn(1000), keepblox.WithID("edit")),
			g.banks.Update(ctx, "guild", earn(1000), keepblox.WithID("update")),
		))
		mailed, _ := g.Profile("mailed")
		same(f, "the buyer's coins", buyer.Data().Coins, receipts)
		same(f, "the mailed coins", mailed.Data().Coins, 111)
		same(f, "the edited coins", g.load("edited").Data().Coins, 6)
		same(f, "the guild's coins", must(g.banks.Read(ctx, "guild")).Coins, 9)
		_, err := g.Load(ctx, "foreign")
		same(f, "a foreign value is refused", errors.Is(err, keepblox.ErrForeign), true)
	})
}

func TestFormsThatCameWithSchema3(t *testing.T) {
	eachFixture(t, func(f thawed) {
		if fixture := filepath.Base(f.Name()); strings.HasPrefix(fixture, "v1.") || strings.HasPrefix(fixture, "v2.") {
			return
		}
		for key, form := range map[services.Key]string{
			{Store: players, Name: "mailed"}:           `"once":true,"v":1`,
			{Store: players, Name: "payer"}:            `"exchange"`,
			{Store: players, Name: "traded-a"}:         `"among"`,
			{Store: players, Name: "bouncing"}:         `"KeepBloxOutbox"`,
			{Store: "keepblox__stores", Name: "Banks"}: `"kind":"shared documents"`,
		} {
			f.contains(key.String(), must(f.backend.Data.Get(ctx, key)).Value, form)
		}
		g := f.start()
		g.load("bouncing")
		refunded := g.load("refunded")
		f.eventually("the transfer is back", func() bool { return refunded.Data().Coins == 7 })
		again := func(a, _ *Player) error { return earn(1000)(a) }
		check(keepblox.Trade(ctx, g.load("traded-b"), g.load("traded-a"), again, keepblox.WithID("traded")))
		same(f, "the coins after a repeated trade", must(g.Peek(ctx, "traded-b")).Coins, 4)

		operator := must(admin.New(f.backend, admin.Options{}))
		tooBig := jsontext.Value(`[{"op":"replace","path":"/Big","value":18446744073709551616}]`)
		_, err := operator.Edit(ctx, players, "plain", tooBig, admin.EditOptions{})
		same(f, "an edit past the recorded type is refused", errors.Is(err, admin.ErrRefused), true)
	})
}

// The profile "long" has a large icon, and gains an item with each of its saves.
const iconBytes, longEdits = 6000, 30

func TestFormsThatCameWithSchema4(t *testing.T) {
	eachFixture(t, func(f thawed) {
		if filepath.Base(f.Name()) < "v4" {
			return
		}
		for _, name := range []string{"long", "packed", "buyer"} {
			entry := must(f.backend.Data.Get(ctx, services.Key{Store: players, Name: name}))
			same(f, name+" is held as edits", entry.EditBytes > 0, true)
		}
		crashed := must(f.backend.Beats.Servers(ctx))[0].Server
		_, snapshot, err := f.backend.Beats.Look(ctx, crashed, services.Key{Store: players, Name: "edits"})
		check(err)
		f.contains("the snapshot", snapshot, `"b":"#`)

		want := Player{Coins: 2, Items: items(longEdits), Icon: make([]byte, iconBytes)}
		same(f, "long", f.start().load("long").Data(), want)
		operator := must(admin.New(f.backend, admin.Options{}))
		revisions := must(operator.History(ctx, players, "long", admin.Query{})).Items
		firstSession := must(operator.Version(ctx, players, "long", revisions[len(revisions)-1].Version))
		f.contains("its first session's last version", firstSession.Data, fmt.Sprint(`"item-`, longEdits-1, `"]`))
	})
}

func TestOperatorsReadTheHistoryTheQuarantineAndTheAuditLog(t *testing.T) {
	eachFixture(t, func(f thawed) {
		operator := must(admin.New(f.backend, admin.Options{}))
		same(f, "the quarantined keys", len(must(operator.Quarantine(ctx, players, admin.Query{})).Items), 1)
		events := must(operator.Audit(ctx, admin.AuditQuery{})).Items
		if len(events) != 1 || events[0].Operator != "sam" || events[0].Key != "edited" {
			f.Errorf("the audit log is %+v", events)
		}
		for _, revision := range must(operator.History(ctx, players, "plain", admin.Query{})).Items {
			data := must(operator.Version(ctx, players, "plain", revision.Version)).Data
			if strings.Contains(string(data), `"Coins":20`) {
				must(operator.Restore(ctx, players, "plain", revision.Version, admin.Force()))
				break
			}
		}
		same(f, "the coins of the first session, restored", f.start().load("plain").Data().Coins, 20)
	})
}

func TestUpgradeKeepsTheDeletedVersionsAndThePlaceOfTheBeats(t *testing.T) {
	t.Parallel()
	const ahead = "deleted SET version = 9000000000000000"
	sqlite, postgres := thaw(t, "testdata/v1.sqlite"), thaw(t, "testdata/v1.sql")
	onSQLite(strings.TrimPrefix(sqlite, "sqlite:"), "UPDATE "+ahead)
	check(testservers.SQL(postgres, "UPDATE keepblox."+ahead))
	redis := "redis=" + testservers.StartValkey(t).URL()
	for url, withRedis := range map[string]string{sqlite: sqlite + "?" + redis, postgres: postgres + "&" + redis} {
		if _, err := connect.Open(ctx, withRedis); !errors.Is(err, services.ErrRefused) {
			t.Errorf("with Redis, which lacks the crashed server's snapshots: %v", err)
		}
		backend := must(connect.Open(ctx, url))
		version := must(backend.Data.Put(ctx, services.Write{Key: services.Key{Store: players, Name: "new"}}))
		if version != "9000000000000001" {
			t.Errorf("a new key in %s has version %s", url, version)
		}
		check(backend.Close())
	}
}
