package sqlite

import (
	"context"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// history implements [services.History]. It relies on archive to store replaced versions, on the
// janitor to delete them once they expire, and on a trigger to delete their labels and parts with them.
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

// historyWithParts has each kept version in three columns, which make its value when joined: data,
// value and tail. A version that an earlier release kept is whole in the column value.
const historyWithParts = `(
	SELECT h.rowid AS id, h.*, d.bytes AS data, t.bytes AS tail FROM history h
		LEFT JOIN history_labels l USING (store, name, version)
		LEFT JOIN history_parts d ON (d.store, d.name, d.sum) = (h.store, h.name, l.data)
		LEFT JOIN history_parts t ON (t.store, t.name, t.sum) = (h.store, h.name, l.tail)
)`

const keptSize = "coalesce(length(data), 0) + coalesce(length(value), 0) + coalesce(length(tail), 0)"

// The queries take a store, a name and a version. The first also takes a limit.
const (
	selectRevisions = `
		SELECT version, written, cause, writer, length(value)
		FROM records WHERE store = ?1 AND name = ?2 AND version < ?3
		UNION ALL
		SELECT version, written, cause, writer, ` + keptSize + `
		FROM ` + historyWithParts + ` WHERE store = ?1 AND name = ?2 AND version < ?3
		ORDER BY version DESC LIMIT ?4`
	selectRevision = `
		SELECT ` + entryColumns + `, NULL, NULL FROM records WHERE store = ?1 AND name = ?2 AND version = ?3
		UNION ALL
		SELECT ` + entryColumns + `, data, tail
		FROM ` + historyWithParts + ` WHERE store = ?1 AND name = ?2 AND version = ?3`
)

func (h history) Revisions(
	ctx context.Context, key services.Key, below services.Version, limit int,
) ([]services.Revision, error) {
	return engine.Read(ctx, h.db.Reads, func(c *engine.Conn) (found []services.Revision) {
		for row := range c.Rows(selectRevisions, key.Store, key.Name, rules.SerialBound(below), int64(max(limit, 0))) {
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
		row := c.Row(selectRevision, key.Store, key.Name, rules.Serial(version))
		entry := entryOf(c, row)
		if row != nil {
			entry.Value = slices.Concat(row.Blob(5), entry.Value, row.Blob(6))
		}
		return entry
	})
}

func (h history) Purge(ctx context.Context, key services.Key) error {
	if err := deleteHistory(ctx, h.db, "store = ? AND name = ?", key.Store, key.Name); err != nil {
		return err
	}
	_, err := h.purges.Do(ctx, struct{}{})
	return err
}
