package shape

import (
	"cmp"
	"reflect"
	"slices"
	"sort"
)

// relocation says where each piece of a value's memory goes in another value.
// Two references to the same memory, or into it, stay that way.
type relocation struct {
	regions []region // in the order of their addresses; none lies inside another
	maps    map[uintptr]movedMap
	last    int // the region that was found last

	spare []region // memory for the next list of regions
}

// reset keeps only the memory.
func (r *relocation) reset() {
	clear(r.regions)
	clear(r.maps)
	r.regions, r.last = r.regions[:0], 0
}

// useRegions replaces the regions by a list that was made in spare.
func (r *relocation) useRegions(regions []region) {
	clear(r.regions)
	r.regions, r.spare = regions, r.regions[:0]
}

// region is the memory of a pointer's target, or of a slice up to its capacity.
type region struct {
	start, end uintptr
	from, to   reflect.Value // pointers or slices that refer to its start
}

type movedMap struct{ from, to reflect.Value }

func regionOf(v reflect.Value) region {
	size := v.Type().Elem().Size()
	if v.Kind() == reflect.Slice {
		size *= uintptr(v.Cap())
	}
	return region{start: v.Pointer(), end: v.Pointer() + size, from: v}
}

// detach returns a reference that stays as it is when the memory that held it changes.
func detach(v reflect.Value) reflect.Value { return reflect.ValueOf(v.Interface()) }

// add says that what from refers to goes where to refers to.
func (r *relocation) add(from, to reflect.Value) {
	if from.Kind() == reflect.Map {
		if r.maps == nil {
			r.maps = map[uintptr]movedMap{}
		}
		r.maps[from.Pointer()] = movedMap{from, to}
		return
	}
	if own := regionOf(from); own.end > own.start {
		own.to = to
		r.regions = append(r.regions, own)
	}
}

// sort must follow add. Of regions that are alike, it keeps the first.
func (r *relocation) sort() {
	// Regions hold pointers, which makes them slow to move.
	type key struct {
		start, end uintptr
		index      int
	}
	keys := slices.Grow(make([]key, 0, 16), len(r.regions))
	for i, own := range r.regions {
		keys = append(keys, key{own.start, own.end, i})
	}
	slices.SortFunc(keys, func(a, b key) int {
		if a.start != b.start {
			return cmp.Compare(a.start, b.start)
		}
		return cmp.Or(cmp.Compare(b.end, a.end), a.index-b.index)
	})
	outer := slices.Grow(r.spare, len(keys))
	for _, k := range keys {
		if len(outer) == 0 || k.end > outer[len(outer)-1].end {
			outer = append(outer, r.regions[k.index])
		}
	}
	r.useRegions(outer)
}

// find returns the region that holds an address, if any does.
func (r *relocation) find(address uintptr) *region {
	holds := func(i int) bool {
		isLast := i+1 >= len(r.regions) || r.regions[i+1].start > address
		return i < len(r.regions) && r.regions[i].start <= address && isLast
	}
	// Memory is mostly visited in the order in which it was allocated.
	switch {
	case holds(r.last):
	case holds(r.last + 1):
		r.last++
	default:
		after := sort.Search(len(r.regions), func(i int) bool { return r.regions[i].start > address })
		if after == 0 {
			return nil
		}
		r.last = after - 1
	}
	return &r.regions[r.last]
}

// cover allocates new memory for each of the blocks that has nowhere to go yet. The regions must be sorted.
func (r *relocation) cover(blocks []block) {
	uncovered := slices.Grow(r.spare, max(0, len(blocks)-len(r.regions)))
	for _, b := range blocks {
		if b.node.layout == mapping {
			if _, moved := r.maps[b.live.Pointer()]; !moved {
				r.add(b.live, newMapFor(b))
			}
			continue
		}
		own := regionOf(b.live)
		if outer := r.find(own.start); own.end > own.start && (outer == nil || own.end > outer.end) {
			uncovered = append(uncovered, own)
		}
	}
	r.spare = uncovered[:0]
	if len(uncovered) == 0 {
		return
	}
	r.regions = append(r.regions, uncovered...)
	clear(uncovered)
	r.sort()
	for i := range r.regions {
		own := &r.regions[i]
		switch {
		case own.to.IsValid():
		case own.from.Kind() == reflect.Pointer:
			own.to = reflect.New(own.from.Type().Elem())
		default:
			own.to = reflect.MakeSlice(own.from.Type(), own.from.Len(), own.from.Cap())
		}
	}
}

// newMapFor returns a map for a block's entries. It already has them if that is the quicker way to make it.
func newMapFor(b block) reflect.Value {
	if !b.node.clonesQuickly() {
		return reflect.MakeMapWithSize(b.node.typ, b.saved.len)
	}
	own := b.node.alloc()
	b.node.view.clone(own, b.live)
	return own
}

// reverse makes the empty relocation back the way back. Two slices that only overlap were moved apart,
// and would overwrite each other if they went back, so the second is left out.
func (r *relocation) reverse(back *relocation) {
	for i, own := range r.regions {
		if i == 0 || own.start >= r.regions[i-1].end {
			back.add(own.to, own.from)
		}
	}
	for _, m := range r.maps {
		back.add(m.to, m.from)
	}
	back.sort()
}

// translate returns the counterpart of a reference, or the reference itself if
// its memory goes nowhere. The relocation may be nil.
func (r *relocation) translate(n *node, v reflect.Value) reflect.Value {
	if r == nil || v.IsNil() {
		return v
	}
	if n.layout == mapping {
		if m, moved := r.maps[v.Pointer()]; moved {
			return convert(m.to, n.typ)
		}
		return v
	}
	own := regionOf(v)
	outer := r.find(own.start)
	switch {
	case outer == nil || own.end > outer.end || own.end == own.start:
		return v
	case own.start == outer.start && own.end == outer.end && outer.to.Type() == v.Type() &&
		(v.Kind() == reflect.Pointer || v.Len() == outer.to.Len()):
		return outer.to
	}
	return referenceInto(outer.to, own.start-outer.start, v).Convert(v.Type())
}

// convert is Convert without its cost where there is nothing to do.
func convert(v reflect.Value, t reflect.Type) reflect.Value {
	if v.Type() == t {
		return v
	}
	return v.Convert(t)
}

func (r *relocation) translateMessage(m protoMessage) protoMessage {
	if r == nil {
		return m
	}
	v := reflect.ValueOf(m.Interface())
	return messageAt(r.translate(nodeFor(v.Type()), v).Elem())
}
