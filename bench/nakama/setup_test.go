package nakama

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services/postgres"
)

var ctx = context.Background()

// must panics, as it also runs away from the benchmark's goroutine.
func must[V any](v V, err error) V {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// site is a PostgreSQL server and its distance from the game.
type site struct {
	server    *testservers.Postgres
	roundTrip time.Duration
}

func nearAndFar(b *testing.B, run func(b *testing.B, s site)) {
	for _, roundTrip := range []time.Duration{0, 2 * time.Millisecond} {
		b.Run(fmt.Sprintf("rtt+%dms", roundTrip.Milliseconds()), func(b *testing.B) {
			postgres := testservers.StartPostgres(b, "shared_buffers=512MB", "max_wal_size=4GB", "max_connections=300")
			run(b, site{postgres, roundTrip})
		})
	}
}

func (s site) reach(b *testing.B, url string) string {
	if s.roundTrip == 0 {
		return url
	}
	proxy := testservers.StartProxy(b, url)
	proxy.Delay(s.roundTrip)
	return proxy.URL()
}

type (
	store   = keepblox.Store[shapes.Mixed]
	profile = keepblox.Profile[shapes.Mixed]
)

func newStore(b *testing.B, url string, size int) (*keepblox.Server, *store) {
	backend := must(postgres.Open(ctx, url))
	b.Cleanup(func() { check(backend.Close()) })
	srv := must(keepblox.NewServer(backend, keepblox.ServerOptions{}))
	return srv, must(keepblox.NewStore(srv, "Players", keepblox.StoreOptions[shapes.Mixed]{
		Template: *shapes.NewMixed(size),
	}))
}

func key(i int) string { return fmt.Sprintf("user_%d", i) }

func load(players *store, from, to int) []*profile {
	profiles := make([]*profile, to-from)
	together(len(profiles), func(i int) { profiles[i] = must(players.Load(ctx, key(from+i))) })
	return profiles
}

func together(n int, run func(i int)) {
	var tasks sync.WaitGroup
	for i := range n {
		tasks.Go(func() { run(i) })
	}
	tasks.Wait()
}

// rounds are the turns that one way of saving has had.
type rounds struct {
	rates []float64
	waits []time.Duration
}

// run has each saver repeat its save for a while.
func (r *rounds) run(savers int, span time.Duration, save func(saver int)) {
	waits, start := make([][]time.Duration, savers), time.Now()
	together(savers, func(i int) {
		for began := time.Now(); began.Sub(start) < span; began = time.Now() {
			save(i)
			waits[i] = append(waits[i], time.Since(began))
		}
	})
	took, all := time.Since(start), slices.Concat(waits...)
	r.rates, r.waits = append(r.rates, float64(len(all))/took.Seconds()), append(r.waits, all...)
}

// rate is the median round's saves a second.
func (r *rounds) rate() float64 { return slices.Sorted(slices.Values(r.rates))[len(r.rates)/2] }

func (r *rounds) report(b *testing.B, name string) {
	slices.Sort(r.waits)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(r.rate(), name+"-saves/s")
	b.ReportMetric(r.waits[int(math.Ceil(0.99*float64(len(r.waits))))-1].Seconds()*1000, name+"-p99-ms")
}
