package keepblox

import (
	"context"
	"slices"

	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/transact"
	"github.com/keepblox-go/keepblox/internal/typed"
)

// Trade is [Transact] for two profiles that are open on this server. Its callback runs once at most, and it fails
// if either session ends.
//
// It changes both or neither, through a crash at any point. nil means that it is stored. Until the outcome
// is known, both show their data from before, and Update and Mutate on them
// return [ErrBusy]; saves, purchases, mail and other trades wait. A callback that
// holds the trade up for over three seconds aborts it with [ErrBusy].
//
// Its [WithID] takes effect on every side. A repeat among the same profiles does nothing. If any of them
// has had the id in another way, the error is [ErrInvalid]. See also [Profile.Applied].
func Trade[A, B any](
	ctx context.Context, a *Profile[A], b *Profile[B], change func(a *A, b *B) error, options ...Option,
) error {
	if a == nil || b == nil || change == nil {
		return fail("trade", "", "", invalid("a profile or the callback is nil"))
	}
	partyA, viewA := a.handle.Party()
	partyB, viewB := b.handle.Party()
	return a.trade(ctx, []transact.Party{partyA, partyB}, options, func() error {
		return change(viewA.Data, viewB.Data)
	})
}

// TradeAll is [Trade] among 2 to 256 profiles. change gets their data in the same order.
func TradeAll[T any](
	ctx context.Context, profiles []*Profile[T], change func(all []*T) error, options ...Option,
) error {
	if len(profiles) == 0 || slices.Contains(profiles, nil) || change == nil {
		return fail("trade", "", "", invalid("there are no profiles, or one of them or the callback is nil"))
	}
	if len(profiles) < 2 || len(profiles) > transact.MaxParties {
		return profiles[0].fail("trade",
			invalid("a trade takes 2 to %d profiles, not %d", transact.MaxParties, len(profiles)))
	}
	parties := make([]transact.Party, len(profiles))
	views := make([]*typed.View[T], len(profiles))
	for i, p := range profiles {
		parties[i], views[i] = p.handle.Party()
	}
	return profiles[0].trade(ctx, parties, options, func() error {
		all := make([]*T, len(views))
		for i, view := range views {
			all[i] = view.Data
		}
		return change(all)
	})
}

// trade makes a trade whose first party is p.
func (p *Profile[T]) trade(ctx context.Context, parties []transact.Party, options []Option, change func() error) error {
	o, err := collect(options, true)
	if err != nil {
		return p.fail("trade", err)
	}
	call, err := transaction(transact.Trade, parties, o, change)
	if err != nil {
		return p.fail("trade", err)
	}
	return p.call("trade", func() error {
		if err := task.Outside(); err != nil {
			return err
		}
		client := p.handle.Store().Client
		ctx, cancel := task.Within(ctx, client.Runtime, client.WriteTimeout())
		defer cancel()
		return transact.Run(client.NewOp(ctx, ops.PriorityCaller), call)
	})
}
