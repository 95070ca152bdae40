package codec

import (
	"slices"

	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/pack"
)

// Text is stored data as JSON. It is held as the last whole encoding and the edits since, and is put together
// only when it is needed, which is seldom. It never changes, so any task may use it.
type Text struct {
	whole     *wholeText
	before    *Text // nil if there are no edits
	edits     []byte
	editBytes int // of these edits and all earlier ones
}

type wholeText struct{ plain, stored []byte }

func newText(plain, stored []byte) *Text { return &Text{whole: &wholeText{plain, stored}} }

// with returns the text after some edits, which may be nil.
func (t *Text) with(edits []byte) *Text {
	if edits == nil {
		return t
	}
	return &Text{t.whole, t, edits, t.editBytes + len(edits)}
}

func (t *Text) packed() bool { return len(t.whole.stored) != len(t.whole.plain) }

// EditBytes is the length of the edits since the last whole encoding.
func (t *Text) EditBytes() int { return t.editBytes }

// Size is never less than the length of Plain. Edits hold every value that they add, so they grow the data
// by no more than their own length.
func (t *Text) Size() int { return len(t.whole.plain) + t.editBytes }

// StoredSize is Size for Stored. Base64 adds a third, and the compressor may do a little worse.
func (t *Text) StoredSize() int {
	if t.packed() {
		return len(t.whole.stored) + 2*t.editBytes
	}
	return t.Size()
}

// Plain returns the JSON.
func (t *Text) Plain() ([]byte, error) {
	if t.before == nil {
		return t.whole.plain, nil
	}
	var edits [][]byte
	for step := t; step.before != nil; step = step.before {
		edits = append(edits, step.edits)
	}
	slices.Reverse(edits)
	return delta.Apply(t.whole.plain, delta.Join(edits...))
}

// Stored returns the JSON in the form that a record holds, which may be compressed.
func (t *Text) Stored(pause func()) ([]byte, error) {
	if t.before == nil {
		return t.whole.stored, nil
	}
	plain, err := t.Plain()
	if err == nil && t.packed() {
		return pack.Compress(plain, pause), nil
	}
	return plain, err
}
