package dragonfly

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/df-mc/dragonfly/server/world"
	"github.com/petermattis/goid"
)

// Each world runs its transactions on one goroutine, and a player can be reached only through a transaction. When
// the game makes a durable call from inside one, the library pulls and pushes on that goroutine while the call
// waits. The game's transaction is not at hand then, so one is kept for each world's goroutine.

// transactions has a transaction for each goroutine that is known to be a world's.
type transactions struct {
	byGoroutine sync.Map // int64 to *keptTransaction
}

type keptTransaction struct {
	// tx is a copy. Dragonfly closes only the original, and the copy is used only on its own goroutine.
	tx        world.Tx
	permanent bool
	notedAt   atomic.Int64 // in Unix seconds
}

// note must be called inside the transaction. A world that is not permanent is forgotten some time after its last
// player has left, since a game may make a world for each match.
func (t *transactions) note(tx *world.Tx, permanent bool) {
	const keepSeconds = 600
	goroutine, now := goid.Get(), time.Now().Unix()
	if kept, known := t.byGoroutine.Load(goroutine); known {
		kept.(*keptTransaction).notedAt.Store(now)
		return
	}
	for other, value := range t.byGoroutine.Range {
		if kept := value.(*keptTransaction); !kept.permanent && now-kept.notedAt.Load() > keepSeconds {
			t.byGoroutine.Delete(other)
		}
	}
	kept := &keptTransaction{tx: *tx, permanent: permanent}
	kept.notedAt.Store(now)
	t.byGoroutine.Store(goroutine, kept)
}

// current returns nil unless this goroutine is a world's.
func (t *transactions) current() *world.Tx {
	if kept, known := t.byGoroutine.Load(goid.Get()); known {
		return &kept.(*keptTransaction).tx
	}
	return nil
}
