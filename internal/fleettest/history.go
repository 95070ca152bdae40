package fleettest

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
)

// Storage reaches behind a back end's interfaces, into its tables.
type Storage struct {
	// HistoryBytes measures all that the history holds.
	HistoryBytes func() int
	// PassHour makes every current version an hour older.
	PassHour func()
}

type hoarder struct {
	Coins int
	Hoard string
}

const hoardBytes = 100_000

func newHoard() string {
	random := make([]byte, hoardBytes*3/4)
	_, _ = rand.Read(random) // it never fails
	return base64.StdEncoding.EncodeToString(random)
}

// HistoryIsSmall plays one large player, whose data does not compress, on an empty back end, and
// checks how many copies of that data the history holds.
func HistoryIsSmall(t *testing.T, backend *services.Backend, storage Storage) {
	ctx, key := t.Context(), services.Key{Store: "Players", Name: "hoarder"}
	holdsOneCopy := func(after string) {
		t.Helper()
		size := storage.HistoryBytes()
		if size < hoardBytes || size > hoardBytes*3/2 {
			t.Errorf("after %s the history has %d bytes; want little more than %d", after, size, hoardBytes)
		}
	}
	server, err := keepblox.NewServer(backend, keepblox.ServerOptions{})
	Must(t, err)
	defer func() { Must(t, server.Shutdown(context.WithoutCancel(ctx))) }()
	players, err := keepblox.NewStore(server, key.Store, keepblox.StoreOptions[hoarder]{
		Template: hoarder{Hoard: newHoard()},
	})
	Must(t, err)
	load := func() {
		profile, err := players.Load(ctx, key.Name)
		Must(t, err)
		Must(t, profile.Release(ctx))
	}

	// The record keeps each receipt, which must not be copied with every version either.
	buyer, err := players.Load(ctx, key.Name)
	Must(t, err)
	for range 80 {
		Must(t, buyer.Purchase(ctx, rand.Text()+rand.Text(), func(*hoarder) error { return nil }))
	}
	Must(t, buyer.Release(ctx))
	Must(t, backend.History.Purge(ctx, key)) // in case an hour has ended
	for range 20 {
		load()
	}
	holdsOneCopy("loads")

	const hours = 20
	for range hours {
		storage.PassHour()
		load()
	}
	holdsOneCopy("idle hours")

	for range 40 {
		Must(t, players.Edit(ctx, key.Name, func(d *hoarder) error {
			d.Coins, d.Hoard = d.Coins+1, newHoard()
			return nil
		}))
		load()
	}
	// The 12 recent versions have 7 different values. An hour that ends meanwhile adds one more.
	if size := storage.HistoryBytes(); size > 10*hoardBytes {
		t.Errorf("after loads and edits the history has %d bytes", size)
	}
	revisions, err := backend.History.Revisions(ctx, key, "", 1000)
	Must(t, err)
	if len(revisions) < hours+12 {
		t.Errorf("the history lists %d versions, so the flood has pushed out hourly ones", len(revisions))
	}

	Must(t, backend.History.Purge(ctx, key))
	if size := storage.HistoryBytes(); size > 0 {
		t.Errorf("after a purge the history has %d bytes", size)
	}
}
