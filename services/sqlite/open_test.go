package sqlite_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/sqlite"
)

func names(dir string) (all []string) {
	for _, entry := range must(os.ReadDir(dir)) {
		all = append(all, entry.Name())
	}
	return all
}

func TestFileThatIsNotOursIsRefusedAndLeftAlone(t *testing.T) {
	file := func(content []byte) func(*testing.T, string) {
		return func(t *testing.T, path string) { check(t, os.WriteFile(path, content, 0o600)) }
	}
	database := func(statements ...string) func(*testing.T, string) {
		return func(t *testing.T, path string) { check(t, plain(t, path, statements...).Close()) }
	}
	for name, c := range map[string]struct {
		make func(*testing.T, string)
		want string
	}{
		"one byte":         {file([]byte("\n")), "not a SQLite database"},
		"text":             {file(text("notes ", 9000)), "not a SQLite database"},
		"foreign tables":   {database("CREATE TABLE records (a)"), "another application"},
		"foreign with log": {database("PRAGMA journal_mode = WAL", "CREATE TABLE t (a)"), "another application"},
		"foreign id":       {database("PRAGMA application_id = 7"), "another application"},
		"newer": {func(t *testing.T, path string) {
			check(t, open(t, path).Close())
			database("PRAGMA user_version = 99")(t, path)
			check(t, os.RemoveAll(path+"-servers"))
		}, "newer release"},
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			c.make(t, path)
			before := must(os.ReadFile(path))
			_, err := sqlite.Open(t.Context(), path)
			if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "game.db") {
				t.Errorf("got %v; want %q", err, c.want)
			}
			if files := names(filepath.Dir(path)); len(files) != 1 || !bytes.Equal(before, must(os.ReadFile(path))) {
				t.Errorf("the file changed, or others appeared: %q", files)
			}
		})
	}
}

func TestFolderIsRefused(t *testing.T) {
	if _, err := sqlite.Open(t.Context(), t.TempDir()); err == nil || !strings.Contains(err.Error(), "folder") {
		t.Error(err)
	}
}

func TestMustExistCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	empty := filepath.Join(dir, "empty.db")
	check(t, os.WriteFile(empty, nil, 0o600))
	for _, path := range []string{filepath.Join(dir, "a.db"), filepath.Join(dir, "sub", "a.db"), empty} {
		if _, err := sqlite.Open(t.Context(), path, sqlite.MustExist()); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if files := names(dir); len(files) != 1 || must(os.Stat(empty)).Size() != 0 {
		t.Errorf("something was created: %q", files)
	}
	check(t, open(t, empty).Close())
	check(t, must(sqlite.Open(t.Context(), empty, sqlite.MustExist())).Close())
}

func TestContextBoundsOnlyTheOpening(t *testing.T) {
	path := newPath(t)
	ctx, cancel := context.WithCancel(t.Context())
	backend := must(sqlite.Open(ctx, path))
	cancel()
	version := must(backend.Data.Put(t.Context(), services.Write{Key: key("k"), Value: []byte("1")}))
	check(t, backend.Close())
	if _, err := sqlite.Open(ctx, path); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	if entry := must(open(t, path).Data.Get(t.Context(), key("k"))); entry.Version != version {
		t.Errorf("after reopening: %+v", entry)
	}
}

func TestCallsAfterCloseFail(t *testing.T) {
	ctx, backend := t.Context(), open(t, newPath(t))
	check(t, backend.Close())
	_, get := backend.Data.Get(ctx, key("k"))
	_, put := backend.Data.Put(ctx, services.Write{Key: key("k"), Value: []byte("1")})
	_, beat := backend.Beats.Beat(ctx, services.Beat{Server: "s", Seq: 1})
	_, subscribe := backend.Messaging.Subscribe(ctx, "t", func([]byte) {})
	for i, err := range []error{
		get,
		put,
		beat,
		subscribe,
		backend.Messaging.Publish(ctx, "t", []byte("{}")),
		backend.History.Purge(ctx, key("k")),
	} {
		if err == nil || !strings.Contains(err.Error(), "closed") {
			t.Errorf("call %d: %v", i, err)
		}
	}
}

func TestCommitsAreSynced(t *testing.T) {
	backend := open(t, newPath(t))
	for name, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "fullfsync": "1"} {
		if got := must(sqlite.Setting(t.Context(), backend, name)); got != want {
			t.Errorf("%s is %s; want %s", name, got, want)
		}
	}
}

func TestManyProcessesCreateOneDatabase(t *testing.T) {
	for range 3 {
		path := filepath.Join(t.TempDir(), "new", "game.db")
		var children []*child
		for range 4 {
			children = append(children, startChild(t, path))
		}
		spread(4, 4, func(int, int) {
			if backend, err := sqlite.Open(t.Context(), path); err != nil || backend.Close() != nil {
				t.Error("opening or closing failed:", err)
			}
		})
		for _, c := range children {
			c.do(t, "nothing")
			c.kill()
		}
		if rows := scalar[int](t, plain(t, path), "SELECT count(*) FROM deleted"); rows != 1 {
			t.Errorf("the schema was made %d times", rows)
		}
	}
}
