package errand

import (
	"context"

	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// tell sends a notice to a session's server by the quick way. Beats carry the sure one.
func (d Desk) tell(key services.Key, to wire.Session, notice wire.Notice) {
	topic := wire.ServerTopic(to.Server)
	if d.Backend.Traits.SessionTopics {
		if topic = wire.SessionTopic(to.ID); to.ID == "" {
			return
		}
	}
	d.Publish(topic, addressed(key, to, notice))
}

func (d Desk) notify(key services.Key, to wire.Session, notice wire.Notice) {
	if !d.Backend.Traits.Outsider {
		d.hint(func(ctx context.Context) error {
			return d.Backend.Beats.Notify(ctx, to.Server, addressed(key, to, notice))
		})
	}
}

// Publish sends a message that may be lost.
func (d Desk) Publish(topic string, payload []byte) {
	if !d.Backend.Traits.Outsider {
		d.hint(func(ctx context.Context) error { return d.Backend.Messaging.Publish(ctx, topic, payload) })
	}
}

// Nudge makes a record's holder read it again.
func (d Desk) Nudge(key services.Key, r wire.Record) {
	holder, held := r.Holder()
	switch {
	case !held:
	case holder.Server == d.Server:
		if session := d.Seats.Find(key); session != nil {
			session.Post(Noticed{Count: holder.Count})
		}
	default:
		d.tell(key, holder, wire.Notice{})
		if r.Native() {
			d.notify(key, holder, wire.Notice{})
		}
	}
}

// TellFreed wakes the servers that were waiting for a session's key.
func (d Desk) TellFreed(key services.Key, session wire.Session, servers []string) {
	for _, server := range servers {
		d.Publish(wire.ServerTopic(server), addressed(key, session, wire.Notice{Freed: true}))
	}
}

func addressed(key services.Key, to wire.Session, notice wire.Notice) []byte {
	if notice.Count, notice.Seat = to.Count, wire.Seat(key.Store, key.Name); notice.Again {
		notice.Store, notice.Key = []byte(key.Store), []byte(key.Name)
	}
	return notice.Encode()
}
