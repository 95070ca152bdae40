package specs

import (
	"errors"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

type arm = func(sim.Fault) *sim.Rule

// sweep tells a story with a fault at its first call, then at its second, and so on.
func sweep(t *testing.T, story func(w *world, arm arm), models ...model) {
	for _, m := range orDefault(models) {
		t.Run(m.Name, func(t *testing.T) {
			o := sim.Options{Seed: 1, Model: m.Model}
			tell := func(inner *sim.World, arm arm) { story(newWorld(t, m, inner), arm) }
			sim.Sweep(t, o, tell, sim.Crash, sim.CrashAfter, sim.Fail, sim.LoseAnswer, sim.LandLate, sim.HangAfter)
			if !m.Traits.EarlyReads {
				return
			}
			// No write succeeds while the standby is lost, so the failover must come before a shutdown's deadline.
			sim.Sweep(t, o, func(inner *sim.World, arm arm) {
				tell(inner, func(f sim.Fault) *sim.Rule {
					f.Delay = deadline / 2
					return arm(f)
				})
			}, sim.Undo)
		})
	}
}

// survives requires a call to succeed unless its server crashed, and reports whether it did.
func (w *world) survives(err error) bool {
	w.t.Helper()
	w.check(err == nil || errors.Is(err, sim.ErrCrashed), "one fault failed the call: %v", err)
	return err == nil
}

// finally lets every late call land, and requires the key to load with coins in a range.
func (w *world) finally(key string, least, most int64) {
	w.t.Helper()
	w.Settle()
	p := w.start("Last", shortLease).load(key)
	between(w, "the coins in the end", p.data().Coins, least, most)
	w.freeWith(key, p.release().data().Coins)
}

func sweepLoad(t *testing.T, coins, count int64, prepare func(*world)) {
	sweep(t, func(w *world, arm arm) {
		prepare(w)
		a := w.start("A", options{Template: Player{Coins: coins}})
		fault := arm(sim.Fault{Server: "A"})
		p := a.loading(ana)
		loaded := w.survives(p.load.Wait())
		fault.Clear()
		w.Run(w.soon) // the fault may have hit a beat that is still on its way
		if !loaded || a.Crashed() {
			w.Settle()
			w.start("B", options{Template: Player{Coins: coins}, Config: shortLease.Config}).load(ana).has(coins)
			return
		}
		equal(w, "the load count", p.Info().LoadCount, count)
		p.has(coins).set(coins + 1).save()
		w.finally(ana, coins+1, coins+1)
	}, everyModel...)
}

func TestLoadOfANewKeySurvivesAFaultAtAnyCall(t *testing.T) { sweepLoad(t, 100, 1, func(*world) {}) }

func TestLoadOfAFreeKeySurvivesAFaultAtAnyCall(t *testing.T) {
	sweepLoad(t, 5, 4, func(w *world) { w.plant(ana, `{"coins":5}`) })
}

// playing has 1 coin saved, 2 in a beat, and 3 in memory.
func playing(w *world, o options) *session {
	p := w.start("A", o).load(ana).set(1).save().set(2)
	w.beats(1)
	return p.set(3)
}

// large is just big enough for its snapshots to be edits.
var large = options{Template: Player{Items: items(600)}}

// kept is the least that playing's session may leave behind.
func (p *session) kept() int64 {
	if p.s.Crashed() {
		return 2
	}
	return 3
}

func TestHandOverSurvivesAFaultAtAnyCall(t *testing.T) {
	sweep(t, func(w *world, arm arm) {
		b := w.start("B")
		p := playing(w, large)
		fault := arm(sim.Fault{})
		q := b.loading(ana)
		if w.survives(q.load.Wait()) {
			fault.Clear()
			// An owner that misses two beats may be taken for dead.
			if errors.Is(p.tryRelease(), keepblox.ErrLost) {
				w.finally(ana, 2, 3)
				return
			}
			between(w, "the coins", q.data().Coins, p.kept(), 3)
		}
		w.finally(ana, p.kept(), 3)
	})
}

func TestTakeoverSurvivesAFaultAtAnyCall(t *testing.T) {
	sweep(t, func(w *world, arm arm) {
		b := w.start("B")
		playing(w, large).s.Crash()
		w.beats(2)
		fault := arm(sim.Fault{})
		q := b.loading(ana)
		if w.survives(q.load.Wait()) {
			fault.Clear()
			equal(w, "the load count", q.has(2).Info().LoadCount, 2)
		}
		w.finally(ana, 2, 2)
	}, withoutQuickRescue...)
}

func sweepWrite(t *testing.T, write func(*session) error, frees bool) {
	sweep(t, func(w *world, arm arm) {
		p := playing(w, large)
		fault := arm(sim.Fault{})
		if w.survives(write(p)) {
			w.Acknowledge(players, ana, map[string]int64{"coins": 3})
			equal(w, "whether the key is free", w.record(ana).Holder == "", frees)
			w.beats(1) // the beat that drops the snapshot is part of the operation
		}
		fault.Clear()
		w.finally(ana, p.kept(), 3)
	})
}

func TestSaveSurvivesAFaultAtAnyCall(t *testing.T)    { sweepWrite(t, (*session).trySave, false) }
func TestReleaseSurvivesAFaultAtAnyCall(t *testing.T) { sweepWrite(t, (*session).tryRelease, true) }

func TestShutdownSurvivesAFaultAtAnyCall(t *testing.T) {
	sweep(t, func(w *world, arm arm) {
		p := playing(w, large)
		p.s.load(bob).set(1).save()
		w.plant("joiner", `{"coins":5}`)
		p.s.loading("joiner")
		w.fires(w.watch(sim.Fault{Cause: "claim"}))
		arm(sim.Fault{})
		if w.survives(p.s.shutdown()) {
			w.freeWith(ana, 3)
			w.freeWith(bob, 1)
			w.freeWith("joiner", 5)
		}
		w.finally(ana, p.kept(), 3)
		w.finally("joiner", 5, 5)
	})
}

func TestRescueSurvivesAFaultAtAnyCall(t *testing.T) {
	sweep(t, func(w *world, arm arm) {
		a := playing(w, large).s
		a.Crash()
		w.Run(2 * time.Minute)
		b := w.start("B")
		fault := arm(sim.Fault{Op: sim.Everything &^ (sim.Beat | sim.Subscribe)})
		w.within(10*time.Minute, "the rescue", func() bool { return b.Crashed() || !a.hasBeat() })
		fault.Clear()
		if b.Crashed() {
			w.start("C")
			w.within(time.Minute, "the second rescue", func() bool { return !a.hasBeat() })
		}
		w.freeWith(ana, 2)
		equal(w, "the rescues", w.writes("rescue"), 1)
		w.finally(ana, 2, 2)
	}, sqlite, sqliteRedis, roblox)
}
