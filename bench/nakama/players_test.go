package nakama

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
)

const (
	frame   = 250 * time.Millisecond // so every player has changed by every beat
	allowed = time.Second
)

// BenchmarkPlayersWithinASecond finds how many changing players of 2 KB stay within a
// second of a crash-safe copy. Players join in steps until the bound is broken.
// Nakama is credited with one player for each write a second that it makes flat out.
func BenchmarkPlayersWithinASecond(b *testing.B) {
	b.Run("one-field", func(b *testing.B) { comparePlayers(b, func(*shapes.Mixed, int) {}) })
	b.Run("scattered", func(b *testing.B) { comparePlayers(b, (*shapes.Mixed).Play) })
}

// comparePlayers changes each player's coins every frame, and whatever change does.
func comparePlayers(b *testing.B, change func(*shapes.Mixed, int)) {
	nearAndFar(b, func(b *testing.B, s site) {
		nakama := newEngine(b, s, 1000, 2000)
		b.ReportMetric(float64(nakama.tunePool()), "nakama-pool")
		var writes rounds
		for range 3 {
			writes.run(len(nakama.users), time.Second, nakama.write)
		}

		url := s.server.NewDatabase(b)
		w := world{change: change}
		w.srv, w.players = newStore(b, s.reach(b, url), 2000)
		_, w.observer = newStore(b, url, 2000)
		var kept int
		var worst time.Duration
		for _, n := range []int{
			5000, 10_000, 15_000, 20_000, 25_000, 30_000, 35_000, 40_000, 45_000, 50_000, 65_000, 80_000,
		} {
			w.grow(n)
			exposure, late := w.play()
			if exposure > allowed || late > frame {
				b.Logf("%d players were too many: %v at risk, and the game fell %v behind", n, exposure, late)
				break
			}
			kept, worst = n, exposure
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(kept), "keepblox-players")
		b.ReportMetric(worst.Seconds()*1000, "worst-exposure-ms")
		b.ReportMetric(writes.rate(), "nakama-players")
		b.ReportMetric(float64(kept)/writes.rate(), "x-nakama")
	})
}

// world is a game, and a second client that sees only what the database has.
type world struct {
	change            func(*shapes.Mixed, int)
	srv               *keepblox.Server
	players, observer *store
	profiles          []*profile
	joined            time.Time // when the last players began to play

	mu     sync.Mutex
	frames []time.Time // when each began; a player's Coins count the frames played
}

// grow adds players who have played a while since their last write, as snapshots
// are larger then.
func (w *world) grow(n int) {
	joined := load(w.players, len(w.profiles), n)
	w.joined = time.Now()
	for _, p := range joined {
		check(p.Mutate(func(d *shapes.Mixed) {
			for step := range 60 {
				w.change(d, step)
			}
			d.Coins = int64(len(w.frames))
		}))
	}
	w.profiles = append(w.profiles, joined...)
}

// play runs the game, and returns the most play that was at risk and how far the
// frames fell behind. The first second, which follows the joins, does not count.
func (w *world) play() (exposure, late time.Duration) {
	const settle, span = time.Second, 4 * time.Second
	start := time.Now()
	seen := make([]time.Duration, 5)
	together(len(seen), func(i int) {
		if i == 0 {
			for due := start; due.Sub(start) <= span; due = due.Add(frame) {
				time.Sleep(time.Until(due))
				late = time.Since(due)
				w.playFrame()
			}
			return
		}
		for time.Sleep(settle); time.Since(start) < span; time.Sleep(40 * time.Millisecond) {
			seen[i] = max(seen[i], w.atRisk(rand.IntN(len(w.profiles))))
			if i == 1 && rand.IntN(5) == 0 {
				seen[i] = max(seen[i], w.srv.Health().Exposure)
			}
		}
	})
	return slices.Max(seen), late
}

func (w *world) playFrame() {
	w.mu.Lock()
	w.frames = append(w.frames, time.Now())
	step := len(w.frames)
	w.mu.Unlock()
	for _, p := range w.profiles {
		check(p.Mutate(func(d *shapes.Mixed) {
			w.change(d, step)
			d.Coins = int64(step)
		}))
	}
}

// atRisk is the age of the first frame that a player's crash-safe copy lacks. It errs
// high: it counts from the frame's start to the read's end.
func (w *world) atRisk(player int) time.Duration {
	safe := int(must(w.observer.Peek(ctx, key(player))).Coins)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case safe == len(w.frames):
		return 0
	case safe > len(w.frames): // still the template's coins
		return time.Since(w.joined)
	}
	return time.Since(w.frames[safe])
}
