package admin_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/sim"
)

// On PostgreSQL a read may show a write that a failover then undoes. An operator's action must
// neither report nor build on such a write.

var onPostgres = sim.Options{Seed: 1, Model: sim.Postgres()}

// paidBob is a record whose player has paid for a transfer that is yet to be delivered.
const paidBob = `{"Data":{},"MetaData":{"SessionLoadCount":1,"KeepBlox":{"outbox":[` +
	`{"id":"p","to":{"store":"Players","key":"bob"},"body":{"Coins":8}}]}},"GlobalUpdates":[0,[]]}`

func TestAnEraseHoldsWhicheverCallAFailoverUndoes(t *testing.T) {
	for _, s := range situations {
		t.Run(s.name, func(t *testing.T) {
			sim.Sweep(t, onPostgres, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
				a, p := play(t, w)
				s.then(w, a, p)
				arm(sim.Fault{Server: "ops", Delay: 3 * time.Second})
				_, err := operate(w, erasing)
				check(t, err)
				w.Settle()
				w.Run(2 * time.Second)
				wantNoTrace(t, w)
			}, sim.Undo)
		})
	}
}

func TestAnEraseRepeatsADeleteThatIsUndone(t *testing.T) {
	w := sim.Test(t, onPostgres)
	w.Plant(store, "ann", record(`{"Coins":1}`, 1))
	// The first delete lands without an answer, so the erase sees a missing key until the failover.
	undone := w.Inject(sim.Fault{Op: sim.Delete, Key: "ann", Times: 1, Effect: sim.Undo, Delay: 3 * time.Second})
	_, err := operate(w, erasing)
	check(t, err)
	w.Settle()
	equal(t, "deletes that were undone", undone.Fired(), 1)
	equal(t, "ann's record", w.Stored(store, "ann").Raw, "")
}

func TestAnEraseIsNotDoneOnTheWordOfAnotherDeleteThatIsUndone(t *testing.T) {
	w := sim.Test(t, onPostgres)
	w.Plant(store, "ann", record(`{"Coins":1}`, 1))
	undone := w.Inject(sim.Fault{Op: sim.Get, Key: "ann", Times: 1, Effect: sim.Watch, Then: func() {
		w.LoseStandby(time.Hour)
		w.Plant(store, "ann", "")
		w.After(3*time.Second, w.Failover)
	}})
	erased, err := operate(w, erasing)
	check(t, err)
	equal(t, "deletes that were undone", undone.Fired(), 1)
	equal(t, "a record was found", erased.Record, true)
	equal(t, "ann's record", w.Stored(store, "ann").Raw, "")
}

func TestAnEraseDeliversNoTransferWhoseDebitIsUndone(t *testing.T) {
	w := sim.Test(t, onPostgres)
	w.Plant(store, "ann", record(`{"Coins":8}`, 1))
	debit := w.Inject(sim.Fault{Op: sim.Get, Key: "ann", Times: 1, Effect: sim.Watch, Then: func() {
		w.LoseStandby(time.Hour)
		w.Plant(store, "ann", paidBob)
		w.After(3*time.Second, w.Failover)
	}})
	_, err := operate(w, erasing)
	check(t, err)
	equal(t, "debits that were undone", debit.Fired(), 1)
	equal(t, "ann's record", w.Stored(store, "ann").Raw, "")
	equal(t, "bob's record", w.Stored(store, "bob").Raw, "")
}

func TestAnEraseKeepsATransferThatItCannotConfirm(t *testing.T) {
	w := sim.Test(t, onPostgres)
	w.Plant(store, "ann", paidBob)
	unconfirmed := w.Inject(sim.Fault{Op: sim.Delete, Key: "ann"})
	_, err := operate(w, erasing)
	wantError(t, err, keepblox.ErrTimeout, "run it again")
	equal(t, "ann's record", w.Stored(store, "ann").Raw, paidBob)
	equal(t, "bob's record", w.Stored(store, "bob").Raw, "")

	unconfirmed.Clear()
	_, err = operate(w, erasing)
	check(t, err)
	b := w.Start("B")
	equal(t, "bob's coins", must(sim.Load(b, storeOn(b, gameOptions()), "bob")).Data().Coins, 8)
}

func TestAnImportHoldsWhicheverCallGoesWrongOnPostgres(t *testing.T) {
	file := line("ann", record(`{"Coins":7}`, 1))
	importing := func(ctx context.Context, c *admin.Client) (admin.Tally, error) {
		return c.Import(ctx, store, strings.NewReader(file), admin.ImportOptions{})
	}
	sim.Sweep(t, onPostgres, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
		tally := twice(t, w, arm(sim.Fault{Server: "ops", Delay: 3 * time.Second}), importing)
		equal(t, "keys that are stored", tally.Done+tally.Unchanged, 1)
		w.Failover()
		equal(t, "ann's coins", finalData(w).Coins, 7)
	})
}

func TestAnImportIsNotDoneOnTheWordOfAWriteThatIsUndone(t *testing.T) {
	w := sim.Test(t, onPostgres)
	value := record(`{"Coins":7}`, 1)
	// The import's first write conflicts. The read that follows shows the very value that it wants to
	// store, but only until the failover.
	w.Inject(sim.Fault{Op: sim.Put, Key: "ann", Times: 1, Effect: sim.Watch, Then: func() {
		w.Plant(store, "ann", `"in the way"`)
	}})
	undone := w.Inject(sim.Fault{Op: sim.Get, Key: "ann", Times: 1, Effect: sim.Watch, Then: func() {
		w.Plant(store, "ann", "")
		w.LoseStandby(time.Hour)
		w.Plant(store, "ann", value)
		w.After(3*time.Second, w.Failover)
	}})
	_, err := operate(w, func(ctx context.Context, c *admin.Client) (admin.Tally, error) {
		return c.Import(ctx, store, strings.NewReader(line("ann", value)), admin.ImportOptions{})
	})
	check(t, err)
	equal(t, "writes that were undone", undone.Fired(), 1)
	equal(t, "ann's coins", finalData(w).Coins, 7)
}
