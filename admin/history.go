package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Current stands for a key's newest crash-safe state wherever a version is read.
const Current = "current"

// Revision is one stored version of a key.
type Revision struct {
	Version string    `json:"version"`
	At      time.Time `json:"at"`
	Cause   string    `json:"cause"`
	Writer  string    `json:"writer"`
	Bytes   int       `json:"bytes"`
}

var errNoHistory = fmt.Errorf("this back end keeps no history: %w", errors.ErrUnsupported)

const revisionsPage = 100

// History returns a page of a key's versions, the last written first whatever
// the clocks said. The query's Prefix is not used, and its Limit defaults to 100.
func (c *Client) History(ctx context.Context, store, key string, q Query) (Page[Revision], error) {
	return onKey(ctx, c, "history", store, key, func(e *errand.Errand, key services.Key) (Page[Revision], error) {
		page, err := revisions(e, key, q)
		if err == nil && len(page.Items) == 0 && q.Cursor == "" {
			err = wire.ErrNotFound
		}
		return page, err
	})
}

func revisions(e *errand.Errand, key services.Key, q Query) (page Page[Revision], err error) {
	if e.Backend.History == nil {
		return page, errNoHistory
	}
	limit := min(cmp.Or(max(q.Limit, 0), revisionsPage), 10*revisionsPage)
	found, err := errand.Insist(e, services.DataList, func(ctx context.Context) ([]services.Revision, error) {
		return e.Backend.History.Revisions(ctx, key, services.Version(q.Cursor), limit+1)
	})
	if len(found) > limit {
		found, page.Next = found[:limit], string(found[limit-1].Version)
	}
	for _, r := range found {
		page.Items = append(page.Items, Revision{string(r.Version), r.At.UTC(), r.Cause, r.Writer, r.Size})
	}
	if err == nil && q.Cursor == "" && needsCopies(e) {
		var copies []Revision
		copies, err = keptRevisions(e, key)
		for _, copied := range copies {
			later := 0
			for later < len(page.Items) && !page.Items[later].At.Before(copied.At) {
				later++
			}
			page.Items = slices.Insert(page.Items, later, copied)
		}
	}
	return page, err
}

func readVersion(e *errand.Errand, key services.Key, version string) (errand.Found, error) {
	if version == Current {
		found, err := e.Peek(key)
		if err == nil && found.Version == "" {
			err = wire.ErrNotFound
		}
		return found, err
	}
	if e.Backend.History == nil {
		return errand.Found{}, errNoHistory
	}
	var entry services.Entry
	var err error
	switch {
	case wire.CheckName("version", version, 255) != nil:
	case isKept(e, version):
		entry, err = readKept(e, key, version)
	default:
		entry, err = errand.Insist(e, services.DataRead, func(ctx context.Context) (services.Entry, error) {
			return e.Backend.History.Revision(ctx, key, services.Version(version))
		})
	}
	if err == nil && entry.Version == "" {
		err = fmt.Errorf("%w: %.80q is not in the key's history", ErrNoVersion, version)
	}
	if err != nil {
		return errand.Found{}, err
	}
	return errand.Parse(entry)
}

// Version returns one version of a key as it was stored, or [Current].
func (c *Client) Version(ctx context.Context, store, key, version string) (Profile, error) {
	return onKey(ctx, c, "get", store, key, func(e *errand.Errand, key services.Key) (Profile, error) {
		found, err := readVersion(e, key, version)
		return describe(key, found, err)
	})
}

// Diff compares the game's data in two versions. Either may be [Current].
func (c *Client) Diff(ctx context.Context, store, key, from, to string) ([]Change, error) {
	return onKey(ctx, c, "diff", store, key, func(e *errand.Errand, key services.Key) ([]Change, error) {
		var data [2][]byte
		for i, version := range []string{from, to} {
			found, err := readVersion(e, key, version)
			if err == nil && found.Exists() {
				data[i], err = plain(found.Record)
			}
			if err != nil {
				return nil, err
			}
		}
		return Compare(data[0], data[1]), nil
	})
}

