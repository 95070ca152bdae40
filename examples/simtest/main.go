// Simtest finds a planted bug: a payment made of two edits loses gold in a crash.
package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

type player struct{ Gold int }

// pay is the game's code. keepblox.Trade would make it all or nothing.
func pay(ctx context.Context, players *keepblox.Store[player]) error {
	err := players.Edit(ctx, "ann", func(d *player) error { d.Gold -= 10; return nil }, keepblox.Create())
	if err != nil {
		return err
	}
	return players.Edit(ctx, "bob", func(d *player) error { d.Gold += 10; return nil }, keepblox.Create())
}

func main() {
	for seed := uint64(1); seed <= 100; seed++ {
		w := sim.New(sim.Options{Seed: seed, Model: sim.Roblox()})
		for _, name := range []string{"A", "B", "C"} {
			server := w.Start(name)
			server.Go(func(ctx context.Context) error {
				options := keepblox.StoreOptions[player]{Template: player{100}}
				players, err := keepblox.NewStore(server.KeepBlox(), "Players", options)
				if err != nil {
					return err
				}
				return pay(ctx, players)
			})
			w.After(time.Duration(w.Rand().Int64N(int64(20*time.Second))), server.Crash)
		}
		w.Run(time.Minute)
		var ann, bob player
		err := errors.Join(w.Stored("Players", "ann").Decode(&ann), w.Stored("Players", "bob").Decode(&bob), w.Close())
		if total := ann.Gold + bob.Gold; total != 200 || err != nil {
			fmt.Printf("seed %d: total gold is %d, not 200 (errors: %v)\n", seed, total, err)
			return
		}
	}
	fmt.Println("total gold held on every seed")
}
