package shape

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// record describes a struct. A field that is always stored is required, as a load would fill it in.
func (w *schemaWriter) record(n *node, templated bool) *schema {
	object := &schema{Type: types{"object"}, Others: nothing}
	for _, f := range n.fields {
		field := w.field(f, templated)
		if f.indirect > 0 && templated && !w.storesNull(f.node, templated) {
			field = orNull(field)
		}
		object.Properties = append(object.Properties, property{f.name, field})
		if templated || !f.omit && f.indirect == 0 {
			object.Required = append(object.Required, f.name)
		}
	}
	object.AllOf = w.embeddedPointers(n, templated)
	if n.rest != nil {
		w.catchAll(n, object)
	}
	if object.Required == nil {
		return orEmptyList(object)
	}
	return object
}

func (w *schemaWriter) field(f *field, templated bool) *schema {
	switch {
	case !f.quoted:
		return w.value(f.node, templated)
	case f.node.layout == pointer:
		return orNull(w.quoted(f.node.elem))
	}
	return w.quoted(f.node)
}

// embeddedPointers returns a rule for each embedded pointer. The fields behind one that is nil are all null where
// a template could refill them, and elsewhere all absent. Behind one that is set, they all have values.
func (w *schemaWriter) embeddedPointers(n *node, templated bool) (rules []*schema) {
	var ways [][]part
	for _, f := range n.fields {
		way := f.path[:f.indirect]
		if len(way) > 0 && !slices.ContainsFunc(ways, func(seen []part) bool { return slices.Equal(seen, way) }) {
			ways = append(ways, way)
		}
	}
	for _, way := range ways {
		isNil, isSet := new(schema), new(schema)
		var names []string
		for _, f := range n.fields {
			if f.indirect < len(way) || !slices.Equal(f.path[:len(way)], way) {
				continue
			}
			names = append(names, f.name)
			isOwn := f.indirect == len(way) // and not behind a further pointer
			if !templated {
				isNil.Properties = append(isNil.Properties, property{f.name, nothing})
				if isOwn {
					isSet.Required = append(isSet.Required, f.name)
				}
				continue
			}
			isNil.Properties = append(isNil.Properties, property{f.name, onlyNull})
			if isOwn && !w.storesNull(f.node, templated) && f.node.layout != dynamic {
				isSet.Properties = append(isSet.Properties, property{f.name, notNull})
			}
		}
		rules = append(rules, &schema{
			Description: fmt.Sprintf("a value for all or for none of %s", strings.Join(names, ", ")),
			AnyOf:       []*schema{isNil, isSet},
		})
	}
	return rules
}

// catchAll lets the object of a struct have the members of its catch-all.
func (w *schemaWriter) catchAll(n *node, object *schema) {
	object.Others = w.value(n.rest.node.elem, false)
	for _, g := range n.names.groups {
		if g.catchAll && !n.names.has(g.name) { // an entry with the catch-all's own name is stored one level down
			object.Properties = append(object.Properties, property{g.name, &schema{
				Type: types{"object"}, Properties: properties{{g.name, object.Others}},
				Required: []string{g.name}, Others: nothing,
			}})
		}
	}
	if len(object.Required) == len(n.fields) {
		return
	}
	// Another spelling of an absent field's name would load as that field. See writesAll.
	var spellings []string
	for _, f := range n.fields {
		spellings = append(spellings, anyCase(f.name))
		if f.goName != "" {
			spellings = append(spellings, anyCase(f.goName))
		}
	}
	lookalike := &schema{Pattern: "^(" + strings.Join(spellings, "|") + ")$", Not: &schema{Enum: n.names.list}}
	object.AllOf = append(object.AllOf, &schema{
		Description: "another spelling of a field's name only beside all of " + strings.Join(n.names.list, ", "),
		AnyOf:       []*schema{{Names: &schema{Not: lookalike}}, {Required: n.names.list}},
	})
}

// anyCase returns a pattern for the texts that fold as name does.
func anyCase(name string) string {
	var pattern strings.Builder
	for _, r := range name {
		cases := string(r)
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			cases += string(other)
		}
		if cases == string(r) {
			pattern.WriteString(regexp.QuoteMeta(cases))
		} else {
			pattern.WriteString("[" + cases + "]")
		}
	}
	return pattern.String()
}
