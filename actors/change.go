package actors

import (
	"fmt"

	"github.com/keepblox-go/keepblox/actors/errand"
	"github.com/keepblox-go/keepblox/actors/task"
	"github.com/keepblox-go/keepblox/wire"
)

func (p *Profile[T]) changed() {
	p.changes++
	if !p.dirty.Load() {
		p.dirty.Store(true)
	}
}

func (p *Profile[T]) changeBooks(books wire.Books) {
	p.changed()
	p.books, p.booksAt = books, p.changes
}

// transact runs a callback, and puts the data back unless both it and then
// check, which may be nil, return nil.
func (p *Profile[T]) transact(change func(*T) error, check func(before *T) error) (err error) {
	before, keep := p.copyLive(), false
	defer func() {
		if !keep && err == nil {
			// The callback ended its goroutine, and so cut short the step that called it.
			p.mailbox.Post(result(func() {}))
		}
		if keep {
			p.recycle(before.Data)
			p.changed()
		} else {
			p.live = before
		}
	}()
	err = task.Guard(func() error { return change(p.live.Data) })
	if err == nil && check != nil {
		err = check(before.Data)
	}
	keep = err == nil
	return err
}

// admit refuses a change that could not be stored beside these books.
func (p *Profile[T]) admit(before *T, books wire.Books) error {
	limit := p.store.DataLimit(p.stored.Record, books)
	// Far from the limit, what the game has added since the last beat cannot matter.
	unsaved := 0
	if good := p.snapshots.good; good != nil {
		unsaved = good.Size()
	}
	if p.snapshots.refusal == nil && len(p.image.Stored)+unsaved < limit/2 {
		return p.store.Codec.Admit(p.image, before, p.live, limit-unsaved)
	}
	_, err := p.store.Codec.Seal(p.live, limit, nil)
	return err
}

// saving gives the game its last word before a capture.
func (p *Profile[T]) saving(final bool) {
	hook := p.store.Hooks.Saving
	if hook == nil || p.inSaving || !final && p.Phase() != errand.Open {
		return
	}
	p.inSaving = true // for good, if the hook ends its goroutine
	err := p.transact(func(data *T) error {
		hook(p.key.Name, data, p.reason)
		return nil
	}, nil)
	if p.inSaving = false; err != nil {
		p.report("hook", "OnSaving", fmt.Errorf("OnSaving was undone: %w", err))
	}
}

// show puts a record's data in the place of torn data.
func (p *Profile[T]) show(r wire.Record) {
	if image, err := p.store.Codec.Open(r); err == nil {
		p.live = image.Value
	} else {
		p.live.Data = p.store.Codec.Clone(p.store.Codec.Template)
	}
}
