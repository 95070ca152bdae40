package delta

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

var applied = []struct{ name, data, edits, want string }{
	{"no edits", `{"a":1}`, `[]`, `{"a":1}`},
	{"set and splice", `{"coins":5,"pets":["cat","owl","fox"]}`, `[{"k":["coins"],"v":7},{"k":["pets"],"a":2,"n":1}]`,
		`{"coins":7,"pets":["cat","fox"]}`},
	{"digits and order", `{"z":18446744073709551615,"a":1.50,"m":0}`, `[{"v":9007199254740993,"k":["m"]}]`,
		`{"z":18446744073709551615,"a":1.50,"m":9007199254740993}`},
	{"false and null", `{"a":1}`, `[{"k":["a"],"v":false},{"k":["b"],"v":null}]`, `{"a":false,"b":null}`},
	{"root", `{"a":1}`, `[{"k":[],"v":[1]},{"k":[2],"v":2}]`, `[1,2]`},
	{"clear", `{"a":1,"b":2}`, `[{"k":["a"]},{"k":["none"]}]`, `{"b":2}`},
	{"clear then set", `{"a":{"x":1}}`, `[{"k":["a"]},{"k":["a"],"v":{}},{"k":["a","y"],"v":2}]`, `{"a":{"y":2}}`},
	{"clear does not shift", `[1,2,3]`, `[{"k":[2]}]`, `[1,null,3]`},
	{"clear every index", `[1,2,3]`, `[{"k":[1]},{"k":[3]},{"k":[2]}]`, `[]`},
	{"a null at the end stays", `[1,null]`, `[{"k":[1],"v":2}]`, `[2,null]`},
	{"names on an empty list", `{"a":[]}`, `[{"k":["a","x"],"v":1}]`, `{"a":{"x":1}}`},
	{
		"indices on an empty map, in any order",
		`{}`, `[{"k":[3],"v":"c"},{"k":[1],"v":"a"},{"k":[2],"v":"b"}]`, `["a","b","c"]`,
	},
	{"splice on an empty map", `{}`, `[{"k":{},"a":1,"n":0,"v":[1]}]`, `[1]`},
	{"a list turns into a map", `[1,2]`, `[{"k":["x"],"v":1},{"k":[1]},{"k":[2]}]`, `{"x":1}`},
	{"a map turns into a list", `{"x":1}`, `[{"k":[1],"v":5},{"k":["x"]}]`, `[5]`},
	{"positions follow earlier edits", `[1,2,3,4]`,
		`[{"k":[],"a":1,"n":2,"v":[0]},{"k":[],"a":4,"n":0,"v":[5,6]},{"k":[2.0],"v":9}]`,
		`[0,9,4,5,6]`},
	{
		"escapes and space",
		` { "\u0061" : [ 1 ] , "b" : [ 2 ] } `, `[ {"k":["a",1], "v":3} ]`, `{"\u0061":[3],"b":[ 2 ]}`,
	},
}

func TestApply(t *testing.T) {
	for _, c := range applied {
		if got, err := Apply([]byte(c.data), []byte(c.edits)); err != nil || string(got) != c.want {
			t.Errorf("%s: got %s, %v", c.name, got, err)
		}
	}
}

