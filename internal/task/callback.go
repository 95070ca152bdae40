package task

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/petermattis/goid"

	"github.com/keepblox-go/keepblox/internal/errs"
)

// inCallback is the set of goroutines that are running a game's callback. Every Mutate joins and
// leaves it, so a goroutine takes a slot that its id picks, and uses the map only if that is taken.
var inCallback struct {
	slots [512]struct {
		goroutine atomic.Int64
		_         [56]byte // one cache line each, so that two game loops do not slow each other
	}
	spilled sync.Map // from a goroutine's id to nothing
	spills  atomic.Int64
}

func slotOf(goroutine int64) *atomic.Int64 {
	return &inCallback.slots[uint64(goroutine)%uint64(len(inCallback.slots))].goroutine
}

func isInCallback(goroutine int64) bool {
	if slotOf(goroutine).Load() == goroutine {
		return true
	}
	if inCallback.spills.Load() == 0 {
		return false
	}
	_, spilled := inCallback.spilled.Load(goroutine)
	return spilled
}

// Callback runs the game's code, and marks this goroutine for [Outside] meanwhile. [Stacks] looks
// for its frame.
func Callback(fn func()) {
	goroutine := goid.Get()
	switch slot := slotOf(goroutine); {
	case isInCallback(goroutine):
	case slot.CompareAndSwap(0, goroutine):
		defer slot.Store(0)
	default:
		inCallback.spills.Add(1)
		inCallback.spilled.Store(goroutine, nil)
		defer unspill(goroutine)
	}
	fn()
}

func unspill(goroutine int64) {
	inCallback.spilled.Delete(goroutine)
	inCallback.spills.Add(-1)
}

// Outside returns ErrReentrant inside a callback. A call from there could wait for its own profile,
// and its change would not be undone along with the callback's.
func Outside() error {
	if isInCallback(goid.Get()) {
		return errs.ErrReentrant
	}
	return nil
}

// Guard runs a callback and turns its panic into an error.
func Guard(fn func() error) (err error) {
	defer recoverInto(&err)
	Callback(func() { err = fn() })
	return err
}

func recoverInto(err *error) {
	switch cause := recover().(type) {
	case nil:
	case error:
		*err = fmt.Errorf("%w: %w\n%s", errs.ErrPanicked, cause, debug.Stack())
	default:
		*err = fmt.Errorf("%w: %v\n%s", errs.ErrPanicked, cause, debug.Stack())
	}
}

// Catch turns a panic into an error.
func Catch(run func()) (err error) {
	defer recoverInto(&err)
	run()
	return nil
}
