package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/postgres"
)

// install makes the schema of an earlier release.
func install(t *testing.T, url string, schema int) {
	script := `DO $$ BEGIN
			IF to_regnamespace('keepblox') IS NULL THEN CREATE SCHEMA keepblox; END IF;
		END $$;
		CREATE TABLE keepblox.migrations (version integer PRIMARY KEY);`
	for n := 1; n <= schema; n++ {
		migration, err := os.ReadFile(fmt.Sprintf("schema%d.sql", n))
		must(t, err)
		script += fmt.Sprintf("%s; INSERT INTO keepblox.migrations VALUES (%d);", migration, n)
	}
	sql(t, url, script)
}

func atSchema(t *testing.T, schema int) string {
	url := testservers.Database(t)
	install(t, url, schema)
	return url
}

func connect(t *testing.T, url string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// earlierSave writes the key s/0 as earlier releases do, and keeps the version that it replaces.
func earlierSave(value string) string {
	return fmt.Sprintf(`SELECT keepblox.save('{s}', '{0}', ARRAY[coalesce((SELECT version FROM keepblox.records), 0)],
		'{t}', '{f}', '{claim}', '{old}', '{NULL}', '{NULL}', '{%d}', '%s')`, len(value), value)
}

// earlierBeat is a beat of the server "old", whose lock is 7. It is due again in a millisecond.
func earlierBeat(seq int, place string) string {
	return fmt.Sprintf(`SELECT * FROM keepblox.beat(keepblox.admit('old', '%s'), %d,
		true, 0, 1, 1000000, 7, '{}', '{}')`, place, seq)
}

// earlierStatements are what the releases with schemas 2 and 3 send, with arguments filled in.
var earlierStatements = []string{
	`SELECT * FROM keepblox.get('{s}', '{0}')`,
	`SELECT keepblox.save('{s}', '{1}', '{0}', '{f}', '{f}', '{""}', '{""}', '{NULL}', '{NULL}', '{1}', '1')`,
	`SELECT * FROM (SELECT * FROM keepblox.records WHERE store = 's' AND name >= '' ORDER BY name LIMIT (SELECT 2)) page
		WHERE keepblox.writable()`,
	`SELECT store FROM keepblox.records WHERE store >= '' ORDER BY 1 LIMIT 1`,
	`SELECT version FROM (
		SELECT version, store, name, value FROM keepblox.records UNION ALL
		SELECT version, store, name, value FROM keepblox.history
	) versions WHERE keepblox.writable() AND store = 's' AND name = '0'`,
	`WITH purged AS (DELETE FROM keepblox.history WHERE store = 's' AND name = '1') SELECT keepblox.barrier()`,
	`DELETE FROM keepblox.history WHERE ctid = ANY (ARRAY(SELECT ctid FROM keepblox.history t
		WHERE replaced < '2020-01-01' LIMIT 1000 FOR UPDATE SKIP LOCKED))`,
	`SELECT keepblox.set_scores('{b}', '{0}', '{1}')`,
	`SELECT value FROM keepblox.scores WHERE keepblox.writable() AND board = 'b'`,
	earlierBeat(1, ""),
	`SELECT * FROM keepblox.look('{old}', NULL, 7) WHERE keepblox.beats_are_in('')`,
	`SELECT seq, stamp, coalesce(page, 0), data FROM keepblox.servers LEFT JOIN keepblox.snapshot_pages ON server = id
		WHERE name = 'old' AND keepblox.writable() ORDER BY page`,
	`SELECT keepblox.notify('{old}', '{1}', 9)`,
	`SELECT keepblox.replace_page('old', 1, 2, 1, '')`,
	`SELECT keepblox.leave('old')`,
	`SELECT keepblox.retire('old', 1)`,
	`SELECT keepblox.publish('{c}', '{p}')`,
	`SELECT pg_current_snapshot()::text, array_agg(channel) FROM keepblox.messages WHERE keepblox.writable()`,
	`SELECT keepblox.held(7) WHERE keepblox.writable()`,
	`SELECT pg_backend_pid() WHERE keepblox.writable()`,
}

func TestEveryStatementOfAnEarlierReleaseFailsAfterTheUpgrade(t *testing.T) {
	t.Parallel()
	for _, schema := range []int{2, 3} {
		url := atSchema(t, schema)
		frozen := connect(t, url)
		for _, statement := range earlierStatements {
			_, err := frozen.Exec(t.Context(), statement)
			must(t, err)
		}
		open(t, url)
		for _, statement := range earlierStatements {
			if _, err := frozen.Exec(t.Context(), statement); !strings.Contains(fmt.Sprint(err), "does not exist") {
				t.Errorf("from schema %d, %s gave %v", schema, statement, err)
			}
		}
	}
}

func requireRefusal(t *testing.T, url, who string) {
	t.Helper()
	backend, err := postgres.Open(t.Context(), url)
	if err == nil {
		must(t, backend.Close())
	}
	if text := fmt.Sprint(err); !strings.Contains(text, who) || !strings.Contains(text, "stop every server") {
		t.Errorf("opening gave %v; want a refusal that names %s", err, who)
	}
	if count(t, url, "keepblox.migrations") != 2 {
		t.Error("the schema has been upgraded")
	}
}

// A server behind a pooler has no lock, so only its beats or its keepalives show that it is alive.
func TestUpgradeIsRefusedWhileAServerBeats(t *testing.T) {
	t.Parallel()
	for _, place := range []string{"", "redis"} {
		url := atSchema(t, 2)
		old := connect(t, url)
		sql(t, url, earlierBeat(1, place))
		const longInterval = "; UPDATE keepblox.servers SET interval_ns = 60e9" // this machine may be starved
		sql(t, url, longInterval)
		ctx, stop := context.WithCancel(t.Context())
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			for seq := 2; ctx.Err() == nil; seq++ {
				_, _ = old.Exec(t.Context(), earlierBeat(seq, place)+longInterval+"; SELECT pg_sleep(0.02)")
			}
		}()
		requireRefusal(t, url, "the server old")
		stop()
		<-stopped
		sql(t, url, "SELECT keepblox.leave('old')")
		backend, err := postgres.Open(t.Context(), url, postgres.ForRedis())
		must(t, err)
		must(t, backend.Close())
	}
}

