package admin_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/admin"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/sim"
)

var seeds = flag.Int("seeds", 45, "how many seeds of random faults to run")

func withLocks() sim.Model {
	model := sim.Database()
	model.CrashLock = services.LockDead
	return model
}

func storeOn(s *sim.Server, o keepblox.StoreOptions[player]) *keepblox.Store[player] {
	return must(keepblox.NewStore(s.KeepBlox(), store, o))
}

// start runs an operation on a new operator's machine named "ops".
func start(w *sim.World, fn func(context.Context, *admin.Client) error) *sim.Task {
	ops := w.Start("ops")
	o := ops.Options()
	return ops.Go(func(ctx context.Context) error {
		c := must(admin.New(ops.Backend(), admin.Options{
			Runtime: o.Runtime, ActorSystem: o.ActorSystem, Logger: o.Logger,
		}))
		return errors.Join(fn(ctx, c), c.Close(ctx))
	})
}

func operate[R any](w *sim.World, fn func(context.Context, *admin.Client) (R, error)) (result R, err error) {
	err = start(w, func(ctx context.Context, c *admin.Client) (err error) {
		result, err = fn(ctx, c)
		return err
	}).Wait()
	return result, err
}

func addItem(item string) jsontext.Value {
	return jsontext.Value(`[{"op":"add","path":"/Items/-","value":"` + item + `"}]`)
}

func editing(id string, patch jsontext.Value) func(context.Context, *admin.Client) (admin.Edited, error) {
	return func(ctx context.Context, c *admin.Client) (admin.Edited, error) {
		return c.Edit(ctx, store, "ann", patch, admin.EditOptions{ID: id})
	}
}

func mutate(s *sim.Server, p *keepblox.Profile[player], change func(*player)) error {
	return s.Do(func(context.Context) error { return p.Mutate(change) })
}

// finalData is what the player finds on a new server once the faults have stopped.
func finalData(w *sim.World) player {
	w.Settle()
	z := w.Start("Z")
	players := storeOn(z, gameOptions())
	p, err := sim.Load(z, players, "ann")
	// An owner that died while its beats were failing keeps the key for its whole lease.
	for tries := 0; errors.Is(err, keepblox.ErrTimeout) && tries < 6; tries++ {
		p, err = sim.Load(z, players, "ann")
	}
	return must(p, err).Data()
}

// A situation leaves ann with 5 coins saved and 9 steps that at least a beat holds.
type situation struct {
	name string
	then func(w *sim.World, a *sim.Server, p *keepblox.Profile[player])
}

var situations = []situation{
	{"online", func(*sim.World, *sim.Server, *keepblox.Profile[player]) {}},
	{"offline", func(_ *sim.World, a *sim.Server, p *keepblox.Profile[player]) { _ = a.Do(p.Release) }},
	{"crashed", func(_ *sim.World, a *sim.Server, _ *keepblox.Profile[player]) { a.Crash() }},
}

func play(t *testing.T, w *sim.World) (*sim.Server, *keepblox.Profile[player]) {
	w.Plant(store, "ann", record(`{"Coins":1,"Items":[],"Note":"marker"}`, 1))
	a := w.Start("A")
	p := must(sim.Load(a, storeOn(a, boarded()), "ann"))
	check(t, a.Do(func(ctx context.Context) error {
		return p.Purchase(ctx, "r1", func(d *player) error { d.Coins = 5; return nil })
	}))
	check(t, mutate(a, p, func(d *player) { d.Steps = 9 }))
	w.Run(5 * time.Second)
	return a, p
}

// sweep fails each call in turn that the operator, and then the owner, makes during an operation.
func sweep(t *testing.T, story func(t *testing.T, w *sim.World, p *keepblox.Profile[player], arm func() *sim.Rule)) {
	run := func(s situation, fault sim.Fault) {
		t.Run(s.name+"/"+fault.Server, func(t *testing.T) {
			sim.Sweep(t, sim.Options{Seed: 3, Model: withLocks()}, func(w *sim.World, arm func(sim.Fault) *sim.Rule) {
				a, p := play(t, w)
				s.then(w, a, p)
				story(t, w, p, func() *sim.Rule { return arm(fault) })
			})
		})
	}
	for _, s := range situations {
		run(s, sim.Fault{Server: "ops"})
	}
	run(situations[0], sim.Fault{Server: "A", Op: sim.DataStore})
}

