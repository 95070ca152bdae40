package pages

import (
	"bytes"
	"slices"

	"github.com/klauspost/compress/s2"
)

// The snapshots in a page are much alike, and compressing them costs far less than a database takes to log
// the bytes that it saves. A compressed page is a mark and then a Snappy block. The mark is a longer way to
// write the varint 0, so no other page starts with it.
const (
	compressedMark  = "\x80\x00"
	leastCompressed = 1 << 10
	maxPageBytes    = 1 << 30
)

// buffer is memory that is reused from page to page. The zero value is ready.
type buffer []byte

// compress returns the stored form of a page, in memory of its own.
func (b *buffer) compress(plain []byte) []byte {
	if len(plain) < leastCompressed {
		return bytes.Clone(plain)
	}
	*b = s2.EncodeSnappy((*b)[:cap(*b)], plain)
	if len(*b) >= len(plain) {
		return bytes.Clone(plain)
	}
	return slices.Concat([]byte(compressedMark), *b)
}

// expand returns the snapshots of a stored page. They are valid until the buffer is used again.
func (b *buffer) expand(stored []byte) ([]byte, error) {
	block, compressed := bytes.CutPrefix(stored, []byte(compressedMark))
	if !compressed {
		return stored, nil
	}
	if size, err := s2.DecodedLen(block); err != nil || size > maxPageBytes {
		return nil, errDamaged
	}
	plain, err := s2.Decode((*b)[:cap(*b)], block)
	if err != nil {
		return nil, errDamaged
	}
	*b = plain
	return plain, nil
}
