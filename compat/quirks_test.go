package compat

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
	"github.com/keepblox-go/keepblox/sim/scenario"
)

// Each test here pins one way in which ProfileStore could catch a Go server out.

func TestWeMendWhatWouldMakeProfileStoreThrow(t *testing.T) {
	w := newWorld(t, 1)
	w.Plant(scenario.Store, player, `{"Data":{"p":{"a":1}},"MetaData":{},"GlobalUpdates":[0,null]}`)
	w.host("Go", keepBlox).open(player).release()
	w.host("Roblox", profileStore).open(player).save().holds(steps{"a": 1})
}

func TestAFreeLockIsLeftOut(t *testing.T) {
	w := newWorld(t, 1)
	w.host("Go", keepBlox).open(player).release()
	if lock := w.record(player).MetaData.ActiveSession; lock != nil {
		t.Fatalf("the lock is %s", lock)
	}
	w.host("Roblox", profileStore).open(player).openedIn(0, second)
}

func TestUserIDsAndMetadataSurviveBothLibraries(t *testing.T) {
	const ours, theirs, onKeyOnly = 1 << 40, 1<<40 + 1, 1<<40 + 2
	w := newWorld(t, 1)
	_, err := w.Direct().Data.Put(t.Context(), services.Write{
		Key: services.Key{Store: scenario.Store, Name: player}, UserIDs: []int64{onKeyOnly},
		Value: []byte(`{"Data":[],"MetaData":{"SessionLoadCount":1},"GlobalUpdates":[0,[]]}`),
	})
	must(t, err)
	v := w.host("Go", keepBlox).open(player)
	v.host.do(func(context.Context) error {
		return errors.Join(v.profile().AddUserID(ours), v.profile().SetMetadata(keepblox.Fields{"tier": "gold"}))
	})
	roblox := w.host("Roblox", profileStore).open(player)
	roblox.Session.(*peerSession).tell(input{Name: "addUserID", Value: encode(theirs)})
	check := func() {
		t.Helper()
		entry := w.entry()
		if !slices.Equal(entry.UserIDs, []int64{onKeyOnly, ours, theirs}) ||
			string(entry.Attributes) != `{"tier":"gold"}` {
			t.Fatalf("the key has the users %v and the metadata %s", entry.UserIDs, entry.Attributes)
		}
	}
	roblox.release()
	check()
	v.host.mail("gift")
	check()
	v.host.open(player).release()
	check()
}

func TestServersOfOneNameHaveTheirOwnJobIDs(t *testing.T) {
	w := newWorld(t, 1)
	w.host("Go", keepBlox).open(player).play("first")
	first := w.record(player).holder()
	w.host("Go", keepBlox).open(player).holds(steps{"first": 1})
	if second := w.record(player).holder(); first == "" || second == first {
		t.Fatalf("the job ids are %q and %q", first, second)
	}
}

// ProfileStore's first autosave is minutes away, so only the message can explain this.
func TestProfileStoreUnderstandsOurHandOverMessage(t *testing.T) {
	w := newWorld(t, 1)
	w.host("Roblox", profileStore).open(player).play("unsaved")
	w.host("Go", keepBlox).open(player).holds(steps{"unsaved": 1}).openedIn(0, 5*second)
}

// ProfileStore ignores every message for 6 s after it acts on one.
func TestWeAskAgainWhenProfileStoreIgnoresUs(t *testing.T) {
	w := newWorld(t, 1)
	w.host("Roblox", profileStore).open(player)
	heir := w.host("Go", keepBlox)
	heir.mail("gift")
	w.Run(3 * second)
	heir.open(player).holds(steps{"gift": 1}).openedIn(3*second, 20*second)
}

func TestAnEraseEndsProfileStoresSessionFirst(t *testing.T) {
	w := newWorld(t, 1)
	h := w.host("Roblox", profileStore)
	h.peer.saved = func(string, data) {} // an erase is meant to lose it
	v, s := h.open(player).play("a"), w.Start("Operator")
	must(t, s.Do(func(ctx context.Context) error {
		_, err := operatorOn(t, s).Erase(ctx, scenario.Store, player)
		return err
	}))
	writes := h.Usage().Writes
	w.Run(10 * minute)
	if v.Active() || w.raw(player) != "" || h.Usage().Writes != writes {
		t.Fatalf("active: %v; later writes: %d; the key holds %s", v.Active(), h.Usage().Writes-writes, w.raw(player))
	}
}

