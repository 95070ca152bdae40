//go:build unix

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
)

// BenchmarkEngine is what 100 attached players cost a thread that ticks 20 times a second.
// The engine holds each player's whole data, and changes it at every tick.
func BenchmarkEngine(b *testing.B) {
	for _, size := range []int{3000, 30_000} {
		b.Run(fmt.Sprintf("%dKB", size/1000), func(b *testing.B) {
			const players, ticks, tick = 100, 120, 50 * time.Millisecond
			_, store := newStore(b, sqliteURL(b), mixed(size))
			profiles, states := loadAll(store, players), make([]shapes.Mixed, players)
			queue := make(chan func(), 16)
			for i, p := range profiles {
				check(p.Attach(keepblox.Engine[shapes.Mixed]{
					Run:    func(f func()) { queue <- f },
					Pull:   func(d *shapes.Mixed) { *d = states[i] },
					Push:   func(d *shapes.Mixed) { states[i] = *d },
					Stop:   func(error) {},
					Thread: queue,
				}))
			}
			var visits times
			var busy time.Duration
			clock := time.NewTicker(tick)
			defer clock.Stop()
			for step := 0; step < ticks; {
				select {
				case visit := <-queue:
					took := timed(visit)
					if step >= ticks/4 {
						visits, busy = append(visits, took), busy+took
					}
				case <-clock.C:
					step++
					for i := 0; i < players && step >= ticks/8; i++ {
						states[i].Play(step)
					}
				}
			}
			check(store.Close(ctx))
			reportMillis(b, busy/(ticks*3/4), "per-tick")
			reportTimes(b, visits, "visit")
			reportMillis(b, slices.Max(visits), "longest-visit")
		})
	}
}
