package shape

import (
	"bytes"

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
		d.protoField(f, a.Get(f.fd), b.Get(f.fd), at.item())
	case p.spelling == asChosenKind && p.chosen(a) != nil && p.chosen(a) == p.chosen(b):
		f := p.chosen(a)
		d.protoField(f, a.Get(f.fd), b.Get(f.fd), at.item())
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
			d.protoField(f, a.Get(f.fd), b.Get(f.fd), at)
		case f.written(isSet, all):
			d.set(func() { d.fieldOrNull(f, b, isSet, at) })
		default:
			d.clear()
		}
		d.path.pop()
	}
}

func (d differ) protoField(f *protoField, a, b protoValue, at place) {
	switch {
	case f.isMap:
		d.protoMap(f, a.Map(), b.Map(), at)
	case f.list:
		d.list(d.protoLists(f, a.List(), b.List()),
			func(i, j int) { d.protoValue(f, a.List().Get(i), b.List().Get(j), at.item()) },
			func(from, to int) { d.protoItems(f, b.List(), from, to, at) })
	default:
		d.protoValue(f, a, b, at)
	}
}

func (d differ) protoValue(f *protoField, a, b protoValue, at place) {
	if f.message != nil {
		d.message(f.message, a.Message(), b.Message(), at)
	} else if !f.identical(a, b) {
		d.set(func() { d.encoder.protoValue(f, b, at) })
	}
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

func (d differ) protoMap(f *protoField, a, b protoreflect.Map, at place) {
	var named []namedEntry
	var keys []protoreflect.MapKey
	note := func(key protoreflect.MapKey) {
		named, keys = append(named, namedEntry{key.String(), len(keys)}), append(keys, key)
	}
	common := 0
	b.Range(func(key protoreflect.MapKey, is protoValue) bool {
		d.spend(callCost / 2)
		was := a.Get(key)
		if was.IsValid() {
			common++
		}
		if !was.IsValid() || !f.same(was, is) {
			note(key)
		}
		return true
	})
	if common < a.Len() {
		a.Range(func(key protoreflect.MapKey, _ protoValue) bool {
			d.spend(callCost / 2)
			if !b.Has(key) {
				note(key)
			}
			return true
		})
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
