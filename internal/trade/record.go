// Package trade makes a transaction on a back end that writes one key at a time, as Roblox does.
//
// That takes three round trips. The coordinator creates a trade record, which says "open". Each profile then
// stores its new data with a journal, which names the record and says how to undo the change. Last, the record is
// changed to "done", and that one write commits the trade.
//
// The package guarantees that all sides keep the trade or none does. It relies on whoever takes a key with a journal
// to call [Decide] first, and to undo the change unless the trade committed.
package trade

import (
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// ErrAborted means that another server has taken one of the keys, and that nothing is stored.
var ErrAborted = fmt.Errorf("aborted: %w", errs.ErrLost)

// Record is a trade record as its coordinator knows it.
type Record struct {
	key     services.Key
	parties []services.Key
	version services.Version // once the record is known to exist
}

// NewRecord names the record of a new trade.
func NewRecord(c ops.Client, parties []services.Key) *Record {
	name := names.TradePrefix(c.Server) + task.NewID(c.Runtime)
	return &Record{key: c.Beside(parties[0].Store, names.TradesSuffix, name), parties: parties}
}

// Journal returns a journal that names the record.
func (r *Record) Journal() wire.Journal {
	return wire.Journal{ID: r.key.Name, Store: r.parties[0].Store}
}

// Addresses returns keys as records and ids name them.
func Addresses(keys []services.Key) (all []wire.Address) {
	for _, key := range keys {
		all = append(all, wire.Address{Store: key.Store, Key: key.Name})
	}
	return all
}

func (r *Record) put(op *ops.Op, state wire.TradeState) (commit.Result, error) {
	value := wire.Trade{State: state, At: op.Unix(), Parties: Addresses(r.parties)}.Encode()
	return commit.PutValue(op, r.key, r.version, value, "trade")
}

// Create must come before any party stores its journal. In that order, a
// journal whose record is missing can only mean that the trade was aborted.
func (r *Record) Create(op *ops.Op) error {
	for r.version == "" {
		result, err := r.put(op, wire.TradeOpen)
		if errors.Is(err, services.ErrConflict) { // an earlier try has landed
			result.Found, err = commit.ReadAny(op, r.key)
		}
		if err != nil {
			return err
		}
		r.version = result.Version
	}
	return nil
}

// Commit moves the record to "done". sessions are those of the parties. It returns ErrAborted if another server has
// taken one of the keys and deleted the record first. After any other error the outcome is unknown.
func (r *Record) Commit(op *ops.Op, sessions []wire.Session) error {
	result, err := r.put(op, wire.TradeDone)
	switch {
	case ops.Rejected(err) && !result.InDoubt():
		return ErrAborted
	case ops.Rejected(err):
		return r.findOutcome(op, sessions)
	}
	return err
}

// findOutcome follows a commit whose answer was lost, and returns nil if the trade committed.
func (r *Record) findOutcome(op *ops.Op, sessions []wire.Session) error {
	if committed, err := decide(op, r.key); committed || err != nil {
		return err
	}
	// The record is gone. Either the trade was aborted, or it committed and others have cleaned up
	// since. A committed record outlives all of its journals, and a party that still holds its key
	// still has its journal. So one such party proves an abort.
	for i, session := range sessions {
		found, err := commit.ReadAny(op, r.parties[i])
		if err != nil {
			return err
		}
		if found.HeldBy(session) {
			return ErrAborted
		}
	}
	return errs.ErrLost
}

// Remove deletes the record in the background, once no journal needs it. Each of cleared is resolved when a party's
// journal is gone.
func (r *Record) Remove(c ops.Client, committed bool, cleared []*task.Future) {
	c.Background(func() {
		journalsGone := committed
		for _, journal := range cleared {
			if committed {
				_, err := journal.Wait(c.Life, c.Runtime)
				journalsGone = journalsGone && err == nil
			}
		}
		c.GoOp(func(op *ops.Op) { _ = clean(op, r.key, journalsGone) }) // a record left behind does no harm
	})
}