func TestAnObjectInOrderOfNamesStaysSo(t *testing.T) {
	const edits = `[{"k":["m","b"],"v":2},{"k":["s","b"],"v":2},{"k":["m","b"],"v":3}]`
	got, err := ApplyToValid([]byte(`{"s":{"c":1,"a":1},"m":{"a":"\"}","c":1}}`), []byte(edits))
	if want := `{"s":{"c":1,"a":1,"b":2},"m":{"a":"\"}","b":3,"c":1}}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestEditsThatDoNotFitAreRefused(t *testing.T) {
	deep := strings.Repeat("[", maxDepth-2) + strings.Repeat("]", maxDepth-2)
	for _, edits := range []string{
		`[`, `[] []`, `5`, `{"k":[]}`, `[5]`, `[{}]`, `[{"k":[]}]`, `[{"k":"n","v":1}]`,
		`[{"k":["n","x"],"v":1}]`, `[{"k":["none","x"],"v":1}]`,
		`[{"k":["list",0],"v":1}]`, `[{"k":["list",1.5],"v":1}]`,
		`[{"k":[true],"v":1}]`, `[{"k":["list",2000000000],"v":1}]`, `[{"k":["list","x"],"v":1}]`,
		`[{"k":["list"],"a":0,"n":0}]`, `[{"k":["list"],"a":1,"n":-1}]`, `[{"k":["list"],"a":2,"n":2}]`,
		`[{"k":["list"],"a":4,"n":0}]`, `[{"k":["list"],"a":1}]`, `[{"k":["list"],"a":1,"n":0,"v":5}]`,
		`[{"k":["n"],"a":1,"n":0}]`, `[{"k":["n"],"v":2},{"k":["n","x"]}]`, `[{"k":["list",2,1],"v":` + deep + `}]`,
	} {
		if got, err := Apply([]byte(`{"n":1,"list":[1,[]]}`), []byte(edits)); err == nil || got != nil {
			t.Errorf("%.80s gave %.80s", edits, got)
		}
	}
}

func TestJoin(t *testing.T) {
	a, b := []byte(`[{"k":["x"],"v":[1]}]`), []byte(` [ {"k":["x",2],"v":2} ] `)
	got, err := Apply([]byte(`{}`), Join(Join(nil, a), Join(b, []byte(`[]`))))
	if err != nil || string(got) != `{"x":[1,2]}` {
		t.Errorf("got %s, %v", got, err)
	}
	if got := Join(nil, []byte(`[ ]`)); got != nil {
		t.Errorf("nothing joined to %s", got)
	}
}

func TestFingerprintVectors(t *testing.T) {
	for data, want := range map[string]string{
		`[]`:                               "00007db9defe42c6",
		`{"gone":null}`:                    "00007db9defe42c6",
		`{"coins":5,"pets":["cat","owl"]}`: "b60123a820245d46",
		`{ "pets":["c\u0061t","owl"], "coins":5.0e0 }`: "b60123a820245d46",
		`{"ok":true,"x":0.5}`:                          "06e21c62f444331a",
	} {
		if got, err := Fingerprint([]byte(data), nil); err != nil || got != want {
			t.Errorf("%s gave %s, %v", data, got, err)
		}
	}
	for _, data := range []string{``, `{`, `1 2`, `{"a":1,"a":2}`, "\"\xff\""} {
		if got, err := Fingerprint([]byte(data), nil); err == nil {
			t.Errorf("%q gave %s", data, got)
		}
	}
}

// The numbers are as C's printf writes them with %.14g.
func TestFingerprintHashesTheCanonicalText(t *testing.T) {
	for data, text := range map[string]string{
		`[1,null,false]`:                     "{n1n1n3false}",
		`{"é":"","z":{},"Z":"\n"}`:           "{s1:Zs1:\ns1:z{}s2:és0:}",
		`"` + strings.Repeat("x", 250) + `"`: "s250:" + strings.Repeat("x", 250),
		`-0.0`:                               "n0",
		`100000`:                             "n100000",
		`1e5`:                                "n100000",
		`-1.50`:                              "n-1.5",
		`0.0001`:                             "n0.0001",
		`0.00001`:                            "n1e-05",
		`1.00001`:                            "n1.00001",
		`99999999999999`:                     "n99999999999999",
		`100000000000000`:                    "n1e+14",
		`9007199254740993`:                   "n9.007199254741e+15",
		`0.30000000000000004`:                "n0.3",
	} {
		a, b := uint32(len(text)), uint32(0x9E3779B9)
		for i := 0; i < len(text); i += 4 {
			word := binary.LittleEndian.Uint32([]byte(text[i:] + "\x00\x00\x00"))
			a, b = a*31+word, (b^word)*1000003
		}
		if got, err := Fingerprint([]byte(data), nil); err != nil || got != fmt.Sprintf("%08x%08x", a, b) {
			t.Errorf("%s is not hashed as %q (%v)", data, text, err)
		}
	}
}

func TestFingerprintPausesInLargeData(t *testing.T) {
	data, pauses := []byte("["+strings.Repeat(`{"b":1,"a":2},`, 20_000)+"1]"), 0
	got, err := Fingerprint(data, func() { pauses++ })
	if want, _ := Fingerprint(data, nil); err != nil || got != want || pauses < 20 {
		t.Errorf("got %s after %d pauses (%v), want %s", got, pauses, err, want)
	}
}

func FuzzApply(f *testing.F) {
	for _, c := range applied {
		f.Add([]byte(c.data), []byte(c.edits))
	}
	f.Fuzz(func(t *testing.T, data, edits []byte) {
		before := string(data) + string(edits)
		got, err := Apply(data, edits)
		if err == nil && !jsontext.Value(got).IsValid() {
			t.Fatalf("got %s", got)
		}
		if jsontext.Value(data).IsValid() {
			if quick, _ := ApplyToValid(data, edits); string(quick) != string(got) {
				t.Fatalf("ApplyToValid gave %s, and Apply %s", quick, got)
			}
		}
		if before != string(data)+string(edits) {
			t.Fatal("the input was changed")
		}
	})
}

func FuzzFingerprint(f *testing.F) {
	for _, c := range applied {
		f.Add([]byte(c.data))
	}
	f.Add([]byte(`[0.00001,1e2,-0,1.10]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := Fingerprint(data, nil)
		respelt := jsontext.Value(data).Clone()
		if (err == nil) != respelt.IsValid() {
			t.Fatalf("got %v", err)
		}
		// The library clamps numbers that overflow.
		if err != nil || respelt.Canonicalize() != nil || strings.Contains(string(respelt), "e+308") {
			return
		}
		if want, _ := Fingerprint(respelt, nil); got != want {
			t.Fatalf("%s and %s differ", data, respelt)
		}
	})
}
