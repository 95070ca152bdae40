package specs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/sim"
)

const (
	tick    = 5 * time.Millisecond
	silence = 3 * time.Second
)

// engineModels have the two ways of trading, and the slowest and the quickest beats.
var engineModels = []model{sqlite, postgres, roblox}

// avatar is a player in an engine, which owns the coins and the items.
type avatar struct {
	*session
	thread *sim.Thread
	coins  int64
	items  []string
	ground int64 // the coins that were dropped into the world

	spawned, held bool
	stopped       error
	calls         []string
	before        func(call string) // runs first in each of the engine's functions
}

func (a *avatar) note(call string) {
	if a.stopped != nil {
		a.s.w.t.Errorf("%s was called after Stop", call)
	}
	a.calls = append(a.calls, call)
	if a.before != nil {
		a.before(call)
	}
}

func (a *avatar) engine() keepblox.Engine[Player] {
	return keepblox.Engine[Player]{
		Run:    a.thread.Run,
		Thread: a.thread,
		Pull:   func(d *Player) { a.note("pull"); d.Coins, d.Items = a.coins, a.items },
		Push:   func(d *Player) { a.note("push"); a.coins, a.items, a.spawned = d.Coins, d.Items, true },
		Hold:   func(held bool) { a.note(fmt.Sprint("hold ", held)); a.held = held },
		Stop:   func(reason error) { a.note("stop"); a.stopped = reason },
	}
}

func (p *session) attach(thread *sim.Thread) *avatar {
	p.s.w.t.Helper()
	a := &avatar{session: p, thread: thread}
	p.s.w.ok(p.do(func() error { return p.Attach(a.engine()) }))
	return a
}

// spawn loads a player with some coins into an engine.
func (s *server) spawn(thread *sim.Thread, key string, coins int64) *avatar {
	s.w.t.Helper()
	a := s.load(key).set(coins).attach(thread)
	s.w.within(time.Second, "the first push", func() bool { return a.spawned })
	return a
}

// inEngine changes the player as the engine does, without the library.
func (a *avatar) inEngine(change func()) {
	a.s.w.ok(a.thread.Do(func(context.Context) error { change(); return nil }))
}

func (a *avatar) earn(coins int64) { a.inEngine(func() { a.coins += coins }) }

// dropCoins drops a coin at every tick, for as long as the player may.
func (a *avatar) dropCoins() {
	var drop func()
	drop = func() {
		if a.stopped != nil {
			return
		}
		if !a.held {
			a.coins--
			a.ground++
		}
		a.thread.Run(drop)
	}
	a.thread.Run(drop)
}

func (a *avatar) count(call string) int {
	return len(slices.DeleteFunc(slices.Clone(a.calls), func(other string) bool { return other != call }))
}

func grant500(d *Player) error {
	d.Coins += 500
	return nil
}

var takesCoins = options{OnMessage: func(d *Player, m keepblox.Message) error {
	var coins int64
	err := m.Decode(&coins)
	d.Coins += coins
	return err
}}

func (s *server) operate(act func(context.Context, *admin.Client) error) error {
	o := s.Options()
	return s.Do(func(ctx context.Context) error {
		simulated := admin.Options{Runtime: o.Runtime, ActorSystem: o.ActorSystem, Logger: o.Logger}
		c, err := admin.New(s.Backend(), simulated)
		if err != nil {
			return err
		}
		return errors.Join(act(ctx, c), c.Close(ctx))
	})
}

func TestPlayInAnEngineSurvivesACrash(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		a := s.spawn(s.NewThread(tick), ana, 100)
		equal(w, "the first call", a.calls[0], "push")
		a.earn(5)
		a.change(func(d *Player) { d.Name = "Ana" })
		w.Run(w.beat + w.beat/2)
		s.Crash()
		same(w, w.start("B").load(ana).data(), Player{Coins: 105, Name: "Ana"})
	}, engineModels...)
}

func TestMutateBetweenABeatAndItsPullIsKept(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		a := s.spawn(s.NewThread(tick), ana, 100)
		a.earn(5)
		a.thread.Hang(2 * w.beat)
		w.Run(w.beat + w.beat/2)
		a.change(func(d *Player) { d.Name = "Ana" })
		w.Run(w.beat)
		same(w, a.data(), Player{Coins: 105, Name: "Ana"})
	}, sqlite)
}

