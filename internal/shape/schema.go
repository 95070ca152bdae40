package shape

import (
	"reflect"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Schema returns a JSON Schema (2020-12) of the stored form, for programs that lack the type. Equal types give
// equal bytes.
//
// It accepts what Encode writes for data that needs no repair and has no kept fields. What it accepts loads, and
// [Altered] finds no change in it. That holds for a validator that checks formats with [CheckFormat], and not in
// the places whose format is [OwnFormat].
func (p *Plan[T]) Schema() []byte { return schemaOf(p.root, p.sharedWithLuau) }

func schemaOf(root *node, sharedWithLuau bool) []byte {
	w := schemaWriter{sharedWithLuau: sharedWithLuau, names: map[any]string{}, definitions: map[string]*schema{}}
	if root.pointsToMessage() {
		root = root.elem
	}
	top := *w.present(root, true)
	top.Dialect, top.Definitions = "https://json-schema.org/draft/2020-12/schema", w.definitions
	text, _ := json.Marshal(top, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // a schema always encodes
	return text
}

// schema has the keywords that stored forms need. The zero value accepts everything.
type schema struct {
	Dialect string `json:"$schema,omitzero"`
	Ref     string `json:"$ref,omitzero"`
	// Description completes the sentence "This takes ...".
	Description string         `json:"description,omitzero"`
	Type        types          `json:"type,omitzero"`
	Enum        []string       `json:"enum,omitzero"`
	Format      string         `json:"format,omitzero"`
	Pattern     string         `json:"pattern,omitzero"`
	Const       jsontext.Value `json:"const,omitzero"`
	Minimum     jsontext.Value `json:"minimum,omitzero"`
	Maximum     jsontext.Value `json:"maximum,omitzero"`

	Items    *schema `json:"items,omitzero"`
	MinItems int     `json:"minItems,omitzero"`
	MaxItems *int    `json:"maxItems,omitzero"`

	Properties        properties `json:"properties,omitzero"`
	PatternProperties properties `json:"patternProperties,omitzero"`
	Required          []string   `json:"required,omitzero"`
	Others            *schema    `json:"additionalProperties,omitzero"`
	Names             *schema    `json:"propertyNames,omitzero"`

	AllOf []*schema `json:"allOf,omitzero"`
	AnyOf []*schema `json:"anyOf,omitzero"`
	OneOf []*schema `json:"oneOf,omitzero"`
	Not   *schema   `json:"not,omitzero"`

	Definitions map[string]*schema `json:"$defs,omitzero"`
}

var (
	nothing  = new(schema) // it is written as false, which accepts no value
	onlyNull = &schema{Type: types{"null"}}
	notNull  = &schema{Not: onlyNull}
)

func (s *schema) MarshalJSONTo(out *jsontext.Encoder) error {
	if s == nothing {
		return out.WriteToken(jsontext.False)
	}
	type keywords schema // without this method
	return json.MarshalEncode(out, (*keywords)(s))
}

type types []string

func (t types) MarshalJSONTo(out *jsontext.Encoder) error {
	if len(t) == 1 {
		return out.WriteToken(jsontext.String(t[0]))
	}
	return json.MarshalEncode(out, []string(t))
}

// properties keep the order of a struct's fields, in which a form would show them.
type properties []property

type property struct {
	name   string
	schema *schema
}

func (list properties) MarshalJSONTo(out *jsontext.Encoder) error {
	if err := out.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, p := range list {
		if err := out.WriteToken(jsontext.String(p.name)); err != nil {
			return err
		}
		if err := json.MarshalEncode(out, p.schema); err != nil {
			return err
		}
	}
	return out.WriteToken(jsontext.EndObject)
}

func orNull(s *schema) *schema { return &schema{AnyOf: []*schema{onlyNull, s}} }

// orEmptyList lets an object be Roblox's spelling of an empty one.
func orEmptyList(object *schema) *schema {
	object.Type, object.MaxItems = types{"object", "array"}, new(0)
	return object
}

// schemaWriter builds one schema. Whatever may come twice is defined once, which also ends the walk of a
// recursive type.
type schemaWriter struct {
	sharedWithLuau bool
	names          map[any]string // by the key that define was given
	definitions    map[string]*schema
}

// variant is the key of a definition that depends on whether a template could fill its fields.
type variant struct {
	of        any // a *node or a *messagePlan
	templated bool
}

var oddInName = regexp.MustCompile(`[^\w.]+`)

// define returns a reference to the definition with this key, which it builds the first time.
func (w *schemaWriter) define(key any, wish string, build func() *schema) *schema {
	name, defined := w.names[key]
	if !defined {
		wish = oddInName.ReplaceAllString(wish, "_")
		name = wish
		for i := 2; w.definitions[name] != nil; i++ {
			name = wish + "-" + strconv.Itoa(i)
		}
		w.names[key], w.definitions[name] = name, nothing
		w.definitions[name] = build()
	}
	return &schema{Ref: "#/$defs/" + name}
}

// value describes a value of n's type. templated is as in place.
func (w *schemaWriter) value(n *node, templated bool) *schema {
	if w.storesNull(n, templated) {
		return orNull(w.present(n, templated))
	}
	return w.present(n, templated)
}

// storesNull reports whether the library writes null for a nil value of the type.
func (w *schemaWriter) storesNull(n *node, templated bool) bool {
	isTable := n.form == asBuffer || n.form == asLayout && (n.layout == slice || n.layout == mapping)
	if isTable {
		return !templated || !w.sharedWithLuau
	}
	return n.form == asLayout && n.layout == pointer
}

// present describes a value that is not nil.
func (w *schemaWriter) present(n *node, templated bool) *schema {
	switch {
	case n.form == asMessage:
		return w.message(n.message, templated)
	case n.form != asLayout:
		return w.scalar(n)
	case n.layout == dynamic:
		return w.anything()
	case n.layout == pointer && n.typ.Name() == "":
		return w.present(n.elem, templated)
	case n.layout == pointer:
		return w.define(variant{n, templated}, nameOf(n.typ), func() *schema { return w.present(n.elem, templated) })
	case n.layout == record:
		return w.define(variant{n, templated}, nameOf(n.typ), func() *schema { return w.record(n, templated) })
	case n.typ.Name() != "" || n.layout == mapping: // only a type with a name can hold itself
		return w.define(n, nameOf(n.typ), func() *schema { return w.container(n) })
	}
	return w.container(n)
}

func nameOf(t reflect.Type) string {
	if t.Name() == "" {
		return t.Kind().String()
	}
	return t.Name()
}

func (w *schemaWriter) container(n *node) *schema {
	elem := w.value(n.elem, false)
	switch n.layout {
	case slice:
		return &schema{Type: types{"array"}, Items: elem}
	case array:
		return &schema{Type: types{"array"}, Items: elem, MinItems: n.length, MaxItems: new(n.length)}
	}
	switch n.keys {
	case asInt, asUint:
		return w.integerMap(integerName(n.keys == asInt, 8*n.key.size), elem)
	case asText:
		return orEmptyList(&schema{Names: w.textKey(n.key.typ), Others: elem})
	}
	return orEmptyList(&schema{Others: elem})
}

// integerMap describes a map whose keys are integers of the named format.
func (w *schemaWriter) integerMap(format string, elem *schema) *schema {
	object := orEmptyList(&schema{Names: w.quotedNumber(format), Others: elem})
	if w.sharedWithLuau { // Luau stores a table with the keys 1 to n as a list
		object.Items, object.MaxItems = orNull(elem), nil
		if largest := numberFormats[format].most; len(largest) <= len("65535") {
			count, _ := strconv.Atoi(largest)
			object.MaxItems = &count
		}
	}
	return object
}
