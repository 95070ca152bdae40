package testservers

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5"
)

// PgBouncer is a pooler in transaction mode, in front of one database.
type PgBouncer struct{ process }

const pgbouncerSettings = `[databases]
pooled = host=%s port=%d dbname=%s user=postgres
[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
max_client_conn = 400
`

// StartPgBouncer starts a pooler for a database URL from this package.
func StartPgBouncer(t T, url string) *PgBouncer {
	t.Helper()
	b := &PgBouncer{process{crash: os.Kill}}
	b.lend(t, b.create(url))
	return b
}

func (b *PgBouncer) create(url string) error {
	program, err := find("pgbouncer", "/usr/sbin/pgbouncer")
	if err != nil {
		return err
	}
	target, err := pgx.ParseConfig(url)
	if err != nil {
		return err
	}
	if err := b.prepare(true); err != nil {
		return err
	}
	settings := fmt.Appendf(nil, pgbouncerSettings, target.Host, target.Port, target.Database, loopback, b.port)
	if err := os.WriteFile(filepath.Join(b.dir, "pgbouncer.ini"), settings, 0o644); err != nil {
		return err
	}
	b.argv = []string{program, "pgbouncer.ini"}
	b.ready = func(ctx context.Context) error { return execute(ctx, b.URL(), "SELECT 1") }
	return b.Start()
}

// URL names the database through the pooler.
func (b *PgBouncer) URL() string { return postgresURL(b.Addr(), "pooled") }
