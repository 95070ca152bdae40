package specs

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

func TestLoadOfAFreeKeyIsOneReadAndOneWrite(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, `{"coins":5}`)
		a := w.start("A")
		a.load(ana).has(5)
		used := a.Usage()
		equal(w, "the reads, writes and messages", [3]int{used.Reads, used.Writes, used.Publishes}, [3]int{1, 1, 0})
		equal(w, "the requester", w.record(ana).Requester, "")
	}, everyModel...)
}

func TestSimultaneousJoinsDoNotWaitForEachOther(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		w.Inject(sim.Fault{Key: ana, Effect: sim.Hang})
		a.loading(ana)
		for _, p := range a.loadAll(50) {
			between(w, "a load's time", p.load.Took(), 0, 4*w.Latency.Max)
		}
	}, everyModel...)
}

func TestSecondLoadOfAKeyIsRefused(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p := a.load(ana)
		w.is(a.try(ana), keepblox.ErrAlreadyOpen)
		w.is(a.try(ana, keepblox.Steal()), keepblox.ErrAlreadyOpen)
		twin := w.open(a.Server)
		w.is(twin.try(ana), keepblox.ErrAlreadyOpen)
		w.is(twin.try(ana, keepblox.Replace()), keepblox.ErrAlreadyOpen)
		p.set(1).save()
	}, everyModel...)
}

func TestSecondLoadDuringARecoveryIsRefused(t *testing.T) {
	spec(t, func(w *world) {
		b := crashedWithSnapshot(w)
		slow := w.Inject(sim.Fault{Cause: "claim", Effect: sim.HoldAfter, Delay: 5 * time.Second})
		first := b.loading(ana)
		w.fires(slow)
		w.is(b.try(ana), keepblox.ErrAlreadyOpen)
		first.opened().has(unsaved)
	})
}

func TestStealTakesTheKeyAtOnceWithTheLastBeat(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		a.load(ana).set(5)
		w.beats(1)
		a.deaf()
		between(w, "the steal's time", w.start("B").load(ana, keepblox.Steal()).has(5).load.Took(), 0, 5*w.Latency.Max)
	})
}

func TestIfFreeNeverDisturbsALiveOwner(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana)
		asks := w.watch(sim.Fault{Op: sim.Publish | sim.Notify | sim.Put})
		for range 8 {
			w.Run(w.beat / 3)
			err := b.try(ana, keepblox.IfFree())
			w.is(err, keepblox.ErrInUse)
			w.mentions(err, a.id())
		}
		w.beats(2)
		equal(w, "the requests and writes", asks.Fired(), 0)
		p.set(1).release()
		b.load(ana, keepblox.IfFree()).has(1)
	}, everyModel...)
}

func TestIfFreeTakesADeadOwnersKey(t *testing.T) {
	spec(t, func(w *world) {
		b := crashedWithSnapshot(w)
		w.beats(2)
		b.load(ana, keepblox.IfFree()).has(unsaved)
	})
}

func TestLoadWithACancelledContextMakesNoCall(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		w.beats(1)
		p := a.loading(ana)
		p.load.Cancel()
		w.is(p.load.Wait(), context.Canceled)
		w.beats(1)
		equal(w, "the requests", a.Usage().Requests()-a.Usage().Catalog, 0)
	}, everyModel...)
}

func TestContextBoundsTheLoadAndNotTheSession(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana)
		p.load.Cancel()
		w.Run(loadTimeout + time.Second)
		p.set(1).release()
	}, roblox)
}

func TestCancelledLoadGivesTheKeyBack(t *testing.T) {
	for _, effect := range []sim.Effect{sim.Watch, sim.HoldAfter, sim.HangAfter, sim.Hold, sim.LandLate} {
		t.Run("claim: "+effect.String(), func(t *testing.T) {
			spec(t, func(w *world) {
				w.plant(ana, `{"coins":5,"unknown":[1,2]}`)
				before := w.record(ana).Data
				a := w.start("A", options{Template: Player{Name: "filled"}})
				w.Run(w.soon) // for the store to be recorded
				p := a.loading(ana)
				w.fires(w.Inject(sim.Fault{Cause: "claim", Effect: effect}))
				w.Run(time.Microsecond) // the claim's batch leaves, so that later writes do not share its fault
				p.load.Cancel()
				w.is(p.load.Wait(), context.Canceled)
				w.beats(1)
				w.Settle()
				w.freeWith(ana, 5)
				equal(w, "the data", w.record(ana).Data, before)
				equal(w, "the sessions", a.KeepBlox().Health().Profiles, 0)
				a.load(ana).has(5)
			}, everyModel...)
		})
	}
}

