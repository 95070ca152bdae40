package typed

import (
	"context"
	"fmt"
	"math"

	"github.com/keepblox-go/keepblox/internal/codec"
	"github.com/keepblox-go/keepblox/internal/commit"
	"github.com/keepblox-go/keepblox/internal/errs"
	"github.com/keepblox-go/keepblox/internal/mail"
	"github.com/keepblox-go/keepblox/internal/names"
	"github.com/keepblox-go/keepblox/internal/notice"
	"github.com/keepblox-go/keepblox/internal/once"
	"github.com/keepblox-go/keepblox/internal/ops"
	"github.com/keepblox-go/keepblox/internal/task"
	"github.com/keepblox-go/keepblox/internal/transact"
	"github.com/keepblox-go/keepblox/services"
	"github.com/keepblox-go/keepblox/wire"
)

// Documents is a store whose keys are never locked. Each commit stores a document's waiting mail, and
// the updates that are waiting on this server.
type Documents[T any] struct {
	Store[T]
	queues updateQueues[T]
}

// Start makes mail that this server delivers to a document take effect at once.
func (d *Documents[T]) Start() {
	d.OnMail.Set(d.Name, func(ctx context.Context, key services.Key) {
		// The sender has other mail to deliver, and the handler may never return. So it waits only briefly.
		applied := new(task.Future)
		d.GoOp(func(op *ops.Op) {
			defer applied.Resolve(nil)
			if err := d.commitAllMail(op, key); err != nil {
				d.Report("message", key, fmt.Errorf("mail stays queued for the next update: %w", err))
			}
		})
		soon, cancel := task.Within(ctx, d.Runtime, 2*d.Config.Heartbeat)
		defer cancel()
		_, _ = applied.Wait(soon, d.Runtime)
	})
}

// Read returns a document with its waiting mail applied, or the template if there is none.
func (d *Documents[T]) Read(ctx context.Context, name string) (*T, error) {
	data, _, err := d.read(ctx, name)
	return data, err
}

func (d *Documents[T]) read(ctx context.Context, name string) (*T, services.Version, error) {
	op, key, end, err := d.BeginOp(ctx, name)
	if err != nil {
		return nil, "", err
	}
	defer end()
	found, err := commit.Read(op, key)
	if err != nil {
		return nil, "", err
	}
	doc, _, err := d.open(op, key, found.Record)
	if err != nil {
		return nil, found.Version, err
	}
	return doc.live.Data, found.Version, nil
}

// open decodes a document and applies its mail. refusals says why each letter that is left was not taken.
func (d *Documents[T]) open(
	op *ops.Op, key services.Key, r wire.Record,
) (doc *decoded[T], refusals []error, err error) {
	missing := !r.Exists()
	if missing {
		r = r.Created(d.Codec.Blank(), d.Codec.WriteVersion, d.Unix())
	} else if !r.Document() {
		return nil, nil, fmt.Errorf("%w: the key is a player's profile, not a shared document", errs.ErrInUse)
	}
	doc, err = d.decode(key, r)
	if err != nil {
		return nil, nil, err
	}
	doc.isTemplate = missing
	// A document has no session to handle the rest later, so there is no limit.
	refusals, err = d.applyMail(op, doc, math.MaxInt)
	return doc, refusals, err
}

// Update applies a mutation once, and returns when it is stored.
func (d *Documents[T]) Update(ctx context.Context, name string, mutation Mutation[T]) error {
	op, key, end, err := d.BeginOp(ctx, name)
	if err != nil {
		return err
	}
	defer end()
	isTransfer := mutation.Outbox != nil
	if isTransfer {
		if err := mail.AwaitListing(op.Context(), d.Client, key); err != nil {
			return err
		}
		defer d.Supervisor.Unlist(key)
	}
	queue, alone := d.queues.enter(d, key)
	defer d.queues.exit(queue)
	answer := queue.submit(op, mutation, alone)
	if isTransfer && answer.err == nil && answer.flushed != nil {
		_, _ = answer.flushed.Wait(op.Context(), d.Runtime) // the parcels are stored, so they arrive in any case
	}
	return answer.err
}

