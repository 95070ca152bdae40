package nakama

import (
	"fmt"
	"testing"

	"github.com/keepblox-go/keepblox/bench/shapes"
)

// call is a kind of durable call. Each changes a number and one item of every profile that it touches.
type call string

const (
	save     call = "save"     // Profile.Mutate and then Profile.Save
	edit     call = "edit"     // Profile.Edit
	purchase call = "purchase" // Profile.Purchase, with a new receipt
	trade    call = "trade"    // Trade, within fixed pairs

	// archiving is a purchase by a player who has so many receipts that older ones move to the archive.
	archiving call = "archiving"
)

// BenchmarkCalls has every player make a durable call, over and over.
func BenchmarkCalls(b *testing.B) {
	structs := func(build func(int) *shapes.Mixed) func(int) shape[shapes.Mixed] {
		return func(size int) shape[shapes.Mixed] { return structShape(build, size) }
	}
	b.Run("lists", func(b *testing.B) { compareSizes(b, structs(shapes.NewLists)) })
	b.Run("mixed", func(b *testing.B) { compareSizes(b, structs(shapes.NewMixed)) })
	b.Run("maps", func(b *testing.B) { compareSizes(b, structs(shapes.NewMaps)) })
	b.Run("protobuf", func(b *testing.B) { compareSizes(b, protobufShape) })
}

func compareSizes[T any](b *testing.B, shapeOf func(size int) shape[T]) {
	for _, row := range []struct {
		size, players int
		calls         []call
	}{
		// Purchases go last, as their receipts stay in the record.
		{2000, 1000, []call{save, trade}},
		{30_000, 1000, []call{edit, trade, purchase, archiving}},
		{300_000, 200, []call{edit, purchase, archiving}},
	} {
		b.Run(fmt.Sprintf("%dKB", row.size/1000), func(b *testing.B) {
			stores := newContest(b, newSite(b, 0), shapeOf(row.size), row.players, wanted)
			for _, c := range row.calls {
				b.Run(string(c), func(b *testing.B) { stores.compare(b, c) })
			}
		})
	}
}

// BenchmarkSavers is Save on PostgreSQL where there are few calls to batch, and where each round trip is long.
func BenchmarkSavers(b *testing.B) {
	usesPostgres := func(side string) bool { return wanted(side) && (side == onPostgres || side == nakama) }
	run := func(b *testing.B, s site, counts ...int) {
		for _, savers := range counts {
			b.Run(fmt.Sprint(savers), func(b *testing.B) {
				newContest(b, s, structShape(shapes.NewLists, 2000), savers, usesPostgres).compare(b, save)
			})
		}
	}
	b.Run("near", func(b *testing.B) { run(b, newSite(b, 0), 1, 64) })
	b.Run("far", func(b *testing.B) { run(b, newSite(b, far), 1, 64, 1000) })
}

// contest holds the same players in each store. A store that takes no part is nil.
type contest[T any] struct {
	site             site
	players          int
	postgres, sqlite *game[T]
	nakama           *engine
	valkey           *valkeyStore
}

func newContest[T any](b *testing.B, at site, s shape[T], players int, takesPart func(side string) bool) *contest[T] {
	c := &contest[T]{site: at, players: players}
	if takesPart(onPostgres) {
		c.postgres = newGame(b, at.newDatabase(b), s, players)
	}
	if takesPart(onSQLite) {
		c.sqlite = newGame(b, sqliteURL(b), s, players)
	}
	if takesPart(nakama) {
		c.nakama = newEngine(b, at, players, s.inMemory(players, s.json))
		c.nakama.tune()
	}
	if takesPart(valkeyPeer) {
		c.valkey = newValkeyStore(b, players, s.inMemory(players, s.quickest))
		c.valkey.tune()
	}
	return c
}

// prepare makes the game ready for a kind of call, and returns that call.
func (g *game[T]) prepare(c call) func(caller int) {
	if c == archiving {
		together(len(g.profiles), g.fillReceipts)
		c = purchase
	}
	g.writes.whole.Store(0)
	return map[call]func(int){save: g.save, edit: g.edit, purchase: g.purchase, trade: g.trade}[c]
}

// peer is a store that writes whole profiles, whatever the call.
type peer interface {
	write(player int)
	trade(pair int)
}

func peerMethod(p peer, c call) func(caller int) {
	if c == trade {
		return p.trade
	}
	return p.write
}

func (c *contest[T]) compare(b *testing.B, kind call) {
	var sides []*side
	if c.postgres != nil {
		sides = append(sides, &side{name: onPostgres, call: c.postgres.prepare(kind), logged: c.site.logged})
	}
	if c.nakama != nil {
		sides = append(sides, &side{name: nakama, call: peerMethod(c.nakama, kind), logged: c.site.logged})
		report(b, float64(c.nakama.pool), "nakama-pool")
	}
	if c.sqlite != nil {
		sides = append(sides, &side{name: onSQLite, call: c.sqlite.prepare(kind)})
	}
	if c.valkey != nil {
		sides = append(sides, &side{name: valkeyPeer, call: peerMethod(c.valkey, kind)})
		report(b, float64(c.valkey.poolSize()), "valkey-pool")
	}

	callers := c.players
	if kind == trade {
		callers /= 2
	}
	compare(b, callers, sides)
	if c.postgres != nil {
		report(b, float64(c.postgres.writes.whole.Load()), "keepblox-whole-writes")
	}
}
