package actors

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

type score struct {
	board  string // empty if there is nothing to say
	value  int64
	ranked bool
}

// scorer keeps one profile's scores in the ordered stores. It outlives its
// session until the last scores are written. A store without boards has a nil one.
type scorer[T any] struct {
	store *Store[T]
	key   services.Key

	mu         sync.Mutex
	want, sent []score
	notBefore  time.Duration
	timer      services.Timer
	writing    bool
	closed     bool
	stale      bool // the profile may have moved on, so its record decides the scores
	resend     bool // a failed write may have landed over a later one
	doubts     bool // a resend is planned
	checks     int
	tried      task.Future
}

// RankRescued keeps the boards up with the play that this server recovers from dead ones.
func (s *Store[T]) RankRescued() {
	if len(s.Boards) > 0 {
		s.OnRescue.Set(s.Name, func(_ context.Context, key services.Key) { s.refreshScores(key) })
	}
}

func (s *Store[T]) scorer(key services.Key) *scorer[T] {
	if len(s.Boards) == 0 {
		return nil
	}
	return &scorer[T]{store: s, key: key, sent: make([]score, len(s.Boards))}
}

// scores are those of a missing profile if data is nil.
func (s *scorer[T]) scores(data *T) []score {
	scores := make([]score, len(s.store.Boards))
	for i, board := range s.store.Boards {
		period := board.PeriodAt(s.store.Runtime.Now())
		next := score{board: s.store.BoardName(board, period)}
		err := task.Guard(func() error {
			if data != nil {
				next.value, next.ranked = board.Score(data, period)
			}
			return nil
		})
		if err != nil {
			s.store.Report("leaderboard", s.key, fmt.Errorf("board %q: %w", board.Name, err))
			continue
		}
		scores[i] = next
	}
	return scores
}

func (s *scorer[T]) offer(data *T, now bool) {
	if s == nil {
		return
	}
	scores := s.scores(data)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	s.want = scores
	if now {
		s.notBefore = 0
	}
	s.start()
}

// close writes the last scores. A lost session's may be ahead of the record.
func (s *scorer[T]) close(lost bool) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed, s.stale = true, s.stale || lost && s.want != nil
	s.start()
}

// refreshScores starts to write the scores of a profile that was changed without a session.
func (s *Store[T]) refreshScores(key services.Key) *scorer[T] {
	scores := s.scorer(key)
	if scores != nil {
		scores.stale = true
		scores.close(false)
	}
	return scores
}

// await returns once the last scores have been tried.
func (s *scorer[T]) await(ctx context.Context) {
	if s != nil {
		_, _ = s.tried.Wait(ctx, s.store.Runtime) // they go on by themselves
	}
}

// start is called with the mutex held.
func (s *scorer[T]) start() {
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
	switch wait := s.notBefore - s.store.Runtime.Elapsed(); {
	case s.writing:
	case !s.stale && !s.resend && (s.want == nil || slices.Equal(s.want, s.sent)):
		if s.closed {
			s.tried.Resolve(nil)
		}
	case wait > 0 && !s.closed:
		s.timer = s.store.Runtime.After(wait, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.start()
		})
	default:
		s.writing = true
		interval := slices.MinFunc(s.store.Boards, func(a, b Board[T]) int { return int(a.Interval - b.Interval) }).Interval
		s.notBefore = s.store.Runtime.Elapsed() + interval
		s.store.Background(s.write)
	}
}

func (s *scorer[T]) write() {
	op := s.store.NewOp(s.store.Life, ops.PriorityRequest).Reporting("leaderboard", s.key)
	sent, err := s.writeOnce(op)
	for ; !ops.Healthy(err); sent, err = s.writeOnce(op) {
		s.mu.Lock()
		if s.closed {
			s.stale = true
			s.tried.Resolve(nil)
		}
		if ops.MayLand(err) && !s.doubts {
			s.doubts = true
			s.store.Runtime.After(s.store.WriteTimeout(), s.repeat)
		}
		s.mu.Unlock()
		if op.Backoff(err) != nil {
			s.tried.Resolve(nil)
			return
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Without the lock, someone else's newer scores may just have been overwritten.
	// The checks are few, as a score that reads the clock never stands still.
	s.writing = false
	if s.closed && sent && s.checks < 2 {
		s.stale = true
		s.checks++
	}
	s.start()
}

// repeat writes the scores again. An ordered store has no conditional write, so
// that is the only cure for a write that landed late.
func (s *scorer[T]) repeat() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.doubts = false
	if s.store.Life.Err() == nil {
		s.resend, s.stale, s.notBefore = true, s.closed, 0
		s.start()
	}
}

func (s *scorer[T]) writeOnce(op *ops.Op) (sent bool, err error) {
	s.mu.Lock()
	want, stale := s.want, s.stale
	if s.resend {
		clear(s.sent)
	}
	s.stale, s.resend = false, false
	s.mu.Unlock()
	if stale {
		if data, err := s.store.peek(op, s.key); err == nil || errors.Is(err, errs.ErrNotFound) {
			want = s.scores(data)
			s.mu.Lock()
			s.want = want
			s.mu.Unlock()
		}
	}
	for i, next := range want {
		if next == s.sent[i] {
			continue
		}
		s.sent[i] = score{} // unknown, until the call is answered
		if err := s.send(op, next); ops.Answered(err) {
			s.store.Report("leaderboard", s.key, err)
		} else if err != nil {
			return sent, err
		}
		s.sent[i], sent = next, true
	}
	return sent, nil
}

func (s *scorer[T]) send(op *ops.Op, next score) error {
	if next.board == "" {
		return nil
	}
	ordered, key := s.store.Backend.Ordered, services.Key{Store: next.board, Name: s.key.Name}
	_, err := ops.Try(op, services.OrderedWrite, func(ctx context.Context) (struct{}, error) {
		if next.ranked {
			return struct{}{}, ordered.SetScore(ctx, key, next.value)
		}
		return struct{}{}, ordered.RemoveScore(ctx, key)
	})
	return err
}
