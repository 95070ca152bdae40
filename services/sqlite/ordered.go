package sqlite

import (
	"context"
	"database/sql/driver"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// orderedStore implements [services.OrderedStore]. Its changes are committed in the same batches as
// saves.
type orderedStore struct {
	db    *engine.DB
	saves *saves
}

func (o orderedStore) SetScore(ctx context.Context, key services.Key, value int64) error {
	return o.saves.exec(ctx, "INSERT INTO scores VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
		key.Store, key.Name, value)
}

func (o orderedStore) RemoveScore(ctx context.Context, key services.Key) error {
	return o.saves.exec(ctx, "DELETE FROM scores WHERE board = ? AND name = ?", key.Store, key.Name)
}

func (o orderedStore) Score(ctx context.Context, key services.Key) (int64, bool, error) {
	row, err := engine.Read(ctx, o.db.Reads, func(c *engine.Conn) engine.Row {
		return c.Row("SELECT value FROM scores WHERE board = ? AND name = ?", key.Store, key.Name)
	})
	if row == nil {
		return 0, false, err
	}
	return row.Int(0), true, nil
}

func (o orderedStore) Rank(ctx context.Context, r services.Ranking) (services.ScorePage, error) {
	start, err := rules.RankStart(r)
	if err != nil {
		return services.ScorePage{}, err
	}
	from, order := " AND (value, name) <= (?, ?)", " ORDER BY value DESC, name DESC"
	if r.Ascending {
		from, order = " AND (value, name) >= (?, ?)", " ORDER BY value, name"
	}
	query, args := "SELECT name, value FROM scores WHERE board = ?", []driver.Value{r.Board}
	if start != nil {
		query, args = query+from, append(args, start.Value, start.Name)
	}
	return engine.Read(ctx, o.db.Reads, func(c *engine.Conn) services.ScorePage {
		var scores []services.Score
		for row := range c.Rows(query+order, args...) {
			scores = append(scores, services.Score{Name: row.Text(0), Value: row.Int(1)})
			if len(scores) > r.Limit {
				break
			}
		}
		return rules.RankPage(scores, r.Limit)
	})
}

func (o orderedStore) Boards(ctx context.Context, prefix string) ([]string, error) {
	return distinct(ctx, o.db, "SELECT board FROM scores WHERE board >= ? ORDER BY board LIMIT 1", prefix)
}
