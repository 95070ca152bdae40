//go:build unix

package bench

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
)

// BenchmarkMutate changes each of 10,000 open profiles in turn, with beats running.
func BenchmarkMutate(b *testing.B) {
	const n = 10_000
	_, store := newStore(b, sqliteURL(b), mixed(1000))
	profiles := loadAll(store, n)

	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(slog.DiscardHandler)
	}))
	type increment struct{}
	type locked struct {
		sync.Mutex
		data *shapes.Mixed
	}
	pids, mutexes := make([]*actor.PID, n), make([]*locked, n)
	for i := range n {
		data := new(shapes.Mixed)
		mutexes[i] = &locked{data: new(shapes.Mixed)}
		pids[i] = system.Root.Spawn(actor.PropsFromFunc(func(c actor.Context) {
			if _, ok := c.Message().(increment); ok {
				data.Coins++
				c.Respond(increment{})
			}
		}))
	}
	ways := []func(i int){
		func(i int) { check(profiles[i].Mutate(func(d *shapes.Mixed) { d.Coins++ })) },
		func(i int) { must(system.Root.RequestFuture(pids[i], increment{}, time.Minute).Result()) },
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
	for w, name := range []string{"mutate", "future", "mutex", "update"} {
		report(b, median(nanos[w]), name+"-ns")
	}
	report(b, median(nanos[1])/median(nanos[0]), "x-future")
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
				var worst time.Duration
				for playing := range slices.Chunk(profiles, 10_000) {
					_, exposure := play(srv, playing, (*shapes.Mixed).Play, 6, 1500*time.Millisecond)
					worst = max(worst, exposure)
				}
				time.Sleep(time.Second)
				reportMillis(b, worst, "worst-exposure")
				report(b, (memoryInUse()-before)/float64(n)/1000, "KB/profile")
				reportMillis(b, timed(func() { check(srv.Shutdown(ctx)) }), "shutdown")
			})
		})
	}
}

// BenchmarkSaves compares Profile.Save with one SQLite transaction for each save.
func BenchmarkSaves(b *testing.B) {
	for _, savers := range []int{1, 64, 1000} {
		b.Run(fmt.Sprint(savers), func(b *testing.B) {
			_, store := newStore(b, sqliteURL(b), mixed(2000))
			profiles, steps := loadAll(store, savers), make([]int, savers)
			plain := plainSaver(b, savers)
			var ours, theirs []float64
			var waits times
			for range 3 {
				rate, _ := hammer(savers, 2*time.Second, plain)
				theirs = append(theirs, rate)
				rate, waits = hammer(savers, 2*time.Second, func(i int) {
					steps[i]++
					check(profiles[i].Mutate(func(d *shapes.Mixed) { d.Play(steps[i]) }))
					check(profiles[i].Save(ctx))
				})
				ours = append(ours, rate)
			}
			report(b, median(ours), "saves/s")
			report(b, median(theirs), "plain-saves/s")
			report(b, median(ours)/median(theirs), "x-plain")
			reportTimes(b, waits, "save")
		})
	}
}

// plainSaver is what a game would write by hand: the same driver and durability,
// one connection, and a prepared conditional update.
func plainSaver(b *testing.B, savers int) func(i int) {
	const pragmas = "?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"
	db := must(sql.Open("sqlite", "file:"+filepath.Join(b.TempDir(), "plain.db")+pragmas))
	b.Cleanup(func() { check(db.Close()) })
	db.SetMaxOpenConns(1)
	must(db.Exec(`CREATE TABLE saves (name TEXT PRIMARY KEY, version INTEGER, value BLOB)`))
	update := must(db.Prepare(`UPDATE saves SET version = version + 1, value = ? WHERE name = ? AND version = ?`))
	players, versions := make([]*shapes.Mixed, savers), make([]int, savers)
	for i := range players {
		players[i] = shapes.NewMixed(2000)
		must(db.Exec(`INSERT INTO saves VALUES (?, 0, ?)`, key(i), must(json.Marshal(players[i]))))
	}
	return func(i int) {
		players[i].Play(versions[i] + 1)
		if must(must(update.Exec(must(json.Marshal(players[i])), key(i), versions[i])).RowsAffected()) != 1 {
			panic("the plain save missed its version")
		}
		versions[i]++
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
