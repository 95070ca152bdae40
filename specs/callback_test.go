package specs

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

func (p *session) update(change func(*Player) error) error {
	return p.do(func() error { return p.Update(change) })
}

// panicOf returns what fn panics with.
func panicOf(fn func()) (cause any) {
	defer func() { cause = recover() }()
	fn()
	return nil
}

func spoil(d *Player) {
	d.Coins, d.Items[0], d.Stats["hp"] = 1000, "spoilt", 0
	d.Items, d.Stats["new"] = append(d.Items, "more"), 1
}

func equipped() options {
	return options{Template: Player{Items: []string{"sword"}, Stats: map[string]int64{"hp": 10}}}
}

func TestUpdateThatFailsLeavesNoTrace(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A", equipped()).load(ana).set(1).save().set(2)
		want := p.data()
		// The game's own error comes back as it is, even one that looks like the library's.
		for _, own := range []error{errGame, keepblox.ErrLost} {
			equal(w, "the error", p.update(func(d *Player) error { spoil(d); return own }), own)
			same(w, p.data(), want)
		}
		err := p.update(func(d *Player) error { spoil(d); panic("halfway") })
		w.is(err, keepblox.ErrPanicked)
		w.mentions(err, "halfway", "callback_test.go")
		same(w, p.data(), want)

		w.ok(p.update(func(d *Player) error { d.Coins++; return nil }))
		want.Coins++
		same(w, p.crash().data(), want)
	})
}

func TestUpdateThatFailsDuringASaveDoesNotReachTheStore(t *testing.T) {
	specOver(t, 10, func(w *world) {
		p := w.start("A", equipped()).load(ana)
		p.s.Go(func(context.Context) error {
			fail := func(d *Player) error { spoil(d); p.s.Runtime().Yield(); return errGame }
			for errors.Is(p.Update(fail), errGame) {
				p.s.Sleep(time.Millisecond)
			}
			return nil
		})
		for coins := range int64(10) {
			p.set(coins).save()
			same(w, w.stored(ana), Player{Coins: coins, Items: []string{"sword"}, Stats: map[string]int64{"hp": 10}})
		}
	}, databases...)
}

func TestPanicInMutateEndsTheSessionOnItsLastCheckedState(t *testing.T) {
	last := map[string]func(p *session){
		"save":     func(p *session) { p.save() },
		"snapshot": func(p *session) { p.s.w.beats(1) },
		"write in flight": func(p *session) {
			p.s.Go(p.Save)
			p.s.w.fires(p.s.w.Inject(sim.Fault{Cause: "save", Times: 1, Effect: sim.Hold, Delay: p.s.w.beat / 8}))
		},
	}
	for name, check := range last {
		t.Run(name, func(t *testing.T) {
			spec(t, func(w *world) {
				o := equipped()
				o.OnSaving = func(_ string, _ *Player, ending error) {
					if ending != nil {
						w.t.Error("OnSaving was given torn data")
					}
				}
				p := w.start("A", o).load(ana).set(1)
				want := p.data()
				check(p)
				var cause any
				w.ok(p.do(func() error {
					cause = panicOf(func() { _ = p.Mutate(func(d *Player) { spoil(d); panic("halfway") }) })
					return nil
				}))
				equal(w, "what the caller recovers", cause, any("halfway"))
				w.is(p.Err(), keepblox.ErrEnded, keepblox.ErrTorn)
				w.is(p.tryRelease(), keepblox.ErrTorn)
				w.freeWith(ana, 1)
				same(w, w.stored(ana), want)
				same(w, p.data(), want)
			})
		})
	}
}

func TestPanicInViewLeavesTheSessionOpen(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1)
		w.ok(p.do(func() error {
			return refuseIf(panicOf(func() { _ = p.View(func(*Player) { panic("reading") }) }) != "reading")
		}))
		p.has(1).release()
	}, databases...)
}

