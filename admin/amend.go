package admin

import (
	"errors"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// amend changes a profile that nobody is playing. A dead holder's unsaved play
// is stored by a write of its own first, so that the history has what the change replaced.
func amend(e *errand.Errand, key services.Key, a errand.Amendment) (wire.Record, error) {
	unrescued, change := errors.New("unsaved play comes first"), a.Change
	a.Change = func(r wire.Record) (wire.Record, error) {
		next, err := change(r)
		if _, unsaved := r.Unsaved(); unsaved && err == nil {
			return r, unrescued
		}
		if err == nil && (r.Exists() || len(r.Mail.Letters) > 0) {
			err = keep(e, key, r.Encode)
		}
		return next, err
	}
	for {
		record, err := e.Amend(key, a)
		if err == nil {
			e.Announce(key, record)
			keepStored(e, key, record)
		}
		if !errors.Is(err, unrescued) {
			return record, err
		}
		if _, err := rescue(e, key); err != nil {
			return record, err
		}
	}
}

// rescue frees a key whose holder is dead, or returns ErrInUse.
func rescue(e *errand.Errand, key services.Key) (wire.Record, error) {
	return e.Amend(key, errand.Amendment{Cause: "rescue", Change: func(r wire.Record) (wire.Record, error) {
		return r, mustExist(r)
	}})
}

func mustExist(r wire.Record) error {
	if !r.Exists() {
		return wire.ErrNotFound
	}
	return nil
}
