package shape

import (
	"reflect"
	"slices"
)

// The fields that a struct's type lacks are kept outside it, by its path. When
// the game moves the struct, they must move too. A pointer shows where its struct
// went. A struct that is assigned by value leaves no such trace, and only its
// contents hint at the move.

// Sites notes where a value's structs are, and what they hold. It never changes.
type Sites struct {
	// Unknown is the unknown fields of the value, as it was when this was noted.
	Unknown UnknownFields

	root  *node
	data  reflect.Value
	sites []site
	// departed are the latest structs with unknown fields that have left the data. The game may put them back.
	departed []site
}

// site is one struct that is reached from the root through struct fields alone.
type site struct {
	node    *node
	value   reflect.Value // the struct itself, in the live data
	fields  []int         // the way to it
	path    string
	scalars []any  // its numbers, booleans and strings
	members []byte // its unknown fields
}

// Sites notes the structs of *v, whose unknown fields are k.
func (p *Plan[T]) Sites(v *T, k UnknownFields) *Sites { return findSites(p.root, valueAt(v), k) }

// Idle reports whether no struct, in the data or lately out of it, has unknown fields.
func (s *Sites) Idle() bool { return !s.Unknown.CanMove() && len(s.departed) == 0 }

// CanMove reports whether any field is kept for a struct other than the root.
func (k UnknownFields) CanMove() bool { return k.root != nil && len(k.root.under) > 0 }

func findSites(root *node, data reflect.Value, k UnknownFields) *Sites {
	s := &Sites{Unknown: k, root: root, data: data}
	if root.form != asLayout || root.layout != record {
		return s
	}
	// Each path to a struct is a site, so structs that are shared many times over could give endless sites.
	const maxSites = 1 << 16
	above := ancestors{rootVisit(root, data)}
	var walk func(outer site, k *kept)
	walk = func(outer site, k *kept) {
		for i, f := range outer.node.fields {
			n, v := f.node, f.in(outer.value)
			if n.layout == pointer && v.IsValid() {
				n, v = n.elem, v.Elem()
			}
			isStruct := v.IsValid() && n.form == asLayout && n.layout == record
			if !isStruct || len(above) > MaxDepth || len(s.sites) >= maxSites || !above.enter(rootVisit(n, v)) {
				continue
			}
			fields := append(slices.Clip(outer.fields), i)
			own := site{n, v, fields, outer.path + nameStep(f.name), scalarsOf(n, v), k.field(i).own()}
			s.sites = append(s.sites, own)
			walk(own, k.field(i))
			above.leave()
		}
	}
	walk(site{node: root, value: data, path: rootPath}, k.root)
	return s
}

func scalarsOf(n *node, v reflect.Value) (scalars []any) {
	for _, f := range n.fields {
		if value := f.in(v); f.indirect == 0 && f.node.layout == immutable && value.Comparable() {
			scalars = append(scalars, value.Interface())
		}
	}
	return scalars
}

func isZeroScalar(scalar any) bool { return reflect.ValueOf(scalar).IsZero() }

func isName(scalar any) bool {
	return reflect.TypeOf(scalar).Kind() == reflect.String && !isZeroScalar(scalar)
}

func isBlank(scalars []any) bool {
	return !slices.ContainsFunc(scalars, func(scalar any) bool { return !isZeroScalar(scalar) })
}

// resembles reports whether a struct looks like a copy of an older one: its
// scalars are all the same, or it has names and those are.
func resembles(older, newer []any) bool {
	for i := range older {
		if (isName(older[i]) || isName(newer[i])) && older[i] != newer[i] {
			return false
		}
	}
	return slices.Equal(older, newer) || slices.ContainsFunc(older, isName)
}

// holdsElsewhere reports whether the struct, or one just like it, lies outside the sites.
func (s *Sites) holdsElsewhere(wanted *site) bool {
	search := structSearch{wanted: wanted, atSites: map[visit]bool{}, seen: map[visit]bool{}}
	for i := range s.sites {
		search.atSites[rootVisit(s.sites[i].node, s.sites[i].value)] = true
	}
	return search.in(s.root, s.data, 0)
}

// structSearch looks through the stored parts of a value for one struct.
type structSearch struct {
	wanted        *site
	atSites, seen map[visit]bool
	boxes         boxBudget
}

func (s *structSearch) in(n *node, v reflect.Value, depth int) bool {
	switch {
	case n.form != asLayout || depth > MaxDepth || n.nilable() && v.IsNil():
		return false
	case n.layout == dynamic:
		held := n.nodeOfHeld(v.Interface())
		if !s.boxes.enter() {
			return false
		}
		defer s.boxes.leave()
		return s.in(held, held.unbox(v.Interface()), depth)
	case n.layout == record:
		return s.matches(n, v) ||
			slices.ContainsFunc(n.parts, func(p part) bool { return !p.skipped && s.in(p.node, p.of(v), depth+1) })
	case n.elem.form != asLayout || n.isReference() && s.seen[n.visit(v)]:
		return false
	}
	if n.isReference() {
		s.seen[n.visit(v)] = true
	}
	if n.layout == pointer {
		return s.in(n.elem, v.Elem(), depth+1)
	}
	for _, item := range v.Seq2() {
		own := n.elem.alloc()
		own.Set(item)
		if s.in(n.elem, own, depth+1) {
			return true
		}
	}
	return false
}

func (s *structSearch) matches(n *node, v reflect.Value) bool {
	if n != s.wanted.node || s.atSites[rootVisit(n, v)] {
		return false
	}
	return rootVisit(n, v) == rootVisit(n, s.wanted.value) ||
		!isBlank(s.wanted.scalars) && slices.Equal(s.wanted.scalars, scalarsOf(n, v))
}

// keptAt collects the unknown fields of some sites. It returns old if that is the same.
func keptAt(sites []site, old UnknownFields) UnknownFields {
	root := &kept{members: old.root.own()}
	for _, s := range sites {
		if s.members == nil {
			continue
		}
		k := root
		for _, i := range s.fields {
			if k.field(i) == nil {
				k.setField(i, new(kept))
			}
			k = k.field(i)
		}
		k.members = s.members
	}
	if root.members == nil && root.under == nil {
		root = nil
	}
	if root.equal(old.root) {
		return old
	}
	return UnknownFields{root}
}
