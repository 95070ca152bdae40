package specs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

// closers runs a story for Server.Shutdown and for Store.Close.
func closers(t *testing.T, story func(w *world, a *server, stop func(context.Context) error), models ...model) {
	t.Run("Shutdown", func(t *testing.T) {
		spec(t, func(w *world) {
			a := w.start("A")
			story(w, a, a.KeepBlox().Shutdown)
		}, models...)
	})
	t.Run("Close", func(t *testing.T) {
		spec(t, func(w *world) {
			a := w.start("A")
			story(w, a, a.store.Close)
		}, models...)
	})
}

func TestShutdownReleasesEveryProfileInParallel(t *testing.T) {
	closers(t, func(w *world, a *server, stop func(context.Context) error) {
		for i, p := range a.loadAll(20) {
			p.set(int64(i))
		}
		task := a.Go(stop)
		w.ok(task.Wait())
		between(w, "its time", task.Took(), 0, 4*w.Latency.Max)
		for i := range 20 {
			w.freeWith(numbered(i), int64(i))
		}
		a.quiet()
	}, everyModel...)
}

func TestShutdownOfFiftyOnASlowStoreFitsTheDeadline(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		for _, p := range a.loadAll(50) {
			p.set(1)
		}
		w.SetLatency(sim.Span{Min: time.Second, Max: 4 * time.Second})
		task := a.Go(a.KeepBlox().Shutdown)
		w.ok(task.Wait())
		between(w, "its time", task.Took(), 0, 5*time.Second)
		for i := range 50 {
			w.freeWith(numbered(i), 1)
		}
	}, everyModel...)
}

func TestShutdownWithNothingPendingReturnsAtOnceAndLeavesNoBeat(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		a.load(ana).release()
		w.beats(1)
		task := a.Go(a.KeepBlox().Shutdown)
		w.ok(task.Wait())
		between(w, "its time", task.Took(), 0, 3*w.Latency.Max)
		calls := w.watch(sim.Fault{})
		w.Run(time.Hour)
		equal(w, "the calls afterwards", calls.Fired(), 0)
		w.check(w.Rationed || !a.hasBeat(), "its beat is still there")
	})
}

func TestGameThatSpendsTheBudgetAtShutdownCostsNoSave(t *testing.T) {
	spec(t, func(w *world) {
		a := w.poor("A")
		for _, p := range a.loadAll(15) {
			p.set(1)
		}
		a.spend(services.DataWrite)
		w.ok(a.shutdown())
		for i := range 15 {
			w.freeWith(numbered(i), 1)
		}
	}, roblox)
}

func TestReleaseThatMissesTheDeadlineLeavesItsDataInALastBeat(t *testing.T) {
	closers(t, func(w *world, a *server, stop func(context.Context) error) {
		// Far more than SnapshotBytes on Roblox: only a last beat has room for it.
		want := a.load(ana).change(func(d *Player) { d.Coins, d.Items = 1, items(10_000) }).data()
		a.load(bob).set(2)
		w.beats(1)
		w.Inject(sim.Fault{Server: "A", Key: ana})
		task := a.Go(stop)
		err := task.Wait()
		w.is(err, keepblox.ErrTimeout, keepblox.ErrUnknownOutcome, sim.ErrInjected)
		w.mentions(err, `"ana"`)
		w.check(!strings.Contains(err.Error(), `"bob"`), "a saved key is named: %v", err)
		between(w, "its time", task.Took(), deadline, deadline+time.Second)
		a.Crash()
		w.freeWith(bob, 2)
		same(w, w.start("B").load(ana).data(), want)
	})
}

func TestLastBeatIsSentEvenWhenTheDeadlineIsShorterThanABeat(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A", options{Config: keepblox.Config{ShutdownDeadline: w.beat / 3}})
		a.load(ana).set(1)
		a.Partition(sim.DataStore)
		task := a.Go(a.KeepBlox().Shutdown)
		w.is(task.Wait(), keepblox.ErrTimeout)
		between(w, "its time", task.Took(), w.beat/3, w.beat*2/3)
		w.start("B").load(ana).has(1)
	})
}

func TestServerThatLeftUnsavedPlayIsRescuedAtOnce(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		w.start("B")
		a.load(ana).set(1)
		a.Partition(sim.DataStore)
		w.is(a.shutdown(), keepblox.ErrTimeout)
		w.Run(5 * time.Second)
		w.freeWith(ana, 1)
	}, onSQLite...)
}

