package conformance

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/keepblox-go/keepblox/services"
)

var orderedChecks = []check{
	{"ordered/a score is set, replaced and removed", scoreLife},
	{"ordered/pages are in order, ties included", rankPages},
	{"ordered/64-bit scores keep their digits", longScores},
	{"ordered/boards are named while they hold a score", listBoards},
	{"ordered/calls honour their context", orderedContext},
}

func (t *trial) setScore(board, name string, value int64) services.Key {
	key := services.Key{Store: t.Prefix + board, Name: name}
	t.cleanup(func() { t.ok(t.A.Ordered.RemoveScore(t.ctx, key), "RemoveScore") })
	t.ok(t.A.Ordered.SetScore(t.ctx, key, value), "SetScore")
	return key
}

func (t *trial) scores(key services.Key, want int64, present bool) {
	value, found, err := t.B.Ordered.Score(t.ctx, key)
	t.ok(err, "Score")
	t.require(value == want && found == present,
		"Score of %q gave %d, %t; want %d, %t", key, value, found, want, present)
}

func (t *trial) rank(ascending bool, limit int) (all []services.Score) {
	t.pages(func(cursor string) string {
		page, err := t.B.Ordered.Rank(t.ctx, services.Ranking{
			Board:     t.Prefix,
			Ascending: ascending,
			Cursor:    cursor,
			Limit:     limit,
		})
		t.ok(err, "Rank")
		t.require(len(page.Scores) <= limit, "a page has %d scores; the limit was %d", len(page.Scores), limit)
		all = append(all, page.Scores...)
		return page.Next
	})
	return all
}

// ranks requires the trial's board to hold just these scores, in one order at every page size.
func (t *trial) ranks(want []services.Score, limits ...int) {
	up := t.rank(true, 100)
	byValue := func(a, b services.Score) int { return cmp.Compare(a.Value, b.Value) }
	t.require(slices.IsSortedFunc(up, byValue), "the ascending ranking is out of order: %v", up)
	t.require(len(up) == len(want), "the ranking is %v; want %v", up, want)
	for _, score := range want {
		t.require(slices.Contains(up, score), "the ranking lacks %v: %v", score, up)
	}
	for _, limit := range limits {
		again, down := t.rank(true, limit), t.rank(false, limit)
		t.require(slices.Equal(again, up), "pages of %d gave %v; pages of 100 gave %v", limit, again, up)
		slices.Reverse(down)
		t.require(slices.Equal(down, up), "descending pages of %d, reversed, gave %v; want %v", limit, down, up)
	}
}

func scoreLife(t *trial) {
	key := services.Key{Store: t.Prefix, Name: "k"}
	t.scores(key, 0, false)
	t.ranks(nil, 1)
	t.ok(t.A.Ordered.RemoveScore(t.ctx, key), "RemoveScore of a missing score")
	other := t.setScore("2", "k", 99)
	for _, value := range []int64{5, 0, -3, -3} {
		t.scores(t.setScore("", "k", value), value, true)
		t.ranks([]services.Score{{Name: "k", Value: value}})
	}
	t.holds(key, "", nil)
	t.ok(t.A.Ordered.RemoveScore(t.ctx, key), "RemoveScore")
	t.scores(key, 0, false)
	t.ranks(nil)
	t.scores(other, 99, true)
}

func rankPages(t *trial) {
	var want []services.Score
	for i, name := range append(slices.Clip(oddNames), strings.Repeat("k", t.A.Traits.KeyBytes)) {
		score := services.Score{Name: name, Value: []int64{10, -1, 9, 10, 0, -20}[i%6]}
		t.setScore("", name, score.Value)
		want = append(want, score)
	}
	t.ranks(want, 3, 7, 100)
}

func longScores(t *trial) {
	values := []int64{math.MaxInt64, math.MaxInt64 - 1, 1<<53 + 1, 1 << 53, math.MinInt64}
	var want []services.Score
	for i, value := range values {
		score := services.Score{Name: fmt.Sprint("k", i), Value: value}
		t.scores(t.setScore("", score.Name, value), value, true)
		want = append(want, score)
	}
	t.ranks(want, 1)
}

func listBoards(t *trial) {
	boards := func(prefix string, want ...string) {
		got, err := t.B.Ordered.Boards(t.ctx, t.Prefix+prefix)
		t.ok(err, "Boards")
		for i := range want {
			want[i] = t.Prefix + want[i]
		}
		t.sameNames(fmt.Sprintf("the boards with the prefix %q", prefix), got, want)
	}
	boards("")
	t.setScore("a%", "k", 1)
	t.setScore("a%", "k2", 1)
	t.setScore("A", "k", 1)
	emptied := t.setScore("ab", "k", 1)
	boards("", "a%", "ab", "A")
	boards("a", "a%", "ab")
	boards("a%", "a%")
	t.ok(t.A.Ordered.RemoveScore(t.ctx, emptied), "RemoveScore")
	boards("a", "a%")
}

func orderedContext(t *trial) {
	ctx, ordered, key := t.cancelled(), t.A.Ordered, t.setScore("", "k", 1)
	t.fails(ordered.SetScore(ctx, key, 2), context.Canceled, "a cancelled SetScore")
	t.fails(ordered.RemoveScore(ctx, key), context.Canceled, "a cancelled RemoveScore")
	_, _, err := ordered.Score(ctx, key)
	t.fails(err, context.Canceled, "a cancelled Score")
	_, err = ordered.Rank(ctx, services.Ranking{Board: key.Store, Limit: 1})
	t.fails(err, context.Canceled, "a cancelled Rank")
}
