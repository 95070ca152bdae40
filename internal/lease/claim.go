package lease

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Mode is what a claim does about a holder that is alive.
type Mode uint8

// The modes.
const (
	Ask    Mode = iota // ask it to hand over, and wait
	Steal              // take the key at once
	IfFree             // fail with ErrInUse
)

// Opener is the half of a claim that knows the type of the data.
type Opener interface {
	// Create makes the record of a key that has no profile. If the key holds a foreign value, it may
	// convert that.
	Create(op *ops.Op, found commit.Found) (wire.Record, error)
	// Readable makes the checks that need no decoding. It runs before a holder is disturbed.
	Readable(op *ops.Op, r wire.Record) error
	// Open decodes the record. It runs before the write, so what cannot be loaded is never claimed.
	// It returns the record to store, whose data it may have migrated.
	Open(r wire.Record) (wire.Record, error)
	// Reopen decodes the record that was stored, if its data is not what Open last returned.
	Reopen(r wire.Record) error
}

// Claim takes a key for a new session. It runs on the task that called Load.
type Claim struct {
	Op     *ops.Op
	Key    services.Key
	ID     string // of the new session
	Mode   Mode
	Opener Opener
	Wakeup *Wakeup

	evicts   bool // the claim is an operator's, which no pin stops
	detector Detector
	waiting  waiting
	opened   []byte        // the data that the Opener holds
	recovery Recovery      // what the latest try to take the key would store
	replaced *commit.Found // what that try would replace; nil before the first
	last     commit.Result // of the latest commit
	touched  bool          // the record may hold this claim's lock or its request
}

// LastSaved is when the record was written before this claim.
func (c *Claim) LastSaved() int64 { return c.recovery.before.Meta.Updated }

// MayHaveCreated reports whether a claim that has failed may have made a profile, which GiveUp removes.
func (c *Claim) MayHaveCreated() bool { return c.touched && c.replaced != nil && !c.replaced.Exists() }

// Run returns the record as claimed, which the Opener has opened. After an error, GiveUp must follow.
func (c *Claim) Run() (commit.Stored, error) {
	// A claim whose answer was lost may have lost the key again by the time that it is recognised.
	for !c.holdsKey() {
		err := c.commit(c.decide)
		if err != nil && c.Op.Context().Err() != nil && c.Op.Obstacle != nil {
			err = fmt.Errorf("%w; it is safe to load again", err)
		}
		if err != nil {
			return commit.Stored{}, err
		}
	}
	if c.recovery.before.Meta.Holder != nil {
		c.Op.Emit(ops.Event{Kind: ops.TookOver, Store: c.Key.Store})
	}
	c.recovery.Finish(c.Op.Client)
	if bytes.Equal(c.last.Data, c.opened) {
		return c.last.Stored, nil
	}
	// The try that landed was an earlier one than the last that was opened.
	return c.last.Stored, c.Opener.Reopen(c.last.Record)
}

func (c *Claim) holdsKey() bool {
	holder, _ := c.last.Holder()
	return holder.ID == c.ID
}

// commit runs a decision about the key. When that returns errMustAsk, it files a request instead.
func (c *Claim) commit(decide func(commit.Found) (commit.Write, error)) (err error) {
	decideOrAsk := func(found commit.Found) (commit.Write, error) {
		write, err := decide(found)
		if errors.Is(err, errMustAsk) {
			return c.askWrite(found), nil
		}
		return write, err
	}
	change := commit.Change{Key: c.Key, AnyValue: true, Repeat: commit.Harmless, Decide: decideOrAsk}
	c.last, err = commit.Commit(c.Op, change)
	c.touched = c.touched || c.last.Landed || c.last.InDoubt()
	return err
}

// decide returns the write that takes the key, once it may be taken.
func (c *Claim) decide(found commit.Found) (commit.Write, error) {
	recovery, err := c.startingRecord(found)
	if err != nil {
		return commit.Write{}, err
	}
	c.opened = nil
	next, err := c.Opener.Open(recovery.Record)
	if err != nil {
		return commit.Write{}, err
	}
	c.opened = next.Data
	// A session archives its old receipts in the background, but a very short one never finishes.
	// If the list has grown long all the same, the claim does it.
	backlog := found.SessionState().Receipts.Backlog()
	next, err = once.Trim(c.Op, c.Key, found, next, wire.ReceiptIDs, backlog)
	if err != nil {
		return commit.Write{}, err
	}
	c.recovery, c.replaced = recovery, &found
	next = next.Taken(c.Op.Server, c.ID, c.Op.Supervisor.BeatsReliable(), c.Op.Unix())
	session, _ := next.Holder()
	return commit.Write{Record: next, Cause: "claim", KeepPrevious: true, Mark: commit.Mark{Session: session}}, nil
}

// startingRecord returns the record that the new session starts from, once no live server holds it.
func (c *Claim) startingRecord(found commit.Found) (Recovery, error) {
	if !found.Exists() {
		created, err := c.Opener.Create(c.Op, found)
		return Recovery{Record: created, key: c.Key}, err
	}
	if err := c.Opener.Readable(c.Op, found.Record); err != nil {
		return Recovery{}, err
	}
	// The registry gives a key one session, so a lock in this server's name is of a session that is over.
	if holder, held := found.Holder(); held && holder.Server != c.Op.Server {
		if err := c.awaitHolder(found); err != nil {
			return Recovery{}, err
		}
	}
	return c.detector.Recover(c.Op, c.Key, found)
}
