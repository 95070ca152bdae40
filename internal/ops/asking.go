package ops

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Wakeup wakes a claim when the holder says that the key is free.
type Wakeup struct {
	Waiter services.Waiter
	rung   atomic.Bool
}

// Signal never blocks.
func (b *Wakeup) Signal() {
	b.rung.Store(true)
	b.Waiter.Wake()
}

// outlast returns nil when the key may be taken from its holder, and errAgain
// when it is time to read the record again.
func (c *Claim) outlast(found *Found) error {
	if c.watch.see(c.Op, *found) {
		c.nextLook, c.nextTell, c.nextNote, c.asked = 0, 0, 0, false
		c.obstacle = fmt.Errorf("%q held the profile", c.watch.holder.Server)
	}
	for {
		if c.Mode == Ask {
			c.remind(found.Record)
		}
		if c.nextLook <= c.Runtime.Elapsed() {
			if dead, err := c.judge(*found); dead || err != nil {
				return err
			}
		}
		if err := c.request(found); err != nil {
			return err
		}
		if poll, err := c.pause(); poll || err != nil {
			return cmp.Or(err, errAgain)
		}
	}
}

func (c *Claim) judge(found Found) (dead bool, err error) {
	var asked time.Duration
	if c.asked {
		asked = c.Runtime.Elapsed() - c.askedAt
	}
	verdict, wait := c.watch.judge(c.Op, c.Key, found, false, asked)
	switch {
	case c.Mode == Steal:
		return true, nil
	case verdict == liveness.Dead && c.asked && found.AskedByAnother(c.Server):
		return false, errs.ErrOutbid
	case verdict == liveness.Dead:
		return true, nil
	case verdict == liveness.Alive && c.Mode == IfFree:
		return false, inUse(found.Record)
	}
	// Silence alone cannot change the verdict sooner. A lock, a beat or a beat store that comes back can.
	if c.watch.locks {
		wait = min(wait, c.gap())
	} else if c.Mode == IfFree || found.Native() && !c.watch.beatKnown || !found.Meta.Own.BeatsReliable {
		wait = min(wait, 5*c.gap())
	}
	c.nextLook = c.Runtime.Elapsed() + wait
	return false, nil
}

func inUse(r wire.Record) error {
	return fmt.Errorf("%w on server %q; send the player a message, or try again later", errs.ErrInUse, r.Meta.Holder.Server)
}

// remind asks the holder by message and by beat. Neither touches the record.
func (c *Claim) remind(r wire.Record) {
	now := c.Runtime.Elapsed()
	notice := wire.Notice{End: true, From: c.Server}
	if now >= c.nextTell {
		c.tell(c.Key, c.watch.holder, notice)
		c.nextTell = now + max(2*c.Backend.Traits.Poll, min(now-c.watch.since, 2*c.Config.BackoffMax))
	}
	if now >= c.nextNote && r.Native() {
		notice.Again = c.nextNote != 0 && !c.Passive // an operator may be about to erase the key
		c.notify(c.Key, c.watch.holder, notice)
		c.nextNote = now + max(2*c.watch.interval, min(now-c.watch.since, 2*c.Config.BackoffMax))
	}
}

// request files our request in the record, once. A holder that hears messages
// and beats gets one beat's time first, so that its last save meets no conflict.
func (c *Claim) request(found *Found) error {
	now := c.Runtime.Elapsed()
	if found.AskedBy(c.Server) && !c.asked {
		c.requested, c.asked, c.askedAt = true, true, now
	}
	hears := found.Native() && found.Meta.Own.BeatsReliable && c.watch.beatKnown && !c.Backend.Traits.Outsider
	early := hears && (now-c.watch.since < c.watch.interval*3/2 || c.LowOn(services.DataWrite, PriorityBackground))
	if c.Mode != Ask || early || c.asked && found.Meta.Asker != nil {
		return nil
	}
	next := found.Asked(c.Server).Aged(c.watch.age(c.Op, *found))
	version, err := c.TryPut(c.Key, Stored{next, found.Version}, "request", false)
	c.requested = c.requested || err == nil || MayLand(err)
	if err != nil {
		return c.again(err)
	}
	found.Stored, found.Entry = Stored{next, version}, services.Entry{Value: next.Encode(), Version: version}
	if !c.asked {
		c.asked, c.askedAt = true, c.Runtime.Elapsed()
	}
	return nil
}

// gap is the time between polls. It grows with the wait, so that a quick
// hand-over is seen quickly and a long wait costs little.
func (c *Claim) gap() time.Duration {
	return min(max((c.Runtime.Elapsed()-c.watch.since)/40, c.Backend.Traits.Poll), c.Config.BackoffMax)
}

// pause sleeps until the next look or poll, and reports whether to poll.
// When reads are short, the holder's word that the key is free replaces most polls.
func (c *Claim) pause() (poll bool, err error) {
	gap, untilLook := c.gap(), c.nextLook-c.Runtime.Elapsed()
	// A holder that no message reaches hears of us at its next beat, and lets go just after.
	if late := c.Runtime.Elapsed() - c.watch.nextBeat; late > 0 && late < c.watch.interval/4 {
		gap /= 8
	}
	if err := task.Sleep(c.ctx, c.Runtime, c.Wakeup.Waiter, min(gap, untilLook)); err != nil {
		return false, err
	}
	now := c.Runtime.Elapsed()
	poll = c.Wakeup.rung.Swap(false) || now-c.watch.readAt > 4*c.Config.BackoffMax ||
		now-c.watch.readAt >= gap && !c.LowOn(services.DataRead, PriorityBackground)
	return poll, nil
}
