package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	goredis "github.com/redis/go-redis/v9"

	"github.com/keepblox-go/keepblox/services/internal/batch"
)

// noRetry is a command that the client library may not send again when its answer is lost, as it
// otherwise does on a Cluster. A repeated beat would find itself already stored, and succeed
// without the notices that the first try had taken.
type noRetry struct{ *goredis.Cmd }

func (noRetry) NoRetry() bool { return true }

// batcher sends the commands that are waiting as one pipeline. It also lets a caller give up at
// once, where the client library would wait for its timeout.
type batcher struct {
	*batch.Queue[noRetry, struct{}]
}

func newBatcher(client goredis.UniversalClient, workers, items int) batcher {
	return batcher{batch.New(batch.Config[noRetry, struct{}]{
		Workers: workers, Items: items, Bytes: 1, Queue: 4096,
		Commit: func(ctx context.Context, calls []*batch.Call[noRetry, struct{}]) error {
			pipeline := client.Pipeline()
			for _, call := range calls {
				_ = pipeline.Process(ctx, call.In) // it only queues
			}
			_, err := pipeline.Exec(ctx) // each command has its own error too
			if errors.Is(err, goredis.ErrClosed) {
				return batch.ErrClosed
			}
			if cluster, ok := client.(*goredis.ClusterClient); ok && err != nil {
				cluster.ReloadState(context.WithoutCancel(ctx)) // a node that has died cannot redirect us
			}
			return nil
		},
	})}
}

func (b batcher) send(ctx context.Context, command *goredis.Cmd) error {
	if _, err := b.Do(ctx, noRetry{command}); err != nil {
		return err
	}
	if err := command.Err(); err != nil {
		return fmt.Errorf("redis: %w", err)
	}
	return nil
}

// eval runs a script. A cached script can be flushed, or be missing after a failover, and ours are
// short, so it sends the text every time.
func (b batcher) eval(ctx context.Context, script string, keys []any, args ...any) ([]string, error) {
	command := goredis.NewCmd(ctx, slices.Concat([]any{"eval", script, len(keys)}, keys, args)...)
	command.SetFirstKeyPos(3)
	if err := b.send(ctx, command); err != nil {
		return nil, err
	}
	return command.StringSlice()
}

// run runs a script on a server's keys.
func (b batcher) run(ctx context.Context, script, server string, args ...any) ([]string, error) {
	return b.eval(ctx, script, keys(server), args...)
}
