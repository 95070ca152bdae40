package specs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

const saved, unsaved = 5, 9

// crashedWithSnapshot leaves ana's key with a dead owner whose last beat is
// newer than the record, and returns another server.
func crashedWithSnapshot(w *world, o ...options) *server {
	w.t.Helper()
	a, b := w.start("A"), w.start("B", o...)
	a.load(ana).set(saved).save().set(unsaved)
	w.beats(3)
	a.Crash()
	equal(w, "the stored coins", w.stored(ana).Coins, saved)
	return b
}

// sized runs a story on a profile that is snapshotted whole, and on one that is
// snapshotted as edits.
func sized(t *testing.T, story func(w *world, o options), models ...model) {
	for _, size := range []int{0, 2000} {
		t.Run(fmt.Sprint(size, " bytes"), func(t *testing.T) {
			spec(t, func(w *world) { story(w, options{Template: Player{Items: items(size)}}) }, models...)
		})
	}
}

// crash kills the session's server after its next beat, and loads the key on another.
func (p *session) crash(o ...options) *session {
	w := p.s.w
	w.t.Helper()
	w.beats(1)
	p.s.Crash()
	return w.start("Next", o...).load(p.Key())
}

func TestCrashLosesAboutOneBeat(t *testing.T) {
	sized(t, func(w *world, o options) {
		a, b := w.start("A", o), w.start("B", o)
		played := a.load(ana).play()
		w.Run(12*w.beat + time.Duration(w.Rand().Int64N(int64(w.beat))))
		equal(w, "the writes: only the claim", w.writes(""), 1)
		a.Crash()
		d := b.load(ana).data()
		w.aboutABeat(d.Coins, *played)
		equal(w, "the items", len(d.Items), len(o.Template.Items))
		b.quiet()
	})
}

func TestMegabyteProfileLosesAboutOneBeat(t *testing.T) {
	specOver(t, 1, func(w *world) {
		a := w.start("A", options{Template: Player{Name: strings.Repeat("x", 1_000_000)}})
		played := a.load(ana).play()
		w.beats(3)
		between(w, "the snapshot's size", len(a.carried()[0].Body), 10, 300)
		a.Crash()
		w.aboutABeat(w.start("B").load(ana).data().Coins, *played)
	}, databases...)
}

func TestThingsAddedAndRemovedComeBackAfterACrash(t *testing.T) {
	spec(t, func(w *world) {
		o := options{Template: Player{Name: "Ana", Items: items(8000), Stats: map[string]int64{"hp": 1, "mp": 2}}}
		p := w.start("A", o).load(ana).change(func(d *Player) {
			d.Items = append(slices.Insert(d.Items[2:], 100, "middle"), "last")
			d.Name, d.Extra = "", map[string]any{"pet": map[string]any{"kind": "cat"}}
			d.Stats["xp"] = 1<<53 + 1
			delete(d.Stats, "mp")
		})
		want := p.data()
		same(w, p.crash(o).data(), want)
		equal(w, "the saves", w.writes("save"), 0)
	})
}

func TestChangeThatIsUndoneIsUndoneInTheBeatToo(t *testing.T) {
	sized(t, func(w *world, o options) {
		p := w.start("A", o).load(ana).set(1).save().set(2)
		w.beats(1)
		p.set(1).crash(o).has(1)
	})
}

func TestSaveOfTheStoredDataRetiresANewerSnapshot(t *testing.T) {
	sized(t, func(w *world, o options) {
		a := w.start("A", o)
		p := a.load(ana).set(1).save().set(2)
		w.beats(1)
		p.set(1).save()
		a.Crash()
		w.start("B", o).load(ana).has(1)
	})
}

func TestSnapshotOlderThanTheStoredDataIsNotUsed(t *testing.T) {
	sized(t, func(w *world, o options) {
		a, b := w.start("A", o), w.start("B", o)
		p := a.load(ana).set(1)
		w.beats(1)
		a.Partition(sim.Beat)
		p.set(2).save()
		a.Crash()
		b.load(ana).has(2)
		b.quiet()
	})
}

