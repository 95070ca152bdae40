package sqlite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/keepblox-go/keepblox/services/sqlite/internal/engine"
)

const applicationID = 0x4B426C78 // "KBlx"

// migrations[n] takes the schema from version n to n+1. Times are Unix
// microseconds. Values come last in their rows, so that reading the other
// columns does not walk their overflow pages.
var migrations = []string{`
CREATE TABLE records (
	store      TEXT NOT NULL,
	name       TEXT NOT NULL,
	version    INTEGER NOT NULL,
	written    INTEGER NOT NULL,
	cause      TEXT NOT NULL,
	writer     TEXT NOT NULL,
	user_ids   BLOB,
	attributes BLOB,
	value      BLOB,
	UNIQUE (store, name)
) STRICT;

CREATE TABLE history (
	replaced   INTEGER NOT NULL,
	store      TEXT NOT NULL,
	name       TEXT NOT NULL,
	version    INTEGER NOT NULL,
	written    INTEGER NOT NULL,
	cause      TEXT NOT NULL,
	writer     TEXT NOT NULL,
	user_ids   BLOB,
	attributes BLOB,
	value      BLOB,
	UNIQUE (store, name, version)
) STRICT;
CREATE INDEX history_by_age ON history (replaced);

-- The highest version that was ever deleted. New keys start above it.
CREATE TABLE deleted (version INTEGER NOT NULL) STRICT;
INSERT INTO deleted VALUES (0);

CREATE TABLE scores (
	board TEXT NOT NULL,
	name  TEXT NOT NULL,
	value INTEGER NOT NULL,
	PRIMARY KEY (board, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX scores_in_order ON scores (board, value, name);

CREATE TABLE servers (
	id          INTEGER PRIMARY KEY,
	name        TEXT NOT NULL UNIQUE,
	seq         INTEGER NOT NULL,
	stamp       INTEGER NOT NULL,
	beaten      INTEGER NOT NULL,
	interval_ns INTEGER NOT NULL,
	lock_name   TEXT NOT NULL,
	lock_file   INTEGER NOT NULL
) STRICT;

-- Servers that left, or were dead when they were retired.
CREATE TABLE departed (name TEXT PRIMARY KEY, since INTEGER NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE snapshot_pages (
	server INTEGER NOT NULL,
	page   INTEGER NOT NULL,
	data   BLOB NOT NULL,
	UNIQUE (server, page)
) STRICT;

CREATE TABLE notices (server INTEGER NOT NULL, body BLOB) STRICT;
CREATE INDEX notices_by_server ON notices (server);

CREATE TABLE messages (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	sent    INTEGER NOT NULL,
	sender  INTEGER NOT NULL,
	topic   TEXT NOT NULL,
	payload BLOB NOT NULL
) STRICT;
`, `
-- Where the listed servers keep their beats: '' for here, or a Redis. Null admits any.
CREATE TABLE fleet (beats TEXT) STRICT;
INSERT INTO fleet SELECT CASE WHEN EXISTS (SELECT 1 FROM snapshot_pages) THEN '' END;
`, `
-- Each later schema must set this, as a dump leaves out the file's header.
CREATE TABLE keepblox (schema INTEGER NOT NULL) STRICT;
INSERT INTO keepblox VALUES (3);

-- Package retention explains these. A version that was kept before this schema has no label.
CREATE TABLE history_labels (
	store   TEXT NOT NULL,
	name    TEXT NOT NULL,
	version INTEGER NOT NULL,
	shelf   INTEGER NOT NULL,
	next    INTEGER NOT NULL,
	data    BLOB NOT NULL, -- the sums of its parts
	tail    BLOB NOT NULL,
	PRIMARY KEY (store, name, version)
) STRICT, WITHOUT ROWID;

-- An empty part has no row.
CREATE TABLE history_parts (
	store TEXT NOT NULL,
	name  TEXT NOT NULL,
	sum   BLOB NOT NULL,
	bytes BLOB NOT NULL,
	UNIQUE (store, name, sum)
) STRICT;

CREATE TRIGGER drop_label AFTER DELETE ON history BEGIN
	DELETE FROM history_labels WHERE store = old.store AND name = old.name AND version = old.version;
END;
CREATE TRIGGER drop_unused_parts AFTER DELETE ON history_labels BEGIN
	DELETE FROM history_parts WHERE store = old.store AND name = old.name AND sum IN (old.data, old.tail)
	AND NOT EXISTS (SELECT 1 FROM history_labels WHERE store = old.store AND name = old.name AND sum IN (data, tail));
END;
`, `
UPDATE keepblox SET schema = 4;
DROP TRIGGER drop_label;
DROP TRIGGER drop_unused_parts;

-- A process of an earlier release would read a base without its edits, and write over them. It knows
-- only the old names, so each of its reads, writes and beats fails from here on. Renaming copies no row.
ALTER TABLE records RENAME TO bases;
ALTER TABLE history RENAME TO history_versions;
ALTER TABLE servers RENAME TO pulses;

-- A key has a row here if it has been edited since it was last written whole. The row then describes
-- the current version, and the one in bases describes that whole write.
CREATE TABLE heads (
	store        TEXT NOT NULL,
	name         TEXT NOT NULL,
	version      INTEGER NOT NULL,
	written      INTEGER NOT NULL,
	data_version INTEGER NOT NULL, -- of the last edit that changed the data, or 0
	spilled      INTEGER NOT NULL, -- how many bytes of its changes are in the table changes
	cause        TEXT NOT NULL,
	writer       TEXT NOT NULL,
	user_ids     BLOB,
	attributes   BLOB,
	head         BLOB NOT NULL,
	recent       BLOB NOT NULL,    -- the rest of its changes
	UNIQUE (store, name)
) STRICT;

-- The changes to a base, in pieces. They outlast the base while a kept version needs them.
CREATE TABLE changes (
	store TEXT NOT NULL,
	name  TEXT NOT NULL,
	base  INTEGER NOT NULL, -- its version
	start INTEGER NOT NULL, -- how many bytes come before this piece
	bytes BLOB NOT NULL,
	UNIQUE (store, name, base, start)
) STRICT;

-- A kept version that an edit made has a row here, and its label and value are those of its base.
CREATE TABLE history_edits (
	store        TEXT NOT NULL,
	name         TEXT NOT NULL,
	version      INTEGER NOT NULL,
	base         INTEGER NOT NULL,
	data_version INTEGER NOT NULL,
	edit_bytes   INTEGER NOT NULL, -- it has this many bytes of the base's changes
	head         BLOB NOT NULL,
	PRIMARY KEY (store, name, version)
) STRICT, WITHOUT ROWID;
`}

