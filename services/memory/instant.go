package memory

import (
	"context"
	"maps"

	"github.com/keepblox-go/keepblox/services"
)

// instant implements [services.Instant] as a copy. Stored values never change, so it shares them.
type instant struct {
	*dataStore
	*orderedStore
	snapshots map[string]map[services.Key][]byte // by server
}

// withInstants lets a back end that is made of this package's services be read at one instant.
func withInstants(backend *services.Backend) *services.Backend {
	data, ordered, beats := backend.Data.(*dataStore), backend.Ordered.(*orderedStore), backend.Beats.(*beats)
	backend.Instant = func(ctx context.Context) (services.Instant, error) {
		// No other call holds two of these locks, so taking all three cannot deadlock.
		for _, service := range []*guard{&data.guard, &ordered.guard, &beats.guard} {
			if err := service.enter(ctx); err != nil {
				return nil, err
			}
			defer service.exit()
		}
		return copyOf(data, ordered, beats), nil
	}
	return backend
}

func copyOf(data *dataStore, ordered *orderedStore, beats *beats) instant {
	copied := instant{
		dataStore:    &dataStore{now: data.now, stores: map[string]*store{}},
		orderedStore: &orderedStore{boards: map[string]*board{}},
		snapshots:    map[string]map[services.Key][]byte{},
	}
	for name, s := range data.stores {
		copied.stores[name] = &store{current: maps.Clone(s.current), names: s.names.Clone()}
	}
	for name, b := range ordered.boards {
		copied.boards[name] = &board{values: maps.Clone(b.values), order: b.order.Clone()}
	}
	for name, s := range beats.servers {
		copied.snapshots[name] = maps.Clone(s.snapshots)
	}
	return copied
}

func (i instant) Snapshot(_ context.Context, server string, key services.Key) ([]byte, error) {
	return i.snapshots[server][key], nil
}

func (instant) Close() error { return nil }
