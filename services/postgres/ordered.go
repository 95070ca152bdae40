package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

// orderedStore implements [services.OrderedStore]. Concurrent changes share one durable
// transaction.
type orderedStore struct {
	db      *database
	changes *batch.Queue[scoreChange, struct{}]
}

type scoreChange struct {
	key   services.Key
	value *int64 // nil removes the score
}

func newOrderedStore(db *database) *orderedStore {
	o := &orderedStore{db: db}
	o.changes = batch.New(batch.Config[scoreChange, struct{}]{
		Workers:   1,
		Items:     512,
		Bytes:     1,
		Queue:     4096,
		Commit:    o.store,
		Divisible: refused,
	})
	return o
}

func (o *orderedStore) SetScore(ctx context.Context, key services.Key, value int64) error {
	return errorOf(o.changes.Do(ctx, scoreChange{key, &value}))
}

func (o *orderedStore) RemoveScore(ctx context.Context, key services.Key) error {
	return errorOf(o.changes.Do(ctx, scoreChange{key: key}))
}

// store commits a batch, in order of key so that two batches cannot deadlock. A removal may find no
// row and so write nothing, and then only keepblox.await_standby makes the commit wait for the standby.
func (o *orderedStore) store(ctx context.Context, calls []*batch.Call[scoreChange, struct{}]) error {
	slices.SortStableFunc(calls, func(a, b *batch.Call[scoreChange, struct{}]) int {
		return rules.CompareKeys(a.In.key, b.In.key)
	})
	sql := "SELECT keepblox.store_scores($1, $2, $3)"
	values := column(calls, func(c *scoreChange) *int64 { return c.value })
	if slices.Contains(values, nil) {
		sql += ", keepblox.await_standby()"
	}
	return refusal(o.db.commit(ctx, sql, []any{
		texts(calls, func(c *scoreChange) string { return c.key.Store }),
		texts(calls, func(c *scoreChange) string { return c.key.Name }), values,
	}))
}

const boardScores = " FROM keepblox.scores WHERE keepblox.on_primary() AND board = $1"

func (o *orderedStore) Score(ctx context.Context, key services.Key) (int64, bool, error) {
	values, err := queryLimited(ctx, o.db, pgx.RowTo[int64], "SELECT value"+boardScores+" AND name = $2",
		[]byte(key.Store), []byte(key.Name))
	value, err := first(values, err)
	return value, len(values) > 0, err
}

func (o *orderedStore) Rank(ctx context.Context, r services.Ranking) (services.ScorePage, error) {
	return rank(r, func(scan pgx.RowToFunc[services.Score], sql string, args ...any) ([]services.Score, error) {
		return queryLimited(ctx, o.db, scan, sql, args...)
	})
}

// rank reads one page of a board.
func rank(r services.Ranking, query rowQuery[services.Score]) (services.ScorePage, error) {
	start, err := rules.RankStart(r)
	if err != nil {
		return services.ScorePage{}, err
	}
	from, order := " AND (value, name) <= ($3, $4)", " ORDER BY value DESC, name DESC LIMIT (SELECT $2::int)"
	if r.Ascending {
		from, order = " AND (value, name) >= ($3, $4)", " ORDER BY value, name LIMIT (SELECT $2::int)"
	}
	sql, args := "SELECT name, value"+boardScores, []any{[]byte(r.Board), r.Limit + 1}
	if start != nil {
		sql, args = sql+from, append(args, start.Value, []byte(start.Name))
	}
	scores, err := query(func(row pgx.CollectableRow) (score services.Score, err error) {
		var name []byte
		err = row.Scan(&name, &score.Value)
		score.Name = string(name)
		return score, err
	}, sql+order, args...)
	return rules.RankPage(scores, r.Limit), err
}

func (o *orderedStore) Boards(ctx context.Context, prefix string) ([]string, error) {
	return distinct(ctx, o.db, "keepblox.scores", "board", prefix)
}
