package supervisor

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/services"
)

// beatHealth is the server's view of its own beats. Any task may read it.
type beatHealth struct {
	landing, everLanded atomic.Bool
	timer               services.Timer

	mu          sync.Mutex
	lastSent    time.Duration // of the last beat that landed; at first, the start
	promised    time.Duration // that beat's interval
	soundSince  time.Duration
	lastBreak   time.Duration
	interrupted bool
}

func (t *beatHealth) init(s *supervisor) {
	t.lastSent, t.promised = s.rt.Elapsed(), s.beats.interval
	t.landing.Store(!s.client.Passive)
}

func (t *beatHealth) interrupt() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.interrupted = true
}

// BeatsLanding reports whether the server's beats are landing.
func (s *supervisor) BeatsLanding() bool { return s.beatHealth.landing.Load() }

// BeatsReliable reports whether others may take the server's silence for its death.
// When beats are kept with the records, a server that cannot beat could not
// say so in its records either.
func (s *supervisor) BeatsReliable() bool {
	if s.client.Backend.Traits.BeatsApart {
		return s.BeatsLanding()
	}
	return s.beatHealth.everLanded.Load()
}

// ObserverHealth is how far the server can trust what it sees of others.
func (s *supervisor) ObserverHealth() liveness.ObserverHealth {
	t := &s.beatHealth
	t.mu.Lock()
	defer t.mu.Unlock()
	now := s.rt.Elapsed()
	switch gap := now - t.lastSent; {
	case gap >= 2*t.promised || t.interrupted:
		return liveness.ObserverHealth{Break: min(gap, s.client.Config.CallTimeout)}
	case !t.everLanded.Load():
		return liveness.ObserverHealth{}
	}
	return liveness.ObserverHealth{Sound: now - t.soundSince, Break: t.lastBreak}
}

// LastBeat is when the last beat that landed was sent.
func (s *supervisor) LastBeat() time.Duration {
	s.beatHealth.mu.Lock()
	defer s.beatHealth.mu.Unlock()
	return s.beatHealth.lastSent
}

// Exposure is the age of the oldest change that a crash now could lose.
func (s *supervisor) Exposure() (oldest time.Duration) {
	now, sessions := s.rt.Elapsed(), s.client.Sessions.All()
	sinceBeat := now - time.Duration(s.beats.safeAt.Load())
	for _, session := range sessions {
		oldest = max(oldest, session.Exposure(now, sinceBeat))
	}
	return oldest
}

func (s *supervisor) noteBeatLanded(sent, interval time.Duration, interrupted bool) (broken bool) {
	t, now := &s.beatHealth, s.rt.Elapsed()
	t.mu.Lock()
	gap := now - t.lastSent
	broken = gap >= 2*t.promised || interrupted || t.interrupted
	if broken {
		t.lastBreak = min(gap, s.client.Config.CallTimeout)
	}
	first := !t.everLanded.Swap(true)
	if broken || first {
		t.soundSince = now
	}
	t.lastSent, t.promised, t.interrupted = sent, interval, false
	t.mu.Unlock()

	if first {
		s.broadcast(registry.Session.BeatHealthChanged)
	}
	s.watchBeatHealth()
	return broken
}

// watchBeatHealth gives up on the beats before a newcomer would, at two intervals.
func (s *supervisor) watchBeatHealth() {
	t := &s.beatHealth
	window := t.promised * 3 / 2
	if !s.client.Backend.Traits.BeatsApart {
		window = 4 * t.promised // nothing has to be said in time, so a busy moment need not stir every session
	}
	stop(t.timer)
	left := t.lastSent + window - s.rt.Elapsed()
	if left > 0 && !s.beats.over {
		t.timer = s.after(left, s.watchBeatHealth)
	}
	if t.landing.Swap(left > 0) != (left > 0) {
		s.broadcast(registry.Session.BeatHealthChanged)
	}
}
