package task

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// WorkerPool runs short tasks on goroutines that it keeps for a moment. A new
// goroutine would spend longer growing its stack than a save spends encoding.
type WorkerPool struct {
	mu   sync.Mutex
	idle []*worker // the one that has waited longest comes first
	// unused is how many of the first idle workers have had no task since the timer was set.
	unused int
	timer  services.Timer
	over   bool
}

type worker struct {
	task func()
	wake services.Waiter
}

const idleTime = 500 * time.Millisecond

// Go starts a task.
func (p *WorkerPool) Go(rt services.Runtime, task func()) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		w := p.idle[last]
		p.idle[last], p.idle, w.task = nil, p.idle[:last], task
		p.unused = min(p.unused, last)
		p.mu.Unlock()
		w.wake.Wake()
		return
	}
	p.mu.Unlock()
	w := &worker{task, rt.NewWaiter()}
	rt.Go(func() {
		for w.task != nil {
			w.task()
			p.awaitTask(rt, w)
		}
	})
}

func (p *WorkerPool) awaitTask(rt services.Runtime, w *worker) {
	p.mu.Lock()
	w.task = nil
	if p.over {
		p.mu.Unlock()
		return
	}
	p.idle = append(p.idle, w)
	if p.timer == nil {
		p.setTimer(rt)
	}
	p.mu.Unlock()
	_ = w.wake.Wait(context.Background()) // cannot be cancelled
}

// setTimer plans to end the workers that stay idle for idleTime. The mutex must be held.
func (p *WorkerPool) setTimer(rt services.Runtime) {
	p.unused = len(p.idle)
	p.timer = rt.After(idleTime, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.end(p.unused)
		p.timer = nil
		if len(p.idle) > 0 {
			p.setTimer(rt)
		}
	})
}

// end ends the first idle workers. The mutex must be held.
func (p *WorkerPool) end(count int) {
	for _, w := range p.idle[:count] {
		w.wake.Wake()
	}
	p.idle, p.unused = slices.Clone(p.idle[count:]), 0
}

// Close ends the idle goroutines, and the others as their tasks end.
func (p *WorkerPool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end(len(p.idle))
	if p.timer != nil {
		p.timer.Stop()
	}
	p.over = true
}