func TestLibraryCallInsideACallbackFailsAndNeverDeadlocks(t *testing.T) {
	specOver(t, 1, func(w *world) {
		var inside func()
		once := func() {
			if run := inside; run != nil {
				inside = nil
				run()
			}
		}
		hooked := func(hook string, armed *string) {
			if *armed == hook {
				once()
			}
		}
		var armed string
		a := w.start("A", options{
			OnSaving:   func(string, *Player, error) { hooked("OnSaving", &armed) },
			Validate:   func(*Player) error { hooked("Validate", &armed); return nil },
			Migrations: []keepblox.Migration{{Up: func(keepblox.Fields) error { hooked("Up", &armed); return nil }}},
		})
		p, other := a.load(ana), a.load(bob)
		w.plant("old", `{}`)
		for name, enter := range map[string]func(){
			"Mutate":   func() { p.change(func(*Player) { once() }) },
			"Update":   func() { w.ok(p.update(func(*Player) error { once(); return nil })) },
			"View":     func() { w.ok(p.do(func() error { return p.View(func(*Player) { once() }) })) },
			"OnSaving": func() { p.save() },
			"Validate": func() { p.change(func(d *Player) { d.Coins++ }).save() },
			"Up":       func() { a.load("old") },
		} {
			var results []error
			armed, inside = name, func() { results = append(callEverything(p), callEverything(other)...) }
			enter()
			w.check(len(results) > 0, "%s did not run", name)
			for i, err := range results {
				w.check(errors.Is(err, keepblox.ErrReentrant), "call %d inside %s gave %v", i, name, err)
			}
		}
		p.release()
		other.release()
	}, databases...)
}

func callEverything(p *session) []error {
	ctx, store := context.Background(), p.s.store
	panicked := func(fn func()) error { err, _ := panicOf(fn).(error); return err }
	_, load := store.Load(ctx, "another")
	_, peek := store.Peek(ctx, ana)
	return []error{
		load, peek, p.Mutate(func(*Player) {}), p.View(func(*Player) {}), p.Update(func(*Player) error { return nil }),
		p.Save(ctx), p.Release(ctx), p.AddUserID(1), p.SetMetadata(nil), store.Close(ctx), p.s.KeepBlox().Shutdown(ctx),
		panicked(func() { p.Data() }), panicked(func() { p.UserIDs() }), panicked(func() { p.Metadata() }),
	}
}

func TestCallbackIsFoundUnderADeepStack(t *testing.T) {
	specOver(t, 1, func(w *world) {
		p := w.start("A").load(ana)
		var descend func(n int) error
		descend = func(n int) error {
			if n == 0 {
				return p.Save(context.Background())
			}
			return descend(n - 1)
		}
		for depth := range 150 {
			w.is(p.update(func(*Player) error { return descend(depth) }), keepblox.ErrReentrant)
		}
	}, databases...)
}

func TestGameThatWritesOnlyInOnSavingLosesAboutOneBeat(t *testing.T) {
	sized(t, func(w *world, o options) {
		var coins int64
		o.OnSaving = func(_ string, d *Player, _ error) { d.Coins = coins }
		p := w.start("A", o).load(ana)
		coins = 1
		w.ok(p.trySave())
		equal(w, "the stored coins", w.stored(ana).Coins, 1)
		w.beats(2)
		coins = 2
		p.crash().has(2)
	})
}

func TestOnSavingHasTheLastWordOnce(t *testing.T) {
	for reason, end := range map[error]func(p *session){
		keepblox.ErrReleased:   func(p *session) { p.s.Go(p.Release) },
		keepblox.ErrHandedOver: func(p *session) { p.s.w.start("B").loading(ana) },
		keepblox.ErrShutdown:   func(p *session) { p.s.Go(p.s.KeepBlox().Shutdown) },
	} {
		t.Run(reason.Error(), func(t *testing.T) {
			spec(t, func(w *world) {
				var endings []error
				p := w.start("A", options{OnSaving: func(key string, d *Player, ending error) {
					if ending != nil || len(endings) > 0 {
						endings = append(endings, ending)
						d.Coins, d.Name = d.Coins+1, key
					}
				}}).load(ana)
				w.beats(1)
				outage := w.Outage(sim.Put)
				end(p)
				w.beats(3)
				outage.Clear()
				w.ok(p.tryRelease())
				equal(w, "the calls from the end on", fmt.Sprint(endings), fmt.Sprint([]error{reason}))
				same(w, w.stored(ana), Player{Coins: 1, Name: ana})
			})
		})
	}
}

