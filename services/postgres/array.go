package postgres

import (
	"encoding/binary"
	"math"

	"github.com/jackc/pgx/v5/pgtype"
)

// array builds an argument in PostgreSQL's binary format for arrays of one dimension. The driver would
// allocate for each item, and a batch of writes has thousands.
type array struct {
	oid     uint32
	encoded []byte
}

// arrayOf gives the type of an array by that of its items.
var arrayOf = map[uint32]uint32{
	pgtype.BoolOID:  pgtype.BoolArrayOID,
	pgtype.Int4OID:  pgtype.Int4ArrayOID,
	pgtype.Int8OID:  pgtype.Int8ArrayOID,
	pgtype.ByteaOID: pgtype.ByteaArrayOID,
}

// reset empties the array, and returns it.
func (a *array) reset(itemType uint32) *array {
	const dimensions, flags, count, firstIndex = 1, 0, 0, 1
	a.oid, a.encoded = arrayOf[itemType], a.encoded[:0]
	for _, field := range [...]uint32{dimensions, flags, itemType, count, firstIndex} {
		a.encoded = binary.BigEndian.AppendUint32(a.encoded, field)
	}
	return a
}

// startItem counts one more item, and appends its length.
func (a *array) startItem(length uint32) {
	const countOffset = 12
	count := a.encoded[countOffset:]
	binary.BigEndian.PutUint32(count, binary.BigEndian.Uint32(count)+1)
	a.encoded = binary.BigEndian.AppendUint32(a.encoded, length)
}

func (a *array) addBool(item bool) {
	var b byte
	if item {
		b = 1
	}
	a.startItem(1)
	a.encoded = append(a.encoded, b)
}

func (a *array) addInt32(item int32) {
	a.startItem(4)
	a.encoded = binary.BigEndian.AppendUint32(a.encoded, uint32(item))
}

func (a *array) addInt64(item int64) {
	a.startItem(8)
	a.encoded = binary.BigEndian.AppendUint64(a.encoded, uint64(item))
}

func (a *array) addString(item string) {
	a.startItem(uint32(len(item)))
	a.encoded = append(a.encoded, item...)
}

func (a *array) addBytes(item []byte) {
	a.startItem(uint32(len(item)))
	a.encoded = append(a.encoded, item...)
}

func (a *array) addBytesOrNull(item []byte) {
	const nullLength = math.MaxUint32
	if item == nil {
		a.startItem(nullLength)
	} else {
		a.addBytes(item)
	}
}
