package lease

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/notice"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Wakeup wakes a claim when the holder says that the key is free.
type Wakeup struct {
	Waiter    services.Waiter
	signalled atomic.Bool
}

// Signal never blocks.
func (w *Wakeup) Signal() {
	w.signalled.Store(true)
	w.Waiter.Wake()
}

// waiting is a claim's progress with one holder. The zero value makes everything due at once.
type waiting struct {
	judgeAt   time.Duration // when to read the holder's beats again
	messageAt time.Duration // when to ask again by message
	noticeAt  time.Duration // when to ask again through the holder's beats
	asked     bool          // the request has been seen in the record
	askedAt   time.Duration
}

var errMustAsk = errors.New("file a request for the key")

// awaitHolder waits on a key that another server holds. It returns nil when the key may be taken,
// errMustAsk when it is time to file a request, and ErrAgain when it is time to read the key again.
func (c *Claim) awaitHolder(found commit.Found) error {
	if c.detector.See(c.Op, found) {
		c.waiting = waiting{}
		c.Op.Obstacle = fmt.Errorf("%q held the profile", c.detector.holder.Server)
	}
	if found.AskedBy(c.Op.Server) && !c.waiting.asked {
		c.touched = true // the request may be an earlier load's, which this claim takes over
		c.waiting.asked, c.waiting.askedAt = true, c.Op.Runtime.Elapsed()
	}
	for {
		if c.Mode == Ask && !c.meetsPin(found) {
			c.remind(found.Record)
		}
		if c.waiting.judgeAt <= c.Op.Runtime.Elapsed() {
			if mayTake, err := c.mayTake(found); mayTake || err != nil {
				return err
			}
		}
		if c.meetsPin(found) {
			c.remind(found.Record) // a pinned holder answers with a beat
		}
		if c.mustAsk(found) {
			return errMustAsk
		}
		if poll, err := c.pause(); poll || err != nil {
			return cmp.Or(err, commit.ErrAgain)
		}
	}
}

// meetsPin reports whether the claim would ask for the key, if that were not pinned.
func (c *Claim) meetsPin(found commit.Found) bool {
	return c.Mode == Ask && !c.evicts && c.pinLeft(found) > 0
}

func (c *Claim) pinLeft(found commit.Found) time.Duration {
	return found.PinLeft(c.detector.ageOfLease(c.Op, found))
}

// mayTake reports whether the key may be taken now. If not, it sets the time to judge again.
func (c *Claim) mayTake(found commit.Found) (mayTake bool, err error) {
	var askedFor time.Duration
	if c.waiting.asked {
		askedFor = c.Op.Runtime.Elapsed() - c.waiting.askedAt
	}
	verdict, wait := c.detector.judge(c.Op, c.Key, found, forLoad, askedFor)
	switch {
	case c.Mode == Steal:
		return true, nil
	case verdict == liveness.Dead && c.waiting.asked && found.AskedByAnother(c.Op.Server):
		return false, errs.ErrOutbid // the latest request wins, and another server has replaced ours
	case verdict == liveness.Dead:
		return true, nil
	case verdict == liveness.Alive && c.Mode == IfFree:
		return false, inUse(found.Record)
	case verdict == liveness.Alive && c.meetsPin(found) && !c.detector.mayHaveJustDied():
		return false, fmt.Errorf("%w on server %q, which has pinned it for up to %v more; send the player there",
			errs.ErrInUse, found.Meta.Holder.Server, c.pinLeft(found).Round(time.Second))
	}
	// Silence cannot change the verdict before wait has passed. A freed lock can, and so can a new beat
	// or a beat store that comes back. Where one of those matters, the claim looks sooner.
	beatsUnreadable := found.Native() && !c.detector.beats.Readable()
	if c.detector.knowsProcess || c.meetsPin(found) {
		wait = min(wait, c.pollGap())
	} else if c.Mode == IfFree || beatsUnreadable || !found.Meta.Own.BeatsReliable {
		wait = min(wait, 5*c.pollGap()) // a beat changes far less often than a lock can
	}
	c.waiting.judgeAt = c.Op.Runtime.Elapsed() + wait
	return false, nil
}

