package redis_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
	"github.com/keepblox-go/keepblox/services/internal/conformancetest"
	"github.com/keepblox-go/keepblox/services/memory"
	"github.com/keepblox-go/keepblox/services/postgres"
	"github.com/keepblox-go/keepblox/services/redis"
	"github.com/keepblox-go/keepblox/services/sqlite"
)

func TestMain(m *testing.M) {
	if url := os.Getenv(victimVariable); url != "" {
		log.Fatal(playUntilKilled(context.Background(), url))
	}
	goredis.SetLogger(forbidden{})
	goleak.VerifyTestMain(testservers.Main(m))
}

// forbidden stands for the client library's logger, which writes to the game's standard error.
type forbidden struct{}

func (forbidden) Printf(_ context.Context, format string, args ...any) {
	panic("the client library logged: " + fmt.Sprintf(format, args...))
}

var must, eventually = fleettest.Must, fleettest.Eventually

// open opens Redis on a database, which is a PostgreSQL URL or a SQLite path.
func open(t *testing.T, url, database string) *services.Backend {
	t.Helper()
	backend, err := redis.Open(t.Context(), url, openPrimary(t, database))
	must(t, err)
	t.Cleanup(func() { must(t, backend.Close()) })
	return backend
}

func openPrimary(t *testing.T, database string) (primary *services.Backend) {
	t.Helper()
	var err error
	if filepath.IsAbs(database) {
		primary, err = sqlite.Open(t.Context(), database, sqlite.ForRedis())
	} else {
		primary, err = postgres.Open(t.Context(), database, postgres.ForRedis())
	}
	must(t, err)
	t.Cleanup(func() { must(t, primary.Close()) })
	return primary
}

func file(t *testing.T) string { return filepath.Join(t.TempDir(), "game.db") }

func do(t *testing.T, server *testservers.Valkey, command ...any) string {
	t.Helper()
	answer, err := server.Do(command...)
	must(t, err)
	return answer
}

func TestConformanceOnPostgres(t *testing.T) {
	t.Parallel()
	server, database := testservers.StartValkey(t), testservers.Database(t)
	conformancetest.Run(t, open(t, server.URL(), database), open(t, server.URL(), database))
	if left := do(t, server, "KEYS", "*}*[^t]") + do(t, server, "KEYS", "*:beat"); left != "[][]" {
		t.Errorf("retired servers left the keys %s", left)
	}
}

func TestConformanceOfClusterOnSQLite(t *testing.T) {
	t.Parallel()
	nodes, database := testservers.StartValkeyCluster(t, 3), file(t)
	conformancetest.Run(t,
		open(t, nodes[0].URL(), database),
		open(t, nodes[1].URL()+"?addr="+nodes[2].Addr(), database))
}

func TestOpenNamesTheCauseAndHidesThePassword(t *testing.T) {
	t.Parallel()
	server := testservers.StartValkey(t)
	replica := server.StartReplica(t)
	guarded := testservers.StartValkey(t, "--requirepass", "right")
	stopped := testservers.StartValkey(t)
	must(t, stopped.Stop())
	for url, want := range map[string]string{
		"redis://:hunter2@" + guarded.Addr():                                                        "WRONGPASS",
		"redis://:hunter2@" + stopped.Addr():                                                        "refused",
		"redis://:hunter2@" + server.Addr() + "?colour=red":                                         "colour",
		"redis://:hun/ter2@" + server.Addr():                                                        "percent-encode",
		"redis://:hunter2%zz@" + server.Addr():                                                      "percent-encode",
		"redis://me:hunter2":                                                                        "port",
		"http://:hunter2@" + server.Addr():                                                          "redis://",
		"redis://:hunter2@" + server.Addr() + "?addr=no-a-port":                                     "addr",
		"redis://" + server.Addr() + "?password=hun&ter2=x":                                         "before the host",
		testservers.StartValkey(t, "--maxmemory", "1gb", "--maxmemory-policy", "allkeys-lru").URL(): "maxmemory-policy",
		replica.URL(): "READONLY",
	} {
		_, err := redis.Open(t.Context(), url, openPrimary(t, file(t)))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "ter2") {
			t.Errorf("%s: %v; want %q", url, err, want)
		}
	}
	_, err := redis.Open(t.Context(), server.URL(), memory.New())
	if err == nil || !strings.Contains(err.Error(), "ForRedis") {
		t.Errorf("on a back end that was not opened for it: %v", err)
	}
	open(t, "redis://:right@"+guarded.Addr()+"/3", file(t))
}

