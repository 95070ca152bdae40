// Package notice sends hints between servers: "hand this key over", "it is free", "read it again".
//
// A notice may be lost, late or doubled, so it only ever makes things quicker. Whatever it says can
// also be learned from the record. No function here waits for a service.
//
// There are two routes. A message is quick and may be lost. A notice that is left with a server's
// beats takes up to one beat, and arrives as long as that server's beats land.
package notice

import (
	"context"

	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// ByMessage sends a notice to a session through the messaging service.
func ByMessage(c ops.Client, key services.Key, to wire.Session, notice wire.Notice) {
	switch {
	case !c.Backend.Traits.SessionTopics:
		Publish(c, names.ServerTopic(to.Server), encode(key, to, notice))
	case to.ID != "": // ProfileService's sessions have no id, and so no topic
		Publish(c, names.SessionTopic(to.ID), encode(key, to, notice))
	}
}

// ByBeat leaves a notice for the next beat of a session's server.
func ByBeat(c ops.Client, key services.Key, to wire.Session, notice wire.Notice) {
	send(c, func(ctx context.Context) error {
		return c.Backend.Beats.Notify(ctx, to.Server, encode(key, to, notice))
	})
}

// Publish sends a message to a topic.
func Publish(c ops.Client, topic string, payload []byte) {
	send(c, func(ctx context.Context) error { return c.Backend.Messaging.Publish(ctx, topic, payload) })
}

// Reread makes the holder that a record names, if any, read the key again.
func Reread(c ops.Client, key services.Key, r wire.Record) {
	holder, held := r.Holder()
	switch {
	case !held:
	case holder.Server == c.Server:
		if session := c.Sessions.Find(key); session != nil {
			session.Notify(wire.Notice{Count: holder.Count})
		}
	default:
		ByMessage(c, key, holder, wire.Notice{})
		if r.Native() {
			ByBeat(c, key, holder, wire.Notice{})
		}
	}
}

// Freed wakes the servers that were waiting for a session's key.
func Freed(c ops.Client, key services.Key, session wire.Session, waiting []string) {
	for _, server := range waiting {
		Publish(c, names.ServerTopic(server), encode(key, session, wire.Notice{Freed: true}))
	}
}

// send starts a call and ignores its result.
func send(c ops.Client, do func(context.Context) error) {
	if c.Backend.Traits.Outsider {
		return // no other server can hear this client
	}
	c.Chores.Add()
	c.Supervisor.Submit(&ops.Call{
		Priority: ops.PriorityBackground,
		Timeout:  c.Config.CallTimeout,
		Do:       do,
		Done:     func(error) { c.Chores.Done() },
	})
}

func encode(key services.Key, to wire.Session, notice wire.Notice) []byte {
	notice.Count = to.Count
	notice.KeyHash = names.KeyHash(key.Store, key.Name)
	if notice.Again {
		notice.Store, notice.Key = []byte(key.Store), []byte(key.Name)
	}
	return notice.Encode()
}