// twice runs an operation under a fault, and again without if it did not succeed.
func twice[R any](t *testing.T, w *sim.World, rule *sim.Rule, fn func(context.Context, *admin.Client) (R, error)) R {
	t.Helper()
	result, err := operate(w, fn)
	rule.Clear()
	if errors.Is(err, sim.ErrCrashed) {
		result, err = operate(w, fn)
	}
	check(t, err)
	return result
}

// versionsOf returns the data of all of ann's versions.
func versionsOf(w *sim.World) (all []player) {
	ctx, key, history := context.Background(), services.Key{Store: store, Name: "ann"}, w.Direct().History
	for _, r := range must(history.Revisions(ctx, key, "", 1000)) {
		var value struct{ Data player }
		if json.Unmarshal(must(history.Revision(ctx, key, r.Version)).Value, &value) == nil {
			all = append(all, value.Data)
		}
	}
	return all
}

func wantReplacedKept(t *testing.T, w *sim.World) {
	t.Helper()
	all := versionsOf(w)
	if !slices.ContainsFunc(all, func(d player) bool { return d.Coins == 5 && d.Steps == 9 && len(d.Items) == 0 }) {
		t.Errorf("the history lacks the value that was replaced: %+v", all)
	}
}

func TestAnEditLandsOnceWhateverCallFails(t *testing.T) {
	sweep(t, func(t *testing.T, w *sim.World, _ *keepblox.Profile[player], arm func() *sim.Rule) {
		twice(t, w, arm(), editing("e1", addItem("sword")))
		if !strings.Contains(w.Stored(store, "ann").Data, "sword") {
			t.Error("Edit returned before the change was stored")
		}
		wantReplacedKept(t, w)
		equal(t, "a repeat", must(operate(w, editing("e1", addItem("sword")))).Repeat, true)
		equal(t, "data", finalData(w), player{Coins: 5, Steps: 9, Items: []string{"sword"}, Note: "marker"})
	})
}

func TestARestoreHoldsWhateverCallFails(t *testing.T) {
	sweep(t, func(t *testing.T, w *sim.World, _ *keepblox.Profile[player], arm func() *sim.Rule) {
		all := must(w.Direct().History.Revisions(t.Context(), services.Key{Store: store, Name: "ann"}, "", 100))
		result := twice(t, w, arm(), func(ctx context.Context, c *admin.Client) (admin.Restored, error) {
			return c.Restore(ctx, store, "ann", string(all[len(all)-1].Version))
		})
		equal(t, "purchases since", result.PurchasesSince, []string{"r1"})
		wantReplacedKept(t, w)
		equal(t, "data", finalData(w), player{Coins: 1, Note: "marker"})
	})
}

func erasing(ctx context.Context, c *admin.Client) (admin.Erased, error) {
	return c.Erase(ctx, store, "ann")
}

// held describes everything in the world's services.
func held(w *sim.World) string {
	ctx, b := context.Background(), w.Direct()
	all := fmt.Sprint(versionsOf(w), must(b.Ordered.Boards(ctx, "")))
	for _, store := range must(b.Data.Stores(ctx)) {
		for _, item := range must(b.Data.List(ctx, services.Listing{Store: store, Values: true})).Items {
			all += fmt.Sprintf(" %s=%s", item.Name, item.Entry.Value)
		}
	}
	for _, pulse := range must(b.Beats.Servers(ctx)) {
		all += fmt.Sprintf(" %s", must(b.Beats.Snapshots(ctx, pulse.Server)))
	}
	return all
}

func wantNoTrace(t *testing.T, w *sim.World) {
	t.Helper()
	all := held(w)
	if strings.Contains(all, "marker") || strings.Contains(all, "ann") || strings.Contains(all, "rich") {
		t.Errorf("something of the player is left: %s", all)
	}
}

