package conform

import (
	"bytes"
	stdjson "encoding/json"

	"github.com/keepblox-go/keepblox/internal/outline"
)

// An edit changes little of the data, and the validator is slow. So it is not given the items and map entries that
// are the same before and after. No rule of a schema looks into those from outside, as some do into a struct's
// fields.

// unchanged stands for such a value. It is no JSON value, so the validator fails at once, and that is passed over.
type unchanged struct{}

// instance returns a value as the validator takes it. other is the same place on the other side of the change.
func (t *Type) instance(v, other outline.Value) any {
	switch v.Kind() {
	case '{':
		return t.object(v, other)
	case '[':
		return t.list(v, other)
	case '"':
		return string(v.Unquoted())
	case '0':
		return stdjson.Number(v.Text())
	case 't', 'f':
		return v.Kind() == 't'
	}
	return nil
}

func same(a, b outline.Value) bool { return bytes.Equal(a.Text(), b.Text()) }

func (t *Type) object(v, other outline.Value) map[string]any {
	others := map[string]outline.Value{}
	if other.Kind() == '{' {
		for name, member := range other.Members() {
			others[string(name.Unquoted())] = member
		}
	}
	members := make(map[string]any, len(others))
	for quoted, member := range v.Members() {
		name := string(quoted.Unquoted())
		if same(member, others[name]) && !t.fieldNames[name] {
			members[name] = unchanged{}
		} else {
			members[name] = t.instance(member, others[name])
		}
	}
	return members
}

// list pairs the items at the end of two lists from there, and the rest by their indices.
func (t *Type) list(v, other outline.Value) []any {
	var others []outline.Value
	if other.Kind() == '[' {
		others = other.Children()
	}
	own := v.Children()
	items := make([]any, len(own))
	for len(own) > 0 && len(others) > 0 && same(own[len(own)-1], others[len(others)-1]) {
		own, others = own[:len(own)-1], others[:len(others)-1]
		items[len(own)] = unchanged{}
	}
	for i, item := range own {
		var partner outline.Value
		if i < len(others) {
			partner = others[i]
		}
		if same(item, partner) {
			items[i] = unchanged{}
		} else {
			items[i] = t.instance(item, partner)
		}
	}
	return items
}

// addFieldNames notes every name that a part of the schema lists among its properties.
func (t *Type) addFieldNames(schema any) {
	switch schema := schema.(type) {
	case []any:
		for _, item := range schema {
			t.addFieldNames(item)
		}
	case map[string]any:
		fields, _ := schema["properties"].(map[string]any)
		for name := range fields {
			t.fieldNames[name] = true
		}
		for _, member := range schema {
			t.addFieldNames(member)
		}
	}
}
