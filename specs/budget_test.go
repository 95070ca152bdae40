package specs

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

// poor starts a server that gets one write a second.
func (w *world) poor(name string, o ...options) *server {
	w.Start("the rest of the experience", sim.ServerOptions{Players: 1000})
	return w.open(w.Start(name), o...)
}

func TestSpentBudgetGoesToReleasesBeforeLoads(t *testing.T) {
	spec(t, func(w *world) {
		a := w.poor("A")
		open := a.loadAll(5)
		a.spend(services.DataWrite)
		for i := range 100 {
			a.loading(fmt.Sprint("joiner_", i))
		}
		w.Run(2 * time.Second)
		var releases []*sim.Task
		for _, p := range open {
			releases = append(releases, a.Go(p.set(1).Release))
		}
		for _, release := range releases {
			w.ok(release.Wait())
			between(w, "a release's time", release.Took(), 0, 7*time.Second)
		}
		a.quiet()
	}, roblox)
}

func TestEveryLoadAnswersByItsDeadlineHoweverSpentTheBudget(t *testing.T) {
	specOver(t, 1, func(w *world) {
		a := w.poor("A")
		a.spend(services.DataWrite)
		var all []*session
		for i := range 300 {
			all = append(all, a.loading(numbered(i)))
		}
		landed := 0
		for _, p := range all {
			if err := p.load.Wait(); err == nil {
				landed++
			} else {
				w.is(err, keepblox.ErrTimeout)
				w.check(!errors.Is(err, sim.ErrThrottled), "a call was sent without budget: %v", err)
			}
			between(w, "a load's time", p.load.Took(), 0, loadTimeout)
		}
		between(w, "the loads that landed on 120 writes", landed, 110, 121)
		w.Run(10 * time.Second)
		for i, p := range all {
			equal(w, "whether "+numbered(i)+" is held", w.record(numbered(i)).Holder != "", p.Profile != nil)
		}
		equal(w, "the sessions", a.KeepBlox().Health().Profiles, landed)
	}, roblox)
}

func TestRetriesOfLoadsLeaveAReserveForSaves(t *testing.T) {
	spec(t, func(w *world) {
		a := w.poor("A")
		w.Run(w.soon) // for the store to be recorded
		a.spend(services.DataRead)
		between(w, "the time of a first try", a.load(ana).load.Took(), 0, 2*time.Second)
		w.Inject(sim.Fault{Op: sim.Get, Times: 1})
		between(w, "the time of a load that had to retry", a.load(bob).load.Took(), 10*time.Second, 15*time.Second)
	}, roblox)
}

func TestRenewalsWaitWhileTheBudgetIsSpent(t *testing.T) {
	spec(t, func(w *world) {
		a := w.poor("A", options{Config: keepblox.Config{Renew: 10 * time.Second}})
		open := a.loadAll(40)
		a.spend(services.DataWrite)
		w.Run(30 * time.Second)
		release := a.Go(open[0].set(1).Release)
		w.ok(release.Wait())
		between(w, "a release's time", release.Took(), 0, 4*time.Second)
		between(w, "a load's time", a.load(ana).load.Took(), 0, 4*time.Second)
		a.quiet()
	}, roblox)
}

func TestWaitersOnASpentBudgetStillGetTheirKeys(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.poor("A"), w.poor("B")
		for _, p := range a.loadAll(20) {
			p.set(1)
		}
		a.spend(services.DataWrite)
		b.spend(services.DataRead)
		for _, p := range b.loadAll(20) {
			p.has(1)
		}
		equal(w, "the final saves", w.writes("release"), 20)
	}, roblox)
}