func TestAnEraseHoldsWhateverCallFails(t *testing.T) {
	sweep(t, func(t *testing.T, w *sim.World, p *keepblox.Profile[player], arm func() *sim.Rule) {
		twice(t, w, arm(), erasing)
		wantNoTrace(t, w)
		w.Settle()
		w.Run(2 * time.Second)
		wantNoTrace(t, w)
		equal(t, "a new player", finalData(w), player{})
	})
}

func TestALateSaveDoesNotUndoAnErase(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1, Model: withLocks()})
	a, p := play(t, w)
	w.Inject(sim.Fault{Server: "A", Op: sim.Put, Effect: sim.Hold, Delay: time.Minute, Times: 1})
	save := a.Go(p.Save)
	w.Run(10 * time.Millisecond)
	a.Pause()
	equal(t, "snapshots removed", must(operate(w, erasing)).Snapshots, 1)
	wantNoTrace(t, w)
	b := w.Start("B")
	must(sim.Load(b, storeOn(b, gameOptions()), "ann"))
	a.Resume()
	wantError(t, save.Wait(), keepblox.ErrLost)
	w.Settle()
	w.Run(5 * time.Second)
	if all := held(w); strings.Contains(all, "marker") {
		t.Errorf("the old session came back: %s", all)
	}
}

func TestARestoreWinsAgainstAGameThatLoadsAgainAtOnce(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1})
	a, p := play(t, w)
	check(t, a.Do(p.Release))
	all := must(w.Direct().History.Revisions(t.Context(), services.Key{Store: store, Name: "ann"}, "", 100))
	b := w.Start("B")
	players, stop := storeOn(b, gameOptions()), false
	b.Go(func(ctx context.Context) error {
		for ; !stop; b.Sleep(time.Millisecond) {
			_, _ = players.Load(ctx, "ann")
		}
		return nil
	})
	w.Run(time.Second)
	must(operate(w, func(ctx context.Context, c *admin.Client) (admin.Restored, error) {
		return c.Restore(ctx, store, "ann", string(all[len(all)-1].Version))
	}))
	stop = true
	equal(t, "coins", finalData(w).Coins, 1)
}

func TestAnEditForAFrozenOwnerStaysQueuedAndLandsOnce(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1, Model: withLocks()})
	a, p := play(t, w)
	a.Pause()
	_, err := operate(w, editing("e1", addItem("sword")))
	wantError(t, err, keepblox.ErrUnknownOutcome, `"e1"`, "stays in the player's mail")
	a.Resume()
	equal(t, "the repeat", must(operate(w, editing("e1", addItem("sword")))),
		admin.Edited{ID: "e1", Online: true, Repeat: true})
	check(t, p.Err())
	equal(t, "items", finalData(w).Items, []string{"sword"})
}

func TestAMessageOfUnknownOutcomeNamesTheIDThatMakesARepeatHarmless(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1})
	w.Plant(store, "ann", record(`{}`, 1))
	send := func(id string) error {
		return start(w, func(ctx context.Context, c *admin.Client) error {
			return c.Send(ctx, store, "ann", []byte(`{"Coins":100}`), admin.SendOptions{ID: id})
		}).Wait()
	}
	w.Inject(sim.Fault{
		Op: sim.Put, Cause: "mail", Effect: sim.LoseAnswer, Times: 1,
		Then: func() { w.Inject(sim.Fault{Op: sim.Get, Key: "ann"}) },
	})
	err := send("")
	wantError(t, err, keepblox.ErrUnknownOutcome, `the id "`)
	w.Heal()
	_, id, _ := strings.Cut(err.Error(), `the id "`)
	id, _, _ = strings.Cut(id, `"`)
	check(t, send(id))
	equal(t, "coins", finalData(w).Coins, 100)
}

