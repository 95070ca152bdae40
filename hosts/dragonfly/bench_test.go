package dragonfly_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/hosts/dragonfly/internal/network"
)

func reportMillis(b *testing.B, d time.Duration, name string) {
	b.ReportMetric(float64(d)/float64(time.Millisecond), name+"-ms")
}

// BenchmarkKill is how much play a kill -9 loses. A player finds a diamond every few milliseconds, and her server is
// killed at a random moment. The loss is the age of the first diamond that she lacks on the other server.
func BenchmarkKill(b *testing.B) {
	const kills = 15
	settings := network.Settings{Backend: sqliteURL(b), World: "red"}
	playing := startNode(b, settings)
	playing.join("ana")
	var losses []time.Duration
	for range kills {
		next, had := startNode(b, settings), playing.look("ana").Diamonds
		var foundAt []time.Time
		for end := time.Now().Add(time.Second + rand.N(time.Second)); time.Now().Before(end); {
			time.Sleep(15 * time.Millisecond)
			foundAt = append(foundAt, time.Now())
			playing.ask(network.Add, "ana", 1)
		}
		killedAt := time.Now()
		playing.Kill()
		next.join("ana")
		kept := next.look("ana").Diamonds - had
		losses = append(losses, killedAt.Sub(append(foundAt, killedAt)[kept]))
		playing = next
	}
	slices.Sort(losses)
	reportMillis(b, losses[kills/2], "median-loss")
	reportMillis(b, losses[kills-1], "worst-loss")
}

// BenchmarkWorld is what 100 players cost their world's goroutine. Each has a full inventory and ender chest, armour
// and effects. They stand still, or each swaps two stacks at every tick.
func BenchmarkWorld(b *testing.B) {
	const players, length = 100, 10 * time.Second
	n := startNode(b, network.Settings{Backend: sqliteURL(b), World: "red"})
	n.joinMany(players)
	fullPages := len(samples()) / network.PageSize
	for i := range players {
		n.ask(network.Fill, numbered(i), i%fullPages)
		n.ask(network.Equip, numbered(i), 0)
	}
	measure := func(b *testing.B) {
		time.Sleep(2 * time.Second)
		n.ask(network.Visits, "", 0)
		time.Sleep(length)
		visits := n.ask(network.Visits, "", 0).Visits
		reportMillis(b, visits.Total/(length/network.Tick), "per-tick")
		reportMillis(b, visits.Total/time.Duration(visits.Count), "mean-visit")
		reportMillis(b, visits.Longest, "longest-visit")
		b.ReportMetric(float64(visits.Count), "visits")
		b.ReportMetric(float64(visits.Long), "visits-over-2ms")
	}
	b.Run("still", measure)
	n.ask(network.Shuffle, "", 0)
	b.Run("shuffling", measure)
}
