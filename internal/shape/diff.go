package shape

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/keepblox-go/keepblox/internal/align"
	"github.com/keepblox-go/keepblox/internal/delta"
)

// differ writes the edits between two values. It handles data that needs no
// repair where it changed; on anything else it gives up, and the caller
// compares the two encodings instead.
type differ struct{ *encoder }

func (d differ) gaveUp() bool { return d.lost || d.err != nil || d.faults > 0 }

// edits returns nil if there are none.
func (d differ) edits(n *node, a, b reflect.Value, at place) (edits []byte, ok bool) {
	ok = d.write(n, a, b, at)
	if !ok || len(d.out) == 1 {
		return nil, ok
	}
	d.close(']')
	return d.result(), true
}

// write opens the list and writes its edits, each with a comma. It reports false if it gives up.
func (d differ) write(n *node, a, b reflect.Value, at place) bool {
	d.above, d.inside = append(d.above, rootVisit(n, a)), append(d.inside, rootVisit(n, b))
	d.out = append(d.out, '[')
	d.diff(n, a, b, at)
	return !d.gaveUp()
}

// begin starts an edit at the current path.
func (d differ) begin() {
	start := len(d.out)
	d.out = append(d.out, `{"k":[`...)
	for _, s := range d.path {
		if s.index < 0 {
			d.string(s.name)
		} else {
			d.out = strconv.AppendInt(d.out, int64(s.index+1), 10)
		}
		d.out = append(d.out, ',')
	}
	d.close(']')
	if d.tracking {
		d.spans = append(d.spans, delta.Span{Start: int32(start), PathEnd: int32(len(d.out))})
		d.paths.add(d.path)
	}
}

func (d differ) end() {
	if d.tracking {
		d.spans[len(d.spans)-1].End = int32(len(d.out) + 1)
	}
	d.out = append(d.out, "},"...)
	d.fits(0)
}

// set writes an edit that sets the value that write writes.
func (d differ) set(write func()) {
	d.begin()
	d.out = append(d.out, `,"v":`...)
	write()
	d.end()
}

func (d differ) clear() {
	d.begin()
	d.end()
}

// replace sets the newer value, unless it is stored just as the older is.
func (d differ) replace(writeOlder, writeNewer func()) {
	start := len(d.out)
	writeOlder()
	older := bytes.Clone(d.out[start:])
	d.takeBack(start)
	changed := true
	d.set(func() {
		value := len(d.out)
		writeNewer()
		changed = !bytes.Equal(older, d.out[value:])
	})
	if !changed {
		d.takeBack(start)
	}
}

func (d differ) replaceValue(n *node, a, b reflect.Value, at place) {
	d.replace(func() { d.value(n, a, at) }, func() { d.value(n, b, at) })
}

// takeBack removes the output from start on.
func (d differ) takeBack(start int) {
	d.out, d.written = d.out[:start], nil
	count := len(d.spans)
	for count > 0 && int(d.spans[count-1].Start) >= start {
		count--
	}
	d.spans = d.spans[:count]
	d.paths.keep(count)
}

func (d differ) diff(n *node, a, b reflect.Value, at place) {
	d.spend(valueCost / 2)
	switch {
	case d.gaveUp():
	case n.layout == dynamic:
		d.any(a.Interface(), b.Interface())
	case n.form == asLayout:
		d.container(n, a, b, at)
	case n.form == asMessage:
		d.rootMessage(n.message, messageAt(a), messageAt(b), at)
	case d.same(n, a, b):
	case n.marshals() || n.form == asNumber:
		d.replaceValue(n, a, b, at)
	default:
		d.set(func() { d.value(n, b, at) })
	}
}

func (d differ) any(a, b any) {
	if a != nil && reflect.TypeOf(a) == reflect.TypeOf(b) {
		if n := anyNode.nodeOfHeld(a); n.form == asLayout || n.form == asMessage {
			d.diff(n, n.unbox(a), n.unbox(b), place{untyped: true})
			return
		}
	}
	if !d.sameAny(a, b) {
		d.replace(func() { d.encoder.any(a) }, func() { d.encoder.any(b) })
	}
}

