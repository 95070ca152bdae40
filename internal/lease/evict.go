package lease

import (
	"errors"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// politeEvictions is how many holders in a row are asked to hand over. A game that loads again at
// once could win the free key for ever, so after that many the key is taken without asking.
const politeEvictions = 3

// Evict is for an operator. It ends a key's session as a player's own load would, stores that
// session's unsaved play, and calls act on the free key. It starts over while act returns ErrInUse.
func Evict(op *ops.Op, key services.Key, act func() error) error {
	for round := 0; ; round++ {
		c := &Claim{Op: op, Key: key, ID: task.NewID(op.Runtime), Wakeup: &Wakeup{Waiter: op.Runtime.NewWaiter()}}
		c.evicts = true
		if round >= politeEvictions && !op.Backend.Traits.Outsider {
			c.Mode = Steal
		}
		err := c.commit(c.decideEviction)
		if err == nil {
			op.Obstacle = nil
			err = act()
		}
		// A holder that is told of its loss may load again. So it is told only now, and cannot race act.
		c.recovery.Finish(op.Client)
		if err != nil {
			_, _ = c.GiveUp(new(task.WaitGroup)).Wait(op.Context(), op.Runtime) // it reports its own failure
		}
		takenAgain := errors.Is(err, errs.ErrInUse) || errors.Is(err, errs.ErrOutbid)
		if !takenAgain || errors.Is(err, errs.ErrUnknownOutcome) || op.Context().Err() != nil {
			return err
		}
	}
}

// decideEviction frees the key from the first holder that it sees.
func (c *Claim) decideEviction(found commit.Found) (write commit.Write, err error) {
	holder, held := found.Holder()
	if !held {
		return commit.Write{Action: commit.Skip}, nil
	}
	if c.detector.started() && holder != c.detector.holder && c.Mode != Steal {
		return write, inUse(found.Record)
	}
	if err := c.awaitHolder(found); err != nil {
		return write, err
	}
	c.recovery, err = c.detector.Recover(c.Op, c.Key, found)
	// Taking the key raises the load count, which makes the old holder's snapshots out of date.
	next := c.recovery.Taken(c.Op.Server, c.ID, false, c.Op.Unix()).Freed()
	return commit.Write{Record: next, Cause: "takeover", KeepPrevious: true}, err
}
