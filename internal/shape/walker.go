package shape

import (
	"reflect"
	"slices"
)

// Work is counted in units of about a nanosecond.
const (
	sliceCost = 200_000 // between two pauses
	valueCost = 25
	floatCost = 80
	entryCost = 80
	callCost  = 500 // a call to a marshaler
	// maxCost ends a walk through values that are shared so often that it would
	// never end. Comparing the largest storable data takes about this much.
	maxCost = 1_000_000_000
)

// meter calls pause after each slice of work.
type meter struct {
	pause  func()
	due    int // work since the last pause
	slices int
}

func (m *meter) spend(cost int) {
	m.due += cost
	if m.due >= sliceCost {
		m.rest()
	}
}

func (m *meter) rest() {
	m.due = 0
	m.slices++
	if m.pause != nil {
		m.pause()
	}
}

// visit identifies what a pointer, map or slice refers to.
type visit struct {
	at     uintptr
	length int // of a slice; negative for the other kinds
	elem   *node
}

func (n *node) visit(v reflect.Value) visit {
	if n.layout == slice {
		return visit{v.Pointer(), v.Len(), n.elem}
	}
	return visit{v.Pointer(), -int(n.layout), n.elem}
}

// rootVisit is the visit of a pointer to the addressable v.
func rootVisit(n *node, v reflect.Value) visit { return visit{v.Addr().Pointer(), -int(pointer), n} }

// ancestors are the references that lead to the value in hand.
type ancestors []visit

// enter adds v, unless that would close a cycle.
func (a *ancestors) enter(v visit) bool {
	if slices.Contains(*a, v) {
		return false
	}
	*a = append(*a, v)
	return true
}

func (a *ancestors) leave() { *a = (*a)[:len(*a)-1] }

// walker is the state of one walk through two values.
type walker struct {
	meter
	scratch     scratch
	cells       cells
	changedKeys []changedKey // a stack: those of each map being compared

	loose   bool // 1 equals 1.0 and [] equals {}
	acyclic bool // the values were parsed, so they are trees
	// tracking is set while the game waits. The walk is then lost if it would call the game's marshalers.
	tracking bool

	above    ancestors // of the older value
	depth    int       // never less than the nesting of the JSON
	maxDepth int
	lost     bool // met a cycle or a limit; every answer since is worthless
}

// reset keeps only the memory.
func (w *walker) reset() {
	w.scratch.reset()
	*w = walker{scratch: w.scratch, cells: w.cells, changedKeys: w.changedKeys, above: w.above[:0]}
}

// descend steps into the container v. If it returns true, ascend must follow.
func (w *walker) descend(n *node, v reflect.Value) bool {
	if w.lost || w.depth >= w.maxDepth || w.slices > maxCost/sliceCost || w.tracks(n) && !w.above.enter(n.visit(v)) {
		w.lost = true
		return false
	}
	w.depth++
	return true
}

func (w *walker) ascend(n *node) {
	w.depth--
	if w.tracks(n) {
		w.above.leave()
	}
}

// tracks reports whether a value of n's type could close a cycle.
func (w *walker) tracks(n *node) bool { return n.open && !w.acyclic && n.isReference() }

// boxBudget ends a walk through structs that interfaces hold by value. They have
// no address by which to notice that one is shared, so a few of them can make an
// endless tree.
type boxBudget struct{ depth, count int }

// enter reports whether the walk may go on. If so, leave must follow.
func (b *boxBudget) enter() bool {
	const maxDepth, maxNested = 4 * MaxDepth, 1 << 20
	if b.depth > 0 {
		b.count++
	}
	if b.depth >= maxDepth || b.count > maxNested {
		return false
	}
	b.depth++
	return true
}

func (b *boxBudget) leave() { b.depth-- }
