//go:build unix

package bench

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	sdkmetric "go.opentelemetry.io/otel/sdk/metric"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
)

// BenchmarkMutate changes each of 10,000 open profiles in turn, with beats running.
func BenchmarkMutate(b *testing.B) {
	const n = 10_000
	_, store := newStore(b, sqliteURL(b), mixed(1000))
	profiles := loadAll(store, n)

	type locked struct {
		sync.Mutex
		data *shapes.Mixed
	}
	mutexes := make([]*locked, n)
	for i := range n {
		mutexes[i] = &locked{data: new(shapes.Mixed)}
	}
	ways := []func(i int){
		func(i int) { check(profiles[i].Mutate(func(d *shapes.Mixed) { d.Coins++ })) },
		func(i int) { mutexes[i].Lock(); mutexes[i].data.Coins++; mutexes[i].Unlock() },
		func(i int) { check(profiles[i].Update(func(d *shapes.Mixed) error { d.Coins++; return nil })) },
	}
	nanos := make([][]float64, len(ways))
	for range 9 {
		for w, way := range ways {
			for range 5 {
				nanos[w] = append(nanos[w], float64(timed(func() {
					for i := range n {
						way(i)
					}
				}))/n)
			}
		}
	}
	for w, name := range []string{"mutate", "mutex", "update"} {
		report(b, median(nanos[w]), name+"-ns")
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// play changes every profile perSecond times a second, and returns the share of
// a core that the process used and the worst exposure that it saw.
func play(
	srv *keepblox.Server,
	profiles []*keepblox.Profile[shapes.Mixed],
	change func(*shapes.Mixed, int),
	perSecond int,
	span time.Duration,
) (cores float64, worst time.Duration) {
	frames := time.NewTicker(time.Second / time.Duration(perSecond))
	defer frames.Stop()
	start, cpu := time.Now(), cpuTime()
	for step := 1; time.Since(start) < span; step++ {
		<-frames.C
		for _, p := range profiles {
			check(p.Mutate(func(d *shapes.Mixed) { change(d, step) }))
		}
		if step%3 == 0 && time.Since(start) > time.Second {
			worst = max(worst, srv.Health().Exposure)
		}
	}
	return float64(cpuTime()-cpu) / float64(time.Since(start)), worst
}

// BenchmarkSteadyPlay is the cost of keeping changing profiles crash-safe, the game's
// own changes included. Scattered changes soon reach every item in the inventory.
func BenchmarkSteadyPlay(b *testing.B) {
	for _, changes := range []struct {
		name string
		play func(*shapes.Mixed, int)
	}{{"one-field", func(d *shapes.Mixed, _ int) { d.Coins++ }}, {"scattered", (*shapes.Mixed).Play}} {
		b.Run(changes.name, func(b *testing.B) {
			onEachBackend(b, func(b *testing.B, url string) {
				srv, store := newStore(b, url, mixed(2000))
				profiles := loadAll(store, 10_000)
				play(srv, profiles, changes.play, 20, 2*time.Second)
				cores, worst := play(srv, profiles, changes.play, 20, 6*time.Second)
				report(b, cores, "cores")
				reportMillis(b, worst, "worst-exposure")
			})
		})
	}
}

func memoryInUse() float64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

// watchExposure returns the server's exposure at every 40 ms while run runs.
func watchExposure(srv *keepblox.Server, run func()) (seen times) {
	var over atomic.Bool
	together(2, func(i int) {
		if i == 0 {
			run()
			over.Store(true)
		}
		for ; i == 1 && !over.Load(); time.Sleep(40 * time.Millisecond) {
			seen = append(seen, srv.Health().Exposure)
		}
	})
	return seen
}

// BenchmarkOpenProfiles joins players at once, has 10,000 at a time play until all
// have, and shuts down with every profile changed.
func BenchmarkOpenProfiles(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			onEachBackend(b, func(b *testing.B, url string) {
				srv, store := newStore(b, url, mixed(1000))
				before := memoryInUse()
				var profiles []*keepblox.Profile[shapes.Mixed]
				reportMillis(b, timed(func() { profiles = loadAll(store, n) }), "join")
				exposures := watchExposure(srv, func() {
					for playing := range slices.Chunk(profiles, 10_000) {
						play(srv, playing, (*shapes.Mixed).Play, 6, 1500*time.Millisecond)
					}
					time.Sleep(time.Second)
				})
				reportTimes(b, exposures, "exposure")
				reportMillis(b, slices.Max(exposures), "worst-exposure")
				report(b, (memoryInUse()-before)/float64(n)/1000, "KB/profile")
				reportMillis(b, timed(func() { check(srv.Shutdown(ctx)) }), "shutdown")
			})
		})
	}
}

