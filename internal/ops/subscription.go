package ops

import (
	"context"
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// Listen subscribes in the background, trying again until it is stopped. A
// hanging subscription holds up nothing.
func (client Client) Listen(topic string, deliver func([]byte)) *Subscription {
	ctx, cancel := context.WithCancel(client.Life)
	s := &Subscription{cancel: cancel}
	client.Runtime.Go(func() {
		_ = client.NewOp(ctx, PrioritySave).RetryErr(services.Free, func(ctx context.Context) error {
			unsubscribe, err := client.Backend.Messaging.Subscribe(ctx, topic, deliver)
			if err == nil {
				s.keep(unsubscribe)
			}
			return err
		})
	})
	return s
}

// Subscription ends every subscribe that succeeds but one, and that one at the
// end: a call that timed out may still succeed, at any time.
type Subscription struct {
	cancel      func()
	ready       task.Future
	mu          sync.Mutex
	unsubscribe func()
	ended       bool
}

func (s *Subscription) keep(unsubscribe func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended || s.unsubscribe != nil {
		unsubscribe()
		return
	}
	s.unsubscribe = unsubscribe
	s.ready.Resolve(nil)
}

// Active reports whether the subscription has been made.
func (s *Subscription) Active() bool { return s != nil && s.ready.Resolved() }

// Await waits until it has been made, or ctx ends.
func (s *Subscription) Await(ctx context.Context, rt services.Runtime) { _, _ = s.ready.Wait(ctx, rt) }

// End unsubscribes. A nil subscription does nothing.
func (s *Subscription) End() {
	if s == nil {
		return
	}
	s.cancel()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.ended && s.unsubscribe != nil {
		s.unsubscribe()
	}
	s.ended = true
}

// Watches holds the subscriptions that the game has made, for a shutdown to end.
type Watches struct {
	mu    sync.Mutex
	stops []*func()
	ended bool
}

// Keep returns a function that calls stop and forgets it.
func (w *Watches) Keep(stop func()) func() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended {
		stop()
		return stop
	}
	w.stops = append(w.stops, &stop)
	return func() {
		stop()
		w.mu.Lock()
		defer w.mu.Unlock()
		w.stops = slices.DeleteFunc(w.stops, func(other *func()) bool { return other == &stop })
	}
}

// End stops them all.
func (w *Watches) End() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, stop := range w.stops {
		(*stop)()
	}
	w.stops, w.ended = nil, true
}
