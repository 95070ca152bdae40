package redis

import (
	"context"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// gate lets a client's commands end before it closes, those that it sends by itself
// too. The client library logs each one that is cut short just as it succeeds.
type gate struct{ busy sync.RWMutex }

func newGate(client goredis.UniversalClient) *gate {
	g := new(gate)
	if cluster, ok := client.(*goredis.ClusterClient); ok {
		cluster.OnNewNode(func(node *goredis.Client) { node.AddHook(g) })
	} else {
		client.AddHook(g)
	}
	return g
}

// close waits a second at most.
func (g *gate) close(client goredis.UniversalClient) error {
	closeClient := sync.OnceValue(client.Close)
	defer time.AfterFunc(time.Second, func() { _ = closeClient() }).Stop()
	g.busy.Lock()
	return closeClient()
}

func through[T any](g *gate, next func(context.Context, T) error) func(context.Context, T) error {
	return func(ctx context.Context, commands T) error {
		if !g.busy.TryRLock() {
			return goredis.ErrClosed
		}
		defer g.busy.RUnlock()
		return next(ctx, commands)
	}
}

func (g *gate) DialHook(next goredis.DialHook) goredis.DialHook { return next }

func (g *gate) ProcessHook(next goredis.ProcessHook) goredis.ProcessHook { return through(g, next) }

func (g *gate) ProcessPipelineHook(next goredis.ProcessPipelineHook) goredis.ProcessPipelineHook {
	return through(g, next)
}
