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
	// Exchanges says whether a trade or a transfer lies between the restored version and now.
	// Unless it is NotExchanged, the restore needs [Force].
	Exchanges Exchanges `json:"exchanges,omitzero"`
}

// Exchanges says whether a trade or a transfer lies between two versions. Its method Refusal returns
// the error that a restore without [Force] gives.
type Exchanges = operator.Exchanges

// The answers.
const (
	NotExchanged = operator.NotExchanged
	Exchanged    = operator.Exchanged
	// MayHaveExchanged means that a release which notes no exchanges has written the key, or that it was deleted.
	MayHaveExchanged = operator.MayHaveExchanged
)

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
// A trade or a transfer is not undone on its other side, so what left the profile by one would exist
// twice. If one may lie in between, the error matches [ErrNeedsForce] and the session goes on.
func (c *Client) Restore(ctx context.Context, store, key, version string, options ...Option) (Restored, error) {
	force := isForced(options)
	detail := noteForce(fmt.Sprintf("version %.80s", version), force)
	return changeKey(ctx, c, "restore", store, key, detail, func(op *ops.Op, key services.Key) (Restored, error) {
		var result Restored
		old, err := restorable(op, key, version)
		if err != nil {
			return result, err
		}
		before, err := commit.Read(op, key)
		if err == nil && !force {
			err = refuseEarly(op, key, before, old)
		}
		if err != nil {
			return result, err
		}
		restore := func(r wire.Record) (_ wire.Record, err error) {
			result, err = compareRestore(op, key, r, old)
			if err == nil && !force {
				err = result.Exchanges.Refusal()
			}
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

// refuseEarly spares the player's session a restore that its write would refuse. The player may yet
// trade before that session ends, so the write's own check is the one that counts.
func refuseEarly(op *ops.Op, key services.Key, stored commit.Found, old wire.Record) error {
	now, err := offline.Current(op, key, stored)
	if err != nil {
		return err
	}
	return operator.ExchangesBetween(now.Record, old).Refusal()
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
		archived, err := operator.ReadArchive(op, key)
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
	return Restored{
		Changes:        Compare(before, after),
		PurchasesSince: purchases(since.Since(then)),
		Holder:         holder.Server,
		Exchanges:      operator.ExchangesBetween(now, old),
	}, nil
}
