// Package arena is a small game server: a tick loop in which every player earns
// a coin a second. The demo and the benchmarks run it as real processes.
package arena

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
)

// Tick is the length of one frame.
const Tick = 20 * time.Millisecond

// Player is what the game stores.
type Player struct {
	Ticks   int64
	Coins   int64
	Items   []string
	Journal []string `json:",omitempty"`
}

// Gift is the game's one kind of mail.
type Gift struct{ Coins int64 }

// Game is one server's world.
type Game struct {
	Server  *keepblox.Server
	Players *keepblox.Store[Player]
}

// New starts a game server. changed, which may be nil, hears of mail and of operators' edits.
func New(backend *services.Backend, name string, changed func(key string)) (*Game, error) {
	srv, err := keepblox.NewServer(backend, keepblox.ServerOptions{Name: name})
	if err != nil {
		return nil, err
	}
	players, err := keepblox.NewStore(srv, "Players", keepblox.StoreOptions[Player]{
		Template:  Player{Coins: 100, Items: []string{"sword"}},
		OnChanged: changed,
		Validate: func(d *Player) error {
			if d.Coins < 0 {
				return errors.New("coins cannot be negative")
			}
			return nil
		},
		OnMessage: func(d *Player, m keepblox.Message) error {
			var gift Gift
			err := m.Decode(&gift)
			d.Coins += gift.Coins
			return err
		},
	})
	return &Game{srv, players}, err
}

// Run plays a frame for every open profile each Tick, until ctx ends. played
// gets each player's count of frames.
func (g *Game) Run(ctx context.Context, played func(key string, ticks int64)) {
	frames := time.NewTicker(Tick)
	defer frames.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-frames.C:
		}
		for key, p := range g.Players.Profiles() {
			var ticks int64
			// A player who has just left, or is in a trade, sits this frame out.
			if p.Mutate(func(d *Player) { ticks = d.step() }) == nil {
				played(key, ticks)
			}
		}
	}
}

func (d *Player) step() int64 {
	d.Ticks++
	if d.Ticks%int64(time.Second/Tick) == 0 {
		d.Coins++
	}
	return d.Ticks
}

// Give trades an item from one player on this server to another.
func (g *Game) Give(ctx context.Context, from, to, item string) error {
	giver, _ := g.Players.Profile(from)
	taker, _ := g.Players.Profile(to)
	return keepblox.Trade(ctx, giver, taker, func(giver, taker *Player) error {
		i := slices.Index(giver.Items, item)
		if i < 0 {
			return errors.New(from + " has no " + item)
		}
		giver.Items, taker.Items = slices.Delete(giver.Items, i, i+1), append(taker.Items, item)
		return nil
	})
}
