package redis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	goredis "github.com/redis/go-redis/v9"

	"github.com/keepblox-go/keepblox/services/internal/batch"
)

// once is a command that the client library may not send again when its answer is
// lost, as it otherwise does on a Cluster. A repeated beat would meet itself, and
// succeed without the notices that it had taken.
type once struct{ *goredis.Cmd }

func (once) NoRetry() bool { return true }

// lane sends the commands that are waiting as one pipeline. It also lets a caller
// give up at once, where the client library would wait for its timeout.
type lane struct {
	*batch.Queue[once, struct{}]
}

func newLane(client goredis.UniversalClient, workers, items int) lane {
	return lane{batch.New(batch.Config[once, struct{}]{
		Workers: workers, Items: items, Bytes: 1, Queue: 4096,
		Commit: func(ctx context.Context, calls []*batch.Call[once, struct{}]) error {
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

func (l lane) send(ctx context.Context, command *goredis.Cmd) error {
	if _, err := l.Do(ctx, once{command}); err != nil {
		return err
	}
	if err := command.Err(); err != nil {
		return fmt.Errorf("redis: %w", err)
	}
	return nil
}

// eval runs a script. It sends the text every time: that is short, and cannot be
// flushed or left behind by a failover.
func (l lane) eval(ctx context.Context, script string, keys []any, args ...any) ([]string, error) {
	command := goredis.NewCmd(ctx, slices.Concat([]any{"eval", script, len(keys)}, keys, args)...)
	command.SetFirstKeyPos(3)
	if err := l.send(ctx, command); err != nil {
		return nil, err
	}
	return command.StringSlice()
}

// run runs a script on a server's keys.
func (l lane) run(ctx context.Context, script, server string, args ...any) ([]string, error) {
	return l.eval(ctx, script, keys(server), args...)
}
