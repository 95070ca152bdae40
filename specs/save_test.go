package specs

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

func TestUnchangedDataIsNotWrittenAgain(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p := a.load(ana).save().set(1).save()
		before := a.Usage()
		p.save().set(1).save().set(2).set(1).save()
		w.ok(p.do(func() error { return p.View(func(*Player) {}) }))
		p.save()
		equal(w, "the requests", a.Usage().Requests(), before.Requests())
		equal(w, "the saves", w.writes("save"), 1)
	}, everyModel...)
}

func TestOwnerWritesWithoutReading(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		a.load(ana).set(1).save().set(2).save().set(3).release()
		equal(w, "the reads and writes", [2]int{a.Usage().Reads, a.Usage().Writes}, [2]int{1, 4})
	}, everyModel...)
}

func TestRenewalMovesTheLeaseAndStoresChangedData(t *testing.T) {
	specOver(t, 1, func(w *world) {
		p := w.start("A").load(ana).set(1)
		lease := w.own().Lease
		w.within(2*renew, "the first renewal", func() bool { return w.writes("renew") == 1 })
		first := w.Now()
		between(w, "its time", first, renew, 2*renew)
		equal(w, "the stored coins", w.stored(ana).Coins, 1)
		w.within(2*renew, "the second renewal", func() bool { return w.writes("renew") == 2 })
		between(w, "the gap", w.Now()-first, renew, renew+time.Second)
		equal(w, "the lease", w.own().Lease, lease+2)

		w.Run(renew / 2)
		p.set(2).save()
		w.Run(renew - time.Second)
		equal(w, "the renewals, since a save is one", w.writes("renew"), 2)
	})
}

func TestPlayersWhoJoinTogetherDoNotRenewTogether(t *testing.T) {
	specOver(t, 1, func(w *world) {
		w.start("A").loadAll(40)
		w.Run(renew + renew/2)
		between(w, "the renewals half way", w.writes("renew"), 10, 32)
		w.Run(renew/2 - 5*time.Second)
		equal(w, "the renewals", w.writes("renew"), 40)
	}, roblox)
}

func TestSaveLoopBecomesAFewWrites(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana)
		var saves []*sim.Task
		for range 200 {
			saves = append(saves, p.s.Go(func(ctx context.Context) error {
				var coins int64
				if err := p.Mutate(func(d *Player) { d.Coins++; coins = d.Coins }); err != nil {
					return err
				}
				err := p.Save(ctx)
				w.Acknowledge(players, ana, map[string]int64{"coins": coins})
				return err
			}))
		}
		for _, save := range saves {
			w.ok(save.Wait())
		}
		between(w, "the writes", w.writes("save"), 1, 2)
	}, everyModel...)
}

func TestSaveNeverJoinsAWriteThatIsAlreadyInFlight(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1)
		first := p.s.Go(p.Save)
		w.fires(w.Inject(sim.Fault{Cause: "save", Times: 1, Effect: sim.Hold, Delay: 5 * time.Second}))
		p.set(2).save()
		w.ok(first.Wait())
		equal(w, "the stored coins", w.stored(ana).Coins, 2)
	}, everyModel...)
}

func TestSaveThatWaitsWhenTheSessionEndsGetsTheLastWritesAnswer(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1)
		p.s.Go(p.Save)
		w.fires(w.Inject(sim.Fault{Cause: "save", Times: 1, Effect: sim.Hold, Delay: 5 * time.Second}))
		queued := p.s.Go(p.set(2).Save)
		w.Run(time.Second)
		p.s.Go(p.Release)
		w.ok(queued.Wait())
		w.freeWith(ana, 2)
	}, everyModel...)
}

func TestCallersThatGiveUpStopNoSave(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1)
		writing := p.s.Go(p.Save)
		w.fires(w.Inject(sim.Fault{Cause: "save", Times: 1, Effect: sim.Hold, Delay: 5 * time.Second}))
		queued := p.s.Go(p.set(2).Save)
		w.Run(time.Second)
		joined := p.s.Go(p.Save)
		writing.Cancel()
		queued.Cancel()
		w.is(writing.Wait(), context.Canceled, keepblox.ErrUnknownOutcome)
		w.is(queued.Wait(), context.Canceled, keepblox.ErrUnknownOutcome)
		w.ok(joined.Wait())
		equal(w, "the stored coins", w.stored(ana).Coins, 2)
		p.set(3).save()
	}, everyModel...)
}

func TestFailedSaveKeepsTheDataAndTheSession(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1)
		outage := w.Outage(sim.DataStore)
		save := p.s.Go(p.Save)
		w.is(save.Wait(), keepblox.ErrTimeout, keepblox.ErrUnknownOutcome, sim.ErrInjected)
		equal(w, "the save's time", save.Took(), 2*callTimeout)
		p.has(1).s.reported("save", sim.ErrInjected.Error())
		outage.Clear()
		w.Run(10 * time.Second)
		equal(w, "the stored coins", w.stored(ana).Coins, 1)
		p.set(2).save()
	}, everyModel...)
}

func TestWriteWhoseAnswerIsLostIsRecognisedAndNotRepeated(t *testing.T) {
	for _, cause := range []string{"claim", "save", "release"} {
		for _, effect := range []sim.Effect{sim.LoseAnswer, sim.HangAfter} {
			t.Run(fmt.Sprint(cause, " ", effect), func(t *testing.T) {
				specOver(t, 1, func(w *world) {
					w.Inject(sim.Fault{Cause: cause, Times: 1, Effect: effect})
					w.start("A").load(ana).set(1).save().set(2).release()
					w.freeWith(ana, 2)
					equal(w, "the writes", w.writes(""), 3)
				}, everyModel...)
			})
		}
	}
}

