package wire

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// SessionState is everything beside the data that a session owns. It is captured in
// the same instant as the data and never stored apart from it.
type SessionState struct {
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

// SessionState returns the record's session state.
func (r Record) SessionState() SessionState {
	own := r.Meta.Own
	return SessionState{IDs{own.Receipts, own.Archived}, nil, own.Outbox, own.Replies, r.UserIDs, r.Attributes}
}

// WithData replaces the data and the session state. The journal goes with the data that
// it described.
func (r Record) WithData(data []byte, version int, b SessionState) Record {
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

// WithHandled marks a letter as handled, so that the next write removes it from the queue. If the
// letter is an operator's patch, it also adds the answer, which is the refusal unless that is empty.
func (b SessionState) WithHandled(letter Letter, refusal string) SessionState {
	b.Handled = with(b.Handled, letter.Index)
	if letter.Label.Patch {
		newest := b.Replies[max(0, len(b.Replies)+1-maxReplies):]
		b.Replies = with(newest, Reply{ID: letter.Label.ID, Refusal: fmt.Sprintf("%.300s", refusal)})
	}
	return b
}

// WithReceipt lists an id as having taken effect.
func (b SessionState) WithReceipt(id string) SessionState {
	b.Receipts = b.Receipts.With(id)
	return b
}

// WithParcels adds outgoing mail.
func (b SessionState) WithParcels(parcels []Parcel) SessionState {
	b.Outbox = with(b.Outbox, parcels...)
	return b
}

// WithoutParcels removes outgoing mail.
func (b SessionState) WithoutParcels(parcels []Parcel) SessionState {
	done := parcelIDs(parcels)
	b.Outbox = without(b.Outbox, func(p Parcel) bool { return done[p.ID] })
	return b
}

// Undelivered returns those of the parcels that are still in the outbox.
func (b SessionState) Undelivered(parcels []Parcel) []Parcel {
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
func (b SessionState) After(q Queue) SessionState {
	if len(b.Handled) > 0 {
		queued := q.indices()
		b.Handled = without(b.Handled, func(index int64) bool { return !queued[index] })
	}
	return b
}

// WithUserID adds or removes a user id.
func (b SessionState) WithUserID(id int64, present bool) SessionState {
	if !present {
		b.UserIDs = without(b.UserIDs, func(other int64) bool { return other == id })
	} else if !slices.Contains(b.UserIDs, id) {
		b.UserIDs = with(b.UserIDs, id)
	}
	return b
}
