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

	UserIDs    []int64
	Attributes []byte // a JSON object, or nil
}

// Write replaces a key's value, user ids and attributes.
type Write struct {
	Key Key
	If  Version // lands only on this version; empty lands only on a missing key

	Value      []byte
	UserIDs    []int64
	Attributes []byte

	// Cause and Writer label this version in the key's history.
	Cause, Writer string
	// KeepPrevious puts the replaced version in the history. Without it, that
	// version goes there only if it was written in an earlier UTC hour. [History]
	// says how long it stays, which depends on the Cause.
	KeepPrevious bool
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
	Size          int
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
