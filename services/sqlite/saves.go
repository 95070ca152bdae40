package sqlite

import (
	"context"
	"database/sql/driver"
	"fmt"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// save is one change that shares a transaction with others.
type save struct {
	size int
	// apply returns an error, such as a conflict, only if it changed nothing.
	apply func(c *engine.Conn, now time.Time) error
}

// saves is the queue that commits concurrent changes in one transaction.
type saves struct {
	*batch.Queue[save, struct{}]
}

// commit makes a change along with whatever else is waiting.
func (s saves) commit(ctx context.Context, change save) error {
	_, err := s.Do(ctx, change)
	return err
}

// exec commits one statement.
func (s saves) exec(ctx context.Context, sql string, args ...driver.Value) error {
	return s.commit(ctx, save{apply: func(c *engine.Conn, _ time.Time) error {
		c.Exec(sql, args...)
		return nil
	}})
}

// newSaves starts the queue. Beats and other processes wait for the write lock, so the limits on a
// batch keep its transaction to a few milliseconds.
func newSaves(db *engine.DB) saves {
	return saves{batch.New(batch.Config[save, struct{}]{
		Workers: 1, Items: 256, Bytes: 1 << 20, Queue: 4096,
		Size: func(s save) int { return s.size },
		Commit: func(ctx context.Context, calls []*batch.Call[save, struct{}]) error {
			err := db.Write(ctx, func(c *engine.Conn) {
				now := time.Now()
				for _, call := range calls {
					call.Err = call.In.apply(c, now)
				}
			})
			if engine.Code(err) == sqlite3.SQLITE_TOOBIG {
				return fmt.Errorf("%w: %w", services.ErrRefused, err)
			}
			return err
		},
		Divisible: func(err error) bool {
			code := engine.Code(err)
			return code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_TOOBIG || code == sqlite3.SQLITE_CONSTRAINT
		},
	})}
}
