package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim/sched"
)

// patience is how long a task may take before the world gives up on it.
const patience = 2 * time.Hour

// ErrCrashed is the result of a task whose server crashed before it returned.
var ErrCrashed = errors.New("the server crashed")

// Task is code that runs in virtual time, on a server or outside all of them.
type Task struct {
	world        *World
	process      *sched.Process
	cancel       context.CancelFunc
	began, ended time.Duration
	returned     bool
	err          error
}

func (w *World) start(on *sched.Process, fn func(ctx context.Context) error) *Task {
	ctx, cancel := context.WithCancel(context.Background())
	t := &Task{world: w, process: on, cancel: cancel, began: w.Now()}
	on.Go(func() { w.runTask(ctx, t, fn) })
	return t
}

// runTask puts the world's address on the task's stack, where the watchdog finds it.
//
//go:noinline
func (w *World) runTask(ctx context.Context, t *Task, fn func(ctx context.Context) error) {
	t.err = fn(ctx)
	t.returned, t.ended = true, w.Now()
}

// Go starts fn as a task. It first runs when the world does.
func (s *Server) Go(fn func(ctx context.Context) error) *Task { return s.world.start(s.process, fn) }

// Do is Go, then Wait.
func (s *Server) Do(fn func(ctx context.Context) error) error { return s.Go(fn).Wait() }

// Go starts a task that belongs to no server, and so outlives them: a client, or
// a deployment. It reaches a server, and the library there, with [Server.Call].
func (w *World) Go(fn func(ctx context.Context) error) *Task { return w.start(w.cloud, fn) }

// Sleep blocks the calling task, one from [World.Go], for d.
func (w *World) Sleep(d time.Duration) { _ = w.cloud.Sleep(context.Background(), d) }

// Call makes a request from a task: it runs fn in a new task on the server, and
// waits for its error. If the server is down or dies first, the error is
// [ErrCrashed]. After timeout it is keepblox.ErrUnknownOutcome, and fn goes on
// with a cancelled context.
func (s *Server) Call(timeout time.Duration, fn func(ctx context.Context) error) error {
	w := s.world
	if w.scheduler.Current() == nil {
		panic("sim: Call was made outside a task; make it inside World.Go, or use Server.Do")
	}
	caller := w.cloud.NewWaiter()
	t := s.Go(func(ctx context.Context) error {
		defer caller.Wake()
		return fn(ctx)
	})
	if !t.Done() {
		s.callers = append(s.callers, caller)
		alarm := w.cloud.After(timeout, caller.Wake)
		_ = caller.Wait(context.Background()) // which never ends
		alarm.Stop()
		s.callers = slices.DeleteFunc(s.callers, func(c services.Waiter) bool { return c == caller })
	}
	if !t.Done() {
		t.Cancel()
		return fmt.Errorf("%s gave no answer in %v: %w", s.Name(), timeout, keepblox.ErrUnknownOutcome)
	}
	return t.Wait()
}

// Wait runs the world until the task is done, and returns its error or
// [ErrCrashed]. It must not be called from a task. Two virtual hours of waiting
// stop the world.
func (t *Task) Wait() error {
	w := t.world
	switch {
	case !t.Done() && !w.RunUntil(patience, t.Done):
		w.fail(fmt.Errorf("a task on %s is %w after %v", t.process.Name(), sched.ErrUnfinished, patience))
		return w.err
	case !t.returned:
		return ErrCrashed
	}
	return t.err
}

// Done reports whether the task has returned or its server has crashed.
func (t *Task) Done() bool { return t.returned || t.process.Crashed() }

// Cancel cancels the task's context.
func (t *Task) Cancel() { t.cancel() }

// Took is the time from Go until the task returned, or until now if it has not.
func (t *Task) Took() time.Duration {
	if !t.returned {
		return t.world.Now() - t.began
	}
	return t.ended - t.began
}