// On PostgreSQL with Redis, an owner that is cut off from the database loses its lock. A load takes a freed lock for
// a death although the beats go on, so the story does not hold on that model.
func TestSlowShutdownKeepsBeatingAndIsNotRobbed(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		a.load(ana).set(1)
		w.After(15*time.Second, a.Partition(sim.DataStore).Clear)
		task := a.Go(a.KeepBlox().Shutdown)
		b.load(ana).has(1)
		w.ok(task.Wait())
		equal(w, "the releases", w.writes("release"), 1)
	}, database, sqlite, postgres, sqliteRedis, roblox)
}

func TestShutdownEndsWhenEveryServiceHangs(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		w.Run(w.soon) // for the store to be recorded
		p := a.load(ana).set(1)
		w.Inject(sim.Fault{Effect: sim.Hang})
		save, load := a.Go(p.Save), a.loading(bob).load
		w.Run(time.Second)
		task := a.Go(a.KeepBlox().Shutdown)
		w.is(task.Wait(), keepblox.ErrTimeout)
		between(w, "its time", task.Took(), deadline, deadline+time.Second)
		w.Run(0)
		w.check(save.Done() && load.Done(), "a caller is still waiting")
		w.is(save.Wait(), keepblox.ErrUnknownOutcome)
		w.is(load.Wait(), keepblox.ErrClosing)
		w.is(p.tryRelease(), keepblox.ErrShutdown, keepblox.ErrUnknownOutcome)
	}, everyModel...)
}

func TestLoadAfterShutdownBeganIsRefusedAndWritesNothing(t *testing.T) {
	closers(t, func(w *world, a *server, stop func(context.Context) error) {
		a.load(ana)
		task := a.Go(stop)
		w.fires(w.Inject(sim.Fault{Cause: "release", Effect: sim.Hold, Delay: 5 * time.Second}))
		calls := w.watch(sim.Fault{Key: bob})
		for range 2 {
			w.is(a.try(bob), keepblox.ErrClosing)
			w.is(a.try(ana, keepblox.Replace()), keepblox.ErrClosing)
			_, err := a.peek(bob)
			w.is(err, keepblox.ErrClosing)
			w.ok(task.Wait())
		}
		equal(w, "the calls", calls.Fired(), 0)
	}, everyModel...)
}

func TestLoadInFlightAtShutdownGivesTheKeyBack(t *testing.T) {
	for _, effect := range []sim.Effect{sim.Watch, sim.Hold, sim.HoldAfter} {
		t.Run("claim: "+effect.String(), func(t *testing.T) {
			closers(t, func(w *world, a *server, stop func(context.Context) error) {
				w.plant(ana, `{"coins":5}`)
				p := a.loading(ana)
				w.fires(w.Inject(sim.Fault{Cause: "claim", Effect: effect, Delay: 10 * time.Second}))
				w.ok(a.Do(stop))
				w.is(p.load.Wait(), keepblox.ErrClosing)
				a.Crash() // the process exits
				w.Settle()
				w.freeWith(ana, 5)
			}, everyModel...)
		})
	}
}

func TestLoadThatWaitsForAnOwnerEndsAtShutdown(t *testing.T) {
	closers(t, func(w *world, a *server, stop func(context.Context) error) {
		b := w.start("B")
		b.load(ana)
		b.deaf()
		p := a.loading(ana)
		w.within(time.Minute, "the request", func() bool { return w.writes("request") == 1 })
		task := a.Go(stop)
		w.ok(task.Wait())
		between(w, "its time", task.Took(), 0, w.soon)
		w.is(p.load.Wait(), keepblox.ErrClosing)
		w.Run(w.soon)
		equal(w, "the requester", w.record(ana).Requester, "")
	}, everyModel...)
}

func TestShutdownCarriesOnWithoutItsCaller(t *testing.T) {
	closers(t, func(w *world, a *server, stop func(context.Context) error) {
		a.load(ana).set(1)
		task := a.Go(stop)
		task.Cancel()
		w.is(task.Wait(), context.Canceled, keepblox.ErrUnknownOutcome)
		w.Run(w.soon)
		w.freeWith(ana, 1)
		w.ok(a.Do(stop))
	}, everyModel...)
}

func TestSecondShutdownGetsTheFirstResult(t *testing.T) {
	closers(t, func(w *world, a *server, stop func(context.Context) error) {
		a.load(ana).set(1)
		outage := w.Outage(sim.DataStore)
		first, during := a.Go(stop), a.Go(stop)
		w.is(first.Wait(), keepblox.ErrTimeout)
		outage.Clear()
		w.Run(10 * time.Second)
		equal(w, "the result of a call meanwhile", fmt.Sprint(during.Wait()), first.Wait().Error())
		equal(w, "the result of a later call", fmt.Sprint(a.Do(stop)), first.Wait().Error())
	}, roblox)
}