func TestSaveStoresTheEnginesPlayOfThatMoment(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		a := s.spawn(s.NewThread(tick), ana, 100)
		a.earn(5)
		w.ok(a.trySave())
		equal(w, "the stored coins", w.stored(ana).Coins, 105)
	}, engineModels...)
}

func TestEveryEndOfASessionPullsAndStopsInOneStep(t *testing.T) {
	ends := map[string]struct {
		end    func(a *avatar)
		reason error
	}{
		"release":   {func(a *avatar) { a.s.w.ok(a.tryRelease()) }, keepblox.ErrReleased},
		"hand-over": {func(a *avatar) { a.s.w.start("B").load(ana).release() }, keepblox.ErrHandedOver},
		"replace":   {func(a *avatar) { a.s.load(ana, keepblox.Replace()).release() }, keepblox.ErrReplaced},
		"shutdown":  {func(a *avatar) { a.s.w.ok(a.s.shutdown()) }, keepblox.ErrShutdown},

		"release on the thread": {func(a *avatar) { a.s.w.ok(a.thread.Do(a.Release)) }, keepblox.ErrReleased},
		"close on the thread":   {func(a *avatar) { a.s.w.ok(a.thread.Do(a.s.store.Close)) }, keepblox.ErrShutdown},
		"shutdown on the thread": {
			func(a *avatar) { a.s.w.ok(a.thread.Do(a.s.KeepBlox().Shutdown)) }, keepblox.ErrShutdown,
		},
	}
	for name, c := range ends {
		t.Run(name, func(t *testing.T) {
			spec(t, func(w *world) {
				s := w.start("A")
				a := s.spawn(s.NewThread(tick), ana, 10_000)
				a.dropCoins()
				w.Run(w.beat / 3)
				c.end(a)
				w.Run(w.soon)
				w.is(a.stopped, c.reason)
				w.check(a.ground > 0, "nothing was dropped")
				equal(w, "the coins in the record and on the ground", w.stored(ana).Coins+a.ground, 10_000)
				s.quiet()
			}, engineModels...)
		})
	}
}

func TestEngineIsStoppedWhenTheSessionIsLostOrTorn(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		thread := s.NewThread(tick)
		stolen, torn := s.spawn(thread, ana, 1), s.spawn(thread, bob, 1)
		w.start("B").load(ana, keepblox.Steal())
		w.ok(torn.do(func() error {
			defer func() { _ = recover() }()
			return torn.Mutate(func(*Player) { panic("boom") })
		}))
		w.beats(2)
		w.is(stolen.stopped, keepblox.ErrLost)
		w.is(torn.stopped, keepblox.ErrTorn)
	}, engineModels...)
}

// Each of these gives ana 500 coins.
var grants = map[string]func(ctx context.Context, a, other *avatar) error{
	"purchase": func(ctx context.Context, a, _ *avatar) error { return a.Purchase(ctx, "order", grant500) },
	"edit":     func(ctx context.Context, a, _ *avatar) error { return a.s.store.Edit(ctx, ana, grant500) },
	"mail":     func(ctx context.Context, a, _ *avatar) error { return a.s.store.Send(ctx, ana, 500) },
	"transfer": func(ctx context.Context, a, other *avatar) error {
		return other.Transfer(ctx, func(_ *Player, out keepblox.Outbox) error {
			out.Send(a.s.store, ana, 500)
			return nil
		})
	},
	"trade": func(ctx context.Context, a, other *avatar) error {
		return keepblox.Trade(ctx, a.Profile, other.Profile, func(d, _ *Player) error { return grant500(d) })
	},
}

