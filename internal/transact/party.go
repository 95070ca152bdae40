package transact

import (
	"context"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Party is one key in one call of [Run], whatever the type of its data.
type Party interface {
	Location() (ops.Client, services.Key)
	IsDocument() bool
	// Outbox collects the mail that the callback sends from this key.
	Outbox() *mail.Outbox

	// Side returns a new side of the session that has the key open on this server, or nil if there is none.
	// journaled says that it will store a journal.
	Side(ctx context.Context, journaled bool) (Side, error)

	// The rest are for a key that is not open here.

	// CanBorrow makes those checks of a held record that need no decoding, before its holder is disturbed.
	CanBorrow(r wire.Record) error
	// Open decodes a record. Unless that is lent, it applies the waiting mail.
	Open(op *ops.Op, r wire.Record, how Opening) (Copy, error)
	// Stored follows a call that has succeeded, unless the key is held. written is nil if the call was a repeat.
	// It returns what the caller should wait for.
	Stored(written *wire.Record) (await func(context.Context))
}

// Opening says why a record is opened.
type Opening struct {
	Lent bool
	// IsEdit says that the call must not overtake a purchase among the letters up to the index Mail. IDs are its own.
	IsEdit bool
	Mail   int64
	IDs    []string
}

// Staged is a party's data for the callback.
type Staged interface {
	Live() codec.Party
	// State is the session state that goes with the data before the callback.
	State() wire.SessionState
}

// Effects are what a transaction adds to one party's session state.
type Effects struct {
	IDs []string
	// Exchange is empty if the transaction has no other party.
	Exchange string
	Parcels  []wire.Parcel
}

// AddTo returns a session state with the effects.
func (e Effects) AddTo(state wire.SessionState) wire.SessionState {
	state = state.WithReceipts(e.IDs...).WithParcels(e.Parcels)
	if e.Exchange != "" {
		return state.WithExchange(e.Exchange)
	}
	return state
}

// Copy is the decoded record of a key that is not open on this server.
type Copy interface {
	Staged
	// Encode checks the data, and returns the record that holds it. edits, unless nil, lead there from the data
	// that was opened.
	Encode(effects Effects) (next wire.Record, edits []byte, err error)
}

// Side is the part of a session on this server. Its data is staged from Begin until End.
type Side interface {
	Staged
	Session() wire.Session
	// Applied reports whether an id is stored in the profile.
	Applied(ctx context.Context, id string) (bool, error)
	// Begin freezes the profile and stages a copy of its data. If another call has used one of the ids
	// meanwhile, it reports that instead.
	Begin(ctx context.Context, ids []string) (idUsed bool, err error)
	// CheckUntouched undoes and refuses a change that the callback made to the live data.
	CheckUntouched() error
	// Encode checks and encodes the staged data. If the side is journaled, it completes the journal.
	Encode(effects Effects, journal wire.Journal, pause func()) error
	// Unfreeze lets the profile go on at once, before anything is written. Any task may call it, and End still follows.
	Unfreeze()
	// Write stores the staged data with its journal. If the side is not journaled, it only begins the write.
	Write() *task.Future
	// Begun returns that write, once Write's future is resolved.
	Begun() Write
	// End lets the profile go on. The future is resolved when its journal is gone from its record.
	End(committed bool) *task.Future
	// AwaitPush waits, for a bounded time, until the profile's engine has the outcome.
	AwaitPush(ctx context.Context)
}

// Write is a write that a session has begun and left to the transaction. The session makes no other until the
// transaction has ended, so the commit counts as the session's own.
type Write interface {
	// Base is the record as the session last saw it.
	Base() commit.Stored
	// Decide returns what to store over a record that the session holds.
	Decide(found commit.Found) commit.Write
	// Finish tells the session what its key was last found to hold. The side's End must follow.
	Finish(found commit.Found)
}
