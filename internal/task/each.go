package task

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/keepblox-go/keepblox/services"
)

// Each runs fn for 0 to n-1 on at most width tasks, and returns the first error by index.
func Each(rt services.Runtime, n, width int, fn func(i int) error) error {
	if n == 0 {
		return nil
	}
	errs := make([]error, n)
	var next, working atomic.Int64
	finished := rt.NewWaiter()
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			errs[i] = fn(i)
		}
		if working.Add(-1) == 0 {
			finished.Wake()
		}
	}
	width = min(n, width)
	working.Store(int64(width))
	for range width - 1 {
		rt.Go(work)
	}
	work()
	_ = finished.Wait(context.Background()) // each fn honours its own context
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}
