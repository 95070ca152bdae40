package sqlite_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/conformancetest"
	"github.com/keepblox-go/keepblox/services/sqlite"
)

func TestMain(m *testing.M) {
	if path := os.Getenv(childDatabase); path != "" {
		playChild(path)
	}
	if path := os.Getenv(childDump); path != "" {
		must(os.Stdout.Write(append(must(os.ReadFile(path)), must(os.ReadFile(path+"-wal"))...)))
		return
	}
	goleak.VerifyTestMain(m)
}

func TestConformance(t *testing.T) {
	path := newPath(t)
	conformancetest.Run(t, open(t, path), open(t, path))
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "game.db") }

func open(t testing.TB, path string) *services.Backend {
	t.Helper()
	backend, err := sqlite.Open(t.Context(), path)
	check(t, err)
	t.Cleanup(func() { check(t, backend.Close()) })
	return backend
}

// plain opens the file as any other program would.
func plain(t testing.TB, path string, statements ...string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	check(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { check(t, db.Close()) })
	for _, statement := range statements {
		_, err := db.Exec(statement)
		check(t, err)
	}
	return db
}

func scalar[T any](t testing.TB, db *sql.DB, query string) (result T) {
	t.Helper()
	check(t, db.QueryRow(query).Scan(&result))
	return result
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func says(err error, words string) bool { return strings.Contains(fmt.Sprint(err), words) }

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that " + what)
		}
	}
}

func key(name string) services.Key { return services.Key{Store: "Players", Name: name} }

// text is a JSON string of about size bytes.
func text(word string, size int) []byte {
	return []byte(`"` + strings.Repeat(word, max(size/len(word), 1)) + `"`)
}
