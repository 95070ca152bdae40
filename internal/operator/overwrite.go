package operator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/wire"
)

// side is one of the two records of an overwrite, with the ids that have left its lists.
type side struct {
	wire.Record
	archive Archive
}

// receipts returns every id whose change the side's data has had.
func (s side) receipts() wire.IDs {
	return wire.IDs{Recent: slices.Concat(s.archive.Receipts, s.SessionState().Receipts.Recent)}
}

// hasQueued reports whether a letter has ever been in the side's queue. Only its id can show that.
func (s side) hasQueued(letter wire.Letter) bool {
	id := queueID(letter.Label)
	return id != "" && (s.Mail.Seen.IDs.Has(id) || slices.Contains(s.archive.Mail, id))
}

// queueID is the id under which a queue lists a letter, if it has one.
func queueID(label wire.Label) string {
	switch {
	case label.Patch:
		return PatchID(label.ID)
	case label.Returned:
		return names.RefusalID(label.ID)
	case label.From != nil:
		return label.ID
	}
	return cmp.Or(names.CallID(label.ID), names.MailedReceiptID(label.Receipt))
}

// overwrite merges an imported record with the one that it replaces. The incoming one may be older, as
// in a rollback, or newer, as in a move after its rehearsal, or unrelated.
//
// The data is the incoming one's. Counts and used ids never go back, and mail that was paid for stays.
// A letter waits afterwards exactly if the new data lacks its effect and nobody else has had it.
type overwrite struct {
	stored, incoming side
	same             func(a, b jsontext.Value) bool
}

// over returns what to store in place of a record, or ErrNeedsForce.
func (i Import) over(op *ops.Op, stored wire.Record) (next wire.Record, err error) {
	o := overwrite{side{Record: stored}, side{i.Record, i.Archive}, i.Same}
	if i.Record.Meta.Own.Journal != nil {
		o.incoming.Record, err = i.Record.Settled(i.Record.PlayedPast(), wire.MaxData, op.Runtime.Yield)
		if err != nil {
			return next, fmt.Errorf("%w: undoing its unfinished trade: %w", errs.ErrSchema, err)
		}
	}
	if max(stored.Meta.Own.Archived, stored.Mail.Seen.IDs.Archived, i.Record.Meta.Own.Archived) > 0 {
		o.stored.archive, err = ReadArchive(op, i.Key)
	}
	if err == nil && !i.Force {
		err = cmp.Or(o.refuseExchanges(), o.refuseLostGrants(), o.refuseDoubtfulMail())
	}
	if err != nil {
		return next, err
	}
	return o.merged()
}

func (o overwrite) refuseExchanges() error {
	revives := o.stored.Deleted() && o.incoming.Exists()
	if !o.stored.Exists() && !revives { // no data is replaced
		return nil
	}
	return ExchangesBetween(o.stored.Record, o.incoming.Record).Refusal()
}

// refuseLostGrants refuses if an id would stay used although its goods are gone, and it is a purchase's
// or a waiting letter's. The changes of other ids go with the data that the operator asked to replace.
func (o overwrite) refuseLostGrants() error {
	waiting, again := o.waitingIDs(), o.grantedAgain()
	for _, id := range o.stored.receipts().Since(o.incoming.receipts()) {
		receipt, isPurchase := names.Receipt(id)
		switch {
		case slices.Contains(again, id):
		case isPurchase:
			return fmt.Errorf("the new value lacks the purchase %q, whose goods would be lost; %w",
				receipt, ErrNeedsForce)
		case slices.Contains(waiting, id):
			return fmt.Errorf("a message waits in the new value whose id was used long ago, so it would be lost; %w",
				ErrNeedsForce)
		}
	}
	return nil
}

// waitingIDs returns the ids that the incoming letters will list when they are handled.
func (o overwrite) waitingIDs() (ids []string) {
	for _, letter := range o.incoming.Mail.Letters {
		ids = append(ids, letter.IDs()...)
	}
	return ids
}

// grantedAgain returns the ids that only the replaced data has had, and whose letters wait in the
// incoming record. They are taken off the list, so that those letters are handled. An archived id
// counts for ever, so it cannot be.
func (o overwrite) grantedAgain() []string {
	listed := wire.IDs{Recent: o.stored.SessionState().Receipts.Among(o.waitingIDs())}
	return listed.Since(wire.IDs{Recent: slices.Concat(o.stored.archive.Receipts, o.incoming.receipts().Recent)})
}