func TestOutageIsProbedByOneRetryAtATime(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		outage := w.Outage(sim.DataStore)
		var all []*session
		for i := range 50 {
			all = append(all, a.loading(numbered(i)))
		}
		w.Run(2 * time.Second)
		before := outage.Fired()
		w.Run(30 * time.Second)
		least := map[bool]time.Duration{false: 50 * time.Millisecond, true: time.Second}[w.Rationed]
		between(w, "the probes", outage.Fired()-before, int(15*time.Second/least), int(30*time.Second/least)+1)

		before = outage.Fired()
		for i := range 10 {
			all = append(all, a.loading(numbered(50+i)))
		}
		w.Run(0)
		equal(w, "the first tries, which are never held", outage.Fired()-before, 10)
		outage.Clear()
		w.Run(max(time.Second, 6*least) + w.soon)
		for _, p := range all {
			w.check(p.load.Done(), "a load has not finished soon after the outage")
			p.opened()
		}
	}, everyModel...)
}

func TestRetriesBackOffWithJitter(t *testing.T) {
	spec(t, func(w *world) {
		w.SetLatency(sim.Span{})
		p := w.start("A").load(ana).set(1)
		var tries []time.Duration
		w.Inject(sim.Fault{Op: sim.Put, Then: func() { tries = append(tries, w.Now()) }})
		p.s.Go(p.Save)
		w.within(time.Minute, "ten tries", func() bool { return len(tries) == 10 })
		gaps := map[time.Duration]bool{}
		for i := 1; i < len(tries); i++ {
			most, gap := min(time.Second<<(i-1), 5*time.Second), tries[i]-tries[i-1]
			between(w, fmt.Sprint("gap ", i), gap, most/2, most)
			gaps[gap] = true
		}
		between(w, "the distinct gaps", len(gaps), 8, 9)
	}, roblox)
}

// These keys fail as an outage does, and not with a refusal. Where writes share a transaction, such a failure
// is that of every write in it, so the story leaves those models out.
func TestBadKeysSlowNoOther(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		for _, p := range a.loadAll(20) {
			w.Inject(sim.Fault{Key: p.Key()})
			a.Go(p.set(1).Save)
		}
		w.Run(15 * time.Second)
		between(w, "the time of a load", a.load(ana).load.Took(), 0, w.soon)
		w.Run(15 * time.Second)
		w.Inject(sim.Fault{Key: bob, Times: 1})
		between(w, "the time of a load that failed once", a.load(bob).load.Took(), 0, 30*time.Second)
	}, database, roblox, openCloud)
}

func TestBurstOfLoadsOnASlowStoreHoldsUpNoSave(t *testing.T) {
	specOver(t, 1, func(w *world) {
		a := w.start("A")
		p := a.load(ana)
		reads := w.Inject(sim.Fault{Op: sim.Get, Effect: sim.Hang})
		for i := range 1200 {
			a.loading(numbered(i))
		}
		w.Run(time.Second)
		between(w, "the reads in flight", reads.Fired(), 1, 1024)
		save := a.Go(p.set(1).Save)
		w.ok(save.Wait())
		between(w, "the save's time", save.Took(), 0, w.soon)
	}, databases...)
}

func TestReadyFollowsTheBackEnd(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		ready := func() error { return a.Do(a.KeepBlox().Ready) }
		w.ok(ready())
		outage := w.Outage(sim.DataStore)
		w.is(ready(), sim.ErrInjected)
		outage.Clear()
		// A database that has turned read-only answers reads, and fails beats.
		outage = w.Outage(sim.Beat)
		w.beats(5)
		equal(w, "whether it is ready without beats", ready() == nil, w.Traits.BeatsApart)
		outage.Clear()
		w.beats(1)
		w.ok(ready())
		w.ok(a.shutdown())
		w.is(ready(), keepblox.ErrClosing)
	})
}

func TestWaiterLeavesTheLastOfTheBudgetToOthers(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.poor("B")
		a.load(ana)
		a.deaf()
		b.spend(services.DataRead)
		b.spend(services.DataWrite)
		b.loading(ana)
		w.Run(10 * time.Second)
		equal(w, "the requests in the record", w.writes("request"), 0)
		between(w, "the reads left", b.Backend().Budget.Available(services.DataRead), 8, 10)
	}, roblox)
}
