// Package engine runs transactions on one SQLite file that several processes
// share. It knows nothing of the tables.
//
// SQLite's own busy handler is never used: it backs off for up to 100 ms, lets
// a process that commits continuously keep the lock, and cannot be cancelled.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/services/internal/batch"
)

// ErrBusy means that another process kept a lock for too long.
var ErrBusy = errors.New("the database is locked by another process, which may be frozen or in a long transaction")

const (
	lockTimeout = 5 * time.Second // how long to wait for another process's lock
	poll        = time.Millisecond
	readers     = 4

	// durable is the setup of every connection. Scrub relies on secure_delete to zero deleted rows.
	// Only macOS needs fullfsync.
	durable = `PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
		PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 67108864;`
)

// DB is an open database. A write that returns nil is on the disk, and a read sees the database as
// of one instant. It has one connection that writes, and relies on SQLite's write-ahead log to let
// reads run beside that.
type DB struct {
	// Reads is the pool for ordinary reads, which may queue in any number. Urgent is for the few
	// that must not wait behind those.
	Reads, Urgent *Pool

	writer, checkpointer *Pool
	logIsLong            chan struct{}
	pools                []*Pool
	conns                []*Conn
	files                *files
	forReading           settings
	readOnly             bool // it then has no writer or checkpointer

	// Only the goroutine that has borrowed the writer may use these two.
	writerQueue writerQueue
	logMeasured time.Time
	// Only the goroutine that has borrowed the checkpointer may use this.
	logCopied int64

	life  context.Context
	stop  context.CancelFunc
	tasks sync.WaitGroup
}

// Pool lends connections in order of asking.
type Pool struct {
	db   *DB
	size int
	free chan *Conn
}

// Open opens an existing file, for reading only if this user cannot write it. It writes nothing
// unless accept, which runs in a read transaction, passes. queuePath names the file that writers
// queue in.
func Open(ctx context.Context, path, queuePath string, accept func(*Conn)) (*DB, error) {
	db := newDB()
	db.writerQueue.path = queuePath
	err := db.connectAll(ctx, path, accept)
	if err == nil {
		db.Go(db.checkpoints)
		return db, nil
	}
	_ = db.Close()
	if mayBeReadOnly(err) {
		return OpenReadOnly(ctx, path, accept)
	}
	return nil, err
}

func newDB() *DB {
	db := &DB{logIsLong: make(chan struct{}, 1)}
	db.life, db.stop = context.WithCancel(context.Background())
	return db
}

// settings say how to make a connection.
type settings struct {
	parameters string // of its URI
	setup      string // the statements that it runs first
}

func (db *DB) connectAll(ctx context.Context, path string, accept func(*Conn)) (err error) {
	pool := func(size int, s settings) (p *Pool) {
		if err == nil {
			p, err = db.newPool(ctx, size, path, s)
		}
		return p
	}
	db.writer = pool(1, settings{readWrite, durable + "PRAGMA cache_size = -32768"})
	if err == nil && mountedAlone(path) {
		return errors.New("the file is mounted by itself, so the log beside it, which holds the latest saves, " +
			"would be lost with the container; mount its folder instead")
	}
	if err == nil {
		err = db.writer.read(ctx, accept)
	}
	if err == nil {
		err = db.retry(ctx, lockTimeout, func() error { return db.conns[0].do(ctx, useLog) })
	}
	db.checkpointer = pool(1, settings{readWrite, durable})
	db.forReading = settings{readWrite, durable + "PRAGMA query_only = ON"}
	db.Reads = pool(readers, db.forReading)
	db.Urgent = pool(2, db.forReading)
	db.files = findFiles(path)
	return err
}

func useLog(c *Conn) {
	if row := c.Row("PRAGMA journal_mode = WAL"); row != nil && row.Text(0) != "wal" {
		c.Fail(errors.New("its file system does not support SQLite's write-ahead log"))
	}
	c.Int("PRAGMA schema_version") // the first read creates the log and its index
}

