package shape

import (
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// recordReader is the state of reading one struct's object.
type recordReader struct {
	node          *node
	to            reflect.Value
	at            slot
	seen, present []bool // by field
	unknown       []string
	keptNames     map[string]bool // only for a struct with flattened ones
	kept          kept
}

func (d *decoder) record(n *node, v reflect.Value, at slot) *kept {
	r := d.recordReaders.take()
	defer d.recordReaders.giveBack(r)
	r.node, r.to, r.at, r.unknown, r.keptNames, r.kept = n, v, at, nil, nil, kept{}
	r.seen, r.present = allFalse(r.seen, len(n.fields)), allFalse(r.present, len(n.fields))
	if d.open(n.typ, '{') {
		d.members(objectReader{memberReader: r, names: &n.names, seen: r.seen})
	}
	if r.unknown != nil && n.rest != nil {
		d.refuseRenamed(n, r.present, r.unknown)
	}
	if at.template.IsValid() && d.err == nil {
		fillAbsent(n, v, at.template, r.present)
	}
	if r.kept.members == nil && r.kept.under == nil {
		return nil
	}
	return new(r.kept)
}

func (r *recordReader) readField(d *decoder, i int) {
	var under *kept
	r.present[i], under = d.field(r.node.fields[i], r.to, r.at)
	r.kept.setField(i, under)
}

func (r *recordReader) readUnknown(d *decoder, name string) {
	r.refuseClash(d, name)
	r.unknown = append(r.unknown, name)
	if r.node.rest == nil {
		d.keepAside(r.node, name, r.at, &r.kept)
	} else {
		d.catch(r.node, r.to, name)
	}
}

func (r *recordReader) retract(i int) bool {
	if r.node.rest == nil {
		return false
	}
	if v := r.node.fields[i].in(r.to); v.IsValid() {
		v.SetZero()
	}
	r.present[i] = false
	return true
}

// field reads one field of the struct v. It is not present if it is a null that means nothing.
func (d *decoder) field(f *field, v reflect.Value, at slot) (present bool, under *kept) {
	kind := d.in.PeekKind()
	if f.node.isScalar && kind != 'n' && !f.quoted {
		d.scalar(f.node, f.make(v), kind)
		return true, nil
	}
	if f.indirect > 0 && kind == 'n' {
		d.token()
		// Where a template could refill it, a nil embedded pointer is stored as
		// nulls. Elsewhere it is left out, so a null shows that it is set.
		if !at.templated {
			f.make(v)
		}
		return true, nil
	}
	if d.skipNull(f.node) {
		return false, nil
	}
	if f.quoted && kind == '"' {
		d.quoted(func() { d.value(f.node, f.make(v), slot{}) })
		return true, nil
	}
	if at.template.IsValid() {
		at.template = f.in(at.template)
	}
	return true, d.value(f.node, f.make(v), at)
}

// refuseClash refuses an unknown member of a flattened struct's own object, if
// the outer struct has a member of that name too. A catch-all finds repeats by itself.
func (r *recordReader) refuseClash(d *decoder, name string) {
	n := r.node
	if n.names.has(name) || r.keptNames[name] {
		d.fail("%s is stored flat, where another member has this name; rename one in a migration", n.typ)
	}
	if n.rest == nil && len(n.names.groups) > 0 {
		if r.keptNames == nil {
			r.keptNames = map[string]bool{}
		}
		r.keptNames[name] = true
	}
}

// refuseRenamed tells a renamed field from one that was only added, both of
// which a catch-all would take: after a renaming, some field is missing.
func (d *decoder) refuseRenamed(n *node, present []bool, caught []string) {
	for i, f := range n.fields {
		if d.strict && !present[i] && !f.omit && f.indirect == 0 {
			d.fail("it lacks the field %s of %s and has others instead, so it is of another release's shape",
				f.name, n.typ)
		}
	}
	if d.mustFit == nil || !slices.Contains(present, false) {
		return
	}
	for _, name := range caught {
		d.path.pushName(name)
		d.refuseUnfit(n.typ.String())
		d.path.pop()
	}
}

// refuseUnfit fails if the member at the end of the path must be one that the named type has.
func (d *decoder) refuseUnfit(typeName string) {
	if d.err == nil && d.mustFit != nil && d.mustFit(d.path.strings()) {
		d.fail("%s has no such field", typeName)
		d.unfit = true
	}
}

// stray notes that the named type lacks the member at the end of the path.
func (d *decoder) stray(typeName string) {
	d.strays++
	d.refuseUnfit(typeName)
	if d.strict {
		d.fail("%s has no such field", typeName)
	}
}

func fillAbsent(n *node, v, template reflect.Value, present []bool) {
	// An embedded pointer that was stored as nil stays nil, even if it has new fields.
	staysNil := func(f *field) bool {
		for i, other := range n.fields {
			behindNil := present[i] && other.indirect > 0 && !other.in(v).IsValid()
			way := other.path[:other.indirect]
			if behindNil && len(way) <= f.indirect && slices.Equal(way, f.path[:len(way)]) {
				return true
			}
		}
		return false
	}
	for i, f := range n.fields {
		if present[i] || f.indirect > 0 && staysNil(f) {
			continue
		}
		if from := f.in(template); from.IsValid() {
			copyTemplate(f.node, f.make(v), from)
		}
	}
	for _, f := range n.skipped {
		if to, from := f.in(v), f.in(template); to.IsValid() && from.IsValid() {
			copyTemplate(f.node, to, from)
		}
	}
	if n.restIn(template).IsValid() && !n.restIn(v).IsValid() && n.rest.in(v).IsValid() {
		n.rest.in(v).Set(reflect.MakeMap(n.rest.node.typ))
	}
}

// templateMarshalers is held while a template's marshalers run. All loads share
// the template, and a marshaler need not be safe for concurrent use.
var templateMarshalers sync.Mutex

func copyTemplate(n *node, dst, template reflect.Value) {
	if n.callsGame {
		templateMarshalers.Lock()
		defer templateMarshalers.Unlock()
	}
	copyValue(n, dst, template, true)
}

// catch reads a member into the catch-all of the struct v.
func (d *decoder) catch(n *node, v reflect.Value, name string) {
	rest := n.rest.make(v)
	if rest.IsNil() {
		rest.Set(reflect.MakeMap(rest.Type()))
	}
	d.entry(newMapFiller(n.rest.node, rest), name)
}

// keepAside reads a member that the struct lacks.
func (d *decoder) keepAside(n *node, name string, at slot, own *kept) {
	d.stray(n.typ.String())
	if !at.templated {
		d.fail("%s has no such field, and inside a list or map it cannot be kept aside; add the field, "+
			"add a catch-all field (Extra map[string]any `json:\",embed\"`), or remove it in a migration", n.typ)
	}
	own.members = d.appendMember(own.members, name)
}

// appendMember appends the next value as a compact member with a comma after it.
func (d *decoder) appendMember(out []byte, name string) []byte {
	raw, ok := d.raw()
	if !ok {
		return out
	}
	// Both were checked when they were read.
	out, _ = jsontext.AppendQuote(out, name)
	out, _ = jsontext.AppendFormat(append(out, ':'), raw)
	return append(out, ',')
}

// mapFiller adds entries to one map.
type mapFiller struct {
	node           *node
	to, key, value reflect.Value
}

func newMapFiller(n *node, to reflect.Value) *mapFiller {
	return &mapFiller{n, to, n.key.alloc(), n.elem.alloc()}
}

func (d *decoder) mapping(n *node, v reflect.Value) {
	v.Set(reflect.MakeMap(n.typ))
	m := newMapFiller(n, v)
	if (n.keys == asInt || n.keys == asUint) && d.in.PeekKind() == '[' {
		d.listAsMap(func(name string) { d.entry(m, name) })
		return
	}
	for open := d.open(n.typ, '{'); open && d.more(); d.path.pop() {
		name := string(d.content())
		d.path.pushName(name)
		d.entry(m, name)
	}
}

// listAsMap reads a list as the table with the keys 1 to n, which Roblox stores that way.
func (d *decoder) listAsMap(readEntry func(name string)) {
	d.token()
	for i := 1; d.more(); i++ {
		d.path.pushIndex(i - 1)
		if d.in.PeekKind() == 'n' {
			d.token()
		} else {
			readEntry(strconv.Itoa(i))
		}
		d.path.pop()
	}
}

func (d *decoder) entry(m *mapFiller, name string) {
	if d.err != nil {
		return
	}
	n := m.node
	switch n.keys {
	case asString:
		m.key.SetString(name)
	case asText:
		m.key.SetZero()
		d.unmarshaled(n.key, unmarshal(asText, m.key, []byte(name)))
	default:
		if !setInteger(n.key, m.key, n.keys, name) {
			d.fail("the stored key does not fit %s", n.key.typ)
		}
	}
	if n.elem.pinned {
		m.value = n.elem.alloc() // it may point to itself, so its memory cannot be used again
	}
	m.value.SetZero()
	if !d.skipNull(n.elem) {
		d.value(n.elem, m.value, slot{})
	}
	before := m.to.Len()
	m.to.SetMapIndex(m.key, m.value)
	if m.to.Len() == before {
		d.fail("two stored keys are the same %s", n.key.typ)
	}
}
