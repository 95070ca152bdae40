package shape

import (
	"maps"
	"reflect"
)

// overwriter changes a value in place until it equals another. A rollback, a
// committed trade and a patch all reach live data through it. It writes only
// where the two differ, because other goroutines may be reading the rest, such
// as a catalogue of items that an unstored field points to.
type overwriter struct {
	mode       overwriteMode
	moves      *relocation // translates the references that are written; nil keeps them
	saved      *Checkpoint // that the source lies in, or nil
	afterPanic bool
	partial    bool // some value's own methods failed to copy it
}

type overwriteMode uint8

const (
	updating  overwriteMode = iota // live data takes a value from elsewhere
	restoring                      // live data takes what was saved from that very place
	forking                        // new memory, which nobody sees yet, takes a value
)

// move puts in dst a value that nothing else will use.
func move(n *node, dst, src reflect.Value) {
	if n.movable {
		dst.Set(src)
	} else {
		new(overwriter).overwrite(n, dst, src)
	}
}

// writeTo writes each block's saved contents to where moves says that the block
// is. It reports whether every value could be copied.
func (c *Checkpoint) writeTo(moves *relocation, mode overwriteMode) (complete bool) {
	return c.writeWith(&overwriter{mode: mode, moves: moves, saved: c})
}

func (c *Checkpoint) writeWith(o *overwriter) (complete bool) {
	for _, b := range c.blocks {
		switch n, to := b.node, o.moves.translate(b.node, b.live); n.layout {
		case pointer:
			o.overwrite(n.elem, to.Elem(), b.saved.at(0))
		case slice:
			o.overwriteItems(n.elem, to, b.saved)
		default:
			o.overwriteMap(n, to, b.keys, b.saved)
		}
	}
	return !o.partial && !c.partial
}

// copiesBits reports whether a value of this type is written just as it was saved.
func (o *overwriter) copiesBits(n *node) bool {
	return n.shallow || o.moves == nil && !n.pinned && (o.saved == nil || len(o.saved.notes) == 0 || !n.open)
}

func (o *overwriter) overwriteItems(elem *node, dst reflect.Value, saved span) {
	if o.mode == forking && elem.shallow {
		reflect.Copy(dst, saved.slice())
		return
	}
	block := max(1, blockBytes/max(1, elem.size))
	for from := 0; from < saved.len; from += block {
		to := min(from+block, saved.len)
		if o.copiesBits(elem) && sameRows(elem, dst, saved, from, to) {
			continue
		}
		for i := from; i < to; i++ {
			o.overwrite(elem, dst.Index(i), saved.at(i))
		}
	}
}

// overwrite makes what lies directly in dst equal to src, and reports whether it
// had to write. It does not follow references.
func (o *overwriter) overwrite(n *node, dst, src reflect.Value) (changed bool) {
	switch {
	case o.copiesBits(n) && sameBits(n, dst, src):
	case n.shallow && o.mode == forking:
		dst.Set(src)
		return true
	case n.shallow:
		return assign(dst, src)
	case n.layout == record:
		return o.overwriteRecord(n, dst, src)
	case n.layout == array:
		for i := range n.length {
			changed = o.overwrite(n.elem, dst.Index(i), src.Index(i)) || changed
		}
	case n.layout == dynamic:
		return o.overwriteInterface(n, dst, src)
	case n.layout == opaque:
		return o.overwriteOpaque(n, dst, src)
	case n.layout == message:
		return overwriteMessage(n.message, messageAt(dst), messageAt(src), o.moves.translateMessage)
	case n.isReference():
		return assign(dst, o.moves.translate(n, src))
	}
	return changed
}

func (o *overwriter) overwriteRecord(n *node, dst, src reflect.Value) (changed bool) {
	n.decodeLazyFields(src)
	if o.mode == forking { // nobody else sees dst, so it can hold src's references for a moment
		changed = assignRecord(n, dst, src)
	}
	for i := range n.runs {
		r := &n.runs[i]
		if r.sameBits(dst, src) {
			continue
		}
		for j := range r.parts {
			p := &r.parts[j]
			if p.shallow || !p.refersToNothing(dst) || !p.refersToNothing(src) {
				changed = o.overwrite(p.node, p.of(dst), p.of(src)) || changed
			}
		}
	}
	return changed
}

func assign(dst, src reflect.Value) (changed bool) {
	if identical(dst, src) {
		return false
	}
	dst.Set(src)
	return true
}

