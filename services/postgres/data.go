package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/internal/rules"
	"github.com/keepblox-go/keepblox/wire"
)

// dataStore implements [services.DataStore]. Concurrent reads share one statement, and concurrent
// writes share one transaction, in which each succeeds or conflicts by itself. It relies on
// keepblox.write to compare versions and on [database.commit] for durability.
type dataStore struct {
	db     *database
	reads  *batch.Queue[services.Key, storedVersion]
	writes *batch.Queue[transaction, []int64]
}

// newDataStore has two workers of each kind: one's batch is worked on while the
// other's waits for the network or the disk. More would only make batches smaller.
func newDataStore(db *database) *dataStore {
	d := &dataStore{db: db}
	d.reads = batch.New(batch.Config[services.Key, storedVersion]{
		Workers: 2,
		Items:   256,
		Bytes:   1,
		Queue:   4096,
		Commit:  d.read,
	})
	d.writes = batch.New(batch.Config[transaction, []int64]{
		Workers:   2,
		Items:     512,
		Bytes:     1 << 20,
		Queue:     4096,
		Size:      transaction.size,
		Commit:    d.write,
		Divisible: refused,
	})
	return d
}

// storedVersion is a version as the database has it. The zero one is that of a missing key.
type storedVersion struct {
	base          services.Entry // its Value is the last one that was written whole
	changes, head []byte
}

// entry puts the value together. That can take long, so call it with no connection or worker waiting.
func (v storedVersion) entry() services.Entry {
	entry := v.base
	entry.Value, entry.EditBytes = wire.Assemble(entry.Value, v.changes, v.head), len(v.changes)
	return entry
}

// entryOf is entry for the result of a read.
func entryOf(v storedVersion, err error) (services.Entry, error) { return v.entry(), err }

const versionColumns = "version, keepblox.age(written), user_ids, attributes, base, changes, head"

// scanVersion reads a row that ends with versionColumns.
func scanVersion(row pgx.CollectableRow, before ...any) (v storedVersion, err error) {
	var serial, age int64
	var ids []byte
	err = row.Scan(append(before, &serial, &age, &ids, &v.base.Attributes, &v.base.Value, &v.changes, &v.head)...)
	if err == nil && ids != nil {
		err = json.Unmarshal(ids, &v.base.UserIDs)
	}
	v.base.Version, v.base.Age = rules.Version(serial), time.Duration(age)
	return v, err
}

func (d *dataStore) Get(ctx context.Context, key services.Key) (services.Entry, error) {
	return entryOf(d.reads.Do(ctx, key))
}

const callRead = "SELECT * FROM keepblox.read($1, $2) found"

func (d *dataStore) read(ctx context.Context, calls []*batch.Call[services.Key, storedVersion]) error {
	return errorOf(query(ctx, d.db, func(row pgx.CollectableRow) (struct{}, error) {
		var i int64
		version, err := scanVersion(row, &i)
		calls[i].Out = version
		return struct{}{}, err
	}, callRead,
		texts(calls, func(k *services.Key) string { return k.Store }),
		texts(calls, func(k *services.Key) string { return k.Name })))
}

// listing selects a page's rows and one more, which starts the next page. Only the rows that fit in
// the page carry a value.
//
// On a table without statistics the planner expects fewer rows than the limit, and would sort the
// whole store for each page. So the limit is a subquery, whose value the planner cannot see. Rank
// does the same.
var listing = fmt.Sprintf(`SELECT name, fits, `+versionColumns+`
	FROM (
		SELECT *, row_number() OVER names <= $4 AND NOT ($5 AND sum(size) OVER names - size >= %d) AS fits
		FROM (
			SELECT name, version, written, user_ids, attributes, size FROM keepblox.current_versions v
			WHERE store = $1 AND name >= $2 AND name < $3 ORDER BY name LIMIT (SELECT $4 + 1)
		) page
		WINDOW names AS (ORDER BY name)
	) page LEFT JOIN LATERAL (
		SELECT base, changes, head FROM keepblox.current_versions v
		WHERE fits AND $5 AND v.store = $1 AND v.name = page.name LIMIT 1
	) contents ON true
	WHERE keepblox.on_primary() ORDER BY name`, rules.PageBytes)

// rowQuery runs one query: on the pool, or in the transaction of an instant.
type rowQuery[T any] func(scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error)

// listed is one row of a listing. The first that does not fit the page starts the next.
type listed struct {
	name    []byte
	fits    bool
	version storedVersion
}

func (d *dataStore) List(ctx context.Context, l services.Listing) (services.Page, error) {
	return list(l, func(scan pgx.RowToFunc[listed], sql string, args ...any) ([]listed, error) {
		return queryLimited(ctx, d.db, scan, sql, args...)
	})
}

// list reads one page of a store's keys.
func list(l services.Listing, query rowQuery[listed]) (services.Page, error) {
	rows, err := query(func(row pgx.CollectableRow) (found listed, err error) {
		found.version, err = scanVersion(row, &found.name, &found.fits)
		return found, err
	}, listing, []byte(l.Store), []byte(max(l.Prefix, l.Cursor)), prefixed(l.Prefix), rules.PageItems(l), l.Values)
	var page services.Page
	for _, row := range rows {
		if !row.fits {
			page.Next = string(row.name)
			break
		}
		item := services.Item{Name: string(row.name)}
		if l.Values {
			item.Entry = row.version.entry()
		}
		page.Items = append(page.Items, item)
	}
	return page, err
}

func (d *dataStore) Stores(ctx context.Context) ([]string, error) {
	return distinct(ctx, d.db, "keepblox.keys", "store", "")
}
