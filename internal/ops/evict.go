package ops

import (
	"errors"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// politeEvictions is how many holders in a row are asked. A game that loads
// again at once could win the free key for ever, so the next is not.
const politeEvictions = 3

// Evict ends a key's session as a player's own load would, stores its unsaved
// play, and calls act on the free key. It starts over while act returns ErrInUse.
func (op *Op) Evict(key services.Key, act func() error) error {
	for round := 0; ; round++ {
		c := &Claim{Op: op, Key: key, ID: task.NewID(op.Runtime), Wakeup: &Wakeup{Waiter: op.Runtime.NewWaiter()}}
		if round >= politeEvictions && !op.Backend.Traits.Outsider {
			c.Mode = Steal
		}
		err := errAgain
		for errors.Is(err, errAgain) {
			err = c.free()
		}
		if err == nil {
			err = act()
		}
		if c.recovery.before.Meta.Holder != nil {
			op.landed(c.recovery) // only now, or the old holder would race act for the key
		}
		if err != nil {
			_, _ = c.GiveUp(new(task.WaitGroup)).Wait(op.ctx, op.Runtime) // it reports its own failure
		}
		if !errors.Is(err, errs.ErrInUse) && !errors.Is(err, errs.ErrOutbid) || errors.Is(err, errs.ErrUnknownOutcome) || op.ctx.Err() != nil {
			return err
		}
	}
}

// free returns nil once the session that it first saw is over.
func (c *Claim) free() error {
	found, err := c.Read(c.Key)
	if err != nil && !errors.Is(err, errs.ErrForeign) {
		return err
	}
	holder, held := found.Holder()
	if !held {
		return nil
	}
	if c.watch.interval != 0 && holder != c.watch.holder && c.Mode != Steal {
		return inUse(found.Record)
	}
	if err := c.outlast(&found); err != nil {
		return err
	}
	c.recovery, err = c.seize(c.Key, found, &c.watch)
	if err != nil {
		return err
	}
	next := c.recovery.Taken(c.Server, c.ID, false, c.Unix()).Freed()
	_, err = c.TryPut(c.Key, Stored{next, found.Version}, "takeover", true)
	c.nextLook = 0
	return c.again(err)
}
