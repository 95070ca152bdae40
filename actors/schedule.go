package actors

import (
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// schedule decides when a session writes without being asked.
type schedule struct {
	renew, flush bool // due now

	renewAt time.Duration
	flushAt time.Duration // when unsaved changes must be stored; zero if no sooner than the renewal
	dataAt  time.Duration // the earliest time for such a write, by WriteBytesPerMinute
	pollAt  time.Duration // while the session cannot hear ProfileStore, which would steal the key
	savedAt time.Duration

	timer   services.Timer
	armedAt time.Duration

	// For Exposure, which does not take the turn.
	exposedSince atomic.Int64 // zero while snapshots cover the session
	lastWrite    atomic.Int64
	unsaved      atomic.Bool // there is a snapshot that the record lacks
}

func (s *schedule) start(d ops.Client) {
	now := d.Runtime.Elapsed()
	s.savedAt = now
	s.lastWrite.Store(int64(now))
	// Players who join together must not renew together for ever after.
	s.renewAt = now + d.Config.Renew + time.Duration(0.9*task.Fraction(d.Runtime)*float64(d.Config.Renew))
	if d.Backend.Traits.SessionTopics {
		s.pollAt = now + d.Config.ProfileStoreSteal/4
	}
}

func (s *schedule) wrote(d ops.Client, data bool, size int) {
	now := d.Runtime.Elapsed()
	s.renew, s.renewAt = false, now+d.Config.Renew
	if data {
		s.savedAt, s.flushAt = now, 0
		s.lastWrite.Store(int64(now))
		s.dataAt = now + time.Duration(float64(time.Minute)*float64(size)/float64(d.Config.WriteBytesPerMinute))
	}
}

func (s *schedule) flushBy(at time.Duration) {
	at = max(at, s.dataAt, 1)
	if s.flushAt == 0 || at < s.flushAt {
		s.flushAt = at
	}
}

func (s *schedule) stop() {
	if s.timer != nil {
		s.timer.Stop()
	}
}

// expose brings the next write forward while no beat covers the session, so that
// a crash loses RenewFallback at most.
func (p *Profile[T]) expose() {
	d, s := p.store.Client, &p.schedule
	if d.Supervisor.BeatsLanding() && !p.snapshots.uncovered {
		return
	}
	s.flushBy(max(s.savedAt, d.Supervisor.LastBeat()) + d.Config.RenewFallback)
}

// arm keeps one timer for the earliest thing due. It is moved only to make it
// earlier: most writes push the renewal back, and the timer finds that out itself.
func (p *Profile[T]) arm() {
	if p.Phase() != ops.Open {
		return
	}
	s := &p.schedule
	s.unsaved.Store(p.snapshots.good != nil)
	if s.flushAt == 0 && !s.flush {
		p.expose()
	}
	var next time.Duration
	for _, at := range [...]time.Duration{s.renewAt, s.flushAt, s.pollAt} {
		if at != 0 && (next == 0 || at < next) {
			next = at
		}
	}
	if next == 0 || s.timer != nil && s.armedAt <= next {
		return
	}
	s.stop()
	s.armedAt = next
	s.timer = p.store.Runtime.After(next-p.store.Runtime.Elapsed(), func() { p.mailbox.Post(result(p.tick)) })
}

func (p *Profile[T]) tick() {
	d, s := p.store.Client, &p.schedule
	s.stop()
	s.timer = nil
	now := d.Runtime.Elapsed()
	due := func(at *time.Duration) bool {
		if *at == 0 || *at > now {
			return false
		}
		if d.LowOn(services.DataWrite, ops.PrioritySave) {
			*at = now + d.Config.BackoffMin // what budget comes in goes to releases and loads
			return false
		}
		*at = 0
		return true
	}
	s.renew = due(&s.renewAt) || s.renew
	if due(&s.flushAt) {
		s.flush, s.savedAt = true, now
	}
	if s.pollAt != 0 && s.pollAt <= now {
		s.pollAt = 0
		if !p.notices.Active() {
			p.writes.recheck, s.pollAt = true, now+d.Config.ProfileStoreSteal/4
		}
	}
}

// Exposure is the age of the oldest change that a crash could lose, at most.
func (p *Profile[T]) Exposure(now, sinceBeat time.Duration) time.Duration {
	s := &p.schedule
	if since := s.exposedSince.Load(); since != 0 {
		return max(now-time.Duration(since), min(sinceBeat, now-time.Duration(s.lastWrite.Load())))
	}
	if !p.dirty.Load() && !s.unsaved.Load() {
		return 0
	}
	return min(sinceBeat, now-time.Duration(s.lastWrite.Load()))
}
