package delta_test

import (
	"testing"

	"github.com/keepblox-go/keepblox/internal/delta"
)

func TestOverwriting(t *testing.T) {
	const (
		coins    = `[{"k":["coins"],"v":5}]`
		bag      = `[{"k":["bag"],"v":[]}]`
		appended = `[{"k":["bag"],"a":3,"n":0,"v":[{"wear":0}]}]`
		removed  = `[{"k":["bag"],"a":3,"n":1}]`
		wear     = `[{"k":["bag",1,"wear"],"v":2}]`
		other    = `[{"k":["bag",12,"wear"],"v":2}]`
	)
	for _, c := range []struct {
		earlier, later string
		overwrites     bool
	}{
		{coins, coins, true}, {appended, removed, true}, {appended, bag, true}, {wear, bag, true}, {bag, wear, true},
		{coins, bag, false}, {appended, wear, false}, {wear, other, false},
	} {
		got := delta.Overwriting([]byte(c.earlier), []byte(c.later))
		if c.overwrites && string(got) != c.later || !c.overwrites && got != nil {
			t.Errorf("%s after %s gave %s", c.later, c.earlier, got)
		}
	}
}
