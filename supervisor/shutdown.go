package supervisor

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/notice"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// tidying bounds each step after the releases. None of them saves anything.
const tidying = 250 * time.Millisecond

type shutdown struct {
	begun    atomic.Bool
	unsaved  []ops.Unsaved
	finished task.Future
	stopped  task.Future

	endLife, endRescue, detach func()
	notices                    *notice.Subscription
}

// Shutdown releases every profile and stops the server. It always starts and
// carries on; ctx bounds only the wait.
func (s *supervisor) Shutdown(ctx context.Context) ([]ops.Unsaved, error) {
	if err := task.Outside(); err != nil {
		return nil, err
	}
	return s.shutDownOnce(ctx)
}

func (s *supervisor) shutDownOnce(ctx context.Context) ([]ops.Unsaved, error) {
	if !s.shutdown.begun.Swap(true) {
		s.client.Sessions.Close()
		s.rt.Go(s.shutDown)
	}
	if resolved, err := s.shutdown.finished.Wait(ctx, s.rt); !resolved {
		return nil, fmt.Errorf("%w; the shutdown goes on: %w", err, errs.ErrUnknownOutcome)
	}
	return s.shutdown.unsaved, nil
}

func (s *supervisor) shutDown() {
	d, state := s.client, &s.shutdown
	defer state.finished.Resolve(nil)
	s.inTurn(func() { state.endRescue() })

	sessions := d.Sessions.All()
	deadline := time.Duration(0)
	for _, session := range sessions {
		deadline = max(deadline, session.ShutdownDeadline())
	}
	if deadline == 0 {
		deadline = d.Config.ShutdownDeadline
	}
	s.within(deadline, func(ctx context.Context) {
		// The beats go on meanwhile, so a slow release is neither robbed nor lost.
		state.unsaved = d.ReleaseAll(sessions, deadline)
		d.Ops.Wait(ctx, s.rt)
	})
	s.broadcast(func(session registry.Session) { session.Abandon(errs.ErrShutdown) })
	s.deregister()
	s.within(4*tidying, func(ctx context.Context) { d.Notices.Wait(ctx, s.rt) })

	d.Cleanups.Run()
	state.endLife()
	s.inTurn(func() {
		state.notices.End()
		s.stopping = true
		s.refuseQueued()
		s.stopIfAlone()
	})
	s.within(4*tidying, func(ctx context.Context) {
		_, _ = state.stopped.Wait(ctx, s.rt) // only a callback that never returns holds it up
		d.Hooks.Wait(ctx, s.rt)
	})
	d.Workers.Close()
	state.detach()
}

// deregister ends the beats. They are kept if they hold anything, and leaving
// tells others that they need not wait before they recover it.
func (s *supervisor) deregister() {
	var last *task.Future
	var holding bool
	s.inTurn(func() {
		s.beats.over, last, holding = true, s.beats.sending, s.beats.listings.holding()
		s.beats.listings.dropWaiting()
		stop(s.beats.ticker)
		stop(s.beatHealth.timer)
	})
	if s.client.Passive {
		return
	}
	if last != nil {
		s.within(tidying, func(ctx context.Context) { _, _ = last.Wait(ctx, s.rt) }) // landing later only leaves litter
	}
	ctx, cancel := task.Within(context.Background(), s.rt, tidying)
	defer cancel()
	beats, e := s.client.Backend.Beats, s.client.NewOp(ctx, ops.PrioritySave)
	_, _ = ops.Try(e, services.Free, func(ctx context.Context) (struct{}, error) { // others' rescue does the same, later
		err := beats.Leave(ctx, s.client.Server)
		if err == nil && !holding {
			err = beats.Retire(ctx, s.client.Server, math.MaxInt64)
		}
		return struct{}{}, err
	})
}

// stopIfAlone waits for the children, as protoactor would drop their queued messages.
func (s *supervisor) stopIfAlone() {
	if s.stopping && s.children == 0 {
		s.context.Stop(s.context.Self())
	}
}

func (s *supervisor) inTurn(fn func()) {
	s.mailbox.Enter()
	defer s.mailbox.Leave()
	fn()
}

func (s *supervisor) within(d time.Duration, fn func(context.Context)) {
	ctx, cancel := task.Within(context.Background(), s.rt, d)
	defer cancel()
	fn(ctx)
}