func TestUpgradeIsRefusedWhileAClientHoldsItsLock(t *testing.T) {
	t.Parallel()
	url := atSchema(t, 2)
	console, stranger := connect(t, url+"&application_name=keepblox"), connect(t, url)
	_, err := console.Exec(t.Context(), "SELECT pg_advisory_lock(7)")
	must(t, err)
	_, err = stranger.Exec(t.Context(), "SELECT pg_advisory_lock(9)")
	must(t, err)
	requireRefusal(t, url, fmt.Sprint("process ", console.PgConn().PID(), ")"))
	must(t, console.Close(t.Context()))
	eventually(t, "the lock is free", func() bool { return count(t, url, "keepblox.held(7) held WHERE held") == 0 })
	open(t, url)
}

func TestServerThatHasStoppedBeatingDoesNotHoldUpTheUpgrade(t *testing.T) {
	t.Parallel()
	for _, fate := range []string{"killed", "killed behind a pooler", "frozen"} {
		t.Run(fate, func(t *testing.T) {
			t.Parallel()
			url := atSchema(t, 2)
			old := connect(t, url+"&application_name=keepblox")
			if fate != "killed behind a pooler" {
				_, err := old.Exec(t.Context(), "SELECT pg_advisory_lock(7)")
				must(t, err)
			}
			sql(t, url, earlierBeat(1, ""))
			if fate != "frozen" {
				must(t, old.Close(t.Context()))
			}
			if servers, err := open(t, url).Beats.Servers(t.Context()); len(servers) != 1 {
				t.Errorf("the servers left to rescue are %v: %v", servers, err)
			}
		})
	}
}

func TestUpgradeGivesWayToALongTransaction(t *testing.T) {
	t.Parallel()
	url := atSchema(t, 3)
	commit := unfinished(t, url, "SELECT FROM keepblox.records")
	if _, err := postgres.Open(t.Context(), url); !strings.Contains(fmt.Sprint(err), "try again") {
		t.Errorf("beside a long transaction: %v", err)
	}
	commit()
	open(t, url)
}

// requireVersions checks the values of the key s/0, from the current one back.
func requireVersions(t *testing.T, backend *services.Backend, want ...string) {
	t.Helper()
	revisions, err := backend.History.Revisions(t.Context(), key(0), "", 99)
	if len(revisions) != len(want) {
		t.Fatalf("the versions are %v: %v", revisions, err)
	}
	for i, revision := range revisions {
		entry, err := backend.History.Revision(t.Context(), key(0), revision.Version)
		if string(entry.Value) != want[i] {
			t.Errorf("%+v holds %s, want %s: %v", revision, entry.Value, want[i], err)
		}
	}
}