// refuseDoubtfulMail refuses if a stored letter has no id and the incoming record may have handled it.
func (o overwrite) refuseDoubtfulMail() error {
	for _, letter := range o.onlyIn(o.stored, o.incoming) {
		if o.isDoubtful(letter) {
			return fmt.Errorf("message %d waits and has no id, and the new value may have had it already; %w",
				letter.Index, ErrNeedsForce)
		}
	}
	return nil
}

func (o overwrite) isDoubtful(stored wire.Letter) bool {
	return queueID(stored.Label) == "" && stored.Index <= o.incoming.Mail.Last
}

// onlyIn returns the letters that wait in a and not in b.
func (o overwrite) onlyIn(a, b side) []wire.Letter {
	return slices.DeleteFunc(slices.Clone(a.Mail.Letters), func(letter wire.Letter) bool {
		isLetter := func(other wire.Letter) bool { return o.sameLetter(letter, other) }
		return letter.Body == nil || slices.ContainsFunc(b.Mail.Letters, isLetter)
	})
}

func (o overwrite) sameLetter(a, b wire.Letter) bool {
	nameA, nameB := cmp.Or(queueID(a.Label), a.Label.Token), cmp.Or(queueID(b.Label), b.Label.Token)
	if nameA != "" || nameB != "" {
		return nameA == nameB
	}
	return a.Index == b.Index && o.same(a.Body, b.Body)
}

func (o overwrite) merged() (next wire.Record, err error) {
	stored, state := o.stored.SessionState(), o.incoming.SessionState()
	state.Receipts = union(stored.Receipts, state.Receipts)
	state.Receipts.Recent = state.Receipts.Since(wire.IDs{Recent: o.grantedAgain()})
	state.Replies = stored.Replies
	state.Outbox = o.outbox()

	next = o.incoming.Record
	next.Meta.Holder, next.Meta.Asker = o.stored.Meta.Holder, nil
	next.Meta.Count = max(next.Meta.Count, o.stored.Meta.Count)
	next.Meta.Own.Lease = max(next.Meta.Own.Lease, o.stored.Meta.Own.Lease)
	next.Meta.Own.From = o.stored.Meta.Own.From
	next.Mail, err = o.queue()
	return next.WithData(next.Data, int(next.Meta.Own.SchemaVersion), state), err
}

func union(a, b wire.IDs) wire.IDs {
	a.Archived = max(a.Archived, b.Archived)
	return a.With(b.Recent...)
}

// outbox returns the parcels of both records. But two records with one last exchange have sent the same
// transfers, so one that the stored outbox lacks has arrived. Its recipient may have been erased since,
// with the id that would keep it from arriving again.
func (o overwrite) outbox() []wire.Parcel {
	stored, incoming := o.stored.SessionState(), o.incoming.SessionState()
	added := incoming.WithoutParcels(stored.Outbox).Outbox
	if stored.Exchange != "" && stored.Exchange == incoming.Exchange {
		added = slices.DeleteFunc(slices.Clone(added), func(p wire.Parcel) bool { return !p.Returned })
	}
	return slices.Concat(stored.Outbox, added)
}

// queue returns the incoming letters that have not gone back to their senders, and then the stored
// ones that the incoming record has not had.
func (o overwrite) queue() (queue wire.Queue, err error) {
	stored, incoming := o.stored, o.incoming
	queue = incoming.Mail.Without(o.sentBack())
	queue.Last = max(queue.Last, stored.Mail.Last)
	queue.Seen = stored.Mail.Seen
	queue.Seen.IDs = union(stored.Mail.Seen.IDs, incoming.Mail.Seen.IDs)
	// A forced overwrite must guess. Records that were created in the same second are most likely two
	// versions of one, which number their letters alike.
	related := stored.Meta.Created != 0 && stored.Meta.Created == incoming.Meta.Created
	for _, letter := range o.onlyIn(stored, incoming) {
		if incoming.hasQueued(letter) || related && o.isDoubtful(letter) {
			continue
		}
		queue, err = queue.Posted(letter.Label, letter.Body)
		if err != nil {
			return queue, err
		}
	}
	return queue, nil
}

// sentBack returns the indices of the incoming transfers that have left the stored queue without
// reaching the data. Taking one would have been an exchange, so they were dropped.
func (o overwrite) sentBack() (indices []int64) {
	if o.refuseExchanges() != nil {
		return nil
	}
	for _, letter := range o.onlyIn(o.incoming, o.stored) {
		if isTransfer(letter) && o.stored.hasQueued(letter) {
			indices = append(indices, letter.Index)
		}
	}
	return indices
}
