package specs

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

// rescued is how long after a crash a live server has stored what the beats held.
func rescued(w *world) time.Duration { return time.Minute + w.Traits.RescueEvery + 4*w.beat }

func (s *server) hasBeat() bool {
	pulses, err := s.w.Direct().Beats.Servers(context.Background())
	s.w.ok(err)
	return slices.ContainsFunc(pulses, func(p services.Pulse) bool { return p.Server == s.id() })
}

func TestPlayerWhoReturnsNextWeekLosesOneBeat(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		played := a.load(ana).play()
		a.load(bob)
		w.beats(5)
		a.Crash()
		w.Run(rescued(w))
		w.freeWith(bob, 0)
		equal(w, "the load count", w.record(ana).LoadCount, 2)
		w.check(!a.hasBeat(), "the dead server's beat was not retired")
		b.quiet()
		w.ok(b.shutdown())
		w.Run(7 * 24 * time.Hour)
		w.aboutABeat(w.start("C").load(ana).data().Coins, *played)
	})
}

func TestCertainDeathIsRescuedWithinFiveSeconds(t *testing.T) {
	spec(t, func(w *world) {
		crashedWithSnapshot(w)
		w.Run(5 * time.Second)
		w.freeWith(ana, unsaved)
	}, onSQLite...)
}

func TestNewServerRescuesWithinFiveSeconds(t *testing.T) {
	spec(t, func(w *world) {
		crashedWithSnapshot(w).Crash()
		w.Run(24 * time.Hour)
		w.start("C")
		w.Run(5 * time.Second)
		w.freeWith(ana, unsaved)
	}, databases...)
}

func TestRescueWaitsForAMinuteOfSilence(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		w.start("B")
		p := a.load(ana).set(1)
		w.beats(2)
		cut := a.Partition(sim.Everything)
		w.Run(50 * time.Second)
		w.start("C")
		w.Run(5 * time.Second)
		cut.Clear()
		w.Run(20 * time.Second)
		equal(w, "the rescues", w.writes("rescue"), 0)
		p.set(2).save()
	})
}

func TestFrozenProcessThatHoldsItsLockIsNotRescued(t *testing.T) {
	specOver(t, 1, func(w *world) {
		a := w.start("A")
		w.start("B")
		p := a.load(ana).set(1)
		w.beats(2)
		a.Pause()
		w.Run(2 * time.Minute)
		a.Resume()
		p.set(2).save()
	}, withLocks...)
}

func TestSharedOutageLeadsToNoRescue(t *testing.T) {
	specOver(t, 2, func(w *world) {
		a := w.start("A")
		w.start("B")
		p := a.load(ana).set(1)
		w.beats(2)
		outage, own := w.Outage(sim.Everything), a.Partition(sim.Everything)
		w.Run(115 * time.Second)
		outage.Clear()
		w.Run(40 * time.Second)
		own.Clear()
		w.beats(3)
		p.set(2).save()
	})
}

func TestOwnerThatOnlyLostItsBeatsIsNotRescued(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana).set(1)
		w.beats(2)
		a.Partition(sim.BeatStore)
		w.Run(15 * time.Minute)
		p.set(2).save()
		b.quiet()
	}, roblox)
}

func TestStepOfTheServicesClockKicksNoLivePlayer(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		w.start("B")
		p := a.load(ana)
		w.beats(3)
		// The clock steps just as B searches for dead servers.
		w.fires(w.Inject(sim.Fault{
			Server: "B", Op: sim.ListServers, Times: 1, Effect: sim.Hold, Delay: w.beat / 2,
			Then: func() { w.After(w.beat/2, func() { w.StepClock(24 * time.Hour) }) },
		}))
		w.beats(4)
		equal(w, "the rescues", w.writes("rescue"), 0)
		w.ok(p.Err())
	}, databases...)
}