func TestChangeByTheLibraryReachesTheEngineOnceAndUndoesNoPlay(t *testing.T) {
	for name, give := range grants {
		for _, onThread := range []bool{false, true} {
			t.Run(fmt.Sprint(name, "/on the thread ", onThread), func(t *testing.T) {
				spec(t, func(w *world) {
					s := w.start("A", takesCoins)
					thread := s.NewThread(tick)
					a, other := s.spawn(thread, ana, 10_000), s.spawn(thread, bob, 0)
					a.dropCoins()
					w.Run(w.beat / 3)
					start := s.Go
					if onThread {
						start = thread.Go
					}
					call := start(func(ctx context.Context) error { return give(ctx, a, other) })
					w.ok(call.Wait())
					w.check(call.Took() < silence || w.Rationed, "the call took %v", call.Took())
					if name != "mail" && name != "transfer" {
						equal(w, "the coins on its return", a.coins+a.ground, 10_500)
					}
					w.beats(2)
					equal(w, "the coins in the engine", a.coins+a.ground, 10_500)
					w.ok(a.tryRelease())
					equal(w, "the stored coins", w.stored(ana).Coins+a.ground, 10_500)
					s.quiet()
				}, engineModels...)
			})
		}
	}
}

func TestOperatorsEditReachesTheEngineAndStays(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		a := s.spawn(s.NewThread(tick), ana, 10_000)
		a.inEngine(func() { a.items = []string{"axe"} })
		a.dropCoins()
		w.ok(w.start("Operator").operate(func(ctx context.Context, c *admin.Client) error {
			patch := jsontext.Value(`[{"op":"add","path":"/items/-","value":"owl"}]`)
			_, err := c.Edit(ctx, players, ana, patch, admin.EditOptions{})
			return err
		}))
		w.beats(2)
		w.ok(a.tryRelease())
		same(w, w.stored(ana), Player{Coins: 10_000 - a.ground, Items: []string{"axe", "owl"}})
	}, sqlite, postgres)
}

func TestEngineHoldsThePlayerWhileATradeIsUndecided(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		a, b := s.spawn(s.NewThread(tick), ana, 10_000), s.spawn(s.NewThread(tick), bob, 0)
		a.dropCoins()
		w.Inject(sim.Fault{Op: sim.Put, Effect: sim.Hold, Delay: 2 * w.beat, Times: 1})
		trade := s.Go(func(ctx context.Context) error { return grants["trade"](ctx, a, b) })
		w.Run(w.beat)
		w.check(a.held && b.held && !trade.Done(), "the players are held: %v and %v", a.held, b.held)
		w.ok(trade.Wait())
		w.check(!a.held && !b.held, "the players are still held")
		calls := strings.Join(a.calls, ",")
		w.check(strings.Contains(calls, "hold true,pull,push,hold false"), "the engine got %s", calls)

		w.is(s.Do(func(ctx context.Context) error {
			return keepblox.Trade(ctx, a.Profile, b.Profile, func(d, _ *Player) error { d.Coins = 0; return errGame })
		}), errGame)
		w.check(!a.held && !b.held, "a refused trade has left the players held")
		equal(w, "the coins", a.coins+a.ground, 10_500)
	}, engineModels...)
}

func TestProfileWhoseEngineCannotHoldCannotTrade(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		thread := s.NewThread(tick)
		a, b := &avatar{session: s.load(ana), thread: thread}, s.spawn(thread, bob, 0)
		engine := a.engine()
		engine.Hold = nil
		w.ok(a.do(func() error { return a.Attach(engine) }))
		err := s.Do(func(ctx context.Context) error { return grants["trade"](ctx, a, b) })
		w.is(err, keepblox.ErrInvalid)
		w.mentions(err, "Hold")
	}, sqlite)
}

// The thread's call waits for a trade, which waits for a visit to that same thread.
func TestCallOnTheThreadServesTheCallsThatItWaitsFor(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		thread := s.NewThread(tick)
		a, b := s.spawn(thread, ana, 0), s.spawn(thread, bob, 0)
		trade := s.Go(func(ctx context.Context) error { return grants["trade"](ctx, a, b) })
		w.within(time.Second, "holding the first player", func() bool { return a.held })
		purchase := thread.Go(func(ctx context.Context) error { return grants["purchase"](ctx, a, b) })
		w.ok(errors.Join(trade.Wait(), purchase.Wait()))
		between(w, "the purchase's time", purchase.Took(), 0, w.soon)
		equal(w, "the coins", a.coins, 1000)
	}, sqlite, postgres)
}

