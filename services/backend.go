package services

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// Backend is one set of services. Several servers may share it.
type Backend struct {
	Data      DataStore
	Beats     Beats
	Messaging Messaging
	Ordered   OrderedStore
	History   History // nil when the service keeps none
	Budget    Budget  // nil when requests are not rationed
	Traits    Traits

	// PutAll makes writes of distinct keys in one transaction, and returns their new versions in order. If
	// any of them conflicts, it makes none and returns ErrConflict. It is as durable as [DataStore.Put], and
	// is nil when the service writes one key at a time.
	PutAll func(ctx context.Context, writes []Write) ([]Version, error)

	// Instant opens a view of the back end as it is now. ctx bounds the opening only. It is nil when
	// the service cannot show several keys at one moment.
	Instant func(ctx context.Context) (Instant, error)

	// Disconnect frees the back end's resources. Close calls it once.
	Disconnect func() error

	mu      sync.Mutex
	users   map[int]func() // the functions given to Attach, by the order of attaching
	next    int            // the key in users for the next Attach
	closed  bool
	closing sync.Once
	err     error // from Disconnect
}

// HasPutAll reports whether the service can write several keys in one transaction.
func (b *Backend) HasPutAll() bool { return b.PutAll != nil }

// Close shuts down every server that still uses the back end, waits for their
// last saves, and disconnects. A second call returns the first one's result.
func (b *Backend) Close() error {
	b.closing.Do(func() {
		b.mu.Lock()
		b.closed = true
		users := maps.Clone(b.users)
		b.mu.Unlock()
		for _, id := range slices.Sorted(maps.Keys(users)) {
			users[id]()
		}
		if b.Disconnect != nil {
			b.err = b.Disconnect()
		}
	})
	return b.err
}

// Attach makes Close call finish, which may block, before it disconnects.
// It reports false when Close has already been called.
func (b *Backend) Attach(finish func()) (detach func(), ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, false
	}
	if b.users == nil {
		b.users = map[int]func(){}
	}
	id := b.next
	b.next++
	b.users[id] = finish
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.users, id)
	}, true
}

// Cost is the kind of budget that a call spends.
type Cost uint8

// The kinds of budget. Beats and messaging are Free.
const (
	Free Cost = iota
	DataRead
	DataWrite
	DataList
	DataRemove
	OrderedRead
	OrderedWrite
	OrderedList
	Costs // how many kinds there are
)

// Budget tells how much of a rationed service is left. Each call spends its own share.
type Budget interface {
	// Available is how many calls of this cost could start now. It never blocks.
	Available(Cost) int
}
