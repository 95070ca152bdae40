package loan

import (
	"context"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/internal/notice"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Borrower is a transaction's side of one loan. It is safe for concurrent use, but only one task may wait on it.
type Borrower struct {
	Token string

	client   ops.Client
	key      services.Key
	holder   wire.Session
	answered services.Waiter
	closed   task.Future

	mu       sync.Mutex
	request  wire.LoanNotice
	askedAt  time.Duration // when the request was first sent
	byBeatAt time.Duration // the earliest time to send it through the holder's beats
	timer    services.Timer
	answer   Answer
}

// Answer is the most that the holder has said.
type Answer struct {
	wire.LoanNotice
	At time.Duration // when it last said so
}

// Borrow prepares a loan of a held record. An edit follows the letters that the record has.
func Borrow(c ops.Client, key services.Key, r wire.Record, isEdit bool) *Borrower {
	b := &Borrower{Token: task.NewToken(c.Runtime), client: c, key: key, answered: c.Runtime.NewWaiter()}
	b.holder, _ = r.Holder()
	b.request = wire.LoanNotice{Token: b.Token, Edit: isEdit}
	if isEdit && len(r.Mail.Letters) > 0 {
		b.request.Mail = r.Mail.Last
	}
	c.Loans.Open(b.Token, b.hear)
	return b
}

// Ask sends a request, and repeats it until the next one. The repeats keep the holder waiting.
func (b *Borrower) Ask(step wire.LoanStep) { b.ask(step, "") }

// Return gives the key back. version is the key's after a commit that was acknowledged, and is otherwise empty.
func (b *Borrower) Return(version services.Version) {
	b.mu.Lock()
	asked := b.request.Step != 0
	b.mu.Unlock()
	if asked {
		b.ask(wire.Done, version)
	} else {
		b.close()
	}
}

func (b *Borrower) ask(step wire.LoanStep, version services.Version) {
	b.mu.Lock()
	isNew := step > b.request.Step && b.answer.Step != wire.Closed
	if isNew {
		b.request.Step, b.request.Version = step, string(version)
		b.askedAt, b.byBeatAt = b.client.Runtime.Elapsed(), 0
	}
	b.mu.Unlock()
	if isNew {
		b.send(false)
	}
}

// send sends the request, and plans its next repeat.
func (b *Borrower) send(isRepeat bool) {
	c, now := b.client, b.client.Runtime.Elapsed()
	b.mu.Lock()
	request := b.request
	isOver := c.Life.Err() != nil || request.Step == wire.Done && now-b.askedAt > Limit
	needless := b.answer.Step == wire.Closed || b.answer.Step == wire.OnLoan && request.Step != wire.Done
	// A beat is slow, so it is used only while messages bring no answer.
	byBeat := isRepeat && now >= b.byBeatAt && (b.answer.At <= b.askedAt || now-b.answer.At > Limit/2)
	if byBeat {
		b.byBeatAt = now + c.Config.Heartbeat
	}
	b.stopTimer()
	if !isOver && !needless {
		gap := min(max(2*c.Backend.Traits.Poll, now-b.askedAt), Limit/6)
		b.timer = c.Runtime.After(gap, func() { c.Runtime.Go(func() { b.send(true) }) })
	}
	b.mu.Unlock()

	switch {
	case isOver:
		b.close()
	case !needless:
		tell(c, b.key, b.holder, request, byBeat)
	}
}

// tell sends a notice by message. With byBeat, it also sends it by the slow route, and asks for answers that way.
func tell(c ops.Client, key services.Key, to wire.Session, step wire.LoanNotice, byBeat bool) {
	n := wire.Notice{From: c.Server, Loan: &step}
	notice.ByMessage(c, key, to, n)
	if byBeat {
		n.Again = !step.FromHolder()
		notice.ByBeat(c, key, to, n)
	}
}

func (b *Borrower) hear(n wire.Notice) {
	b.mu.Lock()
	if n.Loan.Step >= b.answer.Step && b.answer.Step != wire.Closed {
		b.answer = Answer{*n.Loan, b.client.Runtime.Elapsed()}
	}
	if n.Loan.Step == wire.Closed {
		b.stopTimer()
	}
	b.mu.Unlock()
	if n.Loan.Step == wire.Closed {
		b.close()
	}
	b.answered.Wake()
}

// stopTimer needs the lock.
func (b *Borrower) stopTimer() {
	if b.timer != nil {
		b.timer.Stop()
	}
}

func (b *Borrower) close() {
	b.client.Loans.Close(b.Token)
	b.closed.Resolve(nil)
}

// Answer returns what the holder has said so far.
func (b *Borrower) Answer() Answer {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.answer
}

// AwaitAnswer waits for the holder's next notice, or until d has passed.
func (b *Borrower) AwaitAnswer(ctx context.Context, d time.Duration) error {
	return task.Sleep(ctx, b.client.Runtime, b.answered, d)
}

// AwaitClosed waits until the holder plays on, or ctx ends.
func (b *Borrower) AwaitClosed(ctx context.Context) { _, _ = b.closed.Wait(ctx, b.client.Runtime) }
