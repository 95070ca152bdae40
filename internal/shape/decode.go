package shape

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// decoder reads JSON into zero values. After an error it reads nothing more.
type decoder struct {
	meter
	in   *jsontext.Decoder
	path trail
	err  *Problem

	strict         bool // unknown fields are errors everywhere
	literal        bool // Roblox's buffers and numerics stay objects inside an any
	sharedWithLuau bool
	mustFit        func(path []string) bool // see DecodeOptions
	unfit          bool                     // err is about such a member
	strays         int                      // fields and enum values that the type lacks
	expanded       int                      // bytes in buffers so far

	// An object must not repeat a name, and the tokenizer's check for that is slow. Storing each member in its
	// field or map shows most repeats at almost no cost. Where it cannot, the text is checked again at the end.
	mayRepeat bool
	unquoted  []byte

	recordReaders  reusable[recordReader]
	messageReaders reusable[messageReader]
	// Lists of one type tend to be alike, so the length of the last is the first guess for the next.
	lastList   *node
	lastLength int
}

// slot is what decoding a value depends on besides the text.
type slot struct {
	template  reflect.Value // the template's value here, if it has one
	templated bool          // reached through struct fields alone
}

var tokenizers = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// read runs body on data, which must hold exactly one value.
func (d *decoder) read(data []byte, body func()) error {
	d.reread(data, body)
	if d.mayRepeat {
		d.tokenize(data, d.skip)
	}
	return d.problem()
}

func (d *decoder) problem() error {
	if d.err != nil {
		return d.err
	}
	return nil
}

// reread runs body on other text, such as a part of the text that was put aside.
func (d *decoder) reread(data []byte, body func()) {
	d.tokenize(data, body, jsontext.AllowDuplicateNames(true))
}

func (d *decoder) tokenize(data []byte, body func(), options ...jsontext.Options) {
	if d.err != nil {
		return
	}
	outer := d.in
	d.in = tokenizers.Get().(*jsontext.Decoder)
	d.in.Reset(bytes.NewBuffer(data), options...)
	body()
	if _, err := d.in.ReadToken(); !errors.Is(err, io.EOF) {
		d.fail("not valid JSON: text follows the value")
	}
	d.in.Reset(new(bytes.Buffer))
	tokenizers.Put(d.in)
	d.in = outer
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

// mismatch fails because the next value is of a kind that the named type cannot hold.
func (d *decoder) mismatch(typ fmt.Stringer, kind jsontext.Kind) {
	if kind == 0 {
		d.token() // reports the syntax error
	}
	d.fail("%s is stored where the type has %s", kindNames[kind], typ)
}

// open starts a list or an object. Where the other kind is stored and is empty,
// as Roblox may write it, it consumes that and returns false.
func (d *decoder) open(typ fmt.Stringer, want jsontext.Kind) bool {
	kind := d.in.PeekKind()
	if kind == '[' || kind == '{' {
		d.token()
		if kind == want || !d.more() {
			return kind == want
		}
	}
	d.mismatch(typ, kind)
	return false
}
