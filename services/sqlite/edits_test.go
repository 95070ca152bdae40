package sqlite_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/services/sqlite"
	"github.com/keepblox-go/keepblox/wire"
)

// editor writes one key, and remembers the parts of each version.
type editor struct {
	t       *testing.T
	backend *services.Backend
	key     services.Key
	version services.Version
	parts   map[services.Version]parts
}

type parts struct{ base, changes, head []byte }

func newEditor(t *testing.T, backend *services.Backend) *editor {
	return &editor{t: t, backend: backend, key: key("k"), parts: map[services.Version]parts{}}
}

func (e *editor) record(data []byte) wire.Record {
	record := wire.Record{}.Created(data, 0, 1)
	record.Meta.Updated = int64(len(e.parts))
	return record
}

// whole returns a write of a record with the given note.
func (e *editor) whole(note []byte) services.Write {
	return services.Write{Value: e.record(fmt.Appendf(nil, `{"note":%s}`, note)).Encode()}
}

// edit returns a write that changes the note, or for nil only the head.
func (e *editor) edit(note []byte) services.Write {
	record := e.record([]byte(`{}`))
	edit := &services.Edit{Head: record.Head(), KeepsData: note == nil}
	if note != nil {
		edit.Changes = record.ChangesFrom(record, fmt.Appendf(nil, `[{"k":["note"],"v":%s}]`, note))
	}
	return services.Write{Edit: edit}
}

func keeping(w services.Write) services.Write {
	w.KeepPrevious = true
	return w
}

// put returns the version that it replaced.
func (e *editor) put(w services.Write) (replaced services.Version) {
	w.Key, w.If = e.key, e.version
	next := parts{base: w.Value}
	if old := e.parts[e.version]; w.Edit != nil {
		next = parts{old.base, slices.Concat(old.changes, w.Edit.Changes), w.Edit.Head}
	}
	e.version = must(e.backend.Data.Put(e.t.Context(), w))
	e.parts[e.version] = next
	return w.If
}

func (e *editor) delete() {
	check(e.t, e.backend.Data.Delete(e.t.Context(), e.key, e.version))
	e.version = ""
}

// wantWhole reads every version that the history lists, and returns them.
func (e *editor) wantWhole() (listed []services.Version) {
	e.t.Helper()
	for _, revision := range must(e.backend.History.Revisions(e.t.Context(), e.key, "", 1000)) {
		got, want := must(e.backend.History.Revision(e.t.Context(), e.key, revision.Version)), e.parts[revision.Version]
		if !bytes.Equal(got.Value, wire.Assemble(want.base, want.changes, want.head)) {
			e.t.Fatalf("version %s holds %.200s", revision.Version, got.Value)
		}
		if revision.Size != len(want.base)+len(want.changes) {
			e.t.Fatalf("version %s is listed with %d bytes", revision.Version, revision.Size)
		}
		listed = append(listed, revision.Version)
	}
	return listed
}

