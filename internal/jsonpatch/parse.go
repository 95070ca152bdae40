package jsonpatch

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/outline"
)

// operation is one step of a patch. It has all that its name requires.
type operation struct {
	name       string
	path, from jsontext.Pointer
	value      outline.Value
}

// Check returns an error that matches errs.ErrInvalid unless the patch is well formed.
func Check(patch []byte) error {
	_, err := parse(patch)
	return err
}

func parse(patch []byte) ([]operation, error) {
	compact, err := jsontext.AppendFormat(nil, patch)
	if err != nil {
		return nil, fmt.Errorf("%w: the patch is not valid JSON: %w", errs.ErrInvalid, err)
	}
	list, err := new(outline.Outline).Read(compact)
	if err != nil || list.Kind() != '[' {
		return nil, fmt.Errorf(`%w: the patch must be a list of RFC 6902 operations, `+
			`such as [{"op":"replace","path":"/Coins","value":5}]`, errs.ErrInvalid)
	}
	var operations []operation
	for i, item := range list.Items() {
		o, err := parseOperation(item)
		if err != nil {
			return nil, fmt.Errorf("%w: operation %d of the patch is not RFC 6902: %w", errs.ErrInvalid, i+1, err)
		}
		operations = append(operations, o)
	}
	return operations, nil
}

func parseOperation(object outline.Value) (o operation, err error) {
	if object.Kind() != '{' {
		return o, errors.New("it must be an object")
	}
	if name := object.Member([]byte("op")); name.Kind() == '"' {
		o.name = string(name.Unquoted())
	}
	switch o.name {
	case "remove":
	case "add", "replace", "test":
		o.value = object.Member([]byte("value"))
		if !o.value.Exists() {
			err = fmt.Errorf(`%q needs a "value"`, o.name)
		}
	case "move", "copy":
		o.from, err = pointerIn(object, "from")
	default:
		err = fmt.Errorf(`its "op" must be add, remove, replace, move, copy or test, and not %.40q`, o.name)
	}
	if err != nil {
		return o, err
	}
	o.path, err = pointerIn(object, "path")
	return o, err
}

func pointerIn(object outline.Value, name string) (jsontext.Pointer, error) {
	if text := object.Member([]byte(name)); text.Kind() == '"' {
		if pointer := jsontext.Pointer(text.Unquoted()); pointer.IsValid() {
			return pointer, nil
		}
	}
	return "", fmt.Errorf(`it needs a %q such as "/Items/0", with ~0 for a ~ and ~1 for a / in a name`, name)
}
