// Package delta applies edits to raw JSON, and fingerprints the data that they were made against. Both formats
// are the original KeepBlox's.
//
// Apply makes all of the edits or none, and never changes its input. It cannot tell whether they were made
// against this data, and relies on its caller to compare fingerprints first.
//
// Edits are a JSON list, applied in order. A path is a list of names and of
// indices from 1.
//
//	{"k":path,"v":value}                  set; the empty path is the root
//	{"k":path}                            clear, without shifting a list
//	{"k":path,"a":i,"n":count,"v":items}  replace count items from index i
package delta

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync"

	"github.com/keepblox-go/keepblox/internal/outline"
)

// Join returns the edits of several lists, in order. Nil means none.
func Join(lists ...[]byte) []byte {
	var last []byte
	count, size := 0, 1
	for _, list := range lists {
		if edits := inside(list); len(edits) > 0 {
			last, count, size = list, count+1, size+len(edits)+1
		}
	}
	if count <= 1 {
		return last
	}
	joined := append(make([]byte, 0, size), '[')
	for _, list := range lists {
		if edits := inside(list); len(edits) > 0 {
			joined = append(append(joined, edits...), ',')
		}
	}
	joined[size-1] = ']'
	return joined
}

func inside(list []byte) []byte {
	list = bytes.TrimPrefix(bytes.TrimSpace(list), []byte("["))
	return bytes.TrimSpace(bytes.TrimSuffix(list, []byte("]")))
}

// Apply returns data with all the edits made, or an error. What they do not
// touch keeps its spelling and order. An empty list and an empty object stand
// for each other, as they do on Roblox. Nil edits are none.
func Apply(data, edits []byte) ([]byte, error) {
	root, err := new(outline.Outline).Read(data)
	if err != nil {
		return nil, fmt.Errorf("the data is not valid JSON: %w", err)
	}
	if len(edits) == 0 {
		return data, nil
	}
	return applyTo(root, edits)
}

var outlines = sync.Pool{New: func() any { return new(outline.Outline) }}

// ApplyToValid is Apply for data that is known to be valid JSON.
func ApplyToValid(data, edits []byte) ([]byte, error) {
	if len(edits) == 0 {
		return data, nil
	}
	index := outlines.Get().(*outline.Outline)
	defer outlines.Put(index)
	defer index.Forget()
	return applyTo(index.ReadValid(data), edits)
}

func applyTo(root outline.Value, edits []byte) ([]byte, error) {
	list, err := new(outline.Outline).Read(edits)
	if err != nil {
		return nil, fmt.Errorf("the edits are not valid JSON: %w", err)
	}
	if !isList(list) {
		return nil, errors.New("the edits are not a list")
	}
	doc := document{root: value{raw: root}, holes: len(edits)}
	for i, e := range list.Items() {
		if err := doc.apply(e); err != nil {
			return nil, fmt.Errorf("edit %d: %w", i+1, err)
		}
	}
	return doc.root.appendTo(make([]byte, 0, len(root.Text())+len(edits)), 0)
}

// isList includes the empty object, which stands for an empty list.
func isList(v outline.Value) bool { return v.Kind() == '[' || v.Kind() == '{' && v.IsEmpty() }

type document struct {
	root  value
	holes int // how many more items the edits may skip; it bounds memory
}

type edit struct{ path, value, at, count outline.Value }

func readEdit(object outline.Value) (e edit, err error) {
	if object.Kind() != '{' {
		return e, errors.New("it is not an object")
	}
	for name, v := range object.Members() {
		switch string(name.Unquoted()) {
		case "k":
			e.path = v
		case "v":
			e.value = v
		case "a":
			e.at = v
		case "n":
			e.count = v
		}
	}
	if !isList(e.path) {
		return e, errors.New("it has no path")
	}
	return e, nil
}

func (d *document) apply(object outline.Value) error {
	e, err := readEdit(object)
	if err != nil {
		return err
	}
	var parent *table
	var last outline.Value
	target := &d.root
	for _, step := range e.path.Items() {
		parent, err = target.open()
		if err != nil {
			return err
		}
		target, err = parent.find(step)
		if err != nil {
			return err
		}
		last = step
	}
	switch {
	case e.at.Exists() || e.count.Exists():
		return splice(target, e)
	case target == &d.root && !e.value.Exists():
		return errors.New("it clears the root")
	case target != nil:
		*target = value{raw: e.value}
	case e.value.Exists():
		return parent.add(last, value{raw: e.value}, &d.holes)
	}
	return nil
}

func splice(target *value, e edit) error {
	t, err := target.open()
	if err != nil {
		return err
	}
	t.items.trim()
	at, atOK := whole(e.at)
	count, countOK := whole(e.count)
	if !atOK || !countOK || at < 1 || at+count-1 > t.items.len() {
		return fmt.Errorf("its range is not within the list of %d items", t.items.len())
	}
	t.items.remove(at-1, count)
	if !e.value.Exists() {
		return nil
	}
	if !isList(e.value) {
		return errors.New("its items are not a list")
	}
	for i, item := range e.value.Items() {
		t.items.insert(at-1+i, value{raw: item})
	}
	return nil
}

// whole reads a count or an index, however it is spelt.
func whole(v outline.Value) (int, bool) {
	if !v.Exists() {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(v.Text()), 64)
	return int(f), err == nil && f >= 0 && f <= math.MaxInt32 && f == math.Trunc(f)
}
