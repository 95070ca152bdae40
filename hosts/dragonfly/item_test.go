package dragonfly_test

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/df-mc/dragonfly/server"
	"github.com/df-mc/dragonfly/server/item"
	"github.com/df-mc/dragonfly/server/world"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/hosts/dragonfly"
	"github.com/keepblox-go/keepblox/hosts/dragonfly/internal/network"
	"github.com/keepblox-go/keepblox/services/connect"
)

var quiet = server.Config{Log: slog.New(slog.DiscardHandler), DisableResourceBuilding: true}

// samples makes a server first, since only that finishes Dragonfly's registry of blocks.
var samples = sync.OnceValue(func() []item.Stack {
	quiet.New()
	return network.Samples()
})

func openKeep(t testing.TB) *keepblox.Server {
	backend, err := connect.Open(t.Context(), sqliteURL(t))
	must(t, err)
	keep, err := keepblox.NewServer(backend, keepblox.ServerOptions{})
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(keep.Shutdown(context.Background()), backend.Close())) })
	return keep
}

// stored returns the stacks as they come back from a database.
func stored(t *testing.T, stacks []item.Stack) (back []item.Stack) {
	store, err := keepblox.NewStore(openKeep(t), "Items", keepblox.StoreOptions[dragonfly.Player]{})
	must(t, err)
	must(t, store.Edit(t.Context(), "ana", func(p *dragonfly.Player) error {
		for _, stack := range stacks {
			p.Give(stack)
		}
		return nil
	}, keepblox.Create()))
	p, err := store.Peek(t.Context(), "ana")
	must(t, err)
	for _, it := range p.Waiting {
		stack, err := it.Stack()
		if err != nil {
			t.Error(err)
		}
		back = append(back, stack)
	}
	return back
}

func TestEveryRegisteredItemAndEveryStateOfEveryBlockIsStoredWhole(t *testing.T) {
	stacks := samples()
	for _, b := range world.Blocks() {
		if kind, ok := b.(world.Item); ok && !item.NewStack(kind, 1).Empty() {
			stacks = append(stacks, item.NewStack(kind, 1))
		}
	}
	t.Logf("%d samples, and %d states of blocks", len(samples()), len(stacks)-len(samples()))
	for i, back := range stored(t, stacks) {
		if !network.Same(back, stacks[i]) {
			t.Errorf("%#v came back as %#v", stacks[i].Item(), back.Item())
		}
	}
}

// relic is an item that keeps whatever NBT it is given.
type relic struct{ data *map[string]any }

func (relic) EncodeItem() (string, int16)       { return "minecraft:trial_key", 7 }
func (r relic) EncodeNBT() map[string]any       { return *r.data }
func (relic) DecodeNBT(data map[string]any) any { return relic{&data} }

func TestEveryTypeOfNBTIsKept(t *testing.T) {
	samples()
	world.RegisterItem(relic{&map[string]any{}})
	data := map[string]any{
		"byte": uint8(255), "short": int16(-3), "int": int32(0), "long": int64(1<<63 - 1),
		"float": float32(0.1), "double": 1e-300, "string": "",
		"bytes": [3]byte{0, 1, 255}, "ints": [2]int32{-1, 1}, "longs": [1]int64{-1 << 63},
		"no bytes": [0]byte{}, "no members": map[string]any{}, "no items": []any{},
		"compounds": []any{map[string]any{"shorts": []any{int16(1), int16(2)}}, map[string]any{}},
		"lists":     []any{[]any{"a"}, []any{1.5}},
	}
	back := stored(t, []item.Stack{item.NewStack(relic{&data}, 1)})[0].Item().(relic).EncodeNBT()
	for name, want := range data {
		if !reflect.DeepEqual(back[name], want) {
			t.Errorf("%s came back as %#v, and was %#v", name, back[name], want)
		}
	}
}

func TestItemThatCannotBeMadeWholeSaysWhy(t *testing.T) {
	samples()
	type it = dragonfly.Item
	type tags = map[string]dragonfly.Tag
	const sword, book = "minecraft:iron_sword", "minecraft:written_book"
	mixed := []dragonfly.Tag{{Int: new(int32(1))}, {String: new("a")}}
	star := tags{"FireworksItem": {Compound: &tags{"FireworkType": mixed[1]}}}
	for cause, bad := range map[string]it{
		"no such item":           {Name: "minecraft:diamnod"},
		"no variant":             {Name: "minecraft:diamond", Meta: 3},
		"Damage of 250":          {Name: sword, Damage: 250},
		"no enchantment named":   {Name: sword, Enchantments: map[string]int{"sharp": 1}},
		"must be at least 1":     {Name: sword, Enchantments: map[string]int{"Sharpness": 0}},
		"cannot have the ench":   {Name: sword, Enchantments: map[string]int{"Infinity": 1}},
		`its value "charm"`:      {Name: sword, Values: map[string]dragonfly.Value{"charm": {Gob: []byte{1}}}},
		"title: a tag must have": {Name: book, NBT: tags{"title": {}}},
		"of one type":            {Name: book, NBT: tags{"pages": {List: &mixed}}},
		"does not fit":           {Name: "minecraft:firework_star", NBT: star},
	} {
		bad.Count = 1
		if _, err := bad.Stack(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v gave %v, want an error with %q", bad, err, cause)
		}
	}
}

func TestTakeRemovesAllOrNothingAndOnlyItsLike(t *testing.T) {
	named := diamonds(9).WithCustomName("Heirloom")
	p := dragonfly.Player{Inventory: map[int]dragonfly.Item{
		0: dragonfly.ItemOf(named), 1: dragonfly.ItemOf(diamonds(2)), 2: dragonfly.ItemOf(diamonds(5)),
	}}
	p.Give(diamonds(1))
	if err := p.Take(diamonds(9)); !errors.Is(err, dragonfly.ErrNotEnough) || p.Count(diamonds(1)) != 8 {
		t.Errorf("taking 9 of 8 gave %v, and left %d", err, p.Count(diamonds(1)))
	}
	must(t, p.Take(diamonds(4)))
	if p.Count(diamonds(1)) != 4 || p.Count(named) != 9 || len(p.Inventory) != 2 || len(p.Waiting) != 0 {
		t.Errorf("taking 4 of 8 left %+v and %+v", p.Inventory, p.Waiting)
	}
}
