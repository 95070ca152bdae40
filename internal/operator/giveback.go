package operator

import (
	"errors"
	"fmt"
	"slices"

	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/offline"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// A transfer that an operator removes from a queue goes back in three steps, each of which may be repeated:
//
//  1. Its sender's outbox is made to forget it. Until then only the recipient's list of ids keeps it from
//     arriving a second time, and an erase deletes that list.
//  2. One commit moves it from the recipient's queue to the recipient's outbox.
//  3. It is delivered from there like any parcel.
//
// Only the waiting letter says who the sender is, so the first step cannot come later.

// isTransfer reports whether a letter holds what another key has given up.
func isTransfer(letter wire.Letter) bool {
	return letter.Body != nil && letter.Label.From != nil && !letter.Label.Returned
}

// WaitingTransfers returns the transfers in a record's queue.
func WaitingTransfers(r wire.Record) []wire.Letter {
	return slices.DeleteFunc(slices.Clone(r.Mail.Letters), func(letter wire.Letter) bool { return !isTransfer(letter) })
}

// readyToReturn is the first step. It returns those of some transfers whose senders still exist.
func readyToReturn(op *ops.Op, transfers []wire.Letter) ([]wire.Letter, error) {
	var senders []wire.Address
	idsFrom := map[wire.Address][]string{}
	for _, letter := range transfers {
		from := *letter.Label.From
		if idsFrom[from] == nil {
			senders = append(senders, from)
		}
		idsFrom[from] = append(idsFrom[from], letter.Label.ID)
	}
	exists := make([]bool, len(senders))
	err := op.Parallel(len(senders), ops.FanOut, func(op *ops.Op, i int) (err error) {
		exists[i], err = clearOutbox(op, keyAt(senders[i]), idsFrom[senders[i]])
		return err
	})
	return slices.DeleteFunc(slices.Clone(transfers), func(letter wire.Letter) bool {
		return !exists[slices.Index(senders, *letter.Label.From)]
	}), err
}

// clearOutbox returns once the parcels with these ids, which have arrived, are gone from a sender's
// outbox and would not be back after a crash. It reports whether the sender exists.
func clearOutbox(op *ops.Op, sender services.Key, ids []string) (exists bool, err error) {
	for {
		found, err := commit.ReadDurable(op, sender)
		if err != nil {
			return false, err
		}
		parcels := parcelsWith(found.Record, ids)
		cleared := len(parcels) == 0
		switch {
		case cleared:
		case found.Meta.Holder == nil:
			err = mail.Flush(op, sender, parcels)
		default:
			cleared, err = awaitHolder(op, sender, ids)
		}
		if cleared || err != nil {
			return found.Exists(), err
		}
	}
}

// awaitHolder frees a sender whose holder is dead. A live one removes the parcels itself, and its beat
// shows that long before its next save does. awaitHolder reports whether it does by now.
func awaitHolder(op *ops.Op, sender services.Key, ids []string) (cleared bool, err error) {
	if _, err := Free(op, sender); !errors.Is(err, errs.ErrInUse) {
		return false, err
	}
	current, err := offline.Peek(op, sender)
	if err != nil || len(parcelsWith(current.Record, ids)) == 0 {
		return err == nil, err
	}
	if err := op.Pause(op.Config.Heartbeat / 4); err != nil {
		return false, fmt.Errorf("%w while waiting for the server of %q to finish sending its transfer", err, sender)
	}
	return false, nil
}

func parcelsWith(r wire.Record, ids []string) []wire.Parcel {
	isOther := func(parcel wire.Parcel) bool { return !slices.Contains(ids, parcel.ID) }
	return slices.DeleteFunc(slices.Clone(r.Meta.Own.Outbox), isOther)
}

// flushReturns is the third step, for all that a key's outbox gives back. What a sender's queue has no
// room for stays there, until the key's next session or a rescue.
func flushReturns(op *ops.Op, key services.Key) error {
	found, err := commit.ReadDurable(op, key)
	if err != nil {
		return err
	}
	returns := slices.DeleteFunc(slices.Clone(found.Meta.Own.Outbox), func(p wire.Parcel) bool { return !p.Returned })
	return mail.FlushAllThatFit(op, key, returns)
}
