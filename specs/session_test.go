package specs

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

func TestLoadChangeSaveRelease(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A", options{Template: Player{Coins: 100}})
		p := a.load(ana).has(100)
		equal(w, "the holder", w.record(ana).Holder, a.id())
		p.set(150).save()
		equal(w, "the holder after a save", w.record(ana).Holder, a.id())
		w.ok(p.Err())
		p.set(175).release()
		w.freeWith(ana, 175)
		w.start("B").load(ana).has(175)
		a.quiet()
	}, everyModel...)
}

func TestEveryClaimRaisesTheLoadCountByOne(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		count := int64(0)
		next := func(p *session) *session {
			count++
			equal(w, "the session's count", p.Info().LoadCount, count)
			p.set(count).save()
			equal(w, "the stored count", w.record(ana).LoadCount, count)
			return p
		}
		next(a.load(ana)).release()
		next(a.load(ana))
		next(b.load(ana))
		next(a.load(ana, keepblox.Steal()))
		a.Crash()
		next(w.start("C").load(ana))
	})
}

func TestInfoTellsOfTheTimeBeforeTheClaim(t *testing.T) {
	spec(t, func(w *world) {
		w.plant(ana, `{"coins":1}`)
		a := w.start("A")
		w.Inject(sim.Fault{Cause: "claim", Times: 1, Effect: sim.LoseAnswer})
		want := keepblox.Info{LoadCount: 4, Created: time.Unix(1700000000, 0), LastSaved: time.Unix(1700000500, 0)}
		equal(w, "the info", a.load(ana).set(2).save().Info(), want)

		fresh := a.load(bob).Info()
		w.check(fresh.LastSaved.IsZero(), "a new player was last saved at %v", fresh.LastSaved)
		between(w, "a new player's age", a.Runtime().Now().Sub(fresh.Created), 0, 2*time.Second)
	}, everyModel...)
}

func TestDataIsFrozenAfterAnyEnd(t *testing.T) {
	ends := []struct {
		name   string
		reason error
		end    func(w *world, p *session)
	}{
		{"release", keepblox.ErrReleased, func(_ *world, p *session) { p.release() }},
		{"hand-over", keepblox.ErrHandedOver, func(w *world, _ *session) { w.start("B").load(ana) }},
		{"steal", keepblox.ErrLost, func(w *world, _ *session) { w.start("B").load(ana, keepblox.Steal()) }},
		{"replace", keepblox.ErrReplaced, func(_ *world, p *session) { p.s.load(ana, keepblox.Replace()).set(8) }},
		{"close", keepblox.ErrShutdown, func(w *world, p *session) { w.ok(p.s.Do(p.s.store.Close)) }},
		{"shutdown", keepblox.ErrShutdown, func(w *world, p *session) { w.ok(p.s.shutdown()) }},
	}
	for _, e := range ends {
		t.Run(e.name, func(t *testing.T) {
			spec(t, func(w *world) {
				var reasons []error
				onEnded := func(_ *keepblox.Profile[Player], why error) { reasons = append(reasons, why) }
				p := w.start("A", options{OnEnded: onEnded}).load(ana).set(7).save()
				w.check(!closed(p.Done()), "Done is closed while the session is open")
				e.end(w, p)
				w.beats(1)
				w.check(closed(p.Done()), "Done is not closed")
				touch := func(*Player) { w.t.Error("a callback ran after the end") }
				for _, err := range []error{
					p.Err(), p.mutate(touch), p.trySave(),
					p.do(func() error { return p.View(touch) }),
					p.do(func() error { return p.Update(func(d *Player) error { touch(d); return nil }) }),
					p.do(func() error { return p.AddUserID(1) }),
					p.do(func() error { return p.SetMetadata(nil) }),
				} {
					w.is(err, keepblox.ErrEnded, e.reason)
				}
				p.has(7)
				equal(w, "the calls of OnEnded", len(reasons), 1)
				w.is(reasons[0], e.reason)
			})
		})
	}
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func TestDataIsFrozenAsSoonAsAReleaseBegins(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(1)
		outage := w.Outage(sim.Put)
		release := p.s.Go(p.Release)
		w.fires(outage)
		w.is(p.mutate(func(d *Player) { d.Coins = 2 }), keepblox.ErrReleased)
		_, listed := p.s.store.Profile(ana)
		w.check(!listed, "a releasing profile is listed as open")
		outage.Clear()
		w.ok(release.Wait())
		w.freeWith(ana, 1)
	}, everyModel...)
}

func TestSecondReleaseGetsTheFirstResult(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		first := a.load(ana).set(1).release()
		second := a.load(ana)
		w.ok(first.tryRelease())
		w.ok(second.Err())
		equal(w, "the releases", w.writes("release"), 1)

		w.start("B").load(ana, keepblox.Steal())
		w.is(second.set(2).tryRelease(), keepblox.ErrLost)
		w.is(second.tryRelease(), keepblox.ErrLost)
	}, everyModel...)
}

