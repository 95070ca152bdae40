package compat

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

func TestASessionHandsOverBothWaysAndLosesNothing(t *testing.T) {
	for seed := range uint64(5) {
		w := newWorld(t, seed)
		hosts := []*host{w.host("Roblox", profileStore), w.host("Go", keepBlox)}
		played := steps{}
		owner := hosts[seed%2].open(player)
		for turn := range uint64(4) {
			w.Run(10 * second)
			owner.play(owner.host.Name())
			played[owner.host.Name()]++
			next := hosts[(seed+turn+1)%2].open(player).holds(played).openedIn(0, 7*second)
			if owner.Active() {
				t.Fatalf("seed %d: %s is still active", seed, owner.host.Name())
			}
			if owner.host.store != nil && !errors.Is(owner.profile().Err(), keepblox.ErrHandedOver) {
				t.Fatalf("seed %d: the session ended with %v", seed, owner.profile().Err())
			}
			owner = next
		}
	}
}

func TestACrashedOwnerIsTakenOverByProfileStoresRules(t *testing.T) {
	for _, pair := range [][2]string{{profileStore, keepBlox}, {keepBlox, profileStore}} {
		crash := func(t *testing.T) (world, *host) {
			w := newWorld(t, 1)
			old := w.host("Old", pair[0])
			old.open(player).play("saved").save()
			old.Crash()
			return w, w.host("New", pair[1])
		}
		t.Run(pair[1]+" asks and waits", func(t *testing.T) {
			_, heir := crash(t)
			heir.open(player).holds(steps{"saved": 1}).openedIn(40*second, 50*second)
		})
		t.Run(pair[1]+" waits on a lock of 620 s", func(t *testing.T) {
			w, heir := crash(t)
			w.Run(620 * second)
			heir.open(player).holds(steps{"saved": 1}).openedIn(9*second, 20*second)
		})
		t.Run(pair[1]+" takes a lock of 632 s at once", func(t *testing.T) {
			w, heir := crash(t)
			w.Run(632 * second)
			heir.open(player).holds(steps{"saved": 1}).openedIn(0, second)
		})
	}
}

func TestARescueGivesProfileStoreTheUnsavedPlay(t *testing.T) {
	w := newWorld(t, 1)
	old := w.host("Old", keepBlox)
	w.host("Rescuer", keepBlox).open("u_2")
	old.open(player).play("unsaved")
	w.Run(10 * second)
	old.Crash()
	w.Run(5 * minute)
	w.host("Roblox", profileStore).open(player).holds(steps{"unsaved": 1}).openedIn(0, second)
}

func TestAnOldSnapshotNeverReplacesProfileStoresPlay(t *testing.T) {
	w := newWorld(t, 1)
	old := w.host("Old", keepBlox)
	old.open(player).play("saved").save().play("unsaved")
	w.Run(10 * second)
	old.Crash()
	thief := w.host("Roblox", profileStore).open(player).play("later").save()
	heir := w.host("New", keepBlox)
	heir.open("u_2")
	w.Run(5 * minute)
	if !thief.save().Active() {
		t.Fatal("a rescue kicked ProfileStore's player")
	}
	thief.host.Crash()
	heir.open(player).holds(steps{"saved": 1, "later": 1})
}

func TestProfileStoreKeepsOurPartOfTheRecord(t *testing.T) {
	w := newWorld(t, 1)
	ours, theirs := w.host("Go", keepBlox), w.host("Roblox", profileStore)
	buy := func() {
		v := ours.open(player)
		ours.do(func(ctx context.Context) error {
			return v.profile().Purchase(ctx, "épée-🗡\n\"1\"", counting("bought"))
		})
		v.release()
		ours.mail("gift")
	}
	buy()
	before := meaning(t, w.record(player).MetaData.KeepBlox)
	theirs.mail("theirs")
	theirs.open(player).play("played").save().release()
	if after := meaning(t, w.record(player).MetaData.KeepBlox); after != before || !strings.Contains(after, "épée") {
		t.Fatalf("MetaData.KeepBlox was %s, and is %s", before, after)
	}
	buy() // the same receipt and the same message id
	ours.open(player).holds(steps{"bought": 1, "gift": 1, "theirs": 1, "played": 1})
}

func TestAProfileServiceLockIsHonoured(t *testing.T) {
	start := func(t *testing.T) (visit, *host) {
		w := newWorld(t, 1)
		return w.host("Roblox", profileService).open(player).play("old"), w.host("Go", keepBlox)
	}
	t.Run("a live owner hands over at its next save", func(t *testing.T) {
		old, heir := start(t)
		heir.open(player).holds(steps{"old": 1}).openedIn(10*second, 40*second)
		if old.Active() || heir.Usage().Publishes > 0 {
			t.Fatalf("the old owner is active: %v; messages to a lock with no topic: %d",
				old.Active(), heir.Usage().Publishes)
		}
	})
	t.Run("a dead owner is taken over after the wait", func(t *testing.T) {
		old, heir := start(t)
		old.save().host.Crash()
		heir.open(player).holds(steps{"old": 1}).openedIn(40*second, 45*second)
	})
	t.Run("an edit is refused", func(t *testing.T) {
		old, other := start(t)
		err := other.Do(func(ctx context.Context) error { return other.store.Edit(ctx, player, counting("edit")) })
		if !errors.Is(err, keepblox.ErrInUse) || !old.save().Active() {
			t.Fatalf("the edit gave %v", err)
		}
	})
}

