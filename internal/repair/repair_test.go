package repair

import (
	"strings"
	"testing"
)

// marked reads compact JSON in which BAD is a hole, and FIX is a hole in an array.
func marked(text string) (t Text) {
	start := 0
	for i := 0; i < len(text); i++ {
		if word := text[i:min(len(text), i+3)]; word == "BAD" || word == "FIX" {
			t.Holes = append(t.Holes, Hole{Start: start, Offset: len(t.JSON), Fixed: word == "FIX"})
			t.JSON = append(t.JSON, Placeholder...)
			i += len(word) - 1
			continue
		}
		t.JSON = append(t.JSON, text[i])
		if strings.ContainsRune("[{,", rune(text[i])) {
			start = len(t.JSON)
		}
	}
	return t
}

func TestFill(t *testing.T) {
	for _, c := range []struct{ name, lastGood, data, want string }{
		{"a field", `{"a":1,"b":2}`, `{"b":BAD,"a":5}`, `{"b":2,"a":5}`},
		{"a new field", `{"a":1}`, `{"x":BAD,"a":2,"y":BAD,"z":BAD}`, `{"a":2}`},
		{"another kind of place", `{"a":[1]}`, `{"a":{"b":BAD}}`, `{"a":{}}`},
		{"a number between its neighbours", `[1,2,3]`, `[1,BAD,3,4]`, `[1,2,3,4]`},
		{"numbers among equal ones", `[0,0,7,0]`, `[BAD,0,BAD,0]`, `[0,0,7,0]`},
		{"a number that was appended", `[1,2,3]`, `[2,3,BAD]`, `[2,3]`},
		{"a number that was inserted", `[1,2,3]`, `[BAD,1,2,3]`, `[1,2,3]`},
		{"a number beside a changed one", `[1,2,3]`, `[7,BAD,9]`, `[7,9]`},
		{"an array", `[1,2]`, `[7,FIX,FIX]`, `[7,2,null]`},
		{"an item that moved", `[{"k":1,"w":1},{"k":2,"w":2}]`, `[{"k":2,"w":BAD}]`, `[{"k":2,"w":2}]`},
		{
			"items that swapped",
			`[{"k":1,"w":1},{"k":2,"w":2}]`, `[{"k":2,"w":BAD},{"w":BAD,"k":1}]`, `[{"k":2,"w":2},{"w":1,"k":1}]`,
		},
		{"an item in another's place", `[{"k":1,"w":1}]`, `[{"k":2,"w":BAD}]`, `[{"k":2}]`},
		{
			"an item that also changed",
			`[{"ID":1,"n":1,"w":1}]`, `[{"ID":0},{"ID":1,"n":2,"w":BAD}]`, `[{"ID":0},{"ID":1,"n":2,"w":1}]`,
		},
		{
			"an item with another's name",
			`[{"id":1,"name":"a","w":1}]`, `[{"id":2,"name":"a","w":BAD}]`, `[{"id":2,"name":"a"}]`,
		},
		{"one of two twins", `[{"k":1,"w":1},{"k":1,"w":2}]`, `[{"k":1,"w":BAD}]`, `[{"k":1}]`},
		{
			"a twin beside its twin",
			`[{"k":1,"w":1},{"k":1,"w":2}]`, `[{"k":1,"w":BAD},{"k":1,"w":1}]`, `[{"k":1,"w":2},{"k":1,"w":1}]`,
		},
		{
			"deep in an item",
			`[0,{"s":{"k":1,"w":[4,5]}}]`, `[{"s":{"k":1,"w":[4,BAD]}},0]`, `[{"s":{"k":1,"w":[4,5]}},0]`,
		},
	} {
		got, err := marked(c.data).Fill([]byte(c.lastGood), nil)
		if err != nil || string(got) != c.want {
			t.Errorf("%s: got %s (%v), want %s", c.name, got, err, c.want)
		}
	}
}

func TestOriginsTellAnOldHoleFromANewOne(t *testing.T) {
	before := marked(`{"a":1,"list":[{"k":1},{"k":2,"w":BAD}]}`)
	got, err := marked(`{"a":BAD,"b":BAD,"list":[{"k":2,"w":BAD}]}`).Origins(before)
	want := []Origin{{Found: true, Hole: -1}, {Hole: -1}, {Found: true, Hole: 0}}
	if err != nil || len(got) != len(want) || got[0] != want[0] || got[1] != want[1] || got[2] != want[2] {
		t.Errorf("got %v (%v), want %v", got, err, want)
	}
}
