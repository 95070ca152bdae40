package shape

import (
	"reflect"

	"github.com/keepblox-go/keepblox/wire/align"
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
	saved.writeTo(&m.moved)
}

type merger struct {
	walker
	overwriter overwriter
	unshare    bool
	moved      relocation // the items of lists that grew or shrank
}

func (m *merger) merge(n *node, live, base, target reflect.Value) {
	switch {
	case m.same(n, base, target):
	case n.form == asMessage:
		m.mergeMessage(n.message, messageAt(live), messageAt(base), messageAt(target))
	case n.form != asLayout, n.nilable() && (live.IsNil() || base.IsNil() || target.IsNil()):
		m.overwriter.overwrite(n, live, target)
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

// own gives a pointer or a map memory of its own, if the merge is to unshare.
func (m *merger) own(n *node, live reflect.Value) {
	switch {
	case !m.unshare:
	case n.layout == pointer:
		own := n.elem.alloc()
		m.overwriter.overwrite(n.elem, own, live.Elem())
		live.Set(own.Addr())
	default:
		own := reflect.MakeMapWithSize(n.typ, live.Len())
		for key, value := range live.Seq2() {
			own.SetMapIndex(key, value)
		}
		live.Set(own)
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
	m.merge(held, own, base.Elem(), target.Elem())
	live.Set(own)
}

func (m *merger) mergeMap(n *node, live, base, target reflect.Value) {
	m.own(n, live)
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
			m.overwriter.overwrite(n.elem, items.Index(j), target.Index(j))
			continue
		}
		if m.unshare {
			m.overwriter.overwrite(n.elem, items.Index(j), live.Index(i))
			m.merge(n.elem, items.Index(j), base.Index(i), target.Index(j))
			continue
		}
		m.merge(n.elem, live.Index(i), base.Index(i), target.Index(j))
		if isNew {
			m.overwriter.overwrite(n.elem, items.Index(j), live.Index(i))
			m.moved.add(live.Index(i).Addr(), items.Index(j).Addr())
		}
	}
	live.Set(items)
}

// related reports whether two items that differ are structs with some field in
// common that is not zero, so that one is likely an edit of the other.
func (m *merger) related(n *node, a, b reflect.Value) bool {
	if n.layout == pointer && !a.IsNil() && !b.IsNil() {
		n, a, b = n.elem, a.Elem(), b.Elem()
	}
	if n.form == asMessage {
		return relatedMessages(n.message, messageAt(a), messageAt(b))
	}
	for _, f := range n.fields {
		if x, y := f.in(a), f.in(b); x.IsValid() && y.IsValid() && !x.IsZero() && m.same(f.node, x, y) {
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
