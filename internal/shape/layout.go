package shape

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// layout says how a value is copied and compared. The first row that fits a type decides.
//
//	A generated protobuf struct                                     record or message; see proto_struct.go
//	time.Time, netip's types, unique.Handle                         immutable
//	sync.Map                                                        opaque
//	Any other struct of package sync                                lock
//	A struct with marshalers and a Clone method                     opaque
//	A type with marshalers, made of numbers, strings and times      immutable
//	A type with marshalers, with private state or an interface      opaque
//	A function, a channel, a pointer to a struct that hides state   handle
//	An interface with methods                                       handle
//	Anything else                                                   by its kind
type layout uint8

const (
	immutable layout = iota // copied by assignment
	handle                  // shared by copies, as it is not data
	lock                    // never read or written
	pointer
	slice
	array
	mapping
	record
	dynamic // an interface whose value is data
	opaque  // copied by its own methods, unless the value at hand hides nothing
	message // copied by the protobuf library
)

// scope is where a value lies, which changes some rows of the table above.
type scope uint8

const (
	stored scope = iota
	// unstored is in a field tagged json:"-". A type that its methods cannot copy is not opaque there.
	unstored
	// exposed is in the exported fields of an opaque value. Every interface holds data there.
	exposed
	// private is anywhere in an opaque value whose methods have failed. It is used
	// only to put memory back as it was, never to make a copy.
	private
)

func layoutOf(t reflect.Type, in scope) layout {
	switch {
	case descriptorOf(t) != nil:
		return messageLayout(t)
	case isImmutable(t):
		return immutable
	case t == reflect.TypeFor[sync.Map]():
		return opaque
	case t.Kind() == reflect.Struct && t.PkgPath() == "sync":
		return lock
	case in != private && isOpaque(t) && (in != unstored || copierOf(t).exists()):
		return opaque
	case hasMarshaler(t) && isPlainValue(t):
		return immutable
	}
	return layoutOfKind(t, in)
}

func layoutOfKind(t reflect.Type, in scope) layout {
	switch t.Kind() {
	case reflect.Chan, reflect.Func, reflect.UnsafePointer:
		return handle
	case reflect.Pointer:
		if isShared(t.Elem(), in) {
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
		if t.NumMethod() == 0 || in == exposed || in == private {
			return dynamic
		}
		return handle
	}
	return immutable
}

// isShared reports whether a pointer to the type refers to something other than data.
func isShared(t reflect.Type, in scope) bool {
	switch in {
	case unstored:
		return hidesState(t) || isOpaque(t) && !copierOf(t).exists()
	case private:
		return hidesState(t) && isSystem(t) && t != reflect.TypeFor[sync.Map]()
	}
	return hidesState(t)
}

// isSystem recognises the standard types that stand for something outside the data, such as files.
func isSystem(t reflect.Type) bool {
	first, _, _ := strings.Cut(t.PkgPath(), "/")
	return slices.Contains([]string{
		"os", "net", "time", "sync", "reflect", "log", "context", "internal", "database",
	}, first)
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
	case isSynchronized(t):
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
		return descriptorOf(inner) != nil ||
			hasMarshaler(inner) && copierOf(inner).exists() ||
			isTransparent(inner, seen)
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
	if strings.HasPrefix(t.PkgPath(), "container/") { // these are plain pointers and values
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
