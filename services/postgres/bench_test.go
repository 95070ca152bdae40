package postgres_test

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
)

func benchServer(b *testing.B) *testservers.Postgres {
	return testservers.StartPostgres(b, "shared_buffers=512MB", "max_wal_size=4GB")
}

// inventory is JSON of about size bytes, which compresses as a profile does.
func inventory(size int) []byte {
	text := []byte("[")
	for len(text) < size {
		text = fmt.Appendf(text, `{"id":"item_%d","kind":"sword","count":%d,"level":%d},`,
			rand.IntN(1e5), rand.IntN(99), rand.IntN(50))
	}
	return append(text, "0]"...)
}

// savers makes b.N saves from n tasks.
func savers(b *testing.B, n int, save func(saver int) error) {
	must(b, fleettest.All(n, save))
	var done atomic.Int64
	b.ResetTimer()
	must(b, fleettest.All(n, func(i int) (err error) {
		for err == nil && done.Add(1) <= int64(b.N) {
			err = save(i)
		}
		return err
	}))
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "saves/s")
}

func BenchmarkSaves(b *testing.B) {
	server := benchServer(b)
	for _, c := range []struct {
		savers, size int
		added        time.Duration
	}{{1, 2000, 0}, {64, 2000, 0}, {64, 2000, 2 * time.Millisecond}, {1000, 2000, 0}, {1000, 30_000, 0}} {
		value, name := inventory(c.size), fmt.Sprintf("savers=%d/bytes=%d/added=%v", c.savers, c.size, c.added)
		connect := func(b *testing.B) *services.Backend {
			if c.added == 0 {
				return open(b, server.NewDatabase(b))
			}
			network := testservers.StartProxy(b, server.NewDatabase(b))
			network.Delay(c.added)
			return open(b, network.URL())
		}
		b.Run("Put/"+name, func(b *testing.B) {
			data, versions := connect(b).Data, make([]services.Version, c.savers)
			savers(b, c.savers, func(i int) (err error) {
				versions[i], err = data.Put(b.Context(), services.Write{
					Key:   services.Key{Store: "s", Name: fmt.Sprint(i)},
					If:    versions[i],
					Value: value,
				})
				return err
			})
		})
		b.Run("Save/"+name, func(b *testing.B) {
			profiles, name := fleettest.NewGame(b, connect(b)).Join(c.savers), string(value)
			savers(b, c.savers, func(i int) error {
				err := profiles[i].Mutate(func(d *fleettest.Player) { d.Name, d.Coins = name, d.Coins+1 })
				if err != nil {
					return err
				}
				return profiles[i].Save(b.Context())
			})
		})
	}
}

func BenchmarkJoinAndShutdown(b *testing.B) {
	server, name := benchServer(b), string(inventory(2000))
	for _, delay := range []time.Duration{0, 2 * time.Millisecond} {
		b.Run(fmt.Sprint("added=", delay), func(b *testing.B) {
			network := testservers.StartProxy(b, server.NewDatabase(b))
			network.Delay(delay)
			var joining, leaving time.Duration
			for b.Loop() {
				game, start := fleettest.NewGame(b, open(b, network.URL())), time.Now()
				profiles := game.Join(10_000)
				joining += time.Since(start)
				for _, p := range profiles {
					must(b, p.Mutate(func(d *fleettest.Player) { d.Name, d.Coins = name, d.Coins+1 }))
				}
				start = time.Now()
				must(b, game.Shutdown(b.Context()))
				leaving += time.Since(start)
			}
			b.ReportMetric(joining.Seconds()/float64(b.N), "s/join")
			b.ReportMetric(leaving.Seconds()/float64(b.N), "s/shutdown")
		})
	}
}

// BenchmarkTakeover closes all of an owner's connections at once, as its kernel would after kill -9.
func BenchmarkTakeover(b *testing.B) {
	url := benchServer(b).URL()
	heir, network := fleettest.NewGame(b, open(b, url)), testservers.StartProxy(b, url)
	for b.Loop() {
		b.StopTimer()
		owner := open(b, network.URL())
		fleettest.NewGame(b, owner).Join(1)
		network.Down()
		b.StartTimer()
		taken := heir.Join(1)[0]
		b.StopTimer()
		network.Up()
		must(b, taken.Release(b.Context()))
		must(b, owner.Close())
		b.StartTimer()
	}
}
