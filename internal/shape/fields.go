package shape

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// members is a struct as JSON sees it, with embedded structs flattened.
type members struct {
	fields  []*field
	names   names
	rest    *field   // the catch-all map, if any
	skipped []*field // tagged "-"
	refused []*field
	flawed  []*field // stored, but with a tag option that has no effect
}

type field struct {
	node       *node
	name       string
	goName     string // set if some versions of encoding/json ignore the name in the tag, and use this
	label      string // the name quoted, with its colon
	path       []part // from the outer struct, through the embedded ones
	offset     int    // from the outer struct, unless indirect
	indirect   int    // the length of the path up to its last embedded pointer, or 0
	direct     bool   // it is an exported field of the outer struct itself
	groups     int    // how many groups it lies in
	omit       bool   // left out when zero, where no template could refill it
	quoted     bool
	alwaysGood bool // every value of it is stored as it is
	refusal    string
}

// in returns the field of the struct v, or the zero Value behind a nil pointer.
func (f *field) in(v reflect.Value) reflect.Value {
	if f.direct {
		return v.Field(f.path[0].index)
	}
	last := len(f.path) - 1
	for i := range last {
		v = reflect.Indirect(f.path[i].of(v))
		if !v.IsValid() {
			return v
		}
	}
	return f.path[last].of(v)
}

// make is like in, but allocates the pointers that are nil.
func (f *field) make(v reflect.Value) reflect.Value {
	if f.direct {
		return v.Field(f.path[0].index)
	}
	last := len(f.path) - 1
	for i := range last {
		p := &f.path[i]
		v = p.of(v)
		if p.layout == pointer && v.IsNil() {
			v.Set(reflect.New(p.elem.typ))
		}
		v = reflect.Indirect(v)
	}
	return f.path[last].of(v)
}

// restIn returns a struct's catch-all map, or the zero Value if it holds no map.
func (n *node) restIn(v reflect.Value) reflect.Value {
	if n.rest != nil {
		if rest := n.rest.in(v); rest.IsValid() && !rest.IsNil() {
			return rest
		}
	}
	return reflect.Value{}
}

func (b builder) members(t reflect.Type) members {
	var m members
	b.flatten(&m, &field{}, []reflect.Type{t})

	all := m.fields
	owners := map[string]*field{}
	for _, f := range all {
		if owner := owners[f.name]; owner == nil || len(f.path) < len(owner.path) {
			owners[f.name] = f
		}
	}
	m.fields = nil
	for _, f := range all {
		if owners[f.name] != f {
			m.refuse(f, `two fields have this name; rename one, or tag it json:"-"`)
			continue
		}
		m.fields = append(m.fields, f)
	}
	for _, f := range m.fields {
		m.names.add(f.name, f.goName)
	}
	if name := m.names.clash(); name != "" {
		why := "beside a flattened field, this name could be taken for another member's; rename one"
		m.flawed = append(m.flawed, &field{name: name, refusal: why})
	}
	return m
}

// addGroup adds the group for f, which ends with the last field so far.
func (m *members) addGroup(g group, f *field) {
	g.end = len(m.fields)
	for _, name := range []string{f.name, f.goName} {
		if name != "" {
			g.name = name
			m.names.groups = append(m.names.groups, g)
		}
	}
}

func (m *members) refuse(f *field, why string) {
	f.refusal = why
	m.refused = append(m.refused, f)
}

// flatten adds the fields of the last of the types, which lies at outer.
func (b builder) flatten(m *members, outer *field, types []reflect.Type) {
	for sf := range types[len(types)-1].Fields() {
		tag, p := parseTag(sf), b.part(sf, stored, false)
		f := &field{
			node: p.node, name: cmp.Or(tag.name, sf.Name), path: append(slices.Clip(outer.path), p),
			offset: outer.offset + p.offset, indirect: outer.indirect, groups: outer.groups,
			direct: outer.path == nil && sf.IsExported(),
		}
		if !isStandardName(tag.name) {
			f.goName = sf.Name
		}
		inner := indirect(sf.Type)
		innerForm, _ := formOf(inner)
		promoted := sf.Anonymous && tag.name == "" && inner.Kind() == reflect.Struct
		label, err := jsontext.AppendQuote(nil, f.name)
		if why := tag.flaw(sf, innerForm); why != "" && !p.skipped {
			m.flawed = append(m.flawed, &field{name: f.name, refusal: why})
		}

		switch {
		case p.skipped:
			m.skipped = append(m.skipped, f)
		case (tag.embed || promoted) && innerForm == asMessage:
			m.refuse(f, "a protobuf message cannot be flattened into a struct; give the field a name in its json tag")
		case (tag.embed || promoted) && inner.Kind() == reflect.Struct && innerForm == asLayout:
			first := len(m.fields)
			if !promoted {
				f.groups++
			}
			b.embed(m, f, inner, types)
			if !promoted {
				m.addGroup(group{first: first, depth: outer.groups}, f)
			}
		case !sf.IsExported() && (!sf.Anonymous || inner.Kind() != reflect.Struct):
			m.refuse(f, `an unexported field would be lost; export it, or tag it json:"-"`)
		case tag.embed && (f.node.layout != mapping || f.node.form != asLayout || keyForm(sf.Type.Key()) != asString):
			m.refuse(f, "a catch-all field must be a map with string keys, such as map[string]any")
		case tag.embed && m.rest != nil:
			m.refuse(f, "a struct can have only one catch-all field")
		case tag.embed:
			m.rest = f
			m.addGroup(group{first: len(m.fields), depth: outer.groups, catchAll: true}, f)
		case err != nil:
			m.refuse(f, "the field's name is not valid UTF-8")
		default:
			f.label = string(label) + ":"
			f.quoted = tag.quoted && canQuote(innerForm)
			f.alwaysGood = f.indirect == 0 && !f.quoted && f.node.form >= asBool && f.node.form <= asUint
			kind := sf.Type.Kind()
			// A field behind an embedded pointer is the only sign that the pointer is set.
			f.omit = f.indirect == 0 &&
				(tag.omitZero || tag.omitEmpty && kind != reflect.Struct && kind != reflect.Array)
			m.fields = append(m.fields, f)
		}
	}
}

func (b builder) embed(m *members, f *field, inner reflect.Type, types []reflect.Type) {
	switch {
	case slices.Contains(types, inner):
		m.refuse(f, "a struct cannot embed itself; give the field a name in its json tag")
		return
	case f.node.layout == handle:
		m.refuse(f, f.node.refusal)
		return
	case f.node.layout == pointer:
		f.indirect = len(f.path)
	}
	b.flatten(m, f, append(slices.Clip(types), inner))
}
