// Package roster keeps the subscriptions of one connection to a service in step
// with the subscribers in this process.
package roster

import (
	"context"
	"slices"
	"sync"

	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/internal/topics"
)

// Roster is a table of subscribers that one task serves with [Roster.Sync].
type Roster struct {
	topics.Table
	life context.Context

	mu     sync.Mutex
	expire context.CancelFunc // ends the context that the last Sync returned
	next   chan struct{}      // closed once a Sync that has yet to start has succeeded

	current chan struct{} // closed once the Sync under way, or a later one, has succeeded
}

// New returns an empty roster. Once life ends, subscribing fails.
func New(life context.Context) *Roster {
	return &Roster{life: life, expire: func() {}, next: make(chan struct{})}
}

// Subscribe returns once the connection listens to the topic.
func (r *Roster) Subscribe(ctx context.Context, topic string, deliver func([]byte)) (func(), error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	remove := r.Add(topic, deliver)
	cancel := func() {
		remove()
		r.changed()
	}
	select {
	case <-r.changed():
		return cancel, nil
	case <-ctx.Done():
		cancel()
		return nil, ctx.Err()
	case <-r.life.Done():
		cancel()
		return nil, batch.ErrClosed
	}
}

// changed asks for another Sync, and returns a channel that is closed once that has succeeded.
func (r *Roster) changed() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expire()
	return r.next
}

// Listening is the topics of one connection, in order.
type Listening []string

// Sync calls apply with the topics to start and stop listening to, so that have matches the table.
// It returns a context that ends when Sync is due again, or with the roster's life.
func (r *Roster) Sync(have *Listening, apply func(start, stop []string) error) (context.Context, error) {
	stale, expire := context.WithCancel(r.life)
	r.mu.Lock()
	r.expire()
	r.expire = expire
	if r.current == nil {
		r.current, r.next = r.next, make(chan struct{})
	} else {
		expire() // the last Sync failed, and those who have come since need another
	}
	r.mu.Unlock()

	want := r.Topics()
	if start, stop := without(want, *have), without(*have, want); len(start)+len(stop) > 0 {
		if err := apply(start, stop); err != nil {
			return nil, err
		}
	}
	close(r.current)
	*have, r.current = want, nil
	return stale, nil
}

func without(all, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(topic string) bool {
		_, found := slices.BinarySearch(sorted, topic)
		return found
	})
}
