package specs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

// A saga is one profile's life under random play, saves and faults. Its coins
// number the states, so any state that comes back can be compared with what was played.
type saga struct {
	*world
	o      options
	p      *session
	states []Player
}

func (s *saga) pick(n int) int { return s.Rand().IntN(n) }

func (s *saga) move(d *Player) {
	d.Coins++
	switch at := s.pick(len(d.Items) + 1); s.pick(6) {
	case 0:
		d.Items = slices.Insert(d.Items, at, fmt.Sprint("found-", d.Coins))
	case 1:
		d.Items = slices.Delete(d.Items, at, min(at+2, len(d.Items)))
	case 2:
		d.Stats[fmt.Sprint("stat", s.pick(4))] = d.Coins
	case 3:
		delete(d.Stats, fmt.Sprint("stat", s.pick(4)))
	case 4:
		d.Name = []string{"", "ana", "refused"}[s.pick(3)]
	}
}

// play makes a few moves while calls fail in every way.
func (s *saga) play() {
	effects := []sim.Effect{sim.Fail, sim.LoseAnswer, sim.LandLate, sim.Hold, sim.HoldAfter}
	for _, op := range []sim.Op{sim.Put, sim.Get, sim.Beat} {
		s.Inject(sim.Fault{
			Op: op, Chance: 0.3, Effect: effects[s.pick(len(effects))], Delay: s.beat * time.Duration(1+s.pick(3)),
		})
	}
	p := s.p
	for range 3 + s.pick(20) {
		s.states = append(s.states, p.change(s.move).data())
		if s.pick(4) == 0 {
			coins := int64(len(s.states) - 1)
			p.s.Go(func(ctx context.Context) error {
				if p.Save(ctx) == nil {
					s.Acknowledge(players, ana, map[string]int64{"coins": coins})
				}
				return nil
			})
		}
		s.Run(time.Duration(s.pick(int(s.beat / 2))))
	}
	s.Heal()
}

// hop ends the session in some way, and checks what the next one gets.
func (s *saga) hop(name string) {
	least, last := int64(0), int64(len(s.states)-1)
	if s.pick(3) == 0 {
		s.p.s.Go(s.p.Release)
	}
	if s.pick(2) == 0 {
		s.beats(5)
		if s.states[last].Name != "refused" {
			least = last
		}
	}
	if s.pick(3) > 0 {
		s.p.s.Crash()
	}
	next := s.start(name, s.o)
	p := next.loading(ana)
	for errors.Is(p.load.Wait(), keepblox.ErrTimeout) { // an owner that died without beats
		p = next.loading(ana)
	}
	d := p.opened().data()
	between(s.world, "the state's number", d.Coins, least, last)
	same(s.world, d, s.states[d.Coins])
	s.check(len(next.reports("quarantine")) == 0, "a snapshot did not fit: %v", next.Errors())
	s.p.s.Crash()
	s.p, s.states = p, s.states[:d.Coins+1]
}

func TestWhateverComesBackIsAStateThatWasPlayed(t *testing.T) {
	specOver(t, *seeds*3, func(w *world) {
		s := &saga{world: w, o: shortLease}
		s.o.Template = Player{Items: items(s.pick(2) * 3000), Stats: map[string]int64{}}
		s.o.CompressAbove = s.pick(2) * 3000
		s.o.Validate = func(d *Player) error { return refuseIf(d.Name == "refused") }
		s.p = w.start("First", s.o).load(ana)
		s.states = []Player{s.p.data()}
		for i := range 5 {
			s.play()
			s.hop(fmt.Sprint("Next", i))
		}
	}, everyModel...)
}
