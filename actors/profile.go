package actors

import (
	"errors"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
	"github.com/keepblox-go/keepblox/wire/codec"
)

// result is what a profile's own errands and timers send it: the step that
// takes in what they did. It is dropped if the session has ended meanwhile.
type result func()

// aside is a result from an errand that has more to do. It starts nothing, so
// none of the game's hooks can run on that errand's task.
type aside func()

// Profile is the actor of one session. Its fields belong to whoever has the
// mailbox's turn, but for the atomic ones.
type Profile[T any] struct {
	// What a Mutate touches comes first, to share cache lines.
	first   Handle[T]  // the handle until a Replace
	handle  *Handle[T] // nil unless open
	trade   *Side[T]   // set while a trade is undecided
	changes uint64     // counts changes of the data and the books
	dirty   atomic.Bool
	phase   atomic.Int32
	live    codec.Live[T]
	mailbox Mailbox

	store   *Store[T]
	key     services.Key
	self    wire.Session
	context actor.Context
	current atomic.Pointer[Handle[T]] // the newest handle, for those without the turn

	books   wire.Books
	booksAt uint64         // the value of changes when the books last changed
	spare   codec.Value[T] // a copy to reuse
	// admitted is set while the live data is the only copy of a durable call's result.
	admitted bool

	stored   errand.Stored
	image    *codec.Image[T] // the stored data
	storedAt uint64          // the value of changes that it holds

	writes    writes[T]
	snapshots snapshots
	schedule  schedule
	inbox     inbox
	chores    chores
	scores    *scorer[T]
	hooks     task.Lane
	inSaving  bool
	reported  map[string]bool

	load     loadState
	asked    int64    // the count named by a request that waits for a sight of the record
	waiting  []string // servers that asked for the key
	reason   error    // why the session is ending
	notices  *errand.Subscription
	opened   task.Outcome
	finished task.Outcome
}

// Key is the profile's key.
func (p *Profile[T]) Key() services.Key { return p.key }

// ID is the session's GUID.
func (p *Profile[T]) ID() string { return p.self.ID }

// Post sends a message.
func (p *Profile[T]) Post(m errand.Message) { p.mailbox.Post(m) }

// Finished is settled when the session is over.
func (p *Profile[T]) Finished() *task.Outcome { return &p.finished }

// Opened is settled when the load is over.
func (p *Profile[T]) Opened() *task.Outcome { return &p.opened }

// Phase may be read without the turn.
func (p *Profile[T]) Phase() errand.Phase { return errand.Phase(p.phase.Load()) }

// Trouble is why the write in flight has not landed yet.
func (p *Profile[T]) Trouble() error { return p.writes.failure() }

// Receive is the actor's one entry for messages.
func (p *Profile[T]) Receive(c actor.Context) {
	switch m := c.Message().(type) {
	case *actor.Started:
		if p.context = c; p.Phase() == errand.Ended {
			c.Stop(c.Self())
		}
	case result:
		p.step(m)
	case aside:
		m()
	case snapshotWanted:
		p.wantSnapshot(m)
		p.advance()
	case drafted:
		defer m.wanted()
		p.step(m.result)
	case errand.Message:
		p.step(func() { p.receive(m) })
	}
}

func (p *Profile[T]) step(take func()) {
	if p.Phase() != errand.Ended {
		take()
		p.advance()
	}
}

func (p *Profile[T]) receive(m errand.Message) {
	switch m := m.(type) {
	case errand.Noticed:
		p.noticed(wire.Notice(m))
	case errand.TrustChanged:
		p.expose()
	case errand.Uncovered:
		p.uncover(p.snapshots.wasExposed)
	case errand.End:
		p.end(m.Reason)
	case errand.Abandon:
		if p.Phase() == errand.Loading {
			p.load.cancel(wire.ErrClosing)
		} else {
			p.finish(m.Reason, errors.Join(m.Reason, p.writes.failure()))
		}
	}
}

// advance starts whatever is due. A session has one read or write in flight at
// most, and one copy being checked at most, so results cannot cross.
func (p *Profile[T]) advance() {
	if phase := p.Phase(); phase == errand.Loading || phase == errand.Ended {
		return
	}
	p.takeMail()
	p.startChores()
	if p.laneFree() {
		p.nextWrite()
	}
	if p.snapshots.wanted != nil && !p.snapshots.preparing {
		p.capture(p.store.Go)
	}
	p.keepAdmitted()
	p.arm()
}

func (p *Profile[T]) laneFree() bool { return !p.writes.busy && !p.snapshots.preparing }

// ShutdownDeadline is how long the store gives its releases.
func (p *Profile[T]) ShutdownDeadline() time.Duration { return p.store.Config.ShutdownDeadline }
