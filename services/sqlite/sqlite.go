// Package sqlite is the embedded back end: one file on a local disk, which any number of processes
// on that machine may share.
//
// A save or a beat returns nil only once it has been synced to the disk, and reads are never stale.
// Each server holds a file lock, which the kernel frees when its process ends, so others can be
// certain of its death. All of this relies on working file locks, shared memory and fsync, so the
// file must not be on a network file system.
//
// Beside the file it keeps SQLite's -wal and -shm files and a folder whose name ends in -servers.
// The folder holds no data.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/lifelock"
)

// Option changes how [Open] works.
type Option func(*options)

type options struct {
	mustExist  bool
	keepSchema bool
	choice     *beatstore.Choice
}

// MustExist makes [Open] fail, with an error that matches [fs.ErrNotExist],
// where it would have created a database.
func MustExist() Option { return func(o *options) { o.mustExist = true } }

// KeepSchema is for a program that only reads. A database of an earlier release is then opened for
// reading and not upgraded, so that release's servers can still start on it.
func KeepSchema() Option { return func(o *options) { o.keepSchema = true } }

// ForRedis opens a back end to be handed to redis.Open. Without it, a database
// whose servers keep their beats in Redis is refused.
func ForRedis() Option { return func(o *options) { o.choice = new(beatstore.Choice) } }

var errNotADatabase = errors.New("the file is not a SQLite database")

// Open opens the database at path. If there is none, it creates one, and any
// missing folders, for this user alone. ctx bounds the opening only.
//
// A file that is not a KeepBlox database, or is from a newer release, is
// refused and left as it is. A database that this user cannot write is opened
// for reading, and each write fails with [services.ErrRefused].
func Open(ctx context.Context, path string, opts ...Option) (*services.Backend, error) {
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	if strings.Contains(path, "://") { // it may hold a password, which must not become a file's name
		return nil, errors.New("sqlite: the path holds a URL; give the path of a file")
	}
	backend, err := open(ctx, path, o)
	if engine.Code(err) == sqlite3.SQLITE_NOTADB {
		err = errNotADatabase
	}
	if err != nil {
		return nil, fmt.Errorf("sqlite: cannot open %q: %w", path, err)
	}
	return backend, nil
}

func open(ctx context.Context, path string, o options) (*services.Backend, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	path, err := locate(path, o)
	if err != nil {
		return nil, err
	}
	folder := path + "-servers"
	var found schema
	accept := func(c *engine.Conn) {
		found = readSchema(c)
		if found.version == 0 && o.mustExist {
			c.Fail(fmt.Errorf("the file is empty, so the database %w", errMissing{}))
		}
	}
	// An upgrade looks in the folder for the servers of earlier releases, so its name must not change.
	db, err := engine.Open(ctx, path, filepath.Join(folder, "turns"), accept)
	if err == nil && o.keepSchema && found.version > 0 && found.version < len(migrations) {
		_ = db.Close() // it has written no row
		db, err = engine.OpenReadOnly(ctx, path, accept)
	}
	if err != nil {
		return nil, err
	}
	err = upgrade(ctx, db, found, lifelock.Folder(folder))
	if err == nil && o.choice == nil {
		_, err = engine.Read(ctx, db.Urgent, func(c *engine.Conn) struct{} {
			checkPlace(c, beatstore.Database)
			return struct{}{}
		})
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	saves := newSaves(db)
	history := newHistory(db)
	messages := newMessaging(db, filepath.Join(folder, "bell"))
	beats := &beats{db: db, saves: saves, choice: o.choice, locks: locks{folder: lifelock.Folder(folder)}}
	db.Go(janitor{db, beats.locks.folder}.run)
	data, traits := dataStore{db, saves}, services.DatabaseTraits()
	traits.Edits = true
	return &services.Backend{
		Data:      data,
		PutAll:    data.putAll,
		Ordered:   orderedStore{db, saves},
		History:   history,
		Beats:     beats,
		Instant:   instants(db, path),
		Messaging: messages,
		Traits:    traits,
		Disconnect: func() error {
			// Others take a freed lock to mean that no write will follow, so the locks are freed last.
			defer beats.locks.close()
			defer messages.close()
			defer history.purges.Close()
			defer saves.close()
			return db.Close()
		},
	}, nil
}

// errMissing matches [fs.ErrNotExist], with a text that can end a sentence.
type errMissing struct{}

func (errMissing) Error() string        { return "does not exist" }
func (errMissing) Is(target error) bool { return target == fs.ErrNotExist }

// creating is held while a new file is open outside SQLite. Closing any descriptor of a file drops
// all of the process's POSIX locks on it, so no other Open may start to use the file until then.
var creating sync.Mutex

// locate returns the file's absolute path without links, so that every process finds the same
// folder beside it. It creates a missing file unless the options forbid that.
func locate(path string, o options) (string, error) {
	if path == "" {
		return "", errors.New("the path is empty")
	}
	if path == ":memory:" {
		return "", errors.New("this back end needs a file; use package memory instead")
	}
	creating.Lock()
	defer creating.Unlock()
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if o.mustExist {
			return "", fmt.Errorf("the database %w", errMissing{})
		}
		if err := create(path); err != nil {
			return "", err
		}
	}
	path, err := resolve(path)
	if err != nil {
		return "", err
	}
	const smallestPage = 512
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is a folder or a device, not a file")
	case info.Size() == 0 && !o.mustExist:
		return path, os.Chmod(path, 0o600) // SQLite gives its own files the same mode
	case info.Size() > 0 && info.Size() < smallestPage: // SQLite would overwrite a file of one byte
		return "", errNotADatabase
	}
	return path, nil
}

// resolve makes a path absolute and free of links. filepath.Abs alone would take
// ".." from a link's name, where the kernel takes it from the link's target.
func resolve(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	if strings.HasPrefix(path, "..") {
		here, err := resolve(".")
		return filepath.Join(here, path), err
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}
