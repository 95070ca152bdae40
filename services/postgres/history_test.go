package postgres_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/retention"
	"github.com/keepblox-go/keepblox/services/postgres"
)

// historyBytes adds up the rows of the history, uncompressed, and every part but those that only a key
// uses. As text, a byte takes two digits.
func historyBytes(t *testing.T, url string) (size int) {
	sql(t, url, `SELECT coalesce(sum(length(row)), 0) / 2 FROM (
			SELECT h::text FROM keepblox.history_versions h
			UNION ALL SELECT l::text FROM keepblox.history_labels l
			UNION ALL SELECT p::text FROM keepblox.parts p WHERE uses > 1 OR NOT EXISTS (
				SELECT FROM keepblox.keys k WHERE (k.store, k.name) = (p.store, p.name) AND sum IN (data, tail))
		) rows(row)`, &size)
	return size
}

func TestHistoryKeepsEqualDataOnce(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	fleettest.HistoryIsSmall(t, open(t, url), fleettest.Storage{
		HistoryBytes: func() int { return historyBytes(t, url) },
		PassHour:     func() { sql(t, url, "UPDATE keepblox.keys SET written = written - interval '1 hour'") },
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
		var data []byte
		must(t, pool.QueryRow(ctx, "SELECT data FROM keepblox.history_labels WHERE name = $1",
			[]byte(w.Key.Name)).Scan(&data))
		want := retention.Split(w.Value).Data
		if len(want.Bytes) > 0 && !bytes.Equal(data, want.Sum[:]) || len(want.Bytes) == 0 && data != nil {
			t.Errorf("%s is not cut after %d bytes", w.Value, len(want.Bytes))
		}
	}
}

func TestSharedDataExpiresWithItsLastVersion(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := open(t, url)
	keepVersions(t, backend, key(0), 3)
	for _, want := range []int{1, 0} {
		sql(t, url, `UPDATE keepblox.history_versions SET replaced = now() - interval '31 days'
			WHERE version = (SELECT min(version) FROM keepblox.history_versions)`)
		must(t, postgres.Tidy(t.Context(), backend))
		for _, table := range []string{"history_versions", "history_labels", "parts WHERE bytes LIKE '%data%'"} {
			if got := count(t, url, "keepblox."+table); got != want {
				t.Errorf("%s has %d rows; want %d", table, got, want)
			}
		}
	}
}

func TestJanitorLeavesAKeyThatIsBeingWrittenForLater(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := open(t, url)
	keepVersions(t, backend, key(0), 2)
	keepVersions(t, backend, key(1), 2)
	sql(t, url, "UPDATE keepblox.history_versions SET replaced = now() - interval '31 days'")
	commit := unfinished(t, url, "SELECT FROM keepblox.keys WHERE name = '0' FOR UPDATE")
	must(t, postgres.Tidy(t.Context(), backend))
	during := count(t, url, "keepblox.history_versions")
	commit()
	must(t, postgres.Tidy(t.Context(), backend))
	if after := count(t, url, "keepblox.history_versions"); during != 1 || after != 0 {
		t.Errorf("%d versions were left during the write, and %d after it", during, after)
	}
	requireNoStrayRows(t, url)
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
