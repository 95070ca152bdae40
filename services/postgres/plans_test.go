package postgres_test

import (
	"fmt"
	"testing"

	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
)

// After an import the planner has no statistics, or ones that lack the new store.
func TestAPageReadsOnlyItsOwnRowsWhateverThePlannerKnows(t *testing.T) {
	t.Parallel()
	url, ctx := testservers.Database(t), t.Context()
	backend, pool := openPool(t, url+"&pool_max_conns=1", nil)
	sql(t, url, "ALTER TABLE keepblox.keys SET (autovacuum_enabled = off); "+
		"ALTER TABLE keepblox.scores SET (autovacuum_enabled = off)")
	rowsRead := func() (n int) {
		_, err := pool.Exec(ctx, "SELECT pg_stat_force_next_flush()")
		must(t, err)
		must(t, pool.QueryRow(ctx, `SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)
			+ (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)`).Scan(&n))
		return n
	}
	for _, store := range []string{"Unanalysed", "Unlisted"} {
		sql(t, url, fmt.Sprintf(`
			INSERT INTO keepblox.keys
				SELECT i, now(), '%[1]s', md5(i::text)::bytea, '', '', NULL, NULL, repeat('x', 900)::bytea
				FROM generate_series(1, 30000) i;
			INSERT INTO keepblox.scores
				SELECT i, '%[1]s', md5(i::text)::bytea FROM generate_series(1, 30000) i`, store))
		for name, call := range map[string]func() error{
			"List": func() error {
				_, err := backend.Data.List(ctx, services.Listing{Store: store, Limit: 100})
				return err
			},
			"Stores": func() error { _, err := backend.Data.Stores(ctx); return err },
			"Rank": func() error {
				_, err := backend.Ordered.Rank(ctx, services.Ranking{Board: store, Limit: 100})
				return err
			},
			"Boards": func() error { _, err := backend.Ordered.Boards(ctx, "Un"); return err },
		} {
			before := rowsRead()
			must(t, call())
			if read := rowsRead() - before; read < 1 || read > 1000 {
				t.Errorf("%s of %s read %d rows", name, store, read)
			}
		}
		sql(t, url, "ANALYZE keepblox.keys, keepblox.scores")
	}
}
