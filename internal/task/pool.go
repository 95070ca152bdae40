package task

import (
	"context"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// WorkerPool runs short tasks on goroutines that it keeps for a moment. A new
// goroutine would spend longer growing its stack than a save spends encoding.
type WorkerPool struct {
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
func (c *WorkerPool) Go(rt services.Runtime, task func()) {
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
			c.awaitTask(rt, w)
		}
	})
}

func (c *WorkerPool) awaitTask(rt services.Runtime, w *worker) {
	c.mu.Lock()
	w.task = nil
	if c.over {
		c.mu.Unlock()
		return
	}
	c.idle = append(c.idle, w)
	if c.timer == nil {
		c.timer = rt.After(idleTime, func() { c.stopIdle(false) })
	}
	c.mu.Unlock()
	_ = w.wake.Wait(context.Background()) // cannot be cancelled
}

// Close ends the idle goroutines, and the others as their tasks end.
func (c *WorkerPool) Close() { c.stopIdle(true) }

func (c *WorkerPool) stopIdle(forGood bool) {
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
