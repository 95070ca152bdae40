package sqlite

import (
	"context"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/beatstore"
	"github.com/keepblox-go/keepblox/services/internal/pages"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// beats implements [services.Beats]. Beats are in the same file as records, and as durable. Each is
// a transaction of its own outside the queue of saves, so it waits for one batch at most. A
// server's Lock comes from its lock file; see package lifelock.
type beats struct {
	db     *engine.DB
	saves  *saves // for Notify and Forget, which may come by the thousand
	mirror pages.Mirror
	locks  locks
	choice *beatstore.Choice
}

func (b *beats) Choice() *beatstore.Choice { return b.choice }

func (b *beats) Beat(ctx context.Context, beat services.Beat) (services.Echo, error) {
	return b.mirror.Beat(ctx, pageStore{b}, beat)
}

func (b *beats) Leave(ctx context.Context, name string) error {
	if err := b.db.Write(ctx, func(c *engine.Conn) { depart(c, name) }); err != nil {
		return err
	}
	b.forgetLocally(name)
	return nil
}

// forgetLocally frees what this process holds for a server whose departure has been stored.
func (b *beats) forgetLocally(name string) {
	b.locks.discard(name)
	b.mirror.Drop(name)
}

// readPulses reads servers and probes their locks. LockDead must come with the server's very last
// beat, but a server may beat once more between the read and the probe, and then die. So whenever a
// probe finds a new death, the servers are read again.
func (b *beats) readPulses(
	ctx context.Context, pool *engine.Pool, read func(*engine.Conn) []server,
) ([]services.Pulse, error) {
	dead := map[string]bool{}
	for {
		servers, err := engine.Read(ctx, pool, read)
		if err != nil {
			return nil, err
		}
		known := len(dead)
		var pulses []services.Pulse
		for _, s := range servers {
			s.departed = s.departed || dead[s.pulse.Server]
			s.pulse.Lock = s.lock(b.locks.folder)
			if s.pulse.Lock == services.LockDead && !s.departed {
				dead[s.pulse.Server] = true
			}
			pulses = append(pulses, s.pulse)
		}
		if len(dead) == known {
			return pulses, nil
		}
	}
}

func (b *beats) Look(ctx context.Context, name string, key services.Key) (services.Pulse, []byte, error) {
	var found []pages.Page
	pulses, err := b.readPulses(ctx, b.db.Reads, func(c *engine.Conn) []server {
		checkPlace(c, b.choice.Place())
		s := readServer(c, name)
		found = s.pagesOf(c, key)
		return []server{s}
	})
	if err != nil {
		return services.Pulse{}, nil, err
	}
	body, err := pages.Find(found, key)
	return pulses[0], body, err
}

func (b *beats) Servers(ctx context.Context) ([]services.Pulse, error) {
	return b.readPulses(ctx, b.db.Urgent, func(c *engine.Conn) []server {
		checkPlace(c, b.choice.Place())
		return readServers(c)
	})
}

func (b *beats) Pulses(ctx context.Context) ([]services.Pulse, error) {
	return b.readPulses(ctx, b.db.Urgent, readServers)
}

func (b *beats) Snapshots(ctx context.Context, name string) ([]services.Snapshot, error) {
	_, all, err := pageStore{b}.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	return pages.Unpack(all)
}

func (b *beats) Notify(ctx context.Context, name string, notice []byte) error {
	if err := rules.CheckNotice(notice); err != nil {
		return err
	}
	return b.saves.exec(ctx, `INSERT INTO notices SELECT id, ? FROM pulses
		WHERE name = ? AND (SELECT count(*) FROM notices WHERE server = pulses.id) < ?`,
		notice, name, int64(rules.WaitingNotices))
}

func (b *beats) Forget(ctx context.Context, name string, key services.Key) error {
	return b.saves.commit(ctx, save{apply: func(c *engine.Conn, _ time.Time) error {
		s := readServer(c, name)
		page, found, err := pages.Without(s.pagesOf(c, key), key)
		if found && err == nil {
			s.store(c, page)
			c.Exec("UPDATE pulses SET stamp = ? WHERE id = ?", pages.NewStamp(), s.id)
		}
		return err
	}})
}

func (b *beats) Retire(ctx context.Context, name string, seq uint64) error {
	var s server
	spared := func() bool { return s.id == 0 || s.head.Seq > seq }
	err := b.db.Write(ctx, func(c *engine.Conn) {
		s = readServer(c, name)
		if spared() {
			return
		}
		// The server may have claimed a key after its last beat. Its lock file is about to be
		// removed, and without that proof of death whoever loads the key would have to wait out the
		// lease. So record the death in the database.
		if s.lock(b.locks.folder) == services.LockDead {
			depart(c, name)
		}
		s.clearPages(c)
		s.takeNotices(c)
		c.Exec("DELETE FROM pulses WHERE id = ?", s.id)
	})
	if err == nil && !spared() {
		b.locks.folder.Remove(s.proof.Name)
		b.mirror.Drop(name)
	}
	return err
}
