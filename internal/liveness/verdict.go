package liveness

import (
	"time"

	"github.com/keepblox-go/keepblox/wire"
)

// rescueSilence is how long a server must be silent before anyone but its own
// players may take its keys.
const rescueSilence = time.Minute

// Verdict is what a newcomer concludes about a key's holder. It decides only
// how soon a key moves: the compare-and-swap keeps a wrong verdict safe.
type Verdict uint8

// The verdicts, from the holder's best to its worst.
const (
	Alive   Verdict = iota
	Suspect         // dead, unless it shows life soon
	Dead
)

// Beat is what the judge knows of a server's beats.
type Beat struct {
	Found    bool          // the service holds a beat of this server
	Silence  time.Duration // since that beat; without one, since any sign of life
	Watched  time.Duration // how long the judge has itself seen no change
	Interval time.Duration
	Undated  bool // the service does not tell the beat's age, and the judge has not seen it move
	Gone     bool // the process has certainly ended
	Unlocked bool // its connection to the database has ended
	Locked   bool // the process exists
}

// ObserverHealth is how far the judge can trust its own view. After a shared outage
// everyone looks dead.
type ObserverHealth struct {
	Sound time.Duration // how long its own beats have been landing
	Break time.Duration // the gap before that, capped at how long a call can hang
}

// JudgeServer decides whether a server is dead, and if not, how much more
// silence would settle it. For a player's own load two missed beats are enough.
// Everything else must kick no live player, and is strict.
func JudgeServer(b Beat, f ObserverHealth, strict bool) (Verdict, time.Duration) {
	if b.Gone {
		return Dead, 0
	}
	missed := 2 * b.Interval
	// An owner that shared the break may still be waiting on a call from inside it.
	chance := f.Break + missed - f.Sound
	if !b.Found || strict {
		// The beat store may just have been emptied, or its clock may have stepped.
		chance = max(chance, missed-b.Watched)
	}
	if strict {
		if f.Break > 0 {
			chance = max(chance, rescueSilence-f.Sound)
		}
		if b.Locked || b.Silence < rescueSilence && !b.Undated {
			return Alive, rescueSilence
		}
		return deadAfter(max(chance, rescueSilence-b.Silence))
	}
	if b.Unlocked && (f.Break == 0 || chance <= 0) {
		return Dead, 0
	}
	wait := max(chance, missed-b.Silence)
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

// Case is all that a newcomer knows about a held key.
type Case struct {
	Record   wire.Record
	Beat     *Beat // nil when the holder's beats cannot be read
	Observer ObserverHealth
	LeaseAge time.Duration
	Watched  time.Duration // how long the newcomer has seen this lease
	Asked    time.Duration // how long its request has stood in the record
	Now      int64         // its wall clock, which only ProfileStore's rule reads
}

// Rules are the newcomer's settings.
type Rules struct {
	Strict bool
	// Death is how long a lease may stand still, and Chance how long the
	// newcomer must watch that for itself.
	Death, Chance time.Duration
	// Steal, if not zero, and Stale are ProfileStore's two rules.
	Steal, Stale time.Duration
}

// JudgeHolder decides whether a key's holder is dead, and if not, how much more
// silence would settle it.
func JudgeHolder(c Case, rules Rules) (Verdict, time.Duration) {
	if !c.Record.Native() {
		return judgeProfileStore(c, rules)
	}
	verdict, wait := Alive, rules.Death
	if c.Beat != nil {
		verdict, wait = JudgeServer(*c.Beat, c.Observer, rules.Strict)
		if verdict == Alive || c.Beat.Gone || c.Record.Meta.Own.BeatsReliable {
			return verdict, wait
		}
		// The holder has said that its beats prove nothing.
		verdict, wait = Alive, rules.Death
	}
	if c.LeaseAge < rules.Death {
		return verdict, min(wait, rules.Death-c.LeaseAge)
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
