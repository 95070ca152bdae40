package postgres

import (
	"context"
	_ "embed"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
)

var (
	//go:embed schema1.sql
	schema1 string
	//go:embed schema2.sql
	schema2 string
	//go:embed schema3.sql
	schema3 string
	//go:embed schema4.sql
	schema4 string

	// migrations[n] takes the schema from version n to n+1.
	migrations = []string{schema1, schema2, schema3, schema4}
)

const lockTimeoutCode = "55P03"

// migrate brings the schema up to date unless the options keep it, and returns its version. Servers that
// start together take turns, and one that finds nothing to do needs no right to create anything.
func migrate(ctx context.Context, conn *pgx.Conn, o options) (int, error) {
	version, err := schemaVersion(ctx, conn)
	if err != nil || version == len(migrations) || o.keepSchema && version >= oldestReadable {
		return version, err
	}
	if version > 0 && o.keepSchema {
		return 0, fmt.Errorf("its schema, %d, is too old to be read as it is; start a server of this release, "+
			"which upgrades it", version)
	}
	if version == 0 && o.mustExist {
		return 0, fmt.Errorf("the database has no KeepBlox tables: %w", fs.ErrNotExist)
	}
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		// Other processes wait for this lock. If this one freezes while holding it, the timeout
		// frees it. Readers queue behind a migration that waits for a table, so it soon gives up waiting.
		_, err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = '10s';
			SET LOCAL synchronous_commit = on;
			SELECT pg_advisory_xact_lock(x'4B426C79'::int, 0);
			SET LOCAL lock_timeout = '3s'`)
		if err != nil {
			return err
		}
		version, err = schemaVersion(ctx, conn)
		if err != nil || version == len(migrations) {
			return err
		}
		if version > 0 {
			if err := refuseIfInUse(ctx, tx, version); err != nil {
				return err
			}
		}
		script := ""
		if version == 0 {
			// CREATE SCHEMA IF NOT EXISTS needs the right to create a schema even when an operator
			// has already made it, so look for the schema first.
			script = `DO $$ BEGIN
				IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'keepblox') THEN CREATE SCHEMA keepblox; END IF;
			END $$;
			CREATE TABLE keepblox.migrations (version integer PRIMARY KEY);`
		}
		for ; version < len(migrations); version++ {
			script += fmt.Sprintf("%s; INSERT INTO keepblox.migrations VALUES (%d);", migrations[version], version+1)
		}
		_, err = tx.Exec(ctx, script)
		if code(err) == lockTimeoutCode {
			return fmt.Errorf("upgrading the schema keepblox: a long transaction or a vacuum is using its tables; "+
				"try again when that has ended: %w", err)
		}
		if err != nil {
			return fmt.Errorf("setting up the schema keepblox: %w", err)
		}
		return nil
	})
	return len(migrations), err
}

// schemaVersion is 0 without a schema, and fails on a database that this release must not use.
func schemaVersion(ctx context.Context, conn *pgx.Conn) (version int, err error) {
	var exists bool
	err = conn.QueryRow(ctx,
		"SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'keepblox' AND tablename = 'migrations')",
		unprepared).Scan(&exists)
	if !exists {
		return 0, err
	}
	err = conn.QueryRow(ctx, "SELECT max(version) FROM keepblox.migrations", unprepared).Scan(&version)
	if version > len(migrations) {
		err = fmt.Errorf("the database is from a newer release of KeepBlox "+
			"(schema %d, and this release knows %d); upgrade this program",
			version, len(migrations))
	}
	return version, err
}
