package wire_test

import (
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/wire"
)

const s = time.Second

func TestJudgeServer(t *testing.T) {
	sound := wire.ObserverHealth{Sound: time.Hour}
	beat := func(silence time.Duration) wire.Beat {
		return wire.Beat{Found: true, Silence: silence, Watched: min(silence, 8*s), Interval: 4 * s}
	}
	with := func(b wire.Beat, change func(*wire.Beat)) wire.Beat {
		change(&b)
		return b
	}
	unlocked := with(beat(0), func(b *wire.Beat) { b.Unlocked = true })
	for name, c := range map[string]struct {
		beat         wire.Beat
		footing      wire.ObserverHealth
		load, strict wire.Verdict
	}{
		"fresh":                             {beat(s), sound, wire.Alive, wire.Alive},
		"late":                              {beat(7 * s), sound, wire.Suspect, wire.Alive},
		"two beats missed":                  {beat(8 * s), sound, wire.Dead, wire.Alive},
		"silent for a minute":               {beat(60 * s), sound, wire.Dead, wire.Dead},
		"the service's clock has stepped":   {with(beat(time.Hour), func(b *wire.Beat) { b.Watched = s }), sound, wire.Dead, wire.Suspect},
		"undated, and not yet seen to move": {with(beat(s), func(b *wire.Beat) { b.Undated = true }), sound, wire.Alive, wire.Suspect},
		"frozen":                            {with(beat(time.Hour), func(b *wire.Beat) { b.Locked = true }), sound, wire.Dead, wire.Alive},
		"gone":                              {wire.Beat{Gone: true}, wire.ObserverHealth{}, wire.Dead, wire.Dead},
		"disconnected":                      {unlocked, wire.ObserverHealth{}, wire.Dead, wire.Alive},
		"disconnected, as the judge was":    {unlocked, wire.ObserverHealth{Sound: s, Break: s}, wire.Suspect, wire.Alive},
		"the judge has just started":        {beat(time.Hour), wire.ObserverHealth{Sound: 7 * s}, wire.Suspect, wire.Suspect},
		"just after a shared outage":        {beat(time.Hour), wire.ObserverHealth{Sound: 27 * s, Break: 20 * s}, wire.Suspect, wire.Suspect},
		"a while after a shared outage":     {beat(time.Hour), wire.ObserverHealth{Sound: 28 * s, Break: 20 * s}, wire.Dead, wire.Suspect},
		"no beat, just noticed":             {wire.Beat{Silence: time.Hour, Interval: 4 * s}, sound, wire.Suspect, wire.Suspect},
		"no beat, for two of its periods":   {wire.Beat{Silence: 8 * s, Watched: 8 * s, Interval: 4 * s}, sound, wire.Dead, wire.Alive},
	} {
		load, _ := wire.JudgeServer(c.beat, c.footing, false)
		strict, _ := wire.JudgeServer(c.beat, c.footing, true)
		if load != c.load || strict != c.strict {
			t.Errorf("%s: got %d and %d, want %d and %d", name, load, strict, c.load, c.strict)
		}
	}
}

func TestJudgeHolder(t *testing.T) {
	peer := parse(t, luauRecord)
	vouching, withdrawn := peer.Taken("a", "guid", true, 0), peer.Taken("a", "guid", false, 0)
	silent, moving := &wire.Beat{Found: true, Silence: time.Hour, Interval: 4 * s}, &wire.Beat{Found: true, Interval: 4 * s}
	rules := wire.Rules{Death: 605 * s, Chance: 18 * s, Steal: 40 * s, Stale: 630 * s}
	for name, c := range map[string]struct {
		wire.Case
		want wire.Verdict
	}{
		"silent, and vouches":             {wire.Case{Record: vouching, Beat: silent}, wire.Dead},
		"silent, and said that it may be": {wire.Case{Record: withdrawn, Beat: silent, LeaseAge: 604 * s, Watched: time.Hour}, wire.Alive},
		"its lease has died":              {wire.Case{Record: withdrawn, Beat: silent, LeaseAge: 605 * s, Watched: 18 * s}, wire.Dead},
		"an old lease, just noticed":      {wire.Case{Record: vouching, LeaseAge: time.Hour, Watched: 17 * s}, wire.Suspect},
		"an old lease and a moving beat":  {wire.Case{Record: withdrawn, Beat: moving, LeaseAge: time.Hour, Watched: time.Hour}, wire.Alive},
		"unreadable beats":                {wire.Case{Record: vouching, LeaseAge: 604 * s, Watched: 604 * s}, wire.Alive},
		"ProfileStore, 630 s old":         {wire.Case{Record: peer, Now: 1_750_000_630, Asked: 39 * s}, wire.Alive},
		"ProfileStore, 631 s old":         {wire.Case{Record: peer, Now: 1_750_000_631}, wire.Dead},
		"ProfileStore, asked 40 s ago":    {wire.Case{Record: peer, Now: 1_750_000_000, Asked: 40 * s}, wire.Dead},
	} {
		c.Observer.Sound = time.Hour
		if got, _ := wire.JudgeHolder(c.Case, rules); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
