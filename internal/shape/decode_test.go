package shape

import (
	stdjson "encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/pack"
)

func loads[T any](t *testing.T, text string, want T) {
	t.Helper()
	var got T
	if err := DecodeInto([]byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s gave %#v, %v", text, got, err)
	}
}

func TestDecodeReadsWhatRobloxWrites(t *testing.T) {
	loads(t, `[]`, Stats{})
	loads(t, `[]`, map[string]int{})
	loads(t, `{}`, []int{})
	loads(t, `[]`, bag{map[string]int{}})
	loads(t, `[1e+17,5.0,-0,120e-1,0e999999999999,-9.223372036854775808e18]`, []int64{1e17, 5, 0, 12, 0, math.MinInt64})
	loads(t, `[18446744073709551615,-0.0]`, []uint64{math.MaxUint64, 0})
	loads(t, `[0.10000000000000001,1e+17,{"m":null,"t":"numeric","v":"-inf"}]`, []float64{0.1, 1e17, math.Inf(-1)})
	loads(t, `["a",null,"c"]`, map[int]string{1: "a", 3: "c"})
	loads(t, `[1,null,3]`, []int{1, 0, 3})
	loads(t, `[1]`, [2]int{1, 0})
	loads(t, `{"a":null}`, map[string]int{"a": 0})
	loads(t, `{"a":7}`, map[string]streamed{"a": {7}})
	loads(t, `[{"price":"7"},{"price":8}]`, []item{{Price: new(uint16(7))}, {Price: new(uint16(8))}})

	packed := string(pack.Compress([]byte("hi"), nil))
	zipped := strings.TrimSuffix(strings.TrimPrefix(packed, `{"__KeepBlox":"zstd1","z":`), "}")
	buffers := `{"m":null,"t":"buffer","base64":"aGk="},` + strings.Replace(zipped, "base64", "zbase64", 1)
	hi := []byte("hi")
	loads(t, `[`+buffers+`,"aGk=",[104,105],""]`, [][]byte{hi, hi, hi, hi, {}})
	loads(t, `[`+buffers+`,{"m":null,"t":"numeric","v":"inf"},{"m":null,"t":"buffer","base64":"!"}]`,
		[]any{hi, hi, math.Inf(1), map[string]any{"m": nil, "t": "buffer", "base64": "!"}})
}

func TestUntypedNumbersKeepEveryDigit(t *testing.T) {
	for text, want := range map[string]any{
		"9007199254740993":       int64(1<<53 + 1),
		"-9223372036854775808":   int64(math.MinInt64),
		"18446744073709551615":   uint64(math.MaxUint64),
		"1e+17":                  int64(1e17),
		"2.0":                    2.0,
		"1e+21":                  1e21,
		"5e-324":                 5e-324,
		"0.10000000000000001":    0.1,
		"18446744073709551616":   stdjson.Number("18446744073709551616"),
		"9007199254740993.0":     stdjson.Number("9007199254740993.0"),
		"0.12345678901234567890": stdjson.Number("0.12345678901234567890"),
		"1e400":                  stdjson.Number("1e400"),
		"1e-400":                 stdjson.Number("1e-400"),
	} {
		got, err := Parse([]byte(text), nil)
		if err != nil || got != want || must(Parse(must(repaired(got, nil)).JSON, nil)) != want {
			t.Errorf("%s gave %#v, %v", text, got, err)
		}
	}
}

