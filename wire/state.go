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
// it described, and a reservation ends.
func (r Record) WithData(data []byte, version int, s SessionState) Record {
	r.Data, r.UserIDs, r.Attributes = data, s.UserIDs, s.Attributes
	r.Mail = r.Mail.Without(s.Handled)
	r.Mail.Seen.Reserved = ""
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
	done := parcelNames(parcels)
	s.Outbox = without(s.Outbox, func(p Parcel) bool { return done[p.name()] })
	return s
}

// SendsMoreThan reports whether the outbox has a parcel that an earlier state's lacks.
func (s SessionState) SendsMoreThan(earlier SessionState) bool {
	return len(s.Outbox) > 0 && len(s.WithoutParcels(earlier.Outbox).Outbox) > 0
}

// Undelivered returns those of the parcels that are still in the outbox.
func (s SessionState) Undelivered(parcels []Parcel) []Parcel {
	waiting := parcelNames(s.Outbox)
	return without(parcels, func(p Parcel) bool { return !waiting[p.name()] })
}

// parcelName tells the parcels of one outbox apart. A key may give back what it has sent to itself, and then has
// two with one id.
type parcelName struct {
	id       string
	returned bool
}

func (p Parcel) name() parcelName { return parcelName{p.ID, p.Returned} }

func parcelNames(parcels []Parcel) map[parcelName]bool {
	names := make(map[parcelName]bool, len(parcels))
	for _, parcel := range parcels {
		names[parcel.name()] = true
	}
	return names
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
