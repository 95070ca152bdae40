package ops

import (
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Registry holds the one session that each key may have on a server.
type Registry struct {
	mu     sync.RWMutex
	index  map[services.Key]int
	named  map[string]Session // by names.KeyHash
	list   []Session          // in an order that replays, unlike a map's
	closed bool
}

// Add registers a session, or returns the one that its key has already.
func (s *Registry) Add(session Session, storeClosed func() bool) (Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || storeClosed() {
		return nil, errs.ErrClosing
	}
	if i, existing := s.index[session.Key()]; existing {
		return s.list[i], nil
	}
	if s.index == nil {
		s.index, s.named = map[services.Key]int{}, map[string]Session{}
	}
	s.index[session.Key()] = len(s.list)
	s.named[names.KeyHash(session.Key().Store, session.Key().Name)] = session
	s.list = append(s.list, session)
	return nil, nil
}

// Remove forgets a key's session.
func (s *Registry) Remove(key services.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, last := s.index[key], len(s.list)-1
	s.list[i] = s.list[last]
	s.index[s.list[i].Key()] = i
	s.list[last] = nil
	s.list = s.list[:last]
	delete(s.index, key)
	delete(s.named, names.KeyHash(key.Store, key.Name))
}

// Find returns the key's session, or nil.
func (s *Registry) Find(key services.Key) Session {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if i, existing := s.index[key]; existing {
		return s.list[i]
	}
	return nil
}

// FindByHash returns the session that a notice is for, or nil.
func (s *Registry) FindByHash(keyHash string) Session {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.named[keyHash]
}

// All returns the sessions of this moment.
func (s *Registry) All() []Session {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.list)
}

// Len is the number of sessions.
func (s *Registry) Len() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.list)
}

// Close refuses all later sessions.
func (s *Registry) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
}

// Closed reports whether the server is shutting down.
func (s *Registry) Closed() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.closed
}

// abandoned reports whether this server holds a record through a session that
// is over. A session is registered before it claims, so the answer cannot be early.
func (e *Env) abandoned(key services.Key, r wire.Record) bool {
	holder, held := r.Holder()
	if !held || holder.Server != e.Server {
		return false
	}
	existing := e.Sessions.Find(key)
	return existing == nil || existing.ID() != holder.ID
}
