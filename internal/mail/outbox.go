package mail

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/catalog"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/wire"
)

// Outbox collects parcels during a callback. A nil Outbox is that of a callback that cannot send any.
type Outbox struct {
	client  ops.Client
	version int64 // the schema version of the sender's store
	parcels []wire.Parcel
	unknown []string // stores that the parcels go to, and that this server does not know to exist
	err     error
}

// NewOutbox returns an empty outbox for a store of the given schema version.
func NewOutbox(client ops.Client, version int64) *Outbox {
	return &Outbox{client: client, version: version}
}

// Add queues a parcel. version is that of the recipient's store, or nil if the callback has only its
// name. An error fails the callback, whatever it returns.
func (o *Outbox) Add(to wire.Address, version *int64, body []byte, err error) {
	limit := o.client.Backend.Traits.KeyBytes
	err = cmp.Or(err, names.CheckStore(to.Store, limit), names.Check("recipient's key", to.Key, limit))
	if err == nil && len(o.parcels) >= wire.MaxLetters {
		err = fmt.Errorf("%w: a transfer sends %d messages at most", errs.ErrTooLarge, wire.MaxLetters)
	}
	if err != nil {
		o.err = cmp.Or(o.err, err)
		return
	}
	if version == nil {
		var exists bool
		version, exists = o.client.KnownStores.Find(to.Store)
		if !exists && !slices.Contains(o.unknown, to.Store) {
			o.unknown = append(o.unknown, to.Store)
		}
	}
	id := task.NewID(o.client.Runtime)
	o.parcels = append(o.parcels, wire.Parcel{ID: id, To: to, Body: body, Version: version, FromVersion: &o.version})
}

// ErrUnknownStore means that a callback sends to a store that this server has yet to look for. A
// callback may not wait for the back end, so its caller undoes it, calls FindStores and runs it again.
var ErrUnknownStore = errors.New("a recipient's store has not been looked for")

// FindStores follows ErrUnknownStore. Nobody would ever open the mail of a store that does not exist,
// so it refuses such a store.
func (o *Outbox) FindStores(op *ops.Op) error {
	for _, store := range o.unknown {
		exists, err := catalog.Exists(op, store)
		if err != nil {
			return fmt.Errorf("looking for the store %q: %w", store, err)
		}
		if !exists {
			return fmt.Errorf("%w: no server has opened the store %q and it holds no key; check its name",
				errs.ErrInvalid, store)
		}
		op.KnownStores.Add(store, nil)
	}
	return nil
}

// Collect empties the outbox and runs a callback that adds to it. It refuses the result if, together
// with the parcels that are waiting in the record, it is over the limits.
func (o *Outbox) Collect(waiting []wire.Parcel, callback func() error) error {
	if o == nil {
		return callback()
	}
	o.Empty()
	if err := callback(); err != nil {
		return err
	}
	return o.Check(waiting)
}

// Empty is the first step of Collect, for a callback that has several outboxes.
func (o *Outbox) Empty() { o.parcels, o.unknown, o.err = nil, nil, nil }

// Parcels returns what was collected.
func (o *Outbox) Parcels() []wire.Parcel {
	if o == nil {
		return nil
	}
	return o.parcels
}

// Check is the last step of Collect.
func (o *Outbox) Check(waiting []wire.Parcel) error {
	if o.err != nil || len(o.parcels) == 0 {
		return o.err
	}
	if err := CheckRoom(waiting, o.parcels); err != nil {
		return err
	}
	if len(o.unknown) > 0 {
		return ErrUnknownStore
	}
	return nil
}

// ErrNoRoom comes with ErrBusy, if parcels would fit in the outbox once those before them are delivered.
var ErrNoRoom = errors.New("earlier messages are still on their way")

// CheckRoom refuses parcels that are over the limits, alone or together with those that are waiting in the record.
func CheckRoom(waiting, parcels []wire.Parcel) error {
	switch own := parcelBytes(parcels); {
	case own > wire.MaxQueueBytes:
		return fmt.Errorf("%w: a transfer sends %d bytes at most", errs.ErrTooLarge, wire.MaxQueueBytes)
	case own+parcelBytes(waiting) > wire.MaxQueueBytes || len(parcels)+len(waiting) > wire.MaxLetters:
		return fmt.Errorf("%w: %d %w; try again later", errs.ErrBusy, len(waiting), ErrNoRoom)
	}
	return nil
}

func parcelBytes(parcels []wire.Parcel) (size int) {
	for _, parcel := range parcels {
		size += len(parcel.Body)
	}
	return size
}
