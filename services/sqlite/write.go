package sqlite

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

// recentBytes is how many bytes of changes a key's row in heads may hold. Each edit rewrites that row, and
// a commit logs each page that it touches, so the rows must be short enough for many to share a page.
// Changes that do not fit are spilled to the table changes, where they are never rewritten.
const recentBytes = 1024

// write is a [services.Write] with what its caller's goroutine could work out for the one writer.
type write struct {
	services.Write
	old     int64  // the serial of If
	userIDs []byte // as they are stored
	serial  int64  // of the new version, once it is applied
}

func newWrite(w services.Write) write {
	prepared := write{Write: w, old: rules.Serial(w.If)}
	if len(w.UserIDs) > 0 {
		prepared.userIDs, _ = json.Marshal(w.UserIDs) // integers always encode
	}
	return prepared
}

// Finding a key's rows, and keeping a version, take about as long as storing this many bytes.
const keyCost, keepCost = 256, 4096

// cost keeps a batch short when its writes are many and small.
func (w *write) cost() int {
	if w.KeepPrevious {
		return w.Size() + keepCost
	}
	return w.Size() + keyCost
}

// applyAll makes writes of distinct keys, or changes nothing and returns a conflict. A write that
// conflicts changes nothing, so only those after the first are checked beforehand. That costs less than a
// savepoint, for which SQLite would copy each page.
func applyAll(c *engine.Conn, writes []write, now time.Time) error {
	for i := 1; i < len(writes); i++ {
		if !writes[i].wouldLand(c) {
			return services.ErrConflict
		}
	}
	for i := range writes {
		if !writes[i].apply(c, now) {
			return services.ErrConflict
		}
	}
	return nil
}

func (w *write) wouldLand(c *engine.Conn) bool {
	if w.old == 0 && w.Edit != nil {
		return false
	}
	const query = `SELECT coalesce(
		(SELECT version FROM heads WHERE store = ?1 AND name = ?2),
		(SELECT version FROM bases WHERE store = ?1 AND name = ?2))`
	return c.Int(query, w.Key.Store, w.Key.Name) == w.old
}

// apply reports false, and changes nothing, if the write conflicts.
//
// A shared counter of versions would add a page to every commit, so each key's version rises by itself.
// It is at least the time in microseconds, so that versions lost by restoring a backup are not used again.
func (w *write) apply(c *engine.Conn, now time.Time) bool {
	w.serial = max(w.old+1, now.UnixMicro())
	switch {
	case w.Edit != nil:
		return w.editInPlace(c, now) || w.edit(c, now)
	case w.old == 0:
		return w.create(c, now)
	}
	return w.replace(c, now)
}

func (w *write) create(c *engine.Conn, now time.Time) bool {
	w.serial = max(w.serial, c.Int("SELECT version FROM deleted")+1)
	return c.Exec("INSERT INTO bases VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
		w.Key.Store, w.Key.Name, w.serial, now.UnixMicro(), w.Cause, w.Writer, w.userIDs, w.Attributes, w.Value) > 0
}

func (w *write) replace(c *engine.Conn, now time.Time) bool {
	if !w.vacate(c, now) {
		return false
	}
	c.Exec(`UPDATE bases SET version = ?, written = ?, cause = ?, writer = ?, user_ids = ?, attributes = ?, value = ?
		WHERE store = ? AND name = ?`,
		w.serial, now.UnixMicro(), w.Cause, w.Writer, w.userIDs, w.Attributes, w.Value, w.Key.Store, w.Key.Name)
	return true
}

// vacate leaves a key with only its row in bases, on which nothing depends any more, so that the caller
// can overwrite or delete that. It reports false, and changes nothing, if the write conflicts.
func (w *write) vacate(c *engine.Conn, now time.Time) bool {
	old, found := readState(c, w.Key, w.old)
	if !found {
		return false
	}
	if w.keeps(old, now) {
		keep(c, old, w.Cause, now)
	}
	if copyBorrowedBase(c, old) {
		old.spill(c, nil)
	}
	if old.spilled > 0 {
		dropUnusedChanges(c, w.Key, old.base)
	}
	if old.edited() {
		c.Exec("DELETE FROM heads WHERE store = ? AND name = ?", w.Key.Store, w.Key.Name)
	}
	return true
}

