// Package repair decides what is stored in place of a bad value, such as NaN: the value that an earlier version
// of the data had at the same place. It works on JSON alone, so it serves every Go type alike.
//
// It changes nothing but the holes that it is given. Items move within lists, so it finds an item's earlier
// version by its id, its contents or its neighbours, and leaves the value out if it finds none. It relies on the
// encoder to give compact JSON and the exact position of every hole.
package repair

import (
	"bytes"
	"fmt"
	"sort"

	"github.com/keepblox-go/keepblox/internal/outline"
)

// Placeholder is written where a bad value would be.
const Placeholder = "null"

// Hole is the position of one placeholder.
type Hole struct {
	// Start is where the hole's member begins, or Offset if it is a list's item.
	Start int
	// Offset is where the placeholder begins.
	Offset int
	// Fixed is set for an item of an array, whose positions have meaning.
	Fixed bool
}

// Text is compact JSON with a placeholder for each bad value.
type Text struct {
	JSON  []byte
	Holes []Hole // in the order of the text
}

// Fill returns the JSON with each hole filled from lastGood, which may be nil. A
// hole that has no counterpart there is left out, or stays null if it is fixed.
func (t Text) Fill(lastGood []byte, pause func()) ([]byte, error) {
	found, err := t.counterparts(lastGood, pause)
	if err != nil {
		return nil, err
	}
	out := make([]byte, 0, len(t.JSON))
	copied := 0
	for i, hole := range t.Holes {
		end := hole.Offset + len(Placeholder)
		switch {
		case found[i].Exists():
			out = append(out, t.JSON[copied:hole.Offset]...)
			out = append(out, found[i].Text()...)
			copied = end
		case hole.Fixed || hole.Offset == 0:
		case t.JSON[end] == ',':
			out = append(out, t.JSON[copied:hole.Start]...)
			copied = end + 1
		default:
			out = append(out, t.JSON[copied:hole.Start]...)
			out = bytes.TrimSuffix(out, []byte(","))
			copied = end
		}
	}
	return append(out, t.JSON[copied:]...), nil
}

// Origin says what an earlier text had at the place of a hole.
type Origin struct {
	// Found is false if the earlier text had no such place.
	Found bool
	// Hole is the index of the earlier text's hole there, or -1.
	Hole int
}

// Origins returns the origin of each hole in an earlier text.
func (t Text) Origins(earlier Text) ([]Origin, error) {
	found, err := t.counterparts(earlier.JSON, nil)
	if err != nil {
		return nil, err
	}
	origins := make([]Origin, len(found))
	for i, value := range found {
		origins[i] = Origin{Found: value.Exists(), Hole: -1}
		if value.Exists() {
			origins[i].Hole = holes(earlier.Holes).at(value)
		}
	}
	return origins, nil
}

// counterparts returns, for each hole, the value at its place in older, if any.
func (t Text) counterparts(older []byte, pause func()) ([]outline.Value, error) {
	m := matcher{holes: t.Holes, found: make([]outline.Value, len(t.Holes))}
	if older == nil {
		return m.found, nil
	}
	m.work = &outline.Outline{Pause: pause}
	newRoot, err := m.work.Read(t.JSON)
	if err != nil {
		return nil, fmt.Errorf("reading the data: %w", err)
	}
	oldRoot, err := (&outline.Outline{Pause: pause}).Read(older)
	if err != nil {
		return nil, fmt.Errorf("reading the last good data: %w", err)
	}
	m.match(newRoot, oldRoot)
	return m.found, nil
}

// holes are in the order of their text.
type holes []Hole

// firstIn returns the index of the first hole that is v or lies inside it, or -1.
func (h holes) firstIn(v outline.Value) int {
	start, end := v.Span()
	i := sort.Search(len(h), func(i int) bool { return h[i].Offset >= start })
	if i == len(h) || h[i].Offset >= end {
		return -1
	}
	return i
}

func (h holes) within(v outline.Value) bool { return h.firstIn(v) >= 0 }

// at returns the index of the hole that v is, or -1.
func (h holes) at(v outline.Value) int {
	if v.Kind() != 'n' {
		return -1
	}
	return h.firstIn(v)
}

// matcher walks a text and an older one together, along the paths to the holes.
type matcher struct {
	holes holes
	found []outline.Value
	work  *outline.Outline // counts the work between pauses
}

func (m *matcher) match(newer, older outline.Value) {
	switch hole := m.holes.at(newer); {
	case hole >= 0:
		m.found[hole] = older
	case newer.Kind() != older.Kind():
	case newer.Kind() == '{':
		m.matchMembers(newer, older)
	case newer.Kind() == '[':
		m.matchItems(newer.Children(), older.Children())
	}
}

func (m *matcher) matchMembers(newer, older outline.Value) {
	wanted := map[string]outline.Value{}
	for name, member := range newer.Members() {
		m.work.Step()
		if m.holes.within(member) {
			wanted[string(name.Unquoted())] = member
		}
	}
	for name, old := range older.Members() {
		m.work.Step()
		if member, ok := wanted[string(name.Unquoted())]; ok {
			m.match(member, old)
		}
	}
}

func (m *matcher) matchItems(newer, older []outline.Value) {
	pairs := m.pairItems(newer, older)
	for j, item := range newer {
		i := pairs[j]
		if hole := m.holes.at(item); hole >= 0 && m.holes[hole].Fixed {
			i = j
		}
		if i != unpaired && i < len(older) && m.holes.within(item) {
			m.match(item, older[i])
		}
	}
}
