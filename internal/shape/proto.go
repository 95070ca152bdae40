package shape

import (
	"reflect"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A protobuf message is stored in protobuf's JSON form, with two departures that
// protojson reads all the same: 64-bit integers are numbers, and where a template
// could refill a field, it is written even if it is zero or not set.

type (
	protoMessage = protoreflect.Message
	protoValue   = protoreflect.Value
)

const wellKnownPackage = "google.protobuf"

// descriptorOf returns nil unless t is the struct of a generated message.
func descriptorOf(t reflect.Type) (d protoreflect.MessageDescriptor) {
	if t.Kind() != reflect.Struct || !implements[proto.Message](reflect.PointerTo(t)) {
		return nil
	}
	// A struct that embeds a message has its methods too, and they may panic on its zero value.
	_ = guarded(func() error {
		if m := messageAt(reflect.New(t).Elem()); reflect.TypeOf(m.Interface()).Elem() == t {
			d = m.Descriptor()
		}
		return nil
	})
	return d
}

// messageAt returns the addressable struct v as a message.
func messageAt(v reflect.Value) protoMessage {
	return v.Addr().Interface().(proto.Message).ProtoReflect()
}

func isEmptyMessage(m protoMessage) bool {
	empty := len(m.GetUnknown()) == 0
	m.Range(func(protoreflect.FieldDescriptor, protoValue) bool {
		empty = false
		return false
	})
	return empty
}

// spelling says how a message is stored. All but the first are for well-known types.
type spelling uint8

const (
	asFields     spelling = iota // an object
	asOnlyField                  // as its one field is: the wrappers, Struct and ListValue
	asChosenKind                 // Value: as the field that is set is
	asTypedAny                   // Any: the object of the message in it, with "@type"
	asProtoText                  // a string that protojson writes: Timestamp, Duration and FieldMask
)

func spellingOf(d protoreflect.MessageDescriptor) spelling {
	if d.FullName().Parent() != wellKnownPackage {
		return asFields
	}
	switch d.Name() {
	case "BoolValue", "Int32Value", "Int64Value", "UInt32Value", "UInt64Value", "FloatValue", "DoubleValue",
		"StringValue", "BytesValue", "Struct", "ListValue":
		return asOnlyField
	case "Value":
		return asChosenKind
	case "Any":
		return asTypedAny
	case "Timestamp", "Duration", "FieldMask":
		return asProtoText
	}
	return asFields
}

// messagePlan is the plan for one message type. It does not change once it is built.
type messagePlan struct {
	descriptor protoreflect.MessageDescriptor
	spelling   spelling
	fields     []*protoField
	children   []*protoField // those that hold messages
	maps       []*protoField
	names      names
	extensible bool
	recursive  bool // it can hold a message that can hold itself
}

func (p *messagePlan) String() string { return string(p.descriptor.FullName()) }

// takesNull reports whether null is one of the type's values.
func (p *messagePlan) takesNull() bool { return p.spelling == asChosenKind }

// protoField is a field of a message, or an extension.
type protoField struct {
	fd          protoreflect.FieldDescriptor
	name, label string // the label is the name quoted, with its colon
	list, isMap bool
	presence    bool // being set differs from being zero
	oneof       int  // the index of its oneof, or -1

	// These describe the field's value, or each item or map value.
	kind      protoreflect.Kind
	enum      protoreflect.EnumDescriptor
	message   *messagePlan
	takesNull bool
}

func (f *protoField) String() string {
	switch {
	case f.isMap:
		return "a map"
	case f.list:
		return "a list"
	}
	return f.kind.String()
}

func (f *protoField) isSingle() bool { return !f.list && !f.isMap }

var (
	messagePlans sync.Map // descriptor to finished *messagePlan
	planning     sync.Mutex
)

func planOfMessage(d protoreflect.MessageDescriptor) *messagePlan {
	if p, ok := messagePlans.Load(d); ok {
		return p.(*messagePlan)
	}
	planning.Lock()
	defer planning.Unlock()
	unfinished := map[protoreflect.MessageDescriptor]*messagePlan{}
	var build func(protoreflect.MessageDescriptor) *messagePlan
	build = func(d protoreflect.MessageDescriptor) *messagePlan {
		if p, ok := messagePlans.Load(d); ok {
			return p.(*messagePlan)
		}
		if p := unfinished[d]; p != nil {
			return p
		}
		p := &messagePlan{descriptor: d, spelling: spellingOf(d), extensible: d.ExtensionRanges().Len() > 0}
		unfinished[d] = p
		for i := range d.Fields().Len() {
			f := newProtoField(d.Fields().Get(i), build)
			p.fields = append(p.fields, f)
			p.names.add(f.name, f.fd.TextName())
			if f.isMap {
				p.maps = append(p.maps, f)
			}
			if f.message != nil {
				p.children = append(p.children, f)
			}
		}
		return p
	}
	root := build(d)
	for _, p := range unfinished {
		p.recursive = p.reachesLoop(map[*messagePlan]bool{})
	}
	for d, p := range unfinished {
		messagePlans.Store(d, p)
	}
	return root
}

func newProtoField(
	fd protoreflect.FieldDescriptor, plan func(protoreflect.MessageDescriptor) *messagePlan,
) *protoField {
	label, _ := jsontext.AppendQuote(nil, fd.JSONName()) // protobuf's names are UTF-8
	f := &protoField{
		fd: fd, name: fd.JSONName(), label: string(label) + ":",
		list: fd.IsList(), isMap: fd.IsMap(), presence: fd.HasPresence(), oneof: -1,
	}
	if oneof := fd.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() {
		f.oneof = oneof.Index()
	}
	if f.isMap {
		fd = fd.MapValue()
	}
	f.kind, f.enum = fd.Kind(), fd.Enum()
	if fd.Message() != nil {
		f.kind, f.message = protoreflect.MessageKind, plan(fd.Message())
	}
	f.takesNull = f.message != nil && f.message.takesNull() ||
		f.enum != nil && f.enum.FullName() == wellKnownPackage+".NullValue"
	return f
}

// reachesLoop searches for a message that can hold itself. above is true for the
// plans that lead here, and false for those already searched.
func (p *messagePlan) reachesLoop(above map[*messagePlan]bool) bool {
	if loops, seen := above[p]; seen {
		return loops
	}
	above[p] = true
	found := slices.ContainsFunc(p.children, func(f *protoField) bool { return f.message.reachesLoop(above) })
	above[p] = false
	return found
}

// extensionsOf returns the extensions that are set in m, in the order of their numbers.
func (p *messagePlan) extensionsOf(m protoMessage) (set []*protoField) {
	if !p.extensible {
		return nil
	}
	m.Range(func(fd protoreflect.FieldDescriptor, _ protoValue) bool {
		if fd.IsExtension() {
			set = append(set, newProtoField(fd, planOfMessage))
		}
		return true
	})
	slices.SortFunc(set, func(a, b *protoField) int { return int(a.fd.Number() - b.fd.Number()) })
	return set
}

// refills is the function of that name for a message.
func (p *messagePlan) refills(template protoMessage, path string) string {
	for _, f := range p.fields {
		if p.spelling == asFields && f.presence && template.Has(f.fd) {
			return path + nameStep(f.name)
		}
	}
	return ""
}

// mayHaveMember reports whether m could be stored as an object with a member of this name.
func (p *messagePlan) mayHaveMember(m protoMessage, name string) bool {
	if p.spelling == asOnlyField && p.fields[0].isMap {
		return m.Get(p.fields[0].fd).Map().Has(protoreflect.ValueOfString(name).MapKey())
	}
	return p.spelling != asFields || p.names.has(name)
}
