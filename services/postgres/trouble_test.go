package postgres_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/batch"
)

// patient ends a call that would otherwise hang the test.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	timer := time.AfterFunc(time.Minute, cancel) // not a deadline, as the library's own calls have none
	t.Cleanup(func() { timer.Stop() })
	return ctx
}

// The last two change nothing, as when they repeat a call whose commit only the primary has.
func TestWriteThatStoppedWaitingForTheStandbyIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	server := testservers.StartPostgres(t, "fsync=off")
	standby, url := server.StartStandby(t), server.URL()+"&pool_max_conns=1"
	onGamesPool, _ := openPool(t, url, nil)
	behindPooler, _ := openPool(t, testservers.StartPgBouncer(t, server.URL()).URL()+"&pool_max_conns=1", nil)
	backends := []*services.Backend{open(t, url), open(t, url+"&client_min_messages=error"), onGamesPool, behindPooler}
	must(t, standby.Stop())
	const waiting = "pg_stat_activity WHERE wait_event = 'SyncRep' AND query LIKE '%keepblox.%'"
	for i, backend := range backends {
		ctx, k := t.Context(), key(i)
		for name, write := range map[string]func() error{
			"Put": func() error { _, err := backend.Data.Put(ctx, services.Write{Key: k}); return err },
			"Beat": func() error {
				_, err := backend.Beats.Beat(ctx, services.Beat{Server: k.Name, Seq: 1})
				return err
			},
			"SetScore":    func() error { return backend.Ordered.SetScore(ctx, k, 1) },
			"RemoveScore": func() error { return backend.Ordered.RemoveScore(ctx, key(-1)) },
			"Purge":       func() error { return backend.History.Purge(ctx, k) },
		} {
			result := make(chan error, 1)
			go func() { result <- write() }()
			eventually(t, "the write ends", func() bool {
				sql(t, server.URL(), "SELECT pg_cancel_backend(pid) FROM "+waiting)
				return len(result) > 0
			})
			err := <-result
			if err == nil || errors.Is(err, services.ErrConflict) || errors.Is(err, services.ErrRefused) {
				t.Errorf("%s on back end %d, which only the primary has: %v", name, i, err)
			}
		}
		if entry, err := backend.Data.Get(ctx, k); err != nil || entry.Version == "" {
			t.Errorf("the connection's next call: %+v, %v", entry, err)
		}
	}
}

// The driver would wait 15 s for each connection that it has given up on.
func TestCloseDoesNotWaitForASilentHost(t *testing.T) {
	t.Parallel()
	network := testservers.StartProxy(t, testservers.Database(t))
	backend := open(t, network.URL())
	put(t, backend, key(0), "")
	fleettest.NewBeater(t, backend).Beat()
	network.Stall()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_ = fleettest.All(2, func(i int) (err error) {
		if i == 0 {
			return backend.Data.Delete(ctx, key(0), "1")
		}
		return backend.Beats.Leave(ctx, "s")
	})
	closed := make(chan error, 1)
	go func() { closed <- backend.Close() }()
	select {
	case err := <-closed:
		must(t, err)
	case <-time.After(12 * time.Second):
		t.Error("Close waits for the host")
	}
}

func TestCloseEndsACallThatIsStuck(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := open(t, url)
	blocker, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer blocker.Close(t.Context())
	_, err = blocker.Exec(t.Context(), "BEGIN; LOCK keepblox.scores")
	must(t, err)
	ctx, result := patient(t), make(chan error, 1)
	go func() {
		_, _, err := backend.Ordered.Score(ctx, key(0))
		result <- err
	}()
	eventually(t, "the call waits", func() bool {
		return count(t, url, "pg_stat_activity WHERE wait_event = 'relation' AND datname = current_database()") > 0
	})
	must(t, backend.Close())
	if err := <-result; !errors.Is(err, batch.ErrClosed) {
		t.Errorf("the call ended with %v", err)
	}
}

func TestIdleConnectionToAVanishedHostIsReplaced(t *testing.T) {
	t.Parallel()
	far := testservers.StartProxy(t, testservers.Database(t))
	near := testservers.StartProxy(t, far.URL())
	backend := open(t, near.URL()+"&connect_timeout=3")
	defer far.Down()
	version := put(t, backend, key(0), "")
	far.Stall()
	near.Retarget(far.Target())
	time.Sleep(1100 * time.Millisecond) // the pool tests a connection that has been idle for a second
	_, err := backend.Data.Put(patient(t), services.Write{Key: key(0), If: version})
	must(t, err)
}