func TestSeqKeepsEveryDigit(t *testing.T) {
	t.Parallel()
	backend := open(t, testservers.StartValkey(t).URL(), testservers.Database(t))
	owner := fleettest.NewBeater(t, backend)
	for _, seq := range []uint64{1 << 53, 1<<53 + 1, math.MaxInt64, math.MaxInt64 + 1, math.MaxUint64} {
		owner.Seq = seq - 1
		owner.Beat()
		must(t, backend.Beats.Retire(t.Context(), owner.Name, seq-1))
		if pulse := owner.SeenBy(backend); pulse.Seq != seq {
			t.Errorf("beat %d reads as %d", seq, pulse.Seq)
		}
	}
}

func TestDatabaseGivesTheEvidenceOfLocks(t *testing.T) {
	t.Parallel()
	url, database := testservers.StartValkey(t).URL(), testservers.Database(t)
	network := testservers.StartProxy(t, database)
	judge, owner := open(t, url, database), fleettest.NewBeater(t, open(t, url, network.URL()))
	owner.Beat()
	locks := func(want services.Lock) func() bool {
		return func() bool { return owner.SeenBy(judge).Lock == want }
	}
	eventually(t, "the lock is held", locks(services.LockHeld))
	network.Down()
	eventually(t, "the lock is freed", locks(services.LockFreed))
	eventually(t, "a beat lands without the database, and reports the break", func() bool {
		return owner.Beat().Interrupted
	})
	network.Up()
	eventually(t, "the lock is held again", locks(services.LockHeld))
}

func TestOldBeatOnPromotedReplicaIsNotSilence(t *testing.T) {
	t.Parallel()
	server, database := testservers.StartValkey(t), file(t)
	replica, network := server.StartReplica(t), testservers.StartProxy(t, server.URL())
	backend := open(t, network.URL(), database)
	owner := fleettest.NewBeater(t, backend)
	owner.Beat()
	eventually(t, "the replica has the mark and the beat", func() bool { return do(t, replica, "DBSIZE") == "2" })
	must(t, replica.Promote())
	owner.Beat()
	time.Sleep(50 * time.Millisecond)

	judge, asked := open(t, replica.URL(), database), time.Now()
	pulse := owner.SeenBy(judge)
	if pulse.Seq != 1 || pulse.Age > time.Since(asked) || pulse.Lock != services.LockHeld {
		t.Errorf("the replica shows %+v", pulse)
	}

	// The old primary becomes a replica, with our connections still open to it.
	host, port, _ := strings.Cut(replica.Addr(), ":")
	do(t, server, "REPLICAOF", host, port)
	network.Retarget(replica.Addr())
	eventually(t, "the owner learns that beats were lost", func() bool {
		_, err := backend.Beats.Beat(t.Context(), services.Beat{Server: owner.Name, Seq: 3, Base: 2})
		return errors.Is(err, services.ErrBeatsLost)
	})
}

func TestEmptiedServerLeavesTheOwnerListedAndLocked(t *testing.T) {
	t.Parallel()
	server := testservers.StartValkey(t)
	backend := open(t, server.URL(), file(t))
	owner := fleettest.NewBeater(t, backend)
	owner.Beat()
	do(t, server, "FLUSHALL")
	pulses, err := backend.Beats.Servers(t.Context())
	must(t, err)
	pulse := owner.SeenBy(backend)
	if pulse.Seq != 0 || pulse.Lock != services.LockHeld ||
		len(pulses) != 1 || pulses[0].Lock != services.LockHeld {
		t.Errorf("Look gave %+v and Servers %+v", pulse, pulses)
	}
	must(t, server.Kill())
	if _, _, err := backend.Beats.Look(t.Context(), owner.Name, services.Key{}); err == nil {
		t.Error("Look succeeded without Redis")
	}
}

