package nakama

import (
	"fmt"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/bench/shapes"
)

// BenchmarkSaves has savers change their data and wait until it is durable, over and
// over. "nakama" writes from a cached version; "nakama-read" reads first.
func BenchmarkSaves(b *testing.B) {
	nearAndFar(b, func(b *testing.B, s site) {
		for _, c := range []struct{ size, savers int }{{2000, 1}, {2000, 64}, {2000, 1000}, {30_000, 1000}} {
			b.Run(fmt.Sprintf("%dKB/savers=%d", c.size/1000, c.savers), func(b *testing.B) {
				compareSaves(b, s, c.size, c.savers)
			})
		}
	})
}

func compareSaves(b *testing.B, s site, size, savers int) {
	const turn = 1200 * time.Millisecond
	nakama := newEngine(b, s, savers, size)
	pool := nakama.tunePool()

	_, players := newStore(b, s.reach(b, s.server.NewDatabase(b)), size)
	profiles, steps := load(players, 0, savers), make([]int, savers)
	save := func(i int) {
		steps[i]++
		check(profiles[i].Mutate(func(d *shapes.Mixed) { d.Play(steps[i]) }))
		check(profiles[i].Save(ctx))
	}
	new(rounds).run(savers, turn/4, save)

	var ours, cached, reading rounds
	for range 3 {
		cached.run(savers, turn, nakama.write)
		ours.run(savers, turn, save)
	}
	reading.run(savers, turn, nakama.readAndWrite)

	ours.report(b, "keepblox")
	cached.report(b, "nakama")
	reading.report(b, "nakama-read")
	b.ReportMetric(float64(pool), "nakama-pool")
	b.ReportMetric(ours.rate()/cached.rate(), "x-nakama")
}
