package profilestore

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
)

// View is a profile that was read without a session. Changing it stores nothing
// until SetAsync.
type View[T any] struct {
	Key              string
	Data             T
	FirstSessionTime time.Time
	SessionLoadCount int64
	UserIDs          []int64
	// Session is the job id of the server that held the profile, if any.
	Session string
	// Version names this version for [Store.GetVersionAsync].
	Version string

	store *Store[T]
}

// GetAsync reads a profile's newest crash-safe state. A key without a profile gives nil.
func (s *Store[T]) GetAsync(ctx context.Context, key string) (*View[T], error) {
	return s.GetVersionAsync(ctx, key, admin.Current)
}

// GetVersionAsync is GetAsync with a version. An unknown one gives nil.
func (s *Store[T]) GetVersionAsync(ctx context.Context, key, version string) (*View[T], error) {
	found, err := operate(s.module, func(c *admin.Client) (admin.Profile, error) {
		return c.Version(ctx, s.Name, key, version)
	})
	switch {
	case errors.Is(err, keepblox.ErrNotFound), errors.Is(err, admin.ErrNoVersion):
		return nil, nil
	case err != nil:
		return nil, err
	case found.Problem != "":
		return nil, &keepblox.Error{
			Op:    "get",
			Store: s.Name,
			Key:   key,
			Err:   errors.Join(keepblox.ErrForeign, errors.New(found.Problem)),
		}
	case found.Data == nil: // only mail
		return nil, nil
	}
	data, err := keepblox.Migrate(s.options, found.Data, int(found.SchemaVersion))
	if err != nil {
		return nil, &keepblox.Error{Op: "get", Store: s.Name, Key: key, Err: errors.Unwrap(err)}
	}
	view := &View[T]{
		Key: key, Data: data, FirstSessionTime: found.Created, SessionLoadCount: found.LoadCount,
		UserIDs: found.UserIDs, Version: found.Version, store: s,
	}
	if found.Lock != nil {
		view.Session = found.Lock.Server
	}
	return view, nil
}

// SetAsync replaces the profile's data with the view's. A session on another
// server is asked to end first; one on this server goes on with the new data.
func (v *View[T]) SetAsync(ctx context.Context) error {
	s := v.store
	// An open profile must not share memory with the view.
	text, err := keepblox.MigrateDown(s.options, v.Data, 0)
	if err != nil {
		return err
	}
	replace := func(d *T) (err error) {
		*d, err = keepblox.Migrate(s.options, text, 0)
		return err
	}
	elsewhere, err := s.isHeldElsewhere(ctx, v.Key)
	if err != nil {
		return err
	}
	// An edit would leave a session elsewhere running, and ProfileStore's SetAsync ends that.
	if !elsewhere {
		err := s.inner.Edit(ctx, v.Key, replace, keepblox.Create())
		if !errors.Is(err, keepblox.ErrInUse) {
			return err
		}
	}
	p, err := s.inner.Load(ctx, v.Key)
	if err != nil {
		return err
	}
	return errors.Join(p.Update(replace), p.Release(ctx))
}

func (s *Store[T]) isHeldElsewhere(ctx context.Context, key string) (bool, error) {
	found, err := operate(s.module, func(c *admin.Client) (admin.Profile, error) {
		return c.Version(ctx, s.Name, key, admin.Current)
	})
	if errors.Is(err, keepblox.ErrNotFound) {
		return false, nil
	}
	return found.Lock != nil && found.Lock.Server != s.module.Server().ID(), err
}

// SortDirection is the order of a version query.
type SortDirection bool

// The directions.
const (
	Ascending  SortDirection = false
	Descending SortDirection = true
)

// VersionQuery steps through a key's history. It is not safe for concurrent use.
type VersionQuery[T any] struct {
	store    *Store[T]
	key      string
	sort     SortDirection
	from, to time.Time

	listed   bool
	versions []string
}

// VersionQuery asks for the versions written between two times, both included.
// A zero time sets no bound.
func (s *Store[T]) VersionQuery(key string, sort SortDirection, minDate, maxDate time.Time) *VersionQuery[T] {
	return &VersionQuery[T]{store: s, key: key, sort: sort, from: minDate, to: maxDate}
}

// NextAsync returns the next version, or nil after the last. After an error it
// can be called again.
func (q *VersionQuery[T]) NextAsync(ctx context.Context) (*View[T], error) {
	if !q.listed {
		versions, err := operate(q.store.module, func(c *admin.Client) ([]string, error) { return q.list(ctx, c) })
		if err != nil && !errors.Is(err, keepblox.ErrNotFound) {
			return nil, err
		}
		q.listed, q.versions = true, versions
	}
	for len(q.versions) > 0 {
		view, err := q.store.GetVersionAsync(ctx, q.key, q.versions[0])
		if err != nil && !errors.Is(err, keepblox.ErrForeign) {
			return nil, err
		}
		q.versions = q.versions[1:]
		if view != nil {
			return view, nil
		}
	}
	return nil, nil
}

func (q *VersionQuery[T]) list(ctx context.Context, c *admin.Client) (versions []string, err error) {
	for page, first := (admin.Page[admin.Revision]{}), true; first || page.Next != ""; first = false {
		page, err = c.History(ctx, q.store.Name, q.key, admin.Query{Cursor: page.Next})
		if err != nil {
			return nil, err
		}
		for _, r := range page.Items {
			if !r.At.Before(q.from) && (q.to.IsZero() || !r.At.After(q.to)) {
				versions = append(versions, r.Version)
			}
		}
	}
	if q.sort == Ascending {
		slices.Reverse(versions)
	}
	return versions, nil
}
