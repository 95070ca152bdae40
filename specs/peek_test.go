package specs

import (
	"context"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

func (s *server) sees(coins int64) {
	s.w.t.Helper()
	d, err := s.peek(ana)
	s.w.ok(err)
	equal(s.w, "the coins that Peek shows", d.Coins, coins)
}

func TestPeekShowsTheNewestCrashSafeDataAndWritesNothing(t *testing.T) {
	sized(t, func(w *world, o options) {
		a, b := w.start("A", o), w.start("B", o)
		p := a.load(ana).set(1).save()
		b.sees(1)
		p.set(2)
		w.beats(1)
		a.sees(2)
		b.sees(2)
		w.ok(p.Err())
		a.Crash()
		w.beats(3)
		b.sees(2)
		equal(w, "the reader's writes", b.Usage().Writes, 0)
	}, withoutQuickRescue...)
}

func TestPeekOfAKeyWithoutAUsableProfileSaysWhy(t *testing.T) {
	spec(t, func(w *world) {
		a := w.start("A")
		w.Plant(players, "foreign", `[1]`)
		w.Plant(players, "mail only", `{"GlobalUpdates":[1,[[1,{"gift":5}]]]}`)
		w.Plant(players, "newer", record(`{}`, 1))
		w.plant("misfit", `{"coins":"many"}`)
		for key, want := range map[string]error{
			"missing": keepblox.ErrNotFound, "mail only": keepblox.ErrNotFound, "foreign": keepblox.ErrForeign,
			"newer": keepblox.ErrNewerSchema, "misfit": keepblox.ErrSchema,
		} {
			_, err := a.peek(key)
			w.is(err, want)
		}
		w.beats(1)
		equal(w, "the writes", a.Usage().Writes, 0)
	}, databases...)
}

func TestPeekNeverPassesOffOlderDataWhenBeatsCannotBeRead(t *testing.T) {
	spec(t, func(w *world) {
		b := crashedWithSnapshot(w, options{Config: keepblox.Config{LoadTimeout: 10 * time.Second}})
		w.Outage(sim.Look)
		_, err := b.peek(ana)
		w.is(err, keepblox.ErrTimeout)
	})
}

func TestPeekNeedsNoBeatsOfAnOwnerThatDoesWithoutThem(t *testing.T) {
	spec(t, func(w *world) {
		w.Outage(sim.BeatStore)
		p := w.start("A").load(ana)
		w.beats(3)
		p.set(1).save()
		w.start("B").sees(1)
	})
}

func TestPeekDoesNotGoBackWhenAWriteRetiresTheSnapshot(t *testing.T) {
	for _, write := range []string{"save", "release"} {
		t.Run(write, func(t *testing.T) {
			sized(t, func(w *world, o options) {
				a, b := w.start("A", o), w.start("B", o)
				p := a.load(ana).set(2)
				w.beats(1)
				var d Player
				peek := b.Go(func(ctx context.Context) (err error) {
					d, err = b.store.Peek(ctx, ana)
					return err
				})
				w.fires(w.Inject(sim.Fault{Op: sim.Look, Times: 1, Effect: sim.Hold, Delay: 3 * w.beat}))
				map[string]func() *session{"save": p.save, "release": p.release}[write]()
				w.ok(peek.Wait())
				equal(w, "the coins", d.Coins, 2)
			})
		})
	}
}

func TestPeekWaitsForThisServersRelease(t *testing.T) {
	spec(t, func(w *world) {
		p := w.start("A").load(ana).set(3)
		p.s.Go(p.Release)
		w.fires(w.Inject(sim.Fault{Cause: "release", Effect: sim.Hold, Delay: w.beat / 2}))
		p.s.sees(3)
	}, everyModel...)
}
