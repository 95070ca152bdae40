package sim_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

func TestClientOutlivesItsServer(t *testing.T) {
	w := roblox(t)
	a := w.Start("A")
	refusal := errors.New("no")
	must(t, w.Go(func(context.Context) error {
		is(t, a.Call(time.Hour, func(context.Context) error { return refusal }), refusal)

		w.After(time.Second, a.Crash)
		is(t, a.Call(time.Hour, func(context.Context) error { a.Sleep(time.Minute); return nil }), sim.ErrCrashed)
		is(t, a.Call(time.Hour, read(a)), sim.ErrCrashed)
		a = a.Restart()
		is(t, a.Call(time.Hour, func(context.Context) error { a.Crash(); return nil }), sim.ErrCrashed)
		equal(t, "time until all three crashes were seen", w.Now(), time.Second)

		a = a.Restart()
		return a.Call(time.Hour, read(a))
	}).Wait())
}

func TestCallGivesUpOnAFrozenServer(t *testing.T) {
	w := roblox(t)
	a := w.Start("A")
	a.Pause()
	var seen error
	client := w.Go(func(context.Context) error {
		w.Sleep(time.Second)
		return a.Call(time.Minute, func(ctx context.Context) error { seen = ctx.Err(); return nil })
	})
	is(t, client.Wait(), keepblox.ErrUnknownOutcome)
	equal(t, "the client's wait", client.Took(), time.Minute+time.Second)
	a.Resume()
	w.Run(0)
	is(t, seen, context.Canceled)
}

// Each story returns a way to unblock its task, so that the test leaves no goroutine.
func TestBlockedTaskStopsTheWorldAndIsShown(t *testing.T) {
	stories := map[string]func(*sim.Server) (unblock func()){
		"sync.Mutex.Lock": func(s *sim.Server) func() {
			var mu sync.Mutex
			for range 2 {
				s.Go(func(ctx context.Context) error { mu.Lock(); return read(s)(ctx) })
			}
			return mu.Unlock
		},
		"chan receive": func(s *sim.Server) func() {
			never := make(chan struct{})
			s.Go(func(context.Context) error { <-never; return nil })
			return func() { close(never) }
		},
		"sleep": func(s *sim.Server) func() {
			ctx, cancel := context.WithCancel(context.Background())
			s.Go(func(context.Context) error {
				for ctx.Err() == nil {
					time.Sleep(20 * time.Millisecond)
				}
				return nil
			})
			return cancel
		},
		"chan send": func(s *sim.Server) func() { // only once Close unwinds the task
			never := make(chan struct{})
			s.Go(func(context.Context) error {
				defer func() { never <- struct{}{} }()
				s.Sleep(time.Hour)
				return nil
			})
			return func() { <-never }
		},
	}
	var all sync.WaitGroup
	for state, story := range stories {
		all.Go(func() {
			w := sim.New(sim.Options{Seed: 7, Trace: new(strings.Builder)})
			defer story(w.Start("A"))()
			w.Run(time.Minute)
			err := w.Close()
			is(t, err, sim.ErrBlocked)
			for _, want := range []string{"seed 7", "may wait only in", "[" + state, "task_test.go"} {
				if !strings.Contains(fmt.Sprint(err), want) {
					t.Errorf("no %q in: %v", want, err)
				}
			}
		})
	}
	all.Wait()
}

func TestFatalInATaskEndsTheTest(t *testing.T) {
	log := failureOf(t, func(tb sim.TB) {
		w := sim.Test(tb, sim.Options{})
		_ = w.Start("A").Do(func(context.Context) error { tb.Fatalf("in the task"); return nil })
		tb.Errorf("went on")
	})
	equal(t, "log", log, "in the task\n")
}
