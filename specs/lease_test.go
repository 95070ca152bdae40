package specs

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// shortLease makes the lease rule quick to reach.
var shortLease = options{Config: keepblox.Config{Renew: 20 * time.Second, Death: 45 * time.Second}}

func TestCrashedOwnerIsTakenOverWithinTwoBeats(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		a.load(ana)
		w.beats(3)
		a.Crash()
		between(w, "the takeover's time", b.load(ana).load.Took(), w.beat*3/2, 2*w.beat+w.beat/4)
	}, withoutLocks...)
}

func TestLongDeadOwnerIsTakenOverAtOnce(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		a.load(ana)
		a.Crash()
		w.Run(30 * time.Second)
		between(w, "the takeover's time", b.load(ana).load.Took(), 0, w.beat/4)
	})
}

func TestFreedLockOpensTheKeyWithoutAWait(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		a.load(ana).set(3)
		w.beats(1)
		a.Crash()
		between(w, "the takeover's time", b.load(ana).has(3).load.Took(), 0, w.soon)
	}, append(unrescued(onSQLite...), postgres, postgresRedis)...)
}

func TestRestartUnderTheSameNameIsAnotherServer(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		a.load(ana).set(3)
		a.load(bob).set(4)
		w.beats(1)
		again := w.open(a.Restart())
		w.check(again.id() != a.id(), "both lifetimes have the id %s", a.id())
		between(w, "the takeover's time", w.start("B").load(ana).has(3).load.Took(), 0, 3*w.beat)
		again.load(bob).has(4)
	})
}

func TestOwnerWhoseBeatsMoveIsNeverTakenOver(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p := a.load(ana)
		a.deaf()
		// Even a lease that has stood still for the newcomer's Death does not count.
		err := w.start("B", shortLease).try(ana)
		w.is(err, keepblox.ErrTimeout)
		w.mentions(err, a.id())
		w.ok(p.Err())
		equal(w, "the holder", w.record(ana).Holder, a.id())
	})
}

func TestLiveOwnerWhoseBeatsHangIsNotTakenForDead(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana)
		played := p.play()
		w.beats(3)
		a.Partition(sim.Messaging)
		w.Inject(sim.Fault{Server: "A", Op: sim.Beat, Effect: sim.Hang})
		w.Run(w.beat * 7 / 4)
		w.check(!w.own().Vouches, "the record still vouches for the beats")
		w.beats(3)
		w.is(b.try(ana, keepblox.IfFree()), keepblox.ErrInUse)
		q := b.load(ana)
		q.has(*played)
		w.is(p.Err(), keepblox.ErrHandedOver)
	}, roblox)
}

func TestTakeoverLandsOnlyWhileTheRecordVouchesForTheBeat(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana)
		w.beats(3)
		a.Partition(sim.Messaging | sim.BeatStore)
		a.Pause()
		claim := w.Inject(sim.Fault{Server: "B", Cause: "claim", Times: 1, Effect: sim.Hold, Delay: 5 * time.Second})
		w.beats(3)
		load := b.loading(ana, keepblox.IfFree()).load
		w.fires(claim)
		a.Resume()
		w.is(load.Wait(), keepblox.ErrInUse)
		w.Settle()
		equal(w, "the load count", w.record(ana).LoadCount, 1)
		p.set(1).save()
	}, roblox)
}

func TestRecordVouchesAgainWhenTheBeatsReturn(t *testing.T) {
	spec(t, func(w *world) {
		outage := w.Outage(sim.BeatStore)
		a, b := w.start("A"), w.start("B")
		a.load(ana)
		w.beats(2)
		w.check(!w.own().Vouches, "the record vouches for beats that never landed")
		outage.Clear()
		w.beats(2)
		w.check(w.own().Vouches, "the record does not vouch for the beats")
		w.beats(6)
		a.Crash()
		between(w, "the takeover's time", b.load(ana).load.Took(), 0, 3*w.beat)
	})
}

func TestLeaseRuleTakesOverWithoutBeats(t *testing.T) {
	spec(t, func(w *world) {
		w.Outage(sim.BeatStore)
		a, b := w.start("A", shortLease), w.start("B", shortLease)
		p := a.load(ana)
		w.beats(3)
		p.set(5).save()
		a.Crash()
		between(w, "the takeover's time", b.load(ana).has(5).load.Took(), 44*time.Second, 51*time.Second)
	}, withoutKeepalives...)
}

func TestLeaseRuleSparesAnOwnerThatRenews(t *testing.T) {
	spec(t, func(w *world) {
		w.Outage(sim.BeatStore)
		a, b := w.start("A", shortLease), w.start("B", shortLease)
		p := a.load(ana)
		for range 10 {
			w.Run(15 * time.Second)
			w.is(b.try(ana, keepblox.IfFree()), keepblox.ErrInUse)
		}
		w.ok(p.Err())
	}, everyModel...)
}

func TestLeaseRuleOpensTheKeyAcrossRepeatedLoads(t *testing.T) {
	specOver(t, 1, func(w *world) {
		w.Outage(sim.BeatStore)
		a := w.start("A")
		p := a.load(ana)
		w.beats(3)
		p.set(5).save()
		a.Crash()
		crashed := w.Now()
		// Each try is another server's, so only the record can carry the lease's age.
		for try := 0; ; try++ {
			s := w.start(fmt.Sprint("B", try))
			err := s.try(ana)
			between(w, "the time since the crash", w.Now()-crashed, 0, death+30*time.Second)
			if err == nil {
				break
			}
			w.is(err, keepblox.ErrTimeout)
			w.ok(s.shutdown())
		}
		w.check(w.Now()-crashed >= death-time.Second, "the key opened after %v", w.Now()-crashed)
	}, withoutKeepalives...)
}

