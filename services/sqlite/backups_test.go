//go:build unix

package sqlite_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/sqlite"
)

const storedProfile = `{"Data":{"Coins":7},"MetaData":{"SessionLoadCount":1},"GlobalUpdates":[0,[]]}`

// atSchema makes a database with one profile and one earlier version, as a release with that schema would.
func atSchema(t *testing.T, path string, schema int, statements ...string) {
	db := plain(t, path, sqlite.Schema(schema))
	current, earlier := "bases", "history_versions"
	if schema < 4 {
		current, earlier = "records", "history"
	}
	const row = "'Players', 'k', ?, 0, '', '', NULL, NULL, ?)"
	must(db.Exec("INSERT INTO "+current+" VALUES ("+row, 2, []byte(storedProfile)))
	must(db.Exec("INSERT INTO "+earlier+" VALUES (unixepoch() * 1000000, "+row, 1, []byte(storedProfile)))
	for _, statement := range statements {
		must(db.Exec(statement))
	}
	check(t, db.Close())
}

func wantReadable(t *testing.T, backend *services.Backend) {
	t.Helper()
	ctx, operator := t.Context(), must(admin.New(backend, admin.Options{}))
	defer func() { check(t, operator.Close(ctx)) }()
	var exported bytes.Buffer
	must(operator.Export(ctx, "Players", &exported, admin.ExportOptions{}))
	for call, got := range map[string][]byte{
		"Get":     must(operator.Get(ctx, "Players", "k")).Data,
		"Version": must(operator.Version(ctx, "Players", "k", "1")).Data,
		"Export":  exported.Bytes(),
	} {
		if !bytes.Contains(got, []byte(`"Coins":7`)) {
			t.Errorf("%s gives %s", call, got)
		}
	}
}

// The shell's .dump writes the tables and their rows, but not these two numbers of the file's header.
const asFromADump = "PRAGMA application_id = 0; PRAGMA user_version = 0"

func TestDatabaseRestoredFromADumpOpens(t *testing.T) {
	for schema := 1; schema <= sqlite.Schemas; schema++ {
		path := newPath(t)
		atSchema(t, path, schema, asFromADump)
		backend := must(sqlite.Open(t.Context(), path, sqlite.MustExist()))
		wantReadable(t, backend)
		check(t, putOne(t.Context(), backend, "new"))
		check(t, backend.Close())
		if got := scalar[int](t, plain(t, path), "PRAGMA user_version"); got != sqlite.Schemas {
			t.Errorf("a dump of schema %d is now marked as schema %d", schema, got)
		}
	}
}

func TestDumpOfANewerReleaseIsRefused(t *testing.T) {
	path := newPath(t)
	atSchema(t, path, sqlite.Schemas, asFromADump, "UPDATE keepblox SET schema = 99")
	if _, err := sqlite.Open(t.Context(), path); !says(err, "newer release") {
		t.Error(err)
	}
}

// asOrdinaryUser makes files' modes count for the rest of a test, as they do not for root.
func asOrdinaryUser(t *testing.T) {
	const nobody = 65534
	if os.Geteuid() == 0 {
		check(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { check(t, syscall.Seteuid(0)) })
	}
}

func setMode(t *testing.T, mode os.FileMode, paths ...string) {
	for _, path := range paths {
		check(t, os.Chmod(path, mode))
		t.Cleanup(func() { check(t, os.Chmod(path, 0o700)) })
	}
}

func TestReadOnlyDatabaseIsReadAndLeftAlone(t *testing.T) {
	const withLog = "PRAGMA journal_mode = WAL"
	crashed := func(suffixes ...string) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			live := newPath(t)
			atSchema(t, live, sqlite.Schemas, "UPDATE bases SET name = 'not yet'")
			plain(t, live, withLog, "UPDATE bases SET name = 'k'") // only the log has this
			for _, suffix := range suffixes {
				check(t, os.WriteFile(path+suffix, must(os.ReadFile(live+suffix)), 0o600))
			}
		}
	}
	for kind, create := range map[string]func(*testing.T, string){
		"a backup":                func(t *testing.T, path string) { atSchema(t, path, sqlite.Schemas) },
		"a closed database":       func(t *testing.T, path string) { atSchema(t, path, sqlite.Schemas, withLog) },
		"schema 1":                func(t *testing.T, path string) { atSchema(t, path, 1, withLog) },
		"a dump of schema 2":      func(t *testing.T, path string) { atSchema(t, path, 2, asFromADump) },
		"schema 3":                func(t *testing.T, path string) { atSchema(t, path, 3) },
		"with its log":            crashed("", "-wal"),
		"with its log, and index": crashed("", "-wal", "-shm"),
	} {
		for _, locked := range []string{"files", "folder", "both"} {
			t.Run(kind+"/"+locked, func(t *testing.T) {
				asOrdinaryUser(t)
				path := newPath(t)
				folder := filepath.Dir(path)
				create(t, path)
				files, content := names(folder), must(os.ReadFile(path))
				if locked != "folder" || len(files) == 3 { // with all three at hand, nothing needs the folder
					setMode(t, 0o400, must(filepath.Glob(path+"*"))...)
				}
				if locked != "files" {
					setMode(t, 0o500, folder)
				}
				backend, err := sqlite.Open(t.Context(), path, sqlite.MustExist())
				check(t, err)
				wantReadable(t, backend)
				err = putOne(t.Context(), backend, "new")
				if !errors.Is(err, services.ErrRefused) || !says(err, "read-only") {
					t.Errorf("a write: %v", err)
				}
				check(t, backend.Close())
				if !slices.Equal(files, names(folder)) || !bytes.Equal(content, must(os.ReadFile(path))) {
					t.Errorf("the file changed, or others appeared: %q", names(folder))
				}
			})
		}
	}
}

func TestReaderThatCannotLockNoticesAWriter(t *testing.T) {
	asOrdinaryUser(t)
	ctx, path := t.Context(), newPath(t)
	atSchema(t, path, sqlite.Schemas)
	setMode(t, 0o400, path)
	reader := open(t, path)
	must(reader.Data.Get(ctx, key("k")))
	setMode(t, 0o600, path)
	writer := open(t, path)
	for range 2 { // while the writer runs, and after it has gone
		if _, err := reader.Data.Get(ctx, key("k")); !says(err, "open it again") {
			t.Error(err)
		}
		check(t, writer.Close())
	}
}
