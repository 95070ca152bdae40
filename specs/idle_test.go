package specs

import (
	"context"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
)

const idle = 10 * time.Second

func TestIdleProfileIsStoredAndReleased(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A", options{IdleRelease: idle, OnMessage: takesCoins.OnMessage})
		p := s.load(ana)
		uses := []func(){
			func() { p.set(5) },
			func() { p.data() },
			func() { s.load(ana, keepblox.Reuse()) },
			func() { s.store.Profile(ana) },
		}
		for _, use := range uses {
			w.Run(idle - time.Second)
			use()
		}
		lastUse := w.Now()
		w.Run(idle / 2)
		w.ok(s.Do(func(ctx context.Context) error { return s.store.Send(ctx, ana, 2) }))
		w.within(idle, "the release", p.ended)
		between(w, "the time unused", w.Now()-lastUse, idle, idle*5/4+time.Millisecond)
		w.is(p.mutate(func(d *Player) { d.Coins = 99 }), keepblox.ErrIdle, keepblox.ErrEnded)
		w.Run(w.soon)
		w.freeWith(ana, 7)
	}, sqlite, roblox)
}

func TestProfileThatIsPinnedOrInAnEngineIsNeverIdle(t *testing.T) {
	spec(t, func(w *world) {
		s := w.start("A", options{IdleRelease: idle})
		pinned, playing := s.load(ana), s.spawn(s.NewThread(tick), bob, 0)
		pinned.pin(3 * idle)
		w.Run(3 * idle)
		w.check(!pinned.ended() && !playing.ended(), "they ended with %v and %v", pinned.Err(), playing.Err())
		w.within(2*idle, "the release once the pin has run out", pinned.ended)
	}, sqlite)
}

// The requests come just as the profile falls idle, and while its release is under way.
func TestNoRequestLosesAChangeToAnIdleRelease(t *testing.T) {
	const limit, requests = 200 * time.Millisecond, 150
	spec(t, func(w *world) {
		ends := 0
		s := w.start("A", options{IdleRelease: limit, OnEnded: func(*keepblox.Profile[Player], error) { ends++ }})
		w.ok(s.Do(func(ctx context.Context) error {
			for range requests {
				p, err := s.store.Load(ctx, ana, keepblox.Reuse())
				if err != nil {
					return err
				}
				s.Sleep(limit - time.Millisecond)
				if err := p.Mutate(func(d *Player) { d.Coins++ }); err != nil {
					return err
				}
				s.Sleep(limit + time.Duration(w.Rand().Int64N(int64(limit/3))))
			}
			return nil
		}))
		w.Run(2 * limit)
		w.freeWith(ana, requests)
		between(w, "the releases", ends, requests/10, requests)
	}, sqlite, postgres)
}

func TestIdleReleaseNeedsItsUnit(t *testing.T) {
	spec(t, func(w *world) {
		for _, limit := range []time.Duration{-time.Second, 300} {
			_, err := keepblox.NewStore(w.Start("A").KeepBlox(), players, options{IdleRelease: limit})
			w.is(err, keepblox.ErrInvalid)
		}
	}, sqlite)
}