func TestDataIsADeepCopy(t *testing.T) {
	spec(t, func(w *world) {
		template := Player{Items: []string{"sword"}, Stats: map[string]int64{"hp": 10}}
		a := w.start("A", options{Template: template})
		template.Items[0], template.Stats["hp"] = "spoilt", 0
		p := a.load(ana)
		kept := p.data()
		kept.Items[0], kept.Stats["hp"] = "spoilt", 0
		equal(w, "the item", p.data().Items[0], "sword")
		equal(w, "the stat", p.data().Stats["hp"], 10)

		p.change(func(d *Player) { d.Items[0], d.Stats["hp"] = "axe", 3 })
		other := a.load(bob).data()
		equal(w, "another player's item", other.Items[0], "sword")
		equal(w, "another player's stat", other.Stats["hp"], 10)
	}, databases...)
}

func TestOpenProfilesCanBeFoundAndListed(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		guilds, err := keepblox.NewStore(a.KeepBlox(), "Guilds", options{})
		w.ok(err)
		_, err = sim.Load(a.Server, guilds, "guild")
		w.ok(err)
		p := a.load(ana)
		a.load(bob).release()
		a.loading("slow")
		w.fires(w.Inject(sim.Fault{Key: "slow", Effect: sim.Hang}))

		open := maps.Collect(a.store.Profiles())
		w.check(len(open) == 1 && open[ana] == p.Profile, "the open profiles are %v", slices.Collect(maps.Keys(open)))
		for _, key := range []string{ana, bob, "slow", "guild"} {
			found, ok := a.store.Profile(key)
			equal(w, "whether "+key+" is open", ok, key == ana)
			equal(w, "its profile", found, open[key])
		}
		equal(w, "the sessions", a.KeepBlox().Health().Profiles, 3)
	}, everyModel...)
}

func TestReplaceCarriesTheSessionOnUnderANewHandle(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		old := a.load(ana, keepblox.Replace()).set(5)
		before := w.Usage().Requests()
		fresh := a.load(ana, keepblox.Replace()).has(5).set(6)
		w.ok(old.tryRelease())
		equal(w, "the requests for a reconnect", w.Usage().Requests(), before)
		w.ok(fresh.Err())
		equal(w, "the info", fresh.Info(), old.Info())
		found, _ := a.store.Profile(ana)
		equal(w, "the listed handle", found, fresh.Profile)
		old.has(5)
		fresh.release()
		w.freeWith(ana, 6)
	}, everyModel...)
}

func TestReplaceWaitsForALoadInFlight(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		slow := w.Inject(sim.Fault{Cause: "claim", Effect: sim.Hold, Delay: 3 * time.Second})
		first := a.loading(ana)
		w.fires(slow)
		w.ok(a.load(ana, keepblox.Replace()).Err())
		w.is(first.opened().Err(), keepblox.ErrReplaced)
		equal(w, "the claims", w.writes("claim"), 1)
	}, everyModel...)
}

func TestRejoinDuringTheReleaseGetsAFreshSession(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		old := a.load(ana).set(9)
		slow := w.Inject(sim.Fault{Cause: "release", Times: 1, Effect: sim.Hold, Delay: 5 * time.Second})
		release := a.Go(old.Release)
		w.fires(slow)
		fresh := a.load(ana).has(9)
		w.ok(release.Wait())
		equal(w, "the load count", fresh.Info().LoadCount, 2)
		w.is(old.Err(), keepblox.ErrReleased)
		fresh.set(10).save()
	}, everyModel...)
}

func TestJoinsAndLeavesLeaveNothingBehind(t *testing.T) {
	specOver(t, 1, func(w *world) {
		s := w.Start("A", sim.ServerOptions{Players: 300})
		topics := &countedTopics{Messaging: s.Backend().Messaging}
		s.Backend().Messaging = topics
		a := w.open(s)
		w.beats(1)
		actors := func() (n int) {
			for _, shard := range s.Options().ActorSystem.ProcessRegistry.LocalPIDs.LocalPIDs {
				n += shard.Count()
			}
			return n
		}
		idle := actors()
		for i := range 100 * int(*seeds) {
			a.load(numbered(i % 50)).set(int64(i)).release()
		}
		w.Plant(players, bob, `"not a profile"`)
		w.is(a.try(bob), keepblox.ErrForeign)
		w.beats(2)
		equal(w, "the sessions", a.KeepBlox().Health(), keepblox.Health{})
		equal(w, "the actors", actors(), idle)
		equal(w, "the keys in its beats", len(a.carried()), 0)
		equal(w, "the subscriptions", topics.open, 1)
		w.ok(a.shutdown())
		equal(w, "the subscriptions after a shutdown", topics.open, 0)
	})
}

type countedTopics struct {
	services.Messaging
	open int
}

func (c *countedTopics) Subscribe(ctx context.Context, topic string, deliver func([]byte)) (func(), error) {
	cancel, err := c.Messaging.Subscribe(ctx, topic, deliver)
	if err != nil {
		return nil, err
	}
	c.open++
	return func() { c.open--; cancel() }, nil
}

func TestErrorsNameTheStoreAndTheKey(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana)
		_, peeked := p.s.peek(bob)
		failures := map[string]error{"load": p.s.try(ana), "peek": peeked}
		p.release()
		failures["save"], failures["mutate"] = p.trySave(), p.mutate(func(*Player) {})
		for op, err := range failures {
			e, ok := errors.AsType[*keepblox.Error](err)
			w.check(ok && e.Op == op && e.Store == players && e.Key != "", "the error of %s is %#v", op, err)
			w.mentions(err, op, players, e.Key, e.Err.Error())
		}
	}, databases...)
}
