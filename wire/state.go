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
	Exchange   Exchange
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
	return SessionState{
		Receipts:   IDs{own.Receipts, own.Archived},
		Outbox:     own.Outbox,
		Replies:    own.Replies,
		UserIDs:    r.UserIDs,
		Attributes: r.Attributes,
		Exchange:   r.exchange(),
	}
}

// WithData replaces the data and the session state. The journal goes with the data that
// it described.
func (r Record) WithData(data []byte, version int, s SessionState) Record {
	r.Data, r.UserIDs, r.Attributes = data, s.UserIDs, s.Attributes
	r.Mail = r.Mail.Without(s.Handled)
	own := &r.Meta.Own
	own.SchemaVersion, own.Journal = int64(version), nil
	own.Receipts, own.Archived, own.Outbox, own.Replies = s.Receipts.Recent, s.Receipts.Archived, s.Outbox, s.Replies
	own.Exchange, own.Tracked = s.Exchange, own.Lease
	return r
}

// WithReceipts replaces the receipts alone.
func (r Record) WithReceipts(ids IDs) Record {
	r.Meta.Own.Receipts, r.Meta.Own.Archived = ids.Recent, ids.Archived
	return r
}

// WithHandled marks a letter as handled, so that the next write removes it from the queue. If the
// letter is an operator's patch, it also adds the answer, which is the refusal unless that is empty.
func (s SessionState) WithHandled(letter Letter, refusal string) SessionState {
	s.Handled = with(s.Handled, letter.Index)
	if letter.Label.Patch {
		newest := s.Replies[max(0, len(s.Replies)+1-maxReplies):]
		s.Replies = with(newest, Reply{ID: letter.Label.ID, Refusal: fmt.Sprintf("%.300s", refusal)})
	}
	return s
}

// WithReceipts lists ids as having taken effect.
func (s SessionState) WithReceipts(ids ...string) SessionState {
	s.Receipts = s.Receipts.With(ids...)
	return s
}

// WithParcels adds outgoing mail.
func (s SessionState) WithParcels(parcels []Parcel) SessionState {
	if len(parcels) == 0 {
		return s
	}
	s.Outbox = with(s.Outbox, parcels...)
	return s.WithExchange(parcels[0].ID)
}

// WithoutParcels removes outgoing mail.
func (s SessionState) WithoutParcels(parcels []Parcel) SessionState {
	done := parcelIDs(parcels)
	s.Outbox = without(s.Outbox, func(p Parcel) bool { return done[p.ID] })
	return s
}

// Undelivered returns those of the parcels that are still in the outbox.
func (s SessionState) Undelivered(parcels []Parcel) []Parcel {
	waiting := parcelIDs(s.Outbox)
	return without(parcels, func(p Parcel) bool { return !waiting[p.ID] })
}

func parcelIDs(parcels []Parcel) map[string]bool {
	ids := make(map[string]bool, len(parcels))
	for _, parcel := range parcels {
		ids[parcel.ID] = true
	}
	return ids
}

// StillQueued returns those of some letters' indices that the queue holds.
func (q Queue) StillQueued(indices []int64) []int64 {
	queued := q.indices()
	return without(indices, func(index int64) bool { return !queued[index] })
}

// WithUserID adds or removes a user id.
func (s SessionState) WithUserID(id int64, present bool) SessionState {
	if !present {
		s.UserIDs = without(s.UserIDs, func(other int64) bool { return other == id })
	} else if !slices.Contains(s.UserIDs, id) {
		s.UserIDs = with(s.UserIDs, id)
	}
	return s
}
