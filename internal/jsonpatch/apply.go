// Package jsonpatch applies RFC 6902 patches to raw JSON.
//
// It guarantees that whatever a patch does not touch keeps its spelling and its order, that every digit of a number
// survives, and that a test compares numbers by their exact values. The Go libraries for the format each lack one
// of these, or let a test pass on a path that does not exist.
package jsonpatch

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/outline"
	"github.com/keepblox-go/keepblox/internal/pack"
)

// Apply applies a patch to uncompressed data. The error of a patch that no data could take matches errs.ErrInvalid.
func Apply(data, patch []byte) ([]byte, error) {
	operations, err := parse(patch)
	if err != nil {
		return nil, err
	}
	root, err := read(data)
	if err != nil {
		return nil, fmt.Errorf("the patch does not apply: the data is not valid JSON: %w", err)
	}
	d := document{root: root}
	for i, o := range operations {
		if err := d.apply(o); err != nil {
			return nil, fmt.Errorf("the patch does not apply: operation %d: %w", i+1, err)
		}
	}
	return d.root.appendTo(make([]byte, 0, len(data)+len(patch))), nil
}

// read takes damaged names and text, since a patch may be what repairs them.
func read(text []byte) (*node, error) {
	source, err := new(outline.Outline).Read(text, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return &node{source: source}, err
}

// document is the data while a patch changes it.
type document struct {
	root   *node
	copied int // bytes so far
}

func (d *document) apply(o operation) error {
	switch o.name {
	case "add":
		return d.add(o.path, &node{source: o.value})
	case "remove":
		_, err := d.remove(o.path)
		return err
	case "replace":
		return d.replace(o.path, o.value)
	case "move":
		return d.move(o.from, o.path)
	case "copy":
		return d.copy(o.from, o.path)
	}
	return d.test(o.path, o.value)
}

// find returns the value at a path.
func (d *document) find(path jsontext.Pointer) (*node, error) {
	if path == "" {
		return d.root, nil
	}
	parent, i, err := d.locate(path)
	if err != nil {
		return nil, err
	}
	return parent.children[i].value, nil
}

// locate returns the list or object that holds the value at a path, and the value's position there.
func (d *document) locate(path jsontext.Pointer) (parent *node, position int, err error) {
	value, end := d.root, 0
	for token := range path.Tokens() {
		end += len(jsontext.Pointer("").AppendToken(token))
		parent, position = value, value.position(token)
		if position < 0 {
			return nil, 0, fmt.Errorf("%.200q does not exist", path[:end])
		}
		value = parent.children[position].value
	}
	return parent, position, nil
}

func (d *document) add(path jsontext.Pointer, value *node) error {
	if path == "" {
		d.root = value
		return nil
	}
	parent, err := d.find(path.Parent())
	if err != nil {
		return err
	}
	switch parent.source.Kind() {
	case '{':
		parent.set(path.LastToken(), value)
	case '[':
		if !parent.insert(path.LastToken(), value) {
			return fmt.Errorf(`%.200q is a list, which takes "-" or an index from 0 to %d, and not %.200q`,
				path.Parent(), len(parent.children), path.LastToken())
		}
	default:
		return fmt.Errorf("%.200q is not an object or a list, so nothing can be added to it; replace it", path.Parent())
	}
	return nil
}

func (d *document) remove(path jsontext.Pointer) (*node, error) {
	if path == "" {
		return nil, errors.New("the whole data cannot be removed")
	}
	parent, i, err := d.locate(path)
	if err != nil {
		return nil, err
	}
	removed := parent.children[i].value
	parent.children = slices.Delete(parent.children, i, i+1)
	return removed, nil
}

func (d *document) replace(path jsontext.Pointer, value outline.Value) error {
	old, err := d.find(path)
	if err != nil {
		return err
	}
	*old = node{source: value}
	return nil
}

func (d *document) move(from, to jsontext.Pointer) error {
	if from == to {
		_, err := d.find(from)
		return err
	}
	if from.Contains(to) {
		return fmt.Errorf("%.200q cannot be moved into itself", from)
	}
	value, err := d.remove(from)
	if err != nil {
		return err
	}
	return d.add(to, value)
}

func (d *document) copy(from, to jsontext.Pointer) error {
	original, err := d.find(from)
	if err != nil {
		return err
	}
	text := original.appendTo(nil)
	// Each copy can double the data, so a short patch could otherwise fill the memory.
	d.copied += len(text)
	if d.copied > pack.MaxExpanded {
		return fmt.Errorf("the patch copies more than %d bytes", pack.MaxExpanded)
	}
	value, err := read(text)
	if err != nil {
		return fmt.Errorf("%.200q nests too deeply to be copied", from)
	}
	return d.add(to, value)
}

func (d *document) test(path jsontext.Pointer, want outline.Value) error {
	got, err := d.find(path)
	if err != nil {
		return fmt.Errorf("%w, so the test failed", err)
	}
	if !got.equals(want) {
		return fmt.Errorf("%.200q has another value, so the test failed", path)
	}
	return nil
}
