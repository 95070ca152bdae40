package shape

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// messageSlot is slot for a message.
type messageSlot struct {
	template  protoMessage // nil if the template has no message here
	templated bool
	inAny     bool // its object also names its type
}

// rootMessage reads a message that no other message holds.
func (d *decoder) rootMessage(p *messagePlan, v reflect.Value, at slot) {
	own := messageSlot{templated: at.templated}
	if at.template.IsValid() {
		own.template = messageAt(at.template)
	}
	d.message(p, messageAt(v), own)
}

func (d *decoder) message(p *messagePlan, m protoMessage, at messageSlot) {
	switch p.spelling {
	case asOnlyField:
		d.protoField(p.fields[0], m, messageSlot{})
	case asChosenKind:
		d.chosenKind(p, m)
	case asProtoText:
		if text, ok := d.raw(); ok {
			d.protoRead(p, protojson.Unmarshal(text, m.Interface()))
		}
	case asTypedAny:
		d.typedAny(p, m)
	default:
		d.messageFields(p, m, at)
	}
}

func (d *decoder) protoRead(p *messagePlan, err error) {
	if err != nil {
		d.fail("the stored value does not fit %s: %v", p, err)
	}
}

// valueFields are the fields of a google.protobuf.Value, by the kind of JSON that each holds.
var valueFields = map[jsontext.Kind]string{
	'n': "nullValue", '0': "numberValue", '"': "stringValue", 't': "boolValue", 'f': "boolValue",
	'{': "structValue", '[': "listValue",
}

func (d *decoder) chosenKind(p *messagePlan, m protoMessage) {
	kind := d.in.PeekKind()
	if name, ok := valueFields[kind]; ok {
		d.protoField(p.fields[p.names.exact[name]], m, messageSlot{})
	} else {
		d.mismatch(p, kind)
	}
}

// messageReader is the state of reading one message's object.
type messageReader struct {
	plan    *messagePlan
	to      protoMessage
	at      messageSlot
	seen    []bool // by field
	unknown unknownFields
	rivals  []oneofMember // those that were read after another of their oneof
}

type oneofMember struct {
	field *protoField
	value protoValue
}

func (d *decoder) messageFields(p *messagePlan, m protoMessage, at messageSlot) {
	r := d.messageReaders.take()
	defer d.messageReaders.giveBack(r)
	*r = messageReader{plan: p, to: m, at: at, seen: allFalse(r.seen, len(p.fields))}
	if d.open(p, '{') {
		d.members(objectReader{memberReader: r, names: &p.names, seen: r.seen})
	}
	d.settleOneofs(r)
	if d.err != nil {
		return
	}
	if at.templated {
		p.fillAbsent(m, at.template, r.seen)
	}
	if r.unknown.binary != nil {
		d.mergeBinary(m, r.unknown.binary)
	}
	if r.unknown.members != nil {
		r.unknown.vacant = r.vacantOneofs()
		p.keep(m, r.unknown)
	}
}

// mergeBinary adds fields in the wire format to m. This build may know some of them.
func (d *decoder) mergeBinary(m protoMessage, binary []byte) {
	all := m.New().Interface()
	err := proto.UnmarshalOptions{AllowPartial: true}.Unmarshal(binary, all)
	if err == nil {
		proto.Merge(m.Interface(), all)
	} else {
		m.SetUnknown(binary)
	}
	if !d.strict {
		return
	}
	known := m.New().Interface()
	err = proto.UnmarshalOptions{AllowPartial: true, DiscardUnknown: true}.Unmarshal(binary, known)
	if err != nil || !proto.Equal(known, all) {
		d.fail("it has fields that %s lacks", m.Descriptor().FullName())
	}
}

func (r *messageReader) readField(d *decoder, i int) {
	r.seen[i] = d.messageField(r, r.plan.fields[i], r.at)
}

func (r *messageReader) retract(int) bool { return false }

