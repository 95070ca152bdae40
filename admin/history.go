package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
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
	return onKey(ctx, c, "history", store, key, func(op *ops.Op, key services.Key) (Page[Revision], error) {
		page, err := revisions(op, key, q)
		if err == nil && len(page.Items) == 0 && q.Cursor == "" {
			err = errs.ErrNotFound
		}
		return page, err
	})
}

func revisionOf(r services.Revision) Revision {
	return Revision{string(r.Version), r.At.UTC(), r.Cause, r.Writer, r.Size}
}

func revisions(op *ops.Op, key services.Key, q Query) (page Page[Revision], err error) {
	if op.Backend.History == nil {
		return page, errNoHistory
	}
	limit := min(cmp.Or(max(q.Limit, 0), revisionsPage), 10*revisionsPage)
	found, err := ops.Retry(op, services.DataList, func(ctx context.Context) ([]services.Revision, error) {
		return op.Backend.History.Revisions(ctx, key, services.Version(q.Cursor), limit+1)
	})
	if len(found) > limit {
		found, page.Next = found[:limit], string(found[limit-1].Version)
	}
	for _, r := range found {
		page.Items = append(page.Items, revisionOf(r))
	}
	if err == nil && q.Cursor == "" && operator.KeepsCopies(op) {
		var copies []services.Revision
		copies, err = operator.Copies(op, key)
		for _, copied := range copies {
			later := 0
			for later < len(page.Items) && !page.Items[later].At.Before(copied.At) {
				later++
			}
			page.Items = slices.Insert(page.Items, later, revisionOf(copied))
		}
	}
	return page, err
}

func readVersion(op *ops.Op, key services.Key, version string) (view, error) {
	entry, err := readEntry(op, key, version)
	switch {
	case err != nil:
		return view{}, err
	case version != Current:
		return viewOf(entry)
	}
	found, err := currentView(op, key, entry)
	if err == nil && found.Version == "" {
		err = errs.ErrNotFound
	}
	return found, err
}

func readEntry(op *ops.Op, key services.Key, version string) (services.Entry, error) {
	if version == Current {
		return op.Get(key)
	}
	if op.Backend.History == nil {
		return services.Entry{}, errNoHistory
	}
	var entry services.Entry
	var err error
	switch {
	case names.Check("version", version, 255) != nil:
	case operator.IsCopy(op, version):
		entry, err = operator.ReadCopy(op, key, version)
	default:
		entry, err = ops.Retry(op, services.DataRead, func(ctx context.Context) (services.Entry, error) {
			return op.Backend.History.Revision(ctx, key, services.Version(version))
		})
	}
	if err == nil && entry.Version == "" {
		err = fmt.Errorf("%w: %.80q is not in the key's history", ErrNoVersion, version)
	}
	return entry, err
}

// Diff compares the game's data in two versions. Either may be [Current].
func (c *Client) Diff(ctx context.Context, store, key, from, to string) ([]Change, error) {
	return onKey(ctx, c, "diff", store, key, func(op *ops.Op, key services.Key) ([]Change, error) {
		var data [2][]byte
		err := op.Parallel(2, 2, func(op *ops.Op, i int) error {
			found, err := readVersion(op, key, [...]string{from, to}[i])
			if err == nil && found.Exists() {
				data[i], err = operator.Data(found.Record)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		return Compare(data[0], data[1]), nil
	})
}
