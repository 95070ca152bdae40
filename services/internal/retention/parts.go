package retention

import (
	"bytes"
	"crypto/sha256"
)

// Sum is the SHA-256 of a part of a value. A key's versions share one copy of the parts with one sum.
type Sum [sha256.Size]byte

// Part is a run of a value's bytes that other versions are likely to have too.
type Part struct {
	Bytes []byte
	Sum   Sum
}

// Parts is a value cut in three. They are named after what they hold of a record.
type Parts struct {
	Data Part
	Lock []byte // with the counters, so it differs in every version
	Tail Part   // receipts and mail; empty unless they are long
}

// loadCount names the first member of a record that differs between versions with equal data.
var loadCount = []byte(`"SessionLoadCount":`)

const (
	lockBytes = 768 // more than a lock and its counters usually take
	tailStep  = 256
)

// Split cuts a value. The game's data may have a member named as the load count is, so the data ends
// at the last such name. A value without one is all data.
//
// The lock's length varies a little. The tail's is rounded down, so that it seldom varies with it.
func Split(value []byte) Parts {
	lock := bytes.LastIndex(value, loadCount)
	if lock < 0 {
		lock = len(value)
	}
	tail := len(value) - max(len(value)-lock-lockBytes, 0)/tailStep*tailStep
	return Parts{Data: newPart(value[:lock]), Lock: value[lock:tail], Tail: newPart(value[tail:])}
}

func newPart(content []byte) Part { return Part{content, sha256.Sum256(content)} }
