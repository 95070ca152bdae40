package redis

import (
	"bytes"
	"context"
	"fmt"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// instant implements [services.Instant] as the database's own, with the snapshots that Redis held just
// before it. Redis cannot be read as of an earlier time, so they are kept in memory. They grow with
// the players who are online, and not with the database.
type instant struct {
	services.Instant
	snapshots map[heldKey][]byte
}

type heldKey struct {
	server string
	key    services.Key
}

// instants returns the function that opens an instant of a database and of its beats in Redis.
//
// It reads the snapshots first. Any letter, trade or delivery whose effect a snapshot holds was stored
// before that snapshot was made, so the database's instant has it too. A record that was saved in
// between says that the snapshot is out of date.
func instants(primary *services.Backend, beats services.Beats) func(context.Context) (services.Instant, error) {
	return func(ctx context.Context) (services.Instant, error) {
		snapshots, err := readSnapshots(ctx, beats)
		if err != nil {
			return nil, fmt.Errorf("redis: cannot read the unsaved play: %w", err)
		}
		database, err := primary.Instant(ctx)
		if err != nil {
			return nil, err
		}
		return instant{database, snapshots}, nil
	}
}

// readSnapshots returns every server's snapshots, apart from those that only list their key.
func readSnapshots(ctx context.Context, beats services.Beats) (map[heldKey][]byte, error) {
	pulses, err := beats.Servers(ctx)
	if err != nil {
		return nil, err
	}
	all := map[heldKey][]byte{}
	for _, pulse := range pulses {
		snapshots, err := beats.Snapshots(ctx, pulse.Server)
		if err != nil {
			return nil, err
		}
		for _, snapshot := range snapshots {
			if !bytes.Equal(snapshot.Body, wire.Listed) {
				all[heldKey{pulse.Server, snapshot.Key}] = snapshot.Body
			}
		}
	}
	return all, nil
}

func (i instant) Snapshot(_ context.Context, server string, key services.Key) ([]byte, error) {
	return i.snapshots[heldKey{server, key}], nil
}
