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
func (p *WorkerPool) Go(rt services.Runtime, task func()) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		w := p.idle[last]
		p.idle[last], p.idle, w.task = nil, p.idle[:last], task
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
		p.timer = rt.After(idleTime, func() { p.stopIdle(false) })
	}
	p.mu.Unlock()
	_ = w.wake.Wait(context.Background()) // cannot be cancelled
}

// Close ends the idle goroutines, and the others as their tasks end.
func (p *WorkerPool) Close() { p.stopIdle(true) }

func (p *WorkerPool) stopIdle(forGood bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.idle {
		w.wake.Wake()
	}
	if p.timer != nil {
		p.timer.Stop()
	}
	p.idle, p.timer, p.over = nil, nil, p.over || forGood
}
