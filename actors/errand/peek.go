package errand

import (
	"fmt"

	"github.com/keepblox-go/keepblox/services"
)

// Peek returns the newest crash-safe state of a key, and changes nothing.
func (e *Errand) Peek(key services.Key) (Found, error) {
	found, err := e.Read(key)
	if err != nil {
		return found, err
	}
	return e.Current(key, found)
}

// Current adds to a record what its holder's beats and its journal say.
func (e *Errand) Current(key services.Key, found Found) (Found, error) {
	for {
		origin, unsaved := found.Unsaved()
		if !unsaved && found.Meta.Own.Journal == nil {
			return found, nil
		}
		var seen sighting
		var err error
		if unsaved && found.Meta.Own.Vouches {
			if seen, err = Insist(e, services.Free, e.looking(origin.Server, key)); err != nil {
				return found, fmt.Errorf("reading the holder's beats: %w", err)
			}
		} else if unsaved {
			// This holder saves instead of counting on its beats, which may be down.
			seen, _ = Try(e.fork(), services.Free, e.looking(origin.Server, key))
		}
		current, err := e.recover(key, found.Record, seen.snapshot, false)
		if err != nil {
			return found, err
		}
		// A write since the read may have retired the snapshot or the trade.
		entry, err := e.Get(key)
		if err != nil || entry.Version == found.Version {
			found.Record = current.Record
			return found, err
		}
		later, err := Parse(entry)
		if err != nil {
			return found, err
		}
		if later.Meta.Count == found.Meta.Count && later.Meta.Own.Journal == nil {
			current, err = e.recover(key, later.Record, seen.snapshot, false)
			later.Record = current.Record
			return later, err
		}
		found = later
	}
}
