package visit

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/petermattis/goid"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// Lend makes a call that may wait for a visit, its own or another call's.
//
// On an engine's thread such a call would wait for itself. So the call is made on another task, and this goroutine
// runs the thread's visits until it has returned. A goroutine counts as a thread if it ran its last visit. On one
// with NoWaiting, the call is refused.
func (all *Threads) Lend(rt services.Runtime, call func() error) error {
	if all.visitors.Load() == 0 || task.Outside() != nil {
		return call()
	}
	goroutine := goid.Get()
	waiter, err := all.beginLending(rt, goroutine)
	if err != nil {
		return err
	}
	if waiter == nil {
		return call()
	}
	defer all.endLending(goroutine)
	// The engine may have been busy for long, and the call must not take that for silence.
	all.visitAll(goroutine)
	var result outcome
	rt.Go(func() {
		defer waiter.Wake()
		result.run(call)
	})
	for ended := false; !ended; {
		_ = waiter.Wait(context.Background()) // cannot be cancelled
		ended = result.ended.Load()
		if all.visitAll(goroutine) {
			waiter.Wake()
		}
	}
	return result.deliver()
}

var errNoWaiting = fmt.Errorf("%w, on another goroutine: it may wait, and this one is an engine's thread",
	errs.ErrReentrant)

// beginLending returns nil unless the goroutine is an engine's thread.
func (all *Threads) beginLending(rt services.Runtime, goroutine int64) (services.Waiter, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	threads := all.byGoroutine[goroutine]
	if threads == nil {
		return nil, nil
	}
	if slices.ContainsFunc(threads, func(t *thread) bool { return t.noWaiting }) {
		return nil, errNoWaiting
	}
	all.lent[goroutine] = rt.NewWaiter()
	return all.lent[goroutine], nil
}

func (all *Threads) endLending(goroutine int64) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.lent, goroutine)
}

// visitAll makes one visit to each of a goroutine's threads that has waiting visitors, and reports whether any had.
func (all *Threads) visitAll(goroutine int64) (visited bool) {
	all.mu.Lock()
	isIdle := func(t *thread) bool { return t.queue.Len() == 0 || t.visiting }
	waiting := slices.DeleteFunc(slices.Clone(all.byGoroutine[goroutine]), isIdle)
	all.mu.Unlock()
	for _, t := range waiting {
		all.visit(t)
	}
	return len(waiting) > 0
}

// outcome is how a call on another task has ended.
type outcome struct {
	ended    atomic.Bool
	returned bool
	err      error
	panicked any
}

func (o *outcome) run(call func() error) {
	defer o.ended.Store(true)
	defer func() { o.panicked = recover() }()
	o.err = call()
	o.returned = true
}

// deliver ends in the same way on the caller's goroutine.
func (o *outcome) deliver() error {
	switch {
	case o.panicked != nil:
		panic(o.panicked)
	case !o.returned:
		runtime.Goexit()
	}
	return o.err
}
