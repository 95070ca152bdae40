// Package offline reads and changes profiles without a session.
//
// It works on raw JSON, so any server or operator can use it on any store. It guarantees that a read
// shows a holder's last snapshot and settled trade, that a write stores those along with its own
// change, and that a write kicks no live player.
package offline

import (
	"slices"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/lease"
	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Update is a change to a profile that nobody is playing.
type Update struct {
	Cause string
	// IDs, as the receipts list them, make a repeat harmless. There may be none.
	IDs []string
	// Change is given the record with all unsaved play in it. It may run several times.
	Change func(wire.Record) (wire.Record, error)
}

// Apply claims, changes and releases a key in one write. It returns ErrInUse if the key's holder
// may be alive. With or without an error, it returns the record that it last saw.
func (u Update) Apply(op *ops.Op, key services.Key) (wire.Record, error) {
	var detector lease.Detector
	var recovery lease.Recovery
	decide := func(found commit.Found, repeat bool) (write commit.Write, err error) {
		recovery, err = recoverUnused(op, key, found, &detector, nil)
		if err != nil {
			return write, err
		}
		next := recovery.Record
		// The recovered play may hold an id. The change is then in it too, and it is stored as it is.
		if !repeat && !slices.ContainsFunc(u.IDs, next.SessionState().Receipts.Has) {
			next, err = u.Change(next)
		}
		next = next.WithReceipts(next.SessionState().Receipts.With(u.IDs...))
		if !found.Exists() && next.Document() { // a claim would make it a profile
			return commit.Write{Record: next, Cause: u.Cause, KeepPrevious: true}, err
		}
		return ClaimAndRelease(op, found, next, u.Cause), err
	}
	result, err := once.CommitCall(op, key, u.IDs, decide)
	if err == nil {
		recovery.Finish(op.Client)
		mail.FlushAfter(op.Client, key, result, nil)
	}
	return result.Record, err
}

// recoverUnused recovers a key once it is certain that no live player has it.
func recoverUnused(
	op *ops.Op, key services.Key, found commit.Found, detector *lease.Detector, watched *liveness.Watch,
) (lease.Recovery, error) {
	if err := detector.CheckUnused(op, key, found, watched); err != nil {
		return lease.Recovery{}, err
	}
	return detector.Recover(op, key, found)
}

// ClaimAndRelease returns the write that stores next as a whole session would. That raises the load
// count, which makes every snapshot of the last holder out of date.
func ClaimAndRelease(op *ops.Op, found commit.Found, next wire.Record, cause string) commit.Write {
	if next.Exists() && !found.Document() {
		next = next.Taken(op.Server, task.NewID(op.Runtime), false, op.Unix()).Freed()
	}
	return commit.Write{Record: next, Cause: cause, KeepPrevious: true}
}
