package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services/internal/clock"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

const tidyEvery = time.Minute

// expiryRules say which rows the janitor deletes. Each has a table, a condition, and how long
// before the database's present the condition's $1 lies. Every process applies them, and skips the
// rows that another is deleting.
var expiryRules = []struct {
	table, expired string
	after          time.Duration
}{
	{"messages", "sent < $1", 10 * time.Second},
	{"departed", "since < $1 AND NOT EXISTS (SELECT FROM keepblox.servers s WHERE s.name = t.name)", rules.Retention},
	// A notice can be inserted while its server is being retired, and then nobody collects it.
	{"notices", "$1 <= now() AND NOT EXISTS (SELECT FROM keepblox.servers s WHERE s.id = t.server)", 0},
	{"deleted", "$1 <= now() AND version < (SELECT max(version) FROM keepblox.deleted)", 0},
	{"history_versions", "replaced < $1 AND " + onlyJanitor + " AND " + keyIsOurs, rules.Retention},
}

// A key shares its parts with its kept versions. Two janitors could deadlock on those, and so could a
// janitor and a write. So only one janitor works at a time, and it skips the keys that a write has locked.
const (
	onlyJanitor = "(SELECT pg_try_advisory_xact_lock(x'4B426C79'::int, 1))"
	itsKey      = "SELECT true FROM keepblox.keys k WHERE k.store = t.store AND k.name = t.name"
	keyIsOurs   = "coalesce((" + itsKey + " FOR UPDATE SKIP LOCKED), (" + itsKey + ") IS NULL)"
)

// runJanitor deletes expired rows every minute until ctx ends.
func runJanitor(ctx context.Context, db *database) {
	for clock.Sleep(ctx, tidyEvery) == nil {
		_ = tidy(ctx, db) // saves report the same trouble, and the next round tries again
	}
}

// tidy applies each expiry rule, in statements that delete a bounded number of rows.
func tidy(ctx context.Context, db *database) error {
	const rows = 1000
	ctx, cancel := context.WithTimeout(ctx, tidyEvery)
	defer cancel()
	// A machine whose clock is far ahead would empty the history, so the time comes from the
	// database.
	now, err := first(queryLimited(ctx, db, pgx.RowTo[time.Time], "SELECT now()"))
	for _, rule := range expiryRules {
		table := "keepblox." + rule.table
		for deleted := rows; deleted == rows && err == nil; {
			deleted, err = first(queryLimited(ctx, db, pgx.RowTo[int], "WITH gone AS (DELETE FROM "+table+
				" WHERE ctid = ANY (ARRAY(SELECT ctid FROM "+table+" t WHERE "+rule.expired+
				" LIMIT $2 FOR UPDATE SKIP LOCKED)) RETURNING 1) SELECT count(*) FROM gone",
				now.Add(-rule.after), rows))
		}
	}
	return err
}