// Edits race each other and the player's moves while calls fail at random. One
// that succeeded is there once, one that failed is not, and none is there twice.
func TestEditsAmidRandomFaults(t *testing.T) {
	landed := 0
	for seed := range uint64(*seeds) {
		w := sim.New(sim.Options{Seed: seed, Model: []sim.Model{withLocks(), sim.Database(), sim.Roblox()}[seed%3]})
		server, p := play(t, w)
		for _, effect := range []sim.Effect{sim.Fail, sim.LoseAnswer, sim.LandLate, sim.Hold} {
			w.Inject(sim.Fault{Effect: effect, Chance: 0.03, Delay: 3 * time.Second})
		}
		var tasks []*sim.Task
		for i := range 8 {
			tasks = append(tasks, start(w, func(ctx context.Context, c *admin.Client) error {
				_, err := editing("", addItem(fmt.Sprint(i)))(ctx, c)
				return err
			}))
			w.Run(time.Duration(w.Rand().Int64N(int64(30*time.Millisecond) << w.Rand().IntN(8))))
			switch w.Rand().IntN(5) {
			case 0:
				server.Crash()
			case 1:
				if !server.Crashed() && p != nil {
					server.Go(p.Release)
				}
			case 2:
				server = w.Start(fmt.Sprint("S", i))
				p, _ = sim.Load(server, storeOn(server, gameOptions()), "ann")
			}
		}
		for _, task := range tasks {
			_ = task.Wait()
		}
		items := strings.Join(finalData(w).Items, "")
		for i, task := range tasks {
			n, err := strings.Count(items, fmt.Sprint(i)), task.Wait()
			landed += n
			if n > 1 || (n == 1) != (err == nil) && !errors.Is(err, keepblox.ErrUnknownOutcome) {
				t.Errorf("seed %d: edit %d returned %v, and is there %d times", seed, i, err, n)
			}
		}
		if err := w.Close(); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
	if landed < *seeds*7 {
		t.Errorf("only %d of %d edits landed", landed, *seeds*8)
	}
}

func TestAJobChangesEachProfileOnceAtItsRate(t *testing.T) {
	w := sim.Test(t, sim.Options{Seed: 1, Model: withLocks()})
	a, p := play(t, w)
	const others = 150
	for i := range others {
		w.Plant(store, fmt.Sprint("user", i), record(`{"Coins":0}`, 1))
	}
	w.Plant(store, "zed", `"foreign"`)
	moved := false
	job := admin.Job{ID: "gift", PerSecond: 10, Patch: func(key string, data jsontext.Value) (jsontext.Value, error) {
		var d player
		if err := json.Unmarshal(data, &d); err != nil || key == "user1" {
			return nil, err
		}
		if key == "ann" && !moved { // she earns a coin before the patch arrives
			moved = true
			a.Go(func(context.Context) error { return p.Mutate(func(d *player) { d.Coins++ }) })
		}
		return fmt.Appendf(nil,
			`[{"op":"test","path":"/Coins","value":%d},{"op":"replace","path":"/Coins","value":%d}]`,
			d.Coins, d.Coins+100), nil
	}}
	var cursor string
	job.Checkpoint = func(c string) { cursor = c }
	run := func(ctx context.Context, c *admin.Client) (admin.Tally, error) { return c.EditAll(ctx, store, job) }
	patches := 0
	w.OnCommit(func(c sim.Commit) {
		if c.Cause == "patch" {
			patches++
		}
	})
	first := start(w, func(ctx context.Context, c *admin.Client) error {
		_, err := run(ctx, c)
		return err
	})
	w.Run(12 * time.Second)
	first.Cancel()
	wantError(t, first.Wait(), keepblox.ErrUnknownOutcome)
	if patches < 110 || patches > 120 || cursor == "" {
		t.Fatalf("%d patches in 12 virtual seconds, and the cursor %q", patches, cursor)
	}
	job.Cursor = cursor
	resumed := must(operate(w, run))
	equal(t, "keys after the cursor", resumed.Done+resumed.Unchanged+resumed.Skipped, others+2-100)
	job.Cursor = ""
	equal(t, "a whole run more", must(operate(w, run)), admin.Tally{Unchanged: others + 1, Skipped: 1})
	for i := range others {
		if data := w.Stored(store, fmt.Sprint("user", i)).Data; (data == `{"Coins":100}`) == (i == 1) {
			t.Errorf("user%d has %s", i, data)
		}
	}
	check(t, p.Err())
	equal(t, "the online player's coins", finalData(w).Coins, 106)
}
