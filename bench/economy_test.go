package bench

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
	"github.com/keepblox-go/keepblox/services"
)

type gift struct{ Coins int64 }

type player = shapes.Mixed

func earn(d *player) error {
	d.Coins++
	return nil
}

func receive(d *player, m keepblox.Message) error {
	var g gift
	err := m.Decode(&g)
	d.Coins += g.Coins
	return err
}

func economy(b *testing.B, url string) (*keepblox.Server, *keepblox.Store[player]) {
	options := mixed(2000)
	options.OnMessage = receive
	return newStore(b, url, options)
}

// rateAndLatency reports the time of a call with one caller, and the rate with 100.
func rateAndLatency(b *testing.B, call func(caller int)) {
	_, waits := hammer(1, time.Second, call)
	rate, _ := hammer(100, 2*time.Second, call)
	reportTimes(b, waits, "alone")
	report(b, rate, "calls/s")
}

func BenchmarkEconomy(b *testing.B) {
	onEachBackend(b, func(b *testing.B, url string) {
		srv, store := economy(b, url)
		online := loadAll(store, 200)
		banks := must(keepblox.NewShared(srv, "Banks", keepblox.SharedOptions[player]{
			Template: *shapes.NewMixed(2000),
		}))
		var serial atomic.Int64
		calls := []struct {
			name string
			call func(i int) error
		}{
			{"send-online", func(i int) error { return store.Send(ctx, key(i), gift{1}) }},
			{"send-offline", func(int) error {
				return store.Send(ctx, fmt.Sprint("away_", serial.Add(1)%5000), gift{1})
			}},
			{"edit-offline", func(i int) error {
				return store.Edit(ctx, fmt.Sprint("edited_", i), earn, keepblox.Create())
			}},
			{"purchase", func(i int) error {
				return online[i].Purchase(ctx, fmt.Sprint("order-", serial.Add(1)), earn)
			}},
			{"trade", func(i int) error {
				return keepblox.Trade(ctx, online[i], online[100+i], func(a, b *player) error {
					a.Coins--
					return earn(b)
				})
			}},
			{"transfer", func(i int) error {
				return online[i].Transfer(ctx, func(d *player, out keepblox.Outbox) error {
					d.Coins--
					out.Send(store, key(100+i), gift{1})
					return nil
				})
			}},
			{"shared-one-document", func(int) error { return banks.Update(ctx, "guild", earn) }},
		}
		for _, c := range calls {
			b.Run(c.name, func(b *testing.B) { rateAndLatency(b, func(i int) { check(c.call(i)) }) })
		}
	})
}

func BenchmarkFullMailQueue(b *testing.B) {
	_, store := economy(b, sqliteURL(b))
	var sends times
	for range 1000 {
		sends = append(sends, timed(func() { check(store.Send(ctx, "ada", gift{1})) }))
	}
	reportTimes(b, sends[900:], "last-sends")
	reportMillis(b, timed(func() {
		if err := store.Send(ctx, "ada", gift{1}); !errors.Is(err, keepblox.ErrFull) {
			b.Fatal(err)
		}
	}), "refusal")
	reportMillis(b, timed(func() { must(store.Load(ctx, "ada")) }), "load-and-handle")
}

func BenchmarkManyPastReceipts(b *testing.B) {
	_, store := economy(b, sqliteURL(b))
	p := must(store.Load(ctx, "ada"))
	var fresh, repeats times
	for i := range 11_000 {
		fresh = append(fresh, timed(func() { check(p.Purchase(ctx, fmt.Sprint("order-", i), earn)) }))
	}
	for i := range 1000 {
		repeats = append(repeats, timed(func() { check(p.Purchase(ctx, fmt.Sprint("order-", i), earn)) }))
	}
	reportTimes(b, fresh[10_000:], "new")
	reportTimes(b, repeats, "repeat")
}

func BenchmarkLeaderboardOfAMillion(b *testing.B) {
	url := sqliteURL(b)
	options := mixed(2000)
	options.Leaderboards = []keepblox.Leaderboard[player]{{
		Name:  "rich",
		Score: func(d *player, _ int64) (int64, bool) { return d.Coins, true },
	}}
	_, store := newStore(b, url, options)
	ordered := open(b, url).Ordered
	fill := timed(func() {
		together(1000, func(task int) {
			for i := task; i < 1_000_000; i += 1000 {
				check(ordered.SetScore(ctx, services.Key{Store: "Players__rich", Name: key(i)}, int64(i*7919%100_003)))
			}
		})
	})
	report(b, 1e6/fill.Seconds(), "scores/s")
	var tops, pages, releases times
	query := keepblox.RankQuery{Limit: 100}
	for i := range 1000 {
		tops = append(tops, timed(func() { must(store.Top(ctx, "rich", 100)) }))
		pages = append(pages, timed(func() {
			scores, next, err := store.Rank(ctx, "rich", query)
			query.After = next
			if err != nil || len(scores) != 100 {
				b.Fatal(len(scores), err)
			}
		}))
		p := must(store.Load(ctx, key(i)))
		check(p.Update(earn))
		releases = append(releases, timed(func() { check(p.Release(ctx)) }))
	}
	reportTimes(b, tops, "top-100")
	reportTimes(b, pages, "next-page")
	reportTimes(b, releases, "release")
}
