package sim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// MemoryStore's limits, and what the JSON around the snapshots takes of them.
const (
	itemBytes        = 32 << 10
	baseMemory       = 64 << 10
	memoryPerUser    = 1229
	longestTTL       = 45 * 24 * time.Hour
	itemEnvelope     = 64
	snapshotEnvelope = len(`"/":,`)
)

// item is one server's beat as MemoryStore accounts for it.
type item struct {
	bytes   int
	expires time.Duration
}

// beatStore is the beat store as one server reaches it.
type beatStore struct{ *Server }

// liveBeats is the storage of beats, less those that have expired.
func (w *World) liveBeats() services.Beats {
	for server, it := range w.quotas.items {
		if w.Now() >= it.expires {
			w.evict(server)
		}
	}
	return w.storage.Beats
}

func (w *World) evict(server string) {
	delete(w.quotas.items, server)
	w.fail(w.storage.Beats.Retire(instant, server, math.MaxUint64))
}

// EmptyBeats makes the beat store lose every beat, snapshot and notice. With
// Traits.Keepalives, the database still lists the servers and their anchored keys.
func (w *World) EmptyBeats() {
	w.Logf("FAULT: the beat store is emptied")
	pulses, err := w.storage.Beats.Servers(instant)
	w.fail(err)
	for _, pulse := range pulses {
		w.evict(pulse.Server)
	}
}

func (b beatStore) Beat(ctx context.Context, beat services.Beat) (services.Echo, error) {
	w := b.world
	c := &call{op: Beat}
	for _, snapshot := range beat.Put {
		c.bytes += len(snapshot.Body)
	}
	echo, err := ask(ctx, b.Server, c, func() (services.Echo, error) {
		land := w.storage.Beats.Beat
		if w.model.Rationed {
			land = w.rationedBeat
		}
		echo, err := land(instant, beat)
		if err != nil {
			return echo, err
		}
		w.lockOwners[beat.Server] = b.Server
		b.retakeLock()
		if !w.lacksStandby(Beat) {
			echo.Interrupted = b.lock.unreported
			b.lock.unreported = false
		}
		echo.Volatile = w.model.VolatileBeats
		echo.Anchored = b.keepAlive(beat, false)
		return echo, nil
	})
	if err != nil && !errors.Is(err, services.ErrBeatsLost) {
		if anchored := b.keepAlive(beat, true); len(anchored) > 0 {
			err = &services.AnchoredError{Anchored: anchored, Err: err}
		}
	}
	return echo, err
}

// rationedBeat stores a beat as one MemoryStore item.
func (w *World) rationedBeat(ctx context.Context, beat services.Beat) (services.Echo, error) {
	beats := w.liveBeats()
	stored, _, err := beats.Look(ctx, beat.Server, services.Key{})
	if err != nil {
		return services.Echo{}, err
	}
	if beat.Seq <= stored.Seq || beat.Base > stored.Seq {
		return beats.Beat(ctx, beat) // stores nothing
	}
	size := w.sizeAfter(beat)
	if size > itemBytes {
		return services.Echo{}, fmt.Errorf("%w: a beat of %d bytes is over the limit of %d",
			services.ErrRefused, size, itemBytes)
	}
	grows := size - w.quotas.items[beat.Server].bytes
	total := grows
	for _, it := range w.quotas.items {
		total += it.bytes
	}
	if grows > 0 && total > baseMemory+memoryPerUser*w.quotas.users {
		return services.Echo{}, fmt.Errorf("%w: MemoryStore's memory is full", ErrThrottled)
	}
	echo, err := beats.Beat(ctx, beat)
	if err == nil {
		if beat.TTL <= 0 || beat.TTL > longestTTL {
			beat.TTL = longestTTL
		}
		w.quotas.items[beat.Server] = item{bytes: size, expires: w.Now() + beat.TTL}
	}
	return echo, err
}

