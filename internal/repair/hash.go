package repair

import (
	"maps"

	"github.com/cespare/xxhash/v2"

	"github.com/keepblox-go/keepblox/internal/outline"
)

// mask names the parts of a value that a comparison ignores. A nil mask ignores
// nothing, an empty one the whole value, and any other parts of these members.
type mask map[string]mask

func (k mask) ignoresAll() bool { return k != nil && len(k) == 0 }

func (k mask) equal(other mask) bool { return maps.EqualFunc(k, other, mask.equal) }

// leavesSomeOf reports whether any part of v still counts.
func (k mask) leavesSomeOf(v outline.Value) bool {
	if len(k) == 0 {
		return k == nil
	}
	for name, member := range v.Members() {
		if k[string(name.Unquoted())].leavesSomeOf(member) {
			return true
		}
	}
	return false
}

// maskOf ignores the holes in v, and each list that holds one.
func (m *matcher) maskOf(v outline.Value) mask {
	own := mask{}
	if v.Kind() != '{' {
		return own
	}
	for name, member := range v.Members() {
		if m.holes.within(member) {
			own[string(name.Unquoted())] = m.maskOf(member)
		}
	}
	return own
}

// hash is equal for values that differ only in what the mask ignores, in the
// order of their members, or in members that are null.
func (m *matcher) hash(v outline.Value, ignored mask) uint64 {
	m.work.Step()
	if ignored.ignoresAll() {
		return 0
	}
	sum := uint64(v.Kind())
	switch v.Kind() {
	case '{':
		for name, member := range v.Members() {
			inner := ignored[string(name.Unquoted())]
			if member.Kind() != 'n' && !inner.ignoresAll() {
				sum += combine(xxhash.Sum64(name.Unquoted()), m.hash(member, inner))
			}
		}
	case '[':
		for item := range v.All() {
			sum = combine(sum, m.hash(item, nil))
		}
	case '"':
		sum = combine(sum, xxhash.Sum64(v.Unquoted()))
	default:
		sum = combine(sum, xxhash.Sum64(v.Text()))
	}
	return sum
}

// combine mixes two hashes so that their order counts.
func combine(a, b uint64) uint64 {
	const odd = 0x9E3779B97F4A7C15
	mixed := (a*odd ^ b) * odd
	return mixed ^ mixed>>32
}
