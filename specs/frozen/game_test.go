package frozen

import (
	"context"
	"log/slog"
	"strconv"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
)

var ctx = context.Background()

const (
	players  = "Players"
	receipts = 220 // more than a record keeps
)

type Player struct {
	Coins int64
	Big   uint64
	Items []string
	Icon  []byte
}

type gift struct{ Coins int64 }

func earn(coins int64) func(d *Player) error {
	return func(d *Player) error {
		d.Coins += coins
		return nil
	}
}

// receive takes a gift or a bare number, which is stored in another form.
func receive(d *Player, m keepblox.Message) error {
	var g gift
	err := m.Decode(&g)
	if err != nil {
		err = m.Decode(&g.Coins)
	}
	d.Coins += g.Coins
	return err
}

func items(n int) (list []string) {
	for i := range n {
		list = append(list, "item-"+strconv.Itoa(i))
	}
	return list
}

// must and check panic, as they also run outside a test.
func must[V any](v V, err error) V {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type game struct {
	*keepblox.Store[Player]
	srv   *keepblox.Server
	banks *keepblox.Shared[Player]
}

func newGame(backend *services.Backend, name string, onError func(error)) game {
	srv := must(keepblox.NewServer(backend, keepblox.ServerOptions{
		Name: name, Logger: slog.New(slog.DiscardHandler), OnError: onError,
	}))
	return game{
		srv:   srv,
		banks: must(keepblox.NewShared(srv, "Banks", keepblox.SharedOptions[Player]{OnMessage: receive})),
		Store: must(keepblox.NewStore(srv, players, keepblox.StoreOptions[Player]{
			CompressAbove: 2000,
			OnMessage:     receive,
			Migrations: []keepblox.Migration{{Up: func(d keepblox.Fields) error {
				coins, _ := d.Int("Coins")
				d["Coins"] = coins * 100
				return nil
			}}},
			Leaderboards: []keepblox.Leaderboard[Player]{{
				Name: "rich", Score: func(d *Player, _ int64) (int64, bool) { return d.Coins, d.Big > 0 },
			}},
		})),
	}
}

func (g game) load(key string) *keepblox.Profile[Player] { return must(g.Load(ctx, key)) }
