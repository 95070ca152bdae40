// Package importers brings players over from other data libraries, each on
// their first load. Put one of its importers in keepblox.StoreOptions.Import.
//
// An old store is only read. A value that the old library still has locked is
// waited for, a failed read is never a new player, and a value that is not in
// the library's format fails the load with keepblox.ErrForeign.
//
// Lapis and DocumentService store how many of their migrations the data has had,
// and a load runs only the store's Migrations above that number. If the two lists
// differ, set Options.ConvertVersioned.
//
// ProfileStore's and ProfileService's records need no importer.
package importers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Options say where the old data is. With none set, it is at the profile's own
// key, and the write that first claims the key replaces it.
type Options struct {
	// Store names the old store. Backend, Scope and Key need it.
	Store string
	// Backend holds the old store. The default is the server's own.
	Backend *services.Backend
	// Scope is the old store's scope, on a back end that has scopes: services/opencloud.
	Scope string
	// Key gives a player's old key, or false for a player who cannot have one.
	// The default is the same key.
	Key func(key string) (old string, ok bool)
	// Convert turns the old data into a JSON object at schema version 0. An error
	// fails the load. Convert cannot tell which migrations the old library has run,
	// so data that has had any fails with keepblox.ErrInvalid; use ConvertVersioned.
	Convert func(old []byte) ([]byte, error)
	// ConvertVersioned takes the place of Convert where versions matter. It gets the
	// old data and the old library's version, which is 0 if the library stores none.
	// It returns a JSON object and the number of the store's Migrations that the
	// object has already had. An error fails the load.
	//
	// By default the version is carried as it is, so the store's Migrations must
	// begin with the old library's, in the same order.
	ConvertVersioned func(old []byte, version int) ([]byte, int, error)
	// LockAge is the age at which an old lock counts as abandoned. The default is
	// the old library's own.
	LockAge time.Duration
	// AllowEmpty accepts an old store that holds no key at all. Without it the
	// load fails, as a mistyped store or scope would make every player a new one.
	AllowEmpty bool
	// DropUpdates lets DataKeep import a player without the global updates that
	// wait for them. Without it that player's load fails.
	DropUpdates bool
}

// fetchFunc finds the entry for an old key.
type fetchFunc func(ctx context.Context, from *services.Backend, key services.Key) (services.Entry, error)

// library is one old library's way of keeping a player.
type library struct {
	name    string
	lockAge time.Duration
	// fetch is nil for a library that keeps the entry at the old key itself.
	fetch fetchFunc
	// storePerPlayer means that Options.Store itself holds nothing.
	storePerPlayer bool
	// unwrap returns an error for a value that is not this library's.
	unwrap func(entry services.Entry, now time.Time) (contents, error)
}

// contents is what an old library's value holds, with its wrapper removed.
type contents struct {
	data    jsontext.Value
	version int // how many of the old library's migrations the data has had
	userIDs []int64
	updates bool // DataKeep's global updates wait for the player
	locked  bool
	lockAge time.Duration
}

func (l library) importer(o Options) keepblox.Importer {
	if o.LockAge != 0 {
		l.lockAge = o.LockAge
	}
	// A mistyped store would make every player a new one. So until one import has shown that the
	// old store holds a key, a missing player makes it check for one.
	var storeChecked atomic.Bool
	storeChecked.Store(o.AllowEmpty || o.Store == "" || l.storePerPlayer)
	return func(ctx context.Context, r keepblox.ImportRequest) (keepblox.Imported, error) {
		entry, err := l.find(ctx, o, r)
		if err == nil && entry.Version == "" && !storeChecked.Load() {
			err = o.checkNotEmpty(ctx, r)
		}
		if err != nil {
			return keepblox.Imported{}, fmt.Errorf("%s: %w", l.name, err)
		}
		storeChecked.Store(true)
		if entry.Version == "" {
			return keepblox.Imported{}, nil
		}
		imported, err := l.open(o, entry, r.Now)
		if _, wrongOptions := errors.AsType[optionsError](err); wrongOptions {
			// ErrForeign would blame the stored value, and have a sound one copied to quarantine.
			return keepblox.Imported{}, fmt.Errorf("%s: %w", l.name, err)
		}
		if err != nil {
			return keepblox.Imported{}, fmt.Errorf("%w: the value from %s cannot be imported: %w",
				keepblox.ErrForeign, l.name, err)
		}
		return imported, nil
	}
}

// scoped is a data store whose service has scopes.
type scoped interface {
	InScope(scope string) services.DataStore
}

