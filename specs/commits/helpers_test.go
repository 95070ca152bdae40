package commits

import (
	"context"
	"errors"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/sim"
)

type player struct{ Coins int64 }

type options = keepblox.StoreOptions[player]

const (
	players = "Players"
	ana     = "ana"
	// record is a free profile with 7 coins.
	record = `{"Data":{"Coins":7},"MetaData":{"SessionLoadCount":3},"GlobalUpdates":[0,[]]}`
)

func newWorld(t *testing.T, model sim.Model) *sim.World {
	return sim.Test(t, sim.Options{Seed: 1, Model: model})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func storeOn(s *sim.Server) *keepblox.Store[player] {
	return must(keepblox.NewStore(s.KeepBlox(), players, options{}))
}

func setCoins(t *testing.T, s *sim.Server, p *keepblox.Profile[player], coins int64) {
	t.Helper()
	check(t, s.Do(func(context.Context) error { return p.Mutate(func(d *player) { d.Coins = coins }) }))
}

// asOperator runs fn with an admin client on a server of its own.
func asOperator(w *sim.World, name string, fn func(context.Context, *admin.Client) error) error {
	s := w.Start(name)
	o := s.Options()
	return s.Do(func(ctx context.Context) error {
		c := must(
			admin.New(s.Backend(), admin.Options{Runtime: o.Runtime, ActorSystem: o.ActorSystem, Logger: o.Logger}),
		)
		return errors.Join(fn(ctx, c), c.Close(ctx))
	})
}
