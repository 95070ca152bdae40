package notice

import (
	"context"
	"sync"

	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
)

// Listen subscribes to a topic in the background, trying again until the subscription is ended.
func Listen(client ops.Client, topic string, deliver func([]byte)) *Subscription {
	ctx, cancel := context.WithCancel(client.Life)
	s := &Subscription{cancel: cancel}
	client.Runtime.Go(func() {
		_ = client.NewOp(ctx, ops.PrioritySave).RetryErr(services.Free, func(ctx context.Context) error {
			unsubscribe, err := client.Backend.Messaging.Subscribe(ctx, topic, deliver)
			if err == nil {
				s.keep(unsubscribe)
			}
			return err
		})
	})
	return s
}

// Subscription is the result of Listen. A try to subscribe that timed out may still succeed, at any
// time. So it keeps the first try that succeeds, and cancels every other.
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
