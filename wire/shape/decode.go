package shape

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/wire/pack"
)

// decoder reads JSON into zero values. After an error it reads nothing more.
type decoder struct {
	meter
	in       *jsontext.Decoder
	path     trail
	strict   bool // unknown fields are errors everywhere
	literal  bool // Roblox's buffers and numerics stay objects inside an any
	expanded int  // bytes in buffers so far
	err      *Problem

	// Reading a name into its place shows most repeats, far more cheaply than the
	// tokenizer would. Where it cannot, the text is checked again at the end.
	mayRepeat bool
	unquoted  []byte
}

// slot is what decoding a value depends on besides the text.
type slot struct {
	template  ref  // the template's value here, or nil
	templated bool // reached through struct fields alone
}

var tokenizers = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// read runs body on data, which must hold exactly one value.
func (d *decoder) read(data []byte, body func()) error {
	outer := d.in
	d.in = tokenizers.Get().(*jsontext.Decoder)
	d.in.Reset(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	if body(); d.err == nil {
		if _, err := d.in.ReadToken(); !errors.Is(err, io.EOF) {
			d.fail("not valid JSON: text follows the value")
		}
	}
	if d.err == nil && d.mayRepeat {
		d.in.Reset(bytes.NewBuffer(data))
		d.skip()
	}
	d.in.Reset(new(bytes.Buffer))
	tokenizers.Put(d.in)
	if d.in = outer; d.err != nil {
		return d.err
	}
	return nil
}

func (d *decoder) root(data []byte, n *node, r, template ref, table bool) (k Kept, err error) {
	err = d.read(data, func() {
		if kind := d.in.PeekKind(); table && kind != '{' && kind != '[' {
			d.mismatch(n, kind)
		} else {
			k.root = d.value(n, r, slot{template, true})
		}
	})
	return k, err
}

func (d *decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.err = d.path.problem(fmt.Sprintf(format, args...))
	}
}

func (d *decoder) ok(err error) bool {
	if err != nil {
		d.fail("not valid JSON: %v", err)
	}
	return d.err == nil
}

// token consumes a token whose text is not needed.
func (d *decoder) token() {
	_, err := d.in.ReadToken()
	d.ok(err)
}

// raw returns the next value's text, which is valid until the next read.
func (d *decoder) raw() (jsontext.Value, bool) {
	v, err := d.in.ReadValue()
	d.spend(2*valueCost + 2*len(v))
	return v, d.ok(err)
}

// skip checks and consumes the only value in the text.
func (d *decoder) skip() {
	for d.token(); d.err == nil && d.in.StackDepth() > 0; d.token() {
		d.spend(valueCost)
	}
}

// more reports whether the open list or object goes on, and closes it if not.
func (d *decoder) more() bool {
	if d.err != nil {
		return false
	}
	d.spend(4 * valueCost)
	if kind := d.in.PeekKind(); kind == ']' || kind == '}' || kind == 0 {
		d.token()
		return false
	}
	return true
}

// content returns the next string's content, which is valid until the next read.
func (d *decoder) content() []byte {
	quoted, ok := d.raw()
	switch {
	case !ok:
		return nil
	case bytes.IndexByte(quoted, '\\') < 0:
		return quoted[1 : len(quoted)-1]
	}
	d.unquoted, _ = jsontext.AppendUnquote(d.unquoted[:0], quoted) // it was checked when it was read
	return d.unquoted
}

var kindNames = map[jsontext.Kind]string{
	'n': "null", 't': "a boolean", 'f': "a boolean", '"': "a string", '0': "a number", '{': "an object", '[': "a list",
}

func (d *decoder) mismatch(n *node, kind jsontext.Kind) {
	if kind == 0 {
		d.token() // reports the syntax error
	}
	d.fail("%s is stored where the type has %s", kindNames[kind], n.typ)
}

// open starts a list or an object. Where the other kind is stored and is empty,
// as Roblox may write it, it consumes that and returns false.
func (d *decoder) open(n *node, want jsontext.Kind) bool {
	kind := d.in.PeekKind()
	if kind == '[' || kind == '{' {
		if d.token(); kind == want || !d.more() {
			return kind == want
		}
	}
	d.mismatch(n, kind)
	return false
}

// skipNull consumes a null where the type has no use for one. As on Roblox, it
// then means that there is no value.
func (d *decoder) skipNull(n *node) bool {
	if n.nilable() || n.form == asJSON || d.in.PeekKind() != 'n' {
		return false
	}
	d.token()
	d.mayRepeat = true
	return true
}

