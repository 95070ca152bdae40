package shape_test

import (
	"testing"

	"github.com/keepblox-go/keepblox/internal/shape"
)

func TestWhereNullsVanishAnEmptiedFieldCannotBeMistakenForAnAbsentOne(t *testing.T) {
	type bag struct {
		Items []string
		Map   []byte
		Stats struct{ Kills map[string]int }
	}
	plan, err := shape.For[bag]()
	if err != nil {
		t.Fatal(err)
	}
	plan = plan.SharedWithLuau()
	draft, err := plan.Encode(&bag{}, shape.UnknownFields{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	text, err := draft.Exact()
	want := `{"Items":[],"Map":{"m":null,"t":"buffer","base64":""},"Stats":{"Kills":{}}}`
	if err != nil || string(text) != want {
		t.Errorf("got %s (%v), want %s", text, err, want)
	}
	edits, _ := plan.Diff(&bag{Items: []string{"sword"}}, &bag{}, shape.UnknownFields{}, nil)
	if want := `[{"k":["Items"],"v":[]}]`; string(edits) != want {
		t.Errorf("got %s, want %s", edits, want)
	}
}
