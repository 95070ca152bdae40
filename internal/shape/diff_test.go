package shape

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepblox-go/keepblox/internal/delta"
)

func diffOf[T any](a, b T) string {
	return string(must(changes(must(For[T]()), &a, &b, UnknownFields{}, nil)).JSON)
}

func TestDiff(t *testing.T) {
	type sparse struct {
		V struct {
			N     int
			Local int `json:"-"`
		} `json:",omitzero"`
	}
	var local sparse
	local.V.Local = 1
	nan, now := math.NaN(), time.Now()
	for _, c := range [][2]string{
		{diffOf(Stats{5, 1}, Stats{0, 1}), `[{"k":["coins"],"v":0}]`},
		{diffOf([]Stats{{5, 1}}, []Stats{{0, 1}}), `[{"k":[1,"coins"]}]`},
		{diffOf([]string{"cat", "owl", "fox"}, []string{"cat", "fox"}), `[{"k":[],"a":2,"n":1}]`},
		{diffOf(map[int]int{1: 1, 2: 2}, map[int]int{2: 2, 3: 3}), `[{"k":["1"]},{"k":["3"],"v":3}]`},
		{diffOf(map[int32]int{-1: 1}, map[int32]int{-1: 2}), `[{"k":["-1"],"v":2}]`},
		{diffOf(map[caseless]int{"a": 1}, map[caseless]int{"A": 2}), `[{"k":["a"]},{"k":["a"],"v":2}]`},
		{diffOf([]any{2}, []any{2.0}), `[{"k":[1],"v":2.0}]`},
		{diffOf(world{Scratch: []int{1}, At: now, Any: 1}, world{At: now.Round(0), Any: int64(1)}), ""},
		{diffOf(Stats{1, nan}, Stats{1, nan}), ""},
		{encoded([]sparse{local}), encoded([]sparse{{}})},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
	for _, needsRepair := range []*world{{Name: "\xff"}, {Floats: []float64{nan}}, {Any: tangle(2)}} {
		if edits, ok := worlds.Diff(&world{}, needsRepair, UnknownFields{}, nil); ok {
			t.Errorf("data that needs a repair gave the edits %s", edits)
		}
	}
}

func TestEditsStaySmallInALongList(t *testing.T) {
	log := make([]item, 6000)
	for i := range log {
		log[i] = item{ID: fmt.Sprint("entry ", i), Gems: []int{i}}
	}
	a, fresh := log[:5000], log[5000:]
	scattered := slices.Clone(a)
	for i := range 20 {
		scattered[i*200].Count++
	}
	for name, c := range map[string]struct {
		b    []item
		most int
	}{
		"both ends":          {log[3:5002], 150},
		"far at both ends":   {log[900:5900], 900*40 + 100},
		"added at the front": {slices.Concat(fresh[:500], a[:4000]), 500*40 + 100},
		"here and there": {
			slices.Concat(a[1:100], fresh[:1], a[100:2000], a[2002:4990], fresh[1:2], a[4990:]), 250,
		},
		"one moved":        {slices.Concat(a[:10], a[11:4000], a[10:11], a[4000:]), 100},
		"changed in place": {scattered, 20 * 30},
		"all replaced":     {fresh, 1000*40 + 100},
	} {
		edits := diffOf(a, c.b)
		if got := must(delta.Apply([]byte(encoded(a)), []byte(edits))); meaning(got) != meaning([]byte(encoded(c.b))) {
			t.Errorf("%s: the edits are wrong", name)
		}
		if len(edits) > c.most {
			t.Errorf("%s: %d bytes of edits: %.200s", name, len(edits), edits)
		}
	}
}

func TestDataThatIsTooDeepCanBeLoadedAndFlattened(t *testing.T) {
	text := []byte(`{"Any":` + strings.Repeat("[", 2000) + strings.Repeat("]", 2000) + `}`)
	base, _, err := load(worlds, text, nil)
	if err != nil {
		t.Fatal(err)
	}
	from := must(must(worlds.EncodeLoaded(base, UnknownFields{}, nil)).Exact())
	edits := must(BetweenExactly(from, storedText(&world{Any: []any{1}}, UnknownFields{}), nil))
	if string(edits) != `[{"k":["Any",1],"v":1}]` {
		t.Errorf("got %s", edits)
	}
}

func TestBetween(t *testing.T) {
	for _, c := range [][3]string{
		{`{"a":[],"b":1e+17,"c":[5.0,{}],"d":"\u0061"}`, `{"d":"a","c":[5,[]],"b":100000000000000000,"a":{}}`, ``},
		{`{"a":9007199254740992.0}`, `{"a":9007199254740993}`, `[{"k":["a"],"v":9007199254740993}]`},
		{`{"a":[],"b":1}`, `{"a":{"x":1},"c":null}`, `[{"k":["a"],"v":{"x":1}},{"k":["b"]},{"k":["c"],"v":null}]`},
		{`["a"]`, `{"1":"a"}`, `[{"k":[],"v":{"1":"a"}}]`},
	} {
		if got, err := Between([]byte(c[0]), []byte(c[1]), nil); err != nil || string(got) != c[2] {
			t.Errorf("got %s, %v, want %s", got, err, c[2])
		}
	}
	if _, err := Between([]byte(`{`), []byte(`{`), nil); err == nil {
		t.Error("invalid JSON was accepted")
	}
}

func TestBetweenPausesInLargeData(t *testing.T) {
	from := []byte(encoded(make([]int, 100_000)))
	for _, to := range [][]byte{from, []byte(encoded(make([]int, 100_001)))} {
		pauses := 0
		edits := must(Between(from, to, func() { pauses++ }))
		if pauses < 10 || string(edits) != string(must(Between(from, to, nil))) {
			t.Errorf("%d pauses gave %s", pauses, edits)
		}
	}
}

func TestEditsAgainstLoadedDataApplyToWhatWasStored(t *testing.T) {
	text := []byte(`{"Stats":[],"Pet":{"age":1},"List":{},"Map":[],"new":2}`)
	plan := must(For[account]())
	base, kept, _ := load(plan, text, newAccount())
	next := newAccount()
	next.Pet.Coins++
	respelling := must(Between(text, must(save(plan, base, kept, nil)).JSON, nil))
	edits := delta.Join(respelling, must(changes(plan, base, next, UnknownFields{}, nil)).JSON)
	got, want := must(delta.Apply(text, edits)), must(save(plan, next, kept, nil)).JSON
	if meaning(got) != meaning(want) {
		t.Errorf("got %s, want %s", got, want)
	}
}
