package typed

import (
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/wire"
)

var errNoSender = fmt.Errorf("%w, but it has no sender to go back to; return nil to discard it", errs.ErrBounce)

// bounce is the [Change] that moves a transfer's letter from the queue to the outbox, as a parcel for its sender.
// The handler that asked for it has been undone.
type bounce[T any] struct{ letter wire.Letter }

func (b bounce[T]) Apply(_ *codec.Live[T], state wire.SessionState) (wire.SessionState, bool, error) {
	if label := b.letter.Label; label.From == nil || label.Returned {
		return state, false, errNoSender
	}
	parcels := []wire.Parcel{b.letter.Returned()}
	if err := mail.CheckRoom(state.Outbox, parcels); err != nil {
		return state, false, err
	}
	return state.WithHandled(b.letter, "").WithParcels(parcels), false, nil
}

// refusalOf follows a handler's error. It returns why the letter stays queued, or nil if it has gone back instead.
func (r Round[T]) refusalOf(letter wire.Letter, why error) error {
	if errors.Is(why, errs.ErrBounce) && !errors.Is(why, errs.ErrPanicked) {
		why = r.Try(bounce[T]{letter})
	}
	if why == nil {
		return nil
	}
	return fmt.Errorf("message %d stays queued for a later session: %w", letter.Index, why)
}
