package postgres

import (
	"context"
	"fmt"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/pages"
)

// instant implements [services.Instant] as one transaction of repeatable reads. It locks no row, so no
// write waits for it. A pooler keeps a whole transaction on one of its own connections.
type instant struct {
	mu      sync.Mutex // a connection runs one statement at a time
	conn    *pgx.Conn
	dialect dialect
}

// openInstant takes a connection out of the pool for good. The pool makes another, so saves have as many as before.
func (db *database) openInstant(ctx context.Context) (services.Instant, error) {
	pooled, err := db.pool.Acquire(ctx)
	if err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	i := &instant{conn: pooled.Hijack(), dialect: db.dialect}
	// A transaction's moment is that of its first query.
	_, err = i.conn.Exec(ctx, i.dialect.spell("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT keepblox.on_primary()"))
	if err != nil {
		_ = i.Close() // the first error says more
		return nil, fmt.Errorf("postgres: %w", err)
	}
	return i, nil
}

func (i *instant) Close() error {
	i.mu.Lock()
	defer i.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	// A pooler drops its own connection if a client leaves in the middle of a transaction. If this
	// fails, closing ends the transaction too.
	_, _ = i.conn.Exec(ctx, "ROLLBACK")
	return i.conn.Close(ctx)
}

// rowsAt is query for an instant. After an error the transaction refuses every statement, so it never repeats one.
func rowsAt[T any](ctx context.Context, i *instant, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	sql = i.dialect.spell(sql)
	rows, _ := i.conn.Query(ctx, sql, append([]any{bulkMode(i.conn)}, args...)...) // the rows carry the error
	found, err := pgx.CollectRows(rows, scan)
	if err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	return found, nil
}

func (i *instant) Get(ctx context.Context, key services.Key) (services.Entry, error) {
	return entryOf(first(rowsAt(ctx, i, func(row pgx.CollectableRow) (storedVersion, error) {
		return scanVersion(row, new(int64))
	}, callRead, [][]byte{[]byte(key.Store)}, [][]byte{[]byte(key.Name)})))
}

func (i *instant) List(ctx context.Context, l services.Listing) (services.Page, error) {
	return list(l, func(scan pgx.RowToFunc[listed], sql string, args ...any) ([]listed, error) {
		return rowsAt(ctx, i, scan, sql, args...)
	})
}

func (i *instant) Stores(ctx context.Context) ([]string, error) {
	return i.distinct(ctx, "SELECT store FROM keepblox.keys WHERE store >= $1 AND store < $2 ORDER BY 1 LIMIT 1", "")
}

func (i *instant) Boards(ctx context.Context, prefix string) ([]string, error) {
	return i.distinct(ctx,
		"SELECT board FROM keepblox.scores WHERE board >= $1 AND board < $2 ORDER BY 1 LIMIT 1", prefix)
}

// distinct lists the names with a prefix, given the query for the first name between two bounds.
func (i *instant) distinct(ctx context.Context, firstBetween, prefix string) (names []string, err error) {
	for from := prefix; ; {
		found, err := rowsAt(ctx, i, pgx.RowTo[[]byte], firstBetween, []byte(from), prefixed(prefix))
		if len(found) == 0 {
			return names, err
		}
		names = append(names, string(found[0]))
		from = string(found[0]) + "\x00"
	}
}

func (i *instant) Rank(ctx context.Context, r services.Ranking) (services.ScorePage, error) {
	return rank(r, func(scan pgx.RowToFunc[services.Score], sql string, args ...any) ([]services.Score, error) {
		return rowsAt(ctx, i, scan, sql, args...)
	})
}

func (i *instant) Snapshot(ctx context.Context, server string, key services.Key) ([]byte, error) {
	ids := pages.IDs(key)
	found, err := rowsAt(ctx, i, func(row pgx.CollectableRow) (page pages.Page, err error) {
		err = row.Scan(&page.ID, &page.Data)
		return page, err
	}, `SELECT page, data FROM keepblox.snapshot_pages
		WHERE server = (SELECT id FROM keepblox.servers WHERE name = $1) AND page = ANY($2)`, []byte(server), ids[:])
	if err != nil {
		return nil, err
	}
	return pages.Find(found, key)
}
