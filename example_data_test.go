package keepblox_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"sync"

	"github.com/keepblox-go/keepblox"
	pb "github.com/keepblox-go/keepblox/internal/testpb/openpb"
)

// A generated protobuf message can be a store's type.
func ExampleNewStore_protobuf() {
	srv, stop := start()
	defer stop()
	players, err := keepblox.NewStore(srv, "Players", keepblox.StoreOptions[pb.Player]{
		Template: pb.Player{Coins: 100},
	})
	check(err)

	p := must(players.Load(ctx, "ada"))
	err = p.Update(func(d *pb.Player) error {
		d.Bag = append(d.Bag, &pb.Item{Name: "sword", Rarity: pb.Rarity_RARITY_RARE})
		d.Counters["finds"]++
		return nil
	})
	check(err)
	check(p.Release(ctx))

	stored := must(players.Peek(ctx, "ada"))
	fmt.Println(stored.GetCoins(), stored.GetBag()[0].GetRarity(), stored.GetCounters())
	// Output: 100 RARITY_RARE map[finds:1]
}

// Wallet has private state, which it stores through its own marshalers.
type Wallet struct {
	mu    sync.Mutex
	coins map[string]int
}

func (w *Wallet) MarshalJSON() ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return json.Marshal(w.coins)
}

func (w *Wallet) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &w.coins) }

// Clone is quicker than the marshalers, and keeps what they leave out.
func (w *Wallet) Clone() *Wallet {
	w.mu.Lock()
	defer w.mu.Unlock()
	return &Wallet{coins: maps.Clone(w.coins)}
}

// A type with private state is copied by its Clone method, or else by its marshalers.
func ExampleNewStore_privateState() {
	type Trader struct{ Wallet *Wallet }
	srv, stop := start()
	defer stop()
	traders := must(keepblox.NewStore(srv, "Traders", keepblox.StoreOptions[Trader]{
		Template: Trader{&Wallet{coins: map[string]int{"gold": 5}}},
	}))

	p := must(traders.Load(ctx, "ada"))
	err := p.Update(func(d *Trader) error {
		d.Wallet.coins["gold"] -= 8
		return fmt.Errorf("%d gold short", -d.Wallet.coins["gold"])
	})
	fmt.Println(err, p.Data().Wallet.coins)
	// Output: 3 gold short map[gold:5]
}
