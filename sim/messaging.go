package sim

import (
	"context"
	"slices"

	"github.com/keepblox-go/keepblox/services"
)

// messaging is the messaging service as one server reaches it.
type messaging struct{ *Server }

type subscription struct {
	server    *Server
	topic     string
	deliver   func([]byte)
	cancelled bool
	missedBy  *Rule // the last rule that cost it a message
}

func (m messaging) Publish(ctx context.Context, topic string, payload []byte) error {
	c := &call{op: Publish, key: services.Key{Name: topic}, bytes: len(payload)}
	return m.send(ctx, c, func() error {
		publish := func() error { return m.world.storage.Messaging.Publish(instant, topic, payload) }
		switch c.fault.Effect {
		case Drop:
			return nil
		case Double:
			if err := publish(); err != nil {
				return err
			}
		}
		return publish()
	})
}

func (m messaging) Subscribe(ctx context.Context, topic string, deliver func([]byte)) (func(), error) {
	w := m.world
	sub := &subscription{server: m.Server, topic: topic, deliver: deliver}
	unsubscribe := func() {}
	err := m.send(ctx, &call{op: Subscribe, key: services.Key{Name: topic}}, func() error {
		if sub.cancelled {
			return nil
		}
		stop, err := w.storage.Messaging.Subscribe(instant, topic, sub.post)
		if err == nil {
			unsubscribe, w.subscriptions = stop, append(w.subscriptions, sub)
		}
		return err
	})
	cancel := func() {
		sub.cancelled = true
		unsubscribe()
		w.subscriptions = slices.DeleteFunc(w.subscriptions, func(s *subscription) bool { return s == sub })
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return cancel, nil
}

// post sends one subscriber's copy on its way.
func (sub *subscription) post(payload []byte) {
	if w := sub.server.world; !sub.server.Crashed() {
		w.After(w.model.Delivery.draw(w.chance), func() { sub.arrive(payload) })
	}
}

func (sub *subscription) arrive(payload []byte) {
	s, w := sub.server, sub.server.world
	if sub.cancelled || s.Crashed() {
		return
	}
	c := &call{op: Deliver, key: services.Key{Name: sub.topic}, bytes: len(payload)}
	rule := w.ruleFor(s, c)
	send := func() { sub.deliverSoon(payload) }
	effect := rule.fault.Effect
	if effect == Watch {
		s.logCall(c, "arrives", nil)
	} else {
		s.logCall(c, "meets a FAULT: "+effect.String(), nil)
	}
	switch effect {
	case Fail, Hang, Drop:
		sub.missedBy = rule
	case Hold, LandLate:
		w.After(rule.fault.Delay, send)
	case Crash:
		s.Crash()
	case CrashAfter:
		send()
		w.After(1, s.Crash)
	case Double:
		send()
		w.After(w.model.Delivery.draw(w.chance), send)
	default:
		send()
	}
}

// deliverSoon passes a message to the subscriber. A paused server must not get it until it resumes, so the
// delivery goes through that server's own timers.
func (sub *subscription) deliverSoon(payload []byte) {
	sub.server.process.After(0, func() {
		if !sub.cancelled {
			sub.deliver(payload)
		}
	})
}

// reconnect tells subscribers that they missed messages while a rule held. A
// database's client notices a broken connection; Roblox's does not.
func (w *World) reconnect(ended *Rule) {
	if w.model.Rationed {
		return
	}
	for _, sub := range w.subscriptions {
		if sub.missedBy == ended {
			sub.deliverSoon(nil)
		}
	}
}
