//go:build unix

package bench

import (
	"encoding/json"
	"runtime"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
)

// BenchmarkFootprint is the live memory of an open 30 KB profile that is being played and saved, over
// that of its Go value alone. It takes the larger of two moments: after saves, and amid unsaved play.
func BenchmarkFootprint(b *testing.B) {
	b.Run("lists", func(b *testing.B) { benchFootprint(b, shapes.NewLists(30_000)) })
	b.Run("mixed", func(b *testing.B) { benchFootprint(b, shapes.NewMixed(30_000)) })
}

const footprintPlayers = 500

func benchFootprint(b *testing.B, data *shapes.Mixed) {
	_, store := newStore(b, postgresURL(b), keepblox.StoreOptions[shapes.Mixed]{Template: *data})
	// New players would share their strings with the template, so these are returning ones.
	together(footprintPlayers, func(i int) { check(must(store.Load(ctx, key(i))).Release(ctx)) })

	before := memoryInUse()
	profiles := loadAll(store, footprintPlayers)
	together(footprintPlayers, func(i int) {
		for step := range 10 {
			check(profiles[i].Edit(ctx, func(d *shapes.Mixed) error {
				d.Play(step)
				return nil
			}))
			check(profiles[i].Mutate(func(d *shapes.Mixed) { d.Play(10 + step) }))
			check(profiles[i].Save(ctx))
		}
	})
	saved := (memoryInUse() - before) / footprintPlayers
	for step := range 8 {
		for _, p := range profiles {
			check(p.Mutate(func(d *shapes.Mixed) { d.Play(20 + step) }))
		}
		time.Sleep(250 * time.Millisecond)
	}
	playing := (memoryInUse() - before) / footprintPlayers
	runtime.KeepAlive(profiles)

	value := valueBytes(data)
	report(b, saved/1000, "saved-KB")
	report(b, playing/1000, "playing-KB")
	report(b, value/1000, "value-KB")
	report(b, max(saved, playing)/value, "x-value")
}

// valueBytes is the memory that the data takes once encoding/json has decoded it.
func valueBytes(data *shapes.Mixed) float64 {
	text := must(json.Marshal(data))
	before := memoryInUse()
	values := make([]shapes.Mixed, footprintPlayers)
	for i := range values {
		check(json.Unmarshal(text, &values[i]))
	}
	after := memoryInUse()
	runtime.KeepAlive(values)
	return (after - before) / footprintPlayers
}
