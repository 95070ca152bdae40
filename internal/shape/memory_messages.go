package shape

import (
	"reflect"
	"unsafe"
)

// assignMessage is an assignment of a generated struct that leaves out the protobuf library's caches. It
// reports false if n is not such a struct, or if the caller must assign the parts by reflection.
func assignMessage(n *node, dst, src reflect.Value) bool {
	if !layoutsHold || !n.isGenerated() {
		return false
	}
	n.decodeLazyFields(src)
	first, source := refOf(dst), refOf(src)
	for i := range n.parts {
		p := &n.parts[i]
		// A pointer must be written as one, so that the collector sees it.
		switch to, from := first.at(p.offset), source.at(p.offset); {
		case p.layout == lock:
		case p.flat:
			copy(unsafe.Slice(as[byte](to), p.size), unsafe.Slice(as[byte](from), p.size))
		case p.isText:
			*as[string](to) = *as[string](from)
		case p.layout == slice:
			*as[sliceHeader](to) = *as[sliceHeader](from)
		case p.layout == pointer, p.layout == mapping:
			*as[ref](to) = *as[ref](from)
		default:
			p.of(dst).Set(p.of(src))
		}
	}
	return true
}

// refersToNothing reports whether a part of the addressable struct v certainly needs no more than assignment.
// Most references in a message are nil, and reflection is slow to reach a private one.
func (p *part) refersToNothing(v reflect.Value) bool {
	return p.shallow || p.layout == lock || layoutsHold && p.isReference() && refOf(v).at(p.offset).target().isNil()
}
