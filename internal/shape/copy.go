package shape

import (
	"maps"
	"reflect"
	"sync"

	"google.golang.org/protobuf/proto"
)

// Copied describes a copy.
type Copied struct {
	// Graph is set if parts of the copy refer to one another, as its source has a
	// cycle or much sharing. Such a copy cannot be the target of another.
	Graph bool
	// Partial is set if some value's own methods failed to copy it. It is zero in the copy.
	Partial bool
}

// copier patches an older copy until it equals the source. It treats the
// source as a tree, and gives up (lost) on a cycle, on great depth, and on
// sharing that would make the tree much larger than the source.
type copier struct {
	walker
	seen            visitSet // the source's references of open types
	firsts, repeats int      // visits to them
	boxes           boxBudget
	partial         bool
	forGame         bool // the game will write to the copy
}

var copiers = sync.Pool{New: func() any { return new(copier) }}

// newCopier starts a walk from the addressable src. release must follow.
func newCopier(n *node, src reflect.Value, forGame bool) *copier {
	c := copiers.Get().(*copier)
	c.firsts, c.repeats, c.boxes, c.partial, c.forGame = 0, 0, boxBudget{}, false, forGame
	if n.open {
		c.seen.clear()
		c.enter(rootVisit(n, src))
	}
	return c
}

func (c *copier) release() Copied {
	copied := Copied{Graph: c.lost, Partial: c.partial}
	c.reset()
	copiers.Put(c)
	return copied
}

// copyValue makes dst a deep copy of src. Both must be addressable.
func copyValue(n *node, dst, src reflect.Value, forGame bool) Copied {
	c := newCopier(n, src, forGame)
	c.copy(n, dst, src)
	copied := c.release()
	if copied.Graph {
		dst.SetZero()
		graph := copyGraph(n, dst, src)
		graph.source.Release()
		copied.Partial = !graph.complete
	}
	return copied
}

// enter steps through a reference of an open type. If it returns true,
// c.above.leave must follow.
func (c *copier) enter(v visit) bool {
	const maxDepth, freeRepeats, repeatsPerFirst = 4 * MaxDepth, 1024, 8
	if c.seen.add(v) {
		c.firsts++
		c.above = append(c.above, v)
	} else {
		c.repeats++
		c.lost = c.lost || c.repeats > freeRepeats+repeatsPerFirst*c.firsts || !c.above.enter(v)
	}
	c.lost = c.lost || len(c.above) > maxDepth
	return !c.lost
}

func (c *copier) copy(n *node, dst, src reflect.Value) {
	switch {
	case n.shallow && n.layout != array:
		dst.Set(src)
	case n.layout == message, n.isGenerated() && c.forGame:
		c.message(n.message, dst, src)
	case n.layout == record:
		n.decodeLazyFields(src)
		for i := c.skipEqualParts(n, dst, src, 0); i < len(n.parts); i = c.skipEqualParts(n, dst, src, i+1) {
			p := &n.parts[i]
			c.copy(p.node, p.of(dst), p.of(src))
		}
	case n.layout == array:
		c.items(n.elem, dst, src)
	case n.layout == dynamic:
		if own := c.any(n, dst.Interface(), src.Interface()); own == nil {
			dst.SetZero()
		} else {
			dst.Set(reflect.ValueOf(own))
		}
	case n.layout == opaque:
		c.opaque(n, dst, src)
	case n.isReference():
		c.reference(n, dst, src)
	}
}

func (c *copier) opaque(n *node, dst, src reflect.Value) {
	if own := n.exposedAs(src); own != nil {
		if n.exposedAs(dst) == nil { // an unmarshaler made it, and it may share what it holds
			dst.SetZero()
		}
		c.copy(own, dst, src)
	} else if n.copier.equal == nil || !n.copier.equal(dst, src) {
		c.partial = !n.copyOpaque(dst, src) || c.partial
	}
}

// items copies between two slices or arrays of one length.
func (c *copier) items(elem *node, dst, src reflect.Value) {
	if elem.flat && elem.shallow {
		reflect.Copy(dst, src)
		return
	}
	if elem == anyNode && src.Type() == listNode.typ {
		to := listOf(dst)
		for i, v := range listOf(src) {
			if !sameScalarBox(to[i], v) {
				to[i] = c.any(anyNode, to[i], v)
			}
		}
		return
	}
	for i, count := 0, src.Len(); i < count && !c.lost; i++ {
		i = c.copyNumbersOfItems(elem, dst, src, i)
		if i < count {
			c.copy(elem, dst.Index(i), src.Index(i))
		}
	}
}

// reference copies a pointer, slice or map.
func (c *copier) reference(n *node, dst, src reflect.Value) {
	if src.IsNil() {
		dst.SetZero()
		return
	}
	tracked := n.open && (n.layout != slice || src.Len() > 0)
	if tracked && !c.enter(n.visit(src)) {
		return
	}
	switch {
	case n.layout == slice:
		c.slice(n, dst, src)
	case n.isObject:
		dst.Set(reflect.ValueOf(c.object(n.object(dst), n.object(src))))
	case n.layout == mapping:
		c.mapping(n, dst, src)
	default:
		c.pointer(n.elem, dst, src.Elem())
	}
	if tracked {
		c.above.leave()
	}
}

func (c *copier) pointer(elem *node, dst, target reflect.Value) {
	isNew := dst.IsNil()
	if isNew {
		dst.Set(reflect.New(elem.typ))
	}
	if isNew && elem.layout == record && !c.forGame && assignRecord(elem, dst.Elem(), target) {
		c.unshare(elem, dst.Elem(), target)
	} else {
		c.copy(elem, dst.Elem(), target)
	}
}

