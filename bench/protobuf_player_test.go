package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/examples/arena"
	"github.com/keepblox-go/keepblox/internal/testpb/opaquepb"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
	"github.com/keepblox-go/keepblox/services/connect"
)

// plainPlayer is the test messages' Player as an ordinary Go struct, with the same stored names.
type plainPlayer struct {
	Coins       int64            `json:"coins"`
	DisplayName string           `json:"displayName"`
	Level       int32            `json:"level"`
	Bag         []*plainItem     `json:"bag"`
	Equipped    *plainItem       `json:"equipped"`
	Counters    map[string]int64 `json:"counters"`
	LastSeen    time.Time        `json:"lastSeen"`
}

type plainItem struct {
	ID     string  `json:"id"`
	Name   string  `json:"name"`
	Count  int32   `json:"count"`
	Wear   float64 `json:"wear"`
	Rarity string  `json:"rarity"`
}

// newPlainPlayer is about size bytes as JSON: five sixths items, and the rest counters.
func newPlainPlayer(size int) *plainPlayer {
	const bytesPerItem = 109 // with its counter
	item := func(i int) *plainItem {
		return &plainItem{
			ID:     fmt.Sprintf("item-%06d", i),
			Name:   fmt.Sprintf("Iron sword %03d", i%1000),
			Count:  int32(1 + i%9),
			Wear:   float64(1+2*(i%4)) / 8,
			Rarity: []string{"RARITY_COMMON", "RARITY_RARE", "RARITY_MYTHIC"}[i%3],
		}
	}
	p := &plainPlayer{
		DisplayName: "Ada",
		Level:       57,
		Equipped:    item(0),
		Counters:    map[string]int64{},
		LastSeen:    time.Unix(1_700_000_000, 0).UTC(),
	}
	for i := range size / bytesPerItem {
		p.Bag = append(p.Bag, item(i))
		p.Counters[fmt.Sprintf("stat_%06d", i)] = int64(1000 + i)
	}
	return p
}

// asMessage gives a message the content of a plain player.
func asMessage[M proto.Message](plain *plainPlayer) M {
	var none M
	m := none.ProtoReflect().Type().New().Interface()
	check(protojson.Unmarshal(must(json.Marshal(plain)), m))
	return m.(M)
}

// Each of these plays one step: it earns a coin, and changes one item.

func playPlain(p *plainPlayer) {
	p.Coins++
	p.Bag[int(p.Coins)%len(p.Bag)].Count++
}

func playOpen(p *openpb.Player) {
	p.Coins++
	p.Bag[int(p.Coins)%len(p.Bag)].Count++
}

func playOpaque(p *opaquepb.Player) {
	p.SetCoins(p.GetCoins() + 1)
	item := p.GetBag()[int(p.GetCoins())%len(p.GetBag())]
	item.SetCount(item.GetCount() + 1)
}

// These variables turn the test binary into a game server with one protobuf player.
const (
	protobufBackendVariable = "KEEPBLOX_BENCH_PROTOBUF_BACKEND"
	protobufAPIVariable     = "KEEPBLOX_BENCH_PROTOBUF_API"
	protobufKeyVariable     = "KEEPBLOX_BENCH_PROTOBUF_KEY"
)

const killedPlayerBytes = 30_000

// playProtobufIfAsked does not return in a process that BenchmarkProtobufKill started.
func playProtobufIfAsked() {
	switch os.Getenv(protobufAPIVariable) {
	case "open":
		playUntilKilled(playOpen)
	case "opaque":
		playUntilKilled(playOpaque)
	}
}

// playUntilKilled prints the number of each step that it has played. If the benchmark dies first, that print ends it.
func playUntilKilled[M proto.Message](play func(M)) {
	backend := must(connect.Open(ctx, os.Getenv(protobufBackendVariable)))
	srv := must(keepblox.NewServer(backend, keepblox.ServerOptions{}))
	template := asMessage[M](newPlainPlayer(killedPlayerBytes))
	store := must(keepblox.NewStore(srv, "Players", keepblox.StoreOptions[M]{Template: template}))
	p := must(store.Load(ctx, os.Getenv(protobufKeyVariable)))
	frames := time.NewTicker(arena.Tick)
	for step := 1; ; step++ {
		<-frames.C
		check(p.Mutate(func(d *M) { play(*d) }))
		must(fmt.Println(step))
	}
}
