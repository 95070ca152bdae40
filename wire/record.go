package wire

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/errs"
)

// MaxData is the most bytes that a profile's data may take as stored.
const MaxData = 4 << 20

// Record is the whole value of a key, in ProfileStore's shape. Without Data it
// is not a profile yet: the key is missing, or holds only mail.
type Record struct {
	Data       jsontext.Value `json:"Data,omitzero"`
	Meta       Meta           `json:"MetaData"`
	Mail       Queue          `json:"GlobalUpdates"`
	UserIDs    []int64        `json:"UserIds,omitzero"`
	Attributes jsontext.Value `json:"RobloxMetaData,omitzero"`
	Unknown    jsontext.Value `json:",embed"`
}

// Meta is ProfileStore's part of the record.
type Meta struct {
	Created int64          `json:"ProfileCreateTime,omitzero"`
	Count   int64          `json:"SessionLoadCount"` // the load count, which each claim raises
	Updated int64          `json:"LastUpdate,omitzero"`
	Holder  *LockOwner     `json:"ActiveSession,omitzero"`    // nil if the key is free
	Asker   *LockOwner     `json:"ForceLoadSession,omitzero"` // the server that last asked for the key
	Own     Own            `json:"KeepBlox,omitzero"`
	Unknown jsontext.Value `json:",embed"`
}

// Own is KeepBlox's part of the record.
type Own struct {
	// Lease is raised by each of the holder's writes. One that stands still for long shows a dead holder.
	Lease int64 `json:"lease"`
	// Session is the id of the last KeepBlox session to claim the key. It stays after the release.
	Session string `json:"owner,omitzero"`
	// BeatsReliable is the holder's word that others may take the silence of its beats for its death.
	BeatsReliable bool `json:"memory,omitzero"`
	// Snap is the number of the session's last snapshot that is no newer than the record.
	Snap int64 `json:"snap,omitzero"`
	// Stamp is the load count and the stamp of the session's last write. "fence" is its stored name.
	Stamp [2]int64 `json:"fence,omitzero"`
	// DataStamp is the stamp of the session's last write of data. Only a back end that takes edits has it.
	DataStamp int64 `json:"data,omitzero"`
	// Quiet is a lease, and for how many milliseconds it had stood still at the last write by another.
	Quiet [2]int64 `json:"quiet,omitzero"`
	// Pin is a lease, and for how many milliseconds from that write the holder refuses to hand over.
	Pin [2]int64 `json:"pin,omitzero"`
	// Loan lasts until the holder's next write at most.
	Loan *Loan `json:"loan,omitzero"`
	// deleted is stored only while the key has no data. See Record.Deleted.
	deleted bool
	// From is the last session that lost the key to a takeover.
	From *Origin `json:"from,omitzero"`
	// Owed, which only the original KeepBlox writes, is a session whose snapshot has yet to be stored.
	Owed *Origin `json:"owed,omitzero"`
	// SchemaVersion is the schema version of the data.
	SchemaVersion int64 `json:"schemaVersion,omitzero"`

	// Tracked is the lease at the last write by a release that keeps Exchange up to date.
	Tracked int64 `json:"tracked,omitzero"`

	// These five are part of the SessionState.
	Exchange Exchange `json:"exchange,omitzero"`
	Receipts []string `json:"receipts,omitempty"`
	Archived int64    `json:"archived,omitzero"`
	Outbox   []Parcel `json:"outbox,omitempty"`
	Replies  []Reply  `json:"replies,omitempty"`

	Journal  *Journal `json:"trade,omitzero"`
	Imported string   `json:"importedFrom,omitzero"` // the older system that the data came from
	Restored *Restore `json:"restored,omitzero"`

	Unknown jsontext.Value `json:",embed"`
}

// Restore marks the last restore of a record.
type Restore struct {
	From string `json:"from"`
	At   int64  `json:"at"`
}

// Parse reads a stored value. Anything that is neither a profile nor a mail
// queue gives ErrForeign. The record's Data shares the value's memory.
func Parse(value []byte) (Record, error) {
	var top struct {
		Data       place          `json:"Data"`
		Meta       *Meta          `json:"MetaData"`
		Mail       *Queue         `json:"GlobalUpdates"`
		UserIDs    []int64        `json:"UserIds"`
		Attributes jsontext.Value `json:"RobloxMetaData"`
		// A key without data has no MetaData, so its outgoing mail and a deleted document's ids are kept here.
		Outbox   []Parcel       `json:"KeepBloxOutbox"`
		Receipts IDs            `json:"KeepBloxReceipts"`
		Deleted  bool           `json:"KeepBloxDeleted"`
		Unknown  jsontext.Value `json:",embed"`
	}
	if err := unmarshal(value, &top); err != nil {
		return Record{}, fmt.Errorf("%w (%w)", errs.ErrForeign, err)
	}
	data := top.Data.in(value)
	switch {
	case top.Mail == nil:
		return Record{}, fmt.Errorf("%w (it has no GlobalUpdates)", errs.ErrForeign)
	case top.Meta == nil && isAbsent(data):
		own := Own{Outbox: top.Outbox, deleted: top.Deleted}
		r := Record{Meta: Meta{Own: own}, Mail: *top.Mail, Unknown: top.Unknown}
		return r.WithReceipts(top.Receipts), nil
	case top.Meta == nil:
		return Record{}, fmt.Errorf("%w (it has no MetaData)", errs.ErrForeign)
	case !IsTable(data):
		return Record{}, fmt.Errorf("%w (its Data is not an object or a list)", errs.ErrForeign)
	}
	// Another release may have added the data.
	own := &top.Meta.Own
	own.Outbox = append(own.Outbox, top.Outbox...)
	own.Receipts = append(own.Receipts, top.Receipts.Recent...)
	own.Archived += top.Receipts.Archived
	return Record{data, *top.Meta, *top.Mail, top.UserIDs, top.Attributes, top.Unknown}, nil
}

