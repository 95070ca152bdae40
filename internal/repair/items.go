package repair

import (
	"bytes"
	"slices"

	"github.com/keepblox-go/keepblox/internal/outline"
)

// Items move within a list, so an index says nothing about which item is which.
// This file recognises the earlier state of each item that holds a bad value.
// Giving an item another's value is worse than giving it none, so a doubtful
// item stays unpaired.

const unpaired = -1

// idNames are the members that identify an item, best first.
var idNames = []string{"id", "uuid", "key", "name"}

// pairing pairs the items of a list with those of an older one.
type pairing struct {
	*matcher
	newer, older []outline.Value
	pairs        []int  // for each newer item, the index of the older
	taken        []bool // for each older item
	bad          []int  // the newer items that hold a hole
}

// pairItems returns, for each newer item, the index of its older state or unpaired.
func (m *matcher) pairItems(newer, older []outline.Value) []int {
	p := pairing{
		matcher: m, newer: newer, older: older,
		pairs: slices.Repeat([]int{unpaired}, len(newer)), taken: make([]bool, len(older)),
	}
	p.pairUnchanged()
	p.pairByID()
	p.pairByContents()
	p.pairByNeighbours()
	return p.pairs
}

func (p *pairing) pair(j, i int) {
	p.pairs[j] = i
	p.taken[i] = true
}

// pairUnchanged sets aside the good items that both lists have, and lists the bad ones.
func (p *pairing) pairUnchanged() {
	hashes := make([]uint64, len(p.older))
	byHash := map[uint64][]int{}
	for i, item := range p.older {
		hashes[i] = p.hash(item, nil)
		byHash[hashes[i]] = append(byHash[hashes[i]], i)
	}
	shift := 0 // how far the last paired item has moved
	for j, item := range p.newer {
		if p.holes.within(item) {
			p.bad = append(p.bad, j)
			continue
		}
		hash := p.hash(item, nil)
		if i := j + shift; i >= 0 && i < len(hashes) && hashes[i] == hash && !p.taken[i] {
			p.pair(j, i)
			continue
		}
		equal := byHash[hash]
		for len(equal) > 0 && p.taken[equal[0]] {
			equal = equal[1:]
		}
		byHash[hash] = equal
		if len(equal) > 0 {
			p.pair(j, equal[0])
			shift = equal[0] - j
		}
	}
}

// pairByID pairs the items whose identifying member is unique among those left in each list.
func (p *pairing) pairByID() {
	var left []int
	for j, i := range p.pairs {
		if i == unpaired {
			left = append(left, j)
		}
	}
	p.pairUnique(left, p.id)
}

func (p *pairing) id(item outline.Value) (hash uint64, ok bool) {
	if item.Kind() != '{' {
		return 0, false
	}
	for _, wanted := range idNames {
		for name, member := range item.Members() {
			if bytes.EqualFold(name.Unquoted(), []byte(wanted)) {
				return p.hash(member, nil), member.Kind() != 'n'
			}
		}
	}
	return 0, false
}

// pairByContents pairs the items that differ from one older item in nothing but their bad values.
func (p *pairing) pairByContents() {
	// Each different mask takes a pass over the older list.
	const maxMasks = 16
	type group struct {
		mask  mask
		items []int
	}
	var groups []group
	for _, j := range p.bad {
		if p.pairs[j] != unpaired {
			continue
		}
		own := p.maskOf(p.newer[j])
		if !own.leavesSomeOf(p.newer[j]) {
			continue
		}
		if at := slices.IndexFunc(groups, func(g group) bool { return g.mask.equal(own) }); at >= 0 {
			groups[at].items = append(groups[at].items, j)
		} else if len(groups) < maxMasks {
			groups = append(groups, group{own, []int{j}})
		}
	}
	for _, g := range groups {
		p.pairUnique(g.items, func(item outline.Value) (uint64, bool) { return p.hash(item, g.mask), true })
	}
}

// pairUnique pairs each of the newer items whose key no other of them has, and
// exactly one of the older items that are left.
func (p *pairing) pairUnique(newer []int, key func(outline.Value) (uint64, bool)) {
	type candidates struct{ newer, older []int }
	byKey := map[uint64]*candidates{}
	for _, j := range newer {
		k, ok := key(p.newer[j])
		if !ok {
			continue
		}
		if byKey[k] == nil {
			byKey[k] = new(candidates)
		}
		byKey[k].newer = append(byKey[k].newer, j)
	}
	for i, item := range p.older {
		if p.taken[i] {
			continue
		}
		if k, ok := key(item); ok && byKey[k] != nil {
			byKey[k].older = append(byKey[k].older, i)
		}
	}
	for _, c := range byKey {
		if len(c.newer) == 1 && len(c.older) == 1 {
			p.pair(c.newer[0], c.older[0])
		}
	}
}

// pairByNeighbours serves the items that their contents cannot tell apart, such
// as plain numbers. A run of them is paired with the older run that lies between
// the same two neighbours, if that is as long and alike in all else.
func (p *pairing) pairByNeighbours() {
	from, start := 0, 0 // where the older and the newer run begin
	for end := 0; end <= len(p.newer); end++ {
		next := len(p.older)
		if end < len(p.newer) {
			next = p.pairs[end]
		}
		if next == unpaired {
			continue
		}
		if next-from == end-start && p.runsAlike(start, from, end-start) {
			for k := range end - start {
				p.pair(start+k, from+k)
			}
		}
		from, start = next+1, end+1
	}
}

func (p *pairing) runsAlike(start, from, length int) bool {
	for k := range length {
		item := p.newer[start+k]
		if p.taken[from+k] || !p.holes.within(item) {
			return false
		}
		if own := p.maskOf(item); p.hash(item, own) != p.hash(p.older[from+k], own) {
			return false
		}
	}
	return true
}