func (db *DB) newPool(ctx context.Context, size int, path string, s settings) (*Pool, error) {
	p := &Pool{db: db, free: make(chan *Conn, size)}
	db.pools = append(db.pools, p)
	for range size {
		c, err := connect(path, s.parameters)
		if err != nil {
			return nil, err
		}
		db.conns = append(db.conns, c)
		p.free <- c
		p.size++
		err = db.retry(ctx, lockTimeout, func() error { return c.exec(s.setup) })
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Go runs a background task, whose context ends at Close.
func (db *DB) Go(task func(context.Context)) { db.tasks.Go(func() { task(db.life) }) }

// Close ends waiting calls, lets running transactions finish, and disconnects.
// It never waits for another process.
func (db *DB) Close() error {
	db.stop()
	db.tasks.Wait()
	for _, p := range db.pools {
		for range p.size {
			<-p.free
		}
	}
	var errs []error
	for _, c := range db.conns {
		errs = append(errs, c.raw.Close())
	}
	db.writerQueue.close()
	return errors.Join(errs...)
}

// Err tells why a call may not start, if it may not.
func (db *DB) Err(ctx context.Context) error {
	if db.life.Err() != nil {
		return batch.ErrClosed
	}
	return ctx.Err()
}

func (p *Pool) with(ctx context.Context, fn func(*Conn) error) error {
	if err := p.db.Err(ctx); err != nil {
		return err
	}
	select {
	case c := <-p.free:
		defer func() { p.free <- c }()
		return fn(c)
	case <-ctx.Done():
	case <-p.db.life.Done():
	}
	return p.db.Err(ctx)
}

// retry repeats attempt for as long as it finds the database busy.
func (db *DB) retry(ctx context.Context, limit time.Duration, attempt func() error) error {
	for start := time.Now(); ; {
		if err := attempt(); !busy(err) {
			return err
		}
		waited := time.Since(start)
		if waited > limit {
			return ErrBusy
		}
		time.Sleep(min(poll+waited/200, 10*poll))
		if err := db.Err(ctx); err != nil {
			return fmt.Errorf("%w: %w", err, ErrBusy)
		}
	}
}

func (p *Pool) read(ctx context.Context, fn func(*Conn)) error {
	return p.with(ctx, func(c *Conn) error {
		return p.db.retry(ctx, lockTimeout, func() error {
			if err := c.exec("BEGIN"); err != nil {
				return err
			}
			return c.finish(ctx, fn)
		})
	})
}

// Read returns what fn makes of the database as it is at one instant. It may
// call fn more than once.
func Read[T any](ctx context.Context, p *Pool, fn func(*Conn) T) (T, error) {
	var result, none T
	err := p.read(ctx, func(c *Conn) { result = fn(c) })
	// A file that has been replaced gives stale answers, or errors that do not say why.
	err = cmp.Or(p.db.files.checkUnlessRecent(), err)
	if err != nil {
		return none, err
	}
	return result, nil
}

// Write runs fn once in a write transaction, and returns nil when that is on
// the disk, in the files that the next process will open. Callers get the lock
// in order of asking, in this process and between processes.
func (db *DB) Write(ctx context.Context, fn func(*Conn)) error {
	if db.readOnly {
		return errReadOnly
	}
	return db.writer.with(ctx, func(c *Conn) error {
		if err := db.files.checkUnlessRecent(); err != nil {
			db.askForCheckpoint()
			return err
		}
		if err := db.retryInOrder(ctx, lockTimeout, func() error { return c.exec("BEGIN IMMEDIATE") }); err != nil {
			return err
		}
		err := c.finish(ctx, fn)
		err = cmp.Or(db.files.check(), err)
		// A write may have failed because the disk is full, and emptying the log may make room.
		if err != nil || db.logNeedsEmptying(c) {
			db.askForCheckpoint()
		}
		return err
	})
}

// retryInOrder is retry for attempts that take the write lock. It makes an attempt only when no
// other process has waited longer. The caller must have borrowed the writer.
func (db *DB) retryInOrder(ctx context.Context, limit time.Duration, attempt func() error) error {
	defer db.writerQueue.leave()
	return db.retry(ctx, limit, func() error {
		err := ErrBusy
		if db.writerQueue.first(time.Now()) {
			err = attempt()
		}
		if busy(err) {
			db.writerQueue.wait(time.Now())
		}
		return err
	})
}
