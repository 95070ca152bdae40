package admin

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// Rescued counts what [Client.Rescue] did.
type Rescued struct {
	Freed     int `json:"freed"`
	Delivered int `json:"delivered"`
	// Alive counts keys that were left to holders that may be alive.
	Alive int `json:"alive"`
}

// Rescue frees a store's keys whose holders are dead, with their unsaved play,
// and delivers outgoing mail. Running servers do this for each other; it is
// needed where no beat names the keys, as after an import or a copy.
func (c *Client) Rescue(ctx context.Context, store string) (Rescued, error) {
	var freed, delivered, alive atomic.Int64
	one := func(op *ops.Op, r listedRecord) (err error) {
		if r.Meta.Holder != nil {
			r.Record, err = operator.Free(op, r.key)
			switch {
			case errors.Is(err, errs.ErrInUse):
				alive.Add(1)
				return nil
			case errors.Is(err, errs.ErrNotFound):
				return nil
			case err != nil:
				return err
			}
			freed.Add(1)
		}
		if len(r.Meta.Own.Outbox) == 0 {
			return nil
		}
		err = mail.FlushStored(op, r.key)
		if errors.Is(err, errs.ErrFull) {
			return nil // whoever empties the sender's queue delivers the rest
		}
		if err == nil {
			delivered.Add(int64(len(r.Meta.Own.Outbox)))
		}
		return err
	}
	if err := c.checkStore(store); err != nil {
		return Rescued{}, fail("rescue", services.Key{Store: store}, err)
	}
	err := c.audited(ctx, "rescue", services.Key{Store: store}, "", func() error {
		return c.scanRecords(ctx, "rescue", store, func(op *ops.Op, records []listedRecord) error {
			records = slices.DeleteFunc(records, func(r listedRecord) bool {
				return r.Meta.Holder == nil && len(r.Meta.Own.Outbox) == 0
			})
			return op.Parallel(len(records), manyAtOnce, func(op *ops.Op, i int) error { return one(op, records[i]) })
		})
	})
	return Rescued{int(freed.Load()), int(delivered.Load()), int(alive.Load())}, err
}
