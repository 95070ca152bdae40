package sqlite

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// A listener also polls: seldom while it can watch the file, and often while it cannot, as when
	// inotify's limits are reached.
	pollSeldom = 500 * time.Millisecond
	pollOften  = 10 * time.Millisecond
)

// wakeFile is the path of a file that a process writes to in order to wake the others, which watch
// it. They also poll, so a lost wake-up only makes a message late.
type wakeFile string

func (f wakeFile) open() (*os.File, error) {
	_ = os.Mkdir(filepath.Dir(string(f)), 0o700)
	return os.OpenFile(string(f), os.O_WRONLY|os.O_CREATE, 0o600)
}

// wake makes every listener check for messages.
func (f wakeFile) wake() {
	if file, err := f.open(); err == nil {
		_, _ = file.Write([]byte{0})
		_ = file.Close()
	}
}

// watch reports whether the watcher now watches the file. Deleting the file ends the watch, so
// listen calls this at every poll; a repeated call is harmless.
func (f wakeFile) watch(watcher *fsnotify.Watcher) bool {
	file, err := f.open()
	return err == nil && file.Close() == nil && watcher.Add(string(f)) == nil
}

// listen calls check at the start, after every wake-up and at every poll, until ctx ends.
func (f wakeFile) listen(ctx context.Context, check func()) {
	var events <-chan fsnotify.Event
	var overflows <-chan error
	watcher, err := fsnotify.NewBufferedWatcher(64)
	if err == nil {
		defer watcher.Close()
		events, overflows = watcher.Events, watcher.Errors
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-events:
			for range len(events) {
				<-events
			}
		case <-overflows:
		case <-timer.C:
			if err == nil && f.watch(watcher) {
				timer.Reset(pollSeldom)
			} else {
				timer.Reset(pollOften)
			}
		case <-ctx.Done():
			return
		}
		check()
	}
}
