package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/lifelock"
)

const tidyEvery = time.Minute

// janitor deletes expired messages, departures and history, and unused lock files. Every process
// runs one.
type janitor struct {
	db     *engine.DB
	folder lifelock.Folder
}

func (j janitor) run(ctx context.Context) {
	ticker := time.NewTicker(tidyEvery)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			_ = j.tidy(ctx, now) // saves report the same trouble, and the next round tries again
		case <-ctx.Done():
			return
		}
	}
}

func (j janitor) tidy(ctx context.Context, now time.Time) error {
	expired, lately := now.Add(-rules.Retention).UnixMicro(), now.Add(-tidyEvery)
	inUse := map[string]bool{}
	err := j.db.Write(ctx, func(c *engine.Conn) {
		c.Exec("DELETE FROM messages WHERE sent < ?", lately.UnixMicro())
		c.Exec("DELETE FROM departed WHERE since < ? AND name NOT IN (SELECT name FROM pulses)", expired)
		for row := range c.Rows("SELECT lock_name FROM pulses") {
			inUse[row.Text(0)] = true
		}
	})
	if err == nil {
		j.folder.Sweep(lately, inUse) // the files of servers that died before their first beat landed
	}
	return errors.Join(err, deleteHistory(ctx, j.db, "replaced < ?", expired))
}

// deleteHistory deletes the versions that match a condition, in small transactions.
func deleteHistory(ctx context.Context, db *engine.DB, condition string, args ...driver.Value) error {
	const rowCost, costPerTransaction = 4 << 10, 1 << 20
	query := "SELECT store, name, version, " + keptSize + " FROM " + keptVersions + " WHERE " + condition
	type doomed struct {
		key    services.Key
		serial int64
	}
	for more := true; more; {
		err := db.Write(ctx, func(c *engine.Conn) {
			var versions []doomed
			var cost int64
			for row := range c.Rows(query, args...) {
				versions = append(versions, doomed{services.Key{Store: row.Text(0), Name: row.Text(1)}, row.Int(2)})
				cost += rowCost + row.Int(3)
				if cost >= costPerTransaction {
					break
				}
			}
			for _, version := range versions {
				dropVersion(c, version.key, version.serial)
			}
			more = cost >= costPerTransaction
		})
		if err != nil {
			return err
		}
	}
	return nil
}
