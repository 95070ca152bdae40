package engine

import (
	"context"
	"time"

	"github.com/keepblox-go/keepblox/services/internal/clock"
)

const (
	// logLimit is the number of pages at which the log is copied to the database.
	logLimit = 2000
	// checkpointWait is how long writers are held back so that readers can leave the log.
	checkpointWait = 40 * time.Millisecond
	// checkpointBackoff is the pause after a checkpoint that was blocked, for example by a backup's
	// long read.
	checkpointBackoff = 200 * time.Millisecond
)

// logNeedsEmptying is called after every commit. Measuring the log costs a tenth of a small commit,
// so it does so only every few milliseconds, and reports false in between.
func (db *DB) logNeedsEmptying(c *Conn) (long bool) {
	if time.Since(db.logMeasured) < 3*time.Millisecond {
		return false
	}
	db.logMeasured = time.Now()
	_ = c.do(context.Background(), func(c *Conn) {
		if row := c.Row("PRAGMA wal_checkpoint(NOOP)"); row != nil {
			long = row.Int(1) >= logLimit
		}
	})
	return long
}

func (c *Conn) checkpoint(ctx context.Context, mode string) error {
	return c.do(ctx, func(c *Conn) {
		if blocked := c.Int("PRAGMA wal_checkpoint(" + mode + ")"); blocked != 0 {
			c.Fail(ErrBusy)
		}
	})
}

func (db *DB) askForCheckpoint() {
	select {
	case db.logIsLong <- struct{}{}:
	default:
	}
}

// checkpoints keeps the log short. SQLite's automatic checkpoints would delay
// the commit that runs them, and never catch up while readers and writers overlap.
func (db *DB) checkpoints(ctx context.Context) {
	for {
		select {
		case <-db.logIsLong:
		case <-ctx.Done():
			return
		}
		if db.runCheckpoint(ctx) != nil {
			_ = clock.Sleep(ctx, checkpointBackoff) // the next commit asks again
			continue
		}
		select {
		case <-db.logIsLong: // asked for before the log was emptied
		default:
		}
	}
}

// runCheckpoint also saves what it can when the files are no longer in place.
func (db *DB) runCheckpoint(ctx context.Context) error {
	lost := db.files.check()
	switch {
	case lost == nil:
		return db.emptyLog(ctx, "RESTART")
	case db.files.log.replaced() || db.files.index.replaced():
		return lost // another process may be writing through them, and our pages would mix with its own
	}
	// The log and the database have been parted. This makes the database whole without the log, and
	// leaves nothing in the log that could be applied to another database of that name.
	return db.emptyLog(ctx, "TRUNCATE")
}

// emptyLog copies most of the log while writers carry on, and holds them back
// for the remainder only.
func (db *DB) emptyLog(ctx context.Context, mode string) error {
	return db.checkpointer.with(ctx, func(c *Conn) error {
		for range 2 {
			if err := c.checkpoint(ctx, "PASSIVE"); err != nil {
				return err
			}
		}
		if mode == "RESTART" && db.heldByLongRead(ctx, c) {
			return ErrBusy
		}
		return db.writer.with(ctx, func(*Conn) error {
			return db.retryInOrder(ctx, checkpointWait, func() error { return c.checkpoint(ctx, mode) })
		})
	})
}

// heldByLongRead reports whether no more of the log has been copied than at the last try. A reader such
// as a backup is then still at that place, and holding the writers back would not make it leave.
func (db *DB) heldByLongRead(ctx context.Context, c *Conn) (held bool) {
	_ = c.do(ctx, func(c *Conn) {
		if row := c.Row("PRAGMA wal_checkpoint(NOOP)"); row != nil {
			pages, copied := row.Int(1), row.Int(2)
			held = copied < pages && copied == db.logCopied
			db.logCopied = copied
		}
	})
	return held
}
