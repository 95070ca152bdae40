package scenario

import (
	"context"
	"errors"
	"slices"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

// EngineMisused is a violation of the order in which an attached engine is called.
const EngineMisused sim.Invariant = "engine-misused"

// engines is the economy scenario with the traders' items in engines. Each server has two threads, which
// sometimes hang, and on which some of the calls are made.
func engines(g *game) {
	m := newMarket(g)
	m.threadsEach = 2
	m.troubles = slices.Concat(m.troubles, []func(*faultRun){func(*faultRun) { m.hangThread() }})
	m.run()
}

func (m *market) hangThread() {
	if s := m.shopOn(m.anyHost().Server); s != nil {
		pick(m.faultRun, s.threads...).Hang(m.while())
	}
}

// avatar is a trader in an engine. It checks what the library does with it.
type avatar struct {
	market  *market
	shop    *shop
	profile *keepblox.Profile[goods]
	goods

	spawned, held, stopped bool
	pulledTicks            int
}

// attach gives a profile an engine on one of the shop's threads, and plays there for a while.
func (m *market) attach(s *shop, p *keepblox.Profile[goods]) {
	a, thread := &avatar{market: m, shop: s, profile: p}, pick(m.faultRun, s.threads...)
	engine := keepblox.Engine[goods]{Run: thread.Run, Pull: a.pull, Push: a.push, Hold: a.hold, Stop: a.stop}
	if m.random.IntN(4) > 0 {
		engine.Thread = thread
	}
	if p.Attach(engine) != nil {
		return
	}
	s.Go(func(context.Context) error {
		for ticks := 0; ticks < 60 && !a.stopped; ticks++ {
			thread.Run(a.play)
			s.Sleep(m.beat / 3)
		}
		return nil
	})
	if m.random.IntN(6) == 0 {
		_, _ = p.Pin(m.upTo(8 * m.beat))
	}
}

// play changes the items in place, which would show if the library had kept their memory.
func (a *avatar) play() {
	if a.spawned && !a.held && !a.stopped {
		a.Ticks++
		slices.Reverse(a.Items)
	}
}

func (a *avatar) pull(d *goods) {
	a.require(a.spawned && !a.stopped, "was pulled before its first push or after Stop")
	d.Items, d.Effects, d.Ticks = a.Items, a.Effects, a.Ticks
	a.pulledTicks = a.Ticks
}

func (a *avatar) push(d *goods) {
	a.require(!a.stopped, "got a push after Stop")
	a.require(!a.spawned || d.Ticks == a.Ticks, "had its play undone by a push")
	a.goods, a.spawned, a.pulledTicks = *d, true, d.Ticks
}

func (a *avatar) hold(held bool) {
	a.require(!a.stopped && held != a.held, "was told to hold twice, or after Stop")
	a.held = held
}

func (a *avatar) stop(reason error) {
	a.require(!a.stopped && !a.held, "was stopped twice, or left held")
	a.stopped = true
	if a.Ticks == a.pulledTicks || errors.Is(reason, keepblox.ErrLost) || errors.Is(reason, keepblox.ErrShutdown) {
		return // a shutdown may abandon a session
	}
	// Play that was never pulled must be reported, which a task of the library does.
	a.shop.Go(func(context.Context) error {
		a.shop.Sleep(a.market.beat)
		a.require(slices.ContainsFunc(a.shop.Errors(), a.reportsFailure), "played on after its last pull")
		return nil
	})
}

func (a *avatar) reportsFailure(err error) bool {
	report, ok := errors.AsType[*keepblox.Error](err)
	return ok && report.Key == a.profile.Key() && errors.Is(err, keepblox.ErrEngine)
}

func (a *avatar) require(holds bool, otherwise string) {
	if !holds {
		key := services.Key{Store: traderStore, Name: a.profile.Key()}
		a.market.Violate(EngineMisused, key, "the engine %s", otherwise)
	}
}

// runner is where a call is made: on a thread or on a task of its own.
type runner interface {
	Go(func(context.Context) error) *sim.Task
}

func (m *market) anyRunner(s *shop) runner {
	if len(s.threads) > 0 && m.random.IntN(3) == 0 {
		return pick(m.faultRun, s.threads...)
	}
	return s
}
