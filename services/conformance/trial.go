package conformance

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/services"
)

const (
	waitLimit = 30 * time.Second // how long to wait for anything that may be late
	maxPages  = 1000             // a longer listing of a few keys is a loop
)

// oddNames must stay apart, and must not act as patterns, paths or quotes.
var oddNames = []string{
	"a", "A", "a ", "a%", "a_", "ab", "a/b", "a%2Fb", `a\b`, `a'b"`, "a?b#c&d", "a:b@c", "a+b", "a*[b]",
	"../a", "{a}", "1", "01", "é", "e\u0301", "玩家", "🎮", "\U0010FFFF",
}

// trial is one run of one check. A failure unwinds it by panic, so that a check
// reads as a list of statements.
type trial struct {
	Env
	ctx      context.Context
	cleanups []func()
	tracked  map[services.Key]bool
}

type failure struct{ err error }

// attempt runs fn and returns the failure that it panicked with, if any.
func attempt(fn func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	fn()
	return nil
}

// run runs a check and then its cleanups, which get time of their own even if the context has
// ended.
func (t *trial) run(body func(*trial)) error {
	verdict := attempt(func() { body(t) })
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.ctx))
	defer cancel()
	defer t.Runtime.After(4*waitLimit, cancel).Stop()
	t.ctx = ctx
	for _, cleanup := range slices.Backward(t.cleanups) {
		if err := attempt(cleanup); err != nil && verdict == nil && !errors.Is(err, errors.ErrUnsupported) {
			verdict = fmt.Errorf("cleaning up: %w", err)
		}
	}
	return verdict
}

func (t *trial) cleanup(fn func()) { t.cleanups = append(t.cleanups, fn) }

func (t *trial) require(ok bool, format string, args ...any) {
	if !ok {
		panic(failure{fmt.Errorf(format, args...)})
	}
}

func (t *trial) ok(err error, call string) { t.require(err == nil, "%s: %w", call, err) }

func (t *trial) fails(err, want error, call string) {
	if !errors.Is(err, want) {
		t.ok(err, fmt.Sprintf("%s should fail with %q", call, want))
		t.require(false, "%s succeeded; want %q", call, want)
	}
}

func (t *trial) skipIf(skip bool, why string) { t.require(!skip, "%w: %s", errors.ErrUnsupported, why) }

// hourly reports a service like Roblox's, which keeps one unlabelled version an
// hour whatever it is asked, tells time in seconds and never forgets a store.
func (t *trial) hourly() bool { return t.A.Traits.SessionTopics }

// tick is a span that the service's clock can surely measure.
func (t *trial) tick() time.Duration {
	if t.hourly() {
		return 2 * time.Second
	}
	return 100 * time.Millisecond
}

// checkAge requires an Age to be plausible. The thing was made between before and after, and read
// by a call that started at asked; all three are readings of Elapsed.
func (t *trial) checkAge(what string, age, before, after, asked time.Duration) {
	low, high := max(asked-after-t.tick(), 0), t.Runtime.Elapsed()-before+t.tick()
	t.require(low <= age && age <= high, "%s has Age %v; want %v to %v", what, age, low, high)
}

func (t *trial) sleep(d time.Duration) {
	waiter := t.Runtime.NewWaiter()
	defer t.Runtime.After(d, waiter.Wake).Stop()
	t.ok(waiter.Wait(t.ctx), "waiting")
}

func (t *trial) eventually(what string, done func() bool) {
	deadline := t.Runtime.Elapsed() + waitLimit
	for pause := time.Millisecond; !done(); pause = min(2*pause, time.Second) {
		t.require(t.Runtime.Elapsed() < deadline, "waited %v in vain until %s", waitLimit, what)
		t.sleep(pause)
	}
}

// together runs n tasks at once, on both clients in turn, and waits for them.
func (t *trial) together(n int, task func(i int, client *services.Backend)) {
	errs := make([]error, n)
	finished := t.Runtime.NewWaiter()
	var done atomic.Int64
	for i := range n {
		t.Runtime.Go(func() {
			errs[i] = attempt(func() { task(i, t.client(i)) })
			if done.Add(1) == int64(n) {
				finished.Wake()
			}
		})
	}
	t.ok(finished.Wait(context.WithoutCancel(t.ctx)), "waiting")
	for _, err := range errs {
		t.ok(err, "one of several at once")
	}
}

func (t *trial) client(i int) *services.Backend {
	if i%2 == 0 {
		return t.A
	}
	return t.B
}

func (t *trial) cancelled() context.Context {
	ctx, cancel := context.WithCancel(t.ctx)
	cancel()
	return ctx
}

// same requires got to mean what want does.
func (t *trial) same(what string, got, want []byte) {
	t.require(bytes.Equal(got, want) || meaning(got) == meaning(want), "%s is %s; want %s", what, clip(got), clip(want))
}

// meaning spells JSON in one way, keeping every digit of an integer. Other text stays as it is.
func meaning(text []byte) string {
	value := jsontext.Value(bytes.Clone(text))
	if value.Canonicalize(jsontext.CanonicalizeRawInts(false)) != nil {
		return string(text)
	}
	return string(value)
}

func clip(text []byte) string { return fmt.Sprintf("%.120q (%d bytes)", text, len(text)) }

func number(n int) []byte { return fmt.Appendf(nil, `{"n":%d}`, n) }

// sized is a JSON object of exactly size bytes, which must be at least 8.
func sized(size int) []byte {
	const letters = "abcdefghijklmnopqrstuvw"
	return []byte(`{"s":"` + strings.Repeat(letters, size/len(letters)+1)[:size-8] + `"}`)
}

// pages follows cursors until a listing ends.
func (t *trial) pages(fetch func(cursor string) (next string)) {
	cursor := fetch("")
	for n := 1; cursor != ""; n++ {
		t.require(n < maxPages, "the pages had not ended after %d", n)
		cursor = fetch(cursor)
	}
}

func (t *trial) sameNames(what string, got, want []string) {
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	t.require(slices.Equal(got, want), "%s: got %q; want %q", what, got, want)
}

// ours keeps the names that this trial may have made.
func (t *trial) ours(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, t.Prefix) })
}
