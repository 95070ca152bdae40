// Package conform checks a change of raw data against the JSON Schema that package shape made of the game's type.
// Only operators' tools import it, so a game links no validator.
//
// It guarantees that a fault which the data already had holds up neither a change elsewhere nor its own repair. It
// relies on the schema's descriptions to say what a field takes.
package conform

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/keepblox-go/keepblox/internal/outline"
	"github.com/keepblox-go/keepblox/internal/shape"
)

// Type is a compiled schema. It is safe for concurrent use.
type Type struct {
	validator  *jsonschema.Schema
	document   any
	fieldNames map[string]bool
}

const schemaURL = "urn:keepblox:type"

// Compile reads a schema. It follows no reference to a file or to the network.
func Compile(schema []byte) (*Type, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.AssertFormat()
	for _, name := range shape.Formats() {
		check := func(value any) error { return shape.CheckFormat(name, textOf(value)) }
		compiler.RegisterFormat(&jsonschema.Format{Name: name, Validate: check})
	}
	// The validator tells only where it fails, so this format always does.
	compiler.RegisterFormat(&jsonschema.Format{Name: shape.OwnFormat, Validate: func(any) error { return errOwn }})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	validator, err := compiler.Compile(schemaURL)
	if err != nil {
		return nil, err
	}
	t := &Type{validator, document, map[string]bool{}}
	t.addFieldNames(document)
	return t, nil
}

var errOwn = errors.New("only the game can judge it")

// textOf returns a parsed string, number, boolean or null as JSON.
func textOf(value any) jsontext.Value {
	if number, ok := value.(fmt.Stringer); ok {
		return jsontext.Value(number.String())
	}
	text, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // it was parsed from JSON
	return text
}

// CheckChange returns an error for the first fault that after has and before lacks. Otherwise it returns the places
// in after of which the type says nothing, or at least all such that have changed: those that only the game's code
// can judge, and those that already did not fit, such as a field that the type lacks.
func (t *Type) CheckChange(before, after []byte) (unjudged []jsontext.Pointer, err error) {
	was, err := read(before)
	if err != nil {
		return nil, err
	}
	is, err := read(after)
	if err != nil {
		return nil, err
	}
	var faults []fault
	for _, f := range t.faultsOf(t.instance(is, was)) {
		if f.hidesContents {
			unjudged = append(unjudged, f.path)
		}
		if f.flaw != ownFormat {
			faults = append(faults, f)
		}
	}
	if faults == nil {
		return unjudged, nil
	}
	old := t.faultsOf(t.instance(was, is))
	if f, isNew := firstNew(old, faults); isNew {
		return nil, errors.New(t.explain(f))
	}
	return unjudged, nil
}

// read takes damaged names and text, since a change may be what repairs them.
func read(data []byte) (outline.Value, error) {
	return new(outline.Outline).Read(data, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// firstNew matches each fault with an old one. An item's index changes when its list does, so a fault that is not
// in its old place may be matched with one in another item of the same list.
func firstNew(old, faults []fault) (first fault, found bool) {
	type placed struct {
		path jsontext.Pointer
		likeness
	}
	was, unmatched := map[placed]bool{}, map[likeness]int{}
	for _, f := range old {
		was[placed{f.path, f.likeness}] = true
		unmatched[f.likeness]++
	}
	var moved []fault
	for _, f := range faults {
		if was[placed{f.path, f.likeness}] {
			unmatched[f.likeness]--
		} else {
			moved = append(moved, f)
		}
	}
	slices.SortFunc(moved, fault.compare) // the validator's order is that of a map
	for _, f := range moved {
		if unmatched[f.likeness] <= 0 {
			return f, true
		}
		unmatched[f.likeness]--
	}
	return fault{}, false
}
