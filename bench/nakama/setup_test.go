package nakama

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/connect"
)

// These name the sides of a comparison, in flags and in results.
const (
	onPostgres = "keepblox"
	onSQLite   = "sqlite"
	nakama     = "nakama"
	valkeyPeer = "valkey"
)

var only = flag.String("only", "", "run only these sides, such as keepblox,sqlite,nakama,valkey")

func wanted(side string) bool {
	return *only == "" || slices.Contains(strings.Split(*only, ","), side)
}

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

// far is the round trip to a database in another availability zone.
const far = 2 * time.Millisecond

func newSite(b *testing.B, roundTrip time.Duration) site {
	postgres := testservers.StartPostgres(b, "shared_buffers=512MB", "max_wal_size=4GB", "max_connections=300")
	return site{postgres, roundTrip}
}

func (s site) reach(b *testing.B, url string) string {
	if s.roundTrip == 0 {
		return url
	}
	proxy := testservers.StartProxy(b, url)
	proxy.Delay(s.roundTrip)
	return proxy.URL()
}

func (s site) newDatabase(b *testing.B) string { return s.reach(b, s.server.NewDatabase(b)) }

// logged is how many bytes of write-ahead log the server has written, for all of its databases.
func (s site) logged() (bytes int64) {
	check(testservers.SQL(s.server.URL(), `SELECT (pg_current_wal_lsn() - '0/0')::bigint`, &bytes))
	return bytes
}

func sqliteURL(b *testing.B) string { return "sqlite:" + filepath.Join(b.TempDir(), "game.db") }

func open(b *testing.B, url string) *services.Backend {
	backend := must(connect.Open(ctx, url))
	b.Cleanup(func() { check(backend.Close()) })
	return backend
}

func newStore[T any](backend *services.Backend, template T) (*keepblox.Server, *keepblox.Store[T]) {
	srv := must(keepblox.NewServer(backend, keepblox.ServerOptions{}))
	return srv, must(keepblox.NewStore(srv, "Players", keepblox.StoreOptions[T]{Template: template}))
}

func key(i int) string { return fmt.Sprintf("user_%d", i) }

func load[T any](players *keepblox.Store[T], from, to int) []*keepblox.Profile[T] {
	profiles := make([]*keepblox.Profile[T], to-from)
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

func report(b *testing.B, value float64, unit string) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
}
