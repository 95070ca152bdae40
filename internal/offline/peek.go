package offline

import (
	"fmt"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/lease"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/trade"
	"github.com/keepblox-go/keepblox/services"
)

// Peek returns the newest state of a key that would survive a crash of its holder. It changes nothing.
func Peek(op *ops.Op, key services.Key) (commit.Found, error) {
	found, err := commit.Read(op, key)
	if err != nil {
		return found, err
	}
	return Current(op, key, found)
}

// Current is Peek for a record that has been read. It applies the holder's snapshot, or else undoes
// a trade that has not committed.
func Current(op *ops.Op, key services.Key, found commit.Found) (commit.Found, error) {
	for {
		origin, unsaved := found.Unsaved()
		if !unsaved && found.Meta.Own.Journal == nil {
			return found, nil
		}
		var last ops.PeerBeat
		var err error
		if unsaved && found.Meta.Own.BeatsReliable {
			last, err = op.ReadBeat(origin.Server, key)
			if err != nil {
				return found, fmt.Errorf("reading the holder's beats: %w", err)
			}
		} else if unsaved {
			// This holder has said that its beats are failing, and saves more often instead. The beat
			// store may be down, so the read goes on without a snapshot if it must.
			last, _ = op.TryReadBeat(origin.Server, key)
		}
		current, err := lease.ApplyLeftovers(op, key, found.Record, last.Snapshot, trade.Committed)
		if err != nil {
			return found, err
		}
		// A write since the first read may have removed the snapshot or the trade's record, and then
		// the result would be older than the key. So the key is read once more.
		entry, err := op.Get(key)
		if err != nil || entry.Version == found.Version {
			found.Record = current.Record
			return found, err
		}
		later := commit.Parse(entry)
		if later.Foreign != nil {
			return found, later.Foreign
		}
		if later.Meta.Count == found.Meta.Count && later.Meta.Own.Journal == nil {
			// The same session has saved. Whichever of that save and the snapshot is newer will do.
			current, err = lease.ApplyLeftovers(op, key, later.Record, last.Snapshot, trade.Committed)
			later.Record = current.Record
			return later, err
		}
		found = later
	}
}
