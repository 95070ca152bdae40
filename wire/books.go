package wire

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Books is everything beside the data that a session owns. It is captured in
// the same instant as the data and never stored apart from it.
type Books struct {
	Receipts   IDs
	Handled    []int64 // letters whose effect is in the data
	Outbox     []Parcel
	Replies    []Reply
	UserIDs    []int64
	Attributes jsontext.Value
}

// Reply is an owner's answer to an operator's patch.
type Reply struct {
	ID      string `json:"id"`
	Refusal string `json:"refusal,omitzero"`
}

const maxReplies = 16

// Books returns the record's books.
func (r Record) Books() Books {
	own := r.Meta.Own
	return Books{IDs{own.Receipts, own.Archived}, nil, own.Outbox, own.Replies, r.UserIDs, r.Attributes}
}

// Holding replaces the data and the books. The journal goes with the data that
// it described.
func (r Record) Holding(data []byte, version int, b Books) Record {
	r.Data, r.UserIDs, r.Attributes = data, b.UserIDs, b.Attributes
	r.Mail = r.Mail.Without(b.Handled)
	own := &r.Meta.Own
	own.Version, own.Journal = int64(version), nil
	own.Receipts, own.Archived, own.Outbox, own.Replies = b.Receipts.Recent, b.Receipts.Archived, b.Outbox, b.Replies
	return r
}

// WithReceipts replaces the receipts alone.
func (r Record) WithReceipts(ids IDs) Record {
	r.Meta.Own.Receipts, r.Meta.Own.Archived = ids.Recent, ids.Archived
	return r
}

// Handling marks a letter as handled.
func (b Books) Handling(index int64) Books {
	b.Handled = with(b.Handled, index)
	return b
}

// Granting lists an id as having taken effect.
func (b Books) Granting(id string) Books {
	b.Receipts = b.Receipts.With(id)
	return b
}

// Replying adds an answer, and forgets the oldest when there are too many.
func (b Books) Replying(reply Reply) Books {
	b.Replies = with(b.Replies[max(0, len(b.Replies)+1-maxReplies):], reply)
	return b
}

// Sending adds outgoing mail.
func (b Books) Sending(parcels []Parcel) Books {
	b.Outbox = with(b.Outbox, parcels...)
	return b
}

// Delivered removes outgoing mail.
func (b Books) Delivered(parcels []Parcel) Books {
	done := parcelIDs(parcels)
	b.Outbox = without(b.Outbox, func(p Parcel) bool { return done[p.ID] })
	return b
}

// Undelivered returns those of the parcels that are still in the outbox.
func (b Books) Undelivered(parcels []Parcel) []Parcel {
	waiting := parcelIDs(b.Outbox)
	return without(parcels, func(p Parcel) bool { return !waiting[p.ID] })
}

func parcelIDs(parcels []Parcel) map[string]bool {
	ids := make(map[string]bool, len(parcels))
	for _, parcel := range parcels {
		ids[parcel.ID] = true
	}
	return ids
}

// After forgets the handled letters that the queue no longer holds.
func (b Books) After(q Queue) Books {
	if len(b.Handled) > 0 {
		queued := q.indices()
		b.Handled = without(b.Handled, func(index int64) bool { return !queued[index] })
	}
	return b
}

// WithUserID adds or removes a user id.
func (b Books) WithUserID(id int64, present bool) Books {
	if !present {
		b.UserIDs = without(b.UserIDs, func(other int64) bool { return other == id })
	} else if !slices.Contains(b.UserIDs, id) {
		b.UserIDs = with(b.UserIDs, id)
	}
	return b
}
