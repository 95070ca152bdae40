// Package lifelock gives certain evidence that a process has died: a file lock that it took, and
// that the kernel has since freed. It relies on all processes running on one machine, on a file
// system with working locks.
package lifelock

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

const suffix = ".lock"

// Folder holds lock files.
type Folder string

// Proof tells others which file to probe. It is handed out only once the lock is held, and no name
// is used twice. So if that file is unlocked, its owner has released it or died.
type Proof struct {
	Name string
	// File is the file's number in its file system. A copy, or a file restored
	// from a backup, is unlocked while the owner lives, but has another number.
	File int64
}

// Lock is held until it is released or the process ends.
type Lock struct {
	Proof
	folder Folder
	file   *os.File
	info   os.FileInfo
}

// path keeps a name that was read from the database inside the folder.
func (f Folder) path(name string) string {
	return filepath.Join(string(f), filepath.Base(name)+suffix)
}

// Take creates a new file and locks it.
func (f Folder) Take() (*Lock, error) {
	if err := os.Mkdir(string(f), 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	l := &Lock{Proof: Proof{Name: rand.Text()}, folder: f}
	var err error
	l.file, err = os.OpenFile(f.path(l.Name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	err = lock(l.file, true)
	if err == nil {
		l.File, err = number(l.file)
	}
	if err == nil {
		l.info, err = l.file.Stat()
	}
	if err != nil {
		l.Release()
		f.Remove(l.Name)
		return nil, err
	}
	return l, nil
}

// Visible reports whether others can still find the lock's file.
func (l *Lock) Visible() bool {
	info, err := os.Stat(l.folder.path(l.Name))
	return err == nil && os.SameFile(info, l.info)
}

// Release frees the lock and leaves its file as evidence.
func (l *Lock) Release() { _ = l.file.Close() }

// Probe tells whether the owner of a lock still holds it. Any error gives LockUnknown.
func (f Folder) Probe(p Proof) services.Lock {
	file, err := os.Open(f.path(p.Name))
	if err != nil {
		return services.LockUnknown
	}
	defer file.Close()
	if n, err := number(file); err != nil || n != p.File {
		return services.LockUnknown
	}
	// Two processes may probe at once. With an exclusive lock, one would take the other for the
	// owner, so probes take a shared one.
	switch err := lock(file, false); {
	case err == nil:
		return services.LockDead
	case errors.Is(err, errHeld):
		return services.LockHeld
	}
	return services.LockUnknown
}

// Remove deletes a lock's file. That is always safe, as a missing file proves
// nothing, and one that cannot be deleted now is left to Sweep.
func (f Folder) Remove(name string) { _ = os.Remove(f.path(name)) }

// Sweep removes the files made before a time whose names are not in use.
func (f Folder) Sweep(before time.Time, inUse map[string]bool) {
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), suffix); ok && !inUse[name] {
			if info, err := entry.Info(); err == nil && info.ModTime().Before(before) {
				f.Remove(name)
			}
		}
	}
}