func TestLiveOwnerHandsOverAfterASharedOutage(t *testing.T) {
	specOver(t, 2**seeds, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana)
		played := p.play()
		w.beats(3)
		outage := w.Outage(sim.Everything)
		w.Run(90 * time.Second)
		waiting := b.loading(ana)
		w.Run(30*time.Second + time.Duration(w.Rand().Int64N(int64(w.beat))))
		outage.Clear()
		waiting.opened().has(*played)
		w.is(p.Err(), keepblox.ErrHandedOver)
	}, everyModel...)
}

func TestOwnerThatIsSlowerToRecoverFromAnOutageGetsItsChance(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana).set(1)
		w.beats(3)
		outage, own := w.Outage(sim.Everything), a.Partition(sim.Everything)
		w.Run(30 * time.Second)
		p.set(2)
		outage.Clear()
		w.After(3*w.beat, own.Clear)
		b.load(ana).has(2)
	})
}

func TestEmptiedBeatStoreMakesNobodyLookDead(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana)
		w.beats(10)
		w.EmptyBeats()
		w.is(b.try(ana, keepblox.IfFree()), keepblox.ErrInUse)
		w.ok(p.Err())
	}, roblox)
}

func TestSessionsStayOpenWhileTheBeatStoreIsDown(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		w.start("B")
		p := a.load(ana)
		p.play()
		w.Outage(sim.BeatStore)
		w.Run(90 * time.Second)
		w.ok(p.Err())
		a.load(bob).set(1).release()
		p.release()
		a.reported("snapshot", "a beat failed")
	})
}

func TestClockStepsBreakNoPromise(t *testing.T) {
	for _, step := range []time.Duration{50 * time.Second, -50 * time.Second, 24 * time.Hour, -24 * time.Hour} {
		for _, whose := range []string{"owner", "newcomer", "services"} {
			t.Run(fmt.Sprint(whose, " by ", step), func(t *testing.T) {
				specOver(t, 1, func(w *world) {
					a, b, c := w.start("A"), w.start("B"), w.start("C")
					stepClock := map[string]func(time.Duration){
						"owner": a.StepClock, "newcomer": b.StepClock, "services": w.StepClock,
					}[whose]
					p := a.load(ana).set(1).save()
					w.beats(3)
					stepClock(step)
					q := b.load(ana)
					w.beats(2)
					w.is(p.Err(), keepblox.ErrEnded)
					w.check(whose == "services" || errors.Is(p.Err(), keepblox.ErrHandedOver),
						"a server's clock cost a hand-over")
					q.set(2).save()
					b.Crash()
					stepClock(step)
					between(w, "the takeover's time", c.load(ana).has(2).load.Took(), 0, 3*w.beat)
				})
			})
		}
	}
}

// profileStoreLock is held by ProfileStore, and was last written at the given time.
func profileStoreLock(updated time.Time) string {
	return fmt.Sprintf(`{"Data":{"coins":5},"MetaData":{"SessionLoadCount":3,"LastUpdate":%d,`+
		`"ActiveSession":[7,"job","guid"]},"GlobalUpdates":[0,[]]}`, updated.Unix())
}

func TestProfileStoreOwnerIsTakenOverByItsOwnRules(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		w.Plant(players, ana, profileStoreLock(a.Runtime().Now().Add(-500*time.Second)))
		w.Plant(players, bob, profileStoreLock(a.Runtime().Now().Add(-631*time.Second)))
		w.is(a.try(ana, keepblox.IfFree()), keepblox.ErrInUse)
		between(w, "the wait for a stale lock", a.load(bob).has(5).load.Took(), 0, w.soon)
		between(w, "the wait for a fresh lock", a.load(ana).has(5).load.Took(), 40*time.Second, 43*time.Second)
	})
}

func TestOwnerIsJudgedByItsOwnHeartbeat(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.open(w.Start("A", sim.ServerOptions{Config: keepblox.Config{Heartbeat: 10 * w.beat}})), w.start("B")
		p := a.load(ana).set(1)
		a.Partition(sim.Messaging)
		w.beats(4)
		b.load(ana).has(1)
		w.is(p.Err(), keepblox.ErrHandedOver)
	})
}

func TestOwnerWithoutBeatsGetsItsChanceAfterADataStoreOutage(t *testing.T) {
	spec(t, func(w *world) {
		w.Outage(sim.BeatStore | sim.Messaging)
		a, b := w.start("A", shortLease), w.start("B", shortLease)
		p := a.load(ana)
		w.beats(2)
		waiting := b.loading(ana)
		w.Run(5 * time.Second)
		outage, own := w.Outage(sim.DataStore), a.Partition(sim.DataStore)
		w.Run(time.Minute)
		p.set(1)
		outage.Clear()
		w.After(3*w.beat, own.Clear)
		waiting.opened().has(1)
	}, databases...)
}

// Redis can lose a beat, so there a missing beat does not prove that its server was retired.
func TestKeyOfARetiredServerOpensAtOnce(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		a.load(ana)
		a.Crash() // before a beat could list the key for the rescue
		w.within(rescued(w), "the retirement", func() bool { return !a.hasBeat() })
		equal(w, "the holder", w.record(ana).Holder, a.id())
		between(w, "the takeover's time", b.load(ana).load.Took(), 0, w.soon)
	}, database, sqlite, postgres)
}
