package keepblox

import (
	"cmp"
	"context"
	"slices"

	"github.com/keepblox-go/keepblox/actors"
	"github.com/keepblox-go/keepblox/internal/names"
)

// Trade changes two profiles that are open on one server: both or neither,
// through a crash at any point. nil means that it is stored. Until the outcome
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
	inA, inB := a.handle.Participant(), b.handle.Participant()
	return a.trade(ctx, []actors.AnyParticipant{inA, inB}, options, func() error {
		return change(inA.Staged(), inB.Staged())
	})
}

// TradeAll is [Trade] among 2 to 256 profiles. change gets their data in the same order.
func TradeAll[T any](
	ctx context.Context, profiles []*Profile[T], change func(all []*T) error, options ...Option,
) error {
	if len(profiles) == 0 || slices.Contains(profiles, nil) || change == nil {
		return fail("trade", "", "", invalid("there are no profiles, or one of them or the callback is nil"))
	}
	typed := make([]*actors.Participant[T], len(profiles))
	participants := make([]actors.AnyParticipant, len(profiles))
	for i, p := range profiles {
		typed[i] = p.handle.Participant()
		participants[i] = typed[i]
	}
	return profiles[0].trade(ctx, participants, options, func() error {
		all := make([]*T, len(typed))
		for i, participant := range typed {
			all[i] = participant.Staged()
		}
		return change(all)
	})
}

// trade makes a trade whose first participant is p.
func (p *Profile[T]) trade(
	ctx context.Context, participants []actors.AnyParticipant, options []Option, change func() error,
) error {
	o, err := collect(options, true)
	if err != nil {
		return p.fail("trade", err)
	}
	if o.id != "" && o.receipt != "" {
		return p.fail("trade", invalid("a trade takes WithID or AsReceipt, and not both"))
	}
	id := cmp.Or(names.ReceiptID(o.receipt), names.CallID(o.id))
	return p.call("trade", func() error {
		return actors.Trade(ctx, participants, id, func() error { return fromCallback(change()) })
	})
}
