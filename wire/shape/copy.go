package shape

import (
	"maps"
	"reflect"
	"sync"
)

// copier patches an older copy until it equals the source. It treats the
// source as a tree, and gives up (lost) on a cycle, on great depth, and on
// sharing that would make the tree much larger than the source.
type copier struct {
	walker
	seen           addressSet // references of open types, in both values
	firsts, others int        // first and repeated visits in the source
}

var copiers = sync.Pool{New: func() any { return new(copier) }}

func copyValue(n *node, dst, src ref) {
	if dst == src {
		return
	}
	c := copiers.Get().(*copier)
	c.firsts, c.others = 0, 0
	if n.open {
		c.seen.clear()
		c.seen.add(dst)
		c.seen.add(src)
		c.above = append(c.above, rootVisit(n, src))
	}
	c.copy(n, dst, src)
	if c.lost {
		c.reset()
		copyGraph(c, n, dst, src)
	}
	c.reset()
	copiers.Put(c)
}

// enter steps through a reference of an open type. If it returns true,
// c.above.leave must follow.
func (c *copier) enter(v visit, target ref) bool {
	const maxDepth, freeRepeats, repeatsPerFirst = 4 * MaxDepth, 1024, 8
	if c.seen.add(target) {
		c.firsts++
		c.above = append(c.above, v)
	} else if c.others++; c.others > freeRepeats+repeatsPerFirst*c.firsts || !c.above.enter(v) {
		c.lost = true
	}
	c.lost = c.lost || len(c.above) > maxDepth
	return !c.lost
}

// reusable reports whether what dst refers to may be patched. A graph's copy
// can refer to it from several places, and only the first may have it.
func (c *copier) reusable(n *node, target ref) bool {
	return !target.isNil() && (!n.open || c.seen.add(target))
}

func (c *copier) copy(n *node, dst, src ref) {
	switch n.layout {
	case bits:
		copy(dst.bytes(n.size), src.bytes(n.size))
	case text:
		*as[string](dst) = *as[string](src)
	case handle:
		if !sameBytes(dst, src, n.size) {
			n.value(dst).Set(n.value(src))
		}
	case record:
		c.record(n, dst, src)
	case array:
		c.row(n.elem, dst, src, n.length)
	case dynamic:
		*as[any](dst) = c.any(*as[any](dst), *as[any](src))
	case iface:
		c.iface(n, dst, src)
	default:
		c.reference(n, dst, src)
	}
}

func (c *copier) record(n *node, dst, src ref) {
	for i := range n.runs {
		r := &n.runs[i]
		if r.sameMemory(dst, src) {
			continue
		}
		for j := range r.parts {
			p := &r.parts[j]
			c.copy(p.node, dst.at(p.offset), src.at(p.offset))
		}
	}
}

// row copies count adjacent items.
func (c *copier) row(elem *node, dst, src ref, count int) {
	if elem.flat {
		copy(dst.bytes(count*elem.size), src.bytes(count*elem.size))
		return
	}
	if !elem.shallow {
		for i := 0; i < count && !c.lost; i++ {
			c.copy(elem, dst.at(i*elem.size), src.at(i*elem.size))
		}
		return
	}
	if sameSmallRows(elem, dst, src, count) {
		return
	}
	for i, block := 0, elem.perBlock(); i < count; i += block {
		to, from, size := dst.at(i*elem.size), src.at(i*elem.size), min(block, count-i)*elem.size
		if sameBytes(to, from, size) {
			continue
		}
		for at := 0; at < size; at += elem.size {
			c.copy(elem, to.at(at), from.at(at))
		}
	}
}

// reference copies a pointer, slice or map.
func (c *copier) reference(n *node, dst, src ref) {
	if src.target().isNil() {
		if !dst.target().isNil() {
			n.value(dst).SetZero()
		}
		return
	}
	tracked := n.open && (n.layout != slice || as[list](src).len > 0)
	if tracked && !c.enter(n.visit(src), src.target()) {
		return
	}
	switch {
	case n.layout == slice:
		c.slice(n, dst, src)
	case n.layout == mapping && n.elem == anyNode && n.key.layout == text:
		*as[map[string]any](dst) = c.object(*as[map[string]any](dst), *as[map[string]any](src))
	case n.layout == mapping:
		c.mapping(n, dst, src, c.reusable(n, dst.target()))
	default:
		if !c.reusable(n, dst.target()) {
			*as[ref](dst) = n.elem.alloc()
		}
		c.copy(n.elem, dst.target(), src.target())
	}
	if tracked {
		c.above.leave()
	}
}

