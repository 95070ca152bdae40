package sqlite

import (
	"sync"

	"github.com/keepblox-go/keepblox/services/sqlite/internal/lifelock"
)

// locks are the life locks of this process's servers.
type locks struct {
	folder lifelock.Folder

	mu sync.Mutex
	// held has each server's locks, of which the last is current. The earlier ones' files were
	// deleted. Another process may have opened one just before that, and would take a free lock for
	// a death, so they stay held.
	held   map[string][]*lifelock.Lock
	closed bool
}

// proof returns evidence of a server's life, taking a new lock if its file has
// been deleted. When no lock can be had, the beat must still land, and the
// zero Proof makes the server's Lock unknown.
func (l *locks) proof(server string) lifelock.Proof {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return lifelock.Proof{}
	}
	held := l.held[server]
	if len(held) > 0 && held[len(held)-1].Visible() {
		return held[len(held)-1].Proof
	}
	lock, err := l.folder.Take()
	if err != nil {
		return lifelock.Proof{}
	}
	if l.held == nil {
		l.held = map[string][]*lifelock.Lock{}
	}
	l.held[server] = append(held, lock)
	return lock.Proof
}

// discard frees and removes the locks of a server whose departure is on record.
func (l *locks) discard(server string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, lock := range l.held[server] {
		lock.Release()
		l.folder.Remove(lock.Name)
	}
	delete(l.held, server)
}

func (l *locks) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, held := range l.held {
		for _, lock := range held {
			lock.Release()
		}
	}
	l.held, l.closed = nil, true
}