func TestOnSavingsLastWordIsNotHeldUpByAStuckWrite(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A", options{OnSaving: func(_ string, d *Player, ending error) {
			if ending != nil {
				d.Coins++
			}
		}})
		p := a.load(ana).set(1)
		a.Go(p.Save)
		w.fires(a.Partition(sim.DataStore))
		w.is(a.shutdown(), keepblox.ErrTimeout)
		w.start("B").load(ana).has(2)
	})
}

func TestOnSavingThatPanicsIsUndoneAndTheSaveGoesOn(t *testing.T) {
	spec(t, func(w *world) {
		o := equipped()
		o.OnSaving = func(_ string, d *Player, _ error) { spoil(d); panic("in the hook") }
		p := w.start("A", o).load(ana).set(1).save()
		w.beats(2)
		p.set(2).release()
		w.freeWith(ana, 2)
		p.s.reported("hook", "OnSaving", "in the hook")
	}, everyModel...)
}

func TestValidateThatPanicsIsARefusal(t *testing.T) {
	spec(t, func(w *world) {
		validate := func(d *Player) error { return refuseIf(10/(d.Coins-1) > 10) }
		p := w.start("A", options{Validate: validate}).load(ana).set(1)
		w.beats(2)
		w.is(p.tryRelease(), keepblox.ErrSchema, keepblox.ErrPanicked)
		w.freeWith(ana, 0)
		p.s.reported("refused", "divide by zero")
	}, everyModel...)
}

func TestOnSavedGetsWhatWasStoredAndOnEndedComesLast(t *testing.T) {
	spec(t, func(w *world) {
		var events []string
		p := w.start("A", options{
			Template: equipped().Template,
			OnSaved: func(key string, d Player) {
				events = append(events, fmt.Sprint("saved ", key, d.Coins, d.Items))
				spoil(&d)
			},
			OnEnded: func(p *keepblox.Profile[Player], _ error) {
				key := p.Key()
				events = append(events, fmt.Sprintf("ended %s %q", key, w.record(key).Holder))
			},
		}).load(ana).set(1)
		save := p.s.Go(p.Save)
		w.fires(w.watch(sim.Fault{Cause: "save"}))
		p.set(2)
		w.ok(save.Wait())
		p.release()
		w.Run(0)
		equal(w, "the events", fmt.Sprint(events), `[saved ana1 [sword] saved ana2 [sword] ended ana ""]`)
	}, everyModel...)
}

func TestSlowHookHoldsUpNothingAndGetsTheLatest(t *testing.T) {
	spec(t, func(w *world) {
		var a *server
		seen := map[string][]int64{}
		a = w.start("A", options{OnSaved: func(key string, d Player) {
			seen[key] = append(seen[key], d.Coins)
			if key == ana {
				a.Sleep(10 * time.Second)
			}
		}})
		p := a.load(ana)
		for coins := range int64(5) {
			p.set(coins + 1).save()
		}
		a.load(bob).set(1).save()
		w.Run(0)
		equal(w, "what the hook has seen", fmt.Sprint(seen), "map[ana:[1] bob:[1]]")
		w.Run(30 * time.Second)
		equal(w, "what it sees in the end", fmt.Sprint(seen[ana]), "[1 5]")
	}, everyModel...)
}

func TestHooksMayCallTheLibrary(t *testing.T) {
	spec(t, func(w *world) {
		var a *server
		var p *session
		var results []error
		ctx := context.Background()
		a = w.start("A", options{
			OnSaved: func(string, Player) { results = append(results, p.Release(ctx)) },
			OnEnded: func(*keepblox.Profile[Player], error) {
				d, err := a.store.Peek(ctx, ana)
				results = append(results, err, refuseIf(d.Coins != p.Data().Coins), a.KeepBlox().Shutdown(ctx))
			},
		})
		p = a.load(ana)
		p.set(1).save()
		w.Run(10 * time.Second)
		equal(w, "the calls", len(results), 5)
		w.ok(errors.Join(results...))
	}, everyModel...)
}

