package commit_test

import (
	"errors"
	"testing"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/sim"
)

func (w *world) value() string { return w.Stored(key.Store, key.Name).Raw }

func (w *world) create(value string) {
	w.t.Helper()
	w.ok(w.a.operate(func(op *ops.Op) error { return commit.Create(op, key, []byte(value), "create") }).Wait())
}

func (w *world) replace(value []byte) {
	w.t.Helper()
	next := func([]byte) []byte { return value }
	w.ok(w.a.operate(func(op *ops.Op) error { return commit.Replace(op, key, "replace", next) }).Wait())
}

func TestCreateWritesOnlyAMissingKey(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.Plant(key.Store, key.Name, "")
		w.nextPut(sim.LoseAnswer, 0)
		w.create(`"first"`)
		w.create(`"second"`)
		equal(w, "the value", w.value(), `"first"`)
		w.wrote("create")
	})
}

func TestCreateOutlastsAFailover(t *testing.T) {
	w := onPostgres(t)
	w.Plant(key.Store, key.Name, "")
	w.nextPut(sim.Undo, patience/10)
	w.create(`"first"`)
	w.Settle()
	equal(w, "the value", w.value(), `"first"`)
	w.wrote("create", "create")
}

func TestReplaceChangesOrDeletesOnlyAKeyThatExists(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.replace([]byte(`"new"`))
		equal(w, "the value that was replaced", w.value(), `"new"`)
		w.replace(nil)
		equal(w, "the value that was deleted", w.value(), "")
		w.replace([]byte(`"newer"`))
		equal(w, "the value that was missing", w.value(), "")
	})
}

func TestReadGivesOnlyARecord(t *testing.T) {
	onBothModels(t, func(w *world) {
		var found commit.Found
		read := func(op *ops.Op) (err error) {
			found, err = commit.Read(op, key)
			return err
		}
		w.ok(w.a.operate(read).Wait())
		equal(w, "the data", string(found.Data), "[]")

		w.Plant(key.Store, key.Name, `"foreign"`)
		equal(w, "whether a foreign value is refused", errors.Is(w.a.operate(read).Wait(), errs.ErrForeign), true)
		w.Outage(sim.Get)
		equal(w, "whether an outage is a timeout", errors.Is(w.a.operate(read).Wait(), errs.ErrTimeout), true)
	})
}
