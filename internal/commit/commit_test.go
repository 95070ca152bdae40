package commit_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

func TestWriteLandsOnlyOnTheVersionThatItsDecisionSaw(t *testing.T) {
	onBothModels(t, func(w *world) {
		slow := w.nextPut(sim.Hold, time.Second)
		a := w.a.add("a")
		w.reach(slow)
		w.lands(w.b.add("b"))
		w.lands(a)
		equal(w, "the number of decisions", a.decisions, 2)
		equal(w, "the result's version", a.Version, w.read().Version)
		w.endsWith("b", "a")
	})
}

func TestWriteThatLandedWithoutAnAnswerIsRecognised(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.nextPut(sim.LoseAnswer, 0)
		a := w.a.add("a")
		w.lands(a)
		equal(w, "the number of decisions", a.decisions, 1)
		w.endsWith("a")
	})
}

func TestWriteThatLandedWithoutAnAnswerIsRecognisedUnderLaterWrites(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.nextPut(sim.LoseAnswer, 0)
		looking := w.delaySecondRead(time.Second)
		a := w.a.add("a")
		w.reach(looking)
		w.lands(w.b.add("b"))
		w.lands(a)
		w.endsWith("a", "b")
	})
}

func TestWriteThatDidNotLandIsSentAgain(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.nextPut(sim.Fail, 0)
		w.lands(w.a.add("a"))
		w.endsWith("a")
	})
}

func TestRivalsWriteIsNotMistakenForOneThatDidNotLand(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.nextPut(sim.Fail, 0)
		looking := w.delaySecondRead(time.Second)
		a := w.a.add("a")
		w.reach(looking)
		w.lands(w.b.add("b"))
		w.lands(a)
		w.endsWith("b", "a")
	})
}

func TestWriteThatArrivesAfterItsRepeatChangesNothing(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.nextPut(sim.LandLate, 10*time.Second)
		w.lands(w.a.add("a"))
		w.endsWith("a")
		w.wrote("a")
	})
}

func TestWriteThatArrivesJustBeforeItsRepeatIsRecognised(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.nextPut(sim.LandLate, time.Second)
		w.nextPut(sim.Hold, 2*time.Second)
		a := w.a.add("a")
		w.lands(a)
		equal(w, "the number of decisions", a.decisions, 2)
		w.endsWith("a")
	})
}

// declines are the ways in which a decision can choose not to write.
var declines = []struct {
	name   string
	action commit.Action
	err    error
}{
	{"with an error", commit.Put, errDeclined},
	{"by Skip", commit.Skip, nil},
	{"by Confirm", commit.Confirm, nil},
}

func TestDecisionThatDeclinesFencesTheTryInFlight(t *testing.T) {
	for _, decline := range declines {
		t.Run(decline.name, func(t *testing.T) {
			onBothModels(t, func(w *world) {
				w.nextPut(sim.LandLate, 10*time.Second)
				a := w.a.commit(commit.Change{Decide: firstThen(adding("a"), always(decline.action, decline.err))})
				w.fails(a, decline.err)
				equal(w, "the result's version", a.Version, w.read().Version)
				w.endsWith()
				w.wrote("fence")
			})
		})
	}
}

func TestTryThatBeatsTheFenceOverrulesTheDecisionThatDeclined(t *testing.T) {
	for _, decline := range declines {
		t.Run(decline.name, func(t *testing.T) {
			onBothModels(t, func(w *world) {
				w.nextPut(sim.LandLate, time.Second)
				w.nextPut(sim.Hold, 2*time.Second)
				a := w.a.commit(commit.Change{Decide: firstThen(adding("a"), always(decline.action, decline.err))})
				w.lands(a)
				equal(w, "the number of decisions", a.decisions, 2)
				w.endsWith("a")
			})
		})
	}
}

func TestDecisionThatDeclinesAndCannotFenceLeavesTheOutcomeUnknown(t *testing.T) {
	for _, decline := range declines {
		t.Run(decline.name, func(t *testing.T) {
			onBothModels(t, func(w *world) {
				w.nextPut(sim.LandLate, 2*patience)
				w.Outage(sim.Put)
				decide := firstThen(adding("a"), always(decline.action, decline.err))
				w.isUnknown(w.a.commit(commit.Change{Decide: decide}))
				w.endsWith("a")
			})
		})
	}
}

func TestFenceKeepsAForeignValueAsItIs(t *testing.T) {
	onBothModels(t, func(w *world) {
		const foreign = `{"someone":"else"}`
		w.Plant(key.Store, key.Name, foreign)
		w.fails(w.a.add("a"), errs.ErrForeign)

		w.nextPut(sim.LandLate, 10*time.Second)
		decide := firstThen(always(commit.Put, nil), always(commit.Put, errDeclined))
		a := w.a.commit(commit.Change{AnyValue: true, Decide: decide})
		w.fails(a, errDeclined)
		equal(w, "whether the result is foreign", errors.Is(a.Foreign, errs.ErrForeign), true)
		w.Settle()
		w.wrote("fence")
		equal(w, "the value", w.Stored(key.Store, key.Name).Raw, foreign)
	})
}

