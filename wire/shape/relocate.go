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
	fresh   bool // all of the other value's memory is new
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
	slices.SortStableFunc(r.regions, func(a, b region) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end))
	})
	outer := r.regions[:0]
	for _, own := range r.regions {
		if len(outer) == 0 || own.end > outer[len(outer)-1].end {
			outer = append(outer, own)
		}
	}
	r.regions = outer
}

// cover allocates new memory for each of the blocks that has nowhere to go yet.
func (r *relocation) cover(blocks []block) {
	for _, b := range blocks {
		if b.node.layout != mapping {
			r.add(b.live, reflect.Value{})
		} else if _, moved := r.maps[b.live.Pointer()]; !moved {
			r.add(detach(b.live), reflect.MakeMapWithSize(b.node.typ, b.saved.len))
		}
	}
	r.sort()
	for i := range r.regions {
		own := &r.regions[i]
		own.from = detach(own.from)
		switch {
		case own.to.IsValid():
		case own.from.Kind() == reflect.Pointer:
			own.to = reflect.New(own.from.Type().Elem())
		default:
			own.to = reflect.MakeSlice(own.from.Type(), own.from.Cap(), own.from.Cap())
		}
	}
}

// reversed returns the way back. Two slices that only overlap were moved apart,
// and would overwrite each other if they went back, so the second is left out.
func (r *relocation) reversed() *relocation {
	back := new(relocation)
	for i, own := range r.regions {
		if i == 0 || own.start >= r.regions[i-1].end {
			back.add(own.to, own.from)
		}
	}
	for _, m := range r.maps {
		back.add(m.to, m.from)
	}
	return back
}

func (r *relocation) isFresh() bool { return r != nil && r.fresh }

// translate returns the counterpart of a reference, or the reference itself if
// its memory goes nowhere. The relocation may be nil.
func (r *relocation) translate(n *node, v reflect.Value) reflect.Value {
	if r == nil || v.IsNil() {
		return v
	}
	if n.layout == mapping {
		if m, moved := r.maps[v.Pointer()]; moved {
			return m.to.Convert(n.typ)
		}
		return v
	}
	own := regionOf(v)
	i := sort.Search(len(r.regions), func(i int) bool { return r.regions[i].start > own.start }) - 1
	if i < 0 || own.end > r.regions[i].end || own.end == own.start {
		return v
	}
	return referenceInto(r.regions[i].to, own.start-r.regions[i].start, v).Convert(v.Type())
}

func (r *relocation) translateMessage(m protoMessage) protoMessage {
	if r == nil {
		return m
	}
	v := reflect.ValueOf(m.Interface())
	return messageAt(r.translate(nodeFor(v.Type()), v).Elem())
}

// graphCopy is a copy whose parts refer to one another as those of its source do.
type graphCopy struct {
	moves    *relocation
	complete bool
}

// copyGraph copies src to the zero value dst, in time proportional to its memory.
func copyGraph(n *node, dst, src reflect.Value) graphCopy {
	saved := newCheckpoint(n, src, true)
	defer saved.Release()
	moves := &relocation{fresh: true}
	moves.add(src.Addr(), dst.Addr())
	moves.cover(saved.blocks)
	complete := saved.writeTo(moves)
	// If src lies inside a larger block that it refers to, it went there with that block.
	if moved := moves.translate(n.address, src.Addr()); moved.Pointer() != dst.Addr().Pointer() {
		dst.Set(moved.Elem())
	}
	return graphCopy{moves, complete}
}

// Fork is a copy of a value that can be changed apart from it, and then take its
// place. Aliases work in the copy as they do in the value.
type Fork[T any] struct {
	// Data is the copy.
	Data *T
	// Partial is set if some value's own methods failed to copy it. It is zero in the copy.
	Partial bool

	root  *node
	moves *relocation
	final *Checkpoint
}

// Fork copies *v.
func (p *Plan[T]) Fork(v *T) *Fork[T] {
	data := new(T)
	copied := copyGraph(p.root, valueAt(data), valueAt(v))
	return &Fork[T]{Data: data, Partial: !copied.complete, root: p.root, moves: copied.moves}
}

// Freeze notes the copy's present state for Commit. Later changes to it do not count.
func (f *Fork[T]) Freeze() {
	f.final = newCheckpoint(f.root, valueAt(f.Data), true)
	f.moves = f.moves.reversed()
	f.moves.cover(f.final.blocks)
}

// Commit changes the original in place to the state at Freeze. What the copy
// took from the original is the original's memory again, and what it took from
// anywhere else is copied, so that two forks never come to share anything.
func (f *Fork[T]) Commit() {
	f.final.writeTo(f.moves)
	f.final.Release()
	f.final = nil
}
