package trade

import (
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/ops"
)

// Write is a write that a session has begun and left to the trade. The session makes no other until the
// trade has ended, so the trade's commit counts as the session's own.
type Write interface {
	// Base is the record as the session last saw it.
	Base() commit.Stored
	// Decide returns what to store over a record that the session holds.
	Decide(found commit.Found) commit.Write
	// Finish tells the session what its key was last found to hold. The participant's End must follow.
	Finish(found commit.Found)
}

// commitTogether stores every party's write in one transaction. It returns errAborted if a party has lost its key.
func (t *coordinator) commitTogether(op *ops.Op) error {
	writes := make([]Write, len(t.parties))
	others := make([]commit.Other, 0, len(t.parties)-1)
	for i, party := range t.parties {
		writes[i] = party.Begun()
		if i > 0 {
			others = append(others, commit.Other{Key: t.keys[i], Base: writes[i].Base()})
		}
	}
	decide := func(found commit.Found) (commit.Write, error) {
		for i, party := range t.parties {
			if !found.Key(i).HeldBy(party.Session()) {
				// A failover could undo this read, so the loss is confirmed before the session ends.
				return commit.Write{Action: commit.Confirm}, nil
			}
		}
		all := make([]commit.Write, len(writes))
		for i, write := range writes {
			all[i] = write.Decide(found.Key(i))
		}
		all[0].Others = all[1:]
		return all[0], nil
	}
	// The sessions' marks tell whether a lost write has landed, so it is never decided again once it has.
	result, err := commit.Commit(op, commit.Change{
		Key: t.keys[0], Base: new(writes[0].Base()), OtherKeys: others,
		AnyValue: true, Repeat: commit.Harmless, Decide: decide,
	})
	switch {
	case result.InDoubt():
		return t.abandon(errors.Join(err, errs.ErrLost))
	case err != nil:
		return fmt.Errorf("aborted: %w", err)
	}
	for i, write := range writes {
		write.Finish(result.Key(i))
	}
	if !result.Landed {
		return errAborted
	}
	return nil
}
