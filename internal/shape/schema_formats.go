package shape

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// JSON Schema has no keyword for "a 32-bit float holds this number" and its like, and leaves such things to formats.
// Each format here is checked by loading the value and storing it again, so it cannot disagree with a game server.
// Back ends record these names, so a name never changes its meaning.

// OwnFormat marks a value that only the game's code can judge, such as one with its own unmarshaler.
const OwnFormat = "own"

// numberFormat is a type of number. A float has no least and most.
type numberFormat struct {
	typ         reflect.Type
	least, most string
}

var numberFormats = map[string]numberFormat{
	"int8":   {reflect.TypeFor[int8](), "-128", "127"},
	"int16":  {reflect.TypeFor[int16](), "-32768", "32767"},
	"int32":  {reflect.TypeFor[int32](), "-2147483648", "2147483647"},
	"int64":  {reflect.TypeFor[int64](), "-9223372036854775808", "9223372036854775807"},
	"uint8":  {reflect.TypeFor[uint8](), "0", "255"},
	"uint16": {reflect.TypeFor[uint16](), "0", "65535"},
	"uint32": {reflect.TypeFor[uint32](), "0", "4294967295"},
	"uint64": {reflect.TypeFor[uint64](), "0", "18446744073709551615"},
	"float":  {typ: reflect.TypeFor[float32]()},
	"double": {typ: reflect.TypeFor[float64]()},
}

func (f numberFormat) description() string {
	if f.most == "" {
		return fmt.Sprintf("a number that a %d-bit float holds", f.typ.Bits())
	}
	return fmt.Sprintf("a whole number from %s to %s", f.least, f.most)
}

const timeKeyFormat = "date-time-key"

// textFormats are the types that are stored as a string.
var textFormats = map[string]reflect.Type{
	"date-time":        reflect.TypeFor[time.Time](),
	timeKeyFormat:      reflect.TypeFor[time.Time](),
	"byte":             reflect.TypeFor[[]byte](),
	"ip":               reflect.TypeFor[netip.Addr](),
	"google-datetime":  reflect.TypeFor[timestamppb.Timestamp](),
	"google-duration":  reflect.TypeFor[durationpb.Duration](),
	"google-fieldmask": reflect.TypeFor[fieldmaskpb.FieldMask](),
}

// quotedFormats are the types other than numberFormats whose JSON can lie inside a string.
var quotedFormats = map[string]reflect.Type{
	"json-string": reflect.TypeFor[string](),
	"json-number": reflect.TypeFor[stdjson.Number](),
}

// Formats lists the formats that CheckFormat knows.
func Formats() []string {
	names := slices.AppendSeq([]string{"bigint"}, maps.Keys(numberFormats))
	names = slices.AppendSeq(names, maps.Keys(textFormats))
	return slices.AppendSeq(names, maps.Keys(quotedFormats))
}

// ErrFormat is CheckFormat's error for a value that does not load. Any other says what the value would be stored as.
var ErrFormat = errors.New("it does not fit")

// CheckFormat returns nil if a valid JSON string or number has one of the Formats.
func CheckFormat(format string, value jsontext.Value) error {
	number, isNumber := numberFormats[format]
	switch {
	case format == "bigint" && !isPlainInteger(string(value)):
		return ErrFormat
	case textFormats[format] != nil:
		return checkStored(textFormats[format], value, format == timeKeyFormat)
	case quotedFormats[format] != nil:
		return checkQuoted(quotedFormats[format], value)
	case isNumber && value.Kind() == '"':
		return checkQuoted(number.typ, value)
	case isNumber:
		return checkStored(number.typ, value, false)
	}
	return nil
}

// checkStored takes another spelling of the stored value, unless it is to be exact.
func checkStored(t reflect.Type, value []byte, exact bool) error {
	stored, err := storedAs(t, value)
	if err == nil && (Altered(value, stored, stored) != nil || exact && string(value) != string(stored)) {
		return fmt.Errorf("it would be stored as %s", excerpt(string(stored)))
	}
	return err
}

func checkQuoted(t reflect.Type, value []byte) error {
	content, _ := jsontext.AppendUnquote(nil, value) // it is a valid string
	stored, err := storedAs(t, content)
	if err == nil && string(stored) != string(content) {
		return fmt.Errorf("it would be stored as %q", excerpt(string(stored)))
	}
	return err
}

// storedAs loads text as a value of the type, and encodes that.
func storedAs(t reflect.Type, text []byte) ([]byte, error) {
	n := nodeFor(t)
	v, d := n.alloc(), new(decoder)
	if d.read(text, func() { d.value(n, v, slot{}) }) != nil {
		return nil, ErrFormat
	}
	e := newEncoder(nil, MaxDepth)
	defer e.release()
	e.value(n, v, place{})
	draft, err := e.draft()
	if err != nil || len(draft.Repairs) > 0 {
		return nil, ErrFormat
	}
	return draft.text.JSON, nil
}
