package concurrent

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
)

// waitingCalls are the calls on a profile that take a context, but for Release.
func waitingCalls(p, other *profile) map[string]func(context.Context) error {
	return map[string]func(context.Context) error{
		"Save":     p.Save,
		"Purchase": func(ctx context.Context) error { return p.Purchase(ctx, "r", earn) },
		"Transfer": func(ctx context.Context) error {
			return p.Transfer(ctx, func(d *purse, _ keepblox.Outbox) error { return earn(d) })
		},
		"Trade": func(ctx context.Context) error {
			return keepblox.Trade(ctx, p, other, func(a, _ *purse) error { return earn(a) })
		},
	}
}

func TestEveryCallOnAnEndedProfileSaysWhyItEnded(t *testing.T) {
	o := quiet()
	o.Config.CallTimeout = time.Second
	server := serve(t, memory.New(), o)
	s := players(t, server, options{})
	p, other := load(t, s, "ana"), load(t, s, "bo")
	must(t, server.Shutdown(t.Context()))
	for name, call := range waitingCalls(p, other) {
		if err := call(t.Context()); !errors.Is(err, keepblox.ErrShutdown) {
			t.Errorf("%s gave %v, want ErrShutdown", name, err)
		}
	}
}

func TestAContextBoundsTheWaitBehindASlowCallback(t *testing.T) {
	s := players(t, serve(t, memory.New(), quiet()), options{})
	p, other := load(t, s, "ana"), load(t, s, "bo")
	inside := make(chan struct{})
	slow, finish := context.WithCancel(t.Context())
	defer finish()
	updated := start(func() error {
		return p.Update(func(d *purse) error { close(inside); <-slow.Done(); return earn(d) })
	})
	<-inside
	check := func(name string, call func(context.Context) error) {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if err := await(t, name, start(func() error { return call(ctx) })); !errors.Is(err, keepblox.ErrTimeout) {
			t.Errorf("%s gave %v, want ErrTimeout", name, err)
		}
	}
	for name, call := range waitingCalls(p, other) {
		check(name, call)
	}
	check("Edit", func(ctx context.Context) error { return s.Edit(ctx, "ana", earn) })
	check("Release", p.Release)
	finish()
	must(t, <-updated)
	await(t, "the release to go on", p.Done())
	must(t, p.Release(t.Context()))
	if d, err := s.Peek(t.Context(), "ana"); err != nil || d.Coins != 1 {
		t.Fatalf("%d coins are stored (%v), want only the update's", d.Coins, err)
	}
}

func TestReleaseWithACancelledContextFreesTheKeyForTheNextLoad(t *testing.T) {
	s := players(t, serve(t, memory.New(), quiet()), options{})
	p, inside := load(t, s, "ana"), make(chan struct{})
	viewed := start(func() error {
		return p.View(func(*purse) { close(inside); time.Sleep(20 * time.Millisecond) })
	})
	<-inside
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	must(t, ignoring(context.Canceled, p.Release(gone)))
	load(t, s, "ana")
	must(t, <-viewed)
}

// interrupted calls before ahead of each write.
type interrupted struct {
	services.DataStore
	before func()
}

func (d interrupted) Put(ctx context.Context, w services.Write) (services.Version, error) {
	if w.Cause != "catalog" {
		d.before()
	}
	return d.DataStore.Put(ctx, w)
}

// An errgroup cancels its context with the error of whichever call failed first.
func TestAContextsCauseIsNotTakenForTheLibrarysOwnError(t *testing.T) {
	t.Run("before the call", func(t *testing.T) {
		s := players(t, serve(t, memory.New(), quiet()), options{})
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(keepblox.ErrForeign)
		if _, err := s.Load(ctx, "ana"); !errors.Is(err, context.Canceled) || errors.Is(err, keepblox.ErrForeign) {
			t.Errorf("Load gave %v, want only context.Canceled", err)
		}
		late, stop := context.WithTimeoutCause(t.Context(), 0, errors.New("the player gave up"))
		defer stop()
		if _, err := s.Load(late, "ana"); !errors.Is(err, keepblox.ErrTimeout) {
			t.Errorf("Load gave %v, want ErrTimeout", err)
		}
	})
	t.Run("during a write", func(t *testing.T) {
		backend, returned := memory.New(), make(chan struct{})
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		defer close(returned)
		var sibling error
		backend.Data = interrupted{backend.Data, func() { cancel(sibling); <-returned }}
		server := serve(t, backend, quiet())
		s := players(t, server, options{})
		over, stop := context.WithCancel(t.Context())
		stop()
		sibling = server.Ready(over)
		if err := s.Send(ctx, "ana", gift{1}); !errors.Is(err, keepblox.ErrUnknownOutcome) {
			t.Errorf("Send gave %v while its write was in flight, want ErrUnknownOutcome", err)
		}
	})
}

