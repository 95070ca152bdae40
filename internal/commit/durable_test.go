package commit_test

import (
	"errors"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/sim"
)

// These tests are of a database whose reads can show a write that a failover then undoes.

func onPostgres(t *testing.T) *world { return newWorld(t, sim.Postgres(), 1) }

func TestWriteThatAFailoverUndoesIsMadeAgain(t *testing.T) {
	w := onPostgres(t)
	w.nextPut(sim.Undo, 5*time.Second)
	w.lands(w.a.add("a"))
	w.endsWith("a")
	w.wrote("a", "fence", "a")
}

func TestWriteThatIsVisibleIsNotAcknowledgedUntilTheStandbyHasIt(t *testing.T) {
	w := onPostgres(t)
	w.LoseStandby(5 * time.Second)
	a := w.a.add("a")
	w.Run(4 * time.Second)
	w.wrote("a")
	equal(w, "whether the commit has returned", a.Done(), false)
	w.lands(a)
	w.endsWith("a")
	w.wrote("a")
}

func TestWriteThatIsVisibleAndNeverDurableHasAnUnknownOutcome(t *testing.T) {
	w := onPostgres(t)
	w.LoseStandby(2 * patience)
	w.isUnknown(w.a.add("a"))
	w.wrote("a")
	w.endsWith()
}

// A rival's write makes the try look as if it had missed. But a failover undoes that write, which
// brings back the version that the try is still on its way to.
func TestTryIsFencedEvenIfItSeemsToHaveMissed(t *testing.T) {
	w := onPostgres(t)
	w.nextPut(sim.LandLate, 30*time.Second)
	looking := w.delaySecondRead(time.Second)
	a := w.a.commit(commit.Change{Decide: firstThen(adding("a"), always(commit.Put, errDeclined))})
	w.reach(looking)
	w.Inject(sim.Fault{Server: "B", Op: sim.Put, Times: 1, Effect: sim.Undo, Delay: 5 * time.Second})
	w.b.add("b")
	w.After(time.Second/2, w.b.Crash)
	w.fails(a, errDeclined)
	w.endsWith()
	w.wrote("b", "fence")
}

func TestRecognisedWriteThatCannotBeConfirmedHasAnUnknownOutcome(t *testing.T) {
	w := onPostgres(t)
	w.nextPut(sim.LoseAnswer, 0)
	w.Outage(sim.Delete)
	w.isUnknown(w.a.add("a"))
	w.endsWith("a")
}

// showUndoable makes the key show a rival's change, which a failover undoes after five seconds.
func (w *world) showUndoable() {
	w.Inject(sim.Fault{Server: "B", Op: sim.Put, Effect: sim.Undo, Delay: 5 * time.Second})
	w.b.add("b")
	w.Run(time.Second)
	w.b.Crash()
	w.wrote("b")
}

func TestConfirmDoesNotReturnWhatAFailoverUndoes(t *testing.T) {
	w := onPostgres(t)
	w.showUndoable()
	var found commit.Found
	w.ok(w.a.operate(func(op *ops.Op) (err error) {
		found, err = commit.ReadDurable(op, key)
		return err
	}).Wait())
	equal(w, "the data that was read", string(found.Data), "[]")
	w.endsWith()
}

func TestSkipDoesNotWaitForTheStandby(t *testing.T) {
	w := onPostgres(t)
	w.showUndoable()
	a := w.a.commit(commit.Change{Decide: always(commit.Skip, nil)})
	w.ok(a.Wait())
	equal(w, "the data that was read", string(a.Data), `["b"]`)
	w.endsWith()
}

func TestConfirmOfAQuietKeyChangesNothing(t *testing.T) {
	onBothModels(t, func(w *world) {
		before, calls := w.read().Version, w.count(sim.DataStore)
		w.ok(w.a.commit(commit.Change{Decide: always(commit.Confirm, nil)}).Wait())
		equal(w, "the version", w.read().Version, before)
		if w.Model().Traits.EarlyReads {
			equal(w, "the number of calls", calls.Fired(), 3)
		} else {
			equal(w, "the number of calls", calls.Fired(), 1)
		}
	})
}

// keepBusy gives the key a new version just before each of some calls by writer a.
func (w *world) keepBusy(op sim.Op, times int) {
	rewrite := func() { w.Plant(key.Store, key.Name, emptyList) }
	w.Inject(sim.Fault{Server: "A", Op: op, Times: times, Effect: sim.Watch, Then: rewrite})
}

func confirmingByRewrite(commit.Found) (commit.Write, error) {
	return commit.Write{Action: commit.Confirm, MayRewrite: true}, nil
}

func TestConfirmEndsOnAKeyThatChangesBetweenAnyTwoReads(t *testing.T) {
	w := onPostgres(t)
	w.keepBusy(sim.Get, 0)
	w.keepBusy(sim.Put, 3)
	a := w.a.commit(commit.Change{Decide: confirmingByRewrite})
	w.ok(a.Wait())
	equal(w, "the number of decisions", a.decisions, 5)
	equal(w, "the result's version", a.Version, w.read().Version)
	equal(w, "Landed", a.Landed, false)
	w.wrote("fence")
	w.endsWith()
}

func TestConfirmOfABusyKeyFailsIfItCannotWrite(t *testing.T) {
	w := onPostgres(t)
	w.keepBusy(sim.Get, 0)
	w.Outage(sim.Put)
	w.fails(w.a.commit(commit.Change{Decide: confirmingByRewrite}), errs.ErrTimeout)
}

func TestConfirmDoesNotCreateAKeyThatHasGoneMeanwhile(t *testing.T) {
	w := onPostgres(t)
	remove := func() { w.Plant(key.Store, key.Name, "") }
	w.Inject(sim.Fault{Op: sim.Delete, Times: 1, Effect: sim.Watch, Then: remove})
	a := w.a.commit(commit.Change{Decide: confirmingByRewrite})
	w.ok(a.Wait())
	equal(w, "the result's version", a.Version, "")
	equal(w, "the key's version", w.read().Version, "")
}

func TestCheckDurableAsksForANewReadOnceAVersionIsUndone(t *testing.T) {
	w := onPostgres(t)
	w.showUndoable()
	seen := w.read().Version
	err := w.a.operate(func(op *ops.Op) error { return commit.CheckDurable(op, key, seen) }).Wait()
	if !errors.Is(err, commit.ErrAgain) {
		t.Errorf("the error is %v, want ErrAgain", err)
	}
}
