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
	waiters map[services.Key][]services.Waiter // the first has the turn
}

// Lock waits for the key's turn, which lasts until done is called.
func (t *KeyedMutex) Lock(ctx context.Context, rt services.Runtime, key services.Key) (done func(), err error) {
	w := rt.NewWaiter()
	t.mu.Lock()
	if t.waiters == nil {
		t.waiters = map[services.Key][]services.Waiter{}
	}
	first := len(t.waiters[key]) == 0
	t.waiters[key] = append(t.waiters[key], w)
	t.mu.Unlock()
	done = func() { t.unlock(key, w) }
	if !first && w.Wait(ctx) != nil {
		done()
		return nil, Cause(ctx)
	}
	return done, nil
}

func (t *KeyedMutex) unlock(key services.Key, w services.Waiter) {
	t.mu.Lock()
	defer t.mu.Unlock()
	queue := t.waiters[key]
	switch i := slices.Index(queue, w); {
	case len(queue) == 1:
		delete(t.waiters, key)
	case i == 0:
		t.waiters[key] = queue[1:]
		queue[1].Wake()
	default:
		t.waiters[key] = slices.Delete(queue, i, i+1)
	}
}
