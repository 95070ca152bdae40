// Package operator holds the changes that only operators make: patches, imports, restores and erasures.
// Package admin checks their input, logs them and presents their results.
//
// Each is built from packages commit, offline, lease and mail, and so is safe beside running servers.
// The package adds one guarantee of its own: whatever a change replaces stays in the key's history.
package operator

import (
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/lease"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

var errUnsavedPlay = errors.New("unsaved play comes first")

// Update changes a profile that nobody is playing. A dead holder's unsaved play is stored by a write
// of its own first, so that the history has the state that the change replaced.
func Update(op *ops.Op, key services.Key, update offline.Update) (wire.Record, error) {
	change := update.Change
	update.Change = func(r wire.Record) (wire.Record, error) {
		next, err := change(r)
		if _, unsaved := r.Unsaved(); unsaved && err == nil {
			return r, errUnsavedPlay
		}
		if err == nil && (r.Exists() || len(r.Mail.Letters) > 0) {
			err = keepCopy(op, key, r.Encode)
		}
		return next, err
	}
	for {
		record, err := update.Apply(op, key)
		if err == nil {
			mail.Announce(op, key, record)
			keepCopyOfResult(op, key, record)
		}
		if !errors.Is(err, errUnsavedPlay) {
			return record, err
		}
		if _, err := Free(op, key); err != nil {
			return record, err
		}
	}
}

// EvictAndUpdate is Update for a profile that may be in play. Its session is ended first.
func EvictAndUpdate(op *ops.Op, key services.Key, update offline.Update) error {
	return lease.Evict(op, key, func() error {
		_, err := Update(op, key, update)
		return err
	})
}

// Free stores a dead holder's unsaved play and frees its key, or returns ErrInUse.
func Free(op *ops.Op, key services.Key) (wire.Record, error) {
	unchanged := func(r wire.Record) (wire.Record, error) { return r, MustExist(r) }
	return offline.Update{Cause: "rescue", Change: unchanged}.Apply(op, key)
}

// MustExist returns ErrNotFound unless a record is a profile.
func MustExist(r wire.Record) error {
	if !r.Exists() {
		return errs.ErrNotFound
	}
	return nil
}

// Data returns a profile's data as plain JSON.
func Data(r wire.Record) ([]byte, error) {
	if err := MustExist(r); err != nil {
		return nil, err
	}
	data, err := pack.Expand(r.Data)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errs.ErrSchema, err)
	}
	return data, nil
}

// WithoutLetter returns a record without one of its letters. Whoever sent a patch may be waiting
// for an answer, so a patch is refused with the given words.
func WithoutLetter(r wire.Record, letter wire.Letter, refusal string) wire.Record {
	return r.WithData(r.Data, int(r.Meta.Own.SchemaVersion), r.SessionState().WithHandled(letter, refusal))
}