func TestSubscriberHearsOfABreakAndCarriesOn(t *testing.T) {
	t.Parallel()
	server := testservers.StartValkey(t)
	fleettest.SubscriberSurvives(t, open(t, server.URL(), file(t)), server.Restart)
}

func TestCallerCanGiveUpOnAHungServer(t *testing.T) {
	t.Parallel()
	network := testservers.StartProxy(t, testservers.StartValkey(t).URL()+"?read_timeout=1h")
	backend := open(t, network.URL(), file(t))
	network.Stall()
	defer network.Down()
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if _, err := backend.Beats.Beat(ctx, services.Beat{Server: "s", Seq: 1}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestPlayGoesOnThroughRedisTrouble(t *testing.T) {
	t.Parallel()
	server, database := testservers.StartValkey(t), testservers.Database(t)
	stale, network := server.StartReplica(t), testservers.StartProxy(t, server.URL())
	backend := open(t, network.URL(), database)
	game, other := fleettest.NewGame(t, backend), fleettest.NewGame(t, open(t, network.URL(), database))
	profiles := game.Join(20)
	coins := int64(0)
	play := func() {
		coins++
		fleettest.SetCoins(t, profiles, coins)
	}
	play()
	eventually(t, "the replica has the mark and both servers", func() bool { return do(t, stale, "DBSIZE") == "3" })
	must(t, stale.Promote())

	for _, trouble := range []func(){
		func() { do(t, server, "SCRIPT", "FLUSH") },
		func() { do(t, server, "FLUSHALL") },
		func() { must(t, server.TerminateConnections()) },
		func() {
			must(t, server.Kill())
			play()
			fleettest.SaveAll(t, profiles)
			must(t, server.Start())
		},
		func() {
			network.Retarget(stale.Addr())
			must(t, server.Kill())
		},
	} {
		trouble()
		play()
		other.CannotTake(profiles[0].Key())
		other.Sees(profiles, coins)
	}
	fleettest.SaveAll(t, profiles)
}

func TestCrashedOwnersPlayIsRecoveredFromRedis(t *testing.T) {
	t.Parallel()
	url, database := testservers.StartValkey(t).URL(), testservers.Database(t)
	toRedis, toDatabase := testservers.StartProxy(t, url), testservers.StartProxy(t, database)
	fleettest.CrashLosesNoBeat(t, open(t, toRedis.URL(), toDatabase.URL()), open(t, url, database), toRedis, toDatabase)
}

// countedBeats counts the beats that reach a database, and their snapshots.
type countedBeats struct {
	beatstore.Primary
	beats, snapshots atomic.Int64
}

func (c *countedBeats) Beat(ctx context.Context, b services.Beat) (services.Echo, error) {
	c.beats.Add(1)
	c.snapshots.Add(int64(len(b.Put)))
	return c.Primary.Beat(ctx, b)
}

func TestFewBeatsAndNoSnapshotsReachTheDatabase(t *testing.T) {
	t.Parallel()
	primary := openPrimary(t, file(t))
	counted := &countedBeats{Primary: primary.Beats.(beatstore.Primary)}
	primary.Beats = counted
	backend, err := redis.Open(t.Context(), testservers.StartValkey(t).URL(), primary)
	must(t, err)
	owner := fleettest.NewBeater(t, backend)
	for range 100 {
		owner.Beat()
	}
	must(t, backend.Close())
	if beats, snapshots := counted.beats.Load(), counted.snapshots.Load(); beats == 0 || beats > 20 || snapshots > 0 {
		t.Errorf("%d of 100 beats reached the database, with %d snapshots", beats, snapshots)
	}
}
