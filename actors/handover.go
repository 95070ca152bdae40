package actors

import (
	"slices"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/registry"
	"github.com/keepblox-go/keepblox/wire"
)

// maxWaiting bounds the servers that are told of a release. Any others find out by polling.
const maxWaiting = 8

// handover is who has asked for the session's key.
type handover struct {
	// requestedOf is the load count of the session that the last request was for. A request can come
	// while the claim is still in flight, before this session knows its own count.
	requestedOf int64
	waiting     []string // the servers to tell when the key is free
}

func (h *handover) request(count int64, server string) {
	h.requestedOf = count
	if server != "" && len(h.waiting) < maxWaiting && !slices.Contains(h.waiting, server) {
		h.waiting = append(h.waiting, server)
	}
}

// noticed acts on a notice.
func (p *profile[T]) noticed(n wire.Notice) {
	loading := p.Phase() == registry.Loading
	switch {
	case loading && n.Freed:
		p.load.wakeup.Signal()
	case loading && n.End:
		p.handover.request(n.Count, n.From)
	case n.Freed || !loading && n.Count != p.self.Count: // it is for an earlier session
	case n.End && n.RespectsPins() && p.pinned():
		// The asker finds the pin in the record, and gives up once it sees that this server is alive.
		p.stall.asked.Store(false)
		p.store.Supervisor.BeatNow()
	case n.End:
		p.handover.request(n.Count, n.From)
		// If this server has just been out of touch, the asker may have taken the key meanwhile. The
		// game must then be told of a loss and not of a hand-over, so the record is read first.
		health := p.store.Supervisor.ObserverHealth()
		if health.LastOutage > 0 && health.HealthyFor < p.store.Config.Heartbeat {
			p.writer.wantReread()
		} else {
			p.end(errs.ErrHandedOver)
		}
	default:
		p.writer.wantReread()
	}
}
