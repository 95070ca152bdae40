package transact

import (
	"fmt"
	"slices"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/services"
)

// maxStep is how long one step of an attempt may take while players are frozen, if it runs the game's code or
// waits for that.
const maxStep = 3 * time.Second

var errStalled = fmt.Errorf("%w: aborted, as a callback held the transaction up for over %v", errs.ErrBusy, maxStep)

// unlessStalled runs a step. If that takes too long, the players go on without waiting for it, and the
// transaction is aborted when it does return.
func (a *attempt) unlessStalled(step func() error) error {
	if !slices.ContainsFunc(a.parts, func(p *part) bool { return p.side != nil || p.stored.loan != nil }) {
		return step()
	}
	timer := a.op.Runtime.After(maxStep, func() {
		for _, p := range a.sides {
			p.side.Unfreeze()
		}
		a.unlock() // a session elsewhere takes its loan back by itself
	})
	defer timer.Stop() // the step may end this goroutine
	err := step()
	if inTime := timer.Stop(); !inTime {
		return errStalled
	}
	return err
}

// watched is unlessStalled for a step that has no profile's turn, and so is not timed by a session.
func (a *attempt) watched(key services.Key, step func(pause func()) error) error {
	return a.unlessStalled(func() (err error) {
		a.op.Watchdog.Run(key, "a callback or the check of its result", func(progress func()) {
			err = step(a.op.Pausing(progress))
		})
		return err
	})
}
