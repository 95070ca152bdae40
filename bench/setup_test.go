package bench

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
	"github.com/keepblox-go/keepblox/examples/arena"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/connect"
)

var ctx = context.Background()

func TestMain(m *testing.M) {
	arena.ServeIfAsked()
	playProtobufIfAsked()
	playStuckIfAsked()
	os.Exit(m.Run())
}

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

func sqliteURL(b *testing.B) string { return "sqlite:" + filepath.Join(b.TempDir(), "game.db") }

// onEachBackend runs a benchmark on an empty database of each kind.
func onEachBackend(b *testing.B, run func(b *testing.B, url string)) {
	b.Run("sqlite", func(b *testing.B) { run(b, sqliteURL(b)) })
	b.Run("postgres", func(b *testing.B) { run(b, postgresURL(b)) })
	b.Run("postgres+2ms", func(b *testing.B) {
		proxy := testservers.StartProxy(b, postgresURL(b))
		proxy.Delay(2 * time.Millisecond)
		run(b, proxy.URL())
	})
}

func postgresURL(b *testing.B) string {
	return testservers.StartPostgres(b, "shared_buffers=512MB", "max_wal_size=4GB").URL()
}

func open(b *testing.B, url string) *services.Backend {
	backend := must(connect.Open(ctx, url))
	b.Cleanup(func() { check(backend.Close()) })
	return backend
}

func newStore[T any](b *testing.B, url string, o keepblox.StoreOptions[T]) (*keepblox.Server, *keepblox.Store[T]) {
	srv := must(keepblox.NewServer(open(b, url), keepblox.ServerOptions{}))
	return srv, must(keepblox.NewStore(srv, "Players", o))
}

func mixed(size int) keepblox.StoreOptions[shapes.Mixed] {
	return keepblox.StoreOptions[shapes.Mixed]{Template: *shapes.NewMixed(size)}
}

func key(i int) string { return fmt.Sprintf("user_%d", i) }

// loadAll loads n profiles, up to 10,000 at once.
func loadAll[T any](store *keepblox.Store[T], n int) []*keepblox.Profile[T] {
	profiles := make([]*keepblox.Profile[T], n)
	var next atomic.Int64
	together(min(n, 10_000), func(int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			profiles[i] = must(store.Load(ctx, key(i)))
		}
	})
	return profiles
}

func together(n int, run func(i int)) {
	var tasks sync.WaitGroup
	for i := range n {
		tasks.Go(func() { run(i) })
	}
	tasks.Wait()
}

type times []time.Duration

func (t times) at(share float64) time.Duration {
	return slices.Sorted(slices.Values(t))[max(0, int(math.Ceil(share*float64(len(t))))-1)]
}

func timed(run func()) time.Duration {
	start := time.Now()
	run()
	return time.Since(start)
}

// hammer has n callers repeat a call for a while, and returns calls a second and their times.
func hammer(n int, span time.Duration, call func(caller int)) (perSecond float64, all times) {
	each := make([]times, n)
	took := timed(func() {
		end := time.Now().Add(span)
		together(n, func(i int) {
			for time.Now().Before(end) {
				each[i] = append(each[i], timed(func() { call(i) }))
			}
		})
	})
	all = slices.Concat(each...)
	return float64(len(all)) / took.Seconds(), all
}

func report(b *testing.B, value float64, unit string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
}

func reportMillis(b *testing.B, d time.Duration, unit string) {
	report(b, d.Seconds()*1000, unit+"-ms")
}

func reportTimes(b *testing.B, t times, unit string) {
	reportMillis(b, t.at(0.5), unit+"-p50")
	reportMillis(b, t.at(0.99), unit+"-p99")
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
