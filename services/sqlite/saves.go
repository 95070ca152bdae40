package sqlite

import (
	"context"
	"database/sql/driver"
	"fmt"
	"sync/atomic"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// save is one change that shares a transaction with others.
type save struct {
	cost int // its share of a batch, in bytes
	// apply returns an error, such as a conflict, only if it changed nothing.
	apply func(c *engine.Conn, now time.Time) error
}

// saves commits concurrent changes in one transaction.
type saves struct {
	db      *engine.DB
	queue   *batch.Queue[save, struct{}]
	callers atomic.Int64 // how many are in commit
	crowded atomic.Bool  // the last batch had several changes
}

// newSaves starts the queue. Beats and other processes wait for the write lock, so the limits on a
// batch keep its transaction to some milliseconds.
func newSaves(db *engine.DB) *saves {
	s := &saves{db: db}
	s.queue = batch.New(batch.Config[save, struct{}]{
		Workers: 1, Items: 1024, Bytes: 1 << 20, Queue: 4096,
		Size:   func(s save) int { return s.cost },
		Commit: s.commitBatch,
		Divisible: func(err error) bool {
			code := engine.Code(err)
			return code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_TOOBIG || code == sqlite3.SQLITE_CONSTRAINT
		},
	})
	return s
}

// commit makes a change along with whatever else is waiting.
//
// Waking the queue's worker, and being woken by it, would add much to the time of one small commit. So a
// caller that is alone, after a batch of one, runs the transaction itself, as a beat does. Its context
// still ends every wait for a lock.
func (s *saves) commit(ctx context.Context, change save) error {
	alone := s.callers.Add(1) == 1 && !s.crowded.Load()
	defer s.callers.Add(-1)
	if alone {
		call := &batch.Call[save, struct{}]{In: change}
		if err := s.commitBatch(ctx, []*batch.Call[save, struct{}]{call}); err != nil {
			return err
		}
		return call.Err
	}
	_, err := s.queue.Do(ctx, change)
	return err
}

func (s *saves) commitBatch(ctx context.Context, calls []*batch.Call[save, struct{}]) error {
	s.crowded.Store(len(calls) > 1)
	err := s.db.Write(ctx, func(c *engine.Conn) {
		now := time.Now()
		for _, call := range calls {
			call.Err = call.In.apply(c, now)
		}
	})
	if engine.Code(err) == sqlite3.SQLITE_TOOBIG {
		return fmt.Errorf("%w: %w", services.ErrRefused, err)
	}
	return err
}

// exec commits one statement.
func (s *saves) exec(ctx context.Context, sql string, args ...driver.Value) error {
	return s.commit(ctx, save{apply: func(c *engine.Conn, _ time.Time) error {
		c.Exec(sql, args...)
		return nil
	}})
}

func (s *saves) close() { s.queue.Close() }
