package wire

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/keepblox-go/keepblox/internal/delta"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/pack"
)

// Journal says that the record's data is the result of a trade that may not
// have committed, and how to get back.
type Journal struct {
	ID     string         `json:"id"`
	Store  string         `json:"in,omitzero"` // whose trade store holds the trade; empty for the record's own
	Count  int64          `json:"c,omitzero"`
	Undo   jsontext.Value `json:"undo,omitzero"`
	Before jsontext.Value `json:"before,omitzero"` // the original KeepBlox keeps a whole copy
	// If the trade stands, the record lists the caller's id, and the id that ties it to these parties.
	Receipt string `json:"receipt,omitzero"`
	Among   string `json:"among,omitzero"`
}

// Trade is the record whose move from open to done commits a trade. Deleting
// it while it is open aborts the trade: versions never repeat, so no late
// commit can land after that.
type Trade struct {
	State   TradeState `json:"state"`
	Parties []Address  `json:"parties,omitempty"`
	At      int64      `json:"at,omitzero"`
}

// TradeState is a trade's progress. Any other state is an abort.
type TradeState string

// The states that this library writes.
const (
	TradeOpen TradeState = "open"
	TradeDone TradeState = "done"
)

// Encode returns the value to store.
func (t Trade) Encode() []byte { return marshal(t) }

// AmongID is the id by which the parties remember that they had the caller's id together.
func (t Trade) AmongID(listed string) string { return names.AmongID(listed, marshal(t.Parties)) }

// ParseTrade reads a trade record; nil is a missing one.
func ParseTrade(value []byte) (Trade, error) {
	if value == nil {
		return Trade{}, nil
	}
	return parse[Trade](value)
}

// PlayedPast reports whether another session has had the key since the journal was written, and left
// the journal there. Only ProfileStore would. Undoing the trade would then undo that session's play too.
func (r Record) PlayedPast() bool {
	written := r.Meta.Own.Journal.Count
	if written == 0 {
		written = r.Meta.Own.Stamp[0]
	}
	return written != 0 && written != r.Meta.Count
}

// WithTrade returns the session state that goes with the data of a trade that has committed.
func (s SessionState) WithTrade(journal *Journal) SessionState {
	return s.WithReceipts(journal.Receipt, journal.Among).WithExchange(journal.ID)
}

// Settled removes the journal, and undoes the trade unless it stands.
func (r Record) Settled(stands bool, limit int, pause func()) (Record, error) {
	journal, state, data := r.Meta.Own.Journal, r.SessionState(), []byte(r.Data)
	var err error
	switch {
	case stands:
		state = state.WithTrade(journal)
	case journal.Before != nil:
		data, err = r.Repacked(journal.Before, limit, pause)
	case journal.Undo != nil:
		data, err = r.undone(journal.Undo, limit, pause)
	}
	if err != nil {
		return r, err
	}
	return r.WithData(data, int(r.Meta.Own.SchemaVersion), state), nil
}

func (r Record) undone(edits []byte, limit int, pause func()) ([]byte, error) {
	data, err := pack.Expand(r.Data)
	if err != nil {
		return nil, err
	}
	data, err = delta.Apply(data, edits)
	if err != nil {
		return nil, err
	}
	return r.Repacked(data, limit, pause)
}