func TestDataThatDoesNotFitNamesItsPath(t *testing.T) {
	for _, c := range [][3]string{
		{`null`, "Data", "null is stored"},
		{`"text"`, "Data", "a string is stored"},
		{`[1]`, "Data", "a list is stored"},
		{``, "Data", "not valid JSON"},
		{`{} {}`, "Data", "text follows"},
		{`{"Items":[{"id":"a"},{"id":`, "Data.Items[1].id", "not valid JSON"},
		{`{"coins":1,"coins":2}`, "Data", "duplicate"},
		{`{"Items":[{"id":5}]}`, "Data.Items[0].id", "a number is stored where the type has string"},
		{`{"Ints":{"a":1}}`, "Data.Ints", "an object is stored"},
		{`{"coins":1.5}`, "Data.coins", "1.5 does not fit int"},
		{`{"coins":9.223372036854776e+18}`, "Data.coins", "does not fit"},
		{`{"coins":1e999999999}`, "Data.coins", "does not fit"},
		{`{"coins":{"m":null,"t":"numeric","v":"nan"}}`, "Data.coins", "an object is stored"},
		{`{"Ints":[1,128]}`, "Data.Ints[1]", "does not fit int8"},
		{`{"Big":-1}`, "Data.Big", "does not fit"},
		{`{"Rate":9007199254740993}`, "Data.Rate", "does not fit"},
		{`{"Rate":{"v":"nan"}}`, "Data.Rate", "an object is stored"},
		{`{"Vector":[1e39]}`, "Data.Vector[0]", "does not fit"},
		{`{"Vector":[1,2,3,4]}`, "Data.Vector", "longer"},
		{`{"Quoted":"1 2"}`, "Data.Quoted", "text follows"},
		{`{"Small":{"256":[]}}`, "Data.Small.256", "key does not fit"},
		{`{"Flags":{"1":true,"01":false}}`, "Data.Flags.01", "two stored keys"},
		{`{"ByUUID":{"x":1}}`, "Data.ByUUID.x", "unmarshaler"},
		{`{"At":"noon"}`, "Data.At", "unmarshaler"},
		{`{"Blob":{"t":"other"}}`, "Data.Blob", "not a buffer"},
		{`{"Blob":"!"}`, "Data.Blob", "base64"},
		{`{"Forest":{"a":{"age":1}}}`, "Data.Forest.a.age", "catch-all"},
		{`{"Tree":{"Kids":[{"age":1}]}}`, "Data.Tree.Kids[0].age", "migration"},
	} {
		_, _, err := load(worlds, []byte(c[0]), nil)
		wantProblem(t, err, c[1], c[2])
	}
	err := DecodeInto([]byte(`{"Tree":{"age":1}}`), new(world))
	wantProblem(t, err, "Data.Tree.age", "no such field")
	err = DecodeInto([]byte(`["panic"]`), new([]says))
	wantProblem(t, err, "Data[0]", "out of light")
}

func TestDecodeIntoIsAllOrNothing(t *testing.T) {
	v := Stats{1, 1}
	wantProblem(t, DecodeInto([]byte(`{"coins":2,"gems":3}`), &v), "Data.gems", "no such field")
	wantProblem(t, DecodeInto([]byte(`{}`), v), "Data", "pointer")
	wantProblem(t, DecodeInto([]byte(`{}`), new(secretive)), "Data.hidden", "unexported")
	if v != (Stats{1, 1}) {
		t.Errorf("a failure left %v", v)
	}
	if err := DecodeInto([]byte(`{"coins":2}`), &v); err != nil || v != (Stats{Coins: 2}) {
		t.Errorf("got %v, %v", v, err)
	}
}

type account struct {
	*Perks
	Coins int `json:",omitempty"`
	Stats Stats
	Pet   *Stats `json:",omitempty"`
	List  []Stats
	Map   map[string]Stats
	Local []int `json:"-"`
}

func newAccount() *account {
	full := Stats{7, 7}
	return &account{
		&Perks{7, 7}, 100, full, &Stats{7, 7}, []Stats{full}, map[string]Stats{"a": full, "b": full}, []int{7},
	}
}

func TestTemplateFillsOnlyAbsentFields(t *testing.T) {
	plan, template := must(For[account]()), newAccount()
	for text, change := range map[string]func(*account){
		`[]`:                             func(*account) {},
		`{"Coins":null}`:                 func(*account) {},
		`{"Stats":{"coins":1},"Pet":[]}`: func(a *account) { a.Stats.Coins = 1 },
		`{"Luck":0}`:                     func(a *account) { a.Luck = 0 },
		`{"Luck":null}`:                  func(a *account) { a.Perks = nil },
		`{"List":[{}],"Map":{"a":{}}}`:   func(a *account) { a.List, a.Map = []Stats{{}}, map[string]Stats{"a": {}} },
		encoded(account{}):               func(a *account) { *a = account{Map: map[string]Stats{}, Local: a.Local} },
		encoded(account{Pet: &Stats{}}): func(a *account) {
			*a = account{Pet: &Stats{}, Map: map[string]Stats{}, Local: a.Local}
		},
	} {
		want := newAccount()
		change(want)
		got, _, err := load(plan, []byte(text), template)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s gave %+v, %v", text, got, err)
		}
		got.Map["c"], got.Local[0] = Stats{}, 0
	}
	if !reflect.DeepEqual(template, newAccount()) {
		t.Error("a loaded value shares memory with the template")
	}
}

