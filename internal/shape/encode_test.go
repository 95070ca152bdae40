package shape

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/internal/testpb/openpb"
)

// says marshals to its own text, fails on "fail" and panics on "panic".
type says string

func (s says) MarshalJSON() ([]byte, error) {
	switch s {
	case "fail":
		return nil, errors.New("out of ink")
	case "panic":
		panic("out of paper")
	}
	return []byte(s), nil
}

func (s *says) UnmarshalJSON(text []byte) error {
	if string(text) == `"panic"` {
		panic("out of light")
	}
	*s = says(text)
	return nil
}

type writeOnly int

func (writeOnly) MarshalText() ([]byte, error) { return nil, nil }

type readOnly int

func (*readOnly) UnmarshalJSON([]byte) error { return nil }

type caseless string

func (c caseless) MarshalText() ([]byte, error)     { return []byte(strings.ToLower(string(c))), nil }
func (c *caseless) UnmarshalText(text []byte) error { *c = caseless(text); return nil }

type streamed struct{ n int64 }

func (s *streamed) MarshalJSONTo(enc *jsontext.Encoder) error {
	return enc.WriteToken(jsontext.Int(s.n))
}
func (s *streamed) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err == nil {
		s.n, err = token.Int()
	}
	return err
}

type stamped struct {
	time.Time
	Note string
}

type restamped struct {
	time.Time
	Note string
}

func (r restamped) MarshalJSON() ([]byte, error) { return stdjson.Marshal([]any{r.Time, r.Note}) }
func (r *restamped) UnmarshalJSON(b []byte) error {
	return stdjson.Unmarshal(b, &[]any{&r.Time, &r.Note})
}

type secretive struct {
	Shown  int
	hidden int
}

type holder[T any] struct{ V T }

type selfish struct{ *selfish }

func refusalOf[T any]() error {
	_, err := For[T]()
	return err
}

func nested(depth int) any {
	var v any = 1
	for range depth {
		v = []any{v}
	}
	return v
}

func wantProblem(t *testing.T, err error, path, reason string) {
	t.Helper()
	if p, ok := errors.AsType[*Problem](err); !ok || p.Path != path || !strings.Contains(p.Reason, reason) {
		t.Errorf("got %v, want %s: ...%s...", err, path, reason)
	}
}

