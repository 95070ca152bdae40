package shape

import (
	"maps"
	"reflect"
	"unsafe"
)

// mapView reads the maps of one type through another map type of the same
// layout, which the runtime reads several times faster than reflection does.
type mapView interface {
	// fits reports whether the view's values have the size and alignment of elem.
	fits(elem reflect.Type) bool
	len(m ref) int
	// compare is walker.compareAt for two maps that are not nil.
	compare(w *walker, n *node, a, b ref) verdict
	// scan appends to w.changedKeys the keys of next that old may lack or hold
	// differently. It returns the number of keys that both maps have.
	scan(w *walker, n *node, old, next reflect.Value) (common int)
	// read copies the entries of m to two rows. The values must hold no pointer.
	read(m reflect.Value, keys, values span)
	// skipMatches returns the index of the first entry of two rows, from the given one on, that m may lack
	// or hold differently.
	skipMatches(m reflect.Value, keys, values span, from int) int
	// clone sets dst to a copy of src. The values must hold no pointer, as only
	// then is the view's type the same as the real one to the collector.
	clone(dst, src reflect.Value)
}

// changedKey is a key that a view has read.
type changedKey struct {
	text   string
	number uint64
	inBoth bool
}

func changedKeyOf[K comparable](key K, inBoth bool) changedKey {
	changed := changedKey{inBoth: inBoth}
	switch key := any(key).(type) {
	case string:
		changed.text = key
	case uint64:
		changed.number = key
	case uint32:
		changed.number = uint64(key)
	}
	return changed
}

// setKey stores the key in a value of its real type.
func (k changedKey) setKey(key reflect.Value) {
	switch {
	case key.CanInt():
		key.SetInt(int64(k.number))
	case key.CanUint():
		key.SetUint(k.number)
	default:
		key.SetString(k.text)
	}
}

func (n *node) hasView() bool { return layoutsHold && n.view != nil }

// clonesQuickly reports whether the view's clone may copy a map of n's type.
func (n *node) clonesQuickly() bool { return n.hasView() && n.elem.flat && n.elem.shallow }

// viewOf returns nil if no view has the layout of the map type t.
func viewOf(t reflect.Type) mapView {
	switch t.Key().Kind() {
	case reflect.String:
		return viewWithKey[string](t.Elem())
	case reflect.Int, reflect.Uint, reflect.Int64, reflect.Uint64:
		return viewWithKey[uint64](t.Elem())
	case reflect.Int32, reflect.Uint32:
		return viewWithKey[uint32](t.Elem())
	}
	return nil
}

// maxViewWords is the size of the largest value that a view reads.
const maxViewWords = 12

func viewWithKey[K comparable](elem reflect.Type) mapView {
	views := []mapView{
		view[K, struct{}]{}, view[K, uint8]{}, view[K, uint32]{}, view[K, [2]uint32]{}, view[K, [3]uint32]{},
		view[K, [1]uint64]{}, view[K, [2]uint64]{}, view[K, [3]uint64]{}, view[K, [4]uint64]{},
		view[K, [5]uint64]{}, view[K, [6]uint64]{}, view[K, [7]uint64]{}, view[K, [8]uint64]{},
		view[K, [9]uint64]{}, view[K, [10]uint64]{}, view[K, [11]uint64]{}, view[K, [maxViewWords]uint64]{},
	}
	for _, v := range views {
		if v.fits(elem) {
			return v
		}
	}
	return nil
}

// cells is a stack of memory for pairs of map values, which the collector does
// not scan. That is safe because the maps keep what the values refer to alive.
type cells struct {
	free    []*[2][maxViewWords]uint64
	touched byte // keeps the compiler from dropping loads that only warm the cache
}

