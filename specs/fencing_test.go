package specs

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

func TestStaleSessionWritesNothing(t *testing.T) {
	writes := map[string]func(w *world, p *session){
		"save":    func(w *world, p *session) { w.is(p.trySave(), keepblox.ErrLost) },
		"release": func(w *world, p *session) { w.is(p.tryRelease(), keepblox.ErrLost) },
		"renewal": func(w *world, p *session) {
			w.within(30*time.Second, "the end", p.ended)
			w.is(p.Err(), keepblox.ErrLost)
		},
	}
	for name, write := range writes {
		for _, thief := range []string{"holds", "has left"} {
			t.Run(name+" when the thief "+thief, func(t *testing.T) {
				specOver(t, 1, func(w *world) {
					a := w.start("A", options{Config: keepblox.Config{Renew: 10 * time.Second}})
					p := a.load(ana).set(1).save()
					a.deaf()
					q := w.start("B").load(ana, keepblox.Steal()).set(2).save()
					if thief == "has left" {
						q.release()
					}
					before := w.record(ana)
					write(w, p.set(1000))
					w.is(p.Err(), keepblox.ErrEnded)
					w.beats(2)
					equal(w, "the record", w.record(ana), before)
					a.reported("save", "took the key")
				}, everyModel...)
			})
		}
	}
}

func TestRemovedKeyIsNeverWrittenByItsOldSession(t *testing.T) {
	for _, afresh := range []bool{false, true} {
		t.Run(fmt.Sprint("claimed afresh: ", afresh), func(t *testing.T) {
			spec(t, func(w *world) {
				p := w.start("A").load(ana)
				w.Plant(players, ana, "")
				if afresh {
					equal(w, "the new load count", w.start("B").load(ana).Info().LoadCount, p.Info().LoadCount)
				}
				before := w.record(ana)
				w.is(p.set(1000).trySave(), keepblox.ErrLost)
				equal(w, "the record", w.record(ana), before)
			}, everyModel...)
		})
	}
}

func TestSessionNeverOverwritesAValueThatBecameForeign(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana)
		w.Plant(players, ana, `{"other":"system"}`)
		w.is(p.set(1).tryRelease(), keepblox.ErrLost)
		equal(w, "the value", w.record(ana).Raw, `{"other":"system"}`)
	}, everyModel...)
}

func TestLateSaveChangesNothing(t *testing.T) {
	afterwards := map[string]func(w *world, p *session){
		"still open":      func(_ *world, p *session) { p.save() },
		"released":        func(_ *world, p *session) { p.release() },
		"open here again": func(_ *world, p *session) { p.release().s.load(ana).set(3).save() },
		"owned elsewhere": func(w *world, _ *session) { w.start("B").load(ana).has(2) },
	}
	for name, then := range afterwards {
		t.Run(name, func(t *testing.T) {
			spec(t, func(w *world) {
				p := w.start("A").load(ana).change(func(d *Player) { d.Coins, d.Items = 1, []string{"sword"} })
				late := w.Inject(sim.Fault{Cause: "save", Times: 1, Effect: sim.Hold, Delay: 50 * time.Second})
				p.s.Go(p.Save)
				w.fires(late)
				then(w, p.change(func(d *Player) { d.Coins, d.Items = 2, nil }))
				before := w.record(ana)
				w.check(w.Now() < 50*time.Second, "the held save has already landed")
				w.Settle()
				equal(w, "the record", w.record(ana), before)
				equal(w, "the stored items", len(w.stored(ana).Items), 0)
			}, everyModel...)
		})
	}
}

func TestRenewalInFlightNeverLocksAReleasedKey(t *testing.T) {
	for _, effect := range []sim.Effect{sim.Hold, sim.LandLate} {
		t.Run(effect.String(), func(t *testing.T) {
			spec(t, func(w *world) {
				p := w.start("A", options{Config: keepblox.Config{Renew: 5 * time.Second}}).load(ana).set(1)
				w.fires(w.Inject(sim.Fault{Cause: "renew", Times: 1, Effect: effect}))
				p.set(2).release()
				w.Settle()
				w.Run(15 * time.Second)
				w.freeWith(ana, 2)
			}, everyModel...)
		})
	}
}

func TestFencedOwnerLearnsItWithinABeat(t *testing.T) {
	for _, lost := range []sim.Op{sim.Messaging, sim.Notify} {
		t.Run("without "+lost.String(), func(t *testing.T) {
			spec(t, func(w *world) {
				p := w.start("A").load(ana)
				w.Outage(lost)
				w.start("B").load(ana, keepblox.Steal())
				w.within(w.beat*5/4, "the old owner's end", p.ended)
				w.is(p.Err(), keepblox.ErrLost)
			})
		})
	}
}

func TestOwnerRechecksItsKeysAfterAGapInItsBeats(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		taken, kept := a.load(ana), a.load(bob)
		a.deaf()
		a.Pause()
		w.start("B").load(ana)
		a.Resume()
		w.within(w.beat, "the old owner's end", taken.ended)
		w.is(taken.Err(), keepblox.ErrLost)
		kept.set(1).save()
	})
}

