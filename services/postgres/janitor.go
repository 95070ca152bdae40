package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services/internal/rules"
)

const tidyEvery = time.Minute

// chores each delete a bounded number of rows that have had their time. Every
// process does them, and skips the rows that another is deleting.
var chores = []struct {
	table, expired string
	after          time.Duration
}{
	{"messages", "sent < $1", 10 * time.Second},
	{"departed", "since < $1 AND NOT EXISTS (SELECT FROM keepblox.servers s WHERE s.name = t.name)", rules.Retention},
	// Left for a server while it was being retired.
	{"notices", "$1 <= now() AND NOT EXISTS (SELECT FROM keepblox.servers s WHERE s.id = t.server)", 0},
	{"deleted", "$1 <= now() AND version < (SELECT max(version) FROM keepblox.deleted)", 0},
	{"history", "replaced < $1", rules.Retention},
}

func runJanitor(ctx context.Context, db *database) {
	for pause(ctx, tidyEvery) {
		_ = tidy(ctx, db) // saves report the same trouble, and the next round tries again
	}
}

func tidy(ctx context.Context, db *database) error {
	const rows = 1000
	ctx, cancel := context.WithTimeout(ctx, tidyEvery)
	defer cancel()
	// By the database's clock: a machine whose own is wrong must not empty the history.
	now, err := first(inTurn(ctx, db, pgx.RowTo[time.Time], "SELECT now()"))
	for _, chore := range chores {
		table := "keepblox." + chore.table
		for deleted := rows; deleted == rows && err == nil; {
			deleted, err = first(inTurn(ctx, db, pgx.RowTo[int], "WITH gone AS (DELETE FROM "+table+
				" WHERE ctid = ANY (ARRAY(SELECT ctid FROM "+table+" t WHERE "+chore.expired+
				" LIMIT $2 FOR UPDATE SKIP LOCKED)) RETURNING 1) SELECT count(*) FROM gone", now.Add(-chore.after), rows))
		}
	}
	return err
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
