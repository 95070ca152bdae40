package actors

import (
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mailbox"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/scores"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// profile is the actor of one session. Whoever has the mailbox's turn owns its fields, except for
// the atomic ones and those that never change.
type profile[T any] struct {
	// The fields that a Mutate touches come first, so that they share cache lines.
	first    Handle[T] // the memory of the first handle
	trade    *side[T]  // nil unless a trade is undecided
	idleness idleness
	live     liveData[T]
	mailbox  mailbox.Mailbox

	store   *Store[T]
	key     services.Key
	self    wire.Session // its Count is set when the session opens
	context actor.Context
	handle  *Handle[T]                // nil unless the session is open
	newest  atomic.Pointer[Handle[T]] // the newest handle, open or ended

	stall     stall
	lifecycle lifecycle
	load      loading
	writer    writer[T]
	snapshots snapshots
	schedule  schedule
	inbox     inbox
	handover  handover
	followUp  followUp
	hooks     hookState
	pins      pins
	engine    *attachment[T] // nil unless the open handle has an engine
	scores    *scores.Writer[T]
}

// Receive is the actor's one entry for messages.
func (p *profile[T]) Receive(c actor.Context) {
	message := c.Message()
	switch message.(type) {
	case *actor.Started:
		p.context = c
		if p.Phase() == registry.Ended {
			c.Stop(c.Self())
		}
		return
	case actor.SystemMessage, actor.AutoReceiveMessage:
		return
	}
	if p.store.Trace != nil {
		p.store.Trace(p.key, describe[T](message))
	}
	switch m := message.(type) {
	// These two end a session, and so are the only ones that an actor still handles after a panic,
	// or once it has been given up.
	case abandoned:
		p.abandon(m.reason)
	case rescued:
		p.unlist()
		p.finish(m.reason, m.reason)
	default:
		if p.lifecycle.panicked || p.stall.givenUp.Load() || p.Phase() == registry.Ended {
			mailbox.Drop(message)
			return
		}
		p.handleMessage(message)
		p.advance()
	}
}

// handleMessage changes the actor's state. Starting the next piece of work is left to advance.
func (p *profile[T]) handleMessage(message any) {
	switch m := message.(type) {
	case *claimLanded[T]:
		p.open(m)
	case releaseRequested[T]:
		if p.handle == m.handle {
			p.end(errs.ErrReleased)
		}
	case mutatePanicked:
		p.endTorn()
	case endRequested:
		p.end(m.reason)
	case noticeReceived:
		p.noticed(wire.Notice(m))
	case versionSeen:
		if m.version != p.writer.record.Version {
			p.writer.wantReread()
		}
	case recordRead:
		p.reread(m.stored)

	case writeEncoded[T]:
		p.writeEncoded(m.write)
	case writeDone[T]:
		p.writeDone(m.write)
	case timerFired:
		if mustPoll := p.schedule.fire(p.store.Client, p.load.subscription.Active()); mustPoll {
			p.writer.wantReread()
		}
		if p.schedule.idleCheckDue(p.store.Runtime.Elapsed()) {
			p.checkIdle()
		}
	case pinsChanged:
		p.pinsChanged()

	case playCopied:
		m.apply()
	case enginePulled:
		p.pulled(m.err)
	case engineSilent:
		p.endWithoutPull()
	case engineFailed:
		p.endNow(errs.ErrEngineFailed)

	case *snapshotWanted[T]:
		p.snapshotWanted(m)
	case snapshotDrafted[T]:
		p.snapshotDrafted(m.draft)
	case snapshotRejected:
		p.snapshots.rejected(p.store.Runtime.Elapsed())
		p.saveSoonIfExposed()
	case beatHealthChanged:
		p.saveSoonIfExposed()

	case tradeWriteWanted[T]:
		m.side.tradeWriteWanted = true
	case tradeStalled[T]:
		p.tradeStalled(m.side)
	case loanUnwanted[T]:
		p.loanUnwanted(m.side)
	case tradeDecided[T]:
		p.tradeDecided(m.side)

	case archiveSearched:
		p.inbox.resume(m.search)
	case mailResumed:
		p.inbox.resume(nil)
	case outboxDelivered:
		p.outboxDelivered(m.parcels, m.err)
	case receiptsArchived:
		p.receiptsArchived(m.ids, m.err)

	case saveRequested, callbackExited, visitMissed: // advance does all that these need
	}
}

// advance starts whatever is due. It follows every message that does not end the session.
func (p *profile[T]) advance() {
	if !p.active() {
		return
	}
	p.takeMail()
	if p.stall.givenUp.Load() {
		return
	}
	p.startFollowUp()
	if p.canWrite() {
		p.startNext()
	}
	if p.snapshots.isWanted() && p.canSnapshot() {
		if d := p.startSnapshot(); d != nil {
			p.store.Go(func() { p.runDraft(d, p.mailbox.Post) })
		}
	}
	if p.trade != nil && !p.checking() {
		p.trade.checked.Resolve(nil)
	}
	p.keepGoodCopy()
	p.askEngine()
	p.setTimer()
}

// active reports whether the session holds its key.
func (p *profile[T]) active() bool {
	phase := p.Phase()
	return phase == registry.Open || phase == registry.Releasing
}

// checking reports whether a task is checking a copy of the data, for a snapshot or for a write.
// Each check builds on the good values that the one before it found, so only one runs at a time.
func (p *profile[T]) checking() bool { return p.snapshots.drafting || p.writer.encoding() }

func (p *profile[T]) canSnapshot() bool { return !p.checking() && !p.engine.delaysSnapshot() }

// canWrite reports whether a read or write of the key may start.
func (p *profile[T]) canWrite() bool { return p.writer.idle() && !p.checking() }

// The rest is [registry.Session], which any task may call. More of it is in beat.go and stuck.go.

func (p *profile[T]) Key() services.Key               { return p.key }
func (p *profile[T]) ID() string                      { return p.self.ID }
func (p *profile[T]) Phase() registry.Phase           { return registry.Phase(p.lifecycle.phase.Load()) }
func (p *profile[T]) Creating() bool                  { return p.load.creating.Load() }
func (p *profile[T]) Opened() *task.Future            { return &p.lifecycle.opened }
func (p *profile[T]) Finished() *task.Future          { return &p.lifecycle.finished }
func (p *profile[T]) WriteError() error               { return p.writer.lastFailure() }
func (p *profile[T]) ShutdownDeadline() time.Duration { return p.store.Config.ShutdownDeadline }

func (p *profile[T]) VersionSeen(v services.Version) { p.mailbox.Post(versionSeen{v}) }
func (p *profile[T]) BeatHealthChanged()             { p.mailbox.Post(beatHealthChanged{}) }
func (p *profile[T]) SnapshotRejected()              { p.mailbox.Post(snapshotRejected{}) }
func (p *profile[T]) End(reason error)               { p.mailbox.Post(endRequested{reason}) }
func (p *profile[T]) Abandon(reason error)           { p.mailbox.Post(abandoned{reason}) }