func TestRescuedOwnerThatWakesIsToldAndCanGoOn(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana).set(1)
		w.beats(2)
		a.Pause()
		w.Run(rescued(w))
		w.freeWith(ana, 1)
		a.Resume()
		w.within(w.beat, "the old session's end", p.ended)
		w.is(p.Err(), keepblox.ErrLost)
		a.load(ana).has(1).set(2)
		w.beats(2)
		a.Crash()
		b.load(ana).has(2)
	}, withoutLocks...)
}

func TestRescueWorksOnRawDataOfAnyStore(t *testing.T) {
	spec(t, func(w *world) {
		unchanged := keepblox.Migration{Up: func(keepblox.Fields) error { return nil }}
		newer := options{
			Template: Player{Items: items(8000)}, CompressAbove: 1000, Migrations: []keepblox.Migration{unchanged},
		}
		a := w.start("A", newer)
		b := w.start("B", options{Validate: func(d *Player) error { return refuseIf(d.Coins > 0) }})
		p := a.load(ana).set(1<<53 + 1)
		w.ok(p.do(func() error { return p.AddUserID(7) }))
		w.beats(1)
		a.Crash()
		w.Run(rescued(w))
		w.freeWith(ana, 1<<53+1)
		equal(w, "the schema version", w.own().Version, 1)
		w.check(w.compressed(), "the rescue expanded the data")
		w.check(strings.Contains(w.record(ana).Raw, `"UserIds":[7]`), "the user id is lost")
		b.quiet()
	}, sqlite, sqliteRedis, roblox)
}

func TestRescueLeavesAKeyThatHasMovedOn(t *testing.T) {
	spec(t, func(w *world) {
		p := crashedWithSnapshot(w).load(ana).set(20).save()
		before := w.record(ana)
		w.Run(rescued(w))
		equal(w, "the record", w.record(ana), before)
		w.ok(p.Err())
	})
}

func TestSeveralRescuersStoreEachKeyOnce(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		for _, p := range a.loadAll(20) {
			p.set(1)
		}
		w.beats(1)
		a.Crash()
		w.Run(2 * time.Minute)
		rescuers := []*server{w.start("B"), w.start("C"), w.start("D")}
		w.beats(5)
		for i := range 20 {
			w.freeWith(numbered(i), 1)
		}
		equal(w, "the rescues", w.writes("rescue"), 20)
		for _, s := range rescuers {
			s.quiet()
		}
	})
}

func TestSnapshotsAreKeptUntilTheRescueHasStoredThem(t *testing.T) {
	specOver(t, 1, func(w *world) {
		b := crashedWithSnapshot(w)
		outage := w.Outage(sim.Put)
		w.Run(loadTimeout + 5*time.Second)
		b.reported("rescue", "will go on")
		outage.Clear()
		w.Run(10 * time.Second)
		w.freeWith(ana, unsaved)
	}, onSQLite...)
}

func TestRescueNeverDropsASnapshotThatItCannotRead(t *testing.T) {
	spec(t, func(w *world) {
		crashedWithSnapshot(w).Crash()
		w.Run(death + time.Minute)
		outage := w.Outage(sim.Look)
		w.start("C")
		w.Run(40 * time.Second)
		outage.Clear()
		w.Run(rescued(w))
		w.freeWith(ana, unsaved)
	}, sqlite, sqliteRedis, roblox)
}

func TestOneServerRescuesAWholeDeadFleet(t *testing.T) {
	spec(t, func(w *world) {
		var fleet []*server
		for i := range 10 {
			fleet = append(fleet, w.start(numbered(i)))
			fleet[i].load(numbered(i)).set(1)
		}
		fleet[0].load(ana)
		w.beats(1)
		for _, s := range fleet {
			s.Crash()
		}
		w.Plant(players, ana, `"no longer a profile"`)
		w.start("B")
		w.Run(5 * time.Second)
		for i, s := range fleet {
			w.freeWith(numbered(i), 1)
			w.check(!s.hasBeat(), "%s was not retired", s.Name())
		}
		equal(w, "the foreign value", w.record(ana).Raw, `"no longer a profile"`)
	}, onSQLite...)
}
