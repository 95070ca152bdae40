package operator

import (
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// MayBeRunning reports whether a server could still write. One that holds its lock could, however long
// it has been silent. Without proof of its death, it must be as silent as a rescue asks.
func MayBeRunning(pulse services.Pulse) bool {
	beat, _ := liveness.JudgePulse(pulse)
	verdict, _ := liveness.JudgeServer(beat, liveness.ObserverHealth{}, true)
	return verdict == liveness.Alive
}

// MayBeInPlay reports whether a key has a holder that is not known to be dead and whose lease still runs.
func MayBeInPlay(op *ops.Op, key services.Key, found commit.Found) bool {
	holder, held := found.Holder()
	if !held {
		return false
	}
	evidence := liveness.Case{Record: found.Record, LeaseAge: found.AgeOfLease(), Now: op.Unix()}
	rules := liveness.Rules{Death: op.Config.Death, Stale: op.Config.ProfileStoreDead}
	verdict, _ := liveness.JudgeHolder(evidence, rules)
	if verdict != liveness.Alive || !found.Native() {
		return verdict == liveness.Alive
	}
	last, _ := op.TryReadBeat(holder.Server, key) // a failed read proves no death
	return last.Lock != services.LockDead
}
