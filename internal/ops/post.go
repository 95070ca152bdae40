package ops

import (
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// lockRoom is kept free in a record whose whole size is limited, so that
// whatever was stored can still be claimed.
const lockRoom = 1024

// Send queues a letter, once for each id, and tells the key's holder.
func (op *Op) Send(key services.Key, id string, label wire.Label, body []byte) error {
	return op.SendIf(key, id, label, body, func(wire.Record) error { return nil })
}

// SendIf is Send, but only onto a record that passes the check.
func (op *Op) SendIf(key services.Key, id string, label wire.Label, body []byte, check func(wire.Record) error) error {
	record, err := op.WriteOnce(IdempotentWrite{Key: key, Cause: "mail", IDKind: wire.MailIDs, ID: id, Decide: func(found Found) (wire.Record, error) {
		if err := check(found.Record); err != nil {
			return found.Record, err
		}
		return op.posted(found, id, label, body)
	}})
	if err == nil {
		op.Announce(key, record)
	}
	return err
}

func (op *Op) posted(found Found, id string, label wire.Label, body []byte) (next wire.Record, err error) {
	next = found.Aged(found.leaseAge())
	next.Mail, err = next.Mail.Posted(label, body)
	if err != nil {
		return next, err
	}
	if limit := op.Backend.Traits.ValueBytes; limit > 0 && len(found.Entry.Value)+len(body)+2*lockRoom > limit {
		return next, fmt.Errorf("%w: the record is near the back end's limit of %d bytes", errs.ErrFull, limit)
	}
	next.Mail.Seen.IDs = next.Mail.Seen.IDs.With(id)
	return next, nil
}

// Announce tells a key's holder, or a document's watchers, that it has changed.
func (op *Op) Announce(key services.Key, r wire.Record) {
	if shared := op.OnMail.call(op.ctx, key); !shared && (r.Document() || !r.Exists()) {
		op.Publish(names.DocumentTopic(key.Store, key.Name), wire.Listed)
	}
	op.NotifyHolder(key, r)
}
