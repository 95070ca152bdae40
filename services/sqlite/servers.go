package sqlite

import (
	"context"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/pages"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/lifelock"
)

// server is what the tables say of one server. Without a beat, its id is zero.
type server struct {
	id       int64
	head     pages.Head
	pulse    services.Pulse // without its Lock, which the method lock finds
	proof    lifelock.Proof
	departed bool
}

func readServer(c *engine.Conn, name string) server {
	s := server{
		pulse:    services.Pulse{Server: name},
		departed: c.Row("SELECT 1 FROM departed WHERE name = ?", name) != nil,
	}
	row := c.Row("SELECT id, seq, stamp, beaten, interval_ns, lock_name, lock_file FROM pulses WHERE name = ?", name)
	if row != nil {
		s.id, s.head = row.Int(0), pages.Head{Seq: uint64(row.Int(1)), Stamp: row.Int(2)}
		s.pulse.Seq, s.pulse.Interval = s.head.Seq, time.Duration(row.Int(4))
		s.pulse.Age = rules.Age(time.UnixMicro(row.Int(3)), time.Now())
		s.proof = lifelock.Proof{Name: row.Text(5), File: row.Int(6)}
	}
	return s
}

func readServers(c *engine.Conn) (all []server) {
	for row := range c.Rows("SELECT name FROM pulses ORDER BY name") {
		all = append(all, readServer(c, row.Text(0)))
	}
	return all
}

func (s server) lock(folder lifelock.Folder) services.Lock {
	switch {
	case s.departed:
		return services.LockDead
	case s.proof.Name == "":
		return services.LockUnknown
	}
	return folder.Probe(s.proof)
}

func (s server) pagesOf(c *engine.Conn, key services.Key) (found []pages.Page) {
	for _, id := range pages.IDs(key) {
		if row := c.Row("SELECT data FROM snapshot_pages WHERE server = ? AND page = ?", s.id, id); row != nil {
			found = append(found, pages.Page{ID: id, Data: row.Blob(0)})
		}
	}
	return found
}

func (s server) store(c *engine.Conn, changed ...pages.Page) {
	for _, page := range changed {
		if len(page.Data) == 0 {
			c.Exec("DELETE FROM snapshot_pages WHERE server = ? AND page = ?", s.id, page.ID)
		} else {
			c.Exec("INSERT INTO snapshot_pages VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data",
				s.id, page.ID, page.Data)
		}
	}
}

func (s server) clearPages(c *engine.Conn) {
	c.Exec("DELETE FROM snapshot_pages WHERE server = ?", s.id)
}

func (s server) takeNotices(c *engine.Conn) (notices [][]byte) {
	for row := range c.Rows("SELECT body FROM notices WHERE server = ? ORDER BY rowid", s.id) {
		notices = append(notices, row.Blob(0))
	}
	if len(notices) > 0 {
		c.Exec("DELETE FROM notices WHERE server = ?", s.id)
	}
	return notices
}

// depart records that a server has left or died. From then on its Lock reads as LockDead, and its
// beats are refused.
func depart(c *engine.Conn, name string) {
	c.Exec("INSERT INTO departed VALUES (?, ?) ON CONFLICT DO NOTHING", name, time.Now().UnixMicro())
}

// pageStore implements [pages.Store].
type pageStore struct{ *beats }

func (p pageStore) Write(ctx context.Context, u *pages.Update) (pages.Head, services.Echo, error) {
	var echo services.Echo
	var s server
	name := u.Beat.Server
	proof := p.locks.proof(name)
	err := p.db.Write(ctx, func(c *engine.Conn) {
		s = readServer(c, name)
		if s.departed && u.Beat.Seq > s.head.Seq {
			c.Fail(rules.ErrLeft)
		}
		if !u.Lands(s.head) {
			return
		}
		admit(c, s, p.choice.Place())
		s.id = c.Int(`INSERT INTO pulses VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE
			SET seq = ?2, stamp = ?3, beaten = ?4, interval_ns = ?5, lock_name = ?6, lock_file = ?7 RETURNING id`,
			name, int64(u.Beat.Seq), u.Stamp, time.Now().UnixMicro(), int64(u.Beat.Interval), proof.Name, proof.File)
		if u.Beat.Base == 0 {
			s.clearPages(c)
		}
		s.store(c, u.Changed...)
		echo.Notices = s.takeNotices(c)
	})
	if s.departed {
		p.forgetLocally(name)
	}
	if err != nil {
		return pages.Head{}, services.Echo{}, err
	}
	return s.head, echo, nil
}

func (p pageStore) Read(ctx context.Context, name string) (pages.Head, []pages.Page, error) {
	var s server
	all, err := engine.Read(ctx, p.db.Urgent, func(c *engine.Conn) (all []pages.Page) {
		s = readServer(c, name)
		for row := range c.Rows("SELECT page, data FROM snapshot_pages WHERE server = ? ORDER BY page", s.id) {
			all = append(all, pages.Page{ID: row.Int(0), Data: row.Blob(1)})
		}
		return all
	})
	return s.head, all, err
}
