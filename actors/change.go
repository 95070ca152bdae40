package actors

import (
	"fmt"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/wire"
)

func (p *Profile[T]) changed() {
	p.changes++
	if !p.dirty.Load() {
		p.dirty.Store(true)
	}
}

func (p *Profile[T]) changeState(sessionState wire.SessionState) {
	p.changed()
	p.state, p.stateAt = sessionState, p.changes
}

// transact runs a callback, and puts the data back unless it returns nil.
func (p *Profile[T]) transact(change func() error) (err error) {
	returned := false
	defer func() {
		if !returned {
			// The callback ended its goroutine, and so cut short the step that called it.
			p.mailbox.Post(result(func() {}))
		}
	}()
	err = p.live.Atomically(change)
	returned = true
	if err == nil {
		p.changed()
	}
	return err
}

// run runs the game's callback on live data. outbox, which may be nil, collects its mail.
func run[T any](live *codec.Live[T], outbox *ops.Outbox, change func(*T) error) error {
	return task.Guard(func() error {
		return codec.Run(func() error { return change(live.Data) }, outbox.Parcels, live)
	})
}

// transactDurably is transact for a change that is to be acknowledged as stored,
// so it also refuses a result that could not be. sessionState returns what is stored beside it.
func (p *Profile[T]) transactDurably(outbox *ops.Outbox, change func(*T) error, sessionState func() wire.SessionState) error {
	before := p.copyLive()
	defer p.recycle(before)
	err := p.transact(func() error {
		if err := run(&p.live, outbox, change); err != nil {
			return err
		}
		return p.admit(before, sessionState())
	})
	p.admitted = p.admitted || err == nil
	return err
}

// admit refuses a change that could not be stored beside this session state.
func (p *Profile[T]) admit(before codec.Value[T], sessionState wire.SessionState) error {
	limit := p.store.DataLimit(p.stored.Record, sessionState)
	// Far from the limit, what the game has added since the last beat cannot matter.
	unsaved := 0
	if good := p.snapshots.good; good != nil {
		unsaved = good.Size()
	}
	if p.snapshots.refusal == nil && len(p.image.Stored)+unsaved < limit/2 {
		return p.store.Codec.Admit(p.image, before, p.live.Value, limit-unsaved)
	}
	_, err := p.store.Codec.EncodeChange(before, p.live.Value, limit, nil)
	return err
}

// keepAdmitted copies the result of a durable call whose write has to wait. Play
// may turn a value bad meanwhile, and what is stored for it must still hold the call.
func (p *Profile[T]) keepAdmitted() {
	if p.admitted {
		p.live.Good = p.store.Codec.Admitted(p.copyForCheck(), p.changes)
	}
}

// saving gives the game its last word before a capture.
func (p *Profile[T]) saving(final bool) {
	hook := p.store.Hooks.Saving
	if hook == nil || p.inSaving || !final && p.Phase() != ops.Open {
		return
	}
	p.inSaving = true // for good, if the hook ends its goroutine
	err := p.transact(func() error {
		return task.Guard(func() error {
			hook(p.key.Name, p.live.Data, p.reason)
			return nil
		})
	})
	p.inSaving = false
	if err != nil {
		p.report("hook", "OnSaving", fmt.Errorf("OnSaving was undone: %w", err))
	}
}

// show puts a record's data in the place of torn data.
func (p *Profile[T]) show(r wire.Record) {
	c := p.store.Codec
	if image, err := c.Open(r); err == nil {
		p.live = c.Live(image.Value)
	} else {
		p.live = c.Live(codec.Value[T]{Data: c.Clone(codec.Value[T]{Data: c.Template}), Good: p.live.Good})
	}
}
