package jsonpatch

import (
	"errors"
	"strings"
	"testing"

	"github.com/keepblox-go/keepblox/internal/errs"
)

// Package admin runs the public test suite for the format, through an offline and an online edit.

func TestWhatAPatchDoesNotTouchKeepsItsSpellingAndOrder(t *testing.T) {
	const (
		data  = `{"z":1.50,"\u0061":{"":[18446744073709551615,"<\u00e9>"],"x/~":1e3},"b":-9223372036854775807}`
		patch = `[{"op":"copy","from":"/a//0","path":"/a//-"}, {"op":"move","from":"/b","path":"/a/x~1~0"},
			{"op":"add","path":"/c","value":[ 9007199254740993 ]}]`
		want = `{"z":1.50,"\u0061":{"":[18446744073709551615,"<\u00e9>",18446744073709551615],` +
			`"x/~":-9223372036854775807},"c":[9007199254740993]}`
	)
	if got, err := Apply([]byte(data), []byte(patch)); string(got) != want {
		t.Errorf("got %s, %v\nwant %s", got, err, want)
	}
}

func TestACopyChangesApartFromItsOriginal(t *testing.T) {
	const patch = `[{"op":"add","path":"/a/-","value":2},{"op":"copy","from":"/a","path":"/b"},
		{"op":"remove","path":"/b/0"},{"op":"test","path":"","value":{"b":[2],"a":[1,2]}}]`
	if _, err := Apply([]byte(`{"a":[1]}`), []byte(patch)); err != nil {
		t.Error(err)
	}
}

func TestARefusalNamesItsCause(t *testing.T) {
	const data = `{"a":{"b":[1]},"none":null,"huge":1e9999999999}`
	for _, c := range []struct {
		operation, cause string
		invalid          bool
	}{
		{`{"op":"replace","path":"/a/c/d","value":1}`, `"/a/c" does not exist`, false},
		{`{"op":"remove","path":"/a/b/-"}`, `"/a/b/-" does not exist`, false},
		{`{"op":"add","path":"/a/b/2","value":1}`, "an index from 0 to 1", false},
		{`{"op":"add","path":"/none/-","value":1}`, `"/none" is not an object or a list`, false},
		{`{"op":"move","from":"/a","path":"/a/b/0"}`, "into itself", false},
		{`{"op":"remove","path":""}`, "whole data", false},
		{`{"op":"test","path":"/a/b","value":{"0":1}}`, "test failed", false},
		{`{"op":"test","path":"/huge","value":1e9999999998}`, "test failed", false},
		{`{"op":"test","path":"/a~2","value":1}`, "~0 for a ~", true},
		{`{"op":"copy","path":"/c"}`, `needs a "from"`, true},
		{`{"op":"Add","path":"/c","value":1}`, `"op" must be`, true},
		{`null`, "must be an object", true},
	} {
		_, err := Apply([]byte(data), []byte("["+c.operation+"]"))
		if err == nil || !strings.Contains(err.Error(), c.cause) || errors.Is(err, errs.ErrInvalid) != c.invalid {
			t.Errorf("%s gave %v, want %q", c.operation, err, c.cause)
		}
	}
}

func TestCopiesCannotFillTheMemory(t *testing.T) {
	data := `["` + strings.Repeat("x", 1<<20) + `"]`
	patch := "[" + strings.Repeat(`{"op":"copy","from":"","path":"/-"},`, 60) + `{"op":"remove","path":"/0"}]`
	if _, err := Apply([]byte(data), []byte(patch)); err == nil || !strings.Contains(err.Error(), "copies more") {
		t.Errorf("got %v", err)
	}
}
