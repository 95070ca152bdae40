package shape

import (
	"math/big"
	"net/netip"
	"reflect"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// scalar describes a value that is neither a container nor a message.
func (w *schemaWriter) scalar(n *node) *schema {
	switch n.form {
	case asBool:
		return &schema{Type: types{"boolean"}}
	case asString:
		return &schema{Type: types{"string"}}
	case asInt, asUint, asFloat:
		return w.number(numberName(n))
	case asNumber:
		return &schema{Type: types{"number"}}
	case asBuffer:
		return w.define("buffer", "buffer", w.buffer)
	case asTime, asText:
		return w.text(n.typ)
	}
	switch {
	case n.typ == reflect.TypeFor[big.Int]():
		return w.formatted("integer", "bigint", "a whole number in plain digits")
	case n.trusted && (n.typ.Name() == "RawMessage" || n.typ.Name() == "Value"):
		return w.anything()
	}
	return &schema{Description: "what " + n.typ.String() + " reads", Format: OwnFormat}
}

func (w *schemaWriter) anything() *schema {
	return w.define("any", "any", func() *schema { return &schema{Description: "any value"} })
}

// formatted describes a value of one JSON type, which CheckFormat knows more about.
func (w *schemaWriter) formatted(jsonType, format, description string) *schema {
	return w.define(format, format, func() *schema {
		return &schema{Description: description, Type: types{jsonType}, Format: format}
	})
}

func numberName(n *node) string {
	if n.form == asFloat {
		return floatName(8 * n.size)
	}
	return integerName(n.form == asInt, 8*n.size)
}

func floatName(bits int) string {
	if bits == 32 {
		return "float"
	}
	return "double"
}

func integerName(signed bool, bits int) string {
	if signed {
		return "int" + strconv.Itoa(bits)
	}
	return "uint" + strconv.Itoa(bits)
}

// number describes one of numberFormats.
func (w *schemaWriter) number(format string) *schema {
	f := numberFormats[format]
	if f.most == "" {
		return w.formatted("number", format, f.description())
	}
	return w.define(format, format, func() *schema {
		return &schema{
			Description: f.description(), Type: types{"integer"},
			Minimum: jsontext.Value(f.least), Maximum: jsontext.Value(f.most),
		}
	})
}

// quotedNumber describes one of numberFormats as a map's key, or under the tag option "string".
func (w *schemaWriter) quotedNumber(format string) *schema {
	name := "quoted_" + format
	return w.define(name, name, func() *schema {
		description := numberFormats[format].description() + ", in quotes"
		return &schema{Description: description, Type: types{"string"}, Format: format}
	})
}

// quoted describes a field with the tag option "string".
func (w *schemaWriter) quoted(n *node) *schema {
	switch n.form {
	case asBool:
		return quotedBool
	case asString:
		return w.formatted("string", "json-string", `text with quotes inside its quotes, such as "\"a\""`)
	case asNumber:
		return w.formatted("string", "json-number", "a number in quotes")
	}
	return w.quotedNumber(numberName(n))
}

var quotedBool = &schema{Description: `"true" or "false", in quotes`, Enum: []string{"true", "false"}}

// text describes a type that is stored by MarshalText.
func (w *schemaWriter) text(t reflect.Type) *schema {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return w.formatted("string", "date-time", timeDescription)
	case t == reflect.TypeFor[netip.Addr]():
		return w.formatted("string", "ip", "an IP address")
	case t.PkgPath() == "github.com/google/uuid" && t.Name() == "UUID":
		return w.define("uuid", "uuid", func() *schema {
			const pattern = "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"
			return &schema{Description: "a UUID in lower case", Type: types{"string"}, Pattern: pattern}
		})
	}
	return &schema{Description: "text that " + t.String() + " reads", Type: types{"string"}, Format: OwnFormat}
}

// textKey is text for the key of a map. A key has one spelling, as two for the same time would not load.
func (w *schemaWriter) textKey(t reflect.Type) *schema {
	if t == reflect.TypeFor[time.Time]() {
		return w.formatted("string", timeKeyFormat, timeDescription)
	}
	return w.text(t)
}

const timeDescription = "a time such as 2030-01-02T15:04:05Z"

func (w *schemaWriter) base64() *schema { return w.formatted("string", "byte", "bytes in base64") }

// buffer describes a []byte. It is stored as a Roblox buffer, and plain base64 loads as the same.
func (w *schemaWriter) buffer() *schema {
	object := &schema{
		Type: types{"object"},
		Properties: properties{
			{"m", onlyNull}, {"t", &schema{Const: jsontext.Value(`"buffer"`)}}, {"base64", w.base64()},
		},
		Required: []string{"m", "t", "base64"},
		Others:   nothing,
	}
	return &schema{Description: "bytes in base64", AnyOf: []*schema{w.base64(), object}}
}
