package admin

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/operator"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Letter is mail that waits for the player.
type Letter struct {
	Index   int64      `json:"index"`
	Kind    LetterKind `json:"kind"`
	ID      string     `json:"id,omitzero"`
	Receipt string     `json:"receipt,omitzero"`
	// From is the sender of a transfer, or whom a returned one was for, as store/key.
	From string         `json:"from,omitzero"`
	Body jsontext.Value `json:"body"`
	// SentBack marks a dropped transfer that goes back to its sender.
	SentBack bool `json:"sentBack,omitzero"`
}

// LetterKind is what a letter carries.
type LetterKind string

// The kinds.
const (
	MessageLetter  LetterKind = "message"
	PurchaseLetter LetterKind = "purchase"
	TransferLetter LetterKind = "transfer"
	ReturnedLetter LetterKind = "returned" // the player's own transfer, which could not be delivered
	EditLetter     LetterKind = "edit"     // an operator's patch that the owner has yet to apply
)

func letterOf(l wire.Letter) Letter {
	kind := MessageLetter
	switch {
	case l.Label.Patch:
		kind = EditLetter
	case l.Label.Returned:
		kind = ReturnedLetter
	case l.Label.Receipt != "":
		kind = PurchaseLetter
	case l.Label.From != nil:
		kind = TransferLetter
	}
	return Letter{
		Index: l.Index, Kind: kind, ID: l.Label.ID, Receipt: l.Label.Receipt, From: address(l.Label.From), Body: l.Body,
	}
}

func droppedLetter(dropped operator.Dropped, err error) (Letter, error) {
	if err != nil {
		return Letter{}, err
	}
	letter := letterOf(dropped.Letter)
	letter.SentBack = dropped.GoesBack
	return letter, nil
}

// PreviewDrop returns what [Client.Drop] would if the key were free, and changes nothing.
func (c *Client) PreviewDrop(ctx context.Context, store, key string, index int64, options ...Option) (Letter, error) {
	return onKey(ctx, c, "drop", store, key, func(op *ops.Op, key services.Key) (Letter, error) {
		return droppedLetter(operator.Drop{Key: key, Index: index, Force: isForced(options)}.Preview(op))
	})
}

// Drop removes a waiting letter and returns it. The history keeps the record that
// held it, and its id stays used up. A transfer goes back to its sender, once.
//
// Dropping a purchase, a returned transfer or a transfer whose sender is gone destroys
// what it holds, so the error matches [ErrNeedsForce]. While a session holds the key, it
// matches keepblox.ErrInUse: that session may have handled the letter and not saved yet.
func (c *Client) Drop(ctx context.Context, store, key string, index int64, options ...Option) (Letter, error) {
	force := isForced(options)
	detail := noteForce(fmt.Sprintf("message %d", index), force)
	return changeKey(ctx, c, "drop", store, key, detail, func(op *ops.Op, key services.Key) (Letter, error) {
		return droppedLetter(operator.Drop{Key: key, Index: index, Force: force}.Run(op))
	})
}
