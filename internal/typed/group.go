package typed

import (
	"errors"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/transact"
	"github.com/keepblox-go/keepblox/wire"
)

// turnPatience is how long a group waits for one callback before it goes on without that update.
const turnPatience = 3 * time.Second

// group is the updates of one document that share a commit. It takes them from the queue when its first
// read arrives, and answers them when the commit ends. So no caller hears of a refusal until the updates
// that it may rest on have landed.
//
// A group always reads first. A server that wrote on the version of its last commit would leave no gap
// between its writes, and other servers' updates of a busy document would never land.
type group[T any] struct {
	queue *updateQueue[T]
	op    *ops.Op
	// onCaller says that the group runs on the goroutine of its only caller. Otherwise stop ends it.
	onCaller bool
	stop     func()

	members []*update[T] // in order of arrival, including those that have left
	left    int          // guarded by the queue's lock

	lookup      once.Lookup
	reservation transact.Reservation
	encodeEach  bool // the quick check has passed an update that could not be stored
	listed      bool // the group keeps its key in the server's beats

	last *decision[T]
	// sent is the last decision to write, for as long as it may be the one that lands.
	sent *decision[T]
	// failuresBefore is how many calls had failed before the first write on that decision's version.
	failuresBefore int
	// markGone says that the record no longer shows whether one of the group's writes has landed.
	markGone bool
}

// commit stores the group's updates and answers their callers.
func (g *group[T]) commit() {
	result, err := commit.Result{Unknown: true}, errs.ErrPanicked // unless the game's code lets Commit return
	defer func() { g.finish(result, err) }()
	// Not every update has an id. But settle dismisses those without one before they could be repeated.
	change := commit.Change{Key: g.queue.key, Repeat: commit.Noticed, Decide: g.decide}
	result, err = once.Commit(g.op, wire.ReceiptIDs, "", change)
}

func (g *group[T]) decide(found commit.Found) (commit.Write, error) {
	q := g.queue
	q.noteFailure(nil)
	justFilled := q.fill(g)
	if justFilled && g.hasTransfer() {
		// A caller may leave while its parcels are on their way to the record.
		q.store.Supervisor.List(q.key, nil)
		g.listed = true
	}
	switch {
	case g.sent == nil:
	case g.sent.base != found.Version:
		g.settle(found)
	case len(g.members) > 1:
		// Tries on one version have the same mark. If they held different updates, nobody could tell which
		// of those had landed.
		return g.sent.write, nil
	}
	if err := g.reservation.Await(g.op, found); err != nil {
		return commit.Write{Action: commit.Confirm}, err
	}
	next, err := g.newDecision(found)
	switch {
	case err != nil:
		return commit.Write{Action: commit.Confirm}, err
	case next.write.Action == commit.Put:
		g.listed = g.listed || q.store.listIfAnswering(g.op, q.key, found, next.write)
		err = g.send(next)
	case justFilled:
		// The read may be older than some of the calls, and no write will show whether it is out of date.
		err = commit.ErrAgain
	}
	g.last = next
	return next.write, err
}

func (g *group[T]) hasTransfer() bool {
	return slices.ContainsFunc(g.members, func(u *update[T]) bool { return u.Outbox != nil })
}

// send notes that a decision's write is about to go. A caller that has left was told that its update
// will never be stored, so if the write holds such an update, send asks for a new decision.
func (g *group[T]) send(next *decision[T]) error {
	g.queue.mu.Lock()
	defer g.queue.mu.Unlock()
	if slices.ContainsFunc(next.applied, g.lacks) {
		return commit.ErrAgain
	}
	for _, u := range next.applied {
		u.sent = true
	}
	if g.sent == nil {
		g.failuresBefore = g.op.Failures()
	}
	g.sent = next
	return nil
}

var errMarkGone = errors.New("too many other writes have landed since its answer was lost")

