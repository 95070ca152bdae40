package specs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// blocker is a wait that a story can put into any of the game's callbacks.
type blocker struct {
	server *sim.Server
	on     bool
	only   string // the name in the data that it waits for
}

func (b *blocker) waitForTheShop(d *Player) {
	for b.on && d.Name == b.only {
		b.server.Sleep(100 * time.Millisecond)
	}
}

// stuckPlaces are the places where the game's code can hold a session up. Each has a way to get there.
var stuckPlaces = map[string]struct {
	options func(b *blocker) options
	enter   func(b *blocker, p *session)
}{
	"OnSaving": {options: func(b *blocker) options {
		return options{OnSaving: func(_ string, d *Player, _ error) { b.waitForTheShop(d) }}
	}},
	"Validate": {
		options: func(b *blocker) options {
			return options{Validate: func(d *Player) error { b.waitForTheShop(d); return nil }}
		},
		enter: func(_ *blocker, p *session) { p.set(99) },
	},
	"Score": {
		options: func(b *blocker) options {
			score := func(d *Player, _ int64) (int64, bool) { b.waitForTheShop(d); return 0, false }
			return options{Leaderboards: []keepblox.Leaderboard[Player]{{Name: "top", Score: score}}}
		},
		enter: func(_ *blocker, p *session) { p.set(99) },
	},
	"Mutate": {enter: func(b *blocker, p *session) {
		p.s.Go(func(context.Context) error {
			return p.Mutate(func(d *Player) { d.Coins = 99; b.waitForTheShop(d) })
		})
	}},
	"Purchase": {enter: func(b *blocker, p *session) {
		p.s.Go(func(ctx context.Context) error {
			return p.Purchase(ctx, "order", func(d *Player) error { d.Coins = 99; b.waitForTheShop(d); return nil })
		})
	}},
	"OnMessage": {
		options: func(b *blocker) options {
			return options{OnMessage: func(d *Player, _ keepblox.Message) error {
				d.Coins = 99
				b.waitForTheShop(d)
				return nil
			}}
		},
		enter: func(_ *blocker, p *session) {
			p.s.Go(func(ctx context.Context) error { return p.s.store.Send(ctx, ana, "hello") })
		},
	},
}

// whileStuck tells a story for each place. Ana is stuck there, with 7 coins in her last snapshot.
func whileStuck(t *testing.T, story func(w *world, b *blocker, p *session), models ...model) {
	for name, place := range stuckPlaces {
		t.Run(name, func(t *testing.T) {
			specOver(t, 1, func(w *world) {
				process := w.Start("A", sim.ServerOptions{Players: 10})
				b := &blocker{server: process, only: ana}
				var o options
				if place.options != nil {
					o = place.options(b)
				}
				a := w.open(process, o)
				p := a.load(ana)
				p.change(func(d *Player) { d.Name, d.Coins = ana, 7 })
				w.beats(2)
				b.on = true
				if place.enter != nil {
					place.enter(b, p)
				}
				w.beats(1)
				story(w, b, p)
				b.on = false
				w.Run(time.Second)
			}, models...)
		})
	}
}

func (s *server) stuckReports(key string) (found []error) {
	for _, err := range s.reports("stuck") {
		if e, _ := errors.AsType[*keepblox.Error](err); e.Key == key {
			found = append(found, err)
		}
	}
	return found
}

func TestStuckCallbackIsReportedOnceWithItsStack(t *testing.T) {
	whileStuck(t, func(w *world, b *blocker, p *session) {
		w.Run(20 * time.Second)
		reports := p.s.stuckReports(ana)
		equal(w, "the reports", len(reports), 1)
		w.mentions(reports[0], "waitForTheShop", "stuck_test.go")
		health := p.s.KeepBlox().Health()
		w.check(health.Stuck > 0 && health.Exposure > 10*time.Second, "the health is %+v", health)

		b.on = false
		w.Run(3 * w.beat)
		equal(w, "the stuck callbacks", p.s.KeepBlox().Health().Stuck, 0)
		between(w, "the exposure", p.s.KeepBlox().Health().Exposure, 0, 2*w.beat)
		p.set(8).release() // nobody wanted the key, so the session has lost nothing
		w.freeWith(ana, 8)
	}, database, roblox)
}

func TestStuckProfileOpensElsewhereOnItsLastCrashSafeState(t *testing.T) {
	whileStuck(t, func(w *world, b *blocker, p *session) {
		elsewhere := w.start("B").load(ana).has(7)
		between(w, "the load's time", elsewhere.load.Took(), 0, 10*time.Second)
		w.is(p.mutate(func(*Player) {}), keepblox.ErrEnded)
		w.is(p.tryRelease(), keepblox.ErrStuck)

		// When the callback does return, nothing of it is stored.
		elsewhere.set(20).save()
		b.on = false
		w.beats(3)
		p.has(7)
		elsewhere.set(21).release()
		w.freeWith(ana, 21)
		equal(w, "the internal errors", len(p.s.reports("internal")), 0)
		w.ok(p.s.shutdown())
	})
}

func TestStuckProfileOpensAgainOnItsOwnServer(t *testing.T) {
	for name, option := range map[string]keepblox.LoadOption{
		"plain": nil, "Replace": keepblox.Replace(), "Reuse": keepblox.Reuse(),
	} {
		t.Run(name, func(t *testing.T) {
			whileStuck(t, func(w *world, b *blocker, p *session) {
				w.Run(5 * time.Second)
				again := p.s.loading(ana, option)
				w.within(time.Second, "the old session's end", p.ended)
				b.on = false
				again.opened()
				w.check(again.Profile != p.Profile, "the load returned the stuck profile")
				again.set(30)
				w.beats(2)
				p.s.Crash()
				w.start("B").load(ana).has(30)
			}, database)
		})
	}
}

