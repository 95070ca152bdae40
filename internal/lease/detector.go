package lease

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Detector gathers the evidence on the holder of one key, over several reads. Package liveness
// judges that evidence. Only one task may use a Detector, and the zero value is ready.
type Detector struct {
	holder wire.Session
	since  time.Duration // when this holder was first seen
	readAt time.Duration // when the record was last read

	// The lease is a number in the record that each of the holder's writes raises.
	lease       int64
	leaseSeenAt time.Duration
	leaseAge    time.Duration // how old it was then
	watchedFrom time.Duration // since when the lease has stood still and the data store has answered
	failedAt    time.Duration // when a call to the data store was last found to have failed
	failures    int           // the operation's count at the last read

	// From the last read of the holder's beats.
	beats        liveness.Watch
	interval     time.Duration
	nextBeat     time.Duration
	snapshot     []byte
	knowsProcess bool   // the back end knows whether the holder's process exists
	gone         bool   // that process has certainly ended
	firstSeq     uint64 // of the first beat that was read
	showedLife   bool   // the process exists, or has sent a beat since that one
}

// See notes a read of a held key, and reports whether the holder is a new one.
func (d *Detector) See(op *ops.Op, found commit.Found) (isNew bool) {
	now := op.Runtime.Elapsed()
	holder, _ := found.Holder()
	isNew = holder != d.holder || !d.started()
	if isNew {
		*d = Detector{holder: holder, since: now, interval: op.Config.Heartbeat}
	}
	if lease := found.Meta.Own.Lease; isNew || lease != d.lease {
		d.lease, d.leaseSeenAt, d.leaseAge, d.watchedFrom = lease, now, found.AgeOfLease(), now
	}
	// An outage that failed our calls may have failed the holder's renewals too.
	if op.Failures() != d.failures {
		d.failures, d.failedAt, d.watchedFrom = op.Failures(), now, now
	}
	d.readAt = now
	return isNew
}

func (d *Detector) started() bool { return d.interval != 0 }

// mayHaveJustDied reports whether the holder looks alive only by a beat that it sent before it was first seen.
func (d *Detector) mayHaveJustDied() bool { return d.firstSeq != 0 && !d.showedLife }

// ageOfLease is how long the lease has stood still. The service's clock may have stepped back, so
// it is the longer of the service's figure and our own.
func (d *Detector) ageOfLease(op *ops.Op, found commit.Found) time.Duration {
	return max(found.AgeOfLease(), d.leaseAge+op.Runtime.Elapsed()-d.leaseSeenAt)
}

// A load or an eviction may judge a holder dead after two missed beats. Anyone else must kick no live
// player, and so needs certain death or a minute of silence. See liveness.JudgeServer.
const forLoad, strict = false, true

// judge reads the holder's beats and gives the verdict. askedFor is how long our request has stood
// in the record.
func (d *Detector) judge(
	op *ops.Op, key services.Key, found commit.Found, beStrict bool, askedFor time.Duration,
) (liveness.Verdict, time.Duration) {
	var beat *liveness.Beat
	var keepalive *liveness.Keepalive
	if found.Native() {
		beat, keepalive = d.readBeat(op, key, found)
	}
	evidence := liveness.Case{
		Record:    found.Record,
		Beat:      beat,
		Keepalive: keepalive,
		Observer:  op.Supervisor.ObserverHealth(),
		LeaseAge:  d.ageOfLease(op, found),
		Watched:   op.Runtime.Elapsed() - d.watchedFrom,
		Asked:     askedFor,
		Now:       op.Unix(),
	}
	if op.Passive && beat != nil {
		// A client without beats of its own has only its reads to show that the service works.
		evidence.Observer = liveness.ObserverHealth{HealthyFor: beat.Watched}
	}
	rules := liveness.Rules{
		Strict: beStrict,
		Death:  op.Config.Death,
		Chance: 2 * (d.interval + op.Config.BackoffMax),
		Stale:  op.Config.ProfileStoreDead,
	}
	if !beStrict && !op.Backend.Traits.Outsider {
		rules.Steal = op.Config.ProfileStoreSteal
	}
	return liveness.JudgeHolder(evidence, rules)
}

