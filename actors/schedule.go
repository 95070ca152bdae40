package actors

import (
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/mailbox"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// schedule says when a session must write or read without being asked. Its times are the runtime's
// Elapsed, and zero means never.
type schedule struct {
	renewDue, autosaveDue bool

	renewAt    time.Duration // when to renew the lease
	autosaveAt time.Duration // when to store play that beats cannot carry, or not cheaply
	// ProfileStore asks for a key by message, and steals it if that goes unanswered. So while a
	// session cannot hear such messages, it reads its record at pollAt to look for a request.
	pollAt time.Duration
	idleAt time.Duration // when to check whether the game still uses the session

	autosaveFrom  time.Duration // when the data was last stored, or an autosave last fell due
	dataAllowedAt time.Duration // when WriteBytesPerMinute next lets the session store data unasked

	// unstoredSince is the earliest time of any play that a snapshot holds and the record lacks. Any
	// task may read it.
	unstoredSince atomic.Int64

	timer   services.Timer
	timerAt time.Duration
}

func (s *schedule) open(c ops.Client) {
	now := c.Runtime.Elapsed()
	s.autosaveFrom = now
	// Players who join together would renew together for ever, so the first renewal is spread out.
	s.renewAt = now + c.Config.Renew + time.Duration(0.9*task.Fraction(c.Runtime)*float64(c.Config.Renew))
	if c.Backend.Traits.SessionTopics {
		s.pollAt = now + c.Config.ProfileStoreSteal/4
	}
}

// wrote notes a write that has landed, and the size of the data if it stored that.
func (s *schedule) wrote(config services.Config, now time.Duration, withData bool, size int) {
	s.renewDue, s.renewAt = false, now+config.Renew
	if withData {
		s.autosaveFrom, s.autosaveAt = now, 0
		s.dataAllowedAt = now + time.Duration(float64(time.Minute)*float64(size)/float64(config.WriteBytesPerMinute))
	}
}

func (s *schedule) renewNow() { s.renewDue = true }

func (s *schedule) checkIdleAt(at time.Duration) { s.idleAt = at }

// idleCheckDue reports whether it is time for that check, and if so clears its time.
func (s *schedule) idleCheckDue(now time.Duration) bool {
	due := s.idleAt != 0 && s.idleAt <= now
	if due {
		s.idleAt = 0
	}
	return due
}

// autosaveBy plans to store the data at the given time, or as soon after it as is allowed.
func (s *schedule) autosaveBy(at time.Duration) {
	at = max(at, s.dataAllowedAt, 1)
	if s.autosaveAt == 0 || at < s.autosaveAt {
		s.autosaveAt = at
	}
}

// noteUnstored follows every message. unstored says that a snapshot has play that the record lacks,
// and copiedAt is when the record's data was copied. A beat store that is volatile may lose that play
// in the very crash that needs it, so it is then stored within RenewFallback.
func (s *schedule) noteUnstored(c ops.Client, unstored bool, copiedAt time.Duration) {
	since := time.Duration(s.unstoredSince.Load())
	if !unstored {
		if since != 0 {
			s.unstoredSince.Store(0)
		}
		return
	}
	if since == 0 {
		since = c.Runtime.Elapsed() - c.Config.Heartbeat // the beat before found nothing new
	}
	s.unstoredSince.Store(int64(max(since, copiedAt, 1)))
	if c.Supervisor.BeatsVolatile() {
		s.autosaveBy(s.autosaveFrom + c.Config.RenewFallback)
	}
}

// volatileExposure is the age of the oldest play that only a volatile beat store holds.
func (s *schedule) volatileExposure(c ops.Client, now time.Duration) time.Duration {
	if since := s.unstoredSince.Load(); since != 0 && c.Supervisor.BeatsVolatile() {
		return now - time.Duration(since)
	}
	return 0
}

func (s *schedule) autosavePlanned() bool { return s.autosaveAt != 0 || s.autosaveDue }

// noteCopied notes that a write has copied the data.
func (s *schedule) noteCopied() { s.autosaveDue = false }

// setTimer has timerFired sent by the earliest time in the schedule. It only ever moves the timer
// earlier. Most writes put the renewal back, and a timer that fires for nothing is cheaper than
// moving it each time.
func (s *schedule) setTimer(rt services.Runtime, to *mailbox.Mailbox) {
	var next time.Duration
	for _, at := range [...]time.Duration{s.renewAt, s.autosaveAt, s.pollAt, s.idleAt} {
		if at != 0 && (next == 0 || at < next) {
			next = at
		}
	}
	if next == 0 || s.timer != nil && s.timerAt <= next {
		return
	}
	s.stop()
	s.timerAt = next
	s.timer = rt.After(next-rt.Elapsed(), func() { to.Post(timerFired{}) })
}

func (s *schedule) stop() {
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
}

// fire marks the writes that have fallen due, and reports whether to read the record. listening says
// that the session can hear ProfileStore's messages.
func (s *schedule) fire(c ops.Client, listening bool) (mustPoll bool) {
	s.stop()
	now := c.Runtime.Elapsed()
	if fallsDue(c, &s.renewAt, now) {
		s.renewDue = true
	}
	if fallsDue(c, &s.autosaveAt, now) {
		s.autosaveDue, s.autosaveFrom = true, now
	}
	if s.pollAt == 0 || s.pollAt > now {
		return false
	}
	s.pollAt = 0
	if !listening {
		s.pollAt = now + c.Config.ProfileStoreSteal/4
	}
	return !listening
}

// fallsDue reports whether the write planned for a time should start now, and if so clears that time.
// While the budget for writes is spent, it puts the write off, so that releases and loads go first.
func fallsDue(c ops.Client, at *time.Duration, now time.Duration) bool {
	if *at == 0 || *at > now {
		return false
	}
	if c.LowOn(services.DataWrite, ops.PrioritySave) {
		*at = now + c.Config.BackoffMin
		return false
	}
	*at = 0
	return true
}
