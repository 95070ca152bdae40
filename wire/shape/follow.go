package shape

import (
	"bytes"
	"reflect"
	"slices"
)

// The fields that a struct's type lacks are kept outside it, by its path. When
// the game moves the struct, they must move too. A pointer shows where its struct
// went. A struct that is assigned by value leaves no such trace, and only its
// contents hint at the move.

// Sites notes where a value's structs are, and what they hold. It never changes.
type Sites struct {
	// Kept is the unknown fields of the value, as it was when this was noted.
	Kept Kept

	root  *node
	data  reflect.Value
	sites []site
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
func (p *Plan[T]) Sites(v *T, k Kept) *Sites { return findSites(p.root, valueAt(v), k) }

// CanMove reports whether any field is kept for a struct other than the root.
func (k Kept) CanMove() bool { return k.root != nil && len(k.root.under) > 0 }

func findSites(root *node, data reflect.Value, k Kept) *Sites {
	s := &Sites{Kept: k, root: root, data: data}
	if root.form != asLayout || root.layout != record {
		return s
	}
	// Structs that are shared many times over would make an endless tree.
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

func (s *site) is(other *site) bool {
	return s.node == other.node && s.value.Addr().Pointer() == other.value.Addr().Pointer()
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

// Follow finds where the structs of some values have gone since their sites were
// noted, within one value or from one to another. It returns the new sites, and
// a Problem for each struct whose unknown fields may have been left behind. If
// mailed is set, a struct that has gone may have been sent as mail.
func Follow(before []*Sites, mailed bool) (after []*Sites, doubts []Problem) {
	f := follower{mailed: mailed}
	for party, old := range before {
		now := findSites(old.root, old.data, Kept{})
		after = append(after, now)
		for i := range old.sites {
			f.older = append(f.older, &tracked{site: &old.sites[i], party: party})
		}
		for i := range now.sites {
			f.newer = append(f.newer, &tracked{site: &now.sites[i], party: party})
		}
	}
	f.linkByAddress()
	f.linkCopies()
	f.linkAssigned()
	f.checkDepartures(after)
	for party, now := range after {
		now.Kept = keptAt(now.sites, before[party].Kept)
	}
	return after, f.doubts
}

// tracked is a site in a search, with the site that it came from or went to.
type tracked struct {
	*site
	party int
	link  *tracked
}

type follower struct {
	older, newer []*tracked
	mailed       bool
	doubts       []Problem
}

func link(old, now *tracked) {
	old.link, now.link = now, old
	now.members = old.members
}

func (f *follower) doubt(old *tracked, what string) {
	f.doubts = append(f.doubts, Problem{old.path, "it has stored fields that " + old.node.typ.String() + " lacks, and " +
		what + "; add them to the type, give it a catch-all field, or remove them in a migration"})
}

func (f *follower) linkByAddress() {
	byAddress := map[visit]*tracked{}
	for _, old := range f.older {
		byAddress[rootVisit(old.node, old.value)] = old
	}
	for _, now := range f.newer {
		if old := byAddress[rootVisit(now.node, now.value)]; old != nil {
			link(old, now)
		}
	}
}

// linkCopies links each new struct to one that has gone and that it resembles,
// first in its own place and then anywhere.
func (f *follower) linkCopies() {
	for _, anywhere := range []bool{false, true} {
		for _, now := range f.newer {
			for i := 0; now.link == nil && i < len(f.older); i++ {
				old := f.older[i]
				inReach := old.party == now.party && old.path == now.path || anywhere && !isBlank(old.scalars)
				if old.link == nil && old.node == now.node && inReach && resembles(old.scalars, now.scalars) {
					link(old, now)
				}
			}
		}
	}
}

// linkAssigned looks for structs whose contents have moved to another's memory.
// The game may as well have moved their fields one by one, so this is a guess.
func (f *follower) linkAssigned() {
	type move struct{ old, now *tracked }
	var moves []move
	for _, old := range f.older {
		if old.link != nil && slices.Equal(old.link.scalars, old.scalars) {
			continue
		}
		for _, now := range f.newer {
			if now.node == old.node && now != old.link && !bytes.Equal(now.members, old.members) && f.assigned(old, now) {
				moves = append(moves, move{old, now})
			}
		}
	}
	for _, m := range moves {
		if m.old.link != nil {
			m.old.link.members = nil
		}
	}
	for _, m := range moves {
		m.now.members = m.old.members
		if m.old.members != nil {
			f.doubt(m.old, "seems to have been assigned to "+m.now.path+", which gives no sure sign of where they belong")
		} else if m.now.link != nil {
			f.doubt(m.now.link, "seems to have been overwritten by "+m.old.path)
		}
	}
}

// assigned reports whether what old held has left it and has newly come to now.
func (f *follower) assigned(old, now *tracked) bool {
	moved := func(i int) bool {
		left := old.link == nil || old.link.scalars[i] != old.scalars[i]
		came := now.scalars[i] == old.scalars[i] && (now.link == nil || now.link.scalars[i] != old.scalars[i])
		return left && came
	}
	anyMoved := false
	for i, scalar := range old.scalars {
		if isName(scalar) && moved(i) {
			return true
		}
		anyMoved = anyMoved || moved(i)
	}
	// Numbers are equal by chance too often, so they count only if all of them
	// moved, and their old place was emptied or took another struct's.
	if !anyMoved || isBlank(old.scalars) || !slices.Equal(old.scalars, now.scalars) {
		return false
	}
	return old.link == nil || isBlank(old.link.scalars) || slices.ContainsFunc(f.older, func(other *tracked) bool {
		return other.node == old.node && slices.Equal(other.scalars, old.link.scalars)
	})
}

// checkDepartures looks for the structs that have left all sites. In a list, a
// map or a message, there is no way to keep their unknown fields.
func (f *follower) checkDepartures(after []*Sites) {
	for _, old := range f.older {
		replaced := old.link != nil && slices.ContainsFunc(old.scalars, isName) && !resembles(old.scalars, old.link.scalars)
		emptied := old.link != nil && isBlank(old.link.scalars) && !isBlank(old.scalars)
		if old.members == nil || old.link != nil && !replaced && !emptied {
			continue
		}
		switch {
		case f.mailed && (old.link == nil || replaced):
			f.doubt(old, "they cannot be mailed with it")
		case slices.ContainsFunc(after, func(s *Sites) bool { return s.holdsElsewhere(old) }):
			f.doubt(old, "they cannot follow it into a list or a map")
		case !emptied || !replaced:
			continue
		}
		if old.link != nil && bytes.Equal(old.link.members, old.members) {
			old.link.members = nil
		}
	}
}

// holdsElsewhere reports whether the struct, or one just like it, lies outside the sites.
func (s *Sites) holdsElsewhere(old *tracked) bool {
	atSites := map[visit]bool{}
	for i := range s.sites {
		atSites[rootVisit(s.sites[i].node, s.sites[i].value)] = true
	}
	var search func(n *node, v reflect.Value, depth int) bool
	seen := map[visit]bool{}
	search = func(n *node, v reflect.Value, depth int) bool {
		switch {
		case n.form != asLayout || depth > MaxDepth || n.nilable() && v.IsNil():
			return false
		case n.layout == dynamic:
			held := n.nodeOfHeld(v.Interface())
			return search(held, held.unbox(v.Interface()), depth)
		case n.layout == record:
			if n == old.node && !atSites[rootVisit(n, v)] && old.movedTo(&site{node: n, value: v, scalars: scalarsOf(n, v)}) {
				return true
			}
			return slices.ContainsFunc(n.parts, func(p part) bool { return !p.skipped && search(p.node, p.of(v), depth+1) })
		case n.elem.form != asLayout || n.isReference() && seen[n.visit(v)]:
			return false
		}
		if n.isReference() {
			seen[n.visit(v)] = true
		}
		if n.layout == pointer {
			return search(n.elem, v.Elem(), depth+1)
		}
		for _, item := range v.Seq2() {
			own := n.elem.alloc()
			own.Set(item)
			if search(n.elem, own, depth+1) {
				return true
			}
		}
		return false
	}
	return search(s.root, s.data, 0)
}

func (s *site) movedTo(other *site) bool {
	return s.is(other) || !isBlank(s.scalars) && slices.Equal(s.scalars, other.scalars)
}

// keptAt builds a Kept from its sites. It returns old if that is the same.
func keptAt(sites []site, old Kept) Kept {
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
	return Kept{root}
}
