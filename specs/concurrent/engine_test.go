package concurrent

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
)

// loop is an engine's thread. It plays whenever it has nothing else to do.
type loop struct {
	queue   chan func()
	players []*walker // only the thread uses these
	ground  int64
}

// walker drops coins for as long as it may.
type walker struct {
	purse
	playing, held bool
}

func startLoop(t *testing.T) *loop {
	l := &loop{queue: make(chan func(), 64)}
	stop := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case f := <-l.queue:
				f()
			case <-time.After(50 * time.Microsecond):
			case <-stop:
				return
			}
			l.play()
		}
	})
	t.Cleanup(func() {
		close(stop)
		running.Wait()
	})
	return l
}

func (l *loop) play() {
	for _, w := range l.players {
		if w.playing && !w.held {
			w.Coins--
			l.ground++
		}
	}
}

func (l *loop) run(f func()) { l.queue <- f }

// do makes a call on the thread.
func (l *loop) do(call func() error) error {
	result := make(chan error, 1)
	l.run(func() { result <- call() })
	return <-result
}

func (l *loop) attach(p *profile) error {
	w := new(walker)
	l.run(func() { l.players = append(l.players, w) })
	return p.Attach(keepblox.Engine[purse]{
		Run:    l.run,
		Pull:   func(d *purse) { *d = w.purse },
		Push:   func(d *purse) { w.purse, w.playing = *d, true },
		Hold:   func(held bool) { w.held = held },
		Stop:   func(error) { w.playing = false },
		Thread: l,
	})
}

// Two players hop between two servers while they drop coins, buy, trade and get mail, on and off the threads.
func TestNoCoinIsLostOrDoubledInEnginesOnRealGoroutines(t *testing.T) {
	const hops = 20
	ctx, backend := t.Context(), openSQLite(t)
	loops := []*loop{startLoop(t), startLoop(t)}
	var stores []*store
	for range loops {
		stores = append(stores, players(t, serve(t, backend, patient()), options{OnMessage: receive}))
	}
	var ana, bob *profile
	for hop := range hops {
		s, l := stores[hop%2], loops[hop%2]
		ana, bob = load(t, s, "ana"), load(t, s, "bob")
		must(t, errors.Join(l.attach(ana), l.attach(bob)))
		var results []<-chan error
		for i, call := range []func() error{
			func() error { return ana.Purchase(ctx, fmt.Sprint(hop), earn) },
			func() error { return s.Send(ctx, "bob", gift{1}) },
			func() error { return s.Edit(ctx, "bob", earn) },
			func() error { return ana.Save(ctx) },
			func() error {
				return keepblox.Trade(ctx, ana, bob, func(a, b *purse) error { *a, *b = *b, *a; return nil })
			},
		} {
			if (hop/2+i)%2 == 0 {
				results = append(results, start(call))
			} else {
				results = append(results, start(func() error { return l.do(call) }))
			}
		}
		for _, result := range results {
			must(t, await(t, "a call", result))
		}
	}
	must(t, errors.Join(ana.Release(ctx), bob.Release(ctx)))

	total := load(t, stores[0], "ana").Data().Coins + load(t, stores[0], "bob").Data().Coins
	for _, l := range loops {
		must(t, l.do(func() error { total += l.ground; return nil }))
	}
	if total != 3*hops || loops[0].ground == 0 {
		t.Errorf("there are %d coins, and %d were dropped on one server; want %d", total, loops[0].ground, 3*hops)
	}
}
