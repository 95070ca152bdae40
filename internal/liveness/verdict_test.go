package liveness_test

import (
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/wire"
)

const s = time.Second

func TestJudgeServer(t *testing.T) {
	sound := liveness.ObserverHealth{Sound: time.Hour}
	beat := func(silence time.Duration) liveness.Beat {
		return liveness.Beat{Found: true, Silence: silence, Watched: min(silence, 8*s), Interval: 4 * s}
	}
	with := func(b liveness.Beat, change func(*liveness.Beat)) liveness.Beat {
		change(&b)
		return b
	}
	unlocked := with(beat(0), func(b *liveness.Beat) { b.Unlocked = true })
	for name, c := range map[string]struct {
		beat         liveness.Beat
		footing      liveness.ObserverHealth
		load, strict liveness.Verdict
	}{
		"fresh":                             {beat(s), sound, liveness.Alive, liveness.Alive},
		"late":                              {beat(7 * s), sound, liveness.Suspect, liveness.Alive},
		"two beats missed":                  {beat(8 * s), sound, liveness.Dead, liveness.Alive},
		"silent for a minute":               {beat(60 * s), sound, liveness.Dead, liveness.Dead},
		"the service's clock has stepped":   {with(beat(time.Hour), func(b *liveness.Beat) { b.Watched = s }), sound, liveness.Dead, liveness.Suspect},
		"undated, and not yet seen to move": {with(beat(s), func(b *liveness.Beat) { b.Undated = true }), sound, liveness.Alive, liveness.Suspect},
		"frozen":                            {with(beat(time.Hour), func(b *liveness.Beat) { b.Locked = true }), sound, liveness.Dead, liveness.Alive},
		"gone":                              {liveness.Beat{Gone: true}, liveness.ObserverHealth{}, liveness.Dead, liveness.Dead},
		"disconnected":                      {unlocked, liveness.ObserverHealth{}, liveness.Dead, liveness.Alive},
		"disconnected, as the judge was":    {unlocked, liveness.ObserverHealth{Sound: s, Break: s}, liveness.Suspect, liveness.Alive},
		"the judge has just started":        {beat(time.Hour), liveness.ObserverHealth{Sound: 7 * s}, liveness.Suspect, liveness.Suspect},
		"just after a shared outage":        {beat(time.Hour), liveness.ObserverHealth{Sound: 27 * s, Break: 20 * s}, liveness.Suspect, liveness.Suspect},
		"a while after a shared outage":     {beat(time.Hour), liveness.ObserverHealth{Sound: 28 * s, Break: 20 * s}, liveness.Dead, liveness.Suspect},
		"no beat, just noticed":             {liveness.Beat{Silence: time.Hour, Interval: 4 * s}, sound, liveness.Suspect, liveness.Suspect},
		"no beat, for two of its periods":   {liveness.Beat{Silence: 8 * s, Watched: 8 * s, Interval: 4 * s}, sound, liveness.Dead, liveness.Alive},
	} {
		load, _ := liveness.JudgeServer(c.beat, c.footing, false)
		strict, _ := liveness.JudgeServer(c.beat, c.footing, true)
		if load != c.load || strict != c.strict {
			t.Errorf("%s: got %d and %d, want %d and %d", name, load, strict, c.load, c.strict)
		}
	}
}

func TestJudgeHolder(t *testing.T) {
	peer := wire.Record{Meta: wire.Meta{Count: 3, Updated: 1_750_000_000, Holder: &wire.LockOwner{Server: "job"}}}
	vouching, withdrawn := peer.Taken("a", "guid", true, 0), peer.Taken("a", "guid", false, 0)
	silent, moving := &liveness.Beat{Found: true, Silence: time.Hour, Interval: 4 * s}, &liveness.Beat{Found: true, Interval: 4 * s}
	rules := liveness.Rules{Death: 605 * s, Chance: 18 * s, Steal: 40 * s, Stale: 630 * s}
	for name, c := range map[string]struct {
		liveness.Case
		want liveness.Verdict
	}{
		"silent, and vouches":             {liveness.Case{Record: vouching, Beat: silent}, liveness.Dead},
		"silent, and said that it may be": {liveness.Case{Record: withdrawn, Beat: silent, LeaseAge: 604 * s, Watched: time.Hour}, liveness.Alive},
		"its lease has died":              {liveness.Case{Record: withdrawn, Beat: silent, LeaseAge: 605 * s, Watched: 18 * s}, liveness.Dead},
		"an old lease, just noticed":      {liveness.Case{Record: vouching, LeaseAge: time.Hour, Watched: 17 * s}, liveness.Suspect},
		"an old lease and a moving beat":  {liveness.Case{Record: withdrawn, Beat: moving, LeaseAge: time.Hour, Watched: time.Hour}, liveness.Alive},
		"unreadable beats":                {liveness.Case{Record: vouching, LeaseAge: 604 * s, Watched: 604 * s}, liveness.Alive},
		"ProfileStore, 630 s old":         {liveness.Case{Record: peer, Now: 1_750_000_630, Asked: 39 * s}, liveness.Alive},
		"ProfileStore, 631 s old":         {liveness.Case{Record: peer, Now: 1_750_000_631}, liveness.Dead},
		"ProfileStore, asked 40 s ago":    {liveness.Case{Record: peer, Now: 1_750_000_000, Asked: 40 * s}, liveness.Dead},
	} {
		c.Observer.Sound = time.Hour
		if got, _ := liveness.JudgeHolder(c.Case, rules); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