// BenchmarkLoneSaver compares one player's Profile.Save on SQLite with a bare transaction, in turns.
func BenchmarkLoneSaver(b *testing.B) {
	const turns, turn = 10, 200 * time.Millisecond
	_, store := newStore(b, sqliteURL(b), mixed(2000))
	p, step := must(store.Load(ctx, "ada")), 0
	save := func(int) {
		step++
		check(p.Mutate(func(d *shapes.Mixed) { d.Play(step) }))
		check(p.Save(ctx))
	}
	plain := plainSaver(b)
	var ours, theirs float64
	var waits times
	for range turns {
		rate, _ := hammer(1, turn, plain)
		theirs += rate / turns
		rate, took := hammer(1, turn, save)
		ours += rate / turns
		waits = append(waits, took...)
	}
	report(b, ours, "saves/s")
	report(b, theirs, "plain-saves/s")
	report(b, ours/theirs, "x-plain")
	reportTimes(b, waits, "save")
}

// plainSaver is what a game would write by hand: the same driver and durability,
// one connection, and a prepared conditional update.
func plainSaver(b *testing.B) func(int) {
	const pragmas = "?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"
	db := must(sql.Open("sqlite", "file:"+filepath.Join(b.TempDir(), "plain.db")+pragmas))
	b.Cleanup(func() { check(db.Close()) })
	db.SetMaxOpenConns(1)
	must(db.Exec(`CREATE TABLE saves (name TEXT PRIMARY KEY, version INTEGER, value BLOB)`))
	update := must(db.Prepare(`UPDATE saves SET version = version + 1, value = ? WHERE name = ? AND version = ?`))
	data, version := shapes.NewMixed(2000), 0
	must(db.Exec(`INSERT INTO saves VALUES ('ada', 0, ?)`, must(json.Marshal(data))))
	return func(int) {
		data.Play(version + 1)
		if must(must(update.Exec(must(json.Marshal(data)), "ada", version)).RowsAffected()) != 1 {
			panic("the plain save missed its version")
		}
		version++
	}
}

// BenchmarkMetrics saves in memory, where what metrics add shows most.
func BenchmarkMetrics(b *testing.B) {
	var profiles []*keepblox.Profile[shapes.Mixed]
	for _, options := range []keepblox.ServerOptions{
		{},
		{MeterProvider: sdkmetric.NewMeterProvider(sdkmetric.WithReader(sdkmetric.NewManualReader()))},
	} {
		store := must(keepblox.NewStore(must(keepblox.NewServer(open(b, "memory:"), options)), "Players", mixed(2000)))
		profiles = append(profiles, must(store.Load(ctx, "ada")))
	}
	var saves, mutates [2]times
	for step := range 40_000 {
		i, p := step%2, profiles[step%2]
		mutates[i] = append(mutates[i], timed(func() {
			for range 20 {
				check(p.Mutate(func(d *shapes.Mixed) { d.Coins++ }))
			}
		}))
		saves[i] = append(saves[i], timed(func() { check(p.Save(ctx)) }))
	}
	report(b, 100*(float64(saves[1].at(0.5))/float64(saves[0].at(0.5))-1), "%-added-to-save")
	report(b, 100*(float64(mutates[1].at(0.5))/float64(mutates[0].at(0.5))-1), "%-added-to-mutate")
}