func TestShutdownNamesAKeyWhoseDataWasRefused(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A", noDebt)
		a.load(ana).set(1).save().set(-1)
		err := a.shutdown()
		w.is(err, keepblox.ErrSchema)
		e, _ := errors.AsType[*keepblox.Error](err)
		w.check(e != nil && e.Store == players && e.Key == ana, "the error is %#v", err)
		w.freeWith(ana, 1)
	}, everyModel...)
}

func TestCloseLeavesOtherStoresOpen(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		other := w.open(a.Server)
		a.load(ana).set(1)
		p := other.load(bob)
		w.ok(a.Do(a.store.Close))
		p.set(2).save()
		other.load(ana).has(1)
	}, everyModel...)
}

func TestReleasesThatMissClosesDeadlineGoOn(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		a.load(ana).set(1)
		outage := w.Outage(sim.DataStore)
		w.is(a.Do(a.store.Close), keepblox.ErrTimeout)
		outage.Clear()
		w.Run(10 * time.Second)
		w.freeWith(ana, 1)
	}, everyModel...)
}

func TestClosingTheBackEndWaitsForTheLastSaves(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		a.load(ana).set(1)
		var atDisconnect sim.Record
		a.Backend().Disconnect = func() error { atDisconnect = w.record(ana); return nil }
		w.Inject(sim.Fault{Cause: "release", Times: 2})
		w.ok(a.Do(func(context.Context) error { return a.Backend().Close() }))
		w.freeWith(ana, 1)
		equal(w, "the record at the disconnect", atDisconnect, w.record(ana))
		_, err := keepblox.NewServer(a.Backend(), a.Options())
		w.is(err, keepblox.ErrClosing)
		_, err = keepblox.NewStore(a.KeepBlox(), "Late", options{})
		w.is(err, keepblox.ErrClosing)
	}, everyModel...)
}

func TestRollingRestartLosesNoIncrement(t *testing.T) {
	const counters = 30
	specOver(t, 2, func(w *world) {
		fleet := []*server{w.start("A"), w.start("B"), w.start("C")}
		accepted := make([]int64, counters)
		over := false
		var join func(i, at int)
		join = func(i, at int) {
			s := fleet[at%len(fleet)]
			s.Go(func(ctx context.Context) error {
				p, err := s.store.Load(ctx, numbered(i))
				for err == nil {
					err = p.Mutate(func(d *Player) { d.Coins++; accepted[i]++ })
					s.Sleep(w.beat / 3)
				}
				if !over {
					join(i, at+1)
				}
				return nil
			})
		}
		for i := range counters {
			join(i, i)
		}
		for i, s := range fleet {
			w.beats(2)
			w.ok(s.shutdown())
			fleet[i] = w.start(s.Name())
		}
		w.beats(2)
		over = true
		for _, s := range fleet {
			w.ok(s.shutdown())
		}
		for i, want := range accepted {
			w.check(want > 15, "counter %d took only %d increments", i, want)
			w.freeWith(numbered(i), want)
		}
	}, everyModel...)
}

func TestLoadThatEndsJustAsShutdownBeginsLeavesTheKeyFree(t *testing.T) {
	specOver(t, *seeds*10, func(w *world) {
		w.SetLatency(sim.Span{}) // so that the seed alone orders the two
		w.plant(ana, `{"coins":5}`)
		a := w.start("A")
		w.beats(1)
		var task *sim.Task
		w.watch(sim.Fault{Cause: "claim", Then: func() { task = a.Go(a.KeepBlox().Shutdown) }})
		p := a.loading(ana)
		err := p.load.Wait()
		w.ok(task.Wait())
		if err == nil {
			w.is(p.Err(), keepblox.ErrShutdown)
		} else {
			w.is(err, keepblox.ErrClosing)
		}
		w.freeWith(ana, 5)
	}, databases...)
}

func TestShutdownAnswersCallsThatStillWaitForBudget(t *testing.T) {
	spec(t, func(w *world) {
		a := w.poor("A")
		var releases []*sim.Task
		open := a.loadAll(40)
		a.spend(services.DataWrite)
		for _, p := range open {
			releases = append(releases, a.Go(p.set(1).Release))
		}
		err := a.shutdown()
		w.is(err, keepblox.ErrTimeout)
		w.Run(time.Minute)
		for i, release := range releases {
			stored := w.stored(numbered(i)).Coins == 1
			named := strings.Contains(err.Error(), fmt.Sprintf("%q", numbered(i)))
			w.check(release.Done() && (stored || named && release.Wait() != nil),
				"%s is unsaved, and nobody was told", numbered(i))
		}
		for _, p := range w.start("B").loadAll(40) {
			p.has(1)
		}
	}, roblox)
}
