package shape

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A stored message may have members that this build's type lacks. They are kept in the message's own unknown
// fields, so they follow it through copies, lists and trades.

// These members are the library's own. No field can have such a name.
const (
	// binaryMember holds the message's unknown fields in the wire format, as base64.
	binaryMember = "@unknown"
	// ChosenMember lists the members of oneofs that a build set while it kept
	// fields that it did not know, one of which may be of the same oneof. A
	// member stays listed when it is cleared, so that what it replaced stays gone.
	ChosenMember = "@chosen"
	// typeMember and valueMember are protobuf's, for an Any.
	typeMember, valueMember = "@type", "value"
)

// unknownFields is what a message holds besides its fields.
type unknownFields struct {
	members []byte   // compact JSON, each member followed by a comma
	vacant  []int    // the oneofs that had no known member set when those were loaded
	chosen  []string // what ChosenMember listed then
	binary  []byte   // in the wire format
}

// keptNumber is the unknown field that holds all but binary. Protobuf
// reserves this number, so no message can declare it.
const keptNumber = protowire.FirstReservedNumber

// keptKey signs that field. A game may store a message that a client sent, and
// the client must not be able to write members into the stored JSON.
var keptKey = []byte(rand.Text())

const (
	signatureBytes = 16
	nameSeparator  = "\x00"
)

func (p *messagePlan) sign(content []byte) []byte {
	mac := hmac.New(sha256.New, keptKey)
	mac.Write([]byte(p.descriptor.FullName() + " "))
	mac.Write(content)
	return mac.Sum(nil)[:signatureBytes]
}

// keep adds all but binary to the unknown fields of m.
func (p *messagePlan) keep(m protoMessage, u unknownFields) {
	content := protowire.AppendBytes(nil, u.members)
	content = protowire.AppendString(content, strings.Join(u.chosen, nameSeparator))
	for _, oneof := range u.vacant {
		content = protowire.AppendVarint(content, uint64(oneof))
	}
	field := protowire.AppendTag(nil, keptNumber, protowire.BytesType)
	field = protowire.AppendBytes(field, slices.Concat(p.sign(content), content))
	m.SetUnknown(append(field, m.GetUnknown()...))
}

func (p *messagePlan) unknownIn(m protoMessage) (u unknownFields) {
	for raw := m.GetUnknown(); len(raw) > 0; {
		number, kind, size := protowire.ConsumeField(raw)
		if size < 0 {
			u.binary = append(u.binary, raw...)
			break
		}
		field := raw[:size]
		raw = raw[size:]
		var signed []byte
		if number == keptNumber && kind == protowire.BytesType {
			signed, _ = protowire.ConsumeBytes(field[protowire.SizeTag(number):])
		}
		if len(signed) <= signatureBytes || !hmac.Equal(signed[:signatureBytes], p.sign(signed[signatureBytes:])) {
			u.binary = append(u.binary, field...)
			continue
		}
		u.addKept(signed[signatureBytes:])
	}
	return u
}

// addKept reads what keep wrote. A message has several of these after proto.Merge.
func (u *unknownFields) addKept(content []byte) {
	members, size := protowire.ConsumeBytes(content)
	content = content[size:]
	u.members = mergeMembers(u.members, members)

	chosen, size := protowire.ConsumeString(content)
	if chosen != "" {
		u.chosen = append(u.chosen, strings.Split(chosen, nameSeparator)...)
	}
	for content = content[size:]; len(content) > 0; content = content[size:] {
		var oneof uint64
		oneof, size = protowire.ConsumeVarint(content)
		u.vacant = append(u.vacant, int(oneof))
	}
}

// mergeMembers takes and returns members in the form of unknownFields.
func mergeMembers(dst, src []byte) []byte {
	if dst == nil {
		return src
	}
	// The members were checked when they were read, so no step here can fail.
	parse := func(members []byte) any {
		object, _ := Parse(slices.Concat([]byte("{"), members[:len(members)-1], []byte("}")), nil)
		return object
	}
	merged, _ := Format(mergeUntyped(parse(dst), parse(src)), nil)
	return append(merged[1:len(merged)-1], ',')
}

// mergeUntyped does what proto.Merge would, as far as JSON shows a field's type.
func mergeUntyped(dst, src any) any {
	switch src := src.(type) {
	case []any:
		if list, isList := dst.([]any); isList {
			return append(list, src...)
		}
		return src
	case map[string]any:
		object, isObject := dst.(map[string]any)
		if !isObject {
			return src
		}
		for name, member := range src {
			object[name] = mergeUntyped(object[name], member)
		}
		return object
	}
	if isZero := src == nil || reflect.ValueOf(src).IsZero(); isZero && dst != nil {
		return dst
	}
	return src
}

// enumName is a stored name that this build's enum lacks.
type enumName struct {
	enum protoreflect.FullName
	name string
}

type enumNumber struct {
	enum   protoreflect.FullName
	number protoreflect.EnumNumber
}

// standIns gives each such name a number that its enum lacks too. The game sees
// an unrecognised value, as it would after reading the wire format.
var standIns = struct {
	sync.RWMutex
	numbers map[enumName]protoreflect.EnumNumber
	names   map[enumNumber]string
}{numbers: map[enumName]protoreflect.EnumNumber{}, names: map[enumNumber]string{}}

// maxStandIns bounds the unknown enum names that one process remembers.
const maxStandIns = 100_000

func standInFor(enum protoreflect.EnumDescriptor, name string) (number protoreflect.EnumNumber, ok bool) {
	standIns.Lock()
	defer standIns.Unlock()
	key := enumName{enum.FullName(), name}
	if number, known := standIns.numbers[key]; known {
		return number, true
	}
	if len(standIns.numbers) >= maxStandIns {
		return 0, false
	}
	// No real enum has numbers this low. The hash gives a name the same number in every process.
	const span = 1 << 29
	number = protoreflect.EnumNumber(-2*span - int32(xxhash.Sum64String(name)%span))
	for enum.Values().ByNumber(number) != nil || standIns.names[enumNumber{key.enum, number}] != "" {
		number--
	}
	standIns.numbers[key] = number
	standIns.names[enumNumber{key.enum, number}] = name
	return number, true
}

// nameOfEnum returns "" for a number that has no name.
func nameOfEnum(enum protoreflect.EnumDescriptor, number protoreflect.EnumNumber) string {
	if value := enum.Values().ByNumber(number); value != nil {
		return string(value.Name())
	}
	standIns.RLock()
	defer standIns.RUnlock()
	return standIns.names[enumNumber{enum.FullName(), number}]
}