// ProfileService never publishes: its request is only in the record.
func TestWeHandOverToProfileServiceAtOurNextWrite(t *testing.T) {
	w := newWorld(t, 1)
	owner, old := w.host("Go", keepBlox).open(player).play("early"), w.host("Roblox", profileService)
	w.After(30*second, func() { owner.host.Go(owner.Save) })
	old.open(player).holds(steps{"early": 1}).openedIn(30*second, 45*second)
	if err := owner.profile().Err(); !errors.Is(err, keepblox.ErrHandedOver) {
		t.Fatalf("the session ended with %v", err)
	}
}

func TestProfileServiceStealsFromAnOwnerThatDoesNotWrite(t *testing.T) {
	w := newWorld(t, 1)
	owner := w.host("Go", keepBlox).open(player).play("saved").save()
	w.host("Roblox", profileService).open(player).holds(steps{"saved": 1}).openedIn(minute, 75*second)
	if err := owner.play("late").host.Do(owner.Save); !errors.Is(err, keepblox.ErrLost) {
		t.Fatalf("the save gave %v", err)
	}
}

func TestAnOutsiderHandsOverBeforeEitherLibrarySteals(t *testing.T) {
	for _, library := range []string{profileStore, profileService} {
		t.Run(library, func(t *testing.T) {
			w := newOutsidersWorld(t)
			w.host("Go", keepBlox).open(player).play("unsaved")
			w.host("Roblox", library).open(player).holds(steps{"unsaved": 1}).openedIn(0, 30*second)
		})
	}
}

func TestAnOutsiderNeverStealsFromALiveOwner(t *testing.T) {
	w := newOutsidersWorld(t)
	owner, outsider := w.host("Roblox", profileStore).open(player).play("unsaved"), w.host("Go", keepBlox)
	if _, err := sim.Load(outsider.Server, outsider.store, player); !errors.Is(err, keepblox.ErrTimeout) {
		t.Fatalf("the load gave %v", err)
	}
	w.Run(8 * minute)
	if !owner.Active() {
		t.Fatal("a request that was given up kicked the player")
	}
	owner.release()
	outsider.open(player).holds(steps{"unsaved": 1})
}

func TestWeHandOverToProfileStoreWithoutMessaging(t *testing.T) {
	for name, fault := range map[string]sim.Fault{
		"the subscription hangs": {Server: "Go", Op: sim.Subscribe, Effect: sim.Hang},
		"the subscription fails": {Server: "Go", Op: sim.Subscribe, Effect: sim.Fail},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			w.Inject(fault)
			w.host("Go", keepBlox).open(player).play("unsaved")
			w.host("Roblox", profileStore).open(player).holds(steps{"unsaved": 1}).openedIn(0, 40*second)
		})
	}
}

func TestAnOwnerThatProfileStoreRobbedWritesNothing(t *testing.T) {
	w := newWorld(t, 1)
	robbed := w.host("Go", keepBlox).open(player).play("saved").save()
	robbed.host.Pause()
	thief := w.host("Roblox", profileStore).open(player).play("thief").save()
	robbed.host.Resume()
	err := robbed.host.Do(func(ctx context.Context) error { return errors.Join(robbed.Step("late"), robbed.Save(ctx)) })
	w.Run(minute)
	if err == nil || robbed.Active() {
		t.Fatalf("the save gave %v, and the session %v", err, robbed.profile().Err())
	}
	thief.release()
	robbed.host.open(player).holds(steps{"saved": 1, "thief": 1})
}

func TestMailCrossesBothWaysAndIsHandledOnce(t *testing.T) {
	for _, pair := range [][2]string{{profileStore, keepBlox}, {keepBlox, profileStore}, {profileService, keepBlox}} {
		t.Run(pair[0]+" to "+pair[1], func(t *testing.T) {
			w := newWorld(t, 1)
			from, to := w.host("From", pair[0]), w.host("To", pair[1])
			from.mail("before the first visit")
			got := steps{"before the first visit": 1}
			v := to.open(player).holds(got)
			w.Run(10 * second)

			from.mail("online")
			got["online"] = 1
			w.Run(5 * second)
			if pair[0] == profileService {
				w.Run(6 * minute) // it wakes nobody
			}
			v.holds(got).release()

			from.mail("offline")
			got["offline"] = 1
			to.open(player).holds(got).release()
			w.wantNoMail(player)
			from.open(player).holds(got)
		})
	}
}

func TestOurMailReachesProfileStoreOnceWhateverFails(t *testing.T) {
	sim.Sweep(t, sim.Options{Seed: 1, Model: sim.Roblox()}, func(simulated *sim.World, arm func(sim.Fault) *sim.Rule) {
		w := world{simulated, t, freshVM(t)}
		v, from := w.host("Roblox", profileStore).open(player), w.host("Go", keepBlox)
		rule := arm(sim.Fault{Server: "Go", Op: sim.DataStore | sim.Publish})
		_ = from.Do(func(ctx context.Context) error { return from.send(ctx, player, "gift") })
		w.Run(5 * second)
		rule.Clear()
		v.save().save()
		w.host("Again", keepBlox).mail("gift")
		w.Settle()
		v.release()
		v.host.open(player).holds(steps{"gift": 1})
	})
}
