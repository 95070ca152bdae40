// Package scores keeps a store's leaderboards in the back end's ordered stores.
//
// A score is a function of a profile's data. It is written after that data and apart from it, so a
// board may lag. The package guarantees that a board comes to agree with each profile's stored data,
// as long as the server that last changed or rescued the profile can reach the ordered store.
package scores

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/typed"
	"github.com/keepblox-go/keepblox/services"
)

// Board is one leaderboard.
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
		since -= length - 1 // so that the division rounds down
	}
	return since / length
}

// Boards are the leaderboards of one store. They are safe for concurrent use.
type Boards[T any] struct {
	Store *typed.Store[T]
	List  []Board[T]

	mu    sync.Mutex
	pages map[services.Ranking]cachedPage // used only where listing is rationed
}

type cachedPage struct {
	page services.ScorePage
	at   time.Duration
}

const (
	pageLifetime = time.Minute
	maxPages     = 256
)

// Start keeps the boards up with the play that this server rescues from dead ones.
func (b *Boards[T]) Start() {
	if len(b.List) > 0 {
		b.Store.OnRescue.Set(b.Store.Name, func(_ context.Context, key services.Key) { b.Refresh(key) })
	}
}

// Name is the ordered store of one period of a board.
func (b *Boards[T]) Name(board Board[T], period int64) string {
	suffix := "__" + board.Name
	if board.Period != 0 {
		suffix += "_" + strconv.FormatInt(period, 10)
	}
	return b.Store.Beside(b.Store.Name, suffix, "").Store
}

// Score reads one key's score in a board's current period.
func (b *Boards[T]) Score(ctx context.Context, board Board[T], name string) (value int64, ranked bool, err error) {
	op, key, end, err := b.Store.BeginOp(ctx, name)
	if err != nil {
		return 0, false, err
	}
	defer end()
	key.Store = b.Name(board, board.PeriodAt(op.Runtime.Now()))
	found, err := ops.Retry(op, services.OrderedRead, func(ctx context.Context) (found score, err error) {
		found.value, found.ranked, err = op.Backend.Ordered.Score(ctx, key)
		return found, err
	})
	return found.value, found.ranked, err
}

// Rank reads one page of a board. Where listing is rationed, a page is reused for a minute, or for
// as long as the budget is spent.
func (b *Boards[T]) Rank(op *ops.Op, query services.Ranking) (services.ScorePage, error) {
	ask := func(ctx context.Context) (services.ScorePage, error) { return op.Backend.Ordered.Rank(ctx, query) }
	if op.Backend.Budget == nil {
		return ops.Retry(op, services.OrderedList, ask)
	}
	b.mu.Lock()
	last, cached := b.pages[query]
	b.mu.Unlock()
	spent := op.LowOn(services.OrderedList, ops.PriorityCaller)
	if cached && (spent || op.Runtime.Elapsed()-last.at < pageLifetime) {
		return last.page, nil
	}
	if spent {
		return last.page, fmt.Errorf("%w: the budget for listing is spent; try again later", errs.ErrBusy)
	}
	page, err := ops.Retry(op, services.OrderedList, ask)
	if err == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.pages == nil || len(b.pages) >= maxPages {
			b.pages = map[services.Ranking]cachedPage{}
		}
		b.pages[query] = cachedPage{page, op.Runtime.Elapsed()}
	}
	return page, err
}
