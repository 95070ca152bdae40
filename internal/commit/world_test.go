package commit_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
	"github.com/keepblox-go/keepblox/supervisor"
)

// The tests write one key, whose data is a list of names. Each change appends its own name, so the
// list shows which changes have landed, how often, and in what order.

var key = services.Key{Store: "Lists", Name: "list"}

const (
	emptyList = `{"Data":[],"MetaData":{"SessionLoadCount":0},"GlobalUpdates":[0,[]]}`
	// patience is how long an operation lasts.
	patience = time.Minute
)

var errDeclined = errors.New("the decision said no")

// world has two writers. The tests are about a, and b is its rival.
type world struct {
	*sim.World
	t      *testing.T
	a, b   *writer
	causes []string // of the puts that have landed
}

// onBothModels tells a story on a database whose reads are always durable, and on one whose are not.
func onBothModels(t *testing.T, story func(w *world)) {
	for _, model := range []sim.Model{sim.Database(), sim.Postgres()} {
		t.Run(model.Name, func(t *testing.T) { story(newWorld(t, model, 1)) })
	}
}

func newWorld(t *testing.T, model sim.Model, seed uint64) *world {
	w := &world{World: sim.Test(t, sim.Options{Seed: seed, Model: model}), t: t}
	w.a, w.b = w.start("A"), w.start("B")
	w.Plant(key.Store, key.Name, emptyList)
	w.OnCommit(func(c sim.Commit) { w.causes = append(w.causes, c.Cause) })
	return w
}

// writer is a server that makes no calls but those of its commits.
type writer struct {
	*sim.Server
	client ops.Client
}

func (w *world) start(name string) *writer {
	s := w.Start(name)
	config, err := services.Config{}.Over(s.Backend().Traits.Defaults)
	w.ok(err)
	running, err := supervisor.Start(supervisor.Options{
		ID: name, Backend: s.Backend(), Runtime: s.Runtime(), System: s.Options().ActorSystem, Config: config,
		Passive: true,
		Emit:    func(ops.Event) {},
		Report:  func(op string, _ services.Key, err error) { w.t.Errorf("%s reported %s: %v", name, op, err) },
	})
	w.ok(err)
	return &writer{s, running.Client()}
}

func (s *writer) operate(fn func(*ops.Op) error) *sim.Task {
	return s.Go(func(ctx context.Context) error {
		ctx, cancel := task.Within(ctx, s.Runtime(), patience)
		defer cancel()
		return fn(s.client.NewOp(ctx, ops.PriorityCaller))
	})
}

// attempt is one call of Commit. Its result is set once the task is done.
type attempt struct {
	*sim.Task
	commit.Result
	decisions int
}

func (s *writer) commit(change commit.Change) *attempt {
	a, decide := new(attempt), change.Decide
	change.Key = key
	change.Decide = func(found commit.Found) (commit.Write, error) {
		a.decisions++
		return decide(found)
	}
	a.Task = s.operate(func(op *ops.Op) (err error) {
		a.Result, err = commit.Commit(op, change)
		return err
	})
	return a
}

func (s *writer) add(name string) *attempt { return s.commit(commit.Change{Decide: adding(name)}) }

type decision = func(commit.Found) (commit.Write, error)

func adding(name string) decision {
	return func(found commit.Found) (write commit.Write, err error) {
		write = commit.Write{Record: found.Record, Cause: name}
		write.Record.Data, err = json.Marshal(append(namesIn(found.Data), name))
		return write, err
	}
}

// addingOnce is the decision of a change that recognises itself in the data.
func addingOnce(name string) decision {
	return func(found commit.Found) (commit.Write, error) {
		if slices.Contains(namesIn(found.Data), name) {
			return commit.Write{Action: commit.Confirm}, nil
		}
		return adding(name)(found)
	}
}

func always(action commit.Action, err error) decision {
	return func(commit.Found) (commit.Write, error) { return commit.Write{Action: action}, err }
}

// firstThen makes one decision the first time, and another ever after.
func firstThen(first, later decision) decision {
	next := first
	return func(found commit.Found) (commit.Write, error) {
		decide := next
		next = later
		return decide(found)
	}
}

func namesIn(data []byte) (names []string) {
	if err := json.Unmarshal(data, &names); err != nil {
		panic(err)
	}
	return names
}

// nextPut applies an effect to the next Put by writer a that no earlier rule takes.
func (w *world) nextPut(effect sim.Effect, delay time.Duration) *sim.Rule {
	return w.Inject(sim.Fault{Server: "A", Op: sim.Put, Times: 1, Effect: effect, Delay: delay})
}

// delaySecondRead holds up the read by which writer a looks for a write whose answer was lost.
func (w *world) delaySecondRead(d time.Duration) *sim.Rule {
	return w.Inject(sim.Fault{Server: "A", Op: sim.Get, Skip: 1, Times: 1, Effect: sim.Hold, Delay: d})
}

// count counts the calls of one kind by writer a.
func (w *world) count(op sim.Op) *sim.Rule {
	return w.Inject(sim.Fault{Server: "A", Op: op, Effect: sim.Watch})
}

// reach runs until a rule has hit a call.
func (w *world) reach(rule *sim.Rule) {
	w.t.Helper()
	if !w.RunUntil(patience, func() bool { return rule.Fired() > 0 }) {
		w.t.Fatalf("no call met the fault %v", rule)
	}
}

func (w *world) read() commit.Found {
	w.t.Helper()
	entry, err := w.Direct().Data.Get(w.t.Context(), key)
	w.ok(err)
	return commit.Parse(entry)
}

// finally returns the list once nothing can change it. A failover first undoes all that it can, and
// then every late call arrives.
func (w *world) finally() []string {
	if w.Model().Traits.EarlyReads {
		w.Failover()
	}
	w.Settle()
	return namesIn(w.read().Data)
}

func (w *world) endsWith(names ...string) {
	w.t.Helper()
	if got := w.finally(); !slices.Equal(got, names) {
		w.t.Errorf("the key ends with %q, want %q", got, names)
	}
}

func (w *world) wrote(causes ...string) {
	w.t.Helper()
	if !slices.Equal(w.causes, causes) {
		w.t.Errorf("the writes that landed are %q, want %q", w.causes, causes)
	}
}

func (w *world) ok(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("unexpected error: %v", err)
	}
}

// lands requires a commit to succeed, and to know that its write has landed.
func (w *world) lands(a *attempt) {
	w.t.Helper()
	w.ok(a.Wait())
	if !a.Landed || a.InDoubt() {
		w.t.Errorf("Landed is %t and InDoubt is %t after a success", a.Landed, a.InDoubt())
	}
}

// fails requires an error that matches the target, and that does not leave the outcome open.
func (w *world) fails(a *attempt, target error) {
	w.t.Helper()
	if err := a.Wait(); !errors.Is(err, target) || errors.Is(err, errs.ErrUnknownOutcome) || a.Landed {
		w.t.Errorf("the error is %v and Landed is %t, want a definite %v", err, a.Landed, target)
	}
}

func (w *world) isUnknown(a *attempt) {
	w.t.Helper()
	if err := a.Wait(); !errors.Is(err, errs.ErrUnknownOutcome) || !a.InDoubt() {
		w.t.Errorf("the error is %v and InDoubt is %t, want an unknown outcome", err, a.InDoubt())
	}
}

func equal[T comparable](w *world, what string, got, want T) {
	w.t.Helper()
	if got != want {
		w.t.Errorf("%s is %v, want %v", what, got, want)
	}
}
