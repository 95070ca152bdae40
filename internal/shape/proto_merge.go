package shape

import (
	"bytes"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// mergeMessage is merger.merge for a message. base and target are trees.
func (m *merger) mergeMessage(p *messagePlan, live, base, target protoMessage) {
	for _, f := range slices.Concat(p.fields, p.extensionsOf(base), p.extensionsOf(target)) {
		inAll := live.Has(f.fd) && base.Has(f.fd) && target.Has(f.fd)
		switch {
		case f.sameField(base, target):
		case !inAll || f.message == nil && !f.isMap:
			overwriteField(f, live, target, func(m protoMessage) protoMessage { return m })
		case f.isMap:
			live.Set(f.fd, m.mergeEntries(f, live, base.Get(f.fd).Map(), target.Get(f.fd).Map()))
		case f.list:
			live.Set(f.fd, m.mergeItems(f, live, base.Get(f.fd).List(), target.Get(f.fd).List()))
		default:
			f.set(live, m.mergeValue(f, live.Get(f.fd), base.Get(f.fd), target.Get(f.fd)))
		}
	}
	if !bytes.Equal(base.GetUnknown(), target.GetUnknown()) {
		live.SetUnknown(target.GetUnknown())
	}
}

// mergeValue returns the merged state of one value or item. live and base may be invalid.
func (m *merger) mergeValue(f *protoField, live, base, target protoValue) protoValue {
	switch {
	case !live.IsValid() || !base.IsValid():
		return target
	case f.same(base, target):
		return live
	case f.message == nil || !live.Message().IsValid():
		return target
	}
	own := live.Message()
	if m.unshare {
		own = own.New()
		overwriteMessage(f.message, own, live.Message(), func(m protoMessage) protoMessage { return m })
	}
	m.mergeMessage(f.message, own, base.Message(), target.Message())
	return protoreflect.ValueOfMessage(own)
}

func (m *merger) mergeEntries(f *protoField, live protoMessage, base, target protoreflect.Map) protoValue {
	old, merged := live.Get(f.fd).Map(), live.NewField(f.fd)
	old.Range(func(key protoreflect.MapKey, v protoValue) bool {
		if !base.Has(key) { // a bad value that was left out of what is stored
			merged.Map().Set(key, v)
		}
		return true
	})
	target.Range(func(key protoreflect.MapKey, v protoValue) bool {
		merged.Map().Set(key, m.mergeValue(f, old.Get(key), base.Get(key), v))
		return true
	})
	return merged
}

func (m *merger) mergeItems(f *protoField, live protoMessage, base, target protoreflect.List) protoValue {
	old, merged := live.Get(f.fd).List(), live.NewField(f.fd)
	origins := originsOf(m.protoLists(f, base, target), func(i, j int) bool {
		return relatedMessages(f.message, base.Get(i).Message(), target.Get(j).Message())
	})
	for j, i := range origins {
		if i == added || old.Len() != base.Len() {
			merged.List().Append(target.Get(j))
		} else {
			merged.List().Append(m.mergeValue(f, old.Get(i), base.Get(i), target.Get(j)))
		}
	}
	return merged
}

// relatedMessages is merger.related for messages.
func relatedMessages(p *messagePlan, a, b protoMessage) bool {
	return proto.Equal(a.Interface(), b.Interface()) ||
		slices.ContainsFunc(p.fields, func(f *protoField) bool { return a.Has(f.fd) && f.sameField(a, b) })
}
