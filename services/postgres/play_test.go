package postgres_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/memory"
	"github.com/keepblox-go/keepblox/services/postgres"
)

func TestOddTextIsTreatedAsOnAnyBackEnd(t *testing.T) {
	t.Parallel()
	type outcome struct {
		refused bool
		data    fleettest.Player
	}
	try := func(game fleettest.Game, key, text string, speed float64) outcome {
		p, err := game.Players.Load(t.Context(), key)
		if errors.Is(err, keepblox.ErrInvalid) {
			return outcome{refused: true}
		}
		must(t, err)
		must(t, p.Mutate(func(d *fleettest.Player) {
			*d = fleettest.Player{Coins: 5, Name: text, Speed: speed, Items: map[string]int{text: 1}}
		}))
		must(t, p.Release(t.Context()))
		data, err := game.Players.Peek(t.Context(), key)
		must(t, err)
		if data.Coins != 5 {
			t.Errorf("%q cost the other progress: %+v", text, data)
		}
		return outcome{data: data}
	}
	reference := memory.New()
	defer reference.Close()
	ours, theirs := fleettest.NewGame(t, open(t, testservers.Database(t))), fleettest.NewGame(t, reference)
	for i, text := range []string{"a\x00b", "\xff\xfe", "🎮"[:2], "\xed\xa0\xbc", `\u0000`} {
		for _, key := range []string{fmt.Sprint(i), text} {
			speed := []float64{1, math.NaN()}[i%2]
			if got, want := try(ours, key, text, speed), try(theirs, key, text, speed); !reflect.DeepEqual(got, want) {
				t.Errorf("%q under the key %q gave %+v; in memory, %+v", text, key, got, want)
			}
		}
	}
}

func TestConnectionsToAReadOnlyServerAreDropped(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	// Connections that were opened before the switch turn read-only, and new ones can write.
	backend, pool := openPool(t, url, nil)
	profiles := fleettest.NewGame(t, backend).Join(200)
	for coins := range int64(3) {
		eventually(t, "a connection is idle", func() bool {
			idle := pool.AcquireAllIdle(t.Context())
			for _, conn := range idle {
				_, err := conn.Exec(t.Context(), "SET default_transaction_read_only = on")
				conn.Release()
				must(t, err)
			}
			return len(idle) > 0
		})
		before := pool.Stat().NewConnsCount()
		fleettest.SetCoins(t, profiles, coins+1)
		fleettest.SaveAll(t, profiles)
		eventually(t, "the connections are replaced", func() bool { return pool.Stat().NewConnsCount() > before })
	}
}

func TestReadOnlySpellShowsInHealthAndEnds(t *testing.T) {
	t.Parallel()
	server := testservers.StartPostgres(t, "fsync=off")
	backend := open(t, server.URL())
	game := fleettest.NewGame(t, backend)
	profiles := game.Join(10)
	sql(t, server.URL(), "ALTER SYSTEM SET default_transaction_read_only = on")
	sql(t, server.URL(), "SELECT pg_reload_conf()")
	eventually(t, "reads fail, as they could be stale", func() bool {
		_, err := backend.Data.Get(t.Context(), key(0))
		return err != nil
	})
	fleettest.SetCoins(t, profiles, 1)
	heartbeat := backend.Traits.Defaults.Heartbeat
	eventually(t, "health shows the unsaved change", func() bool { return game.Health().Exposure > 3*heartbeat })
	sql(t, server.URL(), "ALTER SYSTEM RESET default_transaction_read_only")
	sql(t, server.URL(), "SELECT pg_reload_conf()")
	fleettest.SaveAll(t, profiles)
	eventually(t, "health recovers", func() bool { return game.Health().Exposure < heartbeat })
}

func TestCrashAndFailoverEndNoSession(t *testing.T) {
	t.Parallel()
	server := testservers.StartPostgres(t, "fsync=off")
	standby := server.StartStandby(t)
	if _, err := postgres.Open(t.Context(), standby.URL()); err == nil || !strings.Contains(err.Error(), "read only") {
		t.Errorf("opening a standby: %v", err)
	}
	url := strings.Replace(server.URL(), server.Addr(), standby.Addr()+","+server.Addr(), 1)
	judge, owner := open(t, url), open(t, url)
	// This is about locks. On a busy machine the owner could also be silent for two beats, if those were short.
	judge.Traits.Defaults.Heartbeat, owner.Traits.Defaults.Heartbeat = 3*time.Second, 3*time.Second
	other, profiles := fleettest.NewGame(t, judge), fleettest.NewGame(t, owner).Join(50)
	for i, comeBack := range []func() error{server.Start, standby.Promote} {
		coins := int64(i + 1)
		fleettest.SetCoins(t, profiles, coins)
		fleettest.SaveAll(t, profiles[:25])
		other.Sees(profiles, coins)
		slow, network := locked(t, server.URL())
		network.Stall()
		must(t, server.Kill())
		must(t, comeBack())
		other.CannotTake(profiles[0].Key())
		other.Sees(profiles, coins)
		neverFreed(t, slow, judge)
		network.Down()
	}
	fleettest.SetCoins(t, profiles, 3)
	fleettest.SaveAll(t, profiles)
}

func TestLoadsStarveNothingInASmallPool(t *testing.T) {
	t.Parallel()
	for _, size := range []int{4, 1} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			url := testservers.Database(t)
			game := fleettest.NewGame(t, open(t, fmt.Sprint(url, "&pool_max_conns=", size)))
			profiles := game.Join(500)
			var loaded atomic.Int64
			loads := make(chan error, 1)
			go func() {
				loads <- fleettest.All(5000, func(i int) error {
					defer loaded.Add(1)
					_, err := game.Players.Load(t.Context(), fmt.Sprint("newcomer", i))
					return err
				})
			}()
			eventually(t, "loads are under way", func() bool { return loaded.Load() > 0 })
			const ours = "pg_stat_activity WHERE datname = current_database() AND application_name = 'keepblox'"
			var ended int
			sql(t, url, "SELECT count(pg_terminate_backend(pid)) FROM "+ours, &ended)
			if ended > size+5 {
				t.Errorf("there were %d connections", ended)
			}
			fleettest.SetCoins(t, profiles, 1)
			fleettest.SaveAll(t, profiles)
			must(t, <-loads)
			fleettest.SetCoins(t, profiles, 2)
			must(t, game.Shutdown(t.Context()))
		})
	}
}

// Each read takes a round trip here, so a save that queued behind them would come last.
func TestSaveOvertakesWaitingReads(t *testing.T) {
	t.Parallel()
	network := testservers.StartProxy(t, testservers.Database(t)+"&pool_max_conns=1")
	backend := open(t, network.URL())
	put(t, backend, key(0), "")
	network.Stall()
	const reads = 400
	var started, before atomic.Int64
	done := make(chan error, 1)
	go func() {
		done <- fleettest.All(reads, func(int) error {
			started.Add(1)
			page, err := backend.Data.List(t.Context(), services.Listing{Store: "s"})
			if len(page.Items) == 1 {
				before.Add(1)
			}
			return err
		})
	}()
	eventually(t, "the reads are waiting", func() bool { return started.Load() == reads })
	network.Delay(2 * time.Millisecond)
	network.Up()
	put(t, backend, key(1), "")
	must(t, <-done)
	if before.Load() > reads/2 {
		t.Errorf("%d of %d reads went before the save", before.Load(), reads)
	}
}
