package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
	"github.com/keepblox-go/keepblox/services"
)

var plotFile = flag.String("plot", "", "write BenchmarkFrameLoop's plot to this SVG file")

type playable[T any] interface {
	*T
	Play(step int)
}

// cloneable is data with a copy that was written by hand for its type.
type cloneable[T any] interface {
	playable[T]
	Clone() *T
}

var sizes = []struct {
	name  string
	bytes int
}{{"10KB", 10_000}, {"100KB", 100_000}, {"1MB", 1_000_000}, {"10MB", 10_000_000}}

// world holds the same players twice: as profiles, and under plain mutexes.
type world[T any, P playable[T]] struct {
	runtime  *slicedRuntime
	store    *keepblox.Store[T]
	profiles []*keepblox.Profile[T]
	plain    []*T
	mutexes  []sync.Mutex
	step     int
}

// newWorld has enough players that each is out of the processor's cache by its turn.
func newWorld[T any, P playable[T]](
	b *testing.B, url string, data *T, size int, config ...keepblox.Config,
) *world[T, P] {
	rt := &slicedRuntime{Runtime: services.RealRuntime()}
	srv := must(keepblox.NewServer(open(b, url), keepblox.ServerOptions{
		Runtime: rt,
		Config:  append(config, keepblox.Config{})[0],
	}))
	store := must(keepblox.NewStore(srv, "Players", keepblox.StoreOptions[T]{
		Template:      *data,
		CompressAbove: 3_000_000,
	}))
	n := min(max(32_000_000/size, 4), 64)
	w := &world[T, P]{runtime: rt, store: store, profiles: loadAll(store, n), mutexes: make([]sync.Mutex, n)}
	for _, p := range w.profiles {
		w.plain = append(w.plain, new(p.Data()))
		for range 2 { // a playing profile has been copied before
			w.play(len(w.plain) - 1)
			check(p.Save(ctx))
		}
	}
	return w
}

func (w *world[T, P]) play(i int) {
	w.step++
	check(w.profiles[i].Mutate(func(d *T) { P(d).Play(w.step) }))
}

func (w *world[T, P]) playPlain(i int) {
	w.step++
	w.mutexes[i].Lock()
	defer w.mutexes[i].Unlock()
	P(w.plain[i]).Play(w.step)
}

func (w *world[T, P]) marshalUnderLock(i int) {
	w.mutexes[i].Lock()
	defer w.mutexes[i].Unlock()
	must(json.Marshal(w.plain[i]))
}

// cloneThenMarshal is the best that a game can do by hand, as it holds the mutex only for a copy.
func cloneThenMarshal[T any, P cloneable[T]](w *world[T, P], i int) {
	w.mutexes[i].Lock()
	clone := P(w.plain[i]).Clone()
	w.mutexes[i].Unlock()
	must(json.Marshal(clone))
}

// longestWait repeats the game's call while a save runs, and returns the slowest.
func longestWait(game, save func()) (longest time.Duration) {
	var saved atomic.Bool
	game()
	go func() {
		save()
		saved.Store(true)
	}()
	for !saved.Load() {
		longest = max(longest, timed(game))
	}
	return longest
}

func benchWait[T any, P cloneable[T]](b *testing.B, build func(int) *T, size int) {
	w := newWorld[T, P](b, sqliteURL(b), build(size), size)
	var ours, cloning, locking times
	for round := range min(max(60_000_000/size, 12), 200) {
		i := round % len(w.profiles)
		ours = append(ours, longestWait(func() { w.play(i) }, func() { check(w.profiles[i].Save(ctx)) }))
		cloning = append(cloning, longestWait(func() { w.playPlain(i) }, func() { cloneThenMarshal(w, i) }))
		// This player is half a rotation away, as the clone has just brought the other into the cache.
		j := (i + len(w.plain)/2) % len(w.plain)
		locking = append(locking, longestWait(func() { w.playPlain(j) }, func() { w.marshalUnderLock(j) }))
	}
	reportMillis(b, ours.at(0.5), "wait")
	reportMillis(b, cloning.at(0.5), "clone-wait")
	reportMillis(b, locking.at(0.5), "marshal-wait")
	report(b, float64(cloning.at(0.5))/float64(ours.at(0.5)), "x-clone")
	report(b, float64(locking.at(0.5))/float64(ours.at(0.5)), "x-marshal")
}

// BenchmarkWait is the median, over saves, of the longest wait that the game sees.
func BenchmarkWait(b *testing.B) {
	b.Run("original/841594", func(b *testing.B) { benchWait(b, shapes.NewOriginal, shapes.OriginalBytes) })
	for _, size := range sizes {
		b.Run("original/"+size.name, func(b *testing.B) { benchWait(b, shapes.NewOriginal, size.bytes) })
		b.Run("mixed/"+size.name, func(b *testing.B) { benchWait(b, shapes.NewMixed, size.bytes) })
		b.Run("maps/"+size.name, func(b *testing.B) { benchWait(b, shapes.NewMaps, size.bytes) })
		b.Run("untyped/"+size.name, func(b *testing.B) { benchWait(b, shapes.NewUntyped, size.bytes) })
	}
}

// slicedRuntime notices when checking or encoding first pauses, which is after the copy.
type slicedRuntime struct {
	services.Runtime
	paused atomic.Bool
}

func (r *slicedRuntime) Yield() {
	r.paused.Store(true)
	r.Runtime.Yield()
}

func (r *slicedRuntime) awaitRest() {
	for r.paused.Swap(false) {
		time.Sleep(200 * time.Millisecond)
	}
}

