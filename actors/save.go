package actors

import (
	"cmp"
	"errors"
	"time"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
)

// startNext starts the read or write that is due, if any.
func (p *profile[T]) startNext() {
	now := p.store.Runtime.Elapsed()
	switch next := plan(situation{
		releasing:          p.Phase() == registry.Releasing,
		trading:            p.trade != nil,
		tradeWriteWanted:   p.trade != nil && p.trade.tradeWriteWanted,
		saveWanted:         p.writer.waiters != nil || p.writer.urgent,
		autosaveDue:        p.schedule.autosaveDue,
		renewDue:           p.schedule.renewDue,
		reliabilityChanged: p.writer.record.Meta.Own.BeatsReliable != p.store.Supervisor.BeatsReliable(),
		dataAllowed:        now >= p.schedule.dataAllowedAt,
		rereadWanted:       p.writer.rereadWanted,
	}); next {
	case wait:
	case reread:
		p.startReread()
	default:
		if next == writeTrade && p.trade.loan != nil {
			next = lend
		}
		p.startWrite(next, now)
	}
}

// startWrite copies the data and the session state at one instant, and hands them to a task. It is
// the one place where a session's write begins.
func (p *profile[T]) startWrite(a action, now time.Duration) {
	if a.copiesData() {
		p.runOnSaving(false)
		p.schedule.noteCopied()
		p.hooks.noteCopied()
	}
	w := p.writer.begin(a, now)
	w.changes, w.state = p.live.changes, p.live.state
	w.pinnedUntil = p.pins.until()
	w.snapshotNumber, w.lastSnapshot = p.snapshots.count, p.snapshots.last
	// A write is needed even for the same data if the session state has changed, if a snapshot must be
	// made out of date, or if a journal must be removed.
	w.sameState = p.live.stateAt <= p.writer.changes && w.lastSnapshot == nil && w.record.Meta.Own.Journal == nil
	if a == lend {
		w.loan, p.trade.tradeWriteWanted = p.trade.loan, false
	}
	switch {
	case a == writeTrade:
		p.trade.tradeWriteWanted = false
		if !p.trade.journaled {
			p.beginTradeWrite(w)
			return
		}
		w.side, w.image, w.data = p.trade, p.trade.image, p.trade.data
	case p.live.torn:
		w.checkErr = errs.ErrTorn
	case a.copiesData():
		// The game may have changed the data through a pointer that it kept. That is not counted as a
		// change, so the data is copied whatever the count says.
		w.value = p.capture()
		if p.encodeInTurn(w) {
			p.store.Go(func() { p.finishWrite(w) })
			return
		}
	}
	p.store.Go(func() { p.runWrite(w) })
}

// encodeInTurn encodes a write at once if its edits are already known, and none of the game's code has to see
// its data. That takes less time than a message from its task would.
func (p *profile[T]) encodeInTurn(w *write[T]) (encoded bool) {
	if p.scores != nil || p.store.Codec.Validate != nil || !p.store.Codec.KnowsEdits(w.baseImage, w.value) {
		return false
	}
	w.image = p.editedImage(w, nil)
	if w.image == nil {
		return false
	}
	w.needed = p.isNeeded(w)
	p.writeEncoded(w)
	return true
}

// writeEncoded lets the next check begin, while the write is still in flight.
func (p *profile[T]) writeEncoded(w *write[T]) {
	p.writer.noteEncoded()
	if w.value.Data != nil && w.image != nil && !w.fellBack {
		p.live.setGoodValues(p.live.Good.Checked(w.image.Good, w.changes))
	}
}

