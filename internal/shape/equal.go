package shape

import (
	"math"
	"reflect"
)

// same reports whether two values are certainly stored alike. It may say no of
// values that are, which costs its callers only a closer look. Floats are
// compared by their bits.
func (w *walker) same(n *node, a, b reflect.Value) bool {
	if verdict := w.compareMemory(n, a, b); verdict != unsure {
		return verdict == equal
	}
	switch {
	case n.layout == immutable || n.layout == handle:
		return identical(a, b)
	case n.layout == lock:
		return true
	case n.layout == dynamic:
		return w.sameHeld(n, a.Interface(), b.Interface())
	case n.form == asMessage && n.layout == message:
		return w.sameMessage(n.message, messageAt(a), messageAt(b))
	case w.tracking && n.marshals() && !n.trusted && n.copier.equal == nil:
		w.lost = true
		return false
	case n.marshals() || n.layout == opaque:
		w.spend(2 * callCost)
		return n.sameMarshaled(a, b)
	case n.isReference() && (a.IsNil() || b.IsNil()):
		return a.IsNil() == b.IsNil()
	}
	w.spend(valueCost)
	if !n.open {
		return w.sameInside(n, a, b)
	}
	if !w.descend(n, a) {
		return false
	}
	same := w.sameInside(n, a, b)
	w.ascend(n)
	return same
}

func (w *walker) sameInside(n *node, a, b reflect.Value) bool {
	switch n.layout {
	case pointer:
		return w.same(n.elem, a.Elem(), b.Elem())
	case mapping:
		return w.sameMap(n, a, b)
	case record:
		for i := w.skipEqualParts(n, a, b, 0); i < len(n.parts); i = w.skipEqualParts(n, a, b, i+1) {
			if p := &n.parts[i]; !p.skipped && !w.same(p.node, p.of(a), p.of(b)) {
				return false
			}
		}
		return true
	}
	return a.Len() == b.Len() && w.samePrefix(n.elem, a, b, 0, 0, a.Len()) == a.Len()
}

// samePrefix counts the equal items from a[i] and b[j] on, up to limit.
func (w *walker) samePrefix(elem *node, a, b reflect.Value, i, j, limit int) int {
	if elem == anyNode && a.Type() == listNode.typ {
		x, y := listOf(a)[i:i+limit], listOf(b)[j:j+limit]
		count := 0
		for count < limit && w.sameAny(x[count], y[count]) {
			w.spend(valueCost / 2)
			count++
		}
		return count
	}
	for count := 0; ; count++ {
		skipped, next := w.skipEqualItems(elem, a, b, i+count, j+count, limit-count)
		count += skipped
		if count == limit || next == different {
			return count
		}
		w.spend(valueCost / 2)
		if !w.same(elem, a.Index(i+count), b.Index(j+count)) {
			return count
		}
	}
}

func (w *walker) sameMap(n *node, a, b reflect.Value) bool {
	if a.Len() != b.Len() {
		return false
	}
	if n.isObject {
		return w.sameObject(n.object(a), n.object(b))
	}
	same := true
	w.forChangedEntries(n, a, b, func(_, was, is reflect.Value) bool {
		same = was.IsValid() && w.same(n.elem, was, is)
		return same
	})
	return same
}

func (w *walker) sameObject(a, b map[string]any) bool {
	for key, is := range b {
		w.spend(entryCost)
		if was, found := a[key]; !found || !sameScalarBox(was, is) && !w.sameAny(was, is) {
			return false
		}
	}
	return true
}

// sameHeld compares what two interfaces of n's type hold.
func (w *walker) sameHeld(n *node, a, b any) bool {
	if n.scope == stored || a == nil || reflect.TypeOf(a) != reflect.TypeOf(b) {
		return w.sameAny(a, b)
	}
	held := n.nodeOfHeld(a)
	return w.same(held, held.unbox(a), held.unbox(b))
}

func (w *walker) sameAny(a, b any) bool {
	switch {
	case sameScalarBox(a, b):
		return true
	case reflect.TypeOf(a) != reflect.TypeOf(b):
		return w.loose && alike(a, b)
	case a == nil:
		return true
	}
	switch x := a.(type) {
	case string, int64, bool:
		return a == b
	case float64:
		y := b.(float64)
		return math.Float64bits(x) == math.Float64bits(y) || w.loose && x == y
	case map[string]any:
		y := b.(map[string]any)
		if len(x) != len(y) || (x == nil) != (y == nil) || !w.descend(objectNode, reflect.ValueOf(a)) {
			return false
		}
		same := w.sameObject(x, y)
		w.ascend(objectNode)
		return same
	}
	n := anyNode.nodeOfHeld(a)
	return w.same(n, n.unbox(a), n.unbox(b))
}

