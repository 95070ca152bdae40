package task

import (
	"context"
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/services"
)

// Outcome is a result that is set once and awaited by any number of tasks.
type Outcome struct {
	mu      sync.Mutex
	settled bool
	err     error
	waiters []services.Waiter
}

// Settle sets the result, unless it is already set.
func (o *Outcome) Settle(err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.settled {
		return
	}
	o.settled, o.err = true, err
	for _, w := range o.waiters {
		w.Wake()
	}
	o.waiters = nil
}

// Settled reports whether the result is set.
func (o *Outcome) Settled() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.settled
}

// Wait returns the result, or false and the reason why ctx ended first.
func (o *Outcome) Wait(ctx context.Context, rt services.Runtime) (settled bool, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.settled {
		w := rt.NewWaiter()
		o.waiters = append(o.waiters, w)
		unlocked(&o.mu, func() { _ = w.Wait(ctx) })
		o.waiters = slices.DeleteFunc(o.waiters, func(other services.Waiter) bool { return other == w })
	}
	if !o.settled {
		return false, Cause(ctx)
	}
	return true, o.err
}

func unlocked(mu *sync.Mutex, fn func()) {
	mu.Unlock()
	defer mu.Lock()
	fn()
}

// Tally counts unfinished work.
type Tally struct {
	mu   sync.Mutex
	n    int
	none *Outcome
}

// Add counts one more.
func (t *Tally) Add() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.n++
}

// Done counts one less.
func (t *Tally) Done() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.n--; t.n == 0 && t.none != nil {
		t.none.Settle(nil)
		t.none = nil
	}
}

// Wait reports whether the count reached zero before ctx ended.
func (t *Tally) Wait(ctx context.Context, rt services.Runtime) bool {
	t.mu.Lock()
	if t.n == 0 {
		t.mu.Unlock()
		return true
	}
	if t.none == nil {
		t.none = new(Outcome)
	}
	none := t.none
	t.mu.Unlock()
	settled, _ := none.Wait(ctx, rt)
	return settled
}
