package registry

import (
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/services"
)

// Registry holds a server's sessions. It is safe for concurrent use.
type Registry struct {
	mu sync.RWMutex
	// A simulation must replay, and a map's order is random. So the sessions are in a list.
	list   []Session
	index  map[services.Key]int // positions in list
	byHash map[string]Session   // by names.KeyHash, which is how notices name a key
	closed bool
}

// Add registers a session. If its key has one already, Add returns that one instead.
// storeClosed is called under the registry's lock, so a store that closes misses no session.
func (r *Registry) Add(session Session, storeClosed func() bool) (existing Session, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || storeClosed() {
		return nil, errs.ErrClosing
	}
	key := session.Key()
	if i, found := r.index[key]; found {
		return r.list[i], nil
	}
	if r.index == nil {
		r.index, r.byHash = map[services.Key]int{}, map[string]Session{}
	}
	r.index[key] = len(r.list)
	r.byHash[names.KeyHash(key.Store, key.Name)] = session
	r.list = append(r.list, session)
	return nil, nil
}

// Remove forgets a session, if it is registered.
func (r *Registry) Remove(session Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := session.Key()
	i, found := r.index[key]
	if !found || r.list[i] != session {
		return
	}
	last := len(r.list) - 1
	r.list[i] = r.list[last]
	r.index[r.list[i].Key()] = i
	r.list = slices.Delete(r.list, last, last+1)
	delete(r.index, key)
	delete(r.byHash, names.KeyHash(key.Store, key.Name))
}

// Find returns the key's session, or nil.
func (r *Registry) Find(key services.Key) Session {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if i, found := r.index[key]; found {
		return r.list[i]
	}
	return nil
}

// FindByID returns the key's session if it has this id, or else nil.
func (r *Registry) FindByID(key services.Key, id string) Session {
	if session := r.Find(key); session != nil && session.ID() == id {
		return session
	}
	return nil
}

// FindByHash returns the session that a notice is for, or nil.
func (r *Registry) FindByHash(keyHash string) Session {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.byHash[keyHash]
}

// All returns the sessions of this moment.
func (r *Registry) All() []Session {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Clone(r.list)
}

// Each is All without the copy. Loads and releases wait meanwhile, so visit must be quick and must not block.
func (r *Registry) Each(visit func(Session)) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, session := range r.list {
		visit(session)
	}
}

// Len is the number of sessions.
func (r *Registry) Len() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.list)
}

// Close refuses all later sessions.
func (r *Registry) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
}

// Closed reports whether the server is shutting down.
func (r *Registry) Closed() bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.closed
}
