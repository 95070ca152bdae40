//go:build unix

package sqlite_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/sqlite"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/lifelock"
)

// oldServer makes a database of an earlier schema that lists one server, which has just beaten. Its lock is
// held and nothing else of it runs, so it is like a frozen one.
func oldServer(t *testing.T, path string, schema int) (*sql.DB, *lifelock.Lock) {
	atSchema(t, path, schema, "PRAGMA journal_mode = WAL")
	lock := must(lifelock.Folder(path + "-servers").Take())
	t.Cleanup(lock.Release)
	db := plain(t, path)
	must(db.Exec("INSERT INTO servers VALUES (1, 'old', 1, 1, ?, ?, ?, ?)",
		time.Now().UnixMicro(), int64(time.Second), lock.Name, lock.File))
	return db, lock
}

func wantRefusal(t *testing.T, path string, db *sql.DB, words string, options ...sqlite.Option) {
	t.Helper()
	_, err := sqlite.Open(t.Context(), path, options...)
	if !errors.Is(err, services.ErrRefused) || !says(err, `"old"`) || !says(err, words) {
		t.Errorf("got %v; want a refusal that says %q", err, words)
	}
	if scalar[int](t, db, "PRAGMA user_version") == sqlite.Schemas {
		t.Error("the database was upgraded")
	}
	must(db.Exec("UPDATE records SET written = 1"))
}

func TestUpgradeWaitsForTheDeathOfEveryOldServer(t *testing.T) {
	for schema := 1; schema < sqlite.Schemas; schema++ {
		t.Run(fmt.Sprint(schema), func(t *testing.T) {
			path := newPath(t)
			db, lock := oldServer(t, path, schema)
			must(db.Exec("UPDATE servers SET beaten = 0"))
			wantRefusal(t, path, db, "stop every server")
			reader := must(sqlite.Open(t.Context(), path, sqlite.KeepSchema()))
			defer func() { check(t, reader.Close()) }()
			wantReadable(t, reader)

			lock.Release()
			must(db.Exec("UPDATE servers SET beaten = ?", time.Now().UnixMicro()))
			backend := open(t, path)
			wantReadable(t, backend)
			wantLock(t, backend, "old", services.LockDead)
			if _, err := reader.Data.Get(t.Context(), key("k")); err == nil {
				t.Error("a reader of the old schema reads on, though it would miss edits")
			}
		})
	}
}

func TestUpgradeWaitsForAnOldServerWhoseBeatsAreInRedis(t *testing.T) {
	path := newPath(t)
	db, _ := oldServer(t, path, 2)
	must(db.Exec("UPDATE fleet SET beats = 'mark localhost:6379'"))
	wantRefusal(t, path, db, "stop every server", sqlite.ForRedis())
}

func TestUpgradeJudgesAnOldServerWithoutALockFileByItsLastBeat(t *testing.T) {
	path := newPath(t)
	db, _ := oldServer(t, path, 2)
	check(t, os.RemoveAll(path+"-servers"))
	must(db.Exec("UPDATE servers SET beaten = ?", time.Now().Add(time.Hour).UnixMicro())) // however slow the test is
	wantRefusal(t, path, db, "try again in")
	must(db.Exec("UPDATE servers SET beaten = ?", time.Now().Add(-time.Minute).UnixMicro()))
	wantReadable(t, open(t, path))
}

// oldStatements are how the release of schema 2 reads and writes records, their history and its beats.
var oldStatements = []string{
	"SELECT version, written, user_ids, attributes, value FROM records WHERE store = ? AND name = ?",
	"SELECT name FROM records WHERE store = ? AND name >= ? ORDER BY name",
	"SELECT store FROM records WHERE store >= ? ORDER BY store LIMIT 1",
	"INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
	`UPDATE records SET version = ?, written = ?, cause = ?, writer = ?, user_ids = ?, attributes = ?, value = ?
		WHERE store = ? AND name = ? AND version = ? AND written >= ?`,
	"DELETE FROM records WHERE store = ? AND name = ? AND version = ?",
	`INSERT OR REPLACE INTO history SELECT ?, * FROM records
		WHERE store = ? AND name = ? AND version = ? AND written < ?`,
	"DELETE FROM history WHERE rowid = ?",
	"SELECT id, seq, stamp, beaten, interval_ns, lock_name, lock_file FROM servers WHERE name = ?",
	"DELETE FROM servers WHERE id = ?",
}

func TestOldProcessThatHasTheFileOpenIsFenced(t *testing.T) {
	for schema := 1; schema < sqlite.Schemas; schema++ {
		path := newPath(t)
		atSchema(t, path, schema, "PRAGMA journal_mode = WAL")
		old := plain(t, path)
		args := []any{0, 0, 0, 0, 0, 0, nil, nil, nil, 0, 0} // the driver ignores those that are left over
		var prepared []*sql.Stmt
		for _, statement := range oldStatements {
			ready := must(old.Prepare(statement))
			must(ready.Exec(args...))
			prepared = append(prepared, ready)
		}
		open(t, path)
		for i, ready := range prepared {
			if _, err := ready.Exec(args...); !says(err, "no such table") {
				t.Errorf("schema %d: %s: %v", schema, oldStatements[i], err)
			}
		}
	}
}

func TestUpgradeCopiesNoValue(t *testing.T) {
	const valueBytes = 1_000_000
	for schema := 1; schema < sqlite.Schemas; schema++ {
		path := newPath(t)
		large := fmt.Sprintf(" SET value = randomblob(%d)", valueBytes)
		atSchema(t, path, schema, "UPDATE records"+large, "UPDATE history"+large)
		open(t, path)
		if logged := must(os.Stat(path + "-wal")).Size(); logged > valueBytes/4 {
			t.Errorf("the upgrade of schema %d has logged %d bytes", schema, logged)
		}
	}
}
