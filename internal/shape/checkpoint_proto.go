package shape

import "reflect"

// saveMessage saves a message that only the protobuf library can read.
func (c *Checkpoint) saveMessage(n *node, saved, live reflect.Value) {
	to, from := messageAt(saved), messageAt(live)
	c.saveMaps(from)
	overwriteMessage(n.message, to, from, func(child protoMessage) protoMessage {
		v := reflect.ValueOf(child.Interface())
		c.add(nodeFor(v.Type()), v)
		return child
	})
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
