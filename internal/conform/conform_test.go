package conform

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox/internal/shape"
)

// Package shape tests that the checks agree with a load, and package admin what an operator is told.

func TestARecordedSchemaCannotReadAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(path, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Compile(fmt.Appendf(nil, `{"$ref":"file://%s"}`, filepath.ToSlash(path))); err == nil {
		t.Error("the reference was followed")
	}
}

func BenchmarkCheckChange(b *testing.B) {
	type item struct {
		Name  string
		Count int32
		Wear  float32
	}
	plan, err := shape.For[struct{ Items []item }]()
	if err != nil {
		b.Fatal(err)
	}
	typ, err := Compile(plan.Schema())
	if err != nil {
		b.Fatal(err)
	}
	const one = `{"Name":"sword","Count":12,"Wear":0.25}`
	data := []byte(`{"Items":[` + strings.Repeat(one+",", 100_000/len(one)) + one + `]}`)
	after := bytes.Replace(data, []byte("12"), []byte("13"), 1)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := typ.CheckChange(data, after); err != nil {
			b.Fatal(err)
		}
	}
}
