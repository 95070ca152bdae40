package sim

import (
	"context"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// Thread stands for a game engine's thread: one task on a server, which runs the functions that it is given in
// their order. Use its Run as the Run of a keepblox.Engine, and the thread itself as its Thread.
type Thread struct {
	server *Server
	queue  []func()
	waiter services.Waiter
	closed bool
}

// NewThread starts a thread. What it is given while it is idle waits for its next tick, unless tick is 0.
func (s *Server) NewThread(tick time.Duration) *Thread {
	t := &Thread{server: s, waiter: s.process.NewWaiter()}
	s.Go(func(ctx context.Context) error {
		for !t.closed && t.waiter.Wait(ctx) == nil {
			if tick > 0 {
				s.Sleep(tick - s.world.Now()%tick)
			}
			t.runQueued()
		}
		return nil
	})
	return t
}

// runQueued leaves what is given meanwhile for the next tick.
func (t *Thread) runQueued() {
	queued := t.queue
	t.queue = nil
	for _, f := range queued {
		if !t.closed {
			f()
		}
	}
}

// Run has the thread run f soon. It does not wait.
func (t *Thread) Run(f func()) {
	if !t.closed {
		t.queue = append(t.queue, f)
		t.waiter.Wake()
	}
}

// Go is [Server.Go] for game code that runs on the thread, which does nothing else meanwhile.
func (t *Thread) Go(fn func(ctx context.Context) error) *Task {
	return t.server.Go(func(ctx context.Context) (err error) {
		returned := t.server.process.NewWaiter()
		t.Run(func() {
			defer returned.Wake()
			err = fn(ctx)
		})
		_ = returned.Wait(context.Background()) // which never ends
		return err
	})
}

// Do is Go, then Wait.
func (t *Thread) Do(fn func(ctx context.Context) error) error { return t.Go(fn).Wait() }

// Hang keeps the thread busy for d, after what it has been given so far.
func (t *Thread) Hang(d time.Duration) {
	t.Run(func() {
		t.server.Logf("a thread HANGS for %v", d)
		t.server.Sleep(d)
	})
}

// Close ends the thread. It drops what it has not run, and all that it is given later.
func (t *Thread) Close() {
	t.closed = true
	t.waiter.Wake()
}
