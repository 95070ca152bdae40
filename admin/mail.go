package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/offline"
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
	return Letter{l.Index, kind, l.Label.ID, l.Label.Receipt, address(l.Label.From), l.Body}
}

func findLetter(r wire.Record, index int64) (wire.Letter, error) {
	i := slices.IndexFunc(r.Mail.Letters, func(l wire.Letter) bool { return l.Body != nil && l.Index == index })
	if i < 0 {
		return wire.Letter{}, fmt.Errorf("%w: %d is not waiting under that key; it may have been handled or dropped",
			ErrNoLetter, index)
	}
	return r.Mail.Letters[i], nil
}

// PreviewDrop returns the letter that [Client.Drop] would remove if the key were
// free, and changes nothing.
func (c *Client) PreviewDrop(ctx context.Context, store, key string, index int64) (Letter, error) {
	return onKey(ctx, c, "drop", store, key, func(op *ops.Op, key services.Key) (Letter, error) {
		found, err := offline.Peek(op, key)
		if err != nil {
			return Letter{}, err
		}
		letter, err := findLetter(found.Record, index)
		if err != nil {
			return Letter{}, err
		}
		return letterOf(letter), nil
	})
}

// Drop removes a waiting letter and returns it. The history keeps the record
// that held it. What a transfer or a purchase carried goes to nobody, and the
// letter's id stays used up. While a session holds the key, the error matches
// keepblox.ErrInUse: that session may have handled the letter and not saved yet.
func (c *Client) Drop(ctx context.Context, store, key string, index int64) (Letter, error) {
	detail := fmt.Sprintf("message %d", index)
	return changeKey(ctx, c, "drop", store, key, detail, func(op *ops.Op, key services.Key) (Letter, error) {
		var dropped Letter
		drop := func(r wire.Record) (wire.Record, error) {
			letter, err := findLetter(r, index)
			dropped = letterOf(letter)
			return operator.WithoutLetter(r, letter, "an operator dropped it from the mail"), err
		}
		record, err := operator.Update(op, key, offline.Update{Cause: "drop", Change: drop})
		holder, held := record.Holder()
		if held && errors.Is(err, errs.ErrInUse) && !errors.Is(err, errs.ErrUnknownOutcome) {
			err = fmt.Errorf("%w on server %q, which may have handled the message already; "+
				"drop it when the player has left", errs.ErrInUse, holder.Server)
		}
		if err != nil {
			return Letter{}, err
		}
		return dropped, nil
	})
}
