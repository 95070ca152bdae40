package actors

import (
	"context"
	"fmt"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// chores follow a write: they act only on what the record is known to hold.
type chores struct {
	delivering *task.Outcome
	archiving  bool
	checkedAt  services.Version
}

func (p *Profile[T]) startChores() {
	c := &p.chores
	if p.Phase() != errand.Open || c.checkedAt == p.stored.Version {
		return
	}
	c.checkedAt = p.stored.Version
	if stored := p.stored.Books(); len(stored.Outbox) > 0 && c.delivering == nil {
		p.startDelivery(p.books.Undelivered(stored.Outbox))
	}
	if old := p.books.Receipts.Overflow(); old != nil && !c.archiving {
		p.startArchiving(p.stored.Books().Receipts.Among(old))
	}
}

func (p *Profile[T]) startDelivery(parcels []wire.Parcel) {
	if len(parcels) == 0 {
		return
	}
	delivered := new(task.Outcome)
	p.chores.delivering = delivered
	p.store.Background(func() {
		err := p.store.Errand(p.store.Life, errand.Asking).Deliver(p.key, parcels)
		p.mailbox.Deliver(result(func() {
			if p.chores.delivering = nil; err == nil {
				p.chores.checkedAt = ""
				p.changeBooks(p.books.Delivered(parcels))
			} else {
				p.report("transfer", err.Error(), fmt.Errorf("outgoing mail stays in the record for now: %w", err))
			}
		}))
		delivered.Settle(nil)
	})
}

// awaitDelivery lets a transfer's caller see it arrive, when all is well.
func (h *Handle[T]) awaitDelivery(ctx context.Context) {
	// The delivery in flight may be an earlier transfer's, and then the next is ours.
	for range 2 {
		if h.enter(ctx) != nil {
			return
		}
		delivering := h.p.chores.delivering
		h.p.mailbox.Leave()
		if delivering == nil {
			return
		}
		_, _ = delivering.Wait(ctx, h.p.store.Runtime) // the debit is stored, so it arrives whatever happens here
	}
}

func (p *Profile[T]) startArchiving(ids []string) {
	if len(ids) == 0 {
		return
	}
	p.chores.archiving = true
	p.store.Chore(func(e *errand.Errand) {
		err := e.Archive(p.key, wire.ReceiptShelf, ids)
		p.mailbox.Deliver(result(func() {
			if p.chores.archiving = false; err == nil {
				p.chores.checkedAt = "" // more may have become due meanwhile
				books := p.books
				books.Receipts = books.Receipts.Shed(ids)
				p.changeBooks(books)
			}
		}))
	})
}
