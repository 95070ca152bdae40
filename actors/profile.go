package actors

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// result is what a profile's own operations and timers send it: the step that
// takes in what they did. It is dropped if the session has ended meanwhile.
type result func()

// progress is a result from an operation that has more to do. It starts nothing, so
// none of the game's hooks can run on that operation's task.
type progress func()

// Profile is the actor of one session. Its fields belong to whoever has the
// mailbox's turn, but for the atomic ones.
type Profile[T any] struct {
	// What a Mutate touches comes first, to share cache lines.
	first   Handle[T]       // the handle until a Replace
	handle  *Handle[T]      // nil unless open
	trade   *Participant[T] // set while a trade is undecided
	changes uint64          // counts changes of the data and the session state
	dirty   atomic.Bool
	phase   atomic.Int32
	live    codec.Live[T]
	mailbox Mailbox

	store   *Store[T]
	key     services.Key
	self    wire.Session
	context actor.Context
	current atomic.Pointer[Handle[T]] // the newest handle, for those without the turn

	state   wire.SessionState
	stateAt uint64         // the value of changes when the session state last changed
	spare   codec.Value[T] // a copy to reuse
	// admitted is set while the live data is the only copy of a durable call's result.
	admitted bool

	stored   ops.Stored
	image    *codec.Image[T] // the stored data
	storedAt uint64          // the value of changes that it holds

	writes      writes[T]
	snapshots   snapshots
	schedule    schedule
	inbox       inbox
	afterCommit afterCommit
	scores      *scorer[T]
	hooks       task.SerialQueue
	inSaving    bool
	reported    map[string]bool

	load     loadState
	asked    int64    // the count named by a request that waits for a sight of the record
	waiting  []string // servers that asked for the key
	reason   error    // why the session is ending
	notices  *ops.Subscription
	opened   task.Future
	finished task.Future
}

// Key is the profile's key.
func (p *Profile[T]) Key() services.Key { return p.key }

// ID is the session's GUID.
func (p *Profile[T]) ID() string { return p.self.ID }

// Post sends a message.
func (p *Profile[T]) Post(m ops.Message) { p.mailbox.Post(m) }

// Finished is resolved when the session is over.
func (p *Profile[T]) Finished() *task.Future { return &p.finished }

// Opened is resolved when the load is over.
func (p *Profile[T]) Opened() *task.Future { return &p.opened }

// Phase may be read without the turn.
func (p *Profile[T]) Phase() ops.Phase { return ops.Phase(p.phase.Load()) }

// WriteError is why the write in flight has not landed yet.
func (p *Profile[T]) WriteError() error { return p.writes.failure() }

// Receive is the actor's one entry for messages.
func (p *Profile[T]) Receive(c actor.Context) {
	switch m := c.Message().(type) {
	case *actor.Started:
		p.context = c
		if p.Phase() == ops.Ended {
			c.Stop(c.Self())
		}
	case result:
		p.step(m)
	case progress:
		m()
	case snapshotWanted:
		p.wantSnapshot(m)
		p.advance()
	case drafted:
		defer m.wanted()
		p.step(m.result)
	case ops.Message:
		p.step(func() { p.receive(m) })
	}
}

func (p *Profile[T]) step(take func()) {
	if p.Phase() != ops.Ended {
		take()
		p.advance()
	}
}

func (p *Profile[T]) receive(m ops.Message) {
	switch m := m.(type) {
	case ops.Noticed:
		p.noticed(wire.Notice(m))
	case ops.BeatHealthChanged:
		p.expose()
	case ops.Uncovered:
		p.uncover(p.snapshots.wasExposed)
	case ops.End:
		p.end(m.Reason)
	case ops.Abandon:
		if p.Phase() == ops.Loading {
			p.load.cancel(errs.ErrClosing)
		} else {
			p.finish(m.Reason, errors.Join(m.Reason, p.writes.failure()))
		}
	}
}

// advance starts whatever is due. A session has one read or write in flight at
// most, and one copy being checked at most, so results cannot cross.
func (p *Profile[T]) advance() {
	if phase := p.Phase(); phase == ops.Loading || phase == ops.Ended {
		return
	}
	p.takeMail()
	p.startAfterCommit()
	if p.canWrite() {
		p.nextWrite()
	}
	if p.snapshots.wanted != nil && !p.snapshots.preparing {
		p.capture(p.store.Go)
	}
	p.keepAdmitted()
	p.arm()
}

func (p *Profile[T]) canWrite() bool { return !p.writes.busy && !p.snapshots.preparing }

// ShutdownDeadline is how long the store gives its releases.
func (p *Profile[T]) ShutdownDeadline() time.Duration { return p.store.Config.ShutdownDeadline }
