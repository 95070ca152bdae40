package shapes_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/bench/shapes"
	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/internal/shape"
)

type playable[T any] interface {
	*T
	Play(step int)
}

func BenchmarkPlan(b *testing.B) {
	for _, size := range []int{2_000, 1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			original := size
			if size == 1_000_000 {
				original = shapes.OriginalBytes
			}
			benchShape(b, "original", original, shapes.NewOriginal)
			benchShape(b, "mixed", size, shapes.NewMixed)
			benchShape(b, "slices", size, shapes.NewSlices)
			benchShape(b, "maps", size, shapes.NewMaps)
			benchShape(b, "untyped", size, shapes.NewUntyped)
		})
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func decode[T any](plan *shape.Plan[T], text []byte) *T {
	return must(plan.Decode(text, shape.DecodeOptions[T]{})).Data
}

func encode[T any](plan *shape.Plan[T], data *T, pause func()) []byte {
	return must(must(plan.Encode(data, shape.UnknownFields{}, pause)).Exact())
}

func diff[T any](plan *shape.Plan[T], base, next *T, pause func()) []byte {
	edits, ok := plan.Diff(base, next, shape.UnknownFields{}, pause)
	if !ok {
		panic("the diff gave up")
	}
	return edits
}

func benchShape[T any, P playable[T]](b *testing.B, name string, size int, build func(int) P) {
	b.Run(name, func(b *testing.B) {
		plan := must(shape.For[T]())
		live, base := build(size), new(T)
		plan.Copy(base, live)
		live.Play(1)
		text := encode(plan, live, nil)
		edits := diff(plan, base, live, nil)
		played, spare := build(size), new(T)
		for step := range size / 100 {
			played.Play(step)
		}

		b.Run("ColdCopy", func(b *testing.B) { benchColdCopy[T, P](b, plan, text) })
		b.Run("LongestSlice", func(b *testing.B) {
			benchSlices(b, func(pause func()) {
				diff(plan, base, live, pause)
				pack.Compress(encode(plan, live, pause), pause)
			})
		})
		for _, op := range []struct {
			name string
			run  func()
		}{
			{"FreshCopy", func() { plan.Copy(new(T), live) }},
			{"CopyAfterMuchPlay", func() {
				plan.Copy(spare, played)
				plan.Copy(spare, live)
			}},
			{"Checkpoint", func() { plan.Checkpoint(live).Release() }},
			{"Rollback", func() {
				saved := plan.Checkpoint(live)
				saved.Restore()
				saved.Release()
			}},
			{"Diff", func() { diff(plan, base, live, nil) }},
			{"Encode", func() { encode(plan, live, nil) }},
			{"Decode", func() { decode(plan, text) }},
			{"Fingerprint", func() { must(delta.Fingerprint(text, nil)) }},
			{"Apply", func() { must(delta.Apply(text, edits)) }},
		} {
			b.Run(op.name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					op.run()
				}
			})
		}
	})
}

// benchColdCopy takes 40 MB of profiles in turn, so that none is in the caches,
// and reports the median of a copy into a reused shadow and of json.Marshal.
func benchColdCopy[T any, P playable[T]](b *testing.B, plan *shape.Plan[T], text []byte) {
	count := max(4, 40_000_000/len(text))
	lives, shadows := make([]*T, count), make([]T, count)
	for i := range lives {
		lives[i] = decode(plan, text)
		plan.Copy(&shadows[i], lives[i])
	}
	var copies, marshals []time.Duration
	for step := 0; b.Loop(); step++ {
		i := step % count
		P(lives[i]).Play(step + 2)
		start := time.Now()
		plan.Copy(&shadows[i], lives[i])
		copied := time.Now()
		must(json.Marshal(lives[(i+count/2)%count]))
		copies, marshals = append(copies, copied.Sub(start)), append(marshals, time.Since(copied))
	}
	b.ReportMetric(median(copies), "ns/op")
	b.ReportMetric(median(marshals), "marshal-ns")
	b.ReportMetric(median(marshals)/median(copies), "x-faster")
}

// benchSlices reports the median, over saves, of the longest time between two pauses.
func benchSlices(b *testing.B, save func(pause func())) {
	var worst []time.Duration
	for b.Loop() {
		last, longest := time.Now(), time.Duration(0)
		pause := func() { longest, last = max(longest, time.Since(last)), time.Now() }
		save(pause)
		pause()
		worst = append(worst, longest)
	}
	b.ReportMetric(median(worst), "ns/op")
}

func median(d []time.Duration) float64 {
	slices.Sort(d)
	return float64(d[len(d)/2])
}