// writeDone takes in a write's result and answers its callers.
func (p *profile[T]) writeDone(w *write[T]) {
	switch {
	case errors.Is(w.err, errStopped):
		return // the supervisor is about to abandon the session
	case errors.Is(w.err, errs.ErrLost):
		p.lost()
		return
	}
	refusal := cmp.Or(w.err, w.checkErr)
	defer w.answer(refusal) // the write is over, so this is true even if what follows panics
	p.writer.end(w)
	if w.lostIDs != nil {
		state := p.live.state
		state.Receipts = state.Receipts.WithAll(w.lostIDs)
		p.live.setState(state)
	}
	if w.storedData() {
		p.dataStored(w)
	} else if w.err == nil { // otherwise the copy passed its checks, and lives on as the good values
		p.recycle(w.value)
	}
	if refusal != nil || w.value.Data != nil || w.side != nil {
		p.noteCheck(refusal)
	}
	if w.needed {
		now := p.store.Runtime.Elapsed()
		p.schedule.wrote(p.store.Config, now, w.storedData(), w.sentBytes())
		p.adopt(&w.record)
		if w.side != nil {
			w.side.written.Resolve(refusal)
		}
		p.store.queueOnSaved(p.key, &w.record.Record, p.writer.image.Text)
		p.store.Emit(ops.Event{Kind: ops.Saved, Store: p.key.Store, Took: now - w.started, Err: refusal})
	}
	if w.action == release {
		p.released(refusal)
	}
	if w.loan != nil {
		p.loanDone(w, refusal)
	}
}

// dataStored follows a write after which the record holds that write's image.
func (p *profile[T]) dataStored(w *write[T]) {
	if w.fellBack {
		p.recycle(w.value)
	} else if !p.snapshots.drafting { // a draft may be reading the old image
		p.recycle(w.baseImage.Value)
	}
	p.reportRepairs(w.image.Repairs)
	if good := p.snapshots.last; good != nil && good.Number <= w.snapshotNumber {
		p.snapshots.forget()
		p.dropSnapshot()
	}
	if p.snapshots.last == nil && !w.fellBack {
		p.snapshots.cover()
	}
	if w.needed {
		p.snapshots.noteStored(p.store.Runtime.Elapsed())
	}
}

// startReread reads the record, to learn of new mail, a request for the key, or its loss.
func (p *profile[T]) startReread() {
	p.writer.beginRead()
	p.store.Go(func() {
		// The session acts on the mail that it reads, so a failover must not be able to undo the read.
		if found, err := commit.ReadDurable(p.newOp(), p.key); err == nil {
			p.mailbox.Post(recordRead{&found.Stored})
		}
	})
}

// reread takes in the result of startReread.
func (p *profile[T]) reread(found *commit.Stored) {
	p.writer.endRead()
	switch {
	case !found.HeldBy(p.self):
		p.lost()
	case found.Behind(p.writer.record.Record, p.self), found.DataName() != p.writer.record.DataName():
		// The back end has lost a write that it acknowledged, or holds other data. The writer keeps its own
		// record, so the renewal conflicts, and its commit stores that record again.
		p.schedule.renewNow()
	default:
		p.adopt(found)
	}
}

// adopt takes in what others have added to a record that this session holds, or has just freed.
func (p *profile[T]) adopt(record *commit.Stored) {
	p.writer.adopt(record)
	p.live.forgetHandled(&record.Mail)
	p.inbox.take(&record.Mail)
	if asker := record.Meta.Asker; asker != nil && asker.Server != p.store.Server {
		p.handover.request(p.self.Count, asker.Server)
	}
	if p.handover.requestedOf == p.self.Count {
		p.end(errs.ErrHandedOver)
	}
}

// newOp starts calls that the session cannot go on without. They end only when the server stops.
func (p *profile[T]) newOp() *ops.Op {
	return p.store.NewOp(p.store.Life, ops.PrioritySave).Reporting("save", p.key).RetryingRefusals()
}

// saveSoonIfExposed brings the next write forward while no beat carries the session's play, so that
// a crash loses RenewFallback at most.
func (p *profile[T]) saveSoonIfExposed() {
	if supervisor := p.store.Supervisor; !supervisor.BeatsLanding() || p.snapshots.tooLarge {
		p.schedule.autosaveBy(max(p.schedule.autosaveFrom, supervisor.LastBeatAt()) + p.store.Config.RenewFallback)
	}
}

// setTimer makes sure that the actor wakes for the next thing in its schedule.
func (p *profile[T]) setTimer() {
	if p.Phase() != registry.Open {
		return
	}
	if !p.schedule.autosavePlanned() {
		p.saveSoonIfExposed()
	}
	p.schedule.noteUnstored(p.store.Client, p.snapshots.last != nil, p.writer.copiedAt)
	p.schedule.setTimer(p.store.Runtime, &p.mailbox)
}
