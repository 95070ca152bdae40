package specs

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(800) // worlds are small and short-lived
	goleak.VerifyTestMain(m)
}

var seeds = flag.Uint64("seeds", defaultSeeds, "how many seeds most specs run on")

type Player struct {
	Coins int64            `json:"coins"`
	Name  string           `json:"name"`
	Items []string         `json:"items"`
	Stats map[string]int64 `json:"stats"`
	Extra map[string]any   `json:"extra"`
}

type options = keepblox.StoreOptions[Player]

const (
	players  = "Players"
	ana, bob = "ana", "bob"

	// The defaults that are the same on every model.
	renew       = 300 * time.Second
	death       = 605 * time.Second
	loadTimeout = 120 * time.Second
	callTimeout = 20 * time.Second
	deadline    = 25 * time.Second
)

// model is a kind of back end, with the defaults that the library has on it.
type model struct {
	sim.Model
	beat, fallback time.Duration
	// soon is ample for a few calls or a message, and well short of a missed beat.
	soon time.Duration
}

var (
	database      = likeDatabase(sim.Database())
	sqlite        = likeDatabase(sim.SQLite())
	postgres      = likeDatabase(sim.Postgres())
	sqliteRedis   = likeDatabase(withLastingRedis(sim.SQLite()))
	postgresRedis = likeDatabase(withLastingRedis(sim.Postgres()))
	roblox        = model{sim.Roblox(), 4 * time.Second, 30 * time.Second, 3500 * time.Millisecond}
	openCloud     = model{sim.OpenCloud(), 4 * time.Second, 10 * time.Second, 3500 * time.Millisecond}

	onSQLite     = []model{sqlite, sqliteRedis}
	withLocks    = []model{sqlite, sqliteRedis, postgres, postgresRedis}
	withoutLocks = []model{database, roblox} // only silence shows that a server has died
	databases    = slices.Concat([]model{database}, withLocks)
	withBeats    = slices.Concat(withoutLocks, withLocks)
	// On SQLite a crashed server's keys are rescued within seconds. withoutQuickRescue is for stories in which
	// a load or a Peek must get there first.
	withoutQuickRescue = append(unrescued(onSQLite...), database, postgres, postgresRedis, roblox)
	// everyModel is for stories that need neither beats nor messages, which Open Cloud lacks.
	// There, a model's beat is only a length of time for a story to wait.
	everyModel = slices.Concat(withBeats, []model{openCloud})
)

func likeDatabase(m sim.Model) model {
	return model{m, 500 * time.Millisecond, 5 * time.Second, 100 * time.Millisecond}
}

// withJournals returns a model on which trades are made as on Roblox.
func withJournals(m model) model {
	m.Name, m.Transactions = m.Name+"+journals", false
	return m
}

// unrescued returns the models with no rescuers, so that only a load can recover a key.
func unrescued(models ...model) []model {
	models = slices.Clone(models)
	for i := range models {
		models[i].Traits.RescueEvery = 0
	}
	return models
}

type world struct {
	*sim.World
	model
	t       *testing.T
	commits []sim.Commit
}

func newWorld(t *testing.T, m model, inner *sim.World) *world {
	w := &world{World: inner, model: m, t: t}
	// Like most stores, this one has been opened before. Its first opening is in specs/economy.
	w.Plant("keepblox__stores", players, `{"kind":"profiles"}`)
	w.OnCommit(func(c sim.Commit) { w.commits = append(w.commits, c) })
	return w
}

// spec tells a story over a few seeds, by default on every model that has beats.
func spec(t *testing.T, story func(w *world), models ...model) { specOver(t, *seeds, story, models...) }

func specOver(t *testing.T, seeds uint64, story func(w *world), models ...model) {
	for _, m := range orDefault(models) {
		for seed := uint64(1); seed <= seeds; seed++ {
			t.Run(fmt.Sprintf("%s/%d", m.Name, seed), func(t *testing.T) {
				story(newWorld(t, m, sim.Test(t, sim.Options{Seed: seed, Model: m.Model})))
			})
		}
	}
}

func orDefault(models []model) []model {
	if len(models) == 0 {
		return withBeats
	}
	return models
}

func (w *world) check(ok bool, format string, args ...any) {
	w.t.Helper()
	if !ok {
		w.t.Fatalf("at %v: %s", w.Now(), fmt.Sprintf(format, args...))
	}
}

func (w *world) ok(err error) {
	w.t.Helper()
	w.check(err == nil, "unexpected error: %v", err)
}

// is requires an error that matches every target.
func (w *world) is(err error, targets ...error) {
	w.t.Helper()
	for _, target := range targets {
		w.check(errors.Is(err, target), "the error is %v, want %v", err, target)
	}
}

func (w *world) mentions(err error, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		w.check(err != nil && strings.Contains(err.Error(), part), "the error is %v, want it to mention %q", err, part)
	}
}

func equal[T comparable](w *world, what string, got, want T) {
	w.t.Helper()
	w.check(got == want, "%s is %.300v, want %.300v", what, fmt.Sprint(got), fmt.Sprint(want))
}

