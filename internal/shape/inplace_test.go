package shape

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/keepblox-go/keepblox/internal/delta"
)

func sharesNothing(t failer, a, b *wide) {
	theirs := map[uintptr]string{}
	for path, at := range identities(a) {
		theirs[at] = path
	}
	for path, at := range identities(b) {
		if theirs[at] != "" {
			t.Fatalf("%s is shared with %s", path, theirs[at])
		}
	}
}

func sameState(t failer, what, got, want string) {
	if got == want {
		return
	}
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	from := max(0, at-200)
	t.Fatalf("%s has\n%.400s\nwant\n%.400s", what, got[from:], want[from:])
}

func sameEntries[V comparable](t failer, what string, got, want map[string]V) {
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))) {
		if got[path] != want[path] {
			t.Fatalf("%s, %s is %v, want %v", what, path, got[path], want[path])
		}
	}
}

func TestCopyOfAnyTypeSharesNothingThatCanChange(t *testing.T) { forPlayers(t, wideCopyProperty) }
func FuzzWideCopy(f *testing.F)                                { fuzzPlayers(f, wideCopyProperty) }

func wideCopyProperty(t failer, p *player) {
	live, shadow := p.wide(), new(wide)
	var copied Copied
	for range 4 {
		want := state(live)
		recopy(wides, shadow, live, &copied)
		sameState(t, "the copy", state(shadow), want)
		sameState(t, "its source", state(live), want)
		sharesNothing(t, live, shadow)
		for range 3 {
			p.playWide(live)
		}
		sameState(t, "the copy after play", state(shadow), want)
	}
}

func TestRollbackLeavesAnEqualValueWithItsAliases(t *testing.T) { forPlayers(t, rollbackProperty) }
func FuzzRollback(f *testing.F)                                 { fuzzPlayers(f, rollbackProperty) }

func rollbackProperty(t failer, p *player) {
	live := p.wide()
	for range 4 {
		want, addresses := state(live), identities(live)
		saved := wides.Checkpoint(live)
		for range p.IntN(4) {
			p.playWide(live)
		}
		saved.Restore()
		saved.Release()
		sameState(t, "the restored value", state(live), want)
		sameEntries(t, "after a rollback", identities(live), addresses)
		p.playWide(live)
	}
}

func TestCommittedForkIsLikePlayOnTheValueItself(t *testing.T) { forPlayers(t, forkProperty) }
func FuzzFork(f *testing.F)                                    { fuzzPlayers(f, forkProperty) }

func forkProperty(t failer, p *player) {
	live := p.wide()
	p.made, p.trees = nil, nil
	partner := p.wide()
	for range 3 {
		p.made, p.trees = nil, nil // play must not reach from the fork into the live value
		before, addresses := state(live), identities(live)
		fork, other := wides.Fork(live), wides.Fork(partner)
		sameState(t, "the fork", state(fork.Data), before)
		sameEntries(t, "in the fork", aliases(fork.Data), aliases(live))
		sharesNothing(t, live, fork.Data)

		untouched := p.IntN(4) == 0
		if !untouched {
			p.playWide(fork.Data)
			// The game leaves the two sharing what it hands over.
			fork.Data.Bag, other.Data.Gear = append(fork.Data.Bag, other.Data.Bag...), fork.Data.Gear
		}
		sameState(t, "the value before the commit", state(live), before)
		want, wantOther, wantAliases := state(fork.Data), state(other.Data), aliases(fork.Data)
		fork.Freeze()
		other.Freeze()
		p.playWide(fork.Data)
		fork.Commit()
		other.Commit()
		staged := fork.Data
		fork.Release()
		other.Release()

		sameState(t, "the value", state(live), want)
		sameState(t, "its partner", state(partner), wantOther)
		sameEntries(t, "after a commit", aliases(live), wantAliases)
		sharesNothing(t, live, partner)
		sharesNothing(t, live, staged)
		if untouched {
			sameEntries(t, "after a commit of nothing", identities(live), addresses)
		}
	}
}

func TestEditsOfAnyTypeGiveTheNewValue(t *testing.T) { forPlayers(t, wideDiffProperty) }
func FuzzWideDiff(f *testing.F)                      { fuzzPlayers(f, wideDiffProperty) }

func wideDiffProperty(t failer, p *player) {
	live, base := p.wide(), new(wide)
	var copied Copied
	for range 5 {
		recopy(wides, base, live, &copied)
		p.playWide(live)
		from, to := must(save(wides, base, UnknownFields{}, nil)), must(save(wides, live, UnknownFields{}, nil))
		edits, ok := wides.Diff(base, live, UnknownFields{}, nil)
		switch {
		case !ok && !p.bad:
			t.Fatalf("the diff gave up on good data")
		case !ok || from.Lossy:
		case to.Lossy:
			t.Fatalf("the edits hide %v", to.Repairs)
		default:
			sameState(t, "the edited data", meaning(must(delta.Apply(from.JSON, edits))), meaning(to.JSON))
		}
	}
}