// messageField reads one field. It is not present if it is a null that means nothing.
func (d *decoder) messageField(r *messageReader, f *protoField, at messageSlot) (present bool) {
	if d.in.PeekKind() == 'n' && (!f.takesNull || !f.isSingle()) {
		d.token()
		d.mayRepeat = d.mayRepeat || !f.presence
		return f.presence
	}
	at.inAny = false
	if at.template != nil && f.message != nil && f.isSingle() && at.template.Has(f.fd) {
		at.template = at.template.Get(f.fd).Message()
	} else {
		at.template = nil
	}
	if f.oneof >= 0 && r.to.WhichOneof(f.fd.ContainingOneof()) != nil {
		r.rivals = append(r.rivals, oneofMember{
			f, d.protoValue(f, func() protoValue { return r.to.NewField(f.fd) }, at),
		})
	} else {
		d.protoField(f, r.to, at)
	}
	return true
}

// settleOneofs deals with a oneof that has several members stored. That is
// sound only if an older build chose one while it kept the others.
func (d *decoder) settleOneofs(r *messageReader) {
	for _, rival := range r.rivals {
		if slices.Contains(r.unknown.chosen, rival.field.name) && d.err == nil {
			r.to.Set(rival.field.fd, rival.value)
		}
	}
	for _, rival := range r.rivals {
		oneof := rival.field.fd.ContainingOneof()
		if set := r.to.WhichOneof(oneof).JSONName(); !slices.Contains(r.unknown.chosen, set) {
			d.fail("both %q and %q are stored, and the oneof %s holds only one", set, rival.field.name, oneof.Name())
		}
	}
	// A member that the older build chose and then cleared has replaced the others too.
	for _, name := range r.unknown.chosen {
		i, known := r.plan.names.exact[name]
		if !known || r.plan.fields[i].oneof < 0 {
			continue
		}
		set := r.to.WhichOneof(r.plan.fields[i].fd.ContainingOneof())
		if set != nil && !slices.Contains(r.unknown.chosen, set.JSONName()) {
			r.to.Clear(set)
		}
	}
}

// vacantOneofs lists the oneofs to which one of the unknown members could belong.
func (r *messageReader) vacantOneofs() (vacant []int) {
	oneofs := r.plan.descriptor.Oneofs()
	for i := range oneofs.Len() {
		set := r.to.WhichOneof(oneofs.Get(i))
		if !oneofs.Get(i).IsSynthetic() && (set == nil || slices.Contains(r.unknown.chosen, set.JSONName())) {
			vacant = append(vacant, i)
		}
	}
	return vacant
}

func (r *messageReader) readUnknown(d *decoder, name string) {
	switch extension := r.plan.extension(name); {
	case name == typeMember && r.at.inAny:
		d.raw()
	case name == binaryMember:
		r.unknown.binary = d.bytes()
	case name == ChosenMember:
		if text, ok := d.raw(); ok {
			d.protoRead(r.plan, json.Unmarshal(text, &r.unknown.chosen))
		}
	case extension != nil:
		d.messageField(r, extension, messageSlot{})
	default:
		d.stray(r.plan.String())
		r.unknown.members = d.appendMember(r.unknown.members, name)
	}
}

// extension returns the extension of this message that a name such as [game.title] stands for, or nil.
func (p *messagePlan) extension(name string) *protoField {
	if !p.extensible || !strings.HasPrefix(name, "[") || !strings.HasSuffix(name, "]") {
		return nil
	}
	typ, err := protoregistry.GlobalTypes.FindExtensionByName(protoreflect.FullName(name[1 : len(name)-1]))
	if err != nil || typ.TypeDescriptor().ContainingMessage().FullName() != p.descriptor.FullName() {
		return nil
	}
	return newProtoField(typ.TypeDescriptor(), planOfMessage)
}