func (o *overwriter) overwriteInterface(n *node, dst, src reflect.Value) (changed bool) {
	was, is := dst.Interface(), src.Interface()
	if is == nil || n.nodeOfHeld(is).shallow {
		return assign(dst, src)
	}
	held := n.nodeOfHeld(is)
	if held.isReference() {
		wanted := o.moves.translate(held, reflect.ValueOf(is))
		if reflect.TypeOf(was) == held.typ && identical(reflect.ValueOf(was), wanted) {
			return false
		}
		dst.Set(wanted)
		return true
	}
	from := o.saved.noteOn(n, src).boxed
	if o.saved == nil || !from.IsValid() { // there is no saved state of what it holds
		if o.mode == forking {
			dst.SetZero()
		} else {
			dst.Set(src)
		}
		return true
	}
	own, reuse := held.alloc(), reflect.TypeOf(was) == held.typ && o.mode != forking
	if reuse {
		own.Set(reflect.ValueOf(was))
	}
	if !o.overwrite(held, own, from) && reuse {
		return false
	}
	dst.Set(own)
	return true
}

func (o *overwriter) overwriteOpaque(n *node, dst, src reflect.Value) (changed bool) {
	saved := o.saved.noteOn(n, src)
	switch {
	case saved.inside != nil:
		return o.overwrite(saved.inside, dst, src)
	case o.mode != forking && o.isUntouched(n, dst, src, saved):
		return false
	case n.copyOpaque(dst, src):
	case o.mode == forking:
		o.partial = true
	default:
		dst.Set(src) // nothing else uses src, and it cannot be copied
	}
	return true
}

// isUntouched reports whether the live opaque value can stay as it is. Being stored
// alike is not enough: a zero value and an empty one often are, and so are two
// that share their memory.
func (o *overwriter) isUntouched(n *node, live, src reflect.Value, saved note) bool {
	switch {
	case n.copier.equal != nil:
		return n.copier.equal(live, src)
	case o.mode == restoring:
		// The marshaler might wait for ever for a lock that the callback still holds.
		isStuck := o.afterPanic && holdsLock(live)
		return !isStuck && shallowHash(live) == saved.hash && n.sameOpaque(live, src)
	case shallowHash(live) == shallowHash(n.alloc()):
		return false
	}
	// A fork has zero for an unstored value that could not be copied, which is no change.
	return n.sameOpaque(live, src) || n.scope == unstored && src.IsZero() && !n.copyOpaque(n.alloc(), live)
}

func (o *overwriter) overwriteMap(n *node, dst reflect.Value, keys, values span) {
	if n.isObject {
		o.overwriteObject(n.object(dst), keys.strings(), values)
		return
	}
	if o.mode == forking && n.clonesQuickly() {
		return // it was made as a clone
	}
	next := func(from int) int {
		if n.hasView() && o.copiesBits(n.elem) {
			return n.view.skipMatches(dst, keys, values, from)
		}
		return from
	}
	first := next(0)
	if first == keys.len && dst.Len() == keys.len {
		return
	}
	key := func(i int) reflect.Value {
		if n.key.layout == pointer {
			return o.moves.translate(n.key, keys.at(i))
		}
		return keys.at(i)
	}
	write := func(from int) {
		own := n.elem.alloc()
		for i := from; i < keys.len; i = next(i + 1) {
			if n.elem.pinned {
				own = n.elem.alloc() // it may point to itself, so its memory cannot be used again
			}
			old := dst.MapIndex(key(i))
			if old.IsValid() {
				own.Set(old)
			} else {
				own.SetZero()
			}
			if o.overwrite(n.elem, own, values.at(i)) || !old.IsValid() {
				dst.SetMapIndex(key(i), own)
			}
		}
	}
	write(first)
	if dst.Len() == keys.len {
		return
	}
	wanted := reflect.MakeMapWithSize(reflect.MapOf(n.key.typ, boolNode.typ), keys.len)
	for i := range keys.len {
		wanted.SetMapIndex(key(i), reflect.ValueOf(true))
	}
	for _, k := range dst.MapKeys() {
		if !wanted.MapIndex(k).IsValid() {
			dst.SetMapIndex(k, reflect.Value{})
		}
	}
	if dst.Len() != keys.len { // a NaN key can be neither found nor deleted
		dst.Clear()
		write(0)
	}
}

// overwriteObject is overwriteMap for the commonest open type.
func (o *overwriter) overwriteObject(dst map[string]any, names []string, values span) {
	var own reflect.Value
	for i, is := range values.anys() {
		was, found := dst[names[i]]
		switch {
		case found && sameScalarBox(was, is):
		case !found && isScalar(is):
			dst[names[i]] = is
		default:
			if !own.IsValid() {
				own = anyNode.alloc()
			}
			*own.Addr().Interface().(*any) = was
			if o.overwrite(anyNode, own, values.at(i)) || !found {
				dst[names[i]] = own.Interface()
			}
		}
	}
	if len(dst) == len(names) {
		return
	}
	wanted := make(map[string]bool, len(names))
	for _, name := range names {
		wanted[name] = true
	}
	maps.DeleteFunc(dst, func(name string, _ any) bool { return !wanted[name] })
}
