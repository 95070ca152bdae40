package ops

import (
	"errors"

	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// GiveUp undoes what a failed load left in the record. It goes on for as long
// as the server does, so a live server never keeps a key that it does not know it has.
func (c *Claim) GiveUp(unfinished *task.WaitGroup) *task.Future {
	undone := new(task.Future)
	if c.tried == nil && !c.requested {
		undone.Resolve(nil)
		return undone
	}
	unfinished.Add()
	c.Background(func() {
		defer unfinished.Done()
		op := c.Op.NewOp(c.Life, PrioritySave).Reporting("release", c.Key)
		undone.Resolve(c.undo(op))
	})
	return undone
}

func (c *Claim) undo(op *Op) error {
	if c.tried != nil {
		if err := op.fence(c.Key, *c.tried); !Healthy(err) {
			return err
		}
	}
	return op.rewrite(c.Key, "release", func(found Found) (wire.Record, bool) {
		if holder, _ := found.Holder(); holder.ID == c.ID {
			return found.Freed(), true
		}
		age := found.leaseAge()
		if found.HeldBy(c.watch.holder) && found.Meta.Own.Lease == c.watch.lease {
			age = c.watch.age(op, found)
		}
		return found.Asked("").Aged(age), c.requested && found.AskedBy(c.Server)
	})
}

// FreeAbandoned answers a request for a key that has no session here. A database
// put back to an earlier time can hold such a lock.
func (client Client) FreeAbandoned(key services.Key, count int64) {
	client.GoOp(func(op *Op) {
		freed := false
		err := op.rewrite(key, "release", func(found Found) (wire.Record, bool) {
			freed = found.Meta.Count == count && op.abandoned(key, found.Record)
			return found.Freed(), freed
		})
		if freed && err == nil {
			client.Report("release", key, errors.New("this server held the key without a session, and has freed it"))
		}
	})
}
