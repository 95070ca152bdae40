package task

import (
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/services"
)

// SerialQueue runs the game's hooks one at a time for each key, on tasks of their own, so that a slow
// hook holds up only the later hooks of its key.
type SerialQueue struct {
	mu      sync.Mutex
	waiting map[services.Key][]job // has an entry for as long as a key's hooks are running
}

type job struct {
	topic string
	run   func()
}

const maxJobs = 4096

// Do queues a hook. One with a topic replaces a waiting one of the same key and topic. A full queue
// drops it. unfinished counts the key for as long as its hooks run.
func (q *SerialQueue) Do(rt services.Runtime, unfinished *WaitGroup, key services.Key, topic string, run func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	jobs, running := q.waiting[key]
	if topic != "" {
		jobs = slices.DeleteFunc(jobs, func(j job) bool { return j.topic == topic })
	}
	if len(jobs) >= maxJobs {
		return
	}
	if q.waiting == nil {
		q.waiting = map[services.Key][]job{}
	}
	q.waiting[key] = append(jobs, job{topic, run})
	if !running {
		unfinished.Add()
		rt.Go(func() { q.runNext(rt, unfinished, key) })
	}
}

// runNext gives each hook its own task, which survives the last one's Goexit.
func (q *SerialQueue) runNext(rt services.Runtime, unfinished *WaitGroup, key services.Key) {
	q.mu.Lock()
	jobs := q.waiting[key]
	next := jobs[0]
	jobs[0] = job{}
	q.waiting[key] = jobs[1:]
	q.mu.Unlock()
	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if len(q.waiting[key]) > 0 {
			rt.Go(func() { q.runNext(rt, unfinished, key) })
			return
		}
		delete(q.waiting, key)
		unfinished.Done()
	}()
	next.run()
}
