package shape

import (
	"cmp"
	"encoding"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/wire/outline"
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

func marshalText(v any) ([]byte, error) { return v.(encoding.TextMarshaler).MarshalText() }

func marshalJSON(v any) ([]byte, error) {
	if _, streams := v.(json.MarshalerTo); streams {
		return json.Marshal(v, json.Deterministic(true))
	}
	return v.(json.Marshaler).MarshalJSON()
}

func unmarshalText(v any, content []byte) error {
	return guarded(func() error { return v.(encoding.TextUnmarshaler).UnmarshalText(content) })
}

func unmarshalJSON(v any, raw []byte) error {
	return guarded(func() error {
		if _, streams := v.(json.UnmarshalerFrom); streams {
			return json.Unmarshal(raw, v)
		}
		return v.(json.Unmarshaler).UnmarshalJSON(raw)
	})
}

func (e *encoder) call(n *node, r ref, marshal func(any) ([]byte, error)) (out []byte) {
	// A pointer receiver gets its own value: it might write to it, and r may lie
	// in the arena.
	if n.mutates {
		own := n.alloc()
		n.value(own).Set(n.value(r))
		r = own
	}
	err := guarded(func() (err error) {
		out, err = marshal(n.pointer(r))
		return err
	})
	if err != nil {
		e.refuse(fmt.Sprintf("the marshaler of %s failed: %v", n.typ, err))
	}
	e.spend(callCost + 4*len(out))
	return out
}

// marshaled writes a value that has its own spelling.
func (e *encoder) marshaled(n *node, r ref) {
	if n.refusal != "" {
		e.repair(n.refusal)
	}
	switch n.form {
	case asTime:
		e.time(*as[time.Time](r))
	case asNumber:
		number := jsontext.Value(cmp.Or(*as[string](r), "0"))
		if number.Kind() != '0' || !number.IsValid() {
			e.refuse(strconv.Quote(excerpt(string(number))) + " is not a number")
		}
		e.raw(n, number)
	case asText:
		e.string(stringOf(e.call(n, r, marshalText)))
	default:
		e.raw(n, e.call(n, r, marshalJSON))
	}
}

func (e *encoder) time(t time.Time) {
	e.spend(floatCost)
	// RFC 3339 would drop the seconds of a zone's offset, and so move the instant.
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC()
	}
	if out, err := t.AppendText(append(e.out, '"')); err != nil {
		e.refuse("the time cannot be stored: " + err.Error())
	} else {
		e.out = append(out, '"')
	}
}

// raw checks, compacts and writes what a marshaler returned.
func (e *encoder) raw(n *node, text []byte) {
	if !e.fits(0) {
		return
	}
	start := len(e.out)
	out, err := jsontext.AppendFormat(e.out, text)
	if err != nil {
		if out, err = jsontext.AppendFormat(e.out, text, jsontext.AllowInvalidUTF8(true)); err != nil {
			e.refuse(fmt.Sprintf("the marshaler of %s returned invalid JSON: %v", n.typ, err))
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