func TestMergeMakesTheEditsAndTouchesNothingElse(t *testing.T) { forPlayers(t, mergeProperty) }
func FuzzMerge(f *testing.F)                                   { fuzzPlayers(f, mergeProperty) }

func mergeProperty(t failer, p *player) {
	p.bad = false
	reloaded := func(w *wide) *wide {
		return must(wides.Decode(must(save(wides, w, UnknownFields{}, nil)).JSON, DecodeOptions[wide]{})).Data
	}
	text := func(w *wide) string { return meaning(must(save(wides, reloaded(w), UnknownFields{}, nil)).JSON) }
	live, unshare := p.wide(), p.IntN(2) == 0
	if !unshare {
		live.Equipped = nil // an edit would show in both of its places
	}
	base, target := reloaded(live), reloaded(live)
	p.playWide(target)
	target = reloaded(target)
	want, addresses, scratch := text(target), identities(live), live.World.Scratch
	edits, _ := wides.Diff(base, target, UnknownFields{}, nil)

	wides.Merge(live, base, target, unshare)
	sameState(t, "the merged value", text(live), want)
	if !slices.Equal(live.World.Scratch, scratch) {
		t.Fatalf("an unstored field was changed")
	}
	now := identities(live)
	for _, field := range []string{"Message", "Opaque", "Gear", "Stash", "Purse", "Shelves", "Held", "Bag", "Row"} {
		for path, at := range addresses {
			edited := strings.Contains(string(edits), `["`+field+`"`)
			if strings.HasPrefix(path, "."+field) && !edited && now[path] != at {
				t.Fatalf("%s has moved, after the edits %s", path, edits)
			}
		}
	}
}

func TestPointerIntoAListFollowsItsItemThroughAMerge(t *testing.T) {
	row := func(ids ...string) *wide {
		w := new(wide)
		for _, id := range ids {
			w.Row = append(w.Row, item{ID: id})
		}
		return w
	}
	live := row("axe", "bow", "cap")
	live.Slot, live.Hand = &live.Row[1], &live.Row[0]
	target := row("bow", "cap")
	target.Row[0].Count = 7
	wides.Merge(live, row("axe", "bow", "cap"), target, false)
	if live.Slot != &live.Row[0] || live.Slot.Count != 7 || live.Hand.ID != "axe" {
		t.Errorf("the row is %v, and the pointers lead to %v and %v", live.Row, live.Slot, live.Hand)
	}
}

// The race detector fails this test if a rollback writes to what has not changed.
func TestRollbackDoesNotWriteToWhatOthersRead(t *testing.T) {
	type profile struct {
		Coins     int
		Catalogue map[string]*item `json:"-"`
	}
	onBothPaths(t, func(t *testing.T) {
		catalogue := map[string]*item{"axe": {ID: "axe", Gems: []int{1}}}
		plan, live := must(For[profile]()), &profile{Catalogue: catalogue}
		var reader sync.WaitGroup
		reader.Go(func() {
			for range 100 {
				if axe := catalogue["axe"]; axe.ID != "axe" || axe.Gems[0] != 1 {
					t.Error("the catalogue changed")
				}
			}
		})
		saved := plan.Checkpoint(live)
		live.Coins++
		saved.Restore()
		reader.Wait()
		if live.Coins != 0 {
			t.Error("the change was not undone")
		}
	})
}

func TestRollbackRestoresWhatOnlyACloneKeeps(t *testing.T) {
	live := new(wide)
	saved := wides.Checkpoint(live)
	live.Deck.draws++
	saved.Restore()
	if live.Deck.draws != 0 {
		t.Error("the change was not undone")
	}
}

func TestCommitLeavesAnUnstoredValueThatCannotBeCopied(t *testing.T) {
	type profile struct {
		Cache *purse `json:"-"`
	}
	live := &profile{new(purse)}
	live.Cache.put("a", math.NaN())
	fork := must(For[profile]()).Fork(live)
	fork.Freeze()
	fork.Commit()
	if !fork.Partial || len(live.Cache.amounts) != 1 {
		t.Errorf("the cache holds %v", live.Cache.amounts)
	}
}

func TestUnknownFieldsStayWithAStructThatIsOnlyEmptied(t *testing.T) {
	plan := must(For[holder[holder[string]]]())
	live, kept, _ := load(plan, []byte(`{"V":{"V":"en","volume":3}}`), nil)
	before := plan.Sites(live, kept)
	live.V.V = ""
	if after, doubts := Follow([]*Sites{before}, nil); after[0].Unknown != kept || doubts != nil {
		t.Errorf("got %s and %v", must(save(plan, live, after[0].Unknown, nil)).JSON, doubts)
	}
}
