package sim_test

import (
	"context"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

type player struct {
	Coins int64
	Items []string
}

// shop is a game on one server.
type shop struct {
	*sim.Server
	players *keepblox.Store[player]
}

func openShop(server *sim.Server) shop {
	players, err := keepblox.NewStore(server.KeepBlox(), "Players", keepblox.StoreOptions[player]{
		Template: player{Coins: 100},
	})
	if err != nil {
		panic(err)
	}
	return shop{server, players}
}

func (s shop) buyOwl(ctx context.Context) error {
	p, err := s.players.Load(ctx, "ada", keepblox.Reuse())
	if err != nil {
		return err
	}
	return p.Edit(ctx, func(d *player) error {
		d.Coins, d.Items = d.Coins-30, append(d.Items, "owl-1")
		return nil
	}, keepblox.WithID("request-1"))
}

// The server dies as the purchase is stored, and the client asks again.
func ExampleServer_Call() {
	w := sim.New(sim.Options{Seed: 1})
	server := openShop(w.Start("A"))
	w.Inject(sim.Fault{Op: sim.Put, Skip: 1, Times: 1, Effect: sim.CrashAfter})

	client := w.Go(func(context.Context) error {
		for server.Call(5*time.Second, server.buyOwl) != nil {
			w.Sleep(time.Second)
			server = openShop(server.Restart())
		}
		return nil
	})
	fmt.Println(client.Wait(), client.Took() > time.Second)

	var d player
	fmt.Println(w.Stored("Players", "ada").Decode(&d), d)

	ledger := sim.NewEconomy(w)
	ledger.Adjust("coins", 100) // a new player
	ledger.Adjust("coins", -30) // the shop said yes
	ledger.Mint("owl-1")
	ledger.Audit(sim.Holding{Store: "Players", Key: "ada", Items: d.Items, Amounts: map[string]int64{"coins": d.Coins}})
	fmt.Println(w.Close())
	// Output:
	// <nil> true
	// <nil> {70 [owl-1]}
	// <nil>
}
