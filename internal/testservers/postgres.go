package testservers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// Postgres is a PostgreSQL server. Its superuser, postgres, needs no password;
// other roles do.
type Postgres struct {
	process
	bin      string
	settings []string
}

const access = `host all postgres 127.0.0.1/32 trust
host replication postgres 127.0.0.1/32 trust
host all all 127.0.0.1/32 scram-sha-256
`

// StartPostgres starts an empty server. A setting looks like "shared_buffers=512MB".
// The defaults are PostgreSQL's own, so commits are durable. With "fsync=off", KeepBlox
// is told to accept the server all the same.
func StartPostgres(t T, settings ...string) *Postgres {
	t.Helper()
	p := &Postgres{settings: settings}
	p.lend(t, p.create())
	return p
}

func (p *Postgres) create() error {
	initdb, err := find("initdb", "/usr/lib/postgresql/*/bin/initdb")
	if err != nil {
		return err
	}
	initdb, err = filepath.EvalSymlinks(initdb)
	if err != nil {
		return err
	}
	p.bin = filepath.Dir(initdb)
	return p.launch("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C")
}

// launch fills the data folder with one of PostgreSQL's programs and starts the server.
func (p *Postgres) launch(program string, args ...string) error {
	p.crash = syscall.SIGQUIT // SIGKILL would leave the server's children running
	if err := p.prepare(true); err != nil {
		return err
	}
	err := p.run(append([]string{filepath.Join(p.bin, program), "--pgdata=data", "--no-sync"}, args...)...)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(p.dir, "data", "pg_hba.conf"), []byte(access), 0o600); err != nil {
		return err
	}
	p.argv = []string{filepath.Join(p.bin, "postgres"), "-D", "data", "-h", loopback, "-p", p.port, "-k", ""}
	for _, setting := range p.settings {
		if setting == "fsync=off" {
			p.argv = append(p.argv, "-c", "keepblox.assume_durable=on")
		}
		p.argv = append(p.argv, "-c", setting)
	}
	p.ready = func(ctx context.Context) error { return execute(ctx, p.URL(), "SELECT 1") }
	return p.Start()
}

func postgresURL(addr, database string) string {
	return "postgres://postgres@" + addr + "/" + database + "?sslmode=disable"
}

// URL names the database postgres. It has a query, so add parameters with "&".
func (p *Postgres) URL() string { return postgresURL(p.Addr(), "postgres") }

func execute(ctx context.Context, url, sql string, into ...any) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if len(into) > 0 {
		return conn.QueryRow(ctx, sql, pgx.QueryExecModeSimpleProtocol).Scan(into...)
	}
	_, err = conn.Exec(ctx, sql)
	return err
}

// SQL runs statements on a new connection to a database. If it is given
// pointers, it scans the first row into them.
func SQL(url, sql string, into ...any) error {
	ctx, cancel := context.WithTimeout(context.Background(), waitLimit)
	defer cancel()
	return execute(ctx, url, sql, into...)
}

// NewDatabase creates an empty database and returns its URL, which has a query.
func (p *Postgres) NewDatabase(t T) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	check(t, SQL(p.URL(), "CREATE DATABASE "+name))
	return postgresURL(p.Addr(), name)
}

// TerminateConnections ends every client's connection, to any database.
func (p *Postgres) TerminateConnections() error {
	return SQL(p.URL(), `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`)
}

// StartStandby starts a synchronous standby: from now on, a commit on p waits for it.
func (p *Postgres) StartStandby(t T) *Postgres {
	t.Helper()
	standby := &Postgres{bin: p.bin, settings: p.settings}
	standby.lend(t, standby.launch("pg_basebackup", "--dbname="+p.URL(), "--write-recovery-conf", "--checkpoint=fast"))
	check(t, p.waitFor("*"))
	check(t, p.until("EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync')"))
	return standby
}

func (p *Postgres) waitFor(standbys string) error {
	return errors.Join(
		SQL(p.URL(), "ALTER SYSTEM SET synchronous_standby_names = '"+standbys+"'"),
		SQL(p.URL(), "SELECT pg_reload_conf()"))
}

func (p *Postgres) until(condition string) error {
	return p.await(func(ctx context.Context) error {
		var met bool
		if err := execute(ctx, p.URL(), "SELECT "+condition, &met); err != nil || met {
			return err
		}
		return errors.New("still false: " + condition)
	})
}

// Promote makes a standby a primary that waits for no standby. Kill the old
// primary first.
func (p *Postgres) Promote() error {
	if err := errors.Join(p.waitFor(""), SQL(p.URL(), "SELECT pg_promote(false)")); err != nil {
		return err
	}
	return p.until("NOT pg_is_in_recovery()")
}

var shared struct {
	once   sync.Once
	server Postgres
	err    error
}

// Database returns the URL of a new, empty database on a server that all tests of
// this process share, and so must not break. That server does not sync its disk.
// Run the tests through [Main].
func Database(t T) string {
	t.Helper()
	shared.once.Do(func() {
		shared.server.settings = []string{"fsync=off", "max_connections=400"}
		shared.err = shared.server.create()
	})
	check(t, shared.err)
	return shared.server.NewDatabase(t)
}

// Tests is a *testing.M.
type Tests interface{ Run() int }

// Main returns tests that remove the server behind [Database] when they end:
//
//	func TestMain(m *testing.M) { goleak.VerifyTestMain(testservers.Main(m)) }
func Main(tests Tests) Tests { return tidyTests{tests} }

type tidyTests struct{ Tests }

func (t tidyTests) Run() int {
	status := t.Tests.Run()
	if err := shared.server.remove(); err != nil {
		fmt.Fprintln(os.Stderr, "testservers:", err)
		return 1
	}
	return status
}

// Program is the path of one of the server's client programs, such as pg_dump.
func (p *Postgres) Program(name string) string { return filepath.Join(p.bin, name) }
