package postgres

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/clock"
)

const (
	growthCheckEvery = 5 * time.Second
	// notableGrowth is how many bytes the tables of beats must gain before the cause is looked for.
	notableGrowth = 8 << 20
)

// watchedBeats warns, through a beat's echo, when old beats pile up. Every beat leaves old rows, and
// vacuum cannot free those that an open transaction could still see.
type watchedBeats struct {
	*beats
	warning atomic.Pointer[error] // until a beat has taken it

	mu       sync.Mutex
	baseline int64   // the tables' size when their growth was last harmless; zero before the first check
	notable  int64   // the growth from which to look for a cause
	suspect  horizon // as of the last check, if that found notable growth
}

// horizon is the oldest transaction that vacuum must allow for, and what holds it.
type horizon struct{ Transaction, Holder string }

func (w *watchedBeats) Beat(ctx context.Context, beat services.Beat) (services.Echo, error) {
	echo, err := w.beats.Beat(ctx, beat)
	if err != nil {
		return echo, err
	}
	if warning := w.warning.Swap(nil); warning != nil {
		echo.Warning = *warning
	}
	return echo, nil
}

// run checks the tables until ctx ends.
func (w *watchedBeats) run(ctx context.Context) {
	for clock.Sleep(ctx, growthCheckEvery) == nil {
		w.check(ctx)
	}
}

const selectBeatsSize = `SELECT pg_total_relation_size('keepblox.snapshot_pages') +
	pg_total_relation_size('keepblox.servers')`

// selectHorizon uses only columns that an ordinary role can see of other roles' sessions. A standby's
// feedback shows as a session without a database, or as a slot.
const selectHorizon = `SELECT id::text, holder FROM (
		SELECT unnest(ARRAY[backend_xid, backend_xmin]), format('process %s (%L)', pid, application_name)
		FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND usesysid IS NOT NULL
			AND (datname IS NULL OR datname = current_database() OR backend_xid IS NOT NULL)
		UNION ALL SELECT xmin, format('the replication slot %L', slot_name) FROM pg_replication_slots
		UNION ALL SELECT transaction, format('the prepared transaction %L', gid) FROM pg_prepared_xacts
	) holders(id, holder) WHERE id IS NOT NULL ORDER BY age(id) DESC, holder LIMIT 1`

// check warns if the tables have grown and the same transaction was the oldest at two checks in a row.
// It warns again each time that the growth has doubled. A check that fails is left to the next one.
func (w *watchedBeats) check(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, growthCheckEvery)
	defer cancel()
	w.mu.Lock()
	defer w.mu.Unlock()
	size, err := first(queryLimited(ctx, w.shared, pgx.RowTo[int64], selectBeatsSize))
	if err != nil {
		return
	}
	if w.baseline == 0 || size < w.baseline {
		w.startOver(size)
	}
	growth := size - w.baseline
	if growth < w.notable {
		return
	}
	oldest, err := first(queryLimited(ctx, w.shared, pgx.RowToStructByPos[horizon], selectHorizon))
	switch {
	case err != nil:
	case oldest == horizon{}:
		w.startOver(size)
	case w.suspect == horizon{}:
		w.suspect = oldest
	case w.suspect.Transaction != oldest.Transaction:
		w.startOver(size)
	default:
		w.notable = 2 * growth
		w.warning.Store(new(fmt.Errorf("postgres: the tables of beats have grown by %d MB, to %d MB, "+
			"and vacuum cannot free them while %s holds an old snapshot; end that, or let it finish soon",
			growth>>20, size>>20, oldest.Holder)))
	}
}

func (w *watchedBeats) startOver(size int64) {
	w.baseline, w.notable, w.suspect = size, notableGrowth, horizon{}
}
