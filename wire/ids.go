package wire

import (
	"slices"
)

// IDs remembers what has taken effect, for ever. The record holds the recent
// ids. Older ones are first copied to the archive, one key each, and only then
// leave the list, so an id is always in at least one of the two.
type IDs struct {
	Recent   []string `json:"recent,omitempty"`
	Archived int64    `json:"archived,omitzero"` // how many have left the list
}

const (
	recentIDs = 100
	spareIDs  = 28 // ids are archived this many at a time, so that most writes archive nothing
)

// Has reports whether the id is among the recent ones.
func (s IDs) Has(id string) bool { return slices.Contains(s.Recent, id) }

// With adds the ids that are not among the recent ones.
func (s IDs) With(ids ...string) IDs {
	for _, id := range ids {
		if id != "" && !s.Has(id) {
			s.Recent = with(s.Recent, id)
		}
	}
	return s
}

// WithAll is With for many ids. They go first, so they are the first to be archived.
func (s IDs) WithAll(ids []string) IDs {
	listed := setOf(s.Recent)
	var added []string
	for _, id := range ids {
		if !listed[id] {
			listed[id] = true
			added = append(added, id)
		}
	}
	s.Recent = append(added, s.Recent...)
	return s
}

// Overflow returns the ids that are due for the archive.
func (s IDs) Overflow() []string {
	if len(s.Recent) < recentIDs+spareIDs {
		return nil
	}
	return s.Recent[:len(s.Recent)-recentIDs]
}

// Backlog is Overflow, but only once so many ids are due that archiving them must not be put off.
func (s IDs) Backlog() []string {
	if len(s.Recent) < recentIDs+2*spareIDs {
		return nil
	}
	return s.Overflow()
}

// WithoutArchived drops ids that the archive now holds.
func (s IDs) WithoutArchived(archived []string) IDs {
	gone := setOf(archived)
	return IDs{without(s.Recent, func(id string) bool { return gone[id] }), s.Archived + int64(len(archived))}
}

// Among returns those of the ids that are in the list.
func (s IDs) Among(ids []string) []string {
	known := setOf(s.Recent)
	return without(ids, func(id string) bool { return !known[id] })
}

// Since returns the ids that an earlier list lacks.
func (s IDs) Since(earlier IDs) []string {
	known := setOf(earlier.Recent)
	return without(s.Recent, func(id string) bool { return known[id] })
}

// IDKind is which of a record's two lists an archived id came from.
type IDKind string

// The two lists.
const (
	ReceiptIDs IDKind = "receipt"
	MailIDs    IDKind = "mail"
)

// Archived is the value of one key in the archive.
type Archived struct {
	Key  string `json:"key"`
	Kind IDKind `json:"shelf"`
	ID   string `json:"id"`
}

// Encode returns the value to store.
func (a Archived) Encode() []byte { return marshal(a) }

// ParseArchived reads an archive value.
func ParseArchived(value []byte) (Archived, error) { return parse[Archived](value) }

// IDs returns one of the record's lists.
func (r Record) IDs(kind IDKind) IDs {
	if kind == MailIDs {
		return r.Mail.Seen.IDs
	}
	return r.SessionState().Receipts
}

// WithIDs replaces one of the record's lists.
func (r Record) WithIDs(kind IDKind, ids IDs) Record {
	if kind == MailIDs {
		r.Mail.Seen.IDs = ids
		return r
	}
	return r.WithReceipts(ids)
}
