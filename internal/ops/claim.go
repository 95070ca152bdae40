package ops

import (
	"errors"
	"fmt"
	"time"

	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Mode is what a load does about a live holder.
type Mode uint8

// The modes.
const (
	Ask Mode = iota
	Steal
	IfFree
)

// Opener is the typed half of a claim.
type Opener interface {
	// Create makes a profile of a key that has none. With ErrForeign in
	// found's stead, it may convert the value that is there.
	Create(op *Op, found Found, foreign error) (wire.Record, error)
	Readable(r wire.Record) error
	// Open decodes the record, so that what cannot be loaded is never claimed.
	Open(r wire.Record) error
}

// Claim is the operation that takes a key. It runs on the task that called Load.
type Claim struct {
	*Op
	Key    services.Key
	ID     string // of the new session
	Mode   Mode
	Opener Opener
	Wakeup *Wakeup

	watch     failureDetector
	nextLook  time.Duration
	nextTell  time.Duration
	nextNote  time.Duration
	requested bool          // our request may be in the record
	askedAt   time.Duration // when it was first seen there
	asked     bool

	tried    *Found // what the last claim that may have landed was made on
	recovery recovery
}

// LastSaved is when the record was written before this claim.
func (c *Claim) LastSaved() int64 { return c.recovery.before.Meta.Updated }

// Run returns the record as claimed. After an error, GiveUp must follow.
func (c *Claim) Run() (Stored, error) {
	for {
		stored, err := c.step()
		switch {
		case errors.Is(err, errAgain):
		case err != nil && c.ctx.Err() != nil && c.obstacle != nil:
			return stored, fmt.Errorf("%w: %w; it is safe to load again", err, c.obstacle)
		default:
			return stored, err
		}
	}
}

func (c *Claim) step() (Stored, error) {
	found, err := c.Read(c.Key)
	if err != nil && !errors.Is(err, errs.ErrForeign) {
		return Stored{}, err
	}
	if !found.Exists() {
		created, err := c.Opener.Create(c.Op, found, err)
		if err != nil {
			return Stored{}, err
		}
		return c.take(found, recovery{Record: created, key: c.Key})
	}
	holder, held := found.Holder()
	if holder.ID == c.ID {
		if err := c.confirm(c.Key, found.Version); err != nil {
			return Stored{}, err
		}
		c.landed(c.recovery)
		return found.Stored, c.Opener.Open(found.Record)
	}
	if err := c.Opener.Readable(found.Record); err != nil {
		return Stored{}, err
	}
	if held && holder.Server != c.Server {
		if err := c.outlast(&found); err != nil {
			return Stored{}, err
		}
	}
	recovered, err := c.seize(c.Key, found, &c.watch)
	if err != nil {
		return Stored{}, err
	}
	return c.take(found, recovered)
}

func (c *Claim) take(found Found, recovered recovery) (Stored, error) {
	if err := c.Opener.Open(recovered.Record); err != nil {
		return Stored{}, err
	}
	// Sessions archive as they go, unless they are all too short to finish it.
	if old := found.SessionState().Receipts.Backlog(); old != nil {
		if err := c.archiveFrom(c.Key, found, wire.ReceiptIDs, old); err != nil {
			return Stored{}, err
		}
		recovered.Record = recovered.WithReceipts(recovered.SessionState().Receipts.WithoutArchived(old))
	}
	next := recovered.Taken(c.Server, c.ID, c.Supervisor.BeatsReliable(), c.Unix())
	version, err := c.TryPut(c.Key, Stored{next, found.Version}, "claim", true)
	if err == nil || MayLand(err) {
		c.tried, c.recovery = &found, recovered
	}
	if err != nil {
		c.nextLook = 0
		return Stored{}, c.again(err)
	}
	if recovered.before.Meta.Holder != nil {
		c.Observe(Event{Kind: TookOver, Store: c.Key.Store})
	}
	c.landed(recovered)
	return Stored{next, version}, nil
}
