package task

import (
	"context"
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/services"
)

// KeyedMutex lets one task at a time work on a key, in order of arrival.
type KeyedMutex struct {
	mu      sync.Mutex
	waiters map[services.Key][]services.Waiter // the first holds the lock
}

// Lock waits for the key's lock, which is held until unlock is called.
func (m *KeyedMutex) Lock(ctx context.Context, rt services.Runtime, key services.Key) (unlock func(), err error) {
	w := rt.NewWaiter()
	m.mu.Lock()
	if m.waiters == nil {
		m.waiters = map[services.Key][]services.Waiter{}
	}
	first := len(m.waiters[key]) == 0
	m.waiters[key] = append(m.waiters[key], w)
	m.mu.Unlock()
	unlock = func() { m.unlock(key, w) }
	if !first && w.Wait(ctx) != nil {
		unlock()
		return nil, Cause(ctx)
	}
	return unlock, nil
}

func (m *KeyedMutex) unlock(key services.Key, w services.Waiter) {
	m.mu.Lock()
	defer m.mu.Unlock()
	queue := m.waiters[key]
	switch i := slices.Index(queue, w); {
	case len(queue) == 1:
		delete(m.waiters, key)
	case i == 0:
		m.waiters[key] = queue[1:]
		queue[1].Wake()
	default:
		m.waiters[key] = slices.Delete(queue, i, i+1)
	}
}