func TestVersionsStayWholeAndLeaveNothingBehind(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	backend, db := open(t, path), plain(t, path, "PRAGMA busy_timeout = 60000")
	e, random := newEditor(t, backend), rand.New(rand.NewPCG(3, 4))
	for step := range 400 {
		note := text(fmt.Sprint("ERASED", step), []int{1, 300, 600, 3000}[random.IntN(4)])
		w := e.edit(note)
		switch roll := random.IntN(100); {
		case e.version == "" || roll < 12:
			w = e.whole(text("ERASED", 3000*random.IntN(3))) // several bases have the same data
		case roll < 30:
			w = e.edit(nil)
		case roll < 33:
			passHour(db)
		case roll < 36:
			passHour(db)
			e.delete()
			continue
		case roll < 37:
			check(t, backend.History.Purge(ctx, e.key))
		}
		w.KeepPrevious, w.Cause = random.IntN(2) == 0, []string{"claim", "edit", "edit"}[random.IntN(3)]
		e.put(w)
		if step%40 == 0 {
			e.wantWhole()
		}
	}
	if listed := e.wantWhole(); len(listed) < 12 {
		t.Errorf("only %d versions were kept", len(listed))
	}
	check(t, sqlite.Tidy(ctx, backend, time.Now().AddDate(0, 2, 0)))
	if listed := e.wantWhole(); len(listed) != 1 || historyBytes(t, db) > 0 {
		t.Errorf("after expiry there are %d versions and %d bytes", len(listed), historyBytes(t, db))
	}

	for _, size := range []int{5000, 20} {
		e.put(e.edit(text("ERASED", size)))
		e.put(keeping(e.edit(nil)))
	}
	e.delete()
	e.wantWhole()
	check(t, backend.History.Purge(ctx, e.key))
	if left := scalar[int](t, db, "SELECT (SELECT count(*) FROM heads) + (SELECT count(*) FROM changes)"); left > 0 {
		t.Errorf("%d rows of edits are left", left)
	}
	if bytes.Contains(fileBytes(t, path), []byte("ERASED")) {
		t.Error("the files still hold a value or a change")
	}
}

func TestOnlyEditsOfTheDataCountAsPlay(t *testing.T) {
	const recentVersions, playVersions = 12, 32
	e := newEditor(t, open(t, newPath(t)))
	session := func(last services.Write) (before services.Version) {
		before = e.put(keeping(e.edit(nil)))
		e.put(last)
		return before
	}
	e.put(e.whole(text("a", 10)))
	session(e.edit(nil))
	var played []services.Version
	for _, play := range []services.Write{
		e.edit(text("b", 10)),
		e.whole(text("a", 10)), // the data of the old base, which the edit had changed
		e.whole(text("c", 10)),
	} {
		played = append(played, session(play), e.version)
		session(e.edit(nil))
	}
	for range playVersions {
		session(e.edit(nil))
		session(e.whole(text("c", 10)))
	}
	listed := e.wantWhole()
	for i, version := range played {
		if !slices.Contains(listed, version) {
			t.Errorf("idle sessions have pushed out side %d of play", i)
		}
	}
	const others = 4 // the first version, the current one, and two for an hour that may have ended
	if len(listed) > len(played)+recentVersions+others {
		t.Errorf("%d versions are kept, so idle sessions have counted as play", len(listed))
	}
}

func TestEditAndKeptVersionLogNothingOfTheBase(t *testing.T) {
	const baseBytes, writes = 2_000_000, 10
	path := newPath(t)
	e := newEditor(t, open(t, path))
	e.put(e.whole(text("a", baseBytes)))
	plain(t, path, "PRAGMA busy_timeout = 60000", "PRAGMA wal_checkpoint(TRUNCATE)")
	for range writes {
		e.put(keeping(e.edit(text("b", 300))))
	}
	if logged := must(os.Stat(path + "-wal")).Size(); logged > baseBytes/2 {
		t.Errorf("%d small edits have logged %d bytes", writes, logged)
	}
}

func TestMissingChangesFailTheRead(t *testing.T) {
	path := newPath(t)
	e := newEditor(t, open(t, path))
	e.put(e.whole(text("a", 10)))
	e.put(e.edit(text("b", 5000)))
	plain(t, path, "PRAGMA busy_timeout = 60000", "DELETE FROM changes")
	if entry, err := e.backend.Data.Get(t.Context(), e.key); !says(err, "damaged") {
		t.Errorf("got %.200s, %v", entry.Value, err)
	}
}

func TestTransactionThatWritesAKeyTwiceIsRefused(t *testing.T) {
	backend := open(t, newPath(t))
	_, err := backend.PutAll(t.Context(), []services.Write{{Key: key("a")}, {Key: key("b")}, {Key: key("a")}})
	if !errors.Is(err, services.ErrRefused) || must(backend.Data.Get(t.Context(), key("a"))).Version != "" {
		t.Errorf("got %v, or a write has landed", err)
	}
}
