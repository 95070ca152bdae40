package supervisor

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/services"
)

// beatHealth is the server's view of its own beats. It answers two questions: whether snapshots are
// keeping this server's play safe, and whether this server can trust what it sees of others. Any task
// may read it.
type beatHealth struct {
	landing    atomic.Bool // a beat has landed lately
	everLanded atomic.Bool
	volatile   atomic.Bool    // as the last echo said
	timer      services.Timer // fires when landing would stop being true

	mu           sync.Mutex
	lastSent     time.Duration // when the last beat that landed was sent; at first, the server's start
	promised     time.Duration // that beat's interval
	healthySince time.Duration // since when beats have landed without a break
	lastBreak    time.Duration // the length of the break before that
	interrupted  bool          // the service has lost this server's beats since the last one landed
}

func (h *beatHealth) init(s *supervisor) {
	h.lastSent, h.promised = s.rt.Elapsed(), s.beats.interval
	h.landing.Store(!s.client.Passive)
}

var errBeatsLost = errors.New("the beat store has lost this server's snapshots, so they are being sent again")

// noteBeatsLost follows a beat that found the earlier ones missing.
func (s *supervisor) noteBeatsLost() {
	h := &s.beatHealth
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.interrupted {
		s.client.Report("snapshot", services.Key{}, errBeatsLost)
	}
	h.interrupted = true
}

// noteEcho takes in what the beat store says about itself.
func (s *supervisor) noteEcho(echo services.Echo) {
	if s.beatHealth.volatile.Swap(echo.Volatile) != echo.Volatile {
		s.broadcast(registry.Session.BeatHealthChanged)
	}
	if echo.Warning != nil {
		s.client.Report("snapshot", services.Key{}, echo.Warning)
	}
}

// BeatsVolatile reports whether the beat store could lose the server's snapshots in a restart.
func (s *supervisor) BeatsVolatile() bool { return s.beatHealth.volatile.Load() }

// BeatsLanding reports whether the server's beats are landing.
func (s *supervisor) BeatsLanding() bool { return s.beatHealth.landing.Load() }

// BeatsReliable reports whether others may take the server's silence for its death.
// A server whose beats fail takes that back by a write to each record. But where beats are kept with
// the records, those writes would fail too, so there it stays true.
func (s *supervisor) BeatsReliable() bool {
	if s.client.Backend.Traits.BeatsApart {
		return s.BeatsLanding()
	}
	return s.beatHealth.everLanded.Load()
}

// ObserverHealth is how far the server can trust what it sees of others.
func (s *supervisor) ObserverHealth() liveness.ObserverHealth {
	h := &s.beatHealth
	h.mu.Lock()
	defer h.mu.Unlock()
	now := s.rt.Elapsed()
	gap := now - h.lastSent
	switch {
	case gap >= 2*h.promised || h.interrupted:
		return liveness.ObserverHealth{LastOutage: min(gap, s.client.Config.CallTimeout)}
	case !h.everLanded.Load():
		return liveness.ObserverHealth{}
	}
	return liveness.ObserverHealth{
		HealthyFor: now - h.healthySince,
		LastOutage: h.lastBreak,
		Overdue:    gap >= h.promised,
	}
}

// LastBeatAt is when the last beat that landed was sent.
func (s *supervisor) LastBeatAt() time.Duration {
	s.beatHealth.mu.Lock()
	defer s.beatHealth.mu.Unlock()
	return s.beatHealth.lastSent
}

// Exposure is the age of the oldest change that a crash now could lose.
func (s *supervisor) Exposure() (oldest time.Duration) {
	now := s.rt.Elapsed()
	sinceBeat := now - time.Duration(s.beats.safeAt.Load())
	s.client.Sessions.Each(func(session registry.Session) {
		oldest = max(oldest, session.Exposure(now, sinceBeat))
	})
	return oldest
}

// noteBeatLanded reports whether there was a break before this beat, in which others may have
// judged the server dead.
func (s *supervisor) noteBeatLanded(sent, interval time.Duration, interrupted bool) (broken bool) {
	h, now := &s.beatHealth, s.rt.Elapsed()
	h.mu.Lock()
	gap := now - h.lastSent
	broken = gap >= 2*h.promised || interrupted || h.interrupted
	if broken {
		h.lastBreak = min(gap, s.client.Config.CallTimeout)
	}
	first := !h.everLanded.Swap(true)
	if broken || first {
		h.healthySince = now
	}
	h.lastSent, h.promised, h.interrupted = sent, interval, false
	h.mu.Unlock()

	if first {
		s.broadcast(registry.Session.BeatHealthChanged)
	}
	s.watchBeatHealth()
	return broken
}

// watchBeatHealth tells the sessions when the beats stop or start landing. Another server may judge
// this one dead after two intervals of silence, so the sessions must say before then that their
// beats prove nothing.
func (s *supervisor) watchBeatHealth() {
	h := &s.beatHealth
	window := h.promised * 3 / 2
	if !s.client.Backend.Traits.BeatsApart {
		// Beats are kept with the records, so a write that says so would fail too. There is then no
		// hurry, and a busy moment need not wake every session.
		window = 4 * h.promised
	}
	stop(h.timer)
	left := h.lastSent + window - s.rt.Elapsed()
	if left > 0 && !s.beats.over {
		h.timer = s.after(left, s.watchBeatHealth)
	}
	if h.landing.Swap(left > 0) != (left > 0) {
		s.broadcast(registry.Session.BeatHealthChanged)
	}
}
