package connect_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox/services/connect"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOpensWhatTheURLNames(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for url, file := range map[string]string{
		"memory:":                     "",
		"sqlite:a.db":                 "a.db",
		"SQLite:b=%20#.db":            "b=%20#.db",
		"sqlite:" + dir + "/d.db":     "d.db",
		"sqlite://" + dir + "/e/f.db": "e/f.db",
	} {
		_, err := connect.Open(t.Context(), url, connect.MustExist())
		if file != "" && !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s, which must exist: %v", url, err)
		}
		backend, err := connect.Open(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		_, missing := os.Stat(filepath.Join(dir, file))
		if err := errors.Join(missing, backend.Close()); err != nil {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestBadURLGetsAnErrorWithoutItsPassword(t *testing.T) {
	t.Chdir(t.TempDir())
	for url, want := range map[string]string{
		"":                              "known scheme",
		"game.db":                       "known scheme",
		"hunter2:x@localhost":           "known scheme",
		"password=hunter2 host=::1":     "known scheme",
		"mysql://me:hunter2@localhost/": `"mysql://"`,
		"sqlite://me:hunter2@here/a.db": "no host",
		"sqlite:a.db?valkey=redis://:hunter2@cache": "only parameter",
		"sqlite:a.db?_pragma=key(hunter2)":          "only parameter",
		"sqlite:a.db;redis=redis://:hunter2@cache":  "URL",
		"sqlite:":         "path is empty",
		"sqlite::memory:": "needs a file",
		"memory:hunter2":  "nothing may follow",
	} {
		_, err := connect.Open(t.Context(), url)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", url, err)
		}
	}
	if files, err := os.ReadDir("."); len(files) > 0 || err != nil {
		t.Errorf("they left %v: %v", files, err)
	}
}
