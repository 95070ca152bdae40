package shape

import (
	"reflect"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// A generated message is a Go struct that holds its fields, and a few caches of the protobuf library. Walking
// that struct is several times quicker than going through the library. So a message is copied, compared and
// restored as a record, if every field of its struct is of a kind that is named here. The caches are never read
// or written. Any other message, such as one with extensions or its own marshaler, is left to the library.
//
// What a message means is always the library's to say: only it is used to encode, decode and write edits.

// role is what a field of a generated struct is for.
type role uint8

const (
	ordinary role = iota // it holds data
	oneof                // it holds a pointer to a struct with the member that is set
	cache                // the library works it out when it needs it, perhaps on another goroutine
	unrecognised
)

// lazyBytes is the cache that holds the wire form of fields which have not been decoded yet.
const lazyBytes = "XXX_lazyUnmarshalInfo"

func roleOf(f reflect.StructField) role {
	switch f.Name {
	case "state", "sizeCache", "XXX_raceDetectHookData", lazyBytes:
		return cache
	case "unknownFields", "XXX_presence":
		return ordinary
	}
	switch {
	case f.Tag.Get("protobuf_oneof") != "" && f.Type.Kind() == reflect.Interface:
		return oneof
	case f.Tag.Get("protobuf") != "":
		return ordinary
	}
	return unrecognised
}

// messageLayout returns the layout of a generated struct.
func messageLayout(t reflect.Type) layout {
	isRecognised := func(f reflect.StructField) bool { return roleOf(f) != unrecognised }
	if stored, _ := formOf(t); stored == asMessage && everyField(t, isRecognised) {
		return record
	}
	return message
}

func (n *node) setRole(r role) {
	n.role = r
	switch r {
	case oneof:
		n.layout = dynamic
	case cache:
		n.layout = lock
	}
}

// isGenerated reports whether n is a message that is walked as a record.
func (n *node) isGenerated() bool { return n.message != nil && n.layout == record }

// messageParts describes the fields of a generated struct.
func (b builder) messageParts(n *node) {
	n.partOfField = map[protoreflect.FieldNumber]int{}
	for f := range n.typ.Fields() {
		if number, isField := fieldNumberOf(f); isField {
			n.partOfField[number] = len(n.parts)
		}
		n.isLazy = n.isLazy || f.Name == lazyBytes
		held := b.build(nodeKey{typ: f.Type, scope: n.scope, role: roleOf(f)})
		n.parts = append(n.parts, part{node: held, index: f.Index[0], offset: int(f.Offset), private: !f.IsExported()})
	}
}

// fieldNumberOf reads a tag such as protobuf:"bytes,5,rep,name=bag".
func fieldNumberOf(f reflect.StructField) (_ protoreflect.FieldNumber, isField bool) {
	_, rest, _ := strings.Cut(f.Tag.Get("protobuf"), ",")
	digits, _, _ := strings.Cut(rest, ",")
	number, err := strconv.ParseInt(digits, 10, 32)
	return protoreflect.FieldNumber(number), err == nil
}

// decodeLazyFields must come before a record is copied, since the copy will not have the wire form of those fields.
func (n *node) decodeLazyFields(v reflect.Value) {
	if !n.isLazy {
		return
	}
	m := messageAt(v)
	for _, f := range n.message.children {
		m.Get(f.fd)
	}
}

// goField returns the Go slice or map that holds a repeated or a map field. The field must have been read
// through the library first, which decodes it if it is lazy. The value is zero if there is no such slice or map.
func goField(m protoMessage, f *protoField) (*node, reflect.Value) {
	pointer := reflect.ValueOf(m.Interface())
	n := nodeFor(pointer.Type().Elem())
	index, found := n.partOfField[f.fd.Number()]
	if !found || pointer.IsNil() {
		return nil, reflect.Value{}
	}
	p := &n.parts[index]
	v := p.of(pointer.Elem())
	if v.Kind() == reflect.Pointer { // as the opaque API holds a list of messages
		return p.elem, v.Elem()
	}
	return p.node, v
}
