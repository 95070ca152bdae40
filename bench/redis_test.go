//go:build unix

package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/examples/arena"
	"github.com/keepblox-go/keepblox/internal/testservers"
)

// BenchmarkKillWithRedis kills a game server and a Redis that keeps nothing on disk at one moment, and
// loads a player elsewhere while Redis is still away.
func BenchmarkKillWithRedis(b *testing.B) {
	const renewFallback = 5 * time.Second
	redis := testservers.StartValkey(b)
	url := postgresURL(b) + "&redis=" + redis.URL()
	survivor := startArena(b, url, "survivor")
	var waits, losses times
	for i := range 10 {
		victim, player := startArena(b, url, fmt.Sprint("victim", i)), key(i)
		join(victim, player)
		time.Sleep(renewFallback + rand.N(renewFallback))
		var joined arena.Event
		waits = append(waits, timed(func() {
			victim.Kill()
			check(redis.Kill())
			joined = join(survivor, player)
		}))
		losses = append(losses, lost(victim.Played(player), joined))
		check(redis.Start())
	}
	reportMillis(b, waits.at(1), "worst-takeover")
	reportMillis(b, losses.at(0.5), "loss-p50")
	reportMillis(b, losses.at(1), "worst-loss")
}
