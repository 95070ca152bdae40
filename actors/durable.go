package actors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/typed"
)

// This file has the handle's calls that wait for a write.

// Save returns nil once the data of this moment is stored.
func (h *Handle[T]) Save(ctx context.Context) error {
	ctx, cancel := task.Within(ctx, h.p.store.Runtime, h.p.store.WriteTimeout())
	defer cancel()
	var written *task.Future
	if err := h.afterPull(ctx, false, func() { written = h.p.requestSave() }); err != nil {
		return err
	}
	return h.p.await(ctx, written)
}

// requestSave returns the result of the next write that copies the data, and starts it if it can.
func (p *profile[T]) requestSave() *task.Future {
	written := p.writer.awaitNext()
	p.mailbox.RunInTurn(saveRequested{})
	return written
}

// Release ends the session and waits for its last write.
func (h *Handle[T]) Release(ctx context.Context) error {
	p := h.p
	ctx, cancel := task.Within(ctx, p.store.Runtime, p.store.Config.LoadTimeout)
	defer cancel()
	err := h.enter(ctx)
	if err != nil && ctx.Err() != nil {
		// Even with a context that has ended, the caller expects the profile to have ended afterwards.
		// A turn is usually over in an instant, so it is worth a short wait.
		instant, cancel := task.Within(context.Background(), p.store.Runtime, 100*time.Millisecond)
		defer cancel()
		err = h.enter(instant)
	}
	switch {
	case errors.Is(err, errs.ErrReentrant):
		return err
	case errors.Is(h.Err(), errs.ErrReplaced):
		return nil
	case err == nil:
		p.handleAndLeave(releaseRequested[T]{h})
	case h.Err() == nil:
		// A callback still has the turn. Turns go in order, so no later change gets in before this message.
		p.mailbox.Post(releaseRequested[T]{h})
	}
	err = p.await(ctx, p.Finished())
	if err == nil {
		p.scores.Await(ctx)
	}
	return err
}

// ApplyAndSave applies a mutation once, and waits for the write that stores it.
func (h *Handle[T]) ApplyAndSave(ctx context.Context, mutation typed.Mutation[T]) error {
	p := h.p
	ctx, cancel := task.Within(ctx, p.store.Runtime, p.store.WriteTimeout())
	defer cancel()
	if err := cmp.Or(task.Outside(), h.Err()); err != nil {
		return err
	}
	if mutation.Outbox != nil {
		if err := mail.AwaitListing(ctx, p.store.Client, p.key); err != nil {
			return cmp.Or(h.Err(), err)
		}
		defer p.store.Supervisor.Unlist(p.key)
	}
	written, err := h.apply(ctx, mutation)
	for errors.Is(err, mail.ErrUnknownStore) {
		err = mutation.Outbox.FindStores(p.store.NewOp(ctx, ops.PriorityCaller))
		if err == nil {
			written, err = h.apply(ctx, mutation)
		}
	}
	if written == nil {
		return err
	}
	if err := p.await(ctx, written); err != nil {
		return unknownOutcome(err) // the change is in the live data, so a later write may store it
	}
	if mutation.Outbox != nil {
		h.awaitDelivery(ctx)
	}
	return nil
}

