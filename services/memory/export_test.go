package memory

import (
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// HistoryBytes adds up the memory that kept versions' values take, counting what is shared once.
func HistoryBytes(backend *services.Backend) (size int) {
	d := backend.Data.(*dataStore)
	d.mu.Lock()
	defer d.mu.Unlock()
	counted := map[*byte]bool{}
	for _, past := range d.past {
		for _, kept := range past {
			for _, part := range [][]byte{kept.Data.Bytes, kept.Lock, kept.Tail.Bytes} {
				if len(part) > 0 && !counted[&part[0]] {
					counted[&part[0]] = true
					size += cap(part)
				}
			}
		}
	}
	return size
}

// PassHour makes every current version an hour older.
func PassHour(backend *services.Backend) {
	d := backend.Data.(*dataStore)
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, s := range d.stores {
		for _, current := range s.current {
			current.written = current.written.Add(-time.Hour)
		}
	}
}
