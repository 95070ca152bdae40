package postgres_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/internal/testservers"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// record is a profile with padding that hardly compresses.
func record(coins, padding int) []byte {
	dice, text := rand.New(rand.NewPCG(1, 2)), make([]byte, padding)
	for i := range text {
		text[i] = byte('a' + dice.IntN(26))
	}
	return wire.Record{}.Created(fmt.Appendf(nil, `{"coins":%d,"padding":"%s"}`, coins, text), 0, 1).Encode()
}

// setCoins edits what record gives.
func setCoins(coins int) *services.Edit {
	r := wire.Record{}.Created([]byte("{}"), 0, 1)
	edits := fmt.Appendf(nil, `[{"k":["coins"],"v":%d}]`, coins)
	return &services.Edit{Head: r.Head(), Changes: r.ChangesFrom(r, edits)}
}

// requireNoStrayRows checks that each part counts its uses, and that each key has its spilled changes and no others.
func requireNoStrayRows(t *testing.T, url string) {
	t.Helper()
	if wrong := count(t, url, `keepblox.parts FULL JOIN (
			SELECT store, name, sum, count(*) FROM (
				SELECT store, name, unnest(ARRAY[data, tail]) FROM keepblox.keys
				UNION ALL SELECT store, name, unnest(ARRAY[data, tail, changes]) FROM keepblox.history_labels
			) named(store, name, sum) WHERE sum IS NOT NULL GROUP BY 1, 2, 3
		) used USING (store, name, sum) WHERE uses IS DISTINCT FROM count`); wrong > 0 {
		t.Errorf("%d parts are missing, left over or miscounted", wrong)
	}
	if wrong := count(t, url, `keepblox.keys FULL JOIN (
			SELECT store, name, sum(length(bytes)) AS spilled FROM keepblox.spilled_changes GROUP BY 1, 2
		) s USING (store, name)
		WHERE coalesce(spilled, 0) <> coalesce(edit_bytes - length(last_changes), 0)`); wrong > 0 {
		t.Errorf("%d keys have the wrong spilled changes", wrong)
	}
}

func TestEditsAndKeptVersionsLogOnlyTheirOwnSize(t *testing.T) {
	t.Parallel()
	url := testservers.StartPostgres(t, "fsync=off", "autovacuum=off").URL() // the log is the whole server's
	backend := open(t, url)
	version, err := backend.Data.Put(t.Context(), services.Write{Key: key(0), Value: record(0, 300_000)})
	must(t, err)
	logged := func() (bytes int) {
		sql(t, url, "SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint", &bytes)
		return bytes
	}
	const edits = 100
	before := logged()
	for i := range edits {
		w := services.Write{Key: key(0), If: version, Edit: setCoins(i + 1), KeepPrevious: i%25 == 0}
		version, err = backend.Data.Put(t.Context(), w)
		must(t, err)
	}
	if each := (logged() - before) / edits; each > 2000 {
		t.Errorf("an edit logs %d bytes", each)
	}
	if entry, err := backend.Data.Get(t.Context(), key(0)); !slices.Equal(entry.Value, record(edits, 300_000)) {
		t.Errorf("the value is %.100s: %v", entry.Value, err)
	}
}

func TestLoadsPushOutNoPlayThatWasStoredAsEdits(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := open(t, url)
	version, err := backend.Data.Put(t.Context(), services.Write{Key: key(0), Value: record(0, 5000)})
	must(t, err)
	idle := &services.Edit{Head: setCoins(0).Head, KeepsData: true}
	session := func(play *services.Edit) (before services.Version) {
		before = version
		version, err = backend.Data.Put(t.Context(),
			services.Write{Key: key(0), If: version, Edit: idle, Cause: "claim", KeepPrevious: true})
		must(t, err)
		version, err = backend.Data.Put(t.Context(),
			services.Write{Key: key(0), If: version, Edit: play, Cause: "release"})
		must(t, err)
		return before
	}
	played := []services.Version{session(setCoins(1)), session(setCoins(2)), session(idle)}
	for range 30 {
		session(idle)
	}
	for coins, kept := range played {
		entry, err := backend.History.Revision(t.Context(), key(0), kept)
		if !slices.Equal(entry.Value, record(coins, 5000)) {
			t.Errorf("the version with %d coins is %.100s: %v", coins, entry.Value, err)
		}
	}
	const recent, spareForAnHoursEnd = 12, 2
	if kept := count(t, url, "keepblox.history_versions"); kept > len(played)+recent+spareForAnHoursEnd {
		t.Errorf("the history has %d versions", kept)
	}
	requireNoStrayRows(t, url)
}