// compareValues is walker.compareAt for two values of a view.
func compareValues[V comparable](w *walker, elem *node, a, b *V) verdict {
	if elem.shallow && *a == *b {
		return equal
	}
	if len(w.cells.free) == 0 {
		w.cells.free = append(w.cells.free, new([2][maxViewWords]uint64))
	}
	last := len(w.cells.free) - 1
	cell := w.cells.free[last]
	w.cells.free = w.cells.free[:last]

	x, y := refTo(&cell[0]), refTo(&cell[1])
	*as[V](x), *as[V](y) = *a, *b
	verdict := w.compareAt(elem, x, y)
	w.cells.free = append(w.cells.free, cell)
	return verdict
}

// view reads a map as a map[K]V, where V is plain memory. No map is ever changed through it.
type view[K, V comparable] struct{}

func (view[K, V]) of(m reflect.Value) map[K]V {
	table := m.UnsafePointer()
	return *as[map[K]V](refTo(&table))
}

func (view[K, V]) fits(elem reflect.Type) bool {
	v := reflect.TypeFor[V]()
	return v.Size() == elem.Size() && v.Align() == elem.Align()
}

func (view[K, V]) len(m ref) int { return len(*as[map[K]V](m)) }

func (view[K, V]) rows(keys, values span) ([]K, []V) {
	if keys.len == 0 {
		return nil, nil
	}
	return unsafe.Slice(as[K](refOf(keys.at(0))), keys.len), unsafe.Slice(as[V](refOf(values.at(0))), values.len)
}

func (v view[K, V]) read(m reflect.Value, keys, values span) {
	ownKeys, ownValues := v.rows(keys, values)
	i := 0
	for key, value := range v.of(m) {
		ownKeys[i], ownValues[i] = key, value
		i++
	}
}

func (v view[K, V]) skipMatches(m reflect.Value, keys, values span, from int) int {
	entries := v.of(m)
	ownKeys, ownValues := v.rows(keys, values)
	for ; from < len(ownKeys); from++ {
		if value, found := entries[ownKeys[from]]; !found || value != ownValues[from] {
			break
		}
	}
	return from
}

func (v view[K, V]) clone(dst, src reflect.Value) { *as[map[K]V](refOf(dst)) = maps.Clone(v.of(src)) }

func (view[K, V]) compare(w *walker, n *node, a, b ref) verdict {
	const maxEntries = 16
	x, y := *as[map[K]V](a), *as[map[K]V](b)
	if len(x) != len(y) || len(x) == 0 {
		return verdictOf(len(x) == len(y))
	}
	if n.open || len(x) > maxEntries {
		return unsure
	}
	w.spend(len(x) * entryCost)
	// The order of a map is random. The verdict must not depend on it, or edits would vary.
	result := equal
	for key, is := range y {
		was, found := x[key]
		if !found {
			return different
		}
		switch compareValues(w, n.elem, &was, &is) {
		case different:
			return different
		case unsure:
			result = unsure
		}
	}
	return result
}

func (v view[K, V]) scan(w *walker, n *node, old, next reflect.Value) (common int) {
	older, newer := v.of(old), v.of(next)
	// With cold caches each step below waits for memory. Taking a batch through
	// one step at a time lets those waits overlap.
	var batch [16]struct {
		key     K
		is, was V
		found   bool
	}
	count, left := 0, len(newer)
	for k, is := range newer {
		batch[count].key, batch[count].is = k, is
		count++
		left--
		if count < len(batch) && left > 0 {
			continue
		}
		w.spend(count * entryCost)
		if n.key.isText {
			for i := range batch[:count] {
				if s := *as[string](refTo(&batch[i].key)); s != "" {
					w.cells.touched += s[0]
				}
			}
		}
		for i := range batch[:count] {
			e := &batch[i]
			e.was, e.found = older[e.key]
		}
		for i := range batch[:count] {
			e := &batch[i]
			if e.found {
				common++
				if n.elem.shallow && e.was == e.is || compareValues(w, n.elem, &e.was, &e.is) == equal {
					continue
				}
			}
			w.changedKeys = append(w.changedKeys, changedKeyOf(e.key, e.found))
		}
		count = 0
	}
	return common
}
