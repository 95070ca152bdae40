package liveness

import (
	"time"

	"github.com/keepblox-go/keepblox/services"
)

// Keepalive is what the database knows of a server whose beats are kept elsewhere. A server that is
// only cut off from the beat store keeps its lock there, and goes on sending keepalives.
type Keepalive struct {
	services.Keepalive
	Lock      services.Lock
	Heartbeat time.Duration // the interval of the server's beats
	// Watched is how long the observer has seen neither a beat nor a keepalive, while the database has
	// answered all of its calls.
	Watched time.Duration
}

// judgeKeepalive is JudgeHolder by the database's evidence alone. Without any, the holder is alive.
func judgeKeepalive(c Case, rules Rules) (Verdict, time.Duration) {
	k := c.Keepalive
	switch {
	case k == nil || k.Lock == services.LockHeld:
		return Alive, rules.Death
	case k.Lock == services.LockDead || k.Lock == services.LockFreed && !k.SharedOutage && !rules.Strict:
		// The wait gives a beat store that was away for a moment the time to show the last snapshot.
		return deadAfter(2*k.Heartbeat - k.Watched)
	}
	// A write of the record shows life as well as a keepalive does.
	beat := Beat{Found: k.Seq > 0, Silence: c.LeaseAge, Watched: k.Watched, Interval: k.Interval}
	if beat.Found {
		beat.Silence = min(beat.Silence, max(k.Age, k.Watched))
	}
	// The observer's beats do not go to the database, so only its reads show that the database works.
	return JudgeServer(beat, ObserverHealth{HealthyFor: k.Watched}, rules.Strict)
}
