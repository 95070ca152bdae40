package typed

import (
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Mutation is a game's change to its data, together with what must be stored beside that change.
// Updates, edits, purchases, transfers and letters are all mutations.
type Mutation[T any] struct {
	// Change is the game's callback. If it is nil, the data is left alone.
	Change func(*T) error
	// ID, as the receipts list it, makes a repeat harmless. It may be empty.
	ID string
	// Outbox, if not nil, collects the parcels that Change sends.
	Outbox *mail.Outbox

	letter *wire.Letter // the letter that the mutation handles, if any
}

// Apply runs the mutation on live data, and returns the session state that goes with the result.
// After an error the data may be half changed, so the caller must roll it back or throw it away.
func (m Mutation[T]) Apply(live *codec.Live[T], state wire.SessionState) (wire.SessionState, error) {
	if m.Change != nil {
		change := func() error { return m.Outbox.Collect(state.Outbox, func() error { return m.Change(live.Data) }) }
		if err := task.Guard(func() error { return codec.Run(change, m.Outbox.Parcels, live) }); err != nil {
			return state, err
		}
	}
	if m.letter != nil {
		state = state.WithHandled(*m.letter, "")
		if m.letter.Label.From != nil {
			// A returned transfer has the id that it left with, and must not look like that exchange.
			state = state.WithExchange(fmt.Sprint(m.letter.Label.ID, m.letter.Index))
		}
	}
	return state.WithReceipt(m.ID).WithParcels(m.Outbox.Parcels()), nil
}

// ErrNoHandler is why a store without OnMessage takes no letter.
var ErrNoHandler = errors.New("mail stays queued, as the store has no OnMessage")

// ForLetter returns the mutation that handles a letter and removes it from the queue. granted says
// that the letter carries a receipt which the key has already had, so it is only removed.
func (s *Store[T]) ForLetter(key services.Key, letter wire.Letter, granted bool) (Mutation[T], error) {
	if granted {
		return Mutation[T]{letter: &letter}, nil
	}
	if s.OnMessage == nil {
		return Mutation[T]{}, ErrNoHandler
	}
	handle := func(data *T) error { return s.OnMessage(key.Name, data, letter) }
	return Mutation[T]{Change: handle, ID: letter.Receipt(), letter: &letter}, nil
}