func TestSnapshotOfAnEarlierSessionIsNotUsed(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p := a.load(ana).set(1)
		w.beats(1)
		a.Partition(sim.Beat)
		p.set(2).release()
		// The key starts afresh, so even the load count is the same.
		w.Plant(players, ana, "")
		a.load(ana)
		a.Crash()
		w.start("B").load(ana).has(0)
	})
}

func TestEditsAgainstOtherDataAreQuarantined(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A", options{Template: Player{Items: items(8000)}}), w.start("B")
		a.load(ana).set(saved).save().set(unsaved)
		w.beats(1)
		a.Crash()
		// A database tells the data by its stamp, and Roblox by its fingerprint.
		other := strings.NewReplacer("item-", "other-", `"data":1`, `"data":7`)
		w.Plant(players, ana, other.Replace(w.record(ana).Raw))
		b.load(ana).has(saved)
		w.beats(1)
		b.reported("quarantine", "snapshot", "other data")
		w.check(w.Stored(players+"__quarantine", ana).Raw != "", "the snapshot was not kept")
	})
}

func TestWholeSnapshotIsUsedWhenTheStoredDataIsDamaged(t *testing.T) {
	spec(t, func(w *world) {
		// The snapshot is whole because that is shorter than the edits, which name each stat.
		stats := map[string]int64{}
		for i := range 20 {
			stats[numbered(i)], stats[fmt.Sprint(i)] = 1, 1
		}
		a, b := w.start("A"), w.start("B")
		p := a.load(ana).change(func(d *Player) { d.Stats = stats }).set(saved).save()
		p.set(unsaved).change(func(d *Player) {
			for name := range d.Stats {
				d.Stats[name]++
			}
		})
		w.beats(1)
		a.Crash()
		r := w.record(ana)
		damaged := `{"__KeepBlox":"zstd1","z":{"m":null,"t":"buffer","base64":"AAAA"}}`
		w.Plant(players, ana, strings.Replace(r.Raw, r.Data, damaged, 1))
		b.load(ana).has(unsaved)
	})
}

func TestEditsAreMadeAgainstTheStoredBytes(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, fmt.Sprintf(`{"unknown":{"a":1},"coins":1e1,"stats":[],"name":%q}`, strings.Repeat("n", 2000)))
		o := options{Template: Player{Items: []string{"filled"}}}
		p := w.start("A", o).load(ana).change(func(d *Player) {
			d.Coins++
			d.Items, d.Stats = append(d.Items, "found"), map[string]int64{"hp": 1}
		})
		want := p.data()
		same(w, p.crash().data(), want)
		w.check(strings.Contains(w.record(ana).Data, `"unknown":{"a":1}`), "the unknown field is gone")
	})
}

func TestSnapshotFitsEitherOutcomeOfAWriteInDoubt(t *testing.T) {
	for _, effect := range []sim.Effect{sim.Hang, sim.HangAfter} {
		for _, then := range []int64{1, 2, 3} {
			t.Run(fmt.Sprint(effect, " then ", then), func(t *testing.T) {
				sized(t, func(w *world, o options) {
					p := w.start("A", o).load(ana).set(1).save().set(2)
					p.s.Go(p.Save)
					w.fires(w.Inject(sim.Fault{Cause: "save", Effect: effect}))
					p.set(then).crash(o).has(then).s.quiet()
				}, databases...)
			})
		}
	}
}

func TestSnapshotTakenDuringAWriteOutlivesIt(t *testing.T) {
	sized(t, func(w *world, o options) {
		p := w.start("A", o).load(ana).set(1)
		save := p.s.Go(p.Save)
		w.fires(w.Inject(sim.Fault{Cause: "save", Effect: sim.Hold, Delay: 2 * w.beat}))
		p.set(2)
		w.ok(save.Wait())
		p.crash(o).has(2)
	})
}

func TestBeatsGoOnWhileAReleaseIsRetried(t *testing.T) {
	sized(t, func(w *world, o options) {
		p := w.start("A", o).load(ana).set(1)
		p.s.Partition(sim.DataStore)
		p.s.Go(p.set(2).Release)
		w.beats(3)
		p.crash(o).has(2)
	})
}

