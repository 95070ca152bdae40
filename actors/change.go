package actors

import (
	"fmt"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/typed"
	"github.com/keepblox-go/keepblox/wire"
)

// atomically runs a change of the live data, and rolls it back unless it returns nil.
func (p *profile[T]) atomically(change func() error) error {
	return p.atomicallyFrom(new(codec.Rollback[T]), change)
}

func (p *profile[T]) atomicallyFrom(rollback *codec.Rollback[T], change func() error) error {
	returned := false
	defer func() {
		if !returned {
			p.mailbox.Post(callbackExited{})
		}
	}()
	var err error
	task.Callback(func() { err = p.live.AtomicallyFrom(rollback, change) })
	returned = true
	if err == nil {
		p.live.changed()
	}
	return err
}

// applyDurably applies a change that will be acknowledged as stored. So it also rolls back a
// result that could not be stored. A write that copies the data must follow.
func (p *profile[T]) applyDurably(change typed.Change[T]) error {
	return p.changeForGame(func() error { return p.applyChecked(change) })
}

// changeForGame runs a change that the library makes on the game's behalf, and that the game's own copy of the
// player's state lacks. It sees to it that neither an engine nor OnSaving overwrites the change with that state.
func (p *profile[T]) changeForGame(change func() error) error {
	var before codec.Value[T]
	if p.store.Hooks.Saving != nil {
		before = p.copyData(false)
		defer p.recycle(before)
	}
	if err := change(); err != nil {
		return err
	}
	p.engine.noteChanged()
	if before.Data != nil {
		task.Callback(func() { p.hooks.protect(p.live.EditsSince(before)) })
	}
	return nil
}

func (p *profile[T]) applyChecked(change typed.Change[T]) error {
	p.live.noteTracked(false)
	// The result is compared with a value that is known to be good. Unless an image has one, that takes a copy.
	rollback, image := new(codec.Rollback[T]), p.writer.newestImage()
	var near codec.Value[T]
	before := rollback.Before
	useImage := p.store.Backend.Traits.Edits && !p.checking() && p.store.Codec.Comparable(image)
	if !useImage {
		near = p.copyData(false)
		before = codec.Known(near)
		defer p.recycle(near)
	}
	var state wire.SessionState
	var tracked bool
	err := p.atomicallyFrom(rollback, func() (err error) {
		var ran bool
		state, ran, err = change.Apply(&p.live.Live, p.live.state)
		if err != nil || !ran {
			return err
		}
		if useImage {
			tracked = p.canWrite() && p.track()
			near = image.Value
		}
		return p.checkStorable(image, near, tracked, before, state)
	})
	if err == nil {
		p.live.setStateDurably(state)
		p.live.noteTracked(tracked)
	}
	return err
}

// checkStorable refuses a change of the live data, if it could not be stored beside state. near is the value
// to compare it with, and tracked says that they are equal.
func (p *profile[T]) checkStorable(
	image *codec.Image[T], near codec.Value[T], tracked bool, before codec.Before[T], state wire.SessionState,
) error {
	limit := p.store.DataLimit(p.writer.record.Record, state)
	unsavedBytes := 0
	if good := p.snapshots.last; good != nil {
		unsavedBytes = good.Size()
	}
	// Far from the limit, it is enough to check the change. Near it, play since the last beat could
	// make the difference, so all of the data is encoded.
	if p.snapshots.checkErr == nil && image.Text.StoredSize()+unsavedBytes < limit/2 {
		if tracked {
			near = p.live.Value
		}
		return p.store.Codec.CheckChange(image, near, before, p.live.Value, limit-unsavedBytes)
	}
	_, err := p.store.Codec.EncodeChange(before, p.live.Value, limit, nil)
	return err
}

// keepGoodCopy copies the result of a durable call whose write has to wait. Play may turn a value
// bad meanwhile, and the good value that is then stored for it must already include the call.
func (p *profile[T]) keepGoodCopy() {
	if p.live.needsGoodCopy {
		p.live.setGoodValues(p.store.Codec.Admitted(p.copyData(true), p.live.changes))
	}
}

// noteCheck notes the result of checking a copy of the data.
func (p *profile[T]) noteCheck(refusal error) {
	p.snapshots.noteCheck(refusal, p.store.Runtime)
	if refusal != nil {
		p.reportOnce("refused", codec.Topic(refusal), fmt.Errorf("not saved: %w", refusal))
	}
}
