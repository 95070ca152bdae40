package supervisor

import (
	"context"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

const (
	// slowAfter is how long the game's code may run before it is reported.
	slowAfter = time.Second
	// reportGap is the least time between two reports about one key.
	reportGap = 10 * time.Second
)

// watchdog finds the game's callbacks and hooks that are slow or stuck, and reports them. What follows
// for a stuck session is that session's own business: see its Watch.
type watchdog struct {
	stalled atomic.Int64 // how many were slow at the last tick

	// Only the loop's task uses these.
	reportedAt map[services.Key]time.Duration
	reported   map[services.Key]bool // the keys whose present stall has been reported
}

// Stuck is how many of the game's callbacks and hooks have been running for over a second.
func (s *supervisor) Stuck() int { return int(s.watchdog.stalled.Load()) }

// run ticks until ctx ends.
func (w *watchdog) run(ctx context.Context, c ops.Client) {
	w.reportedAt = map[services.Key]time.Duration{}
	gap := min(max(c.Config.Heartbeat, 250*time.Millisecond), 2*time.Second)
	alarm := c.Runtime.NewWaiter()
	for task.Sleep(ctx, c.Runtime, alarm, gap) == nil {
		// On an overloaded server, work may only be waiting for a processor. Going to the back of the
		// same line gives that work a turn between any two ticks.
		c.Runtime.Yield()
		w.tick(c, gap)
	}
}

func (w *watchdog) tick(c ops.Client, gap time.Duration) {
	stalls := c.Watchdog.Tick(gap)
	for _, session := range c.Sessions.All() {
		if stalled := session.Watch(gap); stalled > 0 {
			stalls = append(stalls, task.Stall{Key: session.Key(), What: "a callback of the profile", For: stalled})
		}
	}
	now := c.Runtime.Elapsed()
	maps.DeleteFunc(w.reportedAt, func(_ services.Key, at time.Duration) bool { return now-at > reportGap })
	var slow int64
	var stacks string
	reported := w.reported
	w.reported = nil
	for _, stall := range stalls {
		if stall.For < slowAfter {
			continue
		}
		slow++
		_, lately := w.reportedAt[stall.Key]
		if lately && !reported[stall.Key] {
			continue // it is reported once the gap has passed
		}
		if w.reported == nil {
			w.reported = map[services.Key]bool{}
		}
		w.reported[stall.Key] = true
		if reported[stall.Key] {
			continue
		}
		w.reportedAt[stall.Key] = now
		if stacks == "" {
			stacks = task.Stacks()
		}
		c.Emit(ops.Event{Kind: ops.Stalled, Store: stall.Key.Store})
		c.Report("stuck", stall.Key, fmt.Errorf("%s has been running for %v; move its wait out of the callback. "+
			"These goroutines are in the game's code:%s", stall.What, stall.For, stacks))
	}
	w.stalled.Store(slow)
}