// commitAllMail repeats commitMail while letters wait for the room that a delivery makes.
func (d *Documents[T]) commitAllMail(op *ops.Op, key services.Key) error {
	for {
		room, err := d.commitMail(op, key)
		if room == nil || err != nil {
			return err
		}
		if _, err := room.Wait(op.Context(), d.Runtime); err != nil {
			return err
		}
	}
}

// commitMail stores a document with its mail applied, and delivers its parcels. If more letters wait for that
// delivery, it returns it.
func (d *Documents[T]) commitMail(op *ops.Op, key services.Key) (room *task.Future, err error) {
	var listed, mailWaits bool
	var refusals []error
	var repairs []codec.Repair
	var reservation transact.Reservation
	decide := func(found commit.Found) (write commit.Write, err error) {
		if err := reservation.Await(op, found); err != nil {
			return write, err
		}
		var doc *decoded[T]
		doc, refusals, err = d.openToChange(op, key, found)
		if err != nil || len(doc.state.Handled) == 0 {
			return commit.Write{Action: commit.Skip}, err
		}
		mailWaits = doc.mailWaits
		write, repairs, err = d.writeOf(doc)
		listed = listed || err == nil && d.listIfAnswering(op, key, found, write)
		return write, err
	}
	// A letter that has been applied is gone from the queue, so a repeat does no harm.
	change := commit.Change{Key: key, Repeat: commit.Harmless, Decide: decide}
	result, err := once.Commit(op, wire.ReceiptIDs, "", change)
	for _, refusal := range refusals {
		d.Report("message", key, refusal)
	}
	if err == nil && (result.Landed || result.InDoubt()) {
		d.announce(key, repairs)
	}
	if err == nil && result.Landed {
		// Older parcels may have been waiting for room in the queue.
		flushed := mail.FlushAfter(d.Client, key, result, nil)
		if mailWaits {
			room = flushed
		}
	} else if listed && result.InDoubt() {
		mail.FlushAfter(d.Client, key, result, errs.ErrUnknownOutcome)
	}
	if listed {
		d.Supervisor.Unlist(key)
	}
	return room, err
}

// listIfAnswering lists a key if a write stores parcels that its handlers have sent, and reports whether it has.
func (d *Documents[T]) listIfAnswering(op *ops.Op, key services.Key, found commit.Found, write commit.Write) bool {
	answers := write.Record.SessionState().SendsMoreThan(found.SessionState())
	if answers {
		mail.ListBriefly(op.Context(), d.Client, key)
	}
	return answers
}

// openToChange is open for a decision, which may create the document.
func (d *Documents[T]) openToChange(
	op *ops.Op, key services.Key, found commit.Found,
) (doc *decoded[T], refusals []error, err error) {
	if !found.Exists() {
		if err := d.CheckKind(op, found.Record); err != nil {
			return nil, nil, err
		}
	}
	return d.open(op, key, found.Record)
}

// writeOf checks a changed document, and returns the write that stores it.
func (d *Documents[T]) writeOf(doc *decoded[T]) (commit.Write, []codec.Repair, error) {
	if doc.state.Exchange == "" {
		doc.state = doc.state.WithExchange("none") // without one, it would look like an older release's
	}
	record, repairs, err := d.encode(doc)
	record.Meta.Updated = d.Unix()
	if doc.isTemplate { // its letters were only bounced, or were repeats
		record = record.Uncreated()
	}
	return commit.Write{Record: record, Cause: "update"}, repairs, err
}

// announce follows a commit. It tells the document's watchers, and reports the repairs.
func (d *Documents[T]) announce(key services.Key, repairs []codec.Repair) {
	d.ReportRepairs(key, repairs...)
	notice.Publish(d.Client, names.DocumentTopic(key.Store, key.Name), wire.Listed)
}
