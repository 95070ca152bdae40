package offline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/lease"
	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/trade"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// rescueWidth is how many keys of one dead server are rescued at a time.
const rescueWidth = 128

// Rescue stores what a dead server's beats hold, frees its keys, delivers its outgoing mail, and
// then removes its beats. Several servers may do so at once. watched is what the caller has seen of
// those beats.
func Rescue(op *ops.Op, server string, watched liveness.Watch) error {
	listed, err := ops.Retry(op, services.Free, func(ctx context.Context) ([]services.Snapshot, error) {
		return op.Backend.Beats.Snapshots(ctx, server)
	})
	if err != nil {
		return err
	}
	// Each rescuer starts at a random key, so that they share the work.
	start := int(task.Fraction(op.Runtime) * float64(len(listed)))
	err = op.Parallel(len(listed), rescueWidth, func(op *ops.Op, i int) error {
		key := listed[(start+i)%len(listed)].Key
		var detector lease.Detector
		heldByServer := func(holder wire.Session) bool { return holder.Server == server }
		result, err := rescueKey(op, key, heldByServer, func(found commit.Found) (lease.Recovery, error) {
			return recoverUnused(op, key, found, &detector, &watched)
		})
		if err == nil && mayAwaitTransaction(result.Record, server) {
			result, err = fenceFree(op, key)
		}
		if err != nil {
			return err
		}
		return mail.FlushAllThatFit(op, key, result.Meta.Own.Outbox)
	})
	if err != nil {
		return err
	}
	stores := map[string]bool{}
	for _, snapshot := range listed {
		stores[snapshot.Key.Store] = true
	}
	for _, store := range slices.Sorted(maps.Keys(stores)) {
		if err := trade.CleanAfter(op, server, store); err != nil {
			return err
		}
	}
	if watched.Lost {
		op.Report("rescue", services.Key{}, fmt.Errorf(
			"the beat store has lost the beats of dead server %q; its players go on from their last saves", server))
	}
	return op.RetryErr(services.Free, func(ctx context.Context) error {
		return op.Backend.Beats.Retire(ctx, server, watched.Seq)
	})
}

// mayAwaitTransaction reports whether a dead server may have listed a profile because it had a transaction under
// way that sends mail from there. That is so of any free profile, unless it was taken from that server.
func mayAwaitTransaction(r wire.Record, server string) bool {
	from := r.Meta.Own.From
	return r.Exists() && !r.Document() && r.Meta.Holder == nil && (from == nil || from.Server != server)
}

// fenceFree stores a free key again as it is, so that no such transaction can land after the rescue.
func fenceFree(op *ops.Op, key services.Key) (commit.Result, error) {
	decide := func(found commit.Found) (commit.Write, error) {
		if !found.Exists() || found.Meta.Holder != nil {
			return commit.Write{Action: commit.Confirm}, nil
		}
		return commit.Write{Record: found.Record, Cause: "fence"}, nil
	}
	return commit.Commit(op, commit.Change{Key: key, AnyValue: true, Repeat: commit.Harmless, Decide: decide})
}

// RescueSession does the same for one session of this server whose actor has failed or is stuck. snapshot
// is that session's last one, or nil. It returns the record once the key is free, and delivers in the background.
func RescueSession(op *ops.Op, key services.Key, id string, snapshot []byte) (wire.Record, error) {
	heldBySession := func(holder wire.Session) bool { return holder.ID == id }
	result, err := rescueKey(op, key, heldBySession, func(found commit.Found) (lease.Recovery, error) {
		return lease.ApplyLeftovers(op, key, found.Record, snapshot, trade.Decide)
	})
	if err == nil {
		mail.FlushAfter(op.Client, key, result, nil)
	}
	return result.Record, err
}

// rescueKey frees a key if its holder is the dead one. The caller must deliver the result's
// outgoing mail in any case.
func rescueKey(
	op *ops.Op, key services.Key,
	isDead func(wire.Session) bool,
	recoverFrom func(commit.Found) (lease.Recovery, error),
) (commit.Result, error) {
	var recovery lease.Recovery
	decide := func(found commit.Found) (write commit.Write, err error) {
		if holder, _ := found.Holder(); found.Exists() && !found.Document() && !isDead(holder) {
			// The rescue goes on to deliver this record's mail and to discard the dead server's snapshots.
			// Both would be wrong if a failover gave the key back to that server.
			return commit.Write{Action: commit.Confirm}, nil
		}
		// A document or a missing key is listed because the dead server had a transfer from it under
		// way. Writing it again as it is fences that transfer, if it has not landed.
		recovery, err = recoverFrom(found)
		return ClaimAndRelease(op, found, recovery.Record, "rescue"), err
	}
	result, err := once.Commit(op, wire.ReceiptIDs, "",
		commit.Change{Key: key, Repeat: commit.Harmless, Decide: decide})
	switch {
	case errors.Is(err, errs.ErrForeign):
		return result, nil
	case err != nil:
		return result, err
	case result.Landed:
		recovery.Finish(op.Client)
		op.Emit(ops.Event{Kind: ops.Rescued, Store: key.Store})
	}
	// Even without a known write, the key may have been freed by a try whose answer was lost.
	op.OnRescue.Call(op.Context(), key)
	return result, nil
}