// same compares as JSON, in which nil is empty: Roblox has no null to tell them apart.
func same(w *world, got, want Player) {
	w.t.Helper()
	text := func(d Player) string {
		encoded, err := json.Marshal(d, json.Deterministic(true))
		w.ok(err)
		return string(encoded)
	}
	equal(w, "the data", text(got), text(want))
}

func between[T cmp.Ordered](w *world, what string, got, least, most T) {
	w.t.Helper()
	w.check(least <= got && got <= most, "%s is %v, want %v to %v", what, got, least, most)
}

// within requires something to come true in time.
func (w *world) within(limit time.Duration, what string, done func() bool) {
	w.t.Helper()
	w.check(w.RunUntil(limit, done), "%s: not within %v", what, limit)
}

// record is a free profile that has been loaded three times.
func record(data string, version int) string {
	return fmt.Sprintf(`{"Data":%s,"MetaData":{"ProfileCreateTime":1700000000,"LastUpdate":1700000500,`+
		`"SessionLoadCount":3,"KeepBlox":{"lease":1,"schemaVersion":%d}},"GlobalUpdates":[0,[]]}`, data, version)
}

func (w *world) plant(key, data string) { w.Plant(players, key, record(data, 0)) }

func (w *world) record(key string) sim.Record { return w.Stored(players, key) }

func (w *world) stored(key string) (d Player) {
	w.t.Helper()
	w.ok(w.record(key).Decode(&d))
	return d
}

// freeWith requires a key that nobody holds, with these coins stored.
func (w *world) freeWith(key string, coins int64) {
	w.t.Helper()
	equal(w, "the holder", w.record(key).Holder, "")
	equal(w, "the stored coins", w.stored(key).Coins, coins)
}

// own is the library's part of ana's record.
type own struct {
	Lease   int64 `json:"lease"`
	Vouches bool  `json:"memory"`
	Version int   `json:"schemaVersion"`
}

func (w *world) own() own {
	w.t.Helper()
	var r struct{ MetaData struct{ KeepBlox own } }
	w.ok(json.Unmarshal([]byte(w.record(ana).Raw), &r))
	return r.MetaData.KeepBlox
}

// writes counts the writes that have landed, of one cause or of all.
func (w *world) writes(cause string) (n int) {
	for _, c := range w.commits {
		if cause == "" || c.Cause == cause {
			n++
		}
	}
	return n
}

// watch counts the calls that a fault would match.
func (w *world) watch(f sim.Fault) *sim.Rule {
	f.Effect = sim.Watch
	return w.Inject(f)
}

// fires runs until a rule has hit a call.
func (w *world) fires(rule *sim.Rule) {
	w.t.Helper()
	w.within(loadTimeout, rule.String(), func() bool { return rule.Fired() > 0 })
}

// beats lets n beats land.
func (w *world) beats(n int) { w.Run(time.Duration(n)*w.beat + w.beat/4) }

type server struct {
	*sim.Server
	w     *world
	store *keepblox.Store[Player]
}

// start starts a server with one store, which has the given options if any.
func (w *world) start(name string, o ...options) *server {
	w.t.Helper()
	return w.open(w.Start(name, sim.ServerOptions{Players: 10}), o...)
}

func (w *world) open(s *sim.Server, o ...options) *server {
	w.t.Helper()
	store, err := keepblox.NewStore(s.KeepBlox(), players, append(o, options{})[0])
	w.ok(err)
	return &server{s, w, store}
}

func (s *server) id() string { return s.KeepBlox().ID() }

func (s *server) shutdown() error { return s.Do(s.KeepBlox().Shutdown) }

// deaf cuts off both ways in which an owner hears of a request without writing.
func (s *server) deaf() {
	s.Partition(sim.Messaging)
	s.w.Outage(sim.Notify)
}

// spend uses up the server's budget for reads or writes, as the game's own code might.
func (s *server) spend(cost services.Cost) {
	backend := s.Backend()
	for i := range backend.Budget.Available(cost) {
		key := services.Key{Store: "Game", Name: fmt.Sprint(s.Name(), i)}
		s.Go(func(ctx context.Context) (err error) {
			if cost == services.DataRead {
				_, err = backend.Data.Get(ctx, key)
			} else {
				_, err = backend.Data.Put(ctx, services.Write{Key: key, Value: []byte("1")})
			}
			return err
		})
	}
	s.w.within(time.Second, "spending the budget", func() bool { return backend.Budget.Available(cost) == 0 })
}

// reports returns the background problems of one kind.
func (s *server) reports(op string) (found []error) {
	s.w.Run(0)
	for _, err := range s.Errors() {
		if e, ok := errors.AsType[*keepblox.Error](err); ok && e.Op == op {
			found = append(found, err)
		}
	}
	return found
}