func TestCallsThatFollowAttachOnTheThreadNeedNoVisit(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		a := &avatar{session: s.load(ana).set(1), thread: s.NewThread(tick)}
		calls := a.thread.Go(func(ctx context.Context) error {
			return errors.Join(a.Attach(a.engine()), a.Purchase(ctx, "order", grant500), a.Save(ctx))
		})
		w.ok(calls.Wait())
		between(w, "their time", calls.Took(), 0, w.soon)
		w.Run(w.soon)
		equal(w, "the engine's coins", a.coins, 501)
	}, sqlite)
}

func TestTradeOnTheThreadRightAfterAttachDoesNotWaitForIt(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		thread := s.NewThread(tick)
		a := &avatar{session: s.load(ana).set(100), thread: thread}
		b := &avatar{session: s.load("bo").set(100), thread: thread}
		match := thread.Go(func(ctx context.Context) error {
			return errors.Join(a.Attach(a.engine()), b.Attach(b.engine()), payOneCoin(ctx, a, b))
		})
		w.ok(match.Wait())
		between(w, "the time that the thread stood still", match.Took(), 0, time.Second)
		w.within(time.Second, "the pushes", func() bool { return a.coins == 99 && b.coins == 101 })
	}, sqlite)
}

func payOneCoin(ctx context.Context, from, to *avatar) error {
	return keepblox.Trade(ctx, from.Profile, to.Profile, func(from, to *Player) error {
		from.Coins--
		to.Coins++
		return nil
	})
}

func TestEngineWithNoWaitingRefusesCallsOnItsThread(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		a := &avatar{session: s.load(ana).set(100), thread: s.NewThread(tick)}
		engine := a.engine()
		engine.NoWaiting = true
		var unpin func()
		w.ok(a.do(func() (err error) {
			unpin, err = a.Pin(time.Hour)
			return errors.Join(err, a.Attach(engine))
		}))
		w.Run(time.Second)
		buy := func(ctx context.Context) error { return a.Purchase(ctx, "order", grant500) }
		w.is(a.thread.Do(buy), keepblox.ErrReentrant)
		equal(w, "the coins after the refusal", a.coins, 100)
		w.ok(s.Do(buy))
		a.inEngine(unpin)
		w.Run(time.Second)
		equal(w, "the coins elsewhere", w.start("B").load(ana).data().Coins, 600)
	}, sqlite)
}

func TestGainOfAHeldPlayerOutlastsTheEndOfTheSession(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		thread := s.NewThread(tick)
		a, b := s.spawn(thread, ana, 100), s.spawn(thread, "bo", 100)
		a.before = func(call string) {
			if call == "hold false" {
				a.coins += 20
			}
		}
		outage := w.Outage(sim.Put)
		trade := s.Go(func(ctx context.Context) error { return payOneCoin(ctx, a, b) })
		w.Run(time.Second)
		release := s.Go(a.Release)
		w.Run(time.Second)
		outage.Clear()
		w.ok(errors.Join(trade.Wait(), release.Wait()))
		equal(w, "the stored coins", w.stored(ana).Coins, 119)
	}, sqlite, postgres)
}

func TestStopThatTheEngineDropsIsGivenAgain(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		a := &avatar{session: s.load(ana), thread: s.NewThread(tick)}
		engine, full := a.engine(), false
		engine.Run = func(f func()) {
			if !full {
				a.thread.Run(f)
			}
		}
		w.ok(a.do(func() error { return a.Attach(engine) }))
		w.Run(time.Second)
		full = true
		w.start("B").load(ana)
		full = false
		w.within(5*time.Second, "the end of play", func() bool { return a.stopped != nil })
	}, sqlite)
}

