package keepblox

import (
	"context"
	"slices"

	"github.com/keepblox-go/keepblox/actors"
)

// Trade changes two profiles that are open on one server: both or neither,
// through a crash at any point. nil means that it is stored. Until the outcome
// is known, both show their data from before, and Update and Mutate on them
// return [ErrBusy]; saves, purchases, mail and other trades wait.
//
// Its [WithID] belongs to a's key; see [Profile.Applied].
func Trade[A, B any](ctx context.Context, a *Profile[A], b *Profile[B], change func(a *A, b *B) error, options ...Option) error {
	if a == nil || b == nil || change == nil {
		return fail("trade", "", "", invalid("a profile or the callback is nil"))
	}
	sideA, sideB := a.handle.Participant(), b.handle.Participant()
	return a.fail("trade", trade(ctx, []actors.AnyParticipant{sideA, sideB}, options, func() error {
		return change(sideA.Staged(), sideB.Staged())
	}))
}

// TradeAll is [Trade] among 2 to 256 profiles. change gets their data in the same order.
func TradeAll[T any](ctx context.Context, profiles []*Profile[T], change func(all []*T) error, options ...Option) error {
	if len(profiles) == 0 || slices.Contains(profiles, nil) || change == nil {
		return fail("trade", "", "", invalid("there are no profiles, or one of them or the callback is nil"))
	}
	sides, parties := make([]*actors.Participant[T], len(profiles)), make([]actors.AnyParticipant, len(profiles))
	for i, p := range profiles {
		sides[i] = p.handle.Participant()
		parties[i] = sides[i]
	}
	return profiles[0].fail("trade", trade(ctx, parties, options, func() error {
		all := make([]*T, len(sides))
		for i, side := range sides {
			all[i] = side.Staged()
		}
		return change(all)
	}))
}

func trade(ctx context.Context, parties []actors.AnyParticipant, options []Option, change func() error) error {
	o, err := collect(options, true)
	if err != nil {
		return err
	}
	return actors.Trade(ctx, parties, o.listed(), func() error { return own(change()) })
}
