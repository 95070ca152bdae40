package mail

import (
	"errors"
	"slices"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Deliver takes parcels to their recipients, or back to the sender. The parcels must be durably
// stored in the sender's outbox. Any number of servers may deliver them at once, at any time.
//
// It returns the parcels that are done, also with an error. ErrFull means that the others must come
// back, and that the queue has no room for that yet. They can stay in the outbox until it has.
func Deliver(op *ops.Op, from services.Key, parcels []wire.Parcel) (done []wire.Parcel, err error) {
	results := make([]error, len(parcels))
	_ = op.Parallel(len(parcels), ops.FanOut, func(op *ops.Op, i int) error {
		results[i] = deliver(op, from, parcels[i])
		return nil
	})
	for i, result := range results {
		if result == nil {
			done = append(done, parcels[i])
		} else if err == nil || errors.Is(err, errs.ErrFull) {
			err = result
		}
	}
	return done, err
}

func deliver(op *ops.Op, from services.Key, parcel wire.Parcel) error {
	if parcel.Returned {
		return giveBack(op, keyAt(parcel.To), addressOf(from), parcel, parcel.Version)
	}
	arrived, err := offer(op.Reporting("transfer", from), from, parcel)
	if arrived || err != nil {
		return err
	}
	return giveBack(op, from, &parcel.To, parcel, parcel.FromVersion)
}

// giveBack queues a parcel for the key that first sent it, whose store was then at the given schema version.
func giveBack(op *ops.Op, sender services.Key, recipient *wire.Address, parcel wire.Parcel, version *int64) error {
	label := wire.Label{ID: parcel.ID, From: recipient, Returned: true, Version: version}
	return Send(op, sender, Letter{ID: names.RefusalID(parcel.ID), Label: label, Body: parcel.Body})
}

func keyAt(a wire.Address) services.Key { return services.Key{Store: a.Store, Name: a.Key} }

func addressOf(key services.Key) *wire.Address { return &wire.Address{Store: key.Store, Key: key.Name} }

// offer reports whether a parcel is in its recipient's queue.
//
// False sends the parcel back, so it must be final: no other server's try may queue the parcel
// later. So a refusal takes two steps. It is archived, which stops every try that starts later. Then
// the recipient's key is written, which fences every try that had looked at the archive before.
func offer(op *ops.Op, from services.Key, parcel wire.Parcel) (bool, error) {
	to := keyAt(parcel.To)
	label := wire.Label{ID: parcel.ID, From: addressOf(from), Version: parcel.Version, FromVersion: parcel.FromVersion}
	letter := Letter{ID: parcel.ID, Label: label, Body: parcel.Body}
	refusal := names.RefusalID(parcel.ID) + "/final"
	for {
		var refused bool
		decide := func(found commit.Found) (write commit.Write, err error) {
			refused, err = isRefused(op, to, refusal)
			if refused || err != nil {
				return commit.Write{Record: found.Record, Cause: "mail"}, err
			}
			if !found.Exists() {
				if arrived, err := arrivedBeforeErase(op, from, parcel, found); arrived || err != nil {
					return commit.Write{Action: commit.Skip}, err
				}
			}
			return letter.queue(op, found)
		}
		change := commit.Change{Key: to, Repeat: commit.Harmless, Decide: decide}
		result, err := once.Commit(op, wire.MailIDs, parcel.ID, change)
		switch {
		case err == nil && !refused:
			Announce(op, to, result.Record)
			return true, nil
		case err == nil:
			return once.Has(op, to, wire.MailIDs, result.Mail.Seen.IDs, parcel.ID)
		case errors.Is(err, errs.ErrForeign):
			if final, err := isRefusedAndForeign(op, to, refusal); final || err != nil {
				return false, err
			}
		case refused || !errors.Is(err, errs.ErrFull) && !errors.Is(err, services.ErrRefused):
			return false, err
		}
		if err := once.Archive(op, to, wire.MailIDs, []string{refusal}); err != nil {
			return false, err
		}
	}
}

// arrivedBeforeErase is for a recipient without data, which may have been erased with the list of its parcels.
func arrivedBeforeErase(op *ops.Op, from services.Key, parcel wire.Parcel, found commit.Found) (bool, error) {
	arrived, err := once.Archived(op, erasedKeys(parcel.To.Store), wire.MailIDs, parcel.ID)
	if arrived || err != nil || found.Version != "" {
		return arrived, err
	}
	// A parcel leaves its outbox only after it has arrived.
	waiting, err := isInOutbox(op, from, parcel)
	return !waiting, err
}

// erasedKeys stands in the archive for all of a store's erased keys. No real key has its name.
func erasedKeys(store string) services.Key { return services.Key{Store: store} }

// KeepParcelIDs comes before a record is erased. A sender that has crashed may deliver a recent parcel again, whose
// contents the key has passed on. Parcels' ids are random, so they say nothing of the player.
func KeepParcelIDs(op *ops.Op, key services.Key, r wire.Record) error {
	isOther := func(id string) bool { return !names.IsParcelID(id) }
	ids := slices.DeleteFunc(slices.Clone(r.IDs(wire.MailIDs).Recent), isOther)
	return once.Archive(op, erasedKeys(key.Store), wire.MailIDs, ids)
}

// isInOutbox reports false only if the sender's key shows that the parcel has left.
func isInOutbox(op *ops.Op, from services.Key, parcel wire.Parcel) (bool, error) {
	sender, err := commit.ReadAny(op, from)
	return sender.Foreign != nil || len(sender.SessionState().Undelivered([]wire.Parcel{parcel})) > 0, err
}

// isRefused reports whether a refusal is in the archive for good.
func isRefused(op *ops.Op, to services.Key, refusal string) (bool, error) {
	archived, err := once.Archived(op, to, wire.MailIDs, refusal)
	if archived && op.Backend.Traits.EarlyReads {
		// A failover may undo the entry that was read. Archiving it again is harmless, and durable.
		err = once.Archive(op, to, wire.MailIDs, []string{refusal})
	}
	return archived, err
}

// isRefusedAndForeign stands in for the fence when the recipient's key holds no record and so cannot
// be written. If it still holds none after the refusal was archived, no earlier try has a queue to land on.
func isRefusedAndForeign(op *ops.Op, to services.Key, refusal string) (bool, error) {
	refused, err := isRefused(op, to, refusal)
	if !refused || err != nil {
		return false, err
	}
	found, err := commit.ReadAny(op, to)
	return found.Foreign != nil, err
}
