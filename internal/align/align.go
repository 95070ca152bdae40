// Package align finds where two lists differ, in time linear in their lengths. To keep that bound it may report
// more differences than there are, but never fewer. It sees the items only through Lists.Match, and relies on
// that never to call unequal items equal.
package align

import "slices"

// Hunk says that the older list's items [From, From+Removed) became the newer
// list's items [To, To+Added).
type Hunk struct{ From, Removed, To, Added int }

// Lists describes an older and a newer list.
type Lists struct {
	Older, Newer int // their lengths
	// Match counts the equal items from older[i] and newer[j] on, up to limit.
	Match func(i, j, limit int) int
	// Block is how many items Match compares about as quickly as one. Zero means one.
	Block int
}

// Hunks appends the differences to out, in order. They always turn the older
// list into the newer, but are the fewest only when that is cheap to find.
func (l Lists) Hunks(out []Hunk) []Hunk { return l.hunks(out, Hunk{0, l.Older, 0, l.Newer}) }

func (l Lists) match(i, j, limit int) int {
	if limit <= 0 {
		return 0
	}
	return l.Match(i, j, limit)
}

// trim cuts the equal items from both ends of h.
func (l Lists) trim(h Hunk) Hunk {
	head := l.match(h.From, h.To, min(h.Removed, h.Added))
	h = Hunk{h.From + head, h.Removed - head, h.To + head, h.Added - head}
	if h.Removed == 1 && h.Added == 1 {
		return h
	}
	for block := max(l.Block, 1); block > 0 && h.Removed > 0 && h.Added > 0; {
		step := min(block, h.Removed, h.Added)
		if l.match(h.From+h.Removed-step, h.To+h.Added-step, step) == step {
			h.Removed, h.Added = h.Removed-step, h.Added-step
		} else {
			block = step / 2
		}
	}
	return h
}

// hunks appends the differences within h, in order.
func (l Lists) hunks(out []Hunk, h Hunk) []Hunk {
	const maxShifts = 4
	for range maxShifts {
		h = l.trim(h)
		if h.Removed == 0 && h.Added == 0 {
			return out
		}
		if h.Removed == 0 || h.Added == 0 || h.Removed+h.Added == 2 {
			break
		}
		if h.Removed == h.Added {
			if few, ok := l.inPlace(out, h); ok {
				return few
			}
			if l.unmoved(h) {
				break
			}
		}
		if found, ok := l.shortest(out, h); ok {
			return found
		}
		skip, ok := l.shift(h)
		if !ok {
			break
		}
		out = append(out, skip)
		h = Hunk{h.From + skip.Removed, h.Removed - skip.Removed, h.To + skip.Added, h.Added - skip.Added}
	}
	return append(out, h)
}

// inPlace recognises the commonest case: a few items changed and none moved.
func (l Lists) inPlace(out []Hunk, h Hunk) ([]Hunk, bool) {
	const few = 4
	start := len(out)
	for i := 0; i < h.Added; i++ {
		if len(out)-start == few {
			return nil, false
		}
		out = append(out, Hunk{h.From + i, 1, h.To + i, 1})
		same := l.match(h.From+i+1, h.To+i+1, h.Added-i-1)
		if same == 0 && i+1 < h.Added { // neighbours that both differ may have moved
			return nil, false
		}
		i += same
	}
	return out, true
}

// unmoved guesses that a short list's items changed where they stand, which
// spares the search. A wrong guess costs a few more edits, and no more.
func (l Lists) unmoved(h Hunk) bool {
	const short, reach = 32, 2
	if h.Added > short {
		return false
	}
	middle := h.Added / 2
	for k := 1; k <= reach && middle+k < h.Added; k++ {
		if l.match(h.From+middle+k, h.To+middle, 1) == 1 || l.match(h.From+middle, h.To+middle+k, 1) == 1 {
			return false
		}
	}
	return middle+1 < h.Added
}

// shift looks for a long run of items that was removed from, or added at, the
// start of h.
func (l Lists) shift(h Hunk) (Hunk, bool) {
	const proof = 4 // equal items
	for k := 1; k+proof <= max(h.Removed, h.Added) && min(h.Removed, h.Added) >= proof; k++ {
		if k+proof <= h.Removed && l.match(h.From+k, h.To, proof) == proof {
			return Hunk{h.From, k, h.To, 0}, true
		}
		if k+proof <= h.Added && l.match(h.From, h.To+k, proof) == proof {
			return Hunk{h.From, 0, h.To, k}, true
		}
	}
	return Hunk{}, false
}

// shortest is Myers's search for the fewest removals and insertions, with a
// budget of comparisons.
func (l Lists) shortest(out []Hunk, h Hunk) ([]Hunk, bool) {
	budget := 256 + 4*(h.Removed+h.Added)
	// Row d of reach has d+1 cells: how far into the older list d edits get when
	// r of them are removals. -1 is unreachable.
	var room [64]int32
	reach := room[:0]
	for d := 0; budget > 0; d++ {
		for r := 0; r <= d; r++ {
			x := 0
			if d > 0 {
				x, _ = lastEdit(reach, d, r, h)
			}
			budget--
			if x >= 0 {
				y := x + d - 2*r
				same := l.match(h.From+x, h.To+y, min(h.Removed-x, h.Added-y))
				x, budget = x+same, budget-same
				if x == h.Removed && y+same == h.Added {
					return retrace(out, reach, d, r, h), true
				}
			}
			reach = append(reach, int32(x))
		}
	}
	return nil, false
}

// lastEdit picks the edit that gets furthest as the dth, with r removals in
// all, and returns the position in the older list just after it.
func lastEdit(reach []int32, d, r int, h Hunk) (x int, removal bool) {
	row := reach[d*(d-1)/2:]
	x = -1
	if r < d && row[r] >= 0 && int(row[r])+d-2*r <= h.Added {
		x = int(row[r])
	}
	if r > 0 && row[r-1] >= 0 && int(row[r-1]) < h.Removed && int(row[r-1]) >= x {
		return int(row[r-1]) + 1, true
	}
	return x, false
}

func retrace(out []Hunk, reach []int32, d, r int, h Hunk) []Hunk {
	start := len(out)
	for ; d > 0; d-- {
		x, removal := lastEdit(reach, d, r, h)
		y := x + d - 2*r
		edit := Hunk{h.From + x, 0, h.To + y - 1, 1}
		if removal {
			edit = Hunk{h.From + x - 1, 1, h.To + y, 0}
			r--
		}
		if last := len(out) - 1; last >= start && out[last].From == h.From+x && out[last].To == h.To+y {
			edit.Removed += out[last].Removed
			edit.Added += out[last].Added
			out = out[:last]
		}
		out = append(out, edit)
	}
	slices.Reverse(out[start:])
	return out
}