func inUse(r wire.Record) error {
	return fmt.Errorf("%w on server %q; send the player a message, or try again later",
		errs.ErrInUse, r.Meta.Holder.Server)
}

// remind asks the holder to hand over, by both routes of a notice and ever less often.
func (c *Claim) remind(r wire.Record) {
	now := c.Op.Runtime.Elapsed()
	gap := min(now-c.detector.since, 2*c.Op.Config.BackoffMax)
	request := wire.Notice{End: true, From: c.Op.Server, Evict: c.evicts}
	if now >= c.waiting.messageAt {
		notice.ByMessage(c.Op.Client, c.Key, c.detector.holder, request)
		c.waiting.messageAt = now + max(2*c.Op.Backend.Traits.Poll, gap)
	}
	if now >= c.waiting.noticeAt && r.Native() {
		// A repeated notice carries the key's name. An operator may be about to erase that name, so an
		// operator's notices never count as repeated.
		request.Again = c.waiting.noticeAt != 0 && !c.Op.Passive
		notice.ByBeat(c.Op.Client, c.Key, c.detector.holder, request)
		c.waiting.noticeAt = now + max(2*c.detector.interval, gap)
	}
}

// mustAsk reports whether it is time to file a request in the record. A request makes the holder's
// last save conflict, so a holder that can hear notices is first given a beat and a half to act on those.
func (c *Claim) mustAsk(found commit.Found) bool {
	if c.Mode != Ask || c.meetsPin(found) || c.waiting.asked && found.Meta.Asker != nil {
		return false
	}
	hears := found.Native() && found.Meta.Own.BeatsReliable && c.detector.beats.Readable() &&
		!c.Op.Backend.Traits.Outsider
	early := c.Op.Runtime.Elapsed()-c.detector.since < c.detector.interval*3/2
	return !hears || !early && !c.Op.LowOn(services.DataWrite, ops.PriorityBackground)
}

// askWrite is the write that asks for the key. The latest request wins, so it replaces any other.
func (c *Claim) askWrite(found commit.Found) commit.Write {
	next := found.Asked(c.Op.Server).Aged(c.detector.ageOfLease(c.Op, found))
	return commit.Write{Record: next, Cause: "request", Interim: true}
}

// pollGap is the time between reads of the key. It is a fortieth of the wait so far, so polling adds
// little to a quick hand-over, and a long wait costs few reads.
func (c *Claim) pollGap() time.Duration {
	waited := c.Op.Runtime.Elapsed() - c.detector.since
	return min(max(waited/40, c.Op.Backend.Traits.Poll), c.Op.Config.BackoffMax)
}

// pause sleeps until it is time to judge or to poll, and reports whether to poll. When the budget for
// reads is low, the claim polls seldom and counts on the holder's notice that the key is free.
func (c *Claim) pause() (poll bool, err error) {
	op, gap := c.Op, c.pollGap()
	// A holder that no message reaches gets the request with its next beat, and releases just after.
	// So the claim polls more often for a short time after that beat is due.
	if late := op.Runtime.Elapsed() - c.detector.nextBeat; late > 0 && late < c.detector.interval/4 {
		gap /= 8
	}
	untilJudge := c.waiting.judgeAt - op.Runtime.Elapsed()
	if err := task.Sleep(op.Context(), op.Runtime, c.Wakeup.Waiter, min(gap, untilJudge)); err != nil {
		return false, err
	}
	sinceRead := op.Runtime.Elapsed() - c.detector.readAt
	due := sinceRead >= gap && !op.LowOn(services.DataRead, ops.PriorityBackground)
	return c.Wakeup.signalled.Swap(false) || due || sinceRead > 4*op.Config.BackoffMax, nil
}
