package admin_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/keepblox-go/keepblox/admin"
)

func TestCompare(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{"a":1e2,"b":[],"c":"\u0041"}`, `{"c":"A","b":{},"a":100}`, ``},
		{`{"n":9007199254740993}`, `{"n":9007199254740992}`, `/n:9007199254740993>9007199254740992 `},
		{`{"a/b":{"~":1},"gone":null}`, `{"a/b":{"~":2},"new":[]}`, `/a~1b/~0:1>2 /gone:null> /new:>[] `},
		{`["a","b","a","c"]`, `["a","b","c"]`, `/2:"a"> `},
		{`[{"n":1},{"n":2}]`, `[{"n":1},{"n":3}]`, `/1/n:2>3 `},
		{`[]`, `[1]`, `/0:>1 `},
		{`{"a":[1]}`, `{"a":{"0":1}}`, `/a:[1]>{"0":1} `},
		{`[1,2,3,4,5,6]`, `[0,1,2,3,4,5]`, `/0:>0 /5:6> `},
		{`[1,2,3,4,5,6]`, `[6,1,2,3,4,5]`, `/0:>6 /5:6> `},
		{`[1,2]`, `[2,1]`, `/0:1>2 /1:2>1 `},
		{`[{"a":1,"b":2},{"n":1}]`, `[0,{"b":2,"a":1},{"n":2}]`, `/0:>0 /2/n:1>2 `},
		{`{"a":1}`, `{"a":1`, `:{"a":1}>{"a":1 `},
		{`[1e999999999]`, `[1]`, `/0:1e999999999>1 `},
	} {
		var got string
		for _, change := range admin.Compare([]byte(c.before), []byte(c.after)) {
			got += fmt.Sprintf("%s:%s>%s ", change.Path, []byte(change.Before), []byte(change.After))
		}
		equal(t, c.before, got, c.want)
	}
}

func TestTheChangesToAListLeadFromOneToTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	list := func() []int {
		items := make([]int, random.IntN(9))
		for i := range items {
			items[i] = random.IntN(5)
		}
		return items
	}
	for range 5000 {
		before, after := list(), list()
		changes := admin.Compare(must(json.Marshal(before)), must(json.Marshal(after)))
		got := slices.Clone(before)
		at := func(c admin.Change) int { return must(strconv.Atoi(c.Path[1:])) }
		for _, c := range slices.Backward(changes) {
			if c.After == nil {
				got = slices.Delete(got, at(c), at(c)+1)
			}
		}
		for _, c := range changes {
			if c.Before == nil {
				got = slices.Insert(got, at(c), 0)
			}
			if c.After != nil {
				got[at(c)] = must(strconv.Atoi(string(c.After)))
			}
		}
		if !slices.Equal(got, after) || len(changes) > max(len(before), len(after)) {
			t.Fatalf("%v to %v: %s", before, after, changes)
		}
	}
}