func (d differ) container(n *node, a, b reflect.Value, at place) {
	if n.isReference() && (a.IsNil() || b.IsNil()) {
		if a.IsNil() != b.IsNil() {
			d.replaceValue(n, a, b, at)
		}
		return
	}
	if n.layout == pointer && n.elem.isNilTable(a.Elem()) != n.elem.isNilTable(b.Elem()) {
		d.replaceValue(n, a, b, at)
		return
	}
	d.within(n, a, b, func() {
		switch n.layout {
		case pointer:
			d.diff(n.elem, a.Elem(), b.Elem(), at)
		case record:
			d.record(n, a, b, at)
		case mapping:
			d.mapping(n, a, b, at, nil)
		default:
			d.list(d.lists(n.elem, a, b),
				func(i, j int) { d.diff(n.elem, a.Index(i), b.Index(j), at.item()) },
				func(from, to int) { d.items(n, b, from, to, at) })
		}
	})
}

// within runs compare one level down in both values.
func (d differ) within(n *node, a, b reflect.Value, compare func()) {
	if !d.descend(n, a) {
		return
	}
	switch {
	case !d.tracks(n):
		compare()
	case d.enter(n.visit(b)):
		compare()
		d.inside.leave()
	default:
		d.lost = true
	}
	d.ascend(n)
}

func (d differ) record(n *node, a, b reflect.Value, at place) {
	all := n.writesAll(b, at)
	if all != n.writesAll(a, at) {
		d.replaceValue(n, a, b, at)
		return
	}
	for i := d.skipEqualFields(n, a, b, 0); i < len(n.fields); i = d.skipEqualFields(n, a, b, i+1) {
		f := n.fields[i]
		x, y := f.in(a), f.in(b)
		d.path.pushName(f.name)
		switch had, has := all || !f.omitted(x), all || !f.omitted(y); {
		case had && !has:
			d.clear()
		case !has:
		case !had:
			d.set(func() { d.field(f, y, at.field(i)) })
		case !x.IsValid() || !y.IsValid() || f.quoted:
			d.replace(func() { d.field(f, x, at.field(i)) }, func() { d.field(f, y, at.field(i)) })
		default:
			d.diff(f.node, x, y, at.field(i))
		}
		d.path.pop()
	}
	for _, f := range n.refused { // the encoder reports the loss of these
		if y := f.in(b); y.IsValid() && !f.node.isZero(y) {
			x := f.in(a)
			d.lost = d.lost || !x.IsValid() || f.node.isZero(x)
		}
	}
	if x, y := n.restIn(a), n.restIn(b); x.IsValid() || y.IsValid() {
		none := reflect.Zero(n.rest.node.typ)
		if !x.IsValid() {
			x = none
		} else if !y.IsValid() {
			y = none
		}
		d.within(n.rest.node, x, y, func() { d.mapping(n.rest.node, x, y, at, n) })
	}
}

// changedEntry is a key with its values in an older and a newer map. Either is
// the zero Value if that map lacks the key.
type changedEntry struct {
	name    string
	was, is reflect.Value
}

// mapping compares two maps. owner is the struct whose catch-all they are, or nil.
func (d differ) mapping(n *node, a, b reflect.Value, at place, owner *node) {
	base := len(d.changed)
	var common int
	if n.isObject {
		common = d.noteChangedMembers(n.object(a), n.object(b))
	} else {
		common = d.noteChangedEntries(n, a, b, at)
	}
	if common < a.Len() {
		for _, key := range d.missingKeys(n, a, b) {
			name, _ := d.keyName(n, key, at) // a failure counts as a fault
			d.changed = append(d.changed, changedEntry{name: name})
		}
	}
	if n.keys == asText && common < b.Len() {
		d.checkKeysDiffer(n, b)
	}
	d.checkChangedFit()
	if d.lost {
		clear(d.changed[base:])
		d.changed = d.changed[:base]
		return
	}
	changed := d.changed[base:]
	slices.SortFunc(changed, func(x, y changedEntry) int {
		d.spend(valueCost)
		// Of two keys with one text, the one that is gone must come first.
		return cmp.Or(strings.Compare(x.name, y.name), cmp.Compare(x.is.Kind(), y.is.Kind()))
	})
	for _, entry := range changed {
		d.lost = d.lost || owner != nil && owner.namesCatchAll(entry.name)
		if d.gaveUp() || !d.usableKey(entry.name, owner) {
			break
		}
		d.path.pushName(entry.name)
		switch {
		case !entry.is.IsValid():
			d.clear()
		case !entry.was.IsValid():
			d.set(func() { d.value(n.elem, entry.is, at.item()) })
		default:
			d.diff(n.elem, entry.was, entry.is, at.item())
		}
		d.path.pop()
	}
	clear(changed)
	d.changed = d.changed[:base]
}

