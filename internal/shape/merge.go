package shape

import (
	"reflect"

	"github.com/keepblox-go/keepblox/internal/align"
)

// Merge makes in *live the edits that lead from *base to *target, in place. base
// is live as it loads from its stored form. What the edits do not touch keeps its
// content and identity, unstored fields included. target gives up its memory to live.
//
// An edit to memory that live refers to from two places shows in both. With
// unshare, the memory on the way to each edit is replaced instead of written to.
func (p *Plan[T]) Merge(live, base, target *T, unshare bool) {
	m := merger{walker: walker{maxDepth: maxReadDepth, acyclic: true}, unshare: unshare}
	m.merge(p.root, valueAt(live), valueAt(base), valueAt(target))
	if len(m.moved.regions) == 0 {
		return
	}
	// Pointers to the items of a list follow those items to their new places.
	m.moved.sort()
	saved := newCheckpoint(p.root, valueAt(live), true)
	defer saved.Release()
	saved.writeTo(&m.moved, updating)
}

type merger struct {
	walker
	unshare bool
	moved   relocation // the items of lists that grew or shrank
}

func (m *merger) merge(n *node, live, base, target reflect.Value) {
	switch {
	case m.same(n, base, target):
	case n.form == asMessage:
		m.mergeMessage(n.message, messageAt(live), messageAt(base), messageAt(target))
	case n.nilable() && (live.IsNil() || base.IsNil() || target.IsNil()):
		live.Set(target)
	case n.layout == opaque:
		m.mergeOpaque(n, live, base, target)
	case n.layout == message:
		overwriteMessage(n.message, messageAt(live), messageAt(target), cloneForGame)
	case n.layout == immutable, n.layout == handle, n.form == asBuffer, n.marshals() && m.unshare:
		live.Set(target)
	case n.layout == lock:
	case n.layout == record:
		m.mergeRecord(n, live, base, target)
	case n.layout == array:
		for i := range n.length {
			m.merge(n.elem, live.Index(i), base.Index(i), target.Index(i))
		}
	case n.layout == dynamic:
		m.mergeInterface(n, live, base, target)
	case n.layout == slice:
		m.mergeSlice(n, live, base, target)
	case n.layout == mapping:
		m.mergeMap(n, live, base, target)
	default:
		m.own(n, live)
		m.merge(n.elem, live.Elem(), base.Elem(), target.Elem())
	}
}

func (m *merger) mergeOpaque(n *node, live, base, target reflect.Value) {
	inside := n.exposedAs(live)
	if inside != nil && !m.unshare && n.exposedAs(base) != nil && n.exposedAs(target) != nil {
		m.merge(inside, live, base, target)
		return
	}
	shareUnstored(target, live)
	move(n, live, target)
}

// own gives a pointer or a map memory of its own, if the merge is to unshare.
func (m *merger) own(n *node, live reflect.Value) {
	switch {
	case !m.unshare:
	case n.layout == pointer:
		own := n.elem.alloc()
		move(n.elem, own, live.Elem())
		live.Set(own.Addr())
	default:
		unshareMap(live)
	}
}

// mergeRecord goes through the struct's Go fields, so that an embedded pointer is a pointer like any other.
func (m *merger) mergeRecord(n *node, live, base, target reflect.Value) {
	for i := range n.parts {
		if p := &n.parts[i]; !p.skipped {
			m.merge(p.node, p.of(live), p.of(base), p.of(target))
		}
	}
}

// mergeInterface replaces a value whose Go type was lost when it was stored.
func (m *merger) mergeInterface(n *node, live, base, target reflect.Value) {
	held := n.nodeOfHeld(target.Interface())
	if live.Elem().Type() != held.typ || base.Elem().Type() != held.typ {
		live.Set(target)
		return
	}
	own := held.alloc()
	own.Set(live.Elem())
	m.merge(held, own, held.unbox(base.Interface()), held.unbox(target.Interface()))
	live.Set(own)
}

func (m *merger) mergeMap(n *node, live, base, target reflect.Value) {
	m.own(n, live)
	if n.keys == asText {
		base, target = withKeysOf(n, live, base), withKeysOf(n, live, target)
	}
	m.forChangedEntries(n, base, target, func(key, was, is reflect.Value) bool {
		old := live.MapIndex(key)
		if !was.IsValid() || !old.IsValid() {
			live.SetMapIndex(key, is)
			return true
		}
		own := n.elem.alloc()
		own.Set(old)
		m.merge(n.elem, own, was, is)
		live.SetMapIndex(key, own)
		return true
	})
	for _, key := range m.missingKeys(n, base, target) {
		live.SetMapIndex(key, reflect.Value{})
	}
}

