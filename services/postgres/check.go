package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/keepblox-go/keepblox/services"
)

const oldestServer = 15

const (
	waiver    = "or, to accept that, add assume_durable=true to the URL or pass postgres.AssumeDurable"
	seeGrants = `see "Roles" in docs/deploying.md`
)

// checkServer refuses a server that is too old or read-only, or from which a failover could lose
// acknowledged saves. It only warns of settings that make a power cut unsafe.
func checkServer(ctx context.Context, conn *pgx.Conn, o options) error {
	var release int
	var readOnly, waived, syncs, fullPages, lagging bool
	err := conn.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::int / 10000,
		current_setting('transaction_read_only')::boolean,
		nullif(current_setting('keepblox.assume_durable', true), '')::boolean IS TRUE,
		current_setting('fsync')::boolean, current_setting('full_page_writes')::boolean,
		current_setting('synchronous_standby_names') = '' AND EXISTS (SELECT FROM pg_stat_replication)`,
		unprepared).Scan(&release, &readOnly, &waived, &syncs, &fullPages, &lagging)
	switch {
	case err != nil:
		return err
	case release < oldestServer:
		return fmt.Errorf("the server is PostgreSQL %d, and KeepBlox needs %d or later", release, oldestServer)
	case readOnly:
		return errors.New("the database is read-only; connect to the primary")
	case waived || o.assumeDurable:
		return nil
	case lagging && failsOver(conn.Config()):
		return errors.New("the URL names several hosts and no standby is synchronous, " +
			"so a failover can lose acknowledged saves; " +
			"set synchronous_standby_names " + waiver)
	case !syncs || !fullPages:
		// Both are on by default, so someone chose this: for test data, or for storage that is safe
		// in another way.
		slog.WarnContext(ctx, "keepblox: PostgreSQL has fsync or full_page_writes off, "+
			"so a power cut may lose acknowledged saves; turn both on "+waiver)
	}
	return nil
}

// checkGrants refuses a role that can write records but not all that goes with them. Its saves would
// work at first, and fail an hour later when they come to write history. A role that only reads is fine.
func checkGrants(ctx context.Context, conn *pgx.Conn) error {
	var missing string
	err := conn.QueryRow(ctx, `
		SELECT coalesce(string_agg(needed || ' on keepblox.' || relname, ', ' ORDER BY relname, needed), '')
		FROM pg_class, unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) needed
		WHERE relnamespace = 'keepblox'::regnamespace AND relkind IN ('r', 'p') AND relname <> 'migrations'
		AND has_table_privilege('keepblox.keys', 'INSERT, UPDATE') AND NOT has_table_privilege(oid, needed)`,
		unprepared).Scan(&missing)
	if err != nil || missing == "" {
		return err
	}
	return fmt.Errorf("%w: the role can write records, but lacks %s; %s", services.ErrDenied, missing, seeGrants)
}

// failsOver reports whether the URL names more than one host. The driver also lists a fallback for
// trying the same host with and without TLS, which does not count.
func failsOver(config *pgx.ConnConfig) bool {
	return slices.ContainsFunc(config.Fallbacks, func(f *pgconn.FallbackConfig) bool {
		return f.Host != config.Host || f.Port != config.Port
	})
}
