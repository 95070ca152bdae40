package main

import (
	"database/sql"
	"os"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/keepblox-go/keepblox/internal/testservers"
)

func execAll(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			t.Fatal(err)
		}
	}
}

func openSQL(t *testing.T, driver, source string) *sql.DB {
	db, err := sql.Open(driver, source)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A server refuses a schema that is newer than it knows. So a command that upgraded the database for a
// look would keep the game from starting again.
func TestReadingLeavesTheDatabaseOfTheReleaseBeforeAtItsSchema(t *testing.T) {
	const profile = `'{"Data":{"Coins":7},"MetaData":{"SessionLoadCount":1},"GlobalUpdates":[0,[]]}'`
	readAndThenWrite := func(t *testing.T, url string, db *sql.DB, schemaQuery string) {
		s := newShell(t)
		t.Setenv("KEEPBLOX_BACKEND", url)
		schema := func() (version int) {
			if err := db.QueryRow(schemaQuery).Scan(&version); err != nil {
				t.Fatal(err)
			}
			return version
		}
		s.run(exitOK, "get", "Players", "bob").says(`"Coins": 7`)
		s.run(exitOK, "restore", "Players", "bob", s.oldest("bob"), "--dry-run")
		s.run(exitOK, "backup", "before.db").says(": 1.")
		s.run(exitOK, "copy", "--to", "sqlite:copy.db").says("verified: 1")
		s.run(exitOK, "copy", "--backend", "sqlite:before.db", "--to", url, "--dry-run").says("already there: 1")
		s.run(exitOK, "__complete", "get", "Players", "").says("bob")
		if got := schema(); got != 2 {
			t.Fatalf("reading has taken the database to schema %d", got)
		}
		s.run(exitOK, "send", "Players", "bob", "{}")
		if schema() == 2 {
			t.Error("a change has not upgraded the database")
		}
	}
	t.Run("SQLite", func(t *testing.T) {
		path := t.TempDir() + "/game.db"
		if err := os.WriteFile(path, []byte(readFile(t, "../../specs/frozen/testdata/v2.sqlite")), 0o600); err != nil {
			t.Fatal(err)
		}
		db := openSQL(t, "sqlite", path)
		execAll(t, db, "DELETE FROM records; DELETE FROM servers",
			"INSERT INTO records VALUES ('Players', 'bob', 2, 0, '', '', NULL, NULL, CAST("+profile+" AS BLOB))",
			`INSERT INTO history SELECT unixepoch() * 1000000, store, name, 1, 0, '', '', NULL, NULL, value
				FROM records`)
		readAndThenWrite(t, "sqlite:"+path, db, "PRAGMA user_version")
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		url := testservers.Database(t)
		db := openSQL(t, "pgx", url)
		save := `SELECT keepblox.save('{Players}', '{bob}', ARRAY[coalesce((SELECT version FROM keepblox.records), 0)],
			'{t}', '{f}', '{claim}', '{old}', '{NULL}', '{NULL}', ARRAY[length(` + profile + `)], ` + profile + `)`
		execAll(t, db, `CREATE SCHEMA keepblox; CREATE TABLE keepblox.migrations (version integer PRIMARY KEY);
			INSERT INTO keepblox.migrations VALUES (1), (2)`,
			readFile(t, "../../services/postgres/schema1.sql"), readFile(t, "../../services/postgres/schema2.sql"),
			save, save)
		readAndThenWrite(t, url, db, "SELECT max(version) FROM keepblox.migrations")
	})
}
