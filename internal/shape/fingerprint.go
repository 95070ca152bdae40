package shape

import (
	"hash/maphash"
	"math"
	"reflect"
	"sync"
)

// Some questions about an opaque value cannot be put to its methods: whether it
// has been replaced, or whether it has changed while its marshaler fails. These
// hashes answer them. They read private state, and never copy or write it.

var hashSeed = maphash.MakeSeed()

func combine(a, b uint64) uint64 { return maphash.Comparable(hashSeed, [2]uint64{a, b}) }

// isSynchronized recognises the types that other goroutines may be using.
func isSynchronized(t reflect.Type) bool {
	return t.PkgPath() == "sync" || t.PkgPath() == "sync/atomic"
}

// shallowHash covers what lies directly in v, with each reference by its address.
func shallowHash(v reflect.Value) (sum uint64) {
	switch kind := v.Kind(); {
	case isSynchronized(v.Type()):
	case kind == reflect.Struct:
		for i := range v.NumField() {
			sum = combine(sum, shallowHash(v.Field(i)))
		}
	case kind == reflect.Array:
		for i := range v.Len() {
			sum = combine(sum, shallowHash(v.Index(i)))
		}
	case kind == reflect.Interface:
		if !v.IsNil() {
			sum = shallowHash(v.Elem())
		}
	case kind == reflect.Slice:
		sum = combine(uint64(v.Pointer()), uint64(v.Len()))
	case kind == reflect.Pointer, kind == reflect.Map, kind == reflect.Func, kind == reflect.Chan,
		kind == reflect.UnsafePointer:
		sum = uint64(v.Pointer())
	default:
		sum = scalarHash(v)
	}
	return sum
}

func scalarHash(v reflect.Value) uint64 {
	switch {
	case v.CanInt():
		return uint64(v.Int())
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return math.Float64bits(v.Float())
	case v.CanComplex():
		return maphash.Comparable(hashSeed, v.Complex())
	case v.Kind() == reflect.Bool:
		return maphash.Comparable(hashSeed, v.Bool())
	}
	return maphash.String(hashSeed, v.String())
}

// fingerprint is a hash of all that a value holds, wherever in memory that is.
type fingerprint struct {
	sum     uint64
	unknown bool // some of the value could not be read
}

func fingerprintOf(v reflect.Value) fingerprint {
	h := deepHasher{budget: 1 << 23, above: map[visit]bool{}}
	sum := h.hash(v)
	return fingerprint{sum, h.unknown}
}

// matches reports whether two values certainly held the same.
func (f fingerprint) matches(other fingerprint) bool { return f == other && !f.unknown }

type deepHasher struct {
	budget  int
	above   map[visit]bool
	unknown bool
}

// hash takes an addressable value whose fields can be read.
func (h *deepHasher) hash(v reflect.Value) (sum uint64) {
	h.budget--
	switch kind := v.Kind(); {
	case h.budget < 0, len(h.above) > 100*MaxDepth, kind == reflect.UnsafePointer:
		h.unknown = true
	case kind == reflect.Struct:
		return h.structHash(v)
	case kind == reflect.Func, kind == reflect.Chan:
	case kind == reflect.Array:
		return h.itemsHash(v)
	case kind != reflect.Interface && kind != reflect.Pointer && kind != reflect.Map && kind != reflect.Slice:
		return scalarHash(v)
	case v.IsNil():
	case kind == reflect.Interface:
		return combine(maphash.String(hashSeed, v.Elem().Type().String()), h.hashCopy(v.Elem()))
	case kind == reflect.Pointer && isShared(v.Type().Elem(), private):
		return uint64(v.Pointer())
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return maphash.Bytes(hashSeed, v.Bytes())
	default:
		return h.targetHash(v)
	}
	return 0
}

// targetHash hashes what a pointer, a map or a slice refers to, unless v lies inside that.
func (h *deepHasher) targetHash(v reflect.Value) (sum uint64) {
	target := visit{at: v.Pointer(), length: -1}
	if v.Kind() == reflect.Slice {
		target.length = v.Len()
	}
	if h.above[target] {
		return 0
	}
	h.above[target] = true
	defer delete(h.above, target)
	if v.Kind() == reflect.Slice {
		return h.itemsHash(v)
	}
	if v.Kind() == reflect.Pointer {
		return combine(1, h.hash(v.Elem()))
	}
	for key, value := range v.Seq2() {
		sum += combine(h.hashCopy(key), h.hashCopy(value))
	}
	return sum
}

func (h *deepHasher) itemsHash(v reflect.Value) (sum uint64) {
	for i := 0; i < v.Len() && !h.unknown; i++ {
		sum = combine(sum, h.hash(v.Index(i)))
	}
	return sum
}

func (h *deepHasher) hashCopy(v reflect.Value) uint64 {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	return h.hash(own)
}

func (h *deepHasher) structHash(v reflect.Value) (sum uint64) {
	if entries, ok := v.Addr().Interface().(*sync.Map); ok {
		for key, value := range entries.Range {
			sum += combine(h.hash(valueAt(&key)), h.hash(valueAt(&value)))
		}
		return sum
	}
	if isSynchronized(v.Type()) {
		if load := v.Addr().MethodByName("Load"); load.IsValid() { // an atomic value
			return h.hashCopy(load.Call(nil)[0])
		}
		return 0
	}
	for i := range v.NumField() {
		sum = combine(sum, h.hash(unrestricted(v.Field(i))))
	}
	return sum
}

// holdsLock reports whether a mutex in the addressable v, or one that it points to, is locked.
func holdsLock(v reflect.Value) bool {
	type mutex interface {
		TryLock() bool
		Unlock()
	}
	if v.Kind() != reflect.Struct {
		return false
	}
	if m, ok := v.Addr().Interface().(mutex); ok && isSynchronized(v.Type()) {
		if !m.TryLock() {
			return true
		}
		m.Unlock()
		return false
	}
	for i := range v.NumField() {
		f := unrestricted(v.Field(i))
		if f.Kind() == reflect.Pointer && !f.IsNil() && isSynchronized(f.Type().Elem()) {
			f = f.Elem()
		}
		if !isSynchronized(v.Type()) && holdsLock(f) {
			return true
		}
	}
	return false
}
