package data

import (
	"context"
	"encoding/json"
	"math"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services/sqlite"
	"github.com/keepblox-go/keepblox/sim"
)

// replay keeps all its state private. Its marshaler reuses a buffer, and has no lock.
type replay struct {
	speed  float64
	frames []byte
	marks  []any
	buffer []byte
}

func (r *replay) MarshalJSON() ([]byte, error) {
	text, err := json.Marshal([]any{r.speed, r.frames, r.marks})
	r.buffer = append(r.buffer[:0], text...)
	return r.buffer, err
}

func (r *replay) UnmarshalJSON(text []byte) error {
	return json.Unmarshal(text, &[]any{&r.speed, &r.frames, &r.marks})
}

type racer struct {
	Best    replay
	Coins   int
	Balance float64
}

func TestOlderBadValueInPrivateStateHoldsUpNoEdit(t *testing.T) {
	for name, spoil := range map[string]func(r *replay){
		"a large one": func(r *replay) { r.frames, r.speed = make([]byte, 1_100_000), math.NaN() },
		"a slice that holds itself": func(r *replay) {
			r.marks = []any{nil}
			r.marks[0] = r.marks
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, sim.Database())
			p := start(w, new(options[racer])).load(ana)
			p.mutate(func(d *racer) { spoil(&d.Best) })
			w.awaitBeat()
			w.ok(p.edit(func(d *racer) { d.Coins++ }))
			equal(w, "the coins", p.reloaded().Coins, 1)
		})
	}
}

// The race detector is the main check here, so this runs on real goroutines.
func TestNoTwoGoroutinesRunTheMarshalerOfOneCopy(t *testing.T) {
	must := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}
	ctx := t.Context()
	backend, err := sqlite.Open(ctx, filepath.Join(t.TempDir(), "game.db"))
	must(err)
	defer func() { must(backend.Close()) }()
	srv, err := keepblox.NewServer(backend, keepblox.ServerOptions{
		Config: keepblox.Config{Heartbeat: 50 * time.Millisecond}, OnError: func(error) {},
	})
	must(err)
	defer func() { must(srv.Shutdown(context.WithoutCancel(ctx))) }()
	store, err := keepblox.NewStore(srv, players, options[racer]{})
	must(err)
	p, err := store.Load(ctx, ana)
	must(err)
	must(p.Mutate(func(d *racer) { d.Balance, d.Best.frames = math.NaN(), make([]byte, 20_000) }))

	const editors, edits = 8, 40
	var running sync.WaitGroup
	for range editors {
		running.Go(func() {
			for range edits {
				must(p.Edit(ctx, func(d *racer) error {
					d.Coins++
					d.Best.speed++
					return nil
				}))
				time.Sleep(time.Millisecond)
			}
		})
	}
	running.Wait()
	must(p.Release(ctx))
	stored, err := store.Peek(ctx, ana)
	if err != nil || stored.Coins != editors*edits || stored.Best.speed != editors*edits {
		t.Errorf("stored %d coins and a speed of %v (%v), want %d", stored.Coins, stored.Best.speed, err, editors*edits)
	}
}
