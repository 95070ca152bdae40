package main

import "github.com/keepblox-go/keepblox"

// Player is what is stored.
type Player struct{ Gold, Picks int64 }

// world is the engine: one goroutine that owns the state of every miner.
type world struct{ queue chan func() }

func newWorld() *world {
	w := &world{queue: make(chan func(), 1024)}
	go func() {
		for f := range w.queue {
			f()
		}
	}()
	return w
}

func (w *world) run(f func()) { w.queue <- f }

// miner is a player in the world. Only the world's goroutine uses its state.
type miner struct {
	gold, picks int64
	playing     bool
	screen      chan Player // the newest state that the connection has yet to send
}

// spawn puts a player in the world, and lets the library reach them there.
func (w *world) spawn(p *keepblox.Profile[Player]) (*miner, error) {
	m := &miner{screen: make(chan Player, 1)}
	err := p.Attach(keepblox.Engine[Player]{
		Run:    w.run,
		Pull:   func(d *Player) { d.Gold, d.Picks = m.gold, m.picks },
		Push:   func(d *Player) { m.gold, m.picks, m.playing = d.Gold, d.Picks, true; m.show() },
		Stop:   func(error) { m.playing = false; close(m.screen) },
		Thread: w,
	})
	return m, err
}

func (m *miner) dig() {
	if m.playing {
		m.gold += 1 + m.picks
		m.show()
	}
}

// show never waits for the connection.
func (m *miner) show() {
	select {
	case <-m.screen:
	default:
	}
	m.screen <- Player{m.gold, m.picks}
}
