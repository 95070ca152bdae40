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
func (q *SerialQueue) Do(rt services.Runtime, unfinished *WaitGroup, topic string, run func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if topic != "" {
		q.jobs = slices.DeleteFunc(q.jobs, func(j job) bool { return j.topic == topic })
	}
	if len(q.jobs) >= maxJobs {
		return
	}
	q.jobs = append(q.jobs, job{topic, run})
	if !q.running {
		q.running = true
		unfinished.Add()
		rt.Go(func() { q.runNext(rt, unfinished) })
	}
}

// runNext gives each hook its own task, which survives the last one's Goexit.
func (q *SerialQueue) runNext(rt services.Runtime, unfinished *WaitGroup) {
	q.mu.Lock()
	next := q.jobs[0]
	q.jobs[0], q.jobs = job{}, q.jobs[1:]
	q.mu.Unlock()
	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.running = len(q.jobs) > 0
		if q.running {
			rt.Go(func() { q.runNext(rt, unfinished) })
		} else {
			unfinished.Done()
		}
	}()
	next.run()
}
