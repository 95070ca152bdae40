package nakama

import (
	"context"
	"crypto/rand"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gofrs/uuid/v5"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
)

// game is a KeepBlox server with its players' profiles open.
type game[T any] struct {
	shape    shape[T]
	profiles []*keepblox.Profile[T]
	steps    []int
	writes   *writeCounter
}

func newGame[T any](b *testing.B, url string, s shape[T], players int) *game[T] {
	backend := open(b, url)
	g := &game[T]{shape: s, steps: make([]int, players), writes: countWrites(backend)}
	_, store := newStore(backend, s.build())
	g.profiles = load(store, 0, players)
	together(players, g.stagger)
	return g
}

// stagger puts a player at its own point between two writes of the whole value. Such a write follows once
// the stored edits pass an eighth of the data or 2 KB, which takes hundreds of calls for a large profile.
// Players who all began with no edits would never pay for one in a short run. So each gets a different
// share of that limit, spread evenly, as on a server that has been running for long.
func (g *game[T]) stagger(i int) {
	g.edit(i)
	limit := max(2048, g.shape.size/8)
	filler := randomText(limit * i / len(g.profiles))
	var original string
	check(g.profiles[i].Edit(ctx, func(d *T) error {
		original = *g.shape.text(d)
		*g.shape.text(d) = filler
		return nil
	}))
	check(g.profiles[i].Edit(ctx, func(d *T) error {
		*g.shape.text(d) = original
		return nil
	}))
}

func randomText(length int) string {
	var text strings.Builder
	for text.Len() < length {
		text.WriteString(rand.Text())
	}
	return text.String()[:length]
}

func (g *game[T]) change(i int, d *T) {
	g.steps[i]++
	g.shape.change(d, g.steps[i])
}

func (g *game[T]) save(i int) {
	check(g.profiles[i].Mutate(func(d *T) { g.change(i, d) }))
	check(g.profiles[i].Save(ctx))
}

func (g *game[T]) edit(i int) {
	check(g.profiles[i].Edit(ctx, func(d *T) error {
		g.change(i, d)
		return nil
	}))
}

func (g *game[T]) purchase(i int) {
	receipt := must(uuid.NewV4()).String()
	check(g.profiles[i].Purchase(ctx, receipt, func(d *T) error {
		g.change(i, d)
		return nil
	}))
}

// fillReceipts puts a player at its own point between two moves of receipts to the archive. A record keeps
// 100 receipts, and moves the older ones once it has 28 more.
func (g *game[T]) fillReceipts(i int) {
	for range 100 + i%28 {
		g.purchase(i)
	}
}

func (g *game[T]) trade(pair int) {
	i, j := 2*pair, 2*pair+1
	check(keepblox.Trade(ctx, g.profiles[i], g.profiles[j], func(a, b *T) error {
		g.change(i, a)
		g.change(j, b)
		return nil
	}))
}

// writeCounter counts the writes of profiles that carry the whole value, to show that a run paid for them.
type writeCounter struct {
	services.DataStore
	whole atomic.Int64
}

func countWrites(backend *services.Backend) *writeCounter {
	c := &writeCounter{DataStore: backend.Data}
	backend.Data = c
	putAll := backend.PutAll
	if putAll == nil {
		return c
	}
	backend.PutAll = func(ctx context.Context, writes []services.Write) ([]services.Version, error) {
		for _, w := range writes {
			c.count(w)
		}
		return putAll(ctx, writes)
	}
	return c
}

func (c *writeCounter) Put(ctx context.Context, w services.Write) (services.Version, error) {
	c.count(w)
	return c.DataStore.Put(ctx, w)
}

func (c *writeCounter) count(w services.Write) {
	if w.Key.Store == "Players" && w.Edit == nil {
		c.whole.Add(1)
	}
}
