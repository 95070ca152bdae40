package task

import (
	"context"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// Crew runs short tasks on goroutines that it keeps for a moment. A new
// goroutine would spend longer growing its stack than a save spends encoding.
type Crew struct {
	mu    sync.Mutex
	idle  []*worker
	timer services.Timer
	over  bool
}

type worker struct {
	task func()
	wake services.Waiter
}

const idleTime = 500 * time.Millisecond

// Go starts a task.
func (c *Crew) Go(rt services.Runtime, task func()) {
	c.mu.Lock()
	if last := len(c.idle) - 1; last >= 0 {
		w := c.idle[last]
		c.idle[last], c.idle, w.task = nil, c.idle[:last], task
		c.mu.Unlock()
		w.wake.Wake()
		return
	}
	c.mu.Unlock()
	w := &worker{task, rt.NewWaiter()}
	rt.Go(func() {
		for w.task != nil {
			w.task()
			c.rest(rt, w)
		}
	})
}

func (c *Crew) rest(rt services.Runtime, w *worker) {
	c.mu.Lock()
	if w.task = nil; c.over {
		c.mu.Unlock()
		return
	}
	if c.idle = append(c.idle, w); c.timer == nil {
		c.timer = rt.After(idleTime, func() { c.dismiss(false) })
	}
	c.mu.Unlock()
	_ = w.wake.Wait(context.Background()) // cannot be cancelled
}

// Disband ends the idle goroutines, and the others as their tasks end.
func (c *Crew) Disband() { c.dismiss(true) }

func (c *Crew) dismiss(forGood bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.idle {
		w.wake.Wake()
	}
	if c.timer != nil {
		c.timer.Stop()
	}
	c.idle, c.timer, c.over = nil, nil, c.over || forGood
}
