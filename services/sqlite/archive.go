package sqlite

import (
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/retention"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// archive copies the version that a write is about to replace to the history, if it is one to keep,
// and drops the versions that it pushes out. It does nothing if the write will conflict.
func archive(c *engine.Conn, w *services.Write, now time.Time) {
	store, name, serial := w.Key.Store, w.Key.Name, rules.Serial(w.If)
	old := c.Row(`SELECT written, value FROM records
		WHERE store = ? AND name = ? AND version = ? AND (? OR written < ?)`,
		store, name, serial, w.KeepPrevious, thisHour(now))
	if old == nil {
		return
	}
	parts := retention.Split(old.Blob(1))
	added := c.Exec(`INSERT INTO history SELECT ?, store, name, version, written, cause, writer, user_ids, attributes, ?
		FROM records WHERE store = ? AND name = ? ON CONFLICT DO NOTHING`, now.UnixMicro(), parts.Lock, store, name)
	if added == 0 {
		return
	}
	storePart(c, w.Key, parts.Data)
	storePart(c, w.Key, parts.Tail)

	label := retention.NewLabel(serial, parts.Data.Sum, old.Int(0) < thisHour(now), w.Cause)
	before := lastLabel(c, w.Key)
	retention.Follow(before, &label)
	c.Exec("INSERT INTO history_labels VALUES (?, ?, ?, ?, ?, ?, ?)",
		store, name, serial, int64(label.Shelf), int64(label.Next), parts.Data.Sum[:], parts.Tail.Sum[:])
	if before == nil {
		return
	}
	raised := c.Exec(`UPDATE history_labels SET shelf = ?4
		WHERE store = ?1 AND name = ?2 AND version = ?3 AND shelf < ?4`,
		store, name, before.Serial, int64(before.Shelf))
	if raised > 0 || label.Shelf != retention.Hourly {
		dropSurplus(c, w.Key)
	}
}

func storePart(c *engine.Conn, key services.Key, part retention.Part) {
	if len(part.Bytes) > 0 {
		c.Exec("INSERT INTO history_parts VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
			key.Store, key.Name, part.Sum[:], part.Bytes)
	}
}

// lastLabel returns nil for a key that has none.
func lastLabel(c *engine.Conn, key services.Key) *retention.Label {
	row := c.Row(`SELECT version, shelf, next, data FROM history_labels
		WHERE store = ? AND name = ? ORDER BY version DESC LIMIT 1`, key.Store, key.Name)
	if row == nil {
		return nil
	}
	label := &retention.Label{Serial: row.Int(0), Shelf: retention.Shelf(row.Int(1)), Next: retention.Shelf(row.Int(2))}
	copy(label.Data[:], row.Blob(3))
	return label
}

func dropSurplus(c *engine.Conn, key services.Key) {
	const query = `SELECT version, shelf FROM history_labels
		WHERE store = ? AND name = ? AND shelf < ? ORDER BY version`
	var labels []retention.Label
	for row := range c.Rows(query, key.Store, key.Name, int64(retention.Hourly)) {
		labels = append(labels, retention.Label{Serial: row.Int(0), Shelf: retention.Shelf(row.Int(1))})
	}
	for _, serial := range retention.Surplus(labels) {
		c.Exec("DELETE FROM history WHERE store = ? AND name = ? AND version = ?", key.Store, key.Name, serial)
	}
}
