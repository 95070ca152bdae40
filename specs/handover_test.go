package specs

import (
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

func TestHandOversLoseNothingAndLeaveNoStaleOwner(t *testing.T) {
	spec(t, func(w *world) {
		fleet := []*server{w.start("A"), w.start("B"), w.start("C")}
		p := fleet[0].load(ana)
		for hop := 1; hop < 10; hop++ {
			played := p.play()
			w.Run(time.Duration(w.Rand().Int64N(int64(2 * w.beat))))
			next := fleet[hop%3].load(ana)
			w.is(p.Err(), keepblox.ErrHandedOver)
			w.ok(p.tryRelease())
			between(w, "the hand-over's time", next.load.Took(), 0, w.soon+w.soon/4)
			p = next.has(*played)
		}
		for _, s := range fleet {
			s.quiet()
		}
	})
}

func TestOwnerWithoutMessagingHandsOverAtItsNextBeat(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		played := a.load(ana).play()
		a.Partition(sim.Messaging)
		w.beats(2)
		q := w.start("B").load(ana)
		q.has(*played)
		between(w, "the hand-over's time", q.load.Took(), 0, w.beat*3/2)
		equal(w, "the releases", w.writes("release"), 1)
	})
}

func TestOwnerThatHearsNothingHandsOverAtItsNextWrite(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A", options{Config: keepblox.Config{Renew: 20 * time.Second}})
		p := a.load(ana)
		played := p.play()
		a.deaf()
		q := w.start("B").load(ana)
		q.has(*played)
		w.is(p.Err(), keepblox.ErrHandedOver)
		between(w, "the hand-over's time", q.load.Took(), 15*time.Second, 45*time.Second)
	})
}

func TestWaiterAsksOnce(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana)
		a.deaf()
		waiting := b.loading(ana)
		w.Run(time.Minute)
		equal(w, "the waiter's writes", b.Usage().Writes, 1)
		equal(w, "the requester", w.record(ana).Requester, b.id())
		between(w, "the waiter's reads", b.Usage().Reads, 2, 300)
		w.ok(p.set(4).trySave())
		waiting.opened().has(4)
		equal(w, "the requester after the claim", w.record(ana).Requester, "")
	})
}

func TestQuickHandOverWritesNoRequest(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		a.load(ana).set(1)
		w.beats(1)
		w.start("B").load(ana).has(1)
		w.beats(2)
		equal(w, "the old owner's reads", a.Usage().Reads, 1)
		equal(w, "the writes: two claims and a release", w.writes(""), 3)
	})
}

func TestReleaseWakesTheWaiter(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		a.load(ana)
		w.Inject(sim.Fault{Cause: "release", Times: 1, Effect: sim.Hold, Delay: 15 * time.Second})
		waiting := b.loading(ana)
		w.within(time.Minute, "the release", func() bool { return w.writes("release") == 1 })
		w.within(25*time.Millisecond, "the waiter's load", waiting.load.Done)
		waiting.opened()
	}, databases...)
}

func TestRequestToAnOldSessionNeverEndsTheNextOne(t *testing.T) {
	for _, slow := range []sim.Op{sim.Deliver, sim.Notify, sim.Publish} {
		t.Run("late "+slow.String(), func(t *testing.T) {
			spec(t, func(w *world) {
				a, b := w.start("A"), w.start("B")
				a.load(ana)
				w.beats(1)
				late := w.Inject(sim.Fault{Op: slow, Times: 1, Effect: sim.Hold, Delay: 5 * w.beat})
				b.load(ana)
				p := a.load(ana)
				equal(w, "the late requests", late.Fired(), 1)
				w.beats(8)
				w.ok(p.Err())
				equal(w, "the holder", w.record(ana).Holder, a.id())
			})
		})
	}
}

func TestRequestThatComesDuringTheLoadIsHonoured(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		w.Inject(sim.Fault{Server: "A", Cause: "claim", Effect: sim.HoldAfter, Delay: w.beat * 5 / 4})
		first := a.loading(ana)
		w.within(time.Minute, "the claim", func() bool { return w.writes("claim") == 1 })
		second := b.loading(ana)
		w.is(first.opened().Err(), keepblox.ErrHandedOver)
		second.opened()
	})
}