// sizeAfter is the size of a server's item once the beat has landed.
func (w *World) sizeAfter(beat services.Beat) int {
	bodies := map[services.Key]int{}
	if beat.Base != 0 {
		kept, err := w.storage.Beats.Snapshots(instant, beat.Server)
		w.fail(err)
		for _, snapshot := range kept {
			bodies[snapshot.Key] = len(snapshot.Body)
		}
	}
	for _, key := range beat.Drop {
		delete(bodies, key)
	}
	for _, snapshot := range beat.Put {
		bodies[snapshot.Key] = len(snapshot.Body)
	}
	size := itemEnvelope + len(beat.Server)
	for key, body := range bodies {
		size += snapshotEnvelope + len(key.Store) + len(key.Name) + body
	}
	return size
}

func (b beatStore) Leave(ctx context.Context, server string) error {
	return b.send(ctx, &call{op: Leave}, func() error { return b.world.liveBeats().Leave(instant, server) })
}

func (b beatStore) Look(ctx context.Context, server string, key services.Key) (services.Pulse, []byte, error) {
	type sight struct {
		pulse services.Pulse
		body  []byte
	}
	got, err := ask(ctx, b.Server, &call{op: Look, key: key, about: server}, func() (sight, error) {
		pulse, body, err := b.world.liveBeats().Look(instant, server, key)
		if b.world.model.Traits.Outsider {
			pulse.Age = 0 // Open Cloud does not tell it
		}
		if body == nil && b.world.lostAnchors(pulse)[key] {
			body = wire.Listed
		}
		return sight{b.withKeepalive(pulse), body}, err
	})
	if err != nil && ctx.Err() == nil && b.world.model.Traits.Keepalives && b.reachesDatabase() {
		err = &services.UnreadError{Pulse: b.listed(server), Volatile: b.world.model.VolatileBeats, Err: err}
	}
	return got.pulse, got.body, err
}

func (b beatStore) Notify(ctx context.Context, server string, notice []byte) error {
	return b.send(ctx, &call{op: Notify, about: server}, func() error {
		return b.world.liveBeats().Notify(instant, server, notice)
	})
}

func (b beatStore) Servers(ctx context.Context) ([]services.Pulse, error) {
	w := b.world
	return ask(ctx, b.Server, &call{op: ListServers}, func() ([]services.Pulse, error) {
		pulses, err := w.liveBeats().Servers(instant)
		for i, pulse := range pulses {
			pulses[i] = b.withKeepalive(pulse)
		}
		pulses = b.withLostServers(pulses)
		// The first item's unit was charged when the call was sent.
		rest := max(0, len(pulses)-1)
		b.count(ListServers, rest)
		w.quotas.units += rest
		return pulses, err
	})
}

func (b beatStore) Snapshots(ctx context.Context, server string) ([]services.Snapshot, error) {
	return ask(ctx, b.Server, &call{op: ListSnapshots, about: server}, func() ([]services.Snapshot, error) {
		snapshots, err := b.world.liveBeats().Snapshots(instant, server)
		return b.world.withLostAnchors(server, snapshots), err
	})
}

func (b beatStore) Forget(ctx context.Context, server string, key services.Key) error {
	w := b.world
	return b.send(ctx, &call{op: Forget, key: key, about: server}, func() error {
		err := w.liveBeats().Forget(instant, server, key)
		if k := w.keepalives[server]; k != nil {
			delete(k.anchored, key)
		}
		if it, ok := w.quotas.items[server]; ok {
			it.bytes = w.sizeAfter(services.Beat{Server: server, Base: 1})
			w.quotas.items[server] = it
		}
		return err
	})
}

func (b beatStore) Retire(ctx context.Context, server string, seq uint64) error {
	w := b.world
	return b.send(ctx, &call{op: Retire, about: server}, func() error {
		pulse, _, err := w.liveBeats().Look(instant, server, services.Key{})
		if err != nil || pulse.Seq > seq {
			return err
		}
		w.evict(server)
		if k := w.keepalives[server]; k != nil && k.seq > seq {
			return nil
		}
		delete(w.keepalives, server)
		if w.model.WitnessedLocks {
			delete(w.lockOwners, server) // the row that names its lock is gone
		}
		return nil
	})
}
