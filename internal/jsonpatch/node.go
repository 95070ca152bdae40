package jsonpatch

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/outline"
	"github.com/keepblox-go/keepblox/internal/shape"
)

// node is a value that can be changed. A list or an object is taken apart only once a path leads into it, so a
// patch costs little more than one reading of the data.
type node struct {
	source   outline.Value
	opened   bool // children has replaced the contents of source
	children []child
}

// child is an item of a list, or a member of an object.
type child struct {
	name, quotedName []byte
	value            *node
}

func (n *node) open() {
	kind := n.source.Kind()
	if n.opened || kind != '{' && kind != '[' {
		return
	}
	n.opened = true
	for value := range n.source.All() {
		c := child{value: &node{source: value}}
		if kind == '{' {
			c.name, c.quotedName = value.Name().Unquoted(), value.Name().Text()
		}
		n.children = append(n.children, c)
	}
}

// position returns where the child that a path's token names lies, or -1 if there is none.
func (n *node) position(token string) int {
	n.open()
	if n.source.Kind() == '{' {
		return slices.IndexFunc(n.children, func(c child) bool { return string(c.name) == token })
	}
	if i, ok := parseIndex(token); ok && i < len(n.children) {
		return i
	}
	return -1
}

// parseIndex takes digits alone, with no sign and no leading zero.
func parseIndex(token string) (int, bool) {
	i, err := strconv.Atoi(token)
	return i, err == nil && i >= 0 && strconv.Itoa(i) == token
}

// set adds or replaces a member of an object.
func (n *node) set(name string, value *node) {
	if i := n.position(name); i >= 0 {
		n.children[i].value = value
		return
	}
	quoted, _ := jsontext.AppendQuote(nil, name) // the name is from a patch, which is valid UTF-8
	n.children = append(n.children, child{[]byte(name), quoted, value})
}

// insert adds an item to a list, and reports whether the token names a place for one.
func (n *node) insert(token string, value *node) bool {
	n.open()
	i, ok := parseIndex(token)
	if token == "-" {
		i, ok = len(n.children), true
	}
	if !ok || i > len(n.children) {
		return false
	}
	n.children = slices.Insert(n.children, i, child{value: value})
	return true
}

// equals compares as the operation "test" does.
func (n *node) equals(want outline.Value) bool {
	switch kind := n.source.Kind(); {
	case kind != want.Kind():
		return false
	case kind == '0':
		return shape.SameNumber(string(n.source.Text()), string(want.Text()))
	case kind == '"':
		return bytes.Equal(n.source.Unquoted(), want.Unquoted())
	}
	n.open()
	wanted := want.Children()
	if len(wanted) != len(n.children) {
		return false
	}
	for i, value := range wanted {
		if want.Kind() == '{' {
			i = n.position(string(value.Name().Unquoted()))
		}
		if i < 0 || !n.children[i].value.equals(value) {
			return false
		}
	}
	return true
}

func (n *node) appendTo(out []byte) []byte {
	text := n.source.Text()
	if !n.opened {
		return append(out, text...)
	}
	opening, closing := text[0], text[len(text)-1]
	out = append(out, opening)
	for i, c := range n.children {
		if i > 0 {
			out = append(out, ',')
		}
		if opening == '{' {
			out = append(out, c.quotedName...)
			out = append(out, ':')
		}
		out = c.value.appendTo(out)
	}
	return append(out, closing)
}
