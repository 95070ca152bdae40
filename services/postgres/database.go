package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
)

// unprepared is the query mode that creates no named statement. A pooler may run each transaction
// on a different server connection, where the name would be unknown. It needs none of the driver's
// caches, and sends values as text.
const unprepared = pgx.QueryExecModeExec

// bulkMode is unprepared with values in binary, for which the connection must cache descriptions.
func bulkMode(conn *pgx.Conn) pgx.QueryExecMode {
	const name = "keepblox.mode"
	kept := conn.PgConn().CustomData()
	mode, known := kept[name].(pgx.QueryExecMode)
	if !known {
		mode = unprepared
		if conn.Config().DescriptionCacheCapacity > 0 { // Config makes a deep copy, so the answer is kept
			mode = pgx.QueryExecModeCacheDescribe
		}
		kept[name] = mode
	}
	return mode
}

// SQLSTATE codes, and classes of them.
const (
	readOnlyCode      = "25006"
	serializationCode = "40001"
	deniedCode        = "42501"
	deadlockCode      = "40P01"
	elsewhereCode     = "KB001" // from keepblox.beats_are_in
	badDataClass      = "22"
	overLimitClass    = "54"
)

// database runs statements on a pool.
//
// Frequent calls come in batches from a few workers, and all other calls share two slots. So
// however many loads are waiting, a save finds only a few statements ahead of it in the pool's
// queue.
type database struct {
	life    context.Context
	pool    *pgxpool.Pool
	dialect dialect
	slots   chan struct{} // a semaphore for the statements that are not batched
}

func newDatabase(life context.Context, pool *pgxpool.Pool, d dialect) *database {
	return &database{life: life, pool: pool, dialect: d, slots: make(chan struct{}, 2)}
}

// code returns an error's SQLSTATE, or "" if the error did not come from the server.
func code(err error) string {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer.Code
	}
	return ""
}

// run lends a connection for one statement. If a write that had committed were repeated, it would
// find its own version and report a conflict. So run repeats a statement only when the database
// says that it was rolled back.
func (db *database) run(ctx context.Context, statement func(context.Context, *pgx.Conn) error) error {
	const attempts = 16
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Closing the pool waits for running statements, so closing the back end must cancel them.
	defer context.AfterFunc(db.life, cancel)()
	for attempt := 1; ; attempt++ {
		if db.life.Err() != nil {
			return batch.ErrClosed
		}
		var lost bool
		err := db.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
			err := statement(ctx, conn.Conn())
			lost = conn.Conn().IsClosed()
			return err
		})
		switch state := code(err); {
		case err == nil:
			return nil
		case db.life.Err() != nil:
			return batch.ErrClosed
		case ctx.Err() != nil:
			return ctx.Err()
		case lost || state == readOnlyCode:
			db.pool.Reset() // the idle connections lead to the same lost or demoted host
		case (state == serializationCode || state == deadlockCode) && attempt < attempts:
			continue
		case state == elsewhereCode:
			answer, _ := errors.AsType[*pgconn.PgError](err)
			return &beatstore.MismatchError{Fleet: beatstore.Place(answer.Detail)}
		}
		return fmt.Errorf("postgres: %w", denial(err))
	}
}

// query returns the rows of a statement that need not be durable.
func query[T any](ctx context.Context, db *database, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	sql = db.dialect.spell(sql)
	var found []T
	err := db.run(ctx, func(ctx context.Context, conn *pgx.Conn) (err error) {
		rows, _ := conn.Query(ctx, sql, append([]any{bulkMode(conn)}, args...)...) // the rows carry the error
		found, err = pgx.CollectRows(rows, scan)
		return err
	})
	return found, err
}

// withSlot runs a statement once one of the slots for unbatched statements is free.
func (db *database) withSlot(ctx context.Context, statement func() error) error {
	select {
	case db.slots <- struct{}{}:
		defer func() { <-db.slots }()
		return statement()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// queryLimited is query for a statement that is not part of a batch. It waits for a slot.
func queryLimited[T any](
	ctx context.Context, db *database, scan pgx.RowToFunc[T], sql string, args ...any,
) (found []T, err error) {
	err = db.withSlot(ctx, func() (err error) {
		found, err = query(ctx, db, scan, sql, args...)
		return err
	})
	return found, err
}

// commitLimited is commit for a statement that is not part of a batch. It waits for a slot.
func (db *database) commitLimited(ctx context.Context, sql string, args []any, into ...any) error {
	return db.withSlot(ctx, func() error { return db.commit(ctx, sql, args, into...) })
}

// ignore scans a row whose columns are not wanted.
func ignore(pgx.CollectableRow) (struct{}, error) { return struct{}{}, nil }

// errorOf discards a call's result and returns its error.
func errorOf[T any](_ T, err error) error { return err }

// first returns the first row, or the zero value if there is none.
func first[T any](rows []T, err error) (row T, _ error) {
	if len(rows) > 0 {
		row = rows[0]
	}
	return row, err
}

// refusal marks the error of a write that the database will never take.
func refusal(err error) error {
	if state := code(err); strings.HasPrefix(state, badDataClass) || strings.HasPrefix(state, overLimitClass) {
		return fmt.Errorf("%w: %w", services.ErrRefused, err)
	}
	return err
}

// denial marks the error of a statement for which the role lacks a grant.
func denial(err error) error {
	if code(err) == deniedCode && !errors.Is(err, services.ErrDenied) {
		return fmt.Errorf("%w: %w; %s", services.ErrDenied, err, seeGrants)
	}
	return err
}

func refused(err error) bool { return errors.Is(err, services.ErrRefused) }

// column makes an array of one field of each call.
func column[In, Out, T any](calls []*batch.Call[In, Out], field func(*In) T) []T {
	values := make([]T, len(calls))
	for i, call := range calls {
		values[i] = field(&call.In)
	}
	return values
}

// texts makes an array of bytea of one string of each call.
func texts[In, Out any](calls []*batch.Call[In, Out], field func(*In) string) [][]byte {
	return column(calls, func(in *In) []byte { return []byte(field(in)) })
}

// prefixed is the upper bound of the names with a prefix, which are at most 255 bytes long.
func prefixed(prefix string) []byte { return []byte(prefix + strings.Repeat("\xff", 256)) }

// distinct lists the values of an index's first column that start with prefix,
// with one seek for each, however many rows share it.
func distinct(ctx context.Context, db *database, table, column, prefix string) ([]string, error) {
	return queryLimited(ctx, db, func(row pgx.CollectableRow) (string, error) {
		name, err := pgx.RowTo[[]byte](row)
		return string(name), err
	}, fmt.Sprintf(`WITH RECURSIVE found(name) AS (
			(SELECT %[2]s FROM %[1]s WHERE %[2]s >= $1 ORDER BY 1 LIMIT 1)
			UNION ALL
			SELECT (SELECT %[2]s FROM %[1]s WHERE %[2]s > found.name ORDER BY 1 LIMIT 1) FROM found WHERE name < $2
		) SELECT name FROM found WHERE name < $2 AND keepblox.on_primary()`, table, column),
		[]byte(prefix), prefixed(prefix))
}
