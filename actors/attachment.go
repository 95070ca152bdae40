package actors

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/visit"
)

// attachment is how a session stands with its engine.
type attachment[T any] struct {
	Engine[T]
	handle  *Handle[T]
	visitor *visit.Visitor

	// These need the turn.

	// unpushed is set while the data has a change that the engine lacks. Outside a visit, that is so only while
	// the engine cannot play: before the first push, and after a trade for which it still holds the player.
	unpushed   bool
	playing    bool // the first push has been made
	held       bool
	pulled     bool // in the visit that is under way
	pullFailed bool // in the last visit
	pullWanted bool // by a beat
	beatWaits  bool // for that pull
	calls      []*engineCall

	currentAt atomic.Int64 // when the data last had all of the engine's play
	visiting  atomic.Bool  // a visit has the turn
	ended     atomic.Bool
	stopped   atomic.Bool
}

// engineCall is a caller's work that waits for a visit.
type engineCall struct {
	body  func()
	hold  bool
	taken atomic.Bool
	done  task.Future
}

// take is won once: by the visit that makes the call, or by a caller that has given up.
func (c *engineCall) take() bool { return c.taken.CompareAndSwap(false, true) }

// mayHaveNewPlay is false after a visit's pull, and while the engine cannot play because it lacks a push.
func (a *attachment[T]) mayHaveNewPlay() bool { return !a.pulled && !a.unpushed }

// isBehind reports whether the engine has yet to learn of a change, or of a trade's beginning or end.
func (a *attachment[T]) isBehind(trading bool) bool { return a.unpushed || a.held != trading }

func (a *attachment[T]) isAwaited() bool { return a.pullWanted || len(a.calls) > 0 }

// noteChanged notes a change by the library. The attachment may be nil.
func (a *attachment[T]) noteChanged() {
	if a != nil {
		a.unpushed = true
	}
}

func (a *attachment[T]) notePushed()        { a.unpushed, a.playing = false, true }
func (a *attachment[T]) noteHeld(held bool) { a.held = held }

// hold calls Hold. An engine without one has its trades refused after the pull.
func (a *attachment[T]) hold(held bool) {
	if a.Hold != nil {
		a.Hold(held)
	}
}

func (a *attachment[T]) noteCurrent(now time.Duration) { a.currentAt.Store(int64(now)) }

// notePull notes how the pull of a visit went.
func (a *attachment[T]) notePull(ok bool) {
	a.pulled, a.pullFailed = ok, !ok
	a.pullWanted, a.beatWaits = false, false
}

// wantPull notes a beat's request. If the engine has not answered the last one, beats stop waiting for it.
// The attachment may be nil.
func (a *attachment[T]) wantPull() {
	if a != nil {
		a.beatWaits = !a.pullWanted
		a.pullWanted = true
	}
}

// delaysSnapshot reports whether a beat is waiting for a pull. The attachment may be nil.
func (a *attachment[T]) delaysSnapshot() bool { return a != nil && a.beatWaits }

func (a *attachment[T]) beginVisit() { a.visiting.Store(true) }

func (a *attachment[T]) endVisit() {
	a.pulled = false
	a.visiting.Store(false)
}

// addCall also drops the calls that were given up, so that a silent engine does not collect them.
func (a *attachment[T]) addCall(call *engineCall) {
	a.calls = append(slices.DeleteFunc(a.calls, func(c *engineCall) bool { return c.taken.Load() }), call)
}

// takeCall returns the first call that is still wanted, or nil.
func (a *attachment[T]) takeCall() *engineCall {
	for len(a.calls) > 0 {
		call := a.calls[0]
		a.calls = slices.Delete(a.calls, 0, 1)
		if call.take() {
			return call
		}
	}
	return nil
}

func (a *attachment[T]) callWantsHold() bool {
	return slices.ContainsFunc(a.calls, func(c *engineCall) bool { return c.hold && !c.taken.Load() })
}

func (a *attachment[T]) refuseCalls(err error) {
	for call := a.takeCall(); call != nil; call = a.takeCall() {
		call.done.Resolve(err)
	}
}

// noteStopped reports whether the engine has yet to be stopped, and notes that it now is.
func (a *attachment[T]) noteStopped() (first bool) { return !a.stopped.Swap(true) }

// sessionEnded asks for the visit that stops play, unless one is under way. It needs no turn.
func (a *attachment[T]) sessionEnded() {
	if a.ended.Swap(true) {
		return
	}
	if !a.visiting.Load() {
		a.askToStop(stuckAfter / 2)
	}
	a.visitor.Leave()
}

// askToStop asks until play has stopped. An engine may drop a visit, and no beat asks for a session that has ended.
// The pauses grow, and an engine that has not answered for about an hour is taken to be closed.
func (a *attachment[T]) askToStop(pause time.Duration) {
	if a.stopped.Load() {
		return
	}
	a.visitor.Ask()
	if pause < 10*time.Minute {
		a.visitor.Runtime.After(pause, func() { a.askToStop(pause + pause/4) })
	}
}

// exposure is the age of the oldest play that only the engine may have. It needs no turn.
func (a *attachment[T]) exposure(now time.Duration) time.Duration {
	return now - time.Duration(a.currentAt.Load())
}
