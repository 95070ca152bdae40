package sim_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

func worldOn(t *testing.T, model sim.Model) *sim.World {
	return sim.Test(t, sim.Options{Seed: 1, Model: model})
}

func put(s *sim.Server, name string, on services.Version, value string) *sim.Task {
	return s.Go(func(ctx context.Context) error {
		write := services.Write{Key: services.Key{Store: "S", Name: name}, If: on, Value: []byte(value)}
		_, err := s.Backend().Data.Put(ctx, write)
		return err
	})
}

func version(t *testing.T, s *sim.Server) (v services.Version) {
	t.Helper()
	must(t, s.Do(func(ctx context.Context) error {
		entry, err := s.Backend().Data.Get(ctx, key)
		v = entry.Version
		return err
	}))
	return v
}

// unanswered requires an error that leaves a write's outcome open.
func unanswered(t *testing.T, what string, err error) {
	t.Helper()
	if err == nil || errors.Is(err, services.ErrConflict) {
		t.Errorf("%s: got %v, want a failure", what, err)
	}
}

func TestAWriteWithoutTheStandbyFailsIsSeenAndIsUndone(t *testing.T) {
	w := worldOn(t, sim.Postgres())
	a, b := w.Start("A"), w.Start("B")
	must(t, put(a, "k", "", "1").Wait())
	durable := version(t, b)

	w.Inject(sim.Fault{Op: sim.Put, Effect: sim.Undo, Times: 1})
	unanswered(t, "the write", put(a, "k", durable, "2").Wait())
	undone := version(t, b)
	equal(t, "what readers see", w.Stored("S", "k").Raw, "2")
	unanswered(t, "another server's write", put(b, "new", "", "3").Wait())
	unanswered(t, "a conflict", put(b, "k", durable, "4").Wait())
	unanswered(t, "a score", a.Do(func(ctx context.Context) error { return a.Backend().Ordered.SetScore(ctx, key, 5) }))

	w.Settle()
	equal(t, "the version after the failover", version(t, b), durable)
	equal(t, "the new key", w.Stored("S", "new").Raw, "")
	_, scored, err := w.Direct().Ordered.Score(t.Context(), key)
	must(t, err)
	equal(t, "the score is there", scored, false)
	must(t, put(a, "k", durable, "6").Wait())
	equal(t, "the undone version has come back", version(t, b) == undone, false)
}

func TestAFailoverKeepsWhatTheStandbyHasCaughtUpWith(t *testing.T) {
	w := worldOn(t, sim.Postgres())
	w.LoseStandby(time.Second)
	unanswered(t, "the write", put(w.Start("A"), "k", "", "1").Wait())
	w.Settle()
	w.Failover()
	equal(t, "stored", w.Stored("S", "k").Raw, "1")
}

func TestAFailoverUndoesBeatsUnlessTheyAreInRedis(t *testing.T) {
	for model, want := range map[sim.Model]uint64{sim.Postgres(): 1, sim.WithRedis(sim.Postgres()): 2} {
		w := worldOn(t, model)
		a := w.Start("A")
		must(t, beat(a, services.Beat{Server: "a", Seq: 1}))
		w.LoseStandby(time.Minute)
		err := beat(a, services.Beat{Server: "a", Seq: 2})
		equal(t, "the beat succeeded", err == nil, model.Traits.BeatsApart)
		equal(t, "the beat that readers see", look(t, a).Seq, 2)
		w.Failover()
		equal(t, "the beat after the failover", look(t, a).Seq, want)
	}
}

func TestUndoIsAPlainFailureWithoutAStandby(t *testing.T) {
	w := worldOn(t, sim.SQLite())
	w.Inject(sim.Fault{Effect: sim.Undo})
	is(t, put(w.Start("A"), "k", "", "1").Wait(), sim.ErrInjected)
	equal(t, "stored", w.Stored("S", "k").Raw, "")
}

func TestTheLedgerCatchesAnAcknowledgementThatAFailoverUndoes(t *testing.T) {
	w := sim.New(sim.Options{Model: sim.Postgres()})
	w.LoseStandby(time.Minute)
	unanswered(t, "the write", put(w.Start("A"), "k", "", `{"Data":{"Coins":5},"MetaData":{}}`).Wait())
	w.Acknowledge("S", "k", map[string]int{"Coins": 5})
	must(t, w.Err())
	w.Failover()
	violation, _ := errors.AsType[sim.Violation](w.Close())
	equal(t, "the breach", violation.Invariant, sim.AckLost)
}

