package redis_test

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/postgres"
	"github.com/keepblox-go/keepblox/services/redis"
)

func TestOwnerNoticesALostLockWithoutAnAnchor(t *testing.T) {
	t.Parallel()
	database := testservers.Database(t)
	far := testservers.StartProxy(t, database)
	near := testservers.StartProxy(t, far.URL())
	owner := fleettest.NewBeater(t, open(t, testservers.StartValkey(t).URL(), near.URL()))
	near.Retarget(far.Target()) // for the connection that beats will open
	owner.Beat()
	far.Stall()
	defer far.Down()
	// From here on a keepalive tells the owner nothing.
	must(t, testservers.SQL(database, `ALTER TABLE keepblox.servers ADD CHECK (false) NOT VALID;
		SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`))
	eventually(t, "a beat reports the break", func() bool { return owner.Beat().Interrupted })
}

// A second run of the script would report success, without the notices that the first one took.
func TestBeatWhoseAnswerIsLostIsNotSentAgain(t *testing.T) {
	t.Parallel()
	node := testservers.StartValkeyCluster(t, 1)[0]
	network := testservers.StartProxy(t, node.URL())
	_, port, err := net.SplitHostPort(network.URL()[len("redis://"):])
	must(t, err)
	do(t, node, "CONFIG", "SET", "cluster-announce-port", port)
	backend := open(t, network.URL(), file(t))
	owner := fleettest.NewBeater(t, backend)
	owner.Beat()
	network.DropReplies()
	result := make(chan error, 1)
	go func() {
		_, err := backend.Beats.Beat(t.Context(), services.Beat{Server: owner.Name, Seq: 70})
		result <- err
	}()
	eventually(t, "the beat lands", func() bool {
		return len(result) > 0 || strings.HasSuffix(do(t, node, "HGET", "keepblox:{s"+owner.Name+"}:beat", "seq"), "70")
	})
	network.Cut()
	if err := <-result; err == nil {
		t.Error("the beat succeeded")
	}

	// An outage of a Cluster logs nothing either.
	network.Down()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	for ctx.Err() == nil {
		_ = backend.Beats.Notify(ctx, owner.Name, []byte("{}"))
	}
	network.Up()
	owner.Seq = 70
	owner.Beat()
}

func TestRedisWithoutTheMarkIsTheFleetsOnlyIfThatIsShown(t *testing.T) {
	t.Parallel()
	server, database := testservers.StartValkey(t), file(t)
	network, alias := testservers.StartProxy(t, server.URL()), testservers.StartProxy(t, server.URL())
	fleet := open(t, network.URL(), database)
	owner := fleettest.NewBeater(t, fleet)
	owner.Beat()
	try := func(ctx context.Context, url string) error {
		backend, err := redis.Open(ctx, url, openPrimary(t, database))
		if err != nil {
			return err
		}
		return backend.Close()
	}
	refused := func(what, url string) {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := try(ctx, url); !errors.Is(err, services.ErrRefused) {
			t.Errorf("%s: %v", what, err)
		}
	}
	must(t, try(t.Context(), alias.URL()))

	network.Retarget(testservers.StartValkey(t).Addr())
	refused("another Redis at the live fleet's address", network.URL())
	network.Retarget(server.Addr())

	do(t, server, "FLUSHALL")
	time.AfterFunc(300*time.Millisecond, func() {
		_, _ = fleet.Beats.Beat(t.Context(), services.Beat{Server: owner.Name, Seq: 9})
	})
	must(t, try(t.Context(), alias.URL()))

	must(t, fleet.Close())
	do(t, server, "FLUSHALL")
	refused("an empty Redis at another address than the dead fleet's", alias.URL())
	must(t, try(t.Context(), network.URL()))
}

func TestFleetWhoseRedisIsGoneForGoodCanMoveOn(t *testing.T) {
	t.Parallel()
	database := testservers.Database(t)
	old := open(t, testservers.StartValkey(t).URL(), database)
	fleettest.NewBeater(t, old).Beat()
	must(t, old.Close())
	must(t, testservers.SQL(database, "UPDATE keepblox.fleet SET beats = NULL"))
	fleettest.NewBeater(t, open(t, testservers.StartValkey(t).URL(), database)).Beat()
	if _, err := postgres.Open(t.Context(), database); !errors.Is(err, services.ErrRefused) {
		t.Errorf("without the new Redis: %v", err)
	}
}
