package sqlite

import (
	"context"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// history implements [services.History]. It relies on put and Delete to copy replaced versions to
// the history table, and on the janitor to delete them once they expire.
type history struct {
	db     *engine.DB
	purges *batch.Queue[struct{}, struct{}] // concurrent purges share one Scrub, which reads the whole file
}

func newHistory(db *engine.DB) history {
	return history{db, batch.New(batch.Config[struct{}, struct{}]{
		Workers: 1, Items: 1024, Bytes: 1, Queue: 1024,
		Commit: func(ctx context.Context, _ []*batch.Call[struct{}, struct{}]) error { return db.Scrub(ctx) },
	})}
}

// bothTables selects from a key's current and earlier versions, given its store, name and a version.
func bothTables(columns, comparison string) string {
	where := " WHERE store = ?1 AND name = ?2 AND version " + comparison + " ?3"
	return "SELECT " + columns + " FROM records" + where + " UNION ALL SELECT " + columns + " FROM history" + where
}

func (h history) Revisions(
	ctx context.Context, key services.Key, below services.Version, limit int,
) ([]services.Revision, error) {
	query := bothTables("version, written, cause, writer, length(value)", "<") + " ORDER BY version DESC LIMIT ?4"
	return engine.Read(ctx, h.db.Reads, func(c *engine.Conn) (found []services.Revision) {
		for row := range c.Rows(query, key.Store, key.Name, rules.SerialBound(below), int64(max(limit, 0))) {
			found = append(found, services.Revision{
				Version: rules.Version(row.Int(0)),
				At:      time.UnixMicro(row.Int(1)),
				Cause:   row.Text(2),
				Writer:  row.Text(3),
				Size:    int(row.Int(4)),
			})
		}
		return found
	})
}

func (h history) Revision(ctx context.Context, key services.Key, version services.Version) (services.Entry, error) {
	return engine.Read(ctx, h.db.Reads, func(c *engine.Conn) services.Entry {
		return entryOf(c, c.Row(bothTables(entryColumns, "="), key.Store, key.Name, rules.Serial(version)))
	})
}

func (h history) Purge(ctx context.Context, key services.Key) error {
	if err := deleteHistory(ctx, h.db, "store = ? AND name = ?", key.Store, key.Name); err != nil {
		return err
	}
	_, err := h.purges.Do(ctx, struct{}{})
	return err
}
