package services

import (
	"context"
	"crypto/rand"
	"runtime"
	"time"
)

// Runtime is the only source of time, randomness, tasks and waiting in the
// library, so that a simulator can decide all four.
type Runtime interface {
	// Now is the wall clock, which may step. It only labels things.
	Now() time.Time
	// Elapsed is a monotonic clock with an arbitrary start.
	Elapsed() time.Duration
	// After calls fn, which must not block, once d has passed.
	After(d time.Duration, fn func()) Timer
	// Go starts a task, which may block on a Waiter or in a service call.
	Go(fn func())
	NewWaiter() Waiter
	// Yield lets other tasks run, between slices of long work.
	Yield()
	// Read fills p with random bytes and never fails.
	Read(p []byte) (int, error)
	// Simulated reports whether tasks run one at a time in virtual time. The
	// library then yields between messages and makes its costly checks.
	Simulated() bool
}

// Timer is a pending call of After.
type Timer interface {
	// Stop reports whether it prevented the call.
	Stop() bool
}

// Waiter parks one task at a time.
type Waiter interface {
	// Wait returns nil once Wake has been called, before or during the wait, or
	// the context's error. Wakes do not add up.
	Wait(ctx context.Context) error
	// Wake never blocks.
	Wake()
}

// RealRuntime runs on goroutines and the machine's clock.
func RealRuntime() Runtime { return &realRuntime{start: time.Now()} }

type realRuntime struct{ start time.Time }

func (*realRuntime) Now() time.Time                         { return time.Now() }
func (r *realRuntime) Elapsed() time.Duration               { return time.Since(r.start) }
func (*realRuntime) After(d time.Duration, fn func()) Timer { return time.AfterFunc(d, fn) }
func (*realRuntime) Go(fn func())                           { go fn() }
func (*realRuntime) NewWaiter() Waiter                      { return make(channelWaiter, 1) }
func (*realRuntime) Yield()                                 { runtime.Gosched() }
func (*realRuntime) Read(p []byte) (int, error)             { return rand.Read(p) }
func (*realRuntime) Simulated() bool                        { return false }

type channelWaiter chan struct{}

func (w channelWaiter) Wait(ctx context.Context) error {
	if ctx.Done() == nil { // ctx cannot end, and a plain receive is far cheaper than a select
		<-w
		return nil
	}
	select {
	case <-w:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w channelWaiter) Wake() {
	select {
	case w <- struct{}{}:
	default:
	}
}