func TestAnOperatorsEditIsNeverMailedToProfileStore(t *testing.T) {
	w := newWorld(t, 1)
	w.host("Roblox", profileStore).open(player).play("unsaved")
	w.OnCommit(func(c sim.Commit) {
		if strings.Contains(c.After.Raw, `"patch":true`) {
			t.Errorf("the game's message handler would get %s", c.After.Raw)
		}
	})
	s := w.Start("Operator")
	err := s.Do(func(ctx context.Context) error { return patch(ctx, operatorOn(t, s)) })
	if !errors.Is(err, keepblox.ErrInUse) {
		t.Fatalf("the edit gave %v", err)
	}
	w.host("Go", keepBlox).open(player).holds(steps{"unsaved": 1})
}

func TestEmptyTablesFromLuauLoadAsMapsAndStructs(t *testing.T) {
	w := newWorld(t, 1)
	w.host("Roblox", profileStore).open(player).release()
	if got := string(w.record(player).Data); got != `{"p":[]}` {
		t.Fatalf("ProfileStore stored %s", got)
	}
	w.host("Go", keepBlox).open(player).holds(steps{}).play("a").save()
}

func TestProfileStoresIdleRewritesCostUsNothing(t *testing.T) {
	w := newWorld(t, 1)
	former := w.host("Former", profileStore).open(player).play("former").save()
	former.host.Partition(sim.Messaging)
	owner := w.host("Go", keepBlox).open(player).holds(steps{"former": 1})

	// The former owner's save writes our record back unchanged, under a new version.
	version := w.entry().Version
	if err := former.play("late").host.Do(former.Save); !errors.Is(err, errDiscarded) || w.entry().Version == version {
		t.Fatalf("the former owner's save gave %v", err)
	}
	owner.play("ours").save().release()
	if errs := owner.host.Errors(); len(errs) > 0 {
		t.Fatal(errs)
	}
	former.host.open(player).holds(steps{"former": 1, "ours": 1})
}

func TestProfileStoresLifeIsJudgedByItsLastUpdate(t *testing.T) {
	w := newWorld(t, 1)
	dead := w.host("Dead", profileStore).open(player)
	dead.host.Crash()
	w.Run(11 * minute)
	w.host("Sender", profileStore).mail("gift") // the key is fresh again, and the lock is not
	w.host("Go", keepBlox).open(player).holds(steps{"gift": 1}).openedIn(0, second)
}

// After a lost answer ProfileStore listens on a topic that the record does not name.
func TestADeafProfileStoreOwnerIsTakenOverAndFenced(t *testing.T) {
	w := newWorld(t, 1)
	w.Inject(sim.Fault{Op: sim.Put, Effect: sim.LoseAnswer, Times: 1})
	deaf := w.host("Roblox", profileStore).open(player).play("saved").save().play("unsaved")
	heir := w.host("Go", keepBlox).open(player).holds(steps{"saved": 1}).openedIn(40*second, 45*second)
	w.Run(8 * minute)
	if deaf.Active() || !heir.play("ours").save().Active() {
		t.Fatalf("the deaf owner is active: %v", deaf.Active())
	}
}

func TestRobloxsBuffersAndInfinitiesPassThroughUsIntact(t *testing.T) {
	values := []string{
		`{"m":null,"t":"buffer","base64":"aGk="}`,
		`{"m":null,"t":"buffer","zbase64":"KLUv/Q=="}`,
		`{"m":null,"t":"numeric","v":"-inf"}`,
	}
	list := "[" + strings.Join(values, ",") + "]"
	w := world{World: sim.Test(t, sim.Options{Model: sim.Roblox()}), t: t}
	w.Plant(scenario.Store, player, `{"Data":{"odd":`+list+`},`+
		`"MetaData":{"SessionLoadCount":1,"MetaTags":`+list+`},"GlobalUpdates":[0,[]]}`)
	w.host("Go", keepBlox).open(player).play("a").release()
	for _, value := range values {
		if strings.Count(w.raw(player), value) != 2 {
			t.Errorf("%s did not survive: %s", value, w.raw(player))
		}
	}
}