func TestEveryRefusalNamesItsPath(t *testing.T) {
	for _, c := range []struct {
		err          error
		path, reason string
	}{
		{refusalOf[holder[chan int]](), "Data.V", "chan int"},
		{refusalOf[holder[[]holder[func()]]](), "Data.V[].V", "func()"},
		{refusalOf[map[string]*complex128](), "Data[]", "complex128"},
		{refusalOf[holder[error]](), "Data.V", "error"},
		{refusalOf[holder[map[float64]int]](), "Data.V", "keys"},
		{refusalOf[holder[secretive]](), "Data.V.hidden", "unexported"},
		{refusalOf[holder[*secretive]](), "Data.V.hidden", "unexported"},
		{refusalOf[holder[writeOnly]](), "Data.V", "no UnmarshalText"},
		{refusalOf[holder[readOnly]](), "Data.V", "no marshaler"},
		{refusalOf[holder[stamped]](), "Data.V", "embedded"},
		{refusalOf[holder[**int]](), "Data.V", "pointer to a pointer"},
		{refusalOf[selfish](), "Data.selfish", "embed itself"},
		{refusalOf[struct {
			Stats
			Rate int
		}](), "Data.Rate", "two fields"},
		{refusalOf[struct {
			Rest []byte `json:",unknown"`
		}](), "Data.Rest", "catch-all"},
		{refusalOf[struct {
			At time.Time `json:",format:unix"`
		}](), "Data.At", `"format:unix" has no effect`},
		{refusalOf[struct {
			IDs []int64 `json:",string"` //nolint:staticcheck // it is to be refused
		}](), "Data.IDs", `"string" has no effect`},
		{refusalOf[struct{ *openpb.Item }](), "Data.Item", "give the field a name"},
		{refusalOf[int](), "Data", "must be a struct"},
		{refusalOf[[]byte](), "Data", "must be a struct"},
		{refusalOf[*Stats](), "Data", "must be a struct"},
	} {
		wantProblem(t, c.err, c.path, c.reason)
	}

	deep := "Data.Any" + strings.Repeat("[0]", 31) + "..."
	for _, c := range []struct {
		value        any
		path, reason string
	}{
		{[]says{"1", "fail"}, "Data.Any[1]", "out of ink"},
		{map[string]says{"a b": "panic"}, `Data.Any["a b"]`, "out of paper"},
		{holder[says]{"{"}, "Data.Any.V", "invalid JSON"},
		{says(""), "Data.Any", "invalid JSON"},
		{stdjson.Number("1x"), "Data.Any", "not a number"},
		{time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC), "Data.Any", "year"},
		{map[caseless]int{"a": 1, "A": 2}, "Data.Any.a", "same text"},
		{nested(MaxDepth), deep, "nested deeper"},
		{says(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth)), "Data.Any", "nested deeper"},
	} {
		w := &world{Any: c.value}
		draft, err := worlds.Encode(w, UnknownFields{}, nil)
		if isLimit := c.reason == "nested deeper"; isLimit != (err != nil) || !isLimit && !draft.Lossy() {
			t.Errorf("%s gave %v, and %v", c.reason, err, draft.Repairs)
		}
		if err == nil {
			_, err = draft.Exact()
		}
		wantProblem(t, err, c.path, c.reason)
		if edits, ok := worlds.Diff(&world{}, w, UnknownFields{}, nil); ok {
			t.Errorf("%s gave the edits %s", c.reason, edits)
		}
	}
}

func TestRootMustBeATable(t *testing.T) {
	plan := must(For[says]())
	for text, reason := range map[says]string{
		"5": "object or a list",
		`{"__KeepBlox":"zstd1","z":{"t":"buffer","base64":""}}`: "compressed form",
	} {
		_, err := save(plan, &text, UnknownFields{}, nil)
		wantProblem(t, err, "Data", reason)
	}
	maps := must(For[map[string]any]())
	fake := map[string]any{"__KeepBlox": "zstd1", "z": []byte{1}}
	if edits, ok := maps.Diff(&map[string]any{"z": []byte{1}}, &fake, UnknownFields{}, nil); ok {
		t.Errorf("got the edits %s", edits)
	}
	_, err := save(maps, &fake, UnknownFields{}, nil)
	wantProblem(t, err, "Data", "compressed form")
	if got := must(save(maps, new(map[string]any), UnknownFields{}, nil)).JSON; string(got) != "{}" {
		t.Errorf("a nil root is stored as %s", got)
	}
}

