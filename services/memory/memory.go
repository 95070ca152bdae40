// Package memory is a back end that lives in one process and is lost with it: for tests, tools and
// the simulator.
//
// Each service does one call at a time under a mutex, so every call is atomic and reads are never
// stale. The package relies on nothing but the clock that it is given. It starts no goroutine and
// never waits, and the same calls always get the same answers. Messages are delivered before
// Publish returns. Beats stay until they are retired, and a server's Lock is unknown until it
// leaves.
package memory

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/services/internal/topics"
)

// New returns an empty back end. Several servers may share it.
func New() *services.Backend { return NewWithClock(time.Now) }

// NewWithClock is [New] with now as the service's clock, which may step.
func NewWithClock(now func() time.Time) *services.Backend {
	data := &dataStore{now: now, stores: map[string]*store{}, past: map[services.Key][]keptRevision{}}
	traits := services.DatabaseTraits()
	traits.Edits = true
	return withInstants(&services.Backend{
		Data:      data,
		History:   data,
		Beats:     &beats{now: now, servers: map[string]*server{}, left: map[string]bool{}},
		Messaging: &messaging{},
		Ordered:   &orderedStore{boards: map[string]*board{}},
		PutAll:    data.putAll,
		Traits:    traits,
	})
}

const treeDegree = 16

// guard is a mutex that turns away calls whose context has ended.
type guard struct{ mu sync.Mutex }

// enter locks the mutex, unless it returns the context's error.
func (g *guard) enter(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	g.mu.Lock()
	return nil
}

func (g *guard) exit() { g.mu.Unlock() }

// messaging delivers each message exactly once, on the publisher's goroutine.
type messaging struct{ subscribers topics.Table }

func (m *messaging) Publish(ctx context.Context, topic string, payload []byte) error {
	if err := cmp.Or(ctx.Err(), rules.CheckMessage(topic, payload)); err != nil {
		return err
	}
	m.subscribers.Deliver(topic, payload)
	return nil
}

func (m *messaging) Subscribe(ctx context.Context, topic string, deliver func([]byte)) (func(), error) {
	if err := cmp.Or(ctx.Err(), rules.CheckTopic(topic)); err != nil {
		return nil, err
	}
	return m.subscribers.Add(topic, deliver), nil
}