// readBeat reads the holder's last beat and its snapshot of the key. The beat is nil if that fails.
func (d *Detector) readBeat(op *ops.Op, key services.Key, found commit.Found) (*liveness.Beat, *liveness.Keepalive) {
	sent := op.Runtime.Elapsed()
	last, err := op.TryReadBeat(d.holder.Server, key)
	// A holder whose beats are volatile or failing saves every RenewFallback, so its snapshot is not
	// worth a long wait. Any other snapshot may hold minutes of play, and comes back with its store.
	unread, isUnread := errors.AsType[*services.UnreadError](err)
	goesWithout := isUnread && (unread.Volatile || !found.Meta.Own.BeatsReliable)
	if goesWithout {
		last.Pulse = unread.Pulse
	}
	d.snapshot = last.Snapshot
	d.knowsProcess, d.gone = last.Lock != services.LockUnknown, last.Lock == services.LockDead
	if goesWithout {
		return nil, d.keepalive(op, last.Pulse, d.beats.SeeUnread(last.Pulse, sent, op.Runtime.Elapsed()))
	}
	if err != nil {
		d.beats.Fail()
		return nil, nil
	}
	d.firstSeq = cmp.Or(d.firstSeq, last.Seq)
	d.showedLife = last.Lock == services.LockHeld || last.Seq > d.firstSeq
	if last.Interval > 0 {
		d.interval = last.Interval
	}
	d.nextBeat = sent + d.interval*19/20 - last.Age // a server beats up to a twentieth early
	beat := d.beats.See(last.Pulse, sent, op.Runtime.Elapsed(), op.Backend.Traits.Outsider)
	beat.Interval = d.interval
	if !beat.Found {
		beat.Silence = max(d.ageOfLease(op, found), beat.Watched)
		// Beats that are kept with the records are never lost. If the holder had some and has none
		// now, it has shut down or has been rescued.
		beat.Gone = beat.Gone || found.Meta.Own.BeatsReliable && !op.Backend.Traits.BeatsApart
	}
	return &beat, d.keepalive(op, last.Pulse, beat)
}

// keepalive is the database's evidence in a pulse, or nil on a back end that has none.
func (d *Detector) keepalive(op *ops.Op, pulse services.Pulse, beat liveness.Beat) *liveness.Keepalive {
	if !op.Backend.Traits.Keepalives {
		return nil
	}
	return &liveness.Keepalive{
		Keepalive: pulse.Keepalive,
		Lock:      pulse.Lock,
		Heartbeat: d.interval,
		Watched:   min(beat.Watched, op.Runtime.Elapsed()-d.failedAt),
	}
}

// ErrOpenHere means that a session on this server holds the key.
var ErrOpenHere = fmt.Errorf("%w: this server has it open through another Store", errs.ErrInUse)

// CheckUnused is for a decision that must kick no live player. It returns nil if the key is free or
// its holder is dead by the strict rule, and ErrInUse if the holder is alive. If it cannot tell yet,
// it waits a little and returns ErrAgain.
//
// watched, if not nil, is what a rescuer has already seen of the holder's beats.
func (d *Detector) CheckUnused(op *ops.Op, key services.Key, found commit.Found, watched *liveness.Watch) error {
	holder, held := found.Holder()
	switch {
	case !held || isOrphanLock(op.Env, key, holder):
		return nil
	case holder.Server == op.Server:
		return ErrOpenHere
	}
	if d.See(op, found) && watched != nil {
		d.beats = *watched
	}
	verdict, wait := d.judge(op, key, found, strict, 0)
	// Nobody is waiting for a rescue, so it never goes on without the holder's snapshot.
	snapshotUnread := watched != nil && !d.beats.Readable()
	switch {
	case verdict == liveness.Alive || snapshotUnread:
		return inUse(found.Record)
	case verdict == liveness.Dead:
		return nil
	}
	if err := op.Pause(min(wait, max(time.Second, d.interval))); err != nil {
		return fmt.Errorf("%w: %w", err, inUse(found.Record))
	}
	return commit.ErrAgain
}

// IsDead judges the holder of a key, which is on another server, as CheckUnused does. It does not wait.
func (d *Detector) IsDead(op *ops.Op, key services.Key, found commit.Found) bool {
	d.See(op, found)
	verdict, _ := d.judge(op, key, found, strict, 0)
	return verdict == liveness.Dead
}

// isOrphanLock reports whether a key's holder is a session of this server that is over.
func isOrphanLock(env *ops.Env, key services.Key, holder wire.Session) bool {
	return holder.Server == env.Server && env.Sessions.FindByID(key, holder.ID) == nil
}
