package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

var editChecks = []check{
	{"edits/every read shows the whole value", editsAreAssembled},
	{"edits/an edit lands only on the version it names", conditionalEdit},
	{"edits/a whole value replaces the edits", wholeAfterEdits},
	{"edits/a deleted key leaves no edits behind", deleteAfterEdits},
	{"edits/the history keeps whole values", editsInHistory},
	{"edits/an instant shows no later edit", editsAtAnInstant},
	{"transactions/all writes land or none", allOrNone},
	{"transactions/racing transfers conserve their total", racingTransfers},
}

// editor writes one key by edits, and knows what a read must then show.
type editor struct {
	t                   *trial
	key                 services.Key
	version             services.Version
	base, changes, head []byte
}

func (t *trial) newEditor(name string, padding int) *editor {
	t.skipIf(!t.A.Traits.Edits, "the back end takes only whole values")
	e := &editor{t: t, key: t.key(name)}
	e.replace(padding)
	return e
}

// replace writes a whole value.
func (e *editor) replace(padding int) {
	data := fmt.Appendf(nil, `{"n":0,"note":"","padding":%q}`, strings.Repeat("x", padding))
	e.base, e.changes, e.head = wire.Record{}.Created(data, 0, 1).Encode(), nil, nil
	e.version = e.t.write(e.t.A, services.Write{Key: e.key, If: e.version, Value: e.base})
}

// next returns a write that makes the given edits, which may be none.
func (e *editor) next(at int, edits string) services.Write {
	record := wire.Record{}.Created([]byte(`{}`), 0, 1)
	record.Meta.Updated = int64(at)
	edit := &services.Edit{Head: record.Head(), KeepsData: edits == ""}
	if edits != "" {
		edit.Changes = record.ChangesFrom(record, []byte(edits))
	}
	return services.Write{Key: e.key, If: e.version, Edit: edit}
}

func (e *editor) landed(w services.Write, version services.Version) {
	e.version, e.changes, e.head = version, slices.Concat(e.changes, w.Edit.Changes), w.Edit.Head
}

func (e *editor) put(w services.Write) { e.landed(w, e.t.write(e.t.A, w)) }

func (e *editor) value() []byte { return wire.Assemble(e.base, e.changes, e.head) }

func (e *editor) requireShown(by string, entry services.Entry) {
	e.t.require(entry.Version == e.version, "%s has the version %q, want %q", by, entry.Version, e.version)
	e.t.require(bytes.Equal(entry.Value, e.value()), "%s shows %.300s, want %.300s", by, entry.Value, e.value())
}

func (e *editor) requireStored() {
	entry := e.t.get(e.t.B, e.key)
	e.requireShown("Get", entry)
	e.t.require(entry.EditBytes == len(e.changes), "EditBytes is %d, want %d", entry.EditBytes, len(e.changes))
}

func setN(n int) string { return fmt.Sprintf(`[{"k":["n"],"v":%d}]`, n) }

func editsAreAssembled(t *trial) {
	for _, padding := range []int{0, 40_000} {
		e := t.newEditor(fmt.Sprint("k", padding), padding)
		for i, noteBytes := range []int{-1, 1, 500, 500, -1, 3000, 1, 20_000, -1, 1} {
			edits := ""
			if noteBytes >= 0 {
				note := strings.Repeat("y", noteBytes)
				edits = fmt.Sprintf(`[{"k":["n"],"v":%d},{"k":["note%d"],"v":%q}]`, i, i, note)
			}
			w := e.next(i, edits)
			w.UserIDs = []int64{int64(i + 1)}
			e.put(w)
			e.requireStored()
			t.require(slices.Equal(t.get(t.B, e.key).UserIDs, w.UserIDs), "an edit did not replace the user ids")
		}
		t.require(bytes.Contains(e.value(), []byte(`"n":9`)), "the edits were not applied: %.300s", e.value())
		page, err := t.B.Data.List(t.ctx, services.Listing{Store: e.key.Store, Prefix: e.key.Name, Values: true})
		t.ok(err, "List")
		t.require(len(page.Items) == 1, "List gave %d items, want 1", len(page.Items))
		e.requireShown("List", page.Items[0].Entry)
	}
}

func conditionalEdit(t *trial) {
	e := t.newEditor("k", 0)
	stale := e.next(1, fmt.Sprintf(`[{"k":["note"],"v":%q}]`, strings.Repeat("y", 5000)))
	e.put(e.next(1, setN(2)))
	_, err := t.B.Data.Put(t.ctx, stale)
	t.fails(err, services.ErrConflict, "an edit of an old version")
	e.requireStored()

	stale.Key = t.key("missing")
	for _, stale.If = range []services.Version{e.version, ""} {
		_, err = t.B.Data.Put(t.ctx, stale)
		t.fails(err, services.ErrConflict, "an edit of a missing key")
	}
	t.require(t.get(t.A, stale.Key).Version == "", "an edit has created a key")
}

// editAtLength makes an edit that is too long for a back end to keep beside the key's version.
func (e *editor) editAtLength() {
	e.put(e.next(1, fmt.Sprintf(`[{"k":["long"],"v":%q}]`, strings.Repeat("y", 9000))))
	e.put(e.next(1, setN(1)))
}

func wholeAfterEdits(t *trial) {
	e := t.newEditor("k", 0)
	for _, padding := range []int{40_000, 10} {
		e.editAtLength()
		e.replace(padding)
		e.requireStored()
		e.put(e.next(2, setN(2)))
		e.requireStored()
	}
}

