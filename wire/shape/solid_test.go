package shape_test

import (
	"testing"

	"github.com/keepblox-go/keepblox/wire/shape"
)

func TestWithoutNullsAnEmptiedFieldCannotBeMistakenForAnAbsentOne(t *testing.T) {
	type bag struct {
		Items []string
		Map   []byte
		Stats struct{ Kills map[string]int }
	}
	plan, err := shape.For[bag]()
	if err != nil {
		t.Fatal(err)
	}
	plan = plan.WithoutNulls()
	encoded, err := plan.Encode(&bag{}, shape.Kept{}, nil)
	if want := `{"Items":[],"Map":{"m":null,"t":"buffer","base64":""},"Stats":{"Kills":{}}}`; err != nil || string(encoded.JSON) != want {
		t.Errorf("got %s (%v), want %s", encoded.JSON, err, want)
	}
	edits, err := plan.Diff(&bag{Items: []string{"sword"}}, &bag{}, shape.Kept{}, nil)
	if want := `[{"k":["Items"],"v":[]}]`; err != nil || string(edits.JSON) != want {
		t.Errorf("got %s (%v), want %s", edits.JSON, err, want)
	}
}
