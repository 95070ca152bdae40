// Package parts holds how the operators' code reads stored JSON.
package parts

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/outline"
)

// Tolerant takes what the library takes from a back end.
var Tolerant = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Of returns the zero Value for text that is not one JSON value.
func Of(text []byte) outline.Value {
	root, _ := new(outline.Outline).Read(text, Tolerant)
	return root
}

// Same reports whether two parts are spelled alike.
func Same(a, b outline.Value) bool { return bytes.Equal(a.Text(), b.Text()) }

// OneLine drops the space between a valid value's tokens, if it has a line break.
func OneLine(value jsontext.Value) jsontext.Value {
	if bytes.IndexByte(value, '\n') >= 0 || bytes.IndexByte(value, '\r') >= 0 {
		value = value.Clone()
		_ = value.Compact() // it has been parsed
	}
	return value
}
