package errand

import (
	"errors"
	"fmt"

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
func (e *Errand) recover(key services.Key, r wire.Record, body []byte, abort bool) (recovery, error) {
	result := recovery{Record: r, key: key, before: r}
	if body != nil {
		snapshot, err := wire.ParseSnapshot(body)
		if err == nil && snapshot.Newer(r) {
			if result.Record, err = r.Recovered(snapshot, e.Room(r), e.Runtime.Yield); err == nil {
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
		stands, err = e.tradeStands(e.tradeKey(key, journal), abort)
	}
	if err != nil {
		return result, fmt.Errorf("settling trade %s: %w", journal.ID, err)
	}
	if result.Record, err = r.Settled(stands, e.Room(r), e.Runtime.Yield); err != nil {
		return result, fmt.Errorf("%w: undoing trade %s: %w", wire.ErrSchema, journal.ID, err)
	}
	return result, nil
}

// seize recovers a key that is free, or whose holder w has judged dead.
func (e *Errand) seize(key services.Key, found Found, w *watch) (recovery, error) {
	var body []byte
	origin, unsaved := found.Unsaved()
	holder, held := found.Holder()
	unread := false
	switch {
	case !unsaved || held && holder.Server == e.Server:
	case held:
		body, unread = w.snapshot, !w.beatKnown
	default:
		seen, err := Insist(e, services.Free, e.looking(origin.Server, key))
		if err != nil {
			return recovery{}, err
		}
		body = seen.snapshot
	}
	result, err := e.recover(key, found.Record, body, true)
	result.certain, result.unread = w.certain, unread
	return result, err
}

// landed does what is left once the recovered record is stored.
func (d Desk) landed(r recovery) {
	if holder, held := r.before.Holder(); held && holder.Server != d.Server && !r.certain {
		d.Nudge(r.key, r.before)
	}
	if r.unread {
		d.Report("snapshot", r.key, errors.New("the last holder's beats could not be read; going on from its last save"))
	}
	journal := r.before.Meta.Own.Journal
	if journal != nil && r.before.PlayedPast() {
		d.Report("trade", r.key, fmt.Errorf("a ProfileStore session played on after trade %s was interrupted; its data is kept as it is, so check the other side", journal.ID))
	}
	if journal == nil && r.unusable == nil {
		return
	}
	d.Chore(func(e *Errand) {
		if r.unusable != nil {
			e.Quarantine(r.key, r.unusable, fmt.Errorf("the last holder's snapshot cannot be used (%w); going on from its last save", r.why))
		}
		if journal != nil {
			_ = e.tidy(e.tradeKey(r.key, journal), false) // a rescue tries again
		}
	})
}
