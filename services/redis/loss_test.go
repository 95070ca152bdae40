package redis_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
	"github.com/keepblox-go/keepblox/services/redis"
)

func TestBeatsAreVolatileUnlessAnAppendOnlyFileKeepsThem(t *testing.T) {
	t.Parallel()
	for name, server := range map[string]*testservers.Valkey{
		"a node": testservers.StartValkey(t), "a Cluster": testservers.StartValkeyCluster(t, 1)[0],
	} {
		owner := fleettest.NewBeater(t, open(t, server.URL(), file(t)))
		if !owner.Beat().Volatile {
			t.Errorf("%s without the file is taken to keep its beats", name)
		}
		do(t, server, "CONFIG", "SET", "rdb-key-save-delay", 60_000_000, "appendonly", "yes")
		for range 30 {
			time.Sleep(10 * time.Millisecond)
			if !owner.Beat().Volatile {
				t.Fatalf("%s whose first file is still being written is taken to keep its beats", name)
			}
		}
		do(t, server, "CONFIG", "SET", "rdb-key-save-delay", 0, "appendonly", "no")
		do(t, server, "CONFIG", "SET", "appendonly", "yes")
		eventually(t, name+" keeps its beats", func() bool { return !owner.Beat().Volatile })
		do(t, server, "CONFIG", "SET", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
		eventually(t, name+" could evict its beats", func() bool { return owner.Beat().Volatile })
	}
}

// anchorer is a server that lists some keys, and anchors the first of them.
type anchorer struct {
	backend *services.Backend
	seq     uint64
}

var sender, other = services.Key{Store: "Players", Name: "sender"}, services.Key{Store: "Players", Name: "other"}

// anchor beats until the first key is anchored.
func (p *anchorer) anchor(t *testing.T, keys ...services.Key) {
	t.Helper()
	eventually(t, "the key is anchored", func() bool {
		p.seq++
		beat := services.Beat{Server: "s", Seq: p.seq, Interval: time.Second, Anchor: keys[:1]}
		for _, key := range keys {
			beat.Put = append(beat.Put, services.Snapshot{Key: key, Body: []byte(`{"q":1}`)})
		}
		echo, err := p.backend.Beats.Beat(t.Context(), beat)
		if partly, ok := errors.AsType[*services.AnchoredError](err); ok {
			echo.Anchored = partly.Anchored
		}
		return slices.Equal(echo.Anchored, keys[:1])
	})
}

func (p *anchorer) listed(t *testing.T) (keys []services.Key) {
	t.Helper()
	snapshots, err := p.backend.Beats.Snapshots(t.Context(), "s")
	must(t, err)
	for _, snapshot := range snapshots {
		keys = append(keys, snapshot.Key)
	}
	return keys
}

func TestAnchoredKeyOutlastsRedisUntilItIsDroppedOrForgotten(t *testing.T) {
	t.Parallel()
	for _, database := range []string{file(t), testservers.Database(t)} {
		server := testservers.StartValkey(t)
		p := &anchorer{backend: open(t, server.URL(), database)}
		p.anchor(t, other)
		p.anchor(t, sender) // this beat drops the other key
		p.anchor(t, sender, other)
		do(t, server, "FLUSHALL")
		if keys := p.listed(t); !slices.Equal(keys, []services.Key{sender}) {
			t.Errorf("the lost beats list %v", keys)
		}
		pulse, body, err := p.backend.Beats.Look(t.Context(), "s", sender)
		if err != nil || !pulse.Lost || string(body) != "{}" {
			t.Errorf("Look gave %+v, %q and %v", pulse, body, err)
		}
		must(t, p.backend.Beats.Forget(t.Context(), "s", sender))
		if keys := p.listed(t); len(keys) > 0 {
			t.Errorf("after Forget they list %v", keys)
		}
	}
}

func TestDatabaseAloneShowsLifeAndAnchorsKeysWhileRedisIsAway(t *testing.T) {
	t.Parallel()
	server := testservers.StartValkey(t)
	p := &anchorer{backend: open(t, server.URL(), file(t))}
	must(t, server.Kill())
	p.anchor(t, sender)
	_, _, err := p.backend.Beats.Look(t.Context(), "s", sender)
	unread, ok := errors.AsType[*services.UnreadError](err)
	if !ok || !unread.Volatile || unread.Pulse.Lock != services.LockHeld || unread.Pulse.Keepalive.Seq == 0 {
		t.Fatalf("Look gave %#v", err)
	}
	must(t, server.Start())
	if keys := p.listed(t); !slices.Equal(keys, []services.Key{sender}) {
		t.Errorf("the beats list %v", keys)
	}
}

func TestKeyIsNotAnchoredWhileTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	network := testservers.StartProxy(t, testservers.Database(t))
	p := &anchorer{backend: open(t, testservers.StartValkey(t).URL(), network.URL())}
	p.anchor(t, other)
	network.Down()
	p.seq++
	echo, err := p.backend.Beats.Beat(t.Context(), services.Beat{
		Server: "s", Seq: p.seq, Base: p.seq - 1, Interval: time.Second,
		Put: []services.Snapshot{{Key: sender, Body: []byte("{}")}}, Anchor: []services.Key{sender},
	})
	if err != nil || len(echo.Anchored) > 0 {
		t.Errorf("the beat gave %+v and %v", echo, err)
	}
	network.Up()
	p.anchor(t, sender)
	eventually(t, "a look tells of our own outage", func() bool {
		pulse, _, err := p.backend.Beats.Look(t.Context(), "s", sender)
		return err == nil && pulse.Keepalive.SharedOutage
	})
}

// warningBeats is a database that has a warning for every keepalive.
type warningBeats struct{ beatstore.Primary }

var errWarning = errors.New("the tables are growing")

func (w warningBeats) Beat(ctx context.Context, b services.Beat) (services.Echo, error) {
	echo, err := w.Primary.Beat(ctx, b)
	echo.Warning = errWarning
	return echo, err
}

func TestDatabasesWarningComesWithABeat(t *testing.T) {
	t.Parallel()
	primary := openPrimary(t, file(t))
	primary.Beats = warningBeats{primary.Beats.(beatstore.Primary)}
	backend, err := redis.Open(t.Context(), testservers.StartValkey(t).URL(), primary)
	must(t, err)
	defer backend.Close()
	if warning := fleettest.NewBeater(t, backend).Beat().Warning; !errors.Is(warning, errWarning) {
		t.Errorf("the beat's warning is %v", warning)
	}
}
