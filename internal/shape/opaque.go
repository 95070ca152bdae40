package shape

import (
	"bytes"
	"math/big"
	"reflect"
	"sync"
)

// An opaque type has marshalers and private state: a sync.Map, a linked list, a
// pointer to something global. Nothing can be assumed about that state, so such
// a value is copied and compared only through its own methods.

// opaqueCopier copies the values of one opaque type. Its functions take addressable values.
type opaqueCopier struct {
	// copy makes dst, which is zero, a copy of src. It is nil if the type has no means.
	copy func(dst, src reflect.Value) error
	// equal may be nil, and then values are compared by what they marshal to.
	equal func(a, b reflect.Value) bool
	// clones is set if a copy may hold more than what the value marshals to.
	clones bool
}

func (c opaqueCopier) exists() bool { return c.copy != nil }

// copierOf picks the quickest sound way to copy a type that has a marshaler.
func copierOf(t reflect.Type) opaqueCopier {
	switch t {
	case reflect.TypeFor[sync.Map]():
		return opaqueCopier{copy: copySyncMap, equal: sameSyncMaps}
	case reflect.TypeFor[big.Int]():
		return numberCopier((*big.Int).Set, func(a, b *big.Int) bool { return a.Cmp(b) == 0 })
	case reflect.TypeFor[big.Rat]():
		return numberCopier((*big.Rat).Set, func(a, b *big.Rat) bool { return a.Cmp(b) == 0 })
	case reflect.TypeFor[big.Float]():
		return numberCopier((*big.Float).Copy, func(a, b *big.Float) bool {
			return a.Cmp(b) == 0 && a.Prec() == b.Prec() && a.Mode() == b.Mode() && a.Signbit() == b.Signbit()
		})
	}
	if clone := cloneMethodOf(t); clone != nil {
		return opaqueCopier{copy: clone, clones: true}
	}
	f := marshalerOf(reflect.PointerTo(t))
	if !hasUnmarshaler(t, f) {
		return opaqueCopier{}
	}
	return opaqueCopier{copy: func(dst, src reflect.Value) error {
		text, err := marshal(f, src)
		if err != nil {
			return err
		}
		// A marshaler may return memory of its own, and an unmarshaler may keep what it is given.
		if err := unmarshal(f, dst, bytes.Clone(text)); err != nil {
			return err
		}
		shareUnstored(dst, src)
		return nil
	}}
}

// shareUnstored assigns the fields tagged json:"-" that are zero in dst. The marshalers
// have not carried them over, so they are not data.
func shareUnstored(dst, src reflect.Value) {
	if dst.Kind() != reflect.Struct {
		return
	}
	for i := range dst.NumField() {
		f := dst.Type().Field(i)
		if f.IsExported() && isUnstored(f) && !isSynchronized(f.Type) && dst.Field(i).IsZero() {
			dst.Field(i).Set(src.Field(i))
		}
	}
}

// copySyncMap copies the entries, and shares what they refer to.
func copySyncMap(dst, src reflect.Value) error {
	for key, value := range src.Addr().Interface().(*sync.Map).Range {
		dst.Addr().Interface().(*sync.Map).Store(key, value)
	}
	return nil
}

func sameSyncMaps(a, b reflect.Value) bool {
	x, y := a.Addr().Interface().(*sync.Map), b.Addr().Interface().(*sync.Map)
	extra := 0
	for range x.Range {
		extra++
	}
	for key, is := range y.Range {
		was, found := x.Load(key)
		if !found || !identical(valueAt(&was), valueAt(&is)) {
			return false
		}
		extra--
	}
	return extra == 0
}

func numberCopier[N any](set func(dst, src *N) *N, equal func(a, b *N) bool) opaqueCopier {
	number := func(v reflect.Value) *N { return v.Addr().Interface().(*N) }
	return opaqueCopier{
		copy: func(dst, src reflect.Value) error {
			set(number(dst), number(src))
			return nil
		},
		equal: func(a, b reflect.Value) bool { return equal(number(a), number(b)) },
	}
}

// cloneMethodOf returns a function that copies by the type's method Clone() T
// or Clone() *T, or nil if there is none.
func cloneMethodOf(t reflect.Type) func(dst, src reflect.Value) error {
	p := reflect.PointerTo(t)
	method, ok := p.MethodByName("Clone")
	if !ok || method.Type.NumIn() != 1 || method.Type.NumOut() != 1 {
		return nil
	}
	// The clone has to be moved to its place, which would break its pointers to itself.
	if result := method.Type.Out(0); result != t && result != p || mayPointToItself(t) {
		return nil
	}
	return func(dst, src reflect.Value) error {
		return guarded(func() error {
			clone := method.Func.Call([]reflect.Value{src.Addr()})[0]
			dst.Set(reflect.Indirect(clone))
			return nil
		})
	}
}

// mayPointToItself recognises structs that hold a container/list.List or the
// like by value: one of their pointers has the type of one of their own parts.
func mayPointToItself(t reflect.Type) bool {
	inside := map[reflect.Type]bool{}
	var collect func(reflect.Type)
	collect = func(t reflect.Type) {
		inside[t] = true
		switch t.Kind() {
		case reflect.Array:
			collect(t.Elem())
		case reflect.Struct:
			for f := range t.Fields() {
				collect(f.Type)
			}
		}
	}
	collect(t)
	for part := range inside {
		isPrivate := part.Kind() == reflect.Struct && !everyField(part, reflect.StructField.IsExported)
		if isPrivate && inside[reflect.PointerTo(part)] && descriptorOf(t) == nil {
			return true
		}
	}
	return false
}

// copyOpaque makes dst a copy of src. If the value's methods fail, it makes dst
// zero and returns false.
func (n *node) copyOpaque(dst, src reflect.Value) bool {
	dst.SetZero()
	if n.nilable() && src.IsNil() {
		return true
	}
	if n.copier.exists() && n.copier.copy(dst, src) == nil {
		return true
	}
	dst.SetZero()
	return src.IsZero()
}

// sameOpaque reports whether live still holds all that its copy saved does.
func (n *node) sameOpaque(live, saved reflect.Value) bool {
	if !n.sameMarshaled(live, saved) {
		return false
	}
	deepEqual := func(a, b reflect.Value) bool { return reflect.DeepEqual(a.Addr().Interface(), b.Addr().Interface()) }
	if !n.copier.clones || deepEqual(live, saved) {
		return true
	}
	// Some types, such as those that hold a function, differ even from their own clones.
	again := n.alloc()
	return !n.copyOpaque(again, saved) || !deepEqual(again, saved)
}

// sameMarshaled reports whether two values of a type with a marshaler are certainly stored alike.
func (n *node) sameMarshaled(a, b reflect.Value) bool {
	if n.copier.equal != nil {
		return n.copier.equal(a, b)
	}
	if n.nilable() && a.IsNil() != b.IsNil() {
		return false
	}
	x, err := n.marshal(n.form, a)
	if err != nil {
		return false
	}
	x = bytes.Clone(x) // the second call may reuse its buffer
	y, err := n.marshal(n.form, b)
	return err == nil && bytes.Equal(x, y)
}