// Exists reports whether the record is a profile.
func (r Record) Exists() bool { return r.Data != nil }

// Encode returns the value to store.
func (r Record) Encode() []byte {
	if !r.Exists() {
		return marshal(&struct {
			Mail     Queue          `json:"GlobalUpdates"`
			Outbox   []Parcel       `json:"KeepBloxOutbox,omitempty"`
			Receipts IDs            `json:"KeepBloxReceipts,omitempty"`
			Deleted  bool           `json:"KeepBloxDeleted,omitzero"`
			Unknown  jsontext.Value `json:",embed"`
		}{r.Mail, r.Meta.Own.Outbox, r.IDs(ReceiptIDs), r.Deleted(), r.Unknown})
	}
	if r.LacksData() {
		panic("wire: encoding a record without its data")
	}
	// The encoder would scan all of the data again, so the data is spliced in instead.
	data := r.Data
	r.Data = nil
	return spliced(`{"Data":`, data, &r)
}

// Created turns a missing or mail-only record into a free profile.
func (r Record) Created(data []byte, version int, now int64) Record {
	r.Data = data
	own := r.Meta.Own.withoutData()
	own.SchemaVersion = int64(version)
	r.Meta = Meta{Created: now, Updated: now, Own: own, Unknown: jsontext.Value(`{"MetaTags":[]}`)}
	return r
}

// Uncreated undoes Created, and keeps the mail and the ids.
func (r Record) Uncreated() Record {
	return Record{Meta: Meta{Own: r.Meta.Own.withoutData()}, Mail: r.Mail, Unknown: r.Unknown}
}

// withoutData is the part that a key keeps while it has no data.
func (o Own) withoutData() Own {
	return Own{Outbox: o.Outbox, Receipts: o.Receipts, Archived: o.Archived, deleted: o.deleted}
}

// AsDeleted removes a document, and keeps the mail and the ids.
func (r Record) AsDeleted() Record {
	r.Meta.Own.deleted = true
	return r.Uncreated()
}

// Deleted tells a document that was deleted from a key that has never had data. What it held may be elsewhere now.
func (r Record) Deleted() bool { return !r.Exists() && r.Meta.Own.deleted }

// WithMailOf returns the record with the parts of another that any server may change while a key is held: its
// queue, its request, and the age of its lease.
func (r Record) WithMailOf(other Record) Record {
	r.Mail, r.Meta.Asker, r.Meta.Own.Quiet = other.Mail, other.Meta.Asker, other.Meta.Own.Quiet
	return r
}

// OnlyMailedSince reports whether the record differs from an earlier one in nothing but new letters and the
// other parts of WithMailOf.
func (r Record) OnlyMailedSince(earlier Record) bool {
	kept := len(earlier.Mail.Letters)
	if kept > len(r.Mail.Letters) || !slices.EqualFunc(earlier.Mail.entries(), r.Mail.entries()[:kept], sameText) {
		return false
	}
	return r.Mail.Seen.Reserved == earlier.Mail.Seen.Reserved && bytes.Equal(r.Encode(), earlier.WithMailOf(r).Encode())
}

// Tagged adds the user ids and attributes that were set on the key alone, so
// that the next write does not wipe them.
func (r Record) Tagged(userIDs []int64, attributes []byte) Record {
	for _, id := range userIDs {
		if !slices.Contains(r.UserIDs, id) {
			r.UserIDs = with(r.UserIDs, id)
		}
	}
	if len(attributes) == 0 || slices.Equal(attributes, r.Attributes) {
		return r
	}
	all, own := members(attributes), members(r.Attributes)
	maps.Copy(all, own)
	if len(all) > len(own) {
		r.Attributes, _ = json.Marshal(all, json.Deterministic(true)) // members of valid JSON always encode
	}
	return r
}

// KeyAttributes is what to set on the key itself: an object, or nil.
func (r Record) KeyAttributes() []byte {
	if r.Attributes.Kind() != '{' {
		return nil
	}
	return r.Attributes
}

func members(object jsontext.Value) map[string]jsontext.Value {
	all := map[string]jsontext.Value{}
	if object.Kind() == '{' {
		_ = unmarshal(object, &all) // what is not an object has no members
	}
	return all
}

// Quarantined is the value kept in the quarantine store.
func Quarantined(value []byte, why string, server string, now int64) []byte {
	entry := struct {
		Value  jsontext.Value `json:"value,omitzero"`
		Bytes  []byte         `json:"bytes,omitzero"`
		Why    string         `json:"why"`
		At     int64          `json:"at"`
		Server string         `json:"jobId"`
	}{Value: value, Why: why, At: now, Server: server}
	if !entry.Value.IsValid() {
		entry.Value, entry.Bytes = nil, value
	}
	return marshal(entry)
}