// fillAbsent is the function of that name for a message. template may be nil.
func (p *messagePlan) fillAbsent(m, template protoMessage, present []bool) {
	oneofPresent := func(oneof int) bool {
		for i, f := range p.fields {
			if f.oneof == oneof && present[i] {
				return true
			}
		}
		return false
	}
	for i, f := range p.fields {
		// A field that takes null is absent whenever it is not set, so its absence says nothing.
		absent := !present[i] && f.written(false, true) && (f.oneof < 0 || !oneofPresent(f.oneof))
		if absent && template != nil {
			overwriteField(f, m, template, cloneForGame)
		}
		if f.isMap {
			m.Mutable(f.fd) // the game expects to write to it
		}
	}
}

// protoField reads the whole value of a field into m.
func (d *decoder) protoField(f *protoField, m protoMessage, at messageSlot) {
	switch {
	case f.isMap:
		entries := m.Mutable(f.fd).Map()
		key := f.fd.MapKey().Kind()
		if key != protoreflect.StringKind && key != protoreflect.BoolKind && d.in.PeekKind() == '[' {
			d.listAsMap(func(name string) { d.protoEntry(f, entries, name) })
			return
		}
		for open := d.open(f, '{'); open && d.more(); d.path.pop() {
			name := string(d.content())
			d.path.pushName(name)
			d.protoEntry(f, entries, name)
		}
	case f.list:
		list := m.Mutable(f.fd).List()
		for open := d.open(f, '['); open && d.more(); d.path.pop() {
			d.path.pushIndex(list.Len())
			if v := d.protoValue(f, list.NewElement, messageSlot{}); d.err == nil {
				list.Append(v)
			}
		}
	default:
		if v := d.protoValue(f, func() protoValue { return m.NewField(f.fd) }, at); d.err == nil {
			m.Set(f.fd, v)
		}
	}
}

func (d *decoder) protoEntry(f *protoField, entries protoreflect.Map, name string) {
	key, fits := protoreflect.ValueOfString(name), true
	switch kind := f.fd.MapKey().Kind(); kind {
	case protoreflect.StringKind:
	case protoreflect.BoolKind:
		key, fits = protoreflect.ValueOfBool(name == "true"), name == "true" || name == "false"
	default:
		key, fits = protoInteger(kind, name)
	}
	if !fits {
		d.fail("the stored key does not fit %s", f.fd.MapKey().Kind())
	}
	v, before := d.protoValue(f, entries.NewValue, messageSlot{}), entries.Len()
	if d.err != nil {
		return
	}
	entries.Set(key.MapKey(), v)
	if entries.Len() == before {
		d.fail("two stored keys are the same %s", f.fd.MapKey().Kind())
	}
}

func (d *decoder) typedAny(p *messagePlan, m protoMessage) {
	text, ok := d.raw()
	if !ok {
		return
	}
	text = bytes.Clone(text)
	var members map[string]jsontext.Value
	var url string
	if string(text) != "[]" { // Roblox's spelling of an empty object
		d.protoRead(p, json.Unmarshal(text, &members))
	}
	if len(members) == 0 {
		return
	}
	if json.Unmarshal(members[typeMember], &url) != nil || url == "" {
		d.fail("a %s needs a member %s that names its type", p, strconv.Quote(typeMember))
		return
	}
	inner, held := messageOfURL(url)
	if inner.spelling == asFields {
		d.reread(text, func() { d.messageFields(inner, held, messageSlot{inAny: true}) })
	} else {
		d.wellKnownInAny(inner, held, members)
	}
	content, err := proto.MarshalOptions{AllowPartial: true, Deterministic: true}.Marshal(held.Interface())
	d.protoRead(p, err)
	m.Set(p.fields[0].fd, protoreflect.ValueOfString(url))
	m.Set(p.fields[1].fd, protoreflect.ValueOfBytes(content))
}

func (d *decoder) wellKnownInAny(p *messagePlan, m protoMessage, members map[string]jsontext.Value) {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		d.path.pushName(name)
		switch name {
		case typeMember:
		case valueMember:
			d.reread(members[name], func() { d.message(p, m, messageSlot{}) })
		case binaryMember: // from a build that lacks the type
			d.reread(members[name], func() { d.mergeBinary(m, d.bytes()) })
		default:
			d.fail("%s has no such field", p)
		}
		d.path.pop()
	}
}
