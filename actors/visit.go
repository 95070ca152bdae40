package actors

import (
	"cmp"
	"context"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/visit"
)

// This file runs on the engine's thread. engine.go says why.

// visit does all that waits for the engine. Once the handle has ended, it only stops play, which needs no turn.
func (p *profile[T]) visit(a *attachment[T]) {
	if a.handle.Err() != nil {
		p.stopPlay(a)
		return
	}
	if !p.enterForVisit() {
		p.mailbox.Post(visitMissed{})
		return
	}
	defer p.mailbox.Leave()
	a.beginVisit()
	defer p.endVisit(a) // deferred, because the game's code may end this goroutine

	p.updateEngine(a, p.trade != nil || a.callWantsHold())
	if a.handle.Err() == nil {
		p.pullAndChange(a)
	}
	p.updateEngine(a, p.trade != nil)
}

func (p *profile[T]) pullAndChange(a *attachment[T]) {
	apply, err := p.pull(a)
	if err == nil && !p.needsVisit(a) {
		// Only a beat wanted this pull, so the engine need not wait for the rest.
		p.mailbox.PostNext(playCopied{apply})
		return
	}
	apply()
	p.makeCalls(a, err)
	p.mailbox.RunInTurn(enginePulled{err})
}

func (p *profile[T]) endVisit(a *attachment[T]) {
	a.endVisit()
	if a.handle.Err() != nil {
		p.stopPlay(a)
		return
	}
	p.askEngine()
}

// enterForVisit takes the turn, unless a callback keeps it. The engine's other players must not wait for that.
func (p *profile[T]) enterForVisit() bool {
	if p.mailbox.TryEnter() {
		return true
	}
	if p.stall.duration() > 0 {
		return false
	}
	soon, cancel := task.Within(context.Background(), p.store.Runtime, visit.Length)
	defer cancel()
	return p.mailbox.EnterWithin(soon) == nil
}

// updateEngine pushes what is unpushed, and then holds the player or lifts the hold. If either fails, nothing
// is known of the engine's state, so the session ends without another pull.
func (p *profile[T]) updateEngine(a *attachment[T], hold bool) {
	if a.handle.Err() != nil || !a.isBehind(hold) {
		return
	}
	err := errExited
	defer func() {
		if err != nil {
			p.store.Report("engine", p.key, fmt.Errorf("%w: Push or Hold: %w", errs.ErrEngine, err))
			p.mailbox.RunInTurn(engineFailed{})
		}
	}()
	err = task.Guard(func() error {
		if a.unpushed {
			a.Push(p.store.Codec.Clone(p.live.Value)) // the engine may keep parts of it
			a.notePushed()
		}
		if a.held != hold {
			a.noteHeld(hold)
			a.hold(hold)
		}
		return nil
	})
}

// pull copies the engine's play, which apply then brings into the live data. After an error, apply does nothing.
// While a trade is undecided the player is held and the data is frozen, so that counts as a pull that finds no play.
func (p *profile[T]) pull(a *attachment[T]) (apply func(), err error) {
	var change func()
	if p.trade == nil {
		err = task.Guard(func() error {
			staged, err := p.live.takeStaged()
			if err == nil {
				change = staged.Change(a.Pull)
			}
			return err
		})
	}
	a.notePull(err == nil)
	if err != nil {
		err = fmt.Errorf("%w: Pull: %w", errs.ErrEngine, err)
		p.reportOnce("engine", "Pull", err)
		return func() {}, err
	}
	a.noteCurrent(p.store.Runtime.Elapsed())
	return func() {
		if change != nil {
			task.Callback(change) // it may call the methods of the game's types
			p.live.changed()
		}
	}, nil
}

// makeCalls makes waiting calls for a short time. The rest get another visit.
func (p *profile[T]) makeCalls(a *attachment[T], pullErr error) {
	for timeIsUp := p.timeLimit(visit.Length); !timeIsUp(); {
		call := a.takeCall()
		if call == nil {
			return
		}
		err := cmp.Or(a.handle.Err(), pullErr)
		if err != nil {
			call.done.Resolve(err)
			continue
		}
		p.makeCall(a, call)
	}
}

// makeCall answers the caller only once the engine has its change.
func (p *profile[T]) makeCall(a *attachment[T], call *engineCall) {
	err := errExited
	defer func() { call.done.Resolve(err) }()
	err = task.Catch(call.body)
	p.updateEngine(a, a.held)
}

// pulled goes on with the end of the session, if that was waiting for this pull.
func (p *profile[T]) pulled(pullErr error) {
	switch reason := p.lifecycle.endWanted.Load(); {
	case reason == nil:
	case pullErr != nil:
		p.endWithoutPull()
	default:
		p.end(*reason)
	}
}

// stopPlay tells the engine that the session is over.
func (p *profile[T]) stopPlay(a *attachment[T]) {
	if !a.noteStopped() {
		return
	}
	if a.held {
		p.tellEngine("Hold", func() { a.hold(false) })
	}
	p.tellEngine("Stop", func() { a.Stop(a.handle.Err()) })
}

func (p *profile[T]) tellEngine(name string, tell func()) {
	if err := task.Catch(func() { task.Callback(tell) }); err != nil {
		p.store.Report("engine", p.key, fmt.Errorf("%w: %s: %w", errs.ErrEngine, name, err))
	}
}
