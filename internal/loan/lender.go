package loan

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Lender is a holder's side of one loan. It is safe for concurrent use.
type Lender struct {
	// Request is the borrower's first, and Count is the load count of the session that it is for.
	Request wire.LoanNotice
	Count   int64

	client   ops.Client
	key      services.Key
	borrower wire.Session
	wanted   context.Context // ends when the borrower is done or silent
	giveUp   func()
	asked    services.Waiter

	mu      sync.Mutex
	last    wire.LoanNotice // the borrower's highest step
	heardAt time.Duration
	byBeat  bool // a request has come by the slow route
	said    wire.LoanStep
	offered bool
	timer   services.Timer
}

// Serve acts on a borrower's notice, and does not wait. If that begins a loan, lend runs on a task of its own once the
// borrower has the key's lock and wants the loan. An error from lend is sent to the borrower as a refusal.
func Serve(c ops.Client, key services.Key, n wire.Notice, lend func(*Lender) error) {
	l := &Lender{Request: *n.Loan, Count: n.Count, client: c, key: key, borrower: wire.Session{Server: n.From}}
	delivered := c.Loans.Tell(n)
	if delivered {
		return
	}
	l.wanted, l.giveUp = context.WithCancel(c.Life)
	l.asked, l.said = c.Runtime.NewWaiter(), wire.Waiting
	l.note(n)
	opened := c.Loans.Open(n.Loan.Token, l.hear)
	if !opened {
		// The token is known, so either its loan is over or another notice has just opened it.
		l.giveUp()
		delivered = c.Loans.Tell(n)
		if !delivered {
			c.Runtime.Go(func() { l.say(wire.Closed, "") })
		}
		return
	}
	l.watch()
	c.Runtime.Go(func() {
		var refusal string
		defer func() { l.close(refusal) }() // deferred, because the game's code may end this goroutine
		if err := l.run(lend); err != nil && l.wanted.Err() == nil {
			refusal = fmt.Sprintf("%.120s", err)
		}
	})
}

func (l *Lender) run(lend func(*Lender) error) error {
	unlock, err := l.client.Traders.Lock(l.wanted, l.client.Runtime, l.key)
	if err != nil {
		return err
	}
	defer unlock()
	l.mu.Lock()
	l.said = wire.Locked
	l.mu.Unlock()
	if l.lastRequest().Step == wire.WantLock {
		l.say(wire.Locked, "")
	}
	for l.lastRequest().Step == wire.WantLock && l.wanted.Err() == nil {
		_ = l.asked.Wait(l.wanted)
	}
	if l.wanted.Err() != nil {
		return nil
	}
	return lend(l)
}

func (l *Lender) lastRequest() wire.LoanNotice {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.last
}

// note takes in a request, and reports whether it is a repeat.
func (l *Lender) note(n wire.Notice) (isRepeat bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	isRepeat = n.Loan.Step <= l.last.Step
	if !isRepeat {
		l.last = *n.Loan
	}
	// A frozen player must not depend on what the borrower sends, so no request makes a loan longer.
	if l.said < wire.OnLoan {
		l.heardAt = l.client.Runtime.Elapsed()
	}
	l.byBeat = l.byBeat || n.Again
	if l.last.Step == wire.Done {
		l.giveUp()
	}
	return isRepeat
}

func (l *Lender) hear(n wire.Notice) {
	if isRepeat := l.note(n); isRepeat {
		l.client.Runtime.Go(func() { l.say(sameStep, "") })
	}
	l.asked.Wake()
}

// sameStep is lower than every step, so to say it repeats the last one.
const sameStep wire.LoanStep = 0

// say tells the borrower of a step, or else of the last one if that is higher.
func (l *Lender) say(step wire.LoanStep, refusal string) {
	l.mu.Lock()
	if step == sameStep && l.said == wire.Closed {
		l.mu.Unlock()
		return // a repeat would lack the refusal, and might overtake it
	}
	l.said = max(l.said, step)
	answer, byBeat := wire.LoanNotice{Token: l.Request.Token, Step: l.said, Refusal: refusal}, l.byBeat
	l.mu.Unlock()
	tell(l.client, l.key, l.borrower, answer, byBeat)
}

// watch gives up on a borrower that has been silent for too long.
func (l *Lender) watch() {
	l.mu.Lock()
	defer l.mu.Unlock()
	left := l.heardAt + Limit - l.client.Runtime.Elapsed()
	if left <= 0 || l.wanted.Err() != nil {
		l.giveUp()
		return
	}
	l.timer = l.client.Runtime.After(left, l.watch)
}

func (l *Lender) close(refusal string) {
	l.giveUp()
	l.mu.Lock()
	if l.timer != nil {
		l.timer.Stop()
	}
	l.mu.Unlock()
	l.say(wire.Closed, refusal)
	l.client.Loans.Close(l.Request.Token)
}

// Wanted ends once the borrower is done or silent.
func (l *Lender) Wanted() context.Context { return l.wanted }

// Offered reports whether the borrower may have been told that it has the loan. Once Wanted has ended, that stays
// as it is. A loan that was never offered is never used, even if the record has it.
func (l *Lender) Offered() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.offered
}

// Offer follows the write that stored the loan. It tells the borrower, and waits until that is done or silent. It
// returns the key's version after the borrower's commit, if the borrower has said that one was acknowledged.
func (l *Lender) Offer() services.Version {
	l.mu.Lock()
	l.heardAt, l.offered = l.client.Runtime.Elapsed(), l.wanted.Err() == nil
	l.mu.Unlock()
	if l.Offered() {
		l.say(wire.OnLoan, "")
	}
	for l.wanted.Err() == nil {
		_ = l.asked.Wait(l.wanted)
	}
	return services.Version(l.lastRequest().Version)
}

// TakeBack follows Offer. It returns the key once the loan has been used or never can be, or once the session has
// lost the key. lent is the record that the holder wrote, and acknowledged is what Offer returned.
func (l *Lender) TakeBack(
	op *ops.Op, holder wire.Session, lent *commit.Stored, acknowledged services.Version,
) (commit.Result, error) {
	decide := func(found commit.Found) (commit.Write, error) {
		switch isLent, used := found.Loan(l.Request.Token); {
		case found.HeldBy(holder) && isLent && !used:
			return commit.Write{Record: found.KeepingLeaseAge().WithoutLoan(), Cause: "fence"}, nil
		case found.Version == acknowledged && used:
			return commit.Write{Action: commit.Skip}, nil // the borrower knows that this version is durable
		}
		return commit.Write{Action: commit.Confirm}, nil
	}
	change := commit.Change{Key: l.key, AnyValue: true, Repeat: commit.Harmless, Decide: decide}
	if acknowledged == "" {
		change.Base = lent
	}
	// The player stays frozen until the record settles the loan, so even a write that is refused is tried again.
	for {
		result, err := commit.Commit(op, change)
		if !ops.Rejected(err) {
			return result, err
		}
		if stopped := op.Backoff(err); stopped != nil {
			return result, err
		}
	}
}
