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

func readVersion(e *errand.Errand, key services.Key, version string) (view, error) {
	entry, err := readEntry(e, key, version)
	switch {
	case err != nil:
		return view{}, err
	case version != Current:
		return viewOf(entry)
	}
	found, err := currentView(e, key, entry)
	if err == nil && found.Version == "" {
		err = wire.ErrNotFound
	}
	return found, err
}

func readEntry(e *errand.Errand, key services.Key, version string) (services.Entry, error) {
	if version == Current {
		return e.Get(key)
	}
	if e.Backend.History == nil {
		return services.Entry{}, errNoHistory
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
	return entry, err
}

// Diff compares the game's data in two versions. Either may be [Current].
func (c *Client) Diff(ctx context.Context, store, key, from, to string) ([]Change, error) {
	return onKey(ctx, c, "diff", store, key, func(e *errand.Errand, key services.Key) ([]Change, error) {
		var data [2][]byte
		err := e.Parallel(2, 2, func(e *errand.Errand, i int) error {
			found, err := readVersion(e, key, [...]string{from, to}[i])
			if err == nil && found.Exists() {
				data[i], err = plain(found.Record)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		return Compare(data[0], data[1]), nil
	})
}
