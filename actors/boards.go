package actors

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// Board is a leaderboard that follows a store's profiles.
type Board[T any] struct {
	Name     string
	Score    func(data *T, period int64) (value int64, ranked bool)
	Period   time.Duration // zero for one board for all time
	Origin   time.Time
	Interval time.Duration // the least time between two writes for one profile
}

// PeriodAt numbers the period that holds a time.
func (b Board[T]) PeriodAt(now time.Time) int64 {
	if b.Period == 0 {
		return 0
	}
	since, length := now.UnixMilli()-b.Origin.UnixMilli(), b.Period.Milliseconds()
	if since < 0 {
		since -= length - 1
	}
	return since / length
}

// BoardName is the ordered store of one period of a board.
func (s *Store[T]) BoardName(b Board[T], period int64) string {
	suffix := "__" + b.Name
	if b.Period != 0 {
		suffix += "_" + strconv.FormatInt(period, 10)
	}
	return names.Beside(s.Name, suffix, s.Backend.Traits.KeyBytes)
}

// Score reads one key's score in a board's current period.
func (s *Store[T]) Score(ctx context.Context, b Board[T], name string) (value int64, ranked bool, err error) {
	op, key, end, err := s.Admit(ctx, name)
	if err != nil {
		return 0, false, err
	}
	defer end()
	key.Store = s.BoardName(b, b.PeriodAt(s.Runtime.Now()))
	found, err := ops.Retry(op, services.OrderedRead, func(ctx context.Context) (found score, err error) {
		found.value, found.ranked, err = s.Backend.Ordered.Score(ctx, key)
		return found, err
	})
	return found.value, found.ranked, err
}

// rankings remembers answers where listing is rationed.
type rankings struct {
	mu      sync.Mutex
	answers map[services.Ranking]ranking
}

type ranking struct {
	page services.ScorePage
	at   time.Duration
}

// Rank reads one page of a board. Where listing is rationed, an answer is
// reused for a minute, or for as long as the budget is spent.
func (s *Store[T]) Rank(op *ops.Op, query services.Ranking) (services.ScorePage, error) {
	ask := func(ctx context.Context) (services.ScorePage, error) { return s.Backend.Ordered.Rank(ctx, query) }
	if s.Backend.Budget == nil {
		return ops.Retry(op, services.OrderedList, ask)
	}
	r := &s.rankings
	r.mu.Lock()
	last, known := r.answers[query]
	r.mu.Unlock()
	spent := s.LowOn(services.OrderedList, ops.PriorityRequest)
	if known && (spent || s.Runtime.Elapsed()-last.at < rankingAge) {
		return last.page, nil
	}
	if spent {
		return last.page, fmt.Errorf("%w: the budget for listing is spent; try again later", errs.ErrBusy)
	}
	page, err := ops.Retry(op, services.OrderedList, ask)
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.answers == nil || len(r.answers) >= maxRankings {
			r.answers = map[services.Ranking]ranking{}
		}
		r.answers[query] = ranking{page, s.Runtime.Elapsed()}
	}
	return page, err
}

const (
	rankingAge  = time.Minute
	maxRankings = 256
)