func TestTakeoverStoresTheSnapshotInTheWriteThatClaims(t *testing.T) {
	spec(t, func(w *world) {
		b := crashedWithSnapshot(w)
		w.Inject(sim.Fault{Server: "B", Cause: "claim", Effect: sim.CrashAfter})
		w.is(b.try(ana), sim.ErrCrashed)
		equal(w, "the stored coins", w.stored(ana).Coins, unsaved)
		w.start("C").load(ana).has(unsaved)
	})
}

func TestTakeoverThatIsCancelledOrShutDownKeepsTheSnapshot(t *testing.T) {
	for _, how := range []string{"cancelled", "shut down"} {
		t.Run(how, func(t *testing.T) {
			spec(t, func(w *world) {
				b := crashedWithSnapshot(w)
				p := b.loading(ana)
				w.Inject(sim.Fault{Cause: "claim", Times: 1, Effect: sim.HoldAfter})
				w.within(time.Minute, "the claim", func() bool { return w.writes("claim") == 2 })
				if how == "cancelled" {
					p.load.Cancel()
					w.Run(w.soon)
				} else {
					w.ok(b.shutdown())
				}
				w.freeWith(ana, unsaved)
			})
		})
	}
}

func TestTakeoverThatFailsLeavesTheSnapshotForTheNext(t *testing.T) {
	spec(t, func(w *world) {
		broken := keepblox.Migration{Up: func(keepblox.Fields) error { return errGame }}
		b := crashedWithSnapshot(w, options{Migrations: []keepblox.Migration{broken}})
		w.is(b.try(ana), keepblox.ErrMigration)
		w.start("C").load(ana).has(unsaved)
	})
}

func TestRefusedTakeoverWriteIsRetried(t *testing.T) {
	spec(t, func(w *world) {
		b := crashedWithSnapshot(w)
		w.Inject(sim.Fault{Cause: "claim", Times: 3})
		b.load(ana).has(unsaved)
	})
}

func TestUnreadableSnapshotDelaysTheLoad(t *testing.T) {
	spec(t, func(w *world) {
		b := crashedWithSnapshot(w)
		w.After(40*time.Second, w.Outage(sim.Look).Clear)
		b.load(ana).has(unsaved)
	})
}

func TestSnapshotThatStaysUnreadableIsGivenUpAfterDeathAndReported(t *testing.T) {
	spec(t, func(w *world) {
		b := crashedWithSnapshot(w, shortLease)
		w.Outage(sim.Look)
		b.load(ana).has(saved)
		between(w, "the time", w.Now(), 45*time.Second, 55*time.Second)
		b.reported("snapshot", "could not be read")
	})
}

func TestSnapshotThatTheOriginalOwesIsRecoveredOnce(t *testing.T) {
	for count, want := range map[int]int64{3: unsaved, 4: saved} {
		t.Run(fmt.Sprint("load count ", count), func(t *testing.T) {
			spec(t, func(w *world) {
				w.Plant(players, ana, fmt.Sprintf(`{"Data":{"coins":5},"MetaData":{"SessionLoadCount":%d,`+
					`"KeepBlox":{"lease":1,"owed":{"j":"dead","c":2,"q":0,"at":3}}},"GlobalUpdates":[0,[]]}`, count))
				snapshot := services.Snapshot{
					Key:  services.Key{Store: players, Name: ana},
					Body: []byte(`{"c":2,"q":1,"d":{"coins":9}}`),
				}
				_, err := w.Direct().Beats.Beat(context.Background(), services.Beat{
					Server: "dead", Seq: 1, Interval: w.beat, TTL: time.Hour, Put: []services.Snapshot{snapshot},
				})
				w.ok(err)
				w.Inject(sim.Fault{Op: sim.Look, Times: 1})
				a := w.start("A")
				a.load(ana).has(want).set(20).release()
				a.load(ana).has(20)
			})
		})
	}
}

func TestLateBeatNeverReplacesANewerOne(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1)
		w.fires(w.Inject(sim.Fault{Op: sim.Beat, Times: 1, Effect: sim.LandLate, Delay: 5 * w.beat}))
		p.set(2)
		w.beats(2)
		p.s.Crash()
		w.Settle()
		w.start("B").load(ana).has(2)
	})
}

