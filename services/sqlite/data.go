package sqlite

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// dataStore implements [services.DataStore]. Concurrent writes share one transaction, in which each
// succeeds or conflicts by itself. SQLite runs one writer at a time, so comparing a version and
// replacing it is atomic.
type dataStore struct {
	db    *engine.DB
	saves saves
}

const entryColumns = "version, written, user_ids, attributes, value"

// entryOf reads a row that starts with entryColumns.
func entryOf(c *engine.Conn, row engine.Row) services.Entry {
	if row == nil {
		return services.Entry{}
	}
	entry := services.Entry{
		Version:    rules.Version(row.Int(0)),
		Age:        rules.Age(time.UnixMicro(row.Int(1)), time.Now()),
		Attributes: row.Blob(3),
		Value:      row.Blob(4),
	}
	if ids := row.Blob(2); ids != nil {
		c.Fail(json.Unmarshal(ids, &entry.UserIDs))
	}
	return entry
}

func (d dataStore) Get(ctx context.Context, key services.Key) (services.Entry, error) {
	return engine.Read(ctx, d.db.Reads, func(c *engine.Conn) services.Entry {
		return entryOf(c, c.Row("SELECT "+entryColumns+" FROM records WHERE store = ? AND name = ?",
			key.Store, key.Name))
	})
}

func (d dataStore) Put(ctx context.Context, w services.Write) (services.Version, error) {
	var ids []byte
	if len(w.UserIDs) > 0 {
		ids, _ = json.Marshal(w.UserIDs) // integers always encode
	}
	return d.saves.Do(ctx, save{
		size:  len(w.Value) + len(w.Attributes),
		apply: func(c *engine.Conn, now time.Time) (services.Version, error) { return put(c, &w, ids, now) },
	})
}

// put does one conditional write. A shared counter of versions would add a page to every commit, so
// each key's version rises by itself. It is at least the time in microseconds, so that versions
// lost by restoring a backup are not used again.
func put(c *engine.Conn, w *services.Write, ids []byte, now time.Time) (services.Version, error) {
	old, at := rules.Serial(w.If), now.UnixMicro()
	version := max(old+1, at)
	update := func(writtenSince int64) bool {
		return c.Exec(`UPDATE records
			SET version = ?, written = ?, cause = ?, writer = ?, user_ids = ?, attributes = ?, value = ?
			WHERE store = ? AND name = ? AND version = ? AND written >= ?`,
			version, at, w.Cause, w.Writer, ids, w.Attributes, w.Value, w.Key.Store, w.Key.Name, old, writtenSince) > 0
	}
	var landed bool
	switch {
	case old == 0:
		version = max(c.Int("SELECT version FROM deleted")+1, at)
		landed = c.Exec("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
			w.Key.Store, w.Key.Name, version, at, w.Cause, w.Writer, ids, w.Attributes, w.Value) > 0
	case !w.KeepPrevious && update(thisHour(now)): // nearly every save: one statement
		landed = true
	default:
		archive(c, w, now)
		landed = update(math.MinInt64)
	}
	if !landed {
		return "", services.ErrConflict
	}
	return rules.Version(version), nil
}

func thisHour(now time.Time) int64 { return now.Truncate(time.Hour).UnixMicro() }

func (d dataStore) Delete(ctx context.Context, key services.Key, version services.Version) error {
	old := rules.Serial(version)
	_, err := d.saves.Do(ctx, save{apply: func(c *engine.Conn, now time.Time) (services.Version, error) {
		archive(c, &services.Write{Key: key, If: version}, now)
		if c.Exec("DELETE FROM records WHERE store = ? AND name = ? AND version = ?", key.Store, key.Name, old) == 0 {
			return "", services.ErrConflict
		}
		c.Exec("UPDATE deleted SET version = max(version, ?)", old)
		return "", nil
	}})
	return err
}

func (d dataStore) List(ctx context.Context, l services.Listing) (services.Page, error) {
	const from = "name FROM records WHERE store = ? AND name >= ? ORDER BY name"
	query := "SELECT " + from
	if l.Values {
		query = "SELECT " + entryColumns + ", " + from
	}
	return engine.Read(ctx, d.db.Reads, func(c *engine.Conn) (page services.Page) {
		limit, bytes := rules.PageItems(l), 0
		for row := range c.Rows(query, l.Store, max(l.Prefix, l.Cursor)) {
			item := services.Item{Name: row.Text(len(row) - 1)}
			if !strings.HasPrefix(item.Name, l.Prefix) {
				break
			}
			if len(page.Items) == limit || bytes >= rules.PageBytes {
				page.Next = item.Name
				break
			}
			if l.Values {
				item.Entry = entryOf(c, row)
				bytes += len(item.Entry.Value)
			}
			page.Items = append(page.Items, item)
		}
		return page
	})
}

func (d dataStore) Stores(ctx context.Context) ([]string, error) {
	return distinct(ctx, d.db, "SELECT store FROM records WHERE store >= ? ORDER BY store LIMIT 1", "")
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
