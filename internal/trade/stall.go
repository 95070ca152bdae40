package trade

import (
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/services"
)

// maxStep is how long one step of staging a trade may take. Each runs the game's code or waits for it,
// and meanwhile other players are frozen.
const maxStep = 3 * time.Second

var errStalled = fmt.Errorf("%w: aborted, as a callback held the trade up for over %v", errs.ErrBusy, maxStep)

// unlessStalled runs a step of staging. If that takes too long, the parties go on without waiting for
// it, and the trade is aborted when it does return.
func (t *coordinator) unlessStalled(step func() error) error {
	timer := t.Runtime.After(maxStep, func() {
		for _, party := range t.parties {
			party.Unfreeze()
		}
		for _, unlock := range t.unlocks {
			unlock()
		}
	})
	defer timer.Stop() // the step may end this goroutine
	err := step()
	if inTime := timer.Stop(); !inTime {
		return errStalled
	}
	return err
}

// watched is unlessStalled for a step that has no profile's turn, and so is not timed by a session.
func (t *coordinator) watched(key services.Key, step func(pause func()) error) error {
	return t.unlessStalled(func() (err error) {
		t.Watchdog.Run(key, "a trade's callback or its check", func(progress func()) {
			err = step(t.Pausing(progress))
		})
		return err
	})
}
