package admin

import (
	"context"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Restored describes a restore.
type Restored struct {
	// Changes lead from the replaced data to the restored data.
	Changes []Change `json:"changes"`
	// PurchasesSince are receipts that were granted after the restored version.
	// Their goods are gone from the data and they will not be granted again, so
	// the player is owed them.
	PurchasesSince []string `json:"purchasesSince"`
	// Holder is the server whose session the restore ends, if any.
	Holder string `json:"holder,omitzero"`
}

// PreviewRestore tells what [Client.Restore] would do, and changes nothing.
func (c *Client) PreviewRestore(ctx context.Context, store, key, version string) (Restored, error) {
	return onKey(ctx, c, "restore", store, key, func(op *ops.Op, key services.Key) (Restored, error) {
		old, err := restorable(op, key, version)
		if err != nil {
			return Restored{}, err
		}
		now, err := offline.Peek(op, key)
		if err != nil {
			return Restored{}, err
		}
		return compareRestore(op, key, now.Record, old)
	})
}

// Restore brings back a version's data and schema version. The load count, mail
// and receipts stay current. A live session is asked to hand over first, and
// the history keeps its last state.
//
// Trades and transfers since are not undone on the other side, so what left the
// profile by one then exists twice.
func (c *Client) Restore(ctx context.Context, store, key, version string) (Restored, error) {
	detail := fmt.Sprintf("version %.80s", version)
	return changeKey(ctx, c, "restore", store, key, detail, func(op *ops.Op, key services.Key) (Restored, error) {
		var result Restored
		old, err := restorable(op, key, version)
		if err != nil {
			return result, err
		}
		before, err := commit.Read(op, key)
		if err != nil {
			return result, err
		}
		restore := func(r wire.Record) (_ wire.Record, err error) {
			result, err = compareRestore(op, key, r, old)
			if err != nil {
				return r, err
			}
			return operator.Restored(r, old, version, op.Unix()), nil
		}
		err = operator.EvictAndUpdate(op, key, offline.Update{Cause: "restore", Change: restore})
		holder, _ := before.Holder()
		result.Holder = holder.Server
		return result, err
	})
}

func restorable(op *ops.Op, key services.Key, version string) (wire.Record, error) {
	if version == Current {
		return wire.Record{}, invalid("restore needs a version from the history")
	}
	old, err := readVersion(op, key, version)
	switch {
	case err != nil:
	case !old.Exists():
		err = fmt.Errorf("%w: that version holds only mail", errs.ErrNotFound)
	case old.Meta.Own.Journal != nil:
		err = invalid("that version was written in the middle of a trade that may not have happened; " +
			"choose the one before or after it")
	}
	return old.Record, err
}

func compareRestore(op *ops.Op, key services.Key, now, old wire.Record) (Restored, error) {
	after, err := operator.Data(old)
	if err != nil {
		return Restored{}, err
	}
	before, _ := operator.Data(now) // the present data may be unreadable, and a restore must still replace it
	then, since := old.SessionState().Receipts, now.SessionState().Receipts
	if since.Archived > then.Archived {
		archived, err := readArchive(op, key)
		if err != nil {
			return Restored{}, err
		}
		// Some receipts since the old version may have moved to the archive. Its oldest entries were already there
		// at that version, so those are skipped.
		later := wire.IDs{Recent: archived.Receipts}.Since(then)
		later = later[min(int(max(then.Archived, 0)), len(later)):]
		since.Recent = slices.Concat(wire.IDs{Recent: later}.Since(since), since.Recent)
	}
	holder, _ := now.Holder()
	return Restored{Compare(before, after), purchases(since.Since(then)), holder.Server}, nil
}
