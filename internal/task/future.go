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
func (f *Future) Resolve(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.resolved {
		return
	}
	f.resolved, f.err = true, err
	for _, w := range f.waiters {
		w.Wake()
	}
	f.waiters = nil
}

// Resolved reports whether the result is set.
func (f *Future) Resolved() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.resolved
}

// Wait returns the result, or false and the reason why ctx ended first.
func (f *Future) Wait(ctx context.Context, rt services.Runtime) (resolved bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.resolved {
		w := rt.NewWaiter()
		f.waiters = append(f.waiters, w)
		unlocked(&f.mu, func() { _ = w.Wait(ctx) })
		f.waiters = slices.DeleteFunc(f.waiters, func(other services.Waiter) bool { return other == w })
	}
	if !f.resolved {
		return false, Cause(ctx)
	}
	return true, f.err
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
func (g *WaitGroup) Add() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.n++
}

// Done counts one less.
func (g *WaitGroup) Done() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.n--
	if g.n == 0 && g.none != nil {
		g.none.Resolve(nil)
		g.none = nil
	}
}

// Wait reports whether the count reached zero before ctx ended.
func (g *WaitGroup) Wait(ctx context.Context, rt services.Runtime) bool {
	g.mu.Lock()
	if g.n == 0 {
		g.mu.Unlock()
		return true
	}
	if g.none == nil {
		g.none = new(Future)
	}
	none := g.none
	g.mu.Unlock()
	resolved, _ := none.Wait(ctx, rt)
	return resolved
}
