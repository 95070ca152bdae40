package opencloud

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/clock"
)

const (
	// The library holds back the last 10 requests of a budget for saves. With a smaller burst than
	// this, too few would be left for its polls.
	leastBurst = 20
	// Roblox's budgets are per minute.
	longestPause = time.Minute
)

// budget implements [services.Budget] with a rate limit for each kind of request. It counts only
// this client's requests, and learns of the game's own from 429 answers. Reads of beats are the
// kind called Free.
type budget struct {
	perMinute int
	kinds     [services.Costs]rateLimit
}

// rateLimit paces one kind of request.
type rateLimit struct {
	limiter *rate.Limiter
	// The limiter does not give back reservations that are cancelled out of order, so many callers
	// that gave up would stall it. Only the caller that holds this semaphore makes a reservation.
	first chan struct{}

	mu          sync.Mutex
	pausedUntil time.Time
	lastPause   time.Duration // zero once a request has got through
}

func newBudget(perMinute int) *budget {
	b := &budget{perMinute: perMinute}
	for i := range b.kinds {
		b.kinds[i].first = make(chan struct{}, 1)
		b.kinds[i].limiter = rate.NewLimiter(rate.Limit(perMinute)/60, max(leastBurst, perMinute/5))
	}
	return b
}

func (b *budget) Available(cost services.Cost) int {
	r := &b.kinds[cost]
	if r.paused() > 0 {
		return 0
	}
	return max(0, int(r.limiter.Tokens()))
}

func (r *rateLimit) paused() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Until(r.pausedUntil)
}

// take waits until one request may be sent.
func (r *rateLimit) take(ctx context.Context) error {
	select {
	case r.first <- struct{}{}:
		defer func() { <-r.first }()
	case <-ctx.Done():
	}
	for clock.Sleep(ctx, r.paused()) == nil {
		turn := r.limiter.Reserve()
		if clock.Sleep(ctx, turn.Delay()) != nil {
			turn.Cancel()
		} else if r.paused() <= 0 {
			return nil
		}
	}
	return fmt.Errorf("opencloud: waiting for the rate limiter: %w", ctx.Err())
}

// observe takes note of an answer. A 429 means that the game is short of this kind of request too,
// so it pauses them all: for as long as the headers ask, or else for twice as long as the last
// time.
func (r *rateLimit) observe(status int, header http.Header) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if status != http.StatusTooManyRequests {
		r.lastPause = 0
		return
	}
	pause := askedPause(header)
	if pause == 0 && time.Until(r.pausedUntil) > 0 {
		return // sent before the pause began
	}
	if pause == 0 {
		pause = min(max(time.Second, 2*r.lastPause), longestPause)
	}
	r.lastPause = pause
	if until := time.Now().Add(pause + rand.N(pause/4)); until.After(r.pausedUntil) {
		r.pausedUntil = until
	}
}

// askedPause takes the longest wait that any header names, as they can disagree.
func askedPause(header http.Header) (pause time.Duration) {
	for _, line := range append(header.Values("Retry-After"), header.Values("X-Ratelimit-Reset")...) {
		for field := range strings.SplitSeq(line, ",") {
			if seconds, err := strconv.ParseUint(strings.TrimSpace(field), 10, 32); err == nil {
				pause = max(pause, time.Duration(seconds)*time.Second)
			}
		}
	}
	return min(pause, longestPause)
}
