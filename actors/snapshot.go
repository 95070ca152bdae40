package actors

import (
	"cmp"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/wire"
)

// snapshots is a session's part in the beats.
type snapshots struct {
	count     int64
	preparing bool         // a copy is being checked, for a snapshot or for a write
	checked   *task.Future // resolved when that check ends, if a trade waits for it
	wanted    func()       // tells the beat that is waiting for a snapshot

	good        *wire.Snapshot // the last state that passed the checks, if the record lacks it
	goodStateAt uint64
	uncovered   bool // the beats do not carry it
	refusal     error
	wasExposed  int64 // since when, before an offer that the beat may yet turn down
}

func (s *snapshots) answer() {
	if s.wanted != nil {
		s.wanted()
	}
	s.wanted = nil
}

func (s *snapshots) endCheck() {
	s.preparing = false
	resolve(s.checked, nil)
	s.checked = nil
}

const (
	// Data this small is cheaper to send whole than to fingerprint and compare.
	tinyData = 256
	// Edits are resent with every change, so past this share of the data a write is cheaper.
	compactAbove, compactShare = 16 << 10, 4
)

// Changed reports whether the next beat needs a snapshot.
func (p *Profile[T]) Changed() bool {
	return p.dirty.Load() || p.store.Hooks.Saving != nil && p.Phase() == ops.Open
}

// Snapshot does the work on the calling task if the profile is idle.
func (p *Profile[T]) Snapshot(done func()) {
	if !p.mailbox.TryEnter() {
		p.mailbox.Post(snapshotWanted(done))
		return
	}
	var prepare func()
	func() {
		defer p.mailbox.Leave()
		p.wantSnapshot(done)
		if p.snapshots.wanted != nil && !p.snapshots.preparing {
			p.capture(func(job func()) { prepare = job })
		}
	}()
	if prepare != nil {
		prepare()
	}
}

// snapshotWanted is Snapshot's message to a profile that is busy.
type snapshotWanted func()

func (done snapshotWanted) Dropped() { done() }
func (d drafted) Dropped()           { d.wanted() }

func (p *Profile[T]) wantSnapshot(done func()) {
	if phase := p.Phase(); phase == ops.Loading || phase == ops.Ended || p.snapshots.wanted != nil {
		done()
		return
	}
	p.snapshots.wanted = done
}

// capture copies the data and has start run the rest, away from the actor.
func (p *Profile[T]) capture(start func(func())) {
	s, state := p.store, &p.snapshots
	if p.trade != nil || p.writes.torn != nil || p.justStored() {
		state.answer()
		return
	}
	p.saving(false)
	p.dirty.Store(false)
	state.count++
	d := &draft[T]{
		Snapshot: wire.Snapshot{Session: p.self.ID, Count: p.self.Count, Number: state.count, Version: int64(s.Codec.WriteVersion)},
		value:    p.copyForCheck(), base: p.image, changes: p.changes, stateAt: p.stateAt, room: s.Config.SnapshotBytes,
		journaled: p.stored.Meta.Own.Journal != nil,
		err:       errExited,
	}
	if w := p.writes.current; w != nil && w.pending && w.image != nil {
		d.pending, d.Pending = w.image, &wire.PendingPatch{Stamp: w.stamp}
	}
	if p.Phase() == ops.Releasing {
		d.room = max(d.room, s.Backend.Traits.BeatBytes)
	}
	stored, sessionState, changed, wanted := p.stored.Record, p.state, p.stateAt > p.storedAt, state.wanted
	state.preparing, state.wanted = true, nil
	start(func() {
		defer p.mailbox.Deliver(drafted{result(func() { p.drafted(d) }), wanted})
		if changed {
			d.Snapshot = d.WithState(sessionState, stored.SessionState())
		}
		d.dataLimit = s.DataLimit(stored, sessionState)
		d.err = d.prepare(s.Codec, s.Runtime.Yield)
		if d.err == nil {
			p.scores.offer(d.value.Data, false)
		}
	})
}

// justStored reports whether a write has made a snapshot needless for this beat:
// nothing has changed since, or the profile is being saved many times a beat.
func (p *Profile[T]) justStored() bool {
	s := p.store
	if p.changes == p.storedAt && p.snapshots.good == nil && s.Hooks.Saving == nil {
		p.dirty.Store(false)
		return true
	}
	busy := p.writes.current != nil && p.writes.storedFrom != 0 && s.Runtime.Elapsed()-p.writes.storedFrom < s.Config.Heartbeat/3
	return busy && s.Backend.Budget == nil && p.Phase() == ops.Open
}

// drafted is a result that the beat hears of even if the session has ended.
type drafted struct {
	result
	wanted func()
}

func (p *Profile[T]) drafted(d *draft[T]) {
	state := &p.snapshots
	state.endCheck()
	p.recycle(d.value)
	p.refused(d.err, true)
	if d.err != nil {
		return
	}
	p.live.Good = p.live.Good.Checked(d.good, d.changes)
	p.reportRepairs(d.repairs)
	if d.needless(state) {
		return
	}
	state.good, state.goodStateAt = &d.Snapshot, d.stateAt
	if d.Size() > d.room {
		p.uncover(0)
		return
	}
	p.cover()
	p.store.Supervisor.Offer(p.key, d.Encode(), p)
	if size := len(d.Edits); size > compactAbove && size > len(d.base.Stored)/compactShare {
		p.schedule.flushBy(p.store.Runtime.Elapsed())
	}
}

func (p *Profile[T]) cover() {
	p.snapshots.uncovered = false
	if p.snapshots.refusal == nil {
		p.snapshots.wasExposed = p.schedule.exposedSince.Swap(0)
	}
}

// uncover dates the exposure from since, or from now if that is zero.
func (p *Profile[T]) uncover(since int64) {
	p.snapshots.uncovered = true
	p.schedule.exposedSince.CompareAndSwap(0, cmp.Or(since, int64(p.store.Runtime.Elapsed()), 1))
	p.expose()
}

// refused notes the result of checking the data, if it was checked.
func (p *Profile[T]) refused(err error, checked bool) {
	if err == nil {
		if checked && p.snapshots.refusal != nil {
			p.snapshots.refusal = nil
			p.schedule.exposedSince.Store(0)
		}
		return
	}
	p.snapshots.refusal = err
	p.schedule.exposedSince.CompareAndSwap(0, int64(max(1, p.store.Runtime.Elapsed())))
	p.report("refused", codec.Topic(err), fmt.Errorf("not saved: %w", err))
}

// copyLive is all that a save or a beat makes the game wait for.
func (p *Profile[T]) copyLive() codec.Value[T] {
	spare := p.spare
	p.spare = codec.Value[T]{}
	shadow, repairs := p.live.Capture(spare)
	p.reportRepairs(repairs)
	return shadow
}

// copyForCheck is copyLive for a copy that becomes the last good state if it passes.
func (p *Profile[T]) copyForCheck() codec.Value[T] {
	p.admitted = false
	return p.copyLive()
}

func (p *Profile[T]) recycle(shadow codec.Value[T]) {
	if shadow.Data != nil {
		shadow.Good = nil // it would keep stored data of long ago alive
		p.spare = shadow
	}
}