func TestFailedBeatIsMadeUpForByTheNext(t *testing.T) {
	for _, effect := range []sim.Effect{sim.Fail, sim.LoseAnswer, sim.Hang} {
		t.Run(effect.String(), func(t *testing.T) {
			spec(t, func(w *world) {
				p := w.start("A").load(ana)
				w.beats(1)
				p.set(1)
				w.fires(w.Inject(sim.Fault{Op: sim.Beat, Times: 1, Effect: effect}))
				w.beats(2)
				p.crash().has(1)
			})
		})
	}
}

func TestEmptiedBeatStoreGetsEverythingAgain(t *testing.T) {
	sized(t, func(w *world, o options) {
		p := w.start("A", o).load(ana).set(1)
		w.beats(2)
		w.EmptyBeats()
		p.crash(o).has(1)
		equal(w, "the saves", w.writes("save"), 0)
	})
}

func TestBeatsCarryOnlyWhatIsUnsaved(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		p := a.load(ana).set(1)
		carried := func() int {
			w.beats(1)
			return len(a.carried()[0].Body)
		}
		w.check(carried() > len("{}"), "the beat holds no snapshot")
		p.save()
		equal(w, "the snapshot's size after a save", carried(), len("{}"))
		p.set(1)
		equal(w, "the snapshot's size after a change that changes nothing", carried(), len("{}"))
	})
}

func TestEditsThatGrowLargeAreStoredInstead(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A", options{Template: Player{Items: items(40_000)}}).load(ana)
		p.change(func(d *Player) { d.Name = strings.Repeat("n", 20_000) })
		w.beats(3)
		equal(w, "the saves", w.writes("save"), 1)
		between(w, "the snapshot's size", len(p.s.carried()[0].Body), 0, 300)
	}, databases...)
}

// coinsAge is how long ago the stored coins were the profile's, at the pace of play.
func (w *world) coinsAge(key string, played int64) time.Duration {
	return time.Duration(played-w.stored(key).Coins) * w.beat / stepsPerBeat
}

func TestProfileWhoseEditsDoNotFitIsWrittenEveryRenewFallback(t *testing.T) {
	spec(t, func(w *world) {
		o := options{Template: Player{Items: items(8000)}, Config: keepblox.Config{SnapshotBytes: 1000}}
		p := w.start("A", o).load(ana)
		step := int64(0)
		for range 4 * w.fallback / w.beat * stepsPerBeat {
			step++
			p.change(func(d *Player) { d.Coins, d.Name = step, strings.Repeat(fmt.Sprint(step, "-"), 600) })
			w.Run(w.beat / stepsPerBeat)
			between(w, "the age of what is stored", w.coinsAge(ana, step), 0, w.fallback+w.beat/2)
		}
		between(w, "the saves", w.writes("save"), 3, 5)
	})
}

func TestProfilesAreWrittenEveryRenewFallbackWhileBeatsFail(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		played := a.load(ana).play()
		a.load(bob)
		w.beats(2)
		w.Outage(sim.Beat)
		w.Run(w.fallback + w.beat)
		for range 3 * w.fallback / w.beat {
			between(w, "the age of what is stored", w.coinsAge(ana, *played), 0, w.fallback+w.beat/2)
			w.Run(w.beat)
		}
		between(w, "the saves, of the changed profile alone", w.writes("save"), 3, 5)
	})
}

func TestFullBeatCoversWhatFitsAndTheRestIsWritten(t *testing.T) {
	specOver(t, 1, func(w *world) {
		a := w.open(w.Start("A", sim.ServerOptions{Players: 60}))
		for _, p := range a.loadAll(60) {
			p.change(func(d *Player) { d.Coins, d.Items = 1, items(900) })
		}
		w.Run(w.fallback - 2*w.beat)
		equal(w, "the early saves", w.writes("save"), 0)
		w.Run(3 * w.beat)
		between(w, "the saves", w.writes("save"), 30, 40)
		a.quiet()
		a.Crash()
		for _, p := range w.start("B").loadAll(60) {
			p.has(1)
		}
	}, roblox)
}