func TestHungEngineCostsOnlyItsOwnPlayers(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A", takesCoins)
		thread := s.NewThread(tick)
		a, other := s.spawn(thread, ana, 100), s.spawn(s.NewThread(tick), bob, 100)
		s.spawn(thread, "cat", 0)
		thread.Hang(10 * time.Second)
		purchase := s.Go(func(ctx context.Context) error { return grants["purchase"](ctx, a, nil) })
		w.ok(s.Do(func(ctx context.Context) error { return s.store.Send(ctx, ana, 7) }))
		w.is(purchase.Wait(), keepblox.ErrBusy)
		between(w, "the wait for the engine", purchase.Took(), silence-w.beat, silence+w.soon)

		other.earn(5)
		w.beats(2)
		safe, err := s.peek(bob)
		w.ok(err)
		equal(w, "the other engine's crash-safe coins", safe.Coins, 105)
		between(w, "the exposure", s.KeepBlox().Health().Exposure, silence, 10*time.Second)
		s.reported("engine", "has not run")

		w.Run(7 * time.Second)
		w.check(!a.ended(), "the session has ended: %v", a.Err())
		equal(w, "the coins, with the mail and without the purchase", a.coins, 107)
		between(w, "the exposure", s.KeepBlox().Health().Exposure, 0, 2*w.beat)
	}, sqlite, postgres)
}

func TestSessionEndsOnItsLastPullIfTheEngineDoesNotAnswer(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		hung, closed := s.spawn(s.NewThread(tick), ana, 100), s.spawn(s.NewThread(tick), bob, 100)
		hung.earn(5)
		w.beats(1)
		hung.thread.Hang(time.Minute)
		closed.thread.Close()

		next := w.start("B").load(ana).has(105)
		between(w, "the hand-over's time", next.load.Took(), 0, silence+2*w.beat+w.soon)
		w.is(closed.tryRelease(), keepblox.ErrEngine)
		w.freeWith(bob, 100)

		pulls := hung.count("pull")
		w.Run(time.Minute)
		w.is(hung.stopped, keepblox.ErrHandedOver)
		equal(w, "the pulls after the end", hung.count("pull")-pulls, 0)
	}, engineModels...)
}

func TestEngineThatDropsAFunctionIsGivenAnother(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		a, drops := &avatar{session: s.load(ana).set(1), thread: s.NewThread(tick)}, 1
		engine := a.engine()
		engine.Run = func(f func()) {
			drops--
			if drops < 0 {
				a.thread.Run(f)
			}
		}
		w.ok(a.do(func() error { return a.Attach(engine) }))
		w.within(silence, "the first push", func() bool { return a.spawned })
	}, sqlite)
}

func TestStuckCallbackDoesNotHoldUpItsEnginesThread(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		thread := s.NewThread(tick)
		a, other := s.spawn(thread, ana, 0), s.spawn(thread, bob, 0)
		s.Go(func(context.Context) error { return a.View(func(*Player) { s.Sleep(2 * time.Second) }) })
		a.earn(1)
		for range 3 {
			w.beats(1)
			save := s.Go(other.Save)
			w.ok(save.Wait())
			between(w, "the other player's save", save.Took(), 0, w.soon)
		}
		w.beats(2)
		a.has(1)
	}, sqlite)
}

func TestPanicInPullChangesNothing(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A", takesCoins)
		a, broken := &avatar{session: s.load(ana).set(100), thread: s.NewThread(tick)}, true
		engine := a.engine()
		pull := engine.Pull
		engine.Pull = func(d *Player) {
			d.Coins = 0
			if broken {
				panic("boom")
			}
			pull(d)
		}
		w.ok(a.do(func() error { return a.Attach(engine) }))
		w.Run(w.soon)
		a.earn(5)
		w.is(s.Do(func(ctx context.Context) error { return grants["purchase"](ctx, a, nil) }), keepblox.ErrEngine)
		w.ok(s.Do(func(ctx context.Context) error { return s.store.Send(ctx, ana, 7) }))
		w.beats(2)
		a.has(100)
		s.reported("engine", "Pull", "boom")
		broken = false
		w.beats(1)
		a.has(112)
	}, sqlite)
}

func TestPanicInPushEndsTheSessionAndKeepsTheChange(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		a := s.spawn(s.NewThread(tick), ana, 100)
		a.before = func(call string) {
			if call == "push" {
				a.coins = 0
				panic("boom")
			}
		}
		w.ok(s.Do(func(ctx context.Context) error { return grants["purchase"](ctx, a, nil) }))
		w.Run(w.soon)
		w.is(a.stopped, keepblox.ErrEnded, keepblox.ErrEngine)
		w.freeWith(ana, 600)
		s.reported("engine", "Push", "boom")
	}, sqlite)
}

