package task

import (
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/services"
)

// SerialQueue runs the game's hooks one at a time, on a task of their own, so that a
// slow hook holds up nothing else.
type SerialQueue struct {
	mu      sync.Mutex
	jobs    []job
	running bool
}

type job struct {
	topic string
	run   func()
}

const maxJobs = 4096

// Do queues a hook. One with a topic replaces a waiting one of the same topic.
// A full queue drops it. unfinished counts the queue for as long as it runs.
func (l *SerialQueue) Do(rt services.Runtime, unfinished *WaitGroup, topic string, run func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if topic != "" {
		l.jobs = slices.DeleteFunc(l.jobs, func(j job) bool { return j.topic == topic })
	}
	if len(l.jobs) >= maxJobs {
		return
	}
	l.jobs = append(l.jobs, job{topic, run})
	if !l.running {
		l.running = true
		unfinished.Add()
		rt.Go(func() { l.runNext(rt, unfinished) })
	}
}

// runNext gives each hook its own task, which survives the last one's Goexit.
func (l *SerialQueue) runNext(rt services.Runtime, unfinished *WaitGroup) {
	l.mu.Lock()
	next := l.jobs[0]
	l.jobs[0], l.jobs = job{}, l.jobs[1:]
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.running = len(l.jobs) > 0
		if l.running {
			rt.Go(func() { l.runNext(rt, unfinished) })
		} else {
			unfinished.Done()
		}
	}()
	next.run()
}
