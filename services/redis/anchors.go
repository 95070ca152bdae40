package redis

import (
	"context"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
)

const anchorEvery = 5 * time.Second

// anchors are rare, empty beats to the database. They take a server's lock, put
// it on the list of servers, and show it alive to a rescuer whatever has
// happened to Redis.
type anchors struct {
	life  context.Context
	place place
	lock  beatstore.Fragile

	mu       sync.Mutex
	servers  map[string]*anchor
	checking bool // the lock
	tasks    sync.WaitGroup
}

type anchor struct {
	sent     time.Time // of the last that landed
	sending  bool
	anchored uint64 // the interruptions before that one
	told     uint64 // and those that the server knows of
}

// sturdy is a lock that lasts as long as its process.
type sturdy struct{}

func (sturdy) Interruptions() uint64     { return 0 }
func (sturdy) CheckLock(context.Context) {}

func newAnchors(life context.Context, p place) *anchors {
	lock, ok := p.primary.(beatstore.Fragile)
	if !ok {
		lock = sturdy{}
	}
	return &anchors{life: life, place: p, lock: lock, servers: map[string]*anchor{}}
}

func (a *anchors) send(ctx context.Context, b services.Beat) error {
	return a.place.follow(ctx, func() error {
		_, err := a.place.primary.Beat(ctx, services.Beat{Server: b.Server, Seq: b.Seq, Interval: b.Interval, TTL: b.TTL})
		return err
	})
}

// checkLock goes with every beat, in the background. Others take a lost lock for a
// death, so its loss must not wait for the next anchor.
func (a *anchors) checkLock(interval time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.checking || a.life.Err() != nil {
		return
	}
	a.checking = true
	a.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(a.life, max(2*interval, time.Second))
		defer cancel()
		a.lock.CheckLock(ctx)
		a.mu.Lock()
		defer a.mu.Unlock()
		a.checking = false
	})
}

// confirm follows a beat that landed in Redis. It waits only for a server's first
// anchor, so beats go on while the database is away.
func (a *anchors) confirm(ctx context.Context, b services.Beat) (interrupted bool, err error) {
	count := a.lock.Interruptions()
	a.mu.Lock()
	known := a.servers[b.Server]
	if known != nil {
		interrupted, known.told = known.told != count, count
	}
	a.mu.Unlock()
	if known != nil {
		a.renew(b)
		return interrupted, nil
	}
	if err := a.place.mark(ctx); err != nil {
		return false, err
	}
	if err := a.send(ctx, b); err != nil {
		return false, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.servers[b.Server] = &anchor{sent: time.Now(), anchored: count, told: count}
	return false, nil
}

// renew sends an anchor in the background, if one is due.
func (a *anchors) renew(b services.Beat) {
	count, now := a.lock.Interruptions(), time.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	known := a.servers[b.Server]
	if known == nil || known.sending || a.life.Err() != nil || known.anchored == count && now.Sub(known.sent) < anchorEvery {
		return
	}
	known.sending = true
	a.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(a.life, anchorEvery)
		defer cancel()
		err := a.send(ctx, b)
		a.mu.Lock()
		if known.sending = false; err == nil {
			known.sent, known.anchored = now, count
		}
		a.mu.Unlock()
		_ = a.place.mark(ctx) // a Cluster can lose the mark and keep our beat; the next anchor tries again
	})
}

func (a *anchors) drop(server string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.servers, server)
}

// wait returns when life has ended and no anchor is being sent.
func (a *anchors) wait() {
	a.mu.Lock()
	clear(a.servers)
	a.mu.Unlock()
	a.tasks.Wait()
}
