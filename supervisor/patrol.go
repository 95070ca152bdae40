package supervisor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// maxRescues bounds the dead servers that one server works on at a time.
const maxRescues = 4

type patroller struct {
	errand.Desk
	vigils map[string]errand.Vigil

	mu       sync.Mutex
	rescuing int
	resting  map[string]time.Duration // dead servers, and when to try each again
}

// patrol looks for dead servers and rescues their profiles, until ctx ends.
func patrol(ctx context.Context, desk errand.Desk) {
	p := &patroller{Desk: desk, resting: map[string]time.Duration{}}
	if _, err := desk.Supervisor.Greeted().Wait(ctx, desk.Runtime); err != nil {
		return
	}
	alarm := desk.Runtime.NewWaiter()
	for task.Sleep(ctx, desk.Runtime, alarm, p.search(ctx)) == nil {
	}
}

// search starts the rescues that are due, and returns how long to sleep.
func (p *patroller) search(ctx context.Context) time.Duration {
	next := p.Backend.Traits.RescueEvery
	pulses, err := errand.Try(p.Errand(ctx, errand.Spare), services.Free, p.Backend.Beats.Servers)
	if err != nil {
		p.vigils = nil
		return next // the beats report an outage
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.Runtime.Elapsed()
	maps.DeleteFunc(p.resting, func(_ string, until time.Duration) bool { return until <= now })
	earlier := p.vigils
	p.vigils = make(map[string]errand.Vigil, len(pulses))
	for _, pulse := range slices.DeleteFunc(pulses, func(pulse services.Pulse) bool { return pulse.Server == p.Server }) {
		vigil := earlier[pulse.Server]
		if vigil.Seq != pulse.Seq {
			vigil = errand.Vigil{Server: pulse.Server, Seq: pulse.Seq, Since: now}
		}
		p.vigils[pulse.Server] = vigil
		beat := errand.Evidence(pulse)
		beat.Watched = now - vigil.Since
		beat.Silence = max(beat.Silence, beat.Watched)
		verdict, wait := wire.JudgeServer(beat, p.Supervisor.Footing(), true)
		switch _, resting := p.resting[pulse.Server]; {
		case verdict == wire.Suspect:
			next = min(next, wait)
		case verdict == wire.Alive || resting:
		case p.rescuing == maxRescues:
			next = min(next, p.Config.BackoffMin)
		default:
			p.rescuing++
			p.resting[pulse.Server] = now + p.Config.LoadTimeout
			p.Runtime.Go(func() { p.rescue(ctx, vigil) })
		}
	}
	return next
}

func (p *patroller) rescue(ctx context.Context, dead errand.Vigil) {
	bounded, cancel := task.Within(ctx, p.Runtime, p.Config.LoadTimeout)
	defer cancel()
	err := p.Errand(bounded, errand.Spare).Rescue(dead)
	// ErrInUse is a key whose holder said that its silence proves nothing. Its lease decides.
	if err != nil && ctx.Err() == nil && !errors.Is(err, wire.ErrInUse) {
		p.Report("rescue", services.Key{}, fmt.Errorf("rescuing the profiles of server %q is not finished, and will go on: %w", dead.Server, err))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rescuing--
	p.resting[dead.Server] = p.Runtime.Elapsed() + 6*p.Config.BackoffMax
}
