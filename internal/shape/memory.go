package shape

import (
	"reflect"
	"unsafe"
)

// A copy or a diff spends nearly all of its time on what has not changed. The
// files memory*.go pass over that by comparing memory, which is several times
// quicker than reflection. They hold all of the package's unsafe code. Each
// shortcut may answer that it is unsure, and always does if layoutsHold is
// false. Its caller then does the work by reflection.

// verdict is the result of comparing memory.
type verdict uint8

const (
	unsure    verdict = iota
	equal             // in all parts, also those that are not stored
	different         // in some part, which may be one that is not stored
)

// ref is the address of a value whose type a node describes.
type ref struct{ p unsafe.Pointer }

// refOf returns the address of an addressable value.
func refOf(v reflect.Value) ref { return ref{unsafe.Pointer(v.UnsafeAddr())} }

func refTo[T any](p *T) ref { return ref{unsafe.Pointer(p)} }

// as views r as a T, which must have the layout of r's type.
func as[T any](r ref) *T { return (*T)(r.p) }

func (r ref) isNil() bool       { return r.p == nil }
func (r ref) at(offset int) ref { return ref{unsafe.Add(r.p, offset)} }

// target is what the pointer or map at r points to.
func (r ref) target() ref { return *as[ref](r) }

func sameBytes(a, b ref, n int) bool {
	return unsafe.String((*byte)(a.p), n) == unsafe.String((*byte)(b.p), n)
}

// sliceHeader is the layout of a slice.
type sliceHeader struct {
	first    ref
	len, cap int
}

// box is the layout of an interface.
type box struct{ typ, data ref }

func boxOf(v any) box { return *as[box](refTo(&v)) }

// sameScalarBox reports whether two interfaces certainly share one number or
// string, without the cache miss of reading it.
func sameScalarBox(a, b any) bool { return layoutsHold && boxOf(a) == boxOf(b) && isScalar(a) }

// sameBox reports whether two interfaces certainly hold the very same value.
func sameBox(a, b any) bool { return layoutsHold && boxOf(a) == boxOf(b) }

// sameBits reports whether two values are certainly identical, references included.
func sameBits(n *node, a, b reflect.Value) bool {
	return layoutsHold && a.CanAddr() && b.CanAddr() && sameBytes(refOf(a), refOf(b), n.size)
}

// compareMemory compares two values, and what they refer to if that is small.
func (w *walker) compareMemory(n *node, a, b reflect.Value) verdict {
	if !layoutsHold || !a.CanAddr() || !b.CanAddr() {
		return unsure
	}
	return w.compareAt(n, refOf(a), refOf(b))
}

// skipEqualParts returns the index of the first part of two structs, from the
// given one on, that may differ.
func (w *walker) skipEqualParts(n *node, a, b reflect.Value, from int) int {
	if !layoutsHold {
		return from
	}
	x, y := refOf(a), refOf(b)
	for ; from < len(n.parts); from++ {
		if p := &n.parts[from]; !w.surelyEqual(p.node, x.at(p.offset), y.at(p.offset)) {
			break
		}
	}
	return from
}

// skipEqualFields is skipEqualParts for the stored fields.
func (w *walker) skipEqualFields(n *node, a, b reflect.Value, from int) int {
	if !layoutsHold {
		return from
	}
	x, y := refOf(a), refOf(b)
	for ; from < len(n.fields); from++ {
		if f := n.fields[from]; f.indirect > 0 || !w.surelyEqual(f.node, x.at(f.offset), y.at(f.offset)) {
			break
		}
	}
	return from
}

// surelyEqual compares a field of a struct that has changed. A list or a map in
// it is likely to be the cause, so all but the smallest are left to the caller.
func (w *walker) surelyEqual(n *node, a, b ref) bool {
	const few = 4
	switch {
	case n.layout == slice && as[sliceHeader](b).len > few:
		return false
	case n.layout == mapping && n.view != nil && n.view.len(b) > few:
		return false
	}
	return w.compareAt(n, a, b) == equal
}

// skipEqualItems counts the certainly equal items from a[i] and b[j] on, up to
// limit. If it stops before that, it also returns the verdict on the next item.
func (w *walker) skipEqualItems(elem *node, a, b reflect.Value, i, j, limit int) (count int, next verdict) {
	if !layoutsHold || limit == 0 {
		return 0, unsure
	}
	return w.compareRows(elem, refOf(a.Index(i)), refOf(b.Index(j)), limit)
}

func verdictOf(same bool) verdict {
	if same {
		return equal
	}
	return different
}

// A list or a map with more items than this is left to the caller, who would
// otherwise compare it a second time to find what changed.
const maxNestedItems = 64

func (w *walker) compareAt(n *node, a, b ref) verdict {
	switch n.layout {
	case immutable, handle:
		switch {
		case n.isText:
			return verdictOf(*as[string](a) == *as[string](b))
		case sameBytes(a, b, n.size):
			return equal
		case n.flat:
			return different
		}
	case lock:
		return equal
	case record:
		return w.compareRecords(n, a, b)
	case array:
		_, verdict := w.compareRows(n.elem, a, b, n.length)
		return verdict
	case dynamic:
		if x, y := *as[any](a), *as[any](b); x == nil && y == nil || sameScalarBox(x, y) {
			return equal
		}
	case pointer, slice, mapping:
		if a.target().isNil() || b.target().isNil() {
			return verdictOf(a.target() == b.target())
		}
		return w.compareTargets(n, a, b)
	}
	return unsure
}

