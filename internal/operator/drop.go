package operator

import (
	"errors"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// ErrNoLetter means that no mail waits under that index.
var ErrNoLetter = errors.New("no such message")

// Drop removes one letter from the queue of a key that nobody is playing.
type Drop struct {
	Key   services.Key
	Index int64
	// Force allows a drop that destroys what was paid for.
	Force bool
}

// Dropped is a letter that is dropped, and whether it goes back to its sender.
type Dropped struct {
	wire.Letter
	GoesBack bool
}

func (d Drop) find(r wire.Record) (wire.Letter, error) {
	i := slices.IndexFunc(r.Mail.Letters, func(l wire.Letter) bool { return l.Body != nil && l.Index == d.Index })
	if i < 0 {
		return wire.Letter{}, d.notWaiting()
	}
	return r.Mail.Letters[i], nil
}

func (d Drop) notWaiting() error {
	return fmt.Errorf("%w: %d is not waiting under that key; it may have been handled or dropped", ErrNoLetter, d.Index)
}

// Preview returns what Run would do if the key were free.
func (d Drop) Preview(op *ops.Op) (dropped Dropped, err error) {
	found, err := offline.Peek(op, d.Key)
	if err == nil {
		dropped.Letter, err = d.find(found.Record)
	}
	if err == nil && isTransfer(dropped.Letter) {
		found, err = commit.ReadAny(op, keyAt(*dropped.Label.From))
		dropped.GoesBack = found.Exists()
	}
	if err != nil {
		return Dropped{}, err
	}
	return dropped, d.refuseLoss(dropped)
}

func (d Drop) refuseLoss(dropped Dropped) error {
	var loss string
	switch label := dropped.Label; {
	case d.Force || dropped.GoesBack:
		return nil
	case label.Returned:
		loss = "this is the player's own transfer, which came back"
	case label.From != nil:
		loss = "this is a transfer whose sender no longer exists"
	case label.Receipt != "":
		loss = fmt.Sprintf("this is the paid receipt %q", label.Receipt)
	default:
		return nil
	}
	return fmt.Errorf("%s, so dropping it destroys what it holds; %w", loss, ErrNeedsForce)
}

// Run drops the letter. It also finishes any earlier drop that was cut short.
func (d Drop) Run(op *ops.Op) (Dropped, error) {
	// The first step of giving back writes to this key too, so it cannot be part of the decision.
	dropped, refusal := d.Preview(op)
	if refusal == nil && dropped.GoesBack {
		var ready []wire.Letter
		ready, refusal = readyToReturn(op, []wire.Letter{dropped.Letter})
		dropped.GoesBack = len(ready) > 0
	}
	if refusal != nil && !errors.Is(refusal, ErrNoLetter) {
		return Dropped{}, refusal
	}
	change := func(r wire.Record) (wire.Record, error) {
		letter, err := d.find(r)
		switch {
		case err != nil || refusal != nil:
			return r, d.notWaiting()
		case dropped.GoesBack:
			return r.Bounced(letter), nil
		}
		return WithoutLetter(r, letter, "an operator dropped it from the mail"), d.refuseLoss(dropped)
	}
	record, err := Update(op, d.Key, offline.Update{Cause: "drop", Change: change})
	holder, held := record.Holder()
	if held && errors.Is(err, errs.ErrInUse) && !errors.Is(err, errs.ErrUnknownOutcome) {
		return Dropped{}, fmt.Errorf("%w on server %q, which may have handled the message already; "+
			"drop it when the player has left", errs.ErrInUse, holder.Server)
	}
	if err == nil && dropped.GoesBack || errors.Is(err, ErrNoLetter) {
		if err := flushReturns(op, d.Key); err != nil {
			return Dropped{}, fmt.Errorf("%w; a dropped transfer may not have gone back yet, so run it again: %w",
				err, errs.ErrUnknownOutcome)
		}
	}
	return dropped, err
}
