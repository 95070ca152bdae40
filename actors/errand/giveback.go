package errand

import (
	"errors"

	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// GiveUp undoes what a failed load left in the record. It goes on for as long
// as the server does, so a live server never keeps a key that it does not know it has.
func (c *Claim) GiveUp(unfinished *task.Tally) *task.Outcome {
	undone := new(task.Outcome)
	if c.tried == nil && !c.requested {
		undone.Settle(nil)
		return undone
	}
	unfinished.Add()
	c.Background(func() {
		defer unfinished.Done()
		e := c.Errand.Errand(c.Life, Saving).Reporting("release", c.Key)
		undone.Settle(c.undo(e))
	})
	return undone
}

func (c *Claim) undo(e *Errand) error {
	if c.tried != nil {
		if err := e.fence(c.Key, *c.tried); !Healthy(err) {
			return err
		}
	}
	return e.rewrite(c.Key, "release", func(found Found) (wire.Record, bool) {
		if holder, _ := found.Holder(); holder.ID == c.ID {
			return found.Freed(), true
		}
		age := found.leaseAge()
		if found.HeldBy(c.watch.holder) && found.Meta.Own.Lease == c.watch.lease {
			age = c.watch.age(e, found)
		}
		return found.Asked("").Aged(age), c.requested && found.AskedBy(c.Server)
	})
}

// FreeAbandoned answers a request for a key that has no session here. A database
// put back to an earlier time can hold such a lock.
func (d Desk) FreeAbandoned(key services.Key, count int64) {
	d.Chore(func(e *Errand) {
		freed := false
		err := e.rewrite(key, "release", func(found Found) (wire.Record, bool) {
			freed = found.Meta.Count == count && e.abandoned(key, found.Record)
			return found.Freed(), freed
		})
		if freed && err == nil {
			d.Report("release", key, errors.New("this server held the key without a session, and has freed it"))
		}
	})
}
