package backends

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/examples/arena"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/connect"
)

var ctx = context.Background()

func TestMain(m *testing.M) {
	arena.ServeIfAsked()
	_ = flag.Set("test.parallel", "6") // the tests mostly wait; the command line still wins
	goleak.VerifyTestMain(testservers.Main(m))
}

var patient = flag.Bool("patient", false, "also run the tests that mostly wait")

const inMemory = "memory:"

// kinds make an empty back end and return its URL.
var kinds = []struct {
	name string
	make func(t *testing.T) string
}{
	{"memory", func(*testing.T) string { return inMemory }},
	{"sqlite", func(t *testing.T) string { return "sqlite:" + filepath.Join(t.TempDir(), "game.db") }},
	{"postgres", func(t *testing.T) string { return testservers.Database(t) }},
	{"pgbouncer", func(t *testing.T) string { return testservers.StartPgBouncer(t, testservers.Database(t)).URL() }},
	{"valkey", func(t *testing.T) string {
		return testservers.Database(t) + "&redis=" + testservers.StartValkey(t).URL()
	}},
}

// site is one test on one back end.
type site struct {
	*testing.T
	kind, url string
	// backend is the test's own view. Each server has another, except in memory.
	backend *services.Backend
}

func everywhere(t *testing.T, spec func(s *site)) { except(t, "", spec) }

// withProcesses leaves out the back end that another process cannot reach.
func withProcesses(t *testing.T, spec func(s *site)) { except(t, "memory", spec) }

func except(t *testing.T, leftOut string, spec func(s *site)) {
	t.Parallel()
	for _, kind := range kinds {
		if kind.name != leftOut {
			t.Run(kind.name, func(t *testing.T) {
				t.Parallel()
				spec(newSite(t, kind.name, kind.make(t)))
			})
		}
	}
}

func newSite(t *testing.T, kind, url string) *site {
	s := &site{T: t, kind: kind, url: url}
	s.backend = s.connect()
	return s
}

func (s *site) connect() *services.Backend {
	if s.url == inMemory && s.backend != nil {
		return s.backend
	}
	backend, err := connect.Open(ctx, s.url)
	s.must(err)
	s.Cleanup(func() { s.must(backend.Close()) })
	return backend
}

func (s *site) slow(waitsFor string) {
	if !*patient {
		s.Skipf("this waits for %s; pass -patient to run it", waitsFor)
	}
}

func (s *site) must(err error) {
	s.Helper()
	s.is(err, nil)
}

func (s *site) is(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("the error is %v, want %v", err, want)
	}
}

func same[V any](s *site, got, want V) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Fatalf("got  %.500s\nwant %.500s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func (s *site) eventually(what string, done func() bool) {
	s.Helper()
	for giveUp := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			s.Fatal("waited in vain until", what)
		}
	}
}

// together runs n calls at once, and all must succeed.
func (s *site) together(n int, call func(i int) error) {
	s.Helper()
	errs := make([]error, n)
	var calls sync.WaitGroup
	for i := range n {
		calls.Go(func() { errs[i] = call(i) })
	}
	calls.Wait()
	s.must(errors.Join(errs...))
}

func (s *site) operator() *admin.Client {
	client, err := admin.New(s.backend, admin.Options{})
	s.must(err)
	return client
}

func (s *site) entry(store, key string) services.Entry {
	s.Helper()
	entry, err := s.backend.Data.Get(ctx, services.Key{Store: store, Name: key})
	s.must(err)
	return entry
}

type Player struct {
	Coins int64
	Items []string          `json:",omitempty"`
	Notes map[string]string `json:",omitempty"`
	Big   uint64            `json:",omitempty"`
	Speed float64           `json:",omitempty"`
}

type gift struct{ Coins int64 }

func receive(d *Player, m keepblox.Message) error {
	var g gift
	err := m.Decode(&g)
	d.Coins += g.Coins
	return err
}

func earn(coins int64) func(d *Player) error {
	return func(d *Player) error {
		d.Coins += coins
		return nil
	}
}

type (
	options = keepblox.StoreOptions[Player]
	profile = keepblox.Profile[Player]
)

const players = "Players"

// slowBeat is the default here, so that a busy machine makes no live server look dead.
const slowBeat = 5 * time.Second

var quickBeats = options{Config: keepblox.Config{Heartbeat: 100 * time.Millisecond}}

// game is a server in this process, with a store of players.
type game struct {
	*keepblox.Store[Player]
	s    *site
	srv  *keepblox.Server
	link link
}

func (s *site) start(o ...options) *game {
	s.Helper()
	g, b, given := &game{s: s}, s.connect(), append(o, options{})[0]
	linked := &services.Backend{
		Data: linkedData{b.Data, &g.link}, Beats: linkedBeats{b.Beats, &g.link},
		Messaging: b.Messaging, Ordered: b.Ordered, History: b.History, Traits: b.Traits,
	}
	linked.PutAll = func(ctx context.Context, writes []services.Write) ([]services.Version, error) {
		if g.link.noWrites.Load() {
			return nil, errCut
		}
		return b.PutAll(ctx, writes)
	}
	s.Cleanup(func() { s.must(linked.Close()) })
	given.Config.Heartbeat = cmp.Or(given.Config.Heartbeat, slowBeat)
	var err error
	logger := slog.New(slog.NewTextHandler(s.Output(), nil))
	g.srv, err = keepblox.NewServer(linked, keepblox.ServerOptions{Config: given.Config, Logger: logger})
	s.must(err)
	given.OnMessage = receive
	g.Store, err = keepblox.NewStore(g.srv, players, given)
	s.must(err)
	return g
}

func (g *game) load(key string, o ...keepblox.LoadOption) *profile {
	g.s.Helper()
	p, err := g.Load(ctx, key, o...)
	g.s.must(err)
	return p
}

// holds waits until a key's crash-safe copy has that many coins.
func (g *game) holds(key string, coins int64) {
	g.s.Helper()
	g.s.eventually(fmt.Sprint(key, " has ", coins, " coins"), func() bool {
		d, err := g.Peek(ctx, key)
		return err == nil && d.Coins == coins
	})
}

// link can make a server's writes and its beats fail.
type link struct{ noWrites, noBeats atomic.Bool }

func (l *link) cut(off bool) {
	l.noWrites.Store(off)
	l.noBeats.Store(off)
}

var errCut = errors.New("the link is cut")

type linkedData struct {
	services.DataStore
	*link
}

func (d linkedData) Put(ctx context.Context, w services.Write) (services.Version, error) {
	if d.noWrites.Load() {
		return "", errCut
	}
	return d.DataStore.Put(ctx, w)
}

type linkedBeats struct {
	services.Beats
	*link
}

func (b linkedBeats) Beat(ctx context.Context, beat services.Beat) (services.Echo, error) {
	if b.noBeats.Load() {
		return services.Echo{}, errCut
	}
	return b.Beats.Beat(ctx, beat)
}
