package shape

import (
	"bytes"
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/outline"
)

// guarded runs the game's code, and turns its panic into an error.
func guarded(call func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return call()
}

// marshal calls the marshaler of the addressable v for the form asText or asJSON.
func marshal(f form, v reflect.Value) (out []byte, err error) {
	p := v.Addr().Interface()
	err = guarded(func() (err error) {
		if f == asText {
			out, err = p.(encoding.TextMarshaler).MarshalText()
		} else if _, streams := p.(json.MarshalerTo); streams {
			out, err = json.Marshal(p, json.Deterministic(true))
		} else {
			out, err = p.(json.Marshaler).MarshalJSON()
		}
		return err
	})
	return out, err
}

// unmarshal is the reverse of marshal. The unmarshaler may keep text.
func unmarshal(f form, v reflect.Value, text []byte) error {
	p := v.Addr().Interface()
	return guarded(func() error {
		if f == asText {
			return p.(encoding.TextUnmarshaler).UnmarshalText(text)
		}
		if _, streams := p.(json.UnmarshalerFrom); streams {
			return json.Unmarshal(text, p)
		}
		return p.(json.Unmarshaler).UnmarshalJSON(text)
	})
}

// marshal is the function of that name, for a value that others may be reading.
func (n *node) marshal(f form, v reflect.Value) ([]byte, error) {
	// A pointer receiver might write to the value, so it gets its own where that is sound.
	if n.mutates && !n.pinned && !n.trusted {
		own := n.alloc()
		own.Set(v)
		v = own
	}
	return marshal(f, v)
}

// marshalChecked also makes sure that the result loads, unless it is to be
// loaded without its type. The reason is "" if all is well.
func (e *encoder) marshalChecked(n *node, f form, v reflect.Value, at place) (out []byte, reason string) {
	if e.tracking && !n.trusted {
		e.lost = true
		return nil, "it has a marshaler"
	}
	out, err := n.marshal(f, v)
	e.spend(callCost + 4*len(out))
	if err != nil {
		return nil, fmt.Sprintf("the marshaler of %s failed: %v", n.typ, err)
	}
	loadsAsNil := f == asJSON && n.nilable() && string(out) == "null"
	if n.trusted || at.untyped || loadsAsNil || f == asJSON && !isJSON(out) {
		return out, ""
	}
	e.spend(callCost + 8*len(out))
	if err := unmarshal(f, n.alloc(), bytes.Clone(out)); err != nil {
		return nil, fmt.Sprintf("the unmarshaler of %s cannot read what its marshaler wrote: %v", n.typ, err)
	}
	return out, ""
}

func isJSON(text jsontext.Value) bool { return text.IsValid(jsontext.AllowInvalidUTF8(true)) }

// marshaled writes a value of the form asText or asJSON.
func (e *encoder) marshaled(n *node, v reflect.Value, at place) {
	if n.refusal != "" {
		e.drop(n.refusal)
	}
	start := len(e.out)
	switch out, reason := e.marshalChecked(n, n.form, v, at); {
	case reason != "":
		e.bad(reason)
	case n.form == asText:
		e.string(string(out))
	default:
		e.raw(n.typ.String(), out)
	}
	if e.holeAt(start) != nil {
		e.losses[len(e.losses)-1].contents = fingerprintOf(v)
	}
}

func (e *encoder) number(text string) {
	number := jsontext.Value(cmp.Or(text, "0"))
	if number.Kind() != '0' || !number.IsValid() {
		e.bad(strconv.Quote(excerpt(text)) + " is not a number")
		return
	}
	e.raw("json.Number", number)
}

func (e *encoder) time(t time.Time) {
	e.spend(floatCost)
	// RFC 3339 would drop the seconds of a zone's offset, and so move the instant.
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC()
	}
	if out, err := t.AppendText(append(e.out, '"')); err != nil {
		e.bad("the time cannot be stored: " + err.Error())
	} else {
		e.out = append(out, '"')
	}
}

// raw checks, compacts and writes what the marshaler of the named type returned.
func (e *encoder) raw(typeName string, text []byte) {
	if !e.fits(0) {
		return
	}
	start := len(e.out)
	out, err := jsontext.AppendFormat(e.out, text)
	if err != nil {
		out, err = jsontext.AppendFormat(e.out, text, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			e.bad(fmt.Sprintf("the marshaler of %s returned invalid JSON: %v", typeName, err))
			return
		}
		e.repair(badText)
	}
	e.out = out
	if room := e.maxDepth - len(e.path); len(text) > 2*room {
		if v, err := new(outline.Outline).Read(out[start:]); err != nil || v.Depth() > room {
			e.refuseDepth()
		}
	}
}
