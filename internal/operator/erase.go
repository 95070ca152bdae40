package operator

import (
	"cmp"
	"context"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/lease"
	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
)

// Deleted is what Delete found.
type Deleted struct {
	Record bool   // the key existed
	Holder string // the server whose session was ended, if any
}

// Delete ends a key's session, delivers the transfers that its player has paid for, and removes the
// key. Versions never repeat, so no late save can land after that.
func Delete(op *ops.Op, key services.Key) (deleted Deleted, err error) {
	last, err := commit.ReadAny(op, key)
	if err != nil {
		return deleted, err
	}
	holder, _ := last.Holder()
	deleted.Holder = holder.Server
	decide := func(found commit.Found) (write commit.Write, err error) {
		switch holder, held := found.Holder(); {
		case found.Version == "":
			return commit.Write{Action: commit.Confirm}, nil
		case held:
			deleted.Holder = holder.Server
			return write, errs.ErrInUse
		case len(found.Meta.Own.Outbox) > 0:
			return write, cmp.Or(mail.FlushStored(op, key), commit.ErrAgain)
		}
		last, deleted.Record = found, true
		return commit.Write{Action: commit.Delete}, nil
	}
	err = lease.Evict(op, key, func() error {
		_, err := commit.Commit(op, commit.Change{Key: key, AnyValue: true, Repeat: commit.Harmless, Decide: decide})
		return err
	})
	if err == nil && deleted.Record {
		mail.Announce(op, key, last.Record)
	}
	return deleted, err
}

// ForgetSnapshot removes a deleted key from one server's beats, and reports whether it was there.
// wasHolder says that this server's session of the key has only just ended.
func ForgetSnapshot(op *ops.Op, key services.Key, server string, wasHolder bool) (found bool, err error) {
	first, err := op.ReadBeat(server, key)
	if err != nil || first.Snapshot == nil && !wasHolder {
		return false, err
	}
	// A beat that was made before the release may still be on its way, and so may the session's last
	// scores. The second beat from now follows both.
	last := first
	for limit := op.Runtime.Elapsed() + 4*first.Interval; last.Seq < first.Seq+2 && op.Runtime.Elapsed() < limit; {
		if beat, verdict := liveness.JudgePulse(last.Pulse); !beat.Found || verdict == liveness.Dead {
			break
		}
		err = op.Pause(last.Interval / 4)
		if err == nil {
			last, err = op.ReadBeat(server, key)
		}
		if err != nil {
			return false, err
		}
	}
	now, err := commit.Read(op, key)
	if holder, _ := now.Holder(); err != nil || last.Snapshot == nil || holder.Server == server {
		return first.Snapshot != nil, err // if the server holds the key now, that is a new player's session
	}
	return true, op.RetryErr(services.Free, func(ctx context.Context) error {
		return op.Backend.Beats.Forget(ctx, server, key)
	})
}
