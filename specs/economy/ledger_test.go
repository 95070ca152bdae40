package economy

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/sim"
)

func breaches(w *sim.World) (found []sim.Invariant) {
	for _, v := range w.Violations() {
		found = append(found, v.Invariant)
	}
	return found
}

func TestTheLedgerCatchesEachBreachAndNothingElse(t *testing.T) {
	type names = []string
	unknown := fmt.Errorf("timed out; %w", keepblox.ErrUnknownOutcome)
	for _, c := range []struct {
		name           string
		results        []error // of a call that changes two keys
		items, effects [3]names
		want           sim.Invariant
	}{
		{name: "a sound call", results: []error{nil}, items: [3]names{{"owl"}}, effects: [3]names{{"call"}, {"call"}}},
		{name: "a refusal", results: []error{errNo}, items: [3]names{1: {"owl"}}},
		{
			name: "a doubt that landed", results: []error{unknown, errNo},
			items: [3]names{{"owl"}}, effects: [3]names{{"call"}, {"call"}},
		},
		{
			name: "a crash that landed", results: []error{sim.ErrCrashed},
			items: [3]names{{"owl"}}, effects: [3]names{{"call"}, {"call"}},
		},
		{name: "a doubt that did not land", results: []error{unknown}, items: [3]names{{"owl"}}},
		{name: "a lost item", want: sim.ItemLost},
		{name: "an item in two keys", items: [3]names{{"owl"}, {"owl"}}, want: sim.ItemDuplicated},
		{name: "an item twice in a key", items: [3]names{{"owl", "owl"}}, want: sim.ItemDuplicated},
		{name: "a burnt item", items: [3]names{{"owl", "ash"}}, want: sim.ItemInvented},
		{name: "an empty promise", results: []error{nil, errNo}, items: [3]names{{"owl"}}, want: sim.AckLost},
		{
			name: "a repeat on a key", results: []error{nil},
			items: [3]names{{"owl"}}, effects: [3]names{{"call", "call"}}, want: sim.AppliedTwice,
		},
		{
			name: "a key too many", results: []error{nil},
			items: [3]names{{"owl"}}, effects: [3]names{{"call"}, {"call"}, {"call"}}, want: sim.AppliedTwice,
		},
		{
			name: "half a call", results: []error{unknown},
			items: [3]names{{"owl"}}, effects: [3]names{{"call"}}, want: sim.PartlyApplied,
		},
		{
			name: "a refusal that landed", results: []error{errNo},
			items: [3]names{{"owl"}}, effects: [3]names{{"call"}, {"call"}}, want: sim.FailureApplied,
		},
		{
			name:  "a call that nobody made",
			items: [3]names{{"owl"}}, effects: [3]names{{"call"}}, want: sim.FailureApplied,
		},
	} {
		w := sim.New(sim.Options{})
		ledger := sim.NewEconomy(w)
		ledger.Mint("owl", "ash")
		ledger.Burn("ash")
		for _, result := range c.results {
			_ = ledger.Try("call", 2, func() error { return result })
		}
		var all []sim.Holding
		for i := range 3 {
			all = append(all, sim.Holding{Store: players, Key: fmt.Sprint(i), Items: c.items[i], Effects: c.effects[i]})
		}
		ledger.Audit(all...)
		want := slices.DeleteFunc([]sim.Invariant{c.want}, func(i sim.Invariant) bool { return i == "" })
		if err := w.Close(); !slices.Equal(breaches(w), want) {
			t.Errorf("%s: want %v, got %v", c.name, want, err)
		}
	}
}

func TestTheLedgerCatchesAGameThatGivesByMailAndTakesInMemory(t *testing.T) {
	g := gameIn(t, sim.New(sim.Options{Model: sim.SQLite()}))
	defer g.Close()
	a, ada, _ := g.traders()
	a.must(func(ctx context.Context) error {
		return a.players.Send(ctx, "cy", gift{Name: "gift", Items: []string{"owl"}})
	})
	g.ok(g.ledger.Try("gift", 1, func() error { return nil }))
	a.change(ada, func(d *bag) { d.Items = nil })
	a.Crash()
	g.audit()
	equal(g, "breaches", fmt.Sprint(breaches(g.World)), "[item-duplicated]")
}
