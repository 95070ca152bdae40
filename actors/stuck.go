package actors

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/loan"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/wire"
)

// The game's code runs in the profile's turn, and in the checks of its data. If that code never returns,
// the session can neither save nor release. It may only be slow, so the session is kept for as long as
// no load wants its key. Then it is given up, and its key is rescued as if its server had crashed.
//
// The stuck code may hold the turn, so giving a session up never takes it.

// stuckAfter is how long the game's code may run before its session counts as stuck.
const stuckAfter = 3 * time.Second

var errTurnStuck = fmt.Errorf("%w: a callback has had the profile for over %v; OnError has its stack",
	errs.ErrBusy, stuckAfter)

// stall is what a session knows of game code that does not return. It is safe for concurrent use.
type stall struct {
	// check times the one check of the data that may run without the turn.
	check task.Stopwatch

	length       atomic.Int64 // of the stall, at the watchdog's last tick
	asked        atomic.Bool  // another server wants the key
	loads        atomic.Int32 // loads on this server that wait for the key
	missedNotice atomic.Bool
	givenUp      atomic.Bool
	rescued      atomic.Pointer[wire.Record] // what was stored for a session that was given up
}

func (s *stall) duration() time.Duration { return time.Duration(s.length.Load()) }
func (s *stall) stuck() bool             { return s.duration() >= stuckAfter }

// Watch is called at each tick of the watchdog, and returns for how long the game's code has stalled the session.
func (p *profile[T]) Watch(gap time.Duration) time.Duration {
	p.watchEngine()
	inTurn := p.mailbox.Tick(gap)
	stalled := max(inTurn, p.stall.check.Tick(gap))
	if stalled != p.stall.duration() {
		p.stall.length.Store(int64(stalled))
	}
	if inTurn >= stuckAfter {
		p.mailbox.TurnAway(errTurnStuck)
	}
	switch {
	case !p.stall.stuck():
		if p.stall.missedNotice.Load() {
			p.stall.missedNotice.Store(false)
			p.VersionSeen("")
		}
	case p.stall.asked.Load() || p.stall.loads.Load() > 0:
		p.giveUp()
	}
	return stalled
}

// Notify passes a notice on. A stuck actor's queue would only grow, so the actor reads its record
// when it goes on instead. A server that wants the key asks again.
func (p *profile[T]) Notify(n wire.Notice) {
	if n.Loan != nil {
		loan.Serve(p.store.Client, p.key, n, p.lend)
		return
	}
	if h := p.newest.Load(); n.End && h != nil && n.Count == h.facts.Count {
		p.stall.asked.Store(true)
	}
	if p.stall.stuck() {
		p.stall.missedNotice.Store(true)
		return
	}
	p.mailbox.Post(noticeReceived(n))
}

// checkWatched runs a check of the data, which holds the session up without its turn.
func (p *profile[T]) checkWatched(check func(pause func())) {
	p.stall.check.Run(func(progress func()) {
		task.Callback(func() { check(p.store.Pausing(progress)) })
	})
}

// giveUp ends the session and has its key rescued. If the stuck code does return, the actor starts
// nothing more, and a write that it had begun is refused like that of any holder that has lost its key.
func (p *profile[T]) giveUp() {
	if !p.active() || p.stall.givenUp.Load() {
		return
	}
	p.stall.givenUp.Store(true) // only the watchdog's task calls this
	p.lifecycle.phase.CompareAndSwap(int32(registry.Open), int32(registry.Releasing))
	p.newest.Load().end(errs.ErrStuck)
	p.store.Report("stuck", p.key, errs.ErrStuck)
	p.store.Supervisor.Rescue(&registry.Failure{
		Key:       p.key,
		SessionID: p.self.ID,
		Snapshot:  p.snapshots.encodeLast(),
		Rescued:   p.rescuedWhileStuck,
	})
}

// rescuedWhileStuck does as much of finish as needs no turn, so that the key can be loaded again.
func (p *profile[T]) rescuedWhileStuck(stored wire.Record) {
	p.stall.rescued.Store(&stored)
	p.lifecycle.phase.Store(int32(registry.Ended))
	p.unlist()
	p.scores.Close(true)
	h := p.newest.Load()
	p.queueOnEnded(h, h.Err())
	p.deregister(errs.ErrStuck)
	p.mailbox.Post(rescued{errs.ErrStuck})
}

// rescuedRecord waits for the rescue of a session that was given up, and returns what it stored.
func (p *profile[T]) rescuedRecord() wire.Record {
	_, _ = p.Finished().Wait(p.store.Life, p.store.Runtime)
	return *cmp.Or(p.stall.rescued.Load(), &wire.Record{})
}

// enterOrLastSafe takes the turn and returns nil. If a stuck callback has the turn, or the session has
// been given up, it returns the last crash-safe record instead.
func (p *profile[T]) enterOrLastSafe() *wire.Record {
	if !p.stall.givenUp.Load() {
		if err := p.mailbox.EnterWithin(context.Background()); err == nil {
			return nil
		}
	}
	ctx, cancel := task.Within(p.store.Life, p.store.Runtime, p.store.Config.CallTimeout)
	defer cancel()
	if !p.stall.givenUp.Load() {
		if found, err := offline.Peek(p.store.NewOp(ctx, ops.PriorityCaller), p.key); err == nil && found.Exists() {
			return &found.Record
		}
	}
	if p.stall.givenUp.Load() {
		return new(p.rescuedRecord())
	}
	p.mailbox.Enter() // the caller can be given no error, so it must wait after all
	return nil
}

// awaitForLoad waits, for a load on this server, until a session that is stuck has gone on or has begun to
// end. It waits for any other session as [registry.Await] does. Meanwhile the load counts as wanting the key.
func (p *profile[T]) awaitForLoad(op *ops.Op) error {
	p.stall.loads.Add(1)
	defer p.stall.loads.Add(-1)
	for p.Phase() == registry.Open && p.stall.stuck() {
		if err := op.Pause(op.Backend.Traits.Poll); err != nil {
			return fmt.Errorf("%w: %w", err, errTurnStuck)
		}
	}
	if p.isEnding() {
		return registry.AwaitEnd(op.Context(), p.store.Runtime, p)
	}
	return registry.Await(op.Context(), p.store.Runtime, p)
}
