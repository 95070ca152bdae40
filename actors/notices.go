package actors

import (
	"errors"
	"slices"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// maxWaiting bounds the servers that are told of a release; the rest poll.
const maxWaiting = 8

func (p *Profile[T]) heard(payload []byte) {
	if notice, err := wire.ParseNotice(payload); err == nil {
		p.Post(ops.Noticed(notice))
	}
}

func (p *Profile[T]) noticed(n wire.Notice) {
	switch {
	case p.Phase() == ops.Loading && n.Freed:
		p.load.wakeup.Signal()
	case p.Phase() == ops.Loading && n.End:
		p.asked = n.Count
		p.await(n.From)
	case p.Phase() == ops.Loading:
		p.writes.recheck = true
	case n.Freed || n.Count != p.self.Count: // meant for an earlier session
	case n.End:
		p.await(n.From)
		if f := p.store.Supervisor.ObserverHealth(); f.Break > 0 && f.Sound < p.store.Config.Heartbeat {
			// The asker may have tired of waiting and taken the key, which is no hand-over.
			p.asked, p.writes.recheck = n.Count, true
		} else {
			p.end(errs.ErrHandedOver)
		}
	default:
		p.writes.recheck = true
	}
}

func (p *Profile[T]) await(server string) {
	if server != "" && len(p.waiting) < maxWaiting && !slices.Contains(p.waiting, server) {
		p.waiting = append(p.waiting, server)
	}
}

// adopt takes in a record that this session still holds.
func (p *Profile[T]) adopt(s ops.Stored) {
	p.stored, p.state = s, p.state.After(s.Mail)
	p.inbox.take(s.Mail)
	if s.AskedByAnother(p.store.Server) {
		p.asked = p.self.Count
		p.await(s.Meta.Asker.Server)
	}
	if p.asked == p.self.Count {
		p.end(errs.ErrHandedOver)
	}
}

// Compare has the session read its record unless that is at this version.
func (p *Profile[T]) Compare(version services.Version) {
	p.mailbox.Deliver(result(func() { p.writes.recheck = p.writes.recheck || p.stored.Version != version }))
}

func (p *Profile[T]) startRecheck() {
	p.writes.busy, p.writes.recheck = true, false
	p.store.Go(func() {
		found, err := p.newOp().ReadDurable(p.key)
		if err == nil || errors.Is(err, errs.ErrForeign) {
			p.mailbox.Deliver(result(func() { p.rechecked(found) }))
		}
	})
}

func (p *Profile[T]) rechecked(found ops.Found) {
	p.writes.busy = false
	switch {
	case !found.HeldBy(p.self):
		p.lost()
	case found.Stamp(p.self) < p.stored.Stamp(p.self):
		// The old version stays in p.stored, so the write meets a conflict and puts it back.
		p.schedule.renew = true
	default:
		p.adopt(found.Stored)
	}
}
