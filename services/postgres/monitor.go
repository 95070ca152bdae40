package postgres

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/clock"
)

const (
	// grace is how long a lock must stay free. It gives a live owner time to take
	// it again, and gives whatever is ending every connection time to reach ours.
	grace = 100 * time.Millisecond
	// settleTime is how long after retaking our own lock we report no other lock as freed. Whatever
	// broke our connection may still be breaking the others.
	settleTime = time.Second
)

// heldLocks selects the lock of every back end that is connected to this database.
const heldLocks = `SELECT pid, classid::bigint << 32 | objid::bigint AS key FROM pg_locks
	WHERE locktype = 'advisory' AND objsubid = 1 AND mode = 'ExclusiveLock' AND granted
	AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

// lockMonitor decides whether a free advisory lock means that its process has died.
//
// A restart, a failover and an operator who ends all connections free the locks of live processes
// too, but they also free ours. So a lock counts as freed only if it was held at some time since we
// took our own, we have held ours ever since, and it has stayed free for the grace period. The
// monitor relies on the session to call begin and end as it takes and loses our lock.
type lockMonitor struct {
	current atomic.Pointer[term] // nil while we hold no lock
	changes atomic.Uint64        // how often our lock was lost or taken again
	begun   chan *term           // hands run each term that follows a break

	mu       sync.Mutex
	suspects map[suspect]time.Time // when each was first seen free
}

// term is one unbroken holding of our own lock.
type term struct {
	over     context.Context // ends with the term
	finish   context.CancelFunc
	baseline atomic.Pointer[baseline] // nil until it is taken, which after a break waits for settleTime
}

// baseline records which locks were held at one moment early in a term. A lock that is not in it
// may have been taken later. Comparing transaction ids tells that without relying on a clock.
type baseline struct {
	present map[int64]bool // the locks that were held when it was taken
	takenIn int64          // the id of the transaction that took it
}

// suspect is a server's lock as of one beat: its key, and the id of the transaction of that beat,
// or zero if the lock was not held then. A later beat makes a different suspect, with a new grace
// period.
type suspect struct{ key, lockedIn int64 }

func newLockMonitor() *lockMonitor {
	return &lockMonitor{begun: make(chan *term, 1), suspects: map[suspect]time.Time{}}
}

const selectBaseline = "SELECT pg_current_xact_id()::text::bigint, ARRAY(SELECT key FROM (" + heldLocks + ") locks)"

func scanBaseline(row pgx.CollectableRow) (*baseline, error) {
	b := &baseline{present: map[int64]bool{}}
	var keys []int64
	err := row.Scan(&b.takenIn, &keys)
	for _, key := range keys {
		b.present[key] = true
	}
	return b, err
}

// begin starts a term, once conn holds the lock. The first term takes its baseline at once. Later
// ones follow a break, so they leave that to run.
func (m *lockMonitor) begin(ctx context.Context, conn *pgx.Conn) (*term, error) {
	t := &term{}
	t.over, t.finish = context.WithCancel(context.Background())
	if m.changes.Load() == 0 {
		rows, _ := conn.Query(ctx, selectBaseline, unprepared) // the rows carry the error
		b, err := pgx.CollectOneRow(rows, scanBaseline)
		if err != nil {
			return nil, err
		}
		t.baseline.Store(b)
	} else {
		select {
		case <-m.begun:
		default:
		}
		m.begun <- t
		m.changes.Add(1)
	}
	m.current.Store(t)
	return t, nil
}

// end ends t if it is the current term, and otherwise does nothing.
func (m *lockMonitor) end(t *term) {
	if t != nil && m.current.CompareAndSwap(t, nil) {
		m.changes.Add(1)
		t.finish()
	}
}

// run takes the baseline of each term that follows a break, once settleTime has passed.
func (m *lockMonitor) run(life context.Context, db *database) {
	for {
		select {
		case t := <-m.begun:
			for t.baseline.Load() == nil && t.over.Err() == nil && clock.Sleep(life, settleTime) == nil {
				ctx, cancel := context.WithTimeout(life, connectTimeout)
				b, _ := first(query(ctx, db, scanBaseline, selectBaseline))
				cancel()
				t.baseline.Store(b)
			}
		case <-life.Done():
			return
		}
	}
}

// probe is what one statement saw of a server's lock and of ours.
type probe struct {
	suspect
	left    bool // the server has called Leave
	held    bool // the server's lock is held
	ownHeld bool // our own lock is held

	term *term // as of before the statement
	sent time.Time
}

// judge returns what a probe shows. If that is not settled yet, it says when to probe again.
func (m *lockMonitor) judge(p probe) (lock services.Lock, again time.Time) {
	switch {
	case p.left:
		return services.LockDead, again
	case p.held:
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.suspects, p.suspect)
		return services.LockHeld, again
	case !p.ownHeld || p.term == nil || p.term != m.current.Load() || !p.term.baseline.Load().saw(p.suspect):
		return services.LockUnknown, again
	}
	if settled := m.firstSeenFree(p.suspect).Add(grace); p.sent.Before(settled) {
		return services.LockUnknown, settled
	}
	return services.LockFreed, again
}

// saw reports whether the suspect's lock was held at the baseline or since. A server whose last
// beat came without its lock can be alive without one, so saw is false for it.
func (b *baseline) saw(s suspect) bool {
	return b != nil && s.lockedIn != 0 && (s.lockedIn > b.takenIn || b.present[s.key])
}

// firstSeenFree returns when a suspect's lock was first found free, which is now for a new suspect.
func (m *lockMonitor) firstSeenFree(s suspect) time.Time {
	const remembered = 5 * time.Minute
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, known := m.suspects[s]; !known {
		maps.DeleteFunc(m.suspects, func(_ suspect, seen time.Time) bool {
			return time.Since(seen) > remembered
		})
		m.suspects[s] = time.Now()
	}
	return m.suspects[s]
}
