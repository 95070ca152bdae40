package task

import (
	"context"
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/services"
)

// Future is a result that is set once and awaited by any number of tasks.
type Future struct {
	mu       sync.Mutex
	resolved bool
	err      error
	waiters  []services.Waiter
}

// Resolve sets the result, unless it is already set.
func (o *Future) Resolve(err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.resolved {
		return
	}
	o.resolved, o.err = true, err
	for _, w := range o.waiters {
		w.Wake()
	}
	o.waiters = nil
}

// Resolved reports whether the result is set.
func (o *Future) Resolved() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.resolved
}

// Wait returns the result, or false and the reason why ctx ended first.
func (o *Future) Wait(ctx context.Context, rt services.Runtime) (resolved bool, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.resolved {
		w := rt.NewWaiter()
		o.waiters = append(o.waiters, w)
		unlocked(&o.mu, func() { _ = w.Wait(ctx) })
		o.waiters = slices.DeleteFunc(o.waiters, func(other services.Waiter) bool { return other == w })
	}
	if !o.resolved {
		return false, Cause(ctx)
	}
	return true, o.err
}

func unlocked(mu *sync.Mutex, fn func()) {
	mu.Unlock()
	defer mu.Lock()
	fn()
}

// WaitGroup counts unfinished work.
type WaitGroup struct {
	mu   sync.Mutex
	n    int
	none *Future
}

// Add counts one more.
func (t *WaitGroup) Add() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.n++
}

// Done counts one less.
func (t *WaitGroup) Done() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.n--
	if t.n == 0 && t.none != nil {
		t.none.Resolve(nil)
		t.none = nil
	}
}

// Wait reports whether the count reached zero before ctx ended.
func (t *WaitGroup) Wait(ctx context.Context, rt services.Runtime) bool {
	t.mu.Lock()
	if t.n == 0 {
		t.mu.Unlock()
		return true
	}
	if t.none == nil {
		t.none = new(Future)
	}
	none := t.none
	t.mu.Unlock()
	resolved, _ := none.Wait(ctx, rt)
	return resolved
}
