package nakama

import (
	"flag"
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

var crowd = flag.Int("players", 0, "try only this many players in BenchmarkPlayersWithinASecond")

// crowds are the numbers of players to try, in order.
func crowds() []int {
	if *crowd > 0 {
		return []int{*crowd}
	}
	return []int{10_000, 20_000, 30_000, 35_000, 40_000, 45_000, 50_000, 60_000, 70_000, 85_000, 100_000}
}

// BenchmarkPlayersWithinASecond finds how many changing players of 2 KB stay within a
// second of a crash-safe copy. Players join in steps until the bound is broken.
// Nakama is credited with one player for each write a second that it makes flat out.
func BenchmarkPlayersWithinASecond(b *testing.B) {
	b.Run("one-field", func(b *testing.B) { comparePlayers(b, func(*shapes.Mixed, int) {}) })
	b.Run("scattered", func(b *testing.B) { comparePlayers(b, (*shapes.Mixed).Play) })
}

// comparePlayers changes each player's coins every frame, and whatever change does.
func comparePlayers(b *testing.B, change func(*shapes.Mixed, int)) {
	profile := structShape(shapes.NewMixed, 2000)
	against := func(b *testing.B, s site) {
		var writes tally
		if wanted(nakama) {
			peer := newEngine(b, s, 1000, profile.inMemory(1000, profile.json))
			peer.tune()
			writes.run(len(peer.users), 2*time.Second, peer.write)
		}
		url := s.server.NewDatabase(b)
		kept := mostPlayers(b, s.reach(b, url), url, profile.build(), change)
		if wanted(nakama) {
			report(b, writes.rate(), "nakama-players")
			report(b, float64(kept)/writes.rate(), "x-nakama")
		}
	}
	b.Run("postgres", func(b *testing.B) { against(b, newSite(b, 0)) })
	b.Run("far", func(b *testing.B) { against(b, newSite(b, far)) })
	b.Run("sqlite", func(b *testing.B) {
		url := sqliteURL(b)
		mostPlayers(b, url, url, profile.build(), change)
	})
}

// mostPlayers reports and returns the largest crowd that stayed within the bound.
func mostPlayers(
	b *testing.B, gameURL, observerURL string, template shapes.Mixed, change func(*shapes.Mixed, int),
) (kept int) {
	w := world{change: change}
	w.srv, w.players = newStore(open(b, gameURL), template)
	_, w.observer = newStore(open(b, observerURL), template)
	var worst time.Duration
	for _, n := range crowds() {
		w.grow(n)
		exposure, late := w.play()
		if exposure > allowed || late > frame {
			b.Logf("%d players were too many: %v at risk, and the game fell %v behind", n, exposure, late)
			break
		}
		kept, worst = n, exposure
	}
	report(b, float64(kept), "keepblox-players")
	report(b, worst.Seconds()*1000, "worst-exposure-ms")
	return kept
}

// world is a game, and a second client that sees only what the database has.
type world struct {
	change            func(*shapes.Mixed, int)
	srv               *keepblox.Server
	players, observer *keepblox.Store[shapes.Mixed]
	profiles          []*keepblox.Profile[shapes.Mixed]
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
	const settle, span = time.Second, 3 * time.Second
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
