package transact

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/trade"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// commit makes the one write that decides the attempt, and ends it.
func (a *attempt) commit() error {
	if len(a.sides) == 0 {
		return a.commitAndEnd(a.op)
	}
	// The sides stay frozen until the outcome is known, so the commit must outlive the caller.
	decided := new(task.Future)
	a.op.Background(func() {
		// To give up on a refused read would leave the outcome unknown, which ends the sessions.
		op := a.op.NewOp(a.op.Life, ops.PrioritySave).RetryingRefusals()
		decided.Resolve(a.commitAndEnd(op.Reporting("trade", a.parts[0].key)))
	})
	resolved, err := decided.Wait(a.op.Context(), a.op.Runtime)
	if !resolved {
		return fmt.Errorf("%w while committing; %w", err, errs.ErrUnknownOutcome)
	}
	return err
}

func (a *attempt) commitAndEnd(op *ops.Op) (err error) {
	if a.record != nil {
		err = a.commitByRecord(op)
	} else {
		err = a.commitTogether(op)
	}
	if err == nil {
		a.followUp(true)
	}
	a.end(err == nil)
	return err
}

func (a *attempt) commitByRecord(op *ops.Op) error {
	sessions := make([]wire.Session, len(a.sides))
	for i, p := range a.sides {
		sessions[i] = p.side.Session()
	}
	err := a.record.Commit(op, sessions)
	if err != nil && !errors.Is(err, trade.ErrAborted) {
		return a.abandon(err)
	}
	return err
}

// commitTogether stores every party in one write. It returns trade.ErrAborted if a side has lost its key, and errStale
// if another party has changed.
func (a *attempt) commitTogether(op *ops.Op) error {
	result, err := commit.Commit(op, a.change())
	if result.InDoubt() {
		a.flushIfLanded(result)
	}
	switch {
	case result.InDoubt() && len(a.sides) > 0:
		return a.abandon(errs.ErrLost)
	case errors.Is(err, errStale):
		if result.InDoubt() {
			a.unproven = true
		}
		return errStale
	case err != nil && len(a.sides) > 0:
		return fmt.Errorf("aborted: %w", err)
	case err != nil:
		return err
	}
	for i, p := range a.parts {
		if p.side != nil {
			p.side.Begun().Finish(result.Key(i))
		} else if result.Key(i).Entry.Value == nil { // the version is the write's own, and not that of a later read
			p.stored.acknowledged = result.Key(i).Version
		}
	}
	if !result.Landed {
		return trade.ErrAborted
	}
	return nil
}

func (a *attempt) change() commit.Change {
	keys := make([]commit.Other, len(a.parts))
	for i, p := range a.parts {
		if p.side != nil {
			keys[i] = commit.Other{Key: p.key, Base: p.side.Begun().Base(), Confirmed: true}
		} else {
			keys[i] = commit.Other{Key: p.key, Base: p.stored.found.Stored}
		}
	}
	first, others := keys[0], keys[1:]
	change := commit.Change{Key: first.Key, Base: &first.Base, OtherKeys: others, AnyValue: true, Decide: a.decide}
	switch {
	case len(a.others) == 0:
		// The sessions' marks tell whether a lost write has landed, so it is never decided again once it has.
		change.Repeat = commit.Harmless
	case len(a.sides) == 0 && len(a.IDs) > 0:
		change.Repeat = commit.Noticed // by the next attempt
	}
	return change
}

// decide returns the same results for as long as they stand. So whichever try lands, it is this attempt's.
func (a *attempt) decide(found commit.Found) (commit.Write, error) {
	for i, p := range a.parts {
		if p.side != nil && !found.Key(i).HeldBy(p.side.Session()) {
			// A failover could undo this read, so the loss is confirmed before the session ends.
			return commit.Write{Action: commit.Confirm}, nil
		}
	}
	for i, p := range a.parts {
		if p.stored != nil && !p.stored.stands(found.Key(i)) {
			return commit.Write{Action: commit.Confirm}, errStale
		}
	}
	all := make([]commit.Write, len(a.parts))
	for i, p := range a.parts {
		if p.side != nil {
			all[i] = p.side.Begun().Decide(found.Key(i))
		} else {
			all[i] = p.stored.decide(found.Key(i), a.Kind)
		}
	}
	all[0].Others = all[1:]
	return all[0], nil
}

