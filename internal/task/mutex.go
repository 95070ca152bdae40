package task

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// KeyedMutex lets one task at a time work on a key, in order of arrival.
type KeyedMutex struct {
	mu      sync.Mutex
	waiters map[services.Key][]services.Waiter // the first holds the lock
}

// Lock waits for the key's lock, which is held until unlock is called.
func (m *KeyedMutex) Lock(ctx context.Context, rt services.Runtime, key services.Key) (unlock func(), err error) {
	w, first := m.join(rt, key)
	unlock = func() { m.unlock(key, w) }
	if !first && w.Wait(ctx) != nil {
		unlock()
		return nil, Cause(ctx)
	}
	return unlock, nil
}

// LockOrPass is Lock for work that is only quicker with the lock. Its holder may be stuck in the game's
// code, so after waiting for patience it returns without the lock, and takes it from that holder so that later
// calls do not wait for it too.
func (m *KeyedMutex) LockOrPass(
	ctx context.Context, rt services.Runtime, key services.Key, patience time.Duration,
) (unlock func(), err error) {
	w, first := m.join(rt, key)
	unlock = func() { m.unlock(key, w) }
	if first {
		return unlock, nil
	}
	if err := Sleep(ctx, rt, w, patience); err != nil {
		unlock()
		return nil, err
	}
	if holder := m.holder(key); holder != w {
		m.unlock(key, holder)
	}
	return unlock, nil
}

// holder returns nil if nobody holds the key.
func (m *KeyedMutex) holder(key services.Key) services.Waiter {
	m.mu.Lock()
	defer m.mu.Unlock()
	if queue := m.waiters[key]; len(queue) > 0 {
		return queue[0]
	}
	return nil
}

func (m *KeyedMutex) join(rt services.Runtime, key services.Key) (w services.Waiter, first bool) {
	w = rt.NewWaiter()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.waiters == nil {
		m.waiters = map[services.Key][]services.Waiter{}
	}
	m.waiters[key] = append(m.waiters[key], w)
	return w, len(m.waiters[key]) == 1
}

func (m *KeyedMutex) unlock(key services.Key, w services.Waiter) {
	m.mu.Lock()
	defer m.mu.Unlock()
	queue := m.waiters[key]
	switch i := slices.Index(queue, w); {
	case i < 0: // the lock was taken from it
	case len(queue) == 1:
		delete(m.waiters, key)
	case i == 0:
		m.waiters[key] = queue[1:]
		queue[1].Wake()
	default:
		m.waiters[key] = slices.Delete(queue, i, i+1)
	}
}
