package memory

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/btree"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/wire"
)

// dataStore implements [services.DataStore] and [services.History]. Versions come from one count of
// all writes, so none repeats. It keeps the byte slices that it is given without copying them, and
// relies on callers not to change them.
type dataStore struct {
	guard
	now    func() time.Time
	writes int64
	stores map[string]*store               // none is empty
	past   map[services.Key][]keptRevision // in order of writing
}

// store holds the current version of each key, and the keys' names in order for listing.
type store struct {
	current map[string]*revision
	names   *btree.BTreeG[string]
}

type revision struct {
	serial        int64
	written       time.Time
	value         *value
	attributes    []byte
	userIDs       []int64
	cause, writer string
}

// value is what a version holds. It is put together when it is first read.
type value struct {
	base, changes []byte
	whole         func() []byte
}

func newValue(base, changes, head []byte) *value {
	return &value{base, changes, sync.OnceValue(func() []byte { return wire.Assemble(base, changes, head) })}
}

// valueAfter returns what a write leaves of a version, which is nil for a missing key.
func valueAfter(old *revision, w services.Write) *value {
	if w.Edit == nil {
		return newValue(w.Value, nil, nil)
	}
	return newValue(old.value.base, slices.Concat(old.value.changes, w.Edit.Changes), w.Edit.Head)
}

func (r *revision) entry(now time.Time) services.Entry {
	if r == nil {
		return services.Entry{}
	}
	return services.Entry{
		Value:      r.value.whole(),
		EditBytes:  len(r.value.changes),
		Version:    rules.Version(r.serial),
		Age:        rules.Age(r.written, now),
		UserIDs:    slices.Clone(r.userIDs),
		Attributes: r.attributes,
	}
}

// is reports whether r has the version v. A nil r is a missing key, whose version is empty.
func (r *revision) is(v services.Version) bool {
	if r == nil {
		return v == ""
	}
	return r.serial == rules.Serial(v)
}

func (d *dataStore) current(key services.Key) *revision {
	if s := d.stores[key.Store]; s != nil {
		return s.current[key.Name]
	}
	return nil
}

func (d *dataStore) Get(ctx context.Context, key services.Key) (services.Entry, error) {
	if err := d.enter(ctx); err != nil {
		return services.Entry{}, err
	}
	defer d.exit()
	return d.current(key).entry(d.now()), nil
}

func (d *dataStore) Put(ctx context.Context, w services.Write) (services.Version, error) {
	versions, err := d.putAll(ctx, []services.Write{w})
	if err != nil {
		return "", err
	}
	return versions[0], nil
}

func (d *dataStore) putAll(ctx context.Context, writes []services.Write) ([]services.Version, error) {
	if err := d.enter(ctx); err != nil {
		return nil, err
	}
	defer d.exit()
	for _, w := range writes {
		if old := d.current(w.Key); !old.is(w.If) || old == nil && w.Edit != nil {
			return nil, services.ErrConflict
		}
	}
	versions := make([]services.Version, len(writes))
	for i, w := range writes {
		versions[i] = d.put(w)
	}
	return versions, nil
}

// put makes a write whose condition holds.
func (d *dataStore) put(w services.Write) services.Version {
	old, now := d.current(w.Key), d.now()
	s := d.stores[w.Key.Store]
	if s == nil {
		s = &store{current: map[string]*revision{}, names: btree.NewOrderedG[string](treeDegree)}
		d.stores[w.Key.Store] = s
	}
	if old == nil {
		s.names.ReplaceOrInsert(w.Key.Name)
	} else {
		d.replace(old, w, now)
	}
	d.writes++
	s.current[w.Key.Name] = &revision{
		serial:     d.writes,
		written:    now,
		value:      valueAfter(old, w),
		attributes: w.Attributes,
		userIDs:    slices.Clone(w.UserIDs),
		cause:      w.Cause,
		writer:     w.Writer,
	}
	return rules.Version(d.writes)
}

func (d *dataStore) Delete(ctx context.Context, key services.Key, version services.Version) error {
	if err := d.enter(ctx); err != nil {
		return err
	}
	defer d.exit()
	old := d.current(key)
	if old == nil || !old.is(version) {
		return services.ErrConflict
	}
	d.replace(old, services.Write{Key: key}, d.now())
	s := d.stores[key.Store]
	delete(s.current, key.Name)
	s.names.Delete(key.Name)
	if len(s.current) == 0 {
		delete(d.stores, key.Store)
	}
	return nil
}

func (d *dataStore) List(ctx context.Context, l services.Listing) (services.Page, error) {
	var page services.Page
	if err := d.enter(ctx); err != nil {
		return page, err
	}
	defer d.exit()
	s := d.stores[l.Store]
	if s == nil {
		return page, nil
	}
	now, limit := d.now(), rules.PageItems(l)
	s.names.AscendGreaterOrEqual(max(l.Prefix, l.Cursor), func(name string) bool {
		if !strings.HasPrefix(name, l.Prefix) {
			return false
		}
		if len(page.Items) == limit {
			page.Next = name
			return false
		}
		item := services.Item{Name: name}
		if l.Values {
			item.Entry = s.current[name].entry(now)
		}
		page.Items = append(page.Items, item)
		return true
	})
	return page, nil
}

func (d *dataStore) Stores(ctx context.Context) ([]string, error) {
	if err := d.enter(ctx); err != nil {
		return nil, err
	}
	defer d.exit()
	return slices.Sorted(maps.Keys(d.stores)), nil
}
