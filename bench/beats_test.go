//go:build unix

package bench

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/bench/shapes"
	"github.com/keepblox-go/keepblox/services"
)

// The beats are five times as frequent as by default, so that a long session takes seconds.
const quickHeartbeat = 100 * time.Millisecond

// beatingGame is a server on PostgreSQL whose 30 KB profiles are played and never saved.
type beatingGame struct {
	profiles []*keepblox.Profile[shapes.Mixed]
	step     int
	sent     atomic.Int64 // bytes, in snapshots and in any writes that the library makes unasked
}

func newBeatingGame(b *testing.B, players int, options keepblox.StoreOptions[shapes.Mixed]) *beatingGame {
	g := new(beatingGame)
	backend := open(b, postgresURL(b))
	backend.Beats = countedBeats{backend.Beats, &g.sent}
	backend.Data = countedData{backend.Data, &g.sent}
	srv := must(keepblox.NewServer(backend, keepblox.ServerOptions{Config: keepblox.Config{Heartbeat: quickHeartbeat}}))
	options.Template = *shapes.NewLists(30_000)
	g.profiles = loadAll(must(keepblox.NewStore(srv, "Players", options)), players)
	return g
}

// beatCost is what one beat costs for one profile. The processor time is the game's process's.
type beatCost struct {
	cpu   time.Duration
	bytes float64
}

// play changes a number and three scattered items of every profile for each beat.
func (g *beatingGame) play(beats int) beatCost {
	cpu, sent := cpuTime(), g.sent.Load()
	for range beats {
		for range 3 {
			g.step++
			for _, p := range g.profiles {
				check(p.Mutate(func(d *shapes.Mixed) { d.Buy(g.step) }))
			}
		}
		time.Sleep(quickHeartbeat)
	}
	n := beats * len(g.profiles)
	return beatCost{(cpuTime() - cpu) / time.Duration(n), float64(g.sent.Load()-sent) / float64(n)}
}

func (c beatCost) report(b *testing.B, name string) {
	reportMillis(b, c.cpu, name+"-cpu")
	report(b, c.bytes, name+"-B")
}

// BenchmarkLongSession compares a session's first beats with those after every item has changed.
func BenchmarkLongSession(b *testing.B) {
	g := newBeatingGame(b, 100, keepblox.StoreOptions[shapes.Mixed]{})
	g.play(2)
	early := g.play(10)
	g.play(90)
	late := g.play(40)
	early.report(b, "early")
	late.report(b, "late")
	report(b, float64(late.cpu)/float64(early.cpu), "x-early-cpu")
	report(b, late.bytes/early.bytes, "x-early-B")
}

// BenchmarkWriteVersionBeats compares beats with and without WriteVersion, in turns. The migration renames
// the counters, which the play leaves alone.
func BenchmarkWriteVersionBeats(b *testing.B) {
	// With more players, slow beats could fall behind and so seem cheaper than they are.
	const players, turns, beats = 40, 3, 8
	rename := func(from, to string) func(keepblox.Fields) error {
		return func(data keepblox.Fields) error {
			data.Rename(from, to)
			return nil
		}
	}
	options := keepblox.StoreOptions[shapes.Mixed]{
		Migrations: []keepblox.Migration{{Up: rename("stats", "counters"), Down: rename("counters", "stats")}},
	}
	current := newBeatingGame(b, players, options)
	options.WriteVersion = new(0)
	older := newBeatingGame(b, players, options)

	var costs [2]beatCost
	for range turns {
		for i, g := range []*beatingGame{current, older} {
			g.play(2) // meanwhile the other game's last beat ends
			cost := g.play(beats)
			costs[i].cpu += cost.cpu / turns
			costs[i].bytes += cost.bytes / turns
		}
	}
	costs[0].report(b, "without")
	costs[1].report(b, "with")
	report(b, float64(costs[1].cpu)/float64(costs[0].cpu), "x-without-cpu")
}

type countedBeats struct {
	services.Beats
	sent *atomic.Int64
}

func (c countedBeats) Beat(ctx context.Context, beat services.Beat) (services.Echo, error) {
	for _, snapshot := range beat.Put {
		c.sent.Add(int64(len(snapshot.Body)))
	}
	return c.Beats.Beat(ctx, beat)
}

type countedData struct {
	services.DataStore
	sent *atomic.Int64
}

func (c countedData) Put(ctx context.Context, w services.Write) (services.Version, error) {
	c.sent.Add(int64(w.Size()))
	return c.DataStore.Put(ctx, w)
}
