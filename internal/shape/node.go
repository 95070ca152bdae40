package shape

import (
	"reflect"
	"slices"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// node is the plan for one type. It does not change once it is built.
type node struct {
	typ     reflect.Type
	id      int // counts the nodes from 0
	size    int
	layout  layout
	form    form
	refusal string // why all of it, or a part, cannot be stored
	scope   scope

	flat        bool // holds no pointer at all
	shallow     bool // assignment makes an independent copy
	pinned      bool // holds a lock, an opaque value or a message directly, so assignment would be unsound
	open        bool // can nest without bound: it reaches an interface or a recursive type
	plain       bool // see isPlainValue
	movable     bool // assignment can move it elsewhere, as no part of it points to another
	canExpose   bool // see the function of that name
	sharesState bool // a copy of it may share something with its source
	callsGame   bool // copying it may call the game's methods
	isScalar    bool // it is stored as a plain boolean, number or string
	isText      bool // its kind is string
	mutates     bool // its marshaler has a pointer receiver
	trusted     bool // its unmarshaler is known to read all that its marshaler writes

	elem, key *node
	address   *node   // of a pointer to this type, as the root of a walk
	length    int     // of an array
	keys      form    // of a map
	view      mapView // of a map; nil if it has none
	isObject  bool    // it is a map[string]any, by any name

	parts      []part // a struct's fields as Go sees them
	runs       []run  // the same, grouped for comparing memory
	onlyLeaves bool   // see hasOnlyLeaves
	members

	copier  opaqueCopier // of an opaque type
	message *messagePlan // of a protobuf message

	// These serve a message that is walked as a record.
	partOfField map[protoreflect.FieldNumber]int // indexes parts
	isLazy      bool                             // it may hold fields that are not decoded yet
	role        role                             // of a part of one
}

// part is one field of a Go struct.
type part struct {
	*node
	index, offset     int
	private, embedded bool
	skipped           bool // it is tagged json:"-", so it is not stored
}

// of returns the part of the struct v, which must be addressable.
func (p *part) of(v reflect.Value) reflect.Value {
	f := v.Field(p.index)
	if p.private {
		return unrestricted(f)
	}
	return f
}

// unrestricted returns an addressable field as one that can be read and set.
// Reflection alone does not allow that for an unexported one.
func unrestricted(field reflect.Value) reflect.Value {
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

type nodeKey struct {
	typ   reflect.Type
	scope scope
	// inside asks for the type as its kind is laid out, whatever its methods.
	inside bool
	role   role
}

var (
	nodes     sync.Map // nodeKey to finished *node
	building  sync.Mutex
	nodeCount int

	anyNode     = nodeFor(reflect.TypeFor[any]())
	stringNode  = nodeFor(reflect.TypeFor[string]())
	intNode     = nodeFor(reflect.TypeFor[int]())
	int64Node   = nodeFor(reflect.TypeFor[int64]())
	float64Node = nodeFor(reflect.TypeFor[float64]())
	boolNode    = nodeFor(reflect.TypeFor[bool]())
	objectNode  = nodeFor(reflect.TypeFor[map[string]any]())
	listNode    = nodeFor(reflect.TypeFor[[]any]())
)

func nodeFor(t reflect.Type) *node { return nodeOf(nodeKey{typ: t}) }

func nodeOf(key nodeKey) *node {
	if n, ok := nodes.Load(key); ok {
		return n.(*node)
	}
	building.Lock()
	defer building.Unlock()
	b := builder{}
	root := b.build(key)
	for _, n := range b {
		n.finish()
	}
	for _, n := range b {
		n.runs, n.onlyLeaves = runsOf(n.parts), hasOnlyLeaves(n.parts)
	}
	for key, n := range b {
		nodes.Store(key, n)
	}
	return root
}

// nodeOfHeld returns the node for v, which is not nil and lies in an interface of n's type.
func (n *node) nodeOfHeld(v any) *node {
	switch v.(type) {
	case string:
		return stringNode
	case int:
		return intNode
	case int64:
		return int64Node
	case float64:
		return float64Node
	case bool:
		return boolNode
	case map[string]any:
		if n.scope == stored {
			return objectNode
		}
	case []any:
		if n.scope == stored {
			return listNode
		}
	}
	return nodeOf(nodeKey{typ: reflect.TypeOf(v), scope: n.scope})
}

// unbox returns v, which has n's type, as a value that can be read like any other.
// Fields and methods need an address, so a value that has them is copied.
func (n *node) unbox(v any) reflect.Value {
	held := reflect.ValueOf(v)
	if n.layout == record || n.layout == array || n.pinned || n.marshals() {
		own := n.alloc()
		own.Set(held)
		return own
	}
	return held
}

// alloc returns a new zero value, which is addressable.
func (n *node) alloc() reflect.Value { return reflect.New(n.typ).Elem() }

// object returns a map of n's type, for which isObject must be true.
func (n *node) object(v reflect.Value) map[string]any {
	if n != objectNode {
		v = v.Convert(objectNode.typ)
	}
	return v.Interface().(map[string]any)
}

// listOf returns a []any without allocating.
func listOf(v reflect.Value) []any {
	list, _ := reflect.TypeAssert[[]any](v)
	return list
}

// nilable reports whether the type's zero value is nil.
func (n *node) nilable() bool {
	switch n.typ.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		return true
	}
	return false
}

// isReference reports whether the value refers to memory that a copy must not share.
func (n *node) isReference() bool {
	return n.layout == pointer || n.layout == slice || n.layout == mapping
}

func (n *node) marshals() bool { return n.form == asTime || n.form == asText || n.form == asJSON }

// builder holds the nodes that are not finished yet.
type builder map[nodeKey]*node

func (b builder) node(t reflect.Type, in scope) *node { return b.build(nodeKey{typ: t, scope: in}) }

func (b builder) build(key nodeKey) *node {
	if n, ok := nodes.Load(key); ok {
		return n.(*node)
	}
	if n := b[key]; n != nil {
		return n
	}
	t, in := key.typ, key.scope
	n := &node{typ: t, id: nodeCount, size: int(t.Size()), scope: in, layout: layoutOfKind(t, in)}
	nodeCount++
	b[key] = n
	if !key.inside {
		n.layout = layoutOf(t, in)
		n.form, n.refusal = formOf(t)
	}
	n.setRole(key.role)
	if descriptor := descriptorOf(t); descriptor != nil {
		n.message = planOfMessage(descriptor)
	}
	n.plain, n.movable = isPlainValue(t), !mayPointToItself(t)
	n.isScalar = n.form >= asBool && n.form <= asString
	n.isText = t.Kind() == reflect.String
	n.mutates = marshalerOf(t) != marshalerOf(reflect.PointerTo(t))
	n.trusted = isTrusted(t)

	switch n.layout {
	case array:
		n.length = t.Len()
		n.elem = b.node(t.Elem(), in)
	case pointer, slice:
		n.elem = b.node(t.Elem(), in)
	case mapping:
		n.key, n.elem = b.node(t.Key(), in), b.node(t.Elem(), in)
		n.view, n.keys = viewOf(t), keyForm(t.Key())
		n.isObject = in == stored && t.Key() == reflect.TypeFor[string]() && t.Elem() == reflect.TypeFor[any]()
	case record:
		if n.isGenerated() {
			b.messageParts(n)
			break
		}
		for f := range t.Fields() {
			n.parts = append(n.parts, b.part(f, in, n.marshals()))
		}
		if n.form == asLayout && in == stored {
			n.members = b.members(t)
		}
	case opaque:
		n.copier, n.canExpose = copierOf(t), canExpose(t)
	}
	return n
}

// part describes a field. Tags mean nothing in a struct that has its own marshaler.
func (b builder) part(f reflect.StructField, in scope, marshals bool) part {
	skipped := in == stored && !marshals && isUnstored(f)
	if skipped {
		in = unstored
	}
	return part{b.node(f.Type, in), f.Index[0], int(f.Offset), !f.IsExported(), f.Anonymous, skipped}
}

// finish works out what depends on the nodes below n, which may lead back to n.
func (n *node) finish() {
	n.flat = isFlat(n.typ)
	n.shallow = n.madeOf(immutable, handle)
	n.pinned = !n.madeOf(immutable, handle, pointer, slice, mapping, dynamic)
	n.open = n.unbounded(map[*node]bool{})
	n.callsGame = n.reaches(map[*node]bool{}, opaque, dynamic)
	n.sharesState = n.reaches(map[*node]bool{}, handle, dynamic, opaque)
	n.address = &node{layout: pointer, elem: n, open: n.open}
}

// madeOf reports whether all that lies directly in the value has one of these layouts.
func (n *node) madeOf(leaves ...layout) bool {
	switch n.layout {
	case array:
		return n.elem.madeOf(leaves...)
	case record:
		return !slices.ContainsFunc(n.parts, func(p part) bool { return !p.madeOf(leaves...) })
	}
	return slices.Contains(leaves, n.layout)
}

// reaches reports whether the value, or anything that it refers to, has one of these layouts.
func (n *node) reaches(seen map[*node]bool, layouts ...layout) bool {
	// A oneof is an interface, but it holds only what a message's fields can.
	return n.reachesAny(seen, func(n *node) bool { return n.role != oneof && slices.Contains(layouts, n.layout) })
}

// reachesAny reports whether the value, or anything that it refers to, is wanted.
func (n *node) reachesAny(seen map[*node]bool, wanted func(*node) bool) bool {
	if seen[n] {
		return false
	}
	seen[n] = true
	return wanted(n) ||
		n.elem != nil && n.elem.reachesAny(seen, wanted) ||
		slices.ContainsFunc(n.parts, func(p part) bool { return p.reachesAny(seen, wanted) })
}

// unbounded searches for an interface or a loop. above is true for the nodes
// that lead here, and false for those already searched.
func (n *node) unbounded(above map[*node]bool) bool {
	if loops, seen := above[n]; seen {
		return loops
	}
	above[n] = true
	found := n.layout == dynamic && n.role != oneof || n.canExpose || n.message != nil && n.message.recursive ||
		n.elem != nil && n.elem.unbounded(above) ||
		n.key != nil && n.key.layout == pointer && n.key.unbounded(above) ||
		slices.ContainsFunc(n.parts, func(p part) bool { return p.unbounded(above) })
	above[n] = false
	return found
}
