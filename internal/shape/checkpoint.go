package shape

import (
	"reflect"
	"sync"
)

// Checkpoint remembers the contents of all the memory that a value reaches, and
// where that memory is. Writing the contents back restores not only the value
// but its identity: every pointer, slice and map refers to what it did before.
type Checkpoint struct {
	blocks  []block
	scratch scratch
	seen    visitSet // the blocks that could be part of a cycle
	boxes   boxBudget
	work    meter
	partial bool // the walk was cut short
	notes   map[savedPlace]note

	// A checkpoint that will be written to other memory, as a fork's is, must be eager: it saves everything as
	// blocks. One that will only be restored in place has a quicker way: it saves small lists as leaves.
	eager       bool
	moves       relocation // where an eager one is written to
	leaves      leaves
	messageMaps []messageMap
}

// block is what one pointer, slice or map refers to.
type block struct {
	node  *node         // of the reference
	live  reflect.Value // the reference, in memory that does not change
	saved span          // the target, the items or the map's values; their references are the live ones
	keys  span          // of a map
}

// savedPlace identifies a saved value.
type savedPlace struct {
	at   uintptr
	node *node
}

// note says how an opaque value, or a struct in an interface, was saved.
type note struct {
	inside *node         // the node by which it was walked, or nil if its methods copied it
	hash   uint64        // the shallow hash of a live value that its methods copied
	boxed  reflect.Value // what an interface held
}

func (c *Checkpoint) setNote(n *node, saved reflect.Value, own note) {
	if c.notes == nil {
		c.notes = map[savedPlace]note{}
	}
	c.notes[savedPlace{saved.Addr().Pointer(), n}] = own
}

// noteOn returns the zero note if there is none. The checkpoint may be nil.
func (c *Checkpoint) noteOn(n *node, saved reflect.Value) note {
	if c == nil || len(c.notes) == 0 {
		return note{}
	}
	return c.notes[savedPlace{saved.Addr().Pointer(), n}]
}

var checkpoints = sync.Pool{New: func() any { return new(Checkpoint) }}

// newCheckpoint saves the addressable v.
func newCheckpoint(n *node, v reflect.Value, eager bool) *Checkpoint {
	c := checkpoints.Get().(*Checkpoint)
	c.eager = eager
	c.seen.clear()
	c.add(n.address, v.Addr())
	// The list grows as it is read, so a deep value needs no more stack than a flat one.
	for i := 0; i < len(c.blocks); i++ {
		c.saveBlock(i)
	}
	return c
}

// Restore puts back all that has changed, and writes to nothing else.
func (c *Checkpoint) Restore() { c.restore(false) }

// RestoreAfterPanic is Restore for a callback that may have left a mutex locked.
func (c *Checkpoint) RestoreAfterPanic() { c.restore(true) }

func (c *Checkpoint) restore(afterPanic bool) {
	c.leaves.restore()
	c.writeWith(&overwriter{mode: restoring, saved: c, afterPanic: afterPanic})
	c.restoreMaps()
}

// Release frees the checkpoint's memory for the next one. It must not be used again.
func (c *Checkpoint) Release() {
	c.scratch.reset()
	c.leaves.reset()
	c.moves.reset()
	clear(c.blocks)
	clear(c.messageMaps)
	clear(c.notes)
	*c = Checkpoint{
		blocks: c.blocks[:0], scratch: c.scratch, seen: c.seen, leaves: c.leaves, moves: c.moves,
		messageMaps: c.messageMaps[:0], notes: c.notes,
	}
	checkpoints.Put(c)
}

// add lists what a reference refers to. The reference must lie in saved or immutable memory.
func (c *Checkpoint) add(n *node, v reflect.Value) {
	if v.IsNil() {
		return
	}
	if n.open {
		own := n.visit(v)
		if n.layout == slice { // the memory past its length counts too
			own.length += v.Cap() << 32
		}
		if !c.seen.add(own) {
			return
		}
	}
	c.blocks = append(c.blocks, block{node: n, live: v})
}

