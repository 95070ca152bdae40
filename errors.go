package keepblox

import (
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
)

var (
	// ErrTimeout means that a deadline passed: the library's or the context's.
	ErrTimeout = errs.ErrTimeout
	// ErrForeign means that the key holds something other than a profile. The
	// value is left alone, and a load copies it to the store "<name>__quarantine".
	ErrForeign = errs.ErrForeign
	// ErrOutbid means that, while a load waited on a dead owner, another server
	// asked for the key later. The player is on that server now.
	ErrOutbid = errs.ErrOutbid
	// ErrClosing means that the store is closed or the server is shutting down.
	ErrClosing = errs.ErrClosing
	// ErrAlreadyOpen means that this server has the key open or loading. See [Replace] and [Reuse].
	ErrAlreadyOpen = errs.ErrAlreadyOpen
	// ErrInUse means that a live server holds the key, and that it is pinned, cannot be lent, or is not asked for.
	// From an edit, it can also mean that a purchase must come first, which cannot be handled.
	ErrInUse = errs.ErrInUse
	// ErrBusy means "try again shortly": the profile is in a trade or a stuck callback, its engine does not
	// answer, or a queue is at its limit.
	ErrBusy = errs.ErrBusy
	// ErrNotFound means that the key has no profile.
	ErrNotFound = errs.ErrNotFound
	// ErrSchema means that data does not fit its Go type, fails the store's
	// Validate, or cannot be stored, as when a durable call brings in NaN. The
	// message has the path.
	ErrSchema = errs.ErrSchema
	// ErrNewerSchema means that a release with more migrations wrote the data.
	ErrNewerSchema = errs.ErrNewerSchema
	// ErrMigration means that a migration returned an error or panicked, or
	// that its Down would damage the data.
	ErrMigration = errs.ErrMigration
	// ErrTooLarge means that data or a message is over its limit.
	ErrTooLarge = errs.ErrTooLarge
	// ErrFull means that the recipient's mail queue is full. Nothing in it is dropped.
	ErrFull = errs.ErrFull
	// ErrInvalid means that an argument or option is wrong.
	ErrInvalid = errs.ErrInvalid
	// ErrReentrant means that the library was called from inside a callback, or made to wait on a thread
	// whose [Engine] has NoWaiting.
	ErrReentrant = errs.ErrReentrant
	// ErrPanicked means that a callback panicked and was rolled back. The message has the stack.
	ErrPanicked = errs.ErrPanicked
	// ErrEngine means that a function of an attached [Engine] panicked, or that the last Pull of a session was
	// not made. After a panic in Push or Hold, it is the reason that the session ends.
	ErrEngine = errs.ErrEngine
	// ErrBounce is for OnMessage to return. The handler is undone, and the transfer goes back to its sender, marked
	// Returned. Any other message stays queued, as it has nowhere to go.
	ErrBounce = errs.ErrBounce
	// ErrUnknownOutcome means that a change may have been stored, or may be later.
	ErrUnknownOutcome = errs.ErrUnknownOutcome
)

var (
	// ErrEnded means that the session is over. Each of the reasons below matches it too.
	ErrEnded = errs.ErrEnded
	// ErrReleased means that the game released the profile.
	ErrReleased = errs.ErrReleased
	// ErrHandedOver means that another server asked for the profile.
	ErrHandedOver = errs.ErrHandedOver
	// ErrReplaced means that a load with [Replace] returned a newer handle.
	ErrReplaced = errs.ErrReplaced
	// ErrLost means that another server took the key without a hand-over.
	ErrLost = errs.ErrLost
	// ErrShutdown means that the store was closed or the server shut down.
	ErrShutdown = errs.ErrShutdown
	// ErrIdle means that the profile was not used for the store's IdleRelease.
	ErrIdle = errs.ErrIdle
	// ErrTorn means that a callback of [Profile.Mutate] panicked.
	ErrTorn = errs.ErrTorn
	// ErrStuck means that a callback had not returned for seconds, and a load wanted the profile.
	ErrStuck = errs.ErrStuck
)

// Error says where something went wrong. A failed call returns one, or
// several joined; a callback's own error comes back as it is.
type Error struct {
	// Op is the call that failed. For a background problem it is one of "save",
	// "refused", "repair", "release", "snapshot", "quarantine", "rescue",
	// "message", "trade", "transfer", "leaderboard", "watch", "catalog", "hook",
	// "stuck", "engine" or "internal".
	Op         string
	Store, Key string // empty if the problem is not theirs
	Err        error
}

func (e *Error) Error() string {
	switch {
	case e.Store == "" && e.Key == "":
		return fmt.Sprintf("keepblox: %s: %v", e.Op, e.Err)
	case e.Key == "":
		return fmt.Sprintf("keepblox: %s: store %.300q: %v", e.Op, e.Store, e.Err)
	}
	return fmt.Sprintf("keepblox: %s: store %.300q, key %.300q: %v", e.Op, e.Store, e.Key, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

func fail(op, store, key string, err error) error {
	if err == nil {
		return nil
	}
	if marked, ok := errors.AsType[callbackError](err); ok && !errors.Is(err, ErrUnknownOutcome) {
		return marked.error
	}
	return &Error{Op: op, Store: store, Key: key, Err: err}
}

// callbackError wraps an error that the game's callback returned. That error may match one of the library's, such
// as ErrBusy, and the library would then act on it. So callbackError has no Unwrap, and fail takes the error out.
type callbackError struct{ error }

func fromCallback(err error) error {
	if err == nil {
		return nil
	}
	return callbackError{err}
}

func unsavedError(op, store string, unsaved []ops.Unsaved, err error) error {
	errs := []error{fail(op, store, "", err)}
	for _, u := range unsaved {
		errs = append(errs, fail(op, u.Key.Store, u.Key.Name, fmt.Errorf("not saved: %w", u.Err)))
	}
	return errors.Join(errs...)
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}
