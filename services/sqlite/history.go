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

// history implements [services.History]. It relies on writes to keep the versions that they replace,
// and on the janitor to delete those once they expire.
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

// keptVersions has all that the history holds of each version. The columns data, value and tail make
// its base when joined, unless it borrows the key's current base. A version without a label is whole
// in the column value.
const keptVersions = `(
	SELECT v.*, l.data = x'' AS borrows, d.bytes AS data, t.bytes AS tail, e.base, e.edit_bytes, e.head
	FROM history_versions v
		LEFT JOIN history_labels l USING (store, name, version)
		LEFT JOIN history_edits e USING (store, name, version)
		LEFT JOIN history_parts d ON (d.store, d.name, d.sum) = (v.store, v.name, l.data)
		LEFT JOIN history_parts t ON (t.store, t.name, t.sum) = (v.store, v.name, l.tail)
)`

// keptSize leaves out a borrowed base.
const keptSize = `coalesce(length(data), 0) + coalesce(length(value), 0) + coalesce(length(tail), 0)
	+ coalesce(edit_bytes, 0)`

// The queries take a store, a name and a version. The first also takes a limit.
const (
	baseSize        = "coalesce((SELECT length(value) FROM bases WHERE store = ?1 AND name = ?2), 0)"
	selectRevisions = `
		SELECT coalesce(h.version, b.version) AS serial, coalesce(h.written, b.written), coalesce(h.cause, b.cause),
			coalesce(h.writer, b.writer), ` + baseSize + ` + coalesce(h.spilled + length(h.recent), 0)
		FROM ` + currentVersions + ` WHERE b.store = ?1 AND b.name = ?2 AND serial < ?3
		UNION ALL
		SELECT version, written, cause, writer, ` + keptSize + ` + iif(borrows, ` + baseSize + `, 0)
		FROM ` + keptVersions + ` WHERE store = ?1 AND name = ?2 AND version < ?3
		ORDER BY serial DESC LIMIT ?4`
	selectKept = `
		SELECT version, written, user_ids, attributes, head, edit_bytes, borrows, base, data, value, tail
		FROM ` + keptVersions + ` WHERE store = ? AND name = ? AND version = ?`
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
	found, err := engine.Read(ctx, h.db.Reads, func(c *engine.Conn) record {
		if row := c.Row(selectKept, key.Store, key.Name, rules.Serial(version)); row != nil {
			return keptRecordOf(c, key, row)
		}
		if current := readRecord(c, key); current.entry.Version == version {
			return current
		}
		return record{}
	})
	return found.assemble(), err
}

// keptRecordOf reads a row of selectKept, and the changes that belong to it.
func keptRecordOf(c *engine.Conn, key services.Key, row engine.Row) record {
	kept := record{entry: entryOf(c, row), head: row.Blob(4)}
	editBytes, borrows := row.Int(5), row.Int(6) != 0
	if borrows {
		current := readRecord(c, key)
		kept.base, kept.changes = current.base, current.changes
	} else {
		kept.base = slices.Concat(row.Blob(8), row.Blob(9), row.Blob(10))
		kept.changes = readChanges(c, key, row.Int(7), editBytes)
	}
	if int64(len(kept.changes)) < editBytes {
		c.Fail(errMissingChanges(key))
		return record{}
	}
	kept.changes = kept.changes[:editBytes]
	return kept
}

func (h history) Purge(ctx context.Context, key services.Key) error {
	if err := deleteHistory(ctx, h.db, "store = ? AND name = ?", key.Store, key.Name); err != nil {
		return err
	}
	_, err := h.purges.Do(ctx, struct{}{})
	return err
}
