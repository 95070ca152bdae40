package actors

import (
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// followUp is the work that a write makes possible: delivering parcels, and archiving old receipts.
// Both must wait until the record holds what they act on, or a crash could leave a parcel delivered
// and not paid for, or a receipt archived and not granted.
type followUp struct {
	delivery  *task.Future // the delivery under way, if any
	archiving bool
	checked   services.Version // the version of the record that was last looked at for work
}

// isNew reports whether a version of the record has yet to be looked at, and notes that it now has been.
func (f *followUp) isNew(version services.Version) bool {
	isNew := version != f.checked
	f.checked = version
	return isNew
}

func (f *followUp) beginDelivery() *task.Future {
	f.delivery = new(task.Future)
	return f.delivery
}

func (f *followUp) beginArchiving() { f.archiving = true }

// endDelivery and endArchiving look again at once after a success, as more work may have come
// meanwhile. After a failure they wait for the next write.

func (f *followUp) endDelivery(err error) {
	f.delivery = nil
	f.lookAgainUnless(err)
}

func (f *followUp) endArchiving(err error) {
	f.archiving = false
	f.lookAgainUnless(err)
}

func (f *followUp) lookAgainUnless(err error) {
	if err == nil {
		f.checked = ""
	}
}

// startFollowUp starts whatever work the stored record calls for.
func (p *profile[T]) startFollowUp() {
	if p.Phase() != registry.Open || !p.followUp.isNew(p.writer.record.Version) {
		return
	}
	stored := &p.writer.record.Meta.Own
	if len(stored.Outbox) > 0 && p.followUp.delivery == nil {
		p.startDelivery(p.live.state.Undelivered(stored.Outbox))
	}
	if old := p.live.state.Receipts.Overflow(); old != nil && !p.followUp.archiving {
		p.startArchiving(wire.IDs{Recent: stored.Receipts}.Among(old))
	}
}

func (p *profile[T]) startDelivery(parcels []wire.Parcel) {
	if len(parcels) == 0 {
		return
	}
	delivery := p.followUp.beginDelivery()
	p.store.Background(func() {
		done, err := mail.Deliver(p.store.NewOp(p.store.Life, ops.PriorityCaller), p.key, parcels)
		p.mailbox.Post(outboxDelivered{done, err})
		delivery.Resolve(nil)
	})
}

func (p *profile[T]) outboxDelivered(parcels []wire.Parcel, err error) {
	p.followUp.endDelivery(err)
	if err != nil {
		p.reportOnce("transfer", err.Error(), mail.Undelivered(err))
	}
	if len(parcels) > 0 {
		p.live.setState(p.live.state.WithoutParcels(parcels))
		p.inbox.retryDeferred()
	}
}

func (p *profile[T]) startArchiving(ids []string) {
	if len(ids) == 0 {
		return
	}
	p.followUp.beginArchiving()
	p.store.GoOp(func(op *ops.Op) {
		p.mailbox.Post(receiptsArchived{ids, once.Archive(op, p.key, wire.ReceiptIDs, ids)})
	})
}

func (p *profile[T]) receiptsArchived(ids []string, err error) {
	p.followUp.endArchiving(err)
	if err == nil {
		p.writer.noteArchived(ids)
		state := p.live.state
		state.Receipts = state.Receipts.WithoutArchived(ids)
		p.live.setState(state)
	}
}