func TestHookThatPanicsIsReportedAndStopsNoOther(t *testing.T) {
	spec(t, func(w *world) {
		ended := false
		p := w.start("A", options{
			OnSaved: func(string, Player) { panic("in the hook") },
			OnEnded: func(*keepblox.Profile[Player], error) { ended = true },
		}).load(ana).set(1).release()
		p.s.reported("hook", "OnSaved", "in the hook")
		w.check(ended, "OnEnded did not run")
	}, everyModel...)
}

func TestShutdownWaitsForHooks(t *testing.T) {
	spec(t, func(w *world) {
		var a *server
		ended := false
		a = w.start("A", options{OnEnded: func(*keepblox.Profile[Player], error) {
			a.Sleep(900 * time.Millisecond)
			ended = true
		}})
		a.load(ana)
		w.ok(a.shutdown())
		w.check(ended, "Shutdown returned before OnEnded")
	}, everyModel...)
}

func TestSlowCallbackHoldsUpNoBeatAndNoOtherProfile(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		stuck, other := a.load(ana).set(1), a.load(bob)
		a.Go(func(context.Context) error { return stuck.Mutate(func(*Player) { a.Sleep(time.Hour) }) })
		played := other.play()
		w.beats(6)
		w.is(b.try(ana, keepblox.IfFree()), keepblox.ErrInUse)
		a.Crash()
		w.aboutABeat(b.load(bob).data().Coins, *played)
	})
}

func TestShutdownEndsThoughACallbackNeverReturns(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		stuck := a.load(ana).set(1)
		a.load(bob).set(2)
		w.beats(1)
		a.Go(func(context.Context) error { return stuck.Mutate(func(*Player) { a.Sleep(24 * time.Hour) }) })
		w.Run(0)
		task := a.Go(a.KeepBlox().Shutdown)
		w.mentions(task.Wait(), `"ana"`)
		between(w, "its time", task.Took(), deadline, deadline+2*time.Second)
		w.freeWith(bob, 2)
		w.start("B").load(ana).has(1)
	})
}

func TestGameGoesOnWhileASaveOrASnapshotIsChecked(t *testing.T) {
	spec(t, func(w *world) {
		var a *server
		checks := 0
		a = w.start("A", options{Validate: func(d *Player) error {
			if d.Coins == 1 {
				checks++
				a.Sleep(w.beat / 8)
			}
			return nil
		}})
		p := a.load(ana)
		for i, begin := range []func(){func() {}, func() { a.Go(p.Save) }} {
			p.set(1)
			begin()
			w.within(2*w.beat, "the check", func() bool { return checks > i })
			start := w.Now()
			p.set(2).has(2)
			equal(w, "the game's wait", w.Now()-start, 0)
			w.Run(w.beat / 2)
		}
		equal(w, "the stored coins, which are those of the copy", w.stored(ana).Coins, 1)
	})
}

func TestStuckCallbackKeepsNoOtherSessionFromLearningItsLoss(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		stuck, p := a.load(ana), a.load(bob)
		a.Go(func(context.Context) error { return stuck.Mutate(func(*Player) { a.Sleep(time.Hour) }) })
		w.Run(0)
		a.deaf()
		for _, meanwhile := range []func(){func() {}, func() { b.load(bob) }} {
			a.Pause()
			w.beats(3)
			meanwhile()
			a.Resume()
			w.beats(2)
		}
		w.is(p.Err(), keepblox.ErrLost)
	})
}

func TestUpdateThatFailsValidationIsRolledBackAndPlayGoesOn(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A", noDebt)
		p := a.load(ana).set(5)
		overspend := func(d *Player) error { d.Coins, d.Items = d.Coins-9, []string{"sword"}; return nil }
		w.is(p.do(func() error { return p.Update(overspend) }), keepblox.ErrSchema, errGame)
		same(w, p.data(), Player{Coins: 5})
		p.set(6).release()
		w.freeWith(ana, 6)
		a.quiet()
	}, databases...)
}
