package postgres_test

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/postgres"
)

func TestOpenNamesTheCauseAndHidesThePassword(t *testing.T) {
	t.Parallel()
	url, newer := testservers.Database(t), testservers.Database(t)
	open(t, newer)
	sql(t, newer, "INSERT INTO keepblox.migrations VALUES (99)")
	down := testservers.StartProxy(t, url)
	down.Down()
	as := func(login, url string) string { return strings.Replace(url, "postgres@", login+"@", 1) }
	for url, want := range map[string]string{
		as("stranger:hunter2", url):                                         "authentication failed",
		as("stranger", url) + "&password=hunter2":                           "authentication failed",
		as("postgres:hunter2", strings.Replace(url, "test_", "absent_", 1)): "does not exist",
		as("postgres:hunter2", url) + "&default_transaction_read_only=on":   "read only",
		as("postgres:hunter2", url) + "&pool_max_conns=0":                   "pool_max_conns",
		as("postgres:hunter2", strings.Replace(url, "disable", "maybe", 1)): "sslmode",
		as("postgres:hunter2", down.URL()):                                  "failed to connect",
		as("postgres:hunter2", newer):                                       "newer release",
		as("postgres:hun@ter2", url):                                        "percent-encode",
		as("postgres:hun/ter2", url):                                        "percent-encode",
		as("postgres:hunter2%", url):                                        "percent-encode",
		url + "&password=hun&ter2=x":                                        "percent-encode",
		url + "&password=hun&ter2":                                          "not valid",
		url + "&sslpassword=hun&ter2=x":                                     "percent-encode",
		url + "&valkey=redis://cache":                                       `"valkey"`,
		"postgres://me:hunter2/game":                                        "port",
		"password=hunter2":                                                  "postgres://",
	} {
		_, err := postgres.Open(t.Context(), url)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "ter2") {
			t.Errorf("%s: %v; want %q", url, err, want)
		}
	}
}

func TestManyServersCreateTheSchemaAtOnce(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t) + "&default_transaction_isolation=serializable"
	if _, err := postgres.Open(t.Context(), url, postgres.MustExist()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an empty database, which must have tables: %v", err)
	}
	must(t, fleettest.All(12, func(int) error {
		backend, err := postgres.Open(t.Context(), url)
		if err != nil {
			return err
		}
		return backend.Close()
	}))
	backend, err := postgres.Open(t.Context(), url, postgres.MustExist())
	must(t, err)
	must(t, backend.Close())
}

func TestRoleNeedsOnlyItsSchema(t *testing.T) {
	t.Parallel()
	url, role := testservers.Database(t), "game_"+strings.ToLower(rand.Text())
	sql(t, url, "CREATE ROLE "+role+" LOGIN PASSWORD 'p@ss/word'")
	own := strings.Replace(url, "postgres@", role+":p%40ss%2Fword@", 1)
	if _, err := postgres.Open(t.Context(), own); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("without a schema: %v", err)
	}
	sql(t, url, "CREATE SCHEMA keepblox AUTHORIZATION "+role)
	profiles := fleettest.NewGame(t, open(t, own)).Join(1)
	fleettest.SetCoins(t, profiles, 1)
	fleettest.SaveAll(t, profiles)
}

// openPool opens a back end on a pool whose hook, if any, adjusts each connection.
func openPool(t *testing.T, url string, hook func(*pgx.ConnConfig)) (*services.Backend, *pgxpool.Pool) {
	config, err := pgxpool.ParseConfig(url)
	must(t, err)
	config.BeforeConnect = func(_ context.Context, c *pgx.ConnConfig) error {
		if hook != nil {
			hook(c)
		}
		return nil
	}
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	must(t, err)
	t.Cleanup(pool.Close)
	backend, err := postgres.OpenPool(t.Context(), pool)
	must(t, err)
	t.Cleanup(func() { must(t, backend.Close()) })
	return backend, pool
}

func TestBeatsDoNotWaitForTheGamesPool(t *testing.T) {
	t.Parallel()
	backend, pool := openPool(t, testservers.Database(t)+"&pool_max_conns=1", nil)
	must(t, pool.AcquireFunc(t.Context(), func(*pgxpool.Conn) error {
		fleettest.NewBeater(t, backend).Beat()
		return nil
	}))
	fleettest.NewGame(t, backend).Join(3)
	must(t, backend.Close())
	must(t, pool.Ping(t.Context()))
}

func TestServerThatAPowerCutWouldDamageIsWarnedOf(t *testing.T) {
	var logged strings.Builder
	log.SetOutput(&logged) // where the default logger writes, so this test is not parallel
	defer log.SetOutput(os.Stderr)
	url := testservers.StartPostgres(t).URL()
	for _, setting := range []string{"fsync", "full_page_writes"} {
		sql(t, url, "ALTER SYSTEM RESET ALL")
		sql(t, url, "ALTER SYSTEM SET "+setting+" = off")
		sql(t, url, "SELECT pg_reload_conf()")
		eventually(t, "the setting changes", func() bool {
			return count(t, url, "pg_settings WHERE name = '"+setting+"' AND setting = 'off'") == 1
		})
		logged.Reset()
		open(t, url)
		open(t, url+"&password=x&application_name=game&sslmode=disable&options=-c%20keepblox.assume_durable%3Don")
		if strings.Count(logged.String(), setting) != 1 {
			t.Errorf("with %s off, the log is %q", setting, logged.String())
		}
	}
}

func TestFailoverToAStandbyThatMayLagIsRefused(t *testing.T) {
	t.Parallel()
	server := testservers.StartPostgres(t)
	standby := server.StartStandby(t)
	both := strings.Replace(server.URL(), server.Addr(), server.Addr()+","+standby.Addr(), 1)
	open(t, both)
	sql(t, server.URL(), "ALTER SYSTEM RESET synchronous_standby_names")
	sql(t, server.URL(), "SELECT pg_reload_conf()")
	eventually(t, "the standby is asynchronous", func() bool {
		return count(t, server.URL(), "pg_stat_replication WHERE sync_state = 'async'") == 1
	})
	backend, err := postgres.Open(t.Context(), both)
	if err == nil {
		must(t, backend.Close())
	}
	if err == nil || !strings.Contains(err.Error(), "synchronous_standby_names") {
		t.Errorf("opening gave %v", err)
	}
	open(t, strings.Replace(server.URL(), "disable", "prefer", 1)) // it is only for reading, then
	open(t, both+"&keepblox.assume_durable=on")
}
