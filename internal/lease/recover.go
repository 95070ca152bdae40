package lease

import (
	"context"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/notice"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/pack"
	"github.com/keepblox-go/keepblox/internal/trade"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Recovery is a record with what its last holder left unfinished: the play in that holder's snapshot
// is applied, or else its trade is settled. Nothing is stored until the write that takes the key, so
// a crash of the new holder cannot lose any of it. Finish must follow that write.
type Recovery struct {
	wire.Record
	key    services.Key
	before wire.Record

	holderGone  bool   // the last holder's process has certainly ended
	noSnapshot  error  // why its snapshot, if it had one, could not be read
	unusable    []byte // a snapshot that does not fit the record
	whyUnusable error
}

// Recover prepares the write that takes a key, once the caller has decided to take it.
func (d *Detector) Recover(op *ops.Op, key services.Key, found commit.Found) (Recovery, error) {
	var snapshot []byte
	origin, unsaved := found.Unsaved()
	holder, held := found.Holder()
	var noSnapshot error
	switch {
	case !unsaved || held && holder.Server == op.Server:
		// No snapshot is owed. A lock of this server's own is left by a claim that never opened, or by
		// a database that was put back to an earlier time, and the beats have nothing for either.
	case held:
		snapshot = d.snapshot
		if !d.beats.Readable() {
			noSnapshot = errBeatsUnread
		} else if d.beats.Lost {
			noSnapshot = errBeatsLost
		}
	default:
		// The original KeepBlox can free a key and note in it whose snapshot is still owed.
		last, err := op.ReadBeat(origin.Server, key)
		if err != nil {
			return Recovery{}, err
		}
		snapshot = last.Snapshot
	}
	recovery, err := ApplyLeftovers(op, key, found.Record, snapshot, trade.Decide)
	recovery.holderGone, recovery.noSnapshot = d.gone, noSnapshot
	return recovery, err
}

// TradeOutcome reports whether the trade of a profile's journal has committed. A writer passes
// [trade.Decide], whose answer is final. A reader passes [trade.Committed], which changes nothing.
type TradeOutcome func(op *ops.Op, profile services.Key, journal *wire.Journal) (bool, error)

// ApplyLeftovers applies a snapshot, which may be nil, if it is newer than the record. Otherwise it settles
// the record's journal, if there is one.
func ApplyLeftovers(op *ops.Op, key services.Key, r wire.Record, body []byte, outcome TradeOutcome) (Recovery, error) {
	recovery := Recovery{Record: r, key: key, before: r}
	if body != nil {
		snapshot, err := wire.ParseSnapshot(body)
		if err == nil && snapshot.Newer(r) {
			recovery.Record, err = r.Recovered(snapshot, op.OfflineDataLimit(r), op.Runtime.Yield)
			if err == nil {
				err = recovery.fit(op)
			}
			if err == nil {
				return recovery, nil
			}
		}
		if err != nil {
			recovery.unusable, recovery.whyUnusable = body, err
		}
	}
	journal := r.Meta.Own.Journal
	if journal == nil {
		return recovery, nil
	}
	var err error
	keep := r.PlayedPast() // undoing the trade would undo what ProfileStore has stored since
	if !keep {
		keep, err = outcome(op, key, journal)
	}
	if err != nil {
		return recovery, fmt.Errorf("settling trade %s: %w", journal.ID, err)
	}
	recovery.Record, err = r.Settled(keep, op.OfflineDataLimit(r), op.Runtime.Yield)
	if err == nil && !keep {
		err = recovery.fit(op)
	}
	if err != nil {
		return recovery, fmt.Errorf("%w: undoing trade %s: %w", errs.ErrSchema, journal.ID, err)
	}
	return recovery, nil
}

// fit compresses recovered data that is within the limit by its length, but not as the back end counts
// it. After an error the recovery is the stored record again.
func (r *Recovery) fit(op *ops.Op) (err error) {
	if !op.Backend.Traits.SpacedValues || pack.Packed(r.Data) {
		return nil
	}
	r.Data, err = op.Repacked(r.before, r.Data)
	if err != nil {
		r.Record = r.before
	}
	return err
}

var (
	errBeatsUnread = errors.New("the last holder's beats could not be read; going on from its last save")
	errBeatsLost   = errors.New("the beat store has lost the last holder's beats; going on from its last save")
)

// Finish follows the write that stored the recovery. It tells the last holder, reports what could
// not be recovered, and cleans up in the background. It does nothing for the zero Recovery.
func (r Recovery) Finish(c ops.Client) {
	if holder, held := r.before.Holder(); held && holder.Server != c.Server && !r.holderGone {
		notice.Reread(c, r.key, r.before)
	}
	if r.noSnapshot != nil {
		c.Report("snapshot", r.key, r.noSnapshot)
	}
	journal := r.before.Meta.Own.Journal
	if journal != nil && r.before.PlayedPast() {
		c.Report("trade", r.key, fmt.Errorf("a ProfileStore session played on after trade %s was interrupted; "+
			"its data is kept as it is, so check the other side", journal.ID))
	}
	if journal == nil && r.unusable == nil {
		return
	}
	c.GoOp(func(op *ops.Op) {
		if r.unusable != nil {
			why := fmt.Errorf("the last holder's snapshot cannot be used (%w); going on from its last save",
				r.whyUnusable)
			Quarantine(op, r.key, r.unusable, why)
		}
		if journal != nil {
			_ = trade.Clean(op, r.key, journal) // if this fails, the rescue of that server tries again
		}
	})
}

// Quarantine copies what cannot be used to where an operator will find it, and reports that.
func Quarantine(op *ops.Op, key services.Key, value []byte, why error) {
	place := op.Beside(key.Store, names.QuarantineSuffix, key.Name)
	copied := wire.Quarantined(value, why.Error(), op.Server, op.Unix())
	// A load may be waiting for the copy, so the first write that fails ends the operation.
	ctx, cancel := context.WithCancel(op.Context())
	defer cancel()
	oneTry := op.NewOp(ctx, ops.PriorityCaller)
	decide := func(commit.Found) (commit.Write, error) {
		oneTry.OnFailure = func(error) { cancel() }
		return commit.Write{Value: copied, Cause: "quarantine", KeepPrevious: true}, nil
	}
	_, err := commit.Commit(oneTry, commit.Change{Key: place, AnyValue: true, Repeat: commit.Harmless, Decide: decide})
	if err != nil {
		op.Report("quarantine", key, fmt.Errorf("%w; copying it to the store %q failed: %w", why, place.Store, err))
		return
	}
	op.Report("quarantine", key, fmt.Errorf("%w; a copy is in the store %q", why, place.Store))
}
