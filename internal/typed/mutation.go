package typed

import (
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/wire"
)

// Change is something that changes live data and its session state together: a [Mutation], or a
// batch of letters.
type Change[T any] interface {
	// Apply returns the session state that goes with the changed data, and whether any of the game's
	// code has run on it. After an error the data may be half changed, so the caller must roll it back
	// or throw it away.
	Apply(live *codec.Live[T], state wire.SessionState) (next wire.SessionState, ran bool, err error)
}

// Mutation is a game's change to its data, together with what must be stored beside that change.
// Updates, edits, purchases, transfers and letters are all mutations.
type Mutation[T any] struct {
	// Change is the game's callback. If it is nil, the data is left alone.
	Change func(*T) error
	// IDs, as the receipts list them, make a repeat harmless. There may be none.
	IDs []string
	// Outbox, if not nil, collects the parcels that Change sends.
	Outbox *mail.Outbox

	letter *wire.Letter // the letter that the mutation handles, if any
}

// Repeated returns what is left to do of a mutation that has taken effect under one of its ids.
func (m Mutation[T]) Repeated() Mutation[T] { return Mutation[T]{IDs: m.IDs, letter: m.letter} }

// Apply runs the mutation, unless one of its ids is among the state's recent ones.
func (m Mutation[T]) Apply(live *codec.Live[T], state wire.SessionState) (wire.SessionState, bool, error) {
	if m.Change == nil || slices.ContainsFunc(m.IDs, state.Receipts.Has) {
		return m.Repeated().noteIn(state), false, nil
	}
	change := func() error { return m.Outbox.Collect(state.Outbox, func() error { return m.Change(live.Data) }) }
	if err := task.Guard(func() error { return codec.Run(change, m.Outbox.Parcels, live) }); err != nil {
		return state, true, err
	}
	return m.noteIn(state), true, nil
}

// noteIn returns the session state that goes with the mutation's result.
func (m Mutation[T]) noteIn(state wire.SessionState) wire.SessionState {
	if m.letter != nil {
		state = state.WithHandled(*m.letter, "")
		if m.letter.Label.From != nil {
			// A returned transfer has the id that it left with, and must not look like that exchange.
			state = state.WithExchange(fmt.Sprint(m.letter.Label.ID, m.letter.Index))
		}
	}
	return state.WithReceipts(m.IDs...).WithParcels(m.Outbox.Parcels())
}
