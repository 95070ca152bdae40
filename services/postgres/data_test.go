package postgres_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/postgres"
)

func key(i int) services.Key { return services.Key{Store: "s", Name: fmt.Sprint(i)} }

func put(t *testing.T, backend *services.Backend, key services.Key, on services.Version) services.Version {
	t.Helper()
	version, err := backend.Data.Put(t.Context(), services.Write{Key: key, If: on, Value: []byte("1")})
	must(t, err)
	return version
}

func TestCommitsAreDurableWhateverTheDefault(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	open(t, url)
	// A deferred trigger runs just before the commit.
	sql(t, url, `CREATE TABLE seen (setting text, relation text);
		CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO public.seen VALUES (current_setting('synchronous_commit'), TG_TABLE_NAME); RETURN NULL; END $$`)
	tables := []string{"keys", "history_versions", "scores", "servers", "departed"}
	for _, table := range tables {
		sql(t, url, "CREATE CONSTRAINT TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON keepblox."+table+
			" INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note()")
	}
	for setting, want := range map[string]string{
		"off":          "on",
		"local":        "on",
		"remote_write": "on",
		"remote_apply": "remote_apply",
	} {
		ctx, backend := t.Context(), open(t, url+"&synchronous_commit="+setting)
		k := services.Key{Name: setting}
		_, err := backend.Data.Put(ctx, services.Write{Key: k, If: put(t, backend, k, ""), KeepPrevious: true})
		owner := fleettest.NewBeater(t, backend)
		owner.Beat()
		must(t, errors.Join(err, backend.History.Purge(ctx, k), backend.Ordered.SetScore(ctx, k, 1),
			backend.Beats.Leave(ctx, owner.Name), backend.Beats.Retire(ctx, owner.Name, 1), backend.Close()))
		var settings string
		var written int
		sql(t, url, `WITH s AS (DELETE FROM seen RETURNING *)
			SELECT string_agg(DISTINCT setting, ','), count(DISTINCT relation) FROM s`, &settings, &written)
		if settings != want || written != len(tables) {
			t.Errorf("with the default %s, commits to %d tables had %s; want %s", setting, written, settings, want)
		}
	}
}

func TestWriteWhoseAnswerIsLostIsNoConflict(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	network := testservers.StartProxy(t, url+"&pool_max_conns=1")
	backend := open(t, network.URL())
	failed := make(chan error)
	old := put(t, backend, key(0), "")
	network.DropReplies()
	go func() {
		_, err := backend.Data.Put(t.Context(), services.Write{Key: key(0), If: old, Value: []byte("2")})
		failed <- err
	}()
	eventually(t, "the write lands", func() bool { return count(t, url, "keepblox.keys WHERE value = '2'") == 1 })
	network.Cut()
	if err := <-failed; err == nil || errors.Is(err, services.ErrConflict) || errors.Is(err, services.ErrRefused) {
		t.Errorf("the write gave %v", err)
	}
}

