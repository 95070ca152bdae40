package liveness

import (
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// Watch turns the pulses that an observer reads of one server into evidence. A pulse's age is by
// the service's clock, which may step, so the watch also times the silence by the observer's own.
type Watch struct {
	// Seq is the number of the last beat seen, or of a later keepalive.
	Seq uint64
	// Lost is set if the beat store had lost the server's beats at the last read.
	Lost bool

	since time.Duration // when Seq was first seen
	last  reading
	moved bool // the observer has seen Seq change
}

// reading is what a read of a server's beats has told.
type reading uint8

const (
	nothing reading = iota
	keepaliveOnly
	everything
)

// See notes a pulse whose read was sent and answered at the given times. undated says that the
// service does not tell a beat's age.
func (w *Watch) See(p services.Pulse, sent, answered time.Duration, undated bool) Beat {
	return w.see(everything, p, sent, answered, undated)
}

// SeeUnread is See for the pulse of a [services.UnreadError].
func (w *Watch) SeeUnread(p services.Pulse, sent, answered time.Duration) Beat {
	return w.see(keepaliveOnly, p, sent, answered, false)
}

func (w *Watch) see(read reading, p services.Pulse, sent, answered time.Duration, undated bool) Beat {
	if seq := max(p.Seq, p.Keepalive.Seq); w.last != read || seq != w.Seq {
		w.moved = w.moved || w.last == read
		w.last, w.Seq, w.since = read, seq, answered
	}
	w.Lost = p.Lost
	watched := max(0, sent-w.since)
	return Beat{
		Found:    p.Seq > 0,
		Silence:  max(p.Age, watched),
		Watched:  watched,
		Interval: p.Interval,
		Undated:  p.Seq > 0 && undated && !w.moved,
		Gone:     p.Lock == services.LockDead,
		Unlocked: p.Lock == services.LockFreed,
		Locked:   p.Lock == services.LockHeld,
	}
}

// Fail notes a read that failed. The server may have beaten meanwhile, so the timing starts again.
func (w *Watch) Fail() { w.last = nothing }

// Readable reports whether the last read succeeded.
func (w *Watch) Readable() bool { return w.last == everything }

// JudgePulse is what a single pulse shows to an observer that has had no outage. It is for display,
// and for other uses that take no key.
func JudgePulse(p services.Pulse) (Beat, Verdict) {
	beat := new(Watch).See(p, 0, 0, false)
	verdict, _ := JudgeServer(beat, ObserverHealth{HealthyFor: 2 * p.Interval}, false)
	return beat, verdict
}
