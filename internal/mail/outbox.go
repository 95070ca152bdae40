package mail

import (
	"cmp"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/wire"
)

// Outbox collects parcels during a callback. A nil Outbox is that of a callback that cannot send any.
type Outbox struct {
	client  ops.Client
	parcels []wire.Parcel
	err     error
}

// NewOutbox returns an empty outbox.
func NewOutbox(client ops.Client) *Outbox { return &Outbox{client: client} }

// Add queues a parcel. An error fails the callback, whatever it returns.
func (o *Outbox) Add(to wire.Address, body []byte, err error) {
	limit := o.client.Backend.Traits.KeyBytes
	err = cmp.Or(err, names.CheckStore(to.Store, limit), names.Check("recipient's key", to.Key, limit))
	if err == nil && len(o.parcels) >= wire.MaxLetters {
		err = fmt.Errorf("%w: a transfer sends %d messages at most", errs.ErrTooLarge, wire.MaxLetters)
	}
	if err != nil {
		o.err = cmp.Or(o.err, err)
		return
	}
	o.parcels = append(o.parcels, wire.Parcel{ID: task.NewID(o.client.Runtime), To: to, Body: body})
}

// Collect empties the outbox and runs a callback that adds to it. It refuses the result if, together
// with the parcels that are waiting in the record, it is over the limits.
func (o *Outbox) Collect(waiting []wire.Parcel, callback func() error) error {
	if o == nil {
		return callback()
	}
	o.parcels, o.err = nil, nil
	if err := callback(); err != nil {
		return err
	}
	return o.fits(waiting)
}

// Parcels returns what was collected.
func (o *Outbox) Parcels() []wire.Parcel {
	if o == nil {
		return nil
	}
	return o.parcels
}

func (o *Outbox) fits(waiting []wire.Parcel) error {
	own, earlier := parcelBytes(o.parcels), parcelBytes(waiting)
	switch {
	case o.err != nil:
		return o.err
	case own > wire.MaxQueueBytes:
		return fmt.Errorf("%w: a transfer sends %d bytes at most", errs.ErrTooLarge, wire.MaxQueueBytes)
	case own+earlier > wire.MaxQueueBytes || len(o.parcels)+len(waiting) > wire.MaxLetters:
		return fmt.Errorf("%w: %d earlier messages are still on their way; try again later",
			errs.ErrBusy, len(waiting))
	}
	return nil
}

func parcelBytes(parcels []wire.Parcel) (size int) {
	for _, parcel := range parcels {
		size += len(parcel.Body)
	}
	return size
}