func TestEngineAndDataShareNoMemory(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		a := s.load(ana).change(func(d *Player) { d.Items = []string{"axe"} }).attach(s.NewThread(tick))
		for _, item := range []string{"bow", "cap"} { // the first is what Push gave, and the second what Pull took
			w.ok(a.trySave())
			before := a.data().Items[0]
			a.inEngine(func() { a.items[0] = item })
			equal(w, "the item before the next pull", a.data().Items[0], before)
		}
	}, sqlite)
}

func TestPlayersOnOneThreadShareItsVisits(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		thread, visits, longest := s.NewThread(50*time.Millisecond), 0, time.Duration(0)
		run := func(f func()) {
			thread.Run(func() {
				start := w.Now()
				f()
				visits, longest = visits+1, max(longest, w.Now()-start)
			})
		}
		var all []*avatar
		for _, p := range s.loadAll(40) {
			a := &avatar{session: p, thread: thread, before: func(string) { s.Sleep(100 * time.Microsecond) }}
			engine := a.engine()
			engine.Run = run
			w.ok(p.do(func() error { return p.Attach(engine) }))
			all = append(all, a)
		}
		w.beats(2)
		visits, all[39].calls = 0, nil
		w.Run(4 * w.beat)
		between(w, "the last player's pulls", all[39].count("pull"), 3, 5)
		between(w, "the visits", visits, 12, 25)
		between(w, "the longest visit", longest, time.Millisecond, 2*time.Millisecond)
	}, sqlite)
}

func TestAttachRefusesWhatCannotWork(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A")
		a := &avatar{session: s.load(ana), thread: s.NewThread(tick)}
		attach := func(spoil func(*keepblox.Engine[Player])) error {
			engine := a.engine()
			spoil(&engine)
			return a.do(func() error { return a.Attach(engine) })
		}
		w.is(attach(func(e *keepblox.Engine[Player]) { e.Stop = nil }), keepblox.ErrInvalid)
		w.is(attach(func(e *keepblox.Engine[Player]) { e.Thread = []int{1} }), keepblox.ErrInvalid)
		var inside error
		a.before = func(string) { inside = a.Mutate(func(*Player) {}) }
		w.ok(attach(func(*keepblox.Engine[Player]) {}))
		w.is(attach(func(*keepblox.Engine[Player]) {}), keepblox.ErrInvalid)
		w.Run(w.soon)
		w.is(inside, keepblox.ErrReentrant)
		w.ok(a.tryRelease())
		w.is(attach(func(*keepblox.Engine[Player]) {}), keepblox.ErrReleased)
	}, sqlite)
}

func TestOnSavingCannotEraseAChangeBeforeItIsStored(t *testing.T) {
	for name, give := range grants {
		t.Run(name, func(t *testing.T) {
			spec(t, func(w *world) {
				o := takesCoins
				o.OnSaving = func(_ string, d *Player, _ error) { d.Coins = 7 }
				s := w.start("A", o)
				a, other := &avatar{session: s.load(ana)}, &avatar{session: s.load(bob)}
				w.ok(a.trySave())
				w.ok(s.Do(func(ctx context.Context) error { return give(ctx, a, other) }))
				w.within(w.beat+w.soon, "storing the grant", func() bool { return w.stored(ana).Coins == 507 })
				w.Run(w.soon)
				s.reported("hook", "OnSaving", "coins", "Attach")
			}, sqlite, roblox)
		})
	}
}

func TestOnSavingStillSeesAndAddsToAPurchase(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A", options{OnSaving: func(_ string, d *Player, _ error) { d.Name = fmt.Sprint(d.Coins) }})
		p := s.load(ana)
		w.ok(s.Do(func(ctx context.Context) error { return p.Purchase(ctx, "order", grant500) }))
		same(w, w.stored(ana), Player{Coins: 500, Name: "500"})
		s.quiet()
	}, sqlite, roblox)
}
