package sim

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync/atomic"
	"time"
)

// ErrBlocked means that game code waited for something real, which stops every
// other task too.
var ErrBlocked = errors.New("blocked outside the simulator")

const waitingRule = "a task may wait only in the library, Sleep or Call: not on a channel, " +
	"in time.Sleep, or for a lock that another task holds across a wait such as Load"

// A world is blocked once this many looks within one step have found nothing in
// the process able to run. Time alone proves nothing on a loaded machine.
const (
	idleLooks = 8
	lookEvery = 250 * time.Millisecond
)

// watchdog sees a run from outside, and so has no part in what the seed decides.
type watchdog struct {
	steps     atomic.Uint64
	abandoned atomic.Bool
	ended     chan struct{}
}

// watch calls run, which reports its steps, and stops the world if it blocks.
// The run has its own goroutine so that the caller can leave it behind.
func (w *World) watch(run func(*watchdog)) {
	dog := &watchdog{ended: make(chan struct{})}
	var returned bool
	var panicked any
	go func() {
		defer close(dog.ended)
		defer func() { panicked = recover() }()
		run(dog)
		returned = true
	}()
	switch stack, blocked := dog.wait(fmt.Sprintf("runTask(%p", w)); {
	case blocked:
		dog.abandoned.Store(true)
		w.abandoned = dog.ended
		w.fail(fmt.Errorf("%w: %s\n%s", ErrBlocked, waitingRule, stack))
	case panicked != nil:
		panic(panicked)
	case !returned: // a task called t.Fatal
		runtime.Goexit()
	}
}

// stepped reports whether the run should go on.
func (d *watchdog) stepped() bool {
	d.steps.Add(1)
	return !d.abandoned.Load()
}

// wait returns when the run has ended or is blocked. frame marks its tasks' stacks.
func (d *watchdog) wait(frame string) (stack string, blocked bool) {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for seen, looks := uint64(0), 0; ; {
		select {
		case <-d.ended:
			return "", false
		case <-ticker.C:
		}
		if steps := d.steps.Load(); steps != seen {
			seen, looks = steps, 0
			continue
		}
		var dump strings.Builder
		_ = pprof.Lookup("goroutine").WriteTo(&dump, 2) // a Builder never fails
		if stack, idle := examine(dump.String(), frame); idle {
			looks++
			if looks == idleLooks {
				return stack, true
			}
		}
	}
}

var (
	waiting = regexp.MustCompile(`^goroutine [^\[]*\[(chan |select|sleep|sync\.|IO wait|coroutine)`)
	parked  = regexp.MustCompile(`^goroutine [^\[]*\[coroutine`)
	// These run or sit in a system call, and will wake no task.
	bystander = regexp.MustCompile(`sim\.\(\*watchdog\)\.wait\(|os/signal\.signal_recv\(`)
)

// examine reports whether every goroutine in a dump is waiting, and returns the
// blocked task that has the given frame. A hook or a timer lacks that frame, so
// failing that it returns a blocked task of any world.
func examine(dump, frame string) (stack string, idle bool) {
	for goroutine := range strings.SplitSeq(strings.TrimSpace(dump), "\n\n") {
		if !waiting.MatchString(goroutine) && !bystander.MatchString(goroutine) {
			return "", false
		}
		inTask := strings.Contains(goroutine, "sched.(*Scheduler).guard(")
		if inTask && !parked.MatchString(goroutine) && !strings.Contains(stack, frame) {
			stack = goroutine
		}
	}
	return stack, true
}
