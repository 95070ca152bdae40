package lease

import (
	"errors"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// GiveUp removes the lock, the request or the new profile that a failed claim may have left. It goes
// on in the background for as long as the server lives, so that a live server never holds a key
// without knowing it. unfinished counts it meanwhile.
func (c *Claim) GiveUp(unfinished *task.WaitGroup) *task.Future {
	undone := new(task.Future)
	if !c.touched {
		undone.Resolve(nil)
		return undone
	}
	unfinished.Add()
	c.Op.Background(func() {
		defer unfinished.Done()
		op := c.Op.NewOp(c.Op.Life, ops.PrioritySave).Reporting("release", c.Key)
		undone.Resolve(c.undo(op))
	})
	return undone
}

func (c *Claim) undo(op *ops.Op) error {
	if err := c.last.Fence(op, c.Key); !ops.Healthy(err) {
		return err
	}
	decide := func(found commit.Found) (commit.Write, error) {
		if holder, _ := found.Holder(); holder.ID == c.ID {
			return c.unclaimed(found.Record), nil
		}
		if !found.AskedBy(op.Server) {
			return commit.Write{Action: commit.Skip}, nil
		}
		age := found.AgeOfLease()
		if found.HeldBy(c.detector.holder) && found.Meta.Own.Lease == c.detector.lease {
			age = c.detector.ageOfLease(op, found)
		}
		return commit.Write{Record: found.Asked("").Aged(age), Cause: "release"}, nil
	}
	_, err := commit.Commit(op, commit.Change{Key: c.Key, Repeat: commit.Harmless, Decide: decide})
	return err
}

// unclaimed returns the write that frees a key which this claim holds, and leaves its data as it was.
func (c *Claim) unclaimed(r wire.Record) commit.Write {
	write, before := commit.Write{Record: r.Freed(), Cause: "release"}, c.replaced
	switch _, recovered := before.Unsaved(); {
	case before.Foreign != nil && r.Mail.Last == 0:
		write.Record = wire.Record{UserIDs: before.Entry.UserIDs, Attributes: before.Entry.Attributes}
		write.Value = before.Entry.Value
	case before.Foreign != nil: // mail has come, and the older system's value has no place for that
	case !before.Exists():
		// The key is not deleted, because a late try of the claim could land on a missing key again.
		write.Record = r.Uncreated()
	case !recovered && before.Meta.Own.Journal == nil:
		write.Record.Data, write.Record.Meta.Own.SchemaVersion = before.Data, before.Meta.Own.SchemaVersion
	}
	return write
}

// FreeOrphanLock answers a request for a key that has no session on this server. A database that was
// put back to an earlier time can hold such a lock. count is the load count that the asker saw.
func FreeOrphanLock(op *ops.Op, key services.Key, count int64) {
	decide := func(found commit.Found) (commit.Write, error) {
		if holder, _ := found.Holder(); holder.Count != count || !isOrphanLock(op.Env, key, holder) {
			return commit.Write{Action: commit.Skip}, nil
		}
		return commit.Write{Record: found.Freed(), Cause: "release"}, nil
	}
	// If this fails, the asker asks again.
	if result, _ := commit.Commit(op, commit.Change{Key: key, Repeat: commit.Harmless, Decide: decide}); result.Landed {
		op.Report("release", key, errors.New("this server held the key without a session, and has freed it"))
	}
}
