//go:build unix

package bench

import (
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/bench/shapes"
)

// BenchmarkCosts is what each operation costs as a mixed profile grows.
func BenchmarkCosts(b *testing.B) {
	for _, size := range sizes {
		b.Run(size.name, func(b *testing.B) {
			w := newWorld[shapes.Mixed](b, sqliteURL(b), shapes.NewMixed(size.bytes), size.bytes)
			var updates, copies, saves, loads times
			for i, p := range w.profiles {
				updates = append(updates, timed(func() {
					check(p.Update(func(d *shapes.Mixed) error { d.Play(i); return nil }))
				}))
				copies = append(copies, timed(func() { p.Data() }))
				saves = append(saves, timed(func() { check(p.Save(ctx)) }))
				check(p.Release(ctx))
				loads = append(loads, timed(func() { w.profiles[i] = must(w.store.Load(ctx, key(i))) }))
			}
			reportMillis(b, updates.at(0.5), "update")
			reportMillis(b, copies.at(0.5), "data")
			reportMillis(b, saves.at(0.5), "save")
			reportMillis(b, loads.at(0.5), "load")

			// One change and one beat for each profile, every half second.
			beats := func(n int) time.Duration {
				start := cpuTime()
				for range n {
					for i := range w.profiles {
						w.play(i)
					}
					time.Sleep(500 * time.Millisecond)
				}
				return (cpuTime() - start) / time.Duration(n*len(w.profiles))
			}
			beats(4)
			reportMillis(b, beats(6), "beat-cpu")
		})
	}
}
