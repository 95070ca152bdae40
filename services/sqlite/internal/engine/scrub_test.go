package engine

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// afterOpening opens a database, calls use, and returns the file's bytes. Closing moves the log into the file.
func afterOpening(t *testing.T, path string, use func(*DB)) []byte {
	t.Helper()
	db, err := Open(t.Context(), path, path+"-turns", func(*Conn) {})
	check(t, err)
	use(db)
	check(t, db.Close())
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

func TestScrubRemovesWhatSecureDeleteLeaves(t *testing.T) {
	const rows, marker = 2000, "ERASED"
	path := filepath.Join(t.TempDir(), "game.db")
	check(t, os.WriteFile(path, nil, 0o600))
	random := rand.New(rand.NewPCG(0, 2))
	fillAndDelete := func(c *Conn) {
		c.Exec("CREATE TABLE players (name TEXT UNIQUE, value BLOB)")
		for range 5 { // changing sizes make SQLite move rows from page to page
			for _, i := range random.Perm(rows) {
				name := fmt.Sprintf("%04dplayer", i)
				if i%10 == 0 {
					name = fmt.Sprintf("%04d%s", i, marker)
				}
				value := bytes.Repeat([]byte(name), []int{2, 6, 20, 50, 90, 150}[random.IntN(6)])
				c.Exec("INSERT INTO players VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2", name, value)
			}
		}
		c.Exec("DELETE FROM players WHERE name LIKE ?", "%"+marker)
	}

	content := afterOpening(t, path, func(db *DB) { check(t, db.Write(t.Context(), fillAndDelete)) })
	if !bytes.Contains(content, []byte(marker)) {
		t.Fatal("secure_delete left nothing; if this SQLite never does, Scrub need only truncate the log")
	}
	content = afterOpening(t, path, func(db *DB) { check(t, db.Scrub(t.Context())) })
	if left := bytes.Count(content, []byte(marker)); left > 0 {
		t.Errorf("the file still holds the marker %d times", left)
	}
}