// reported requires exactly one problem of a kind.
func (s *server) reported(op string, parts ...string) {
	s.w.t.Helper()
	found := s.reports(op)
	s.w.check(len(found) == 1, "want one %q report, got %v", op, s.Errors())
	s.w.mentions(found[0], parts...)
}

func (s *server) quiet() {
	s.w.t.Helper()
	s.w.Run(0)
	s.w.check(len(s.Errors()) == 0, "%s reported %v", s.Name(), s.Errors())
}

// carried is what the server's beats hold.
func (s *server) carried() []services.Snapshot {
	found, err := s.w.Direct().Beats.Snapshots(context.Background(), s.id())
	s.w.ok(err)
	return found
}

func (s *server) peek(key string) (d Player, err error) {
	err = s.Do(func(ctx context.Context) (err error) {
		d, err = s.store.Peek(ctx, key)
		return err
	})
	return d, err
}

// session is a load, and the profile once that has returned.
type session struct {
	*keepblox.Profile[Player]
	load *sim.Task
	s    *server
}

func (s *server) loading(key string, o ...keepblox.LoadOption) *session {
	p := &session{s: s}
	loaded := s.w.Loading(players, key)
	p.load = s.Go(func(ctx context.Context) (err error) {
		p.Profile, err = s.store.Load(ctx, key, o...)
		if err == nil {
			loaded(map[string]int64{"coins": p.Data().Coins})
		}
		return err
	})
	return p
}

func (s *server) try(key string, o ...keepblox.LoadOption) error {
	return s.loading(key, o...).load.Wait()
}

func (s *server) load(key string, o ...keepblox.LoadOption) *session {
	s.w.t.Helper()
	return s.loading(key, o...).opened()
}

// loadAll loads n keys at once.
func (s *server) loadAll(n int) (all []*session) {
	s.w.t.Helper()
	for i := range n {
		all = append(all, s.loading(numbered(i)))
	}
	for _, p := range all {
		p.opened()
	}
	return all
}

func numbered(i int) string { return fmt.Sprint("user_", i) }

func (p *session) opened() *session {
	p.s.w.t.Helper()
	p.s.w.ok(p.load.Wait())
	return p
}

// inTask runs calls that take no context.
func inTask(s *sim.Server, fn func() error) error {
	return s.Do(func(context.Context) error { return fn() })
}

func (p *session) do(fn func() error) error { return inTask(p.s.Server, fn) }

func (p *session) mutate(change func(*Player)) error {
	return p.do(func() error { return p.Mutate(change) })
}

func (p *session) change(change func(*Player)) *session {
	p.s.w.t.Helper()
	p.s.w.ok(p.mutate(change))
	return p
}

func (p *session) set(coins int64) *session {
	p.s.w.t.Helper()
	return p.change(func(d *Player) { d.Coins = coins })
}

func (p *session) data() (d Player) {
	p.s.w.t.Helper()
	p.s.w.ok(p.do(func() error { d = p.Data(); return nil }))
	return d
}

func (p *session) has(coins int64) *session {
	p.s.w.t.Helper()
	equal(p.s.w, "the profile's coins", p.data().Coins, coins)
	return p
}

func (p *session) trySave() error    { return p.s.Do(p.Save) }
func (p *session) tryRelease() error { return p.s.Do(p.Release) }

// save and release must succeed. The ledger then holds the library to the coins.
func (p *session) save() *session    { p.s.w.t.Helper(); return p.acknowledged(p.trySave) }
func (p *session) release() *session { p.s.w.t.Helper(); return p.acknowledged(p.tryRelease) }

func (p *session) acknowledged(store func() error) *session {
	w := p.s.w
	w.t.Helper()
	coins := p.data().Coins
	w.ok(store())
	w.Acknowledge(players, p.Key(), map[string]int64{"coins": coins})
	return p
}

func (p *session) ended() bool { return p.Err() != nil }

// stepsPerBeat is the pace of play.
const stepsPerBeat = 4

// play earns a coin at every step until the session ends, and counts the balance.
func (p *session) play() *int64 {
	coins := new(int64)
	p.s.Go(func(context.Context) error {
		for p.Mutate(func(d *Player) { d.Coins++; *coins = d.Coins }) == nil {
			p.s.Sleep(p.s.w.beat / stepsPerBeat)
		}
		return nil
	})
	return coins
}

// aboutABeat requires that no more was lost than a beat and its flight can hold.
func (w *world) aboutABeat(recovered, played int64) {
	w.t.Helper()
	w.check(played > 2*stepsPerBeat, "only %d steps were played", played)
	between(w, "the play that was kept", recovered, played-stepsPerBeat-1, played)
}

// items makes a list of about the given size as JSON.
func items(bytes int) []string {
	list := make([]string, bytes/32)
	for i := range list {
		list[i] = fmt.Sprintf("item-%024d", i)
	}
	return list
}

var errGame = errors.New("the game said no")

func refuseIf(bad bool) error {
	if bad {
		return errGame
	}
	return nil
}

func (w *world) compressed() bool { return strings.Contains(w.record(ana).Raw, `"zstd1"`) }
