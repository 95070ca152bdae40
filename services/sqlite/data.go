package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// dataStore implements [services.DataStore]. Concurrent calls share one transaction, in which each
// succeeds or conflicts by itself. SQLite runs one writer at a time, so comparing a version and
// replacing it is atomic.
type dataStore struct {
	db    *engine.DB
	saves *saves
}

func (d dataStore) Get(ctx context.Context, key services.Key) (services.Entry, error) {
	found, err := engine.Read(ctx, d.db.Reads, func(c *engine.Conn) record { return readRecord(c, key) })
	return found.assemble(), err
}

func (d dataStore) Put(ctx context.Context, w services.Write) (services.Version, error) {
	versions, err := d.putAll(ctx, []services.Write{w})
	if err != nil {
		return "", err
	}
	return versions[0], nil
}

// putAll implements [services.Backend.PutAll].
func (d dataStore) putAll(ctx context.Context, all []services.Write) ([]services.Version, error) {
	if key, found := repeatedKey(all); found {
		return nil, fmt.Errorf("%w: one transaction writes %v twice", services.ErrRefused, key)
	}
	writes, cost := make([]write, len(all)), 0
	for i, w := range all {
		writes[i] = newWrite(w)
		cost += writes[i].cost()
	}
	apply := func(c *engine.Conn, now time.Time) error { return applyAll(c, writes, now) }
	if err := d.saves.commit(ctx, save{cost, apply}); err != nil {
		return nil, err
	}
	versions := make([]services.Version, len(writes))
	for i := range writes {
		versions[i] = rules.Version(writes[i].serial)
	}
	return versions, nil
}

func repeatedKey(writes []services.Write) (key services.Key, found bool) {
	keys := make([]services.Key, len(writes))
	for i := range writes {
		keys[i] = writes[i].Key
	}
	slices.SortFunc(keys, rules.CompareKeys)
	for i := 1; i < len(keys); i++ {
		if keys[i] == keys[i-1] {
			return keys[i], true
		}
	}
	return services.Key{}, false
}

func (d dataStore) Delete(ctx context.Context, key services.Key, version services.Version) error {
	w := newWrite(services.Write{Key: key, If: version})
	return d.saves.commit(ctx, save{cost: keepCost, apply: func(c *engine.Conn, now time.Time) error {
		if !w.vacate(c, now) {
			return services.ErrConflict
		}
		c.Exec("DELETE FROM bases WHERE store = ? AND name = ?", key.Store, key.Name)
		c.Exec("UPDATE deleted SET version = max(version, ?)", w.old)
		return nil
	}})
}

func (d dataStore) List(ctx context.Context, l services.Listing) (services.Page, error) {
	const where = " WHERE b.store = ? AND b.name >= ? ORDER BY b.name"
	query := "SELECT b.name FROM bases b" + where
	if l.Values {
		query = "SELECT " + recordColumns + ", b.name FROM " + currentVersions + where
	}
	var records []record
	page, err := engine.Read(ctx, d.db.Reads, func(c *engine.Conn) (page services.Page) {
		records = nil
		limit, bytes := rules.PageItems(l), 0
		for row := range c.Rows(query, l.Store, max(l.Prefix, l.Cursor)) {
			name := row.Text(len(row) - 1)
			if !strings.HasPrefix(name, l.Prefix) {
				break
			}
			if len(page.Items) == limit || bytes >= rules.PageBytes {
				page.Next = name
				break
			}
			page.Items = append(page.Items, services.Item{Name: name})
			if l.Values {
				found := recordOf(c, services.Key{Store: l.Store, Name: name}, row)
				records = append(records, found)
				bytes += len(found.base) + len(found.changes)
			}
		}
		return page
	})
	if err != nil {
		return services.Page{}, err
	}
	for i, found := range records {
		page.Items[i].Entry = found.assemble()
	}
	return page, nil
}

func (d dataStore) Stores(ctx context.Context) ([]string, error) {
	return distinct(ctx, d.db, "SELECT store FROM bases WHERE store >= ? ORDER BY store LIMIT 1", "")
}

// distinct lists the values of an index's first column that start with prefix,
// with one seek for each, however many rows share it.
func distinct(ctx context.Context, db *engine.DB, firstFrom, prefix string) ([]string, error) {
	return engine.Read(ctx, db.Reads, func(c *engine.Conn) (names []string) {
		for row := c.Row(firstFrom, prefix); row != nil && strings.HasPrefix(row.Text(0), prefix); {
			names = append(names, row.Text(0))
			row = c.Row(firstFrom, row.Text(0)+"\x00")
		}
		return names
	})
}