func (d *decoder) value(n *node, r ref, at slot) *kept {
	kind := d.in.PeekKind()
	switch {
	case kind == 'n' && n.nilable():
		d.token()
		if n.layout == mapping && !at.template.isNil() && !at.template.target().isNil() {
			n.value(r).Set(reflect.MakeMap(n.typ)) // the game expects to write to it
		}
	case n.form != asLayout:
		d.scalar(n, r, kind)
	case n.layout == record:
		return d.record(n, r, at)
	case n.layout == pointer:
		if !at.template.isNil() {
			at.template = at.template.target()
		}
		*as[ref](r) = n.elem.alloc()
		return d.value(n.elem, r.target(), at)
	case n.layout == dynamic:
		*as[any](r) = d.any()
	case n.layout == mapping:
		d.mapping(n, r)
	default:
		d.list(n, r)
	}
	return nil
}

func (d *decoder) scalar(n *node, r ref, kind jsontext.Kind) {
	switch {
	case n.form == asJSON:
		d.unmarshal(n, r)
	case n.form == asString && kind == '"':
		*as[string](r) = string(d.content())
	case n.form == asBool && (kind == 't' || kind == 'f'):
		d.token()
		*as[bool](r) = kind == 't'
	case (n.form == asInt || n.form == asUint || n.form == asFloat || n.form == asNumber) && kind == '0':
		if number, ok := d.raw(); ok {
			d.number(n, r, stringOf(number))
		}
	case n.form == asFloat && kind == '{':
		d.numeric(n, r)
	case n.form == asTime && kind == '"':
		d.unmarshaled(n, as[time.Time](r).UnmarshalText(d.content()))
	case n.form == asText && kind == '"':
		d.unmarshaled(n, unmarshalText(n.pointer(r), bytes.Clone(d.content())))
	case n.form == asBuffer && kind == '"':
		var err error
		if *as[[]byte](r), err = base64.StdEncoding.AppendDecode([]byte{}, d.content()); err != nil {
			d.fail("the string is not base64: %v", err)
		}
	case n.form == asBuffer && kind == '{':
		if object, ok := d.raw(); ok {
			*as[[]byte](r) = d.buffer(object)
		}
	case n.form == asBuffer && kind == '[':
		d.list(n, r)
	default:
		d.mismatch(n, kind)
	}
}

func (d *decoder) number(n *node, r ref, number string) {
	fits := true
	switch n.form {
	case asNumber:
		*as[string](r) = string(bytesOf(number))
	case asFloat:
		f, err := strconv.ParseFloat(number, 8*n.size)
		fits = err == nil && (!isPlainInteger(number) || spells(number, f, 8*n.size))
		n.setFloat(r, f)
	default:
		fits = n.setInteger(r, n.form, plainInteger(number))
	}
	if !fits {
		d.fail("the stored number %s does not fit %s", excerpt(number), n.typ)
	}
}

func (d *decoder) numeric(n *node, r ref) {
	object := d.object()
	if f, ok := nonFinite(object); ok {
		n.setFloat(r, f)
	} else {
		d.mismatch(n, '{')
	}
}

func (d *decoder) buffer(object []byte) []byte {
	b, err := pack.ReadBuffer(object, pack.MaxExpanded-d.expanded)
	if err != nil {
		d.fail("%v", err)
	}
	d.expanded += len(b)
	return b
}

func (d *decoder) unmarshal(n *node, r ref) {
	raw, ok := d.raw()
	if !ok {
		return
	}
	d.mayRepeat = d.mayRepeat || raw.Kind() == '{' || raw.Kind() == '['
	err := unmarshalJSON(n.pointer(r), bytes.Clone(raw))
	if err != nil && string(raw) == "[]" { // Roblox's spelling of an empty object
		n.value(r).SetZero()
		err = unmarshalJSON(n.pointer(r), []byte("{}"))
	}
	d.unmarshaled(n, err)
}

func (d *decoder) unmarshaled(n *node, err error) {
	if err != nil {
		d.fail("the unmarshaler of %s failed: %v", n.typ, err)
	}
}

func (d *decoder) list(n *node, r ref) {
	if n.layout == slice {
		*as[list](r) = emptyList
	}
	if !d.open(n, '[') {
		return
	}
	for i := 0; d.more(); i++ {
		if n.layout == slice {
			resize(n, r, i+1)
		} else if i == n.length {
			d.fail("the stored list is longer than %s", n.typ)
			return
		}
		d.path.pushIndex(i)
		if !d.skipNull(n.elem) {
			d.value(n.elem, n.item(n.items(r), i), slot{})
		}
		d.path.pop()
	}
}

func (d *decoder) any() any {
	switch kind := d.in.PeekKind(); kind {
	case '"':
		return string(d.content())
	case '0':
		if number, ok := d.raw(); ok {
			return untypedNumber(stringOf(number))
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
