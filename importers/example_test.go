package importers_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"strings"

	_ "modernc.org/sqlite"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/importers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
)

// firstLoad starts a server with an importer, and loads one player.
func firstLoad(ctx context.Context, backend *services.Backend, importer keepblox.Importer, key string) (Player, error) {
	defer backend.Close()
	srv, err := keepblox.NewServer(backend, keepblox.ServerOptions{})
	if err != nil {
		return Player{}, err
	}
	players, err := keepblox.NewStore(srv, "Players", keepblox.StoreOptions[Player]{
		Template: Player{Level: 1},
		Import:   importer,
	})
	if err != nil {
		return Player{}, err
	}
	p, err := players.Load(ctx, key)
	if err != nil {
		return Player{}, err
	}
	return p.Data(), nil
}

func oldStore(store, key, value string) *services.Backend {
	backend := memory.New()
	write := services.Write{Key: services.Key{Store: store, Name: key}, Value: []byte(value)}
	if _, err := backend.Data.Put(context.Background(), write); err != nil {
		log.Fatal(err)
	}
	return backend
}

func ExampleLapis() {
	backend := oldStore("PlayerData", "user_42", `{"migrationVersion":0,"data":{"coins":70}}`)

	importer := importers.Lapis(importers.Options{Store: "PlayerData"})

	fmt.Println(firstLoad(context.Background(), backend, importer, "user_42"))
	// Output: {70 1} <nil>
}

// The game had three migrations in Lapis, and its Go store starts from the data that they produce.
func ExampleOptions_convertVersioned() {
	importer := importers.Lapis(importers.Options{
		Store: "PlayerData",
		ConvertVersioned: func(old []byte, version int) ([]byte, int, error) {
			if version != 3 {
				return nil, 0, fmt.Errorf("no conversion from Lapis version %d", version)
			}
			return old, 0, nil // Lapis's version 3 is this store's version 0
		},
	})

	backend := oldStore("PlayerData", "user_42", `{"migrationVersion":3,"data":{"coins":700}}`)
	fmt.Println(firstLoad(context.Background(), backend, importer, "user_42"))
	// Output: {700 1} <nil>
}

// A game that did not combine its keys has a bare number in each store.
func ExampleDataStore2Standard() {
	roblox := oldStore("coins", "42", `500`) // in a real game, from opencloud.Open

	importer := importers.DataStore2Standard(importers.Options{
		Backend: roblox,
		Store:   "coins",
		Key:     func(key string) (string, bool) { return strings.CutPrefix(key, "user_") },
		Convert: func(old []byte) ([]byte, error) { return fmt.Appendf(nil, `{"coins":%s}`, old), nil },
	})

	fmt.Println(firstLoad(context.Background(), memory.New(), importer, "user_42"))
	// Output: {500 1} <nil>
}

// An importer is any function. This one reads Nakama's storage table, and a
// table of the game's own differs only in the query.
func Example_sqlTable() {
	const userID = "8f0c1d52-6b0e-4c1e-9a57-3d2f7e6a1b90"
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	_, err = db.Exec(`CREATE TABLE storage (collection TEXT, key TEXT, user_id TEXT, value TEXT);
		INSERT INTO storage VALUES ('saves', 'main', '` + userID + `', '{"coins":250,"level":9}')`)
	if err != nil {
		log.Fatal(err)
	}

	fromNakama := func(ctx context.Context, r keepblox.ImportRequest) (keepblox.Imported, error) {
		const query = `SELECT value FROM storage WHERE collection = 'saves' AND key = 'main' AND user_id = $1`
		var value []byte
		err := db.QueryRowContext(ctx, query, r.Key).Scan(&value)
		if errors.Is(err, sql.ErrNoRows) {
			return keepblox.Imported{}, nil // a new player
		}
		return keepblox.Imported{Source: "Nakama", Data: value}, err // an error is tried again
	}

	fmt.Println(firstLoad(context.Background(), memory.New(), fromNakama, userID))
	fmt.Println(firstLoad(context.Background(), memory.New(), fromNakama, "00000000-0000-4000-8000-000000000001"))
	// Output:
	// {250 9} <nil>
	// {0 1} <nil>
}
