package specs

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
	"github.com/keepblox-go/keepblox/sim"
)

// The specs here are about a bug in the library itself, which makes a profile's actor panic.

const actorBug = "a bug in the actor"

// buggyRuntime stands in for that bug. It panics once, in a chosen call that a profile's actor makes
// while it handles a message.
type buggyRuntime struct {
	services.Runtime
	// countdown is the number of such calls until the one that panics. Zero means never.
	countdown atomic.Int64
	site      atomic.Pointer[string] // the functions that made the call that panicked
}

func (r *buggyRuntime) Elapsed() time.Duration {
	r.mayPanic()
	return r.Runtime.Elapsed()
}

func (r *buggyRuntime) After(d time.Duration, fn func()) services.Timer {
	r.mayPanic()
	return r.Runtime.After(d, fn)
}

func (r *buggyRuntime) Go(fn func()) {
	r.mayPanic()
	r.Runtime.Go(fn)
}

func (r *buggyRuntime) NewWaiter() services.Waiter {
	r.mayPanic()
	return r.Runtime.NewWaiter()
}

func (r *buggyRuntime) struck() bool { return r.site.Load() != nil }

func (r *buggyRuntime) mayPanic() {
	if r.countdown.Load() <= 0 {
		return
	}
	if site, found := siteInActor(); found && r.countdown.Add(-1) == 0 {
		r.site.Store(&site)
		panic(actorBug)
	}
}

// siteInActor names the functions between a profile's Receive and the runtime, if the stack has them.
func siteInActor() (site string, found bool) {
	var stack [24]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(4, stack[:])])
	var names []string
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		name := frame.Function[strings.LastIndex(frame.Function, "/")+1:]
		switch {
		case strings.HasPrefix(name, "actors.(*profile[") && strings.HasSuffix(name, ".Receive"):
			return strings.Join(names, " < "), true
		case strings.HasSuffix(name, ".Receive"):
			return "", false // the supervisor is handling a message on this goroutine
		case name == "task.(*SerialQueue).Do", name == "ops.(*Env).Background":
			return "", false // these count a task and then start it, and no bug of an actor's can come between
		}
		names = append(names, name)
	}
	return "", false
}

// endings records the calls of OnEnded.
type endings struct {
	mu      sync.Mutex
	reasons map[*keepblox.Profile[Player]][]error
}

func (e *endings) add(p *keepblox.Profile[Player], reason error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.reasons == nil {
		e.reasons = map[*keepblox.Profile[Player]][]error{}
	}
	e.reasons[p] = append(e.reasons[p], reason)
}

func (e *endings) of(p *keepblox.Profile[Player]) []error {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.reasons[p]
}

func gain(item string) func(*Player) error {
	return func(d *Player) error {
		d.Items = append(d.Items, item)
		return nil
	}
}

func takeGift(d *Player, m keepblox.Message) error {
	var item string
	if err := m.Decode(&item); err != nil {
		return err
	}
	return gain(item)(d)
}

func giveUp(d *Player, item string) {
	d.Items = slices.DeleteFunc(d.Items, func(s string) bool { return s == item })
}

// buggyGame is one telling of a story in which ana and bob use every feature on a server with the bug.
type buggyGame struct {
	*world
	a, b     *server
	bug      *buggyRuntime
	library  *keepblox.Server // server a's
	endings  endings
	sessions map[string]*session // those that opened
	played   map[string]*int64
	// owed has, for each item whose move was acknowledged, the key that must end up with it.
	owed map[string]string
}

func newBuggyGame(w *world) *buggyGame {
	inner := w.Start("A", sim.ServerOptions{Players: 10})
	g := &buggyGame{
		world: w, bug: &buggyRuntime{Runtime: inner.Runtime()},
		sessions: map[string]*session{}, played: map[string]*int64{}, owed: map[string]string{},
	}
	serverOptions := inner.Options()
	serverOptions.Runtime = g.bug
	var err error
	g.library, err = keepblox.NewServer(inner.Backend(), serverOptions)
	w.ok(err)
	store, err := keepblox.NewStore(g.library, players, options{OnMessage: takeGift, OnEnded: g.endings.add})
	w.ok(err)
	g.a, g.b = &server{inner, w, store}, w.start("B", options{OnMessage: takeGift})
	w.plant(ana, `{"items":["parcel","sword"]}`)
	w.plant(bob, `{"items":["shield"]}`)
	return g
}

// call makes a call that must return soon, and that may fail only because of the bug.
func (g *buggyGame) call(name string, on *server, fn func(context.Context) error) (succeeded bool) {
	g.t.Helper()
	return g.await(name, on.Go(fn))
}

func (g *buggyGame) await(name string, task *sim.Task) (succeeded bool) {
	g.t.Helper()
	g.within(g.soon+g.beat, name, task.Done)
	err := task.Wait()
	g.check(err == nil || g.bug.struck(), "%s failed: %v", name, err)
	return err == nil
}

