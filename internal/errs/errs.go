// Package errs defines the errors that callers match with errors.Is, so that every layer can return
// them. The root package exports and documents them.
package errs

import (
	"errors"
	"fmt"
)

// The errors of calls, and then the reasons for which a session ends.
var (
	ErrTimeout        = errors.New("timed out")
	ErrForeign        = errors.New("the stored value is not a profile")
	ErrOutbid         = errors.New("another server asked for the profile later and gets it")
	ErrClosing        = errors.New("the store is closed or the server is shutting down")
	ErrAlreadyOpen    = errors.New("the profile is already open on this server")
	ErrInUse          = errors.New("the profile is in use")
	ErrBusy           = errors.New("busy")
	ErrNotFound       = errors.New("no such profile")
	ErrSchema         = errors.New("the data does not fit its type or rules")
	ErrNewerSchema    = errors.New("the data was written by a newer release")
	ErrMigration      = errors.New("a migration failed")
	ErrTooLarge       = errors.New("too large")
	ErrFull           = errors.New("the mail queue is full")
	ErrInvalid        = errors.New("invalid argument")
	ErrReentrant      = errors.New("library call from inside a callback; make it after the callback returns")
	ErrPanicked       = errors.New("a callback panicked")
	ErrEngine         = errors.New("the engine failed")
	ErrBounce         = errors.New("the handler has bounced the message")
	ErrUnknownOutcome = errors.New("it may have been stored, or may be later; " +
		"repeat a change only under the id that it was given")

	ErrEnded      = errors.New("the session has ended")
	ErrReleased   = ended("it was released; load the profile again")
	ErrHandedOver = ended("it was handed over to another server")
	ErrReplaced   = ended("a newer handle on this server replaced it")
	ErrLost       = ended("another server took the key; changes since the last beat are lost")
	ErrTorn       = ended("a Mutate callback panicked, so the changes since the last beat were dropped")
	ErrStuck      = ended("a callback was stuck, so the changes since the last beat were dropped")
	ErrFailed     = ended("the library failed, so the changes since the last beat were dropped")
	ErrIdle       = ended("it was not used for the store's IdleRelease; load the profile again")
	ErrShutdown   = ended("its store was closed or its server shut down")
)

type endReason struct{ why string }

func ended(why string) error { return &endReason{why} }

func (e *endReason) Error() string { return ErrEnded.Error() + ": " + e.why }
func (e *endReason) Unwrap() error { return ErrEnded }

// ErrEngineFailed is the reason of a session whose engine could not take a change.
var ErrEngineFailed = fmt.Errorf("%w: %w, so the play since its last Pull was dropped", ErrEnded, ErrEngine)
