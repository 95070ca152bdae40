package supervisor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// maxRescues bounds the dead servers that one server works on at a time.
const maxRescues = 4

type rescuer struct {
	ops.Client
	suspects map[string]ops.Suspect

	mu       sync.Mutex
	rescuing int
	resting  map[string]time.Duration // dead servers, and when to try each again
}

// rescueLoop looks for dead servers and rescues their profiles, until ctx ends.
func rescueLoop(ctx context.Context, client ops.Client) {
	p := &rescuer{Client: client, resting: map[string]time.Duration{}}
	if _, err := client.Supervisor.FirstBeat().Wait(ctx, client.Runtime); err != nil {
		return
	}
	alarm := client.Runtime.NewWaiter()
	for task.Sleep(ctx, client.Runtime, alarm, p.search(ctx)) == nil {
	}
}

// search starts the rescues that are due, and returns how long to sleep.
func (p *rescuer) search(ctx context.Context) time.Duration {
	next := p.Backend.Traits.RescueEvery
	pulses, err := ops.Try(p.NewOp(ctx, ops.PriorityBackground), services.Free, p.Backend.Beats.Servers)
	if err != nil {
		p.suspects = nil
		return next // the beats report an outage
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.Runtime.Elapsed()
	maps.DeleteFunc(p.resting, func(_ string, until time.Duration) bool { return until <= now })
	earlier := p.suspects
	p.suspects = make(map[string]ops.Suspect, len(pulses))
	for _, pulse := range slices.DeleteFunc(pulses, func(pulse services.Pulse) bool { return pulse.Server == p.Server }) {
		suspect := earlier[pulse.Server]
		if suspect.Seq != pulse.Seq {
			suspect = ops.Suspect{Server: pulse.Server, Seq: pulse.Seq, Since: now}
		}
		p.suspects[pulse.Server] = suspect
		beat := ops.Evidence(pulse)
		beat.Watched = now - suspect.Since
		beat.Silence = max(beat.Silence, beat.Watched)
		verdict, wait := liveness.JudgeServer(beat, p.Supervisor.ObserverHealth(), true)
		switch _, resting := p.resting[pulse.Server]; {
		case verdict == liveness.Suspect:
			next = min(next, wait)
		case verdict == liveness.Alive || resting:
		case p.rescuing == maxRescues:
			next = min(next, p.Config.BackoffMin)
		default:
			p.rescuing++
			p.resting[pulse.Server] = now + p.Config.LoadTimeout
			p.Runtime.Go(func() { p.rescue(ctx, suspect) })
		}
	}
	return next
}

func (p *rescuer) rescue(ctx context.Context, dead ops.Suspect) {
	bounded, cancel := task.Within(ctx, p.Runtime, p.Config.LoadTimeout)
	defer cancel()
	err := p.NewOp(bounded, ops.PriorityBackground).Rescue(dead)
	// ErrInUse is a key whose holder said that its silence proves nothing. Its lease decides.
	if err != nil && ctx.Err() == nil && !errors.Is(err, errs.ErrInUse) {
		p.Report("rescue", services.Key{}, fmt.Errorf("rescuing the profiles of server %q is not finished, and will go on: %w", dead.Server, err))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rescuing--
	p.resting[dead.Server] = p.Runtime.Elapsed() + 6*p.Config.BackoffMax
}