func TestCallsOnAStuckProfileDoNotHangTheGameLoop(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p, b := a.load(ana), &blocker{server: a.Server, on: true}
		first := a.Go(func(context.Context) error { return p.Mutate(b.waitForTheShop) })
		w.Run(w.soon)
		waiting := a.Go(func(context.Context) error { return p.Update(func(*Player) error { return nil }) })
		w.within(7*time.Second, "the waiting call's answer", waiting.Done)
		w.is(waiting.Wait(), keepblox.ErrBusy)
		later := a.Go(func(context.Context) error { return p.View(func(*Player) {}) })
		w.is(later.Wait(), keepblox.ErrBusy)
		equal(w, "a later call's time", later.Took(), 0)

		b.on = false
		w.ok(first.Wait())
		p.set(1).release()
	}, database, roblox)
}

func TestChangeThatReturnsAfterItsSessionWasGivenUpFails(t *testing.T) {
	calls := map[string]func(p *session, ctx context.Context, change func(*Player) error) error{
		"Mutate": func(p *session, _ context.Context, change func(*Player) error) error {
			return p.Mutate(func(d *Player) { _ = change(d) })
		},
		"Update": func(p *session, _ context.Context, change func(*Player) error) error { return p.Update(change) },
		"Edit": func(p *session, ctx context.Context, change func(*Player) error) error {
			return p.Edit(ctx, change)
		},
	}
	for name, call := range calls {
		t.Run(name, func(t *testing.T) {
			spec(t, func(w *world) {
				ended := 0
				a := w.start("A", options{OnEnded: func(p *keepblox.Profile[Player], reason error) {
					w.is(reason, keepblox.ErrStuck)
					equal(w, "the coins that OnEnded sees", p.Data().Coins, 0)
					ended++
				}})
				p, b := a.load(ana), &blocker{server: a.Server, on: true}
				late := a.Go(func(ctx context.Context) error {
					return call(p, ctx, func(d *Player) error { d.Coins = 99; b.waitForTheShop(d); return nil })
				})
				w.Run(w.soon)
				w.start("B").load(ana).has(0).release()
				equal(w, "the calls of OnEnded", ended, 1)
				b.on = false
				w.is(late.Wait(), keepblox.ErrStuck)
				w.beats(2)
				equal(w, "the calls of OnEnded", ended, 1)
				w.freeWith(ana, 0)
			}, database)
		})
	}
}

func TestStuckAndSlowCallbacksCostOtherPlayersNothing(t *testing.T) {
	hooks := map[string]func(wait func(*Player)) options{
		"OnSaving": func(wait func(*Player)) options {
			return options{OnSaving: func(_ string, d *Player, _ error) { wait(d) }}
		},
		"Validate": func(wait func(*Player)) options {
			return options{Validate: func(d *Player) error { wait(d); return nil }}
		},
	}
	const stuck, slow = 10, 300
	for name, hook := range hooks {
		t.Run(name, func(t *testing.T) {
			specOver(t, 1, func(w *world) {
				process := w.Start("A", sim.ServerOptions{})
				b := &blocker{server: process, only: "stuck"}
				a := w.open(process, hook(func(d *Player) {
					b.waitForTheShop(d)
					if b.on {
						process.Sleep(25 * time.Millisecond) // as long in all as 4 ms for each of 2,000
					}
				}))
				all := a.loadAll(stuck + slow)
				played := make([]*int64, len(all))
				for i, p := range all {
					if i < stuck {
						p.change(func(d *Player) { d.Name = "stuck" })
					}
					played[i] = p.play()
				}
				b.on = true
				w.Run(6*time.Second + w.beat/2)
				a.Crash()
				after := w.start("B")
				for i := stuck; i < len(all); i += 7 {
					d, err := after.peek(numbered(i))
					w.ok(err)
					between(w, "the steps that were lost", *played[i]-d.Coins, 0, 2*stepsPerBeat-1)
				}
			}, database)
		})
	}
}

func TestStuckHooksAreFoundAndDelayNoOtherKey(t *testing.T) {
	spec(t, func(w *world) {
		process := w.Start("A", sim.ServerOptions{Players: 10})
		b := &blocker{server: process, on: true, only: ana}
		var saved []string
		a := w.open(process, options{OnSaved: func(key string, d Player) {
			b.waitForTheShop(&d)
			saved = append(saved, key)
		}})
		a.load(ana).change(func(d *Player) { d.Name = ana }).save()
		a.load(bob).set(1).save()
		offline := a.Go(func(ctx context.Context) error {
			wait := func(*Player) error { b.waitForTheShop(&Player{Name: ana}); return nil }
			return a.store.Edit(ctx, "carl", wait, keepblox.Create())
		})
		w.Run(10 * time.Second)
		equal(w, "the keys whose hooks ran", fmt.Sprint(saved), "[bob]")
		equal(w, "the stuck callbacks", a.KeepBlox().Health().Stuck, 2)
		w.mentions(errors.Join(a.stuckReports(ana)...), "OnSaved", "waitForTheShop")
		w.mentions(errors.Join(a.stuckReports("carl")...), "a callback", "waitForTheShop")
		b.on = false
		w.ok(offline.Wait())
	}, database, roblox)
}

func TestFrozenServerTakesNoCallbackForStuck(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p := a.load(ana)
		brief := a.Go(func(context.Context) error { return p.Mutate(func(*Player) { a.Sleep(time.Millisecond) }) })
		w.Run(0)
		a.Pause()
		w.Run(30 * time.Second)
		a.Resume()
		w.ok(brief.Wait())
		w.beats(2)
		w.check(!strings.Contains(fmt.Sprint(a.Errors()), "stuck"), "it reported %v", a.Errors())
	}, database)
}
