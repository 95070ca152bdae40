package actors

import (
	"cmp"
	"context"
	"errors"

	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/wire"
)

// Mutation is a change that is reported only once it is stored.
type Mutation[T any] struct {
	ID     string         // as listed among the receipts; makes a repeat harmless
	Change func(*T) error // nil does nothing, and enters no id
	// Outbox, if not nil, collects what Change sends.
	Outbox *ops.Outbox
}

func (d Mutation[T]) run(data *T, sessionState wire.SessionState) error {
	return d.Outbox.Collect(sessionState.Outbox, func() error { return d.Change(data) })
}

// enter returns the session state with the mutation's id and outgoing mail in them.
func (d Mutation[T]) enter(sessionState wire.SessionState) wire.SessionState {
	return sessionState.WithReceipt(d.ID).WithParcels(d.Outbox.Parcels())
}

// Commit applies a mutation once, and waits for the write that stores it.
func (h *Handle[T]) Commit(ctx context.Context, mutation Mutation[T]) error {
	p := h.p
	ctx, cancel := task.Within(ctx, p.store.Runtime, p.store.WriteTimeout())
	defer cancel()
	if err := cmp.Or(task.Outside(), h.Err()); err != nil {
		return err
	}
	if mutation.Outbox != nil {
		if err := p.store.AwaitListing(ctx, p.key); err != nil {
			return cmp.Or(h.Err(), err)
		}
		defer p.store.Supervisor.Unlist(p.key)
	}
	known, err := h.enterKnowing(ctx, mutation.ID)
	if err != nil {
		return err
	}
	written, err := p.do(mutation, known)
	if written == nil {
		return err
	}
	if err := p.outcome(ctx, written); err != nil {
		return doubtful(err) // the change is in the data, for a later write
	}
	if mutation.Outbox != nil {
		h.awaitDelivery(ctx)
	}
	return nil
}

var errNotApplied = errors.New("not applied")

// Applied reports whether an id has taken effect. True means that it is stored.
func (h *Handle[T]) Applied(ctx context.Context, id string) (bool, error) {
	err := h.Commit(ctx, Mutation[T]{ID: id})
	if errors.Is(err, errNotApplied) {
		return false, nil
	}
	return err == nil, err
}

// do has the turn, and gives it up. It returns nil if there is no write to wait for.
func (p *Profile[T]) do(mutation Mutation[T], known bool) (written *task.Future, err error) {
	wait := false
	defer func() {
		if wait {
			written = p.leaveForWrite()
		} else {
			p.mailbox.Leave()
		}
	}()
	if known {
		wait = p.state.Receipts.Has(mutation.ID) && !p.stored.SessionState().Receipts.Has(mutation.ID)
		return nil, nil
	}
	if mutation.Change == nil {
		return nil, errNotApplied
	}
	var sessionState wire.SessionState
	change := func(data *T) error { return mutation.run(data, p.state) }
	err = p.transactDurably(mutation.Outbox, change, func() wire.SessionState {
		sessionState = mutation.enter(p.state)
		return sessionState
	})
	wait = err == nil
	if wait {
		p.changeState(sessionState)
	}
	return nil, err
}

// enterKnowing takes the turn once no trade is undecided, and reports whether
// the id has taken effect. The archive is read outside the turn.
func (h *Handle[T]) enterKnowing(ctx context.Context, id string) (known bool, err error) {
	p := h.p
	for searched := int64(0); ; {
		if ctx.Err() != nil {
			return false, task.Cause(ctx)
		}
		if err := h.enter(ctx); err != nil {
			return false, err
		}
		receipts, participant := p.state.Receipts, p.trade
		if participant == nil && (known || id == "" || receipts.Has(id) || receipts.Archived == searched) {
			return known || receipts.Has(id), nil
		}
		p.mailbox.Leave()
		if participant != nil {
			_, err = participant.decided.Wait(ctx, p.store.Runtime)
		} else {
			searched = receipts.Archived
			known, err = p.store.NewOp(ctx, ops.PrioritySave).Archived(p.key, wire.ReceiptIDs, id)
		}
		if err != nil {
			return false, err
		}
	}
}
