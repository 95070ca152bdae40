package postgres

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/internal/batch"
	"github.com/keepblox-go/keepblox/services/internal/rules"
)

// dataStore implements [services.DataStore]. Concurrent reads share one statement, and concurrent
// writes share one transaction, in which each succeeds or conflicts by itself. It relies on
// keepblox.save to compare versions and on [database.commit] for durability.
type dataStore struct {
	db    *database
	reads *batch.Queue[services.Key, services.Entry]
	saves *batch.Queue[save, services.Version]
}

// save is one Put or Delete in a batch.
type save struct {
	services.Write
	ids    []byte // UserIDs as JSON, or nil
	delete bool
}

// newDataStore has two workers of each kind: one's batch is worked on while the
// other's waits for the network or the disk. More would only make batches smaller.
func newDataStore(db *database) *dataStore {
	d := &dataStore{db: db}
	d.reads = batch.New(batch.Config[services.Key, services.Entry]{
		Workers: 2,
		Items:   256,
		Bytes:   1,
		Queue:   4096,
		Commit:  d.read,
	})
	d.saves = batch.New(batch.Config[save, services.Version]{
		Workers: 2, Items: 512, Bytes: 1 << 20, Queue: 4096,
		Size:   func(s save) int { return len(s.Value) + len(s.Attributes) },
		Commit: d.store, Divisible: refused,
	})
	return d
}

const entryColumns = "version, keepblox.age(written), user_ids, attributes, value"

// scanEntry reads a row that ends with entryColumns.
func scanEntry(row pgx.CollectableRow, before ...any) (entry services.Entry, err error) {
	var version, age int64
	var ids []byte
	err = row.Scan(append(before, &version, &age, &ids, &entry.Attributes, &entry.Value)...)
	if err == nil && ids != nil {
		err = json.Unmarshal(ids, &entry.UserIDs)
	}
	entry.Version, entry.Age = rules.Version(version), time.Duration(age)
	return entry, err
}

func (d *dataStore) Get(ctx context.Context, key services.Key) (services.Entry, error) {
	return d.reads.Do(ctx, key)
}

func (d *dataStore) read(ctx context.Context, calls []*batch.Call[services.Key, services.Entry]) error {
	return errorOf(query(ctx, d.db, func(row pgx.CollectableRow) (struct{}, error) {
		var i int64
		entry, err := scanEntry(row, &i)
		calls[i].Out = entry
		return struct{}{}, err
	}, "SELECT * FROM keepblox.get($1, $2)",
		texts(calls, func(k *services.Key) string { return k.Store }),
		texts(calls, func(k *services.Key) string { return k.Name })))
}

func (d *dataStore) Put(ctx context.Context, w services.Write) (services.Version, error) {
	s := save{Write: w}
	if len(w.UserIDs) > 0 {
		s.ids, _ = json.Marshal(w.UserIDs) // integers always encode
	}
	return d.saves.Do(ctx, s)
}

func (d *dataStore) Delete(ctx context.Context, key services.Key, version services.Version) error {
	return errorOf(d.saves.Do(ctx, save{Write: services.Write{Key: key, If: version}, delete: true}))
}

var joined = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// store commits a batch. Every batch locks its rows in order of key, so two cannot deadlock.
func (d *dataStore) store(ctx context.Context, calls []*batch.Call[save, services.Version]) error {
	slices.SortFunc(calls, func(a, b *batch.Call[save, services.Version]) int {
		return rules.CompareKeys(a.In.Key, b.In.Key)
	})
	// The driver would copy an array of values again and again as its buffer grew. So the values
	// are sent joined into one, with the offset at which each ends.
	values := joined.Get().(*bytes.Buffer)
	defer joined.Put(values)
	values.Reset()
	values.Grow(1) // never nil, which the driver would send as null
	ends := column(calls, func(s *save) int32 {
		values.Write(s.Value)
		return int32(values.Len())
	})
	var versions []int64
	err := d.db.commit(ctx, "SELECT keepblox.save($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)", []any{
		texts(calls, func(s *save) string { return s.Key.Store }),
		texts(calls, func(s *save) string { return s.Key.Name }),
		column(calls, func(s *save) int64 { return rules.Serial(s.If) }),
		column(calls, func(s *save) bool { return s.KeepPrevious }),
		column(calls, func(s *save) bool { return s.delete }),
		texts(calls, func(s *save) string { return s.Cause }),
		texts(calls, func(s *save) string { return s.Writer }),
		column(calls, func(s *save) []byte { return s.ids }),
		column(calls, func(s *save) []byte { return s.Attributes }),
		ends, values.Bytes(),
	}, &versions)
	for i, version := range versions {
		if version == 0 {
			calls[i].Err = services.ErrConflict
		} else {
			calls[i].Out = rules.Version(version)
		}
	}
	return refusal(err)
}

// listing selects a page's rows and one more, which starts the next page. Only the rows that fit in
// the page carry a value.
//
// On a table without statistics the planner expects fewer rows than the limit, and would sort the
// whole store for each page. So the limit is a subquery, whose value the planner cannot see. Rank
// does the same.
var listing = fmt.Sprintf(`SELECT name, fits, version, keepblox.age(written), user_ids, attributes,
		CASE WHEN fits AND $5 THEN value END
	FROM (
		SELECT *, row_number() OVER names <= $4
			AND NOT ($5 AND sum(length(value)) OVER names - length(value) >= %d) IS TRUE AS fits
		FROM (
			SELECT * FROM keepblox.records WHERE store = $1 AND name >= $2 AND name < $3
			ORDER BY name LIMIT (SELECT $4 + 1)
		) page
		WINDOW names AS (ORDER BY name)
	) page WHERE keepblox.writable() ORDER BY name`, rules.PageBytes)

// rowQuery runs one query: on the pool, or in the transaction of an instant.
type rowQuery[T any] func(scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error)

// listed is one row of a listing. The first that does not fit the page starts the next.
type listed struct {
	services.Item
	fits bool
}

func (d *dataStore) List(ctx context.Context, l services.Listing) (services.Page, error) {
	return list(l, func(scan pgx.RowToFunc[listed], sql string, args ...any) ([]listed, error) {
		return queryLimited(ctx, d.db, scan, sql, args...)
	})
}

// list reads one page of a store's keys.
func list(l services.Listing, query rowQuery[listed]) (services.Page, error) {
	rows, err := query(func(row pgx.CollectableRow) (found listed, err error) {
		var name []byte
		entry, err := scanEntry(row, &name, &found.fits)
		found.Name = string(name)
		if l.Values {
			found.Entry = entry
		}
		return found, err
	}, listing, []byte(l.Store), []byte(max(l.Prefix, l.Cursor)), prefixed(l.Prefix), rules.PageItems(l), l.Values)
	var page services.Page
	for _, row := range rows {
		if !row.fits {
			page.Next = row.Name
			break
		}
		page.Items = append(page.Items, row.Item)
	}
	return page, err
}

func (d *dataStore) Stores(ctx context.Context) ([]string, error) {
	return distinct(ctx, d.db, "keepblox.records", "store", "")
}
