package actors

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/internal/task"
)

// Each write of a pinned session says in the record for how much longer it is pinned. A load on another server
// reads that, and fails without asking for the key. So a pin runs out without a write, and means nothing once its
// session has lost the key or its server is dead.

// pins are the reasons for which a session must not be handed over.
type pins struct{ list []*pin }

type pin struct {
	until   time.Duration // by the runtime's Elapsed
	removed atomic.Bool
}

func (p *pins) add(own *pin, now time.Duration) {
	isOver := func(other *pin) bool { return other.removed.Load() || other.until <= now }
	p.list = append(slices.DeleteFunc(p.list, isOver), own)
}

// until is when the last pin runs out, or 0 if there is none.
func (p *pins) until() (last time.Duration) {
	for _, own := range p.list {
		if !own.removed.Load() {
			last = max(last, own.until)
		}
	}
	return last
}

func (p *profile[T]) pinned() bool {
	return p.Phase() == registry.Open && p.pins.until() > p.store.Runtime.Elapsed()
}

// Pin returns once the record says that the session is pinned, and unpin may wait until it no longer does.
func (h *Handle[T]) Pin(limit time.Duration) (unpin func(wait bool), err error) {
	p, now := h.p, h.p.store.Runtime.Elapsed()
	own := &pin{until: now + limit}
	err = h.storePins(func() { p.pins.add(own, now) })
	// The write may have found a request for the key that came before it.
	if reason := p.lifecycle.endWanted.Load(); reason != nil {
		err = *reason
	}
	err = cmp.Or(h.Err(), err)
	if err != nil {
		own.removed.Store(true)
		p.mailbox.Post(pinsChanged{})
		return nil, err
	}
	return func(wait bool) { p.unpin(own, wait) }, nil
}

func (p *profile[T]) unpin(own *pin, wait bool) {
	if own.removed.Swap(true) || own.until <= p.store.Runtime.Elapsed() {
		return
	}
	// If the caller cannot have the turn, as in a callback, the actor makes the write without it.
	if !wait || p.newest.Load().storePins(func() {}) != nil {
		p.mailbox.Post(pinsChanged{})
	}
}

// storePins changes the pins, and waits for the write that stores them.
func (h *Handle[T]) storePins(change func()) error {
	p := h.p
	ctx, cancel := task.Within(context.Background(), p.store.Runtime, p.store.WriteTimeout())
	defer cancel()
	if err := h.enter(ctx); err != nil {
		return err
	}
	change()
	written := p.writer.awaitNext()
	p.handleAndLeave(pinsChanged{})
	return p.await(ctx, written)
}

// pinsChanged makes sure that a write follows, even if the data is unchanged or cannot be stored.
func (p *profile[T]) pinsChanged() {
	p.live.setState(p.live.state)
	p.writer.wantSave()
	p.schedule.renewNow()
}
