package postgres_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/postgres"
)

// locked starts a server behind a proxy, and sends its first beat.
func locked(t *testing.T, url string) (*fleettest.Beater, *testservers.Proxy) {
	network := testservers.StartProxy(t, url)
	owner := fleettest.NewBeater(t, open(t, network.URL()))
	owner.Beat()
	return owner, network
}

func awaitLock(t *testing.T, owner *fleettest.Beater, judge *services.Backend, want services.Lock) {
	t.Helper()
	eventually(t, "the lock changes", func() bool { return owner.SeenBy(judge).Lock == want })
}

func neverFreed(t *testing.T, owner *fleettest.Beater, judges ...*services.Backend) {
	t.Helper()
	const span = postgres.SettleTime + 4*postgres.Grace
	for start := time.Now(); time.Since(start) < span; time.Sleep(5 * time.Millisecond) {
		for i, judge := range judges {
			if lock := owner.SeenBy(judge).Lock; lock > services.LockHeld {
				t.Fatalf("judge %d sees a live owner's Lock as %d", i, lock)
			}
		}
	}
}

func TestLockIsFreedAndTakenAgain(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	earlier := open(t, url)
	owner, network := locked(t, url)
	later := open(t, url)
	network.Down()
	awaitLock(t, owner, earlier, services.LockFreed)
	awaitLock(t, owner, later, services.LockFreed)
	network.Up()
	awaitLock(t, owner, earlier, services.LockHeld) // without a beat
	if !owner.Beat().Interrupted {
		t.Error("the beat after the break does not report it")
	}
	eventually(t, "beats stop reporting it", func() bool { return !owner.Beat().Interrupted })
}

// deafJudge opens a back end that never hears of the end of its lasting connection.
func deafJudge(t *testing.T, url string) *services.Backend {
	network := testservers.StartProxy(t, url)
	detour, err := pgx.ParseConfig(network.URL())
	must(t, err)
	backend, _ := openPool(t, url, func(c *pgx.ConnConfig) {
		if c.RuntimeParams["application_name"] == "keepblox" { // not one of the pool's
			c.Port = detour.Port
		}
	})
	network.Stall()
	return backend
}

// In each case the owner is slow to come back, and lives.
func TestSharedBreakFreesNoLock(t *testing.T) {
	t.Parallel()
	for name, trouble := range map[string]func(*testservers.Postgres) error{
		"restart":   (*testservers.Postgres).Restart,
		"terminate": (*testservers.Postgres).TerminateConnections,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testservers.StartPostgres(t, "fsync=off")
			judge := open(t, server.URL())
			owner, network := locked(t, server.URL())
			unaware := deafJudge(t, server.URL())
			network.Stall()
			must(t, trouble(server))
			neverFreed(t, owner, judge, unaware, open(t, server.URL()))

			network.Up()
			awaitLock(t, owner, judge, services.LockHeld)
			owner.Beat()
			network.Down()
			awaitLock(t, owner, judge, services.LockFreed)
		})
	}
}

func TestOwnerReplacesALockThatItCannotReach(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	far := testservers.StartProxy(t, url)
	owner, near := locked(t, far.URL())
	const holders = "pg_locks WHERE locktype = 'advisory' AND objsubid = 1 AND mode = 'ExclusiveLock' AND granted " +
		"AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
	var old, current int
	sql(t, url, "SELECT pid FROM "+holders, &old)
	far.Stall() // so the database never hears that the connection has closed
	near.Retarget(far.Target())
	near.Cut()
	eventually(t, "a new connection has the lock", func() bool {
		return testservers.SQL(url, "SELECT pid FROM "+holders, &current) == nil && current != old
	})
	if !owner.Beat().Interrupted {
		t.Error("the beat does not report the break")
	}
}

func TestPoolerGivesNoEvidence(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	pooler := testservers.StartPgBouncer(t, url)
	direct, pooled := open(t, url), open(t, pooler.URL())
	owner, network := locked(t, pooler.URL())
	if owner.Beat().Interrupted {
		t.Error("a beat without a lock is Interrupted")
	}
	a, b := owner.SeenBy(direct).Lock, owner.SeenBy(pooled).Lock
	if a != services.LockUnknown || b != services.LockUnknown {
		t.Errorf("a server behind a pooler has Lock %d and %d", a, b)
	}
	network.Down()
	neverFreed(t, owner, direct, pooled)
	fleettest.SubscriberSurvives(t, pooled, func() error {
		if err := pooler.Kill(); err != nil {
			return err
		}
		return pooler.Start()
	})
}

func TestSubscriberHearsOfABreakAndCarriesOn(t *testing.T) {
	t.Parallel()
	network := testservers.StartProxy(t, testservers.Database(t))
	fleettest.SubscriberSurvives(t, open(t, network.URL()), func() error {
		network.Cut()
		return nil
	})
}

func TestCrashedOwnersPlayIsRecovered(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	network := testservers.StartProxy(t, url)
	fleettest.CrashLosesNoBeat(t, open(t, network.URL()), open(t, url), network)
}
