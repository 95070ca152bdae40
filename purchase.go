package keepblox

import (
	"context"
	"slices"

	"github.com/keepblox-go/keepblox/internal/names"
)

// Edit is [Profile.Update] for a change that must not be lost or repeated, such
// as spending coins. It takes [WithID], waits out a trade, and returns nil once
// the change is stored.
func (p *Profile[T]) Edit(ctx context.Context, change func(d *T) error, options ...Option) error {
	return p.commit(ctx, "edit", change, options)
}

// Purchase grants a receipt once, however often and however late it is repeated.
// One write stores the grant and the receipt's id. nil means that it is granted
// and stored, now or before; only then tell the shop that it is processed.
func (p *Profile[T]) Purchase(ctx context.Context, receiptID string, grant func(d *T) error, options ...Option) error {
	return p.commit(ctx, "purchase", grant, append(slices.Clip(options), AsReceipt(receiptID)))
}

// commit applies a change once, and returns when it is stored.
func (p *Profile[T]) commit(ctx context.Context, op string, change func(d *T) error, options []Option) error {
	o, err := collect(options, change != nil)
	if err != nil {
		return p.fail(op, err)
	}
	return p.call(op, func() error { return p.handle.ApplyAndSave(ctx, mutation(o, change)) })
}

// Applied reports whether a change with this [WithID] has taken effect on the profile and is stored. It
// settles a trade that cannot be repeated because the other side has left.
func (p *Profile[T]) Applied(ctx context.Context, id string) (applied bool, err error) {
	o, err := collect([]Option{WithID(id)}, true)
	if err != nil {
		return false, p.fail("applied", err)
	}
	err = p.call("applied", func() (err error) {
		applied, err = p.handle.Applied(ctx, names.CallID(o.id))
		return err
	})
	return applied, err
}

// Granted reports whether a key has taken a receipt, wherever its player is: the receipt has been granted,
// or waits in the mail. [Store.Edit] handles that mail first, so an edit that refunds the purchase comes
// after it, unless OnMessage refuses the purchase.
func (s *Store[T]) Granted(ctx context.Context, key, receiptID string) (granted bool, err error) {
	err = names.Check("receipt id", receiptID, maxID)
	if err == nil {
		granted, err = s.inner.Granted(ctx, key, receiptID)
	}
	return granted, s.fail("granted", key, err)
}
