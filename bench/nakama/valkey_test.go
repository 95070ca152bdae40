package nakama

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/valkey-io/valkey-go"

	"github.com/keepblox-go/keepblox/internal/testservers"
)

// valkeyStore is what a studio writes by hand: it encodes a profile and stores it, with no lock or version.
type valkeyStore struct {
	play func(player int) []byte
	keys []string

	pipeline valkey.Client
	pools    []*redis.Client
	pool     *redis.Client // the one in use, or nil for the pipeline
}

func newValkeyStore(b *testing.B, players int, play func(player int) []byte) *valkeyStore {
	// A rewrite of the file would slow Valkey down, and would run on into the other sides' turns.
	server := testservers.StartValkey(b,
		"--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0")
	v := &valkeyStore{play: play}
	for i := range players {
		v.keys = append(v.keys, key(i))
	}
	for _, size := range []int{128, players} {
		pool := redis.NewClient(&redis.Options{
			Addr: server.Addr(), PoolSize: size, PoolTimeout: time.Minute, ReadTimeout: time.Minute,
		})
		b.Cleanup(func() { check(pool.Close()) })
		v.pools = append(v.pools, pool)
	}
	v.pipeline = must(valkey.NewClient(valkey.ClientOption{
		InitAddress: []string{server.Addr()}, ForceSingleClient: true, DisableCache: true, AlwaysPipelining: true,
	}))
	b.Cleanup(v.pipeline.Close)
	return v
}

func (v *valkeyStore) write(i int) {
	value := v.play(i)
	if v.pool != nil {
		check(v.pool.Set(ctx, v.keys[i], value, 0).Err())
		return
	}
	set := v.pipeline.B().Set().Key(v.keys[i]).Value(valkey.BinaryString(value))
	check(v.pipeline.Do(ctx, set.Build()).Error())
}

// trade uses MSET, which is atomic and cheaper than MULTI.
func (v *valkeyStore) trade(pair int) {
	i, j := 2*pair, 2*pair+1
	first, second := v.play(i), v.play(j)
	if v.pool != nil {
		check(v.pool.MSet(ctx, v.keys[i], first, v.keys[j], second).Err())
		return
	}
	set := v.pipeline.B().Mset().KeyValue().
		KeyValue(v.keys[i], valkey.BinaryString(first)).
		KeyValue(v.keys[j], valkey.BinaryString(second))
	check(v.pipeline.Do(ctx, set.Build()).Error())
}

// tune leaves the store with whichever client writes fastest.
func (v *valkeyStore) tune() {
	var best *redis.Client
	var fastest float64
	for _, pool := range append([]*redis.Client{nil}, v.pools...) {
		v.pool = pool
		together(len(v.keys), v.write) // opens the connections
		var trial tally
		trial.run(len(v.keys), 250*time.Millisecond, v.write)
		if trial.rate() > fastest {
			best, fastest = pool, trial.rate()
		}
	}
	v.pool = best
}

// poolSize is 0 for the pipeline.
func (v *valkeyStore) poolSize() int {
	if v.pool == nil {
		return 0
	}
	return v.pool.Options().PoolSize
}
