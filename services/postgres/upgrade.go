package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services/internal/clock"
)

// An upgrade makes every statement of an earlier release fail. That keeps the data safe whatever is still
// running, but it would cost a live server's players their play. So an upgrade first looks for signs of life.

// lockPatience is how long a lock may take to be freed after a death, or retaken after a broken connection.
const lockPatience = time.Second

// signOfLife is a process that may be alive.
type signOfLife struct {
	Who      string
	Stamp    string // changes with each beat
	Unlisted bool   // it sends no beats, and is known only by its lock
}

// selectSigns lists the servers that have not been silent for long, and the clients that hold a lock
// without being listed, as an operator's do. A server that holds its lock and is silent is frozen.
//
// Nobody could beat while the database was down, so silence counts from its start. In case the clock has
// stepped back, it is at least $1, the time for which we have watched. A server whose lock was freed may
// be silent for $2, and any other for two beats and $3.
const selectSigns = `WITH locks AS (` + heldLocks + `)
	SELECT format('the server %s', encode(name, 'escape')), seq::text, false
	FROM keepblox.servers s LEFT JOIN locks ON key = lock_key
	WHERE NOT EXISTS (SELECT FROM keepblox.departed d WHERE d.name = s.name)
		AND greatest(keepblox.age(greatest(beaten, pg_postmaster_start_time())), $1::bigint) <
			CASE WHEN key IS NULL AND locked_in IS NOT NULL THEN $2::bigint ELSE 2 * interval_ns + $3::bigint END
	UNION ALL
	SELECT format('the client with the database process %s', pid), '', true
	FROM locks JOIN pg_stat_get_activity(NULL) USING (pid)
	WHERE application_name = 'keepblox' AND key NOT IN (SELECT lock_key FROM keepblox.servers)
	ORDER BY 1`

// refuseIfInUse fails if a process is using the database, whose schema is an earlier one. It waits until
// each server that has beaten lately has either beaten again or been silent for long enough.
func refuseIfInUse(ctx context.Context, tx pgx.Tx, schema int) error {
	lateness, err := allowedLateness(ctx, tx, schema)
	if err != nil {
		return err
	}
	firstStamps := map[string]string{}
	for began := time.Now(); ; {
		watched := time.Since(began)
		rows, _ := tx.Query(ctx, selectSigns, unprepared, // the rows carry the error
			int64(watched), int64(lockPatience), int64(lateness))
		signs, err := pgx.CollectRows(rows, pgx.RowToStructByPos[signOfLife])
		if err != nil || len(signs) == 0 {
			return err
		}
		var alive []string
		for _, sign := range signs {
			if _, seen := firstStamps[sign.Who]; !seen {
				firstStamps[sign.Who] = sign.Stamp
			}
			if sign.Stamp != firstStamps[sign.Who] || sign.Unlisted && watched > lockPatience {
				alive = append(alive, sign.Who)
			}
		}
		if len(alive) > 0 {
			return errInUse(schema, alive)
		}
		if err := clock.Sleep(ctx, lockPatience/10); err != nil {
			return fmt.Errorf("waiting to upgrade the schema until %s is known to have stopped: %w", signs[0].Who, err)
		}
	}
}

// allowedLateness is how late a live server's next beat may reach the database. With its beats in Redis,
// it sends only a keepalive every five seconds, and may miss one.
func allowedLateness(ctx context.Context, tx pgx.Tx, schema int) (time.Duration, error) {
	const firstWithFleet = 2
	var inDatabase bool
	var err error
	if schema >= firstWithFleet {
		err = tx.QueryRow(ctx, "SELECT beats = '' IS TRUE FROM keepblox.fleet", unprepared).Scan(&inDatabase)
	}
	if inDatabase {
		return 2 * time.Second, err
	}
	return 11 * time.Second, err
}

func errInUse(schema int, alive []string) error {
	const named = 5
	who := strings.Join(alive[:min(len(alive), named)], ", ")
	if len(alive) > named {
		who += fmt.Sprintf(" and %d more", len(alive)-named)
	}
	return fmt.Errorf("its schema must be upgraded from %d to %d, but an earlier release of KeepBlox is still "+
		"running on it (%s); stop every server, console and command of that release, and then start this one again; "+
		`see "Upgrading" in docs/deploying.md`, schema, len(migrations), who)
}
