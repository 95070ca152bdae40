//go:build unix

package bench

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
)

// This file uses only what earlier releases have too, so that a copy of it measures them for comparison.

const joinBytes = 30_000

// BenchmarkJoinAndRelease has 100 returning players join, change a little and leave, over and over.
func BenchmarkJoinAndRelease(b *testing.B) {
	onEachBackend(b, func(b *testing.B, url string) {
		const players = 100
		_, store := newStore(b, url, mixed(joinBytes))
		steps := make([]int, players)
		visit := func(i int) {
			steps[i]++
			p := must(store.Load(ctx, key(i)))
			check(p.Mutate(func(d *shapes.Mixed) { d.Play(steps[i]) }))
			check(p.Release(ctx))
		}
		together(players, visit)

		start := cpuTime()
		rate, visits := hammer(players, 3*time.Second, visit)
		reportMillis(b, (cpuTime()-start)/time.Duration(len(visits)), "visit-cpu")
		report(b, rate, "visits/s")
	})
}

const (
	crashVariable = "KEEPBLOX_BENCH_CRASH"
	crashPlayers  = 100
	crashCoins    = -1 // what the last play before the crash leaves
)

// BenchmarkLoadAfterCrash kills a server whose players have both saved and unsaved play, and loads them one
// by one. Only the first load waits for the server to be judged dead.
func BenchmarkLoadAfterCrash(b *testing.B) {
	if url := os.Getenv(crashVariable); url != "" {
		playUntilCrash(b, url)
		return
	}
	onEachBackend(b, func(b *testing.B, url string) {
		_, store := newStore(b, url, mixed(joinBytes))
		crash(b, url)
		var loads times
		for i := range crashPlayers {
			var p *keepblox.Profile[shapes.Mixed]
			loads = append(loads, timed(func() { p = must(store.Load(ctx, key(i))) }))
			if p.Data().Coins != crashCoins {
				b.Fatalf("%s lost play that was crash-safe", key(i))
			}
		}
		reportMillis(b, loads[0], "first-load")
		reportTimes(b, loads[1:], "load")
	})
}

// crash runs playUntilCrash in another process, and kills it once it has played.
func crash(b *testing.B, url string) {
	victim := exec.CommandContext(b.Context(), must(os.Executable()), "-test.run=^$", "-test.bench=LoadAfterCrash")
	victim.Env = append(os.Environ(), crashVariable+"="+url)
	victim.Stderr = os.Stderr
	lines := bufio.NewScanner(must(victim.StdoutPipe()))
	check(victim.Start())
	for lines.Scan() {
		if lines.Text() == "played" {
			check(victim.Process.Kill())
			_ = victim.Wait() // it reports the kill
			return
		}
	}
	b.Fatalf("the server never played: %v", victim.Wait())
}

// playUntilCrash gives each player a different number of saves, and then several beats of unsaved play.
func playUntilCrash(b *testing.B, url string) {
	srv, store := newStore(b, url, mixed(joinBytes))
	profiles := loadAll(store, crashPlayers)
	together(crashPlayers, func(i int) {
		p := profiles[i]
		for step := range i / 2 {
			check(p.Mutate(func(d *shapes.Mixed) { d.Play(step) }))
			check(p.Save(ctx))
		}
	})
	together(crashPlayers, func(i int) {
		for step := range 30 {
			check(profiles[i].Mutate(func(d *shapes.Mixed) {
				d.Play(100 + step)
				d.Coins = crashCoins
			}))
			time.Sleep(50 * time.Millisecond)
		}
	})
	played := time.Now()
	for srv.Health().Exposure >= time.Since(played) {
		time.Sleep(50 * time.Millisecond)
	}
	fmt.Println("\nplayed")
	time.Sleep(time.Minute)
}
