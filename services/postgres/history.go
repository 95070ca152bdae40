package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

// history implements [services.History]. It relies on keepblox.archive to store replaced versions, on
// the janitor to delete them once they expire, and on a trigger to delete their labels and parts with them.
type history struct {
	db       *database
	versions string // allVersions or wholeVersions
}

func newHistory(db *database, schema int) history {
	const firstWithParts = 3
	if schema < firstWithParts {
		return history{db, wholeVersions}
	}
	return history{db, allVersions}
}

// wholeVersions is allVersions for a schema in which versions share no parts.
const wholeVersions = ` FROM (
		SELECT version, written, store, name, cause, writer, user_ids, attributes, value, length(value) AS size
		FROM keepblox.records
		UNION ALL
		SELECT version, written, store, name, cause, writer, user_ids, attributes, value, length(value)
		FROM keepblox.history
	) versions WHERE keepblox.writable() AND store = $1 AND name = $2`

// allVersions has the current and earlier versions of the key $1, $2. A kept version that has no
// label was stored whole, by an earlier release.
const allVersions = ` FROM (
		SELECT version, written, store, name, cause, writer, user_ids, attributes, value, length(value) AS size
		FROM keepblox.records
		UNION ALL
		SELECT version, written, h.store, h.name, cause, writer, user_ids, attributes,
			coalesce(d.bytes, '') || value || coalesce(t.bytes, ''),
			coalesce(length(d.bytes), 0) + length(value) + coalesce(length(t.bytes), 0)
		FROM keepblox.history h
			LEFT JOIN keepblox.history_labels l USING (store, name, version)
			LEFT JOIN keepblox.history_parts d ON (d.store, d.name, d.sum) = (h.store, h.name, l.data)
			LEFT JOIN keepblox.history_parts t ON (t.store, t.name, t.sum) = (h.store, h.name, l.tail)
	) versions WHERE keepblox.writable() AND store = $1 AND name = $2`

func (h history) Revisions(
	ctx context.Context, key services.Key, below services.Version, limit int,
) ([]services.Revision, error) {
	return queryLimited(ctx, h.db, func(row pgx.CollectableRow) (r services.Revision, err error) {
		var version int64
		var cause, writer []byte
		err = row.Scan(&version, &r.At, &cause, &writer, &r.Size)
		r.Version, r.Cause, r.Writer = rules.Version(version), string(cause), string(writer)
		return r, err
	}, "SELECT version, written, cause, writer, coalesce(size, 0)"+h.versions+
		" AND version < $3 ORDER BY version DESC LIMIT $4",
		[]byte(key.Store), []byte(key.Name), rules.SerialBound(below), max(limit, 0))
}

func (h history) Revision(ctx context.Context, key services.Key, version services.Version) (services.Entry, error) {
	return first(queryLimited(ctx, h.db, func(row pgx.CollectableRow) (services.Entry, error) { return scanEntry(row) },
		"SELECT "+entryColumns+h.versions+" AND version = $3",
		[]byte(key.Store), []byte(key.Name), rules.Serial(version)))
}

// Purge may find nothing to delete because an earlier try, which the standby has not received, did
// the work. keepblox.barrier makes the commit wait for the standby even then.
func (h history) Purge(ctx context.Context, key services.Key) error {
	return h.db.commitLimited(ctx,
		"WITH purged AS (DELETE FROM keepblox.history WHERE store = $1 AND name = $2) SELECT keepblox.barrier()",
		[]any{[]byte(key.Store), []byte(key.Name)})
}
