package shape

import (
	"reflect"
	"sync"

	"google.golang.org/protobuf/proto"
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

	// An eager checkpoint makes a block of everything, so that it can be written to
	// other memory. One that can only be restored saves some things in quicker ways:
	// small lists as leaves, and a protobuf message as one clone.
	eager    bool
	leaves   leaves
	clones   []messageClone
	children []childMessage
}

// block is what one pointer, slice or map refers to.
type block struct {
	node  *node         // of the reference
	live  reflect.Value // the reference, in memory that does not change
	saved span          // the target, the items or the map's values; their references are the live ones
	keys  span          // of a map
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
func (c *Checkpoint) Restore() {
	c.splitClones()
	c.leaves.restore()
	c.writeTo(nil)
}

// Release frees the checkpoint's memory for the next one. It must not be used again.
func (c *Checkpoint) Release() {
	c.scratch.reset()
	c.leaves.reset()
	clear(c.blocks)
	clear(c.clones)
	clear(c.children)
	*c = Checkpoint{
		blocks: c.blocks[:0], scratch: c.scratch, seen: c.seen, leaves: c.leaves,
		clones: c.clones[:0], children: c.children[:0],
	}
	checkpoints.Put(c)
}

// add lists what a reference refers to. The reference must lie in saved or immutable memory.
func (c *Checkpoint) add(n *node, v reflect.Value) {
	if v.IsNil() {
		return
	}
	mayLoop := n.open || n.elem.layout == message && n.elem.message.recursive
	if !mayLoop || c.seen.add(n.visit(v)) {
		c.blocks = append(c.blocks, block{node: n, live: v})
	}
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
	case n.layout == record:
		for i := range n.parts {
			p := &n.parts[i]
			c.save(p.node, p.of(saved), p.of(live))
		}
	case n.layout == array:
		for i := range n.length {
			c.save(n.elem, saved.Index(i), live.Index(i))
		}
	case n.layout == opaque:
		if !n.copyOpaque(saved, live) {
			saved.Set(live) // this at least undoes the replacing of the whole value
		}
	case n.layout == message:
		c.saveMessage(n, saved, live)
	}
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

// scan lists what a saved value refers to. Its type must not be pinned.
func (c *Checkpoint) scan(n *node, saved reflect.Value) {
	switch {
	case n.shallow:
	case n.layout == record:
		for i := range n.parts {
			if p := &n.parts[i]; !p.shallow {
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
		// Boxing moves the value, so a message in it cannot wait to be split.
		eager, own := c.eager, held.alloc()
		c.eager = true
		c.save(held, own, held.unbox(v))
		c.eager = eager
		saved.Set(own)
		c.boxes.leave()
	default:
		c.partial = true
	}
}

func (c *Checkpoint) saveMessage(n *node, saved, live reflect.Value) {
	to, from := messageAt(saved), messageAt(live)
	if !c.eager {
		start := len(c.children)
		if n.message.listChildren(from, &c.children) {
			proto.Merge(to.Interface(), from.Interface())
			if len(c.children) > start {
				c.clones = append(c.clones, messageClone{n, to, start})
			}
			return
		}
		clear(c.children[start:])
		c.children = c.children[:start]
	}
	overwriteMessage(n.message, to, from, func(child protoMessage) protoMessage {
		v := reflect.ValueOf(child.Interface())
		c.add(nodeFor(v.Type()), v)
		return child
	})
}

// messageClone is a deep copy of a message whose live descendants are listed from children[first] on.
type messageClone struct {
	node  *node
	saved protoMessage
	first int
}

// splitClones makes a block of each message inside a clone, as an eager save would have.
func (c *Checkpoint) splitClones() {
	for _, clone := range c.clones {
		clone.node.message.swapChildren(clone.saved, c.children[clone.first:], func(live, saved protoMessage) {
			v := reflect.ValueOf(live.Interface())
			c.blocks = append(c.blocks, block{node: nodeFor(v.Type()), live: v, saved: spanOf(saved)})
		})
	}
	clear(c.clones)
	c.clones = c.clones[:0]
}

// spanOf returns the row that holds just this message.
func spanOf(m protoMessage) span {
	v := reflect.ValueOf(m.Interface())
	return span{chunk: reflect.SliceAt(v.Type().Elem(), v.UnsafePointer(), 1), len: 1}
}