// settle is for a decision that finds the key past the version of the last write. Commit asks for no
// decision once it knows that a write has landed. So that write has missed, unless its answer was lost and
// the record's marks no longer reach back to it. Then only an update's ids can show its outcome.
func (g *group[T]) settle(found commit.Found) {
	_, marksReach := found.Mail.Seen.Landed(g.sent.markNumber, "")
	wasErased := found.Version == ""
	missed := marksReach && !wasErased || g.op.Failures() == g.failuresBefore
	g.queue.mu.Lock()
	defer g.queue.mu.Unlock()
	for _, u := range g.sent.applied {
		u.sent = false
		switch {
		case missed || g.lacks(u):
		case len(u.IDs) > 0:
			u.unproven = true
		default:
			g.tell(u, answer{err: unknownOutcome(errMarkGone)})
		}
	}
	g.sent, g.markGone = nil, g.markGone || !missed
}

// errTooSlow means that a callback is still running, and so has the group's copy of the document.
var errTooSlow = errors.New("a callback is too slow for its group")

// errLeft is the result of a turn whose caller has gone.
var errLeft = errors.New("the caller has left")

// giveTurn has an update's caller run apply, and returns its result.
func (g *group[T]) giveTurn(u *update[T], apply func() error) error {
	if g.onCaller {
		return apply()
	}
	q, ctx, rt := g.queue, g.op.Context(), g.op.Runtime
	t := &turn{apply: apply, ended: rt.NewWaiter()}
	q.mu.Lock()
	if g.lacks(u) {
		t.end(errLeft)
	} else {
		u.turn = t
		u.wake.Wake()
	}
	q.mu.Unlock()

	// Below, the turn itself says how the wait has ended.
	if len(g.members) == 1 {
		_ = t.ended.Wait(ctx)
	} else {
		_ = task.Sleep(ctx, rt, t.ended, turnPatience)
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	u.turn = nil
	if t.over {
		return t.err
	}
	if ctx.Err() == nil {
		u.tooSlow = true
		u.wake.Wake()
		g.drop(u)
	}
	return errTooSlow
}

// finish does what must follow the commit, and answers the callers that are left.
func (g *group[T]) finish(result commit.Result, err error) {
	q := g.queue
	q.fill(g) // the commit may have failed before its first decision
	final := g.last
	if result.Landed {
		final = g.sent
	}
	var flushed *task.Future
	if err == nil && final.write.Action != commit.Skip {
		q.store.announce(q.key, final.repairs)
		flushed = mail.FlushAfter(q.store.Client, q.key, result, nil)
	} else if g.listed && (result.InDoubt() || g.markGone) {
		mail.FlushAfter(q.store.Client, q.key, result, errs.ErrUnknownOutcome)
	}
	if g.listed {
		q.store.Supervisor.Unlist(q.key)
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	for _, u := range g.members {
		switch {
		case g.lacks(u):
		case err == nil:
			g.tell(u, answer{err: final.refusals[u], flushed: flushed})
		case u.unproven || u.sent && result.InDoubt():
			g.tell(u, answer{err: unknownOutcome(withoutDoubt(err))})
		default:
			g.tell(u, answer{err: withoutDoubt(err)})
		}
	}
}

// withoutDoubt returns why a commit failed, apart from the ErrUnknownOutcome that Commit has added. That
// is about the write, which need not hold every caller's update.
func withoutDoubt(err error) error {
	var both interface{ Unwrap() []error }
	if errors.Is(err, errs.ErrUnknownOutcome) && errors.As(err, &both) {
		return both.Unwrap()[0]
	}
	return err
}

// lacks reports whether an update has left the group. Like tell and drop, it needs the queue's lock.
func (g *group[T]) lacks(u *update[T]) bool { return u.group != g }

func (g *group[T]) tell(u *update[T], a answer) {
	u.answer = &a
	if !g.onCaller {
		u.wake.Wake()
	}
	g.drop(u)
}

func (g *group[T]) drop(u *update[T]) {
	u.group = nil
	g.left++
	if g.left == len(g.members) && !g.onCaller {
		g.stop()
	}
}
