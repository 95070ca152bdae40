package codec

import (
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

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

// wholeText is one whole encoding. It has either plain and stored, or only one compressed form.
type wholeText struct {
	plain, stored []byte
	blocks        [][]byte // of plain, each compressed with Snappy

	plainSize, storedSize int
}

func newText(plain, stored []byte) *Text {
	return &Text{whole: &wholeText{plain: plain, stored: stored, plainSize: len(plain), storedSize: len(stored)}}
}

// compressed returns the same encoding in less memory.
func (w wholeText) compressed(pause func()) *wholeText {
	const blockBytes = 128 << 10 // about 0.2 ms of work
	if w.storedSize == w.plainSize {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		for block := range slices.Chunk(w.plain, blockBytes) {
			*buffer = s2.EncodeSnappy((*buffer)[:cap(*buffer)], block)
			w.blocks = append(w.blocks, slices.Clone(*buffer))
			if len(block) == blockBytes {
				pause()
			}
		}
		w.stored = nil
	}
	w.plain = nil
	return &w
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (w *wholeText) expanded() ([]byte, error) {
	switch {
	case w.plain != nil:
		return w.plain, nil
	case w.stored != nil:
		return pack.Expand(w.stored)
	}
	plain := make([]byte, w.plainSize)
	rest := plain
	for _, block := range w.blocks {
		decoded, err := s2.Decode(rest, block)
		if err != nil {
			return nil, err
		}
		rest = rest[len(decoded):]
	}
	return plain, nil
}

// with returns the text after some edits, which may be nil.
func (t *Text) with(edits []byte) *Text {
	if edits == nil {
		return t
	}
	return &Text{t.whole, t, edits, t.editBytes + len(edits)}
}

func (t *Text) packed() bool { return t.whole.storedSize != t.whole.plainSize }

// EditBytes is the length of the edits since the last whole encoding.
func (t *Text) EditBytes() int { return t.editBytes }

// Size is never less than the length of Plain. Edits hold every value that they add, so they grow the data
// by no more than their own length.
func (t *Text) Size() int { return t.whole.plainSize + t.editBytes }

// StoredSize is Size for Stored. Base64 adds a third, and the compressor may do a little worse.
func (t *Text) StoredSize() int {
	if t.packed() {
		return t.whole.storedSize + 2*t.editBytes
	}
	return t.Size()
}

// Plain returns the JSON.
func (t *Text) Plain() ([]byte, error) {
	plain, err := t.whole.expanded()
	if err != nil || t.before == nil {
		return plain, err
	}
	var edits [][]byte
	for step := t; step.before != nil; step = step.before {
		edits = append(edits, step.edits)
	}
	slices.Reverse(edits)
	return delta.ApplyToValid(plain, delta.Join(edits...))
}

// Stored returns the JSON in the form that a record holds, which may be compressed.
func (t *Text) Stored(pause func()) ([]byte, error) {
	if t.before == nil && t.whole.stored != nil {
		return t.whole.stored, nil
	}
	plain, err := t.Plain()
	if err == nil && t.packed() {
		return pack.Compress(plain, pause), nil
	}
	return plain, err
}