func TestBatchesOfSeveralServersDoNotDeadlock(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backends := []*services.Backend{
		open(t, url),
		open(t, url),
		open(t, url+"&default_transaction_isolation=repeatable%20read"),
	}
	must(t, fleettest.All(300, func(i int) (err error) {
		ctx, backend, dice := t.Context(), backends[i%len(backends)], rand.New(rand.NewPCG(1, uint64(i)))
		for range 15 {
			k := key(dice.IntN(60))
			entry, err := backend.Data.Get(ctx, k)
			if err == nil && dice.IntN(4) == 0 {
				err = backend.Data.Delete(ctx, k, entry.Version)
			} else if err == nil {
				_, err = backend.Data.Put(ctx, services.Write{Key: k, If: entry.Version, KeepPrevious: i%2 == 0})
			}
			if err == nil || errors.Is(err, services.ErrConflict) {
				err = backend.Ordered.SetScore(ctx, k, 1)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}))
	requireNoDeadlock(t, url, backends)
}

// requireNoDeadlock closes the back ends, and asks the database.
func requireNoDeadlock(t *testing.T, url string, backends []*services.Backend) {
	t.Helper()
	for _, backend := range backends {
		must(t, backend.Close())
	}
	// A connection reports its counts as it ends.
	eventually(t, "the connections end", func() bool {
		const ours = "pg_stat_activity WHERE datname = current_database() AND application_name = 'keepblox'"
		return count(t, url, ours) == 0
	})
	if count(t, url, "pg_stat_database WHERE datname = current_database() AND deadlocks > 0") > 0 {
		t.Error("the database met a deadlock")
	}
}

func TestRefusedWriteSparesItsBatch(t *testing.T) {
	t.Parallel()
	backend, huge := open(t, testservers.Database(t)), make([]byte, 20_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(huge)
	must(t, fleettest.All(100, func(i int) error {
		k, want := key(i), error(nil)
		if i%25 == 7 {
			k.Name, want = string(huge), services.ErrRefused
		}
		if _, err := backend.Data.Put(t.Context(), services.Write{Key: k}); !errors.Is(err, want) {
			return errors.Join(fmt.Errorf("write %d has the wrong outcome", i), err)
		}
		return nil
	}))
}

func TestHistoryKeepsEachHourForThirtyDays(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := open(t, url)
	first := put(t, backend, key(0), "")
	sql(t, url, "UPDATE keepblox.keys SET written = written - interval '1 hour'")
	put(t, backend, key(0), first)
	must(t, backend.Messaging.Publish(t.Context(), "topic", []byte("{}")))
	must(t, backend.Beats.Leave(t.Context(), "gone"))
	sql(t, url, `UPDATE keepblox.history_versions SET replaced = now() - interval '29 days';
		INSERT INTO keepblox.history_versions
			SELECT now() - interval '31 days', v, now(), '', '', '', '' FROM generate_series(1, 2500) v;
		UPDATE keepblox.messages SET sent = now() - interval '1 minute';
		UPDATE keepblox.departed SET since = now() - interval '31 days';
		INSERT INTO keepblox.notices (server) VALUES (-1)`)
	must(t, postgres.Tidy(t.Context(), backend))
	if entry, err := backend.History.Revision(t.Context(), key(0), first); err != nil || entry.Version != first {
		t.Errorf("the last hour's version: %+v, %v", entry, err)
	}
	for table, want := range map[string]int{"history_versions": 1, "messages": 0, "departed": 0, "notices": 0} {
		if got := count(t, url, "keepblox."+table); got != want {
			t.Errorf("%s has %d rows; want %d", table, got, want)
		}
	}
}

func TestPagesAndNoticesAreBounded(t *testing.T) {
	t.Parallel()
	ctx, backend := t.Context(), open(t, testservers.Database(t))
	must(t, fleettest.All(4, func(i int) error {
		_, err := backend.Data.Put(ctx, services.Write{Key: key(i), Value: bytes.Repeat([]byte("1"), 3<<20)})
		return err
	}))
	page, err := backend.Data.List(ctx, services.Listing{Store: "s", Values: true})
	if err != nil || len(page.Items) != 3 || page.Next != "3" {
		t.Errorf("a page of large values has %d items and then %q: %v", len(page.Items), page.Next, err)
	}
	owner := fleettest.NewBeater(t, backend)
	owner.Beat()
	must(t, fleettest.All(1500, func(int) error { return backend.Beats.Notify(ctx, owner.Name, []byte("{}")) }))
	if waiting := len(owner.Beat().Notices); waiting != 1024 {
		t.Errorf("%d notices were waiting", waiting)
	}
}

// Autovacuum is too slow to matter here, so this shows that pages are reused without it.
func TestBeatTablesStayFlat(t *testing.T) {
	t.Parallel()
	// Any other transaction on the server would hold dead rows back.
	url := testservers.StartPostgres(t, "fsync=off", "autovacuum=off").URL()
	backend, seq := open(t, url), uint64(0)
	sizeAfter := func(beats int) (size int) {
		for range beats {
			seq++
			beat := services.Beat{Server: "s", Seq: seq, Base: seq - 1}
			for i := range 300 {
				beat.Put = append(beat.Put, services.Snapshot{Key: key(i), Body: fmt.Appendf(nil, "%0150d", seq)})
			}
			_, err := backend.Beats.Beat(t.Context(), beat)
			must(t, err)
		}
		sql(t, url, "SELECT pg_total_relation_size('keepblox.snapshot_pages') + "+
			"pg_total_relation_size('keepblox.servers')", &size)
		return size
	}
	if early, late := sizeAfter(20), sizeAfter(200); late > early*5/4 {
		t.Errorf("the tables grew from %d to %d bytes", early, late)
	}
}

func TestConflictWaitsForTheStandby(t *testing.T) {
	t.Parallel()
	server := testservers.StartPostgres(t, "fsync=off")
	standby, backend := server.StartStandby(t), open(t, server.URL())
	must(t, standby.Stop())
	const waiting = "pg_stat_activity WHERE wait_event = 'SyncRep' AND query LIKE '%keepblox.write%'"
	write := func(ctx context.Context) <-chan error {
		result := make(chan error, 1)
		go func() {
			_, err := backend.Data.Put(ctx, services.Write{Key: key(0)})
			result <- err
		}()
		eventually(t, "the write waits for the standby", func() bool { return count(t, server.URL(), waiting) == 1 })
		return result
	}
	ctx, giveUp := context.WithTimeout(t.Context(), time.Minute)
	abandoned := write(ctx)
	giveUp()
	<-abandoned
	eventually(t, "the abandoned write is visible", func() bool {
		return count(t, server.URL(), "keepblox.keys") == 1
	})
	repeated := write(t.Context())
	must(t, standby.Start())
	if err := <-repeated; !errors.Is(err, services.ErrConflict) {
		t.Error(err)
	}
}
