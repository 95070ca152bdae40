package actors

import (
	"cmp"
	"context"
	"errors"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/wire"
)

// Deed is a change that is reported only once it is stored.
type Deed[T any] struct {
	ID     string         // as listed among the receipts; makes a repeat harmless
	Change func(*T) error // nil does nothing, and enters no id
	// Outbox, if not nil, collects what Change sends.
	Outbox *errand.Outbox
}

func (d Deed[T]) run(data *T, books wire.Books) error {
	return d.Outbox.Collect(books.Outbox, func() error { return d.Change(data) })
}

// enter returns the books with the deed's id and outgoing mail in them.
func (d Deed[T]) enter(books wire.Books) wire.Books {
	return books.Granting(d.ID).Sending(d.Outbox.Parcels())
}

// Commit does a deed once, and waits for the write that stores it.
func (h *Handle[T]) Commit(ctx context.Context, deed Deed[T]) error {
	p := h.p
	ctx, cancel := task.Within(ctx, p.store.Runtime, p.store.Patience())
	defer cancel()
	if err := cmp.Or(task.Outside(), h.Err()); err != nil {
		return err
	}
	if deed.Outbox != nil {
		if err := p.store.AwaitListing(ctx, p.key); err != nil {
			return cmp.Or(h.Err(), err)
		}
		defer p.store.Supervisor.Unlist(p.key)
	}
	known, err := h.enterKnowing(ctx, deed.ID)
	if err != nil {
		return err
	}
	written, err := p.do(deed, known)
	if written == nil {
		return err
	}
	if err := p.outcome(ctx, written); err != nil {
		return doubtful(err) // the change is in the data, for a later write
	}
	if deed.Outbox != nil {
		h.awaitDelivery(ctx)
	}
	return nil
}

var errNotApplied = errors.New("not applied")

// Applied reports whether an id has taken effect. True means that it is stored.
func (h *Handle[T]) Applied(ctx context.Context, id string) (bool, error) {
	err := h.Commit(ctx, Deed[T]{ID: id})
	if errors.Is(err, errNotApplied) {
		return false, nil
	}
	return err == nil, err
}

// do has the turn, and gives it up. It returns nil if there is no write to wait for.
func (p *Profile[T]) do(deed Deed[T], known bool) (written *task.Outcome, err error) {
	wait := false
	defer func() {
		if wait {
			written = p.leaveForWrite()
		} else {
			p.mailbox.Leave()
		}
	}()
	if known {
		wait = p.books.Receipts.Has(deed.ID) && !p.stored.Books().Receipts.Has(deed.ID)
		return nil, nil
	}
	if deed.Change == nil {
		return nil, errNotApplied
	}
	var books wire.Books
	change := func(data *T) error { return deed.run(data, p.books) }
	err = p.transactDurably(deed.Outbox, change, func() wire.Books {
		books = deed.enter(p.books)
		return books
	})
	if wait = err == nil; wait {
		p.changeBooks(books)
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
		receipts, side := p.books.Receipts, p.trade
		if side == nil && (known || id == "" || receipts.Has(id) || receipts.Archived == searched) {
			return known || receipts.Has(id), nil
		}
		p.mailbox.Leave()
		if side != nil {
			_, err = side.decided.Wait(ctx, p.store.Runtime)
		} else {
			searched = receipts.Archived
			known, err = p.store.Errand(ctx, errand.Saving).Archived(p.key, wire.ReceiptShelf, id)
		}
		if err != nil {
			return false, err
		}
	}
}
