// Package parts finds every value inside a JSON text in one pass, so that a walk
// costs the same however deeply the text nests.
package parts

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Tolerant takes what the library takes from a back end.
var Tolerant = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Part is a value, or a member's name. The zero Part stands for one that is absent.
type Part struct {
	*index
	at int32
}

type index struct {
	text []byte
	// For each part in the order of the text: its bytes, and the part that follows all it holds.
	spans []struct{ from, to, after int32 }
}

// Of returns the zero Part for text that is not one JSON value.
func Of(text []byte) Part {
	x := &index{text: text}
	x.spans = make([]struct{ from, to, after int32 }, 0, 1+bytes.Count(text, []byte(","))+bytes.Count(text, []byte(":"))+bytes.Count(text, []byte("[")))
	dec := jsontext.NewDecoder(bytes.NewBuffer(text), Tolerant)
	if len(text) > math.MaxInt32 || !x.read(dec) {
		return Part{}
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return Part{}
	}
	return Part{x, 0}
}

func (x *index) read(dec *jsontext.Decoder) bool {
	at, kind := len(x.spans), dec.PeekKind()
	x.spans = append(x.spans, struct{ from, to, after int32 }{})
	var from int64
	var err error
	if kind == '{' || kind == '[' {
		_, err = dec.ReadToken()
		for from = dec.InputOffset() - 1; err == nil && dec.PeekKind() != '}' && dec.PeekKind() != ']'; {
			if !x.read(dec) {
				return false
			}
		}
		if err == nil {
			_, err = dec.ReadToken()
		}
	} else {
		var scalar jsontext.Value
		scalar, err = dec.ReadValue()
		from = dec.InputOffset() - int64(len(scalar))
	}
	span := &x.spans[at]
	span.from, span.to, span.after = int32(from), int32(dec.InputOffset()), int32(len(x.spans))
	return err == nil
}

// Text is the part as it was written, or nil if it is absent.
func (p Part) Text() jsontext.Value {
	if p.index == nil {
		return nil
	}
	span := p.spans[p.at]
	return p.text[span.from:span.to:span.to]
}

// Kind is 0 for a part that is absent.
func (p Part) Kind() jsontext.Kind { return p.Text().Kind() }

// Content is a string without its quotes and escapes.
func (p Part) Content() []byte {
	quoted := p.Text()
	if bytes.IndexByte(quoted, '\\') >= 0 {
		content, _ := jsontext.AppendUnquote(nil, quoted) // it was checked, but for its UTF-8
		return content
	}
	return quoted[1 : len(quoted)-1]
}

// Name is the name of an object's member.
func (p Part) Name() Part { return Part{p.index, p.at - 1} }

// All visits a list's items or an object's members. Anything else has none.
func (p Part) All() iter.Seq[Part] {
	return func(yield func(Part) bool) {
		if p.index == nil {
			return
		}
		var name int32
		if p.Kind() == '{' {
			name = 1
		}
		for at, end := p.at+1+name, p.spans[p.at].after; at < end && yield(Part{p.index, at}); {
			at = p.spans[at].after + name
		}
	}
}

// Children is what All visits.
func (p Part) Children() []Part {
	n := 0
	for range p.All() {
		n++
	}
	children := make([]Part, 0, n)
	for child := range p.All() {
		children = append(children, child)
	}
	return children
}

// Member returns an object's member of that name, if any.
func (p Part) Member(name []byte) Part {
	if p.Kind() == '{' {
		for member := range p.All() {
			if bytes.Equal(member.Name().Content(), name) {
				return member
			}
		}
	}
	return Part{}
}

// Same reports whether two parts are spelled alike.
func Same(a, b Part) bool { return bytes.Equal(a.Text(), b.Text()) }

// OneLine drops the space between a valid value's tokens, if it has a line break.
func OneLine(value jsontext.Value) jsontext.Value {
	if bytes.IndexByte(value, '\n') >= 0 || bytes.IndexByte(value, '\r') >= 0 {
		value = value.Clone()
		_ = value.Compact() // it has been parsed
	}
	return value
}
