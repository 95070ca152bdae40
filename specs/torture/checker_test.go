//go:build unix

package torture

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"
)

// event is a load that succeeded, or a write that was acknowledged. Calls that failed
// are left out: all that they can do is store a mark that was played.
type event struct {
	load bool
	session
	mark int64
	// playedIn is, for a load, the session of this key that made the mark; 0 if none did.
	playedIn     int64
	called, back int64
}

func (e event) String() string {
	if e.load {
		return fmt.Sprintf("[%d, %d] session %d loaded mark %d, played in session %d",
			e.called, e.back, e.Count, e.mark, e.playedIn)
	}
	return fmt.Sprintf("[%d, %d] session %d stored mark %d", e.called, e.back, e.Count, e.mark)
}

// lock is the model of one key: its one writer, and the least that the next load must find.
type lock struct{ owner, stored int64 }

func (l lock) step(e event) (legal bool, next lock) {
	if !e.load {
		return e.Count == l.owner, lock{l.owner, max(l.stored, e.mark)}
	}
	recovered := e.mark > l.stored && e.playedIn != 0 && e.playedIn == l.owner
	return e.Count > l.owner && (e.mark == l.stored || recovered), lock{e.Count, e.mark}
}

var model = porcupine.Model{
	Init: func() any { return lock{} },
	Step: func(state, input, _ any) (bool, any) { return state.(lock).step(input.(event)) },
}

// checkHistory requires that one key's events have an order that fits both the clock and the model.
func checkHistory(key string, events []event) error {
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.back, b.back) })
	operations := make([]porcupine.Operation, len(events))
	for i, e := range events {
		operations[i] = porcupine.Operation{Input: e, Call: e.called, Return: e.back}
	}
	verdict := porcupine.CheckOperationsTimeout(model, operations, patience)
	if verdict == porcupine.Ok {
		return nil
	}
	_, info := porcupine.CheckOperationsVerbose(model, operations, patience)
	explained := 0
	for _, order := range slices.Concat(info.PartialLinearizations()...) {
		explained = max(explained, len(order))
	}
	var around strings.Builder
	for _, e := range events[max(0, explained-10):min(len(events), explained+10)] {
		fmt.Fprintln(&around, e)
	}
	return fmt.Errorf("the history of %s is %s after %d events:\n%s", key, verdict, explained, &around)
}

// outcome is what the shop knows of a receipt. A later try can only raise it.
type outcome int

const (
	refused outcome = iota
	inDoubt
	granted
)

// checkGoods requires that the players hold their starting coins between them, and each receipt's item once.
func checkGoods(holdings map[string]Goods, receipts map[string]outcome) error {
	var errs []error
	var coins int64
	holders := map[string][]string{}
	for key, goods := range holdings {
		coins += goods.Coins
		for _, item := range goods.Items {
			holders[item] = append(holders[item], key)
		}
	}
	if want := int64(len(holdings)) * startingCoins; coins != want {
		errs = append(errs, fmt.Errorf("there are %d coins instead of %d", coins, want))
	}
	for _, item := range slices.Sorted(maps.Keys(holders)) {
		if len(holders[item]) > 1 {
			errs = append(errs, fmt.Errorf("%s is duplicated: %v", item, holders[item]))
		} else if receipts[item] == refused {
			errs = append(errs, fmt.Errorf("%s was never bought, yet %v has it", item, holders[item]))
		}
	}
	for item, known := range receipts {
		if known == granted && holders[item] == nil {
			errs = append(errs, fmt.Errorf("%s is lost", item))
		}
	}
	return errors.Join(errs...)
}

func TestCheckerCatchesBadHistories(t *testing.T) {
	loaded := func(count, mark, playedIn, called, back int64) event {
		return event{true, session{"k", count}, mark, playedIn, called, back}
	}
	stored := func(count, mark, called, back int64) event {
		return event{false, session{"k", count}, mark, 0, called, back}
	}
	for _, c := range []struct {
		name  string
		legal bool
		then  []event // after session 1 has stored mark 5, by time 4
	}{
		{"a hand-over", true, []event{loaded(2, 5, 1, 5, 6)}},
		{"unsaved play is recovered", true, []event{loaded(3, 7, 1, 5, 6)}},
		{"a save is answered after the next load", true, []event{stored(1, 6, 5, 9), loaded(2, 6, 1, 6, 7)}},
		{"a save is lost", false, []event{loaded(2, 4, 1, 5, 6)}},
		{"the player starts afresh", false, []event{loaded(2, 0, 0, 5, 6)}},
		{"a save during a load is lost", false, []event{stored(1, 6, 5, 9), loaded(2, 5, 1, 6, 7)}},
		{"a fenced owner saves", false, []event{loaded(2, 5, 1, 5, 6), stored(1, 6, 7, 8)}},
		{"two servers get one session", false, []event{loaded(2, 5, 1, 5, 8), loaded(2, 5, 1, 6, 7)}},
		{"a fenced owner's play comes back", false, []event{loaded(2, 5, 1, 5, 6), loaded(3, 6, 1, 7, 8)}},
		{"recovered play is lost again", false, []event{loaded(2, 7, 1, 5, 6), loaded(3, 5, 1, 7, 8)}},
		{"a refused move took effect", false, []event{loaded(2, 6, 0, 5, 6)}},
	} {
		history := append([]event{loaded(1, 0, 0, 1, 2), stored(1, 5, 3, 4)}, c.then...)
		if err := checkHistory("k", history); (err == nil) != c.legal {
			t.Errorf("%s: the checker says %v", c.name, err)
		}
	}
}

func TestCheckerCatchesLostAndDuplicatedGoods(t *testing.T) {
	receipts := map[string]outcome{"sword": granted, "shield": inDoubt, "bow": refused}
	for complaint, ann := range map[string]Goods{
		"<nil>":                {990, []string{"sword"}},
		"2001 coins":           {991, []string{"sword"}},
		"sword is lost":        {990, nil},
		"shield is duplicated": {990, []string{"sword", "shield"}},
		"bow was never bought": {990, []string{"sword", "bow"}},
	} {
		err := checkGoods(map[string]Goods{"ann": ann, "bob": {1010, []string{"shield"}}}, receipts)
		if !strings.Contains(fmt.Sprint(err), complaint) {
			t.Errorf("the checker says %v, want %s", err, complaint)
		}
	}
}