// assignRecord assigns a struct in one step, or reports that it must be taken part by part.
func assignRecord(n *node, dst, src reflect.Value) bool {
	if n.pinned {
		return assignMessage(n, dst, src)
	}
	dst.Set(src)
	return true
}

func (c *copier) slice(n *node, dst, src reflect.Value) {
	before, length := dst.Len(), src.Len()
	if length > dst.Cap() && n.elem.pinned {
		dst.SetZero() // growing it would move its items
	}
	resize(dst, length)
	if before > length/2 || n.elem.pinned {
		c.items(n.elem, dst, src)
		return
	}
	// Most of the items are new, so one copy of them all is quicker than comparing.
	reflect.Copy(dst, src)
	for i := 0; i < length && !n.elem.shallow && !c.lost; i++ {
		c.unshare(n.elem, dst.Index(i), src.Index(i))
	}
}

// unshare turns dst, which was assigned from src, into a deep copy of it.
func (c *copier) unshare(n *node, dst, src reflect.Value) {
	if n.layout != record {
		dst.SetZero()
		c.copy(n, dst, src)
		return
	}
	for i := range n.parts {
		if p := &n.parts[i]; !p.refersToNothing(dst) {
			c.unshare(p.node, p.of(dst), p.of(src))
		}
	}
}

// resize sets a slice's length, and never leaves it nil. Items past the length are always zero.
func resize(v reflect.Value, length int) {
	switch {
	case length > v.Cap():
		v.Grow(length - v.Len())
	case length < v.Len():
		v.Slice(length, v.Len()).Clear()
	case v.IsNil():
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	}
	v.SetLen(length)
}

func (c *copier) mapping(n *node, dst, src reflect.Value) {
	if dst.IsNil() || n.elem.pinned {
		c.freshMap(n, dst, src)
		return
	}
	before := dst.Len()
	common := c.forChangedEntries(n, dst, src, func(key, was, is reflect.Value) bool {
		if !was.IsValid() {
			was = n.elem.alloc()
		}
		c.copy(n.elem, was, is)
		dst.SetMapIndex(key, was)
		return !c.lost
	})
	if common < before {
		for _, key := range c.missingKeys(n, dst, src) {
			dst.SetMapIndex(key, reflect.Value{})
		}
	}
	if dst.Len() != src.Len() { // a NaN key can be neither found nor deleted
		c.freshMap(n, dst, src)
	}
}

func (c *copier) freshMap(n *node, dst, src reflect.Value) {
	if n.clonesQuickly() {
		n.view.clone(dst, src)
		return
	}
	dst.Set(reflect.MakeMapWithSize(n.typ, src.Len()))
	keys, values := c.scratch.take(n.key, 1), c.scratch.take(n.elem, 2)
	key, is, own := keys.at(0), values.at(0), values.at(1)
	for it := src.MapRange(); it.Next() && !c.lost; {
		key.SetIterKey(it)
		is.SetIterValue(it)
		if n.elem.pinned {
			own = n.elem.alloc() // it may point to itself, so its memory cannot be used again
		}
		own.SetZero()
		c.copy(n.elem, own, is)
		dst.SetMapIndex(key, own)
	}
	c.scratch.giveBack(n.elem, values)
	c.scratch.giveBack(n.key, keys)
}

// object is mapping for the commonest open type.
func (c *copier) object(dst, src map[string]any) map[string]any {
	if dst == nil {
		dst = maps.Clone(src)
		for key, v := range src {
			if !isScalar(v) {
				dst[key] = c.any(anyNode, nil, v)
			}
		}
		return dst
	}
	for key, v := range src {
		old, found := dst[key]
		if sameScalarBox(old, v) {
			continue
		}
		if own := c.any(anyNode, old, v); !found || !sameBox(own, old) {
			dst[key] = own
		}
	}
	if len(dst) > len(src) {
		maps.DeleteFunc(dst, func(key string, _ any) bool {
			_, found := src[key]
			return !found
		})
	}
	return dst
}

// any returns a copy of src, made from dst where it can be. Both lie in interfaces of n's type.
func (c *copier) any(n *node, dst, src any) any {
	if src == nil || c.lost {
		return nil
	}
	held := n.nodeOfHeld(src)
	if held.shallow { // nothing can change inside the interface, so it is shared
		return src
	}
	from := reflect.ValueOf(src)
	if held == objectNode && !from.IsNil() {
		if !c.enter(held.visit(from)) {
			return nil
		}
		old, _ := dst.(map[string]any)
		own := c.object(old, src.(map[string]any))
		c.above.leave()
		return own
	}
	if held == listNode && from.Len() > 0 {
		if old, _ := dst.([]any); len(old) != from.Len() {
			own := make([]any, from.Len())
			copy(own, old)
			dst = own
		}
		if c.enter(held.visit(from)) {
			c.items(anyNode, reflect.ValueOf(dst), from)
			c.above.leave()
		}
		return dst
	}
	if !held.isReference() {
		if !c.boxes.enter() {
			c.lost = true
			return nil
		}
		defer c.boxes.leave()
	}
	own := held.alloc()
	if reflect.TypeOf(dst) == held.typ && !held.pinned {
		own.Set(reflect.ValueOf(dst))
	}
	c.copy(held, own, held.unbox(src))
	return own.Interface()
}

func (c *copier) message(plan *messagePlan, dst, src reflect.Value) {
	to, from := messageAt(dst), messageAt(src)
	if !plan.isTree(from) {
		c.lost = true
		return
	}
	if c.forGame {
		overwriteMessage(plan, to, from, cloneForGame)
	} else if !proto.Equal(to.Interface(), from.Interface()) {
		proto.Reset(to.Interface())
		proto.Merge(to.Interface(), from.Interface())
	}
}
