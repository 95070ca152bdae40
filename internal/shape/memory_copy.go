package shape

import (
	"reflect"
	"unsafe"
)

// copyNumbersOfItems updates the items of dst from those of src, from the given
// index on, for as long as they differ only in their numbers. That is how most
// items change. It returns the index of the first that may need more.
func (w *walker) copyNumbersOfItems(elem *node, dst, src reflect.Value, from int) int {
	count := src.Len()
	if !layoutsHold || elem.layout != record || elem.shallow || elem.isLazy || from == count {
		skipped, _ := w.skipEqualItems(elem, dst, src, from, from, count-from)
		return from + skipped
	}
	to, source := refOf(dst.Index(0)), refOf(src.Index(0))
	for i := from; i < count; i++ {
		if !w.copyNumbers(elem, to.at(i*elem.size), source.at(i*elem.size)) {
			return i
		}
	}
	return count
}

// copyNumbers copies the parts of a struct that hold no pointer, and reports
// whether the two are then certainly equal.
func (w *walker) copyNumbers(n *node, dst, src ref) bool {
	for i := range n.runs {
		r := &n.runs[i]
		if r.sameMemory(dst, src) {
			continue
		}
		for j := range r.parts {
			p := &r.parts[j]
			to, from := dst.at(p.offset), src.at(p.offset)
			if p.flat && p.shallow {
				copy(unsafe.Slice(as[byte](to), p.size), unsafe.Slice(as[byte](from), p.size))
			} else if w.compareAt(p.node, to, from) != equal {
				return false
			}
		}
	}
	return true
}
