// Package catalog records each store's kind and type in the back end, so that a process which has not
// opened a store can still tell what it holds.
//
// It guarantees that a store's recorded kind changes only to one that its keys show. A type is that of the last
// server to open the store at its schema version. It relies on package commit.
package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// Kind is what a store's keys hold.
type Kind string

// The kinds, as they are stored and as errors name them.
const (
	Profiles  Kind = "profiles"
	Documents Kind = "shared documents"
)

// Entry is what is recorded of one store. The zero value is that of a store without a record.
type Entry struct {
	Kind    Kind           `json:"kind"`
	Types   []Type         `json:"types,omitempty"` // by rising schema version
	Unknown jsontext.Value `json:",embed"`
}

// Type is a store's type at one schema version.
type Type struct {
	Version int64 `json:"version"`
	// Schema is the text of a JSON Schema. As a string, it keeps its numbers and nulls on every back end.
	Schema string `json:"schema"`
}

// maxTypes is how many of the newest schema versions keep their type.
const maxTypes = 16

// Type returns the JSON Schema of the store's data at a schema version, or nil if none is recorded.
func (e Entry) Type(version int64) []byte {
	for _, t := range e.Types {
		if t.Version == version {
			return []byte(t.Schema)
		}
	}
	return nil
}

// with returns the entry with a type added or replaced.
func (e Entry) with(added Type) Entry {
	byVersion := map[int64]Type{}
	for _, t := range append(slices.Clip(e.Types), added) {
		byVersion[t.Version] = t
	}
	versions := slices.Sorted(maps.Keys(byVersion))
	e.Types = nil
	for _, version := range versions[max(0, len(versions)-maxTypes):] {
		e.Types = append(e.Types, byVersion[version])
	}
	return e
}

func keyOf(store string) services.Key { return services.Key{Store: names.CatalogStore, Name: store} }

func parse(store string, stored services.Entry) (entry Entry, err error) {
	if stored.Version == "" {
		return entry, nil
	}
	if err := json.Unmarshal(stored.Value, &entry); err != nil {
		return entry, fmt.Errorf("%w: %s is not the record of a store: %w", errs.ErrForeign, keyOf(store), err)
	}
	return entry, nil
}

// Read returns what is recorded of a store.
func Read(op *ops.Op, store string) (Entry, error) {
	stored, err := op.Get(keyOf(store))
	if err != nil {
		return Entry{}, err
	}
	return parse(store, stored)
}

// ErrOtherKind means that a store holds another kind of value than its opener expects.
var ErrOtherKind = fmt.Errorf("%w: the store is of another kind", errs.ErrInvalid)

// Record notes a store's kind and type, or returns ErrOtherKind. If what it reads is not of another
// kind, it calls noConflict before it goes on. recorded says that the kind is then certain.
func Record(op *ops.Op, store string, kind Kind, t Type, noConflict func(recorded bool)) error {
	decide := func(found commit.Found) (write commit.Write, err error) {
		entry, err := parse(store, found.Entry)
		if err != nil {
			return write, err
		}
		held := entry.Kind
		if held == "" {
			noConflict(false)
		}
		// A record may be of a server that opened the store by mistake, so the keys count for more.
		if held != kind {
			var shown Kind
			shown, err = kindOfKeys(op, store)
			held = cmp.Or(shown, held)
		}
		switch {
		case err != nil:
			return write, err
		case held != "" && held != kind:
			return write, fmt.Errorf("%w: it holds %s, so %s need another name", ErrOtherKind, held, kind)
		case entry.Kind == kind:
			noConflict(true)
		}
		next := entry
		if entry.Kind != kind {
			next.Kind, next.Types = kind, nil
		}
		next = next.with(t)
		if reflect.DeepEqual(next, entry) {
			return commit.Write{Action: commit.Skip}, nil
		}
		write.Cause = "catalog"
		write.Value, err = json.Marshal(next)
		return write, err
	}
	change := commit.Change{Key: keyOf(store), AnyValue: true, Repeat: commit.Harmless, Decide: decide}
	_, err := commit.Commit(op, change)
	return err
}

// kindOfKeys tells the kind of a store from the first of its keys that have data. It returns no kind if
// they show neither or both, or if the back end refuses to list them.
func kindOfKeys(op *ops.Op, store string) (Kind, error) {
	pages := 1000
	if op.Backend.Budget != nil {
		pages = 4 // each value costs a rationed read
	}
	listing := services.Listing{Store: store, Limit: 8, Values: true}
	for range pages {
		page, err := op.List(listing)
		if ops.Rejected(err) {
			break
		}
		if kind, found := kindOf(page.Items); found || err != nil || page.Next == "" {
			return kind, err
		}
		listing.Cursor = page.Next
	}
	return "", nil
}

// kindOf returns the kind that some keys agree on, and whether any of them shows one.
func kindOf(items []services.Item) (kind Kind, found bool) {
	var profiles, documents bool
	for _, item := range items {
		record := commit.Parse(item.Entry).Record
		profiles = profiles || record.Meta.Count > 0
		// An imported profile may never have been locked either, but only this library's writes leave marks.
		seen := record.Mail.Seen
		marked := seen.Writes > 0 || len(seen.IDs.Recent) > 0
		documents = documents || record.Document() && record.Meta.Created != 0 && marked
	}
	switch {
	case profiles && !documents:
		return Profiles, true
	case documents && !profiles:
		return Documents, true
	}
	return "", profiles
}

// Exists reports whether a store is recorded or holds a key.
func Exists(op *ops.Op, store string) (bool, error) {
	// The back end may refuse this client the catalog, and let it list the store.
	if entry, err := Read(op, store); entry.Kind != "" || err != nil && !errors.Is(err, services.ErrRefused) {
		return err == nil, err
	}
	// A page may be empty without being the last.
	for listing := (services.Listing{Store: store, Limit: 1}); ; {
		page, err := op.List(listing)
		if err != nil || len(page.Items) > 0 || page.Next == "" {
			return len(page.Items) > 0, err
		}
		listing.Cursor = page.Next
	}
}
