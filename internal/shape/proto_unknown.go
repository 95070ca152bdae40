package shape

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// What a stored message has and this build lacks travels inside the message, so
// it follows the message through copies, lists and trades.

// These members are the library's own. No field can have such a name.
const (
	// binaryMember holds the message's unknown fields in the wire format, as base64.
	binaryMember = "@unknown"
	// chosenMember lists the members of oneofs that a build set while it kept
	// fields that it did not know, one of which may be of the same oneof.
	chosenMember = "@chosen"
	// typeMember and valueMember are protobuf's, for an Any.
	typeMember, valueMember = "@type", "value"
)

// unknownFields is what a message holds besides its fields.
type unknownFields struct {
	members []byte // compact JSON, each member followed by a comma
	vacant  []int  // the oneofs that had no known member set when those were loaded
	binary  []byte // in the wire format
}

// keptNumber is the unknown field that holds members and vacant. Protobuf
// reserves this number, so no message can declare it.
const keptNumber = protowire.FirstReservedNumber

// keptKey signs that field. A game may store a message that a client sent, and
// the client must not be able to write members into the stored JSON.
var keptKey = []byte(rand.Text())

const signatureBytes = 16

func (p *messagePlan) sign(content []byte) []byte {
	mac := hmac.New(sha256.New, keptKey)
	mac.Write([]byte(p.descriptor.FullName() + " "))
	mac.Write(content)
	return mac.Sum(nil)[:signatureBytes]
}

// keep adds members and vacant to the unknown fields of m.
func (p *messagePlan) keep(m protoMessage, u unknownFields) {
	content := protowire.AppendBytes(nil, u.members)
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
		content := signed[signatureBytes:]
		u.members, size = protowire.ConsumeBytes(content)
		u.vacant = nil
		for content = content[size:]; len(content) > 0; content = content[size:] {
			var oneof uint64
			oneof, size = protowire.ConsumeVarint(content)
			u.vacant = append(u.vacant, int(oneof))
		}
	}
	return u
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