// longestSlice is the longest that another goroutine goes without the one
// processor, from that pause until the work ends. The collector's work counts.
func (r *slicedRuntime) longestSlice(work func()) (longest time.Duration) {
	var done atomic.Bool
	r.paused.Store(false)
	go func() {
		work()
		done.Store(true)
	}()
	for !done.Load() {
		copied := r.paused.Load()
		if gap := timed(runtime.Gosched); copied {
			longest = max(longest, gap)
		}
	}
	return longest
}

// benchSlices keeps saves and beats apart, or the copy that starts one would
// count as a slice of the other.
func benchSlices[T any, P playable[T]](b *testing.B, build func(int) *T, size int) {
	measure := func(name string, rounds int, config keepblox.Config, work func(*keepblox.Profile[T])) {
		w := newWorld[T, P](b, "memory:", build(size), size, config)
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		var longest times
		for round := range rounds {
			i := round % len(w.profiles)
			w.runtime.awaitRest()
			w.play(i)
			longest = append(longest, w.runtime.longestSlice(func() { work(w.profiles[i]) }))
		}
		reportMillis(b, longest.at(0.5), name)
		check(w.store.Close(ctx))
	}
	measure("save-slice", 12, keepblox.Config{Heartbeat: time.Minute}, func(p *keepblox.Profile[T]) {
		check(p.Save(ctx))
	})
	measure("beat-slice", 6, keepblox.Config{}, func(*keepblox.Profile[T]) { time.Sleep(time.Second) })
}

// BenchmarkSlices runs on one processor, and in memory so that the database's work is left out.
func BenchmarkSlices(b *testing.B) {
	for _, size := range sizes[2:] {
		b.Run("original/"+size.name, func(b *testing.B) { benchSlices(b, shapes.NewOriginal, size.bytes) })
		b.Run("mixed/"+size.name, func(b *testing.B) { benchSlices(b, shapes.NewMixed, size.bytes) })
		b.Run("untyped/"+size.name, func(b *testing.B) { benchSlices(b, shapes.NewUntyped, size.bytes) })
	}
}

// BenchmarkFrameLoop runs 60 frames a second that each change eight 1 MB
// profiles, while another goroutine saves one every 100 ms.
func BenchmarkFrameLoop(b *testing.B) {
	w := newWorld[shapes.Mixed](b, sqliteURL(b), shapes.NewMixed(1_000_000), 4_000_000)
	ours := frameLoop(len(w.profiles), w.play, func(i int) { check(w.profiles[i].Save(ctx)) })
	cloning := frameLoop(len(w.profiles), w.playPlain, func(i int) { cloneThenMarshal(w, i) })
	locking := frameLoop(len(w.profiles), w.playPlain, w.marshalUnderLock)
	for prefix, frames := range map[string]times{"": ours, "clone-": cloning, "marshal-": locking} {
		reportMillis(b, frames.at(1), prefix+"longest-frame")
		reportMillis(b, frames.at(0.99), prefix+"frame-p99")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	w = newWorld[shapes.Mixed](b, "memory:", shapes.NewMixed(1_000_000), 4_000_000)
	w.play(0)
	reportMillis(b, w.runtime.longestSlice(func() { check(w.profiles[0].Save(ctx)) }), "longest-slice")
	if *plotFile != "" {
		check(os.WriteFile(*plotFile, []byte(plot(ours, cloning, locking)), 0o644))
	}
}

func frameLoop(players int, play, save func(i int)) (frames times) {
	var over atomic.Bool
	var saver sync.WaitGroup
	saver.Go(func() {
		for i := 0; !over.Load(); i++ {
			time.Sleep(100 * time.Millisecond)
			save(i % players)
		}
	})
	ticker := time.NewTicker(time.Second / 60)
	defer ticker.Stop()
	for range 600 {
		<-ticker.C
		frames = append(frames, timed(func() {
			for i := range players {
				play(i)
			}
		}))
	}
	over.Store(true)
	saver.Wait()
	return frames
}

// plot draws each frame's time as a bar, in one panel for each way of saving.
func plot(ours, cloning, locking times) string {
	const left, width, height = 50.0, 720.0, 120.0
	top := max(ours.at(1), cloning.at(1), locking.at(1)).Truncate(time.Millisecond) + time.Millisecond
	var svg strings.Builder
	svg.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 790 530" ` +
		`font-family="sans-serif" font-size="13">` +
		`<rect width="790" height="530" fill="#fff"/>`)
	panel := func(frames times, title, colour string, floor float64) {
		fmt.Fprintf(&svg, `<text x="%g" y="%g" font-weight="bold">%s: longest frame %.2f ms</text>`,
			left, floor-height-10, title, frames.at(1).Seconds()*1000)
		fmt.Fprintf(&svg, `<path d="M%g %gv%gh%g" fill="none" stroke="#888"/>`, left, floor-height, height, width)
		fmt.Fprintf(&svg, `<g text-anchor="end"><text x="45" y="%g">%v</text><text x="45" y="%g">0</text></g>`+
			`<path stroke="%s" d="`,
			floor-height+10, top, floor, colour)
		for i, frame := range frames {
			fmt.Fprintf(&svg, "M%.1f %gv-%.1f",
				left+1+width*float64(i)/float64(len(frames)), floor, height*float64(frame)/float64(top))
		}
		svg.WriteString(`"/>`)
	}
	panel(locking, "json.Marshal under a mutex", "#c2410c", 155)
	panel(cloning, "A hand-written clone under a mutex, marshalled outside it", "#4d7c0f", 325)
	panel(ours, "KeepBlox", "#1d4ed8", 495)
	svg.WriteString(`<text x="410" y="517" text-anchor="middle">600 frames at 60 Hz</text></svg>` + "\n")
	return svg.String()
}
