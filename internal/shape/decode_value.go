package shape

import (
	"bytes"
	"encoding/base64"
	"reflect"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/pack"
)

// skipNull consumes a null where the type has no use for one. As on Roblox, it
// then means that there is no value.
func (d *decoder) skipNull(n *node) bool {
	takesNull := n.nilable() || n.form == asJSON || n.form == asMessage && n.message.takesNull()
	if takesNull || d.in.PeekKind() != 'n' {
		return false
	}
	d.token()
	return true
}

// value reads the next value into v, and returns the fields that its type lacks.
func (d *decoder) value(n *node, v reflect.Value, at slot) *kept {
	kind := d.in.PeekKind()
	switch {
	case kind == 'n' && n.nilable():
		d.token()
		if v.Kind() == reflect.Map && at.template.IsValid() && !at.template.IsNil() {
			v.Set(reflect.MakeMap(n.typ)) // the game expects to write to it
		}
	case n.form == asMessage:
		d.rootMessage(n.message, v, at)
	case n.form != asLayout:
		d.scalar(n, v, kind)
	case n.layout == record:
		return d.record(n, v, at)
	case n.layout == pointer:
		if at.template.IsValid() {
			at.template = at.template.Elem()
		}
		v.Set(reflect.New(n.elem.typ))
		return d.value(n.elem, v.Elem(), at)
	case n.layout == dynamic:
		if held := d.any(); held != nil {
			v.Set(reflect.ValueOf(held))
		}
	case n.layout == mapping:
		d.mapping(n, v)
	default:
		d.list(n, v)
	}
	return nil
}

func (d *decoder) scalar(n *node, v reflect.Value, kind jsontext.Kind) {
	switch {
	case n.form == asJSON:
		d.unmarshal(n, v)
	case n.form == asString && kind == '"':
		v.SetString(string(d.content()))
	case n.form == asBool && (kind == 't' || kind == 'f'):
		d.token()
		v.SetBool(kind == 't')
	case (n.form == asInt || n.form == asUint || n.form == asFloat || n.form == asNumber) && kind == '0':
		if number, ok := d.raw(); ok && !setNumber(n, v, number) {
			d.fail("the stored number %s does not fit %s", excerpt(string(number)), n.typ)
		}
	case n.form == asNumber && kind == '"':
		d.quoted(func() { d.scalar(n, v, d.in.PeekKind()) })
	case n.form == asFloat && kind == '{':
		if f, ok := nonFinite(d.object()); ok {
			v.SetFloat(f)
		} else {
			d.mismatch(n.typ, kind)
		}
	case n.form == asTime && kind == '"':
		d.unmarshaled(n, v.Addr().Interface().(*time.Time).UnmarshalText(d.content()))
	case n.form == asText && kind == '"':
		d.unmarshaled(n, unmarshal(asText, v, bytes.Clone(d.content())))
	case n.form == asBuffer && kind == '"':
		content, err := base64.StdEncoding.AppendDecode([]byte{}, d.content())
		if err != nil {
			d.fail("the string is not base64: %v", err)
		}
		v.SetBytes(content)
	case n.form == asBuffer && kind == '{':
		if object, ok := d.raw(); ok {
			v.SetBytes(d.buffer(object))
		}
	case n.form == asBuffer && kind == '[':
		d.list(n, v)
	default:
		d.mismatch(n.typ, kind)
	}
}

// quoted runs read on the content of the next string.
func (d *decoder) quoted(read func()) { d.reread(bytes.Clone(d.content()), read) }

// setNumber reports whether the number fits.
func setNumber(n *node, v reflect.Value, number []byte) bool {
	switch n.form {
	case asNumber:
		v.SetString(string(number))
		return true
	case asFloat:
		f, fits := parseFloat(string(number), 8*n.size)
		v.SetFloat(f)
		return fits
	}
	return setInteger(n, v, n.form, plainInteger(string(number)))
}

