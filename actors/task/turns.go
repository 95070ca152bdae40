package task

import (
	"context"
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/services"
)

// Turns lets one task at a time work on a key, in order of arrival.
type Turns struct {
	mu    sync.Mutex
	lines map[services.Key][]services.Waiter // the first has the turn
}

// Take waits for the key's turn, which lasts until done is called.
func (t *Turns) Take(ctx context.Context, rt services.Runtime, key services.Key) (done func(), err error) {
	w := rt.NewWaiter()
	t.mu.Lock()
	if t.lines == nil {
		t.lines = map[services.Key][]services.Waiter{}
	}
	first := len(t.lines[key]) == 0
	t.lines[key] = append(t.lines[key], w)
	t.mu.Unlock()
	done = func() { t.leave(key, w) }
	if !first && w.Wait(ctx) != nil {
		done()
		return nil, Cause(ctx)
	}
	return done, nil
}

func (t *Turns) leave(key services.Key, w services.Waiter) {
	t.mu.Lock()
	defer t.mu.Unlock()
	line := t.lines[key]
	switch i := slices.Index(line, w); {
	case len(line) == 1:
		delete(t.lines, key)
	case i == 0:
		t.lines[key] = line[1:]
		line[1].Wake()
	default:
		t.lines[key] = slices.Delete(line, i, i+1)
	}
}
