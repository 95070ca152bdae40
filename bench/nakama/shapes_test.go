package nakama

import (
	"encoding/json"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/keepblox-go/keepblox/bench/shapes"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
)

// shape is a kind of profile at one size, with what each store needs to know about its type.
type shape[T any] struct {
	size  int // in bytes of JSON
	build func() T
	// change changes a number and one item of a list.
	change func(d *T, step int)
	// text finds a string that a benchmark may replace.
	text func(d *T) *string
	// json is for Nakama, which takes nothing else. quickest is for Valkey, which takes any bytes.
	json, quickest func(d *T) []byte
}

func structShape(build func(size int) *shapes.Mixed, size int) shape[shapes.Mixed] {
	encode := func(d *shapes.Mixed) []byte { return must(json.Marshal(d)) }
	encoded := encode(build(size))
	return shape[shapes.Mixed]{
		size: size,
		build: func() (d shapes.Mixed) {
			check(json.Unmarshal(encoded, &d))
			return d
		},
		change:   (*shapes.Mixed).Buy,
		text:     func(d *shapes.Mixed) *string { return &d.Items[0].Kind },
		json:     encode,
		quickest: encode,
	}
}

// protobufShape has the content of [shapes.NewLists] in a generated message.
func protobufShape(size int) shape[*openpb.Player] {
	lists := shapes.NewLists(size)
	player := &openpb.Player{Coins: lists.Coins, Counters: lists.Counters}
	for _, item := range lists.Items {
		player.Bag = append(player.Bag, &openpb.Item{
			Id: item.ID, Name: item.Kind, Count: int32(item.Count), EnchantLevel: int32(item.Level),
		})
	}
	encoded := must(proto.Marshal(player))
	return shape[*openpb.Player]{
		size: len(must(protojson.Marshal(player))),
		build: func() *openpb.Player {
			d := new(openpb.Player)
			check(proto.Unmarshal(encoded, d))
			return d
		},
		change: func(d **openpb.Player, step int) {
			p := *d
			p.Coins++
			p.Bag[step*7919%len(p.Bag)].Count++
		},
		text:     func(d **openpb.Player) *string { return &(*d).Bag[0].Name },
		json:     func(d **openpb.Player) []byte { return must(protojson.Marshal(*d)) },
		quickest: func(d **openpb.Player) []byte { return must(proto.Marshal(*d)) },
	}
}

// inMemory returns what a game does without a library: it keeps its players' data, and for each call
// changes one player's and encodes it.
func (s shape[T]) inMemory(players int, encode func(d *T) []byte) (play func(player int) []byte) {
	data, steps := make([]T, players), make([]int, players)
	together(players, func(i int) { data[i] = s.build() })
	return func(i int) []byte {
		steps[i]++
		s.change(&data[i], steps[i])
		return encode(&data[i])
	}
}