func (c *copier) slice(n *node, dst, src ref) {
	to, from := as[list](dst), as[list](src)
	if to.first.isNil() || to.cap > 0 && !c.reusable(n, to.first) {
		*to = emptyList
	}
	if to.len != from.len {
		resize(n, dst, from.len)
	}
	c.row(n.elem, to.first, from.first, from.len)
}

var emptyList = *as[list](refTo(&[]byte{}))

// resize sets a slice's length. Items past the length are always zero.
func resize(n *node, r ref, length int) {
	l := as[list](r)
	if length > l.cap {
		n.value(r).Grow(length - l.len)
	} else if length < l.len {
		n.value(r).Slice(length, l.len).Clear()
	}
	l.len = length
}

func (c *copier) mapping(n *node, dst, src ref, reuse bool) {
	if !reuse {
		if n.view.clone(n, dst, src) {
			return
		}
		n.value(dst).Set(reflect.MakeMapWithSize(n.typ, n.mapLen(src)))
	}
	// Equal values of an open type are visited too, since they may be shared.
	want := changedEntry
	if n.open {
		want = everyEntry
	}
	start, before := c.mark(), n.mapLen(dst)
	entries, common := c.entries(n, dst, src, want)
	if len(entries) > 0 {
		to, scratch := n.value(dst), n.elem.alloc()
		value := n.elem.value(scratch)
		for _, e := range entries {
			if e.old.isNil() {
				value.SetZero()
			} else {
				value.Set(n.elem.value(e.old))
			}
			c.copy(n.elem, scratch, e.val)
			to.SetMapIndex(n.key.value(e.key), value)
		}
	}
	if common < before {
		gone, _ := c.entries(n, src, dst, addedEntry)
		for _, e := range gone {
			n.value(dst).SetMapIndex(n.key.value(e.key), reflect.Value{})
		}
	}
	c.rewind(start)
	if reuse && n.mapLen(dst) != n.mapLen(src) { // a NaN key can be neither found nor deleted
		c.mapping(n, dst, src, false)
	}
}

// object is mapping for the commonest open type.
func (c *copier) object(dst, src map[string]any) map[string]any {
	if !c.reusable(objectNode, boxOf(dst).data) {
		dst = maps.Clone(src)
		for key, v := range src {
			if own := c.any(nil, v); boxOf(own) != boxOf(v) {
				dst[key] = own
			}
		}
		return dst
	}
	for key, v := range src {
		old, found := dst[key]
		if sameScalar(old, v) {
			continue
		}
		if own := c.any(old, v); !found || boxOf(own) != boxOf(old) {
			dst[key] = own
		}
	}
	if len(dst) > len(src) {
		maps.DeleteFunc(dst, func(key string, _ any) bool { _, found := src[key]; return !found })
	}
	return dst
}

// any returns a copy of src, made from dst where it can be.
func (c *copier) any(dst, src any) any {
	if src == nil || c.lost {
		return nil
	}
	return c.boxed(dynamicNode(src), dst, src)
}

func (c *copier) iface(n *node, dst, src ref) {
	to, own := n.value(dst), any(nil)
	if !src.target().isNil() {
		own = c.boxed(n.held(src), to.Interface(), n.value(src).Interface())
	}
	if own == nil {
		to.SetZero()
	} else {
		to.Set(reflect.ValueOf(own))
	}
}

// boxed is any for a src that holds a value of n's type.
func (c *copier) boxed(n *node, dst, src any) any {
	to, from := boxOf(dst), boxOf(src)
	if to.typ != from.typ {
		to = box{typ: from.typ}
	}
	switch {
	case n.shallow: // nothing can change inside the box, so it is shared
		return src
	case n == objectNode && !from.data.isNil():
		if !c.enter(visit{from.data.address(), -int(mapping), anyNode}, from.data) {
			return nil
		}
		old, _ := dst.(map[string]any)
		own := c.object(old, src.(map[string]any))
		c.above.leave()
		return own
	case n.unboxed:
		words := &[2]ref{to.data, from.data}
		c.copy(n, refTo(&words[0]), refTo(&words[1]))
		to.data = words[0]
	case n.sharesBox():
		if !c.enter(rootVisit(n, from.data), from.data) {
			return nil
		}
		if !c.reusable(n, to.data) {
			to.data = n.alloc()
		}
		c.copy(n, to.data, from.data)
		c.above.leave()
	default:
		if to.data.isNil() {
			to.data = n.alloc()
		}
		c.copy(n, to.data, from.data)
	}
	return *as[any](refTo(&to))
}

// sharesBox reports whether an any that holds this type counts as a reference:
// such boxes alone can form a graph that is exponentially larger as a tree.
func (n *node) sharesBox() bool { return n.open && n.layout != slice }
