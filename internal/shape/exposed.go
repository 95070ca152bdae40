package shape

import "reflect"

// Many types have marshalers only because they hold an interface, such as an
// item of several kinds. Whether such a value has private state depends on what
// it holds at the moment. If it has none, it is copied through its exported
// fields like any other, which keeps its Go types and its aliases.

// canExpose reports whether an opaque type itself has no private state.
func canExpose(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return true
	}
	return hasMarshaler(t) && cloneMethodOf(t) == nil &&
		everyField(t, func(f reflect.StructField) bool { return f.IsExported() || isPlainValue(f.Type) })
}

// inside returns the node for an opaque type's own fields, items or entries.
func (n *node) inside(in scope) *node { return nodeOf(nodeKey{typ: n.typ, scope: in, inside: true}) }

// exposedAs returns the node by which to walk the opaque value v, or nil if v has private state.
func (n *node) exposedAs(v reflect.Value) *node {
	if !n.canExpose {
		return nil
	}
	if own := n.inside(exposed); new(exposure).holds(own, v, 0) {
		return own
	}
	return nil
}

// exposure checks that all of a value can be reached without reading private state.
type exposure struct {
	seen  map[visit]bool
	boxes boxBudget
}

func (e *exposure) holds(n *node, v reflect.Value, depth int) bool {
	switch {
	case n.layout == immutable, n.message != nil, n.nilable() && v.IsNil():
		return true
	case n.layout == lock, depth > 4*MaxDepth:
		return false
	case n.layout == handle:
		return v.Kind() == reflect.Func || v.Kind() == reflect.Chan || isPlainValue(n.typ)
	case n.layout == opaque:
		return n.copier.exists() || n.canExpose && e.holds(n.inside(exposed), v, depth+1)
	case n.layout == record:
		for i := range n.parts {
			if p := &n.parts[i]; !p.plain && (p.private && !p.embedded || !e.holds(p.node, p.of(v), depth+1)) {
				return false
			}
		}
		return true
	case n.layout == dynamic:
		held := n.nodeOfHeld(v.Interface())
		if held.plain || !e.boxes.enter() {
			return held.plain
		}
		defer e.boxes.leave()
		return e.holds(held, held.unbox(v.Interface()), depth+1)
	case n.layout == mapping && !n.key.plain:
		return false
	case n.elem.plain, n.open && n.isReference() && !e.isNew(n.visit(v)):
		return true
	case n.layout == pointer:
		return e.holds(n.elem, v.Elem(), depth+1)
	}
	own := n.elem.alloc()
	for _, item := range v.Seq2() {
		own.Set(item)
		if !e.holds(n.elem, own, depth+1) {
			return false
		}
	}
	return true
}

func (e *exposure) isNew(v visit) bool {
	if e.seen == nil {
		e.seen = map[visit]bool{}
	}
	isNew := !e.seen[v]
	e.seen[v] = true
	return isNew
}
