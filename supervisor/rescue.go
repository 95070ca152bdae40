package supervisor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// maxRescues bounds the dead servers that one server works on at a time.
const maxRescues = 4

// rescuer looks for dead servers and rescues their profiles. Every server has one, and they do not
// coordinate, because it is safe for several to rescue one server at once.
type rescuer struct {
	ops.Client
	watches map[string]liveness.Watch // by server; only the loop's task uses it

	mu       sync.Mutex
	rescuing int
	retryAt  map[string]time.Duration // by dead server, the earliest time for another rescue
}

// rescueLoop runs a rescuer until ctx ends.
func rescueLoop(ctx context.Context, client ops.Client) {
	r := &rescuer{Client: client, retryAt: map[string]time.Duration{}}
	if _, err := client.Supervisor.FirstBeat().Wait(ctx, client.Runtime); err != nil {
		return
	}
	alarm := client.Runtime.NewWaiter()
	for task.Sleep(ctx, client.Runtime, alarm, r.search(ctx)) == nil {
	}
}

// search starts the rescues that are due, and returns how long to sleep.
func (r *rescuer) search(ctx context.Context) (sleep time.Duration) {
	sleep = r.Backend.Traits.RescueEvery
	earlier := r.watches
	r.watches = map[string]liveness.Watch{}
	pulses, err := ops.Try(r.NewOp(ctx, ops.PriorityBackground), services.Free, r.Backend.Beats.Servers)
	if err != nil {
		return sleep // the server's own beats fail too, and report the outage
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.Runtime.Elapsed()
	maps.DeleteFunc(r.retryAt, func(_ string, at time.Duration) bool { return at <= now })
	others := slices.DeleteFunc(pulses, func(pulse services.Pulse) bool { return pulse.Server == r.Server })
	for _, pulse := range others {
		watch := earlier[pulse.Server]
		beat := watch.See(pulse, now, now, false)
		r.watches[pulse.Server] = watch
		verdict, wait := liveness.JudgeServer(beat, r.Supervisor.ObserverHealth(), true)
		switch _, triedLately := r.retryAt[pulse.Server]; {
		case verdict == liveness.Suspect:
			sleep = min(sleep, wait)
		case verdict == liveness.Alive || triedLately:
		case r.rescuing == maxRescues:
			sleep = min(sleep, r.Config.BackoffMin)
		default:
			r.rescuing++
			r.retryAt[pulse.Server] = now + r.Config.LoadTimeout
			r.Runtime.Go(func() { r.rescue(ctx, pulse.Server, watch) })
		}
	}
	return sleep
}

func (r *rescuer) rescue(ctx context.Context, server string, watch liveness.Watch) {
	bounded, cancel := task.Within(ctx, r.Runtime, r.Config.LoadTimeout)
	defer cancel()
	err := offline.Rescue(r.NewOp(bounded, ops.PriorityBackground), server, watch)
	// ErrInUse is no problem. The holder had said that its silence proves nothing, so the key must
	// wait until its lease has run out.
	if err != nil && ctx.Err() == nil && !errors.Is(err, errs.ErrInUse) {
		r.Report("rescue", services.Key{},
			fmt.Errorf("rescuing the profiles of server %q is not finished, and will go on: %w", server, err))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rescuing--
	r.retryAt[server] = r.Runtime.Elapsed() + 6*r.Config.BackoffMax
}

// HandleFailure is called by protoactor when a profile actor has panicked. A restart would throw the
// player's data away, and going on could store data that is half changed. So the session is treated
// as if its server had crashed: its last snapshot is stored and its key is freed.
func (s *supervisor) HandleFailure(
	_ *actor.ActorSystem, _ actor.Supervisor, _ *actor.PID, _ *actor.RestartStatistics, reason, _ any,
) {
	failure := reason.(*registry.Failure)
	s.client.Report("internal", failure.Key, failure.Err)
	if failure.SessionID != "" {
		s.Rescue(failure)
	}
}

// Rescue stores the last snapshot of one of this server's sessions, and frees its key.
func (s *supervisor) Rescue(failure *registry.Failure) {
	s.client.Background(func() {
		op := s.client.NewOp(s.client.Life, ops.PrioritySave).Reporting("rescue", failure.Key)
		// Until this succeeds, the snapshot is the only copy of that play. So it goes on for as long as
		// the server does. If the server stops first, its last beat has the snapshot for others to rescue.
		for {
			stored, err := offline.RescueSession(op, failure.Key, failure.SessionID, failure.Snapshot)
			if err == nil {
				failure.Rescued(stored)
			}
			if err == nil || op.Backoff(err) != nil {
				return
			}
		}
	})
}
