package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

// history implements [services.History]. It relies on keepblox.archive to store replaced versions, on
// the janitor to delete them once they expire, and on a trigger to delete their labels and parts with them.
type history struct{ db *database }

// allVersions has the current and earlier versions of the key $1, $2.
const allVersions = ` FROM (
		SELECT * FROM keepblox.current_versions v UNION ALL SELECT * FROM keepblox.kept_versions v
	) versions WHERE keepblox.on_primary() AND store = $1 AND name = $2`

func (h history) Revisions(
	ctx context.Context, key services.Key, below services.Version, limit int,
) ([]services.Revision, error) {
	return queryLimited(ctx, h.db, func(row pgx.CollectableRow) (r services.Revision, err error) {
		var version int64
		var cause, writer []byte
		err = row.Scan(&version, &r.At, &cause, &writer, &r.Size)
		r.Version, r.Cause, r.Writer = rules.Version(version), string(cause), string(writer)
		return r, err
	}, "SELECT version, written, cause, writer, size"+allVersions+" AND version < $3 ORDER BY version DESC LIMIT $4",
		[]byte(key.Store), []byte(key.Name), rules.SerialBound(below), max(limit, 0))
}

func (h history) Revision(ctx context.Context, key services.Key, version services.Version) (services.Entry, error) {
	scan := func(row pgx.CollectableRow) (storedVersion, error) { return scanVersion(row) }
	return entryOf(first(queryLimited(ctx, h.db, scan, "SELECT "+versionColumns+allVersions+" AND version = $3",
		[]byte(key.Store), []byte(key.Name), rules.Serial(version))))
}

func (h history) Purge(ctx context.Context, key services.Key) error {
	return h.db.commitLimited(ctx, "SELECT keepblox.purge($1, $2)", []any{[]byte(key.Store), []byte(key.Name)})
}
