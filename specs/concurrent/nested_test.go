package concurrent

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services/memory"
)

// There are more goroutines here than the set of running callbacks has slots.
func TestNestedCallIsAlwaysRefusedAndNoOtherIs(t *testing.T) {
	type wallet struct{ Coins int }
	backend := memory.New()
	defer backend.Close()
	srv, err := keepblox.NewServer(backend, keepblox.ServerOptions{})
	if err != nil {
		t.Fatal(err)
	}
	store, err := keepblox.NewStore(srv, "Wallets", keepblox.StoreOptions[wallet]{})
	if err != nil {
		t.Fatal(err)
	}
	profiles := make([]*keepblox.Profile[wallet], 601)
	for i := range profiles {
		profiles[i], err = store.Load(t.Context(), fmt.Sprint(i))
		if err != nil {
			t.Fatal(err)
		}
	}
	idle, profiles := profiles[0], profiles[1:]
	earn := func(d *wallet) { d.Coins++ }
	var inside, done sync.WaitGroup
	inside.Add(len(profiles))
	for _, p := range profiles {
		done.Go(func() {
			err := p.View(func(*wallet) {
				inside.Done()
				inside.Wait()
				for _, err := range []error{idle.Mutate(earn), idle.View(func(*wallet) {})} {
					if !errors.Is(err, keepblox.ErrReentrant) {
						t.Errorf("a nested call returned %v", err)
					}
				}
				// A goroutine that a callback starts is not inside it.
				var child sync.WaitGroup
				child.Go(func() { _ = idle.Mutate(earn) })
				child.Wait()
			})
			if err := errors.Join(err, idle.Mutate(earn)); err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()
	if got, want := idle.Data().Coins, 2*len(profiles); got != want {
		t.Errorf("the idle profile has %d coins, want %d", got, want)
	}
}
