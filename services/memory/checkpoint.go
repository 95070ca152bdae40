package memory

import (
	"maps"
	"slices"

	"github.com/keepblox-go/keepblox/services"
)

// The simulator undoes writes as a database's failover does. It finds these methods by their
// signature. Each copies one service's state, and returns a function that puts the copy back.
// That function may be called once.

// Checkpoint covers values and their history. It leaves out the count of writes, from which
// versions are made, so the version of an undone write is never used again.
func (d *dataStore) Checkpoint() (restore func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	stores := make(map[string]*store, len(d.stores))
	for name, s := range d.stores {
		stores[name] = &store{current: maps.Clone(s.current), names: s.names.Clone()}
	}
	past := make(map[services.Key][]keptRevision, len(d.past))
	for key, revisions := range d.past {
		past[key] = slices.Clone(revisions)
	}
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.stores, d.past = stores, past
	}
}

// Checkpoint covers beats, snapshots, notices, and which servers have left.
func (s *beats) Checkpoint() (restore func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	servers := make(map[string]*server, len(s.servers))
	for name, stored := range s.servers {
		copied := *stored
		copied.snapshots = maps.Clone(stored.snapshots)
		copied.notices = slices.Clone(stored.notices)
		servers[name] = &copied
	}
	left := maps.Clone(s.left)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.servers, s.left = servers, left
	}
}

// Checkpoint covers every board.
func (o *orderedStore) Checkpoint() (restore func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	boards := make(map[string]*board, len(o.boards))
	for name, b := range o.boards {
		boards[name] = &board{values: maps.Clone(b.values), order: b.order.Clone()}
	}
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.boards = boards
	}
}