// abandon ends the sides' sessions after a commit whose outcome is unknown. They cannot tell which data is
// theirs, so none may write again. The next load finds the outcome in the record or by its journal.
func (a *attempt) abandon(err error) error {
	a.abandoned, a.recordMayExist = true, false
	for _, p := range a.sides {
		if session := a.op.Sessions.FindByID(p.key, p.side.Session().ID); session != nil {
			session.Abandon(errs.ErrLost)
		}
	}
	return fmt.Errorf("%w; %w", err, errs.ErrUnknownOutcome)
}

// flushIfLanded delivers the parcels of a commit whose outcome is unknown, once it can no longer land.
func (a *attempt) flushIfLanded(result commit.Result) {
	senders := slices.DeleteFunc(slices.Clone(a.parts), func(p *part) bool { return !p.listed })
	if len(senders) == 0 {
		return
	}
	for _, p := range senders {
		p.listed = false // this task unlists them
	}
	c := a.op.Client
	c.Background(func() {
		if err := result.Fence(c.NewOp(c.Life, ops.PriorityCaller), a.parts[0].key); err != nil {
			return // the keys stay listed, for whoever rescues this server
		}
		for _, p := range senders {
			mail.FlushAfter(p.client, p.key, commit.Result{}, errs.ErrUnknownOutcome)
			c.Supervisor.Unlist(p.key)
		}
	})
}

// followUp starts what must follow a call that has succeeded, for the keys that have no session to do it.
func (a *attempt) followUp(wrote bool) {
	for _, p := range a.others {
		s := p.stored
		var written *wire.Record
		if wrote {
			written = &s.write.Record
			s.recovery.Finish(s.client)
		}
		if s.loan != nil || !wrote && s.found.Meta.Holder != nil {
			continue
		}
		s.pending = append(s.pending, s.Stored(written))
		if !wrote {
			continue
		}
		var result commit.Result
		result.Record = *written
		flushed := mail.FlushAfter(s.client, s.key, result, nil)
		if p.listed && flushed != nil {
			s.pending = append(s.pending, func(ctx context.Context) { _, _ = flushed.Wait(ctx, s.op.Runtime) })
		}
	}
}

// letGo ends an attempt that will write nothing, so that no player waits for what is left of it.
func (a *attempt) letGo() { a.end(false) }

// end lets the parties go on. Only its first call counts.
func (a *attempt) end(committed bool) {
	if a.ended {
		return
	}
	a.ended = true
	var cleared []*task.Future
	for _, p := range a.parts {
		switch {
		case p.begun && !a.abandoned:
			cleared = append(cleared, p.side.End(committed))
		case p.stored != nil:
			p.stored.end(committed)
		}
		if p.listed {
			a.op.Supervisor.Unlist(p.key)
		}
	}
	a.unlock()
	if a.recordMayExist {
		a.record.Remove(a.op.Client, committed, cleared)
	}
}

func (s *stored) end(committed bool) {
	var version services.Version
	if committed {
		version = s.acknowledged
	} else {
		s.unreserve()
	}
	if s.loan != nil {
		s.loan.Return(version)
	}
}

func (a *attempt) unlock() {
	for _, unlock := range a.unlocks {
		unlock()
	}
}

// awaitPlayers waits, for a bounded time, until every player plays on and sees the outcome. The caller would
// otherwise find them still frozen, or with their old data.
func (a *attempt) awaitPlayers() {
	ctx := a.op.Context()
	if ctx.Err() != nil {
		return // the commit's task may still have the attempt
	}
	for _, p := range a.sides {
		p.side.AwaitPush(ctx)
	}
	if len(a.others) == 0 {
		return
	}
	soon, cancel := task.Within(ctx, a.op.Runtime, 2*a.op.Config.Heartbeat)
	defer cancel()
	for _, p := range a.others {
		if p.stored.loan != nil && p.stored.isLent {
			p.stored.loan.AwaitClosed(soon)
		}
		for _, await := range p.stored.pending {
			await(ctx)
		}
	}
}
