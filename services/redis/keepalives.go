package redis

import (
	"context"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
)

const keepaliveEvery = 5 * time.Second

// keepalives sends each of our servers' rare, empty beats to the database. A keepalive takes the
// server's lock, puts it on the database's list of servers, and shows a rescuer that it is alive
// whatever has happened to Redis.
type keepalives struct {
	life  context.Context
	place place
	lock  beatstore.Fragile

	mu       sync.Mutex
	servers  map[string]*keepalive
	checking bool // a checkLock is under way
	tasks    sync.WaitGroup
}

// keepalive is the state of one server's keepalives.
type keepalive struct {
	sent      time.Time // when the last one that landed was sent
	sending   bool
	sentCount uint64 // the lock's count of Interruptions at that time
	told      uint64 // the count that the server was last told of
}

// processLock is the [beatstore.Fragile] of a database whose lock lasts as long as its process.
type processLock struct{}

func (processLock) Interruptions() uint64     { return 0 }
func (processLock) CheckLock(context.Context) {}

func newKeepalives(life context.Context, p place) *keepalives {
	lock, ok := p.primary.(beatstore.Fragile)
	if !ok {
		lock = processLock{}
	}
	return &keepalives{life: life, place: p, lock: lock, servers: map[string]*keepalive{}}
}

func (k *keepalives) send(ctx context.Context, b services.Beat) error {
	return k.place.follow(ctx, func() error {
		_, err := k.place.primary.Beat(ctx,
			services.Beat{Server: b.Server, Seq: b.Seq, Interval: b.Interval, TTL: b.TTL})
		return err
	})
}

// checkLock checks our lock in the background, with every beat. Others take a lost lock for a
// death, so noticing its loss cannot wait for the next keepalive.
func (k *keepalives) checkLock(interval time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.checking || k.life.Err() != nil {
		return
	}
	k.checking = true
	k.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(k.life, max(2*interval, time.Second))
		defer cancel()
		k.lock.CheckLock(ctx)
		k.mu.Lock()
		defer k.mu.Unlock()
		k.checking = false
	})
}

// confirm follows a beat that landed in Redis, and reports whether the lock was interrupted since
// the one before. It waits only for a server's first keepalive, so beats go on while the database
// is down.
func (k *keepalives) confirm(ctx context.Context, b services.Beat) (interrupted bool, err error) {
	count := k.lock.Interruptions()
	k.mu.Lock()
	known := k.servers[b.Server]
	if known != nil {
		interrupted, known.told = known.told != count, count
	}
	k.mu.Unlock()
	if known != nil {
		k.renew(b)
		return interrupted, nil
	}
	if err := k.place.mark(ctx); err != nil {
		return false, err
	}
	if err := k.send(ctx, b); err != nil {
		return false, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.servers[b.Server] = &keepalive{sent: time.Now(), sentCount: count, told: count}
	return false, nil
}

// renew sends a keepalive in the background, if the last is old or the lock was interrupted since.
func (k *keepalives) renew(b services.Beat) {
	count, now := k.lock.Interruptions(), time.Now()
	k.mu.Lock()
	defer k.mu.Unlock()
	known := k.servers[b.Server]
	if known == nil || known.sending || k.life.Err() != nil ||
		known.sentCount == count && now.Sub(known.sent) < keepaliveEvery {
		return
	}
	known.sending = true
	k.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(k.life, keepaliveEvery)
		defer cancel()
		err := k.send(ctx, b)
		k.mu.Lock()
		known.sending = false
		if err == nil {
			known.sent, known.sentCount = now, count
		}
		k.mu.Unlock()
		// A Cluster can lose the mark and keep our beat, so put it back. After a failure, the next
		// keepalive tries again.
		_ = k.place.mark(ctx)
	})
}

func (k *keepalives) drop(server string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.servers, server)
}

// wait returns once no keepalive is being sent. The caller must have ended life.
func (k *keepalives) wait() {
	k.mu.Lock()
	clear(k.servers)
	k.mu.Unlock()
	k.tasks.Wait()
}
