package opencloud_test

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/internal/sharedfiles"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/opencloud/opencloudtest"
	"github.com/keepblox-go/keepblox/services/postgres"
	"github.com/keepblox-go/keepblox/services/sqlite"
)

func operator(t *testing.T, backend *services.Backend) *admin.Client {
	t.Helper()
	client, err := admin.New(backend, admin.Options{Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	return client
}

// movesUnchanged exports records that the real ProfileStore wrote, and imports them into a database.
func movesUnchanged(t *testing.T, database *services.Backend) {
	t.Cleanup(func() { must(t, database.Close()) })
	folder := sharedfiles.Path(t, "roblox/profilestore-records")
	files, err := os.ReadDir(folder)
	must(t, err)
	records := map[string]string{
		"odd": `{"Data":{"big":9007199254740992,"tiny":5e-324,"text":"<é\u0000🎮>","none":[],` +
			`"blob":{"m":null,"t":"buffer","base64":"aGk="}},` +
			`"MetaData":{"SessionLoadCount":2,"Later":1},"GlobalUpdates":[0,[]],` +
			`"UserIds":[7654321098],"RobloxMetaData":{"a":1}}`,
	}
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".json") {
			text, err := os.ReadFile(filepath.Join(folder, file.Name()))
			must(t, err)
			records[file.Name()] = string(text)
		}
	}
	if len(records) == 1 {
		t.Fatalf("%s holds no records", folder)
	}
	cloud := opencloudtest.New(t, variants{EmptyPages: true, Exponents: true})
	for name, value := range records {
		cloud.Plant(key.Store, name, value)
	}
	var file bytes.Buffer
	exported, err := operator(t, cloud.Open(unlimited)).Export(t.Context(), key.Store, &file, admin.ExportOptions{})
	must(t, err)
	imported, err := operator(t, database).Import(t.Context(), key.Store,
		bytes.NewReader(file.Bytes()), admin.ImportOptions{})
	if err != nil || len(records) < 2 || exported.Done != len(records) || imported.Done != len(records) {
		t.Fatalf("of %d records: exported %+v, imported %+v, %v", len(records), exported, imported, err)
	}
	for name, value := range records {
		entry, err := database.Data.Get(t.Context(), services.Key{Store: key.Store, Name: name})
		var got, want any
		must(t, errors.Join(err, json.Unmarshal(entry.Value, &got), json.Unmarshal([]byte(value), &want)))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s became %s; it was %s", name, entry.Value, value)
		}
	}
}

func TestAnExportImportsIntoSQLiteUnchanged(t *testing.T) {
	database, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "game.db"))
	must(t, err)
	movesUnchanged(t, database)
}

func TestAnExportImportsIntoPostgreSQLUnchanged(t *testing.T) {
	database, err := postgres.Open(t.Context(), testservers.Database(t))
	must(t, err)
	movesUnchanged(t, database)
}

func TestAnOperatorRestoresAnEarlierHour(t *testing.T) {
	beside(t, variants{EtagsApart: true}, func(t *testing.T, g *game) {
		g.plant(free)
		time.Sleep(time.Hour)
		must(t, g.players.Edit(t.Context(), key.Name, func(d *player) error {
			*d = player{}
			return nil
		}))
		client := operator(t, g.backend)
		history, err := client.History(t.Context(), key.Store, key.Name, admin.Query{})
		if err != nil || len(history.Items) != 2 {
			t.Fatalf("the history is %+v, %v", history, err)
		}
		_, err = client.Restore(t.Context(), key.Store, key.Name, history.Items[1].Version)
		must(t, err)
		if r := g.record(); r.Data.Coins != 5 || r.Meta.Count <= 4 || r.Meta.Holder != nil {
			t.Errorf("stored %s", g.Stored(key.Store, key.Name).Value)
		}
		g.keptItsTags()
	})
}

func TestAnOperatorErasesAPlayerAndIsToldWhatRemains(t *testing.T) {
	beside(t, variants{}, func(t *testing.T, g *game) {
		g.plant(free)
		erased, err := operator(t, g.backend).Erase(t.Context(), key.Store, key.Name)
		must(t, err)
		_, err = g.players.Peek(t.Context(), key.Name)
		fails(t, err, keepblox.ErrNotFound)
		if len(erased.Remains) == 0 {
			t.Error("the erase does not say that Roblox keeps the history")
		}
	})
}
