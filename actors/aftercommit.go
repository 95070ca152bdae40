package actors

import (
	"context"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// afterCommit follow a write: they act only on what the record is known to hold.
type afterCommit struct {
	delivering *task.Future
	archiving  bool
	checkedAt  services.Version
}

func (p *Profile[T]) startAfterCommit() {
	c := &p.afterCommit
	if p.Phase() != ops.Open || c.checkedAt == p.stored.Version {
		return
	}
	c.checkedAt = p.stored.Version
	if stored := p.stored.SessionState(); len(stored.Outbox) > 0 && c.delivering == nil {
		p.startDelivery(p.state.Undelivered(stored.Outbox))
	}
	if old := p.state.Receipts.Overflow(); old != nil && !c.archiving {
		p.startArchiving(p.stored.SessionState().Receipts.Among(old))
	}
}

func (p *Profile[T]) startDelivery(parcels []wire.Parcel) {
	if len(parcels) == 0 {
		return
	}
	delivered := new(task.Future)
	p.afterCommit.delivering = delivered
	p.store.Background(func() {
		err := p.store.NewOp(p.store.Life, ops.PriorityRequest).Deliver(p.key, parcels)
		p.mailbox.Deliver(result(func() {
			p.afterCommit.delivering = nil
			if err == nil {
				p.afterCommit.checkedAt = ""
				p.changeState(p.state.WithoutParcels(parcels))
			} else {
				p.report("transfer", err.Error(), fmt.Errorf("outgoing mail stays in the record for now: %w", err))
			}
		}))
		delivered.Resolve(nil)
	})
}

// awaitDelivery lets a transfer's caller see it arrive, when all is well.
func (h *Handle[T]) awaitDelivery(ctx context.Context) {
	// The delivery in flight may be an earlier transfer's, and then the next is ours.
	for range 2 {
		if h.enter(ctx) != nil {
			return
		}
		delivering := h.p.afterCommit.delivering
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
	p.afterCommit.archiving = true
	p.store.GoOp(func(op *ops.Op) {
		err := op.Archive(p.key, wire.ReceiptIDs, ids)
		p.mailbox.Deliver(result(func() {
			p.afterCommit.archiving = false
			if err == nil {
				p.afterCommit.checkedAt = "" // more may have become due meanwhile
				sessionState := p.state
				sessionState.Receipts = sessionState.Receipts.WithoutArchived(ids)
				p.changeState(sessionState)
			}
		}))
	})
}
