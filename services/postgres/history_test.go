package postgres_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/retention"
	"github.com/keepblox-go/keepblox/services/postgres"
)

// historyBytes adds up the rows of the history's tables, uncompressed. As text, a byte takes two digits.
func historyBytes(t *testing.T, url string) (size int) {
	sql(t, url, `SELECT sum((xpath('//n/text()', query_to_xml(
			format('SELECT coalesce(sum(length(t::text)), 0) / 2 AS n FROM keepblox.%I t', tablename), false, true, ''
		)))[1]::text::bigint)::bigint
		FROM pg_tables WHERE schemaname = 'keepblox' AND tablename LIKE 'history%'`, &size)
	return size
}

func TestHistoryKeepsEqualDataOnce(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	fleettest.HistoryIsSmall(t, open(t, url), fleettest.Storage{
		HistoryBytes: func() int { return historyBytes(t, url) },
		PassHour:     func() { sql(t, url, "UPDATE keepblox.records SET written = written - interval '1 hour'") },
	})
}

// keepVersions writes a key n times with one value, and keeps each version.
func keepVersions(t *testing.T, backend *services.Backend, key services.Key, n int) {
	entry, err := backend.Data.Get(t.Context(), key)
	must(t, err)
	w := services.Write{Key: key, If: entry.Version, KeepPrevious: true}
	w.Value = []byte(`["data",{"SessionLoadCount":1}]`)
	for range n {
		w.If, err = backend.Data.Put(t.Context(), w)
		must(t, err)
	}
}

func TestValuesAreCutWhereTheOtherBackEndsCutThem(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	backend, pool := openPool(t, testservers.Database(t), nil)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 100 {
		w := services.Write{Key: key(i), KeepPrevious: true}
		for range random.IntN(6) {
			piece := []string{`"SessionLoadCount":`, `"SessionLoadCount"`, "x", strings.Repeat("x", random.IntN(3000))}
			w.Value = append(w.Value, piece[random.IntN(len(piece))]...)
		}
		var err error
		for range 2 {
			w.If, err = backend.Data.Put(ctx, w)
			must(t, err)
		}
		var lock, data []byte
		must(t, pool.QueryRow(ctx, `SELECT value, data FROM keepblox.history
			JOIN keepblox.history_labels USING (store, name, version) WHERE name = $1`,
			[]byte(w.Key.Name)).Scan(&lock, &data))
		want := retention.Split(w.Value)
		if !bytes.Equal(lock, want.Lock) || len(want.Data.Bytes) > 0 && !bytes.Equal(data, want.Data.Sum[:]) {
			t.Errorf("%s is cut around %s", w.Value, lock)
		}
	}
}

func TestSharedDataExpiresWithItsLastVersion(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := open(t, url)
	keepVersions(t, backend, key(0), 3)
	for _, want := range []int{1, 0} {
		sql(t, url, `UPDATE keepblox.history SET replaced = now() - interval '31 days'
			WHERE version = (SELECT min(version) FROM keepblox.history)`)
		must(t, postgres.Tidy(t.Context(), backend))
		for _, table := range []string{"history", "history_labels", "history_parts"} {
			if got := count(t, url, "keepblox."+table); got != want {
				t.Errorf("%s has %d rows; want %d", table, got, want)
			}
		}
	}
}

func TestKeepingAVersionReadsNoHourlyOnes(t *testing.T) {
	t.Parallel()
	url, ctx := testservers.Database(t), t.Context()
	backend, pool := openPool(t, url+"&pool_max_conns=1", nil)
	keepVersions(t, backend, key(0), 20) // the plans are made while the tables are nearly empty
	sql(t, url, "INSERT INTO keepblox.history_labels SELECT v, 3, 1, 's', '0' FROM generate_series(1, 720) v")
	rowsRead := func() (n int) {
		_, err := pool.Exec(ctx, "SELECT pg_stat_force_next_flush()")
		must(t, err)
		must(t, pool.QueryRow(ctx, `SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables
			WHERE relname = 'history_labels'`).Scan(&n))
		return n
	}
	before := rowsRead()
	keepVersions(t, backend, key(0), 1)
	if read := rowsRead() - before; read < 1 || read > 50 {
		t.Errorf("it read %d labels", read)
	}
}

// atSchema2 returns a database as the release before left it.
func atSchema2(t *testing.T) string {
	url := testservers.Database(t)
	sql(t, url, `CREATE SCHEMA keepblox;
		CREATE TABLE keepblox.migrations (version integer PRIMARY KEY);
		INSERT INTO keepblox.migrations VALUES (1), (2)`)
	for _, file := range []string{"schema1.sql", "schema2.sql"} {
		script, err := os.ReadFile(file)
		must(t, err)
		sql(t, url, string(script))
	}
	return url
}

func TestServerOfTheReleaseBeforeSavesAndPurgesAfterTheUpgrade(t *testing.T) {
	t.Parallel()
	url := atSchema2(t)
	const role = "upgraded_game"
	sql(t, url, fmt.Sprintf(`CREATE ROLE %s; GRANT USAGE ON SCHEMA keepblox TO %[1]s;
		GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA keepblox TO %[1]s`, role))
	defer sql(t, url, fmt.Sprintf("DROP OWNED BY %s; DROP ROLE %[1]s", role))
	const save = "SET ROLE " + role + `; SELECT keepblox.save('{s}', '{0}',
		ARRAY[coalesce((SELECT version FROM keepblox.records), 0)], '{t}', '{f}',
		'{claim}', '{old}', '{NULL}', '{NULL}', '{3}', '[1]')`
	sql(t, url, save)
	sql(t, url, save)
	backend := open(t, url)
	sql(t, url, save)

	revisions, err := backend.History.Revisions(t.Context(), key(0), "", 9)
	if len(revisions) != 3 {
		t.Fatalf("the versions are %v: %v", revisions, err)
	}
	for _, revision := range revisions {
		entry, err := backend.History.Revision(t.Context(), key(0), revision.Version)
		if string(entry.Value) != "[1]" || revision.Size != 3 {
			t.Errorf("%+v holds %q: %v", revision, entry.Value, err)
		}
	}
	sql(t, url, "SET ROLE "+role+"; DELETE FROM keepblox.history WHERE store = 's' AND name = '0'")
	if left := historyBytes(t, url); left > 0 {
		t.Errorf("its purge left %d bytes", left)
	}
}

func TestUpgradeRunsBesideABackupAndGivesWayToALongWrite(t *testing.T) {
	t.Parallel()
	url := atSchema2(t)
	unfinished(t, url, `LOCK keepblox.records, keepblox.history, keepblox.servers, keepblox.notices
		IN ACCESS SHARE MODE`)
	commit := unfinished(t, url, "DELETE FROM keepblox.history")
	if _, err := postgres.Open(t.Context(), url); !strings.Contains(fmt.Sprint(err), "try again") {
		t.Errorf("beside a long write: %v", err)
	}
	commit()
	open(t, url)
}
