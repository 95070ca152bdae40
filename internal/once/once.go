// Package once makes a change that has an id take effect once on a key, however late it is repeated.
//
// A record lists the recent ids, and the commit that stores a change lists its id. Older ids move to
// the archive, a store with one key for each. The package guarantees that an id whose change is stored
// is always in the list or in the archive, and that no other id is ever archived.
package once

import (
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Commit is [commit.Commit] for a writer without a session. If id is among the key's ids of this
// kind, it succeeds without a decision. Otherwise the decision must list the id in its record. The
// id may be empty.
func Commit(op *ops.Op, kind wire.IDKind, id string, change commit.Change) (commit.Result, error) {
	unlock, err := op.Writers.LockOrPass(op.Context(), op.Runtime, change.Key, op.Config.CallTimeout)
	if err != nil {
		return commit.Result{}, err
	}
	defer unlock()
	if id != "" && change.Repeat == commit.Doubles {
		change.Repeat = commit.Noticed
	}
	decide := change.Decide
	change.Decide = func(found commit.Found) (commit.Write, error) {
		ids := found.IDs(kind)
		if repeated, err := Has(op, change.Key, kind, ids, id); repeated || err != nil {
			return commit.Write{Action: commit.Confirm, MayRewrite: true}, err
		}
		write, err := decide(found)
		if err == nil && write.Action == commit.Put {
			write.Record, err = Trim(op, change.Key, found, write.Record, kind, ids.Overflow())
		}
		return write, err
	}
	return commit.Commit(op, change)
}

// CommitCall is Commit for a caller's change, whose ids take effect once by whichever call. If all of
// them are used, it succeeds without a decision. Otherwise the decision must list them all, and must
// not apply the change if it is told of a repeat.
func CommitCall(
	op *ops.Op, key services.Key, ids []string, decide func(found commit.Found, repeat bool) (commit.Write, error),
) (commit.Result, error) {
	change := commit.Change{Key: key}
	if len(ids) > 0 {
		change.Repeat = commit.Noticed
	}
	change.Decide = func(found commit.Found) (commit.Write, error) {
		use, err := Find(op, key, ListsOf(found.Record), ids)
		if use == Used || err != nil {
			return commit.Write{Action: commit.Confirm, MayRewrite: true}, err
		}
		return decide(found, use == PartlyUsed)
	}
	return Commit(op, wire.ReceiptIDs, "", change)
}

// FindEach is [Find] for several calls, given the ids of each. It asks the archive about them all at once.
func (l *Lookup) FindEach(op *ops.Op, key services.Key, lists Lists, calls [][]string) ([]Use, error) {
	var all Search
	for _, ids := range calls {
		_, search := l.Use(lists, ids)
		all = append(all, search...)
	}
	if err := all.Run(op, key); err != nil {
		return nil, err
	}
	l.Learn(all)
	uses := make([]Use, len(calls))
	for i, ids := range calls {
		uses[i], _ = l.Use(lists, ids)
	}
	return uses, nil
}

// Has reports whether an id is in a key's list or in its archive.
func Has(op *ops.Op, key services.Key, kind wire.IDKind, ids wire.IDs, id string) (bool, error) {
	if id == "" || ids.Has(id) || ids.Archived == 0 {
		return ids.Has(id), nil
	}
	return Archived(op, key, kind, id)
}
