package nakama

import (
	"database/sql"
	"encoding/json"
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

	"github.com/keepblox-go/keepblox/bench/shapes"
)

const collection, object = "players", "profile"

// engine is Nakama's storage engine, with one object for each of its users.
type engine struct {
	log     *zap.Logger
	db      *sql.DB
	metrics server.Metrics
	index   server.StorageIndex
	users   []user
}

type user struct {
	id, version string
	data        *shapes.Mixed
	step        int
}

func newEngine(b *testing.B, s site, users, size int) *engine {
	url := s.server.NewDatabase(b)
	e := &engine{log: zap.NewNop(), users: make([]user, users)}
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
		*u = user{id: must(uuid.NewV4()).String(), version: "*", data: shapes.NewMixed(size)}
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

// write changes a user's data, and stores it on condition of the version last seen.
func (e *engine) write(i int) {
	u := &e.users[i]
	u.step++
	u.data.Play(u.step)
	value := &api.WriteStorageObject{
		Collection: collection,
		Key:        object,
		Value:      string(must(json.Marshal(u.data))),
		Version:    u.version,
	}
	acks, _, err := server.StorageWriteObjects(ctx, e.log, e.db, e.metrics, e.index, true,
		server.StorageOpWrites{{OwnerID: u.id, Object: value}})
	check(err)
	u.version = acks.Acks[0].Version
}

// readAndWrite is what a game does that keeps nothing in memory.
func (e *engine) readAndWrite(i int) {
	u := &e.users[i]
	id := &api.ReadStorageObjectId{Collection: collection, Key: object, UserId: u.id}
	found := must(server.StorageReadObjects(ctx, e.log, e.db, uuid.Nil, []*api.ReadStorageObjectId{id})).Objects[0]
	u.data, u.version = new(shapes.Mixed), found.Version
	check(json.Unmarshal([]byte(found.Value), u.data))
	e.write(i)
}

// setPool also opens the connections and prepares their statements, so that no round pays for that.
func (e *engine) setPool(size int) {
	e.db.SetMaxOpenConns(size)
	e.db.SetMaxIdleConns(size)
	conns := make([]*sql.Conn, size)
	together(size, func(i int) { conns[i] = must(e.db.Conn(ctx)) })
	for _, conn := range conns {
		check(conn.Close())
	}
	if e.users[0].data != nil {
		new(rounds).run(min(size, len(e.users)), 100*time.Millisecond, e.write)
	}
}

// tunePool leaves Nakama with the pool size at which it writes fastest. Its default is 100.
func (e *engine) tunePool() (best int) {
	var fastest float64
	for _, size := range []int{8, 16, 32, 64, 100, 200} {
		size = min(size, len(e.users))
		e.setPool(size)
		var trial rounds
		trial.run(len(e.users), 400*time.Millisecond, e.write)
		if trial.rate() > fastest {
			best, fastest = size, trial.rate()
		}
		if size == len(e.users) {
			break
		}
	}
	e.setPool(best)
	return best
}
