package actors

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/wire"
)

// writes is a session's writes to the data store, of which one at most is in flight.
type writes[T any] struct {
	busy       bool
	current    *write[T]
	stamp      int64
	storedFrom time.Duration // when the stored data was captured

	// What is wanted next.
	waiters  *task.Future // shared by all who wait for the next write
	urgent   bool
	recheck  bool
	patched  bool // the next data to be stored has an operator's edit in it
	keepNext bool // the stored data has, so it stays in the history

	journaled *Participant[T] // the trade whose journal is in the record
	torn      error           // a Mutate panicked, so the live data must not be stored
	lastError atomic.Pointer[error]
}

// failure is why the write in flight has not landed yet.
func (w *writes[T]) failure() error {
	if err := w.lastError.Load(); err != nil {
		return *err
	}
	return nil
}

func (w *writes[T]) fail(why error) {
	if w.current != nil {
		resolve(w.current.waiters, why)
	}
	resolve(w.waiters, why)
	w.waiters = nil
	if w.journaled != nil {
		w.journaled.cleared.Resolve(errs.ErrEnded)
	}
}

func resolve(waiters *task.Future, err error) {
	if waiters != nil {
		waiters.Resolve(err)
	}
}

// write is one captured instant on its way to the store. Once begun, it is
// repeated until it has landed or the session is lost, so the stored data is
// only ever one of two things: what it was, or this.
type write[T any] struct {
	cause    string
	final    bool
	keep     bool // keep the replaced version in the history
	rechecks bool // it stands in for a read: a changed record shows as a conflict
	required bool // the lease or the lock must be written even if the data need not be
	stamp    int64
	started  time.Duration
	waiters  *task.Future

	changes     uint64
	snap        int64
	value       codec.Value[T] // nil Data if the data was not captured
	state       wire.SessionState
	same        bool // but for the data, the record already holds all of this
	participant *Participant[T]
	good        *wire.Snapshot // what to store instead if the data is refused

	// Set by the operation.
	stored   ops.Stored      // the record before, and then after
	image    *codec.Image[T] // nil leaves the stored data alone
	refusal  error
	fellBack bool
	pending  bool // image is visible to the actor
}

func (p *Profile[T]) nextWrite() {
	w, due := &p.writes, &p.schedule
	switch {
	case p.trade != nil && p.trade.wanted:
		p.trade.wanted = false
		p.startWrite(&write[T]{cause: "trade", required: true, participant: p.trade}, false)
	case p.trade != nil:
	case p.Phase() == ops.Releasing:
		p.startWrite(&write[T]{cause: "release", required: true, final: true}, true)
	case w.waiters != nil || w.urgent || due.flush && !due.renew:
		p.startWrite(&write[T]{cause: "save"}, true)
	case due.renew || p.stored.Meta.Own.BeatsReliable != p.store.Supervisor.BeatsReliable():
		p.startWrite(&write[T]{cause: "renew", required: true}, p.store.Runtime.Elapsed() >= due.dataAt)
	}
	if w.recheck && !w.busy && p.Phase() == ops.Open {
		p.startRecheck()
	}
}

// startWrite captures the instant. It is the one place where a session's write is made.
func (p *Profile[T]) startWrite(w *write[T], withData bool) {
	writes := &p.writes
	if withData {
		p.saving(false)
		w.waiters, writes.waiters, writes.urgent, p.schedule.flush = writes.waiters, nil, false, false
	}
	w.changes, w.snap, w.state, w.good = p.changes, p.snapshots.count, p.state, p.snapshots.good
	w.same = p.stateAt <= p.storedAt && w.good == nil && p.stored.Meta.Own.Journal == nil
	switch {
	case w.participant != nil:
		w.image = w.participant.image
	case writes.torn != nil:
		w.refusal = writes.torn
	case withData: // even if no change was counted: the game may have kept a pointer
		w.value = p.copyForCheck()
	}
	writes.stamp += 2 // the odd stamp after it marks the same write without its data
	w.stamp, w.started = writes.stamp, p.store.Runtime.Elapsed()
	w.keep = writes.keepNext
	if writes.patched && (withData || w.participant != nil) {
		w.cause, w.keep, writes.patched = "patch", true, false
	}
	w.rechecks, writes.recheck = writes.recheck, false
	writes.busy, writes.current, p.snapshots.preparing = true, w, true
	image := p.image
	w.stored = p.stored
	p.store.Go(func() { p.runWrite(w, image) })
}

func (p *Profile[T]) written(w *write[T], stored ops.Stored, wrote bool, err error) {
	switch {
	case errors.Is(err, errInterrupted):
		return // the supervisor abandons the session
	case errors.Is(err, errs.ErrLost):
		p.lost()
		return
	case err != nil:
		w.image, w.refusal = nil, err
	}
	p.writes.busy, p.writes.current = false, nil
	p.writes.recheck = p.writes.recheck || w.rechecks && !wrote
	if w.image != nil {
		p.storedData(w)
	} else if err == nil {
		p.recycle(w.value)
	}
	p.refused(w.refusal, w.value.Data != nil || w.participant != nil)
	if wrote {
		p.writes.keepNext = w.cause == "patch"
		p.schedule.wrote(p.store.Client, w.image != nil, len(stored.Data))
		p.adopt(stored)
		p.journalsWritten(w)
		p.saved(stored.Record)
		p.store.Observe(ops.Event{Kind: ops.Saved, Store: p.key.Store, Took: p.store.Runtime.Elapsed() - w.started, Err: w.refusal})
	}
	resolve(w.waiters, w.refusal)
	if w.final {
		p.released(w.refusal)
	}
}

// storedData makes a landed write's data the base of later snapshots.
func (p *Profile[T]) storedData(w *write[T]) {
	if w.fellBack {
		p.recycle(w.value)
	} else {
		p.storedAt, p.writes.storedFrom = w.changes, w.started
		if !p.snapshots.preparing { // a check may be reading the old image
			p.recycle(p.image.Value)
		}
	}
	p.image = w.image
	p.reportRepairs(w.image.Repairs)
	if good := p.snapshots.good; good != nil && good.Number <= w.snap {
		p.snapshots.good = nil
		p.store.Supervisor.Offer(p.key, wire.Listed, p)
	}
	if p.snapshots.good == nil && !w.fellBack {
		p.cover()
	}
}
