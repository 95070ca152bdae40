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

// cleanupWait is the unit of the waits that follow the releases. Those steps save nothing, so a
// shutdown gives up on each of them soon.
const cleanupWait = 250 * time.Millisecond

// shutdown is the state of the server's one shutdown, and what that must stop.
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

// shutDown runs on a task of its own. It releases the profiles, ends the beats, and stops the actors.
func (s *supervisor) shutDown() {
	c, state := s.client, &s.shutdown
	defer state.finished.Resolve(nil)
	s.inTurn(func() { state.endRescue() })

	sessions := c.Sessions.All()
	deadline := time.Duration(0)
	for _, session := range sessions {
		deadline = max(deadline, session.ShutdownDeadline())
	}
	if deadline == 0 {
		deadline = c.Config.ShutdownDeadline
	}
	s.within(deadline, func(ctx context.Context) {
		// The beats go on meanwhile. So no other server takes the key of a slow release, and if that
		// release never lands, its play is in a snapshot.
		state.unsaved = c.ReleaseAll(sessions, deadline)
		c.Ops.Wait(ctx, s.rt)
	})
	s.broadcast(func(session registry.Session) { session.Abandon(errs.ErrShutdown) })
	s.deregister()
	s.within(4*cleanupWait, func(ctx context.Context) { c.Chores.Wait(ctx, s.rt) })

	c.Cleanups.Run()
	state.endLife()
	s.inTurn(func() {
		state.notices.End()
		s.stopping = true
		s.refuseQueued()
		s.stopIfAlone()
	})
	s.within(4*cleanupWait, func(ctx context.Context) {
		_, _ = state.stopped.Wait(ctx, s.rt) // only a callback that never returns holds it up
		c.Hooks.Wait(ctx, s.rt)
	})
	c.Workers.Close()
	state.detach()
}

// deregister ends the beats, and removes them unless they still list a key. In that case it marks the
// server as gone, so that others rescue those keys without waiting.
func (s *supervisor) deregister() {
	var last *task.Future
	var needsRescue bool
	s.inTurn(func() {
		s.beats.over = true
		last, needsRescue = s.beats.sending, s.beats.listings.needsRescue()
		s.beats.listings.dropWaiting()
		stop(s.beats.ticker)
		stop(s.beatHealth.timer)
	})
	if s.client.Passive {
		return
	}
	if last != nil {
		// If the beat in flight lands after the removal, a rescuer removes it again.
		s.within(cleanupWait, func(ctx context.Context) { _, _ = last.Wait(ctx, s.rt) })
	}
	ctx, cancel := task.Within(context.Background(), s.rt, cleanupWait)
	defer cancel()
	beats := s.client.Backend.Beats
	// If this fails, another server's rescue does the same later.
	_, _ = ops.Try(s.client.NewOp(ctx, ops.PrioritySave), services.Free, func(ctx context.Context) (struct{}, error) {
		err := beats.Leave(ctx, s.client.Server)
		if err == nil && !needsRescue {
			err = beats.Retire(ctx, s.client.Server, math.MaxInt64)
		}
		return struct{}{}, err
	})
}

// stopIfAlone stops the supervisor once it has no children. protoactor would stop them along with it,
// and drop the messages that they had yet to handle.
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
