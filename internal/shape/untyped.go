package shape

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox/internal/outline"
)

// Parse reads JSON into map[string]any, []any, int64, uint64, float64, string,
// bool and nil. A number that none of these can hold unchanged becomes an
// encoding/json.Number. Roblox's buffers and numerics stay objects.
func Parse(data []byte, pause func()) (v any, err error) {
	d := decoder{literal: true, meter: meter{pause: pause}}
	if err := d.read(data, func() { v = d.any() }); err != nil {
		return nil, err
	}
	return v, nil
}

// Reparsed returns what Parse would make of Format's result, without the text
// between them where v has Parse's own types. It shares no memory with v.
func Reparsed(v any, pause func()) (any, error) { return (&meter{pause: pause}).reparsed(v, 0) }

func (m *meter) reparsed(v any, depth int) (_ any, err error) {
	m.spend(valueCost)
	switch v := v.(type) {
	case map[string]any:
		if v == nil || depth > MaxDepth {
			break
		}
		own := make(map[string]any, len(v))
		for name, member := range v {
			m.spend(entryCost)
			own[name], err = m.reparsed(member, depth+1)
			if err != nil {
				return nil, err
			}
		}
		return own, nil
	case []any:
		if v == nil || depth > MaxDepth {
			break
		}
		own := make([]any, len(v))
		for i, item := range v {
			own[i], err = m.reparsed(item, depth+1)
			if err != nil {
				return nil, err
			}
		}
		return own, nil
	}
	if _, narrow := v.(int); v == nil || isScalar(v) && !narrow {
		return v, nil
	}
	text, err := Format(v, m.pause)
	if err != nil {
		return nil, err
	}
	return Parse(text, m.pause)
}

// Format encodes any value as Plan.Encode does one that an any holds. It refuses
// a value that would need a repair.
func Format(v any, pause func()) ([]byte, error) {
	draft, err := formatDraft(v, pause)
	if err != nil {
		return nil, err
	}
	return draft.Exact()
}

func formatDraft(v any, pause func()) (Draft, error) {
	e := newEncoder(pause, MaxDepth)
	defer e.release()
	e.any(v)
	return e.draft()
}

// Between returns the edits that give from the meaning of to, or nil if it has
// that already. The order of members, the spelling of numbers and the kind of an
// empty table are not part of the meaning.
func Between(from, to []byte, pause func()) ([]byte, error) { return between(from, to, true, pause) }

// BetweenExactly is Between for text that Luau has not respelled. It tells 1 from
// 1.0 and [] from {}, as they load differently into an any.
func BetweenExactly(from, to []byte, pause func()) ([]byte, error) {
	return between(from, to, false, pause)
}

func between(from, to []byte, loose bool, pause func()) ([]byte, error) {
	if bytes.Equal(from, to) {
		d := decoder{meter: meter{pause: pause}}
		d.tokenize(from, d.skip)
		return nil, d.problem()
	}
	a, err := Parse(from, pause)
	if err != nil {
		return nil, err
	}
	b, err := Parse(to, pause)
	if err != nil {
		return nil, err
	}
	edits, ok := compare(a, b, loose, pause)
	if !ok {
		return slices.Concat([]byte(`[{"k":[],"v":`), to, []byte(`}]`)), nil
	}
	return edits, nil
}

// Compare is Between for parsed values, which a migration may have changed. It
// reports false if to would need a repair, or differs too much for edits.
func Compare(from, to any, pause func()) (edits []byte, ok bool) {
	return compare(from, to, true, pause)
}

func compare(from, to any, loose bool, pause func()) (edits []byte, ok bool) {
	d := differ{newEncoder(pause, maxReadDepth)}
	defer d.release()
	d.loose, d.acyclic = loose, true
	return d.edits(anyNode, valueAt(&from), valueAt(&to), place{})
}

// Identical reports whether two values are the same scalar of Parse's, or the same pointer. At least one of
// them must be such a value.
func Identical(a, b any) bool {
	if sameBox(a, b) {
		return true
	}
	if x, isFloat := a.(float64); isFloat {
		y, isFloat := b.(float64)
		return isFloat && math.Float64bits(x) == math.Float64bits(y)
	}
	return a == b
}

// EqualScalars reports whether two scalars of Parse's are equal, however a number is spelt.
func EqualScalars(a, b any) bool { return a == b || alike(a, b) }

// FirstEdited is the path of the first of some edits.
func FirstEdited(edits []byte) string {
	var list []struct {
		Path []any `json:"k"`
	}
	var path trail
	if json.Unmarshal(edits, &list) == nil && len(list) > 0 {
		for _, part := range list[0].Path {
			name, _ := part.(string)
			number, _ := part.(float64)
			path = append(path, step{name, int(number) - 1})
		}
	}
	return path.problem("").Path
}

// Largest names the part of data that makes it large, and its size in bytes.
// It follows the largest child down, up to 8 levels, while that holds at least
// half of its parent.
func Largest(data []byte) (path string, size int) {
	const maxLevels = 8
	path, size = rootPath, len(data)
	parent, err := new(outline.Outline).Read(data)
	if err != nil {
		return path, size
	}
	for range maxLevels {
		child, step := largestChild(parent)
		if !child.Exists() || 2*len(child.Text()) < size {
			break
		}
		parent, path, size = child, path+step, len(child.Text())
	}
	return path, size
}

func largestChild(parent outline.Value) (largest outline.Value, step string) {
	size := 0
	switch {
	case parent.Kind() == '[':
		for i, item := range parent.Items() {
			if len(item.Text()) > size {
				largest, size, step = item, len(item.Text()), "["+strconv.Itoa(i)+"]"
			}
		}
	case parent.Kind() == '{' && !bytes.HasPrefix(parent.Text(), []byte(`{"m":null,"t":"buffer",`)):
		for name, member := range parent.Members() {
			if len(member.Text()) > size {
				largest, size, step = member, len(member.Text()), nameStep(string(name.Unquoted()))
			}
		}
	}
	return largest, step
}
