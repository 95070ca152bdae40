// Package outline indexes a JSON text in one pass, so that its parts can be visited in any order and copied as
// they are. Read checks the syntax, so no later visit can fail. The index refers to the text and does not copy
// it, so the text must not change while it is in use.
package outline

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Outline is the index of one JSON text. Its zero value is ready for Read. It is not safe for concurrent use.
type Outline struct {
	Pause func() // if set, Step calls it after about every 0.2 ms of work

	steps int
	text  []byte
	spans []span // in the order of the text; a member is its name, then its value
}

type span struct {
	start, end int32 // in text
	next       int32 // the first span that is not inside this one
}

// Value is one value, or one member's name, in an Outline. It is valid until that outline's next Read or Forget.
// The zero Value stands for one that is absent.
type Value struct {
	o  *Outline
	at int32
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Read indexes text, reusing the outline's memory, and returns its root.
func (o *Outline) Read(text []byte, opts ...jsontext.Options) (Value, error) {
	if len(text) > math.MaxInt32 {
		return Value{}, errors.New("more than 2 GiB of JSON")
	}
	dec := decoders.Get().(*jsontext.Decoder)
	defer func() {
		dec.Reset(new(bytes.Buffer))
		decoders.Put(dec)
	}()
	dec.Reset(bytes.NewBuffer(text), opts...)
	o.text, o.spans, o.steps = text, o.spans[:0], 0
	if likely := len(text) / 5; cap(o.spans) < likely {
		o.spans = make([]span, 0, likely)
	}

	open, end := int32(-1), int32(0) // an open span's next is its parent
	for first := true; first || open >= 0; first = false {
		if _, err := dec.ReadToken(); err != nil {
			return Value{}, err
		}
		o.Step()
		start := end
		for text[start] <= ' ' || text[start] == ',' || text[start] == ':' {
			start++
		}
		end = int32(dec.InputOffset())
		count := int32(len(o.spans))
		switch text[start] {
		case '{', '[':
			o.spans = append(o.spans, span{start: start, next: open})
			open = count
		case '}', ']':
			s := &o.spans[open]
			open, s.end, s.next = s.next, end, count
		default:
			o.spans = append(o.spans, span{start, end, count + 1})
		}
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return Value{}, errors.New("text follows the JSON value")
	}
	return Value{o, 0}, nil
}

// ReadValid is Read for text that is known to be valid JSON, and is several times quicker. It does not pause.
func (o *Outline) ReadValid(text []byte) Value {
	o.text, o.spans = text, slices.Grow(o.spans[:0], len(text)/5)
	open := int32(-1) // an open span's next is its parent
	for at := 0; at < len(text); {
		start, count := int32(at), int32(len(o.spans))
		at++
		switch text[start] {
		case ',', ':', ' ', '\t', '\r', '\n':
		case '{', '[':
			o.spans = append(o.spans, span{start: start, next: open})
			open = count
		case '}', ']':
			s := &o.spans[open]
			open, s.end, s.next = s.next, int32(at), count
		case '"':
			for ; text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
			at++
			o.spans = append(o.spans, span{start, int32(at), count + 1})
		default:
			for at < len(text) && text[at] > ' ' && text[at] != ',' && text[at] != ']' && text[at] != '}' {
				at++
			}
			o.spans = append(o.spans, span{start, int32(at), count + 1})
		}
	}
	return Value{o, 0}
}

// Step counts work of about the cost of reading one token.
func (o *Outline) Step() {
	const perSlice = 4096
	o.steps++
	if o.steps%perSlice == 0 && o.Pause != nil {
		o.Pause()
	}
}

// Forget drops the text and Pause, and keeps the memory.
func (o *Outline) Forget() { o.text, o.Pause = nil, nil }

// Exists is false for the zero Value.
func (v Value) Exists() bool { return v.o != nil }

// Text is the value as it was written, or nil for the zero Value.
func (v Value) Text() jsontext.Value {
	if v.o == nil {
		return nil
	}
	s := v.o.spans[v.at]
	return v.o.text[s.start:s.end:s.end]
}

// Kind is 0 for the zero Value.
func (v Value) Kind() jsontext.Kind { return v.Text().Kind() }

// Unquoted is a string's content. It may share memory with the text.
func (v Value) Unquoted() []byte {
	quoted := v.Text()
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	content, _ := jsontext.AppendUnquote(nil, quoted) // a decoder has checked it
	return content
}

// Items visits a list's items with their indices from 0.
func (v Value) Items() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		spans := v.o.spans
		for i, at := 0, v.at+1; at < spans[v.at].next && yield(i, Value{v.o, at}); i++ {
			at = spans[at].next
		}
	}
}

// Members visits an object's names and values.
func (v Value) Members() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		spans := v.o.spans
		for at := v.at + 1; at < spans[v.at].next && yield(Value{v.o, at}, Value{v.o, at + 1}); {
			at = spans[at+1].next
		}
	}
}

// All visits a list's items or the values of an object's members. Anything else has none.
func (v Value) All() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.o == nil {
			return
		}
		var name int32
		if v.Kind() == '{' {
			name = 1
		}
		for at := v.at + 1 + name; at < v.o.spans[v.at].next && yield(Value{v.o, at}); {
			at = v.o.spans[at].next + name
		}
	}
}

// Len counts what All visits.
func (v Value) Len() (count int) {
	for range v.All() {
		count++
	}
	return count
}

// IsEmpty reports whether All visits nothing.
func (v Value) IsEmpty() bool { return v.o == nil || v.o.spans[v.at].next == v.at+1 }

// Name is the name of the member whose value this is.
func (v Value) Name() Value { return Value{v.o, v.at - 1} }

// Span is where the value lies in the text.
func (v Value) Span() (start, end int) { return int(v.o.spans[v.at].start), int(v.o.spans[v.at].end) }

// Children is what All visits.
func (v Value) Children() []Value {
	n := 0
	for range v.All() {
		n++
	}
	children := make([]Value, 0, n)
	for child := range v.All() {
		children = append(children, child)
	}
	return children
}

// Member returns an object's member of that name, if any.
func (v Value) Member(name []byte) Value {
	if v.Kind() == '{' {
		for member := range v.All() {
			if bytes.Equal(member.Name().Unquoted(), name) {
				return member
			}
		}
	}
	return Value{}
}

// Depth is how deeply lists and objects nest in the value: 0 for a scalar.
func (v Value) Depth() int {
	if v.Kind() != '{' && v.Kind() != '[' {
		return 0
	}
	deepest := 0
	for child := range v.All() {
		deepest = max(deepest, child.Depth())
	}
	return deepest + 1
}
