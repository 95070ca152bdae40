package transact

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/trade"
	"github.com/keepblox-go/keepblox/wire"
)

// errRepeat ends an attempt that has found its call stored.
var errRepeat = errors.New("the call is a repeat")

// proofIDs returns the call's own ids if it has one party. Several parties also list an id that names them all.
func (t *transaction) proofIDs() []string {
	if len(t.members) == 1 || len(t.IDs) == 0 {
		return t.IDs
	}
	return []string{wire.Trade{Parties: trade.Addresses(t.keys())}.AmongID(t.IDs[0])}
}

// findStoredRepeat looks for the call in the records that have been read. A repeat then disturbs no session.
func (a *attempt) findStoredRepeat() error {
	if len(a.IDs) == 0 {
		return nil
	}
	if err := a.eachOther(func(s *stored) error { return s.findIDs(a.proof, a.IDs) }); err != nil {
		return err
	}
	first := slices.IndexFunc(a.others, func(p *part) bool { return p.stored.hasProof })
	if first < 0 {
		a.unproven = false // a commit that had landed would have listed the ids on every key
		return nil
	}
	// The caller is told "stored", so a failover must not be able to undo what was read.
	s := a.others[first].stored
	undone := func(commit.Found, bool) (commit.Write, error) { return commit.Write{}, errStale }
	if _, err := once.CommitCall(s.op, s.key, a.proof, undone); err != nil {
		return a.about(s.member, err)
	}
	a.letGo()
	a.followUp(false)
	return errRepeat
}

// findIDs looks for a call's ids in the record as it is stored.
func (s *stored) findIDs(proof, ids []string) error {
	uses, err := s.lookup.FindEach(s.op, s.key, once.ListsOf(s.found.Record), [][]string{proof, ids})
	if err == nil {
		s.hasProof, s.hasID = uses[0] == once.Used, uses[1] != once.Unused
	}
	return err
}

// checkIDs asks every party, now that no other transaction can reach the sessions. If only some parties have had
// the id, to go on would pay those again, and to return nil would pass the others over. So that is an error.
func (a *attempt) checkIDs() error {
	if len(a.IDs) == 0 {
		return nil
	}
	if err := a.findStoredRepeat(); err != nil { // a loan may have stored more ids
		return err
	}
	ids, n := slices.Compact(slices.Concat(a.proof, a.IDs)), len(a.sides)
	applied := make([]bool, len(ids)*n)
	err := task.Each(a.op.Runtime, len(applied), ops.FanOut, func(i int) (err error) {
		applied[i], err = a.sides[i%n].side.Applied(a.op.Context(), ids[i/n])
		return err
	})
	var used *part
	if first := slices.Index(applied, true); first >= n {
		used = a.sides[first%n]
	} else if first >= 0 {
		return errRepeat
	}
	for _, p := range a.others {
		// The id may also have come with a dead holder's play, or with the mail that was just applied.
		if p.stored.hasID || slices.ContainsFunc(a.IDs, p.stored.copy.State().Receipts.Has) {
			used = cmp.Or(used, p)
		}
	}
	a.listsOnly = used != nil
	if err != nil || used == nil || len(a.parts) == 1 {
		return err
	}
	return fmt.Errorf("%w: the id has taken effect on %s, but not in a transaction among these same keys; "+
		"repeat the first call as it was, or give this one an id of its own", errs.ErrInvalid, used.key)
}

// trimIDs archives the old ids of a key that has no session to do that.
func (s *stored) trimIDs() (err error) {
	if s.loan != nil {
		return nil
	}
	old := s.found.IDs(wire.ReceiptIDs).Overflow()
	s.next, err = once.Trim(s.op, s.key, s.found, s.next, wire.ReceiptIDs, old)
	if errors.Is(err, commit.ErrAgain) {
		return errStale
	}
	return err
}
