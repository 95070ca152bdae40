// Package liveness judges whether a server is dead. It is pure: callers read the beats and the clock.
//
// Throughout, the observer is the server that judges, such as one that wants a key, and the holder
// is the server that is judged.
//
// A verdict decides only how soon a key moves. Safety never depends on it, because the write that
// takes a key makes every later write of the old holder conflict. A wrong verdict costs the holder's
// player a session, and the play since the last beat.
package liveness

import (
	"time"

	"github.com/keepblox-go/keepblox/wire"
)

// rescueSilence is how long a server must be silent before a strict observer may take its keys.
const rescueSilence = time.Minute

// Verdict is what an observer concludes about a server.
type Verdict uint8

// The verdicts, from the server's best to its worst.
const (
	Alive   Verdict = iota
	Suspect         // dead, unless it shows life soon
	Dead
)

// Beat is what the observer knows of a server's beats.
type Beat struct {
	Found    bool          // the service holds a beat of this server
	Silence  time.Duration // since that beat; without one, since any sign of life
	Watched  time.Duration // how long the observer has itself seen no change
	Interval time.Duration
	Undated  bool // the service does not tell the beat's age, and the observer has not seen it move
	Gone     bool // the process has certainly ended
	Unlocked bool // its connection to the database has ended
	Locked   bool // the process exists
}

// ObserverHealth is how far the observer can trust its own view. After an outage that all servers
// shared, each of them looks dead to the others.
type ObserverHealth struct {
	HealthyFor time.Duration // how long the observer's own beats have been landing
	LastOutage time.Duration // the gap before that, capped at how long a call can hang
	// Overdue is set from when the observer's next beat is due until it lands. An outage may have begun.
	Overdue bool
}

// JudgeServer decides whether a server is dead, and if not, how much more silence would settle it.
//
// A player who is loading has left the other server, so for that load two missed beats are enough.
// So they are for an operator who means to end the session. Any other observer must be strict.
func JudgeServer(b Beat, observer ObserverHealth, strict bool) (Verdict, time.Duration) {
	if b.Gone {
		return Dead, 0
	}
	missed := 2 * b.Interval
	// grace is how much longer the server must be given to show life. If it shared the observer's
	// outage, it may still be waiting on a call that it made during that outage.
	grace := observer.LastOutage + missed - observer.HealthyFor
	if !b.Found || strict {
		// The beat store may just have been emptied, or its clock may have stepped. So the observer
		// must see the silence for itself.
		grace = max(grace, missed-b.Watched)
	}
	if strict {
		if observer.LastOutage > 0 {
			grace = max(grace, rescueSilence-observer.HealthyFor)
		}
		if b.Locked || b.Silence < rescueSilence && !b.Undated {
			return Alive, rescueSilence
		}
		return deadAfter(max(grace, rescueSilence-b.Silence))
	}
	if b.Unlocked && (observer.LastOutage == 0 || grace <= 0) {
		return Dead, 0
	}
	wait := max(grace, missed-b.Silence)
	if observer.Overdue {
		// Servers beat at different moments, so a shared outage silences one for longer than the other.
		wait = max(wait, b.Interval/40)
	}
	if b.Found && b.Silence < b.Interval*5/4 && !b.Unlocked {
		return Alive, wait
	}
	return deadAfter(wait)
}

func deadAfter(wait time.Duration) (Verdict, time.Duration) {
	if wait > 0 {
		return Suspect, wait
	}
	return Dead, 0
}

// Case is all that an observer knows about a held key.
type Case struct {
	Record wire.Record
	Beat   *Beat // nil when the holder's beats cannot be read
	// Keepalive is nil unless the holder sends keepalives, and may be judged by them.
	Keepalive *Keepalive
	Observer  ObserverHealth
	LeaseAge  time.Duration // since the holder last wrote the record
	Watched   time.Duration // how long the observer has seen this lease
	Asked     time.Duration // how long the observer's request has stood in the record
	Now       int64         // the observer's wall clock, which only ProfileStore's rule reads
}

// Rules are the observer's settings.
type Rules struct {
	Strict bool // as for JudgeServer
	// Death is how long a lease may stand still, and Chance is how long the observer must watch that
	// for itself.
	Death, Chance time.Duration
	// A holder that runs ProfileStore sends no beats. It is dead once it has ignored a request for
	// Steal, unless that is zero, or has not written for Stale.
	Steal, Stale time.Duration
}

// JudgeHolder decides whether a key's holder is dead, and if not, how much more silence would
// settle it. It goes by the holder's beats where it can, and otherwise by its keepalives or the
// lease in the record.
func JudgeHolder(c Case, rules Rules) (Verdict, time.Duration) {
	if !c.Record.Native() {
		return judgeProfileStore(c, rules)
	}
	byKeepalive, keepaliveWait := judgeKeepalive(c, rules)
	if c.Beat != nil {
		verdict, wait := JudgeServer(*c.Beat, c.Observer, rules.Strict)
		// A holder whose beats are failing says so in the record, and its silence then proves nothing.
		if verdict == Alive || c.Beat.Gone || c.Record.Meta.Own.BeatsReliable {
			// An outage of the beat store makes the observer doubt the beats, but not the database.
			if verdict == Suspect && byKeepalive == Dead && !rules.Strict {
				return Dead, 0
			}
			return verdict, wait
		}
	}
	byLease, leaseWait := judgeLease(c, rules)
	return max(byKeepalive, byLease), min(keepaliveWait, leaseWait)
}

func judgeLease(c Case, rules Rules) (Verdict, time.Duration) {
	if c.LeaseAge < rules.Death {
		return Alive, min(rules.Death, rules.Death-c.LeaseAge)
	}
	return deadAfter(rules.Chance - c.Watched)
}

func judgeProfileStore(c Case, rules Rules) (Verdict, time.Duration) {
	if updated := c.Record.Meta.Updated; updated != 0 && c.Now-updated > int64(rules.Stale/time.Second) {
		return Dead, 0
	}
	switch {
	case rules.Steal == 0:
		return Alive, rules.Stale
	case c.Asked >= rules.Steal:
		return Dead, 0
	}
	return Alive, rules.Steal - c.Asked
}