func (c *Checkpoint) saveBlock(i int) {
	n, live := c.blocks[i].node, c.blocks[i].live
	var saved span
	switch n.layout {
	case pointer:
		saved = c.scratch.take(n.elem, 1)
		c.save(n.elem, saved.at(0), live.Elem())
	case slice:
		saved = c.saveItems(n.elem, live)
	default:
		keys, values := c.readMap(n, live)
		c.blocks[i].keys = keys
		if n.key.layout == pointer {
			c.scanRow(n.key, keys)
		}
		if n.elem.pinned {
			saved = c.saveItems(n.elem, values.slice())
		} else {
			saved = values
			c.scanRow(n.elem, saved)
		}
	}
	c.blocks[i].saved = saved
}

func (c *Checkpoint) readMap(n *node, m reflect.Value) (keys, values span) {
	if !n.hasView() || !n.elem.flat {
		return c.scratch.readMap(n, m, &c.work)
	}
	keys, values = c.scratch.take(n.key, m.Len()), c.scratch.take(n.elem, m.Len())
	n.view.read(m, keys, values)
	return keys, values
}

func (c *Checkpoint) saveItems(elem *node, live reflect.Value) span {
	const worthOneCopy = 4 // items
	saved := c.scratch.take(elem, live.Len())
	if elem.pinned || saved.len < worthOneCopy {
		for i := range saved.len {
			c.save(elem, saved.at(i), live.Index(i))
		}
		return saved
	}
	reflect.Copy(saved.slice(), live)
	c.scanRow(elem, saved)
	return saved
}

// save copies what lies directly in live to the zero value saved, and lists what it refers to.
func (c *Checkpoint) save(n *node, saved, live reflect.Value) {
	switch {
	case !n.pinned:
		saved.Set(live)
		c.scan(n, saved)
	case assignMessage(n, saved, live):
		c.scan(n, saved)
	case n.layout == record:
		n.decodeLazyFields(live)
		for i := range n.parts {
			p := &n.parts[i]
			c.save(p.node, p.of(saved), p.of(live))
		}
	case n.layout == array:
		for i := range n.length {
			c.save(n.elem, saved.Index(i), live.Index(i))
		}
	case n.layout == opaque:
		c.saveOpaque(n, saved, live)
	case n.layout == message:
		c.saveMessage(n, saved, live)
	}
}

func (c *Checkpoint) saveOpaque(n *node, saved, live reflect.Value) {
	inside := n.exposedAs(live)
	switch {
	case inside != nil:
	case n.copyOpaque(saved, live):
		if n.copier.equal == nil {
			c.setNote(n, saved, note{hash: shallowHash(live)})
		}
		return
	case c.eager:
		saved.Set(live) // whoever writes it elsewhere finds that it cannot be copied
		return
	default:
		inside = n.inside(private)
	}
	c.setNote(n, saved, note{inside: inside})
	c.save(inside, saved, live)
}

func (c *Checkpoint) scanRow(elem *node, saved span) {
	switch {
	case elem.shallow, !c.eager && c.leaves.save(elem, saved):
	case elem == anyNode:
		for i, v := range saved.anys() {
			if !isScalar(v) {
				c.scanInterface(elem, saved.at(i))
			}
		}
	default:
		for i := range saved.len {
			c.scan(elem, saved.at(i))
		}
	}
}

// scan lists what a saved value refers to. Its type must be a generated struct, or not be pinned.
func (c *Checkpoint) scan(n *node, saved reflect.Value) {
	switch {
	case n.shallow:
	case n.layout == record:
		for i := range n.parts {
			if p := &n.parts[i]; !p.refersToNothing(saved) {
				c.scan(p.node, p.of(saved))
			}
		}
	case n.layout == array:
		for i := range n.length {
			c.scan(n.elem, saved.Index(i))
		}
	case n.layout == dynamic:
		c.scanInterface(n, saved)
	default:
		c.add(n, saved)
	}
}

func (c *Checkpoint) scanInterface(n *node, saved reflect.Value) {
	v := saved.Interface()
	if v == nil {
		return
	}
	switch held := n.nodeOfHeld(v); {
	case held.shallow:
	case held.isReference():
		c.add(held, reflect.ValueOf(v))
	case c.boxes.enter():
		own := held.alloc()
		c.save(held, own, held.unbox(v))
		c.setNote(n, saved, note{boxed: own})
		c.boxes.leave()
	default:
		c.partial = true
	}
}
