package shape

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// message describes a protobuf message. templated is as in place.
func (w *schemaWriter) message(p *messagePlan, templated bool) *schema {
	if p.spelling == asProtoText {
		switch p.descriptor.Name() {
		case "Timestamp":
			return w.formatted("string", "google-datetime", timeDescription)
		case "Duration":
			return w.formatted("string", "google-duration", "a duration such as 90s or 1.500s")
		}
		return w.formatted("string", "google-fieldmask", "paths of fields, such as a.b,displayName")
	}
	return w.define(variant{p, templated && p.spelling == asFields}, p.String(), func() *schema {
		switch p.spelling {
		case asOnlyField:
			return w.protoField(p.fields[0], false)
		case asChosenKind:
			return w.chosenKind(p)
		case asTypedAny:
			return typedAnySchema()
		}
		return w.messageFields(p, templated)
	})
}

// chosenKind describes a google.protobuf.Value.
func (w *schemaWriter) chosenKind(p *messagePlan) *schema {
	self := w.message(p, false)
	others := &schema{Type: types{"null", "boolean", "string", "array", "object"}, Items: self, Others: self}
	return &schema{AnyOf: []*schema{w.number("double"), others}}
}

// typedAnySchema describes a google.protobuf.Any, whose fields depend on the type that it names.
func typedAnySchema() *schema {
	url := &schema{Description: "the URL of a type", Type: types{"string"}, Format: OwnFormat}
	return orEmptyList(&schema{
		Properties: properties{{typeMember, url}},
		Others:     &schema{Description: "a field of the named type", Format: OwnFormat},
		AllOf: []*schema{{
			Description: "fields only beside " + typeMember,
			AnyOf:       []*schema{{Required: []string{typeMember}}, {Others: nothing}},
		}},
	})
}

func (w *schemaWriter) messageFields(p *messagePlan, templated bool) *schema {
	object := &schema{Type: types{"object"}, Others: nothing}
	for _, f := range p.fields {
		field := w.protoField(f, templated)
		if f.presence && !f.takesNull {
			field = orNull(field)
		}
		object.Properties = append(object.Properties, property{f.name, field})
		if f.written(false, templated) {
			object.Required = append(object.Required, f.name)
		}
	}
	if p.extensible { // which extensions there are depends on the packages that a program links
		object.PatternProperties = properties{{`^\[.+\]$`, &schema{Description: "an extension", Format: OwnFormat}}}
	}
	for i := range p.descriptor.Oneofs().Len() {
		if rule := p.atMostOne(i); rule != nil {
			object.AllOf = append(object.AllOf, rule)
		}
	}
	if object.Required == nil {
		return orEmptyList(object)
	}
	return object
}

// atMostOne returns the rule of a oneof, or nil if it has no two members.
func (p *messagePlan) atMostOne(oneof int) *schema {
	noneIsSet := new(schema)
	choices := []*schema{noneIsSet}
	var names []string
	for _, f := range p.fields {
		if f.oneof != oneof {
			continue
		}
		// Required passes every value that is not an object, such as Roblox's empty one.
		isSet, unset := &schema{Type: types{"object"}, Required: []string{f.name}}, nothing
		if !f.takesNull {
			isSet.Properties, unset = properties{{f.name, notNull}}, onlyNull
		}
		noneIsSet.Properties = append(noneIsSet.Properties, property{f.name, unset})
		choices, names = append(choices, isSet), append(names, f.name)
	}
	if len(names) < 2 {
		return nil
	}
	return &schema{Description: fmt.Sprintf("a value for at most one of %s", strings.Join(names, ", ")), OneOf: choices}
}

// protoField describes the whole value of a field.
func (w *schemaWriter) protoField(f *protoField, templated bool) *schema {
	value := w.protoValue(f, templated && f.isSingle())
	switch {
	case f.list:
		return &schema{Type: types{"array"}, Items: value}
	case f.isMap:
		return w.define(f, "map", func() *schema { return w.protoMap(f, value) })
	}
	return value
}

func (w *schemaWriter) protoMap(f *protoField, value *schema) *schema {
	switch key := f.fd.MapKey().Kind(); key {
	case protoreflect.StringKind:
		return orEmptyList(&schema{Others: value})
	case protoreflect.BoolKind:
		return orEmptyList(&schema{Names: quotedBool, Others: value})
	default:
		return w.integerMap(protoNumberName(key), value)
	}
}

// protoValue describes a single value, or one item or map value.
func (w *schemaWriter) protoValue(f *protoField, templated bool) *schema {
	switch f.kind {
	case protoreflect.MessageKind:
		return w.message(f.message, templated)
	case protoreflect.BoolKind:
		return &schema{Type: types{"boolean"}}
	case protoreflect.StringKind:
		return &schema{Type: types{"string"}}
	case protoreflect.BytesKind:
		return w.base64()
	case protoreflect.EnumKind:
		if f.takesNull {
			return onlyNull
		}
		return w.define(f.enum, string(f.enum.FullName()), func() *schema { return w.enum(f.enum) })
	}
	return w.number(protoNumberName(f.kind))
}

func protoNumberName(kind protoreflect.Kind) string {
	switch kind {
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return floatName(bitsOf(kind))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind, protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return integerName(false, bitsOf(kind))
	}
	return integerName(true, bitsOf(kind))
}

// enum describes an enum, which is stored by name. Only a value that has no name is stored as its number.
func (w *schemaWriter) enum(enum protoreflect.EnumDescriptor) *schema {
	named, numbered := &schema{Type: types{"string"}}, new(schema)
	for i := range enum.Values().Len() {
		value := enum.Values().Get(i)
		if enum.Values().ByNumber(value.Number()) == value { // an alias is stored as the first name
			number := jsontext.Value(strconv.Itoa(int(value.Number())))
			named.Enum = append(named.Enum, string(value.Name()))
			numbered.AnyOf = append(numbered.AnyOf, &schema{Const: number})
		}
	}
	unnamed := w.number("int32")
	unnamed.Not = numbered
	return &schema{Description: "one of " + strings.Join(named.Enum, ", "), AnyOf: []*schema{named, unnamed}}
}