func TestUnknownFieldsSurvive(t *testing.T) {
	w, kept, err := load(worlds, []byte(
		`{"new": [1.50, 9007199254740993], `+
			`"Tree":{"N":1,"age":2}, "Items":[{"id":"a","glow":3}], "coins":0, "COINS":4}`), nil)
	if err != nil || kept.root == nil {
		t.Fatal(err)
	}
	w.Items = append([]item{{ID: "b"}}, w.Items...)
	got := string(storedText(w, kept))
	for _, want := range []string{
		`"new":[1.50,9007199254740993],"COINS":4}`, `"Note":null,"age":2}`, `[{"id":"b"},{"id":"a","glow":3}]`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is missing from %s", want, got)
		}
	}
}

func TestLargest(t *testing.T) {
	long := `"` + strings.Repeat("x", 98) + `"`
	for _, c := range []struct {
		data, path string
		size       int
	}{
		{`{"a":1,"log":[1,{"a b":` + long + `}]}`, `Data.log[1]["a b"]`, 100},
		{`{"log":[` + long + `,` + long + `]}`, "Data.log", 203},
		{`{"map":{"m":null,"t":"buffer","base64":` + long + `}}`, "Data.map", 133},
		{strings.Repeat("[", 10) + long + strings.Repeat("]", 10), "Data" + strings.Repeat("[0]", 8), 104},
		{`{`, "Data", 1},
	} {
		if path, size := Largest([]byte(c.data)); path != c.path || size != c.size {
			t.Errorf("got %s with %d, want %s with %d", path, size, c.path, c.size)
		}
	}
}

func TestDecodeRefusesARepeatedNameAnywhere(t *testing.T) {
	type everywhere struct {
		N     int
		Map   map[string]int
		Any   any
		Bytes []byte
		Raw   jsontext.Value
		Items []struct {
			Rest map[string]int `json:",embed"`
		}
	}
	for _, text := range []string{
		`{"N":1,"N":2}`, `{"N":null,"N":2}`, `{"N":1,"\u004e":2}`, `{"Any":null,"Any":1}`,
		`{"X":1,"X":2}`, `{"X":[{"a":1,"a":2}]}`,
		`{"Map":{"a":1,"a":2}}`, `{"Map":{"a":null,"a":2}}`, `{"Any":[{"a":1,"a":2}]}`,
		`{"Raw":{"a":1,"a":2}}`, `{"Items":[{"a":1,"a":2}]}`,
		`{"Bytes":{"t":"buffer","base64":"","x":[{"a":1,"a":2}]}}`,
	} {
		if _, _, err := load(must(For[everywhere]()), []byte(text), nil); err == nil {
			t.Errorf("%s loaded", text)
		}
		if _, err := Parse([]byte(text), nil); err == nil {
			t.Errorf("%s was parsed", text)
		}
	}
}

func TestReparsedIsWhatParseMakesOfFormat(t *testing.T) {
	type named map[string]any
	shared := map[string]any{"n": 1}
	v := map[string]any{
		"a": shared, "b": shared, "named": named{"list": []string{"x"}}, "struct": Stats{1, 2}, "bytes": []byte{1},
		"nils":    []any{nil, []any(nil), map[string]any(nil)},
		"numbers": []any{int64(1), 2.0, float32(0.1), uint64(3), 1e21},
	}
	got := must(Reparsed(v, nil)).(map[string]any)
	if want := must(Parse(must(repaired(v, nil)).JSON, nil)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
	got["a"].(map[string]any)["n"] = 5
	if got["b"].(map[string]any)["n"] != int64(1) {
		t.Error("a shared object is still shared")
	}
	v["self"], v["again"] = v, v
	if _, err := Reparsed(v, nil); err == nil {
		t.Error("a cycle was accepted")
	}
}
