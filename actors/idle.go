package actors

import (
	"sync/atomic"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/registry"
)

// idleChecks is how many times in a row a session must be found unused. Reading the clock in every Mutate would
// cost more than the rest of that call, so a use only sets a flag.
const idleChecks = 4

// idleness finds out that the game has stopped using a session. A use and the decision to release exclude each
// other, so whoever is given the handle has the whole idle time to use it.
type idleness struct {
	state  atomic.Int32
	checks int32 // that have found it unused
}

const (
	used int32 = iota
	unused
	expired
)

// use reports false if it is too late. It needs no turn.
func (i *idleness) use() bool {
	if i.state.Load() == used {
		return true
	}
	i.state.CompareAndSwap(unused, used)
	return !i.isExpired()
}

func (i *idleness) isExpired() bool { return i.state.Load() == expired }

// check reports whether the session is to be released.
func (i *idleness) check() bool {
	if i.state.CompareAndSwap(used, unused) {
		i.checks = 0
		return false
	}
	i.checks++
	return i.checks >= idleChecks && i.state.CompareAndSwap(unused, expired)
}

// checkIdle releases a session that has not been used for the store's idle time. A pin, a trade, an engine and a
// caller that waits for a write each count as use.
func (p *profile[T]) checkIdle() {
	if p.Phase() != registry.Open {
		return
	}
	if p.pinned() || p.trade != nil || p.engine != nil || p.writer.isAwaited() {
		p.idleness.use()
	}
	if p.idleness.check() {
		p.end(errs.ErrIdle)
		return
	}
	p.planIdleCheck()
}

func (p *profile[T]) planIdleCheck() {
	if limit := p.store.IdleRelease; limit > 0 {
		p.schedule.checkIdleAt(p.store.Runtime.Elapsed() + limit/idleChecks + 1)
	}
}
