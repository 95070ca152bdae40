package specs

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/sim"
)

// pin returns the function that unpins, in a task.
func (p *session) pin(limit time.Duration) (unpin func()) {
	w := p.s.w
	w.t.Helper()
	var inner func()
	w.ok(p.do(func() (err error) {
		inner, err = p.Pin(limit)
		return err
	}))
	return func() { w.ok(p.do(func() error { inner(); return nil })) }
}

func TestPinRefusesALoadElsewhereAtOnceUntilItIsRemoved(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana).set(5)
		unpin := p.pin(time.Hour)
		for _, wait := range []time.Duration{0, 2*renew + w.beat/3} {
			w.Run(wait)
			second := b.loading(ana).load
			w.is(second.Wait(), keepblox.ErrInUse)
			w.mentions(second.Wait(), a.id(), "pinned")
			between(w, "the time to refuse", second.Took(), 0, w.soon)
		}
		w.beats(3)
		w.check(!p.ended(), "the session has ended: %v", p.Err())
		unpin()
		unpin()
		b.load(ana).has(5)
		w.is(p.Err(), keepblox.ErrHandedOver)
	}, everyModel...)
}

func TestPinRunsOutAtItsLimitWhateverTheWallClocksSay(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		a.StepClock(-time.Hour)
		b.StepClock(time.Hour)
		p := a.load(ana)
		p.pin(time.Minute)
		p.pin(time.Hour)()
		w.Run(30 * time.Second)
		p.set(5).save()
		w.Run(20 * time.Second)
		w.is(b.try(ana), keepblox.ErrInUse)
		w.Run(11 * time.Second)
		b.load(ana).has(5)
	})
}

func TestPinEndsWithItsSession(t *testing.T) {
	erase := func(p *session, other *server) {
		p.s.w.ok(other.operate(func(ctx context.Context, c *admin.Client) error {
			_, err := c.Erase(ctx, players, ana)
			return err
		}))
	}
	ends := map[string]func(p *session, other *server){
		"crash":    func(p *session, _ *server) { p.s.Crash() },
		"release":  func(p *session, _ *server) { p.release() },
		"shutdown": func(p *session, _ *server) { p.s.w.ok(p.s.shutdown()) },
		"steal":    func(_ *session, other *server) { other.load(ana, keepblox.Steal()) },
		"erase":    erase,
		"erase without notices": func(p *session, other *server) {
			p.s.w.Outage(sim.Publish)
			erase(p, other)
		},
	}
	for name, end := range ends {
		t.Run(name, func(t *testing.T) {
			spec(t, func(w *world) {
				p, b, c := w.start("A").load(ana), w.start("B"), w.start("C")
				w.beats(2)
				p.pin(time.Hour)
				start := w.Now()
				end(p, b)
				c.load(ana)
				between(w, "the time until the next load", w.Now()-start, 0, time.Minute)
			})
		})
	}
}

// A steal would end the session too, but without its last save.
func TestPinnedHolderHandsOverToAnOperator(t *testing.T) {
	spec(t, func(w *world) {
		p, b := w.start("A").load(ana), w.start("B")
		w.beats(2)
		p.pin(time.Hour)
		w.ok(b.operate(func(ctx context.Context, c *admin.Client) error {
			_, err := c.Erase(ctx, players, ana)
			return err
		}))
		w.beats(3)
		w.is(p.Err(), keepblox.ErrHandedOver)
	})
}

func TestPinOutlastsAReconnect(t *testing.T) {
	spec(t, func(w *world) {
		a, b := w.start("A"), w.start("B")
		unpin := a.load(ana).pin(time.Hour)
		a.load(ana, keepblox.Replace()).set(5).save()
		w.is(b.try(ana), keepblox.ErrInUse)
		unpin()
		b.load(ana).has(5)
	}, sqlite, roblox)
}

func TestPinAndASecondLoginNeverBothSucceed(t *testing.T) {
	specOver(t, 6, func(w *world) {
		a, b := w.start("A"), w.start("B")
		p := a.load(ana)
		w.beats(1)
		second := b.loading(ana).load
		w.Run(time.Duration(w.Rand().Int64N(int64(w.soon / 16))))
		pinErr := p.do(func() error { _, err := p.Pin(time.Hour); return err })
		loadErr := second.Wait()
		w.beats(3)
		if pinErr == nil {
			w.is(loadErr, keepblox.ErrInUse)
			w.check(!p.ended(), "the pinned session has ended: %v", p.Err())
		} else {
			w.is(pinErr, keepblox.ErrHandedOver)
			w.check(loadErr == nil || errors.Is(loadErr, keepblox.ErrInUse), "the load gave %v", loadErr)
		}
	}, database, postgres, roblox)
}

func TestPinThatFailsLeavesNone(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana)
		for _, limit := range []time.Duration{0, -time.Second, 25 * time.Hour} {
			w.is(p.do(func() error { _, err := p.Pin(limit); return err }), keepblox.ErrInvalid)
		}
		w.Inject(sim.Fault{Op: sim.Put, Effect: sim.LoseAnswer})
		w.is(p.do(func() error { _, err := p.Pin(time.Hour); return err }), keepblox.ErrTimeout)
		w.Heal()
		w.Run(10 * time.Second)
		w.start("B").load(ana)
	}, sqlite)
}

func TestUnpinWorksInsideACallback(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana)
		w.ok(p.do(func() error {
			unpin, err := p.Pin(time.Hour)
			return errors.Join(err, p.Mutate(func(*Player) { unpin() }))
		}))
		w.Run(w.soon)
		w.start("B").load(ana)
	}, sqlite)
}
