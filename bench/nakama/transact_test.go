package nakama

import (
	"fmt"
	"testing"

	"github.com/heroiclabs/nakama/v3/server"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
)

// BenchmarkTransact changes pairs of 30 KB players, of whom the first is on the caller's server. Nakama's MultiUpdate
// writes both objects from memory, wherever the second player is. Neither side keeps a ledger.
func BenchmarkTransact(b *testing.B) {
	s := structShape(shapes.NewLists, 30_000)
	for _, pairs := range []int{1, 200} {
		b.Run(fmt.Sprint(pairs), func(b *testing.B) {
			at := newSite(b, 0)
			peer := newEngine(b, at, 2*pairs, s.inMemory(2*pairs, s.json))
			peer.tune()
			for _, second := range []string{"here", "offline", "elsewhere"} {
				b.Run(second, func(b *testing.B) {
					compare(b, pairs, []*side{
						{name: onPostgres, call: newPairs(b, at.newDatabase(b), s, pairs, second)},
						{name: onSQLite, call: newPairs(b, sqliteURL(b), s, pairs, second)},
						{name: nakama, call: peer.multiUpdate},
					})
				})
			}
		})
	}
}

// newPairs puts each pair's second player where it is asked to, and returns the call.
func newPairs[T any](b *testing.B, url string, s shape[T], pairs int, second string) func(pair int) {
	_, players := newStore(open(b, url), s.build())
	load(players, 0, pairs)
	switch second {
	case "here":
		load(players, pairs, 2*pairs)
	case "elsewhere":
		_, others := newStore(open(b, url), s.build())
		load(others, pairs, 2*pairs)
	case "offline":
		for _, p := range load(players, pairs, 2*pairs) {
			check(p.Release(ctx))
		}
	}
	steps := make([]int, pairs)
	return func(pair int) {
		one, other := players.Party(key(pair)), players.Party(key(pairs+pair))
		steps[pair]++
		check(keepblox.Transact(ctx, []keepblox.AnyParty{one, other}, func() error {
			s.change(one.Data(), steps[pair])
			s.change(other.Data(), steps[pair])
			return nil
		}))
	}
}

func (e *engine) multiUpdate(pair int) {
	users := []int{2 * pair, 2*pair + 1}
	acks, _, err := server.MultiUpdate(ctx, e.log, e.db, e.metrics, nil, e.writesOf(users), nil, e.index, nil, false)
	check(err)
	e.noteVersions(users, acks)
}
