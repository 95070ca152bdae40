// Package visit runs the library's work on the threads of game engines. A visit is one function that an engine
// runs on its thread.
//
// The package guarantees that a thread's visitors run one at a time, in the order in which they asked, and that
// asking never waits for the engine. It relies on each visitor to be quick, and on an engine's thread being one
// goroutine unless its visitors have NoWaiting: see [Threads.Lend].
package visit

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/petermattis/goid"

	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

const (
	// Length is how long a visit goes on starting more work.
	Length = time.Millisecond
	// An engine may drop a function, as when its queue is full. So one that has not run by now is given again.
	giveAgainAfter = time.Second
)

// Threads holds the engine threads of one server. The zero value is ready, and it is safe for concurrent use.
type Threads struct {
	visitors atomic.Int64

	mu          sync.Mutex // guards every thread and visitor too
	byKey       map[any]*thread
	byGoroutine map[int64][]*thread
	lent        map[int64]services.Waiter // the goroutines that are in Lend
}

// thread is one engine thread.
type thread struct {
	key       any // nil if it has only one visitor
	members   int
	goroutine int64 // of the last visit
	noWaiting bool  // one of its visitors has had NoWaiting

	queue        task.Queue[*Visitor]
	waitingSince time.Duration // since when the queue has stood still
	reported     bool          // that wait has been reported
	visiting     bool

	hasVisit  bool          // the engine has been given a visit that it has yet to run
	givenAt   time.Duration // when that was
	nextGiver *Visitor      // whose Run is to be called next, if any
	giving    *task.Future  // resolved when the task that calls Run has ended; nil if there is none
}

// Options describe a visitor.
type Options struct {
	Runtime services.Runtime
	// Thread, unless nil, is a comparable value. Visitors with equal values share visits.
	Thread any
	// NoWaiting has [Threads.Lend] refuse calls on the thread.
	NoWaiting bool
	// Run has the engine's thread run f soon. It is called on a task of its own.
	Run func(f func())
	// Visit is the visitor's work.
	Visit func()
}

// Visitor is one profile's place on a thread.
type Visitor struct {
	Options
	all    *Threads
	thread *thread
	queued bool
}

// Join adds a visitor. Leave must follow.
func (all *Threads) Join(o Options) *Visitor {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byKey == nil {
		all.byKey, all.byGoroutine, all.lent = map[any]*thread{}, map[int64][]*thread{}, map[int64]services.Waiter{}
	}
	t := all.byKey[o.Thread]
	if t == nil {
		t = &thread{key: o.Thread}
	}
	if o.Thread != nil {
		all.byKey[o.Thread] = t
	}
	t.members++
	all.visitors.Add(1)
	t.noWaiting = t.noWaiting || o.NoWaiting
	return &Visitor{Options: o, all: all, thread: t}
}

// Leave forgets the visitor's thread if it has no other. A visit that has been asked for still takes place.
func (v *Visitor) Leave() {
	all, t := v.all, v.thread
	all.mu.Lock()
	defer all.mu.Unlock()
	all.visitors.Add(-1)
	t.members--
	if t.members == 0 {
		delete(all.byKey, t.key)
		all.setGoroutine(t, 0)
	}
}

// setGoroutine notes which goroutine a thread is, or with 0 forgets that.
func (all *Threads) setGoroutine(t *thread, goroutine int64) {
	if t.goroutine == goroutine {
		return
	}
	others := slices.DeleteFunc(all.byGoroutine[t.goroutine], func(other *thread) bool { return other == t })
	all.byGoroutine[t.goroutine] = others
	if len(others) == 0 {
		delete(all.byGoroutine, t.goroutine)
	}
	t.goroutine = goroutine
	if goroutine != 0 {
		all.byGoroutine[goroutine] = append(all.byGoroutine[goroutine], t)
	}
}

