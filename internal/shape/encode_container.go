package shape

import (
	"fmt"
	"reflect"
	"slices"
)

func (e *encoder) container(n *node, v reflect.Value, at place) {
	switch {
	case n.layout == dynamic:
		e.any(v.Interface())
	case at.noNulls && n.isNilTable(v):
		e.contents(n, v, at)
	case !n.isReference():
		e.contents(n, v, at)
	case v.IsNil():
		e.null()
	case !n.open:
		e.contents(n, v, at)
	default:
		e.reference(n.visit(v), at, func() { e.contents(n, v, at) })
	}
}

func (e *encoder) any(v any) {
	at := place{untyped: true}
	switch held := v.(type) {
	case nil:
		e.null()
	case string:
		e.string(held)
	case float64:
		e.float(held, 64, at)
	default:
		n := anyNode.nodeOfHeld(v)
		e.value(n, n.unbox(v), at)
	}
}

// reference writes what a reference refers to, which may be shared or close a cycle.
func (e *encoder) reference(v visit, at place, contents func()) {
	if !e.enter(v) {
		e.bad("the value contains itself")
		return
	}
	defer e.inside.leave()

	// A value that is shared many times over would take very long to encode each time. Copying its earlier
	// output reaches the size limit quickly instead.
	const watchFrom, worthKeeping = 1 << 20, 16 << 10
	if w, ok := e.written[v]; ok && w.place == at && w.depth >= len(e.path) {
		if e.fits(w.end - w.start) {
			for part := range slices.Chunk(e.out[w.start:w.end], worthKeeping) {
				e.out = append(e.out, part...)
				e.spend(len(part) / 2)
			}
		}
		return
	}
	start, faults := len(e.out), e.faults
	contents()
	if len(e.out) > watchFrom && len(e.out)-start > worthKeeping && e.faults == faults {
		if e.written == nil {
			e.written = map[visit]written{}
		}
		e.written[v] = written{start, len(e.out), len(e.path), at}
	}
}

// enter steps through a reference, unless it closes a cycle. If it returns
// true, e.inside.leave must follow.
func (e *encoder) enter(v visit) bool {
	e.spend(len(e.inside))
	switch {
	case e.acyclic:
		e.inside = append(e.inside, v)
		return true
	case len(e.inside) > 4*e.maxDepth: // pointers add no nesting
		e.refuseDepth()
		return false
	}
	return e.inside.enter(v)
}

func (e *encoder) refuseDepth() {
	e.refuse(fmt.Sprintf("the data is nested deeper than the limit of %d levels", e.maxDepth))
}

// open starts a list or an object, unless that would nest too deeply.
func (e *encoder) open(bracket byte) bool {
	if len(e.path) >= e.maxDepth {
		e.refuseDepth()
		return false
	}
	e.out = append(e.out, bracket)
	return true
}

// close ends a list or an object, in which a comma follows every value.
func (e *encoder) close(bracket byte) {
	if last := len(e.out) - 1; e.out[last] == ',' {
		e.out[last] = bracket
	} else {
		e.out = append(e.out, bracket)
	}
}

// contents writes what a non-nil pointer, a list, a map or a struct holds.
func (e *encoder) contents(n *node, v reflect.Value, at place) {
	switch n.layout {
	case pointer:
		e.present(n.elem, v.Elem(), at)
	case record:
		if e.open('{') {
			e.record(n, v, at)
			e.close('}')
		}
	case mapping:
		if e.open('{') {
			e.mapEntries(n, v, at, nil)
			e.close('}')
		}
	default:
		e.items(n, v, 0, v.Len(), at)
	}
}

// present writes a nil map or slice as an empty one, for places where null
// would mean something else.
func (e *encoder) present(n *node, v reflect.Value, at place) {
	if n.isNilTable(v) {
		e.contents(n, v, at)
	} else {
		e.value(n, v, at)
	}
}

func (n *node) isNilTable(v reflect.Value) bool {
	return n.form == asLayout && (n.layout == mapping || n.layout == slice) && v.IsNil()
}

// items writes a list of the items from and up to the given indices.
func (e *encoder) items(n *node, v reflect.Value, from, to int, at place) {
	if !e.open('[') {
		return
	}
	for i := from; i < to && e.fits(0); i++ {
		start := len(e.out)
		e.path.pushIndex(i)
		e.value(n.elem, v.Index(i), at.item())
		if hole := e.holeAt(start); hole != nil {
			hole.Fixed = n.layout == array
		}
		e.endItem()
	}
	e.close(']')
}

func (e *encoder) endItem() {
	e.out = append(e.out, ',')
	e.path.pop()
}
