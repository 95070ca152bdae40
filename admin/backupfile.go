package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/sqlite"
)

// createDatabase has fill write a new SQLite database, and then gives it the name path. Until then it lies
// in a private folder beside that name, which is all that a crash can leave behind.
func createDatabase(ctx context.Context, path string, fill func(*services.Backend) error) error {
	if err := checkUnused(path); err != nil {
		return err
	}
	parent := filepath.Dir(path)
	folder, err := os.MkdirTemp(parent, "keepblox-partial-")
	if err != nil {
		return fmt.Errorf("cannot write in the folder %q: %w", parent, errors.Unwrap(err))
	}
	defer os.RemoveAll(folder)
	partial := filepath.Join(folder, "partial.db")
	database, err := sqlite.Open(ctx, partial)
	if err != nil {
		return err
	}
	err = fill(database)
	if err := cmp.Or(err, database.Close()); err != nil {
		return err
	}
	// Closing moves the log into the file and syncs that. On a full disk it fails to, and says nothing.
	if log, err := os.Stat(partial + "-wal"); err == nil && log.Size() > 0 {
		return errors.New("the file could not be completed; the disk may be full")
	}
	if err := giveName(partial, path); err != nil {
		return err
	}
	syncFolder(parent)
	return nil
}

// checkUnused refuses a name that is taken. SQLite would apply a log of that name to the new file and
// so damage it, and therefore such a log takes the name too.
func checkUnused(path string) error {
	// A URL may hold a password, which must become neither a file's name nor part of an error.
	if path == "" || strings.Contains(path, "://") || strings.HasPrefix(path, "sqlite:") {
		return invalid("a backup needs the path of a new file, and not a URL")
	}
	for _, name := range []string{path, path + "-wal", path + "-journal"} {
		_, err := os.Lstat(name)
		if err == nil {
			return fmt.Errorf("%q: %w, and a backup replaces nothing; choose another name", name, fs.ErrExist)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// giveName gives a file the name path, unless that is taken. A link fails on a name that is taken,
// whereas a rename would replace that file. So a rename is only for file systems that have no links.
func giveName(file, path string) error {
	if err := checkUnused(path); err != nil {
		return err
	}
	if err := os.Link(file, path); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Rename(file, path)
}

// syncFolder makes a new name survive a power cut. Windows and some file systems cannot sync a folder.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
