package admin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// SendOptions qualify a message.
type SendOptions struct {
	// ID makes a repeat harmless, as keepblox.WithID does. The default is a new
	// id, which an error of unknown outcome names.
	ID string
	// Receipt makes the message a purchase, as keepblox.AsReceipt does: it is granted once, whether
	// it comes this way, from the game, or both. A receipt makes a repeat harmless without an ID.
	Receipt string
}

func (o SendOptions) check() (err error) {
	if o.ID != "" {
		err = names.Check("id", o.ID, maxID)
	}
	if o.Receipt != "" {
		err = cmp.Or(err, names.Check("receipt id", o.Receipt, maxID))
	}
	return err
}

// identity names what a repeat of the message must be sent with.
func (o SendOptions) identity() string {
	if o.ID == "" {
		return fmt.Sprintf("the receipt %q", o.Receipt)
	}
	return fmt.Sprintf("the id %q", o.ID)
}

// Send queues a message of at most 64 KB for the game's OnMessage, for a player
// who is online, offline or has never played.
func (c *Client) Send(ctx context.Context, store, key string, body jsontext.Value, o SendOptions) error {
	err := checkJSON("message", body)
	if err == nil && body.Kind() == 'n' {
		err = invalid("the message is null")
	}
	if o.Receipt == "" {
		o.ID = cmp.Or(o.ID, shortID(c.client.Runtime))
	}
	err = cmp.Or(err, o.check())
	if err != nil {
		return fail("send", services.Key{Store: store, Name: key}, err)
	}
	detail := fmt.Sprintf("a message of %d bytes", len(body))
	_, err = changeKey(ctx, c, sendAction, store, key, detail, func(op *ops.Op, key services.Key) (struct{}, error) {
		err := mail.Send(op, key, mail.FromCaller(o.ID, o.Receipt, nil, bytes.TrimSpace(body)))
		if errors.Is(err, errs.ErrUnknownOutcome) {
			err = fmt.Errorf("%w; send it again with %s, which queues it once at most", err, o.identity())
		}
		return struct{}{}, err
	})
	return err
}
