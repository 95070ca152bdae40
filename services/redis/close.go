package redis

import (
	"context"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// closeGuard is a hook that lets a client's running commands end before it closes, including those
// that the client library sends by itself. If Close cut a command short at the moment of its
// success, the library would write that to its global logger, which belongs to the game.
type closeGuard struct{ busy sync.RWMutex }

func newCloseGuard(client goredis.UniversalClient) *closeGuard {
	g := new(closeGuard)
	if cluster, ok := client.(*goredis.ClusterClient); ok {
		cluster.OnNewNode(func(node *goredis.Client) { node.AddHook(g) })
	} else {
		client.AddHook(g)
	}
	return g
}

// close refuses new commands, waits up to a second for the running ones, and closes the client.
func (g *closeGuard) close(client goredis.UniversalClient) error {
	closeClient := sync.OnceValue(client.Close)
	defer time.AfterFunc(time.Second, func() { _ = closeClient() }).Stop()
	g.busy.Lock()
	return closeClient()
}

// guarded wraps a hook so that its commands hold off close, or fail once close has begun.
func guarded[T any](g *closeGuard, next func(context.Context, T) error) func(context.Context, T) error {
	return func(ctx context.Context, commands T) error {
		if !g.busy.TryRLock() {
			return goredis.ErrClosed
		}
		defer g.busy.RUnlock()
		return next(ctx, commands)
	}
}

func (g *closeGuard) DialHook(next goredis.DialHook) goredis.DialHook { return next }

func (g *closeGuard) ProcessHook(next goredis.ProcessHook) goredis.ProcessHook {
	return guarded(g, next)
}

func (g *closeGuard) ProcessPipelineHook(next goredis.ProcessPipelineHook) goredis.ProcessPipelineHook {
	return guarded(g, next)
}
