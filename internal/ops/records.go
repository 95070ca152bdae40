package ops

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Stored is a record and the version that it was read or written at.
type Stored struct {
	wire.Record
	Version services.Version
}

// Found is the result of a read.
type Found struct {
	Stored
	Entry services.Entry
}

func (f Found) leaseAge() time.Duration { return f.LeaseAge(f.Entry.Age) }

// Get reads a key, trying again until the operation ends.
func (op *Op) Get(key services.Key) (services.Entry, error) {
	return Retry(op, services.DataRead, func(ctx context.Context) (services.Entry, error) { return op.Backend.Data.Get(ctx, key) })
}

// Read reads a record. With ErrForeign, the entry is still returned.
func (op *Op) Read(key services.Key) (Found, error) {
	entry, err := op.Get(key)
	if err != nil {
		return Found{}, err
	}
	return Parse(entry)
}

// Parse reads the record in an entry.
func Parse(entry services.Entry) (Found, error) {
	if entry.Version == "" {
		return Found{}, nil
	}
	record, err := wire.Parse(entry.Value)
	return Found{Stored{record.Tagged(entry.UserIDs, entry.Attributes), entry.Version}, entry}, err
}

// TryPut tries once to replace the record at a version.
func (op *Op) TryPut(key services.Key, next Stored, cause string, keepPrevious bool) (services.Version, error) {
	return op.putValue(services.Write{
		Key: key, If: next.Version, Value: next.Encode(), UserIDs: next.UserIDs, Attributes: next.KeyAttributes(),
		Cause: cause, KeepPrevious: keepPrevious,
	})
}

func (op *Op) putValue(w services.Write) (services.Version, error) {
	w.Writer = op.Server
	return Try(op, services.DataWrite, func(ctx context.Context) (services.Version, error) { return op.Backend.Data.Put(ctx, w) })
}

// Put repeats a write until it is answered. ErrConflict may be the doing of an earlier try.
func (op *Op) Put(w services.Write) (services.Version, error) {
	w.Writer = op.Server
	return Retry(op, services.DataWrite, func(ctx context.Context) (services.Version, error) { return op.Backend.Data.Put(ctx, w) })
}

// Create stores a value that is the same whoever writes it, unless the key exists.
func (op *Op) Create(key services.Key, value []byte, cause string) error {
	_, err := op.Put(services.Write{Key: key, Value: value, Cause: cause})
	if errors.Is(err, services.ErrConflict) {
		return nil
	}
	return err
}

// Delete removes a key that is at the given version, or returns ErrConflict.
func (op *Op) Delete(key services.Key, version services.Version) error {
	return op.RetryErr(services.DataRemove, func(ctx context.Context) error { return op.Backend.Data.Delete(ctx, key, version) })
}

// Each visits the items of a listing, a page at a time.
func (op *Op) Each(listing services.Listing, visit func([]services.Item) error) error {
	for {
		asked := listing
		page, err := Retry(op, services.DataList, func(ctx context.Context) (services.Page, error) { return op.Backend.Data.List(ctx, asked) })
		if err == nil {
			err = visit(page.Items)
		}
		if err != nil || page.Next == "" {
			return err
		}
		listing.Cursor = page.Next
	}
}

// fence stores a value again as it is, which leaves a late write no version to land on.
func (op *Op) fence(key services.Key, found Found) error {
	same := services.Write{
		Key: key, If: found.Version, Value: found.Entry.Value, UserIDs: found.UserIDs, Attributes: found.KeyAttributes(),
		Cause: "fence",
	}
	if same.If == "" {
		same.Value = wire.Record{}.Encode()
	}
	_, err := op.Put(same)
	return err
}

// rewrite makes a change that may be repeated, until it lands or is not needed.
func (op *Op) rewrite(key services.Key, cause string, change func(Found) (wire.Record, bool)) error {
	unanswered := false // a try may have landed
	for {
		found, err := op.Read(key)
		if err != nil {
			return err
		}
		next, needed := change(found)
		switch {
		case needed:
			_, err = op.TryPut(key, Stored{next, found.Version}, cause, false)
			unanswered = MayLand(err)
			err = op.again(err)
		case unanswered:
			// The read may show that try. After confirm, the try is either durable or undone.
			err = op.confirm(key, found.Version)
			unanswered = false
		}
		if !errors.Is(err, errAgain) {
			return err
		}
	}
}

var errAgain = errors.New("read and decide again")

// again turns the result of a write into nil, errAgain or the operation's end.
func (op *Op) again(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, services.ErrConflict):
		return errAgain
	case Answered(err):
		return err
	}
	err = op.Backoff(err)
	if err != nil {
		return err
	}
	return errAgain
}

// Quarantine copies what cannot be used to where an operator will find it.
func (op *Op) Quarantine(key services.Key, value []byte, why error) {
	place := op.Beside(key.Store, names.QuarantineSuffix, key.Name)
	entry, err := op.Get(place)
	if err == nil {
		copied := wire.Quarantined(value, why.Error(), op.Server, op.Unix())
		_, err = op.putValue(services.Write{Key: place, If: entry.Version, Value: copied, Cause: "quarantine", KeepPrevious: true})
	}
	if err != nil {
		op.Report("quarantine", key, fmt.Errorf("%w; copying it to the store %q failed: %w", why, place.Store, err))
		return
	}
	op.Report("quarantine", key, fmt.Errorf("%w; a copy is in the store %q", why, place.Store))
}
