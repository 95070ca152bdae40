package batch_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox/services/internal/batch"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errBad = errors.New("bad item")

// rig is a queue that upper-cases words, and whose commits wait until open is closed.
type rig struct {
	*batch.Queue[string, string]
	open     chan struct{}
	begun    chan string
	outcomes map[string]*string
}

func newRig(config batch.Config[string, string]) *rig {
	r := &rig{open: make(chan struct{}), begun: make(chan string, 100), outcomes: map[string]*string{}}
	config.Commit = func(ctx context.Context, calls []*batch.Call[string, string]) error {
		var words []string
		for _, call := range calls {
			words = append(words, call.In)
			call.Out = strings.ToUpper(call.In)
		}
		r.begun <- strings.Join(words, " ")
		select {
		case <-r.open:
		case <-ctx.Done():
			return ctx.Err()
		}
		if slices.Contains(words, "bad") {
			return errBad
		}
		return nil
	}
	r.Queue = batch.New(config)
	return r
}

func (r *rig) send(ctx context.Context, words string) {
	for word := range strings.FieldsSeq(words) {
		outcome := new(string)
		r.outcomes[word] = outcome
		go func() {
			out, err := r.Do(ctx, word)
			*outcome = fmt.Sprintf("%s/%v", out, err)
		}()
		synctest.Wait()
	}
}

func (r *rig) wantBatches(t *testing.T, want ...string) {
	t.Helper()
	synctest.Wait()
	var got []string
	for len(r.begun) > 0 {
		got = append(got, <-r.begun)
	}
	if !slices.Equal(got, want) {
		t.Errorf("batches: %q; want %q", got, want)
	}
}

func (r *rig) wantOutcome(t *testing.T, word, want string) {
	t.Helper()
	synctest.Wait()
	if got := *r.outcomes[word]; got != want {
		t.Errorf("%s: %q; want %q", word, got, want)
	}
}

func TestBatchesKeepTheirBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(batch.Config[string, string]{
			Workers: 1, Items: 3, Bytes: 8, Queue: 20,
			Size: func(word string) int { return len(word) },
		})
		defer r.Close()
		r.send(t.Context(), "a b1 b2 c d e oversized f")
		close(r.open)
		r.wantBatches(t, "a", "b1 b2 c", "d e", "oversized", "f")
		for word := range r.outcomes {
			r.wantOutcome(t, word, strings.ToUpper(word)+"/<nil>")
		}
	})
}

func TestBadItemFailsAloneOnlyIfDivisible(t *testing.T) {
	for divisible, neighbour := range map[bool]string{true: "C/<nil>", false: "/bad item"} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(batch.Config[string, string]{
				Workers: 1, Items: 9, Bytes: 1, Queue: 9, Divisible: func(error) bool { return divisible },
			})
			defer r.Close()
			r.send(t.Context(), "a b c bad d")
			close(r.open)
			r.wantOutcome(t, "bad", "/bad item")
			r.wantOutcome(t, "c", neighbour)
		})
	}
}

func TestCallersThatGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(batch.Config[string, string]{Workers: 1, Items: 9, Bytes: 1, Queue: 3})
		defer r.Close()
		first, cancelFirst := context.WithCancel(t.Context())
		second, cancelSecond := context.WithCancel(t.Context())
		r.send(first, "stuck queued")
		r.send(second, "impatient")
		r.send(t.Context(), "patient")
		r.send(first, "outside")
		cancelFirst()
		for _, word := range []string{"stuck", "queued", "outside"} {
			r.wantOutcome(t, word, "/context canceled")
		}
		cancelSecond()
		r.wantOutcome(t, "impatient", "/context canceled")
		close(r.open)
		r.wantOutcome(t, "patient", "PATIENT/<nil>")
	})
}

func TestAbandonedCallIsNotCommitted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(batch.Config[string, string]{Workers: 2, Items: 9, Bytes: 1, Queue: 3})
		defer r.Close()
		ctx, cancel := context.WithCancel(t.Context())
		r.send(t.Context(), "a b")
		r.wantBatches(t, "a", "b")
		r.send(ctx, "abandoned")
		r.send(t.Context(), "c")
		cancel()
		synctest.Wait()
		close(r.open)
		r.wantBatches(t, "c")
	})
}

func TestCloseAnswersEveryone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(batch.Config[string, string]{Workers: 1, Items: 9, Bytes: 1, Queue: 1})
		r.send(t.Context(), "running queued outside")
		r.Close()
		r.send(t.Context(), "late")
		for word := range r.outcomes {
			r.wantOutcome(t, word, "/"+batch.ErrClosed.Error())
		}
	})
}