func TestEncode(t *testing.T) {
	type tagged struct {
		A int            `json:"a,omitempty"`
		B []int          `json:"b,omitempty"`
		C Stats          `json:"c,omitzero"`
		D *string        `json:"d,string,omitempty"`
		E int            `json:"-"`
		F int            `json:"-,"` //nolint:staticcheck // as in encoding/json
		G map[string]int `json:",inline"`
	}
	type inner struct{ X int }
	type outer struct{ *inner }
	for _, c := range [][2]string{
		{encoded(tagged{E: 1}), `{"a":0,"b":null,"c":{"coins":0,"Rate":0},"d":null,"-":0}`},
		{
			encoded([]tagged{{}, {B: []int{}, D: new("x"), G: map[string]int{"g": 1}}}),
			`[{"-":0},{"b":[],"d":"\"x\"","-":0,"g":1}]`,
		},
		{encoded(outer{}), `{"X":null}`},
		{encoded([]*outer{{}, {&inner{}}}), `[{},{"X":0}]`},
		{encoded(map[int]bool{10: true, -1: false, 9: true}), `{"-1":false,"10":true,"9":true}`},
		{encoded([][]byte{nil, []byte("hi")}), `[null,{"m":null,"t":"buffer","base64":"aGk="}]`},
		{
			encoded([]any{2.0, 2, float32(0.1), 1e21, uint64(math.MaxUint64), "<\x00"}),
			`[2.0,2,0.1,1e+21,18446744073709551615,"<\u0000"]`,
		},
		{encoded(new([]int)), `[]`},
		{encoded(time.Second), `1000000000`},
		{encoded(uuid.UUID{1}), `"01000000-0000-0000-0000-000000000000"`},
		{encoded(time.Unix(0, 0).In(time.FixedZone("", 3600))), `"1970-01-01T01:00:00+01:00"`},
		{encoded(time.Unix(0, 0).In(time.FixedZone("", 3208))), `"1970-01-01T00:00:00Z"`},
		{encoded(restamped{Note: "n"}), `["0001-01-01T00:00:00Z","n"]`},
		{encoded(map[string]streamed{"a": {7}}), `{"a":7}`},
		{encoded([]stdjson.RawMessage{nil, []byte(` [ 1.0 ] `)}), `[null,[1.0]]`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestRepairs(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		value       any
		want, paths string
	}{
		{[]string{"a\xff\xfeb", "\xf0\x9f"}, `["a��b","��"]`, "Data[0] Data[1]"},
		{Stats{1, nan}, `{"coins":1}`, "Data.Rate"},
		{[]float64{1, math.Inf(1), 2}, `[1.0,2.0]`, "Data[1]"},
		{[2]float64{nan, 2}, `[null,2.0]`, "Data[0]"},
		{map[string]*float64{"a": &nan}, `{}`, "Data.a"},
		{map[string]int{"\xff\n": 1, "ok": 2}, `{"ok":2}`, `Data["\xff\n"]`},
		{
			[]any{func() {}, make(chan int), 1i, os.Stdin, map[bool]int{}, 1},
			`[1]`, "Data[0] Data[1] Data[2] Data[3] Data[4]",
		},
		{secretive{1, 2}, `{"Shown":1}`, "Data.hidden"},
		{stamped{}, `"0001-01-01T00:00:00Z"`, "Data"},
		{item{Extra: map[string]any{"id": 1}}, `{"id":""}`, "Data.id"},
		{says("\"\xff\""), `"�"`, "Data"},
		{nan, `null`, "Data"},
	} {
		got := must(repaired(c.value, nil))
		var paths []string
		for _, r := range got.Repairs {
			paths = append(paths, r.Path)
		}
		if string(got.JSON) != c.want || strings.Join(paths, " ") != c.paths {
			t.Errorf("got %s with %v, want %s with %s", got.JSON, got.Repairs, c.want, c.paths)
		}
	}
	if got := must(repaired(slices.Repeat([]float64{nan}, 500), nil)); len(got.Repairs) != maxRepairs {
		t.Errorf("%d repairs are listed", len(got.Repairs))
	}
}

func TestCycleIsCutAndSharedValueIsNot(t *testing.T) {
	shared := map[string]any{"x": 1}
	list := []any{shared, shared, nil}
	object := map[string]any{"list": list}
	list[2], object["self"] = list, object
	got := must(repaired(object, nil))
	if string(got.JSON) != `{"list":[{"x":1},{"x":1}]}` || len(got.Repairs) != 2 {
		t.Fatalf("got %s with %v", got.JSON, got.Repairs)
	}
	wantProblem(t, &got.Repairs[0], "Data.list[2]", "contains itself")
	wantProblem(t, &got.Repairs[1], "Data.self", "contains itself")
	if len(object) != 2 || list[2] == nil {
		t.Error("the game's data was changed")
	}

	root := &tree{N: 1}
	root.Kids = []*tree{{N: 2, Note: root}}
	plan, shadow := must(For[tree]()), new(tree)
	plan.Copy(shadow, root)
	for _, v := range []*tree{root, shadow} {
		got := must(save(plan, v, UnknownFields{}, nil)).JSON
		if string(got) != `{"N":1,"Kids":[{"N":2,"Kids":null}],"Note":null}` {
			t.Errorf("got %s", got)
		}
	}
}

func TestDeepestStorableDataLoadsBack(t *testing.T) {
	w := &world{Any: nested(MaxDepth - 1)}
	loaded, _, err := load(worlds, storedText(w, UnknownFields{}), nil)
	if err != nil || must(changes(worlds, w, loaded, UnknownFields{}, nil)).JSON != nil {
		t.Errorf("got %v", err)
	}
}

func doubled(levels int, leaf any) any {
	for range levels {
		leaf = []any{leaf, leaf}
	}
	return leaf
}

// tangle has n maps that each hold all of them.
func tangle(n int) map[string]any {
	all := make([]map[string]any, n)
	for i := range all {
		all[i] = map[string]any{}
	}
	for i := range n * n {
		all[i/n][fmt.Sprint(i%n)] = all[i%n]
	}
	return all[0]
}

func TestDataThatWouldNeverEndIsRefused(t *testing.T) {
	var loop any
	loop = &loop
	if got := must(repaired(loop, nil)); string(got.JSON) != "null" || len(got.Repairs) != 1 {
		t.Errorf("a loop of pointers gave %s", got.JSON)
	}
	for reason, v := range map[string]any{
		"over the limit": doubled(100, 1),
		"need repair":    tangle(30),
		"before comp":    make([]byte, pack.MaxExpanded),
	} {
		if _, err := repaired(v, nil); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}

func largeValues() map[string]any {
	counters := map[string]int{}
	for i := range 50_000 {
		counters[fmt.Sprint("counter", i)] = i
	}
	return map[string]any{
		"list":   slices.Repeat([]Stats{{1, 0.5}}, 50_000),
		"map":    counters,
		"string": strings.Repeat("a😀é\n", 150_000),
		"shared": doubled(10, strings.Repeat("x", 2000)),
	}
}

func TestPauseIsCalledWhileLargeValueIsEncoded(t *testing.T) {
	values := largeValues()
	values["buffer"] = make([]byte, 2<<20)
	for name, v := range values {
		// The longest stretch without a pause is measured in output, not in time.
		e := newEncoder(nil, MaxDepth)
		last, longest := 0, 0
		e.pause = func() { last, longest = len(e.out), max(longest, len(e.out)-last) }
		e.any(v)
		e.pause()
		if name != "buffer" && longest > 512<<10 {
			t.Errorf("%s: %d bytes without a pause", name, longest)
		}
		e.release()

		w, encoding, diffing := &world{Any: v}, 0, 0
		size := len(must(save(worlds, w, UnknownFields{}, func() { encoding++ })).JSON)
		must(changes(worlds, &world{}, w, UnknownFields{}, func() { diffing++ }))
		if least := size / (128 << 10); encoding < least || diffing < least {
			t.Errorf("%s: %d and %d pauses in %d bytes", name, encoding, diffing, size)
		}
	}
	must(repaired(Stats{}, func() { t.Error("a small value was paused") }))
}

func TestSlicedEncodingEqualsUnsliced(t *testing.T) {
	v := largeValues()
	// Another encoding in each pause shows that none of the work is shared.
	sliced := must(repaired(v, func() { must(repaired(map[string]int{"other": 1}, nil)) })).JSON
	if !bytes.Equal(sliced, must(repaired(v, nil)).JSON) || !bytes.Equal(sliced, must(stdjson.Marshal(v))) {
		t.Error("the encodings differ")
	}
	for pad := range 5 {
		s := strings.Repeat("x", 32<<10-pad) + "😀\x80\x80\x80\x80\xf0\x9f"
		if want, _ := jsontext.AppendQuote(nil, s); encoded(s) != string(want) {
			t.Errorf("a character %d bytes before the end of a slice was split", pad)
		}
	}
}
