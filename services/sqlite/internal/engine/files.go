package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"
)

// The names of SQLite's other files are the database's with these added.
const logSuffix, indexSuffix = "-wal", "-shm"

// trustFor is how long one look at the files serves the calls that acknowledge no write.
const trustFor = 100 * time.Millisecond

var errChanged = errors.New("another process has begun to write the database, " +
	"which this one reads without locks because it is read-only here; open it again")

// files knows which files the database's names led to when it was opened.
//
// On Unix a file that has been deleted or renamed stays usable to those who have it open. SQLite
// would go on committing to it, and no later process would find those writes.
type files struct {
	database, log, index file
	// unlocked says that nothing keeps a writer away, so any change to the files makes reads unsound.
	unlocked bool
	sound    atomic.Pointer[time.Time] // when the last check began, or nil if it failed
}

// file is a name and what it led to, which is nil if that was nothing.
type file struct {
	path string
	info fs.FileInfo
}

func findFile(path string) file {
	info, err := os.Stat(path)
	if err != nil {
		return file{path: path}
	}
	_ = os.SameFile(info, info) // Windows looks up a file's identity at the first comparison
	return file{path, info}
}

func findFiles(path string) *files {
	return &files{database: findFile(path), log: findFile(path + logSuffix), index: findFile(path + indexSuffix)}
}

// replaced reports whether the name now leads to another file.
func (f file) replaced() bool {
	now := findFile(f.path)
	return now.info != nil && !os.SameFile(f.info, now.info)
}

func (f file) checkInPlace() error {
	if f.surelyInPlace() {
		return nil
	}
	const remedy = "so what is written to it would be lost; put it back, or restart every process that has it open"
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s has been deleted or renamed, %s", f.path, remedy)
	case err != nil:
		return fmt.Errorf("cannot tell whether the database is still in place: %w", err)
	case !os.SameFile(f.info, info):
		return fmt.Errorf("%s has been replaced by another file, %s", f.path, remedy)
	}
	return nil
}

func (f file) checkUnchanged() error {
	now := findFile(f.path).info
	if now == nil && f.info == nil {
		return nil
	}
	if !os.SameFile(f.info, now) || !now.ModTime().Equal(f.info.ModTime()) || now.Size() != f.info.Size() {
		return errChanged
	}
	return nil
}

// check fails unless each name still leads to the file that is open.
func (f *files) check() error {
	began := time.Now()
	checkOne := file.checkInPlace
	if f.unlocked {
		checkOne = file.checkUnchanged
	}
	for _, each := range [...]file{f.database, f.log, f.index} {
		if err := checkOne(each); err != nil {
			f.sound.Store(nil)
			return err
		}
	}
	f.sound.Store(&began)
	return nil
}

// checkUnlessRecent is check for calls that are too frequent to pay for it each time.
func (f *files) checkUnlessRecent() error {
	sound := f.sound.Load()
	if !f.unlocked && sound != nil && time.Since(*sound) < trustFor {
		return nil
	}
	return f.check()
}
