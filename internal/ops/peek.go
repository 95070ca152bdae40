package ops

import (
	"fmt"

	"github.com/keepblox-go/keepblox/services"
)

// Peek returns the newest crash-safe state of a key, and changes nothing.
func (op *Op) Peek(key services.Key) (Found, error) {
	found, err := op.Read(key)
	if err != nil {
		return found, err
	}
	return op.Current(key, found)
}

// Current adds to a record what its holder's beats and its journal say.
func (op *Op) Current(key services.Key, found Found) (Found, error) {
	for {
		origin, unsaved := found.Unsaved()
		if !unsaved && found.Meta.Own.Journal == nil {
			return found, nil
		}
		var seen sighting
		var err error
		if unsaved && found.Meta.Own.BeatsReliable {
			seen, err = Retry(op, services.Free, op.looking(origin.Server, key))
			if err != nil {
				return found, fmt.Errorf("reading the holder's beats: %w", err)
			}
		} else if unsaved {
			// This holder saves instead of counting on its beats, which may be down.
			seen, _ = Try(op.fork(), services.Free, op.looking(origin.Server, key))
		}
		current, err := op.recover(key, found.Record, seen.snapshot, false)
		if err != nil {
			return found, err
		}
		// A write since the read may have retired the snapshot or the trade.
		entry, err := op.Get(key)
		if err != nil || entry.Version == found.Version {
			found.Record = current.Record
			return found, err
		}
		later, err := Parse(entry)
		if err != nil {
			return found, err
		}
		if later.Meta.Count == found.Meta.Count && later.Meta.Own.Journal == nil {
			current, err = op.recover(key, later.Record, seen.snapshot, false)
			later.Record = current.Record
			return later, err
		}
		found = later
	}
}
