// Package jsonpatch applies RFC 6902 patches to raw JSON.
package jsonpatch

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	rfc6902 "github.com/evanphx/json-patch/v5"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/outline"
	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/wire"
)

// Apply applies an RFC 6902 patch to uncompressed data. Numbers keep every digit.
func Apply(data, patch []byte) ([]byte, error) {
	operations, err := rfc6902.DecodePatch(patch)
	if err != nil {
		return nil, fmt.Errorf("%w: the patch is not a list of RFC 6902 operations: %w", errs.ErrInvalid, err)
	}
	for _, operation := range operations {
		for _, path := range pathsOf(operation) {
			// The library takes an empty name for the object that holds it.
			if strings.Contains(path+"/", "//") {
				return nil, fmt.Errorf("%w: the patch's path %.200q has an empty name; "+
					"replace the object that holds it", errs.ErrInvalid, path)
			}
		}
	}
	if patched, ok := applyWithin(data, operations); ok {
		return patched, nil
	}
	patched, err := apply(data, operations)
	if err != nil {
		return nil, fmt.Errorf("the patch does not apply: %w", err)
	}
	return patched, nil
}

func pathsOf(operation rfc6902.Operation) map[string]string {
	paths := map[string]string{}
	for _, name := range []string{"path", "from"} {
		if operation[name] != nil {
			var path string
			_ = json.Unmarshal(*operation[name], &path) // a path that is not text fails when it is applied
			paths[name] = path
		}
	}
	return paths
}

func apply(data []byte, operations rfc6902.Patch) ([]byte, error) {
	return operations.ApplyWithOptions(data, &rfc6902.ApplyOptions{AccumulatedCopySizeLimit: pack.MaxExpanded})
}

// applyWithin gives the library only the smallest part that holds all of the
// patch's paths, as it parses its input again at each level. On any failure the
// whole is tried, so that the error has whole paths.
func applyWithin(data []byte, operations rfc6902.Patch) (patched []byte, ok bool) {
	part, err := new(outline.Outline).Read(data)
	if err != nil || len(operations) == 0 {
		return nil, false
	}
	for {
		step, inner := descend(operations)
		next := child(part, step)
		if inner == nil || !wire.IsTable(next.Text()) {
			break
		}
		part, operations = next, inner
	}
	changed, err := apply(part.Text(), operations)
	start, end := part.Span()
	return slices.Concat(data[:start], changed, data[end:]), err == nil
}

// descend returns the first step of all paths, and the operations without it.
// They are nil unless every path starts with that step and goes on.
func descend(operations rfc6902.Patch) (step string, inner rfc6902.Patch) {
	for _, operation := range operations {
		operation = maps.Clone(operation)
		for name, path := range pathsOf(operation) {
			steps := strings.SplitN(path, "/", 3)
			if len(steps) < 3 || steps[0] != "" || step != "" && steps[1] != step {
				return "", nil
			}
			step = steps[1]
			rest, _ := json.Marshal("/" + steps[2]) // text always encodes
			operation[name] = new(json.RawMessage(rest))
		}
		inner = append(inner, operation)
	}
	return step, inner
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func child(parent outline.Value, step string) outline.Value {
	if parent.Kind() == '[' {
		for i, item := range parent.Items() {
			if strconv.Itoa(i) == step {
				return item
			}
		}
	}
	return parent.Member([]byte(pointerEscapes.Replace(step)))
}
