package services

import (
	"context"
	"time"
)

// Key names one value.
type Key struct {
	Store string
	Name  string
}

func (k Key) String() string { return k.Store + "/" + k.Name }

// Version names one write of one key. It never repeats for that key, even
// after the key is deleted and created again. The empty Version means "no value".
type Version string

// Entry is a stored value and what the service knows about it.
type Entry struct {
	Value   []byte // JSON; a back end may respell it but keeps its meaning
	Version Version
	Age     time.Duration // since the write, by the service's clock; never negative
	// EditBytes is the length of all [Edit.Changes] since the key was last written whole. Only Get must set it.
	EditBytes int

	UserIDs    []int64
	Attributes []byte // a JSON object, or nil
}

// Write replaces a key's value, user ids and attributes.
type Write struct {
	Key Key
	If  Version // lands only on this version; empty lands only on a missing key

	Value []byte
	// Edit, if not nil, gives the new value in place of Value. It needs [Traits.Edits], and conflicts on
	// a missing key.
	Edit       *Edit
	UserIDs    []int64
	Attributes []byte

	// Cause and Writer label this version in the key's history.
	Cause, Writer string
	// KeepPrevious puts the replaced version in the history. Without it, that
	// version goes there only if it was written in an earlier UTC hour. [History]
	// says how long it stays, which depends on the Cause.
	KeepPrevious bool
}

// Edit gives a record by how it differs from the version that it replaces. The back end keeps the last
// whole value, all Changes since then, and the last Head. Every kind of read passes those to wire.Assemble,
// and so shows a whole value. The writer decides when to send a whole value again.
type Edit struct {
	Head    []byte // never empty
	Changes []byte // appended to the earlier ones; may be empty
	// KeepsData says that the record's Data stays as it was. [History] tells play from other writes by that.
	KeepsData bool
}

// Size is how many bytes a write sends.
func (w Write) Size() int {
	size := len(w.Value) + len(w.Attributes)
	if w.Edit != nil {
		size += len(w.Edit.Head) + len(w.Edit.Changes)
	}
	return size
}

// Listing asks for one page of a store's keys.
type Listing struct {
	Store  string
	Prefix string
	Cursor string // Page.Next of the page before; empty for the first
	Limit  int    // the most items wanted; a back end may return fewer, even none
	Values bool   // fill in each item's Entry
}

// Page is one page of a listing. Only an empty Next ends the listing.
type Page struct {
	Items []Item
	Next  string
}

// Item is a listed key.
type Item struct {
	Name  string
	Entry Entry
}

// DataStore holds values durably: a write that returns nil survives a crash of
// any process or machine. Reads are never stale.
type DataStore interface {
	// Get returns the zero Entry for a missing key. A failed read is an error,
	// never a missing key.
	Get(ctx context.Context, key Key) (Entry, error)
	// Put returns the new version, or ErrConflict.
	Put(ctx context.Context, w Write) (Version, error)
	// Delete removes a key that is at the given version, or returns ErrConflict.
	// No key is at the empty version, so a Delete that names it always conflicts.
	Delete(ctx context.Context, key Key, version Version) error
	List(ctx context.Context, l Listing) (Page, error)
	// Stores names the stores that hold a key.
	Stores(ctx context.Context) ([]string, error)
}

// Revision describes one version of a key.
type Revision struct {
	Version       Version
	At            time.Time // by the service's clock
	Cause, Writer string
	// Size is the value's length. For a version that an [Edit] made, it may be an estimate.
	Size int
}

// History keeps a key's earlier versions for up to 30 days after they were replaced.
// The last version of each UTC hour stays that long. Of the others that writes
// asked to keep, a key has the latest of three kinds, none of which pushes out another:
//
//   - 100 from before and after operators' changes, whose Cause is "patch", "drop",
//     "restore" or "import";
//   - 32 from before and after play, which is any other change to a record's Data
//     unless its Cause is "edit";
//   - 12 of the rest.
//
// Versions of a key that have the same Data share one copy of it.
type History interface {
	// Revisions lists up to limit versions, the last written first, whatever
	// the clock said. It starts below the given version, or with the current
	// one when that is empty.
	Revisions(ctx context.Context, key Key, below Version, limit int) ([]Revision, error)
	// Revision returns the zero Entry for a version that is unknown or malformed.
	Revision(ctx context.Context, key Key, version Version) (Entry, error)
	// Purge removes every earlier version of a key. When it returns, the bytes
	// of all that was deleted are gone from any files that the back end manages.
	Purge(ctx context.Context, key Key) error
}
