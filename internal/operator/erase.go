package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/lease"
	"github.com/keepblox-go/keepblox/internal/liveness"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Deleted is what Delete found.
type Deleted struct {
	Record   bool   // the key existed
	Holder   string // the server whose session was ended, if any
	Returned int    // how many transfers it set out to give back
}

// Delete ends a key's session, delivers the transfers that its player has paid for, gives back those that
// wait for the player, and removes the key. Versions never repeat, so no late save can land after that,
// and a transfer that arrives meanwhile makes the removal conflict.
func Delete(op *ops.Op, key services.Key) (Deleted, error) {
	last, err := commit.ReadAny(op, key)
	if err != nil {
		return Deleted{}, err
	}
	holder, _ := last.Holder()
	d := deletion{op: op, key: key, Deleted: Deleted{Holder: holder.Server}, returned: map[string]bool{}}
	err = lease.Evict(op, key, func() error {
		_, err := commit.Commit(op, commit.Change{Key: key, AnyValue: true, Repeat: commit.Harmless, Decide: d.decide})
		return err
	})
	if err == nil && d.Record {
		mail.Announce(op, key, d.last)
	}
	d.Returned = len(d.returned)
	return d.Deleted, err
}

// deletion is the state of one call of Delete.
type deletion struct {
	Deleted
	op       *ops.Op
	key      services.Key
	last     wire.Record     // what the key held when it was removed
	returned map[string]bool // by the transfer's id
}

func (d *deletion) decide(found commit.Found) (write commit.Write, err error) {
	holder, held := found.Holder()
	_, unsaved := found.Unsaved()
	transfers := WaitingTransfers(found.Record)
	switch {
	case found.Version == "":
		return commit.Write{Action: commit.Confirm}, nil
	case held:
		d.Holder = holder.Server
		return write, errs.ErrInUse
	case unsaved && len(transfers) > 0: // a snapshot that is still owed may have taken some of them
		_, err = Free(d.op, d.key)
		return write, cmp.Or(err, commit.ErrAgain)
	case len(found.Meta.Own.Outbox) > 0:
		return d.flush(found.Record)
	}
	transfers, err = readyToReturn(d.op, transfers)
	if err != nil {
		return write, err
	}
	if len(transfers) == 0 {
		d.last, d.Record = found.Record, true
		return commit.Write{Action: commit.Delete}, d.keepParcelIDs(found)
	}
	write = commit.Write{Record: found.Record, Cause: "erase", Interim: true}
	for _, letter := range transfers {
		write.Record, d.returned[letter.Label.ID] = write.Record.Bounced(letter), true
	}
	return write, nil
}

// keepParcelIDs confirms the read first, because a failover could undo the arrival of a parcel that it shows.
func (d *deletion) keepParcelIDs(found commit.Found) error {
	if err := commit.CheckDurable(d.op, d.key, found.Version); err != nil {
		return err
	}
	return mail.KeepParcelIDs(d.op, d.key, found.Record)
}

// flush empties the outbox. The player's own transfers that have come back go with the player, so they
// are removed early if there is no room for more of them.
func (d *deletion) flush(r wire.Record) (write commit.Write, err error) {
	err = mail.FlushStored(d.op, d.key)
	if !errors.Is(err, errs.ErrFull) {
		return write, cmp.Or(err, commit.ErrAgain)
	}
	var cameBack []int64
	for _, letter := range r.Mail.Letters {
		if letter.Label.Returned {
			cameBack = append(cameBack, letter.Index)
		}
	}
	if len(cameBack) == 0 {
		return write, fmt.Errorf("a transfer cannot go back to its sender yet: %w", err)
	}
	r.Mail = r.Mail.Without(cameBack)
	return commit.Write{Record: r, Cause: "erase", Interim: true}, nil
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
