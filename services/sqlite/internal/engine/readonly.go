package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/keepblox-go/keepblox/services"
)

var errReadOnly = fmt.Errorf("%w: the database's file or its folder is read-only for this user", services.ErrRefused)

// mayBeReadOnly reports whether an opening may have failed for want of the right to write.
func mayBeReadOnly(err error) bool {
	return errors.Is(err, errReadOnly) || Code(err) == sqlite3.SQLITE_READONLY || Code(err) == sqlite3.SQLITE_CANTOPEN
}

// OpenReadOnly opens a database that this user cannot or will not write, and creates no file beside it.
//
// Left to itself, SQLite would create the log and its index. That fails in a read-only folder, and
// elsewhere leaves read-only files that stop the next writer. Where they are missing nobody is
// writing, so the database is read without locks, and [files] notices if a writer comes.
func OpenReadOnly(ctx context.Context, path string, accept func(*Conn)) (*DB, error) {
	db := newDB()
	db.readOnly = true
	db.files = findFiles(path)
	db.files.unlocked = db.files.log.info == nil || db.files.index.info == nil
	db.forReading = settings{"mode=ro", "PRAGMA temp_store = MEMORY"}
	switch {
	case db.files.log.info == nil:
		db.forReading.parameters += "&immutable=1"
	case db.files.index.info == nil: // in exclusive mode, SQLite keeps the index in memory
		db.forReading.parameters += "&vfs=" + withoutLocks()
		db.forReading.setup = "PRAGMA locking_mode = EXCLUSIVE;" + db.forReading.setup
	}
	var err error
	db.Reads, err = db.newPool(ctx, readers, path, db.forReading)
	db.Urgent = db.Reads
	if err == nil {
		err = db.Reads.read(ctx, accept)
	}
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	return db, nil
}

// withoutLocks names SQLite's layer for this system's files that takes no locks.
func withoutLocks() string {
	if runtime.GOOS == "windows" {
		return "win32-none"
	}
	return "unix-none"
}

// ReadOnly reports whether every write will be refused.
func (db *DB) ReadOnly() bool { return db.readOnly }

// AddTemporary runs statements that create temporary tables, on every connection of a read-only
// database, and on those of its instants. It must come before any other use of the database.
func (db *DB) AddTemporary(statements string) error {
	db.forReading.setup += ";" + statements
	for _, c := range db.conns {
		if err := c.exec(statements); err != nil {
			return err
		}
	}
	return nil
}