// forChangedEntries calls visit with each entry of the map next that the map old
// may lack or hold differently, until it returns false. was is the zero Value if
// old lacks the key. The arguments are addressable, and valid only during the
// call, which may change that key in old. The result counts the keys in common.
func (w *walker) forChangedEntries(n *node, old, next reflect.Value, visit entryVisitor) (common int) {
	keys, values := w.scratch.take(n.key, 1), w.scratch.take(n.elem, 2)
	defer w.scratch.giveBack(n.key, keys)
	defer w.scratch.giveBack(n.elem, values)
	key, was, is := keys.at(0), values.at(0), values.at(1)

	if n.hasView() && !n.elem.open {
		base := len(w.changedKeys)
		common = n.view.scan(w, n, old, next)
		for i, more := base, true; more && i < len(w.changedKeys); i++ {
			changed := w.changedKeys[i]
			changed.setKey(key)
			is.Set(next.MapIndex(key))
			if !changed.inBoth {
				more = visit(key, reflect.Value{}, is)
				continue
			}
			was.Set(old.MapIndex(key))
			more = visit(key, was, is)
		}
		clear(w.changedKeys[base:])
		w.changedKeys = w.changedKeys[:base]
		return common
	}
	for it, more := next.MapRange(), true; more && it.Next(); {
		w.spend(2 * entryCost)
		key.SetIterKey(it)
		is.SetIterValue(it)
		older := old.MapIndex(key)
		if !older.IsValid() {
			more = visit(key, older, is)
			continue
		}
		common++
		was.Set(older)
		more = w.compareMemory(n.elem, was, is) == equal || visit(key, was, is)
	}
	return common
}

type entryVisitor func(key, was, is reflect.Value) (more bool)

// missingKeys returns the keys of the map old that the map next lacks.
func (w *walker) missingKeys(n *node, old, next reflect.Value) (keys []reflect.Value) {
	w.forChangedEntries(n, next, old, func(key, was, _ reflect.Value) bool {
		if !was.IsValid() {
			keys = append(keys, w.keep(n.key, key))
		}
		return true
	})
	return keys
}

// keep copies a value to scratch memory that lasts for the rest of the walk.
func (w *walker) keep(n *node, v reflect.Value) reflect.Value {
	kept := w.scratch.take(n, 1).at(0)
	kept.Set(v)
	return kept
}

// identical compares two values of one type without following their references.
// It may say no of functions and interfaces that are identical.
func identical(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Struct:
		for i := range a.NumField() {
			if !identical(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	case reflect.Array:
		for i := range a.Len() {
			if !identical(a.Index(i), b.Index(i)) {
				return false
			}
		}
		return true
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(a.Float()) == math.Float64bits(b.Float())
	case reflect.Slice:
		return a.Pointer() == b.Pointer() && a.Len() == b.Len() && a.Cap() == b.Cap()
	case reflect.Map:
		return a.Pointer() == b.Pointer()
	case reflect.Func:
		return a.IsNil() && b.IsNil()
	case reflect.Interface:
		if a.IsNil() || b.IsNil() {
			return a.IsNil() == b.IsNil()
		}
		x, y := a.Elem(), b.Elem()
		isComposite := x.Kind() == reflect.Struct || x.Kind() == reflect.Array
		return x.Type() == y.Type() && !isComposite && identical(x, y)
	}
	return a.Equal(b)
}

// isScalar recognises most values in an any that hold no reference.
func isScalar(v any) bool {
	switch v.(type) {
	case string, int64, float64, bool, int:
		return true
	}
	return false
}

// alike compares parsed values of different types.
func alike(a, b any) bool {
	if x, ok := a.(float64); ok && x == math.Trunc(x) {
		switch y := b.(type) {
		case int64:
			return x >= math.MinInt64 && x < math.MaxInt64 && int64(x) == y
		case uint64:
			return x >= 0 && x < math.MaxUint64 && uint64(x) == y
		}
		return false
	}
	if y, ok := b.(float64); ok {
		return y == math.Trunc(y) && alike(b, a)
	}
	return isEmptyTable(a) && isEmptyTable(b)
}

func isEmptyTable(v any) bool {
	switch v := v.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return false
}