// keeps reports whether the version that w replaces goes to the history.
func (w *write) keeps(old state, now time.Time) bool { return w.KeepPrevious || old.lastOfItsHour(now) }

// editInPlace makes the usual edit with one statement. It changes nothing and reports false if the edit
// conflicts, is the first of its base, must spill, or replaces a version that is to be kept.
func (w *write) editInPlace(c *engine.Conn, now time.Time) bool {
	room := recentBytes - int64(len(w.Edit.Changes))
	if w.KeepPrevious || room < 0 {
		return false
	}
	return c.Exec(`UPDATE heads
		SET version = ?, written = ?, data_version = max(data_version, ?), cause = ?, writer = ?,
			user_ids = ?, attributes = ?, head = ?, recent = CAST(concat(recent, ?) AS BLOB)
		WHERE store = ? AND name = ? AND version = ? AND written >= ? AND length(recent) <= ?`,
		w.serial, now.UnixMicro(), w.dataVersion(), w.Cause, w.Writer,
		w.userIDs, w.Attributes, w.Edit.Head, w.Edit.Changes,
		w.Key.Store, w.Key.Name, w.old, thisHour(now), room) > 0
}

// edit makes any edit.
func (w *write) edit(c *engine.Conn, now time.Time) bool {
	old, found := readState(c, w.Key, w.old)
	if !found {
		return false
	}
	if w.keeps(old, now) {
		keep(c, old, w.Cause, now)
	}
	if len(old.recent)+len(w.Edit.Changes) > recentBytes {
		old.spill(c, w.Edit.Changes)
	} else {
		old.recent = append(old.recent, w.Edit.Changes...)
	}
	c.Exec(`INSERT INTO heads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce(?, x'')) ON CONFLICT DO UPDATE SET
		version = excluded.version, written = excluded.written, data_version = excluded.data_version,
		spilled = excluded.spilled, cause = excluded.cause, writer = excluded.writer, user_ids = excluded.user_ids,
		attributes = excluded.attributes, head = excluded.head, recent = excluded.recent`,
		w.Key.Store, w.Key.Name, w.serial, now.UnixMicro(), max(old.dataVersion, w.dataVersion()), old.spilled,
		w.Cause, w.Writer, w.userIDs, w.Attributes, w.Edit.Head, old.recent)
	return true
}

// dataVersion is the edit's own serial if it changes the data, and otherwise 0.
func (w *write) dataVersion() int64 {
	if w.Edit.KeepsData {
		return 0
	}
	return w.serial
}

// state is what a write must know of the version that it replaces.
type state struct {
	key             services.Key
	serial, written int64
	base            int64 // the serial of the last whole write
	// The rest are as in the table heads, and zero for a version that was written whole.
	dataVersion, spilled int64
	recent               []byte
}

// readState reports false unless the key is at the given version. It reads nothing of the base's value.
func readState(c *engine.Conn, key services.Key, serial int64) (s state, found bool) {
	const query = "SELECT coalesce(h.written, b.written), b.version, h.data_version, h.spilled, h.recent FROM " +
		currentVersions + " WHERE b.store = ? AND b.name = ? AND coalesce(h.version, b.version) = ?"
	row := c.Row(query, key.Store, key.Name, serial)
	if row == nil {
		return state{}, false
	}
	return state{
		key: key, serial: serial, written: row.Int(0), base: row.Int(1),
		dataVersion: row.Int(2), spilled: row.Int(3), recent: row.Blob(4),
	}, true
}

func (s *state) edited() bool { return s.serial != s.base }

func (s *state) lastOfItsHour(now time.Time) bool { return s.written < thisHour(now) }

// spill stores the recent changes, followed by more, as the next piece in the table changes.
func (s *state) spill(c *engine.Conn, more []byte) {
	piece := slices.Concat(s.recent, more)
	if len(piece) > 0 {
		c.Exec("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", s.key.Store, s.key.Name, s.base, s.spilled, piece)
	}
	s.spilled, s.recent = s.spilled+int64(len(piece)), nil
}

func thisHour(now time.Time) int64 { return now.Truncate(time.Hour).UnixMicro() }
