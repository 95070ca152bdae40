package ops

import (
	"context"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// tell sends a notice to a session's server by the quick way. Beats carry the sure one.
func (client Client) tell(key services.Key, to wire.Session, notice wire.Notice) {
	topic := names.ServerTopic(to.Server)
	if client.Backend.Traits.SessionTopics {
		topic = names.SessionTopic(to.ID)
		if to.ID == "" {
			return
		}
	}
	client.Publish(topic, addressed(key, to, notice))
}

func (client Client) notify(key services.Key, to wire.Session, notice wire.Notice) {
	if !client.Backend.Traits.Outsider {
		client.hint(func(ctx context.Context) error {
			return client.Backend.Beats.Notify(ctx, to.Server, addressed(key, to, notice))
		})
	}
}

// Publish sends a message that may be lost.
func (client Client) Publish(topic string, payload []byte) {
	if !client.Backend.Traits.Outsider {
		client.hint(func(ctx context.Context) error { return client.Backend.Messaging.Publish(ctx, topic, payload) })
	}
}

// NotifyHolder makes a record's holder read it again.
func (client Client) NotifyHolder(key services.Key, r wire.Record) {
	holder, held := r.Holder()
	switch {
	case !held:
	case holder.Server == client.Server:
		if session := client.Sessions.Find(key); session != nil {
			session.Post(Noticed{Count: holder.Count})
		}
	default:
		client.tell(key, holder, wire.Notice{})
		if r.Native() {
			client.notify(key, holder, wire.Notice{})
		}
	}
}

// TellFreed wakes the servers that were waiting for a session's key.
func (client Client) TellFreed(key services.Key, session wire.Session, servers []string) {
	for _, server := range servers {
		client.Publish(names.ServerTopic(server), addressed(key, session, wire.Notice{Freed: true}))
	}
}

func addressed(key services.Key, to wire.Session, notice wire.Notice) []byte {
	notice.Count, notice.KeyHash = to.Count, names.KeyHash(key.Store, key.Name)
	if notice.Again {
		notice.Store, notice.Key = []byte(key.Store), []byte(key.Name)
	}
	return notice.Encode()
}
