package sqlite

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
	"github.com/keepblox-go/keepblox/wire"
)

// record is one version of a key, in the parts in which it is stored. The zero record is a missing key.
type record struct {
	entry               services.Entry // without its Value and EditBytes
	base, changes, head []byte
}

// assemble parses the whole value if it has edits. So call it after the transaction, when nobody waits
// for the connection.
func (r record) assemble() services.Entry {
	entry := r.entry
	entry.Value, entry.EditBytes = wire.Assemble(r.base, r.changes, r.head), len(r.changes)
	return entry
}

// currentVersions has a row for each key. The columns of h are null unless it has been edited.
const currentVersions = "bases b LEFT JOIN heads h ON h.store = b.store AND h.name = b.name"

const recordColumns = `coalesce(h.version, b.version), coalesce(h.written, b.written),
	iif(h.version IS NULL, b.user_ids, h.user_ids), iif(h.version IS NULL, b.attributes, h.attributes),
	h.head, h.recent, h.spilled, b.version, b.value`

func readRecord(c *engine.Conn, key services.Key) record {
	const query = "SELECT " + recordColumns + " FROM " + currentVersions + " WHERE b.store = ? AND b.name = ?"
	row := c.Row(query, key.Store, key.Name)
	if row == nil {
		return record{}
	}
	return recordOf(c, key, row)
}

// recordOf reads a row that starts with recordColumns, and the changes that belong to it.
func recordOf(c *engine.Conn, key services.Key, row engine.Row) record {
	recent, spilled, base := row.Blob(5), row.Int(6), row.Int(7)
	return record{
		entry:   entryOf(c, row),
		base:    row.Blob(8),
		changes: append(readChanges(c, key, base, spilled), recent...),
		head:    row.Blob(4),
	}
}

// entryOf reads a row that starts with a version, its time, its user ids and its attributes.
func entryOf(c *engine.Conn, row engine.Row) services.Entry {
	entry := services.Entry{
		Version:    rules.Version(row.Int(0)),
		Age:        rules.Age(time.UnixMicro(row.Int(1)), time.Now()),
		Attributes: row.Blob(3),
	}
	if ids := row.Blob(2); ids != nil {
		c.Fail(json.Unmarshal(ids, &entry.UserIDs))
	}
	return entry
}

// readChanges joins the pieces that hold the first size bytes of a base's changes. The last piece may
// reach beyond those.
func readChanges(c *engine.Conn, key services.Key, base, size int64) (changes []byte) {
	if size == 0 {
		return nil
	}
	const query = "SELECT bytes FROM changes WHERE store = ? AND name = ? AND base = ? AND start < ? ORDER BY start"
	for row := range c.Rows(query, key.Store, key.Name, base, size) {
		changes = append(changes, row.Blob(0)...)
	}
	if int64(len(changes)) < size {
		c.Fail(errMissingChanges(key))
	}
	return changes
}

func errMissingChanges(key services.Key) error {
	return fmt.Errorf("the database is damaged: some changes of %v are missing; restore a backup", key)
}
