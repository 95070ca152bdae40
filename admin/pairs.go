package admin

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/keepblox-go/keepblox/admin/internal/parts"
	"github.com/keepblox-go/keepblox/internal/outline"
)

// pair is one member or item before and after a change. A side that lacks it has the zero Value.
type pair struct {
	before, after outline.Value
	index         int
}

func (p pair) name() []byte { return cmp.Or(p.after, p.before).Name().Unquoted() }

func appendIfDifferent(pairs []pair, p pair) []pair {
	if parts.Same(p.before, p.after) {
		return pairs
	}
	return append(pairs, p)
}

// sharedEnds counts how many parts match at the start of two lists, and how many of the others at the end.
func sharedEnds(a, b []outline.Value, match func(a, b outline.Value) bool) (head, tail int) {
	most := min(len(a), len(b))
	for head < most && match(a[head], b[head]) {
		head++
	}
	for head+tail < most && match(a[len(a)-1-tail], b[len(b)-1-tail]) {
		tail++
	}
	return head, tail
}

// changedMembers pairs members by name, and keeps in order of name those that are spelled differently.
func changedMembers(before, after outline.Value) (pairs []pair) {
	old, next := before.Children(), after.Children()
	head, tail := sharedEnds(old, next, func(a, b outline.Value) bool { return parts.Same(a.Name(), b.Name()) })
	for i := range head {
		pairs = appendIfDifferent(pairs, pair{before: old[i], after: next[i]})
	}
	for i := 1; i <= tail; i++ {
		pairs = appendIfDifferent(pairs, pair{before: old[len(old)-i], after: next[len(next)-i]})
	}
	left := make(map[string]outline.Value, len(old)-head-tail)
	for _, member := range old[head : len(old)-tail] {
		left[string(member.Name().Unquoted())] = member
	}
	for _, member := range next[head : len(next)-tail] {
		name := member.Name().Unquoted()
		pairs = appendIfDifferent(pairs, pair{before: left[string(name)], after: member})
		delete(left, string(name))
	}
	for _, member := range left {
		pairs = append(pairs, pair{before: member})
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return bytes.Compare(a.name(), b.name()) })
	return pairs
}

// changedItems pairs items by position or by content, whichever gives fewer
// changes, so that one new item does not show as a change of all that follow it.
func changedItems(before, after outline.Value) []pair {
	old, next := before.Children(), after.Children()
	head, tail := sharedEnds(old, next, parts.Same)
	old, next = old[head:len(old)-tail], next[head:len(next)-tail]
	var inPlace []pair
	for i := range max(len(old), len(next)) {
		inPlace = appendIfDifferent(inPlace, pair{itemAt(old, i), itemAt(next, i), head + i})
	}
	if len(old) == 0 || len(next) == 0 || len(inPlace) <= 2 && len(old) == len(next) {
		return inPlace
	}
	shifted := pairByContent(old, next, head)
	if len(shifted) < len(inPlace) || len(shifted) == len(inPlace) && len(old) != len(next) {
		return shifted
	}
	return inPlace
}

func itemAt(list []outline.Value, i int) outline.Value {
	if i >= len(list) {
		return outline.Value{}
	}
	return list[i]
}

// pairByContent walks both lists together. Where their next items differ, it looks for each further on in the other
// list, and skips to the nearer match. The items that it skips were added or removed.
//
// Package align also compares lists, but it limits its search and reports the rest as one change. That suits a
// snapshot. An operator would see hundreds of false changes in a list of 1,000 items that has 100 real ones.
func pairByContent(old, next []outline.Value, first int) (pairs []pair) {
	a, b := newLookahead(old), newLookahead(next)
	for a.at < len(old) || b.at < len(next) {
		p := pair{itemAt(old, a.at), itemAt(next, b.at), first + b.at}
		switch untilOld, untilNext := b.until(a), a.until(b); {
		case p.after.Kind() == 0,
			p.before.Kind() != 0 && untilNext <= untilOld && untilNext != 0 && untilNext != never:
			p.after, p.index = outline.Value{}, first+a.at
			a.pop()
		case p.before.Kind() == 0 || untilOld < untilNext:
			p.before = outline.Value{}
			b.pop()
		default:
			a.pop()
			b.pop()
		}
		pairs = appendIfDifferent(pairs, p)
	}
	return pairs
}

// lookahead is a position in a list, and an index of where each content hash next occurs from there on.
type lookahead struct {
	at      int
	hashes  []uint64
	again   []int32 // for each item, the index of the next with the same hash, or never
	soonest map[uint64]int32
}

const never = 1<<31 - 1

func newLookahead(list []outline.Value) *lookahead {
	q := &lookahead{hashes: make([]uint64, len(list)), again: make([]int32, len(list)), soonest: map[uint64]int32{}}
	for i, item := range slices.Backward(list) {
		q.hashes[i] = contentHash(item)
		q.again[i] = q.find(q.hashes[i])
		q.soonest[q.hashes[i]] = int32(i)
	}
	return q
}

func (q *lookahead) find(hash uint64) int32 {
	if i, found := q.soonest[hash]; found {
		return i
	}
	return never
}

// until returns how many of q's items come before one that equals other's next item, or never.
func (q *lookahead) until(other *lookahead) int {
	if other.at == len(other.hashes) {
		return never
	}
	if i := q.find(other.hashes[other.at]); i != never {
		return int(i) - q.at
	}
	return never
}

func (q *lookahead) pop() {
	q.soonest[q.hashes[q.at]] = q.again[q.at]
	q.at++
}

var hashSeed = maphash.MakeSeed()

// contentHash hashes a value, whatever the order of its members. Paired values are compared in full afterwards, so
// a collision cannot hide a change.
func contentHash(p outline.Value) (sum uint64) {
	switch p.Kind() {
	case '{':
		for member := range p.All() {
			sum += maphash.Comparable(hashSeed, [2]uint64{contentHash(member.Name()), contentHash(member)})
		}
	case '[':
		for item := range p.All() {
			sum = maphash.Comparable(hashSeed, [2]uint64{sum, contentHash(item)})
		}
	default:
		sum = maphash.Bytes(hashSeed, p.Text())
	}
	return sum
}
