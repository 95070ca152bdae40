package redis

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

const keepaliveEvery = 5 * time.Second

// keepalives sends each of our servers' rare beats to the database. A keepalive takes the server's
// lock, puts it on the database's list of servers, and shows others that it is alive whatever has
// happened to Redis. It carries no snapshots, only the names of the anchored keys.
type keepalives struct {
	life  context.Context
	place place
	lock  beatstore.Fragile

	mu       sync.Mutex
	servers  map[string]*keepalive
	checking bool      // a checkLock is under way
	failedAt time.Time // when a keepalive last failed
	tasks    sync.WaitGroup
}

// keepalive is the state of one server's keepalives.
type keepalive struct {
	anchors   anchors
	noted     uint64        // the last beat that anchors has taken in
	tried     uint64        // the last beat that a keepalive followed; the database ignores a second one
	listed    bool          // a keepalive has landed since Redis got the server's first beat
	sent      time.Time     // when the last one that landed was sent
	sending   chan struct{} // if not nil, it is closed when the one in the background ends
	sentCount uint64        // the lock's count of Interruptions when the last one that landed was sent
	told      uint64        // the count that the server was last told of
	warning   error         // the database's, until the server is told of it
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

// note takes in a beat, and returns its server's state.
func (k *keepalives) note(b services.Beat) *keepalive {
	k.mu.Lock()
	defer k.mu.Unlock()
	state := k.servers[b.Server]
	if state == nil {
		state = &keepalive{anchors: newAnchors(), told: k.lock.Interruptions()}
		k.servers[b.Server] = state
	}
	if b.Seq > state.noted {
		state.noted = b.Seq
		state.anchors.note(b)
	}
	return state
}

// send stores a keepalive, and notes the outcome.
func (k *keepalives) send(ctx context.Context, state *keepalive, next services.Beat) error {
	count, now := k.lock.Interruptions(), time.Now()
	var echo services.Echo
	err := k.place.follow(ctx, func() (err error) {
		echo, err = k.place.primary.Beat(ctx, next)
		return err
	})
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case errors.Is(err, rules.ErrLeft):
		delete(k.servers, next.Server)
	case err != nil:
		k.failedAt = time.Now()
		state.anchors.startOver()
	default:
		state.sent, state.sentCount = now, count
		state.warning = cmp.Or(echo.Warning, state.warning)
		state.anchors.landed(next.Seq)
	}
	return err
}

// failedLately reports whether our own keepalives have been failing, as everyone's do in an outage.
func (k *keepalives) failedLately() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return time.Since(k.failedAt) < 2*keepaliveEvery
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

// beatLanded follows a beat that landed in Redis, and adds the database's part to its echo. isFirst
// says that Redis had no earlier beat of the server. If that is because the server was retired, the
// database has dropped it too. Only then does it wait for a keepalive to its end, so beats go on
// while the database is down.
func (k *keepalives) beatLanded(ctx context.Context, b services.Beat, isFirst bool, echo *services.Echo) error {
	state := k.note(b)
	k.mu.Lock()
	state.listed = state.listed && !isFirst
	listed := state.listed
	k.mu.Unlock()
	if listed {
		k.awaitAnchors(ctx, state, b, false)
	} else if err := k.enlist(ctx, state, b); err != nil {
		return err
	}
	count := k.lock.Interruptions()
	k.mu.Lock()
	defer k.mu.Unlock()
	echo.Interrupted, state.told = state.told != count, count
	echo.Warning, state.warning = state.warning, nil
	echo.Anchored = state.anchors.stored(b.Anchor)
	return nil
}

// beatFailed follows a beat that Redis did not answer. Only the database can then show that the
// server is alive, so a keepalive is urgent. It returns the beat's error.
func (k *keepalives) beatFailed(ctx context.Context, b services.Beat, failure error) error {
	if anchored := k.awaitAnchors(ctx, k.note(b), b, true); len(anchored) > 0 {
		return &services.AnchoredError{Anchored: anchored, Err: failure}
	}
	return failure
}

// enlist puts a server on the database's list.
func (k *keepalives) enlist(ctx context.Context, state *keepalive, b services.Beat) error {
	if err := k.place.mark(ctx); err != nil {
		k.renew(state, b, true)
		return err
	}
	k.mu.Lock()
	state.anchors.startOver()
	state.tried = b.Seq
	next := state.anchors.keepalive(b)
	k.mu.Unlock()
	err := k.send(ctx, state, next)
	k.mu.Lock()
	defer k.mu.Unlock()
	state.listed = err == nil
	return err
}

// awaitAnchors starts any keepalive that is due, and gives it a moment to store the beat's anchors. A longer
// wait would make the beat look late, so the next beat asks again for those that are left.
func (k *keepalives) awaitAnchors(
	ctx context.Context, state *keepalive, b services.Beat, urgent bool,
) (anchored []services.Key) {
	ctx, cancel := context.WithTimeout(ctx, b.Interval/4)
	defer cancel()
	for {
		sending := k.renew(state, b, urgent)
		k.mu.Lock()
		anchored = state.anchors.stored(b.Anchor)
		k.mu.Unlock()
		if sending == nil || len(anchored) == len(b.Anchor) {
			return anchored
		}
		select {
		case <-sending:
		case <-ctx.Done():
			return anchored
		}
	}
}

// renew sends a keepalive in the background if one is urgent, the last is old, or the anchors or the lock
// have changed since. It returns the channel of the keepalive that is under way, if any.
func (k *keepalives) renew(state *keepalive, b services.Beat, urgent bool) <-chan struct{} {
	count := k.lock.Interruptions()
	k.mu.Lock()
	defer k.mu.Unlock()
	old := time.Since(state.sent) >= keepaliveEvery
	due := urgent || old || state.sentCount != count || state.anchors.base == 0 || len(state.anchors.changed) > 0
	if !due || state.sending != nil || b.Seq <= state.tried || b.Seq < state.noted || k.life.Err() != nil {
		return state.sending
	}
	state.tried, state.sending = b.Seq, make(chan struct{})
	next := state.anchors.keepalive(b)
	k.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(k.life, keepaliveEvery)
		defer cancel()
		_ = k.send(ctx, state, next) // after a failure, the next beat finds another one due
		k.mu.Lock()
		close(state.sending)
		state.sending = nil
		k.mu.Unlock()
		if !urgent {
			_ = k.place.mark(ctx) // a Cluster can lose the mark and keep our beat, so put it back
		}
	})
	return state.sending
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
