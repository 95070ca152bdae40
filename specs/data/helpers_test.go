package data

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/sim"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(800) // worlds are small and short-lived
	goleak.VerifyTestMain(m)
}

const (
	players        = "Players"
	ana, bob, carl = "ana", "bob", "carl"

	// beat is the time between two snapshots on the database model.
	beat = 500 * time.Millisecond
)

var errGame = errors.New("the game said no")

// options is passed by pointer here, because go vet objects to copying a template that holds a lock.
type options[T any] = keepblox.StoreOptions[T]

type world struct {
	*sim.World
	t *testing.T
	// crashes says that servers end by a crash, and not by releasing their profiles.
	crashes bool
	servers int
}

func newWorld(t *testing.T, model sim.Model) *world {
	return &world{World: sim.Test(t, sim.Options{Seed: 1, Model: model}), t: t}
}

// bothEndings tells a story for each way in which data reaches the next server: by a save, or in a snapshot.
// It tells the second again with whole values, fingerprints and journals, which is what Roblox has.
func bothEndings(t *testing.T, story func(w *world)) {
	t.Run("saved", func(t *testing.T) {
		story(newWorld(t, sim.Database()))
	})
	t.Run("crashed", func(t *testing.T) {
		w := newWorld(t, sim.Database())
		w.crashes = true
		story(w)
	})
	t.Run("crashed without edits", func(t *testing.T) {
		model := sim.Database()
		model.Traits.Edits, model.Transactions = false, false
		w := newWorld(t, model)
		w.crashes = true
		story(w)
	})
}

func (w *world) check(ok bool, format string, args ...any) {
	w.t.Helper()
	if !ok {
		w.t.Fatalf(format, args...)
	}
}

func (w *world) ok(err error) {
	w.t.Helper()
	w.check(err == nil, "unexpected error: %v", err)
}

// refused requires an error that matches the target, leaves no doubt about the outcome, and mentions each part.
func (w *world) refused(err, target error, parts ...string) {
	w.t.Helper()
	w.check(errors.Is(err, target), "the error is %v, want %v", err, target)
	w.check(!errors.Is(err, keepblox.ErrUnknownOutcome), "a refusal is in doubt: %v", err)
	w.mentions(err.Error(), parts...)
}

func (w *world) mentions(text string, parts ...string) {
	w.t.Helper()
	for _, part := range parts {
		w.check(strings.Contains(text, part), "%s is not in: %.1000s", part, text)
	}
}

func equal[V comparable](w *world, what string, got, want V) {
	w.t.Helper()
	w.check(got == want, "%s: got %v, want %v", what, got, want)
}

// asJSON uses encoding/json, so that a slip in the library's own encoder cannot hide itself.
func (w *world) asJSON(value any) string {
	w.t.Helper()
	text, err := json.Marshal(value)
	w.ok(err)
	return string(text)
}

// same compares what would be stored of two values.
func (w *world) same(got, want any) {
	w.t.Helper()
	equal(w, "the data", w.asJSON(got), w.asJSON(want))
}

// within requires something to come true in time.
func (w *world) within(limit time.Duration, what string, done func() bool) {
	w.t.Helper()
	w.check(w.RunUntil(limit, done), "%s: not within %v", what, limit)
}

// awaitBeat lets a snapshot of the present data land.
func (w *world) awaitBeat() { w.Run(beat + beat/4) }

// plant stores data at schema version 0. No session has had it, so it serves as a shared document too.
func (w *world) plant(key, data string) {
	w.Plant(players, key, `{"Data":`+data+`,"MetaData":{"SessionLoadCount":0},"GlobalUpdates":[0,[]]}`)
}

// stored is ana's data as the back end has it.
func (w *world) stored() string { return w.Stored(players, ana).Data }

func (w *world) startProcess() *sim.Server {
	w.servers++
	return w.Start(fmt.Sprint("server", w.servers), sim.ServerOptions{Players: 10})
}

// patch is an operator's edit, from another machine, of ana while she is online.
func (w *world) patch(patch string) error {
	machine := w.startProcess()
	o := machine.Options()
	return machine.Do(func(ctx context.Context) error {
		operator, err := admin.New(machine.Backend(), admin.Options{
			Runtime:     o.Runtime,
			ActorSystem: o.ActorSystem,
			Logger:      o.Logger,
		})
		if err != nil {
			return err
		}
		edited, err := operator.Edit(ctx, players, ana, []byte(patch), admin.EditOptions{})
		if err == nil && !edited.Online {
			err = errors.New("no game server applied the patch")
		}
		return errors.Join(err, operator.Close(ctx))
	})
}