func TestANilCallbackIsRefusedAndEndsNothing(t *testing.T) {
	s := players(t, serve(t, memory.New(), quiet()), options{})
	p, other, ctx := load(t, s, "ana"), load(t, s, "bo"), t.Context()
	for name, call := range map[string]func() error{
		"Mutate":   func() error { return p.Mutate(nil) },
		"View":     func() error { return p.View(nil) },
		"Update":   func() error { return p.Update(nil) },
		"Purchase": func() error { return p.Purchase(ctx, "r", nil) },
		"Transfer": func() error { return p.Transfer(ctx, nil) },
		"Edit":     func() error { return s.Edit(ctx, "ana", nil) },
		"Trade":    func() error { return keepblox.Trade(ctx, p, other, nil) },
	} {
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("%s panicked: %v", name, cause)
				}
			}()
			if err := call(); !errors.Is(err, keepblox.ErrInvalid) {
				t.Errorf("%s gave %.120v, want ErrInvalid", name, err)
			}
		}()
	}
	must(t, p.Err())
}

func TestClosingTheBackEndWhileAServerStarts(t *testing.T) {
	for round := range 20 {
		backend := memory.New()
		closed := start(func() error {
			for range round * 10 {
				runtime.Gosched()
			}
			return backend.Close()
		})
		server, err := keepblox.NewServer(backend, quiet())
		must(t, await(t, "Close", closed))
		if err == nil {
			err = server.Ready(t.Context())
		}
		if !errors.Is(err, keepblox.ErrClosing) {
			t.Fatalf("got %v, want ErrClosing", err)
		}
	}
}

func TestAServerOutlivesTheGamesActorSystem(t *testing.T) {
	backend, o := memory.New(), quiet()
	o.ActorSystem = actor.NewActorSystem()
	server := serve(t, backend, o)
	must(t, load(t, players(t, server, options{}), "ana").Update(earn))
	o.ActorSystem.Shutdown()
	must(t, server.Shutdown(t.Context()))
	if d := load(t, players(t, serve(t, backend, quiet()), options{}), "ana").Data(); d.Coins != 1 {
		t.Fatalf("%d coins are stored, want 1", d.Coins)
	}
}

// touchy's marshaler panics above 1.
type touchy struct{ N int }

func (v touchy) MarshalText() ([]byte, error) { return []byte([]string{"0", "1"}[v.N]), nil }

func (v *touchy) UnmarshalText(text []byte) error {
	v.N = int(text[0] - '0')
	return nil
}

func TestAMarshalerThatPanicsCostsOnlyItsOwnValue(t *testing.T) {
	type data struct {
		Rank  touchy
		Coins int
	}
	s, err := keepblox.NewStore(serve(t, memory.New(), quiet()), "Players", keepblox.StoreOptions[data]{})
	must(t, err)
	p, err := s.Load(t.Context(), "ana")
	must(t, err)
	must(t, p.Mutate(func(d *data) { d.Rank.N = 1 }))
	must(t, p.Save(t.Context()))
	must(t, p.Mutate(func(d *data) { d.Rank.N, d.Coins = 2, 5 }))
	must(t, p.Release(t.Context()))

	stored, err := s.Peek(t.Context(), "ana")
	must(t, err)
	if want := (data{Rank: touchy{1}, Coins: 5}); stored != want {
		t.Errorf("%+v is stored, want %+v", stored, want)
	}
}
