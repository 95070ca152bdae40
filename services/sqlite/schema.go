package sqlite

import (
	"errors"
	"fmt"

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
-- Servers of the release before may still be running, so the table history keeps its columns.
-- Package retention explains these. A version that such a server has kept has no label.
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

-- These are triggers so that a purge by the release before leaves nothing either.
CREATE TRIGGER drop_label AFTER DELETE ON history BEGIN
	DELETE FROM history_labels WHERE store = old.store AND name = old.name AND version = old.version;
END;
CREATE TRIGGER drop_unused_parts AFTER DELETE ON history_labels BEGIN
	DELETE FROM history_parts WHERE store = old.store AND name = old.name AND sum IN (old.data, old.tail)
	AND NOT EXISTS (SELECT 1 FROM history_labels WHERE store = old.store AND name = old.name AND sum IN (data, tail));
END;
`}

// schemaVersion is 0 for an empty database, and fails on one that this release must not touch.
func schemaVersion(c *engine.Conn) int {
	id, version := c.Int("PRAGMA application_id"), int(c.Int("PRAGMA user_version"))
	switch {
	case id == 0 && version == 0 && c.Int("SELECT count(*) FROM sqlite_schema") == 0:
	case id != applicationID || version < 1:
		c.Fail(errors.New("it is another application's database; give KeepBlox a file of its own"))
	case version > len(migrations):
		c.Fail(fmt.Errorf("it is from a newer release of KeepBlox "+
			"(schema %d, and this release knows %d); upgrade this program",
			version, len(migrations)))
	default:
		return version
	}
	return 0
}

// migrate brings the schema up to date. Another process may have done so since Open read the
// version, so it reads that again inside the write transaction.
func migrate(c *engine.Conn) {
	for _, step := range migrations[schemaVersion(c):] {
		c.Exec(step)
	}
	c.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(migrations)))
}
