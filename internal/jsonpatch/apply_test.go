package jsonpatch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	rfc6902 "github.com/evanphx/json-patch/v5"

	"github.com/keepblox-go/keepblox/internal/errs"
)

func TestAPatchOfOnePartGivesWhatAPatchOfTheWholeDoes(t *testing.T) {
	const data = `{"a":{"b":[{"c":1,"":[2]},[3,{"c":4}]],"x/y":{"~":{"c":5}},"0":{"c":6}},"n":9007199254740993}`
	paths := []string{
		"", "/n", "/a", "/a/b", "/a/b/-", "/a/b/0", "/a/b/0/c", "/a/b/00/c", "/a/b/1/0", "/a/b/1/1/c", "/a/b/1/1/d",
		"/a/b/2/c", "/a/b/0/c/d", "/a/x~1y/~0/c", "/a/x~1y/~0", "/a/0/c", "/a/none/c", "a/b/0",
	}
	r, applied := rand.New(rand.NewPCG(1, 1)), 0
	operation := func() string {
		op := []string{"add", "remove", "replace", "test", "move", "copy"}[r.IntN(6)]
		if op == "move" || op == "copy" {
			return fmt.Sprintf(
				`{"op":%q,"path":%q,"from":%q}`,
				op,
				paths[r.IntN(len(paths))],
				paths[r.IntN(len(paths))],
			)
		}
		return fmt.Sprintf(
			`{"op":%q,"path":%q,"value":%s}`,
			op,
			paths[r.IntN(len(paths))],
			[]string{"1", `{"c":7}`}[r.IntN(2)],
		)
	}
	for i := range 4000 {
		patch := "[" + operation() + []string{"", "," + operation()}[i%2] + "]"
		operations, err := rfc6902.DecodePatch([]byte(patch))
		if err != nil {
			t.Fatal(err)
		}
		want, wantErr := apply([]byte(data), operations)
		got, err := Apply([]byte(data), []byte(patch))
		if (err == nil) != (wantErr == nil) || string(got) != string(want) {
			t.Fatalf("%s gave %s (%v), want %s (%v)", patch, got, err, want, wantErr)
		}
		if err == nil {
			applied++
		}
	}
	if applied < 500 {
		t.Fatalf("only %d patches applied", applied)
	}
}

func TestAPathWithAnEmptyNameIsRefused(t *testing.T) {
	for _, path := range []string{"/a//c", "/a/", "/"} {
		patch := fmt.Sprintf(`[{"op":"replace","path":%q,"value":9}]`, path)
		if got, err := Apply([]byte(`{"":0,"a":{"":{"c":1},"c":2}}`), []byte(patch)); !errors.Is(err, errs.ErrInvalid) {
			t.Errorf("%s gave %s, %v", path, got, err)
		}
	}
}
