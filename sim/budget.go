package sim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// ErrThrottled is the error of a call that a rationed model turned away.
var ErrThrottled = errors.New("throttled")

const (
	// orderedRemove has a budget of its own, which services.Cost does not name.
	orderedRemove = services.Costs
	costKinds     = orderedRemove + 1

	queueLength       = 30
	keyKBPerMinute    = 4096
	baseUnits         = 1000
	unitsPerUser      = 120
	experienceMinimum = 300
)

// allowances are Roblox's requests a minute: base + perPlayer x players for a
// server, which starts with burst, and experienceMinimum + perUser x users for all.
var allowances = [costKinds]struct{ base, perPlayer, burst, perUser int }{
	services.DataRead:     {60, 40, 600, 40},
	services.DataWrite:    {60, 40, 600, 20},
	services.DataList:     {5, 2, 35, 2},
	services.DataRemove:   {60, 40, 600, 40},
	services.OrderedRead:  {60, 40, 600, 40},
	services.OrderedWrite: {30, 5, 120, 20},
	services.OrderedList:  {5, 2, 35, 2},
	orderedRemove:         {30, 5, 120, 40},
}

func costOf(op Op) services.Cost {
	switch op {
	case Get, GetRevision:
		return services.DataRead
	case Put:
		return services.DataWrite
	case Delete, Purge:
		return services.DataRemove
	case GetScore:
		return services.OrderedRead
	case SetScore:
		return services.OrderedWrite
	case Rank:
		return services.OrderedList
	case RemoveScore:
		return orderedRemove
	default:
		return services.DataList
	}
}

// budget is one server's buckets. They refill continuously and have no cap.
type budget struct {
	server        *Server
	began         time.Duration
	spent, queued [costKinds]int
}

func newBudget(s *Server) *budget { return &budget{server: s, began: s.world.Now()} }

func (b *budget) perMinute(cost services.Cost) float64 {
	return float64(allowances[cost].base + allowances[cost].perPlayer*b.server.options.Players)
}

func (b *budget) tokens(cost services.Cost) float64 {
	tokens := b.perMinute(cost)*(b.server.world.Now()-b.began).Minutes() - float64(b.spent[cost])
	if !b.server.options.EmptyBudget {
		tokens += float64(allowances[cost].burst)
	}
	return tokens
}

func (b *budget) Available(cost services.Cost) int {
	if cost == services.Free {
		return math.MaxInt
	}
	return max(0, int(b.tokens(cost)))
}

func (b *budget) spend(ctx context.Context, cost services.Cost) error {
	if b.tokens(cost) < 1 {
		if err := b.queue(ctx, cost); err != nil {
			return err
		}
	}
	w := b.server.world
	if err := w.quotas.spendRequest(w.Now(), cost); err != nil {
		return err
	}
	b.spent[cost]++
	return nil
}

// queue waits for a token. Waiters race for it, in no order.
func (b *budget) queue(ctx context.Context, cost services.Cost) error {
	if b.queued[cost] >= queueLength {
		return fmt.Errorf("%w: the server's request queue is full", ErrThrottled)
	}
	b.queued[cost]++
	defer func() { b.queued[cost]-- }()
	for b.tokens(cost) < 1 {
		due := time.Duration((1 - b.tokens(cost)) / b.perMinute(cost) * float64(time.Minute))
		if err := b.server.process.Sleep(ctx, max(due, time.Millisecond)); err != nil {
			return err
		}
	}
	return nil
}

// quotas are the limits that all servers of the experience share.
type quotas struct {
	users int // of every server ever started

	// Each bucket holds a minute's worth; drained is how far below full it is.
	buckets [costKinds]struct {
		drained float64
		at      time.Duration
	}
	written map[services.Key][]write

	units     int
	windowEnd time.Duration
	items     map[string]item
}

type write struct {
	at time.Duration
	kb int
}

func (r *quotas) spendRequest(now time.Duration, cost services.Cost) error {
	perMinute := float64(experienceMinimum + allowances[cost].perUser*r.users)
	bucket := &r.buckets[cost]
	bucket.drained, bucket.at = max(0, bucket.drained-perMinute*(now-bucket.at).Minutes()), now
	if bucket.drained+1 > perMinute {
		return fmt.Errorf("%w: the experience's budget is spent", ErrThrottled)
	}
	bucket.drained++
	return nil
}

// admitWrite returns the key's writes of the last minute with this one added.
func (r *quotas) admitWrite(now time.Duration, key services.Key, bytes int) ([]write, error) {
	recent := r.written[key]
	for len(recent) > 0 && recent[0].at <= now-time.Minute {
		recent = recent[1:]
	}
	recent = append(recent, write{now, (bytes + 1023) / 1024})
	total := 0
	for _, w := range recent {
		total += w.kb
	}
	if total > keyKBPerMinute {
		return nil, fmt.Errorf("%w: the key took over %d KB of writes in a minute", ErrThrottled, keyKBPerMinute)
	}
	return recent, nil
}

func (r *quotas) spendUnit(now time.Duration) error {
	if now >= r.windowEnd {
		r.units, r.windowEnd = 0, now+time.Minute
	}
	if r.units >= baseUnits+unitsPerUser*r.users {
		return fmt.Errorf("%w: MemoryStore's request units are spent", ErrThrottled)
	}
	r.units++
	return nil
}