func TestReleaseWhoseAnswerIsLostKnowsThatItLandedAfterTheNextLoad(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1)
		w.Inject(sim.Fault{Cause: "release", Times: 1, Effect: sim.HangAfter})
		q := w.start("B").load(ana).has(1).set(2).save()
		w.ok(p.tryRelease())
		equal(w, "the holder", w.record(ana).Holder, q.s.id())
	}, everyModel...)
}

func TestReleaseThatNeverLandedIsNotAcknowledged(t *testing.T) {
	for _, next := range []string{"steals", "steals and leaves"} {
		t.Run(next, func(t *testing.T) {
			spec(t, func(w *world) {
				p := w.start("A").load(ana)
				p.s.deaf()
				p.s.Partition(sim.Beat)
				release := p.s.Go(p.set(1).Release)
				w.fires(w.Inject(sim.Fault{Cause: "release", Times: 1, Effect: sim.Hang}))
				if q := w.start("B").load(ana, keepblox.Steal()).has(0); next != "steals" {
					q.release()
				}
				w.is(release.Wait(), keepblox.ErrLost)
			}, everyModel...)
		})
	}
}

func TestReleaseCarriesOnWithoutItsCaller(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1)
		outage := w.Outage(sim.DataStore)
		release := p.s.Go(p.Release)
		release.Cancel()
		w.is(release.Wait(), context.Canceled, keepblox.ErrUnknownOutcome)
		patient := p.s.Go(p.Release)
		w.is(patient.Wait(), keepblox.ErrTimeout, keepblox.ErrUnknownOutcome)
		equal(w, "the wait", patient.Took(), loadTimeout)
		p.s.reported("save", "trying again")
		outage.Clear()
		w.Run(10 * time.Second)
		w.freeWith(ana, 1)
		w.ok(p.tryRelease())
	})
}

func TestDataThatTheServiceRefusesFailsTheSaveAndNotTheRelease(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1).save()
		refuse := sim.Fault{Op: sim.Put, Times: 1, Err: services.ErrRefused}
		w.Inject(refuse)
		w.is(p.set(2).trySave(), services.ErrRefused)
		equal(w, "the stored coins", w.stored(ana).Coins, 1)
		w.Inject(refuse)
		w.Inject(sim.Fault{Op: sim.Put, Times: 1, Effect: sim.LoseAnswer})
		w.is(p.trySave(), services.ErrRefused)
		p.save()
		w.Inject(refuse)
		w.is(p.set(3).tryRelease(), services.ErrRefused)
		w.freeWith(ana, 2)
	}, everyModel...)
}

type panickyStore struct {
	services.DataStore
	panics int
}

func (s *panickyStore) Put(ctx context.Context, write services.Write) (services.Version, error) {
	if s.panics > 0 {
		s.panics--
		panic("a bug in the driver")
	}
	return s.DataStore.Put(ctx, write)
}

func TestBackEndThatPanicsIsAFailedWrite(t *testing.T) {
	spec(t, func(w *world) {
		s := w.Start("A")
		driver := &panickyStore{DataStore: s.Backend().Data}
		s.Backend().Data = driver
		p := w.open(s).load(ana).set(1)
		driver.panics = 2
		p.release()
		w.freeWith(ana, 1)
		p.s.reported("save", "a bug in the driver")
	}, everyModel...)
}

func TestWritesOfALargeProfileAreSpacedUnlessAskedFor(t *testing.T) {
	// 30 KB at 30 KB a minute is one write a minute.
	for name, config := range map[string]keepblox.Config{
		"renewals":  {Renew: 10 * time.Second, WriteBytesPerMinute: 30_000},
		"fallbacks": {SnapshotBytes: 1, RenewFallback: 10 * time.Second, WriteBytesPerMinute: 30_000},
	} {
		t.Run(name, func(t *testing.T) {
			specOver(t, 1, func(w *world) {
				p := w.start("A", options{Config: config}).load(ana)
				lease := w.own().Lease
				p.change(func(d *Player) { d.Name = strings.Repeat("n", 30_000) }).set(1).save().set(2)
				w.Run(55 * time.Second)
				equal(w, "the stored coins", w.stored(ana).Coins, 1)
				if name == "renewals" {
					between(w, "the moves of the lease", w.own().Lease-lease, 5, 7)
				}
				w.Run(17 * time.Second)
				equal(w, "the stored coins after a minute", w.stored(ana).Coins, 2)
				start := w.Now()
				p.set(3).save().set(4).release()
				between(w, "the time of a save and a release", w.Now()-start, 0, w.soon)
			}, everyModel...)
		})
	}
}

func TestSmallEditsOfALargeProfileAreNotSpacedAsIfTheyWereLarge(t *testing.T) {
	specOver(t, 1, func(w *world) {
		config := keepblox.Config{Renew: 10 * time.Second, WriteBytesPerMinute: 30_000}
		p := w.start("A", options{Template: Player{Name: strings.Repeat("n", 30_000)}, Config: config}).load(ana)
		p.set(1).save().set(2)
		w.Run(11 * time.Second)
		equal(w, "the stored coins", w.stored(ana).Coins, 2)
	}, database)
}

func TestSaveAndReleaseStoreAChangeThatWasMadeOutsideMutate(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1).save()
		w.ok(p.do(func() error { return p.View(func(d *Player) { d.Coins = 2 }) }))
		p.save()
		equal(w, "the stored coins", w.stored(ana).Coins, 2)
		w.ok(p.do(func() error { return p.View(func(d *Player) { d.Coins = 3 }) }))
		p.release()
		w.freeWith(ana, 3)
	}, everyModel...)
}