func TestUnansweredClaimThatIsGivenUpLeavesTheKeyFree(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, `{"coins":5}`)
		a := w.start("A", options{Config: keepblox.Config{LoadTimeout: 10 * time.Second}})
		w.Inject(sim.Fault{Cause: "claim", Effect: sim.HangAfter})
		w.is(a.try(ana), keepblox.ErrTimeout)
		equal(w, "the claims that landed", w.writes("claim"), 1)
		w.Run(w.soon)
		w.freeWith(ana, 5)
	}, everyModel...)
}

func TestLateClaimOfANewKeyTakesNothingAfterTheLoadGaveUp(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A", options{Config: keepblox.Config{LoadTimeout: 10 * time.Second}})
		w.Inject(sim.Fault{Cause: "claim", Effect: sim.Hold})
		w.is(a.try(ana), keepblox.ErrTimeout)
		w.Settle()
		equal(w, "the claims that landed", w.writes("claim"), 0)
		_, err := a.peek(ana)
		w.is(err, keepblox.ErrNotFound)
		equal(w, "the load count", a.load(ana).Info().LoadCount, 1)
	}, everyModel...)
}

func TestGivingUpNeverFreesAnotherSessionsKey(t *testing.T) {
	for _, next := range []string{"here", "elsewhere"} {
		t.Run(next, func(t *testing.T) {
			spec(t, func(w *world) {
				w.plant(ana, `{"coins":5}`)
				s := w.start("A")
				first := s.loading(ana)
				w.fires(w.Inject(sim.Fault{Cause: "claim", Times: 1, Effect: sim.HangAfter}))
				w.Run(w.soon)
				w.Inject(sim.Fault{Cause: "fence", Effect: sim.Hold, Delay: 10 * time.Second})
				first.load.Cancel()
				if next == "elsewhere" {
					s = w.start("B")
				}
				p := s.load(ana, keepblox.Steal())
				w.Run(15 * time.Second)
				equal(w, "the holder", w.record(ana).Holder, s.id())
				p.set(6).save()
			}, everyModel...)
		})
	}
}

func TestFailedGiveBackIsReportedAndRetried(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, `{"coins":5}`)
		a := w.start("A")
		p := a.loading(ana)
		w.fires(w.Inject(sim.Fault{Cause: "claim", Effect: sim.HangAfter}))
		outage := w.Outage(sim.DataStore)
		p.load.Cancel()
		w.Run(loadTimeout + 10*time.Second)
		equal(w, "the holder", w.record(ana).Holder, a.id())
		outage.Clear()
		w.Run(10 * time.Second)
		w.freeWith(ana, 5)
		a.reported("release", ana, "trying again")
	}, everyModel...)
}

func TestLateClaimAfterItsRetryChangesNothing(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, `{"coins":5}`)
		w.Inject(sim.Fault{Cause: "claim", Times: 1, Effect: sim.LandLate})
		p := w.start("A").load(ana).set(6).save()
		w.Settle()
		equal(w, "the load count", w.record(ana).LoadCount, 4)
		p.set(7).release()
	}, everyModel...)
}

func TestRejoinWhileTheFirstLoadIsStuckGetsASession(t *testing.T) {
	for _, effect := range []sim.Effect{sim.Hold, sim.HoldAfter} {
		t.Run(effect.String(), func(t *testing.T) {
			spec(t, func(w *world) {
				w.plant(ana, `{"coins":5}`)
				a := w.start("A")
				first := a.loading(ana)
				w.fires(w.Inject(sim.Fault{Cause: "claim", Times: 1, Effect: effect, Delay: 15 * time.Second}))
				first.load.Cancel()
				second := a.load(ana).has(5)
				between(w, "the second load's time", second.load.Took(), 0, w.soon)
				w.is(first.load.Wait(), context.Canceled)
				w.Settle()
				w.beats(1)
				second.set(6).save()
			}, everyModel...)
		})
	}
}

