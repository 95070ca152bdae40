package ops

import (
	"context"
	"errors"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/services"
)

// On a back end with Traits.EarlyReads, a read may show a write that a failover will undo. A write
// that is conditional on the version read is safe all the same, because it conflicts once that
// version is gone. Any other use of a read must confirm it first: telling the caller that a write has
// landed, or writing to another key because of it.

// confirm returns nil if a version that was read from a key can no longer be undone, and errAgain
// if the key has another version by now.
//
// An answer to any write means that all that was visible before it is durable, and a version that is
// undone never comes back. So a version that is read both before and after such an answer is durable.
func (op *Op) confirm(key services.Key, version services.Version) error {
	if !op.Backend.Traits.EarlyReads {
		return nil
	}
	err := op.RetryErr(services.DataRemove, func(ctx context.Context) error {
		// No value has the empty version, so this write always conflicts and changes nothing.
		err := op.Backend.Data.Delete(ctx, key, "")
		if errors.Is(err, services.ErrConflict) {
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	entry, err := op.Get(key)
	if err == nil && entry.Version != version {
		return errAgain
	}
	return err
}

// ReadDurable is Read for a record that no failover can undo.
func (op *Op) ReadDurable(key services.Key) (Found, error) {
	for {
		found, readErr := op.Read(key)
		if readErr != nil && !errors.Is(readErr, errs.ErrForeign) {
			return found, readErr
		}
		err := op.confirm(key, found.Entry.Version)
		if err == nil {
			return found, readErr
		}
		if !errors.Is(err, errAgain) {
			return Found{}, err
		}
	}
}