// standIns[n] lets this release read a database of schema n that it cannot migrate. It has empty,
// temporary tables in place of those that migrations[n] adds, and views for those that it renames.
var standIns = []string{
	1: "CREATE TEMP TABLE fleet (beats);",
	2: `CREATE TEMP TABLE history_labels (store, name, version, data, tail);
		CREATE TEMP TABLE history_parts (store, name, sum, bytes);`,
	3: `CREATE TEMP VIEW bases AS SELECT * FROM records;
		CREATE TEMP VIEW history_versions AS SELECT * FROM history;
		CREATE TEMP VIEW pulses AS SELECT * FROM servers;
		CREATE TEMP TABLE heads (
			store, name, version, written, spilled, cause, writer, user_ids, attributes, head, recent);
		CREATE TEMP TABLE changes (store, name, base, start, bytes);
		CREATE TEMP TABLE history_edits (store, name, version, base, edit_bytes, head);`,
}

// schema is what a database says of its tables.
type schema struct {
	version int  // 0 for an empty database
	marked  bool // the file's header has the version, which it does not after a restore from a dump
}

// readSchema fails on a database that this release must not touch.
func readSchema(c *engine.Conn) schema {
	id, version := c.Int("PRAGMA application_id"), int(c.Int("PRAGMA user_version"))
	found := schema{version: version, marked: id != 0 || version != 0}
	if !found.marked {
		found.version = versionOfTables(c)
	}
	switch {
	case !found.marked && c.Int("SELECT count(*) FROM sqlite_schema") == 0:
	case found.marked && id != applicationID || found.version < 1:
		c.Fail(errors.New("it is another application's database; give KeepBlox a file of its own"))
	case found.version > len(migrations):
		c.Fail(fmt.Errorf("it is from a newer release of KeepBlox "+
			"(schema %d, and this release knows %d); upgrade this program",
			found.version, len(migrations)))
	default:
		return found
	}
	return schema{}
}

// versionOfTables tells a schema by its tables. It is 0 if they are not KeepBlox's.
func versionOfTables(c *engine.Conn) int {
	var tables []string
	for row := range c.Rows("SELECT name FROM sqlite_schema WHERE type = 'table'") {
		tables = append(tables, row.Text(0))
	}
	if slices.Contains(tables, "keepblox") && slices.Contains(tables, "snapshot_pages") {
		return int(c.Int("SELECT schema FROM keepblox"))
	}
	const first = "records history deleted scores servers departed snapshot_pages notices messages"
	for table := range strings.FieldsSeq(first) {
		if !slices.Contains(tables, table) {
			return 0
		}
	}
	if slices.Contains(tables, "fleet") {
		return 2
	}
	return 1
}
