package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/loan"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
)

// A session lends its key to a transaction on another server by one long write. That stores all play together with
// the loan, waits for the borrower, and ends once the record shows that the loan has been used or never can be.
// Meanwhile the session is frozen as in a trade of its own, and it takes the result in when the write is done.

// lending is a session's part in one loan.
type lending[T any] struct {
	*loan.Lender
	frozenAt time.Duration

	// The write's task sets these.
	after    *commit.Stored     // the record once the loan is over; nil if it was not stored
	incoming *codec.Incoming[T] // nil unless the loan has been used
	unfit    error              // why the result cannot be taken in
}

// editPatience is how long Mutate and Update wait for another server's edit, which takes milliseconds. They also wait
// for an edit on this server, and a game that never trades does not expect ErrBusy.
const editPatience = 500 * time.Millisecond

// lend runs on the loan's task, with the key's lock. It returns why the session refuses the loan, if it does.
func (p *profile[T]) lend(lender *loan.Lender) error {
	ctx, rt := lender.Wanted(), p.store.Runtime
	_, _ = p.Opened().Wait(ctx, rt)
	h := p.newest.Load()
	if h == nil || h.facts.Count != lender.Count {
		return nil // the borrower reads the key again
	}
	s := &side[T]{h: h, p: p, loan: &lending[T]{Lender: lender}}
	if err := s.freezeForLoan(); err != nil {
		if errors.Is(err, errs.ErrEnded) {
			return nil
		}
		return err
	}
	if decided, _ := s.decided.Wait(ctx, rt); !decided {
		p.mailbox.Post(loanUnwanted[T]{s})
	}
	_, err := s.decided.Wait(p.store.Life, rt)
	// The borrower's caller expects the engine to have the outcome, and the next loan needs a new pull.
	h.awaitPush(p.store.Life)
	return err
}

// freezeForLoan freezes the data once it has the mail that the borrower must follow, and asks for the write.
func (s *side[T]) freezeForLoan() (err error) {
	p, ctx := s.p, s.loan.Wanted()
	if last := s.loan.Request.Mail; last > 0 {
		if err := s.h.awaitLetters(p.store.NewOp(ctx, ops.PriorityCaller), last); err != nil {
			return err
		}
	}
	pullErr := s.h.afterPull(ctx, true, func() {
		err = p.checkFreezable()
		if err == nil {
			p.trade, s.loan.frozenAt = s, p.store.Runtime.Elapsed()
			p.mailbox.RunInTurn(tradeWriteWanted[T]{s})
		}
	})
	return cmp.Or(pullErr, err)
}

// leaveAndAwaitEdit is for a call that has the turn and has found the data frozen. It gives the turn up, and
// reports whether the call should try again.
func (p *profile[T]) leaveAndAwaitEdit() bool {
	s, rt := p.trade, p.store.Runtime
	p.mailbox.Leave()
	if s.loan == nil || !s.loan.Request.Edit {
		return false
	}
	soon, cancel := task.Within(context.Background(), rt, max(0, s.loan.frozenAt+editPatience-rt.Elapsed()))
	defer cancel()
	decided, _ := s.decided.Wait(soon, rt)
	return decided
}

// lends reports whether a write stores the loan. It does only if it also stores all of the live data.
func (w *write[T]) lends() bool { return w.loan != nil && w.image != nil && !w.fellBack }

// awaitLoan runs on the task of a write that has stored a loan. It returns what becomes write.err.
func (p *profile[T]) awaitLoan(w *write[T]) error {
	acknowledged := w.loan.Offer()
	result, err := w.loan.TakeBack(p.newOp(), p.self, &w.record, acknowledged)
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", errStopped, err)
	case !result.HeldBy(p.self):
		return errs.ErrLost
	}
	w.loan.after = &result.Stored
	return nil
}

// decodeResult runs on the same task, and prepares a transaction's result for the live data.
func (p *profile[T]) decodeResult(w *write[T]) {
	l, c := w.loan, p.store.Codec
	if _, used := l.after.Loan(l.Request.Token); !used {
		return
	}
	l.unfit = errExited // stays if the game's code ends this goroutine
	p.checkWatched(func(pause func()) {
		l.incoming, l.unfit = c.Incoming(w.image.Text, l.after.Record)
		if l.unfit == nil && p.store.Backend.Traits.Edits {
			c.Shrink(l.incoming.Image, pause)
		}
	})
}

// loanUnwanted unfreezes a session whose borrower has left, unless that may have used the loan. A write
// that has begun goes on as a plain save would.
func (p *profile[T]) loanUnwanted(s *side[T]) {
	if !s.loan.Offered() {
		p.tradeStalled(s)
	}
}

// loanDone follows the rest of writeDone, and lets the session go on. refusal is why the write has not stored the loan.
func (p *profile[T]) loanDone(w *write[T], refusal error) {
	s, l, endedMeanwhile := p.trade, w.loan, p.Phase() == registry.Releasing
	if s == nil || s.loan != l { // the loan was never offered, and the session has gone on
		if l.after != nil {
			p.reread(l.after)
		}
		return
	}
	defer s.decided.Resolve(refusal)
	p.trade = nil
	switch {
	case l.unfit != nil:
		p.endUnfit(l)
		return
	case l.incoming != nil:
		p.takeIn(w)
	case l.after != nil:
		p.reread(l.after)
	}
	if endedMeanwhile {
		p.runOnSaving(true) // end left this out, because the loan had frozen the data
	}
}

// takeIn makes the live data, the session state and the writer agree with what a transaction has stored.
func (p *profile[T]) takeIn(w *write[T]) {
	l, allStored := w.loan, p.live.changes == p.writer.changes
	_ = p.changeForGame(func() error {
		task.Callback(func() { p.live.TakeIn(l.incoming) })
		return nil
	})
	p.live.setState(p.live.state.WithTransaction(w.state, l.after.SessionState()))
	p.writer.takeIn(l.incoming.Image)
	if allStored {
		p.writer.noteStored(p.live.changes)
	}
	// A save scores the data, and shows at once whether OnSaving overwrites the result.
	if p.scores != nil || p.hooks.protected != nil {
		p.writer.wantSave()
	}
	p.store.queueOnSaved(p.key, &l.after.Record, nil)
	p.queueOnChanged()
	p.adopt(l.after)
}

// endUnfit ends a session whose record now holds data that this server cannot load. The release leaves that data alone.
func (p *profile[T]) endUnfit(l *lending[T]) {
	p.store.Report("trade", p.key, fmt.Errorf("another server's transaction has stored data that this one cannot "+
		"load, so the session ends; give all servers the same Validate: %w", l.unfit))
	if image, err := p.writer.image.Over(l.after.Data); err == nil {
		p.writer.takeIn(image)
	}
	p.writer.adopt(l.after)
	p.live.markTorn()
	p.freeze(errs.ErrLost)
}
