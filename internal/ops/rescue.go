package ops

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

const rescueWidth = 128

// Suspect says since when a server's beat has been seen to stand still.
type Suspect struct {
	Server string
	Seq    uint64
	Since  time.Duration
}

// Rescue stores what a dead server's beats hold, frees its keys, delivers its
// outgoing mail and then forgets the server. It works on raw JSON, so any server
// can rescue any store, and several can do so at once.
func (op *Op) Rescue(dead Suspect) error {
	listed, err := Retry(op, services.Free, func(ctx context.Context) ([]services.Snapshot, error) {
		return op.Backend.Beats.Snapshots(ctx, dead.Server)
	})
	if err != nil {
		return err
	}
	// Rescuers start at different places, and so share the work.
	start := int(task.Fraction(op.Runtime) * float64(len(listed)))
	err = task.Each(op.Runtime, len(listed), rescueWidth, func(i int) error {
		return op.fork().rescueKey(listed[(start+i)%len(listed)].Key, dead)
	})
	if err != nil {
		return err
	}
	stores := map[string]bool{}
	for _, snapshot := range listed {
		stores[snapshot.Key.Store] = true
	}
	for _, store := range slices.Sorted(maps.Keys(stores)) {
		if err := op.tidyTrades(store, dead.Server); err != nil {
			return err
		}
	}
	return op.RetryErr(services.Free, func(ctx context.Context) error { return op.Backend.Beats.Retire(ctx, dead.Server, dead.Seq) })
}

func (op *Op) rescueKey(key services.Key, dead Suspect) error {
	unchanged := func(r wire.Record) (wire.Record, error) { return r, nil }
	record, err := op.UpdateOffline(key, OfflineUpdate{Cause: "rescue", Change: unchanged, only: &dead})
	switch {
	case err == nil:
		op.Observe(Event{Kind: Rescued, Store: key.Store})
	case errors.Is(err, errs.ErrForeign):
		return nil
	case !errors.Is(err, ErrNotNeeded):
		return err
	}
	op.OnRescue.call(op.ctx, key) // also if the write was an earlier try's, whose answer was lost
	return op.Flush(key, record.Meta.Own.Outbox)
}
