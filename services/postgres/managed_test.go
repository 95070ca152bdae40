package postgres_test

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/conformancetest"
	"github.com/keepblox-go/keepblox/services/postgres"
)

// newRole makes a role with no rights of its own, and returns its name and the URL that logs in as it.
func newRole(t *testing.T, url string) (role, login string) {
	role = "role_" + strings.ToLower(rand.Text())
	sql(t, url, "CREATE ROLE "+role+" LOGIN PASSWORD 'secret'")
	return role, strings.Replace(url, "postgres@", role+":secret@", 1)
}

// twoRoles is a database whose schema belongs to an ordinary role, and a second role.
type twoRoles struct {
	first, asFirst   string
	second, asSecond string
}

func newTwoRoles(t *testing.T) (r twoRoles) {
	url := testservers.Database(t)
	r.first, r.asFirst = newRole(t, url)
	r.second, r.asSecond = newRole(t, url)
	sql(t, url, "CREATE SCHEMA keepblox AUTHORIZATION "+r.first)
	return r
}

func (r twoRoles) grant(t *testing.T, statements string) {
	sql(t, r.asFirst, strings.ReplaceAll(statements, " ops;", " "+r.second+";"))
}

func manualsGrants(t *testing.T) string { return fleettest.FromManual(t, "GRANT ", "ALTER DEFAULT ") }

func TestSecondRoleNeedsOnlyTheManualsGrants(t *testing.T) {
	t.Parallel()
	r := newTwoRoles(t)
	first := open(t, r.asFirst)
	r.grant(t, manualsGrants(t))
	second := open(t, r.asSecond)
	conformancetest.Run(t, second, first)
	must(t, postgres.Tidy(t.Context(), second))
}

func TestManualsGrantsCoverTheTablesOfALaterRelease(t *testing.T) {
	t.Parallel()
	r := newTwoRoles(t)
	r.grant(t, manualsGrants(t))
	open(t, r.asFirst)
	fleettest.SaveAll(t, fleettest.NewGame(t, open(t, r.asSecond)).Join(1))
}

func TestRoleThatCouldWriteOnlySomeTablesIsRefused(t *testing.T) {
	t.Parallel()
	r := newTwoRoles(t)
	open(t, r.asFirst)
	refusal := func(want string) {
		t.Helper()
		backend, err := postgres.Open(t.Context(), r.asSecond)
		if err == nil {
			must(t, backend.Close())
		}
		if !errors.Is(err, services.ErrDenied) || !strings.Contains(err.Error(), want) {
			t.Errorf("opening gave %v; want %q", err, want)
		}
	}
	refusal("docs/deploying.md")
	r.grant(t, manualsGrants(t)+"REVOKE INSERT ON keepblox.history_versions FROM ops;")
	refusal("INSERT on keepblox.history_versions")
}

func TestRoleThatOnlyReadsCanPeekAndIsToldWhyItCannotLoad(t *testing.T) {
	t.Parallel()
	r := newTwoRoles(t)
	profiles := fleettest.NewGame(t, open(t, r.asFirst)).Join(1)
	fleettest.SetCoins(t, profiles, 7)
	r.grant(t, strings.ReplaceAll(manualsGrants(t), "SELECT, INSERT, UPDATE, DELETE", "SELECT"))
	reader := fleettest.NewGame(t, open(t, r.asSecond))
	reader.Sees(profiles, 7)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	_, err := reader.Players.Load(ctx, "new")
	if !errors.Is(err, services.ErrDenied) || ctx.Err() != nil || errors.Is(err, keepblox.ErrUnknownOutcome) {
		t.Errorf("the load gave %v", err)
	}
}

func TestSessionKeepsItsPlayWhileAGrantIsMissing(t *testing.T) {
	t.Parallel()
	r := newTwoRoles(t)
	owner := fleettest.NewGame(t, open(t, r.asFirst))
	r.grant(t, manualsGrants(t))
	profiles := fleettest.NewGame(t, open(t, r.asSecond)).Join(1)
	r.grant(t, "REVOKE INSERT, UPDATE ON ALL TABLES IN SCHEMA keepblox FROM ops;")
	fleettest.SetCoins(t, profiles, 7)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if err := profiles[0].Release(ctx); !errors.Is(err, keepblox.ErrUnknownOutcome) {
		t.Errorf("the release gave %v", err)
	}
	r.grant(t, manualsGrants(t))
	must(t, profiles[0].Release(t.Context()))
	owner.Sees(profiles, 7)
}

func TestOrdinaryRoleCanAssumeDurability(t *testing.T) {
	t.Parallel()
	server := testservers.StartPostgres(t)
	role, login := newRole(t, server.URL())
	sql(t, server.URL(), "CREATE SCHEMA keepblox AUTHORIZATION "+role)
	standby := server.StartStandby(t)
	sql(t, server.URL(), "ALTER SYSTEM RESET synchronous_standby_names")
	sql(t, server.URL(), "SELECT pg_reload_conf()")
	eventually(t, "the standby is asynchronous", func() bool {
		return count(t, server.URL(), "pg_stat_replication WHERE sync_state = 'async'") == 1
	})
	both := strings.Replace(login, server.Addr(), server.Addr()+","+standby.Addr(), 1)
	for query, want := range map[string]string{
		"":                      "assume_durable=true",
		"&assume_durable=false": "assume_durable=true",
		"&assume_durable=maybe": "true or false",
	} {
		if _, err := postgres.Open(t.Context(), both+query); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %q: %v; want %q", query, err, want)
		}
	}
	open(t, both+"&assume_durable=true")
	open(t, testservers.StartPgBouncer(t, server.URL()).URL()+"&assume_durable=true")
	backend, err := postgres.Open(t.Context(), both, postgres.AssumeDurable())
	must(t, err)
	must(t, backend.Close())
}

