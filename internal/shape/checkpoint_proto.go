package shape

import (
	"reflect"

	"google.golang.org/protobuf/proto"
)

func (c *Checkpoint) saveMessage(n *node, saved, live reflect.Value) {
	to, from := messageAt(saved), messageAt(live)
	if !c.eager {
		start := len(c.children)
		if n.message.listChildren(from, &c.children, c.saveMaps) {
			proto.Merge(to.Interface(), from.Interface())
			if len(c.children) > start {
				c.clones = append(c.clones, messageClone{n, to, start})
			}
			return
		}
		clear(c.children[start:])
		c.children = c.children[:start]
	}
	c.saveMaps(from)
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

// messageMap is a map field of a message of the open API, and the map that it had.
type messageMap struct{ field, was reflect.Value }

func (c *Checkpoint) saveMaps(m protoMessage) {
	v := reflect.ValueOf(m.Interface()).Elem()
	for i := range v.NumField() {
		if field := v.Field(i); field.Kind() == reflect.Map && field.CanSet() {
			c.messageMaps = append(c.messageMaps, messageMap{field, detach(field)})
		}
	}
}

// restoreMaps follows the restoring of the messages, which leaves each field with
// the right entries, though perhaps in a new map or in another message's. It moves
// them back into the map that the field had.
func (c *Checkpoint) restoreMaps() {
	// All entries are set aside first, because one field's map may be another's source.
	for _, m := range c.messageMaps {
		if m.replaced() {
			unshareMap(m.field)
		}
	}
	for _, m := range c.messageMaps {
		if m.replaced() {
			m.was.Clear()
			copyEntries(m.was, m.field)
			m.field.Set(m.was)
		}
	}
}

func (m messageMap) replaced() bool { return m.field.Pointer() != m.was.Pointer() }

// unshareMap replaces the map in v with a shallow copy of it.
func unshareMap(v reflect.Value) {
	own := reflect.MakeMapWithSize(v.Type(), v.Len())
	copyEntries(own, v)
	v.Set(own)
}

func copyEntries(to, from reflect.Value) {
	for key, value := range from.Seq2() {
		to.SetMapIndex(key, value)
	}
}
