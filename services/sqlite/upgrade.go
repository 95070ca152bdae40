package sqlite

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/lifelock"
)

// upgrade makes a database of the schema that was found usable by this release.
func upgrade(ctx context.Context, db *engine.DB, found schema, folder lifelock.Folder) error {
	switch {
	case found.marked && found.version == len(migrations):
		return nil
	case db.ReadOnly() && found.version > 0:
		return db.AddTemporary(strings.Join(standIns[found.version:], ""))
	}
	return db.Write(ctx, func(c *engine.Conn) { migrate(c, folder) })
}

// migrate brings the schema up to date. Another process may have done so since Open read the
// version, so it reads that again inside the write transaction.
func migrate(c *engine.Conn, folder lifelock.Folder) {
	steps := migrations[readSchema(c).version:]
	for _, step := range steps {
		c.Exec(step)
	}
	// This release reads only its own tables, so the check comes after the steps, and its failure undoes
	// them. No server can begin to beat meanwhile, as this transaction has the write lock.
	if len(steps) > 0 {
		refuseLiveServers(c, folder)
	}
	c.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(migrations)))
}

// silence is how long a server whose lock proves nothing must have been silent to count as dead. One whose
// beats are in Redis writes here only every five seconds.
const silence = 15 * time.Second

// refuseLiveServers fails the transaction if any server may be alive. The upgrade would make all of its
// saves fail. A server whose beats are in Redis is listed here too, with its lock.
func refuseLiveServers(c *engine.Conn, folder lifelock.Folder) {
	const remedy = "so the database was not upgraded; stop every server of that release, a frozen one too, " +
		"and then start this one"
	for _, s := range readServers(c) {
		lock := s.lock(folder)
		switch wait := max(silence, 3*s.pulse.Interval) - s.pulse.Age; {
		case lock == services.LockHeld:
			c.Fail(fmt.Errorf("%w: the server %q of an earlier release is still running, %s",
				services.ErrRefused, s.pulse.Server, remedy))
		case lock == services.LockUnknown && wait > 0:
			c.Fail(fmt.Errorf("%w: the server %q of an earlier release has no lock file and may still be running, "+
				"%s; if it has stopped, try again in %v",
				services.ErrRefused, s.pulse.Server, remedy, wait.Truncate(time.Second)+time.Second))
		}
	}
}