// Ask has Visit called soon, once however often it is asked for meanwhile. The result, unless it is nil, is
// resolved when the engine has been given the visit.
func (v *Visitor) Ask() (given *task.Future) {
	all, t := v.all, v.thread
	all.mu.Lock()
	defer all.mu.Unlock()
	if !v.queued {
		if t.queue.Len() == 0 && !t.visiting {
			t.waitingSince = v.Runtime.Elapsed()
		}
		v.queued = true
		t.queue.Push(v)
	}
	if waiter := all.lent[t.goroutine]; waiter != nil {
		waiter.Wake()
	}
	v.giveVisit()
	return t.giving
}

// giveVisit gives the engine a visit, unless it has one. The mutex must be held.
func (v *Visitor) giveVisit() {
	t, now := v.thread, v.Runtime.Elapsed()
	if t.hasVisit && now-t.givenAt < giveAgainAfter {
		return
	}
	t.hasVisit, t.givenAt, t.nextGiver = true, now, v
	if t.giving == nil {
		t.giving = new(task.Future)
		v.Runtime.Go(func() { v.all.callRun(t) })
	}
}

// callRun runs on a task of its own. Run may block, so only one task at a time calls it for a thread.
func (all *Threads) callRun(t *thread) {
	for v := all.takeGiver(t); v != nil; v = all.takeGiver(t) {
		v.Run(func() {
			all.mu.Lock()
			t.hasVisit = false
			all.mu.Unlock()
			all.visit(t)
		})
	}
}

func (all *Threads) takeGiver(t *thread) *Visitor {
	all.mu.Lock()
	defer all.mu.Unlock()
	v := t.nextGiver
	t.nextGiver = nil
	if v == nil {
		t.giving.Resolve(nil)
		t.giving = nil
	}
	return v
}

// visit runs on the engine's thread, and calls its waiting visitors for a short time.
func (all *Threads) visit(t *thread) {
	v := all.begin(t)
	if v == nil {
		return
	}
	defer all.end(t) // deferred, because the game's code may end this goroutine
	rt := v.Runtime
	for deadline := rt.Elapsed() + Length; v != nil; v = all.next(t, rt.Elapsed(), deadline) {
		v.Visit()
	}
}

// begin starts a visit and returns its first visitor, or returns nil if there is no need for one.
func (all *Threads) begin(t *thread) *Visitor {
	all.mu.Lock()
	defer all.mu.Unlock()
	if t.visiting || t.queue.Len() == 0 {
		return nil
	}
	t.visiting = true
	if t.members > 0 {
		all.setGoroutine(t, goid.Get())
	}
	return t.pop(t.queue.Peek().Runtime.Elapsed())
}

func (all *Threads) next(t *thread, now, deadline time.Duration) *Visitor {
	all.mu.Lock()
	defer all.mu.Unlock()
	if t.queue.Len() == 0 || now >= deadline {
		return nil
	}
	return t.pop(now)
}

func (t *thread) pop(now time.Duration) *Visitor {
	v := t.queue.Pop()
	v.queued = false
	t.waitingSince, t.reported = now, false
	return v
}

// end asks for another visit if visitors are left.
func (all *Threads) end(t *thread) {
	all.mu.Lock()
	defer all.mu.Unlock()
	t.visiting = false
	if t.queue.Len() > 0 {
		t.queue.Peek().giveVisit()
	}
}

// Silence is for how long the visitor's thread has run no visitor while this one waits, or 0 if it is not waiting.
func (v *Visitor) Silence() time.Duration {
	v.all.mu.Lock()
	defer v.all.mu.Unlock()
	if !v.queued {
		return 0
	}
	return v.Runtime.Elapsed() - v.thread.waitingSince
}

// IsFirstToReport is true for one caller in each silence of a thread.
func (v *Visitor) IsFirstToReport() bool {
	v.all.mu.Lock()
	defer v.all.mu.Unlock()
	first := !v.thread.reported
	v.thread.reported = true
	return first
}
