package sqlite_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/fleettest"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/sqlite"
)

func TestHistoryKeepsAVersionOfEachHourFor30Days(t *testing.T) {
	const keys, day = 300, 24 * time.Hour // more than one transaction prunes
	ctx, path := t.Context(), newPath(t)
	backend, db := open(t, path), plain(t, path)
	versions := make([]services.Version, keys+1)
	save := func(_, n int) {
		versions[n] = must(backend.Data.Put(ctx, services.Write{
			Key:   key(fmt.Sprint(n)),
			If:    versions[n],
			Value: []byte("1"),
		}))
	}
	spread(keys, keys, save)
	must(db.Exec("UPDATE bases SET written = written - ?", (40 * day).Microseconds()))
	check(t, backend.Data.Delete(ctx, key(fmt.Sprint(keys)), versions[keys]))
	spread(keys, keys-1, save)
	for i, want := range []int{keys, 0} {
		check(t, sqlite.Tidy(ctx, backend, time.Now().Add(29*day+time.Duration(i)*2*day)))
		if got := scalar[int](t, db, "SELECT count(*) FROM history_versions"); got != want {
			t.Errorf("%d earlier versions; want %d", got, want)
		}
	}
	if got := must(backend.History.Revisions(ctx, key("1"), "", 9)); len(got) != 1 || got[0].Version != versions[1] {
		t.Errorf("the current version was pruned: %v", got)
	}
}

func TestVersionsRiseWhenTheClockHasGoneBack(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	backend := open(t, path)
	w := services.Write{Key: key("k"), Value: []byte("1")}
	must(backend.Data.Put(ctx, w))
	plain(t, path, "UPDATE bases SET version = 9000000000000000, written = 9000000000000000")
	entry := must(backend.Data.Get(ctx, w.Key))
	replaced := must(backend.Data.Put(ctx, services.Write{Key: w.Key, If: entry.Version, Value: w.Value}))
	check(t, backend.Data.Delete(ctx, w.Key, replaced))
	created := must(backend.Data.Put(ctx, w))
	if entry.Age != 0 || replaced != "9000000000000001" || created != "9000000000000002" {
		t.Errorf("age %v, then versions %s and %s", entry.Age, replaced, created)
	}
}

// fileBytes has another process read the files: closing them here would drop this one's SQLite locks.
func fileBytes(t *testing.T, path string) []byte {
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = append(os.Environ(), childDump+"="+path)
	content, err := cmd.Output()
	check(t, err)
	return content
}

func TestPurgeLeavesNoBytes(t *testing.T) {
	const keys = 300
	ctx, path := t.Context(), newPath(t)
	backend, other := open(t, path), open(t, path)
	random := rand.New(rand.NewPCG(1, 2))
	doomed := func(i int) bool { return i%3 == 0 }
	name := func(i int) services.Key {
		return key(fmt.Sprintf("%s%03d", map[bool]string{true: "ERASED", false: "player"}[doomed(i)], i))
	}
	value := func(i int) []byte {
		return text(name(i).Name, []int{20, 60, 200, 500, 900, 1500, 9000}[random.IntN(7)]+random.IntN(100))
	}
	versions, last := make([]services.Version, keys), make([][]byte, keys)
	for round := range uint64(6) { // changing sizes make SQLite move rows from page to page
		b := services.Beat{Server: "s", Seq: round + 1, Base: round}
		for _, i := range random.Perm(keys) {
			last[i] = value(i)
			versions[i] = must(backend.Data.Put(ctx, services.Write{
				Key:          name(i),
				If:           versions[i],
				Value:        last[i],
				KeepPrevious: doomed(i) && round == 1,
			}))
			b.Put = append(b.Put, services.Snapshot{Key: name(i), Body: value(i)})
		}
		must(backend.Beats.Beat(ctx, b))
	}
	marker := []byte("ERASED")
	if !bytes.Contains(fileBytes(t, path), marker) {
		t.Fatal("the search finds nothing even before the purge")
	}
	spread(keys, keys, func(_, n int) {
		if i := n - 1; doomed(i) {
			must(0, other.Data.Delete(ctx, name(i), versions[i]))
			must(0, other.Beats.Forget(ctx, "s", name(i)))
			must(0, other.History.Purge(ctx, name(i)))
		}
	})
	survivors := services.Beat{Server: "s", Seq: 7, Base: 6}
	for i := range keys {
		if !doomed(i) {
			survivors.Put = append(survivors.Put, services.Snapshot{Key: name(i), Body: value(i)})
			if !bytes.Equal(must(backend.Data.Get(ctx, name(i))).Value, last[i]) {
				t.Errorf("%v was damaged", name(i))
			}
		}
	}
	must(backend.Beats.Beat(ctx, survivors))
	if left := bytes.Count(fileBytes(t, path), marker); left > 0 {
		t.Errorf("the files still hold the marker %d times", left)
	}
	wantSound(t, path)
}

func TestPurgeFailsWhileAReaderKeepsTheOldBytes(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	backend := open(t, path)
	version := must(backend.Data.Put(ctx, services.Write{Key: key("k"), Value: text("ERASED", 100)}))
	reader := plain(t, path, "BEGIN", "SELECT * FROM bases")
	check(t, backend.Data.Delete(ctx, key("k"), version))
	if backend.History.Purge(briefly(t), key("k")) == nil {
		t.Error("Purge succeeded")
	}
	must(backend.Data.Put(ctx, services.Write{Key: key("other"), Value: []byte("1")}))
	must(reader.Exec("ROLLBACK"))
	check(t, backend.History.Purge(ctx, key("k")))
	if bytes.Contains(fileBytes(t, path), []byte("ERASED")) {
		t.Error("the files still hold the value")
	}
}

// historyBytes adds up what the rows of the history's tables and indexes hold, and the bases and changes
// that its versions use.
func historyBytes(t *testing.T, db *sql.DB) int {
	return scalar[int](t, db, `SELECT (SELECT total(payload) FROM dbstat WHERE name LIKE '%history%')
		+ (SELECT total(length(value)) FROM bases WHERE (store, name) IN (
			SELECT store, name FROM history_labels WHERE data = x''))
		+ (SELECT total(length(bytes)) FROM changes WHERE (store, name, base) IN (
			SELECT store, name, base FROM history_edits))`)
}

func passHour(db *sql.DB) {
	for _, table := range []string{"bases", "heads"} {
		must(db.Exec("UPDATE "+table+" SET written = written - ?", time.Hour.Microseconds()))
	}
}

func TestHistoryKeepsEqualDataOnce(t *testing.T) {
	path := newPath(t)
	backend, db := open(t, path), plain(t, path, "PRAGMA busy_timeout = 60000")
	fleettest.HistoryIsSmall(t, backend, fleettest.Storage{
		HistoryBytes: func() int { return historyBytes(t, db) },
		PassHour:     func() { passHour(db) },
	})
}