func TestRefusalIsFinal(t *testing.T) {
	onBothModels(t, func(w *world) {
		refusals := w.Inject(sim.Fault{Op: sim.Put, Err: services.ErrRefused})
		w.fails(w.a.add("a"), services.ErrRefused)
		equal(w, "the number of tries", refusals.Fired(), 1)
		w.endsWith()
	})
}

func TestRefusalAfterALostAnswerFencesTheEarlierTry(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.nextPut(sim.LandLate, 10*time.Second)
		w.Inject(sim.Fault{Op: sim.Put, Cause: "a", Err: services.ErrRefused})
		w.fails(w.a.add("a"), services.ErrRefused)
		w.endsWith()
		w.wrote("fence")
	})
}

func TestRefusalOfTheFenceTooLeavesTheOutcomeUnknown(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.nextPut(sim.LandLate, 10*time.Second)
		w.Inject(sim.Fault{Op: sim.Put, Err: services.ErrRefused})
		w.isUnknown(w.a.add("a"))
		w.endsWith("a")
	})
}

// buried starts a commit whose write lands without an answer. Before the writer can look, so many
// other writes follow that the record forgets its mark.
func (w *world) buried(change commit.Change) *attempt {
	w.nextPut(sim.LoseAnswer, 0)
	looking := w.delaySecondRead(10 * time.Second)
	a := w.a.commit(change)
	w.reach(looking)
	unchanged := func(found commit.Found) (commit.Write, error) { return commit.Write{Record: found.Record}, nil }
	for range 100 {
		w.lands(w.b.commit(commit.Change{Decide: unchanged}))
	}
	return a
}

func TestChangeThatWouldDoubleIsNotRepeatedOnceItsMarkHasExpired(t *testing.T) {
	onBothModels(t, func(w *world) {
		a := w.buried(commit.Change{Repeat: commit.Doubles, Decide: adding("a")})
		w.isUnknown(a)
		equal(w, "the number of decisions", a.decisions, 1)
		w.endsWith("a")
	})
}

func TestChangeThatNoticesItselfIsDecidedAgainOnceItsMarkHasExpired(t *testing.T) {
	onBothModels(t, func(w *world) {
		a := w.buried(commit.Change{Repeat: commit.Noticed, Decide: addingOnce("a")})
		w.ok(a.Wait())
		equal(w, "the number of decisions", a.decisions, 2)
		w.endsWith("a")
	})
}

func TestDecisionThatCannotLookForItsIDLeavesTheOutcomeUnknown(t *testing.T) {
	onBothModels(t, func(w *world) {
		decide := firstThen(adding("a"), always(commit.Confirm, errDeclined))
		w.isUnknown(w.buried(commit.Change{Repeat: commit.Noticed, Decide: decide}))
		w.endsWith("a")
	})
}

func TestHarmlessChangeLeavesNoMarkAndIsDecidedAgain(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.nextPut(sim.LoseAnswer, 0)
		w.ok(w.a.commit(commit.Change{Repeat: commit.Harmless, Decide: adding("a")}).Wait())
		equal(w, "the number of marks", w.read().Mail.Seen.Writes, 0)
		w.endsWith("a", "a")
	})
}

func TestTimeoutBeforeAnyWriteIsDefinite(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.Outage(sim.Get)
		w.fails(w.a.add("a"), errs.ErrTimeout)
		w.endsWith()
	})
}

func TestTimeoutNamesWhatTheDecisionWasWaitingOut(t *testing.T) {
	onBothModels(t, func(w *world) {
		err := w.a.operate(func(op *ops.Op) error {
			_, err := commit.Commit(op, commit.Change{Key: key, Decide: func(commit.Found) (commit.Write, error) {
				if err := op.WaitOut(errDeclined); err != nil {
					return commit.Write{}, err
				}
				return commit.Write{}, commit.ErrAgain
			}})
			return err
		}).Wait()
		if !errors.Is(err, errs.ErrTimeout) || !errors.Is(err, errDeclined) {
			w.t.Errorf("the error is %v, want a timeout that names its obstacle", err)
		}
	})
}

func TestFailedCommitCanBeFencedAfterwards(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.nextPut(sim.LandLate, 3*patience)
		outage := w.Outage(sim.Put)
		a := w.a.commit(commit.Change{Repeat: commit.Harmless, Decide: adding("a")})
		w.fails(a, errs.ErrTimeout)
		equal(w, "InDoubt", a.InDoubt(), true)

		fence := func(op *ops.Op) error { return a.Fence(op, key) }
		if err := w.a.operate(fence).Wait(); !errors.Is(err, errs.ErrTimeout) {
			w.t.Errorf("the error of a fence during the outage is %v, want a timeout", err)
		}
		outage.Clear()
		w.ok(w.a.operate(fence).Wait())
		w.ok(w.a.operate(fence).Wait()) // a conflict is as good as a fence
		w.endsWith()
		w.wrote("fence")
	})
}

