package trade

import (
	"errors"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// This file has the coordinator's writes of the trade record, on a back end without transactions.

// createRecord must come before any party stores its journal. In that order, a
// journal whose record is missing can only mean that the trade was aborted.
func (t *coordinator) createRecord(op *ops.Op) error {
	t.created = true
	for t.version == "" {
		result, err := commit.PutValue(op, t.key, "", t.record(wire.TradeOpen).Encode(), "trade")
		if errors.Is(err, services.ErrConflict) { // an earlier try has landed
			result.Found, err = commit.ReadAny(op, t.key)
		}
		if err != nil {
			return err
		}
		t.version = result.Version
	}
	return nil
}

// commitByRecord moves the trade record to "done". It returns errAborted if another server has taken one of
// the keys and deleted the record first.
func (t *coordinator) commitByRecord(op *ops.Op) error {
	result, err := commit.PutValue(op, t.key, t.version, t.record(wire.TradeDone).Encode(), "trade")
	switch {
	case err == nil:
		return nil
	case ops.Rejected(err) && !result.InDoubt():
		return errAborted
	case ops.Rejected(err):
		err = t.findOutcome(op)
	}
	if err == nil || errors.Is(err, errAborted) {
		return err
	}
	return t.abandon(err)
}

// findOutcome follows a commit whose answer was lost, and returns nil if the trade committed.
func (t *coordinator) findOutcome(op *ops.Op) error {
	if committed, err := decide(op, t.key); committed || err != nil {
		return err
	}
	// The record is gone. Either the trade was aborted, or it committed and others have cleaned up
	// since. A committed record outlives all of its journals, and a party that still holds its key
	// still has its journal. So one such party proves an abort.
	for i, party := range t.parties {
		found, err := commit.ReadAny(op, t.keys[i])
		if err != nil {
			return err
		}
		if found.HeldBy(party.Session()) {
			return errAborted
		}
	}
	return errs.ErrLost
}