// Restored describes a restore.
type Restored struct {
	// Changes lead from the replaced data to the restored data.
	Changes []Change `json:"changes"`
	// PurchasesSince are receipts that were granted after the restored version.
	// Their goods are gone from the data and they will not be granted again, so
	// the player is owed them.
	PurchasesSince []string `json:"purchasesSince"`
	// Holder is the server whose session the restore ends, if any.
	Holder string `json:"holder,omitzero"`
}

// PreviewRestore tells what [Client.Restore] would do, and changes nothing.
func (c *Client) PreviewRestore(ctx context.Context, store, key, version string) (Restored, error) {
	return onKey(ctx, c, "restore", store, key, func(e *errand.Errand, key services.Key) (Restored, error) {
		old, err := restorable(e, key, version)
		if err != nil {
			return Restored{}, err
		}
		now, err := e.Peek(key)
		if err != nil {
			return Restored{}, err
		}
		return compareRestore(e, key, now.Record, old)
	})
}

// Restore brings back a version's data and schema version. The load count, mail
// and receipts stay current. A live session is asked to hand over first, and
// the history keeps its last state.
func (c *Client) Restore(ctx context.Context, store, key, version string) (Restored, error) {
	return change(ctx, c, "restore", store, key, fmt.Sprintf("version %.80s", version), func(e *errand.Errand, key services.Key) (result Restored, err error) {
		old, err := restorable(e, key, version)
		if err != nil {
			return result, err
		}
		before, err := e.Read(key)
		if err != nil {
			return result, err
		}
		restore := func(r wire.Record) (_ wire.Record, err error) {
			if result, err = compareRestore(e, key, r, old); err != nil {
				return r, err
			}
			return restored(r, old, version, e.Runtime.Now().Unix()), nil
		}
		err = e.Evict(key, func() error {
			_, err := amend(e, key, errand.Amendment{Cause: "restore", Change: restore})
			return err
		})
		holder, _ := before.Holder()
		result.Holder = holder.Server
		return result, err
	})
}

func restorable(e *errand.Errand, key services.Key, version string) (wire.Record, error) {
	if version == Current {
		return wire.Record{}, invalid("restore needs a version from the history")
	}
	old, err := readVersion(e, key, version)
	switch {
	case err != nil:
	case !old.Exists():
		err = fmt.Errorf("%w: that version holds only mail", wire.ErrNotFound)
	case old.Meta.Own.Journal != nil:
		err = invalid("that version was written in the middle of a trade that may not have happened; choose the one before or after it")
	}
	return old.Record, err
}

func restored(r, old wire.Record, version string, now int64) wire.Record {
	if !r.Exists() { // it was deleted by other means than an erase
		r = r.Created(old.Data, 0, now).WithReceipts(old.Books().Receipts).Tagged(old.UserIDs, old.KeyAttributes())
		r.Meta.Count = old.Meta.Count
	}
	r = r.Holding(old.Data, int(old.Meta.Own.Version), r.Books())
	r.Meta.Own.Restored = &wire.Restore{From: version, At: now}
	return r
}

func compareRestore(e *errand.Errand, key services.Key, now, old wire.Record) (Restored, error) {
	after, err := plain(old)
	if err != nil {
		return Restored{}, err
	}
	before, _ := plain(now) // data that cannot be read is what a restore is for
	then, since := old.Books().Receipts, now.Books().Receipts
	if since.Archived > then.Archived {
		archived, err := readArchive(e, key)
		if err != nil {
			return Restored{}, err
		}
		// The oldest in the archive are those that had left the old version's list.
		later := wire.IDs{Recent: archived.Receipts}.Since(then)
		later = later[min(int(max(then.Archived, 0)), len(later)):]
		since.Recent = slices.Concat(wire.IDs{Recent: later}.Since(since), since.Recent)
	}
	holder, _ := now.Holder()
	return Restored{Compare(before, after), purchases(since.Since(then)), holder.Server}, nil
}
