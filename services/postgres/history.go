package postgres

import (
	"context"
	"math"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

type history struct{ db *database }

// allVersions has the current and earlier versions of the key $1, $2.
const allVersions = ` FROM (
		SELECT version, written, store, name, cause, writer, user_ids, attributes, value FROM keepblox.records UNION ALL
		SELECT version, written, store, name, cause, writer, user_ids, attributes, value FROM keepblox.history
	) versions WHERE keepblox.writable() AND store = $1 AND name = $2`

func (h history) Revisions(ctx context.Context, key services.Key, below services.Version, limit int) ([]services.Revision, error) {
	bound := int64(math.MaxInt64)
	if below != "" {
		bound = rules.Serial(below)
	}
	return inTurn(ctx, h.db, func(row pgx.CollectableRow) (r services.Revision, err error) {
		var version int64
		var cause, writer []byte
		err = row.Scan(&version, &r.At, &cause, &writer, &r.Size)
		r.Version, r.Cause, r.Writer = rules.Version(version), string(cause), string(writer)
		return r, err
	}, "SELECT version, written, cause, writer, coalesce(length(value), 0)"+allVersions+" AND version < $3 ORDER BY version DESC LIMIT $4",
		[]byte(key.Store), []byte(key.Name), bound, max(limit, 0))
}

func (h history) Revision(ctx context.Context, key services.Key, version services.Version) (services.Entry, error) {
	return first(inTurn(ctx, h.db, func(row pgx.CollectableRow) (services.Entry, error) { return scanEntry(row) },
		"SELECT "+entryColumns+allVersions+" AND version = $3", []byte(key.Store), []byte(key.Name), rules.Serial(version)))
}

func (h history) Purge(ctx context.Context, key services.Key) error {
	return h.db.commitInTurn(ctx, "WITH purged AS (DELETE FROM keepblox.history WHERE store = $1 AND name = $2) SELECT keepblox.barrier()",
		[]any{[]byte(key.Store), []byte(key.Name)})
}
