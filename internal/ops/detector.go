package ops

import (
	"context"
	"time"

	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// failureDetector gathers the evidence on one holder of one key. wire judges it.
type failureDetector struct {
	holder wire.Session
	since  time.Duration
	readAt time.Duration

	lease     int64
	leaseAt   time.Duration // when this lease was first seen
	leaseAge  time.Duration // how old it was then
	soundAt   time.Duration // since when the data store has answered
	failures  int
	beatKnown bool
	moved     bool
	seq       uint64
	seqAt     time.Duration

	// From the last look.
	interval time.Duration
	nextBeat time.Duration
	snapshot []byte
	certain  bool
	locks    bool // the back end knows about its process
}

// see notes a read of a held key, and reports whether the holder is new.
func (w *failureDetector) see(op *Op, found Found) (fresh bool) {
	now := op.Runtime.Elapsed()
	holder, _ := found.Holder()
	fresh = holder != w.holder || w.interval == 0
	if fresh {
		*w = failureDetector{holder: holder, since: now, interval: op.Config.Heartbeat}
	}
	if lease := found.Meta.Own.Lease; fresh || lease != w.lease {
		w.lease, w.leaseAt, w.leaseAge, w.soundAt = lease, now, found.leaseAge(), now
	}
	if op.failures != w.failures {
		w.failures, w.soundAt = op.failures, now
	}
	w.readAt = now
	return fresh
}

// age takes the longer of the service's word and our own, as the service's
// clock may have stepped back.
func (w *failureDetector) age(op *Op, found Found) time.Duration {
	return max(found.leaseAge(), w.leaseAge+op.Runtime.Elapsed()-w.leaseAt)
}

// judge looks at the holder's beats and gives the verdict. asked is how long
// our request has stood in the record.
func (w *failureDetector) judge(op *Op, key services.Key, found Found, strict bool, asked time.Duration) (liveness.Verdict, time.Duration) {
	c := liveness.Case{Record: found.Record, Asked: asked, Now: op.Unix()}
	if found.Native() {
		c.Beat = w.look(op, key, found)
	}
	c.LeaseAge, c.Watched, c.Observer = w.age(op, found), op.Runtime.Elapsed()-w.soundAt, op.Supervisor.ObserverHealth()
	if op.Passive && c.Beat != nil {
		c.Observer = liveness.ObserverHealth{Sound: c.Beat.Watched}
	}
	rules := liveness.Rules{Strict: strict, Death: op.Config.Death, Chance: 2 * (w.interval + op.Config.BackoffMax), Stale: op.Config.ProfileStoreDead}
	if !strict && !op.Backend.Traits.Outsider {
		rules.Steal = op.Config.ProfileStoreSteal
	}
	return liveness.JudgeHolder(c, rules)
}

func (w *failureDetector) look(op *Op, key services.Key, found Found) *liveness.Beat {
	before := op.Runtime.Elapsed()
	seen, err := Try(op.fork(), services.Free, op.looking(w.holder.Server, key))
	w.snapshot, w.certain, w.locks = seen.snapshot, seen.Lock == services.LockDead, seen.Lock != services.LockUnknown
	if err != nil {
		w.beatKnown = false
		return nil
	}
	if !w.beatKnown || seen.Seq != w.seq {
		w.moved = w.moved || w.beatKnown
		w.beatKnown, w.seq, w.seqAt = true, seen.Seq, op.Runtime.Elapsed()
	}
	if seen.Interval > 0 {
		w.interval = seen.Interval
	}
	w.nextBeat = before + w.interval*19/20 - seen.Age
	beat := Evidence(seen.Pulse)
	beat.Interval, beat.Watched = w.interval, max(0, before-w.seqAt)
	beat.Undated = beat.Found && op.Backend.Traits.Outsider && !w.moved
	if !beat.Found {
		beat.Silence = w.age(op, found)
		// Beats that are kept with the records are never lost, only retired.
		beat.Gone = beat.Gone || found.Meta.Own.BeatsReliable && !op.Backend.Traits.BeatsApart
	}
	beat.Silence = max(beat.Silence, beat.Watched)
	return &beat
}

// Evidence is what one pulse shows.
func Evidence(p services.Pulse) liveness.Beat {
	return liveness.Beat{
		Found: p.Seq > 0, Silence: p.Age, Interval: p.Interval,
		Gone: p.Lock == services.LockDead, Unlocked: p.Lock == services.LockFreed, Locked: p.Lock == services.LockHeld,
	}
}

type sighting struct {
	services.Pulse
	snapshot []byte
}

func (client Client) looking(server string, key services.Key) func(context.Context) (sighting, error) {
	return func(ctx context.Context) (sighting, error) {
		pulse, snapshot, err := client.Backend.Beats.Look(ctx, server, key)
		return sighting{pulse, snapshot}, err
	}
}
