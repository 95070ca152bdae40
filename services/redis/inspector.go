package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"golang.org/x/sync/singleflight"
)

// infoLasts is how long one answer to INFO serves, so that a crowd of loads asks once.
const infoLasts = 100 * time.Millisecond

// nodeInfo is what a primary has said about itself.
type nodeInfo struct {
	asked time.Time
	// lineage changes with a restart and with a promotion.
	lineage string
	// evicts is set if the node would drop snapshots when it is full. The volatile policies take only
	// keys that expire, which snapshots do not.
	evicts bool
	// durable is set if its append-only file would bring the beats back after a restart.
	durable bool
}

// parseInfo reads an answer to INFO. A managed service may leave fields out, and then counts as not
// durable. last is the node's answer before this one.
func parseInfo(text string, last nodeInfo) nodeInfo {
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
	}
	info := nodeInfo{
		lineage: cmp.Or(fields["master_replid"], fields["run_id"]),
		evicts:  strings.HasPrefix(fields["maxmemory_policy"], "allkeys") && number(fields["maxmemory"]) > 0,
	}
	appends := fields["aof_enabled"] == "1" && fields["aof_last_write_status"] == "ok"
	// A file that has just been turned on exists only once its first rewrite has succeeded. INFO does
	// not tell that rewrite from the later ones, during which the file stays whole.
	rewritten := fields["aof_rewrite_in_progress"] == "0" && fields["aof_rewrite_scheduled"] == "0" &&
		fields["aof_last_bgrewrite_status"] == "ok"
	info.durable = appends && !info.evicts && (rewritten || last.durable && last.lineage == info.lineage)
	return info
}

// inspector asks the primaries for INFO. It does so outside the scripts, where Redis Cloud forbids it.
type inspector struct {
	life   context.Context
	client goredis.UniversalClient
	asking singleflight.Group

	mu    sync.Mutex
	nodes map[string]nodeInfo // by address
}

func newInspector(life context.Context, client goredis.UniversalClient) *inspector {
	return &inspector{life: life, client: client, nodes: map[string]nodeInfo{}}
}

// holderOf describes the node that has a server's beats.
func (i *inspector) holderOf(ctx context.Context, server string) (nodeInfo, error) {
	cluster, isCluster := i.client.(*goredis.ClusterClient)
	if !isCluster {
		return i.inspect(ctx, i.client.(*goredis.Client))
	}
	node, err := cluster.MasterForKey(ctx, keys(server)[0].(string))
	if err != nil {
		return nodeInfo{}, fmt.Errorf("redis: %w", err)
	}
	info, err := i.inspect(ctx, node)
	if err != nil {
		cluster.ReloadState(context.WithoutCancel(ctx)) // a node that has died cannot redirect us
	}
	return info, err
}

// inspect lets its caller give up at once, where the client library would wait for its timeout.
func (i *inspector) inspect(ctx context.Context, node *goredis.Client) (nodeInfo, error) {
	address := node.Options().Addr
	i.mu.Lock()
	last := i.nodes[address]
	i.mu.Unlock()
	if time.Since(last.asked) < infoLasts {
		return last, nil
	}
	answered := i.asking.DoChan(address, func() (any, error) {
		asked := time.Now()
		text, err := node.Info(i.life).Result()
		if err != nil {
			return nodeInfo{}, fmt.Errorf("redis: %w", err)
		}
		info := parseInfo(text, last)
		info.asked = asked
		i.mu.Lock()
		defer i.mu.Unlock()
		i.nodes[address] = info
		return info, nil
	})
	select {
	case answer := <-answered:
		return answer.Val.(nodeInfo), answer.Err
	case <-ctx.Done():
		return nodeInfo{}, ctx.Err()
	}
}

// allVolatile reports whether no node was durable when it last answered.
func (i *inspector) allVolatile() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, info := range i.nodes {
		if info.durable {
			return false
		}
	}
	return true
}

// checkEviction inspects every primary, and refuses one that is set up as a cache.
func (i *inspector) checkEviction(ctx context.Context) error {
	check := func(ctx context.Context, node *goredis.Client) error {
		info, err := i.inspect(ctx, node)
		if info.evicts {
			return errors.New("the server would evict a dead game server's unsaved play when it is full; " +
				"set maxmemory-policy to noeviction")
		}
		return err
	}
	if cluster, ok := i.client.(*goredis.ClusterClient); ok {
		return cluster.ForEachMaster(ctx, check)
	}
	return check(ctx, i.client.(*goredis.Client))
}
