package concurrent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/keepblox-go/keepblox"
	"github.com/keepblox-go/keepblox/services/memory"
)

type tally struct {
	Calls map[string]int
	Share float64
}

// crowd is callers of one document, with what each was told.
type crowd struct {
	t    *testing.T
	told sync.Map // from a call's name to its error
}

var errGoexit = errors.New("the callback ended its goroutine")

// call makes one update, which fails in a way that its number picks, or not at all.
func (c *crowd) call(tallies *keepblox.Shared[tally], name string, number int) {
	ctx, cancel := context.WithCancel(c.t.Context())
	defer cancel()
	var returned atomic.Bool
	var want error
	var options []keepblox.Option
	end := func(*tally) {}
	switch number % 8 {
	case 0:
		want, end = keepblox.ErrPanicked, func(*tally) { panic("boom") }
	case 1:
		want, end = keepblox.ErrSchema, func(d *tally) { d.Share = math.NaN() }
	case 2:
		end = func(*tally) { runtime.Goexit() }
	case 3:
		end = func(*tally) { go cancel() }
	case 4:
		name = fmt.Sprint("everyone's ", number)
		options = append(options, keepblox.WithID(name))
	}
	err := errGoexit
	defer func() { c.told.Store(name, err) }()
	err = tallies.Update(ctx, "world", func(d *tally) error {
		if returned.Load() {
			c.t.Errorf("the callback of %s ran after its call", name)
		}
		d.Calls[name]++
		end(d)
		return nil
	}, options...)
	returned.Store(true)
	if !errors.Is(err, want) && (ctx.Err() == nil || !errors.Is(err, context.Canceled)) {
		c.t.Errorf("%s returned %v, want %v", name, err, want)
	}
}

func TestEachCallerOfABusyDocumentGetsItsOwnResult(t *testing.T) {
	t.Parallel()
	server := serve(t, memory.New(), quiet())
	tallies, err := keepblox.NewShared(server, "Tallies", keepblox.SharedOptions[tally]{
		Template: tally{Calls: map[string]int{"founder": 1}},
	})
	must(t, err)
	c := &crowd{t: t}
	var callers sync.WaitGroup
	for caller := range 24 {
		callers.Go(func() {
			for i := range 16 {
				var call sync.WaitGroup
				call.Go(func() { c.call(tallies, fmt.Sprint(caller, "-", i), caller+i) })
				call.Wait()
			}
		})
	}
	callers.Wait()
	stored, err := tallies.Read(t.Context(), "world")
	must(t, err)
	for name, told := range c.told.Range {
		err, _ := told.(error)
		switch count := stored.Calls[name.(string)]; {
		case count == 1 && (err == nil || errors.Is(err, keepblox.ErrUnknownOutcome)):
		case count == 0 && err != nil:
		default:
			t.Errorf("%s took effect %d times, and returned %v", name, count, err)
		}
	}
	must(t, server.Shutdown(t.Context()))
}
