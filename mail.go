package keepblox

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/shape"
	"github.com/keepblox-go/keepblox/internal/typed"
	"github.com/keepblox-go/keepblox/wire"
)

// Message is one piece of mail, as a store's OnMessage gets it.
type Message struct {
	// Key is the recipient.
	Key string
	// ID is the sender's [WithID] or, for a transfer, one that the library made.
	ID string
	// Receipt is the sender's [AsReceipt].
	Receipt string
	// FromStore and FromKey name the sender of a transfer.
	FromStore, FromKey string
	// Returned marks the recipient's own transfer, which could not be delivered to
	// FromKey. Handling it like any other gives the contents back.
	Returned bool

	body []byte
	out  outbox
}

func message(key string, letter wire.Letter) Message {
	label := letter.Label
	m := Message{Key: key, ID: label.ID, Receipt: label.Receipt, Returned: label.Returned, body: letter.Body}
	if label.From != nil {
		m.FromStore, m.FromKey = label.From.Store, label.From.Key
	}
	return m
}

// Decode reads the body into what v points to. It refuses fields that v lacks,
// so that an older server leaves a newer kind of message queued. A catch-all
// field takes them only if all that its struct always writes is there too.
//
// The body does not name its type. [Migration.Mail] brings an older one up to date first.
func (m Message) Decode(v any) error {
	if err := shape.DecodeInto(m.body, v); err != nil {
		return fmt.Errorf("%w: the message's body%s", ErrSchema, strings.TrimPrefix(err.Error(), "Data"))
	}
	return nil
}

// JSON returns the body as it is stored.
func (m Message) JSON() []byte { return bytes.Clone(m.body) }

// Outbox sends mail from the recipient, as in [Profile.Transfer]. That is stored in the write that takes this message
// from the queue, so it too is sent exactly once. It reaches FromStore, and the stores that this server has opened.
// Outbox panics outside OnMessage.
func (m Message) Outbox() Outbox {
	if m.out == nil {
		panic(fail("Outbox", "", m.Key, invalid("only a message in OnMessage, or from NewMessage, has one")))
	}
	return Outbox{m.out}
}

// Send queues a message for a player who is online anywhere, offline, or has
// never played, and returns once it is stored. The body is any value that can be
// stored, of at most 64 KB. A queue holds 1,000 messages or 1 MB, and as much again
// for purchases; a full one gives [ErrFull].
//
// To send something that a player gives up, use [Profile.Transfer].
func (s *Store[T]) Send(ctx context.Context, key string, body any, options ...Option) error {
	return s.fail("send", key, send(ctx, &s.inner.Store, key, body, options))
}

func send[T any](ctx context.Context, s *typed.Store[T], name string, body any, options []Option) error {
	o, err := collect(options, true)
	if err != nil {
		return err
	}
	text, err := encodeBody(body)
	if err != nil {
		return err
	}
	op, key, end, err := s.BeginOp(ctx, name)
	if err != nil {
		return err
	}
	defer end()
	return mail.Send(op, key, mail.FromCaller(o.id, o.receipt, new(s.SchemaVersion()), text))
}

func encodeBody(body any) ([]byte, error) {
	text, err := encodeExactly("the message", body)
	switch {
	case err != nil:
		return nil, err
	case string(text) == "null":
		return nil, invalid("the message is nil")
	}
	return text, wire.CheckLetter(text)
}

// Destination is a store that a transfer can go to: a [*Store], a [*Shared], or a [StoreName].
type Destination interface{ Name() string }

// openStore is a destination that is open in this process, and so exists.
type openStore interface{ schemaVersion() int64 }

func (s *Store[T]) schemaVersion() int64  { return s.inner.SchemaVersion() }
func (s *Shared[T]) schemaVersion() int64 { return s.inner.SchemaVersion() }

// StoreName is a store that this server has not opened. A transfer to one that no server has opened,
// and that holds no key, fails with [ErrInvalid]. To check that, the first transfer that names such a
// store is undone, and its callback runs again once the store is found.
type StoreName string

// Name returns the name.
func (n StoreName) Name() string { return string(n) }

// Outbox collects a transfer's messages. It is valid only during the callback.
type Outbox struct {
	inner outbox
}

// outbox is a [mail.Outbox], or the stand-in of [NewMessage].
type outbox interface {
	Add(to wire.Address, version *int64, body []byte, err error)
}

// Send adds a message. If the key or the body is bad, the whole transfer fails
// with that error, so a callback need not check it.
func (o Outbox) Send(to Destination, key string, body any) {
	text, err := encodeBody(body)
	var version *int64
	if store, ok := to.(openStore); ok {
		version = new(store.schemaVersion())
	}
	o.inner.Add(wire.Address{Store: to.Name(), Key: key}, version, text, err)
}

// Transfer takes something from the profile and mails it, to one key or many.
// One write stores the change and the messages, and Transfer returns nil after
// it. Each message then arrives exactly once, even if this server dies and the
// player never returns. One that cannot be delivered comes back to this
// profile's OnMessage, marked Returned. If change fails, nothing happens.
func (p *Profile[T]) Transfer(ctx context.Context, change func(d *T, out Outbox) error, options ...Option) error {
	o, err := collect(options, change != nil)
	if err != nil {
		return p.fail("transfer", err)
	}
	return p.call("transfer", func() error { return p.handle.ApplyAndSave(ctx, transfer(o, p.handle.Store(), change)) })
}

func transfer[T any](o options, from *typed.Store[T], change func(*T, Outbox) error) typed.Mutation[T] {
	out := mail.NewOutbox(from.Client, from.SchemaVersion())
	m := mutation(o, func(d *T) error { return change(d, Outbox{out}) })
	m.Outbox = out
	return m
}
