package admin

import (
	"context"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// State is what a server's beats show.
type State string

// The states.
const (
	Alive   State = "alive"
	Silent  State = "silent" // it has missed two beats, or lost its connection
	Dead    State = "dead"   // its process has ended
	Unknown State = "unknown"
)

// Server is a game server that has a beat.
type Server struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Beats is the number of its last beat.
	Beats uint64 `json:"beats"`
	// LastBeat is that beat's age, and Interval the time between beats, in seconds.
	LastBeat float64 `json:"lastBeat"`
	Interval float64 `json:"interval"`
}

func stateOf(p services.Pulse) State {
	switch beat, verdict := liveness.JudgePulse(p); {
	case beat.Gone:
		return Dead
	case !beat.Found:
		return Unknown
	case verdict == liveness.Dead: // a load would take the key now, but the process may only be frozen
		return Silent
	}
	return Alive
}

// Servers lists the servers in order of id. A dead one stays until it is rescued.
func (c *Client) Servers(ctx context.Context) (servers []Server, err error) {
	pulses, err := call(ctx, c, services.Free, c.client.Backend.Beats.Servers)
	for _, p := range pulses {
		servers = append(servers, Server{
			ID:       p.Server,
			State:    stateOf(p),
			Beats:    p.Seq,
			LastBeat: p.Age.Round(time.Millisecond).Seconds(),
			Interval: p.Interval.Seconds(),
		})
	}
	return servers, fail("servers", services.Key{}, err)
}

// Lock is a key that a server holds.
type Lock struct {
	Store  string `json:"store"`
	Key    string `json:"key"`
	Server string `json:"server"`
	State  State  `json:"state"`
	// ProfileStore reports that the holder is ProfileStore or ProfileService, which send no beats.
	ProfileStore bool      `json:"profileStore,omitzero"`
	Renewed      time.Time `json:"renewed,omitzero"`
	// Waiter is a server that has asked for the key.
	Waiter string `json:"waiter,omitzero"`
}

func lockOf(key services.Key, r wire.Record) *Lock {
	holder, held := r.Holder()
	if !held {
		return nil
	}
	lock := &Lock{
		Store:        key.Store,
		Key:          key.Name,
		Server:       holder.Server,
		State:        Unknown,
		ProfileStore: !r.Native(),
		Renewed:      unix(r.Meta.Updated),
	}
	if r.Meta.Asker != nil {
		lock.Waiter = r.Meta.Asker.Server
	}
	return lock
}

// readState sets State from the holder's last beat. It stays Unknown if that cannot be read.
func (l *Lock) readState(op *ops.Op) {
	if !l.ProfileStore {
		seen, _ := op.TryReadBeat(l.Server, services.Key{Store: l.Store, Name: l.Key})
		l.State = stateOf(seen.Pulse)
	}
}

// Open lists the keys that a server's last beat named. It reads no record, so it is quick,
// but the server may not hold them all: see [Client.Held].
func (c *Client) Open(ctx context.Context, server Server) (locks []Lock, err error) {
	listed, err := call(ctx, c, services.Free, func(ctx context.Context) ([]services.Snapshot, error) {
		return c.client.Backend.Beats.Snapshots(ctx, server.ID)
	})
	for _, snapshot := range listed {
		locks = append(locks, Lock{
			Store:  snapshot.Key.Store,
			Key:    snapshot.Key.Name,
			Server: server.ID,
			State:  server.State,
		})
	}
	return locks, fail("locks", services.Key{}, err)
}

// Held lists those of a server's [Client.Open] keys whose records say that it holds
// them. A beat also names documents with transfers under way, and a dead server's
// goes on naming keys that others have taken since.
func (c *Client) Held(ctx context.Context, server Server) (locks []Lock, err error) {
	named, err := c.Open(ctx, server)
	if err != nil {
		return nil, err
	}
	for page := range slices.Chunk(named, manyAtOnce) {
		found := make([]*Lock, len(page))
		err := c.parallel(ctx, len(page), fewAtOnce, func(op *ops.Op, i int) error {
			key := services.Key{Store: page[i].Store, Name: page[i].Key}
			stored, err := commit.ReadAny(op, key)
			found[i] = lockOf(key, stored.Record)
			return err
		})
		if err != nil {
			return nil, fail("locks", services.Key{}, err)
		}
		for _, lock := range found {
			if lock != nil && lock.Server == server.ID {
				lock.State = server.State
				locks = append(locks, *lock)
			}
		}
	}
	return locks, nil
}

// Locks reads every record of a store and visits those that are held, also by
// ProfileStore and by servers that left no beat.
func (c *Client) Locks(ctx context.Context, store string, visit func(Lock) error) error {
	states := map[string]State{}
	return c.scanRecords(ctx, "locks", store, func(op *ops.Op, records []listedRecord) error {
		for _, r := range records {
			lock := lockOf(r.key, r.Record)
			if lock == nil {
				continue
			}
			if states[lock.Server] == "" {
				lock.readState(op)
				states[lock.Server] = lock.State
			}
			lock.State = states[lock.Server]
			if err := visit(*lock); err != nil {
				return err
			}
		}
		return nil
	})
}

type listedRecord struct {
	key services.Key
	wire.Record
}

// scanRecords visits a store's records a page at a time, and skips values that are not records.
func (c *Client) scanRecords(
	ctx context.Context, action, store string, visit func(*ops.Op, []listedRecord) error,
) error {
	err := c.checkStore(store)
	if err == nil {
		err = c.scan(ctx, services.Listing{Store: store, Values: true}, func(page services.Page) error {
			var records []listedRecord
			for _, item := range page.Items {
				if record, err := wire.Parse(item.Entry.Value); err == nil {
					records = append(records, listedRecord{services.Key{Store: store, Name: item.Name}, record})
				}
			}
			return c.runOp(ctx, func(op *ops.Op) error { return visit(op, records) })
		})
	}
	return fail(action, services.Key{Store: store}, err)
}
