package operator

import (
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/wire"
)

// ErrNeedsForce refuses a change that could destroy or duplicate value.
var ErrNeedsForce = errors.New("it is refused without --force")

// Exchanges says whether a trade or a transfer lies between two versions of a key.
type Exchanges string

// The answers.
const (
	NotExchanged     Exchanges = ""
	Exchanged        Exchanges = "yes"
	MayHaveExchanged Exchanges = "unknown"
)

// ExchangesBetween compares a record, with its unsaved play in it, and the version whose data would replace its own.
func ExchangesBetween(r, other wire.Record) Exchanges {
	switch exchanged, known := r.ExchangedSince(other); {
	case !r.Exists() || !known: // a key that was deleted has lost its mark
		return MayHaveExchanged
	case exchanged:
		return Exchanged
	}
	return NotExchanged
}

// Refusal returns ErrNeedsForce, with the reason, unless there was no exchange.
func (e Exchanges) Refusal() error {
	const harm = "what the player gave away would exist twice, and what they got would be lost"
	switch e {
	case Exchanged:
		return fmt.Errorf("a trade or a transfer lies between the two versions, so %s; %w", harm, ErrNeedsForce)
	case MayHaveExchanged:
		return fmt.Errorf("an older release has written the key or it was deleted, so it cannot be told whether "+
			"a trade or a transfer lies between the two versions; if one does, %s; %w", harm, ErrNeedsForce)
	}
	return nil
}

// Restored returns a record with the data of an old version of it. The load count, the mail and the
// receipts stay as they are, because going back on those would grant things twice.
func Restored(r, old wire.Record, version string, now int64) wire.Record {
	if !r.Exists() { // it was deleted by other means than an erase
		r = r.Created(old.Data, 0, now).Tagged(old.UserIDs, old.KeyAttributes())
		r = r.WithReceipts(union(old.SessionState().Receipts, r.SessionState().Receipts))
		r.Meta.Count = old.Meta.Count
	}
	state := r.SessionState()
	state.Exchange = old.SessionState().Exchange
	r = r.WithData(old.Data, int(old.Meta.Own.SchemaVersion), state)
	r.Meta.Own.Restored = &wire.Restore{From: version, At: now}
	return r
}
