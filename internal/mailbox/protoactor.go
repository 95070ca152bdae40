package mailbox

import (
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"
)

// Props describes an actor that uses this mailbox.
func (m *Mailbox) Props(a actor.Actor, options ...actor.PropsOption) *actor.Props {
	l := &link{actor: a}
	l.mailbox.Store(m)
	props := actor.PropsFromProducer(func() actor.Actor { return l }, options...)
	return props.Configure(actor.WithMailbox(func() actor.Mailbox { return l }))
}

// link is the actor and the mailbox as protoactor sees them. An actor system with metrics keeps a
// reference to it for ever. So that this does not keep a player's data alive, the link forgets both
// when the actor stops.
type link struct {
	mailbox atomic.Pointer[Mailbox]
	actor   actor.Actor // belongs to whoever has the turn
}

func (l *link) Receive(c actor.Context) {
	l.actor.Receive(c)
	if _, stopped := c.Message().(*actor.Stopped); stopped {
		l.mailbox.Swap(nil).close()
		l.actor = nil
	}
}

func (l *link) RegisterHandlers(invoker actor.MessageInvoker, _ actor.Dispatcher) {
	l.mailbox.Load().invoker = invoker
}

func (l *link) Start() {
	m := l.mailbox.Load()
	m.rt.Go(m.run)
	m.Leave()
}

func (l *link) PostUserMessage(message any) { l.post(envelope{message: message}) }

// PostSystemMessage keeps protoactor's own messages in one order with the rest. It never suspends
// the mailbox of an actor that has failed, because callers must still get the turn to learn of that.
func (l *link) PostSystemMessage(message any) {
	if _, suspends := message.(*actor.SuspendMailbox); !suspends {
		l.post(envelope{message: message, system: true})
	}
}

func (l *link) post(e envelope) {
	if m := l.mailbox.Load(); m != nil {
		m.push(e)
	}
}

func (l *link) UserMessageCount() int {
	m := l.mailbox.Load()
	if m == nil {
		return 0
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.queue.Len()
}
