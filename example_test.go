package keepblox_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services/memory"
)

type Player struct {
	Coins int
	Items []string
}

type Gift struct {
	Coins int
}

type Guild struct {
	Bank int
}

var ctx = context.Background()

func must[V any](v V, err error) V {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// start returns a server on a back end in memory, and a function that closes both.
func start() (*keepblox.Server, func()) {
	backend := memory.New()
	return must(keepblox.NewServer(backend, keepblox.ServerOptions{})), func() { check(backend.Close()) }
}

func openPlayers(srv *keepblox.Server) *keepblox.Store[Player] {
	return must(keepblox.NewStore(srv, "Players", keepblox.StoreOptions[Player]{
		Template: Player{Coins: 100},
		OnMessage: func(d *Player, m keepblox.Message) error {
			var gift Gift
			if err := m.Decode(&gift); err != nil {
				return err // the message waits for a release that knows it
			}
			d.Coins += gift.Coins
			return nil
		},
	}))
}

// A session from join to leave. A real game opens services/sqlite or services/postgres.
func Example() {
	backend := memory.New()
	defer backend.Close()
	srv := must(keepblox.NewServer(backend, keepblox.ServerOptions{}))
	players := must(keepblox.NewStore(srv, "Players", keepblox.StoreOptions[Player]{Template: Player{Coins: 100}}))

	p := must(players.Load(ctx, "ada"))
	check(p.Mutate(func(d *Player) { d.Coins += 10 }))
	check(p.Release(ctx))

	fmt.Println(must(players.Peek(ctx, "ada")).Coins)
	// Output: 110
}

func ExampleStore_Load() {
	backend := memory.New()
	defer backend.Close()
	lobby := openPlayers(must(keepblox.NewServer(backend, keepblox.ServerOptions{Name: "lobby"})))
	arena := openPlayers(must(keepblox.NewServer(backend, keepblox.ServerOptions{Name: "arena"})))

	before := must(lobby.Load(ctx, "ada"))
	check(before.Mutate(func(d *Player) { d.Coins += 5 }))

	after := must(arena.Load(ctx, "ada")) // the lobby saves and hands over
	<-before.Done()
	fmt.Println(after.Data().Coins, errors.Is(before.Err(), keepblox.ErrHandedOver))
	// Output: 105 true
}

func ExampleReplace() {
	srv, stop := start()
	defer stop()
	players := openPlayers(srv)

	dropped := must(players.Load(ctx, "ada"))
	reconnected := must(players.Load(ctx, "ada", keepblox.Replace()))
	check(dropped.Release(ctx)) // the old connection's clean-up does nothing
	fmt.Println(errors.Is(dropped.Err(), keepblox.ErrReplaced), reconnected.Err())
	// Output: true <nil>
}

func ExampleReuse() {
	srv, stop := start()
	defer stop()
	players := openPlayers(srv)

	var requests sync.WaitGroup
	for range 3 {
		requests.Go(func() {
			p := must(players.Load(ctx, "ada", keepblox.Reuse()))
			check(p.Mutate(func(d *Player) { d.Coins++ }))
		})
	}
	requests.Wait()
	p, _ := players.Profile("ada")
	fmt.Println(p.Data().Coins, p.Info().LoadCount)
	// Output: 103 1
}

func ExampleServer_Shutdown() {
	srv, stop := start()
	defer stop()
	p := must(openPlayers(srv).Load(ctx, "ada"))

	disconnected := make(chan error)
	go func() {
		<-p.Done()
		disconnected <- p.Err()
	}()
	check(srv.Shutdown(ctx))
	fmt.Println(errors.Is(<-disconnected, keepblox.ErrShutdown))
	// Output: true
}

func ExampleStoreOptions_validate() {
	srv, stop := start()
	defer stop()
	players := must(keepblox.NewStore(srv, "Players", keepblox.StoreOptions[Player]{
		Validate: func(d *Player) error {
			if d.Coins < 0 {
				return errors.New("in debt")
			}
			return nil
		},
	}))
	p := must(players.Load(ctx, "ada"))

	err := p.Update(func(d *Player) error {
		d.Coins -= 5
		return nil
	})
	fmt.Println(errors.Is(err, keepblox.ErrSchema), p.Data().Coins)
	// Output: true 0
}

func ExampleImporter() {
	srv, stop := start()
	defer stop()
	oldSaves := map[string][]byte{"ada": []byte(`{"Coins": 7}`)}
	players := must(keepblox.NewStore(srv, "Players", keepblox.StoreOptions[Player]{
		Template: Player{Coins: 100},
		Import: func(_ context.Context, r keepblox.ImportRequest) (keepblox.Imported, error) {
			return keepblox.Imported{Source: "the old saves", Data: oldSaves[r.Key]}, nil
		},
	}))
	fmt.Println(must(players.Load(ctx, "ada")).Data().Coins, must(players.Load(ctx, "bo")).Data().Coins)
	// Output: 7 100
}

func ExampleProfile_Edit() {
	srv, stop := start()
	defer stop()
	p := must(openPlayers(srv).Load(ctx, "ada"))

	buyPotion := func(d *Player) error {
		if d.Coins < 3 {
			return errors.New("not enough coins")
		}
		d.Coins, d.Items = d.Coins-3, append(d.Items, "potion")
		return nil
	}
	for range 2 { // the client missed the answer, and asks again
		check(p.Edit(ctx, buyPotion, keepblox.WithID("ada/request-12")))
	}
	fmt.Println(p.Data())
	// Output: {97 [potion]}
}

func ExampleProfile_Update() {
	srv, stop := start()
	defer stop()
	p := must(openPlayers(srv).Load(ctx, "ada"))

	err := p.Update(func(d *Player) error {
		d.Items = append(d.Items, "sword")
		d.Coins -= 150
		if d.Coins < 0 {
			return errors.New("not enough coins")
		}
		return nil
	})
	fmt.Println(err, p.Data())
	// Output: not enough coins {100 []}
}

func ExampleStore_Send() {
	srv, stop := start()
	defer stop()
	players := openPlayers(srv)

	for range 2 {
		check(players.Send(ctx, "ada", Gift{Coins: 10}, keepblox.WithID("new-year-2027")))
	}
	fmt.Println(must(players.Load(ctx, "ada")).Data().Coins)
	// Output: 110
}

func ExampleStore_Edit() {
	srv, stop := start()
	defer stop()
	players := openPlayers(srv)

	refund := func(d *Player) error {
		d.Coins += 30
		return nil
	}
	check(players.Edit(ctx, "ada", refund, keepblox.Create(), keepblox.WithID("ticket-812")))
	fmt.Println(must(players.Peek(ctx, "ada")).Coins)
	// Output: 130
}

func ExampleProfile_Purchase() {
	srv, stop := start()
	defer stop()
	players := openPlayers(srv)

	// The shop's webhook delivers the receipt by mail, and the client presents it too.
	check(players.Send(ctx, "ada", Gift{Coins: 500}, keepblox.AsReceipt("order-77")))
	p := must(players.Load(ctx, "ada"))
	check(p.Purchase(ctx, "order-77", func(d *Player) error {
		d.Coins += 500
		return nil
	}))
	fmt.Println(p.Data().Coins)
	// Output: 600
}

func ExampleTrade() {
	srv, stop := start()
	defer stop()
	players := openPlayers(srv)
	seller, buyer := must(players.Load(ctx, "ada")), must(players.Load(ctx, "bo"))
	check(seller.Mutate(func(d *Player) { d.Items = []string{"owl"} }))

	check(keepblox.Trade(ctx, seller, buyer, func(seller, buyer *Player) error {
		if buyer.Coins < 60 || len(seller.Items) == 0 {
			return errors.New("the offer no longer stands")
		}
		buyer.Items, seller.Items = append(buyer.Items, seller.Items[0]), seller.Items[1:]
		buyer.Coins, seller.Coins = buyer.Coins-60, seller.Coins+60
		return nil
	}))
	fmt.Println(seller.Data(), buyer.Data())
	// Output: {160 []} {40 [owl]}
}

func ExampleProfile_Transfer() {
	srv, stop := start()
	defer stop()
	players := openPlayers(srv)
	p := must(players.Load(ctx, "ada"))

	check(p.Transfer(ctx, func(d *Player, out keepblox.Outbox) error {
		if d.Coins < 25 {
			return errors.New("not enough coins")
		}
		d.Coins -= 25
		out.Send(players, "bo", Gift{Coins: 25})
		return nil
	}))
	fmt.Println(p.Data().Coins, must(players.Load(ctx, "bo")).Data().Coins)
	// Output: 75 125
}

func ExampleShared() {
	srv, stop := start()
	defer stop()
	players := openPlayers(srv)
	p := must(players.Load(ctx, "ada"))

	guilds := must(keepblox.NewShared(srv, "Guilds", keepblox.SharedOptions[Guild]{
		OnMessage: func(g *Guild, m keepblox.Message) error {
			var deposit Gift
			err := m.Decode(&deposit)
			g.Bank += deposit.Coins
			return err
		},
	}))
	check(p.Transfer(ctx, func(d *Player, out keepblox.Outbox) error {
		d.Coins -= 40
		out.Send(guilds, "owls", Gift{Coins: 40})
		return nil
	}))
	check(guilds.Transfer(ctx, "owls", func(g *Guild, out keepblox.Outbox) error {
		g.Bank -= 15
		out.Send(players, "bo", Gift{Coins: 15})
		return nil
	}))
	fmt.Println(must(guilds.Read(ctx, "owls")).Bank, must(players.Load(ctx, "bo")).Data().Coins)
	// Output: 25 115
}

func ExampleLeaderboard() {
	srv, stop := start()
	defer stop()

	players := must(keepblox.NewStore(srv, "Players", keepblox.StoreOptions[Player]{
		Leaderboards: []keepblox.Leaderboard[Player]{{
			Name:  "richest",
			Score: func(d *Player, _ int64) (int64, bool) { return int64(d.Coins), d.Coins > 0 },
		}},
	}))
	for coins, key := range []string{"ada", "bo", "cy"} {
		p := must(players.Load(ctx, key))
		check(p.Mutate(func(d *Player) { d.Coins = 10 * coins }))
		check(p.Release(ctx))
	}
	fmt.Println(must(players.Top(ctx, "richest", 10)))
	fmt.Println(players.Score(ctx, "richest", "bo"))
	// Output:
	// [{cy 20} {bo 10}]
	// 10 true <nil>
}

func ExampleMigration() {
	options := keepblox.StoreOptions[Player]{
		Migrations: []keepblox.Migration{{
			Up:   func(d keepblox.Fields) error { d.Rename("Gold", "Coins"); return nil },
			Down: func(d keepblox.Fields) error { d.Rename("Coins", "Gold"); return nil },
		}},
		WriteVersion: new(0), // until the release before is gone for good
	}
	player := must(keepblox.Migrate(options, []byte(`{"Gold": 9007199254740993, "Items": ["owl"]}`), 0))
	fmt.Println(player.Coins, string(must(keepblox.MigrateDown(options, player, 0))))
	// Output: 9007199254740993 {"Gold":9007199254740993,"Items":["owl"]}
}

func ExampleMigration_mail() {
	ctx := context.Background()
	backend := memory.New()
	defer backend.Close()
	before := must(keepblox.NewServer(backend, keepblox.ServerOptions{}))
	check(must(keepblox.NewStore(before, "Players", keepblox.StoreOptions[Player]{})).Send(ctx, "ada", Gift{Coins: 5}))

	toCents := keepblox.Migration{
		Up: func(d keepblox.Fields) error {
			coins, _ := d.Int("Coins")
			d["Coins"] = 100 * coins
			return nil
		},
		Mail: func(m keepblox.Message) (any, error) {
			var gift Gift
			err := m.Decode(&gift)
			gift.Coins *= 100
			return gift, err
		},
	}
	after := must(keepblox.NewServer(backend, keepblox.ServerOptions{}))
	players := must(keepblox.NewStore(after, "Players", keepblox.StoreOptions[Player]{
		Migrations: []keepblox.Migration{toCents},
		OnMessage: func(d *Player, m keepblox.Message) error {
			var gift Gift
			err := m.Decode(&gift)
			d.Coins += gift.Coins
			return err
		},
	}))
	fmt.Println(must(players.Load(ctx, "ada")).Data().Coins)
	// Output: 500
}

func ExampleFields_Each() {
	type Item struct{ Kind string }
	type Hero struct{ Items []Item }

	options := keepblox.StoreOptions[Hero]{Migrations: []keepblox.Migration{{
		Up: func(d keepblox.Fields) error {
			return d.Each("Items", func(item keepblox.Fields) { item.Rename("Name", "Kind") })
		},
	}}}
	hero := must(keepblox.Migrate(options, []byte(`{"Items": [{"Name": "owl"}]}`), 0))
	fmt.Println(hero.Items[0].Kind)
	// Output: owl
}