// server is a game server with one store.
type server[T any] struct {
	*sim.Server
	w        *world
	options  *options[T]
	store    *keepblox.Store[T]
	sessions []*session[T]
}

func start[T any](w *world, o *options[T]) *server[T] {
	// Some stories read back as a profile what they have changed as a shared document.
	w.Plant("keepblox__stores", players, `{"kind":"profiles"}`)
	w.t.Helper()
	process := w.startProcess()
	store, err := keepblox.NewStore(process.KeepBlox(), players, *o)
	w.ok(err)
	return &server[T]{Server: process, w: w, options: o, store: store}
}

func (s *server[T]) tryLoad(key string) error {
	_, err := sim.Load(s.Server, s.store, key)
	return err
}

func (s *server[T]) load(key string) *session[T] {
	s.w.t.Helper()
	profile, err := sim.Load(s.Server, s.store, key)
	s.w.ok(err)
	p := &session[T]{Profile: profile, s: s, w: s.w}
	s.sessions = append(s.sessions, p)
	return p
}

func (s *server[T]) send(key string, body any) error {
	return s.Do(func(ctx context.Context) error { return s.store.Send(ctx, key, body) })
}

// end ends the server's sessions in the world's way.
func (s *server[T]) end() {
	s.w.t.Helper()
	if s.w.crashes {
		s.w.awaitBeat()
		s.Crash()
		return
	}
	for _, p := range s.sessions {
		s.w.ok(s.Do(p.Release))
	}
}

// restart ends the server, and starts another of the same release.
func (s *server[T]) restart() *server[T] {
	s.w.t.Helper()
	s.end()
	return start(s.w, s.options)
}

// reportedOnce requires that OnError got exactly one problem that names the path.
func (s *server[T]) reportedOnce(path string) {
	s.w.t.Helper()
	s.w.Run(0)
	reports := 0
	for _, err := range s.Errors() {
		if strings.Contains(err.Error(), path) {
			reports++
		}
	}
	s.w.check(reports == 1, "want one report of %s, got %v", path, s.Errors())
}

// session makes each of a profile's calls in a task, as the simulator requires.
type session[T any] struct {
	*keepblox.Profile[T]
	s *server[T]
	w *world
}

func (p *session[T]) mutate(change func(d *T)) {
	p.w.t.Helper()
	p.w.ok(p.s.Do(func(context.Context) error { return p.Mutate(change) }))
}

// verify runs a check on the live data, which a copy could not stand in for.
func (p *session[T]) verify(check func(d *T) error) {
	p.w.t.Helper()
	var problem error
	p.w.ok(p.s.Do(func(context.Context) error {
		return p.View(func(d *T) { problem = check(d) })
	}))
	p.w.ok(problem)
}

func (p *session[T]) data() (d *T) {
	p.w.t.Helper()
	p.w.ok(p.s.Do(func(context.Context) error {
		d = new(p.Data())
		return nil
	}))
	return d
}

func (p *session[T]) save() {
	p.w.t.Helper()
	p.w.ok(p.s.Do(p.Save))
}

// reloaded ends the server, and returns what the next one loads.
func (p *session[T]) reloaded() *T {
	p.w.t.Helper()
	return p.s.restart().load(p.Key()).data()
}

// A trade changes two profiles.
type trade[T any] func(a, b *session[T], change func(a, b *T) error) error

func tradeTwo[T any](a, b *session[T], change func(a, b *T) error) error {
	return a.s.Do(func(ctx context.Context) error { return keepblox.Trade(ctx, a.Profile, b.Profile, change) })
}

func tradeAll[T any](a, b *session[T], change func(a, b *T) error) error {
	profiles := []*keepblox.Profile[T]{a.Profile, b.Profile}
	return a.s.Do(func(ctx context.Context) error {
		return keepblox.TradeAll(ctx, profiles, func(all []*T) error { return change(all[0], all[1]) })
	})
}

// bothTrades tells a story with Trade and with TradeAll, and with both endings.
func bothTrades[T any](t *testing.T, story func(w *world, trade trade[T])) {
	t.Run("Trade", func(t *testing.T) {
		bothEndings(t, func(w *world) { story(w, tradeTwo[T]) })
	})
	t.Run("TradeAll", func(t *testing.T) {
		bothEndings(t, func(w *world) { story(w, tradeAll[T]) })
	})
}
