package keepblox

import (
	"cmp"

	"github.com/keepblox-go/keepblox/wire"
)

// NewMessage makes a message for a test of an OnMessage handler, which needs no server. Set its other fields as the
// test needs them. [Message.Sent] shows what the handler has sent.
func NewMessage(body any) (Message, error) {
	text, err := encodeBody(body)
	return Message{body: text, out: new(testOutbox)}, fail("new message", "", "", err)
}

// SentMessage is a message that a handler has sent in a test. Its Key is the recipient.
type SentMessage struct {
	Store string
	Message
}

// Sent returns what a handler has put in the Outbox of a message from [NewMessage]. The error is that of the first
// body that could not be sent, which would have failed the handler.
func (m Message) Sent() ([]SentMessage, error) {
	out, ok := m.out.(*testOutbox)
	if !ok {
		return nil, fail("sent", "", m.Key, invalid("the message does not come from NewMessage"))
	}
	return out.sent, fail("sent", "", m.Key, out.err)
}

type testOutbox struct {
	sent []SentMessage
	err  error
}

func (o *testOutbox) Add(to wire.Address, _ *int64, body []byte, err error) {
	o.err = cmp.Or(o.err, err)
	if err == nil {
		o.sent = append(o.sent, SentMessage{to.Store, Message{Key: to.Key, body: body, out: new(testOutbox)}})
	}
}
