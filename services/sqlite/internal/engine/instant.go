package engine

import (
	"context"
	"errors"
)

// Instant is one read transaction that stays open, on a connection of its own. Writers carry on
// beside it, but the log cannot be emptied until it is closed.
type Instant struct {
	// DB has only the pool Reads, whose reads all see the same moment.
	DB *DB
}

// withinInstant has what a read runs in place of the statements that would begin and end a
// transaction. SQLite ends a transaction by itself on some errors. Going back to the savepoint changes
// nothing, but it fails once that has happened, so no read can see a later moment.
var withinInstant = map[string]string{
	"BEGIN":    "ROLLBACK TO instant",
	"COMMIT":   "SELECT 1",
	"ROLLBACK": "SELECT 1",
}

// OpenInstant begins the transaction. The file at path must be db's own.
func (db *DB) OpenInstant(ctx context.Context, path string) (Instant, error) {
	if err := db.Err(ctx); err != nil {
		return Instant{}, err
	}
	held := newDB()
	held.files = db.files
	instant := Instant{held}
	var err error
	held.Reads, err = held.newPool(ctx, 1, path, db.forReading)
	if err == nil {
		err = held.Reads.with(ctx, func(c *Conn) error { return held.pin(ctx, c) })
	}
	if err != nil {
		return Instant{}, errors.Join(err, instant.Close())
	}
	return instant, nil
}

// pin opens the transaction on c, and keeps later reads from ending it.
func (db *DB) pin(ctx context.Context, c *Conn) error {
	if err := c.exec("SAVEPOINT instant"); err != nil {
		return err
	}
	// A transaction's moment is that of its first read.
	err := db.retry(ctx, lockTimeout, func() error { return c.exec("SELECT count(*) FROM sqlite_schema") })
	if err != nil {
		return err
	}
	return c.do(ctx, func(c *Conn) {
		for usual, instead := range withinInstant {
			c.statements[usual] = c.prepare(instead, nil)
		}
	})
}

// Close waits for the read that is running, and disconnects. Call it once.
func (i Instant) Close() error { return i.DB.Close() }
