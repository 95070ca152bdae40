package admin

import (
	"errors"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// updateOffline changes a profile that nobody is playing. A dead holder's unsaved play
// is stored by a write of its own first, so that the history has what the change replaced.
func updateOffline(op *ops.Op, key services.Key, a ops.OfflineUpdate) (wire.Record, error) {
	unrescued, change := errors.New("unsaved play comes first"), a.Change
	a.Change = func(r wire.Record) (wire.Record, error) {
		next, err := change(r)
		if _, unsaved := r.Unsaved(); unsaved && err == nil {
			return r, unrescued
		}
		if err == nil && (r.Exists() || len(r.Mail.Letters) > 0) {
			err = keep(op, key, r.Encode)
		}
		return next, err
	}
	for {
		record, err := op.UpdateOffline(key, a)
		if err == nil {
			op.Announce(key, record)
			keepStored(op, key, record)
		}
		if !errors.Is(err, unrescued) {
			return record, err
		}
		if _, err := rescue(op, key); err != nil {
			return record, err
		}
	}
}

// rescue frees a key whose holder is dead, or returns ErrInUse.
func rescue(op *ops.Op, key services.Key) (wire.Record, error) {
	return op.UpdateOffline(key, ops.OfflineUpdate{Cause: "rescue", Change: func(r wire.Record) (wire.Record, error) {
		return r, mustExist(r)
	}})
}

func mustExist(r wire.Record) error {
	if !r.Exists() {
		return errs.ErrNotFound
	}
	return nil
}