func TestUpgradeRewritesNoTableAndItsRowsTakeEdits(t *testing.T) {
	t.Parallel()
	for schema := 1; schema <= 3; schema++ {
		url := atSchema(t, schema)
		first, second := string(record(1, 3000)), string(record(2, 3000))
		sql(t, url, earlierSave(first))
		sql(t, url, earlierSave(second))
		var files string
		sql(t, url, `SELECT array_agg(relfilenode)::text FROM pg_class
			WHERE relname IN ('records', 'history', 'history_labels', 'history_parts')`, &files)
		backend := open(t, url)
		if count(t, url, "unnest('"+files+"'::oid[]) file WHERE file NOT IN (SELECT relfilenode FROM pg_class)") > 0 {
			t.Errorf("the upgrade from schema %d has rewritten a table", schema)
		}
		entry, err := backend.Data.Get(t.Context(), key(0))
		must(t, err)
		_, err = backend.Data.Put(t.Context(),
			services.Write{Key: key(0), If: entry.Version, Edit: setCoins(3), KeepPrevious: true})
		must(t, err)
		requireVersions(t, backend, string(record(3, 3000)), second, first)
		requireNoStrayRows(t, url)
	}
}

func TestUpgradeGivesASecondRoleWhatIsNew(t *testing.T) {
	t.Parallel()
	r := newTwoRoles(t)
	sql(t, r.asFirst, "ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC")
	install(t, r.asFirst, 2)
	r.grant(t, `GRANT USAGE ON SCHEMA keepblox TO ops;
		GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA keepblox TO ops;
		GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA keepblox TO ops;`)
	open(t, r.asFirst)
	second := open(t, r.asSecond)
	long := setCoins(2)
	long.Changes = append(long.Changes, strings.Repeat(" ", 2000)...)
	version, err := second.Data.Put(t.Context(), services.Write{Key: key(0), Value: record(1, 0)})
	must(t, err)
	_, err = second.Data.Put(t.Context(), services.Write{Key: key(0), If: version, Edit: long, KeepPrevious: true})
	must(t, err)
	requireVersions(t, second, string(record(2, 0)), string(record(1, 0)))
	must(t, second.History.Purge(t.Context(), key(0)))
}

func TestKeptSchemaIsReadAndNotWritten(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	_, err := postgres.Open(ctx, atSchema(t, 1), postgres.KeepSchema())
	if !strings.Contains(fmt.Sprint(err), "too old") {
		t.Errorf("schema 1 gave %v", err)
	}
	for _, schema := range []int{2, 3} {
		url := atSchema(t, schema)
		first, second := string(record(1, 0)), string(record(2, 0))
		sql(t, url, earlierSave(first))
		sql(t, url, earlierSave(second))
		sql(t, url, earlierBeat(1, "")+"; SELECT keepblox.leave('old')")
		// Behind a pooler the reader holds no lock, so the upgrade below goes ahead.
		reader, err := postgres.Open(ctx, testservers.StartPgBouncer(t, url).URL(), postgres.KeepSchema())
		must(t, err)
		t.Cleanup(func() { must(t, reader.Close()) })
		requireVersions(t, reader, second, first)
		page, err := reader.Data.List(ctx, services.Listing{Store: "s", Values: true})
		if len(page.Items) != 1 || string(page.Items[0].Entry.Value) != second {
			t.Errorf("the listing is %v: %v", page, err)
		}
		if servers, err := reader.Beats.Servers(ctx); len(servers) != 1 {
			t.Errorf("the servers are %v: %v", servers, err)
		}
		if _, err := reader.Data.Put(ctx, services.Write{Key: key(1)}); !errors.Is(err, services.ErrDenied) {
			t.Errorf("a write gave %v", err)
		}
		if entry, err := reader.Data.Get(ctx, key(0)); string(entry.Value) != second {
			t.Errorf("the value is %s: %v", entry.Value, err)
		}
		open(t, url)
		if entry, err := reader.Data.Get(ctx, key(0)); err == nil {
			t.Errorf("after an upgrade, it read %s without looking for edits", entry.Value)
		}
	}
}
