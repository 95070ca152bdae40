package shape

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// member is the position of an object's member in the output.
type member struct{ start, value int }

// beginField starts a member whose label is ready. endMember must follow its value.
func (e *encoder) beginField(name, label string) member {
	start := len(e.out)
	e.out = append(e.out, label...)
	e.path.pushName(name)
	return member{start, len(e.out)}
}

// beginEntry is beginField for any name.
func (e *encoder) beginEntry(name string) member {
	start := len(e.out)
	e.path.pushName(name)
	e.string(name)
	e.out = append(e.out, ':')
	return member{start, len(e.out)}
}

func (e *encoder) endMember(m member) {
	if hole := e.holeAt(m.value); hole != nil {
		hole.Start = m.start
	}
	e.endItem()
}

func (e *encoder) record(n *node, v reflect.Value, at place) {
	all := e.everyField || n.writesAll(v, at)
	for i, f := range n.fields {
		value := f.in(v)
		if !all && f.omitted(value) {
			continue
		}
		if !e.fits(0) {
			return
		}
		if f.alwaysGood { // it needs no path, since there will be nothing to report
			e.out = append(e.out, f.label...)
			e.value(f.node, value, place{})
			e.out = append(e.out, ',')
			continue
		}
		m := e.beginField(f.name, f.label)
		e.field(f, value, at.field(i))
		e.endMember(m)
	}
	for _, f := range n.refused { // only inside an any
		if value := f.in(v); value.IsValid() && !f.node.isZero(value) {
			e.path.pushName(f.name)
			e.drop("the field was left out: " + f.refusal)
			e.path.pop()
		}
	}
	if rest := n.restIn(v); rest.IsValid() {
		e.catchAll(n, rest, at)
	}
	if at.kept != nil {
		e.out = append(e.out, at.kept.members...)
	}
}

func (e *encoder) catchAll(n *node, rest reflect.Value, at place) {
	if !e.enter(n.rest.node.visit(rest)) {
		e.drop("the catch-all map contains itself; it was left out")
		return
	}
	e.mapEntries(n.rest.node, rest, at, n)
	e.inside.leave()
}

// writesAll reports whether the struct's zero fields are stored whatever their
// tags say. If one were absent, a load would fill it from the template, or from
// a key of the catch-all that is another spelling of its name.
func (n *node) writesAll(v reflect.Value, at place) bool {
	return at.templated || n.rest != nil && n.catchesSpelling(n.restIn(v))
}

// catchesSpelling reports whether the catch-all, which may be invalid, has another spelling of a field's name.
func (n *node) catchesSpelling(rest reflect.Value) bool {
	if !rest.IsValid() || rest.Len() == 0 {
		return false
	}
	return slices.ContainsFunc(rest.MapKeys(), func(key reflect.Value) bool {
		_, isSpelling := n.names.other[fold(key.String())]
		return isSpelling && !n.names.has(key.String())
	})
}

func (f *field) omitted(v reflect.Value) bool { return !v.IsValid() || f.omit && f.node.isZero(v) }

// isZero reports whether all that is stored of the value is zero.
func (n *node) isZero(v reflect.Value) bool {
	if n.message != nil {
		return isEmptyMessage(messageAt(v))
	}
	switch n.layout {
	case record:
		return !slices.ContainsFunc(n.parts, func(p part) bool { return !p.skipped && !p.isZero(p.of(v)) })
	case array:
		for i := range n.length {
			if !n.elem.isZero(v.Index(i)) {
				return false
			}
		}
		return true
	}
	return v.IsZero()
}

func (e *encoder) field(f *field, v reflect.Value, at place) {
	if !v.IsValid() {
		e.null()
		return
	}
	start := len(e.out)
	e.value(f.node, v, at)
	if f.quoted && e.err == nil && e.out[start] != 'n' {
		plain := string(e.out[start:])
		e.out = e.out[:start]
		e.string(plain)
	}
}

// namedEntry is one entry of a map, with its key as it is stored.
type namedEntry struct {
	name  string
	index int
}

// sortByName pauses while it sorts.
func (e *encoder) sortByName(entries []namedEntry) {
	slices.SortFunc(entries, func(a, b namedEntry) int {
		e.spend(valueCost)
		return strings.Compare(a.name, b.name)
	})
}

// mapEntries writes a map's members. owner is the struct whose catch-all it is, or nil.
func (e *encoder) mapEntries(n *node, v reflect.Value, at place, owner *node) {
	if v.Len() == 0 {
		return
	}
	keys, values := e.scratch.readMap(n, v, &e.meter)
	base := len(e.members)
	e.members = slices.Grow(e.members, keys.len)
	for i := range keys.len {
		if name, ok := e.keyName(n, keys.at(i), at); ok {
			e.members = append(e.members, namedEntry{name, i})
		}
	}
	entries := e.members[base:]
	e.sortByName(entries)
	for i, entry := range entries {
		switch {
		case !e.fits(0):
		case i > 0 && entry.name == entries[i-1].name, !e.usableKey(entry.name, owner):
		case i+1 < len(entries) && entry.name == entries[i+1].name:
			m := e.beginEntry(entry.name)
			e.bad("two keys have the same text")
			e.endMember(m)
		case owner != nil && owner.namesCatchAll(entry.name):
			// A member with the catch-all's own name loads as its contents.
			outer := e.beginEntry(entry.name)
			if e.open('{') {
				e.entry(n, entry.name, values.at(entry.index), at)
				e.close('}')
			}
			e.endMember(outer)
		default:
			e.entry(n, entry.name, values.at(entry.index), at)
		}
	}
	clear(entries)
	e.members = e.members[:base]
	e.scratch.giveBack(n.elem, values)
	e.scratch.giveBack(n.key, keys)
}

// namesCatchAll reports whether a member of this name would load as the contents of the struct's catch-all.
func (n *node) namesCatchAll(name string) bool {
	return slices.ContainsFunc(n.names.groups, func(g group) bool { return g.catchAll && g.name == name })
}

func (e *encoder) entry(n *node, name string, v reflect.Value, at place) {
	m := e.beginEntry(name)
	e.value(n.elem, v, at.item())
	e.endMember(m)
}

func (e *encoder) usableKey(name string, owner *node) bool {
	var reason string
	switch {
	case !utf8.ValidString(name):
		reason = "key is not valid UTF-8; it was left out with its value"
	case owner != nil && owner.names.has(name):
		reason = "a key of the catch-all map has the name of a field; it was left out with its value"
	default:
		return true
	}
	e.path.pushName(name)
	e.drop(reason)
	e.path.pop()
	return false
}

// keyName returns a map's key as it is stored, or false if its marshaler fails.
func (e *encoder) keyName(n *node, key reflect.Value, at place) (name string, ok bool) {
	e.spend(valueCost)
	switch n.keys {
	case asString:
		return key.String(), true
	case asInt:
		return strconv.FormatInt(key.Int(), 10), true
	case asUint:
		return strconv.FormatUint(key.Uint(), 10), true
	}
	text, reason := e.marshalChecked(n.key, asText, key, at)
	if reason != "" {
		e.drop(reason + "; the key was left out with its value")
	}
	return string(text), reason == ""
}
