package keepblox

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/scores"
	"github.com/keepblox-go/keepblox/services"
)

// Leaderboard ranks a store's profiles by a number taken from their data.
type Leaderboard[T any] struct {
	// Name is at most 16 bytes.
	Name string
	// Score gives a profile's score in a period, or false to leave it off the
	// board. Without periods, period is 0. It must not change d, even by sorting
	// a list: later writes are edits against d.
	Score func(d *T, period int64) (score int64, ranked bool)
	// Period, if set, starts an empty board this often. Period 0 starts at
	// Origin, which defaults to the Unix epoch.
	Period time.Duration
	Origin time.Time
	// Interval is the least time between two writes of a playing profile's
	// scores. The default is 15 heartbeats. A release always writes them.
	Interval time.Duration
}

const (
	maxBoardName = 16
	maxPage      = 100
	maxTop       = 10_000
)

func checkBoards[T any](list []Leaderboard[T]) error {
	for i, b := range list {
		switch err := names.Check("leaderboard's name", b.Name, maxBoardName); {
		case err != nil:
			return err
		case b.Score == nil:
			return invalid("leaderboard %q has no Score", b.Name)
		case b.Interval < 0 || b.Period != 0 && b.Period < time.Second:
			return invalid("leaderboard %q has a negative Interval or a Period under a second", b.Name)
		case slices.ContainsFunc(list[:i], func(other Leaderboard[T]) bool { return other.Name == b.Name }):
			return invalid("two leaderboards are named %q", b.Name)
		}
	}
	return nil
}

// boards fills in the defaults.
func boards[T any](list []Leaderboard[T], config services.Config) (filled []scores.Board[T]) {
	for _, b := range list {
		if b.Origin.IsZero() {
			b.Origin = time.Unix(0, 0)
		}
		b.Interval = cmp.Or(b.Interval, 15*config.Heartbeat)
		filled = append(filled, scores.Board[T](b))
	}
	return filled
}

// Score is one line of a leaderboard.
type Score struct {
	Key   string
	Value int64
}

// RankQuery asks for one page of a leaderboard. The zero value asks for the ten
// highest scores of the current period.
type RankQuery struct {
	Limit     int    // 1 to 100
	After     string // the cursor that the page before returned
	Ascending bool
	Period    *int64
}

// Rank returns a page of a leaderboard, and the cursor for the next, which is
// empty at the end. Where the back end rations listing, pages are up to a minute old.
func (s *Store[T]) Rank(ctx context.Context, board string, q RankQuery) (scores []Score, next string, err error) {
	page, err := s.rank(ctx, board, q)
	for _, score := range page.Scores {
		scores = append(scores, Score{score.Name, score.Value})
	}
	return scores, page.Next, s.fail("rank", "", err)
}

func (s *Store[T]) rank(ctx context.Context, name string, q RankQuery) (page services.ScorePage, err error) {
	board, err := s.board(name)
	period := board.PeriodAt(s.inner.Runtime.Now())
	switch {
	case err != nil:
		return page, err
	case q.Limit < 0 || q.Limit > maxPage:
		return page, invalid("the limit is %d; it must be from 1 to %d", q.Limit, maxPage)
	case q.Period != nil && board.Period == 0:
		return page, invalid("leaderboard %q has no periods", name)
	case q.Period != nil:
		period = *q.Period
	}
	op, end, err := s.inner.Begin(ctx)
	if err != nil {
		return page, err
	}
	defer end()
	return s.inner.Boards.Rank(op, services.Ranking{
		Board:     s.inner.Boards.Name(board, period),
		Ascending: q.Ascending,
		Cursor:    q.After,
		Limit:     cmp.Or(q.Limit, 10),
	})
}

// Top returns up to n of the current period's highest scores; n is 1 to 10,000.
func (s *Store[T]) Top(ctx context.Context, board string, n int) (top []Score, err error) {
	if n < 1 || n > maxTop {
		return nil, s.fail("rank", "", invalid("n is %d; it must be from 1 to %d", n, maxTop))
	}
	var q RankQuery
	if b, _ := s.board(board); b.Period != 0 { // a new period may start between two pages, so name this one
		q.Period = new(b.PeriodAt(s.inner.Runtime.Now()))
	}
	for more := true; more && len(top) < n; more = q.After != "" {
		var scores []Score
		q.Limit = min(n-len(top), maxPage)
		scores, q.After, err = s.Rank(ctx, board, q)
		if err != nil {
			return nil, err
		}
		top = append(top, scores...)
	}
	return top, nil
}

// Score returns one key's score in the current period, and false if it is not on the board.
func (s *Store[T]) Score(ctx context.Context, board, key string) (value int64, ranked bool, err error) {
	b, err := s.board(board)
	if err == nil {
		value, ranked, err = s.inner.Boards.Score(ctx, b, key)
	}
	return value, ranked, s.fail("rank", key, err)
}

// Period is the number of a leaderboard's current period.
func (s *Store[T]) Period(board string) (int64, error) {
	b, err := s.board(board)
	return b.PeriodAt(s.inner.Runtime.Now()), s.fail("rank", "", err)
}

func (s *Store[T]) board(name string) (scores.Board[T], error) {
	i := slices.IndexFunc(s.inner.Boards.List, func(b scores.Board[T]) bool { return b.Name == name })
	if i < 0 {
		return scores.Board[T]{}, invalid("the store has no leaderboard %q", name)
	}
	return s.inner.Boards.List[i], nil
}