func (l library) find(ctx context.Context, o Options, r keepblox.ImportRequest) (services.Entry, error) {
	switch {
	case o.LockAge != 0 && o.LockAge < time.Second:
		return services.Entry{}, misuse("Options.LockAge is %v; it must be a second or more", o.LockAge)
	case o.Convert != nil && o.ConvertVersioned != nil:
		return services.Entry{}, misuse("Options.Convert and Options.ConvertVersioned are both set; keep one")
	case o.Store == "" && (o.Backend != nil || o.Scope != "" || o.Key != nil || l.fetch != nil):
		return services.Entry{}, misuse("Options.Store must name the old store")
	case o.Store == "":
		return r.Here, nil
	}
	key := services.Key{Store: o.Store, Name: r.Key}
	if o.Key != nil {
		var ok bool
		key.Name, ok = o.Key(r.Key)
		if !ok {
			return services.Entry{}, nil
		}
	}
	if l.fetch != nil {
		return l.fetch(ctx, cmp.Or(o.Backend, r.Backend), key)
	}
	data, err := o.data(r)
	if err != nil {
		return services.Entry{}, err
	}
	return data.Get(ctx, key)
}

func (o Options) data(r keepblox.ImportRequest) (services.DataStore, error) {
	data := cmp.Or(o.Backend, r.Backend).Data
	if o.Scope == "" {
		return data, nil
	}
	scopes, ok := data.(scoped)
	if !ok {
		return nil, misuse("Options.Scope is %q, but the old store's back end has no scopes", o.Scope)
	}
	return scopes.InScope(o.Scope), nil
}

// checkNotEmpty fails unless the old store holds a key.
func (o Options) checkNotEmpty(ctx context.Context, r keepblox.ImportRequest) error {
	data, err := o.data(r)
	if err != nil {
		return err
	}
	for listing := (services.Listing{Store: o.Store, Limit: 1}); ; {
		page, err := data.List(ctx, listing)
		switch {
		case err != nil:
			return fmt.Errorf("listing the old store, which Options.AllowEmpty skips: %w", err)
		case len(page.Items) > 0:
			return nil
		case page.Next == "":
			return misuse("the old store %q holds no key; check Options.Store, Scope and Backend, or set AllowEmpty",
				o.Store)
		}
		listing.Cursor = page.Next
	}
}

func (l library) open(o Options, entry services.Entry, now time.Time) (keepblox.Imported, error) {
	old, err := l.unwrap(entry, now)
	if err != nil {
		return keepblox.Imported{}, err
	}
	if old.locked && old.lockAge < l.lockAge {
		return keepblox.Imported{Source: l.name, Locked: true}, nil
	}
	if old.updates && !o.DropUpdates {
		return keepblox.Imported{}, errors.New("global updates wait for the player and would be lost; " +
			"let an old server apply them, or set Options.DropUpdates")
	}
	data, version, err := o.convert(old)
	if err != nil {
		return keepblox.Imported{}, err
	}
	if !wire.IsTable(data) {
		return keepblox.Imported{}, errNotTable
	}
	for _, id := range entry.UserIDs {
		if !slices.Contains(old.userIDs, id) {
			old.userIDs = append(old.userIDs, id)
		}
	}
	return keepblox.Imported{
		Source:  l.name,
		Data:    data,
		Version: version,
		UserIDs: old.userIDs,
		InPlace: o.Store == "",
	}, nil
}

// convert gives the data to import, and its schema version as the new store counts it.
func (o Options) convert(old contents) (data []byte, version int, err error) {
	switch {
	case o.ConvertVersioned != nil:
		data, version, err = o.ConvertVersioned(old.data.Clone(), old.version)
		if err != nil {
			return nil, 0, fmt.Errorf("Options.ConvertVersioned: %w", err)
		}
		return data, version, nil
	case o.Convert == nil:
		return old.data, old.version, nil
	case old.version != 0:
		// Calling the result version 0 could repeat a migration, and keeping the old version could skip one.
		return nil, 0, misuse("the old data is at version %d, and Options.Convert is not told the version; "+
			"use Options.ConvertVersioned instead", old.version)
	}
	data, err = o.Convert(old.data.Clone())
	if err != nil {
		return nil, 0, fmt.Errorf("Options.Convert: %w", err)
	}
	return data, 0, nil
}

// optionsError is a mistake in the Options. Trying again cannot help, so it also matches
// ErrRefused, which ends the load.
type optionsError struct{ error }

func (m optionsError) Unwrap() []error { return []error{m.error, services.ErrRefused} }

func misuse(format string, args ...any) error {
	return optionsError{fmt.Errorf("%w: %s", keepblox.ErrInvalid, fmt.Sprintf(format, args...))}
}
