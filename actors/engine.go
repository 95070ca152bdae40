package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/visit"
)

// When an engine is attached, the newest play is in the engine and not in the live data. So whatever needs that
// play is done in a visit, in which the engine's thread takes the profile's turn: it pulls, lets the library make
// its changes, and pushes them. The engine plays nothing in between, and whoever has the turn never waits for it.
//
// This file has the game's side, and visit.go what happens on the engine's thread.

// Engine is the game's code for a player whose state lives in an engine. Only Hold and Thread may be nil.
type Engine[T any] struct {
	Run        func(f func())
	Pull, Push func(d *T)
	Hold       func(held bool)
	Stop       func(reason error)
	Thread     any
	NoWaiting  bool
}

var (
	errAttached = fmt.Errorf("%w: the profile already has an engine; to move it to another, load it with Replace",
		errs.ErrInvalid)
	errEngineSilent = fmt.Errorf("%w: the engine has not run the library's function for %v; "+
		"its thread is stuck, or it has been closed before its players were released", errs.ErrBusy, stuckAfter)
)

// Attach gives the handle an engine. The first visit pushes the data.
func (h *Handle[T]) Attach(engine Engine[T]) error {
	if err := h.enter(context.Background()); err != nil {
		return err
	}
	p := h.p
	if err := p.checkAttachable(engine); err != nil {
		p.mailbox.Leave()
		return err
	}
	a := newAttachment(h, engine)
	p.engine = a
	h.engine.Store(a)
	given := a.visitor.Ask()
	p.mailbox.Leave()
	if h.Err() != nil { // the session was given up meanwhile, and may not have seen the engine
		a.sessionEnded()
	}
	if given != nil {
		// Whatever the game gives the engine next must come after the push. Run should not block, but it may.
		soon, cancel := task.Within(context.Background(), p.store.Runtime, 100*time.Millisecond)
		defer cancel()
		_, _ = given.Wait(soon, p.store.Runtime)
	}
	return nil
}

func (p *profile[T]) checkAttachable(engine Engine[T]) error {
	switch {
	case p.engine != nil:
		return errAttached
	case p.trade != nil && engine.Hold == nil:
		return errInTrade
	}
	return nil
}

func newAttachment[T any](h *Handle[T], engine Engine[T]) *attachment[T] {
	s := h.p.store
	a := &attachment[T]{Engine: engine, handle: h, unpushed: true}
	a.noteCurrent(s.Runtime.Elapsed())
	a.visitor = s.Threads.Join(visit.Options{
		Runtime:   s.Runtime,
		Thread:    engine.Thread,
		NoWaiting: engine.NoWaiting,
		Run: func(f func()) {
			// A Run that panics, as on a closed channel, does not run f. The silence that follows is reported.
			_ = task.Catch(func() { engine.Run(f) })
		},
		Visit: func() {
			began := s.Runtime.Elapsed()
			h.p.visit(a)
			s.Emit(ops.Event{Kind: ops.Visited, Store: s.Name, Took: s.Runtime.Elapsed() - began})
		},
	})
	return a
}

// mustPull reports whether the engine may have play that the live data lacks. While a trade is undecided, the
// data is frozen and the engine holds the player.
func (p *profile[T]) mustPull() bool {
	return p.engine != nil && p.trade == nil && p.engine.mayHaveNewPlay()
}

// mustPullLast reports whether the session's end waits for a pull. That includes the one after a trade: an engine
// that cannot keep a held player from gaining something gives it to them when the hold is lifted.
func (p *profile[T]) mustPullLast() bool {
	return p.mustPull() || p.engine != nil && p.engine.playing && (p.trade != nil || p.engine.held)
}

