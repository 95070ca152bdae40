package shape

import (
	"bytes"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// treeWalk visits the messages inside a message that could close a cycle. The protobuf library would
// overflow the stack on one, which ends the process, so this walk comes first.
type treeWalk struct {
	above []protoMessage
	count int
}

// isTree reports whether the protobuf library can copy and compare m.
func (p *messagePlan) isTree(m protoMessage) bool {
	return !p.recursive || new(treeWalk).walk(p, m)
}

func (w *treeWalk) walk(p *messagePlan, m protoMessage) bool {
	// More messages than this cannot be stored, unless they are the same few over and over.
	const maxMessages, maxDepth = 1 << 24, 4 * MaxDepth
	w.count++
	if w.count > maxMessages || len(w.above) > maxDepth || slices.Contains(w.above, m) {
		return false
	}
	w.above = append(w.above, m)
	for _, f := range p.children {
		if f.message.recursive && m.Has(f.fd) && !w.field(f, m.Get(f.fd)) {
			return false
		}
	}
	w.above = w.above[:len(w.above)-1]
	return true
}

func (w *treeWalk) field(f *protoField, v protoValue) bool {
	switch {
	case f.isMap:
		return w.entries(f, v.Map())
	case f.list:
		for list, i := v.List(), 0; i < list.Len(); i++ {
			if !w.walk(f.message, list.Get(i).Message()) {
				return false
			}
		}
		return true
	}
	return w.walk(f.message, v.Message())
}

func (w *treeWalk) entries(f *protoField, entries protoreflect.Map) bool {
	isTree := true
	entries.Range(func(_ protoreflect.MapKey, v protoValue) bool {
		isTree = w.walk(f.message, v.Message())
		return isTree
	})
	return isTree
}

// overwriteMessage is overwriter.overwrite for a message. translate gives the
// message that stands for one of src's children.
func overwriteMessage(p *messagePlan, dst, src protoMessage, translate func(protoMessage) protoMessage) (changed bool) {
	for _, f := range p.fields {
		changed = overwriteField(f, dst, src, translate) || changed
	}
	for _, f := range slices.Concat(p.extensionsOf(dst), p.extensionsOf(src)) {
		if dst.Has(f.fd) != src.Has(f.fd) || !dst.Get(f.fd).Equal(src.Get(f.fd)) {
			changed = overwriteField(f, dst, src, cloneForGame) || changed
		}
	}
	if !bytes.Equal(dst.GetUnknown(), src.GetUnknown()) {
		dst.SetUnknown(slices.Clone(src.GetUnknown()))
		changed = true
	}
	// Protobuf does not tell an empty map from a nil one, and the game expects to write to it.
	if p.maps != nil && (changed || isEmptyMessage(dst)) {
		for _, f := range p.maps {
			dst.Mutable(f.fd)
		}
	}
	return changed
}

// cloneForGame is proto.Clone, but leaves no map nil.
func cloneForGame(m protoMessage) protoMessage {
	own := m.New()
	overwriteMessage(planOfMessage(m.Descriptor()), own, m, cloneForGame)
	return own
}

// set is Set, but never writes through the pointer of an optional field or a
// oneof, which the game may have given to other messages too.
func (f *protoField) set(m protoMessage, v protoValue) {
	if f.presence {
		m.Clear(f.fd)
	}
	m.Set(f.fd, v)
}

func overwriteField(f *protoField, dst, src protoMessage, translate func(protoMessage) protoMessage) (changed bool) {
	own := func(v protoValue) protoValue {
		switch {
		case f.kind == protoreflect.BytesKind:
			return protoreflect.ValueOfBytes(append([]byte{}, v.Bytes()...))
		case f.message == nil:
			return v
		case !v.Message().IsValid():
			return protoreflect.ValueOfMessage(v.Message().New())
		}
		return protoreflect.ValueOfMessage(translate(v.Message()))
	}
	// A list or a map is replaced and never written to, as a callback may have made two fields share it.
	var wanted protoValue
	switch {
	case f.isMap:
		from, was := src.Get(f.fd).Map(), dst.Get(f.fd).Map()
		if from.Len() == 0 && was.Len() == 0 {
			return false
		}
		wanted = dst.NewField(f.fd)
		same := from.Len() == was.Len()
		from.Range(func(key protoreflect.MapKey, v protoValue) bool {
			v = own(v)
			same = same && f.identical(was.Get(key), v)
			wanted.Map().Set(key, v)
			return true
		})
		if same {
			return false
		}
	case !src.Has(f.fd):
		if !dst.Has(f.fd) {
			return false
		}
		dst.Clear(f.fd)
		return true
	case f.list:
		from, was := src.Get(f.fd).List(), dst.Get(f.fd).List()
		wanted = dst.NewField(f.fd)
		same := from.Len() == was.Len()
		for i := range from.Len() {
			v := own(from.Get(i))
			same = same && f.identical(was.Get(i), v)
			wanted.List().Append(v)
		}
		if same {
			return false
		}
	default:
		wanted = own(src.Get(f.fd))
		if dst.Has(f.fd) && f.identical(dst.Get(f.fd), wanted) {
			return false
		}
	}
	f.set(dst, wanted)
	return true
}

// identical compares one value or item of the field, and messages by their address. a may be invalid.
func (f *protoField) identical(a, b protoValue) bool {
	switch {
	case !a.IsValid():
		return false
	case f.message != nil:
		return a.Message().Interface() == b.Message().Interface()
	case f.kind == protoreflect.FloatKind || f.kind == protoreflect.DoubleKind:
		return math.Float64bits(a.Float()) == math.Float64bits(b.Float())
	}
	return a.Equal(b)
}

// same compares one value or item of the field, and messages by their contents.
func (f *protoField) same(a, b protoValue) bool {
	if f.message != nil {
		return proto.Equal(a.Message().Interface(), b.Message().Interface())
	}
	return f.identical(a, b)
}

// sameField compares the whole field of two messages.
func (f *protoField) sameField(a, b protoMessage) bool {
	return a.Has(f.fd) == b.Has(f.fd) && a.Get(f.fd).Equal(b.Get(f.fd))
}

func (w *walker) sameMessage(p *messagePlan, a, b protoMessage) bool {
	w.spend(callCost)
	if !p.isTree(b) {
		w.lost = true
		return false
	}
	return proto.Equal(a.Interface(), b.Interface())
}