func TestFailedReadIsNeverTakenForANewPlayer(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, `{"coins":5}`)
		a := w.start("A", options{Template: Player{Coins: 100}})
		outage := w.Outage(sim.Get)
		w.is(a.try(ana), keepblox.ErrTimeout, sim.ErrInjected)
		equal(w, "the writes that were sent", a.Usage().Writes, 0)
		w.After(10*time.Second, outage.Clear)
		a.load(ana).has(5)
	}, everyModel...)
}

func TestLoadThatCannotFinishTimesOut(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		w.Run(w.soon) // for the store to be recorded
		hang := w.Inject(sim.Fault{Op: sim.DataStore, Effect: sim.Hang})
		load := a.loading(ana).load
		w.is(load.Wait(), keepblox.ErrTimeout)
		equal(w, "the load's time", load.Took(), loadTimeout)
		between(w, "the calls, each with its own deadline", hang.Fired(), 4, 6)

		impatient := a.Go(func(ctx context.Context) error {
			ctx, cancel := a.WithTimeout(ctx, time.Second)
			defer cancel()
			_, err := a.store.Load(ctx, ana)
			return err
		})
		w.is(impatient.Wait(), keepblox.ErrTimeout, context.DeadlineExceeded)
		equal(w, "the impatient load's time", impatient.Took(), time.Second)
	})
}

func TestLoadsWaitsShareOneDeadline(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana)
		stuck := a.Partition(sim.DataStore)
		a.Go(p.Release)
		w.Run(time.Second)
		load := a.loading(ana).load
		b.load(ana, keepblox.Steal())
		b.deaf()
		w.After(time.Minute, stuck.Clear)
		err := load.Wait()
		w.is(err, keepblox.ErrTimeout)
		w.mentions(err, b.id())
		equal(w, "the load's time", load.Took(), loadTimeout)
	})
}

func TestForeignValueIsQuarantinedAndNeverOverwritten(t *testing.T) {
	values := map[string]string{
		"text":         `"a string"`,
		"number":       `42`,
		"null":         `null`,
		"list":         `[1,2,3]`,
		"empty":        `{}`,
		"bare data":    `{"coins":5}`,
		"no metadata":  `{"Data":{"coins":5},"GlobalUpdates":[0,[]]}`,
		"no mail":      `{"Data":{"coins":5},"MetaData":{"SessionLoadCount":1}}`,
		"null data":    record(`null`, 0),
		"text as data": record(`"coins"`, 0),
	}
	for name, value := range values {
		t.Run(name, func(t *testing.T) {
			specOver(t, 1, func(w *world) {
				w.Plant(players, ana, value)
				a := w.start("A")
				w.is(a.try(ana), keepblox.ErrForeign)
				a.reported("quarantine", ana, players+"__quarantine")
				copied := w.Stored(players+"__quarantine", ana).Raw
				w.check(strings.Contains(copied, `"value":`+value), "the quarantine holds %q", copied)
				w.is(a.try(ana, keepblox.Steal()), keepblox.ErrForeign)
				w.beats(1)
				equal(w, "the value", w.record(ana).Raw, value)
			}, databases...)
		})
	}
}

func TestForeignValueIsLeftAloneWhenTheQuarantineFails(t *testing.T) {
	spec(t, func(w *world) {
		w.Plant(players, ana, `{"coins":5}`)
		w.Inject(sim.Fault{Cause: "quarantine"})
		a := w.start("A")
		w.is(a.try(ana), keepblox.ErrForeign)
		a.reported("quarantine", "failed")
		equal(w, "the value", w.record(ana).Raw, `{"coins":5}`)
	}, everyModel...)
}