// compareTargets compares what two references that are not nil refer to. It does
// not enter an open type, as only its caller can notice a cycle.
func (w *walker) compareTargets(n *node, a, b ref) verdict {
	switch {
	case n.layout == slice:
		x, y := as[sliceHeader](a), as[sliceHeader](b)
		if x.len != y.len || x.len == 0 {
			return verdictOf(x.len == y.len)
		}
		if n.open || x.len > maxNestedItems {
			return unsure
		}
		_, verdict := w.compareRows(n.elem, x.first, y.first, x.len)
		return verdict
	case n.layout == mapping && n.view != nil:
		return n.view.compare(w, n, a, b)
	case n.layout == pointer && !n.open:
		return w.compareAt(n.elem, a.target(), b.target())
	}
	return unsure
}

// run is one part of a struct that is not shallow, or several adjacent ones that are.
type run struct {
	offset, size int // size is 0 unless the parts are shallow
	itemSize     int // set if the part is a slice of shallow items
	parts        []part
}

func runsOf(parts []part) (runs []run) {
	for i, p := range parts {
		last := len(runs) - 1
		switch {
		case p.layout == slice && p.elem.shallow:
			runs = append(runs, run{offset: p.offset, itemSize: p.elem.size, parts: parts[i : i+1]})
		case !p.shallow:
			runs = append(runs, run{offset: p.offset, parts: parts[i : i+1]})
		case last >= 0 && runs[last].size > 0:
			r := &runs[last]
			r.size, r.parts = p.offset+p.size-r.offset, r.parts[:len(r.parts)+1]
		default:
			runs = append(runs, run{offset: p.offset, size: p.size, parts: parts[i : i+1]})
		}
	}
	return runs
}

// sameBits reports whether the run is shallow, and certainly identical in two structs.
func (r *run) sameBits(a, b reflect.Value) bool {
	return layoutsHold && r.size > 0 && sameBytes(refOf(a).at(r.offset), refOf(b).at(r.offset), r.size)
}

// sameMemory is a quick and certain test for the run of two structs being equal.
func (r *run) sameMemory(a, b ref) bool {
	a, b = a.at(r.offset), b.at(r.offset)
	if r.itemSize == 0 {
		return r.size > 0 && sameBytes(a, b, r.size)
	}
	x, y := as[sliceHeader](a), as[sliceHeader](b)
	size := x.len * r.itemSize
	return x.len == y.len && x.first.isNil() == y.first.isNil() &&
		size <= blockBytes && sameBytes(x.first, y.first, size)
}

func (w *walker) compareRecords(n *node, a, b ref) verdict {
	for i := range n.runs {
		r := &n.runs[i]
		if r.sameMemory(a, b) {
			continue
		}
		for j := range r.parts {
			p := &r.parts[j]
			verdict := w.compareAt(p.node, a.at(p.offset), b.at(p.offset))
			if verdict == different && p.skipped {
				return unsure
			}
			if verdict != equal {
				return verdict
			}
		}
	}
	return equal
}

// blockBytes is how much memory is compared at once in a list of shallow items.
const blockBytes = 1024

// perBlock is how many items of n's type are compared at once.
func (n *node) perBlock() int {
	if !n.shallow {
		return 1
	}
	return max(1, blockBytes/max(1, n.size))
}

// compareRows counts the equal items at the start of two rows, and returns the
// verdict on the next, or equal if there is none.
func (w *walker) compareRows(elem *node, a, b ref, count int) (int, verdict) {
	if elem.layout == record && !elem.shallow {
		for i := range count {
			w.spend(valueCost)
			if verdict := w.compareRecords(elem, a.at(i*elem.size), b.at(i*elem.size)); verdict != equal {
				return i, verdict
			}
		}
		return count, equal
	}
	block := count
	if elem.shallow && count*elem.size > blockBytes {
		block = elem.perBlock()
	}
	for i := 0; i < count; {
		end := min(i+block, count)
		if elem.shallow && sameBytes(a.at(i*elem.size), b.at(i*elem.size), (end-i)*elem.size) {
			w.spend(valueCost + (end-i)*elem.size/16)
			i = end
		}
		for ; i < end; i++ {
			w.spend(valueCost / 2)
			if verdict := w.compareAt(elem, a.at(i*elem.size), b.at(i*elem.size)); verdict != equal {
				return i, verdict
			}
		}
	}
	return count, equal
}

// referenceInto returns a pointer or a slice like old, which refers to the memory
// offset bytes into what base refers to. That memory must hold old's type. This
// is arithmetic within one allocation, and rests on no assumption about layouts.
func referenceInto(base reflect.Value, offset uintptr, old reflect.Value) reflect.Value {
	at := unsafe.Add(base.UnsafePointer(), offset)
	if old.Kind() == reflect.Pointer {
		return reflect.NewAt(old.Type().Elem(), at)
	}
	return reflect.SliceAt(old.Type().Elem(), at, old.Cap()).Slice(0, old.Len())
}