// setInteger stores decimal digits as asInt or asUint, and reports whether they fit.
func setInteger(n *node, v reflect.Value, f form, digits string) bool {
	if f == asInt {
		i, err := strconv.ParseInt(digits, 10, 8*n.size)
		v.SetInt(i)
		return err == nil
	}
	u, err := strconv.ParseUint(digits, 10, 8*n.size)
	v.SetUint(u)
	return err == nil
}

func (d *decoder) buffer(object []byte) []byte {
	b, err := pack.ReadBuffer(object, pack.MaxExpanded-d.expanded)
	if err != nil {
		d.fail("%v", err)
	}
	d.expanded += len(b)
	return b
}

func (d *decoder) unmarshal(n *node, v reflect.Value) {
	raw, ok := d.raw()
	if !ok {
		return
	}
	d.mayRepeat = d.mayRepeat || raw.Kind() == '{' || raw.Kind() == '['
	err := unmarshal(asJSON, v, bytes.Clone(raw))
	if err != nil && string(raw) == "[]" { // Roblox's spelling of an empty object
		v.SetZero()
		err = unmarshal(asJSON, v, []byte("{}"))
	}
	d.unmarshaled(n, err)
}

func (d *decoder) unmarshaled(n *node, err error) {
	if err != nil {
		d.fail("the unmarshaler of %s failed: %v", n.typ, err)
	}
}

func (d *decoder) list(n *node, v reflect.Value) {
	if n.layout == array || !n.elem.pinned {
		d.items(n, v)
		return
	}
	// Growing the slice would move its items, which may point to themselves.
	raw, ok := d.raw()
	var items []jsontext.Value
	if ok && json.Unmarshal(raw, &items) == nil {
		v.Grow(len(items))
	}
	d.reread(raw, func() { d.items(n, v) })
}

func (d *decoder) items(n *node, v reflect.Value) {
	for i, open := 0, d.open(n.typ, '['); open && d.more(); i++ {
		if n.layout == slice {
			d.growList(n, v, i)
		} else if i == n.length {
			d.fail("the stored list is longer than %s", n.typ)
			return
		}
		d.path.pushIndex(i)
		if !d.skipNull(n.elem) {
			d.value(n.elem, v.Index(i), slot{})
		}
		d.path.pop()
	}
	if n.layout == slice && v.IsNil() {
		resize(v, 0)
	}
	d.lastList, d.lastLength = n, v.Len()
}

// growList adds one item to a slice of the given length.
func (d *decoder) growList(n *node, v reflect.Value, length int) {
	const maxGuess = 8 // items
	if length == 0 && d.lastList == n {
		v.Grow(min(d.lastLength, maxGuess))
	}
	if length == v.Cap() {
		v.Grow(1)
	}
	v.SetLen(length + 1)
}

func (d *decoder) any() any {
	switch kind := d.in.PeekKind(); kind {
	case '"':
		return string(d.content())
	case '0':
		if number, ok := d.raw(); ok {
			return untypedNumber(string(number))
		}
	case 't', 'f':
		d.token()
		return kind == 't'
	case '[':
		items := []any{}
		for d.token(); d.more(); d.path.pop() {
			d.path.pushIndex(len(items))
			items = append(items, d.any())
		}
		return items
	case '{':
		return d.robloxValue(d.object())
	default:
		d.token()
	}
	return nil
}

func (d *decoder) object() map[string]any {
	object := map[string]any{}
	for d.token(); d.more(); d.path.pop() {
		name := string(d.content())
		d.path.pushName(name)
		before := len(object)
		object[name] = d.any()
		d.mayRepeat = d.mayRepeat || len(object) == before
	}
	return object
}

// robloxValue returns the number or the bytes that an object stands for, or
// else the object. A game's map that only looks like a buffer must still load.
func (d *decoder) robloxValue(object map[string]any) any {
	if d.literal || len(object) != 3 {
		return object
	}
	if f, ok := nonFinite(object); ok {
		return f
	}
	if isRobloxValue(object, "buffer") {
		if text, err := json.Marshal(object); err == nil {
			if b, err := pack.ReadBuffer(text, pack.MaxExpanded-d.expanded); err == nil {
				d.expanded += len(b)
				return b
			}
		}
	}
	return object
}