func TestDataThatDoesNotFitFailsTheLoadAndIsUntouched(t *testing.T) {
	for _, c := range []struct{ data, mention string }{
		{`{"coins":5,"stats":{"hp":"full"}}`, "Data.stats.hp"},
		{`{"coins":5,"items":["sword",7]}`, "Data.items[1]"},
		{`{"coins":1e19}`, "Data.coins"},
		{`{"coins":1.5}`, "Data.coins"},
		{`{"__KeepBlox":"zstd1","z":{"m":null,"t":"buffer","base64":"KLUv/SAL"}}`, "compressed"},
	} {
		t.Run(c.mention, func(t *testing.T) {
			specOver(t, 1, func(w *world) {
				w.plant(ana, c.data)
				before := w.record(ana)
				a := w.start("A", shortLease)
				for range 2 {
					err := a.try(ana)
					w.is(err, keepblox.ErrSchema)
					w.mentions(err, c.mention)
				}
				w.Run(time.Minute)
				equal(w, "the record", w.record(ana), before)
			}, roblox)
		})
	}
}

func TestOldSystemsLockThatNeverGoesFailsTheLoadAndWritesNothing(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A", options{Import: func(context.Context, keepblox.ImportRequest) (keepblox.Imported, error) {
			return keepblox.Imported{Source: "the old system", Data: []byte(`{"coins":5}`), Locked: true}, nil
		}})
		load := a.loading(ana).load
		w.is(load.Wait(), keepblox.ErrTimeout, keepblox.ErrInUse)
		equal(w, "the load's time", load.Took(), loadTimeout)
		equal(w, "the writes", a.Usage().Writes, 0)
	}, roblox)
}

func TestFailedReadOfTheOldSystemIsNeverTakenForANewPlayer(t *testing.T) {
	spec(t, func(w *world) {
		calls := 0
		o := migrating(options{Template: Player{Coins: 100}}, cents)
		o.Import = func(context.Context, keepblox.ImportRequest) (keepblox.Imported, error) {
			calls++
			if calls < 4 {
				return keepblox.Imported{}, errGame
			}
			return keepblox.Imported{Data: []byte(`{"coins":5}`), UserIDs: []int64{7}}, nil
		}
		a := w.start("A", o)
		equal(w, "the tags", a.load(ana).has(500).release().tags(), "[7] map[]")
		a.load(ana).has(500)
		equal(w, "the importer's calls", calls, 4)
	}, everyModel...)
}

func TestLoadThatWaitsForAReleaseHereTimesOut(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana)
		p.s.Go(p.Release)
		w.fires(w.Outage(sim.Put))
		err := p.s.try(ana)
		w.is(err, keepblox.ErrTimeout)
		w.mentions(err, "releasing")
	}, roblox)
}

func TestIfFreeAsksNothingOfAnOwnerThatOnlySeemedDead(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana)
		w.beats(3)
		outage, own := w.Outage(sim.Everything), a.Partition(sim.Everything)
		w.Run(30 * time.Second)
		outage.Clear()
		w.After(3*w.beat, own.Clear)
		w.is(b.try(ana, keepblox.IfFree()), keepblox.ErrInUse)
		equal(w, "the writes", b.Usage().Writes, 0)
		w.beats(2)
		w.ok(p.Err())
	}, databases...)
}

func TestRequestsThatLoadWithReuseShareOneSession(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		first, second := a.loading(ana, keepblox.Reuse()), a.loading(ana, keepblox.Reuse())
		w.check(first.opened().Profile == second.opened().Profile, "two loads at once gave two profiles")
		w.check(a.load(ana, keepblox.Reuse()).Profile == first.Profile, "a later load gave another profile")
		first.set(5)
		a.Go(first.Release)
		w.Run(0)
		next := a.load(ana, keepblox.Reuse()).has(5)
		w.ok(next.Err())
		equal(w, "the claims", w.writes("claim"), 2)
		w.is(a.try(ana, keepblox.Reuse(), keepblox.Replace()), keepblox.ErrInvalid)
	}, everyModel...)
}

func TestOnEndedNamesTheHandleThatEndedAndNotItsSuccessor(t *testing.T) {
	spec(t, func(w *world) {
		var ended []*keepblox.Profile[Player]
		a := w.start("A", options{OnEnded: func(p *keepblox.Profile[Player], _ error) { ended = append(ended, p) }})
		dropped, reconnected := a.load(ana), a.load(ana, keepblox.Replace())
		reconnected.release()
		w.Run(0)
		want := []*keepblox.Profile[Player]{dropped.Profile, reconnected.Profile}
		w.check(slices.Equal(ended, want), "OnEnded got %d other handles", len(ended))
	}, databases...)
}
