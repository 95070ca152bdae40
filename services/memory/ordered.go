package memory

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/google/btree"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

// orderedStore implements [services.OrderedStore]. Equal scores are ordered by name.
type orderedStore struct {
	guard
	boards map[string]*board // none is empty
}

// board holds the same scores twice: by name for look-ups, and in order for rankings.
type board struct {
	values map[string]int64
	order  *btree.BTreeG[services.Score]
}

func lower(a, b services.Score) bool {
	if a.Value != b.Value {
		return a.Value < b.Value
	}
	return a.Name < b.Name
}

func (b *board) remove(name string) {
	if value, found := b.values[name]; found {
		b.order.Delete(services.Score{Name: name, Value: value})
		delete(b.values, name)
	}
}

func (o *orderedStore) SetScore(ctx context.Context, key services.Key, value int64) error {
	if err := o.enter(ctx); err != nil {
		return err
	}
	defer o.exit()
	b := o.boards[key.Store]
	if b == nil {
		b = &board{values: map[string]int64{}, order: btree.NewG(treeDegree, lower)}
		o.boards[key.Store] = b
	}
	b.remove(key.Name)
	b.values[key.Name] = value
	b.order.ReplaceOrInsert(services.Score{Name: key.Name, Value: value})
	return nil
}

func (o *orderedStore) RemoveScore(ctx context.Context, key services.Key) error {
	if err := o.enter(ctx); err != nil {
		return err
	}
	defer o.exit()
	if b := o.boards[key.Store]; b != nil {
		b.remove(key.Name)
		if len(b.values) == 0 {
			delete(o.boards, key.Store)
		}
	}
	return nil
}

func (o *orderedStore) Score(ctx context.Context, key services.Key) (value int64, found bool, err error) {
	if err := o.enter(ctx); err != nil {
		return 0, false, err
	}
	defer o.exit()
	if b := o.boards[key.Store]; b != nil {
		value, found = b.values[key.Name]
	}
	return value, found, nil
}

func (o *orderedStore) Rank(ctx context.Context, r services.Ranking) (services.ScorePage, error) {
	if err := o.enter(ctx); err != nil {
		return services.ScorePage{}, err
	}
	defer o.exit()
	start, err := rules.RankStart(r)
	b := o.boards[r.Board]
	if err != nil || b == nil {
		return services.ScorePage{}, err
	}
	var scores []services.Score
	collect := func(s services.Score) bool {
		scores = append(scores, s)
		return len(scores) <= r.Limit
	}
	switch {
	case start == nil && r.Ascending:
		b.order.Ascend(collect)
	case start == nil:
		b.order.Descend(collect)
	case r.Ascending:
		b.order.AscendGreaterOrEqual(*start, collect)
	default:
		b.order.DescendLessOrEqual(*start, collect)
	}
	return rules.RankPage(scores, r.Limit), nil
}

func (o *orderedStore) Boards(ctx context.Context, prefix string) ([]string, error) {
	if err := o.enter(ctx); err != nil {
		return nil, err
	}
	defer o.exit()
	names := slices.Sorted(maps.Keys(o.boards))
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) }), nil
}