func deleteAfterEdits(t *trial) {
	e := t.newEditor("k", 40_000)
	e.editAtLength()
	t.ok(t.A.Data.Delete(t.ctx, e.key, e.version), "Delete")
	e.version = ""
	e.replace(0)
	e.put(e.next(2, setN(2)))
	e.requireStored()
}

func editsInHistory(t *trial) {
	t.skipIf(t.A.History == nil, "the back end keeps no history")
	e := t.newEditor("k", 40_000)
	var kept []editor
	keep := func(w services.Write) {
		kept = append(kept, *e)
		w.KeepPrevious = true
		e.put(w)
	}
	keep(e.next(1, setN(1)))
	keep(e.next(2, ""))
	e.editAtLength()
	keep(e.next(3, setN(3)))
	kept = append(kept, *e)
	current, err := t.B.History.Revision(t.ctx, e.key, e.version)
	t.ok(err, "Revision")
	e.requireShown("the current revision", current)
	t.write(t.A, services.Write{Key: e.key, If: e.version, Value: []byte(`{}`), KeepPrevious: true})
	for i, want := range kept {
		entry, err := t.B.History.Revision(t.ctx, e.key, want.version)
		t.ok(err, "Revision")
		want.requireShown(fmt.Sprint("revision ", i), entry)
	}
}

func editsAtAnInstant(t *trial) {
	t.skipIf(t.A.Instant == nil, "the back end has no instants")
	e := t.newEditor("k", 40_000)
	e.editAtLength()
	then := *e
	instant, err := t.A.Instant(t.ctx)
	t.ok(err, "Instant")
	defer func() { t.ok(instant.Close(), "Close") }()
	e.editAtLength()
	e.replace(0)
	entry, err := instant.Get(t.ctx, e.key)
	t.ok(err, "Get at an instant")
	then.requireShown("the instant", entry)
}

func (t *trial) requireTransactions() {
	t.skipIf(t.A.PutAll == nil, "the back end writes one key at a time")
}

func allOrNone(t *trial) {
	t.requireTransactions()
	edited, whole, created := t.newEditor("c", 0), t.key("b"), t.keyIn("2", "a")
	first := t.write(t.A, services.Write{Key: whole, Value: []byte(`{"n":0}`)})
	writes := []services.Write{
		edited.next(1, setN(1)),
		{Key: created, Value: []byte(`{"n":1}`)},
		{Key: whole, If: first, Value: []byte(`{"n":1}`), KeepPrevious: true},
	}
	for i, wrong := range []services.Version{"", first, ""} {
		spoilt := slices.Clone(writes)
		spoilt[i].If = wrong
		_, err := t.A.PutAll(t.ctx, spoilt)
		t.fails(err, services.ErrConflict, fmt.Sprint("PutAll with a wrong version in write ", i))
		edited.requireStored()
		t.require(t.get(t.B, created).Version == "", "a PutAll that conflicted has created a key")
		t.require(t.get(t.B, whole).Version == first, "a PutAll that conflicted has written a key")
		t.require(len(t.revisions(whole, "", 5)) == 1, "a PutAll that conflicted has added to the history")
	}
	versions, err := t.A.PutAll(t.ctx, writes)
	t.ok(err, "PutAll")
	t.require(len(versions) == len(writes), "PutAll returned %d versions, want %d", len(versions), len(writes))
	edited.landed(writes[0], versions[0])
	edited.requireStored()
	for i, w := range writes[1:] {
		entry := t.get(t.B, w.Key)
		t.require(entry.Version == versions[i+1] && bytes.Equal(entry.Value, w.Value), "write %d is not stored", i+1)
	}
}

// racingTransfers has many callers move value around a few keys, in every order. Batches then hold
// transactions that overlap, of which some must conflict and others land.
func racingTransfers(t *trial) {
	t.requireTransactions()
	const accounts, callers, transfers = 5, 16, 5
	var keys [accounts]services.Key
	for i := range keys {
		keys[i] = t.key(fmt.Sprint("k", i))
		t.write(t.A, services.Write{Key: keys[i], Value: []byte(`[0]`)})
	}
	add := func(client *services.Backend, account, amount int) services.Write {
		entry := t.get(client, keys[account])
		return services.Write{
			Key: keys[account], If: entry.Version, Value: fmt.Appendf(nil, "[%d]", t.balance(entry)+amount),
		}
	}
	var want [accounts]atomic.Int64
	t.together(callers, func(caller int, client *services.Backend) {
		from := caller % accounts
		to := (from + 1 + caller/accounts) % accounts
		for landed := 0; landed < transfers; {
			_, err := client.PutAll(t.ctx, []services.Write{add(client, from, -caller), add(client, to, caller)})
			if !errors.Is(err, services.ErrConflict) {
				t.ok(err, "PutAll")
				want[from].Add(int64(-caller))
				want[to].Add(int64(caller))
				landed++
			}
		}
	})
	for i, key := range keys {
		got := t.balance(t.get(t.A, key))
		t.require(int64(got) == want[i].Load(), "account %d holds %d, want %d", i, got, want[i].Load())
	}
}

func (t *trial) balance(entry services.Entry) (balance int) {
	_, err := fmt.Sscanf(string(entry.Value), "[%d]", &balance)
	t.ok(err, "reading a balance")
	return balance
}