// acknowledge makes a call that stores a profile, and holds the library to the coins if it succeeds.
func (g *buggyGame) acknowledge(name string, p *session, store func(context.Context) error) {
	g.t.Helper()
	coins := p.data().Coins
	if g.call(name, g.a, store) {
		g.Acknowledge(players, p.Key(), map[string]int64{"coins": coins})
	}
}

// pass lets a beat land, unless the bug strikes first.
func (g *buggyGame) pass() {
	struck := g.bug.struck()
	g.RunUntil(g.beat*5/4, func() bool { return g.bug.struck() != struck })
}

func (g *buggyGame) join(key string) {
	if p := g.a.loading(key); g.await("Load", p.load) {
		g.sessions[key], g.played[key] = p, p.play()
	}
}

func (g *buggyGame) save() { g.acknowledge("Save", g.sessions[ana], g.sessions[ana].Save) }

func (g *buggyGame) release() { g.acknowledge("Release", g.sessions[ana], g.sessions[ana].Release) }

func (g *buggyGame) purchase() {
	purchase := func(ctx context.Context) error { return g.sessions[ana].Purchase(ctx, "r1", gain("gem")) }
	if g.call("Purchase", g.a, purchase) {
		g.owed["gem"] = ana
	}
}

func (g *buggyGame) mail() {
	g.ok(g.b.Do(func(ctx context.Context) error { return g.b.store.Send(ctx, ana, "gift") }))
	g.owed["gift"] = ana
}

func (g *buggyGame) transfer() {
	transfer := func(ctx context.Context) error {
		return g.sessions[ana].Transfer(ctx, func(d *Player, out keepblox.Outbox) error {
			giveUp(d, "parcel")
			out.Send(g.a.store, bob, "parcel")
			return nil
		})
	}
	if g.call("Transfer", g.a, transfer) {
		g.owed["parcel"] = bob
	}
}

func (g *buggyGame) trade() {
	swap := func(ana, bob *Player) error {
		giveUp(ana, "sword")
		giveUp(bob, "shield")
		ana.Items, bob.Items = append(ana.Items, "shield"), append(bob.Items, "sword")
		return nil
	}
	trade := func(ctx context.Context) error {
		return keepblox.Trade(ctx, g.sessions[ana].Profile, g.sessions[bob].Profile, swap)
	}
	if g.call("Trade", g.a, trade) {
		g.owed["shield"], g.owed["sword"] = ana, bob
	}
}

// handOver moves bob to the other server, where he leaves again.
func (g *buggyGame) handOver() { g.b.load(bob).release() }

// tell tells the story until the bug has struck. If playOn is set it goes on to the end, so that the
// profile that has ended meets every call too.
func (g *buggyGame) tell(playOn bool) {
	for _, key := range []string{ana, bob} {
		g.join(key)
		if g.bug.struck() {
			return
		}
	}
	for _, step := range []func(){
		g.pass, g.pass, g.save, g.purchase, g.mail, g.pass, g.transfer, g.pass, g.trade, g.pass, g.release, g.handOver,
	} {
		if playOn || !g.bug.struck() {
			step()
		}
	}
}

// victim requires the bug to be the one thing that was reported, and returns the key that the report names.
func (g *buggyGame) victim() string {
	g.t.Helper()
	g.a.reported("internal", actorBug)
	g.check(len(g.a.Errors()) == 1, "the server reported more than the bug: %v", g.a.Errors())
	report, _ := errors.AsType[*keepblox.Error](g.a.Errors()[0])
	return report.Key
}

// reload requires a key to load without waiting for any holder to be judged dead.
func (g *buggyGame) reload(on *server, key string) *session {
	g.t.Helper()
	p := on.loading(key)
	g.within(g.soon+g.beat/2, "loading "+key+" again", p.load.Done)
	return p.opened()
}

// audit checks all that must hold once the bug has struck. It loads both keys again on the given server.
func (g *buggyGame) audit(again *server) {
	victim := g.victim()
	other := map[string]string{ana: bob, bob: ana}[victim]
	reloaded := map[string]*session{victim: g.reload(again, victim)}

	if p := g.sessions[other]; p != nil {
		p.release()
		g.check(errors.Is(p.Err(), keepblox.ErrReleased) || errors.Is(p.Err(), keepblox.ErrHandedOver),
			"the other profile ended with %v", p.Err())
	}
	reloaded[other] = g.reload(again, other)
	g.Run(g.soon + g.beat) // for parcels to arrive

	for key, p := range g.sessions {
		g.is(p.Err(), keepblox.ErrEnded)
		reasons := g.endings.of(p.Profile)
		g.check(len(reasons) == 1, "OnEnded was called for %s with %v, want one call", key, reasons)
		g.is(reasons[0], keepblox.ErrEnded)
	}
	if played := g.played[victim]; played != nil {
		between(g.world, "the victim's coins", reloaded[victim].data().Coins, *played-stepsPerBeat-1, *played)
	}
	if played := g.played[other]; played != nil {
		reloaded[other].has(*played)
	}
	g.auditItems(reloaded)

	g.ok(g.shutDownPromptly())
	g.victim()
	g.b.quiet()
}

