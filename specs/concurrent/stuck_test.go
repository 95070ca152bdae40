package concurrent

import (
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services/memory"
)

// The simulator's specs have the details. This one lets the race detector see a session given up and its
// callback return, on real goroutines.
func TestStuckSessionIsGivenUpWhileItsCallbackGoesOn(t *testing.T) {
	type wallet struct{ Coins int }
	t.Parallel()
	backend := memory.New()
	defer backend.Close()
	var armed atomic.Bool
	entered, proceed, reports := make(chan struct{}), make(chan struct{}), make(chan error, 100)
	waitForTheShop := func(string, *wallet, error) {
		if armed.CompareAndSwap(true, false) {
			close(entered)
			<-proceed
		}
	}
	open := func(o keepblox.StoreOptions[wallet]) *keepblox.Store[wallet] {
		srv, err := keepblox.NewServer(backend, keepblox.ServerOptions{
			Logger: slog.New(slog.DiscardHandler), OnError: func(err error) { reports <- err },
		})
		if err != nil {
			t.Fatal(err)
		}
		store, err := keepblox.NewStore(srv, "Wallets", o)
		if err != nil {
			t.Fatal(err)
		}
		return store
	}
	stuck, err := open(keepblox.StoreOptions[wallet]{OnSaving: waitForTheShop}).Load(t.Context(), "ada")
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(stuck.Mutate(func(d *wallet) { d.Coins = 7 }), stuck.Save(t.Context())); err != nil {
		t.Fatal(err)
	}
	armed.Store(true)
	<-entered

	elsewhere, err := open(keepblox.StoreOptions[wallet]{}).Load(t.Context(), "ada")
	close(proceed)
	if err != nil {
		t.Fatal(err)
	}
	if report := <-reports; !strings.Contains(report.Error(), "stuck_test.go") {
		t.Errorf("the report lacks the callback's stack: %v", report)
	}
	if err := stuck.Release(t.Context()); !errors.Is(err, keepblox.ErrStuck) {
		t.Errorf("the stuck profile's release returned %v", err)
	}
	if got := [2]int{stuck.Data().Coins, elsewhere.Data().Coins}; got != [2]int{7, 7} {
		t.Errorf("the two profiles have %v coins", got)
	}
}
