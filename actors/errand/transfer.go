package errand

import (
	"context"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Deliver takes stored parcels to their keys, or back to the sender. Any number
// of servers may do so at once, at any time: each parcel ends up in one place.
func (e *Errand) Deliver(from services.Key, parcels []wire.Parcel) error {
	return task.Each(e.Runtime, len(parcels), FanOut, func(i int) error {
		parcel, own := parcels[i], e.fork().Reporting("transfer", from)
		arrived, err := own.offer(from, parcel)
		if arrived || err != nil {
			return err
		}
		label := wire.Label{ID: parcel.ID, From: &parcel.To, Returned: true}
		return own.Send(from, wire.RefusalID(parcel.ID), label, parcel.Body)
	})
}

// offer reports whether a parcel is in its recipient's queue. False is final:
// the refusal is archived first, and then a write to the recipient fences every
// try that looked at the archive before that.
func (e *Errand) offer(from services.Key, parcel wire.Parcel) (bool, error) {
	to := services.Key{Store: parcel.To.Store, Name: parcel.To.Key}
	label := wire.Label{ID: parcel.ID, From: &wire.Address{Store: from.Store, Key: from.Name}}
	refusal := wire.RefusalID(parcel.ID) + "/final"
	for {
		var refused bool
		record, err := e.WriteOnce(Once{Key: to, Cause: "mail", Shelf: wire.MailShelf, ID: parcel.ID, Repeatable: true,
			Decide: func(found Found) (next wire.Record, err error) {
				if refused, err = e.refused(to, refusal); refused || err != nil {
					return found.Record, err
				}
				return e.posted(found, parcel.ID, label, parcel.Body)
			}})
		switch {
		case err == nil && !refused:
			e.Announce(to, record)
			return true, nil
		case err == nil:
			return e.Knows(to, wire.MailShelf, record.Mail.Seen.IDs, parcel.ID)
		case !errors.Is(err, wire.ErrFull) && !errors.Is(err, wire.ErrForeign) && !errors.Is(err, services.ErrRefused):
			return false, err
		}
		if errors.Is(err, wire.ErrForeign) {
			// No queue can be written to, and none that an earlier try read is left.
			if refused, err = e.refused(to, refusal); err != nil {
				return false, err
			}
			if _, err = e.Read(to); refused && errors.Is(err, wire.ErrForeign) {
				return false, nil
			}
		} else if refused {
			return false, err
		}
		if err := e.Archive(to, wire.MailShelf, []string{refusal}); err != nil {
			return false, err
		}
	}
}

// refused reports whether a refusal is in the archive for good.
func (e *Errand) refused(to services.Key, refusal string) (bool, error) {
	archived, err := e.Archived(to, wire.MailShelf, refusal)
	if archived && e.Backend.Traits.EarlyReads {
		// A failover may undo the entry that was read. Archiving it again is harmless, and durable.
		err = e.Archive(to, wire.MailShelf, []string{refusal})
	}
	return archived, err
}

// Flush delivers a record's outgoing mail and, unless a session will, clears it.
func (e *Errand) Flush(key services.Key, parcels []wire.Parcel) error {
	if len(parcels) == 0 {
		return nil
	}
	if err := e.Deliver(key, parcels); err != nil {
		return err
	}
	done, err := e.writers.Take(e.ctx, e.Runtime, key)
	if err != nil {
		return err
	}
	defer done()
	return e.rewrite(key, "transfer", func(found Found) (wire.Record, bool) {
		next := found.Record
		next.Meta.Own.Outbox = found.Books().Delivered(parcels).Outbox
		return next, next.Meta.Holder == nil && len(next.Meta.Own.Outbox) < len(found.Meta.Own.Outbox)
	})
}

// FlushSoon flushes in the background. It returns nil if there is nothing to wait for.
func (d Desk) FlushSoon(key services.Key, parcels []wire.Parcel) *task.Outcome {
	if len(parcels) == 0 {
		return nil
	}
	return d.whileListed(key, func(e *Errand) error { return e.Flush(key, parcels) })
}

// FlushTaken follows a session that was lost with outgoing mail. Whoever took
// the key may have stored that, and need not live to deliver it.
func (d Desk) FlushTaken(key services.Key) {
	d.whileListed(key, func(e *Errand) error {
		found, err := e.ReadDurable(key)
		if err != nil && !errors.Is(err, wire.ErrForeign) {
			return err
		}
		return e.Flush(key, found.Meta.Own.Outbox)
	})
}

// FlushDoubted follows a withdrawal from a document that may land yet.
func (d Desk) FlushDoubted(key services.Key) {
	d.whileListed(key, func(e *Errand) error { return e.rescueKey(key, Vigil{Server: d.Server}) })
}

// whileListed keeps a key in the beats until a flush has left a rescuer nothing to do.
func (d Desk) whileListed(key services.Key, flush func(*Errand) error) *task.Outcome {
	flushed := new(task.Outcome)
	d.Supervisor.List(key, nil)
	d.Background(func() {
		err := flush(d.Errand(d.Life, Asking))
		if err == nil {
			d.Supervisor.Unlist(key)
		} else if d.Life.Err() == nil {
			d.Report("transfer", key, fmt.Errorf("outgoing mail stays in the record for now: %w", err))
		}
		flushed.Settle(err)
	})
	return flushed
}

// AwaitListing returns once a beat has listed the key. The caller must Unlist it unless this fails.
func (d Desk) AwaitListing(ctx context.Context, key services.Key) error {
	landed := new(task.Outcome)
	d.Supervisor.List(key, landed)
	if _, err := landed.Wait(ctx, d.Runtime); err != nil {
		landed.Settle(err)
		d.Supervisor.Unlist(key)
		return fmt.Errorf("%w: no beat lists the key yet, and without one a crash could strand the transfer", err)
	}
	return nil
}
