package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Flush delivers the parcels of a key that has no session here, and removes them from its outbox.
// If a session holds the key by then, it removes them itself.
func Flush(op *ops.Op, key services.Key, parcels []wire.Parcel) error {
	parcels, undelivered := Deliver(op, key, parcels)
	if len(parcels) == 0 {
		return undelivered
	}
	decide := func(found commit.Found) (commit.Write, error) {
		next := found.Record
		next.Meta.Own.Outbox = found.SessionState().WithoutParcels(parcels).Outbox
		if next.Meta.Holder != nil || len(next.Meta.Own.Outbox) == len(found.Meta.Own.Outbox) {
			return commit.Write{Action: commit.Skip}, nil
		}
		return commit.Write{Record: next, Cause: "transfer"}, nil
	}
	_, err := once.Commit(op, wire.MailIDs, "", commit.Change{Key: key, Repeat: commit.Harmless, Decide: decide})
	return cmp.Or(err, undelivered)
}

// FlushAllThatFit is Flush for a server that looks after a key's parcels. Those that cannot come back
// to the key's full queue are no error. Whoever empties that queue also delivers them.
func FlushAllThatFit(op *ops.Op, key services.Key, parcels []wire.Parcel) error {
	if err := Flush(op, key, parcels); !errors.Is(err, errs.ErrFull) {
		return err
	}
	return nil
}

// FlushStored is Flush for whatever a key's outbox durably holds.
func FlushStored(op *ops.Op, key services.Key) error {
	found, err := commit.ReadDurable(op, key)
	if err != nil {
		return err
	}
	return Flush(op, key, found.Meta.Own.Outbox)
}

// FlushAfter flushes, in the background, whatever a commit may have left in a key's outbox. If the
// commit is not known to have landed, the key is fenced and read first. The result is nil if there
// is nothing to wait for.
//
// The key stays in this server's beats until the flush is done, so that a rescuer can finish it.
func FlushAfter(c ops.Client, key services.Key, last commit.Result, failure error) *task.Future {
	if failure == nil && len(last.Meta.Own.Outbox) == 0 {
		return nil
	}
	flushed := new(task.Future)
	c.Supervisor.List(key, nil)
	c.Background(func() {
		err := flushAfter(c.NewOp(c.Life, ops.PriorityCaller), key, last, failure)
		if err == nil {
			c.Supervisor.Unlist(key)
		} else if c.Life.Err() == nil {
			c.Report("transfer", key, Undelivered(err))
		}
		flushed.Resolve(err)
	})
	return flushed
}

func flushAfter(op *ops.Op, key services.Key, last commit.Result, failure error) error {
	if failure == nil {
		return FlushAllThatFit(op, key, last.Meta.Own.Outbox)
	}
	if err := last.Fence(op, key); err != nil {
		return err
	}
	found, err := commit.ReadDurable(op, key)
	if err != nil {
		return err
	}
	return FlushAllThatFit(op, key, found.Meta.Own.Outbox)
}

// Undelivered explains a delivery that failed.
func Undelivered(err error) error {
	return fmt.Errorf("outgoing mail stays in the record for now: %w", err)
}

// AwaitListing returns once a beat has listed a key that is about to get parcels. Unless it fails,
// the caller must Unlist the key.
func AwaitListing(ctx context.Context, c ops.Client, key services.Key) error {
	landed := new(task.Future)
	c.Supervisor.List(key, landed)
	if _, err := landed.Wait(ctx, c.Runtime); err != nil {
		landed.Resolve(err)
		c.Supervisor.Unlist(key)
		return fmt.Errorf("%w: no beat lists the key yet, and without one a crash could strand the transfer", err)
	}
	return nil
}

// ListBriefly is AwaitListing for parcels that a handler has sent. Other changes share their write, and must not wait
// for beats that fail. If the server then dies, the parcels wait for the key's next writer.
// The caller must Unlist the key.
func ListBriefly(ctx context.Context, c ops.Client, key services.Key) {
	landed := new(task.Future)
	c.Supervisor.List(key, landed)
	if !landed.Resolved() && c.Supervisor.BeatsLanding() {
		soon, cancel := task.Within(ctx, c.Runtime, 2*c.Config.Heartbeat)
		defer cancel()
		_, _ = landed.Wait(soon, c.Runtime)
	}
	landed.Resolve(nil)
}