func (g *buggyGame) auditItems(profiles map[string]*session) {
	owners := map[string]string{}
	for _, key := range []string{ana, bob} {
		for _, item := range profiles[key].data().Items {
			g.check(owners[item] == "", "the %s is duplicated", item)
			owners[item] = key
		}
	}
	for item, key := range g.owed {
		equal(g.world, "the owner of the "+item, owners[item], key)
	}
	for _, item := range []string{"parcel", "sword", "shield"} {
		g.check(owners[item] != "", "the %s is lost", item)
	}
	g.check(owners["sword"] != owners["shield"], "the trade took effect on one side: %v", owners)
}

func (g *buggyGame) shutDownPromptly() error {
	g.t.Helper()
	shutdown := g.a.Go(g.library.Shutdown)
	g.within(g.soon, "the shutdown", shutdown.Done)
	equal(g.world, "the number of sessions", g.library.Health().Profiles, 0)
	return shutdown.Wait()
}

var bugModels = []model{sqlite, postgres, roblox}

// sweepBug tells a story with the bug in the first call after the story has armed it, then in the
// second, and so on until the story has no such call.
func sweepBug(t *testing.T, models []model, story func(g *buggyGame, arm func())) {
	for _, m := range models {
		for call, struck := int64(1), true; struck; call++ {
			struck = false
			t.Run(fmt.Sprintf("%s/%d", m.Name, call), func(t *testing.T) {
				g := newBuggyGame(newWorld(t, m, sim.Test(t, sim.Options{Seed: 1, Model: m.Model})))
				defer func() {
					struck = g.bug.struck()
					if struck && t.Failed() {
						t.Logf("the panic was in %s", *g.bug.site.Load())
					} else if !struck && call == 1 {
						t.Error("the bug never struck")
					}
				}()
				story(g, func() { g.bug.countdown.Store(call) })
			})
		}
	}
}

func TestPanicInAnActorEndsOnlyItsSession(t *testing.T) {
	for i, c := range []struct {
		name              string
		playOn, elsewhere bool
	}{
		{name: "loaded again at once"},
		{name: "loaded elsewhere at once", elsewhere: true},
		{name: "used after its end", playOn: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			models := bugModels
			if *seeds == 1 {
				models = models[i : i+1] // in a short run, the cases share the models out
			}
			sweepBug(t, models, func(g *buggyGame, arm func()) {
				arm()
				g.tell(c.playOn)
				switch {
				case g.bug.struck() && c.elsewhere:
					g.audit(g.b)
				case g.bug.struck():
					g.audit(g.a)
				default:
					equal(g.world, "the number of moves that were acknowledged", len(g.owed), 5)
				}
			})
		})
	}
}

func TestPanicInAnActorDoesNotHoldUpAShutdown(t *testing.T) {
	sweepBug(t, bugModels, func(g *buggyGame, arm func()) {
		g.join(ana)
		g.join(bob)
		g.beats(3)
		arm()
		err := g.shutDownPromptly()
		victim := ""
		if g.bug.struck() {
			victim = g.victim()
		}
		for _, key := range []string{ana, bob} {
			coins, played := g.stored(key).Coins, *g.played[key]
			g.freeWith(key, coins)
			if key == victim {
				g.aboutABeat(coins, played)
			} else {
				equal(g.world, "the other profile's coins", coins, played)
			}
			if coins != played {
				g.mentions(err, key)
			}
			equal(g.world, "the number of calls of OnEnded", len(g.endings.of(g.sessions[key].Profile)), 1)
		}
	})
}

func TestPanicInAnActorLeavesNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	bug := &buggyRuntime{Runtime: services.RealRuntime()}
	reports, ended := make(chan error, 8), make(chan error, 8)
	s := startLive(t, memory.New(),
		keepblox.ServerOptions{Runtime: bug, OnError: func(err error) { reports <- err }},
		options{OnEnded: func(_ *keepblox.Profile[Player], reason error) { ended <- reason }})
	p := s.load(t, ana)
	must(t, p.Mutate(func(d *Player) { d.Coins = 5 }))
	must(t, p.Save(t.Context()))

	bug.countdown.Store(1)
	if err := p.Save(t.Context()); !errors.Is(err, keepblox.ErrEnded) {
		t.Fatalf("the save returned %v, want the end of the session", err)
	}
	<-p.Done()
	if coins := s.load(t, ana).Data().Coins; coins != 5 {
		t.Errorf("the next session has %d coins, want 5", coins)
	}
	if reason := <-ended; !errors.Is(reason, keepblox.ErrEnded) {
		t.Errorf("OnEnded was given %v", reason)
	}
	if report := <-reports; !strings.Contains(report.Error(), actorBug) {
		t.Errorf("the report is %v", report)
	}
	must(t, s.server.Shutdown(t.Context()))
	if len(reports) > 0 {
		t.Errorf("there is a second report: %v", <-reports)
	}
}
