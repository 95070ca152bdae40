package shape

import (
	"reflect"
	"slices"
	"time"
)

// layout says how a value is copied and compared.
type layout uint8

const (
	immutable layout = iota // numbers, strings, times, and types with marshalers that are made of these
	handle                  // shared by copies: functions, channels and pointers to what is not data
	lock                    // a type of package sync, which is never read or written
	pointer
	slice
	array
	mapping
	record
	dynamic // any
	opaque  // has marshalers and private state, so only its own methods can copy it
	message // a generated protobuf struct, which only the protobuf library can copy
)

func layoutOf(t reflect.Type, unstored bool) layout {
	switch {
	case descriptorOf(t) != nil:
		return message
	case isImmutable(t):
		return immutable
	case t.Kind() == reflect.Struct && t.PkgPath() == "sync":
		return lock
	case isOpaque(t) && (!unstored || copierOf(t).exists()):
		return opaque
	case hasMarshaler(t) && isPlainValue(t):
		return immutable
	}
	switch t.Kind() {
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return handle
	case reflect.Pointer:
		if hidesState(t.Elem()) || unstored && isOpaque(t.Elem()) && !copierOf(t.Elem()).exists() {
			return handle
		}
		return pointer
	case reflect.Slice:
		return slice
	case reflect.Array:
		return array
	case reflect.Map:
		return mapping
	case reflect.Struct:
		return record
	case reflect.Interface:
		if t.NumMethod() == 0 {
			return dynamic
		}
		return handle
	}
	return immutable
}

// isImmutable lists the standard types that hold a pointer and are documented
// to be copied by assignment.
func isImmutable(t reflect.Type) bool {
	switch t.PkgPath() {
	case "unique", "weak", "net/netip":
		return true
	}
	return t == reflect.TypeFor[time.Time]()
}

// isPlainValue reports whether the type holds nothing but numbers, strings and
// immutable values, so that Go's own assignment copies it.
func isPlainValue(t reflect.Type) bool {
	switch {
	case isImmutable(t), t == reflect.TypeFor[*time.Location]():
		return true
	case t.PkgPath() == "sync", t.PkgPath() == "sync/atomic":
		return false
	case t.Kind() == reflect.Array:
		return isPlainValue(t.Elem())
	case t.Kind() == reflect.Struct:
		return everyField(t, func(f reflect.StructField) bool { return isPlainValue(f.Type) })
	}
	return t.Kind() == reflect.String || isFlat(t)
}

// isFlat reports whether the type holds no pointer.
func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		return everyField(t, func(f reflect.StructField) bool { return isFlat(f.Type) })
	case reflect.String, reflect.Pointer, reflect.UnsafePointer, reflect.Slice, reflect.Map,
		reflect.Interface, reflect.Chan, reflect.Func:
		return false
	}
	return true
}

func everyField(t reflect.Type, holds func(reflect.StructField) bool) bool {
	for f := range t.Fields() {
		if !holds(f) {
			return false
		}
	}
	return true
}

// isOpaque reports whether a type with its own marshaler must be copied by its own methods.
func isOpaque(t reflect.Type) bool {
	if !hasMarshaler(t) || isImmutable(t) || descriptorOf(t) != nil {
		return false
	}
	return t.Kind() == reflect.Struct && cloneMethodOf(t) != nil || !isTransparent(t, map[reflect.Type]bool{})
}

// isTransparent reports whether all that can change in a value is reached
// through exported fields, so that copying those copies the value.
func isTransparent(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || isPlainValue(t) {
		return true
	}
	seen[t] = true
	copyable := func(inner reflect.Type) bool {
		return descriptorOf(inner) != nil || hasMarshaler(inner) && copierOf(inner).exists() || isTransparent(inner, seen)
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return copyable(t.Elem()) && (t.Kind() != reflect.Pointer || !hidesState(t.Elem()))
	case reflect.Map:
		return isPlainValue(t.Key()) && copyable(t.Elem())
	case reflect.Struct:
		return everyField(t, func(f reflect.StructField) bool {
			return isPlainValue(f.Type) || f.IsExported() && copyable(f.Type)
		})
	}
	return false
}

// hidesState recognises objects such as files, connections and time zones.
func hidesState(t reflect.Type, outer ...reflect.Type) bool {
	if t.Kind() != reflect.Struct || slices.Contains(outer, t) || hasMarshaler(t) || descriptorOf(t) != nil {
		return false
	}
	return !everyField(t, func(f reflect.StructField) bool {
		inner := indirect(f.Type)
		if f.Anonymous && inner.Kind() == reflect.Struct && !isUnstored(f) {
			return !hidesState(inner, append(outer, t)...)
		}
		return f.IsExported() || isUnstored(f)
	})
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