func TestTransactionThatWritesAKeyTwiceIsRefused(t *testing.T) {
	t.Parallel()
	backend := open(t, testservers.Database(t))
	_, err := backend.PutAll(t.Context(), []services.Write{{Key: key(0)}, {Key: key(1)}, {Key: key(0)}})
	if !errors.Is(err, services.ErrRefused) {
		t.Error(err)
	}
}

// The first transaction inserts the key, and then conflicts on another.
func TestCreationLandsBesideAFailedOneOfTheSameKey(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backend := open(t, url)
	var versions []int64
	sql(t, url, `SELECT keepblox.write('{3,4}', '{2}', '{1,4,3}', '{1,2,3,1}', '{s,s,s,s}', '{0,1,2,0}', '{0,5,0,0}',
		'{f,f,f,f}', '{f,f,f,f}', '{a,a,a,b}', '{a,a,a,b}', '{NULL,NULL,NULL,NULL}', '{NULL,NULL,NULL,NULL}',
		'{1,1,1,2}', '{NULL,NULL,NULL,NULL}', '{f,f,f,f}')`, &versions)
	entry, err := backend.Data.Get(t.Context(), key(0))
	if versions[0] != 0 || string(entry.Version) != fmt.Sprint(versions[3]) || string(entry.Value) != "2" {
		t.Errorf("the writes gave %v, and the key has %+v: %v", versions, entry, err)
	}
	if keys := count(t, url, "keepblox.keys"); keys != 1 {
		t.Errorf("there are %d keys", keys)
	}
}

// mixer makes every kind of write to a few keys. Each write adds a coin, so a key's coins count its writes.
type mixer struct {
	t       *testing.T
	backend *services.Backend
	dice    *rand.Rand
	coins   *atomic.Int64 // what all keys should have together
}

const mixedKeys = 40

func coinsOf(entry services.Entry) (coins int) {
	_, _ = fmt.Sscanf(string(entry.Value), `{"Data":{"coins":%d`, &coins) // a missing key has none
	return coins
}

func (m mixer) get(i int) services.Entry {
	entry, err := m.backend.Data.Get(m.t.Context(), key(i))
	if err != nil {
		m.t.Error(err)
	}
	return entry
}

func (m mixer) transact() error {
	var writes []services.Write
	for _, i := range m.dice.Perm(mixedKeys)[:1+m.dice.IntN(3)] {
		entry := m.get(i)
		w := services.Write{Key: key(i), If: entry.Version, KeepPrevious: m.dice.IntN(2) == 0}
		if entry.Version == "" || m.dice.IntN(3) == 0 {
			w.Value = record(coinsOf(entry)+1, m.dice.IntN(2)*5000)
		} else {
			w.Edit = setCoins(coinsOf(entry) + 1)
			w.Edit.Changes = append(w.Edit.Changes, strings.Repeat(" ", m.dice.IntN(900))...)
		}
		writes = append(writes, w)
	}
	_, err := m.backend.PutAll(m.t.Context(), writes)
	if err == nil {
		m.coins.Add(int64(len(writes)))
	}
	return err
}

func (m mixer) step() error {
	switch i := m.dice.IntN(mixedKeys); m.dice.IntN(8) {
	case 0:
		return m.backend.History.Purge(m.t.Context(), key(i))
	case 1, 2:
		entry := m.get(i)
		err := m.backend.Data.Delete(m.t.Context(), key(i), entry.Version)
		if err == nil {
			m.coins.Add(-int64(coinsOf(entry)))
		}
		return err
	}
	return m.transact()
}

func TestOverlappingTransactionsNeitherDeadlockNorTear(t *testing.T) {
	t.Parallel()
	url := testservers.Database(t)
	backends := []*services.Backend{open(t, url), open(t, url), open(t, url)}
	var coins atomic.Int64
	must(t, fleettest.All(48, func(i int) error {
		m := mixer{t, backends[i%len(backends)], rand.New(rand.NewPCG(2, uint64(i))), &coins}
		for range 30 {
			if err := m.step(); err != nil && !errors.Is(err, services.ErrConflict) {
				return err
			}
		}
		return nil
	}))
	for i := range mixedKeys {
		coins.Add(-int64(coinsOf(mixer{t: t, backend: backends[0]}.get(i))))
	}
	if missing := coins.Load(); missing != 0 {
		t.Errorf("%d coins are missing", missing)
	}
	requireNoStrayRows(t, url)
	requireNoDeadlock(t, url, backends)
}
