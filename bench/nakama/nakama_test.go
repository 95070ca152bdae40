package nakama

import (
	"database/sql"
	"os"
	"testing"
	"time"

	"github.com/gofrs/uuid/v5"
	"github.com/heroiclabs/nakama-common/api"
	"github.com/heroiclabs/nakama/v3/migrate"
	"github.com/heroiclabs/nakama/v3/server"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"go.uber.org/zap"
)

const collection, object = "players", "profile"

// engine is Nakama's storage engine, with one object for each of its users.
type engine struct {
	log     *zap.Logger
	db      *sql.DB
	metrics server.Metrics
	index   server.StorageIndex
	users   []user
	play    func(user int) []byte // changes a user's data, and returns it as JSON
	pool    int
}

type user struct{ id, version string }

func newEngine(b *testing.B, s site, users int, play func(user int) []byte) *engine {
	url := s.server.NewDatabase(b)
	e := &engine{log: zap.NewNop(), users: make([]user, users), play: play}
	e.createTables(url)
	e.db = stdlib.OpenDB(*must(pgx.ParseConfig(s.reach(b, url))))
	config := server.NewConfig(e.log)
	e.metrics = server.NewLocalMetrics(e.log, e.log, e.db, config)
	e.index = must(server.NewLocalStorageIndex(e.log, e.db, config.GetStorage(), e.metrics))
	b.Cleanup(func() {
		e.metrics.Stop(e.log)
		check(e.db.Close())
	})
	e.setPool(16)
	together(users, func(i int) {
		u := &e.users[i]
		*u = user{id: must(uuid.NewV4()).String(), version: "*"}
		must(e.db.Exec(`INSERT INTO users (id, username) VALUES ($1, $2)`, u.id, key(i)))
		e.write(i)
	})
	must(e.db.Exec(`ANALYZE`))
	return e
}

func (e *engine) createTables(url string) {
	// The migration logs to standard output, which holds the results.
	results := os.Stdout
	os.Stdout = must(os.OpenFile(os.DevNull, os.O_WRONLY, 0))
	migrate.RunCmd(ctx, e.log, must(pgx.Connect(ctx, url)), "up", -1, "json")
	check(os.Stdout.Close())
	os.Stdout = results
}

func (e *engine) write(i int) { e.writeAll(i) }

func (e *engine) trade(pair int) { e.writeAll(2*pair, 2*pair+1) }

// writeAll changes users' data, and stores it in one transaction on condition of the versions last seen.
func (e *engine) writeAll(users ...int) {
	acks, _, err := server.StorageWriteObjects(ctx, e.log, e.db, e.metrics, e.index, true, e.writesOf(users))
	check(err)
	e.noteVersions(users, acks.Acks)
}

func (e *engine) noteVersions(users []int, acks []*api.StorageObjectAck) {
	for n, i := range users {
		e.users[i].version = acks[n].Version
	}
}

func (e *engine) writesOf(users []int) server.StorageOpWrites {
	writes := make(server.StorageOpWrites, len(users))
	for n, i := range users {
		writes[n] = &server.StorageOpWrite{OwnerID: e.users[i].id, Object: &api.WriteStorageObject{
			Collection: collection,
			Key:        object,
			Value:      string(e.play(i)),
			Version:    e.users[i].version,
		}}
	}
	return writes
}

// setPool also opens the connections, so that no turn pays for that.
func (e *engine) setPool(size int) {
	e.pool = size
	e.db.SetMaxOpenConns(size)
	e.db.SetMaxIdleConns(size)
	conns := make([]*sql.Conn, size)
	together(size, func(i int) { conns[i] = must(e.db.Conn(ctx)) })
	for _, conn := range conns {
		check(conn.Close())
	}
}

// tune leaves Nakama with the pool size at which it writes fastest. Its default is 100. The search ends
// once a larger pool is clearly slower, as each trial of large profiles takes long.
func (e *engine) tune() {
	var best int
	var fastest float64
	for _, size := range []int{4, 8, 16, 32, 64, 100, 200} {
		size = min(size, len(e.users))
		e.setPool(size)
		together(size, e.write) // prepares the statements
		var trial tally
		trial.run(min(2*size, len(e.users)), 250*time.Millisecond, e.write)
		if trial.rate() > fastest {
			best, fastest = size, trial.rate()
		}
		if size == len(e.users) || size >= 32 && trial.rate() < 0.9*fastest {
			break
		}
	}
	e.setPool(best)
}