func TestQuickestStoreSetsTheServersBeat(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		w.beats(1)
		_, err := keepblox.NewStore(a.KeepBlox(), "Quick", options{Config: keepblox.Config{Heartbeat: w.beat / 4}})
		w.ok(err)
		_, err = keepblox.NewStore(a.KeepBlox(), "Slow", options{Config: keepblox.Config{Heartbeat: 4 * w.beat}})
		w.ok(err)
		beats := w.watch(sim.Fault{Op: sim.Beat})
		w.Run(5 * w.beat)
		between(w, "the beats", beats.Fired(), 19, 22)
	})
}

func TestSnapshotsLastForSnapshotTTL(t *testing.T) {
	for ttl, want := range map[time.Duration]int64{time.Minute: saved, time.Hour: unsaved} {
		t.Run(ttl.String(), func(t *testing.T) {
			spec(t, func(w *world) {
				a := w.open(w.Start("A", sim.ServerOptions{Config: keepblox.Config{SnapshotTTL: ttl}}))
				a.load(ana).set(saved).save().set(unsaved)
				w.beats(1)
				a.Crash()
				w.Run(30 * time.Minute)
				w.start("B").load(ana).has(want)
			}, unrescued(roblox)...)
		})
	}
}

func TestExposureIsTheAgeOfWhatACrashWouldLose(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		exposure := func() time.Duration { return a.KeepBlox().Health().Exposure }
		p := a.load(ana)
		w.beats(2)
		equal(w, "the exposure with no change", exposure(), 0)
		p.play()
		w.beats(4)
		between(w, "the exposure while all is well", exposure(), 0, w.beat*5/4)
		outage := w.Outage(sim.Everything)
		w.Run(time.Minute)
		between(w, "the exposure in an outage", exposure(), time.Minute, time.Minute+2*w.beat)
		outage.Clear()
		w.beats(2)
		between(w, "the exposure after it", exposure(), 0, w.beat*5/4)
	})
}

func TestExposureCountsProfilesThatAFullBeatLeavesOut(t *testing.T) {
	specOver(t, 1, func(w *world) {
		a := w.open(w.Start("A", sim.ServerOptions{Players: 60}))
		for _, p := range a.loadAll(60) {
			p.change(func(d *Player) { d.Items = items(900) }).play()
		}
		w.beats(5)
		equal(w, "the saves", w.writes("save"), 0)
		between(w, "the exposure", a.KeepBlox().Health().Exposure, 4*w.beat, 6*w.beat)
	}, roblox)
}

func TestStealReportsASnapshotThatItCouldNotRead(t *testing.T) {
	spec(t, func(w *world) {
		b := crashedWithSnapshot(w)
		w.Outage(sim.Look)
		b.load(ana, keepblox.Steal()).has(saved)
		b.reported("snapshot", "could not be read")
	})
}

func TestSaveEndsTheExposureOfAProfileThatNoBeatCovers(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A", options{Config: keepblox.Config{SnapshotBytes: 1}}).load(ana).set(1)
		w.beats(3)
		between(w, "the exposure", p.s.KeepBlox().Health().Exposure, 2*w.beat, 4*w.beat)
		p.save()
		equal(w, "the exposure after a save", p.s.KeepBlox().Health().Exposure, 0)
	})
}

func TestTagThatChangesAloneReachesTheNextBeat(t *testing.T) {
	sized(t, func(w *world, o options) {
		p := w.start("A", o).load(ana).set(1)
		w.beats(1)
		w.ok(p.do(func() error { return p.AddUserID(7) }))
		equal(w, "the tags", p.crash().has(1).tags(), "[7] map[]")
	})
}

func TestSlowBeatStoreIsGivenMoreTime(t *testing.T) {
	spec(t, func(w *world) {
		w.Inject(sim.Fault{Op: sim.Beat, Effect: sim.HoldAfter, Delay: 3 * w.beat})
		w.start("A").load(ana)
		w.within(10*w.beat, "a record that vouches for the beats", func() bool { return w.own().Vouches })
	}, databases...)
}