func TestTwoWaitersGetTheKeyInTurn(t *testing.T) {
	spec(t, func(w *world) {
		w.start("A").load(ana).set(5)
		b, c := w.start("B").loading(ana), w.start("C").loading(ana)
		b.opened().has(5)
		c.opened().has(5)
		w.beats(3)
		w.check(b.ended() != c.ended(), "B: %v, C: %v; want one owner", b.Err(), c.Err())
		equal(w, "the load count", w.record(ana).LoadCount, 3)
	}, everyModel...)
}

func TestLaterRequestForADeadOwnersKeyWins(t *testing.T) {
	spec(t, func(w *world) {
		short := options{Config: keepblox.Config{Renew: 10 * time.Second, Death: 40 * time.Second}}
		a := w.start("A", short)
		a.load(ana)
		a.Crash()
		w.Outage(sim.Look)
		first := w.start("B", short).loading(ana)
		w.Run(10 * time.Second)
		patient := options{Config: keepblox.Config{Renew: 10 * time.Second, Death: 60 * time.Second}}
		second := w.start("C", patient).loading(ana)
		w.is(first.load.Wait(), keepblox.ErrOutbid)
		equal(w, "the requester", w.record(ana).Requester, second.s.id())
		equal(w, "the load count", second.opened().Info().LoadCount, 2)
	}, everyModel...)
}

func TestWaiterThatGivesUpWithdrawsItsRequest(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p := a.load(ana)
		a.deaf()
		waiting := w.start("B").loading(ana)
		w.within(time.Minute, "the request", func() bool { return w.writes("request") == 1 })
		waiting.load.Cancel()
		w.beats(1)
		equal(w, "the requester", w.record(ana).Requester, "")
		w.ok(p.set(1).save().Err())
	}, everyModel...)
}

func TestFailedSubscriptionIsRetried(t *testing.T) {
	spec(t, func(w *world) {
		outage := w.Outage(sim.Subscribe)
		w.start("A").load(ana).set(3)
		w.Run(20 * time.Second)
		outage.Clear()
		w.Run(10 * time.Second)
		w.Outage(sim.Notify)
		between(w, "the hand-over's time", w.start("B").load(ana).has(3).load.Took(), 0, 2*w.soon)
	})
}

func TestHangingSubscriptionHoldsUpNoLoad(t *testing.T) {
	spec(t, func(w *world) {
		hang := w.Inject(sim.Fault{Op: sim.Subscribe, Effect: sim.Hang})
		between(w, "the load's time", w.start("A").load(ana).load.Took(), 0, w.soon)
		w.check(hang.Fired() > 0, "nothing subscribed")
	})
}

func TestServerFreesAKeyThatItHoldsWithoutASession(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p := a.load(ana).set(5).save()
		backup := w.record(ana).Raw
		p.release()
		w.Plant(players, ana, backup)
		between(w, "the load's time", w.start("B").load(ana).has(5).load.Took(), 0, 6*w.beat)
		w.Run(w.soon) // the answer to A's write may come after B's load
		a.reported("release", "without a session")
	})
}

func TestServerTakesBackAKeyThatItHoldsWithoutASession(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p := a.load(ana).set(5).save()
		backup := w.record(ana).Raw
		p.release()
		w.Plant(players, ana, backup)
		between(w, "the load's time", a.load(ana).has(5).load.Took(), 0, w.soon)
	}, everyModel...)
}

func TestHandOverLeavesTheSameKeyOfAnotherStore(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		guilds, err := keepblox.NewStore(a.KeepBlox(), "Guilds", options{})
		w.ok(err)
		guild, err := sim.Load(a.Server, guilds, ana)
		w.ok(err)
		a.load(ana)
		w.Inject(sim.Fault{Op: sim.Messaging, Effect: sim.Double})
		w.start("B").load(ana)
		w.beats(3)
		w.ok(guild.Err())
		a.quiet()
	}, everyModel...)
}