func TestConformanceWithoutTheDriversCaches(t *testing.T) {
	t.Parallel()
	const noCaches = "&description_cache_capacity=0&statement_cache_capacity=0"
	url := testservers.Database(t)
	pooled, _ := openPool(t, testservers.StartPgBouncer(t, url).URL()+noCaches, nil)
	direct := open(t, url+noCaches)
	conformancetest.Run(t, direct, pooled)
	must(t, postgres.Tidy(t.Context(), direct))
}

// churner rewrites a megabyte of snapshots with each beat.
type churner struct {
	backend *services.Backend
	seq     uint64
}

func (c *churner) beat(t *testing.T) services.Echo {
	c.seq++
	beat := services.Beat{Server: "churner", Seq: c.seq, Interval: time.Second}
	for range 64 {
		body := make([]byte, 16<<10)
		_, _ = rand.Read(body) // it never fails
		beat.Put = append(beat.Put, services.Snapshot{Key: services.Key{Name: rand.Text()}, Body: body})
	}
	echo, err := c.backend.Beats.Beat(t.Context(), beat)
	must(t, err)
	return echo
}

func TestBeatsThatPileUpBehindAnOpenTransactionAreReported(t *testing.T) {
	t.Parallel()
	url := testservers.StartPostgres(t, "fsync=off").URL() // other tests' transactions would hold vacuum back too
	role, login := newRole(t, url)
	sql(t, url, "CREATE SCHEMA keepblox AUTHORIZATION "+role)
	c := &churner{backend: open(t, login)}
	warnings := func() (found []error) {
		for range 14 {
			postgres.CheckGrowth(t.Context(), c.backend)
			if warning := c.beat(t).Warning; warning != nil {
				found = append(found, warning)
			}
		}
		return found
	}
	if found := warnings(); len(found) > 0 {
		t.Errorf("growth that vacuum can undo gave %v", found)
	}
	report, err := pgx.Connect(t.Context(), url+"&application_name=weekly_report")
	must(t, err)
	defer report.Close(t.Context())
	_, err = report.Exec(t.Context(), "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	must(t, err)
	// The growth may double once, and that is reported again.
	if found := warnings(); len(found) == 0 || len(found) > 2 || !strings.Contains(found[0].Error(), "weekly_report") {
		t.Errorf("growth behind the transaction gave %v", found)
	}
}

// warningBeats has a warning for every beat.
type warningBeats struct{ services.Beats }

var errWarning = errors.New("the tables are growing")

func (w warningBeats) Beat(ctx context.Context, beat services.Beat) (services.Echo, error) {
	echo, err := w.Beats.Beat(ctx, beat)
	echo.Warning = errWarning
	return echo, err
}

func TestBeatsWarningReachesOnError(t *testing.T) {
	t.Parallel()
	backend := open(t, testservers.Database(t))
	backend.Beats = warningBeats{backend.Beats}
	var heard atomic.Bool
	_, err := keepblox.NewServer(backend, keepblox.ServerOptions{
		Logger:  slog.New(slog.DiscardHandler),
		OnError: func(err error) { heard.CompareAndSwap(false, errors.Is(err, errWarning)) },
	})
	must(t, err)
	eventually(t, "the warning is reported", heard.Load)
}

func TestDumpOfAPausedStandbyOutlastsTheBeatsAndRestores(t *testing.T) {
	t.Parallel()
	primary := testservers.StartPostgres(t, "fsync=off", "max_standby_streaming_delay=0")
	standby := primary.StartStandby(t)
	game := fleettest.NewGame(t, open(t, primary.URL()))
	profiles := game.Join(3)
	fleettest.SetCoins(t, profiles, 7)
	game.Sees(profiles, 7)
	var position string
	sql(t, primary.URL(), "SELECT pg_current_wal_flush_lsn()::text", &position)
	eventually(t, "the standby has the beat", func() bool {
		return count(t, standby.URL(), "pg_last_wal_replay_lsn() at WHERE at >= '"+position+"'") == 1
	})
	sql(t, standby.URL(), "SELECT pg_wal_replay_pause()")

	// This transaction lends the dump its snapshot, and so stands for a dump that takes long.
	slow, err := pgx.Connect(t.Context(), standby.URL())
	must(t, err)
	defer slow.Close(t.Context())
	_, err = slow.Exec(t.Context(), "BEGIN ISOLATION LEVEL REPEATABLE READ")
	must(t, err)
	var snapshot string
	must(t, slow.QueryRow(t.Context(), "SELECT pg_export_snapshot()").Scan(&snapshot))
	fleettest.SetCoins(t, profiles, 8)
	fleettest.SaveAll(t, profiles) // saves do not wait for a paused standby
	sql(t, primary.URL(), "VACUUM")

	run := func(program string, args ...string) {
		t.Helper()
		if output, err := exec.Command(primary.Program(program), args...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, output)
		}
	}
	dump, restored := filepath.Join(t.TempDir(), "dump"), primary.NewDatabase(t)
	run("pg_dump", "--schema=keepblox", "--format=custom", "--snapshot="+snapshot, "--file="+dump, standby.URL())
	run("pg_restore", "--dbname="+restored, dump)
	for _, p := range fleettest.NewGame(t, open(t, restored)).Join(len(profiles)) {
		if coins := p.Data().Coins; coins != 7 {
			t.Errorf("%s was restored with %d coins", p.Key(), coins)
		}
	}
}
