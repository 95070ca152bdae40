package liveness

import (
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/wire"
)

const s = time.Second

func TestJudgeServer(t *testing.T) {
	sound := ObserverHealth{HealthyFor: time.Hour}
	beat := func(silence time.Duration) Beat {
		return Beat{Found: true, Silence: silence, Watched: min(silence, 8*s), Interval: 4 * s}
	}
	with := func(b Beat, change func(*Beat)) Beat {
		change(&b)
		return b
	}
	unlocked := with(beat(0), func(b *Beat) { b.Unlocked = true })
	for name, c := range map[string]struct {
		beat         Beat
		observer     ObserverHealth
		load, strict Verdict
	}{
		"fresh":               {beat(s), sound, Alive, Alive},
		"late":                {beat(7 * s), sound, Suspect, Alive},
		"two beats missed":    {beat(8 * s), sound, Dead, Alive},
		"silent for a minute": {beat(60 * s), sound, Dead, Dead},
		"the service's clock has stepped": {
			with(beat(time.Hour), func(b *Beat) { b.Watched = s }), sound, Dead, Suspect,
		},
		"undated, and not yet seen to move": {
			with(beat(s), func(b *Beat) { b.Undated = true }), sound, Alive, Suspect,
		},
		"frozen":       {with(beat(time.Hour), func(b *Beat) { b.Locked = true }), sound, Dead, Alive},
		"gone":         {Beat{Gone: true}, ObserverHealth{}, Dead, Dead},
		"disconnected": {unlocked, ObserverHealth{}, Dead, Alive},
		"disconnected, as the observer was": {
			unlocked, ObserverHealth{HealthyFor: s, LastOutage: s}, Suspect, Alive,
		},
		"the observer has just started": {
			beat(time.Hour), ObserverHealth{HealthyFor: 7 * s}, Suspect, Suspect,
		},
		"just after a shared outage": {
			beat(time.Hour), ObserverHealth{HealthyFor: 27 * s, LastOutage: 20 * s}, Suspect, Suspect,
		},
		"a while after a shared outage": {
			beat(time.Hour), ObserverHealth{HealthyFor: 28 * s, LastOutage: 20 * s}, Dead, Suspect,
		},
		"no beat, just noticed": {
			Beat{Silence: time.Hour, Interval: 4 * s}, sound, Suspect, Suspect,
		},
		"no beat, for two of its periods": {
			Beat{Silence: 8 * s, Watched: 8 * s, Interval: 4 * s}, sound, Dead, Alive,
		},
	} {
		load, _ := JudgeServer(c.beat, c.observer, false)
		strict, _ := JudgeServer(c.beat, c.observer, true)
		if load != c.load || strict != c.strict {
			t.Errorf("%s: got %d and %d, want %d and %d", name, load, strict, c.load, c.strict)
		}
	}
}

func TestJudgeHolder(t *testing.T) {
	peer := wire.Record{Meta: wire.Meta{Count: 3, Updated: 1_750_000_000, Holder: &wire.LockOwner{Server: "job"}}}
	vouching, withdrawn := peer.Taken("a", "guid", true, 0), peer.Taken("a", "guid", false, 0)
	silent, moving := &Beat{Found: true, Silence: time.Hour, Interval: 4 * s}, &Beat{Found: true, Interval: 4 * s}
	rules := Rules{Death: 605 * s, Chance: 18 * s, Steal: 40 * s, Stale: 630 * s}
	for name, c := range map[string]struct {
		Case
		want Verdict
	}{
		"silent, and vouches": {Case{Record: vouching, Beat: silent}, Dead},
		"silent, and said that it may be": {
			Case{Record: withdrawn, Beat: silent, LeaseAge: 604 * s, Watched: time.Hour}, Alive,
		},
		"its lease has died": {
			Case{Record: withdrawn, Beat: silent, LeaseAge: 605 * s, Watched: 18 * s}, Dead,
		},
		"an old lease, just noticed": {
			Case{Record: vouching, LeaseAge: time.Hour, Watched: 17 * s}, Suspect,
		},
		"an old lease and a moving beat": {
			Case{Record: withdrawn, Beat: moving, LeaseAge: time.Hour, Watched: time.Hour}, Alive,
		},
		"unreadable beats":        {Case{Record: vouching, LeaseAge: 604 * s, Watched: 604 * s}, Alive},
		"ProfileStore, 630 s old": {Case{Record: peer, Now: 1_750_000_630, Asked: 39 * s}, Alive},
		"ProfileStore, 631 s old": {Case{Record: peer, Now: 1_750_000_631}, Dead},
		"ProfileStore, asked 40 s ago": {
			Case{Record: peer, Now: 1_750_000_000, Asked: 40 * s}, Dead,
		},
	} {
		c.Observer.HealthyFor = time.Hour
		if got, _ := JudgeHolder(c.Case, rules); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