func TestFenceMakesNoCallAfterADefiniteFailure(t *testing.T) {
	onBothModels(t, func(w *world) {
		a := w.a.commit(commit.Change{Decide: always(commit.Put, errDeclined)})
		w.fails(a, errDeclined)
		calls := w.count(sim.DataStore)
		w.ok(w.a.operate(func(op *ops.Op) error { return a.Fence(op, key) }).Wait())
		equal(w, "the number of calls", calls.Fired(), 0)
	})
}

func interim(decide decision) decision {
	return func(found commit.Found) (commit.Write, error) {
		write, err := decide(found)
		write.Interim = true
		return write, err
	}
}

func TestInterimWriteIsFollowedByADecisionOnItsResult(t *testing.T) {
	onBothModels(t, func(w *world) {
		reads := w.count(sim.Get)
		decide := firstThen(interim(adding("step")), adding("last"))
		w.lands(w.a.commit(commit.Change{Repeat: commit.Harmless, Decide: decide}))
		equal(w, "the number of reads", reads.Fired(), 1)
		w.endsWith("step", "last")
	})
}

func TestInterimWriteWhoseAnswerIsLostDoesNotEndTheCommit(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.nextPut(sim.LoseAnswer, 0)
		decide := firstThen(interim(adding("step")), adding("last"))
		w.ok(w.a.commit(commit.Change{Repeat: commit.Harmless, Decide: decide}).Wait())
		w.endsWith("step", "last")
	})
}

func TestRightBaseSparesEveryRead(t *testing.T) {
	onBothModels(t, func(w *world) {
		reads := w.count(sim.Get)
		w.nextPut(sim.Fail, 0)
		w.lands(w.a.commit(commit.Change{Base: new(w.read().Stored), Decide: adding("a")}))
		equal(w, "the number of reads", reads.Fired(), 0)
		w.endsWith("a")
	})
}

func TestStaleBaseIsReadAgainAfterItsConflict(t *testing.T) {
	onBothModels(t, func(w *world) {
		base, reads := w.read(), w.count(sim.Get)
		w.lands(w.b.add("b"))
		w.lands(w.a.commit(commit.Change{Base: &base.Stored, Decide: adding("a")}))
		equal(w, "the number of reads", reads.Fired(), 1)
		w.endsWith("b", "a")
	})
}

func TestWriteOnABaseThatLandedWithoutAnAnswerIsRecognised(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.nextPut(sim.LoseAnswer, 0)
		w.lands(w.a.commit(commit.Change{Base: new(w.read().Stored), Decide: adding("a")}))
		w.endsWith("a")
	})
}

// underRandomFaults has both writers make changes while calls fail in every way. Each change is named
// after its index. Some have a base, and some decline when they are decided a second time.
func (w *world) underRandomFaults() (attempts []*attempt) {
	random := w.Rand()
	for _, effect := range []sim.Effect{sim.Fail, sim.LoseAnswer, sim.LandLate, sim.Hang, sim.Hold, sim.Undo} {
		delay := time.Duration(1+random.IntN(500)) * time.Millisecond
		w.Inject(sim.Fault{Op: sim.DataStore, Effect: effect, Delay: delay, Chance: 0.08})
	}
	for i := range 8 {
		change := commit.Change{Decide: adding(fmt.Sprint(i))}
		if random.IntN(2) == 0 {
			change.Decide = firstThen(change.Decide, always(commit.Put, errDeclined))
		}
		if random.IntN(2) == 0 {
			change.Base = new(w.read().Stored)
		}
		attempts = append(attempts, []*writer{w.a, w.b}[i%2].commit(change))
		w.Run(time.Duration(random.IntN(200)) * time.Millisecond)
	}
	w.Run(patience)
	return attempts
}

func TestResultsAgreeWithTheKeyUnderRandomFaults(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWorld(t, []sim.Model{sim.Database(), sim.Postgres()}[seed%2], seed)
			attempts := w.underRandomFaults()
			names := w.finally()
			times := map[string]int{}
			for _, name := range names {
				times[name]++
			}
			for i, a := range attempts {
				err, allowed := a.Wait(), []int{0}
				if err == nil {
					allowed = []int{1}
				} else if errors.Is(err, errs.ErrUnknownOutcome) {
					allowed = []int{0, 1}
				}
				if !slices.Contains(allowed, times[fmt.Sprint(i)]) {
					t.Errorf("change %d returned %v, and the key ends with %q", i, err, names)
				}
			}
		})
	}
}

func TestInterimWriteThatIsRecognisedByItsMarkDoesNotEndTheCommit(t *testing.T) {
	onBothModels(t, func(w *world) {
		w.nextPut(sim.LoseAnswer, 0)
		decide := firstThen(interim(adding("step")), adding("last"))
		w.lands(w.a.commit(commit.Change{Repeat: commit.Doubles, Decide: decide}))
		w.endsWith("step", "last")
	})
}
