//go:build unix

package torture

import (
	"fmt"
	"maps"
	"testing"

	"github.com/anishathalye/porcupine"
)

// dealing is a transaction as its client saw it. Each reads the mark of the last deal of each of its keys, and
// writes its own. It is called at the time of its mark.
type dealing struct {
	mark, back int64
	keys       []string
	saw        []int64 // by key
	inDoubt    bool    // the client does not know whether it landed, or what it saw
}

// lastDeals is the model of all keys together.
type lastDeals = map[string]int64

var dealModel = porcupine.Model{
	Init: func() any { return lastDeals{} },
	Step: func(state, input, _ any) (bool, any) {
		d, next := input.(dealing), maps.Clone(state.(lastDeals))
		for i, key := range d.keys {
			if !d.inDoubt && next[key] != d.saw[i] {
				return false, nil
			}
			next[key] = d.mark
		}
		return true, next
	},
	Equal: func(a, b any) bool { return maps.Equal(a.(lastDeals), b.(lastDeals)) },
}

// checkDeals requires that the deals took effect one after the other, each on all of its keys, in an order that fits
// the clock. One in doubt counts if another has seen it. Otherwise it has left no trace that matters.
func checkDeals(deals []dealing) error {
	seenBy := map[int64]int64{} // the earliest answer of a deal that saw a mark
	for _, d := range deals {
		for _, mark := range d.saw {
			if first, seen := seenBy[mark]; !d.inDoubt && (!seen || d.back < first) {
				seenBy[mark] = d.back
			}
		}
	}
	var operations []porcupine.Operation
	for _, d := range deals {
		back, counts := d.back, true
		if d.inDoubt {
			back, counts = seenBy[d.mark]
		}
		if counts {
			operations = append(operations, porcupine.Operation{Input: d, Call: d.mark, Return: back})
		}
	}
	if verdict := porcupine.CheckOperationsTimeout(dealModel, operations, patience); verdict != porcupine.Ok {
		return fmt.Errorf("the history of %d deals is %s", len(operations), verdict)
	}
	return nil
}

func TestCheckerCatchesDealsThatAreNotSerializable(t *testing.T) {
	both, a, b := []string{"a", "b"}, []string{"a"}, []string{"b"}
	first := dealing{1, 2, both, []int64{0, 0}, false}
	doubtful := dealing{3, 4, both, nil, true}
	for name, c := range map[string]struct {
		legal bool
		then  []dealing
	}{
		"one follows the other": {true, []dealing{
			{3, 9, a, []int64{4}, false}, {4, 8, both, []int64{1, 1}, false},
		}},
		"one in doubt lands late": {true, []dealing{
			doubtful, {5, 6, a, []int64{1}, false}, {7, 8, both, []int64{3, 3}, false},
		}},
		"one in doubt never lands": {true, []dealing{
			doubtful, {5, 6, both, []int64{1, 1}, false},
		}},
		"an update is lost": {false, []dealing{
			{3, 9, a, []int64{1}, false}, {4, 8, a, []int64{1}, false},
		}},
		"half of one is seen": {false, []dealing{
			{3, 4, both, []int64{1, 0}, false},
		}},
		"half of one in doubt is seen": {false, []dealing{
			doubtful, {5, 6, a, []int64{3}, false}, {7, 8, b, []int64{1}, false},
		}},
		"each of two sees the other": {false, []dealing{
			{3, 9, both, []int64{1, 4}, false}, {4, 8, both, []int64{3, 1}, false},
		}},
		"a refused one has taken place": {false, []dealing{
			{5, 6, a, []int64{3}, false},
		}},
	} {
		if err := checkDeals(append([]dealing{first}, c.then...)); (err == nil) != c.legal {
			t.Errorf("%s: the checker says %v", name, err)
		}
	}
}
