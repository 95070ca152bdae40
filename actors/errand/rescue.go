package errand

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

const rescueWidth = 128

// Vigil says since when a server's beat has been seen to stand still.
type Vigil struct {
	Server string
	Seq    uint64
	Since  time.Duration
}

// Rescue stores what a dead server's beats hold, frees its keys, delivers its
// outgoing mail and then forgets the server. It works on raw JSON, so any server
// can rescue any store, and several can do so at once.
func (e *Errand) Rescue(dead Vigil) error {
	listed, err := Insist(e, services.Free, func(ctx context.Context) ([]services.Snapshot, error) {
		return e.Backend.Beats.Snapshots(ctx, dead.Server)
	})
	if err != nil {
		return err
	}
	// Rescuers start at different places, and so share the work.
	start := int(task.Fraction(e.Runtime) * float64(len(listed)))
	err = task.Each(e.Runtime, len(listed), rescueWidth, func(i int) error {
		return e.fork().rescueKey(listed[(start+i)%len(listed)].Key, dead)
	})
	if err != nil {
		return err
	}
	stores := map[string]bool{}
	for _, snapshot := range listed {
		stores[snapshot.Key.Store] = true
	}
	for _, store := range slices.Sorted(maps.Keys(stores)) {
		if err := e.tidyTrades(store, dead.Server); err != nil {
			return err
		}
	}
	return e.Must(services.Free, func(ctx context.Context) error { return e.Backend.Beats.Retire(ctx, dead.Server, dead.Seq) })
}

func (e *Errand) rescueKey(key services.Key, dead Vigil) error {
	unchanged := func(r wire.Record) (wire.Record, error) { return r, nil }
	record, err := e.Amend(key, Amendment{Cause: "rescue", Change: unchanged, only: &dead})
	switch {
	case err == nil:
		e.Observe(Event{Kind: Rescued, Store: key.Store})
	case errors.Is(err, wire.ErrForeign):
		return nil
	case !errors.Is(err, ErrNotNeeded):
		return err
	}
	e.OnRescue.call(e.ctx, key) // also if the write was an earlier try's, whose answer was lost
	return e.Flush(key, record.Meta.Own.Outbox)
}
