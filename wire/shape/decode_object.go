package shape

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Kept holds the stored fields that a type lacks, so that they can be stored
// again. The zero value holds none. It never changes.
type Kept struct{ root *kept }

// IsZero reports whether no field is kept.
func (k Kept) IsZero() bool { return k.root == nil }

// kept belongs to one struct. Nil holds nothing.
type kept struct {
	members []byte  // compact JSON, each member followed by a comma
	under   []*kept // by the index of the field
}

func (k *kept) field(i int) *kept {
	if k == nil || i >= len(k.under) {
		return nil
	}
	return k.under[i]
}

func (d *decoder) record(n *node, r ref, at slot) *kept {
	var own kept
	var room [64]bool
	present := slices.Grow(room[:0], len(n.fields))[:len(n.fields)]
	strays := false
	for next, open := 0, d.open(n, '{'); open && d.more(); d.path.pop() {
		name := d.content()
		i, known := next, next < len(n.fields) && n.fields[next].name == string(name)
		if !known {
			i, known = n.byName[string(name)]
		}
		if !known {
			d.path.pushName(string(name))
			d.unknown(n, r, at, &own)
			strays, d.mayRepeat = true, true
			continue
		}
		f := n.fields[i]
		d.path.pushName(f.name)
		next, d.mayRepeat = i+1, d.mayRepeat || present[i]
		if len(f.via) > 0 && d.in.PeekKind() == 'n' { // how a nil embedded pointer is stored
			d.token()
			present[i] = true
		} else if present[i] = !d.skipNull(f.node); present[i] {
			if under := d.field(f, r, at); under != nil {
				own.under = append(own.under, make([]*kept, len(n.fields)-len(own.under))...)
				own.under[i] = under
			}
		}
	}
	if d.strict && strays {
		d.refuseRenamed(n, present)
	}
	if !at.template.isNil() && d.err == nil {
		fillAbsent(n, r, at.template, present)
	}
	if own.members == nil && own.under == nil {
		return nil
	}
	return &kept{own.members, own.under}
}

// refuseRenamed tells another release's shape from fields that it only added,
// both of which a catch-all would take.
func (d *decoder) refuseRenamed(n *node, present []bool) {
	for i, f := range n.fields {
		if !present[i] && !f.omit && len(f.via) == 0 {
			d.fail("it lacks the field %s of %s and has others instead, so it is of another release's shape", f.name, n.typ)
		}
	}
}

func (d *decoder) field(f *field, r ref, at slot) *kept {
	if !at.template.isNil() {
		at.template = f.in(at.template)
	}
	if !f.quoted || d.in.PeekKind() != '"' {
		return d.value(f.node, f.make(r), at)
	}
	if content := slices.Clone(d.content()); d.err == nil {
		_ = d.read(content, func() { d.value(f.node, f.make(r), slot{}) }) // the error stays in d.err
	}
	return nil
}

func fillAbsent(n *node, r, template ref, present []bool) {
	// An embedded pointer that was stored as nil stays nil, even if it has new fields.
	staysNil := func(f *field) bool {
		if len(f.via) == 0 || !f.in(r).isNil() {
			return false
		}
		for i, other := range n.fields {
			if present[i] && len(other.via) > 0 && other.in(r).isNil() &&
				len(other.via) <= len(f.via) && slices.Equal(other.via, f.via[:len(other.via)]) {
				return true
			}
		}
		return false
	}
	for i, f := range n.fields {
		if from := f.in(template); !present[i] && !from.isNil() && !staysNil(f) {
			copyValue(f.node, f.make(r), from)
		}
	}
	for _, f := range n.unstored {
		if to, from := f.in(r), f.in(template); !to.isNil() && !from.isNil() {
			copyValue(f.node, to, from)
		}
	}
	if rest := n.restIn(template); !rest.isNil() && n.restIn(r).isNil() && !n.rest.in(r).isNil() {
		n.rest.node.value(n.rest.in(r)).Set(reflect.MakeMap(n.rest.node.typ))
	}
}

// unknown takes the value of the member at the end of the path, which n lacks.
func (d *decoder) unknown(n *node, r ref, at slot, own *kept) {
	name := d.path[len(d.path)-1].name
	switch {
	case n.rest != nil:
		rest, to := n.rest.node, n.rest.make(r)
		if to.target().isNil() {
			rest.value(to).Set(reflect.MakeMap(rest.typ))
		}
		d.entry(newMapFiller(rest, to), name)
	case d.strict:
		d.fail("%s has no such field", n.typ)
	case !at.templated:
		d.fail("%s has no such field, and inside a list or map it cannot be kept aside; add the field, "+
			"add a catch-all field (Extra map[string]any `json:\",embed\"`), or remove it in a migration", n.typ)
	default:
		if raw, ok := d.raw(); ok {
			// Both were checked when they were read.
			own.members, _ = jsontext.AppendQuote(own.members, name)
			own.members, _ = jsontext.AppendFormat(append(own.members, ':'), raw)
			own.members = append(own.members, ',')
		}
	}
}

// mapFiller adds entries to one map.
type mapFiller struct {
	*node
	to                 reflect.Value
	keyRef, valRef     ref
	keyValue, valValue reflect.Value
}

func newMapFiller(n *node, r ref) *mapFiller {
	key, val := n.key.alloc(), n.elem.alloc()
	return &mapFiller{n, n.value(r), key, val, n.key.value(key), n.elem.value(val)}
}

func (d *decoder) mapping(n *node, r ref) {
	n.value(r).Set(reflect.MakeMap(n.typ))
	m := newMapFiller(n, r)
	// Roblox stores a table with the keys 1 to n as a list.
	if (n.keys == asInt || n.keys == asUint) && d.in.PeekKind() == '[' {
		d.token()
		for i := 1; d.more(); i++ {
			d.path.pushIndex(i - 1)
			if d.in.PeekKind() == 'n' {
				d.token()
			} else {
				d.entry(m, strconv.Itoa(i))
			}
			d.path.pop()
		}
		return
	}
	for open := d.open(n, '{'); open && d.more(); d.path.pop() {
		name := string(d.content())
		d.path.pushName(name)
		d.entry(m, name)
	}
}

func (d *decoder) entry(m *mapFiller, name string) {
	if d.err != nil || d.skipNull(m.elem) {
		return
	}
	switch m.keys {
	case asString:
		*as[string](m.keyRef) = name
	case asText:
		m.keyValue.SetZero()
		d.unmarshaled(m.key, unmarshalText(m.key.pointer(m.keyRef), []byte(name)))
	default:
		if !m.key.setInteger(m.keyRef, m.keys, name) {
			d.fail("the stored key does not fit %s", m.key.typ)
		}
	}
	m.valValue.SetZero()
	d.value(m.elem, m.valRef, slot{})
	before := m.to.Len()
	if m.to.SetMapIndex(m.keyValue, m.valValue); m.to.Len() == before {
		d.fail("two stored keys are the same %s", m.key.typ)
	}
}
