package sqlite

import (
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/retention"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// Every load keeps a version, so keeping one must not cost the size of its value. A kept version therefore
// borrows the key's base and changes, and has only its head and the length of its changes to itself. Its
// label's sums are empty meanwhile. When the base is overwritten or deleted, it is copied once for all that
// borrow it, in parts that other bases of the key may share. Its changes stay where they are.

// keep adds a key's current version to the history, and drops the versions that it pushes out. cause is
// that of the write that replaces it.
func keep(c *engine.Conn, old state, cause string, now time.Time) {
	store, name := old.key.Store, old.key.Name
	const describe = `INSERT INTO history_versions
		SELECT ?, store, name, version, written, cause, writer, user_ids, attributes, NULL FROM `
	if old.edited() {
		c.Exec(describe+"heads WHERE store = ? AND name = ?", now.UnixMicro(), store, name)
		c.Exec(`INSERT INTO history_edits SELECT store, name, version, ?, data_version, spilled + length(recent), head
			FROM heads WHERE store = ? AND name = ?`, old.base, store, name)
	} else {
		c.Exec(describe+"bases WHERE store = ? AND name = ?", now.UnixMicro(), store, name)
	}

	label := retention.NewLabel(old.serial, retention.Sum{}, old.lastOfItsHour(now), cause)
	before := lastLabel(c, old.key)
	retention.FollowComparing(before, &label, func() bool { return sameData(c, before, old) })
	c.Exec("INSERT INTO history_labels VALUES (?, ?, ?, ?, ?, x'', x'')",
		store, name, old.serial, int64(label.Shelf), int64(label.Next))
	if before == nil {
		return
	}
	raised := c.Exec(`UPDATE history_labels SET shelf = ?4
		WHERE store = ?1 AND name = ?2 AND version = ?3 AND shelf < ?4`,
		store, name, before.Serial, int64(before.Shelf))
	if raised > 0 || label.Shelf != retention.Hourly {
		dropSurplus(c, old.key)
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

// sameData reports whether a kept version is known to have the data of the current one. It reads the base
// only if the two have different bases, and each still has the data of its own.
func sameData(c *engine.Conn, kept *retention.Label, current state) bool {
	if kept.Serial >= current.base {
		return current.dataVersion <= kept.Serial
	}
	if current.dataVersion != 0 {
		return false
	}
	keptDataVersion := c.Int("SELECT data_version FROM history_edits WHERE store = ? AND name = ? AND version = ?",
		current.key.Store, current.key.Name, kept.Serial)
	return keptDataVersion == 0 && kept.Data == splitBase(c, current.key).Data.Sum
}

func splitBase(c *engine.Conn, key services.Key) retention.Parts {
	row := c.Row("SELECT value FROM bases WHERE store = ? AND name = ?", key.Store, key.Name)
	if row == nil { // the transaction has failed
		return retention.Parts{}
	}
	return retention.Split(row.Blob(0))
}

// copyBorrowedBase gives the history its own copy of a key's base, if any kept version borrows that.
func copyBorrowedBase(c *engine.Conn, current state) (copied bool) {
	const borrowers = " WHERE store = ? AND name = ? AND version >= ?"
	store, name := current.key.Store, current.key.Name
	if c.Row("SELECT 1 FROM history_labels"+borrowers, store, name, current.base) == nil {
		return false
	}
	parts := splitBase(c, current.key)
	for _, part := range []retention.Part{parts.Data, parts.Tail} {
		if len(part.Bytes) > 0 {
			c.Exec("INSERT INTO history_parts VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
				store, name, part.Sum[:], part.Bytes)
		}
	}
	c.Exec("UPDATE history_labels SET data = ?, tail = ?"+borrowers,
		parts.Data.Sum[:], parts.Tail.Sum[:], store, name, current.base)
	c.Exec("UPDATE history_versions SET value = ?"+borrowers, parts.Lock, store, name, current.base)
	return true
}

func dropSurplus(c *engine.Conn, key services.Key) {
	const query = `SELECT version, shelf FROM history_labels
		WHERE store = ? AND name = ? AND shelf < ? ORDER BY version`
	var labels []retention.Label
	for row := range c.Rows(query, key.Store, key.Name, int64(retention.Hourly)) {
		labels = append(labels, retention.Label{Serial: row.Int(0), Shelf: retention.Shelf(row.Int(1))})
	}
	for _, serial := range retention.Surplus(labels) {
		dropVersion(c, key, serial)
	}
}

// dropVersion deletes a kept version, with the parts and changes that nothing else needs.
func dropVersion(c *engine.Conn, key services.Key, serial int64) {
	const it = " WHERE store = ? AND name = ? AND version = ?"
	const labels = "history_labels LEFT JOIN history_edits USING (store, name, version)"
	label := c.Row("SELECT data, tail, base FROM "+labels+it, key.Store, key.Name, serial)
	c.Exec("DELETE FROM history_versions"+it, key.Store, key.Name, serial)
	if label == nil {
		return
	}
	c.Exec("DELETE FROM history_labels"+it, key.Store, key.Name, serial)
	c.Exec("DELETE FROM history_edits"+it, key.Store, key.Name, serial)
	data, tail, base := label.Blob(0), label.Blob(1), label.Int(2)
	if len(data) == 0 { // it borrowed the current base and changes
		return
	}
	c.Exec(`DELETE FROM history_parts WHERE store = ?1 AND name = ?2 AND sum IN (?3, ?4)
		AND NOT EXISTS (SELECT 1 FROM history_labels WHERE store = ?1 AND name = ?2 AND sum IN (data, tail))`,
		key.Store, key.Name, data, tail)
	if base != 0 {
		dropUnusedChanges(c, key, base)
	}
}

// dropUnusedChanges deletes the pieces of a base's changes that no kept version needs. The key's current
// version must not need them either.
func dropUnusedChanges(c *engine.Conn, key services.Key, base int64) {
	c.Exec(`DELETE FROM changes WHERE store = ?1 AND name = ?2 AND base = ?3 AND start >= (
		SELECT coalesce(max(edit_bytes), 0) FROM history_edits
		WHERE store = ?1 AND name = ?2 AND version > ?3 AND base = ?3)`, key.Store, key.Name, base)
}
