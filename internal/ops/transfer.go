package ops

import (
	"context"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Deliver takes stored parcels to their keys, or back to the sender. Any number
// of servers may do so at once, at any time: each parcel ends up in one place.
func (op *Op) Deliver(from services.Key, parcels []wire.Parcel) error {
	return task.Each(op.Runtime, len(parcels), FanOut, func(i int) error {
		parcel, own := parcels[i], op.fork().Reporting("transfer", from)
		arrived, err := own.offer(from, parcel)
		if arrived || err != nil {
			return err
		}
		label := wire.Label{ID: parcel.ID, From: &parcel.To, Returned: true}
		return own.Send(from, names.RefusalID(parcel.ID), label, parcel.Body)
	})
}

// offer reports whether a parcel is in its recipient's queue. False is final:
// the refusal is archived first, and then a write to the recipient fences every
// try that looked at the archive before that.
func (op *Op) offer(from services.Key, parcel wire.Parcel) (bool, error) {
	to := services.Key{Store: parcel.To.Store, Name: parcel.To.Key}
	label := wire.Label{ID: parcel.ID, From: &wire.Address{Store: from.Store, Key: from.Name}}
	refusal := names.RefusalID(parcel.ID) + "/final"
	for {
		var refused bool
		record, err := op.WriteOnce(IdempotentWrite{Key: to, Cause: "mail", IDKind: wire.MailIDs, ID: parcel.ID, Repeatable: true,
			Decide: func(found Found) (next wire.Record, err error) {
				refused, err = op.refused(to, refusal)
				if refused || err != nil {
					return found.Record, err
				}
				return op.posted(found, parcel.ID, label, parcel.Body)
			}})
		switch {
		case err == nil && !refused:
			op.Announce(to, record)
			return true, nil
		case err == nil:
			return op.HasID(to, wire.MailIDs, record.Mail.Seen.IDs, parcel.ID)
		case !errors.Is(err, errs.ErrFull) && !errors.Is(err, errs.ErrForeign) && !errors.Is(err, services.ErrRefused):
			return false, err
		}
		if errors.Is(err, errs.ErrForeign) {
			// No queue can be written to, and none that an earlier try read is left.
			refused, err = op.refused(to, refusal)
			if err != nil {
				return false, err
			}
			_, err = op.Read(to)
			if refused && errors.Is(err, errs.ErrForeign) {
				return false, nil
			}
		} else if refused {
			return false, err
		}
		if err := op.Archive(to, wire.MailIDs, []string{refusal}); err != nil {
			return false, err
		}
	}
}

// refused reports whether a refusal is in the archive for good.
func (op *Op) refused(to services.Key, refusal string) (bool, error) {
	archived, err := op.Archived(to, wire.MailIDs, refusal)
	if archived && op.Backend.Traits.EarlyReads {
		// A failover may undo the entry that was read. Archiving it again is harmless, and durable.
		err = op.Archive(to, wire.MailIDs, []string{refusal})
	}
	return archived, err
}

// Flush delivers a record's outgoing mail and, unless a session will, clears it.
func (op *Op) Flush(key services.Key, parcels []wire.Parcel) error {
	if len(parcels) == 0 {
		return nil
	}
	if err := op.Deliver(key, parcels); err != nil {
		return err
	}
	done, err := op.writers.Lock(op.ctx, op.Runtime, key)
	if err != nil {
		return err
	}
	defer done()
	return op.rewrite(key, "transfer", func(found Found) (wire.Record, bool) {
		next := found.Record
		next.Meta.Own.Outbox = found.SessionState().WithoutParcels(parcels).Outbox
		return next, next.Meta.Holder == nil && len(next.Meta.Own.Outbox) < len(found.Meta.Own.Outbox)
	})
}

// FlushSoon flushes in the background. It returns nil if there is nothing to wait for.
func (client Client) FlushSoon(key services.Key, parcels []wire.Parcel) *task.Future {
	if len(parcels) == 0 {
		return nil
	}
	return client.whileListed(key, func(op *Op) error { return op.Flush(key, parcels) })
}

// FlushTaken follows a session that was lost with outgoing mail. Whoever took
// the key may have stored that, and need not live to deliver it.
func (client Client) FlushTaken(key services.Key) {
	client.whileListed(key, func(op *Op) error {
		found, err := op.ReadDurable(key)
		if err != nil && !errors.Is(err, errs.ErrForeign) {
			return err
		}
		return op.Flush(key, found.Meta.Own.Outbox)
	})
}

// FlushDoubted follows a withdrawal from a document that may land yet.
func (client Client) FlushDoubted(key services.Key) {
	client.whileListed(key, func(op *Op) error { return op.rescueKey(key, Suspect{Server: client.Server}) })
}

// whileListed keeps a key in the beats until a flush has left a rescuer nothing to do.
func (client Client) whileListed(key services.Key, flush func(*Op) error) *task.Future {
	flushed := new(task.Future)
	client.Supervisor.List(key, nil)
	client.Background(func() {
		err := flush(client.NewOp(client.Life, PriorityRequest))
		if err == nil {
			client.Supervisor.Unlist(key)
		} else if client.Life.Err() == nil {
			client.Report("transfer", key, fmt.Errorf("outgoing mail stays in the record for now: %w", err))
		}
		flushed.Resolve(err)
	})
	return flushed
}

// AwaitListing returns once a beat has listed the key. The caller must Unlist it unless this fails.
func (client Client) AwaitListing(ctx context.Context, key services.Key) error {
	landed := new(task.Future)
	client.Supervisor.List(key, landed)
	if _, err := landed.Wait(ctx, client.Runtime); err != nil {
		landed.Resolve(err)
		client.Supervisor.Unlist(key)
		return fmt.Errorf("%w: no beat lists the key yet, and without one a crash could strand the transfer", err)
	}
	return nil
}
