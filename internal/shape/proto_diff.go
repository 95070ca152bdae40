package shape

import (
	"bytes"
	"reflect"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/keepblox-go/keepblox/internal/align"
)

// rootMessage compares two messages that no other message holds.
func (d differ) rootMessage(p *messagePlan, a, b protoMessage, at place) {
	if !p.isTree(b) {
		d.lost = true
		return
	}
	d.message(p, a, b, at)
}

func (d differ) message(p *messagePlan, a, b protoMessage, at place) {
	var unknown unknownFields
	if p.spelling == asFields {
		unknown = p.unknownIn(b)
	}
	switch {
	case len(d.path) >= d.maxDepth:
		d.lost = true
	case p.spelling == asOnlyField:
		f := p.fields[0]
		d.protoField(f, a, b, at.item())
	case p.spelling == asChosenKind && p.chosen(a) != nil && p.chosen(a) == p.chosen(b):
		f := p.chosen(a)
		d.protoField(f, a, b, at.item())
	case p.spelling == asFields && p.sameBesideFields(a, b, unknown):
		d.messageFields(p, a, b, at, at.templated || unknown.members != nil)
	case !d.sameMessage(p, a, b):
		d.replace(func() { d.encoder.message(p, a, at) }, func() { d.encoder.message(p, b, at) })
	}
}

// sameBesideFields reports whether two messages store the same members apart from their fields.
func (p *messagePlan) sameBesideFields(a, b protoMessage, unknown unknownFields) bool {
	if !bytes.Equal(a.GetUnknown(), b.GetUnknown()) {
		return false
	}
	for _, index := range unknown.vacant {
		if oneof := p.descriptor.Oneofs().Get(index); a.WhichOneof(oneof) != b.WhichOneof(oneof) {
			return false
		}
	}
	older, newer := p.extensionsOf(a), p.extensionsOf(b)
	for _, f := range newer {
		if !f.sameField(a, b) {
			return false
		}
	}
	return len(older) == len(newer)
}

func (d differ) messageFields(p *messagePlan, a, b protoMessage, at place, all bool) {
	for _, f := range p.fields {
		d.spend(2 * valueCost)
		wasSet, isSet := a.Has(f.fd), b.Has(f.fd)
		if !wasSet && !isSet || d.gaveUp() {
			continue
		}
		d.path.pushName(f.name)
		switch {
		case wasSet && isSet:
			d.protoField(f, a, b, at)
		case f.written(isSet, all):
			d.set(func() { d.fieldOrNull(f, b, isSet, at) })
		default:
			d.clear()
		}
		d.path.pop()
	}
}

func (d differ) protoField(f *protoField, a, b protoMessage, at place) {
	was, is := a.Get(f.fd), b.Get(f.fd)
	switch {
	case f.isMap:
		d.protoMap(f, was.Map(), is.Map(), d.changedMapKeys(f, a, b), at)
	case f.list:
		d.list(d.listsIn(f, a, b),
			func(i, j int) { d.protoValue(f, was.List().Get(i), is.List().Get(j), at.item()) },
			func(from, to int) { d.protoItems(f, is.List(), from, to, at) })
	default:
		d.protoValue(f, was, is, at)
	}
}

func (d differ) protoValue(f *protoField, a, b protoValue, at place) {
	if f.message != nil {
		d.message(f.message, a.Message(), b.Message(), at)
	} else if !f.identical(a, b) {
		d.set(func() { d.encoder.protoValue(f, b, at) })
	}
}

// listsIn describes a repeated field of two messages for aligning.
func (w *walker) listsIn(f *protoField, a, b protoMessage) align.Lists {
	n, older := goField(a, f)
	_, newer := goField(b, f)
	if !older.IsValid() || !newer.IsValid() {
		return w.protoLists(f, a.Get(f.fd).List(), b.Get(f.fd).List())
	}
	return w.lists(n.elem, older, newer)
}

// protoLists describes two lists for aligning.
func (w *walker) protoLists(f *protoField, a, b protoreflect.List) align.Lists {
	return align.Lists{Older: a.Len(), Newer: b.Len(), Match: func(i, j, limit int) int {
		count := 0
		for count < limit && f.same(a.Get(i+count), b.Get(j+count)) {
			w.spend(callCost / 2)
			count++
		}
		return count
	}}
}

// changedMapKeys returns the keys under which a map field of two messages may differ.
func (w *walker) changedMapKeys(f *protoField, a, b protoMessage) (keys []protoreflect.MapKey) {
	n, older := goField(a, f)
	_, newer := goField(b, f)
	if !older.IsValid() || !newer.IsValid() {
		return keysOfEither(a.Get(f.fd).Map(), b.Get(f.fd).Map())
	}
	note := func(key reflect.Value) { keys = append(keys, protoreflect.ValueOf(key.Interface()).MapKey()) }
	common := w.forChangedEntries(n, older, newer, func(key, was, is reflect.Value) bool {
		if !was.IsValid() || !w.same(n.elem, was, is) {
			note(key)
		}
		return !w.lost
	})
	if common < older.Len() {
		for _, key := range w.missingKeys(n, older, newer) {
			note(key)
		}
	}
	return keys
}

func keysOfEither(a, b protoreflect.Map) (keys []protoreflect.MapKey) {
	a.Range(func(key protoreflect.MapKey, _ protoValue) bool {
		keys = append(keys, key)
		return true
	})
	b.Range(func(key protoreflect.MapKey, _ protoValue) bool {
		if !a.Has(key) {
			keys = append(keys, key)
		}
		return true
	})
	return keys
}

// protoMap compares the entries of two maps that have these keys.
func (d differ) protoMap(f *protoField, a, b protoreflect.Map, keys []protoreflect.MapKey, at place) {
	named := make([]namedEntry, len(keys))
	for i, key := range keys {
		d.spend(callCost / 2)
		named[i] = namedEntry{key.String(), i}
	}
	d.sortByName(named)
	for _, entry := range named {
		if d.gaveUp() || !d.usableKey(entry.name, nil) {
			return
		}
		d.path.pushName(entry.name)
		switch was, is := a.Get(keys[entry.index]), b.Get(keys[entry.index]); {
		case !is.IsValid():
			d.clear()
		case !was.IsValid():
			d.set(func() { d.encoder.protoValue(f, is, at.item()) })
		default:
			d.protoValue(f, was, is, at.item())
		}
		d.path.pop()
	}
}
