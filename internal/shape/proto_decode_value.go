package shape

import (
	"bytes"
	"encoding/base64"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// protoValue reads a single value, or one item or map value. blank makes a new
// message for it. After an error the result is worthless.
func (d *decoder) protoValue(f *protoField, blank func() protoValue, at messageSlot) protoValue {
	switch kind := d.in.PeekKind(); {
	case f.message != nil:
		v := blank()
		d.message(f.message, v.Message(), at)
		return v
	case f.kind == protoreflect.BoolKind && (kind == 't' || kind == 'f'):
		d.token()
		return protoreflect.ValueOfBool(kind == 't')
	case f.kind == protoreflect.StringKind && kind == '"':
		return protoreflect.ValueOfString(string(d.content()))
	case f.kind == protoreflect.BytesKind && kind == '{':
		if object, ok := d.raw(); ok {
			return protoreflect.ValueOfBytes(d.buffer(object))
		}
	case (f.kind == protoreflect.FloatKind || f.kind == protoreflect.DoubleKind) && kind == '{':
		if number, ok := nonFinite(d.object()); ok {
			return protoFloat(f.kind, number)
		}
		d.mismatch(f.kind, kind)
	case f.kind == protoreflect.EnumKind && kind == '0' && d.strict:
		return d.knownEnumNumber(f.enum)
	case f.kind == protoreflect.BytesKind:
		return protoreflect.ValueOfBytes(d.bytes())
	case f.kind == protoreflect.EnumKind && kind == '"':
		return protoreflect.ValueOfEnum(d.enumByName(f.enum))
	case f.kind == protoreflect.EnumKind && kind == 'n' && f.takesNull:
		d.token()
		return protoreflect.ValueOfEnum(0)
	case f.kind == protoreflect.BoolKind || f.kind == protoreflect.StringKind || kind != '0' && kind != '"':
		d.mismatch(f.kind, kind)
	case kind == '"':
		return d.protoNumber(f.kind, d.content(), true)
	default:
		if number, ok := d.raw(); ok {
			return d.protoNumber(f.kind, number, false)
		}
	}
	return protoValue{}
}

// nonFiniteNames are protojson's spellings of the floats that JSON lacks.
var nonFiniteNames = map[string]float64{"NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1)}

func (d *decoder) protoNumber(kind protoreflect.Kind, text jsontext.Value, quoted bool) (v protoValue) {
	isNumber := !quoted || text.Kind() == '0' && text.IsValid()
	fits := false
	if kind == protoreflect.FloatKind || kind == protoreflect.DoubleKind {
		var f float64
		if isNumber {
			f, fits = parseFloat(string(text), bitsOf(kind))
		} else {
			f, fits = nonFiniteNames[string(text)]
		}
		v = protoFloat(kind, f)
	} else if isNumber {
		v, fits = protoInteger(kind, plainInteger(string(text)))
	}
	if !fits {
		d.fail("the stored number %s does not fit %s", excerpt(string(text)), kind)
	}
	return v
}

func protoFloat(kind protoreflect.Kind, f float64) protoValue {
	if kind == protoreflect.FloatKind {
		return protoreflect.ValueOfFloat32(float32(f))
	}
	return protoreflect.ValueOfFloat64(f)
}

func (d *decoder) knownEnumNumber(enum protoreflect.EnumDescriptor) protoValue {
	number, _ := d.raw()
	v := d.protoNumber(protoreflect.EnumKind, number, false)
	if d.err == nil && enum.Values().ByNumber(v.Enum()) == nil {
		d.fail("the enum %s has no value %d", enum.FullName(), v.Enum())
	}
	return v
}

// protoInteger reads decimal digits as an integer or an enum.
func protoInteger(kind protoreflect.Kind, digits string) (v protoValue, fits bool) {
	switch kind {
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		u, err := strconv.ParseUint(digits, 10, 32)
		return protoreflect.ValueOfUint32(uint32(u)), err == nil
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		u, err := strconv.ParseUint(digits, 10, 64)
		return protoreflect.ValueOfUint64(u), err == nil
	}
	i, err := strconv.ParseInt(digits, 10, bitsOf(kind))
	switch {
	case kind == protoreflect.EnumKind:
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(i)), err == nil
	case bitsOf(kind) == 32:
		return protoreflect.ValueOfInt32(int32(i)), err == nil
	}
	return protoreflect.ValueOfInt64(i), err == nil
}

// bytes reads base64 in any of the forms that protojson takes.
func (d *decoder) bytes() []byte {
	if kind := d.in.PeekKind(); kind != '"' {
		d.mismatch(protoreflect.BytesKind, kind)
		return nil
	}
	text, encoding := bytes.TrimRight(d.content(), "="), base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	content, err := encoding.AppendDecode([]byte{}, text)
	if err != nil {
		d.fail("the string is not base64: %v", err)
	}
	return content
}

func (d *decoder) enumByName(enum protoreflect.EnumDescriptor) protoreflect.EnumNumber {
	name := protoreflect.Name(d.content())
	if value := enum.Values().ByName(name); value != nil {
		return value.Number()
	}
	// A newer build's name is an identifier, and no enum has two that differ only in case.
	const maxNameBytes = 256
	couldBeNewer := !d.strict && name.IsValid() && len(name) <= maxNameBytes
	for i := range enum.Values().Len() {
		couldBeNewer = couldBeNewer && fold(string(enum.Values().Get(i).Name())) != fold(string(name))
	}
	if couldBeNewer {
		if number, ok := standInFor(enum, string(name)); ok {
			d.strays++
			return number
		}
	}
	d.fail("the enum %s has no value %s", enum.FullName(), strconv.Quote(excerpt(string(name))))
	return 0
}
