package transact

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/loan"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/wire"
)

// patience is how long a holder may keep the other parties waiting. Those that are lent meanwhile must not run
// out before the commit.
const patience = loan.Limit * 2 / 3

// slowHolder ends an attempt, so that the other parties need not wait for one member's holder.
type slowHolder struct{ member *member }

func (*slowHolder) Error() string { return "its holder is slow" }

// await asks the holder for its lock or for the loan, and waits for that. If the holder is found dead instead, the key
// is recovered and has no loan any more. hasOthers says that other parties wait meanwhile.
func (s *stored) await(step wire.LoanStep, hasOthers bool) error {
	if s.loan == nil {
		return nil
	}
	rt, poll := s.op.Runtime, s.op.Backend.Traits.Poll
	holder, _ := s.found.Holder()
	askedAt := rt.Elapsed()
	movedAt, lookAt := askedAt, askedAt+poll
	s.loan.Ask(step)
	for {
		answer, now := s.loan.Answer(), rt.Elapsed()
		if answer.Step == wire.Waiting {
			movedAt = max(movedAt, answer.At) // the holder is only serving earlier transactions
		}
		switch {
		case answer.Refusal != "":
			return fmt.Errorf("%w on server %q, which cannot lend it: %s", errs.ErrInUse, holder.Server, answer.Refusal)
		case answer.Step == wire.Closed:
			return errStale
		case answer.Step == wire.Locked && step == wire.WantLock:
			return nil
		case answer.Step == wire.OnLoan || now >= lookAt:
			if done, err := s.look(holder, answer); done || err != nil {
				return err
			}
			lookAt = rt.Elapsed() + min(max(poll, (now-askedAt)/4), time.Second)
		}
		if hasOthers && now-movedAt > patience {
			return &slowHolder{s.member}
		}
		if err := s.loan.AwaitAnswer(s.op.Context(), max(0, lookAt-rt.Elapsed())); err != nil {
			return fmt.Errorf("%w: %w on server %q, which has not lent it in time", err, errs.ErrInUse, holder.Server)
		}
	}
}

// look reads the key, and reports whether it is lent or its holder is dead.
func (s *stored) look(holder wire.Session, answer loan.Answer) (done bool, err error) {
	if err := s.read(); err != nil {
		return false, err
	}
	// Until the holder has said so, it may still withdraw a loan that the record has.
	hasLoan, _ := s.found.Loan(s.loan.Token)
	s.isLent = hasLoan && answer.Step == wire.OnLoan
	switch {
	case !s.found.HeldBy(holder), answer.Step == wire.OnLoan && !s.isLent:
		return false, errStale
	case s.isLent:
		return true, nil
	case answer.At != 0 && s.op.Runtime.Elapsed()-answer.At < time.Second:
		return false, nil
	case !s.detector.IsDead(s.op, s.key, s.found):
		return false, nil
	}
	s.loan.Return("")
	s.loan = nil
	s.recovery, err = s.detector.Recover(s.op, s.key, s.found)
	return true, err
}

// awaitAlone waits, with no other party held, until a member's holder has shown that it can lend its key or is
// dead. It returns errStale if the next attempt may begin.
func (t *transaction) awaitAlone(m *member) error {
	s := &stored{member: m, op: m.client.NewOp(t.op.Context(), ops.PriorityCaller)}
	err := s.read()
	if err == nil {
		err = s.classify(false)
	}
	if err == nil {
		err = s.await(wire.WantLoan, false)
	}
	if s.loan != nil {
		s.loan.Return("")
	}
	if errors.Is(err, errStale) {
		return err
	}
	return cmp.Or(t.about(m, err), errStale)
}
