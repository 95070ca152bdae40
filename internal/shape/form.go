package shape

import (
	"encoding"
	stdjson "encoding/json"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"
)

// form says how a value is stored.
type form uint8

const (
	asLayout form = iota // a container: its layout decides
	asBool
	asInt
	asUint
	asFloat
	asString
	asNumber // encoding/json.Number
	asBuffer
	asTime
	asText    // by MarshalText
	asJSON    // by MarshalJSON or MarshalJSONTo
	asMessage // in protobuf's JSON form
	asNothing // cannot be stored; node.refusal says why
)

// formOf returns how a type is stored and, if all or a part of it cannot be, why not.
func formOf(t reflect.Type) (form, string) {
	switch t {
	case reflect.TypeFor[time.Time]():
		return asTime, ""
	case reflect.TypeFor[stdjson.Number]():
		return asNumber, ""
	}
	// A message that was given a marshaler is stored by it. The well-known types
	// come with marshalers that write the same form as ours.
	if d := descriptorOf(t); d != nil && (!hasMarshaler(t) || d.ParentFile().Package() == wellKnownPackage) {
		return asMessage, ""
	}
	if own := marshalerOf(reflect.PointerTo(t)); own != asLayout {
		if inheritsMarshaler(t) {
			return own, t.String() + " takes its marshaler from an embedded field, which leaves out its other fields"
		}
		return own, ""
	}
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return asInt, ""
	case zero.CanUint():
		return asUint, ""
	case zero.CanFloat():
		return asFloat, ""
	}
	switch t.Kind() {
	case reflect.Bool:
		return asBool, ""
	case reflect.String:
		return asString, ""
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 && !hasMarshaler(t.Elem()) {
			return asBuffer, ""
		}
	case reflect.Map:
		if keyForm(t.Key()) == asNothing {
			return asNothing, "a map's keys must be strings or integers, or have MarshalText and UnmarshalText, and " +
				t.Key().String() + " is none of these"
		}
	}
	if l := layoutOf(t, stored); l == immutable || l == handle || l == lock || l == opaque {
		return asNothing, "a value of type " + t.String() + " cannot be stored"
	}
	return asLayout, ""
}

func keyForm(t reflect.Type) form {
	p := reflect.PointerTo(t)
	switch zero := reflect.Zero(t); {
	case implements[encoding.TextMarshaler](p) && implements[encoding.TextUnmarshaler](p):
		return asText
	case t.Kind() == reflect.String:
		return asString
	case zero.CanInt():
		return asInt
	case zero.CanUint():
		return asUint
	}
	return asNothing
}

func implements[I any](t reflect.Type) bool { return t.Implements(reflect.TypeFor[I]()) }

func marshalerOf(t reflect.Type) form {
	switch {
	case implements[json.Marshaler](t), implements[json.MarshalerTo](t):
		return asJSON
	case implements[encoding.TextMarshaler](t):
		return asText
	}
	return asLayout
}

func hasMarshaler(t reflect.Type) bool { return marshalerOf(reflect.PointerTo(t)) != asLayout }

// hasUnmarshaler reports whether the type can read the form asJSON or asText.
func hasUnmarshaler(t reflect.Type, f form) bool {
	p := reflect.PointerTo(t)
	if f == asText {
		return implements[encoding.TextUnmarshaler](p)
	}
	return implements[json.Unmarshaler](p) || implements[json.UnmarshalerFrom](p)
}

// isTrusted lists the common types whose marshalers need no check.
func isTrusted(t reflect.Type) bool {
	switch t.PkgPath() {
	case "math/big", "net/netip", "github.com/google/uuid",
		"encoding/json", "encoding/json/jsontext", "github.com/go-json-experiment/json/jsontext":
		return true
	}
	return false
}