func TestAFaultAtOneWriteHitsItsWholeBatch(t *testing.T) {
	for _, c := range []struct {
		name           string
		model          sim.Model
		fault          sim.Fault
		fails, isSaved bool // of the write beside the one that is hit
	}{
		{"failed", sim.SQLite(), sim.Fault{Effect: sim.Fail}, true, false},
		{"answer lost", sim.Postgres(), sim.Fault{Effect: sim.LoseAnswer}, true, true},
		{"crashed as it lands", sim.SQLite(), sim.Fault{Effect: sim.CrashAfter}, true, true},
		{"refused", sim.Postgres(), sim.Fault{Err: services.ErrRefused}, false, true},
		{"no batches", sim.Database(), sim.Fault{Effect: sim.Fail}, false, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := worldOn(t, c.model)
			a, b := w.Start("A"), w.Start("B")
			c.fault.Key = "hit"
			w.Inject(c.fault)
			hit, beside, elsewhere := put(a, "hit", "", "1"), put(a, "beside", "", "2"), put(b, "elsewhere", "", "3")
			unanswered(t, "the write that is hit", hit.Wait())
			equal(t, "the write beside it failed", beside.Wait() != nil, c.fails)
			equal(t, "it is stored", w.Stored("S", "beside").Raw != "", c.isSaved)
			must(t, elsewhere.Wait())
		})
	}
}

func TestAConflictFailsAloneInItsBatch(t *testing.T) {
	a := worldOn(t, sim.SQLite()).Start("A")
	stale, sound := put(a, "stale", "7", "1"), put(a, "sound", "", "2")
	is(t, stale.Wait(), services.ErrConflict)
	must(t, sound.Wait())
}

func TestAWriteWaitsForAFreeWorker(t *testing.T) {
	waits := map[sim.Model]time.Duration{sim.SQLite(): 19 * time.Second, sim.Postgres(): 10 * time.Second}
	for model, want := range waits {
		model.Latency = sim.Span{Min: 10 * time.Second}
		w := worldOn(t, model)
		a := w.Start("A")
		put(a, "first", "", "1")
		w.Run(time.Second)
		second := put(a, "second", "", "2")
		must(t, second.Wait())
		equal(t, fmt.Sprint("the second write on ", model.Name), second.Took().Round(time.Second), want)
	}
}

func TestWithRedisALockIsFreedWhileBeatsGoOn(t *testing.T) {
	w := worldOn(t, sim.WithRedis(sim.Postgres()))
	a, b := w.Start("A"), w.Start("B")
	var seq uint64
	interrupted := func() (yes bool) {
		seq++
		must(t, a.Do(func(ctx context.Context) error {
			echo, err := a.Backend().Beats.Beat(ctx, services.Beat{Server: "a", Seq: seq})
			yes = echo.Interrupted
			return err
		}))
		return yes
	}
	equal(t, "interrupted at first", interrupted(), false)

	fromRedis := a.Partition(sim.BeatStore | sim.Messaging)
	equal(t, "cut off from Redis", look(t, b).Lock, services.LockHeld)
	fromRedis.Clear()

	fromDatabase := a.Partition(sim.DataStore)
	equal(t, "interrupted by the loss", interrupted(), true)
	equal(t, "interrupted again", interrupted(), false)
	equal(t, "cut off from the database", look(t, b).Lock, services.LockFreed)
	fromDatabase.Clear()
	equal(t, "interrupted by the return", interrupted(), true)
	equal(t, "back", look(t, b).Lock, services.LockHeld)
}

func TestOnPostgresOnlyAServerThatWasThereSeesAFreedLock(t *testing.T) {
	w := worldOn(t, sim.Postgres())
	a, b := w.Start("A"), w.Start("B")
	must(t, beat(a, services.Beat{Server: "a", Seq: 1}))
	a.Crash()
	equal(t, "to a server that was there", look(t, b).Lock, services.LockFreed)
	equal(t, "to a new server", look(t, w.Start("C")).Lock, services.LockUnknown)
	w.Failover()
	must(t, beat(b, services.Beat{Server: "b", Seq: 1}))
	equal(t, "after a failover", look(t, b).Lock, services.LockUnknown)
	must(t, b.Do(func(ctx context.Context) error { return b.Backend().Beats.Leave(ctx, "a") }))
	equal(t, "once it has left", look(t, b).Lock, services.LockDead)
}

func TestAnOutsiderCanOnlyLookAtBeatsAndSeesNoAge(t *testing.T) {
	w := worldOn(t, sim.OpenCloud())
	a := w.Start("A")
	is(t, beat(a, services.Beat{Server: "a", Seq: 1}), errors.ErrUnsupported)
	publish := func(ctx context.Context) error { return a.Backend().Messaging.Publish(ctx, "topic", []byte("1")) }
	is(t, a.Do(publish), errors.ErrUnsupported)
	_, err := w.Direct().Beats.Beat(t.Context(), services.Beat{Server: "a", Seq: 1})
	must(t, err)
	w.Run(time.Minute)
	equal(t, "the pulse", look(t, a), services.Pulse{Server: "a", Seq: 1})
}
