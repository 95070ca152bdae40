package shape

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"
)

// leaves saves the small lists of numbers or strings that most items of a list
// have. As blocks of a Checkpoint, they would take several times as long.
type leaves struct {
	textLists [][]string // the live lists
	texts     []string   // their items, one list after another
	byteLists [][]byte   // the live memory of the lists that hold no pointer
	bytes     []byte
}

// hasOnlyLeaves reports whether all that a struct refers to is lists of numbers or strings.
func hasOnlyLeaves(parts []part) bool {
	return parts != nil && !slices.ContainsFunc(parts, func(p part) bool {
		isLeaf := p.layout == slice && p.elem.shallow && (p.elem.flat || p.elem.isText)
		return !p.shallow && !isLeaf
	})
}

// save saves all that a row of structs refers to, or reports that it cannot.
func (l *leaves) save(elem *node, row span) bool {
	if !layoutsHold || !elem.onlyLeaves || row.len == 0 {
		return false
	}
	first := refOf(row.at(0))
	for i := range elem.parts {
		p := &elem.parts[i]
		for item := 0; item < row.len && !p.shallow; item++ {
			list := as[sliceHeader](first.at(item*elem.size + p.offset))
			switch {
			case list.len == 0:
			case p.elem.isText:
				live := unsafe.Slice(as[string](list.first), list.len)
				l.textLists, l.texts = append(l.textLists, live), append(l.texts, live...)
			default:
				live := unsafe.Slice(as[byte](list.first), list.len*p.elem.size)
				l.byteLists, l.bytes = append(l.byteLists, live), append(l.bytes, live...)
			}
		}
	}
	return true
}

func (l *leaves) restore() {
	restoreLists(l.textLists, l.texts, slices.Equal)
	restoreLists(l.byteLists, l.bytes, bytes.Equal)
}

func restoreLists[E any](lists [][]E, saved []E, equal func(a, b []E) bool) {
	for _, live := range lists {
		if !equal(live, saved[:len(live)]) {
			copy(live, saved)
		}
		saved = saved[len(live):]
	}
}

// reset keeps only the memory.
func (l *leaves) reset() {
	clear(l.textLists)
	clear(l.texts)
	clear(l.byteLists)
	*l = leaves{l.textLists[:0], l.texts[:0], l.byteLists[:0], l.bytes[:0]}
}

// sameRows reports whether a range of a slice's items is certainly identical to that of a saved row.
func sameRows(elem *node, list reflect.Value, saved span, from, to int) bool {
	return layoutsHold && sameBytes(refOf(list.Index(from)), refOf(saved.at(from)), (to-from)*elem.size)
}
