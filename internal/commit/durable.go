package commit

import (
	"errors"

	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// On a back end with Traits.EarlyReads, a read may show a write that a failover will undo. A write
// that is conditional on the version read is safe all the same, because it conflicts once that
// version is gone. Any other use of a read must confirm it first: telling the caller that a write has
// landed, or writing to another key because of it.

// ReadDurable is ReadAny for a value that no failover can undo.
func ReadDurable(op *ops.Op, key services.Key) (Found, error) {
	result, err := Commit(op, Change{Key: key, AnyValue: true, Repeat: Harmless, Decide: func(Found) (Write, error) {
		return Write{Action: Confirm}, nil
	}})
	return result.Found, err
}

// CheckDurable returns nil if a version that was read from a key can no longer be undone, and
// ErrAgain if the key has another version by now. The caller must then read again.
//
// An answer to any write means that all that was visible before it is durable, and a version that is
// undone never comes back. So a version that is read both before and after such an answer is durable.
func CheckDurable(op *ops.Op, key services.Key, version services.Version) error {
	if !op.Backend.Traits.EarlyReads {
		return nil
	}
	// No value has the empty version, so this write always conflicts and changes nothing.
	_, err := ops.Retry(op, services.DataRemove, serviceCall(op, Delete, []services.Write{{Key: key}}))
	if err != nil && !errors.Is(err, services.ErrConflict) {
		return err
	}
	entry, err := op.Get(key)
	if err == nil && entry.Version != version {
		return ErrAgain
	}
	return err
}
