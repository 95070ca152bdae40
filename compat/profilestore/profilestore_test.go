package profilestore_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/compat/profilestore"
	"github.com/keepblox-go/keepblox/sim"
)

const (
	minute = time.Minute
	key    = "u_1"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

type game[T any] struct {
	*sim.Server
	t      *testing.T
	module *profilestore.Module
	store  *profilestore.Store[T]
}

func start[T any](t *testing.T, w *sim.World, name string, template T) game[T] {
	s := w.Start(name)
	module, err := profilestore.Require(s.Backend(), s.Options())
	must(t, err)
	store, err := profilestore.New(module, "Players", template)
	must(t, err)
	return game[T]{s, t, module, store}
}

func pair(t *testing.T) (w *sim.World, a, b game[Player]) {
	w = sim.Test(t, sim.Options{Seed: 1})
	return w, start(t, w, "A", Player{}), start(t, w, "B", Player{})
}

func result[T, R any](g game[T], call func(ctx context.Context) (R, error)) (r R) {
	g.t.Helper()
	must(g.t, g.Do(func(ctx context.Context) (err error) {
		r, err = call(ctx)
		return err
	}))
	return r
}

func (g game[T]) open(params ...profilestore.Params) *profilestore.Profile[T] {
	g.t.Helper()
	return result(g, func(ctx context.Context) (*profilestore.Profile[T], error) {
		return g.store.StartSessionAsync(ctx, key, params...)
	})
}

func (g game[T]) get() *profilestore.View[T] {
	g.t.Helper()
	return result(g, func(ctx context.Context) (*profilestore.View[T], error) { return g.store.GetAsync(ctx, key) })
}

func (g game[T]) run(fn func()) {
	must(g.t, g.Do(func(context.Context) error { fn(); return nil }))
}

func setCash(g game[Player], p *profilestore.Profile[Player], cash int) {
	must(g.t, g.Do(func(context.Context) error { return p.Mutate(func(d *Player) { d.Cash = cash }) }))
}

func TestSignalsFireInProfileStoresOrderWithItsReasons(t *testing.T) {
	for reason, end := range map[profilestore.Reason]func(a, b game[Player], p *profilestore.Profile[Player]){
		profilestore.Manual:   func(a, _ game[Player], p *profilestore.Profile[Player]) { a.run(p.EndSession) },
		profilestore.External: func(_, b game[Player], _ *profilestore.Profile[Player]) { b.open() },
		profilestore.Shutdown: func(a, _ game[Player], _ *profilestore.Profile[Player]) {
			must(a.t, a.Do(a.module.Close))
		},
	} {
		t.Run(string(reason), func(t *testing.T) {
			w, a, b := pair(t)
			p := a.open()
			w.Run(time.Second)
			var heard []string
			hear := func(what ...any) { heard = append(heard, strings.TrimSpace(fmt.Sprintln(what...))) }
			p.OnSave.Connect(func(*Player) { hear("save") })
			p.OnSave.Connect(func(*Player) { hear("disconnected") }).Disconnect()
			p.OnLastSave.Connect(func(d *Player, why profilestore.Reason) { d.Cash = 7; hear("last", why) })
			p.OnSessionEnd.Connect(func() { hear("end", p.IsActive()) })
			p.OnAfterSave.Connect(func(d Player) { hear("after", d.Cash) })
			end(a, b, p)
			w.Run(minute)
			p.OnSessionEnd.Connect(func() { hear("late") })
			equal(t, heard, []string{"save", "last " + string(reason), "end false", "after 7", "late"})
			equal(t, p.LastSavedData().Cash, 7)
			equal(t, a.module.IsClosing(), reason == profilestore.Shutdown)
		})
	}
}

func TestAStolenSessionEndsWithoutALastSave(t *testing.T) {
	w, a, b := pair(t)
	p, ends := a.open(), 0
	p.OnLastSave.Connect(func(*Player, profilestore.Reason) { t.Error("OnLastSave fired") })
	p.OnSessionEnd.Connect(func() { ends++ })
	equal(t, b.open(profilestore.Params{Steal: true}).SessionLoadCount, 2)
	w.Run(minute)
	equal(t, ends, 1)
}

func TestSaveAndEndSessionReturnBeforeTheirWrites(t *testing.T) {
	w, a, _ := pair(t)
	p, kicked, problems := a.open(), false, []string{}
	p.OnSessionEnd.Connect(func() { kicked = true })
	a.module.OnError.Connect(func(_, store, key string) { problems = append(problems, store+"/"+key) })
	setCash(a, p, 1)
	a.run(p.Save)
	equal(t, p.LastSavedData().Cash, 0)
	w.Run(time.Second)
	equal(t, p.LastSavedData().Cash, 1)

	outage := w.Outage(sim.DataStore)
	setCash(a, p, 2)
	a.run(p.EndSession)
	w.Run(minute)
	if !kicked || p.LastSavedData().Cash != 1 || !slices.Contains(problems, "Players/"+key) {
		t.Fatalf("kicked: %v; saved: %v; problems: %v", kicked, p.LastSavedData(), problems)
	}
	outage.Clear()
	w.Run(minute)
	equal(t, p.LastSavedData().Cash, 2)
}

func TestAnEarlierSessionsListenersHearNothingOfTheNext(t *testing.T) {
	w, a, _ := pair(t)
	first, lastSaves := a.open(), 0
	first.OnLastSave.Connect(func(*Player, profilestore.Reason) { lastSaves++ })
	a.run(first.EndSession)
	second, ends := a.open(), 0
	second.OnSessionEnd.Connect(func() { ends++ })
	w.Run(minute)
	equal(t, ends, 0)
	a.run(second.EndSession)
	w.Run(minute)
	equal(t, [2]int{lastSaves, ends}, [2]int{1, 1})
}

func TestAMessageStaysUntilAHandlerProcessesIt(t *testing.T) {
	_, a, b := pair(t)
	handler := func(adds int, takes bool) func(*Player, keepblox.Message, func()) {
		return func(d *Player, _ keepblox.Message, processed func()) {
			d.Cash += adds
			if takes {
				processed()
			}
		}
	}
	a.store.MessageHandler(handler(1, false))
	b.store.MessageHandler(handler(0, false))
	b.store.MessageHandler(handler(10, true))
	b.store.MessageHandler(handler(100, true))
	must(t, a.Do(func(ctx context.Context) error { return a.store.MessageAsync(ctx, key, Player{}) }))
	for i, g := range []game[Player]{a, b, a, b} {
		p := g.open()
		equal(t, p.LastSavedData().Cash, min(i, 1)*10)
	}
}

func TestReconcileFillsMissingStringKeysAndSharesNothing(t *testing.T) {
	type tree = map[string]any
	template := func() tree {
		return tree{
			"cash":  5.5,
			"new":   tree{"a": "x"},
			"old":   tree{"kept": "t", "added": "t"},
			"empty": tree{"a": "x"},
			"list":  []any{"t"},
		}
	}
	w := sim.Test(t, sim.Options{})
	w.Plant("Players", key,
		`{"Data":{"cash":0.5,"old":{"kept":"d"},"empty":[],"list":[]},"MetaData":{},"GlobalUpdates":[0,[]]}`)
	g := start(t, w, "A", template())
	p := g.open()
	want := tree{
		"cash":  0.5,
		"new":   tree{"a": "x"},
		"old":   tree{"kept": "d", "added": "t"},
		"empty": tree{"a": "x"},
		"list":  []any{},
	}
	for range 2 {
		equal(t, result(g, func(context.Context) (tree, error) {
			err := errors.Join(p.Mutate(func(d *tree) {
				if added, ok := (*d)["new"].(tree); ok {
					clear(added)
				}
			}), p.Reconcile())
			return p.Data(), err
		}), want)
	}
}

func TestReconcileReachesMapsInsideStructs(t *testing.T) {
	w := sim.Test(t, sim.Options{})
	w.Plant("Players", key, `{"Data":{"Cash":0,"Items":{"Bow":2}},"MetaData":{},"GlobalUpdates":[0,[]]}`)
	g := start(t, w, "A", Player{Cash: 9, Items: map[string]int{"Bow": 1, "Sword": 1}})
	p := g.open()
	equal(t, result(g, func(context.Context) (Player, error) {
		err := p.Reconcile()
		return p.Data(), err
	}), Player{Items: map[string]int{"Bow": 2, "Sword": 1}})
}

func TestAViewReadsWithoutASessionAndSetAsyncStoresIt(t *testing.T) {
	w, a, b := pair(t)
	equal(t, b.get(), nil)
	p := a.open()
	setCash(a, p, 1)
	w.Run(time.Second)
	view := b.get()
	equal(t,
		[]any{view.Data.Cash, view.Session, view.SessionLoadCount, p.IsActive()},
		[]any{1, a.module.Server().ID(), int64(1), true})

	view.Data.Cash = 2
	must(t, b.Do(view.SetAsync)) // the player is on A
	equal(t, []any{p.IsActive(), b.get().Data.Cash, b.get().Session}, []any{false, 2, ""})

	view.Data.Cash = 3
	must(t, b.Do(view.SetAsync)) // offline
	equal(t, b.open().LastSavedData().Cash, 3)

	view.Data.Cash = 4
	must(t, b.Do(view.SetAsync)) // here
	equal(t, []any{a.get().Data.Cash, a.get().Session}, []any{4, b.module.Server().ID()})
}

func TestVersionQueryWalksTheHistoryAndRemoveAsyncErasesIt(t *testing.T) {
	w, a, _ := pair(t)
	var times []time.Time
	for cash := 1; cash <= 3; cash++ {
		p := a.open()
		setCash(a, p, cash)
		must(t, a.Do(p.Release))
		w.Run(time.Hour)
		times = append(times, a.Runtime().Now().Add(-minute))
	}
	walk := func(sort profilestore.SortDirection, from, to time.Time) []int {
		return result(a, func(ctx context.Context) (cash []int, _ error) {
			for query := a.store.VersionQuery(key, sort, from, to); ; {
				view, err := query.NextAsync(ctx)
				if view == nil {
					return slices.Compact(cash), err
				}
				cash = append(cash, view.Data.Cash)
			}
		})
	}
	var none time.Time
	equal(t, walk(profilestore.Ascending, none, none), []int{1, 2, 3})
	equal(t, walk(profilestore.Descending, none, times[1]), []int{2, 1})
	equal(t, walk(profilestore.Descending, times[0], none), []int{3, 2})

	must(t, a.Do(func(ctx context.Context) error { return a.store.RemoveAsync(ctx, key) }))
	equal(t, a.get(), nil)
	equal(t, walk(profilestore.Ascending, none, none), nil)
	must(t, a.Do(a.module.Close))
}

func TestAForeignValueIsNeverOverwritten(t *testing.T) {
	w, a, _ := pair(t)
	w.Plant("Players", key, `"other"`)
	must(t, a.Do(func(ctx context.Context) error {
		_, started := a.store.StartSessionAsync(ctx, key)
		_, got := a.store.GetAsync(ctx, key)
		if !errors.Is(started, keepblox.ErrForeign) || !errors.Is(got, keepblox.ErrForeign) {
			return fmt.Errorf("the session gave %w, and the view %w", started, got)
		}
		return nil
	}))
	equal(t, w.Stored("Players", key).Raw, `"other"`)
}
