// Package mail moves letters between keys.
//
// A letter waits in its recipient's record until a handler takes it. A transfer's letters are first
// stored as parcels in the sender's outbox, by the same commit that takes their contents from the
// sender, and are delivered from there.
//
// The package guarantees that a letter with an id is queued once, and that each stored parcel ends
// up in exactly one queue: its recipient's, or else its sender's. It relies on a key with parcels
// being listed in some server's beats, so that a rescuer delivers them if that server dies.
package mail

import (
	"cmp"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/notice"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// purchaseRoom is how many bytes other mail leaves to purchases, where a whole record's size is limited.
const purchaseRoom = 8 << 10

// Letter is mail to be sent.
type Letter struct {
	// ID, as the recipient's queue lists it, makes a repeat harmless. It may be empty.
	ID    string
	Label wire.Label
	Body  []byte
	// Check, if set, sees the recipient's record. Its error stops the letter.
	Check func(wire.Record) error

	// alsoID is listed beside ID. A letter that repeats only this one is still queued, so that its
	// handler uses up the other too.
	alsoID string
}

// FromCaller returns the letter of a game or an operator. The id and the receipt may be empty, and
// version is nil unless the sender knows the schema version of the recipient's store.
func FromCaller(id, receipt string, version *int64, body []byte) Letter {
	return Letter{
		ID:     cmp.Or(names.MailedReceiptID(receipt), names.CallID(id)),
		alsoID: names.CallID(id),
		Label:  wire.Label{ID: id, Receipt: receipt, Once: id != "", Version: version},
		Body:   body,
	}
}

// Send queues a letter, and tells the key's holder.
func Send(op *ops.Op, to services.Key, letter Letter) error {
	if letter.ID == "" {
		letter.Label.Token = task.NewToken(op.Runtime)
	}
	decide := func(found commit.Found) (commit.Write, error) { return letter.queue(op, found) }
	result, err := once.Commit(op, wire.MailIDs, letter.ID, commit.Change{Key: to, Decide: decide})
	if err == nil {
		Announce(op, to, result.Record)
	}
	return err
}

// queue returns the write that adds the letter to a record.
func (l Letter) queue(op *ops.Op, found commit.Found) (write commit.Write, err error) {
	if l.Check != nil {
		if err := l.Check(found.Record); err != nil {
			return write, err
		}
	}
	next := found.KeepingLeaseAge()
	next.Mail, err = next.Mail.Posted(l.Label, l.Body)
	if err != nil {
		return write, err
	}
	limit := op.Backend.Traits.ValueBytes
	size := op.Size(found.Entry.Value) + op.Size(l.Body) + 2*ops.LockRoom
	if l.Label.Receipt == "" {
		size += purchaseRoom
	}
	if limit > 0 && size > limit {
		return write, fmt.Errorf("%w: the record is near the back end's limit of %d bytes", errs.ErrFull, limit)
	}
	next.Mail.Seen.IDs = next.Mail.Seen.IDs.With(l.ID, l.alsoID)
	return commit.Write{Record: next, Cause: "mail"}, nil
}

// Announce tells a key's holder, or a document's watchers, that its record has changed.
func Announce(op *ops.Op, key services.Key, r wire.Record) {
	// A store of documents on this server applies the mail at once, and then tells the watchers itself.
	if applied := op.OnMail.Call(op.Context(), key); !applied && (r.Document() || !r.Exists()) {
		notice.Publish(op.Client, names.DocumentTopic(key.Store, key.Name), wire.Listed)
	}
	notice.Reread(op.Client, key, r)
}
