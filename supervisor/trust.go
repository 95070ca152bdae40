package supervisor

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// trust is the server's view of its own beats. Any task may read it.
type trust struct {
	trusted, everLanded atomic.Bool
	timer               services.Timer

	mu          sync.Mutex
	lastSent    time.Duration // of the last beat that landed; at first, the start
	promised    time.Duration // that beat's interval
	soundSince  time.Duration
	lastBreak   time.Duration
	interrupted bool
}

func (t *trust) init(s *Supervisor) {
	t.lastSent, t.promised = s.rt.Elapsed(), s.beats.interval
	t.trusted.Store(!s.desk.Passive)
}

func (t *trust) interrupt() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.interrupted = true
}

// Trusted reports whether the server's beats are landing.
func (s *Supervisor) Trusted() bool { return s.trust.trusted.Load() }

// Vouches reports whether others may take the server's silence for its death.
// When beats are kept with the records, a server that cannot beat could not
// say so in its records either.
func (s *Supervisor) Vouches() bool {
	if s.desk.Backend.Traits.BeatsApart {
		return s.Trusted()
	}
	return s.trust.everLanded.Load()
}

// Footing is how far the server can trust what it sees of others.
func (s *Supervisor) Footing() wire.Footing {
	t := &s.trust
	t.mu.Lock()
	defer t.mu.Unlock()
	now := s.rt.Elapsed()
	switch gap := now - t.lastSent; {
	case gap >= 2*t.promised || t.interrupted:
		return wire.Footing{Break: min(gap, s.desk.Config.CallTimeout)}
	case !t.everLanded.Load():
		return wire.Footing{}
	}
	return wire.Footing{Sound: now - t.soundSince, Break: t.lastBreak}
}

// LastBeat is when the last beat that landed was sent.
func (s *Supervisor) LastBeat() time.Duration {
	s.trust.mu.Lock()
	defer s.trust.mu.Unlock()
	return s.trust.lastSent
}

// Exposure is the age of the oldest change that a crash now could lose.
func (s *Supervisor) Exposure() (oldest time.Duration) {
	now, sessions := s.rt.Elapsed(), s.desk.Seats.All()
	sinceBeat := now - time.Duration(s.beats.safeAt.Load())
	for _, session := range sessions {
		oldest = max(oldest, session.Exposure(now, sinceBeat))
	}
	return oldest
}

func (s *Supervisor) trustLanded(sent, interval time.Duration, interrupted bool) (broken bool) {
	t, now := &s.trust, s.rt.Elapsed()
	t.mu.Lock()
	gap := now - t.lastSent
	broken = gap >= 2*t.promised || interrupted || t.interrupted
	if broken {
		t.lastBreak = min(gap, s.desk.Config.CallTimeout)
	}
	first := !t.everLanded.Swap(true)
	if broken || first {
		t.soundSince = now
	}
	t.lastSent, t.promised, t.interrupted = sent, interval, false
	t.mu.Unlock()

	if first {
		s.broadcast(errand.TrustChanged{})
	}
	s.watchTrust()
	return broken
}

// watchTrust gives up on the beats before a newcomer would, at two intervals.
func (s *Supervisor) watchTrust() {
	t := &s.trust
	window := t.promised * 3 / 2
	if !s.desk.Backend.Traits.BeatsApart {
		window = 4 * t.promised // nothing has to be said in time, so a busy moment need not stir every session
	}
	stop(t.timer)
	left := t.lastSent + window - s.rt.Elapsed()
	if left > 0 && !s.beats.over {
		t.timer = s.after(left, s.watchTrust)
	}
	if t.trusted.Swap(left > 0) != (left > 0) {
		s.broadcast(errand.TrustChanged{})
	}
}
