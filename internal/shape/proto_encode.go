package shape

import (
	"encoding/base64"
	"reflect"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"
)

func (e *encoder) message(p *messagePlan, m protoMessage, at place) {
	if !p.recursive || !m.IsValid() {
		e.messageContents(p, m, at)
		return
	}
	address := visit{at: reflect.ValueOf(m.Interface()).Pointer(), length: -int(message)}
	e.reference(address, at, func() { e.messageContents(p, m, at) })
}

func (e *encoder) messageContents(p *messagePlan, m protoMessage, at place) {
	switch p.spelling {
	case asOnlyField:
		e.protoField(p.fields[0], m.Get(p.fields[0].fd), at.item())
	case asChosenKind:
		if f := p.chosen(m); f != nil {
			e.protoValue(f, m.Get(f.fd), at.item())
		} else {
			e.bad("a " + p.String() + " has no kind set")
		}
	case asProtoText:
		e.spend(callCost)
		if text, err := protojson.Marshal(m.Interface()); err != nil {
			e.bad("the " + p.String() + " cannot be stored: " + err.Error())
		} else {
			e.out = append(e.out, text...)
		}
	case asTypedAny:
		e.typedAny(p, m, at.item())
	default:
		if e.open('{') {
			e.messageFields(p, m, at)
			e.close('}')
		}
	}
}

// chosen returns the field that is set in a message that is one oneof, or nil.
func (p *messagePlan) chosen(m protoMessage) *protoField {
	if fd := m.WhichOneof(p.descriptor.Oneofs().Get(0)); fd != nil {
		return p.fields[fd.Index()]
	}
	return nil
}

// written reports whether a field is stored. With all, those that are zero or
// not set are too, unless null would load as a value.
func (f *protoField) written(isSet, all bool) bool {
	return isSet || all && (!f.presence || !f.takesNull)
}

func (e *encoder) messageFields(p *messagePlan, m protoMessage, at place) {
	unknown := p.unknownIn(m)
	// A kept member may be another spelling of a field, and would be taken for it if that were absent.
	all := e.everyField || at.templated || unknown.members != nil
	for _, f := range p.fields {
		e.spend(valueCost)
		if isSet := m.Has(f.fd); f.written(isSet, all) && e.fits(0) {
			member := e.beginField(f.name, f.label)
			e.fieldOrNull(f, m, isSet, at)
			e.endMember(member)
		}
	}
	for _, f := range p.extensionsOf(m) {
		member := e.beginField(f.name, f.label)
		e.protoField(f, m.Get(f.fd), at.item())
		e.endMember(member)
	}
	e.out = append(e.out, unknown.members...)
	e.chosenMembers(p.choices(m, unknown))
	if unknown.binary != nil {
		member := e.beginEntry(binaryMember)
		e.bytes(unknown.binary)
		e.endMember(member)
	}
}

func (e *encoder) fieldOrNull(f *protoField, m protoMessage, isSet bool, at place) {
	if f.presence && !isSet {
		e.null()
	} else {
		e.protoField(f, m.Get(f.fd), at)
	}
}

// choices returns what ChosenMember lists for a message.
func (p *messagePlan) choices(m protoMessage, unknown unknownFields) (names []string) {
	if unknown.members == nil {
		return nil
	}
	for _, f := range p.fields {
		if !slices.Contains(unknown.vacant, f.oneof) {
			continue
		}
		wasCleared := slices.Contains(unknown.chosen, f.name) && m.WhichOneof(f.fd.ContainingOneof()) == nil
		if m.Has(f.fd) || wasCleared {
			names = append(names, f.name)
		}
	}
	if names == nil {
		return unknown.chosen // a newer build's choices, which this build cannot have changed
	}
	return names
}

func (e *encoder) chosenMembers(names []string) {
	if len(names) == 0 {
		return
	}
	e.out = append(e.out, `"`+ChosenMember+`":[`...)
	for _, name := range names {
		e.string(name)
		e.out = append(e.out, ',')
	}
	e.close(']')
	e.out = append(e.out, ',')
}

// protoField writes the whole value of a field.
func (e *encoder) protoField(f *protoField, v protoValue, at place) {
	switch {
	case f.isMap:
		e.protoMap(f, v.Map(), at)
	case f.list:
		e.protoItems(f, v.List(), 0, v.List().Len(), at)
	default:
		e.protoValue(f, v, at)
	}
}

