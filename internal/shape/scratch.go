package shape

import "reflect"

// scratch hands out addressable values of any type, and reuses their memory
// from one walk to the next.
type scratch struct {
	slabs []slab // by the id of the node
	inUse []int  // the ids of the slabs that this walk has used
}

// slab is the memory for one type.
type slab struct {
	chunk    reflect.Value // a slice
	capacity int
	used     int
	dirty    int // how much of the chunk has ever been used in this walk
}

// span is a row of adjacent values.
type span struct {
	chunk     reflect.Value
	from, len int
}

func (s span) at(i int) reflect.Value { return s.chunk.Index(s.from + i) }

// slice returns the row as a slice, at the cost of an allocation.
func (s span) slice() reflect.Value { return s.chunk.Slice(s.from, s.from+s.len) }

// strings and anys return a row of that type.
func (s span) strings() []string { return s.chunk.Interface().([]string)[s.from : s.from+s.len] }
func (s span) anys() []any       { return s.chunk.Interface().([]any)[s.from : s.from+s.len] }

// take returns count values of n's type. They are zero unless they were given back before.
func (s *scratch) take(n *node, count int) span {
	if n.id >= len(s.slabs) {
		s.slabs = append(s.slabs, make([]slab, n.id+1-len(s.slabs))...)
	}
	b := &s.slabs[n.id]
	if b.dirty == 0 && count > 0 {
		s.inUse = append(s.inUse, n.id)
	}
	if b.used+count > b.capacity || b.capacity == 0 {
		// What was taken earlier stays in the old chunk, which its spans keep alive.
		capacity := 2*b.capacity + count + 1
		*b = slab{chunk: reflect.MakeSlice(reflect.SliceOf(n.typ), capacity, capacity), capacity: capacity}
	}
	taken := span{b.chunk, b.used, count}
	b.used += count
	b.dirty = max(b.dirty, b.used)
	return taken
}

// giveBack frees a span, if it is the last of its type that was taken.
func (s *scratch) giveBack(n *node, taken span) {
	if b := &s.slabs[n.id]; b.used == taken.from+taken.len && b.capacity == taken.chunk.Len() {
		b.used = taken.from
	}
}

// reset clears the values, so that the memory keeps none of the game's data alive.
func (s *scratch) reset() {
	for _, id := range s.inUse {
		b := &s.slabs[id]
		if b.capacity <= 8*b.dirty {
			b.chunk.Clear()
		} else {
			b.chunk.Slice(0, b.dirty).Clear() // this allocates
		}
		b.used, b.dirty = 0, 0
	}
	s.inUse = s.inUse[:0]
}

// readMap copies the keys and the values of the map m to scratch memory.
func (s *scratch) readMap(n *node, m reflect.Value, work *meter) (keys, values span) {
	keys, values = s.take(n.key, m.Len()), s.take(n.elem, m.Len())
	i := 0
	if n.isObject {
		names, held := keys.strings(), values.anys()
		for name, value := range n.object(m) {
			work.spend(valueCost)
			names[i], held[i] = name, value
			i++
		}
		return keys, values
	}
	for it := m.MapRange(); it.Next(); i++ {
		work.spend(entryCost)
		keys.at(i).SetIterKey(it)
		values.at(i).SetIterValue(it)
	}
	return keys, values
}
