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
	returned := false
	defer func() {
		if !returned {
			p.mailbox.Post(callbackExited{})
		}
	}()
	var err error
	task.Callback(func() { err = p.live.Atomically(change) })
	returned = true
	if err == nil {
		p.live.changed()
	}
	return err
}

// applyDurably applies a change that will be acknowledged as stored. So it also rolls back a
// result that could not be stored.
func (p *profile[T]) applyDurably(change typed.Change[T]) error {
	before := p.copyData(false)
	defer p.live.recycle(before)
	var state wire.SessionState
	err := p.atomically(func() (err error) {
		var ran bool
		state, ran, err = change.Apply(&p.live.Live, p.live.state)
		if err != nil || !ran {
			return err
		}
		return p.checkStorable(before, state)
	})
	if err == nil {
		p.live.setStateDurably(state)
	}
	return err
}

// checkStorable refuses a change from before to the live data, if it could not be stored beside state.
func (p *profile[T]) checkStorable(before codec.Value[T], state wire.SessionState) error {
	limit := p.store.DataLimit(p.writer.record.Record, state)
	unsavedBytes := 0
	if good := p.snapshots.last; good != nil {
		unsavedBytes = good.Size()
	}
	// Far from the limit, it is enough to check the change. Near it, play since the last beat could
	// make the difference, so all of the data is encoded.
	if p.snapshots.checkErr == nil && len(p.writer.image.Stored)+unsavedBytes < limit/2 {
		return p.store.Codec.CheckChange(p.writer.image, before, p.live.Value, limit-unsavedBytes)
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

// copyData is liveData.copy, with the repairs reported.
func (p *profile[T]) copyData(forCheck bool) (copied codec.Value[T]) {
	var repairs []codec.Repair
	task.Callback(func() { copied, repairs = p.live.copy(forCheck) }) // a copy may run the game's marshalers
	p.reportRepairs(repairs)
	return copied
}

// noteCheck notes the result of checking a copy of the data.
func (p *profile[T]) noteCheck(refusal error) {
	p.snapshots.noteCheck(refusal, p.store.Runtime)
	if refusal != nil {
		p.reportOnce("refused", codec.Topic(refusal), fmt.Errorf("not saved: %w", refusal))
	}
}