// apply applies a mutation unless it is a repeat. It returns the write to wait for, or nil if there is none.
// It waits out a trade. The archive is searched without the turn, and again if it has grown meanwhile.
func (h *Handle[T]) apply(ctx context.Context, mutation typed.Mutation[T]) (*task.Future, error) {
	p := h.p
	var lookup once.Lookup
	for ctx.Err() == nil {
		var tried attempt[T]
		try := func() { tried = p.tryToApply(mutation, &lookup) }
		var err error
		if mutation.Change == nil {
			err = h.inTurn(ctx, try)
		} else {
			err = h.afterPull(ctx, false, try)
		}
		switch {
		case err != nil:
		case tried.trade != nil:
			_, err = tried.trade.decided.Wait(ctx, p.store.Runtime)
		case tried.search != nil:
			err = tried.search.Run(p.store.NewOp(ctx, ops.PrioritySave), p.key)
			lookup.Learn(tried.search)
		default:
			return tried.written, tried.err
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, task.Cause(ctx)
}

// attempt is the result of a try to apply a mutation, or else the trade or the search that must come first.
type attempt[T any] struct {
	written *task.Future
	err     error

	trade  *side[T]
	search once.Search
}

func (p *profile[T]) tryToApply(mutation typed.Mutation[T], lookup *once.Lookup) (tried attempt[T]) {
	lookup.KnowArchived(p.writer.archivedIDs)
	use, search := lookup.Use(once.Lists{Receipts: p.live.state.Receipts, Mail: &p.writer.record.Mail}, mutation.IDs)
	if p.trade != nil || search != nil {
		return attempt[T]{trade: p.trade, search: search}
	}
	tried.written, tried.err = p.applyOnce(mutation, use)
	return tried
}

var errNotApplied = errors.New("not applied")

// Applied reports whether an id has taken effect. True means that its change is stored.
func (h *Handle[T]) Applied(ctx context.Context, id string) (bool, error) {
	err := h.ApplyAndSave(ctx, typed.Mutation[T]{IDs: []string{id}})
	if errors.Is(err, errNotApplied) {
		return false, nil
	}
	return err == nil, err
}

// applyOnce applies a mutation unless it is a repeat. It returns the write to wait for, or nil if there is none.
func (p *profile[T]) applyOnce(mutation typed.Mutation[T], use once.Use) (written *task.Future, err error) {
	switch {
	case use == once.Used:
		// A repeat is acknowledged as stored too, so it waits if the first call's write has not landed.
		stored := p.writer.record.SessionState().Receipts
		unsaved := slices.ContainsFunc(mutation.IDs, func(id string) bool {
			return p.live.state.Receipts.Has(id) && !stored.Has(id)
		})
		if !unsaved {
			return nil, nil
		}
	case use == once.PartlyUsed:
		err = p.applyDurably(mutation.Repeated())
	case mutation.Change == nil:
		err = errNotApplied
	default:
		p.runOnSaving(false) // the callback must see what the hook keeps up to date
		err = p.applyDurably(mutation)
	}
	if err == nil && p.stall.givenUp.Load() {
		err = errs.ErrStuck
	}
	if err != nil {
		return nil, err
	}
	return p.requestSave(), nil
}

// await waits for a write, and explains a wait that ends first.
func (p *profile[T]) await(ctx context.Context, written *task.Future) error {
	resolved, err := written.Wait(ctx, p.store.Runtime)
	switch failure := p.writer.lastFailure(); {
	case !resolved && failure != nil:
		return fmt.Errorf("%w; the back end's last answer: %w; the data is held and the write goes on: %w",
			err, failure, errs.ErrUnknownOutcome)
	case !resolved:
		return fmt.Errorf("%w; the data is held and the write goes on: %w", err, errs.ErrUnknownOutcome)
	case errors.Is(err, errs.ErrEnded):
		return unknownOutcome(err) // a beat may have carried the data, for the next holder to store
	}
	return err
}

func unknownOutcome(err error) error {
	if errors.Is(err, errs.ErrUnknownOutcome) {
		return err
	}
	return fmt.Errorf("%w; %w", err, errs.ErrUnknownOutcome)
}

// awaitDelivery waits for a transfer's parcels to arrive, so that its caller usually sees them there.
// They are stored, so they arrive whatever happens here.
func (h *Handle[T]) awaitDelivery(ctx context.Context) {
	// The delivery under way may be an earlier transfer's, and then the next one is this transfer's.
	for range 2 {
		if h.enter(ctx) != nil {
			return
		}
		delivery := h.p.followUp.delivery
		h.p.mailbox.Leave()
		if delivery == nil {
			return
		}
		_, _ = delivery.Wait(ctx, h.p.store.Runtime)
	}
}