// checkChangedFit gives up if more entries have changed than the limit has room for, before they are sorted.
func (d differ) checkChangedFit() {
	d.lost = d.lost || len(d.changed) > d.limit/len(`{"k":[""]},`)
}

// noteChangedEntries appends to d.changed the entries of b that a lacks or holds
// differently. It counts the keys that both maps have.
func (d differ) noteChangedEntries(n *node, a, b reflect.Value, at place) (common int) {
	return d.forChangedEntries(n, a, b, func(key, was, is reflect.Value) bool {
		if was.IsValid() && d.same(n.elem, was, is) {
			return !d.lost
		}
		if was.IsValid() {
			was = d.keep(n.elem, was)
		}
		name, _ := d.keyName(n, key, at) // a failure counts as a fault
		d.changed = append(d.changed, changedEntry{name, was, d.keep(n.elem, is)})
		d.checkChangedFit()
		return !d.lost
	})
}

// noteChangedMembers is noteChangedEntries for the commonest open type.
func (d differ) noteChangedMembers(a, b map[string]any) (common int) {
	keep := func(v any) reflect.Value {
		kept := d.scratch.take(anyNode, 1).at(0)
		*kept.Addr().Interface().(*any) = v
		return kept
	}
	for name, is := range b {
		d.spend(entryCost)
		was, found := a[name]
		if !found {
			d.changed = append(d.changed, changedEntry{name: name, is: keep(is)})
			continue
		}
		common++
		if !d.sameAny(was, is) {
			d.changed = append(d.changed, changedEntry{name, keep(was), keep(is)})
		}
	}
	return common
}

// checkKeysDiffer gives up if two keys of the map have the same text.
func (d differ) checkKeysDiffer(n *node, m reflect.Value) {
	names := make(map[string]bool, m.Len())
	keys, _ := d.scratch.readMap(n, m, &d.meter)
	for i := range keys.len {
		name, _ := d.keyName(n, keys.at(i), place{untyped: true})
		names[name] = true
	}
	d.lost = d.lost || len(names) < keys.len
}

// lists describes two slices or arrays for aligning.
func (w *walker) lists(elem *node, a, b reflect.Value) align.Lists {
	return align.Lists{
		Older: a.Len(), Newer: b.Len(), Block: elem.perBlock(),
		Match: func(i, j, limit int) int { return w.samePrefix(elem, a, b, i, j, limit) },
	}
}

// list writes the edits between two lists. diffItem compares an older item with
// a newer, and writeItems writes a range of the newer list.
func (d differ) list(lists align.Lists, diffItem func(i, j int), writeItems func(from, to int)) {
	var room [8]align.Hunk
	for _, h := range lists.Hunks(room[:0]) {
		if d.gaveUp() {
			return
		}
		start, paired := len(d.out), min(h.Removed, h.Added)
		for i := 0; i < paired && !d.gaveUp(); i++ {
			d.path.pushIndex(h.To + i)
			diffItem(h.From+i, h.To+i)
			d.path.pop()
		}
		if h.Removed != h.Added {
			d.splice(align.Hunk{Removed: h.Removed - paired, To: h.To + paired, Added: h.Added - paired}, writeItems)
		}
		const worthTrying = 160 // bytes of edits
		if paired > 0 && len(d.out)-start > worthTrying && !d.gaveUp() {
			d.spliceIfShorter(h, start, writeItems)
		}
	}
}

func (d differ) splice(h align.Hunk, writeItems func(from, to int)) {
	d.begin()
	d.out = strconv.AppendInt(append(d.out, `,"a":`...), int64(h.To+1), 10)
	d.out = strconv.AppendInt(append(d.out, `,"n":`...), int64(h.Removed), 10)
	if h.Added > 0 {
		d.out = append(d.out, `,"v":`...)
		writeItems(h.To, h.To+h.Added)
	}
	d.end()
}

// spliceIfShorter replaces the edits from start with one splice.
func (d differ) spliceIfShorter(h align.Hunk, start int, writeItems func(from, to int)) {
	end, limit := len(d.out), d.limit
	d.limit = end + (end - start)
	d.splice(h, writeItems)
	d.limit = limit
	switch {
	case d.gaveUp():
		d.err, d.faults, d.repairs, d.holes, d.losses, d.drops = nil, 0, nil, nil, nil, nil
		d.takeBack(end)
	case d.tracking: // writing it again in its place also notes where it is
		d.takeBack(start)
		d.splice(h, writeItems)
	default:
		d.takeBack(start + copy(d.out[start:], d.out[end:]))
	}
}
