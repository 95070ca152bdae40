package codec

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/keepblox-go/keepblox/internal/shape"
)

// This file is the walk that follows the steps. It finds what a workspace holds, and makes it fit for the next.

// record returns what v holds, which is expected itself if the two do not differ. If v is not what parsing would
// give, it also returns the value to put in its place, or null{} for nil.
func (w *workspace) record(v any, expected tree, depth int) (_ tree, replacement any) {
	if w.failed || depth >= shape.MaxDepth/2 { // the encoder has the last word on data that is deep
		w.failed = true
		return nil, nil
	}
	switch held := v.(type) {
	case nil, bool, int64, uint64:
	case int:
		return int64(held), int64(held)
	case string:
		w.failed = !utf8.ValidString(held)
	case float64:
		w.failed = math.IsNaN(held) || math.IsInf(held, 0)
	default:
		return w.recordOther(v, branchOf(expected), depth)
	}
	return v, nil
}

// null is nil as a replacement.
type null struct{}

func replacing(replacement any) any {
	if _, isNull := replacement.(null); isNull {
		return nil
	}
	return replacement
}

func (w *workspace) recordOther(v any, expected *branch, depth int) (_ tree, replacement any) {
	data, _ := v.(object)
	list, _ := v.([]any)
	if data == nil && list == nil {
		return w.recordReparsed(v, expected, depth)
	}
	if list != nil && len(list) == 0 {
		if cap(list) > 0 { // an append would write to memory that something else uses
			replacement = []any{}
		}
		return treeOf(v, expected, w.pace), replacement
	}
	c := w.find(v, len(list), expected)
	if c == nil {
		if data != nil {
			replacement = maps.Clone(data)
		} else {
			replacement = slices.Clip(slices.Clone(list))
		}
		c = w.adopt(replacement, len(list), expected)
	} else if c != expected.seenIn {
		expected = c.held // it has moved, so this is likelier
	}
	c.walk = w.walk
	w.visited++
	if data != nil {
		c.held = w.recordObject(c.value.(object), expected, depth)
	} else {
		c.held = w.recordList(c.value.([]any), expected, depth)
	}
	c.held.seenIn = c
	return c.held, replacement
}

// find returns the workspace's container that v is. It returns nil if there is none, or this walk has met it.
func (w *workspace) find(v any, length int, expected *branch) *container {
	c, address := expected.seenIn, reflect.ValueOf(v).Pointer()
	if c == nil || c.address != address {
		c = w.own[address]
	}
	if c == nil || c.length != length || c.walk == w.walk {
		return nil
	}
	return c
}

func (w *workspace) recordReparsed(v any, expected *branch, depth int) (_ tree, replacement any) {
	parsed, err := shape.Reparsed(v, w.pace.pause)
	switch parsed.(type) {
	case nil:
		w.failed = err != nil
		return nil, null{}
	case object, []any:
		result, replacement := w.record(parsed, expected, depth)
		if replacement == nil {
			replacement = parsed
		}
		return result, replacement
	}
	return parsed, parsed
}

func (w *workspace) recordObject(data object, expected *branch, depth int) *branch {
	// Looking up the expected names is far quicker than ranging over the map.
	var room [16]any
	values, result := room[:0], expected
	if len(data) == len(expected.names) {
		values = valuesOf(data, expected.names, values)
	}
	if len(values) != len(data) || len(data) != len(expected.parts) || expected.isList || expected == noBranch {
		result = &branch{names: namesOf(data, noBranch), parts: make([]tree, len(data))}
		for i, name := range result.names {
			result.parts[i] = expected.member(name)
			w.failed = w.failed || !utf8.ValidString(name)
		}
		values = valuesOf(data, result.names, values[:0])
	}
	for i, v := range values {
		w.pace.step()
		if shape.Identical(v, result.parts[i]) {
			continue
		}
		part, replacement := w.record(v, result.parts[i], depth+1)
		if replacement != nil {
			data[result.names[i]] = replacing(replacement)
		}
		result = withPart(result, i, part, result == expected)
	}
	return result
}

// valuesOf appends the members that have the given names, as far as the first that is missing.
func valuesOf(data object, names []string, values []any) []any {
	values = slices.Grow(values, len(names))
	for _, name := range names {
		v, found := data[name]
		if !found {
			break
		}
		values = append(values, v)
	}
	return values
}

func (w *workspace) recordList(list []any, expected *branch, depth int) *branch {
	result := expected
	if !expected.isList || len(list) != len(expected.parts) {
		result = &branch{isList: true, parts: make([]tree, len(list))}
		for i := range list {
			result.parts[i] = expected.item(i)
		}
	}
	for i, v := range list {
		w.pace.step()
		if shape.Identical(v, result.parts[i]) {
			continue
		}
		part, replacement := w.record(v, result.parts[i], depth+1)
		if replacement != nil {
			list[i] = replacing(replacement)
		}
		result = withPart(result, i, part, result == expected)
	}
	return result
}

// withPart returns b with a part set. If b is shared and that changes it, the result is a copy.
func withPart(b *branch, i int, part tree, shared bool) *branch {
	if shape.Identical(part, b.parts[i]) {
		return b
	}
	if shared {
		b = &branch{isList: b.isList, names: b.names, parts: slices.Clone(b.parts)}
	}
	b.parts[i] = part
	return b
}
