package ops

import (
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// recovery is a record with its last holder's unsaved play and its undecided
// trade settled. Nothing of it is stored until the write that takes the key.
type recovery struct {
	wire.Record
	key    services.Key
	before wire.Record

	certain  bool // the last holder cannot come back
	unread   bool
	unusable []byte
	why      error
}

// recover applies a snapshot, or else settles a journal. With abort, an open
// trade is aborted first; a reader leaves it be and shows the state before it.
func (op *Op) recover(key services.Key, r wire.Record, body []byte, abort bool) (recovery, error) {
	result := recovery{Record: r, key: key, before: r}
	if body != nil {
		snapshot, err := wire.ParseSnapshot(body)
		if err == nil && snapshot.Newer(r) {
			result.Record, err = r.Recovered(snapshot, op.OfflineDataLimit(r), op.Runtime.Yield)
			if err == nil {
				return result, nil
			}
		}
		if err != nil {
			result.unusable, result.why = body, err
		}
	}
	journal := r.Meta.Own.Journal
	if journal == nil {
		return result, nil
	}
	stands, err := r.PlayedPast(), error(nil)
	if !stands {
		stands, err = op.tradeStands(op.tradeKey(key, journal), abort)
	}
	if err != nil {
		return result, fmt.Errorf("settling trade %s: %w", journal.ID, err)
	}
	result.Record, err = r.Settled(stands, op.OfflineDataLimit(r), op.Runtime.Yield)
	if err != nil {
		return result, fmt.Errorf("%w: undoing trade %s: %w", errs.ErrSchema, journal.ID, err)
	}
	return result, nil
}

// seize recovers a key that is free, or whose holder w has judged dead.
func (op *Op) seize(key services.Key, found Found, w *failureDetector) (recovery, error) {
	var body []byte
	origin, unsaved := found.Unsaved()
	holder, held := found.Holder()
	unread := false
	switch {
	case !unsaved || held && holder.Server == op.Server:
	case held:
		body, unread = w.snapshot, !w.beatKnown
	default:
		seen, err := Retry(op, services.Free, op.looking(origin.Server, key))
		if err != nil {
			return recovery{}, err
		}
		body = seen.snapshot
	}
	result, err := op.recover(key, found.Record, body, true)
	result.certain, result.unread = w.certain, unread
	return result, err
}

// landed does what is left once the recovered record is stored.
func (client Client) landed(r recovery) {
	if holder, held := r.before.Holder(); held && holder.Server != client.Server && !r.certain {
		client.NotifyHolder(r.key, r.before)
	}
	if r.unread {
		client.Report("snapshot", r.key, errors.New("the last holder's beats could not be read; going on from its last save"))
	}
	journal := r.before.Meta.Own.Journal
	if journal != nil && r.before.PlayedPast() {
		client.Report("trade", r.key, fmt.Errorf("a ProfileStore session played on after trade %s was interrupted; its data is kept as it is, so check the other side", journal.ID))
	}
	if journal == nil && r.unusable == nil {
		return
	}
	client.GoOp(func(op *Op) {
		if r.unusable != nil {
			op.Quarantine(r.key, r.unusable, fmt.Errorf("the last holder's snapshot cannot be used (%w); going on from its last save", r.why))
		}
		if journal != nil {
			_ = op.tidy(op.tradeKey(r.key, journal), false) // a rescue tries again
		}
	})
}