// afterPull runs body in the turn, on data that has all of the engine's play. If that takes a visit, body runs on
// the engine's thread. hold has the engine hold the player before the pull. After an error body has not run, and
// never will.
func (h *Handle[T]) afterPull(ctx context.Context, hold bool, body func()) error {
	if err := h.enter(ctx); err != nil {
		return err
	}
	if h.p.mustPull() {
		return h.leaveAndAwaitVisit(ctx, &engineCall{body: body, hold: hold})
	}
	defer h.p.mailbox.Leave()
	body()
	return nil
}

// leaveAndAwaitVisit gives up the turn, and waits for a visit to make the call.
func (h *Handle[T]) leaveAndAwaitVisit(ctx context.Context, call *engineCall) error {
	a, rt := h.p.engine, h.p.store.Runtime
	a.addCall(call)
	a.visitor.Ask()
	h.p.mailbox.Leave()

	patience, cancel := task.Within(ctx, rt, stuckAfter-a.visitor.Silence())
	defer cancel()
	if made, err := call.done.Wait(patience, rt); made {
		return err
	}
	if !call.take() { // it is being made
		_, err := call.done.Wait(context.Background(), rt)
		return err
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%w while waiting for the engine", task.Cause(ctx))
	}
	return cmp.Or(h.Err(), errEngineSilent)
}

// awaitPush waits, for a bounded time, until the engine has the outcome of a trade.
func (h *Handle[T]) awaitPush(ctx context.Context) {
	if h.engine.Load() == nil || h.enter(ctx) != nil {
		return
	}
	// Before the first push there is no play to protect, and the caller may be a thread that is not yet known as one.
	if a := h.p.engine; !a.playing || !a.isBehind(h.p.trade != nil) {
		h.p.mailbox.Leave()
		return
	}
	_ = h.leaveAndAwaitVisit(ctx, &engineCall{body: func() {}}) // the push follows whenever the engine answers
}

// askEngine asks for a visit if anything waits for one.
func (p *profile[T]) askEngine() {
	if a := p.engine; a != nil && !a.visiting.Load() && p.needsVisit(a) {
		a.visitor.Ask()
	}
}

func (p *profile[T]) needsVisit(a *attachment[T]) bool {
	mailWaits := p.hasLetterToTake() && !a.pullFailed // after a failure, the next beat tries again
	endWaits := p.lifecycle.endWanted.Load() != nil && p.trade == nil
	return a.isBehind(p.trade != nil) || a.isAwaited() || mailWaits || endWaits
}

// attached returns the engine of the open handle, or nil. It needs no turn.
func (p *profile[T]) attached() *attachment[T] {
	if h := p.newest.Load(); h != nil && h.Err() == nil {
		return h.engine.Load()
	}
	return nil
}

// watchEngine is called at each tick of the watchdog. It needs no turn.
func (p *profile[T]) watchEngine() {
	a := p.attached()
	if a == nil || a.visitor.Silence() < stuckAfter {
		return
	}
	if a.visitor.IsFirstToReport() {
		p.store.Report("engine", p.key, errEngineSilent)
	}
	if p.lifecycle.endWanted.Load() != nil && !p.stall.stuck() {
		p.mailbox.Post(engineSilent{})
	}
}

// endWithoutPull ends a session that has waited in vain for its last pull.
func (p *profile[T]) endWithoutPull() {
	if reason := p.lifecycle.endWanted.Load(); reason != nil && p.engine != nil {
		p.lifecycle.unpulled = errUnpulled
		p.store.Report("engine", p.key, errUnpulled)
		p.endNow(*reason)
	}
}

var errUnpulled = fmt.Errorf("%w: the engine's last play could not be pulled, so the pull before was stored",
	errs.ErrEngine)

// detach follows the end of the session's handle. The handle itself has the engine stopped.
func (p *profile[T]) detach(reason error) {
	if p.engine != nil {
		p.engine.refuseCalls(reason)
		p.engine = nil
	}
}

// isEngineFailure reports whether a call was not made because of the engine.
func isEngineFailure(err error) bool {
	return errors.Is(err, errEngineSilent) || errors.Is(err, errs.ErrEngine)
}
