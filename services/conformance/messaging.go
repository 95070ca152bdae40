package conformance

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/keepblox-go/keepblox/services"
)

var messagingChecks = []check{
	{"messaging/every subscriber of a topic hears it", everySubscriber},
	{"messaging/topics stay apart", topicsApart},
	{"messaging/the longest topic and message fit", largestMessage},
	{"messaging/cancel ends one subscription", cancelSubscription},
	{"messaging/calls honour their context", messagingContext},
}

type listener struct {
	cancel func()
	mu     sync.Mutex
	heard  []string
}

func (l *listener) messages() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.heard)
}

// listen subscribes with a context that ends at once, which must not end the subscription.
func (t *trial) listen(client *services.Backend, topic string) *listener {
	t.skipIf(t.A.Traits.Outsider, "this client cannot hear others")
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	l := &listener{}
	stop, err := client.Messaging.Subscribe(ctx, t.Prefix+topic, func(payload []byte) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if payload != nil {
			l.heard = append(l.heard, meaning(payload))
		}
	})
	t.ok(err, "Subscribe")
	l.cancel = sync.OnceFunc(stop)
	t.cleanup(l.cancel)
	return l
}

// tell publishes once from A, and waits until the listeners have heard it.
func (t *trial) tell(topic string, payload []byte, listeners ...*listener) {
	t.ok(t.A.Messaging.Publish(t.ctx, t.Prefix+topic, payload), "Publish")
	for _, l := range listeners {
		t.eventually("a subscriber heard "+clip(payload), func() bool {
			return slices.Contains(l.messages(), meaning(payload))
		})
	}
}

func everySubscriber(t *trial) {
	listeners := []*listener{t.listen(t.B, "t"), t.listen(t.B, "t"), t.listen(t.A, "t")}
	t.tell("unheard", number(0))
	for i := range 3 {
		t.tell("t", number(i), listeners...)
	}
	t.tell("t", []byte(`{"text":"\u0000 '\"\\ é 🎮","id":"9007199254740993"}`), listeners...)
}

func topicsApart(t *trial) {
	topics := []string{"a", "A", "ab", "a*", "a%", `a'"/ é`}
	var listeners []*listener
	for _, topic := range topics {
		listeners = append(listeners, t.listen(t.B, topic))
	}
	for i, topic := range topics {
		t.tell(topic, number(i), listeners[i])
	}
	for i, l := range listeners {
		t.sameNames("the messages on "+topics[i], slices.Compact(l.messages()), []string{string(number(i))})
	}
}

func largestMessage(t *trial) {
	stem := strings.Repeat("t", 79-len(t.Prefix))
	l, twin := t.listen(t.B, stem+"a"), t.listen(t.B, stem+"b")
	t.tell(stem+"a", sized(900), l)
	t.tell(stem+"b", number(1), twin)
	t.sameNames("the messages on a long topic", slices.Compact(twin.messages()), []string{string(number(1))})
}

func cancelSubscription(t *trial) {
	leaving, staying := t.listen(t.B, "t"), t.listen(t.B, "t")
	t.tell("t", number(1), leaving, staying)
	leaving.cancel()
	t.tell("t", number(2), staying)
	t.tell("t", number(3), staying)
	t.require(!slices.Contains(leaving.messages(), string(number(2))), "a cancelled subscription heard a later message")
	staying.cancel()
	t.tell("t", number(4), t.listen(t.B, "t"))
}

func messagingContext(t *trial) {
	t.skipIf(t.A.Traits.Outsider, "this client cannot hear others")
	t.fails(t.A.Messaging.Publish(t.cancelled(), t.Prefix, number(1)), context.Canceled, "a cancelled Publish")
	cancel, err := t.A.Messaging.Subscribe(t.cancelled(), t.Prefix, func([]byte) {})
	if err == nil {
		cancel()
	}
	t.fails(err, context.Canceled, "a cancelled Subscribe")
}