func (e *encoder) protoItems(f *protoField, list protoreflect.List, from, to int, at place) {
	if !e.open('[') {
		return
	}
	for i := from; i < to && e.fits(0); i++ {
		e.path.pushIndex(i)
		e.protoValue(f, list.Get(i), at.item())
		e.endItem()
	}
	e.close(']')
}

func (e *encoder) protoMap(f *protoField, entries protoreflect.Map, at place) {
	if !e.open('{') {
		return
	}
	named, values := make([]namedEntry, 0, entries.Len()), make([]protoValue, 0, entries.Len())
	entries.Range(func(key protoreflect.MapKey, v protoValue) bool {
		e.spend(2 * entryCost)
		named, values = append(named, namedEntry{key.String(), len(values)}), append(values, v)
		return true
	})
	e.sortByName(named)
	for _, entry := range named {
		if e.fits(0) && e.usableKey(entry.name, nil) {
			member := e.beginEntry(entry.name)
			e.protoValue(f, values[entry.index], at.item())
			e.endMember(member)
		}
	}
	e.close('}')
}

// protoValue writes a single value, or one item or map value.
func (e *encoder) protoValue(f *protoField, v protoValue, at place) {
	e.spend(2 * valueCost)
	switch f.kind {
	case protoreflect.MessageKind:
		e.message(f.message, v.Message(), at)
	case protoreflect.BoolKind:
		e.out = strconv.AppendBool(e.out, v.Bool())
	case protoreflect.StringKind:
		e.string(v.String())
	case protoreflect.BytesKind:
		e.bytes(v.Bytes())
	case protoreflect.EnumKind:
		e.enum(f, v.Enum())
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		e.float(v.Float(), bitsOf(f.kind), at)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind, protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		e.out = strconv.AppendUint(e.out, v.Uint(), 10)
	default:
		e.out = strconv.AppendInt(e.out, v.Int(), 10)
	}
}

func bitsOf(kind protoreflect.Kind) int {
	switch kind {
	case protoreflect.DoubleKind, protoreflect.Int64Kind, protoreflect.Sint64Kind, protoreflect.Sfixed64Kind,
		protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return 64
	}
	return 32
}

func (e *encoder) bytes(content []byte) {
	const slice = 3 * (16 << 10) // a multiple of 3 needs no padding
	e.out = append(e.out, '"')
	for part := range slices.Chunk(content, slice) {
		if e.fits(len(part) / 3 * 4) {
			e.spend(len(part))
			e.out = base64.StdEncoding.AppendEncode(e.out, part)
		}
	}
	e.out = append(e.out, '"')
}

func (e *encoder) enum(f *protoField, number protoreflect.EnumNumber) {
	switch name := nameOfEnum(f.enum, number); {
	case f.takesNull:
		e.null()
	case name != "":
		e.string(name)
	default:
		e.out = strconv.AppendInt(e.out, int64(number), 10)
	}
}

// messageOfURL returns a new message of the type that an Any names. For a type
// that this build lacks it returns an Empty, to which every field is unknown.
func messageOfURL(url string) (*messagePlan, protoMessage) {
	m := new(emptypb.Empty).ProtoReflect()
	if typ, err := protoregistry.GlobalTypes.FindMessageByURL(url); err == nil {
		m = typ.New()
	}
	return planOfMessage(m.Descriptor()), m
}

func (e *encoder) typedAny(p *messagePlan, m protoMessage, at place) {
	url, content := m.Get(p.fields[0].fd).String(), m.Get(p.fields[1].fd).Bytes()
	inner, held := messageOfURL(url)
	e.spend(callCost + 8*len(content))
	switch err := (proto.UnmarshalOptions{AllowPartial: true}).Unmarshal(content, held.Interface()); {
	case err != nil:
		e.bad("the " + p.String() + " cannot be stored: " + err.Error())
	case url == "" && len(content) > 0:
		e.bad("a " + p.String() + " has a value and no type")
	case url == "":
		e.out = append(e.out, "{}"...)
	case e.open('{'):
		member := e.beginEntry(typeMember)
		e.string(url)
		e.endMember(member)
		if inner.spelling == asFields {
			e.messageFields(inner, held, at)
		} else {
			member = e.beginEntry(valueMember)
			e.message(inner, held, at)
			e.endMember(member)
		}
		e.close('}')
	}
}
