package pages

import (
	"bytes"

	"github.com/klauspost/compress/s2"
)

// The snapshots in a page are much alike, and compressing them costs far less than a database takes to log
// the bytes that it saves. A compressed page is a zero byte and then a Snappy block. No other page starts
// with that byte, which would be the length of a store's name.
const (
	compressedMark  = 0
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
	return append(append(make([]byte, 0, 1+len(*b)), compressedMark), *b...)
}

// expand returns the snapshots of a stored page. They are valid until the buffer is used again.
func (b *buffer) expand(stored []byte) ([]byte, error) {
	if len(stored) == 0 || stored[0] != compressedMark {
		return stored, nil
	}
	block := stored[1:]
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
