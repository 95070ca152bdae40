package supervisor

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// beats sends the server's beats, one at a time.
//
// Each beat begins with a sweep, in which the sessions that have changed are asked for snapshots.
// Their answers go into the listings, and the beat carries whatever in those has yet to land.
type beats struct {
	interval, ttl time.Duration
	timeout       time.Duration // of the next beat's call
	ticker        services.Timer

	listings listings
	seq      uint64       // of the last beat that was sent
	sending  *task.Future // the beat in flight, if any
	again    bool         // another beat is due as soon as that one ends
	failing  bool         // the last beat failed
	over     bool         // the server has stopped beating, for good

	sweep   *sweep        // the last that was started, until it has finished
	sweptAt time.Duration // the start of the last sweep that every session has answered
	safeAt  atomic.Int64  // sweptAt of the last beat that landed; all play before it is safe
	first   task.Future
}

// A beat waits for snapshots for its interval divided by this. Any later ones get beats of their own.
const graceShare = 5

func (b *beats) init(config services.Config) {
	b.interval, b.ttl = config.Heartbeat, config.SnapshotTTL
}

// Tune makes the beats suit one more store: a server has one beat, as quick and
// as lasting as any of its stores wants.
func (s *supervisor) Tune(config services.Config) {
	s.mailbox.Post(step(func() {
		b := &s.beats
		b.ttl = max(b.ttl, config.SnapshotTTL)
		if config.Heartbeat < b.interval {
			b.interval = config.Heartbeat
			s.restartTicks()
		}
	}))
}

// BeatNow sends a beat without waiting for its time.
func (s *supervisor) BeatNow() { s.mailbox.Post(step(s.restartTicks)) }

// FirstBeat is resolved when the first beat has landed or failed.
func (s *supervisor) FirstBeat() *task.Future { return &s.beats.first }

func (s *supervisor) restartTicks() {
	// If the timer has already fired, its tick is on the way and another is not needed.
	if b := &s.beats; b.ticker != nil && b.ticker.Stop() {
		s.tick()
	}
}

// tick asks the sessions that changed for snapshots, and beats when they have answered.
func (s *supervisor) tick() {
	b := &s.beats
	if b.over {
		return
	}
	// Servers that started together would beat together for ever, so each tick is a random bit early.
	b.ticker = s.after(b.interval-time.Duration(task.Fraction(s.rt)*float64(b.interval/20)), s.tick)

	sessions := s.client.Sessions.All()
	began := s.rt.Elapsed()
	finish := func() {
		b.sweptAt = max(b.sweptAt, began)
		s.beat()
	}
	if len(sessions) == 0 {
		finish()
		return
	}
	if b.sweep != nil && b.sweep.left() > 0 {
		s.beat() // the last sweep is still running, and another would only add to the load
		return
	}
	next := &sweep{rt: s.rt, sessions: sessions, patience: b.interval / graceShare}
	grace := s.after(next.patience, func() {
		s.beat()
		s.beatForLateSnapshots(next)
	})
	next.finish = func() {
		grace.Stop()
		s.mailbox.Post(step(func() {
			if b.sweep == next {
				b.sweep = nil // it would keep sessions that have ended in memory
			}
			finish()
		}))
	}
	b.sweep = next
	next.start()
}

// beatForLateSnapshots sends what comes in while a sweep waits for its last sessions, which may be stuck.
func (s *supervisor) beatForLateSnapshots(late *sweep) {
	b := &s.beats
	s.after(late.patience, func() {
		if b.sweep != late || late.finished() || b.over {
			return
		}
		if b.sending == nil && !b.failing && len(b.listings.unlanded) > 0 {
			s.beat()
		}
		s.beatForLateSnapshots(late)
	})
}

// beat sends a beat now, or after the one in flight.
func (s *supervisor) beat() {
	b := &s.beats
	b.again = b.sending != nil
	if b.again || b.over {
		return
	}
	b.seq++
	beat := services.Beat{Server: s.client.Server, Seq: b.seq, Interval: b.interval, TTL: b.ttl}
	beat.Base, beat.Put, beat.Drop = b.listings.changes(b.seq)
	beat.Anchor = b.listings.awaitedKeys()
	// One call that hangs must not silence the server for long, but a slow service must be given time.
	// So the timeout follows how long recent beats took.
	b.timeout = min(max(b.timeout, 2*b.interval), s.client.Config.CallTimeout)
	sent, sweptAt := s.rt.Elapsed(), b.sweptAt
	var echo services.Echo
	b.sending = new(task.Future)
	// A beat must never wait in a queue or be refused, so it does not go through submit.
	s.startCall(&ops.Call{
		Timeout: b.timeout,
		Do: func(ctx context.Context) (err error) {
			echo, err = s.client.Backend.Beats.Beat(ctx, beat)
			return err
		},
		Done: func(err error) {
			b.sending.Resolve(err)
			b.sending = nil
			if err == nil {
				b.safeAt.Store(int64(sweptAt))
				s.beatLanded(beat, sent, echo)
			} else {
				s.beatFailed(err)
			}
			b.first.Resolve(nil)
			if b.again {
				s.beat()
			}
		},
	})
}

func (s *supervisor) beatLanded(beat services.Beat, sent time.Duration, echo services.Echo) {
	b := &s.beats
	b.listings.landed(beat.Seq)
	s.answerAwaited(beat.Seq, echo.Anchored)
	s.noteEcho(echo)
	// After a gap, others may have judged this server dead and taken its keys. After a failure, the
	// lost answer may have held notices. In both cases the sessions must check their records.
	if broken := s.noteBeatLanded(sent, beat.Interval, echo.Interrupted || b.failing); broken {
		s.recheckKeys()
	}
	b.failing, b.timeout = false, 4*(s.rt.Elapsed()-sent)
	for _, notice := range echo.Notices {
		s.route(notice)
	}
}

func (s *supervisor) beatFailed(err error) {
	b := &s.beats
	if partly, ok := errors.AsType[*services.AnchoredError](err); ok {
		s.answerAwaited(b.seq, partly.Anchored)
	}
	switch {
	case errors.Is(err, services.ErrBeatsLost):
		b.listings.startOver()
		s.noteBeatsLost()
		b.again = true
		return
	case errors.Is(err, errs.ErrTimeout):
		b.timeout *= 2
	}
	if !s.BeatsLanding() {
		b.listings.startOver() // otherwise the list of changes would grow for as long as the outage lasts
	}
	if !b.failing && !b.over {
		b.failing = true
		// The next beat would come just as others may judge this server dead, so one more goes before it.
		s.after(b.interval/2, s.beat)
		s.client.Report("snapshot", services.Key{},
			fmt.Errorf("a beat failed, so changed profiles are saved every RenewFallback until one lands: %w", err))
	}
}
