package task

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/keepblox-go/keepblox/internal/errs"
)

// Callback runs the game's code. Outside looks for this function's frame on the stack, so marking a
// goroutine as inside a callback costs nothing but the call.
//
//go:noinline
func Callback(fn func()) { fn() }

var callbackFrame = func() (frame uintptr) {
	Callback(func() {
		var frames [1]uintptr
		runtime.Callers(2, frames[:])
		frame = frames[0]
	})
	return frame
}()

// Outside returns ErrReentrant inside a callback, where a call that waits for
// a profile could be waiting for itself.
func Outside() error {
	var frames [48]uintptr
	for skip := 2; ; skip += len(frames) - 1 {
		n := runtime.Callers(skip, frames[:])
		if slices.Contains(frames[:n], callbackFrame) {
			return errs.ErrReentrant
		}
		if n < len(frames) {
			return nil
		}
	}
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