func TestBeatsOfAFencedSessionStoreNothing(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p := a.load(ana)
		a.deaf()
		b := w.start("B")
		b.load(ana, keepblox.Steal()).set(2).release()
		p.set(1000)
		w.beats(2)
		d, err := b.peek(ana)
		w.ok(err)
		equal(w, "the coins that Peek shows", d.Coins, 2)
		a.Crash()
		w.Run(rescued(w))
		b.load(ana).has(2)
	})
}

func TestPausedOwnerIsFencedOrHandsOver(t *testing.T) {
	for _, beats := range []float64{0.5, 1, 2, 3, 6} {
		t.Run(fmt.Sprint(beats, " beats"), func(t *testing.T) {
			spec(t, func(w *world) {
				a, b := w.start("A"), w.start("B")
				p := a.load(ana).set(10).save()
				w.beats(3)
				p.set(11)
				a.Pause()
				w.After(time.Duration(beats*float64(w.beat)), a.Resume)
				q := b.load(ana)
				coins := q.data().Coins
				q.set(20).save()
				w.beats(7)
				if err := p.tryRelease(); err == nil {
					w.is(p.Err(), keepblox.ErrHandedOver)
					equal(w, "the coins after a hand-over", coins, 11)
				} else {
					w.is(err, keepblox.ErrLost)
					w.check(beats >= 1, "an owner that paused for half a beat was robbed")
				}
				equal(w, "the holder", w.record(ana).Holder, b.id())
			}, everyModel...)
		})
	}
}

func TestWriteThatTheBackEndLostIsReportedAndStoredAgain(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p := a.load(ana).set(1).save()
		replica := w.record(ana).Raw
		p.set(2).save()
		a.Pause()
		w.Plant(players, ana, replica)
		w.beats(3)
		a.Resume()
		w.beats(2)
		equal(w, "the stored coins", w.stored(ana).Coins, 2)
		a.reported("save", "lost a write")
		w.ok(p.Err())
	}, everyModel...)
}

func TestReleaseStoresAgainAWriteThatTheBackEndLost(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1).save()
		replica := w.record(ana).Raw
		p.set(2).save()
		w.Plant(players, ana, replica)
		p.release()
		w.freeWith(ana, 2)
		p.s.reported("save", "lost a write")
	}, everyModel...)
}

func TestWriteWithoutDataStoresAgainAWriteThatTheBackEndLost(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A", noDebt).load(ana).set(1).save()
		replica := w.record(ana).Raw
		p.set(2).save()
		w.Plant(players, ana, replica)
		w.is(p.set(-1).tryRelease(), keepblox.ErrSchema)
		w.freeWith(ana, 2)
	}, everyModel...)
}

func TestOwnerWhoseConnectionBrokeBrieflyRechecksItsKeys(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana)
		w.beats(3)
		a.deaf()
		cut := a.Partition(sim.Beat)
		between(w, "the takeover's time", b.load(ana).load.Took(), 0, w.soon)
		cut.Clear()
		w.within(w.beat*5/4, "the old owner's end", p.ended)
	}, postgres)
}

func TestOwnerThatMissedMessagesRechecksItsKeysWhenItReconnects(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p := a.load(ana)
		w.Outage(sim.Notify)
		cut := a.Partition(sim.Deliver)
		w.start("B").load(ana, keepblox.Steal())
		w.beats(1)
		cut.Clear()
		w.within(w.soon, "the old owner's end", p.ended)
	}, databases...)
}

func TestOwnMarkInARecordThatProfileStoreTookProvesNoOwnership(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1)
		w.Inject(sim.Fault{Cause: "save", Times: 1, Effect: sim.HangAfter})
		p.s.Go(p.Save)
		w.within(time.Second, "the save", func() bool { return w.writes("save") == 1 })
		// ProfileStore replaces the lock and keeps our part of the record.
		takeOver := strings.NewReplacer(p.s.id(), "job", `"SessionLoadCount":1`, `"SessionLoadCount":2`)
		taken := takeOver.Replace(w.record(ana).Raw)
		w.Plant(players, ana, taken)
		w.is(p.set(2).trySave(), keepblox.ErrLost)
		equal(w, "the record", w.record(ana).Raw, taken)
	}, everyModel...)
}

func TestReleaseOfAKeyThatSomeoneElseUnlockedIsNotAcknowledged(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1)
		w.Plant(players, ana, strings.Replace(w.record(ana).Raw, `"ActiveSession"`, `"Unlocked"`, 1))
		w.start("B").load(ana).has(0)
		w.is(p.tryRelease(), keepblox.ErrLost)
	}, everyModel...)
}

func TestOwnerRechecksItsKeysWhenTheBeatStoreLostItsNotices(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana)
		w.beats(1)
		a.deaf()
		b.load(ana, keepblox.Steal())
		w.EmptyBeats()
		w.within(w.beat*5/4, "the old owner's end", p.ended)
	})
}

func TestFencedOwnerLearnsItThoughTheBeatWithTheNoticeLostItsAnswer(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana)
		w.Outage(sim.Messaging)
		lost := w.Inject(sim.Fault{Op: sim.Beat, Server: "A", Effect: sim.LoseAnswer, Times: 1})
		w.start("B").load(ana, keepblox.Steal())
		w.fires(lost)
		w.within(2*w.beat, "the old owner's end", p.ended)
		w.is(p.Err(), keepblox.ErrLost)
	})
}
