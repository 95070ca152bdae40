package postgres

import (
	"fmt"
	"strings"

	"github.com/keepblox-go/keepblox/services"
)

// oldestReadable is the oldest schema that this release can read without upgrading it.
const oldestReadable = 2

var errSchemaKept = fmt.Errorf("postgres: %w: the database has an earlier release's schema, "+
	"and KeepSchema has opened it only for reading", services.ErrDenied)

// dialect spells this package's queries for the schema that a database has. It is zero for the current
// one. [KeepSchema] may leave an earlier one, which is only read. If that is then upgraded, the queries fail.
type dialect struct{ earlier *strings.Replacer }

func dialectOf(schema int) dialect {
	const firstWithParts = 3
	if schema == len(migrations) {
		return dialect{}
	}
	kept := wholeVersions("keepblox.history")
	if schema >= firstWithParts {
		kept = wholeVersions(joinedParts)
	}
	return dialect{strings.NewReplacer(
		"keepblox.on_primary", "keepblox.writable",
		"keepblox.look_at", "keepblox.look",
		"keepblox.keys", "keepblox.records",
		"keepblox.read($1, $2)", "(SELECT *, "+noEdits+" FROM keepblox.get($1, $2))",
		"keepblox.current_versions", wholeVersions("keepblox.records"),
		"keepblox.kept_versions", kept,
	)}
}

func (d dialect) isCurrent() bool { return d.earlier == nil }

func (d dialect) spell(sql string) string {
	if d.isCurrent() {
		return sql
	}
	return d.earlier.Replace(sql)
}

const noEdits = "NULL::bytea AS changes, NULL::bytea AS head"

// wholeVersions gives a table of whole values the columns of keepblox.current_versions.
func wholeVersions(table string) string {
	return `(SELECT version, written, store, name, cause, writer, user_ids, attributes,
		coalesce(length(value), 0) AS size, value AS base, ` + noEdits + " FROM " + table + ")"
}

// joinedParts is the history of schema 3, with whole values.
const joinedParts = `(
	SELECT version, written, h.store, h.name, cause, writer, user_ids, attributes,
		coalesce(d.bytes, '') || value || coalesce(t.bytes, '') AS value
	FROM keepblox.history h
		LEFT JOIN keepblox.history_labels l USING (store, name, version)
		LEFT JOIN keepblox.history_parts d ON (d.store, d.name, d.sum) = (h.store, h.name, l.data)
		LEFT JOIN keepblox.history_parts t ON (t.store, t.name, t.sum) = (h.store, h.name, l.tail)
) joined`