// withKeysOf returns a loaded map with the live map's keys wherever they have the
// same text. A key such as a time need not be == to what it loads as.
func withKeysOf(n *node, live, loaded reflect.Value) reflect.Value {
	textOf := func(key reflect.Value) string {
		text, _ := marshal(asText, n.key.unbox(key.Interface())) // one that fails was not stored
		return string(text)
	}
	liveKeys := map[string]reflect.Value{}
	for key := range live.Seq() {
		liveKeys[textOf(key)] = key
	}
	rekeyed := reflect.MakeMapWithSize(n.typ, loaded.Len())
	for key, value := range loaded.Seq2() {
		if own, found := liveKeys[textOf(key)]; found {
			key = own
		}
		rekeyed.SetMapIndex(key, value)
	}
	return rekeyed
}

func (m *merger) mergeSlice(n *node, live, base, target reflect.Value) {
	if live.Len() != base.Len() { // a bad item was left out of what is stored
		live.Set(target)
		return
	}
	origins := originsOf(m.lists(n.elem, base, target), func(i, j int) bool {
		return m.related(n.elem, base.Index(i), target.Index(j))
	})
	items := live
	if m.unshare || !origins.unmoved(base.Len()) {
		items = reflect.MakeSlice(n.typ, target.Len(), target.Len())
	}
	isNew := items.Pointer() != live.Pointer()
	for j, i := range origins {
		if i == added {
			move(n.elem, items.Index(j), target.Index(j))
			continue
		}
		if m.unshare {
			move(n.elem, items.Index(j), live.Index(i))
			m.merge(n.elem, items.Index(j), base.Index(i), target.Index(j))
			continue
		}
		m.merge(n.elem, live.Index(i), base.Index(i), target.Index(j))
		if isNew {
			move(n.elem, items.Index(j), live.Index(i))
			m.moved.add(live.Index(i).Addr(), items.Index(j).Addr())
		}
	}
	live.Set(items)
}

// related reports whether two items that differ are structs with some field in
// common that is not zero, so that one is likely an edit of the other.
func (m *merger) related(n *node, a, b reflect.Value) bool {
	if n.layout == dynamic && !a.IsNil() && !b.IsNil() && a.Elem().Type() == b.Elem().Type() {
		n = n.nodeOfHeld(a.Interface())
		a, b = n.unbox(a.Interface()), n.unbox(b.Interface())
	}
	if n.isObject {
		older := n.object(a)
		for name, is := range n.object(b) {
			if is != nil && m.sameAny(older[name], is) {
				return true
			}
		}
	}
	if n.layout == pointer && !a.IsNil() && !b.IsNil() {
		n, a, b = n.elem, a.Elem(), b.Elem()
	}
	if n.form == asMessage {
		return relatedMessages(n.message, messageAt(a), messageAt(b))
	}
	if n.layout == opaque && n.exposedAs(a) != nil && n.exposedAs(b) != nil {
		n = n.inside(exposed)
	}
	for i := range n.parts {
		p := &n.parts[i]
		if x, y := p.of(a), p.of(b); !p.skipped && !x.IsZero() && (m.same(p.node, x, y) || m.related(p.node, x, y)) {
			return true
		}
	}
	return false
}

// origins holds, for each item of a newer list, its index in the older one or added.
type origins []int

const added = -1

// originsOf aligns two lists. Where as many items came as went, they were
// changed in place. Elsewhere, related says which changed item is which.
func originsOf(lists align.Lists, related func(i, j int) bool) origins {
	const maxSearch = 64 // items
	found := make(origins, 0, lists.Newer)
	next := 0 // in the older list
	for _, h := range lists.Hunks(nil) {
		for ; len(found) < h.To; next++ {
			found = append(found, next)
		}
		end := h.From + h.Removed
		for j := h.To; j < h.To+h.Added; j++ {
			origin := added
			for i := next; i < min(end, next+maxSearch) && origin == added; i++ {
				if h.Removed == h.Added || related(i, j) {
					origin, next = i, i+1
				}
			}
			found = append(found, origin)
		}
		next = end
	}
	for ; len(found) < lists.Newer; next++ {
		found = append(found, next)
	}
	return found
}

func (o origins) unmoved(olderLength int) bool {
	for j, i := range o {
		if i != j {
			return false
		}
	}
	return len(o) == olderLength
}
