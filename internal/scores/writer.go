package scores

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/typed"
	"github.com/keepblox-go/keepblox/services"
)

// score is one profile's entry in one board.
type score struct {
	board  string // the ordered store; empty if the score is not known
	value  int64
	ranked bool
}

// Writer writes one profile's scores, one call at a time and no more often than the boards allow.
// It outlives its session until the last scores are written. It is safe for concurrent use, and a
// nil Writer, which is that of a store without boards, does nothing.
type Writer[T any] struct {
	boards *Boards[T]
	store  *typed.Store[T]
	key    services.Key
	tried  task.Future // resolved once the last scores have been written, or have failed once

	mu         sync.Mutex
	want, sent []score // one for each board; while writing is set, only that write touches sent
	notBefore  time.Duration
	timer      services.Timer
	writing    bool
	closed     bool // the session is over

	fromRecord    bool // want may be out of date, so the next write takes the scores from the record
	resend        bool // the next write sends every score, even those that seem to be there
	resendPlanned bool
	rechecks      int
}

// maxRechecks bounds how often a closed writer compares its scores with the record. A score that
// reads the clock would otherwise be written for ever.
const maxRechecks = 2

// Writer returns the writer for a new session.
func (b *Boards[T]) Writer(key services.Key) *Writer[T] {
	if len(b.List) == 0 {
		return nil
	}
	return &Writer[T]{boards: b, store: b.Store, key: key, sent: make([]score, len(b.List))}
}

// Refresh starts to write the scores of a profile that was changed without a session.
func (b *Boards[T]) Refresh(key services.Key) *Writer[T] {
	w := b.Writer(key)
	if w != nil {
		w.fromRecord = true
		w.Close(false)
	}
	return w
}

// Offer scores a copy of the data that has passed its checks. With now, the write does not wait for
// the boards' interval.
func (w *Writer[T]) Offer(data *T, now bool) { w.OfferScored(w.Score(data), now) }

// OfferScored is Offer for the result of Score.
func (w *Writer[T]) OfferScored(scores Scores, now bool) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	w.want = scores
	if now {
		w.notBefore = 0
	}
	w.start()
}

// Close writes the last scores. unsaved says that the session's last play may not be stored. Its
// scores may then be ahead of the record, so they are taken from the record instead.
func (w *Writer[T]) Close(unsaved bool) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	w.fromRecord = w.fromRecord || unsaved && w.want != nil
	w.start()
}

// Await returns once the last scores have been tried. If they failed, they are tried again later.
func (w *Writer[T]) Await(ctx context.Context) {
	if w != nil {
		_, _ = w.tried.Wait(ctx, w.store.Runtime)
	}
}

// Scores is one profile's entry in each of its store's boards.
type Scores []score

// Score runs the game's functions. Nil data, which is a missing profile's, is in no board.
func (w *Writer[T]) Score(data *T) Scores {
	if w == nil {
		return nil
	}
	scores := make([]score, len(w.boards.List))
	for i, board := range w.boards.List {
		period := board.PeriodAt(w.store.Runtime.Now())
		next := score{board: w.boards.Name(board, period)}
		err := task.Guard(func() error {
			if data != nil {
				next.value, next.ranked = board.Score(data, period)
			}
			return nil
		})
		if err != nil {
			w.store.Report("leaderboard", w.key, fmt.Errorf("board %q: %w", board.Name, err))
			continue
		}
		scores[i] = next
	}
	return scores
}

// start begins a write if one is due, or sets the timer for it. The caller holds the mutex.
func (w *Writer[T]) start() {
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	if w.writing {
		// The write in progress owns sent, and calls start again when it ends.
		return
	}
	upToDate := !w.fromRecord && !w.resend && (w.want == nil || slices.Equal(w.want, w.sent))
	switch wait := w.notBefore - w.store.Runtime.Elapsed(); {
	case upToDate:
		if w.closed {
			w.tried.Resolve(nil)
		}
	case wait > 0 && !w.closed:
		w.timer = w.store.Runtime.After(wait, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.start()
		})
	default:
		w.writing = true
		quickest := slices.MinFunc(w.boards.List, func(a, b Board[T]) int {
			return cmp.Compare(a.Interval, b.Interval)
		})
		w.notBefore = w.store.Runtime.Elapsed() + quickest.Interval
		w.store.Background(w.write)
	}
}

// write repeats a write of the scores until it succeeds or the server stops.
func (w *Writer[T]) write() {
	op := w.store.NewOp(w.store.Life, ops.PriorityCaller).Reporting("leaderboard", w.key)
	sent, err := w.writeOnce(op)
	for ; !ops.Healthy(err); sent, err = w.writeOnce(op) {
		w.failed(err)
		if op.Backoff(err) != nil {
			w.tried.Resolve(nil)
			return
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writing = false
	// A closed writer does not hold the key, so it may just have overwritten the scores of a newer
	// session. Reading the record again finds that out.
	if w.closed && sent && w.rechecks < maxRechecks {
		w.fromRecord = true
		w.rechecks++
	}
	w.start()
}

// failed notes a write that failed. An ordered store has no conditional write, so that write may
// land later, over newer scores. The only cure is to send the scores again once it cannot.
func (w *Writer[T]) failed(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		w.fromRecord = true
		w.tried.Resolve(nil)
	}
	if ops.MayLand(err) && !w.resendPlanned {
		w.resendPlanned = true
		w.store.Runtime.After(w.store.WriteTimeout(), w.resendAll)
	}
}

func (w *Writer[T]) resendAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.resendPlanned = false
	if w.store.Life.Err() == nil {
		w.resend, w.fromRecord, w.notBefore = true, w.closed, 0
		w.start()
	}
}

// writeOnce sends each score that differs from what was last sent, and reports whether there was any.
func (w *Writer[T]) writeOnce(op *ops.Op) (sent bool, err error) {
	w.mu.Lock()
	want, fromRecord := w.want, w.fromRecord
	if w.resend {
		clear(w.sent)
	}
	w.fromRecord, w.resend = false, false
	w.mu.Unlock()
	if fromRecord {
		if data, err := w.store.Current(op, w.key); err == nil || errors.Is(err, errs.ErrNotFound) {
			want = w.Score(data)
			w.mu.Lock()
			w.want = want
			w.mu.Unlock()
		}
	}
	for i, next := range want {
		if next == w.sent[i] {
			continue
		}
		w.sent[i] = score{} // not known until the call is answered
		if err := w.send(op, next); ops.Rejected(err) {
			w.store.Report("leaderboard", w.key, err)
		} else if err != nil {
			return sent, err
		}
		w.sent[i], sent = next, true
	}
	return sent, nil
}

func (w *Writer[T]) send(op *ops.Op, next score) error {
	if next.board == "" {
		return nil
	}
	key := services.Key{Store: next.board, Name: w.key.Name}
	_, err := ops.Try(op, services.OrderedWrite, func(ctx context.Context) (struct{}, error) {
		if next.ranked {
			return struct{}{}, op.Backend.Ordered.SetScore(ctx, key, next.value)
		}
		return struct{}{}, op.Backend.Ordered.RemoveScore(ctx, key)
	})
	return err
}
