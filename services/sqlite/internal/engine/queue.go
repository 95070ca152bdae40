package engine

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

const (
	slots     = 128
	slotBytes = 16
	// waiterTimeout is how long a waiter keeps its place without trying again.
	waiterTimeout = 30 * time.Millisecond
)

// writerQueue is a first-come queue for the write lock, in a file that all processes share. A
// waiter keeps two times in a slot: when it came, and when it last tried. Nobody tries for the lock
// while an earlier waiter is present.
//
// Unlike a queue of kernel locks, it passes over a waiter that is frozen, and a wait can be given
// up. SQLite's own lock is what keeps writers apart, and the queue only makes their order fair. So
// its errors and races are harmless, and are ignored.
type writerQueue struct {
	path  string
	file  *os.File
	table [slots * slotBytes]byte
	slot  int
	came  int64 // zero when not waiting
}

// present returns when a slot's waiter came, and whether it has tried lately enough to keep its
// place.
func (q *writerQueue) present(slot int, now time.Time) (came int64, ok bool) {
	entry := q.table[slot*slotBytes:]
	silent := time.Duration(now.UnixNano() - int64(binary.LittleEndian.Uint64(entry[8:])))
	return int64(binary.LittleEndian.Uint64(entry)), silent.Abs() < waiterTimeout
}

// first reports whether no earlier waiter is present.
func (q *writerQueue) first(now time.Time) bool {
	if q.file == nil {
		_ = os.Mkdir(filepath.Dir(q.path), 0o700)
		q.file, _ = os.OpenFile(q.path, os.O_RDWR|os.O_CREATE, 0o600)
	}
	n, _ := q.file.ReadAt(q.table[:], 0)
	for slot := range n / slotBytes {
		if came, ok := q.present(slot, now); ok && (q.came == 0 || came < q.came) {
			return false
		}
	}
	return true
}

// wait takes a place in the queue, or keeps it. It follows a call of first.
func (q *writerQueue) wait(now time.Time) {
	if q.came == 0 {
		q.came = now.UnixNano()
		for range slots {
			q.slot = rand.IntN(slots)
			if _, taken := q.present(q.slot, now); !taken {
				break
			}
		}
	}
	q.write(now.UnixNano())
}

func (q *writerQueue) leave() {
	if q.came != 0 {
		q.came = 0
		q.write(0)
	}
}

func (q *writerQueue) write(tried int64) {
	var entry [slotBytes]byte
	binary.LittleEndian.PutUint64(entry[:], uint64(q.came))
	binary.LittleEndian.PutUint64(entry[8:], uint64(tried))
	_, _ = q.file.WriteAt(entry[:], int64(q.slot*slotBytes))
}

func (q *writerQueue) close() { _ = q.file.Close() }
